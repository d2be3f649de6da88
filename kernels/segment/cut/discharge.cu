/* The discharge of the minimum cut. Blocks take tiles from a queue, visit them, and queue the tiles
 * that they leave excess in, with no barrier across the grid. The longest chain of visits bounds
 * it.
 *
 * It cannot stall, however few of its blocks the card runs at once: any block may take any entry,
 * so a block waits only while another one that is running visits a tile. */
#include "kernels/segment/cut/tile.cuh"

namespace cut {
namespace {

/* An entry is generation << TILE_BITS | tile. An empty slot is 0, since tile 0 is in the ring. */
constexpr int TILE_BITS = 17, DROPPED = (1 << (31 - TILE_BITS)) - 1 /* a generation */;
constexpr int QUEUE_END = -1;
constexpr int LEAST_GENERATIONS = 6;
constexpr int TICKETS_BETWEEN_POLLS = 512;
constexpr int PAUSE_NANOSECONDS = 40;

/* On one multiprocessor, by the neighbours. Turing runs only 1024 threads. */
#if __CUDA_ARCH__ >= 800
constexpr int BLOCKS_OF_FOUR = 5, BLOCKS_OF_EIGHT = 4;
#else
constexpr int BLOCKS_OF_FOUR = 4, BLOCKS_OF_EIGHT = 4;
#endif

static_assert ((CUV_CUT_MAX_SIZE / TILE + 2) * (CUV_CUT_MAX_SIZE / TILE + 2) <= 1 << TILE_BITS);

__device__ int
tile_of (int entry)
{
  return entry % (1 << TILE_BITS);
}

/* One thread takes a ticket and waits for that slot of the queue. */
__device__ int
take_entry (const Grid &g, int generations)
{
  volatile bool &stop = g.control->stop;
  const int ticket = atomicAdd (&g.control->head, 1);
  volatile int &slot = g.queue[ticket];
  const bool stopped = stop;
  int entry = slot;

  if ((ticket + 1) % TICKETS_BETWEEN_POLLS == 0 && g.mailbox->stop)
    stop = true;
  for (; entry == 0; entry = slot)
    __nanosleep (PAUSE_NANOSECONDS);
  slot = 0;
  if (entry != QUEUE_END &&
      (entry >> TILE_BITS >= generations || ticket >= g.max_visits || stopped))
    return DROPPED << TILE_BITS | tile_of (entry);
  return entry;
}

/* After a visit, thread i deals with tile i of those around. A tile is queued by whoever raises its
 * `wakes` from 0, or by its own visitor, so it is never visited twice at once. */
__device__ void
wake_tiles (const Grid &g, int entry, unsigned woken, int wakes_seen)
{
  const int i = threadIdx.x, tile = g.around (tile_of (entry), i);
  const bool has_work = woken >> i & 1;

  if (i != CENTRE && !has_work)
    return;
  g.dirty[tile] = true;
  fence (); /* publishes the whole block's write-back */

  const int change = has_work ? 1 : -wakes_seen, before = atomicAdd (&g.wakes[tile], change);
  if (i == CENTRE ? before + change == 0 : before != 0)
    return;
  *(volatile int *) &g.queue[atomicAdd (&g.control->tail, 1)] =
      ((entry >> TILE_BITS) + 1) << TILE_BITS | tile;
}

/* The first warp counts an entry as finished. If it was the last, it sends every block home. */
__device__ void
finish_entry (const Grid &g)
{
  int end = 0;

  __syncwarp ();
  if (lane () == 0) {
    fence ();
    const int finished = atomicAdd (&g.control->finished, 1) + 1;
    fence ();
    if (finished == *(volatile int *) &g.control->tail)
      end = finished;
  }
  end = __shfl_sync (ALL_LANES, end, 0);
  for (int i = lane (); end && i < gridDim.x; i += WARP)
    *(volatile int *) &g.queue[end + i] = QUEUE_END;
}

/* How long a round's chains of visits may be. Where a search is dear, excess goes all the way. */
__device__ int
generations_for (int excess_steps)
{
  return min (
      LEAST_GENERATIONS + excess_steps / 4 + 2 * max (excess_steps - FAR_STEPS, 0), DROPPED - 1);
}

template <int K>
__global__ void
__launch_bounds__ (THREADS, K == 4 ? BLOCKS_OF_FOUR : BLOCKS_OF_EIGHT)
    discharge_tiles (const __grid_constant__ Grid g, int round)
{
  await_earlier_kernels ();

  extern __shared__ int4 shared[];
  auto &s = *(SharedTile<K> *) shared;
  const int generations = generations_for (g.control->excess_steps);
  const bool cautious = g.control->cautious, far = g.control->excess_steps > FAR_STEPS;
  bool gained = false;

  if (g.control->totals.state != RUNNING)
    return;

  /* This ends, since tickets only rise, and those past max_visits queue nothing. */
  for (;;) {
    int wakes_seen = 0;

    if (threadIdx.x == CENTRE) {
      s.entry = take_entry (g, generations);
      if (s.entry != QUEUE_END)
        wakes_seen = atomicAdd (&g.wakes[tile_of (s.entry)], 0);
      fence ();
      s.woken = s.added[0] = s.added[2] = 0;
    }
    __syncthreads ();

    const int entry = s.entry;
    if (entry == QUEUE_END)
      break;

    const bool dropped = entry >> TILE_BITS == DROPPED;
    if (!dropped)
      gained |= visit (g, s, tile_of (entry), cautious, far);
    __syncthreads ();
    if (dropped && threadIdx.x == 0)
      atomicExch (&g.wakes[tile_of (entry)], 0);
    if (!dropped && threadIdx.x < AROUND)
      wake_tiles (g, entry, s.woken, wakes_seen);
    if (warp () == 0)
      finish_entry (g);
  }
  if (__syncthreads_or (gained) && threadIdx.x == 0)
    g.control->last_gain = round;
}

} // namespace

int
discharge_blocks (CuvExecutor *executor, const Grid &g)
{
  int blocks = 0;

  dispatch<4, 8> (g.neighbours, [&] (auto k) {
    blocks = resident_blocks (executor, discharge_tiles<k>, THREADS, sizeof (SharedTile<k>));
  });
  return cuv_min (blocks, g.inner_tiles ());
}

void
discharge (CuvExecutor *executor, const Grid &g, int blocks, Round round)
{
  dispatch<4, 8> (g.neighbours, [&] (auto k) {
    launch (executor, { "push flow", (unsigned) blocks, THREADS, sizeof (SharedTile<k>) },
        discharge_tiles<k>, g, round.index);
  });
}

} // namespace cut
