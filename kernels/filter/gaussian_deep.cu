/* The blur of 10- and 16-bit samples up to a radius of 16, in one launch. A thread blurs one column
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
  float across[2 * MAX_RADIUS + 1], down[2 * MAX_RADIUS + 1];
};

constexpr __host__ __device__ int
tile_width (int slots, int radius)
{
  return COLUMNS - 2 * radius * slots;
}

template <int C, int RADIUS>
__device__ void
blur_down (const Job &job, float (&tile)[ROWS][PITCH])
{
  const int at = blockIdx.x * tile_width (C, RADIUS) + threadIdx.x, slot = at % C;
  const int x = min (at / C, job.x.size + 2 * RADIUS) - RADIUS, top = blockIdx.y * ROWS - RADIUS;
  const uint8_t *column = job.src.data + (job.x (x) * C + slot) * sizeof (uint16_t);
  const int stride = job.src.stride;
  uint32_t samples[ROWS + 2 * RADIUS];

  if (top >= 0 && top + ROWS + 2 * RADIUS <= job.y.size) {
#pragma unroll
    for (int j = 0; j < ROWS + 2 * RADIUS; j++)
      samples[j] = *(const uint16_t *) (column + (ptrdiff_t) (top + j) * stride);
  } else {
#pragma unroll
    for (int j = 0; j < ROWS + 2 * RADIUS; j++)
      samples[j] = job.constant_border && !job.y.holds (top + j) ?
          job.outside[slot] :
          *(const uint16_t *) (column + (ptrdiff_t) job.y (top + j) * stride);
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
      sum += job.down[t] * as_tiny (samples[j + t] >> job.src.type.shift);
    tile[j][threadIdx.x] = sum;
  }
}

template <int C, int RADIUS>
__device__ uint4
blur_across (const Job &job, const float *line)
{
  const uint32_t highest = (1 << job.dst.type.bits) - 1;
  alignas (16) float values[STRETCH + 2 * RADIUS * C];

#pragma unroll
  for (int i = 0; i < STRETCH + 2 * RADIUS * C; i += 4)
    *(float4 *) &values[i] = *(const float4 *) &line[i];

  auto code = [&] (int i) {
    float sum = 0;

#pragma unroll
    for (int t = 0; t <= 2 * RADIUS; t++)
      sum += job.across[t] * values[i + t * C];
    return min ((uint32_t) round_sum (sum), highest);
  };
  auto pair = [&] (int i) {
    return __byte_perm (code (i), code (i + 1), 0x5410) << job.dst.type.shift;
  };
  return { pair (0), pair (2), pair (4), pair (6) };
}

template <int C, int RADIUS>
__global__ void
__launch_bounds__ (COLUMNS) blur_tiles (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  constexpr int STRETCHES = COLUMNS / STRETCH;
  __shared__ __align__ (16) float tile[ROWS][PITCH];
  const int first = threadIdx.x / 2 % STRETCHES * STRETCH;
  const int at = blockIdx.x * tile_width (C, RADIUS) + first, top = blockIdx.y * ROWS;

  blur_down<C, RADIUS> (job, tile);
  __syncthreads ();
  if (first >= tile_width (C, RADIUS) || at >= job.dst.width * C)
    return;

#pragma unroll 1
  for (int j = threadIdx.x / (2 * STRETCHES) * 2 + threadIdx.x % 2;
       j < min (ROWS, job.dst.height - top); j += COLUMNS / STRETCHES)
    *(uint4 *) (cuv_plane_row (&job.dst, top + j) + at * sizeof (uint16_t)) =
        blur_across<C, RADIUS> (job, &tile[j][first]);
}

void
place_taps (float *padded, int radius, const CuvGaussianTaps &axis, double scale)
{
  double taps[2 * MAX_RADIUS + 1];

  cuv_gaussian_weights (&axis, taps);
  for (int t = 0; t <= 2 * axis.radius; t++)
    padded[radius - axis.radius + t] = taps[t] * scale;
}

} // namespace

bool
cuv_gaussian_deep_gpu (CuvExecutor *executor, const CuvGaussianJob *plan)
{
  const CuvPlane &src = plan->src;
  const int needed = cuv_max (plan->x.radius, plan->y.radius);

  if (src.type.depth != CUV_U16 || src.slots > 2 || needed > MAX_RADIUS)
    return false;

  const int radius = needed <= 4 ? 4 : needed <= 8 ? 8 : MAX_RADIUS;
  Job job = { src, plan->dst, Fold::of (plan->border.mode, src.width),
    Fold::of (plan->border.mode, src.height), plan->border.mode == CUV_BORDER_CONSTANT };

  for (int slot = 0; slot < src.slots; slot++)
    job.outside[slot] = (uint32_t) plan->border.value[slot] << src.type.shift;
  place_taps (job.down, radius, plan->y, WEIGHT_SCALE);
  place_taps (job.across, radius, plan->x, 1);

  dispatch<4, 8, MAX_RADIUS> (radius, [&] (auto padded) {
    constexpr int RADIUS = decltype (padded)::value;

    launch (executor,
        { "blur 16-bit tiles",
            cover (src.width * src.slots, src.height, dim3 (tile_width (src.slots, RADIUS), ROWS)),
            COLUMNS },
        src.slots == 1 ? blur_tiles<1, RADIUS> : blur_tiles<2, RADIUS>, job);
  });
  return true;
}
