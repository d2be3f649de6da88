/* Resampling in two launches, through a plane of floats, for what resample_tensor.cu and
 * resample_bands.cu do not take.
 *
 * Down, a thread sums 8 bytes of each row of a window, and several threads share a tall window, so
 * that a thumbnail still fills the GPU. Every row is read for about six windows, so the L2 cache
 * bounds it. The other pass takes any type along either axis, with up to a warp for each sample. */
#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"
#include "kernels/core/sample.h"
#include "kernels/geometry/resample.h"

namespace {

constexpr int DOWN_THREADS = 64, MAX_PARTS = 4, ROWS_PER_PART = 24, ROWS_IN_FLIGHT = 8;
constexpr int PASS_ROWS = 4;

/* Threads that share a column do not read adjacent samples, so that pays only for long windows. */
constexpr int TAPS_PER_LANE_ACROSS = 16, TAPS_PER_LANE_DOWN = 512;

/* One for each blockIdx.z. */
struct Passes {
  CuvResamplePass of[CUV_RESAMPLE_PLANES];
};

/* From aligned rows of @Sample to floats. Each threadIdx.y takes a part of the window's rows. */
template <class Sample>
__global__ void
__launch_bounds__ (DOWN_THREADS *MAX_PARTS) sum_words_down (const __grid_constant__ Passes passes)
{
  await_earlier_kernels ();

  constexpr int SAMPLES = sizeof (uint2) / sizeof (Sample);
  __shared__ float parts[MAX_PARTS][SAMPLES][DOWN_THREADS];
  const CuvResamplePass &pass = passes.of[blockIdx.z];
  const int y = blockIdx.y, first = thread_x () * SAMPLES, shift = pass.src.type.shift;

  if (y >= pass.dst.height)
    return;

  const bool inside = first < pass.src.width * pass.src.slots;
  const CuvWindow window = pass.table.windows[y];
  const float *weights = (const float *) pass.table.weights + y * pass.table.taps;
  const uint8_t *column = cuv_plane_row (&pass.src, window.first) + first * sizeof (Sample);
  const unsigned stride = pass.src.stride;
  const int share = cuv_ceil_div (window.count, blockDim.y), begin = threadIdx.y * share;
  const int end = inside ? min (begin + share, window.count) : 0;
  float sums[SAMPLES] = {};

#pragma unroll 1
  for (int top = begin; top < end; top += ROWS_IN_FLIGHT) {
    uint2 words[ROWS_IN_FLIGHT];
    float gains[ROWS_IN_FLIGHT];

#pragma unroll
    for (int j = 0; j < ROWS_IN_FLIGHT; j++) {
      const unsigned t = min (top + j, end - 1);

      words[j] = __ldg ((const uint2 *) (column + (size_t) t * stride));
      gains[j] = __ldg (weights + t) * (top + j < end ? WEIGHT_SCALE : 0);
    }
#pragma unroll
    for (int n = 0; n < ROWS_IN_FLIGHT * SAMPLES; n++) {
      const int j = n / SAMPLES, i = n % SAMPLES;
      const uint32_t word = i < SAMPLES / 2 ? words[j].x : words[j].y;
      const uint32_t sample = sizeof (Sample) == 1 ? byte_of (word, i % 4) :
                                                     (i % 2 ? word >> 16 : word & 0xffff) >> shift;

      sums[i] += gains[j] * as_tiny (sample);
    }
  }

#pragma unroll
  for (int i = 0; i < SAMPLES; i++)
    parts[threadIdx.y][i][threadIdx.x] = sums[i];
  __syncthreads ();
  if (threadIdx.y > 0 || !inside)
    return;
#pragma unroll 1
  for (int part = 1; part < blockDim.y; part++)
#pragma unroll
    for (int i = 0; i < SAMPLES; i++)
      sums[i] += parts[part][i][threadIdx.x];

  /* A row of scratch memory is a multiple of 8 floats. */
  float4 *out = (float4 *) ((float *) cuv_plane_row (&pass.dst, y) + first);
  auto at = [&] (int i) { return sums[i] * (1 / OFFSET_SCALE); };
#pragma unroll
  for (int i = 0; i < SAMPLES; i += 4)
    out[i / 4] = { at (i), at (i + 1), at (i + 2), at (i + 3) };
}

/* 2^@lane_bits adjacent threads share a sample of the result. */
template <class Real>
__global__ void
__launch_bounds__ (WARP *PASS_ROWS) sum_any (const __grid_constant__ Passes passes, int lane_bits)
{
  await_earlier_kernels ();

  const CuvResamplePass &pass = passes.of[blockIdx.z];
  const int lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1), slots = pass.dst.slots;
  const int i = thread_x () >> lane_bits, x = i / slots, y = thread_y ();
  const bool inside = x < pass.dst.width && y < pass.dst.height;
  Real sum = 0;

  if (inside) {
    const int output = pass.across ? x : y;
    const CuvWindow window = pass.table.windows[output];
    const Real *weights = (const Real *) pass.table.weights + output * pass.table.taps;
    const ptrdiff_t apart = pass.across ? pass.src.step : pass.src.stride;
    const uint8_t *start = cuv_plane_row (&pass.src, pass.across ? y : 0) + window.first * apart;
    const int index = pass.across ? i - x * slots : i;
    const CuvSampleType type = pass.src.type;
    auto add_up = [&] (auto load) {
#pragma unroll 4
      for (int t = lane; t < window.count; t += lanes)
        sum += weights[t] * load (start + t * apart);
    };

    /* Without a switch on the type, a second pass has several loads in flight. */
    if (type.depth == (sizeof (Real) == 8 ? CUV_F64 : CUV_F32))
      add_up ([&] (const uint8_t *at) { return ((const Real *) at)[index]; });
    else
      add_up ([&] (const uint8_t *at) { return load_sample<Real> (type, at, index); });
  }
  for (int distance = 1; distance < lanes; distance *= 2)
    sum += __shfl_xor_sync (ALL_LANES, sum, distance);
  if (inside && lane == 0)
    store_sample (pass.dst.type, cuv_plane_row (&pass.dst, y), i, sum);
}

/* The samples in a row, and the rows, that cover the result of each pass. */
dim3
extent_of (const Passes &passes, int count)
{
  int samples = 0, rows = 0;

  for (const CuvResamplePass *pass = passes.of; pass < passes.of + count; pass++) {
    samples = cuv_max (samples, pass->dst.width * pass->dst.slots);
    rows = cuv_max (rows, pass->dst.height);
  }
  return dim3 (samples, rows);
}

void
launch_words_down (CuvExecutor *executor, const char *name, const Passes &passes, int count)
{
  const dim3 extent = extent_of (passes, count);
  const int bytes = cuv_depth_size (passes.of[0].src.type.depth);
  const int parts = cuv_clamp (passes.of[0].table.taps / ROWS_PER_PART, 1, MAX_PARTS);

  launch (executor,
      { name, cover (extent.x * bytes, extent.y, DOWN_THREADS * sizeof (uint2), count),
          dim3 (DOWN_THREADS, parts) },
      bytes == 1 ? sum_words_down<uint8_t> : sum_words_down<uint16_t>, passes);
}

void
launch_any (CuvExecutor *executor, const char *name, const Passes &passes, int count, CuvDepth real)
{
  const dim3 extent = extent_of (passes, count), block (WARP, PASS_ROWS);
  const int taps_per_lane = passes.of[0].across ? TAPS_PER_LANE_ACROSS : TAPS_PER_LANE_DOWN;
  int lane_bits = 0;

  while (1 << lane_bits < WARP && taps_per_lane << lane_bits < passes.of[0].table.taps)
    lane_bits++;
  launch (executor, { name, cover (extent.x << lane_bits, extent.y, block, count), block },
      real == CUV_F64 ? sum_any<double> : sum_any<float>, passes, lane_bits);
}

} // namespace

void
cuv_resample_gpu (CuvExecutor *executor, const CuvResampleJob *jobs, int n_jobs)
{
  if (cuv_resample_on_tensor_cores (executor, jobs, n_jobs) ||
      cuv_resample_in_bands (executor, jobs, n_jobs))
    return;

  const CuvDepth depth = jobs[0].src.type.depth, real = depth == CUV_S32 ? CUV_F64 : CUV_F32;
  const bool across_first = cuv_resample_starts_across (jobs);
  const bool as_words = !across_first && (depth == CUV_U8 || depth == CUV_U16);
  Passes first = {}, second = {};

  for (int p = 0; p < n_jobs; p++) {
    /* Words are aligned, so the first pass also sums a few columns that the second skips. */
    CuvResampleJob job = jobs[p];
    const int skipped = as_words ? cuv_resample_misalignment (&job.src) : 0;
    CuvResamplePass passes[2];

    job.src.data -= skipped * job.src.step;
    job.src.width += skipped;
    if (!cuv_resample_split (executor, &job, across_first, real, passes))
      return;
    first.of[p] = passes[0];
    second.of[p] = passes[1];
    second.of[p].src.data += skipped * passes[1].src.step;
  }

  const char *name = as_words ? "resample words in two passes" : generic (executor, "resample");
  if (as_words)
    launch_words_down (executor, name, first, n_jobs);
  else
    launch_any (executor, name, first, n_jobs, real);
  launch_any (executor, name, second, n_jobs, real);
}
