/* A block scores a tile of windows. First each thread filters a column into shared memory, and then
 * a stretch of a row from there, both with the running sums in registers. Multiply-adds bound it.
 *
 * Up to 10 bits, UQI's sums are exact integers, and SSIM's are floats of the samples less a pivot,
 * whose error stays far below its constants. Moments of deeper samples cancel, and take double. */
#include "kernels/core/sample.h"
#include "kernels/measure/reduce.cuh"
#include "kernels/measure/similarity.h"

namespace {

constexpr int THREADS = 128;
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

template <class Number>
__device__ auto
score (const CuvSimilarityJob &job, const Number (&m)[M], float pivot, float c1, float c2)
{
  if constexpr (std::is_same_v<Number, double>) {
    return cuv_window_score (&job, m);
  } else if constexpr (std::is_same_v<Number, float>) {
    return factor ((m[0] + pivot) * (m[0] + pivot), m[1] * m[1], c1) *
        factor (fmaxf (m[2] - m[0] * m[0], 0), fmaxf (m[3] - m[1] * m[1], 0), c2);
  } else {
    auto spread = [] (int sum, unsigned squares) {
      return (float) ((int64_t) squares * (CUV_WINDOW_UQI * CUV_WINDOW_UQI) - (int64_t) sum * sum);
    };

    return factor ((float) m[0] * m[0], (float) m[1] * m[1], 0) *
        factor (spread (m[0], m[2]), spread (m[1], m[3]), 0);
  }
}

template <int SIDE, class Number, class Sample>
__global__ void
__launch_bounds__ (THREADS) score_windows (const __grid_constant__ CuvSimilarityJob job,
    const __grid_constant__ Taps<Number> taps, const GridParts<CuvScoreSum> memory,
    CuvScoreSum *result)
{
  await_earlier_kernels ();

  constexpr int ROWS = TILE_ROWS<Number>, COLUMNS = THREADS - SIDE + 1;
  constexpr int STRETCH = (COLUMNS * ROWS + THREADS - 1) / THREADS;
  __shared__ Number columns[M][ROWS][PITCH];
  const int left = blockIdx.x * COLUMNS, top = blockIdx.y * ROWS;
  const int x = min (left + threadIdx.x, job.a.width - 1), last_row = job.a.height - 1 - top;
  const uint8_t *a = cuv_plane_row (&job.a, top), *b = cuv_plane_row (&job.b, top);
  int pivot = 0;

  if constexpr (std::is_same_v<Number, float>)
    pivot = 2 * load<Number, Sample> (job.a, a + left * job.a.step);
  a += x * job.a.step;
  b += x * job.b.step;

  filter<SIDE, ROWS> (
      taps,
      [&] (int row, Number (&m)[M]) {
        const auto first =
            load<Number, Sample> (job.a, a + (ptrdiff_t) min (row, last_row) * (int) job.a.stride);
        const auto second =
            load<Number, Sample> (job.b, b + (ptrdiff_t) min (row, last_row) * (int) job.b.stride);

        m[0] = first + second - pivot, m[1] = first - second, m[2] = m[0] * m[0],
        m[3] = m[1] * m[1];
      },
      [&] (int row, const Number (&m)[M]) {
#pragma unroll
        for (int k = 0; k < M; k++)
          columns[k][row][threadIdx.x] = m[k];
      });
  __syncthreads ();

  const int row = threadIdx.x % ROWS, start = threadIdx.x / ROWS * STRETCH;
  const int valid =
      row + SIDE - 1 <= last_row ? min (COLUMNS, job.a.width - SIDE + 1 - left) - start : 0;
  const uint8_t *centres = job.weights.data ?
      cuv_plane_row (&job.weights, top + row + SIDE / 2) + left + start + SIDE / 2 :
      nullptr;
  const float c1 = job.c1, c2 = job.c2;
  std::conditional_t<sizeof (Number) == 8, double, float> sum = 0;
  int count = 0;

  filter<SIDE, STRETCH> (
      taps,
      [&] (int i, Number (&m)[M]) {
#pragma unroll
        for (int k = 0; k < M; k++)
          m[k] = columns[k][row][start + i];
      },
      [&] (int i, const Number (&m)[M]) {
        if (i < valid && (!centres || centres[i]))
          sum += score (job, m, pivot, c1, c2), count++;
      });

  reduce_grid<THREADS> (
      memory, CuvScoreSum{ sum, (double) count },
      [] (const CuvScoreSum &p, const CuvScoreSum &q) {
        return CuvScoreSum{ p.sum + q.sum, p.count + q.count };
      },
      result);
}

template <int SIDE, class Number, class Sample>
void
launch_windows (CuvExecutor *executor, const CuvSimilarityJob *job, CuvScoreSum *result)
{
  const dim3 grid = cover (
      job->a.width - SIDE + 1, job->a.height - SIDE + 1, { THREADS - SIDE + 1, TILE_ROWS<Number> });
  Taps<Number> taps;

  for (int t = 0; t < CUV_WINDOW_SSIM; t++)
    taps.tap[t] = job->taps[t];
  launch (executor,
      { sizeof (Number) == 8 ? "score windows" : "score 8- or 10-bit windows", grid, THREADS },
      score_windows<SIDE, Number, Sample>, *job, taps, GridParts<CuvScoreSum> (executor, grid),
      result);
}

} // namespace

void
cuv_similarity_gpu (CuvExecutor *executor, const CuvSimilarityJob *job, CuvScoreSum *result)
{
  const CuvSampleType type = job->a.type;

  dispatch<CUV_WINDOW_UQI, CUV_WINDOW_SSIM> (job->window, [&] (auto window) {
    constexpr int SIDE = decltype (window)::value;
    using Number = std::conditional_t<SIDE == CUV_WINDOW_UQI, int, float>;

    /* A peak far below the type's leaves constants too small to cover the error of floats. */
    if (type.bits > 10 || (SIDE == CUV_WINDOW_SSIM && job->c2 < 1e-3 * (1 << 2 * type.bits)))
      launch_windows<SIDE, double, void> (executor, job, result);
    else if (type.depth == CUV_U8)
      launch_windows<SIDE, Number, uint8_t> (executor, job, result);
    else
      launch_windows<SIDE, Number, uint16_t> (executor, job, result);
  });
}
