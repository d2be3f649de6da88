/* The blur up to a radius of 16, in one launch and with no tensor cores. A thread blurs one column
 * of a tile down, from registers into shared memory, and then a few stretches of rows across. The
 * taps are padded with zeros to one of three sizes, and their multiply-adds bound it. */
#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"
#include "kernels/filter/fold.cuh"
#include "kernels/filter/gaussian.h"

namespace {

constexpr int MAX_RADIUS = 16;
constexpr int COLUMNS = 256, ROWS = 32; /* of samples, with the margins on the left and right */
constexpr int STRETCH = 8;

/* Adjacent lanes read a pair of rows, which this puts in other banks. */
constexpr int PITCH = COLUMNS + 4;

struct Job {
  CuvPlane src, dst;
  Fold x, y;
  bool constant_border;
  uint32_t outside[CUV_MAX_INTERLEAVED]; /* as it is stored */
  int radius_x, radius_y;                /* before the taps were padded */
  float across[2 * MAX_RADIUS + 1], down[2 * MAX_RADIUS + 1];
};

constexpr __host__ __device__ int
tile_width (int slots, int radius)
{
  return COLUMNS - 2 * radius * slots;
}

template <class T> constexpr bool IS_REAL = sizeof (T) == sizeof (float);

/* The zeros that pad the taps would spread a NaN too far. */
template <class T>
__device__ bool
applies (int offset, int radius)
{
  return !IS_REAL<T> || abs (offset) <= radius;
}

/* T is the unsigned integer of a sample's size. Samples that are integers become tiny floats. */
template <class T, int C, int RADIUS>
__device__ void
blur_down (const Job &job, float (&tile)[ROWS][PITCH])
{
  const int at = blockIdx.x * tile_width (C, RADIUS) + threadIdx.x, slot = at % C;
  const int x = min (at / C, job.x.size + 2 * RADIUS) - RADIUS, top = blockIdx.y * ROWS - RADIUS;
  const uint8_t *column = job.src.data + (job.x (x) * C + slot) * sizeof (T);
  const int stride = job.src.stride, shift = sizeof (T) == 2 ? job.src.type.shift : 0;
  uint32_t samples[ROWS + 2 * RADIUS];

  if (top >= 0 && top + ROWS + 2 * RADIUS <= job.y.size) {
#pragma unroll
    for (int j = 0; j < ROWS + 2 * RADIUS; j++)
      samples[j] = *(const T *) (column + (ptrdiff_t) (top + j) * stride);
  } else {
#pragma unroll
    for (int j = 0; j < ROWS + 2 * RADIUS; j++)
      samples[j] = job.constant_border && !job.y.holds (top + j) ?
          job.outside[slot] :
          *(const T *) (column + (ptrdiff_t) job.y (top + j) * stride);
  }
  if (job.constant_border && !job.x.holds (x)) {
#pragma unroll
    for (int j = 0; j < ROWS + 2 * RADIUS; j++)
      samples[j] = job.outside[slot];
  }

#pragma unroll
  for (int j = 0; j < ROWS; j++) {
    float sum = 0;

#pragma unroll
    for (int t = 0; t <= 2 * RADIUS; t++)
      if (applies<T> (t - RADIUS, job.radius_y))
        sum += job.down[t] * __uint_as_float (samples[j + t] >> shift);
    tile[j][threadIdx.x] = sum;
  }
}

template <class T, int C, int RADIUS>
__device__ void
blur_across (const Job &job, const float *line, int at, int y)
{
  T *to = (T *) cuv_plane_row (&job.dst, y) + at;
  alignas (16) float values[STRETCH + 2 * RADIUS * C];

#pragma unroll
  for (int i = 0; i < STRETCH + 2 * RADIUS * C; i += 4)
    *(float4 *) &values[i] = *(const float4 *) &line[i];

  auto sum_at = [&] (int i) {
    float sum = 0;

#pragma unroll
    for (int t = 0; t <= 2 * RADIUS; t++)
      if (applies<T> (t - RADIUS, job.radius_x))
        sum += job.across[t] * values[i + t * C];
    return sum;
  };

  if constexpr (IS_REAL<T>) {
#pragma unroll
    for (int i = 0; i < STRETCH; i += 4)
      if (at + i < job.dst.width * C)
        *(float4 *) (to + i) = { sum_at (i), sum_at (i + 1), sum_at (i + 2), sum_at (i + 3) };
  } else if constexpr (sizeof (T) == 2) {
    auto code = [&] (int i) { return min (round_sum (sum_at (i)), (1 << job.dst.type.bits) - 1); };
    auto pair = [&] (int i) {
      return __byte_perm (code (i), code (i + 1), 0x5410) << job.dst.type.shift;
    };

    *(uint4 *) to = { pair (0), pair (2), pair (4), pair (6) };
  } else {
    auto code = [&] (int i) { return round_sum (sum_at (i)); };
    auto four = [&] (int i) {
      return pack_bytes (code (i), code (i + 1), code (i + 2), code (i + 3));
    };

    *(uint2 *) to = { four (0), four (4) };
  }
}

template <class T, int C, int RADIUS>
__global__ void
__launch_bounds__ (COLUMNS) blur_tiles (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  constexpr int STRETCHES = COLUMNS / STRETCH;
  __shared__ __align__ (16) float tile[ROWS][PITCH];
  const int first = threadIdx.x / 2 % STRETCHES * STRETCH;
  const int at = blockIdx.x * tile_width (C, RADIUS) + first, top = blockIdx.y * ROWS;

  blur_down<T, C, RADIUS> (job, tile);
  __syncthreads ();
  if (first >= tile_width (C, RADIUS) || at >= job.dst.width * C)
    return;

#pragma unroll 1
  for (int j = threadIdx.x / (2 * STRETCHES) * 2 + threadIdx.x % 2;
       j < min (ROWS, job.dst.height - top); j += COLUMNS / STRETCHES)
    blur_across<T, C, RADIUS> (job, &tile[j][first], at, top + j);
}

void
place_taps (float *padded, int radius, const CuvGaussianTaps &axis, double scale)
{
  double taps[2 * MAX_RADIUS + 1];

  cuv_gaussian_weights (&axis, taps);
  for (int t = 0; t <= 2 * axis.radius; t++)
    padded[radius - axis.radius + t] = taps[t] * scale;
}

using Kernel = void (*) (Job);

template <int RADIUS>
Kernel
kernel_for (CuvDepth depth, int slots)
{
  Kernel kernel = nullptr;

  dispatch<1, 2, 3, 4> (slots, [&] (auto known) {
    if (depth == CUV_U8)
      kernel = blur_tiles<uint8_t, decltype (known)::value, RADIUS>;
  });
  dispatch<1, 2> (slots, [&] (auto known) {
    if (depth == CUV_U16)
      kernel = blur_tiles<uint16_t, decltype (known)::value, RADIUS>;
  });
  return depth == CUV_F32 && slots == 1 ? blur_tiles<uint32_t, 1, RADIUS> : kernel;
}

} // namespace

bool
cuv_gaussian_tiles_gpu (CuvExecutor *executor, const CuvGaussianJob *plan)
{
  const CuvPlane &src = plan->src;
  const int needed = cuv_max (plan->x.radius, plan->y.radius);
  const int radius = needed <= 4 ? 4 : needed <= 8 ? 8 : MAX_RADIUS;
  const bool real = src.type.depth == CUV_F32;
  Kernel kernel = nullptr;

  dispatch<4, 8, MAX_RADIUS> (radius, [&] (auto padded) {
    kernel = kernel_for<decltype (padded)::value> (src.type.depth, src.slots);
  });
  if (!kernel || needed > MAX_RADIUS || plan->dst.type.depth != src.type.depth)
    return false;

  Job job = { src, plan->dst, Fold::of (plan->border.mode, src.width),
    Fold::of (plan->border.mode, src.height), plan->border.mode == CUV_BORDER_CONSTANT, {},
    plan->x.radius, plan->y.radius };

  for (int slot = 0; slot < src.slots; slot++) {
    const float value = plan->border.value[slot];

    if (real)
      memcpy (&job.outside[slot], &value, sizeof value);
    else
      job.outside[slot] = (uint32_t) value << src.type.shift;
  }
  place_taps (job.down, radius, plan->y, real ? 1 : WEIGHT_SCALE);
  place_taps (job.across, radius, plan->x, 1);
  launch (executor,
      { "blur tiles",
          cover (src.width * src.slots, src.height, dim3 (tile_width (src.slots, radius), ROWS)),
          COLUMNS },
      kernel, job);
  return true;
}
