/* The strips of canny.cu for grey bytes, in pairs of halves. Those hold every integer up to 2048,
 * and |dx| + |dy| is at most 2040, so the result is exact.
 *
 * A lane has eight pixels, and pair i holds pixels i and i + 4. So the neighbours of a pair are the
 * pairs before and after it. Comparisons give masks, and nothing branches. Instructions bound it.
 */
#include "kernels/core/launch.cuh"
#include "kernels/core/tensor_cores.cuh"
#include "kernels/objects/canny.h"

namespace {

constexpr int PAIRS = 4, PIXELS = 2 * PAIRS, SPAN = PAIRS + 2;
constexpr int STRIP_WIDTH = (WARP - 2) * PIXELS, STRIP_ROWS = 17, STRIPS = 2;
constexpr int STRONGEST = 2040;

struct Job {
  CuvPlane src, dst;
  float low, high; /* whole, and at most STRONGEST */
};

/* A lane's pairs, from index 1, and one that reaches into the lane on either side. */
using Row = uint32_t[SPAN];

/* Masks of the pixels whose gradient is nearest to each line. Where they overlap, the earlier one
 * holds, and where none is set the gradient is falling. */
struct Headings {
  uint32_t across, down, rising;
};

__device__ uint32_t
greater (uint32_t a, uint32_t b)
{
  uint32_t mask;

  asm("set.gt.u32.f16x2 %0, %1, %2;" : "=r"(mask) : "r"(a), "r"(b));
  return mask;
}

__device__ uint32_t
choose (uint32_t mask, uint32_t where_set, uint32_t elsewhere)
{
  return (where_set & mask) | (elsewhere & ~mask);
}

__device__ void
fetch_neighbours (Row &row)
{
  row[0] = __byte_perm (__shfl_up_sync (ALL_LANES, row[PAIRS], 1), row[PAIRS], 0x5432);
  row[SPAN - 1] = __byte_perm (row[1], __shfl_down_sync (ALL_LANES, row[1], 1), 0x5432);
}

/* Has the sign of x tan 22.5° - y. The tangent of cuv_heading() is too long for a half, so it is
 * taken in two parts. The first sum is exact wherever it is so small that the second matters. */
__device__ uint32_t
margin (half2 x, half2 y)
{
  return as_bits (__hfma2 (
      x, __float2half2_rn (5.0f / 32768), __hfma2 (x, __float2half2_rn (13568.0f / 32768), -y)));
}

/* cuv_gradient() and cuv_heading(). Returns the strengths. */
__device__ uint32_t
measure (const uint32_t *above, const uint32_t *own, const uint32_t *below, Headings &headings)
{
  const half2 two = __float2half2_rn (2);
  const half2 falling = as_halves (below[2]) - as_halves (above[0]),
              rising = as_halves (above[2]) - as_halves (below[0]);
  const half2 dx = __hfma2 (as_halves (own[2]) - as_halves (own[0]), two, falling + rising),
              dy = __hfma2 (as_halves (below[1]) - as_halves (above[1]), two, falling - rising);
  const half2 x = __habs2 (dx), y = __habs2 (dy);

  headings = { greater (margin (x, y), 0), greater (0, margin (x, __hfma2 (x, -two, y))),
    greater (0, as_bits (dx * dy)) };
  return as_bits (x + y);
}

/* cuv_ridge_class(), in the low byte of each half. */
__device__ uint32_t
classify (const uint32_t *above, const uint32_t *own, const uint32_t *below,
    const Headings &headings, uint32_t low, uint32_t high)
{
  auto along = [&] (uint32_t across, uint32_t down, uint32_t rising, uint32_t falling) {
    return choose (headings.across, across,
        choose (headings.down, down, choose (headings.rising, rising, falling)));
  };
  const uint32_t peak = own[1], first = along (own[0], above[1], above[2], above[0]),
                 second = along (own[2], below[1], below[0], below[2]);
  const uint32_t beats_second =
      choose (headings.across | headings.down, ~greater (second, peak), greater (peak, second));

  return greater (peak, first) & beats_second & greater (peak, low) &
      (greater (peak, high) | CUV_WEAK * 0x10001);
}

__global__ void
__launch_bounds__ (WARP *STRIPS) find_ridges_in_halves (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const int width = job.src.width, height = job.src.height;
  const int x = blockIdx.x * STRIP_WIDTH + ((int) threadIdx.x - 1) * PIXELS;
  const int top = thread_y () * STRIP_ROWS;
  const int rows_written = threadIdx.x > 0 && threadIdx.x < WARP - 1 && x < width ?
      cuv_clamp (height - top, 0, STRIP_ROWS) :
      0;
  const uint32_t low = as_bits (__float2half2_rn (job.low)),
                 high = as_bits (__float2half2_rn (job.high));
  const uint8_t *column = job.src.data + (cuv_clamp (x, 0, width - 1) & -PIXELS);
  auto load = [&] (int y) {
    return *(const uint2 *) (column + cuv_clamp (y, 0, height - 1) * job.src.stride);
  };

  /* Each of the two orders picks the bytes of two pairs, and repeats those on the frame's edge. */
  uint32_t orders[2] = {}, inside[PAIRS] = {};
#pragma unroll
  for (int i = 0; i < PIXELS; i++) {
    orders[i % PAIRS / 2] |= cuv_clamp (x + i, 0, width - 1) % PIXELS
        << 4 * (i % 2 + i / PAIRS * 2);
    inside[i % PAIRS] |= (unsigned) (x + i) < width ? 0xffffu << i / PAIRS * 16 : 0;
  }

  /* These are rings. The unrolled loop makes their indices constants. */
  Row samples[3] = {}, strengths[3] = {};
  Headings headings[3][PAIRS] = {};
  uint2 ahead[3] = { load (top - 2), load (top - 1), load (top) };

#pragma unroll 1
  for (int start = -4; start < STRIP_ROWS; start += 3) {
    const uint2 rows[3] = { ahead[0], ahead[1], ahead[2] };

#pragma unroll
    for (int i = 0; i < 3; i++)
      ahead[i] = load (top + start + 5 + i);
#pragma unroll
    for (int newest = 0; newest < 3; newest++) {
      /* Takes in the samples of row y + 2 and the strengths of row y + 1, and writes row y. */
      const int step = start + newest, y = top + step;
      const int oldest = (newest + 1) % 3, middle = (newest + 2) % 3;
      uint32_t classes[PAIRS];

      /* A sample plus 1024 has the sample as its low byte. */
#pragma unroll
      for (int i = 0; i < PAIRS; i++)
        samples[newest][i + 1] =
            __byte_perm (__byte_perm (rows[newest].x, rows[newest].y, orders[i / 2]), 0x64,
                0x4240 + i % 2 * 0x101);
      fetch_neighbours (samples[newest]);
      if (step < -2)
        continue;

#pragma unroll
      for (int i = 0; i < PAIRS; i++)
        strengths[newest][i + 1] = inside[i] & ((unsigned) (y + 1) < height ? ~0u : 0) &
            measure (
                samples[oldest] + i, samples[middle] + i, samples[newest] + i, headings[newest][i]);
      fetch_neighbours (strengths[newest]);
      if (step < 0)
        continue;

#pragma unroll
      for (int i = 0; i < PAIRS; i++)
        classes[i] = classify (strengths[oldest] + i, strengths[middle] + i, strengths[newest] + i,
            headings[middle][i], low, high);

      const uint32_t early = __byte_perm (classes[0], classes[1], 0x6240),
                     late = __byte_perm (classes[2], classes[3], 0x6240);
      if (step < rows_written)
        *(uint2 *) (cuv_plane_row (&job.dst, y) + x) = { __byte_perm (early, late, 0x5410),
          __byte_perm (early, late, 0x7632) };
    }
  }
}

} // namespace

void
cuv_find_ridges_in_halves (CuvExecutor *executor, const CuvCannyJob *canny)
{
  const Job job = { canny->channels[0], canny->dst, floorf (fminf (canny->low, STRONGEST)),
    floorf (fminf (canny->high, STRONGEST)) };

  launch (executor,
      { "find ridges in halves",
          cover (job.dst.width, job.dst.height, dim3 (STRIP_WIDTH, STRIP_ROWS * STRIPS)),
          dim3 (WARP, STRIPS) },
      find_ridges_in_halves, job);
}
