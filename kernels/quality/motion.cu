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
};

template <class Sample>
__device__ Group<Sample> &
group_at (const CuvPlane &plane, int x, int y)
{
  return *(Group<Sample> *) (plane.data + x * sizeof (Sample) + (ptrdiff_t) y * (int) plane.stride);
}

/* Blurs the change in column @i of five rows. A dot product takes a tap times an earlier byte, less
 * the tap times the present one. */
__device__ int32_t
blur_down (const Group<uint8_t> *earlier, const Group<uint8_t> *now, CuvSampleType type, int i)
{
  int32_t sum = 1 << 7;

#pragma unroll
  for (int t = 0; t < CUV_MOTION_TAPS; t++) {
    const uint32_t tap = t == RADIUS ? CUV_MOTION_CENTRE :
        t % 2                        ? CUV_MOTION_INNER :
                                       CUV_MOTION_OUTER;
    const uint32_t taps = tap - (tap << 16);
    const uint32_t pairs =
        __byte_perm (earlier[t].words[i / 4], now[t].words[i / 4], i % 4 < 2 ? 0x5140 : 0x7362);

    if (i % 2)
      asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(taps), "r"(pairs));
    else
      asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(taps), "r"(pairs));
  }
  return sum >> 8;
}

/* Here the dot products pick a sample from its word, and give it its sign. */
__device__ int32_t
blur_down (const Group<uint16_t> *earlier, const Group<uint16_t> *now, CuvSampleType type, int i)
{
  auto add = [&] (int32_t sum, uint8_t sign, const Group<uint16_t> &group) {
    asm("dp2a.lo.u32.s32 %0, %1, %2, %0;"
        : "+r"(sum)
        : "r"(cuv_widen_pair (type, group.words[i / 2])), "r"(sign << i % 2 * 8));
    return sum;
  };
  int32_t changes[CUV_MOTION_TAPS];

#pragma unroll
  for (int t = 0; t < CUV_MOTION_TAPS; t++)
    changes[t] = add (add (0, 1, earlier[t]), UINT8_MAX, now[t]);
  return cuv_motion_blur (changes);
}

/* The sum of a lane's absolute changes in one row. @own has been blurred down, and starts at column
 * @x. Only a warp that MEETS_END of the row needs to look for it. */
template <bool MEETS_END>
__device__ uint32_t
sum_across (const int32_t (&own)[COLUMNS], int x, int width)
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
#pragma unroll
  for (int i = 1; MEETS_END && i < COLUMNS + RADIUS; i++) {
    if (x + i == width)
      middle[i] = middle[i - 2];
    if (i > 1 && x + i == width + 1)
      middle[i] = middle[i - 4];
  }
#pragma unroll
  for (int i = 0; i < COLUMNS; i++)
    sum = __sad (MEETS_END && x + i >= width ? 0 : cuv_motion_blur (line + i), 0, sum);
  return sum;
}

template <bool MEETS_END, class Sample>
__device__ uint32_t
sum_rows (
    const Group<Sample> *earlier, const Group<Sample> *now, const CuvPlane &shape, int x, int top)
{
  uint32_t sum = 0;

#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    int32_t blurred[COLUMNS];

#pragma unroll
    for (int i = 0; i < COLUMNS; i++)
      blurred[i] = blur_down (earlier + row, now + row, shape.type, i);
    sum += sum_across<MEETS_END> (blurred, x, shape.width) * (top + row < shape.height);
  }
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

#pragma unroll
  for (int row = 0; row < ROWS + 2 * RADIUS; row++) {
    const int y = cuv_mirror_once (top + row - RADIUS, height);

    now[row] = group_at<Sample> (job.now, loaded_x, y);
    earlier[row] = group_at<Sample> (job.earlier, loaded_x, y);
  }
#pragma unroll
  for (int row = 0; row < ROWS; row++)
    if (counts && top + row < height)
      group_at<Sample> (job.copy, x, top + row) = now[row + RADIUS];

  const uint32_t sum = left + WARP_COLUMNS + RADIUS > width ?
      sum_rows<true> (earlier, now, job.now, x, top) :
      sum_rows<false> (earlier, now, job.now, x, top);

  using Reduce = cub::BlockReduce<uint32_t, WARPS * WARP>;
  __shared__ typename Reduce::TempStorage storage;
  const unsigned long long one_block = 1ull << SUM_BITS,
                           part = one_block + Reduce (storage).Sum (counts ? sum : 0);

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
