/* The GPU's union-find, which labelling and hysteresis share. runs.h is the CPU's.
 *
 * A mask becomes words of 32 bits, and a node is a run of ones within a word. Nodes are numbered in
 * raster order, and of two roots the lesser becomes the parent, so a blob's root is its first run.
 *
 * It takes two kernels, however long a path is. In the first, which is the operation's own, a block
 * joins the runs of a tile of 256×32 pixels in shared memory, with a thread for each word. A part
 * of a blob that is connected within a tile is a piece, and only a piece's first run is entered in
 * the frame's forest. cuv_forest_join_seams() then joins the pieces across the tiles' edges. Both
 * are bound by the latency of following parents, which each search shortens for the next. */
#pragma once

#include "kernels/core/launch.cuh"
#include "kernels/objects/byte_mask.h"

constexpr int WORD_BITS = 32, WORD_RUNS = WORD_BITS / 2;
constexpr int TILE_COLUMNS = 8, TILE_ROWS = 32, TILE_WORDS = TILE_COLUMNS * TILE_ROWS;

/* Where a multiprocessor can hold so many tiles, all those of a 4K frame run at once. */
#if __CUDA_ARCH__ == 900
constexpr int RESIDENT_TILES = 8;
#else
constexpr int RESIDENT_TILES = 4;
#endif

/* A node that is no run, and less than all runs. It stays the root of whatever is joined to it. */
constexpr int GROUND = 0;

/* A root has a negative mark in the place of its parent. An operation may use other marks too. */
constexpr int PLAIN_ROOT = -1;

/* Lets the next kernel's blocks wait on the multiprocessors, which shortens the gap before them. */
__device__ inline void
admit_next_kernel ()
{
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline uint32_t
run_starts (uint32_t word)
{
  return word & ~(word << 1);
}

__device__ inline int
count_runs (uint32_t word)
{
  return __popc (run_starts (word));
}

/* The index of the last run that starts at @bit or before it. */
__device__ inline int
run_at (uint32_t word, int bit)
{
  return __popc (run_starts (word) << (WORD_BITS - 1 - bit)) - 1;
}

__device__ inline uint32_t
first_run (uint32_t word)
{
  return word & ~(word + (word & -word));
}

/* Calls @visit (index, bits) for each run of @word. */
template <class Visit>
__device__ void
for_each_run (uint32_t word, Visit visit)
{
  for (int index = 0; word; index++) {
    const uint32_t run = first_run (word);

    visit (index, run);
    word ^= run;
  }
}

/* A bit for each place where @run begins to touch a run of the word @above. */
__device__ inline uint32_t
contacts_above (uint32_t run, uint32_t above, bool diagonals)
{
  return run_starts ((diagonals ? run | run << 1 | run >> 1 : run) & above);
}

/* Calls @join (run, dx, dy, other run) for each contact of a word's ends with the words beside it,
 * unless other contacts imply it. @word_at (dx, dy) gives the word and its neighbours. */
template <class WordAt, class Join>
__device__ void
for_each_end_contact (WordAt word_at, bool diagonals, Join join)
{
  constexpr int LAST = WORD_BITS - 1;
  const uint32_t own = word_at (0, 0), left = word_at (-1, 0), right = word_at (1, 0);
  const uint32_t up = word_at (0, -1), up_left = word_at (-1, -1), up_right = word_at (1, -1);

  if (own & left >> LAST & ~(up & up_left >> LAST))
    join (0, -1, 0, count_runs (left) - 1);
  if (diagonals && own & up_left >> LAST & ~up & ~(left >> LAST))
    join (0, -1, -1, count_runs (up_left) - 1);
  if (diagonals && own >> LAST & up_right & ~(up >> LAST) & ~right)
    join (count_runs (own) - 1, 1, -1, 0);
}

struct Root {
  int node, mark;
};

/* Gives each node on the way its grandparent. Threads do so at the same time with no lock, which is
 * safe since any ancestor is a valid parent, and a node that has a parent is never a root again. */
__device__ inline Root
find_root (volatile int *parents, int node)
{
  int parent = parents[node];

  while (parent >= 0) {
    const int next = parents[parent];

    if (next >= 0)
      parents[node] = next;
    node = parent;
    parent = next;
  }
  return { node, parent };
}

/* Returns the node that has ceased to be a root, or -1 if the two had one root already. */
__device__ inline int
unite (int *parents, int a, int b)
{
  for (;;) {
    const Root one = find_root (parents, a), other = find_root (parents, b);
    const Root later = one.node > other.node ? one : other;

    a = min (one.node, other.node);
    b = later.node;
    if (a == b)
      return -1;
    if (atomicCAS (parents + b, later.mark, a) == later.mark)
      return b;
  }
}

/* The frame's forest. Columns count words. Its words cover whole tiles, and start with a row that
 * is not used, which leaves room for GROUND. */
struct Forest {
  dim3 tiles;
  int columns, n_words;
  bool diagonals;
  uint32_t *bits;
  uint16_t *pieces; /* by run and word: the first run of the run's piece, counted within the tile */
  int *parents;     /* by node. Only those of each piece's first run mean anything. */

  /* If these are given, a node that ceases to be a root is struck from them. */
  uint32_t *root_bits; /* a bit for each node */
  int *row_roots;      /* how many of those bits each row has */

  __device__ int word (int column, int y) const { return (y + 1) * columns + column; }
  __device__ int row_of (int node) const { return node / WORD_RUNS / columns - 1; }

  /* The place of the calling thread's word, in a kernel with a block for each tile. */
  __device__ static int own_column ()
  {
    return blockIdx.x * TILE_COLUMNS + threadIdx.x % TILE_COLUMNS;
  }
  __device__ static int own_row () { return blockIdx.y * TILE_ROWS + threadIdx.x / TILE_COLUMNS; }
  __device__ int own_word () const { return word (own_column (), own_row ()); }
  __device__ int own_node (int run) const { return own_word () * WORD_RUNS + run; }
  __device__ uint16_t &own_piece (int run) const { return pieces[run * n_words + own_word ()]; }

  /* The node that stands for the piece that a run belongs to. */
  __device__ int piece_of (int column, int y, int run) const
  {
    const int first = pieces[run * n_words + word (column, y)], place = first / WORD_RUNS;

    return word ((column & -TILE_COLUMNS) + place % TILE_COLUMNS,
               (y & -TILE_ROWS) + place / TILE_COLUMNS) *
        WORD_RUNS +
        first % WORD_RUNS;
  }

  /* Which of @node's tile's runs it is, as `pieces` counts them. */
  __device__ int place_in_tile (int node) const
  {
    return (row_of (node) % TILE_ROWS * TILE_COLUMNS + node / WORD_RUNS % TILE_COLUMNS) *
        WORD_RUNS +
        node % WORD_RUNS;
  }
};

/* A forest for @plane, in scratch memory. */
Forest cuv_forest_new (CuvExecutor *executor, const CuvPlane &plane, bool diagonals);

void cuv_forest_join_seams (CuvExecutor *executor, const Forest &forest);

/* The 32 samples of the calling thread's word. */
struct WordSamples {
  uint4 halves[2] = {};
  uint32_t inside = 0; /* a bit for each that lies in the frame */

  __device__ explicit WordSamples (const CuvPlane &plane)
  {
    const int x = Forest::own_column () * WORD_BITS, y = Forest::own_row ();

    if (x >= plane.width || y >= plane.height)
      return;
    inside = ~0u >> max (x + WORD_BITS - plane.width, 0);
    for (int i = 0; i < 2; i++)
      if (inside >> i * sizeof (uint4))
        halves[i] = ((const uint4 *) (cuv_plane_row (&plane, y) + x))[i];
  }

  /* The product brings the top bits of four bytes together, at the top of the word. */
  __device__ uint32_t above (uint32_t black) const
  {
    uint32_t word = 0;

    for (int i = 1; i >= 0; i--)
      for (const uint32_t four : { halves[i].w, halves[i].z, halves[i].y, halves[i].x })
        word = __funnelshift_l (cuv_bytes_above (four, black) * 0x204081, word, 4);
    return word & inside;
  }
};

/* A tile's forest, in shared memory. All threads of the block call load() and join(). */
struct TileForest {
  static constexpr int PITCH = WORD_RUNS + 1; /* spreads the words' nodes over the banks */

  int parents[TILE_WORDS * PITCH];
  uint32_t bits[TILE_WORDS];

  /* A run of the calling thread's word, or of a neighbour of that. */
  __device__ static int node (int run, int dx = 0, int dy = 0)
  {
    return (threadIdx.x + dx + dy * TILE_COLUMNS) * PITCH + run;
  }

  /* A neighbour of the calling thread's word, or 0 outside the tile. */
  __device__ uint32_t word_at (int dx, int dy) const
  {
    const unsigned place = threadIdx.x + dy * TILE_COLUMNS;

    return place < TILE_WORDS && threadIdx.x % TILE_COLUMNS + dx < TILE_COLUMNS ? bits[place + dx] :
                                                                                  0;
  }

  /* Returns whether the tile has any pixel set. */
  __device__ bool load (const Forest &forest, uint32_t own)
  {
    forest.bits[forest.own_word ()] = bits[threadIdx.x] = own;
    return __syncthreads_or (own != 0);
  }

  /* Returns a bit for each of the calling thread's runs that is the root of a piece. */
  __device__ uint32_t join (uint32_t own, bool diagonals)
  {
    const uint32_t above = word_at (0, -1);
    uint32_t further = 0, roots = 0;

    /* A run takes the first that it touches above as its parent, which needs no atomics. */
    for_each_run (own, [&] (int index, uint32_t run) {
      const uint32_t contacts = contacts_above (run, above, diagonals);

      parents[node (index)] =
          contacts ? node (run_at (above, __ffs (contacts) - 1), 0, -1) : PLAIN_ROOT;
      further |= contacts & (contacts - 1);
      roots |= !contacts << index;
    });
    __syncthreads ();
    flatten (count_runs (own));

    /* The run that makes a further contact has the bit before it. */
    for (; further; further &= further - 1) {
      const int bit = __ffs (further) - 1;

      unite (parents, node (run_at (own, bit - 1)), node (run_at (above, bit), 0, -1));
    }
    for_each_end_contact ([&] (int dx, int dy) { return word_at (dx, dy); }, diagonals,
        [&] (int run, int dx, int dy, int other) {
          unite (parents, node (run), node (other, dx, dy));
        });
    __syncthreads ();

    for (uint32_t rest = roots; rest; rest &= rest - 1)
      if (parents[node (__ffs (rest) - 1)] >= 0)
        roots ^= rest & -rest;
    return roots;
  }

  /* Notes the piece of one of the calling thread's runs in @forest, and returns its root's mark. */
  __device__ int publish (const Forest &forest, int run)
  {
    const Root root = find_root (parents, node (run));

    forest.own_piece (run) = root.node - root.node / PITCH;
    return root.mark;
  }

private:
  /* Each round halves the chains, which are no longer than the tile is high. */
  __device__ void flatten (int runs)
  {
    for (int reach = 1; reach < TILE_ROWS; reach *= 2) {
      bool moved = false;

      for (int own = node (0); own < node (runs); own++) {
        const int parent = parents[own], next = parent >= 0 ? parents[parent] : parent;

        if (next >= 0)
          parents[own] = next;
        moved |= next >= 0;
      }
      if (!__syncthreads_or (moved))
        break;
    }
  }
};
