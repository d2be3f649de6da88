/* A lane loads 8 columns of a few rows at once, copies them, and blurs their change down. For the
 * blur across it gets two columns from each neighbour, so a warp's outer lanes only feed the
 * others. Memory and integer arithmetic take about as long as each other. */
#include "kernels/core/launch.cuh"
#include "kernels/quality/motion.h"
#include "kernels/quality/wide_luma.h"

#include <cub/block/block_reduce.cuh>

namespace {

constexpr int RADIUS = CUV_MOTION_RADIUS, COLUMNS = 8, ROWS = 6, WARPS = 4;
constexpr int WARP_COLUMNS = (WARP - 2) * COLUMNS;

/* The tally has the sum in its low bits and counts the blocks above them, so that one atomic
 * addition tells a block both whether it is the last and what the total is. */
constexpr int SUM_BITS = 44;
static_assert ((uint64_t) CUV_MAX_SIZE * CUV_MAX_SIZE * UINT16_MAX >> SUM_BITS == 0);

template <class Sample> struct alignas (COLUMNS * sizeof (Sample)) Group {
  uint32_t words[COLUMNS * sizeof (Sample) / 4];

  __device__ int32_t wide (CuvSampleType type, int i) const
  {
    if constexpr (sizeof (Sample) == 1)
      return __byte_perm (words[i / 4], 0, 0x4404 + (i % 4 << 4));
    else
      return cuv_widen (type, i % 2 ? words[i / 2] >> 16 : words[i / 2]);
  }
};

template <class Sample>
__device__ Group<Sample> &
group_at (const CuvPlane &plane, int x, int y)
{
  return *(Group<Sample> *) (cuv_plane_row (&plane, y) + x * sizeof (Sample));
}

/* The sum of a lane's absolute changes in one row. @own has been blurred down, and starts at column
 * @x. Only a warp that @meets_end of the row needs to look for it. */
__device__ uint32_t
sum_across (const int32_t (&own)[COLUMNS], int x, int width, bool meets_end)
{
  int32_t line[COLUMNS + 2 * RADIUS], *middle = line + RADIUS;
  uint32_t sum = 0;

#pragma unroll
  for (int i = 0; i < COLUMNS; i++)
    middle[i] = own[i];
#pragma unroll
  for (int i = 1; i <= RADIUS; i++) {
    const int32_t left = __shfl_up_sync (ALL_LANES, own[COLUMNS - i], 1);

    middle[-i] = x == 0 ? own[i] : left;
    middle[COLUMNS - 1 + i] = __shfl_down_sync (ALL_LANES, own[i - 1], 1);
  }
  if (!meets_end) {
#pragma unroll
    for (int i = 0; i < COLUMNS; i++)
      sum = __sad (cuv_motion_blur (line + i), 0, sum);
    return sum;
  }

#pragma unroll
  for (int i = 1; i < COLUMNS + RADIUS; i++) {
    if (x + i == width)
      middle[i] = middle[i - 2];
    if (i > 1 && x + i == width + 1)
      middle[i] = middle[i - 4];
  }
#pragma unroll
  for (int i = 0; i < COLUMNS; i++)
    sum += x + i < width ? abs (cuv_motion_blur (line + i)) : 0;
  return sum;
}

template <class Sample>
__global__ void
__launch_bounds__ (WARPS *WARP) compare (
    const __grid_constant__ CuvMotionJob job, unsigned long long *tally, CuvMotionSum *result)
{
  await_earlier_kernels ();

  const int width = job.now.width, height = job.now.height, lane = threadIdx.x % WARP;
  const int left = blockIdx.x * WARP_COLUMNS, x = left + (lane - 1) * COLUMNS;
  const int top = (blockIdx.y * WARPS + threadIdx.x / WARP) * ROWS;
  const int loaded_x = cuv_clamp (x, 0, (width - 1) / COLUMNS * COLUMNS);
  const bool counts = lane > 0 && lane < WARP - 1 && x < width;
  Group<Sample> now[ROWS + 2 * RADIUS], earlier[ROWS + 2 * RADIUS];
  uint32_t sum = 0;

#pragma unroll
  for (int row = 0; row < ROWS + 2 * RADIUS; row++) {
    const int y = cuv_mirror_once (top + row - RADIUS, height);

    now[row] = group_at<Sample> (job.now, loaded_x, y);
    earlier[row] = group_at<Sample> (job.earlier, loaded_x, y);
  }
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    int32_t blurred[COLUMNS];

#pragma unroll
    for (int i = 0; i < COLUMNS; i++) {
      int32_t changes[CUV_MOTION_TAPS];

#pragma unroll
      for (int t = 0; t < CUV_MOTION_TAPS; t++)
        changes[t] = earlier[row + t].wide (job.now.type, i) - now[row + t].wide (job.now.type, i);
      blurred[i] = cuv_motion_blur (changes);
    }

    const uint32_t of_row = sum_across (blurred, x, width, left + WARP_COLUMNS + RADIUS > width);
    if (counts && top + row < height) {
      group_at<Sample> (job.copy, x, top + row) = now[row + RADIUS];
      sum += of_row;
    }
  }

  using Reduce = cub::BlockReduce<uint32_t, WARPS * WARP>;
  __shared__ typename Reduce::TempStorage storage;
  const unsigned long long one_block = 1ull << SUM_BITS,
                           part = one_block + Reduce (storage).Sum (sum);

  if (threadIdx.x > 0)
    return;
  if (const auto total = atomicAdd (tally, part) + part;
      total / one_block == gridDim.x * gridDim.y) {
    result->sum = total % one_block;
    *tally = 0;
  }
}

} // namespace

void
cuv_motion_gpu (CuvExecutor *executor, const CuvMotionJob *job, CuvMotionSum *sum)
{
  const dim3 grid = cover (job->now.width, job->now.height, dim3 (WARP_COLUMNS, WARPS * ROWS));

  launch (executor, { "measure motion", grid, WARPS * WARP },
      job->now.type.depth == CUV_U8 ? compare<uint8_t> : compare<uint16_t>, *job,
      (unsigned long long *) cuv_tally (executor, sizeof (unsigned long long)), sum);
}
