/* The CPU's minimum cut, by Boykov and Kolmogorov's algorithm. Trees grow from the source and from
 * the sink until they touch, flow is sent along that path, and the nodes that it cuts off look for
 * new parents. In the end the sink's tree is all that can reach the sink.
 *
 * Arcs are found by their direction. A ring of nodes with no arcs spares checks of the bounds. */
#include "kernels/segment/cut/cut.h"

#include <string.h>

enum { STEPS_BETWEEN_CLOCK_READINGS = 1 << 16 };

typedef enum { FREE, SOURCE, SINK } Tree;

/* A parent is the direction of its arc, or one of these. */
enum { TERMINAL = CUV_CUT_MAX_NEIGHBOURS, ORPHAN };

/* A walk to the root reads little else, so this is kept small for the cache. */
typedef struct {
  int16_t up; /* from the node to its parent, and 0 if it has none */
  uint8_t parent;
  uint8_t tree : 2, active : 1;
} Link;

typedef struct {
  int64_t time; /* of the augmentation after which `depth` was right */
  int32_t depth;
  int32_t terminal; /* what is left of its capacity */
} Node;

/* Has room for every node once. */
typedef struct {
  int32_t *items;
  int size, head, count;
} Queue;

typedef struct {
  const CuvExecutor *executor;
  const CuvCutParams *params;
  int neighbours, pitch;
  int offsets[CUV_CUT_MAX_NEIGHBOURS], arc_offsets[CUV_CUT_MAX_NEIGHBOURS]; /* by direction */
  Link *links;
  Node *nodes;
  int32_t *arcs; /* residual: for each node, those to later nodes, each beside its opposite */
  Queue active, orphans;
  int64_t flow, time, steps;
  bool stopped;
} Forest;

static inline void
queue_push (Queue *queue, int node)
{
  const int tail = queue->head + queue->count++;

  queue->items[tail < queue->size ? tail : tail - queue->size] = node;
}

static inline void
queue_push_first (Queue *queue, int node)
{
  queue->head = (queue->head ? queue->head : queue->size) - 1;
  queue->items[queue->head] = node;
  queue->count++;
}

static inline void
queue_drop_first (Queue *queue)
{
  queue->head = queue->head + 1 < queue->size ? queue->head + 1 : 0;
  queue->count--;
}

static inline int
node_at (const Forest *self, int x, int y)
{
  return (y + 1) * self->pitch + x + 1;
}

/* The place of the arc that leaves @node in direction @k. Its opposite is at that place ^ 1. */
static inline int
arc_at (const Forest *self, int node, int k)
{
  return node * self->neighbours + self->arc_offsets[k];
}

/* The arc that flow would take in @tree between @node and its child in direction @k. */
static inline int32_t *
arc_to_child (const Forest *self, Tree tree, int node, int k)
{
  return &self->arcs[arc_at (self, node, k) ^ (tree == SINK)];
}

static inline int32_t *
arc_to_parent (const Forest *self, Tree tree, int node, int k)
{
  return &self->arcs[arc_at (self, node, k) ^ (tree == SOURCE)];
}

static inline void
activate (Forest *self, int node)
{
  if (!self->links[node].active)
    queue_push (&self->active, node);
  self->links[node].active = true;
}

static inline void
attach (Forest *self, int node, int k, int64_t time, int depth)
{
  self->links[node].parent = k;
  self->links[node].up = (int16_t) self->offsets[k];
  self->nodes[node].time = time;
  self->nodes[node].depth = depth;
}

/* Returns @node, for the queue of orphans. */
static inline int
orphan (Forest *self, int node)
{
  self->links[node].parent = ORPHAN;
  self->links[node].up = 0;
  return node;
}

static inline bool
keep_going (Forest *self)
{
  if (++self->steps >= STEPS_BETWEEN_CLOCK_READINGS) {
    self->steps = 0;
    self->stopped = cuv_cut_must_stop (self->executor, self->params);
  }
  return !self->stopped;
}

/* Takes in the free neighbours of @node. Returns the direction of one in the other tree, or -1. */
static int
grow (Forest *self, int node)
{
  const Tree tree = self->links[node].tree;
  const Node *from = &self->nodes[node];

  for (int k = 0; tree != FREE && k < self->neighbours; k++) {
    const int to = node + self->offsets[k];

    if (*arc_to_child (self, tree, node, k) == 0)
      continue;
    if (self->links[to].tree == FREE)
      activate (self, to);
    else if (self->links[to].tree != tree)
      return k;
    else if (self->nodes[to].time > from->time || self->nodes[to].depth <= from->depth)
      continue;
    self->links[to].tree = tree;
    attach (self, to, cuv_arc_opposite (k), from->time, from->depth + 1);
  }
  return -1;
}

CUV_INLINE int
narrowest_to_root (Forest *self, Tree tree, int node, int amount)
{
  int length = 0;

  for (Link link; (link = self->links[node]).up; node += link.up, length++)
    amount = cuv_min (amount, *arc_to_parent (self, tree, node, link.parent));
  self->steps += length;
  return cuv_min (amount, (tree == SOURCE ? 1 : -1) * self->nodes[node].terminal);
}

/* Orphans near the root go first, since the others can then be adopted through them. */
CUV_INLINE void
send_to_root (Forest *self, Tree tree, int node, int amount)
{
  for (Link link; (link = self->links[node]).up; node += link.up) {
    int32_t *forward = arc_to_parent (self, tree, node, link.parent),
            *back = arc_to_child (self, tree, node, link.parent);

    *back += amount;
    if ((*forward -= amount) == 0)
      queue_push_first (&self->orphans, orphan (self, node));
  }
  if ((self->nodes[node].terminal -= tree == SOURCE ? amount : -amount) == 0)
    queue_push_first (&self->orphans, orphan (self, node));
}

/* Fills the path through @node and its neighbour in direction @k. */
static void
augment (Forest *self, int node, int k)
{
  const Tree tree = self->links[node].tree;
  const int neighbour = node + self->offsets[k], from = tree == SOURCE ? node : neighbour,
            to = tree == SOURCE ? neighbour : node;
  int32_t *bridge = arc_to_child (self, tree, node, k);
  const int amount =
      narrowest_to_root (self, SINK, to, narrowest_to_root (self, SOURCE, from, *bridge));

  *bridge -= amount;
  *arc_to_parent (self, tree, node, k) += amount;
  send_to_root (self, SOURCE, from, amount);
  send_to_root (self, SINK, to, amount);
  self->flow += amount;
  self->time++;
}

/* INT32_MAX if @start hangs from an orphan. Notes the depths on the way, to shorten later walks. */
static int
depth_of (Forest *self, int start)
{
  const Link *links = self->links;
  const int64_t now = self->time;
  Node *nodes = self->nodes;
  int node = start, depth = 0;

  for (; links[node].up && nodes[node].time != now; depth++)
    node += links[node].up;
  self->steps += depth;
  if (links[node].parent == ORPHAN)
    return INT32_MAX;
  nodes[node].time = now;
  depth += nodes[node].depth;

  for (int left = depth; start != node; start += links[start].up) {
    nodes[start].time = now;
    nodes[start].depth = left--;
  }
  return depth;
}

static bool
adopt (Forest *self, int node)
{
  const Tree tree = self->links[node].tree;
  int best = ORPHAN, least = INT32_MAX;

  for (int k = 0; k < self->neighbours && least > 0; k++) {
    const int parent = node + self->offsets[k];

    if (self->links[parent].tree != tree || !*arc_to_parent (self, tree, node, k))
      continue;
    const int depth = depth_of (self, parent);
    if (depth < least) {
      least = depth;
      best = k;
    }
  }
  if (best == ORPHAN)
    return false;
  attach (self, node, best, self->time, least + 1);
  return true;
}

static void
release (Forest *self, int node)
{
  const Tree tree = self->links[node].tree;

  self->links[node].tree = FREE;
  for (int k = 0; k < self->neighbours; k++) {
    const int neighbour = node + self->offsets[k];

    if (self->links[neighbour].tree != tree)
      continue;
    if (*arc_to_parent (self, tree, node, k))
      activate (self, neighbour);
    if (self->links[neighbour].parent == cuv_arc_opposite (k))
      queue_push (&self->orphans, orphan (self, neighbour));
  }
}

static void
solve (Forest *self)
{
  while (self->active.count && keep_going (self)) {
    const int node = self->active.items[self->active.head], k = grow (self, node);

    if (k < 0) {
      self->links[node].active = false;
      queue_drop_first (&self->active);
      continue;
    }
    augment (self, node, k);
    while (self->orphans.count && keep_going (self)) {
      const int child = self->orphans.items[self->orphans.head];

      queue_drop_first (&self->orphans);
      if (!adopt (self, child))
        release (self, child);
    }
  }
}

static float
scale_of (const CuvExecutor *executor, const CuvNetwork *network)
{
  float largest = 0;

  if (network->depth == CUV_S32)
    return 1;
  for (int y = 0; y < network->height && !cuv_executor_is_interrupted (executor); y++)
    for (int x = 0; x < network->width; x++)
      largest = fmaxf (largest, cuv_network_largest_arc (network, x, y));
  return cuv_network_scale (largest);
}

static void
load_row (Forest *self, const CuvNetwork *network, float scale, int y, CuvCut *cut)
{
  for (int x = 0; x < network->width; x++) {
    const int node = node_at (self, x, y);

    for (int c = 0; c <= self->neighbours; c++) {
      const int32_t capacity = cuv_network_capacity (network, scale, c, x, y);

      if (capacity == CUV_CUT_BAD_CAPACITY) {
        *cut = (CuvCut){ .fault = { true, x, y, c } };
        return;
      }
      if (c > 0) {
        self->arcs[arc_at (self, node, c - 1)] = capacity;
      } else if (capacity) {
        self->nodes[node].terminal = capacity;
        self->links[node] = (Link){ 0, TERMINAL, capacity > 0 ? SOURCE : SINK };
      }
    }
  }
}

/* A root among its like has nowhere to grow. */
static void
activate_row (Forest *self, int y)
{
  for (int node = node_at (self, 0, y); node < node_at (self, -2, y + 1); node++) {
    const Tree tree = self->links[node].tree;

    for (int k = 0; tree != FREE && k < self->neighbours; k++)
      if (self->links[node + self->offsets[k]].tree != tree)
        activate (self, node);
  }
}

static void
clear_row (Forest *self, int y)
{
  const int first = node_at (self, -1, y);

  memset (&self->links[first], 0, sizeof (Link) * self->pitch);
  memset (&self->nodes[first], 0, sizeof (Node) * self->pitch);
  memset (
      &self->arcs[first * self->neighbours], 0, sizeof (int32_t) * self->neighbours * self->pitch);
}

static void
set_offsets (Forest *self)
{
  for (int i = 0; i < self->neighbours / 2; i++) {
    const int k = cuv_forward_arc (i), back = cuv_arc_opposite (k);

    self->offsets[k] = cuv_arc_dy (k) * self->pitch + cuv_arc_dx (k);
    self->offsets[back] = -self->offsets[k];
    self->arc_offsets[k] = 2 * i;
    self->arc_offsets[back] = self->offsets[back] * self->neighbours + 2 * i + 1;
  }
}

CuvCut
cuv_cut_cpu (CuvExecutor *executor, const CuvCutParams *params, const CuvNetwork *network,
    const CuvPlane *labels)
{
  const int size = (network->width + 2) * (network->height + 2);
  const float scale = scale_of (executor, network);
  Forest forest = { executor, params, network->neighbours, network->width + 2 };
  CuvCut cut = { 0 };

  forest.links = cuv_scratch (executor, sizeof (Link) * size);
  forest.nodes = cuv_scratch (executor, sizeof (Node) * size);
  forest.arcs = cuv_scratch (executor, sizeof (int32_t) * size * network->neighbours);
  forest.active = (Queue){ cuv_scratch (executor, sizeof (int32_t) * size), size };
  forest.orphans = (Queue){ cuv_scratch (executor, sizeof (int32_t) * size), size };
  if (cuv_executor_failure (executor))
    return cut;
  set_offsets (&forest);

  clear_row (&forest, -1);
  for (int y = 0; y <= network->height; y++) {
    clear_row (&forest, y);
    if (y < network->height)
      load_row (&forest, network, scale, y, &cut);
    if (cut.fault.found || cuv_executor_is_interrupted (executor))
      return cut;
    if (y > 0)
      activate_row (&forest, y - 1);
  }
  solve (&forest);

  for (int y = 0; y < network->height && !cuv_executor_is_interrupted (executor); y++) {
    for (int x = 0; x < network->width; x++) {
      const bool foreground = forest.links[node_at (&forest, x, y)].tree != SINK;

      cuv_plane_row (labels, y)[x] = foreground ? UINT8_MAX : 0;
      cut.foreground += foreground;
    }
  }
  cut.flow = (double) forest.flow / scale;
  cut.converged = !forest.stopped && !cuv_executor_is_interrupted (executor);
  return cut;
}
