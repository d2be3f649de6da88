/* The breadth-first search of the minimum cut, on bit masks. In a step, a warp takes a tile 32
 * levels further in its registers, and then the whole grid meets at a barrier. Those barriers bound
 * it. The launch is cooperative, so the driver starts its blocks together or not at all. */
#include "kernels/segment/cut/grid.cuh"

#include <algorithm>
#include <cooperative_groups.h>

namespace cut {
namespace {

constexpr int SEARCH_WARPS = 16, SEARCH_THREADS = WARP * SEARCH_WARPS, LEVELS = TILE,
              LEVEL_BITS = 5;
constexpr int STEPS_BETWEEN_POLLS = 16;
constexpr int PATIENCE = 16; /* rounds with no gain, before they turn cautious */
constexpr size_t HISTORY_BYTES = SEARCH_WARPS * LEVELS * TILE * sizeof (unsigned);

static_assert (HISTORY_BYTES <= LEAST_SHARED_MEMORY);

/* For a guess, a pixel with excess counts as cut off from the sink, as
 * it is once the flow is maximal. */
template <int K>
__device__ void
pack_rows (const Grid &g, int pixel, int word, bool guess, unsigned (&deficits)[ROWS_PER_WARP])
{
  int excess[ROWS_PER_WARP];
  alignas (int4) int arcs[ROWS_PER_WARP][K];

#pragma unroll
  for (int i = 0; i < ROWS_PER_WARP; i++) {
    excess[i] = g.excess[pixel + i * g.pitch ()];
#pragma unroll
    for (int k = 0; k < K; k += 4)
      *(int4 *) &arcs[i][k] = *(int4 *) &g.arcs[(pixel + i * g.pitch ()) * K + k];
  }
#pragma unroll
  for (int i = 0; i < ROWS_PER_WARP; i++) {
    const unsigned excesses = __ballot_sync (ALL_LANES, excess[i] > 0);
    alignas (uint4) unsigned open[K];

#pragma unroll
    for (int k = 0; k < K; k++)
      open[k] = __ballot_sync (ALL_LANES, arcs[i][k] > 0) & ~(guess ? excesses : 0);
    deficits[i] = __ballot_sync (ALL_LANES, excess[i] < 0);
    if (lane () != 0)
      continue;
    g.has_deficit[word + i] = deficits[i];
    g.has_excess[word + i] = excesses;
#pragma unroll
    for (int k = 0; k < K; k += 4)
      g.open[((word + i) * K + k) / 4] = *(uint4 *) &open[k];
  }
}

template <int K>
__global__ void
__launch_bounds__ (THREADS) prepare_tiles (const __grid_constant__ Grid g, bool guess)
{
  await_earlier_kernels ();

  const int tile = g.inner_tile (blockIdx.x), pixel = g.pixel (tile, lane (), tile_row (0)),
            word = g.word (tile, tile_row (0)), stamp = g.control->steps + 1;
  const bool dirty = g.dirty[tile] || guess;
  unsigned deficits[ROWS_PER_WARP];
  bool any_deficit = false;

#pragma unroll
  for (int i = 0; i < ROWS_PER_WARP; i++)
    deficits[i] = g.has_deficit[word + i];
  if (g.control->totals.state != (guess ? INTERRUPTED : RUNNING))
    return;
  if (dirty)
    pack_rows<K> (g, pixel, word, guess, deficits);

#pragma unroll
  for (int i = 0; i < ROWS_PER_WARP; i++) {
    any_deficit |= deficits[i] != 0;
    if (!dirty && deficits[i] == ALL_LANES)
      continue;
    g.heights[pixel + i * g.pitch ()] = deficits[i] >> lane () & 1 ? 0 : UNREACHED;
    if (lane () == 0)
      g.reached[0][word + i] = g.reached[1][word + i] = deficits[i];
  }
  any_deficit = __syncthreads_or (any_deficit);
  if (threadIdx.x != 0)
    return;
  g.dirty[tile] = false;
  if (any_deficit)
    g.frontier[0][tile] = stamp;
  if (blockIdx.x == 0)
    g.control->head = g.control->tail = g.control->finished = 0;
}

/* Floods the 96×96 pixels around a tile: each lane holds three rows of three words. The window's
 * edge is wrong, but an error moves one pixel a level and so never gets to the tile.
 * history[level × TILE + y] is row y of the tile after level + 1 levels. */
template <int K>
__device__ void
flood (const Grid &g, int tile, const unsigned *reached, unsigned *history)
{
  const int corner = g.word (tile, lane () * 3 - TILE) - g.tiles_y * TILE;
  unsigned bits[3][3];
  alignas (uint4) unsigned open[3][3][K];

#pragma unroll
  for (int i = 0; i < 3 * 3; i++) {
    const int y = i / 3, x = i % 3, word = corner + x * g.tiles_y * TILE + y;

    bits[y][x] = reached[word];
#pragma unroll
    for (int k = 0; k < K; k += 4)
      *(uint4 *) &open[y][x][k] = g.open[word * (K / 4) + k / 4];
  }

#pragma unroll 2
  for (int level = 0; level < LEVELS; level++) {
    unsigned old[5][5] = {}; /* `bits`, with a border */

#pragma unroll
    for (int x = 0; x < 3; x++) {
      old[0][x + 1] = __shfl_up_sync (ALL_LANES, bits[2][x], 1);
      old[4][x + 1] = __shfl_down_sync (ALL_LANES, bits[0][x], 1);
#pragma unroll
      for (int y = 0; y < 3; y++)
        old[y + 1][x + 1] = bits[y][x];
    }
#pragma unroll
    for (int y = 0; y < 3; y++) {
#pragma unroll
      for (int i = 0; i < 3 * K; i++) {
        const int x = i / K, k = i % K;
        const unsigned *from = &old[y + 1 + cuv_arc_dy (k)][x + 1];

        bits[y][x] |= open[y][x][k] &
            (cuv_arc_dx (k) < 0        ? __funnelshift_l (from[-1], from[0], 1) :
                    cuv_arc_dx (k) > 0 ? __funnelshift_r (from[0], from[1], 1) :
                                         from[0]);
      }
      if (const unsigned row = lane () * 3 + y - TILE; row < TILE)
        history[level * TILE + row] = bits[y][1];
    }
  }
  __syncwarp ();
}

/* Each lane gives the @fresh pixels of its @row the height @first, plus the number of levels that
 * they stayed unreached. Bit b of that number is the parity of every 2^b-th level. */
__device__ void
write_heights (int *row, unsigned fresh, const unsigned *history, int first)
{
  unsigned digits[LEVEL_BITS] = {};

#pragma unroll
  for (int level = 1; level < LEVELS; level++) {
    const unsigned unreached = ~history[(level - 1) * TILE + lane ()];

#pragma unroll
    for (int b = 0; b < LEVEL_BITS; b++)
      if (level % (1 << b) == 0)
        digits[b] ^= unreached;
  }
#pragma unroll
  for (int x = 0; x < TILE; x += 4) {
    alignas (int4) int heights[4];
    unsigned bytes = 0;

    /* The multiplication spreads four bits over four bytes. */
#pragma unroll
    for (int b = 0; b < LEVEL_BITS; b++)
      bytes += ((digits[b] >> x & 15) * 0x204081 & 0x01010101) << b;
#pragma unroll
    for (int i = 0; i < 4; i++)
      heights[i] = first + (bytes >> 8 * i & UINT8_MAX);
    if ((fresh >> x & 15) == 15) {
      *(int4 *) &row[x] = *(int4 *) heights;
      continue;
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
      if (fresh >> (x + i) & 1)
        row[x + i] = heights[i];
  }
}

template <int K>
__device__ void
advance (const Grid &g, int tile, int step, int stamp, unsigned *history)
{
  const int now = step % 2, next = 1 - now, word = g.word (tile, lane ());
  const bool near = g.frontier[now][g.around (tile, min (lane (), AROUND - 1))] == stamp;
  const unsigned before = g.reached[now][word], older = g.reached[next][word];

  if (!__any_sync (ALL_LANES, near) || __all_sync (ALL_LANES, before == ALL_LANES)) {
    if (older != before)
      g.reached[next][word] = before;
    return;
  }

  const unsigned excesses = g.has_excess[word];
  flood<K> (g, tile, g.reached[now], history);

  const unsigned after = history[(LEVELS - 1) * TILE + lane ()], fresh = after & ~before;
  g.reached[next][word] = after;
  if (after != history[(LEVELS - 2) * TILE + lane ()]) {
    g.frontier[next][tile] = stamp + 1;
    g.control->frontier[now] = stamp;
  }
  if (fresh & excesses)
    g.control->reached_excess[now] = stamp;
  if (fresh)
    write_heights (&g.heights[g.pixel (tile, 0, lane ())], fresh, history, step * LEVELS + 1);
  __syncwarp ();
}

/* By one thread, after a search that is no guess. */
__device__ void
conclude (const Grid &g, Round round, State state)
{
  Control &control = *g.control;

  control.cautious = round.cautious || round.index - control.last_gain > PATIENCE;
  control.totals.state = state;
  g.mailbox->searches = state == RUNNING ? round.index + 1 : -1;
}

/* By one thread. All else that the next launch needs is in the masks and their stamps. */
__device__ void
pause_search (const Grid &g, int excess_steps)
{
  g.control->excess_steps = excess_steps;
  g.control->totals.state = PAUSED;
  g.mailbox->paused = true;
}

/* Every thread leaves the loop in the same step, since nothing that it reads after a barrier is
 * written again before the next. */
template <int K>
__global__ void
__launch_bounds__ (SEARCH_THREADS) search_grid (const __grid_constant__ Grid g, Round round)
{
  await_earlier_kernels ();

  extern __shared__ unsigned histories[];
  Control &control = *g.control;
  const int first = warp () * gridDim.x + blockIdx.x, stride = SEARCH_WARPS * gridDim.x,
            first_stamp = control.steps + 1;
  const bool leader = blockIdx.x == 0 && threadIdx.x == 0;
  /* Its warp is the least likely to have a tile. */
  const bool poller = blockIdx.x == gridDim.x - 1 && threadIdx.x == blockDim.x - 1;
  State state = control.totals.fault ? REFUSED : control.totals.state;
  int step = round.first_step, excess_steps = step > 0 ? control.excess_steps : 0;

  if (state == PAUSED)
    state = RUNNING;
  if (state != (round.guess ? INTERRUPTED : RUNNING)) {
    if (leader)
      conclude (g, round, state);
    return;
  }

  for (bool more = true; more; step++) {
    if (step == round.end_step) {
      if (leader)
        pause_search (g, excess_steps);
      return;
    }

    const int stamp = first_stamp + step;
    const bool polls = (step + 1) % STEPS_BETWEEN_POLLS == 0 && !round.guess;

    if (polls && poller)
      control.stop = g.mailbox->stop;
    for (int i = first; i < g.inner_tiles (); i += stride)
      advance<K> (g, g.inner_tile (i), step, stamp, histories + warp () * LEVELS * TILE);
    cooperative_groups::this_grid ().sync ();

    if (control.reached_excess[step % 2] == stamp)
      excess_steps = step + 1;
    more = control.frontier[step % 2] == stamp;
    if (!more && excess_steps == 0)
      state = CONVERGED;
    else if (round.stop || (polls && control.stop))
      state = INTERRUPTED;
    if (round.guess || excess_steps > 0)
      more &= step + 1 < round.steps;
    more &= round.guess || state == RUNNING;
  }
  if (round.guess)
    return;

  for (int i = first; i < g.inner_tiles (); i += stride) {
    const int tile = g.inner_tile (i), word = g.word (tile, lane ());

    if (__any_sync (ALL_LANES, g.reached[step % 2][word] & g.has_excess[word]) && lane () == 0) {
      g.wakes[tile] = 1;
      g.queue[atomicAdd (&control.tail, 1)] = tile;
    }
  }
  if (leader) {
    control.steps = first_stamp + step;
    control.excess_steps = excess_steps;
    conclude (g, round, state);
  }
}

auto
search_kernel (const Grid &g)
{
  return g.neighbours == 4 ? search_grid<4> : search_grid<8>;
}

} // namespace

int
search_blocks (CuvExecutor *executor, const Grid &g)
{
  return std::min ({ resident_blocks (executor, search_kernel (g), SEARCH_THREADS, HISTORY_BYTES),
      executor->multiprocessors, g.inner_tiles () });
}

void
prepare (CuvExecutor *executor, const Grid &g, bool guess)
{
  launch (executor, { "prepare a search", (unsigned) g.inner_tiles (), THREADS },
      g.neighbours == 4 ? prepare_tiles<4> : prepare_tiles<8>, g, guess);
}

void
search (CuvExecutor *executor, const Grid &g, int blocks, Round round)
{
  void *arguments[] = { (void *) &g, &round };

  if (!cuv_executor_failure (executor))
    cuv_check (executor,
        cudaLaunchCooperativeKernel ((const void *) search_kernel (g), blocks, SEARCH_THREADS,
            arguments, HISTORY_BYTES, executor->stream),
        "search from the sink");
}

} // namespace cut
