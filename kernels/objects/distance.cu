/* Two small kernels describe each column in stretches of 32 rows, from which any pixel's gap
 * follows at once. Then a block takes a row.
 *
 * The best column never moves left as x moves right. So the block finds it for a few posts along
 * the row, then for the posts between those by searching only between their answers, and so on down
 * to every 32nd pixel. A warp then tries the columns between two posts' answers for 32 pixels. Each
 * level reads the row a few times over, whatever the picture. Instructions bound it. */
#include "kernels/core/launch.cuh"
#include "kernels/objects/distance.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

namespace {

constexpr int STRETCH_ROWS = 32, THREADS = 256, WARPS = THREADS / WARP;
constexpr int FAN = 4; /* how many times as many posts each level has */
constexpr int MOST_POSTS = CUV_MAX_SIZE / WARP;
constexpr int WIDEST_IN_SHARED_MEMORY = 11 * 1024;

struct alignas (8) Stretch {
  uint32_t clear;   /* a bit for each pixel that is not set, from the top */
  uint16_t gaps[2]; /* to the nearest such pixel above its first row, and below its last */
};

struct Job {
  CuvByteMask mask;
  CuvPlane dst;
  int pitch, n_stretches; /* the width in whole groups of four, and the height in stretches */
  Stretch *stretches;
  int *costs; /* for rows that are too wide for shared memory */
};

/* A thread takes four columns. Each of its sums collects eight rows, with a byte for a column. */
__global__ void
read_stretches (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const CuvPlane &plane = job.mask.plane;
  const int x = 4 * thread_x (), top = blockIdx.y * STRETCH_ROWS;
  const uint32_t inside = ~0u >> max (top + STRETCH_ROWS - plane.height, 0);
  uint32_t set[4] = {};

  if (x >= plane.width)
    return;
#pragma unroll
  for (int row = 0; row < STRETCH_ROWS; row++) {
    const uint8_t *samples = cuv_plane_row (&plane, min (top + row, plane.height - 1)) + x;

    set[row / 8] |= cuv_bytes_above (*(const uint32_t *) samples, job.mask.black) >> (7 - row % 8);
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const uint32_t column = __byte_perm (__byte_perm (set[0], set[1], 0x40 + 0x11 * i),
        __byte_perm (set[2], set[3], 0x40 + 0x11 * i), 0x5410);

    job.stretches[blockIdx.y * job.pitch + x + i] = { ~column & inside };
  }
}

/* A thread goes down a column, or in the grid's second row up. */
__global__ void
link_stretches (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  constexpr int BATCH = 16; /* loads in flight */
  const int upwards = blockIdx.y, last = job.n_stretches - 1;
  auto stretch = [&] (int i) -> Stretch & {
    return job.stretches[(upwards ? last - i : i) * job.pitch + thread_x ()];
  };
  int gap = CUV_NO_GAP;

  for (int first = 0; thread_x () < job.pitch && first <= last; first += BATCH) {
    uint32_t clear[BATCH];

#pragma unroll
    for (int i = 0; i < BATCH; i++)
      clear[i] = stretch (min (first + i, last)).clear;
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      if (first + i <= last)
        stretch (first + i).gaps[upwards] = gap;
      gap = !clear[i] ? min (gap + STRETCH_ROWS, CUV_NO_GAP) :
          upwards     ? __ffs (clear[i]) :
                        __clz (clear[i]) + 1;
    }
  }
}

__device__ int
gap_at (Stretch stretch, int row)
{
  const int rows_below = STRETCH_ROWS - 1 - row;
  const uint32_t above = stretch.clear << rows_below, below = stretch.clear >> row;

  return min (min (above ? __clz (above) : row + stretch.gaps[0],
                  below ? __ffs (below) - 1 : rows_below + stretch.gaps[1]),
      CUV_NO_GAP);
}

/* A warp finds a best column for @x, from @first to @last. */
__device__ int
find_best_column (const int *costs, int x, int first, int last)
{
  const auto warp = cg::tiled_partition<WARP> (cg::this_thread_block ());
  int least = INT_MAX, best = 0;

#pragma unroll 2
  for (int column = first + warp.thread_rank (); column <= last; column += WARP) {
    const int value = costs[column] - 2 * x * column;

    best = value < least ? column : best;
    least = min (least, value);
  }
  return warp.shfl (
      best, __ffs (warp.ballot (least == cg::reduce (warp, least, cg::less<int> ()))) - 1);
}

template <bool IN_SHARED_MEMORY>
__global__ void
__launch_bounds__ (THREADS) find_distances (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  extern __shared__ int4 shared_costs[];
  __shared__ int answers[MOST_POSTS + 1]; /* the outermost two are only bounds */
  const int y = blockIdx.x, width = job.dst.width, posts = cuv_ceil_div (width, WARP);
  const int warp = threadIdx.x / WARP;
  int *costs = IN_SHARED_MEMORY ? (int *) shared_costs : job.costs + y * job.pitch;

#pragma unroll 4
  for (int x = threadIdx.x; x < job.pitch; x += THREADS) {
    const int gap = gap_at (job.stretches[y / STRETCH_ROWS * job.pitch + x], y % STRETCH_ROWS);

    costs[x] = x * x + (x < width ? gap * gap : CUV_NO_GAP * CUV_NO_GAP);
  }
  if (threadIdx.x == 0) {
    answers[0] = 0;
    answers[posts] = width - 1;
  }
  __syncthreads ();

  int known = 1; /* how far apart the posts with an answer are */
  while (known < posts)
    known *= FAN;
  for (; known > 1; known /= FAN) {
    for (int i = warp;; i += WARPS) {
      const int before = i / (FAN - 1) * known, post = before + (i % (FAN - 1) + 1) * (known / FAN);
      if (post >= posts)
        break;

      const int best = find_best_column (
          costs, post * WARP, answers[before], answers[min (before + known, posts)]);
      if (threadIdx.x % WARP == 0)
        answers[post] = best;
    }
    __syncthreads ();
  }

  for (int post = warp; post < posts; post += WARPS) {
    const int x = post * WARP + threadIdx.x % WARP, slope = -2 * x, last = answers[post + 1];
    int least = INT_MAX;

#pragma unroll 2
    for (int column = answers[post] & -4; column <= last; column += 4) {
      const int4 four = *(const int4 *) (costs + column);

      least = min (least,
          min (min (four.x, four.y + slope), min (four.z + 2 * slope, four.w + 3 * slope)) +
              column * slope);
    }
    if (x < width)
      ((float *) cuv_plane_row (&job.dst, y))[x] = cuv_distance_of_square (least + x * x);
  }
}

} // namespace

void
cuv_distance_gpu (CuvExecutor *executor, const CuvByteMask *mask, const CuvPlane *dst)
{
  constexpr int COLUMN_THREADS = 64;
  const int pitch = cuv_round_up (dst->width, 4), count = cuv_ceil_div (dst->height, STRETCH_ROWS);
  const bool fits = pitch <= WIDEST_IN_SHARED_MEMORY;
  const Job job = { *mask, *dst, pitch, count,
    (Stretch *) cuv_scratch (executor, sizeof (Stretch) * pitch * count),
    fits ? nullptr : (int *) cuv_scratch (executor, sizeof (int) * pitch * dst->height) };

  launch (executor,
      { "read a mask's columns", cover (pitch / 4, count, COLUMN_THREADS), COLUMN_THREADS },
      read_stretches, job);
  launch (executor, { "find gaps in columns", cover (pitch, 2, COLUMN_THREADS), COLUMN_THREADS },
      link_stretches, job);
  launch (executor,
      { "find distances along rows", dim3 (dst->height), THREADS, fits ? sizeof (int) * pitch : 0 },
      fits ? find_distances<true> : find_distances<false>, job);
}
