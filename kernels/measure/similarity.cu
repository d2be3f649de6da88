/* A block scores a tile of windows. First each thread filters a column into shared memory, and then
 * a stretch of a row from there, both with the running sums in registers. Multiply-adds bound it.
 *
 * Up to 10 bits, UQI's sums are exact integers, and SSIM's are floats of the samples less a pivot,
 * whose error stays far below its constants. Moments of deeper samples would cancel, so each window
 * takes its own centre as the pivot. Double is left for s32, and for tiles of f32 whose squares a
 * float cannot hold.
 *
 * On the tensor cores, ssim_strips.cu takes SSIM of the usual formats instead. */
#include "kernels/core/sample.h"
#include "kernels/core/twofold.cuh"
#include "kernels/measure/reduce.cuh"
#include "kernels/measure/similarity.h"

namespace {

constexpr int THREADS = 128, CENTRED_BLOCKS = 4;
constexpr int PITCH = THREADS + 11; /* odd, and with room for the last stretch to overshoot */
constexpr int M = CUV_WINDOW_MOMENTS;

template <class Number> constexpr int TILE_ROWS = sizeof (Number) == 8 ? 8 : 16;

template <class Number> struct Taps {
  Number tap[CUV_WINDOW_SSIM];
};

template <class Number, class Sample>
__device__ auto
load (const CuvPlane &plane, const uint8_t *at)
{
  if constexpr (std::is_same_v<Number, double>)
    return cuv_sample_get (plane.type, at, 0);
  else
    return sizeof (Sample) == 1 ? (int) *at : *(const Sample *) at >> plane.type.shift;
}

/* Calls @done with each of COUNT filtered sets of moments, as soon as @fetch has given its last. */
template <int SIDE, int COUNT, class Number, class Fetch, class Done>
__device__ void
filter (const Taps<Number> &taps, Fetch fetch, Done done)
{
  Number sums[COUNT][M] = {};

#pragma unroll
  for (int i = 0; i < COUNT + SIDE - 1; i++) {
    Number moments[M];

    fetch (i, moments);
#pragma unroll
    for (int n = 0; n < SIDE * M; n++)
      if (const int t = n / M, out = i - t; out >= 0 && out < COUNT)
        sums[out][n % M] +=
            std::is_integral_v<Number> ? moments[n % M] : taps.tap[t] * moments[n % M];
    if (i >= SIDE - 1)
      done (i - SIDE + 1, sums[cuv_max (i - SIDE + 1, 0)]);
  }
}

__device__ float
factor (float of_sum, float of_difference, float constant)
{
  const float denominator = of_sum + of_difference + constant;

  return denominator == 0 ? 1 : 1 - 2 * __fdividef (of_difference, denominator);
}

/* As cuv_window_variance(). All windows of a flat area round alike, so their errors would add up.
 */
__device__ float
variance_of (float mean, float mean_square)
{
  const float variance = mean_square - mean * mean;

  return variance < 0x1p-20f * mean_square ? 0 : variance;
}

/* The @pivot is that of the samples' sum, and that of their difference. */
template <class Number>
__device__ auto
score (const CuvSimilarityJob &job, const Number (&m)[M], float2 pivot, float c1, float c2)
{
  if constexpr (std::is_same_v<Number, double>) {
    return cuv_window_score (&job, m);
  } else if constexpr (std::is_same_v<Number, float>) {
    const float sum = m[0] + pivot.x, difference = m[1] + pivot.y;

    return factor (sum * sum, difference * difference, c1) *
        factor (fmaxf (m[2] - m[0] * m[0], 0), variance_of (m[1], m[3]), c2);
  } else {
    auto spread = [] (int sum, unsigned squares) {
      return (float) ((int64_t) squares * (CUV_WINDOW_UQI * CUV_WINDOW_UQI) - (int64_t) sum * sum);
    };

    return factor ((float) m[0] * m[0], (float) m[1] * m[1], 0) *
        factor (spread (m[0], m[2]), spread (m[1], m[3]), 0);
  }
}

/* The windows in a row of the block's tile that one thread scores. */
template <int SIDE, int ROWS> struct Stretch {
  static constexpr int COLUMNS = THREADS - SIDE + 1,
                       LENGTH = (COLUMNS * ROWS + THREADS - 1) / THREADS;
  const int row = threadIdx.x % ROWS, start = threadIdx.x / ROWS * LENGTH;
  int valid;
  const uint8_t *centres;

  __device__ explicit Stretch (const CuvSimilarityJob &job)
  {
    const int left = blockIdx.x * COLUMNS, y = blockIdx.y * ROWS + row;

    valid = y + SIDE <= job.a.height ? min (COLUMNS, job.a.width - SIDE + 1 - left) - start : 0;
    centres = job.weights.data ?
        cuv_plane_row (&job.weights, y + SIDE / 2) + left + start + SIDE / 2 :
        nullptr;
  }

  __device__ bool counts (int i) const { return i < valid && (!centres || centres[i]); }
};

template <int SIDE, class Number, class Sample>
__device__ CuvScoreSum
score_tile (const CuvSimilarityJob &job, const Taps<Number> &taps,
    Number (&columns)[M][TILE_ROWS<Number>][PITCH])
{
  constexpr int ROWS = TILE_ROWS<Number>, COLUMNS = THREADS - SIDE + 1;
  const int left = blockIdx.x * COLUMNS, top = blockIdx.y * ROWS;
  const int x = min (left + threadIdx.x, job.a.width - 1), last_row = job.a.height - 1 - top;
  const uint8_t *a = cuv_plane_row (&job.a, top), *b = cuv_plane_row (&job.b, top);
  int pivot_a = 0, pivot_b = 0;

  if constexpr (std::is_same_v<Number, float>) {
    pivot_a = load<Number, Sample> (job.a, a + left * job.a.step);
    pivot_b = load<Number, Sample> (job.b, b + left * job.b.step);
  }
  a += x * job.a.step;
  b += x * job.b.step;

  filter<SIDE, ROWS> (
      taps,
      [&] (int row, Number (&m)[M]) {
        const auto first =
            load<Number, Sample> (job.a, a + (ptrdiff_t) min (row, last_row) * (int) job.a.stride);
        const auto second =
            load<Number, Sample> (job.b, b + (ptrdiff_t) min (row, last_row) * (int) job.b.stride);

        m[0] = first + second - (pivot_a + pivot_b);
        m[1] = first - second - (pivot_a - pivot_b);
        m[2] = m[0] * m[0];
        m[3] = m[1] * m[1];
      },
      [&] (int row, const Number (&m)[M]) {
#pragma unroll
        for (int k = 0; k < M; k++)
          columns[k][row][threadIdx.x] = m[k];
      });
  __syncthreads ();

  const Stretch<SIDE, ROWS> own (job);
  const float c1 = job.c1, c2 = job.c2;
  const float2 pivot = { (float) (pivot_a + pivot_b), (float) (pivot_a - pivot_b) };
  std::conditional_t<sizeof (Number) == 8, double, float> sum = 0;
  int count = 0;

  filter<SIDE, Stretch<SIDE, ROWS>::LENGTH> (
      taps,
      [&] (int i, Number (&m)[M]) {
#pragma unroll
        for (int k = 0; k < M; k++)
          m[k] = columns[k][own.row][own.start + i];
      },
      [&] (int i, const Number (&m)[M]) {
        if (own.counts (i))
          sum += score (job, m, pivot, c1, c2), count++;
      });
  return { sum, (double) count };
}

/* The moments of some samples of both planes. Means are relative to one of those samples, so no
 * variance is the small difference of large sums. Zeros are negative, as adding those is free. */
struct Centred {
  float a, b;
  float mean_a = -0.f, mean_b = -0.f;
  float variances = -0.f, variance_of_gap = -0.f; /* of a plus that of b, and of a - b */
};

/* The moments of a line of SIDE @parts together. */
template <int SIDE>
__device__ Centred
pool (const Taps<float> &taps, const Centred *parts)
{
  Centred all = { parts[SIDE / 2].a, parts[SIDE / 2].b };

#pragma unroll
  for (int t = 0; t < SIDE; t++) {
    const Centred &part = parts[t];
    const float a = part.a - all.a + part.mean_a, b = part.b - all.b + part.mean_b;

    all.mean_a += taps.tap[t] * a;
    all.mean_b += taps.tap[t] * b;
    all.variances += taps.tap[t] * fmaf (a, a, fmaf (b, b, part.variances));
    all.variance_of_gap += taps.tap[t] * fmaf (a - b, a - b, part.variance_of_gap);
  }
  all.variances -= all.mean_a * all.mean_a + all.mean_b * all.mean_b;
  all.variance_of_gap -= (all.mean_a - all.mean_b) * (all.mean_a - all.mean_b);
  return all;
}

__device__ float
score (const Centred &window, float c1, float c2)
{
  const float a = window.a + window.mean_a, b = window.b + window.mean_b;

  return factor ((a + b) * (a + b), (a - b) * (a - b), c1) *
      factor (2 * window.variances - window.variance_of_gap, window.variance_of_gap, c2);
}

template <class Sample, int COUNT>
__device__ void
load_column (const CuvSimilarityJob &job, int x, int top, Centred (&column)[COUNT])
{
  auto sample = [&] (const CuvPlane &plane, int y) -> float {
    const Sample stored =
        *(const Sample *) (plane.data + x * plane.step + (ptrdiff_t) y * (int) plane.stride);

    if constexpr (std::is_same_v<Sample, uint16_t>)
      return stored >> plane.type.shift;
    else
      return stored;
  };

#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    const int y = min (top + i, job.a.height - 1);

    column[i] = { sample (job.a, y), sample (job.b, y) };
  }
}

__device__ void
add_up (const GridParts<CuvScoreSum> &memory, CuvScoreSum own, CuvScoreSum *result)
{
  reduce_grid<THREADS> (
      memory, own,
      [] (const CuvScoreSum &p, const CuvScoreSum &q) { return cuv_score_sums_added (p, q); },
      result);
}

template <int SIDE, class Number, class Sample>
__global__ void
__launch_bounds__ (THREADS) score_windows (const __grid_constant__ CuvSimilarityJob job,
    const __grid_constant__ Taps<Number> taps, const GridParts<CuvScoreSum> memory,
    CuvScoreSum *result)
{
  await_earlier_kernels ();

  __shared__ Number columns[M][TILE_ROWS<Number>][PITCH];

  add_up (memory, score_tile<SIDE, Number, Sample> (job, taps, columns), result);
}

template <int SIDE>
__global__ void
__launch_bounds__ (THREADS, CENTRED_BLOCKS)
    score_centred (const __grid_constant__ CuvSimilarityJob job,
        const __grid_constant__ Taps<float> taps, const __grid_constant__ Taps<double> exact_taps,
        bool needs_double, const GridParts<CuvScoreSum> memory, CuvScoreSum *result)
{
  await_earlier_kernels ();

  constexpr int ROWS = TILE_ROWS<double>, LENGTH = Stretch<SIDE, ROWS>::LENGTH;
  __shared__ double storage[M][ROWS][PITCH];
  Centred (&columns)[ROWS][PITCH] = (Centred (&)[ROWS][PITCH]) storage;
  const int x = min (blockIdx.x * (THREADS - SIDE + 1) + threadIdx.x, job.a.width - 1),
            top = blockIdx.y * ROWS;
  Centred line[ROWS + SIDE - 1];
  static_assert (sizeof columns <= sizeof storage && LENGTH <= ROWS);

  if (job.a.type.depth == CUV_U8) {
    load_column<uint8_t> (job, x, top, line);
  } else if (job.a.type.depth == CUV_U16) {
    load_column<uint16_t> (job, x, top, line);
  } else if (job.a.type.depth == CUV_S16) {
    load_column<int16_t> (job, x, top, line);
  } else {
    /* SSIM's constants drown whatever is too small for floats. */
    auto suits = [] (float sample) {
      return SIDE == CUV_WINDOW_SSIM ? fabsf (sample) < MODERATE_LIMIT : is_moderate (sample);
    };

    load_column<float> (job, x, top, line);
#pragma unroll
    for (const Centred &samples : line)
      needs_double |= !suits (samples.a) | !suits (samples.b);
  }
  if (__syncthreads_or (needs_double)) {
    add_up (memory, score_tile<SIDE, double, void> (job, exact_taps, storage), result);
    return;
  }

#pragma unroll
  for (int row = 0; row < ROWS; row++)
    columns[row][threadIdx.x] = pool<SIDE> (taps, line + row);
  __syncthreads ();

  const Stretch<SIDE, ROWS> own (job);
  const float c1 = job.c1, c2 = job.c2;
  float sum = 0;
  int count = 0;

#pragma unroll
  for (int i = 0; i < LENGTH + SIDE - 1; i++) {
    line[i] = columns[own.row][own.start + i];
    if (const int first = i - SIDE + 1; first >= 0 && own.counts (first))
      sum += score (pool<SIDE> (taps, line + first), c1, c2), count++;
  }
  add_up (memory, { sum, (double) count }, result);
}

template <class Number>
Taps<Number>
taps_of (const CuvSimilarityJob *job)
{
  Taps<Number> taps;

  for (int t = 0; t < CUV_WINDOW_SSIM; t++)
    taps.tap[t] = job->taps[t];
  return taps;
}

} // namespace

void
cuv_similarity_gpu (CuvExecutor *executor, const CuvSimilarityJob *job, CuvScoreSum *result)
{
  const CuvSampleType type = job->a.type;

  dispatch<CUV_WINDOW_UQI, CUV_WINDOW_SSIM> (job->window, [&] (auto window) {
    constexpr int SIDE = decltype (window)::value;
    constexpr bool IS_UQI = SIDE == CUV_WINDOW_UQI;
    using Number = std::conditional_t<IS_UQI, int, float>;
    const bool is_shallow =
        type.bits <= 10 && (IS_UQI || cuv_similarity_constants_cover (job, type));
    const dim3 grid = cover (job->a.width - SIDE + 1, job->a.height - SIDE + 1,
        dim3 (THREADS - SIDE + 1, is_shallow ? TILE_ROWS<Number> : TILE_ROWS<double>));
    const GridParts<CuvScoreSum> memory (executor, grid);

    if (is_shallow)
      launch (executor, { "score 8- or 10-bit windows", grid, THREADS },
          type.depth == CUV_U8 ? score_windows<SIDE, Number, uint8_t> :
                                 score_windows<SIDE, Number, uint16_t>,
          *job, taps_of<Number> (job), memory, result);
    else
      launch (executor, { "score windows", grid, THREADS }, score_centred<SIDE>, *job,
          taps_of<float> (job), taps_of<double> (job),
          type.depth == CUV_S32 || type.depth == CUV_F64 ||
              (!IS_UQI && (job->c1 < 1e-24 || job->c2 > 1e30)),
          memory, result);
  });
}
