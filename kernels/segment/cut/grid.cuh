/* The state of the GPU's minimum cut, which cut.cu explains. */
#pragma once

#include "kernels/core/launch.cuh"
#include "kernels/segment/cut/cut.h"

#include <cuda/atomic>

namespace cut {

constexpr int TILE = WARP; /* a tile's row is one word of a bit mask, and one warp */
constexpr int THREADS = 256, ROWS_PER_WARP = TILE * TILE / THREADS;
constexpr int CENTRE = 4, AROUND = 9; /* of the 3×3 tiles around one */
constexpr int UNREACHED = 1 << 27;    /* the height of a pixel that no search has reached */
constexpr size_t LEAST_SHARED_MEMORY = 64 << 10; /* the least that a supported card has */

/* Cheaper than __threadfence(), which is sequentially consistent. */
template <cuda::thread_scope SCOPE = cuda::thread_scope_device>
__device__ inline void
fence ()
{
  cuda::atomic_thread_fence (cuda::memory_order_acq_rel, SCOPE);
}

/* Excess that a search took more steps than this to reach is on a long and narrow path. */
constexpr int FAR_STEPS = 48;

/* While a search is paused, the other kernels do nothing. */
enum State { RUNNING, PAUSED, CONVERGED, INTERRUPTED, REFUSED };

struct Totals {
  unsigned long long flow;
  int foreground;
  unsigned fault;    /* the complement of the first invalid capacity's position, or 0 */
  float largest_arc; /* of f32 */
  State state;
};

/* The search numbers its steps through a whole solve. A flag is set by storing the current number,
 * or stamp, in it, so flags never need clearing. They come in pairs, by the step's parity. */
struct Control {
  Totals totals;
  int steps;             /* the stamps used so far */
  int frontier[2];       /* a stamp: the step ended with a frontier */
  int reached_excess[2]; /* a stamp: the step reached some excess */
  int excess_steps;      /* the steps that the last search took to its farthest excess */
  int last_gain;         /* the last round in which the flow was seen to rise */
  bool cautious;         /* this round keeps the heights that the search set */
  bool stop;             /* a copy of the mailbox's */

  /* Of the queue of tiles, each in a cache line of its own. */
  alignas (128) int head;
  alignas (128) int tail;
  alignas (128) int finished;
};

/* In pinned memory, which is slow for a kernel to read. */
struct Mailbox {
  volatile int searches; /* how many have ended, or -1 once one has ended the solve */
  volatile int paused;   /* the last launch of the search left it unfinished */
  volatile int stop;     /* set by the host to end the solve */
  Totals totals;
};

/* Every array has a ring of empty tiles around the picture, so no kernel checks bounds. */
struct Grid {
  int neighbours;
  int tiles_x, tiles_y; /* with the ring */
  int max_visits;       /* in one round */

  /* For each pixel. */
  int *excess, *heights;
  int *arcs; /* its residual capacities side by side */

  /* For each row of a tile. */
  uint4 *open; /* a mask for each direction, of the arcs with capacity left */
  unsigned *has_deficit, *has_excess, *reached[2];

  /* For each tile. */
  int *frontier[2]; /* a stamp: the search's frontier is in it */
  int *dirty;       /* its masks are out of date */
  int *wakes;       /* not 0 while it is queued or being visited */

  int *queue;
  Control *control;
  Mailbox *mailbox;

  __host__ __device__ int tiles () const { return tiles_x * tiles_y; }
  __host__ __device__ int inner_tiles () const { return (tiles_x - 2) * (tiles_y - 2); }
  __device__ int pitch () const { return tiles_x * TILE; }

  __device__ int inner_tile (int i) const
  {
    return (i / (tiles_x - 2) + 1) * tiles_x + i % (tiles_x - 2) + 1;
  }

  __device__ int around (int tile, int i) const { return tile + (i / 3 - 1) * tiles_x + i % 3 - 1; }

  __device__ int pixel (int tile, int x, int y) const
  {
    return (tile / tiles_x * TILE + y) * pitch () + tile % tiles_x * TILE + x;
  }

  /* Masks are stored column by column, so that a warp reads consecutive rows. */
  __device__ int word (int tile, int y) const
  {
    return (tile % tiles_x * tiles_y + tile / tiles_x) * TILE + y;
  }
};

struct Round {
  int index;
  int steps; /* the search stops after so many, if it has reached any excess */
  bool cautious;
  bool stop;  /* it ends the solve after one step */
  bool guess; /* it only labels a flow that is not maximal */

  /* A long search takes several launches. This one runs from first_step up to end_step. */
  int first_step, end_step;
};

__device__ inline int
lane ()
{
  return threadIdx.x % WARP;
}

__device__ inline int
warp ()
{
  return threadIdx.x / WARP;
}

__device__ inline int
tile_row (int i)
{
  return warp () * ROWS_PER_WARP + i;
}

/* Lets @kernel have @shared_bytes, and returns how many of its blocks the card runs at once. */
template <class Kernel>
int
resident_blocks (CuvExecutor *executor, Kernel kernel, int threads, int shared_bytes)
{
  int each = 0;

  cuv_check (executor,
      cudaFuncSetAttribute (kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
      "reserve shared memory");
  cuv_check (executor,
      cudaOccupancyMaxActiveBlocksPerMultiprocessor (&each, kernel, threads, shared_bytes),
      "query the GPU");
  return each * executor->multiprocessors;
}

/* Each is called before the kernel's first launch. */
int search_blocks (CuvExecutor *executor, const Grid &grid);
int discharge_blocks (CuvExecutor *executor, const Grid &grid);

void prepare (CuvExecutor *executor, const Grid &grid, bool guess);
void search (CuvExecutor *executor, const Grid &grid, int blocks, Round round);
void discharge (CuvExecutor *executor, const Grid &grid, int blocks, Round round);

} // namespace cut
