/* The GPU's minimum cut, by push-relabel on tiles of 32×32. A pixel's terminal capacity is its
 * first excess, and a negative excess is a deficit, which stands for the sink. The host repeats
 * rounds of
 *
 *   prepare    packs the residual arcs of the tiles that changed into bit masks;
 *   search     goes breadth first from the deficits, a little deeper each round, sets the heights,
 *              and queues the tiles whose excess it reached;
 *   discharge  pushes excess downhill, tile by tile, from that queue.
 *
 * No launch may outlast a desktop's watchdog. So a long search pauses and is launched again, and a
 * discharge leaves what is past its share of visits to the next round.
 *
 * The result is exact. Heights only steer the flow, and races may leave them invalid, but every
 * push respects the capacities, and the solve ends only when a complete search reaches no excess.
 * That proves the flow maximal, and what the search reached is the sink's side of the cut.
 *
 * The solve ends. The flow is a bounded integer that never falls, and while it fails to rise the
 * rounds turn cautious: they push only down the search's exact heights, which they leave alone.
 * That is the textbook algorithm in whatever order the threads run, each such round makes a push,
 * and the textbook algorithm makes only so many. */
#include "kernels/segment/cut/grid.cuh"

#include <algorithm>
#include <chrono>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <thread>

namespace cut {
namespace {

namespace cg = cooperative_groups;

constexpr int VISITS_PER_TILE = 64, EXTRA_VISITS = 4096; /* in one round, at most */
constexpr int FIRST_STEPS = 2, GUESS_STEPS = 8;

/* What bounds a launch, in the units of launch.cuh: a visit, and the barrier and each tile of a
 * search's step. */
constexpr double VISIT_WORK = 75000, BARRIER_WORK = 1e7, FLOOD_WORK = 3000;
constexpr int LEAST_STEPS_PER_LAUNCH = 3;

constexpr int CHANNEL_BITS = 4; /* of a fault's place */
constexpr size_t ARRAY_ALIGNMENT = 256;
constexpr auto QUERY_INTERVAL = std::chrono::microseconds (250);

template <class Number>
__device__ void
add_warp (Number *total, Number part)
{
  part =
      cg::reduce (cg::tiled_partition<WARP> (cg::this_thread_block ()), part, cg::plus<Number> ());
  if (lane () == 0 && part)
    atomicAdd (total, part);
}

__global__ void
find_largest_arc (const __grid_constant__ CuvNetwork network, Totals *totals)
{
  await_earlier_kernels ();

  float largest = 0;

  for (int i = 0; i < ROWS_PER_WARP; i++)
    largest = fmaxf (largest,
        cuv_network_largest_arc (
            &network, blockIdx.x * TILE + lane (), blockIdx.y * TILE + tile_row (i)));

  /* Floats that are not negative sort as their bits do. */
  if (largest > totals->largest_arc)
    atomicMax ((int *) &totals->largest_arc, __float_as_int (largest));
}

/* The flow is the sum of the deficits before, less their sum after. */
template <int K, CuvDepth DEPTH>
__global__ void
load (const __grid_constant__ Grid g, const __grid_constant__ CuvNetwork network)
{
  await_earlier_kernels ();

  const int tile = (blockIdx.y + 1) * g.tiles_x + blockIdx.x + 1;
  Totals &totals = g.control->totals;
  const float scale = DEPTH == CUV_F32 ? cuv_network_scale (totals.largest_arc) : 1;
  unsigned long long deficit = 0;

  __builtin_assume (network.depth == DEPTH);
#pragma unroll
  for (int i = 0; i < ROWS_PER_WARP; i++) {
    const int x = blockIdx.x * TILE + lane (), y = blockIdx.y * TILE + tile_row (i),
              p = g.pixel (tile, lane (), tile_row (i));
    int values[K + 1];
    unsigned fault = 0;

#pragma unroll
    for (int c = K; c >= 0; c--) {
      values[c] = cuv_network_capacity (&network, scale, c, x, y);
      if (values[c] == CUV_CUT_BAD_CAPACITY)
        fault = ~((y * network.width + x) << CHANNEL_BITS | c);
    }
    if (fault)
      atomicMax (&totals.fault, fault);
#pragma unroll
    for (int k = 0; k < K; k += 4)
      *(int4 *) &g.arcs[p * K + k] = { values[k + 1], values[k + 2], values[k + 3], values[k + 4] };
    g.excess[p] = values[0];
    deficit -= min (values[0], 0);
  }
  add_warp (&totals.flow, deficit);
  if (threadIdx.x == 0)
    g.dirty[tile] = true;
}

__global__ void
store (const __grid_constant__ Grid g, const __grid_constant__ CuvPlane labels)
{
  await_earlier_kernels ();

  const int tile = (blockIdx.y + 1) * g.tiles_x + blockIdx.x + 1;
  unsigned long long left = 0;
  int foreground = 0;

#pragma unroll
  for (int i = 0; i < ROWS_PER_WARP; i++) {
    const int x = blockIdx.x * TILE + lane (), y = blockIdx.y * TILE + tile_row (i),
              p = g.pixel (tile, lane (), tile_row (i));
    const bool unreached = g.heights[p] == UNREACHED;

    left += min (g.excess[p], 0);
    if (x < labels.width && y < labels.height) {
      cuv_plane_row (&labels, y)[x] = unreached ? UINT8_MAX : 0;
      foreground += unreached;
    }
  }
  add_warp (&g.control->totals.flow, left);
  add_warp (&g.control->totals.foreground, foreground);
}

/* Lays arrays out one after another in a block, or with no block only measures them. */
struct Carver {
  uintptr_t block;
  size_t size = 0;

  template <class Item> void operator() (Item *&array, size_t count)
  {
    array = (Item *) (block + size);
    size += (count * sizeof (Item) + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT * ARRAY_ALIGNMENT;
  }
};

/* Returns the bytes of the arrays that start as zeros. */
size_t
carve_flags (Grid &g, int queue_size, void *block)
{
  Carver carve = { (uintptr_t) block };

  carve (g.control, 1);
  carve (g.queue, queue_size);
  carve (g.open, g.tiles () * TILE * g.neighbours / 4);
  for (unsigned **mask : { &g.has_deficit, &g.has_excess, &g.reached[0], &g.reached[1] })
    carve (*mask, g.tiles () * TILE);
  for (int **flags : { &g.frontier[0], &g.frontier[1], &g.dirty, &g.wakes })
    carve (*flags, g.tiles ());
  return carve.size;
}

bool
allocate (CuvExecutor *executor, Grid &g, int discharge_blocks)
{
  /* Past max_visits: each tile once more, the wakes of each running block, and the end marks. */
  const int queue_size = g.max_visits + g.tiles () + (AROUND + 1) * discharge_blocks;
  const size_t pixel_bytes = sizeof (int) * g.tiles () * TILE * TILE,
               flag_bytes = carve_flags (g, queue_size, nullptr);
  void *flags = cuv_scratch (executor, flag_bytes);

  carve_flags (g, queue_size, flags);
  g.excess = (int *) cuv_scratch (executor, pixel_bytes);
  g.heights = (int *) cuv_scratch (executor, pixel_bytes);
  g.arcs = (int *) cuv_scratch (executor, pixel_bytes * g.neighbours);
  g.mailbox = (Mailbox *) cuv_results (executor, sizeof (Mailbox));
  if (cuv_executor_failure (executor))
    return false;
  g.mailbox->searches = g.mailbox->stop = 0;
  return cuv_check (
      executor, cudaMemsetAsync (flags, 0, flag_bytes, executor->stream), "clear GPU memory");
}

/* Returns whether the solve goes on. The discharge that follows the search hides the time that the
 * host takes to launch the next round. */
bool
wait_for_search (CuvExecutor *executor, const CuvCutParams *params, Mailbox &mailbox, int round)
{
  auto next_query = std::chrono::steady_clock::now ();

  while (mailbox.searches == round && !mailbox.paused && !cuv_executor_failure (executor)) {
    if (cuv_cut_must_stop (executor, params))
      mailbox.stop = true;

    /* This finds a kernel that failed, and submits the launches where the driver holds them. */
    if (const auto now = std::chrono::steady_clock::now (); now >= next_query) {
      if (const cudaError_t status = cudaStreamQuery (executor->stream);
          status != cudaErrorNotReady)
        cuv_check (executor, status, "find a minimum cut");
      next_query = now + QUERY_INTERVAL;
      std::this_thread::yield ();
    }
  }
  return (mailbox.paused || mailbox.searches > round) && !cuv_executor_failure (executor);
}

void
run_rounds (CuvExecutor *executor, const CuvCutParams *params, const Grid &g, int dischargers)
{
  const int searchers = search_blocks (executor, g);
  const int steps_per_launch =
      cuv_max ((int) (executor->launch_work / (BARRIER_WORK + FLOOD_WORK * g.inner_tiles ())),
          LEAST_STEPS_PER_LAUNCH);

  prepare (executor, g, false);
  for (int index = 0, step = 0;;) {
    if (cuv_cut_must_stop (executor, params))
      g.mailbox->stop = true;

    const Round round = { index, FIRST_STEPS + index, params->cautious, g.mailbox->stop != 0, false,
      step, step + steps_per_launch };
    g.mailbox->paused = false;
    search (executor, g, searchers, round);
    discharge (executor, g, dischargers, round);
    prepare (executor, g, false);
    if (!wait_for_search (executor, params, *g.mailbox, round.index))
      break;
    step = g.mailbox->paused ? round.end_step : 0;
    index += step == 0;
  }
  if (g.mailbox->stop) {
    prepare (executor, g, true);
    search (executor, g, searchers, { 0, GUESS_STEPS, false, false, true, 0, GUESS_STEPS });
  }
}

CuvCut
result_of (const CuvNetwork *network, const Totals &totals)
{
  const int pixel = ~totals.fault >> CHANNEL_BITS, channel = ~totals.fault % (1 << CHANNEL_BITS);
  const double scale = network->depth == CUV_F32 ? cuv_network_scale (totals.largest_arc) : 1;

  if (totals.fault)
    return { 0, 0, false, { true, pixel % network->width, pixel / network->width, channel } };
  return { totals.flow / scale, totals.foreground, totals.state == CONVERGED };
}

} // namespace
} // namespace cut

CuvCut
cuv_cut_gpu (CuvExecutor *executor, const CuvCutParams *params, const CuvNetwork *network,
    const CuvPlane *labels)
{
  using namespace cut;
  const dim3 tiles = cover (network->width, network->height, dim3 (TILE, TILE));
  Grid g = { network->neighbours, (int) tiles.x + 2, (int) tiles.y + 2 };
  const int dischargers = discharge_blocks (executor, g);

  g.max_visits = EXTRA_VISITS +
      (int) std::min<double> (VISITS_PER_TILE * g.tiles (), executor->launch_work / VISIT_WORK);
  if (!allocate (executor, g, dischargers))
    return {};

  if (network->depth == CUV_F32)
    launch (executor, { "find the largest arc", tiles, THREADS }, find_largest_arc, *network,
        &g.control->totals);
  dispatch<4, 8> (g.neighbours, [&] (auto k) {
    launch (executor, { "load a network", tiles, THREADS },
        network->depth == CUV_F32 ? load<k, CUV_F32> : load<k, CUV_S32>, g, *network);
  });
  run_rounds (executor, params, g, dischargers);
  launch (executor, { "label a minimum cut", tiles, THREADS }, store, g, *labels);
  cuv_check (executor,
      cudaMemcpyAsync (&g.mailbox->totals, &g.control->totals, sizeof (Totals),
          cudaMemcpyDeviceToHost, executor->stream),
      "read the flow");
  return cuv_executor_wait (executor) ? result_of (network, g.mailbox->totals) : CuvCut{};
}
