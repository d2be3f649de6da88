/* A block keeps its tile's input in shared memory as floats, in several parts if the disc is tall.
 * A thread takes each tap for a few pixels at once. Each tap needs an exponential, and the rate of
 * those bounds it. */
#include "kernels/core/each.cuh"
#include "kernels/core/real.h"
#include "kernels/core/sample.h"
#include "kernels/filter/bilateral.h"

namespace {

constexpr int BLOCK_WARPS = 4, ACROSS = 2, TILE_WIDTH = ACROSS * WARP;

/* A line is one channel of a row of the input. */
constexpr int LINE = 128, MOST_LINES = 96;
static_assert (TILE_WIDTH + 2 * CUV_BILATERAL_MAX_RADIUS <= LINE);

constexpr double WORK_OF_TAP = 2;

/* How many rows a thread makes. */
constexpr __host__ __device__ int
rows_for (int channels)
{
  return channels == 1 ? 8 : 4;
}

__device__ float
power_of_two (float power)
{
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
  return power;
}

/* Added to a float below 2^22, this leaves the nearest integer in the low bits. The conversion
 * instructions would compete with the exponentials. */
constexpr float ROUNDER = 0x1.8p23f;

/* Integers are scaled by the sharpness as they are read. Floats might overflow. */
template <class Sample, int C> struct Pixel {
  static constexpr bool FLOATS = std::is_floating_point_v<Sample>;
  float centre[C], differences[C] = {}, weights = 0;

  __device__ static float read (const CuvBilateralJob &job, int c, int x, int y)
  {
    const CuvPlane &src = job.src[c];
    const Sample sample = *(const Sample *) (cuv_plane_row (&src, y) + x * src.step);

    if constexpr (FLOATS)
      return sample;
    else
      return (__int_as_float (__float_as_int (ROUNDER) +
                  (sizeof (Sample) > 1 ? sample >> src.type.shift : sample)) -
                 ROUNDER) *
          job.sharpness;
  }

  __device__ void add_tap (const float *tap, float power, float sharpness)
  {
    float difference[C];

#pragma unroll
    for (int c = 0; c < C; c++)
      difference[c] = tap[c * LINE] - centre[c];

    float distance = fabsf (difference[0]);
#pragma unroll
    for (int c = 1; c < C; c++)
      distance += fabsf (difference[c]);
    distance *= FLOATS ? sharpness : 1;

    const float weight = power_of_two (power - distance * distance);
    if (FLOATS && !(weight > 0))
      return;
    weights += weight;
#pragma unroll
    for (int c = 0; c < C; c++)
      differences[c] += weight * difference[c];
  }

  __device__ void write (const CuvBilateralJob &job, int x, int y, float bluntness) const
  {
#pragma unroll
    for (int c = 0; c < C; c++) {
      const CuvPlane &dst = job.dst[c];
      Sample *to = (Sample *) (cuv_plane_row (&dst, y) + x * dst.step);

      if constexpr (FLOATS) {
        *to = cuv_bilateral_mean (centre[c], differences[c], weights);
      } else {
        const int code = __float_as_int (
            (centre[c] + differences[c] * cuv_reciprocal (weights)) * bluntness + ROUNDER);

        *to = sizeof (Sample) > 1 ?
            min (code & UINT16_MAX, cuv_sample_highest (dst.type)) << dst.type.shift :
            code;
      }
    }
  }
};

/* Each part of the input serves @part_taps rows of the disc. */
template <class Sample, int C>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS) filter_tiles (
    const __grid_constant__ CuvBilateralJob job, int part_taps, float bluntness, int first_row)
{
  await_earlier_kernels ();

  using P = Pixel<Sample, C>;
  constexpr int ROWS = rows_for (C), TILE_ROWS = ROWS * BLOCK_WARPS;
  extern __shared__ float lines[];
  const int width = job.src->width, height = job.src->height;
  const int left = blockIdx.x * TILE_WIDTH + threadIdx.x,
            top = (first_row + blockIdx.y) * TILE_ROWS;
  P pixels[ROWS * ACROSS];
  auto x_of = [&] (int i) { return left + i % ACROSS * WARP; };
  auto y_of = [&] (int i) { return top + (int) threadIdx.y * ROWS + i / ACROSS; };

#pragma unroll
  for (int i = 0; i < ROWS * ACROSS; i++)
#pragma unroll
    for (int c = 0; c < C; c++)
      pixels[i].centre[c] = P::read (job, c, min (x_of (i), width - 1), min (y_of (i), height - 1));

  for (int first = -job.radius_y; first <= job.radius_y; first += part_taps) {
    const int end = min (first + part_taps, job.radius_y + 1), rows = TILE_ROWS + end - first - 1;
    const bool is_inside = top + first >= 0 && top + first + rows <= height;

    __syncthreads ();
    for (int column = threadIdx.x; column < TILE_WIDTH + 2 * job.radius_x; column += WARP) {
      const int x = cuv_bilateral_mirror (blockIdx.x * TILE_WIDTH - job.radius_x + column, width);
      auto load = [&] (int row, int y) {
#pragma unroll
        for (int c = 0; c < C; c++)
          lines[(row * C + c) * LINE + column] = P::read (job, c, x, y);
      };

      if (is_inside) {
#pragma unroll 5
        for (int row = threadIdx.y; row < rows; row += BLOCK_WARPS)
          load (row, top + first + row);
      } else {
#pragma unroll 1
        for (int row = threadIdx.y; row < rows; row += BLOCK_WARPS)
          load (row, cuv_bilateral_mirror (top + first + row, height));
      }
    }
    __syncthreads ();

    for (int dy = first; dy < end; dy++) {
      const float *row =
          lines + (threadIdx.y * ROWS + dy - first) * C * LINE + threadIdx.x + job.radius_x;
      const int reach = job.reach[abs (dy)];
      const float row_power = job.falloff_y * (dy * dy);
      float offset = -reach;

#pragma unroll 1
      for (const float *tap = row - reach; tap <= row + reach; tap++, offset++) {
        const float power = job.falloff_x * offset * offset + row_power;

#pragma unroll
        for (int i = 0; i < ROWS * ACROSS; i++)
          pixels[i].add_tap (tap + i / ACROSS * C * LINE + i % ACROSS * WARP, power, job.sharpness);
      }
    }
  }

#pragma unroll
  for (int i = 0; i < ROWS * ACROSS; i++)
    if (x_of (i) < width && y_of (i) < height)
      pixels[i].write (job, x_of (i), y_of (i), bluntness);
}

/* Serves any type and any number of channels. */
__device__ void
filter_at (const CuvBilateralJob *job, int x, int y)
{
  auto sample_at = [&] (int c, int column, int row) {
    const CuvPlane &src = job->src[c];

    return load_sample<float> (src.type, cuv_plane_row (&src, row) + column * src.step, 0);
  };
  float centre[CUV_MAX_CHANNELS], difference[CUV_MAX_CHANNELS], sums[CUV_MAX_CHANNELS] = {};
  float weights = 0;

  for (int c = 0; c < job->channels; c++)
    centre[c] = sample_at (c, x, y);
  for (int dy = -job->radius_y; dy <= job->radius_y; dy++) {
    const int row = cuv_bilateral_mirror (y + dy, job->src->height), reach = job->reach[abs (dy)];

    for (int dx = -reach; dx <= reach; dx++) {
      const int column = cuv_bilateral_mirror (x + dx, job->src->width);
      float distance = 0;

      for (int c = 0; c < job->channels; c++)
        distance += fabsf (difference[c] = sample_at (c, column, row) - centre[c]);
      distance *= job->sharpness;

      const float weight = power_of_two (
          job->falloff_x * (dx * dx) + job->falloff_y * (dy * dy) - distance * distance);
      if (!(weight > 0))
        continue;
      weights += weight;
      for (int c = 0; c < job->channels; c++)
        sums[c] += weight * difference[c];
    }
  }
  for (int c = 0; c < job->channels; c++)
    store_sample (job->dst[c].type, cuv_plane_row (&job->dst[c], y) + x * job->dst[c].step, 0,
        cuv_bilateral_mean (centre[c], sums[c], weights));
}

} // namespace

void
cuv_bilateral_gpu (CuvExecutor *executor, const CuvBilateralJob *job)
{
  constexpr double GENERIC_SLOWNESS = 8;
  const CuvPlane &src = job->src[0];
  const CuvDepth depth = src.type.depth;
  const double work = WORK_OF_TAP * cuv_bilateral_taps (job);

  if (job->channels > 3 || depth == CUV_S16)
    return launch_each<filter_at> (executor, generic (executor, "filter bilaterally"), *job,
        src.width, src.height, GENERIC_SLOWNESS * work / src.width / src.height);

  dispatch<1, 2, 3> (job->channels, [&] (auto c) {
    const unsigned rows = rows_for (c) * BLOCK_WARPS;
    const int part_taps = cuv_min (2 * job->radius_y + 1, MOST_LINES / c - rows + 1);

    launch_in_pieces (executor,
        { "filter tiles bilaterally", cover (src.width, src.height, { TILE_WIDTH, rows }),
            { WARP, BLOCK_WARPS }, sizeof (float) * LINE * c * (rows + part_taps - 1) },
        work,
        depth == CUV_U8      ? filter_tiles<uint8_t, c> :
            depth == CUV_U16 ? filter_tiles<uint16_t, c> :
                               filter_tiles<float, c>,
        *job, part_taps, 1 / job->sharpness);
  });
}
