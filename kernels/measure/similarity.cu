/* A block scores tiles of windows in turn. First each thread filters a column into shared memory,
 * and then a stretch of a row from there, both with the running sums in registers. Multiply-adds
 * bound it.
 *
 * Up to 10 bits, UQI's sums are exact integers, and SSIM's are floats of the samples less the
 * tile's pivot. Those moments cancel in deeper samples, and in flat windows far from the pivot.
 * There each window takes its own centre as the pivot. Double is left for s32, and for tiles of f32
 * whose squares a float cannot hold.
 *
 * On the tensor cores, ssim_strips.cu takes SSIM of the usual formats instead. */
#include "kernels/core/plane_jobs.cuh"
#include "kernels/core/real.h"
#include "kernels/core/sample.h"
#include "kernels/core/twofold.cuh"
#include "kernels/measure/reduce.cuh"
#include "kernels/measure/similarity.h"

#include <numeric>

namespace {

constexpr int THREADS = 128, BLOCKS_PER_MULTIPROCESSOR = 4;

/* A tile takes under 32 KB of shared memory, so two fit on Turing. Its pitch is odd. */
constexpr int COLUMNS = 112, PITCH = COLUMNS + CUV_WINDOW_SSIM;
template <class Number> constexpr int TILE_ROWS = sizeof (Number) == 8 ? 8 : 16;

constexpr float MOST_CANCELLED = 32; /* a mean square over the variance that is left of it */

constexpr int M = CUV_WINDOW_MOMENTS;
template <class Number> struct alignas (16) Moments {
  Number of[M];
};

/* A tile's columns, once they are filtered. */
template <class Number> using Columns = Moments<Number>[TILE_ROWS<Number>][PITCH];

template <class Number> struct Taps {
  Number tap[CUV_WINDOW_SSIM];
};

/* Taps that are scaled to start with 1, which saves a product in each sum. A window's sums times
 * `norm` are its means. */
template <class Number> struct Window : Taps<Number> {
  Number norm;
  float c1, c2; /* the second is divided by `norm` */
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
filter (const Window<Number> &window, Fetch fetch, Done done)
{
  Moments<Number> sums[COUNT];

#pragma unroll
  for (int i = 0; i < COUNT + SIDE - 1; i++) {
    const Moments<Number> moments = fetch (i);

    if (i < COUNT)
      sums[i] = moments;
#pragma unroll
    for (int n = M; n < SIDE * M; n++)
      if (const int t = n / M, out = i - t; out >= 0 && out < COUNT)
        sums[out].of[n % M] +=
            std::is_integral_v<Number> ? moments.of[n % M] : window.tap[t] * moments.of[n % M];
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

/* The @pivot is that of the samples' sum, and that of their difference. Returns NaN if the window
 * is so far from it that rounding could show in the score. */
__device__ float
score (const CuvSimilarityJob &, const Window<float> &window, const float (&m)[M], float2 pivot)
{
  const float mean = m[0] * window.norm, gap = m[1] * window.norm;
  const float sum = mean + pivot.x, difference = gap + pivot.y;
  const float gaps = fmaf (-gap, m[1], m[3]);
  const float inverse = cuv_reciprocal (fmaf (-mean, m[0], m[2]) + gaps + window.c2);
  const float structure = m[3] * inverse > MOST_CANCELLED ? NAN : gaps * inverse;
  const float squared = difference * difference,
              luminance = squared * cuv_reciprocal (fmaf (sum, sum, squared + window.c1));

  return fmaf (luminance, -2, 1) * fmaf (structure, -2, 1);
}

__device__ float
score (const CuvSimilarityJob &, const Window<int> &, const int (&m)[M], float2)
{
  auto spread = [] (int sum, unsigned squares) {
    return (float) ((int64_t) squares * (CUV_WINDOW_UQI * CUV_WINDOW_UQI) - (int64_t) sum * sum);
  };

  return factor ((float) m[0] * m[0], (float) m[1] * m[1], 0) *
      factor (spread (m[0], m[2]), spread (m[1], m[3]), 0);
}

__device__ double
score (const CuvSimilarityJob &job, const Window<double> &window, const double (&m)[M], float2)
{
  const double norm = window.norm, means[] = { m[0] * norm, m[1] * norm, m[2] * norm, m[3] * norm };

  return cuv_window_score (&job, means);
}

/* The windows in a row of the tile at @corner that one thread scores. */
template <int SIDE, int ROWS> struct Stretch {
  static constexpr int LENGTH = COLUMNS * ROWS / THREADS;
  const int row = threadIdx.x % ROWS, start = threadIdx.x / ROWS * LENGTH;
  unsigned counted; /* a bit for each window that fits the planes and is selected */

  __device__ Stretch (const CuvCompared &channel, int2 corner)
  {
    const int x = corner.x + start, y = corner.y + row;
    const int fit =
        y + SIDE <= channel.a.height ? cuv_clamp (channel.a.width - SIDE + 1 - x, 0, LENGTH) : 0;

    counted = (1u << fit) - 1;
    if (channel.weights.data) {
#pragma unroll
      for (int i = 0; i < LENGTH; i++)
        if (i < fit && !cuv_plane_row (&channel.weights, y + SIDE / 2)[x + i + SIDE / 2])
          counted ^= 1 << i;
    }
  }
};

template <int SIDE, class Number, class Sample>
__device__ CuvScoreSum
score_tile (const CuvSimilarityJob &job, const CuvCompared &channel, const Window<Number> &window,
    int2 corner, Columns<Number> &columns)
{
  constexpr int ROWS = TILE_ROWS<Number>;
  const int x = min (corner.x + threadIdx.x, channel.a.width - 1),
            last_row = channel.a.height - 1 - corner.y;
  const uint8_t *a = cuv_plane_row (&channel.a, corner.y),
                *b = cuv_plane_row (&channel.b, corner.y);
  int pivot_a = 0, pivot_b = 0;

  if constexpr (std::is_same_v<Number, float>) {
    pivot_a = load<Number, Sample> (channel.a, a + corner.x * channel.a.step);
    pivot_b = load<Number, Sample> (channel.b, b + corner.x * channel.b.step);
  }
  a += x * channel.a.step;
  b += x * channel.b.step;

  if (threadIdx.x < PITCH) {
    filter<SIDE, ROWS> (
        window,
        [&] (int row) {
          const auto first = load<Number, Sample> (
              channel.a, rows_below (a, min (row, last_row), channel.a.stride));
          const auto second = load<Number, Sample> (
              channel.b, rows_below (b, min (row, last_row), channel.b.stride));
          const Number sum = first + second - (pivot_a + pivot_b),
                       difference = first - second - (pivot_a - pivot_b);

          return Moments<Number>{ { sum, difference, sum * sum, difference * difference } };
        },
        [&] (int row, const Moments<Number> &moments) { columns[row][threadIdx.x] = moments; });
  }

  const Stretch<SIDE, ROWS> own (channel, corner);
  const float2 pivot = { (float) (pivot_a + pivot_b), (float) (pivot_a - pivot_b) };
  std::conditional_t<sizeof (Number) == 8, double, float> sum = 0;

  __syncthreads ();
  filter<SIDE, Stretch<SIDE, ROWS>::LENGTH> (
      window, [&] (int i) { return columns[own.row][own.start + i]; },
      [&] (int i, const Moments<Number> &moments) {
        const auto its = score (job, window, moments.of, pivot);

        if (own.counted >> i & 1)
          sum += its;
      });
  return { sum, (double) __popc (own.counted) };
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
load_column (const CuvCompared &channel, int x, int top, Centred (&column)[COUNT])
{
  auto sample = [&] (const CuvPlane &plane, int y) -> float {
    const Sample stored =
        *(const Sample *) rows_below (plane.data + x * plane.step, y, plane.stride);

    if constexpr (std::is_same_v<Sample, uint16_t>)
      return stored >> plane.type.shift;
    else
      return stored;
  };

#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    const int y = min (top + i, channel.a.height - 1);

    column[i] = { sample (channel.a, y), sample (channel.b, y) };
  }
}

struct Scoring {
  CuvSimilarityJob job;
  Taps<float> taps;
  Window<double> exact;
  bool needs_double;
};

template <int SIDE>
__device__ CuvScoreSum
score_centred_tile (
    const Scoring &scoring, const CuvCompared &channel, int2 corner, Columns<double> &storage)
{
  constexpr int ROWS = TILE_ROWS<double>, LENGTH = Stretch<SIDE, ROWS>::LENGTH;
  Centred (&columns)[ROWS][PITCH] = (Centred (&)[ROWS][PITCH]) storage;
  const int x = min (corner.x + threadIdx.x, channel.a.width - 1), top = corner.y;
  Centred line[ROWS + SIDE - 1];
  bool needs_double = scoring.needs_double;
  static_assert (sizeof columns <= sizeof storage && LENGTH <= ROWS);

  if (channel.a.type.depth == CUV_U8) {
    load_column<uint8_t> (channel, x, top, line);
  } else if (channel.a.type.depth == CUV_U16) {
    load_column<uint16_t> (channel, x, top, line);
  } else if (channel.a.type.depth == CUV_S16) {
    load_column<int16_t> (channel, x, top, line);
  } else {
    /* SSIM's constants drown whatever is too small for floats. */
    auto suits = [] (float sample) {
      return SIDE == CUV_WINDOW_SSIM ? fabsf (sample) < MODERATE_LIMIT : is_moderate (sample);
    };

    load_column<float> (channel, x, top, line);
#pragma unroll
    for (const Centred &samples : line)
      needs_double |= !suits (samples.a) | !suits (samples.b);
  }
  if (__syncthreads_or (needs_double))
    return score_tile<SIDE, double, void> (scoring.job, channel, scoring.exact, corner, storage);

  if (threadIdx.x < PITCH) {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      columns[row][threadIdx.x] = pool<SIDE> (scoring.taps, line + row);
  }

  const Stretch<SIDE, ROWS> own (channel, corner);
  const float c1 = scoring.job.c1, c2 = scoring.job.c2;
  float sum = 0;

  __syncthreads ();
#pragma unroll
  for (int i = 0; i < LENGTH + SIDE - 1; i++) {
    line[i] = columns[own.row][own.start + i];
    if (const int first = i - SIDE + 1; first >= 0 && own.counted >> first & 1)
      sum += score (pool<SIDE> (scoring.taps, line + first), c1, c2);
  }
  return { sum, (double) __popc (own.counted) };
}

struct Tiled : CuvCompared {
  int across, tiles;
};

/* The tiles of a launch. Each channel has blocks of its own, which take its tiles in turn. */
struct Tiles {
  PlaneJobs<Tiled> channels;
  int rows;
  GridParts<CuvScoreSum> memory;

  /* Adds up what @score gives for a channel and the corner of each of its tiles. */
  template <class Score> __device__ void add_up (Score score) const
  {
    auto add = [] (const CuvScoreSum &p, const CuvScoreSum &q) {
      return cuv_score_sums_added (p, q);
    };
    const PlaneJob<Tiled> own = channels.of_this_block<1> ();
    const Tiled &channel = own.job;
    CuvScoreSum sum = {};

    for (int tile = own.block; tile < channel.tiles; tile += own.blocks) {
      sum = add (sum,
          score (channel, int2{ tile % channel.across * COLUMNS, tile / channel.across * rows }));
      __syncthreads ();
    }
    reduce_blocks<THREADS> (memory.parts + channels.first[own.plane], memory.arrived + own.plane,
        own.block, own.blocks, sum, add, channel.result);
  }
};

template <int SIDE, class Number, class Sample>
__global__ void
__launch_bounds__ (THREADS, BLOCKS_PER_MULTIPROCESSOR)
    score_windows (const __grid_constant__ Scoring scoring,
        const __grid_constant__ Window<Number> window, const __grid_constant__ Tiles tiles)
{
  await_earlier_kernels ();

  __shared__ union {
    Columns<Number> shallow;
    Columns<double> deep;
  } columns;

  tiles.add_up ([&] (const CuvCompared &channel, int2 corner) {
    CuvScoreSum sum =
        score_tile<SIDE, Number, Sample> (scoring.job, channel, window, corner, columns.shallow);

    if (std::is_integral_v<Number> || !__syncthreads_or (isnan (sum.sum)))
      return sum;
    sum = {};
#pragma unroll 1
    for (int top = 0; top < TILE_ROWS<Number>; top += TILE_ROWS<double>)
      sum = cuv_score_sums_added (sum,
          score_centred_tile<SIDE> (scoring, channel, { corner.x, corner.y + top }, columns.deep));
    return sum;
  });
}

template <int SIDE>
__global__ void
__launch_bounds__ (THREADS, BLOCKS_PER_MULTIPROCESSOR)
    score_centred (const __grid_constant__ Scoring scoring, const __grid_constant__ Tiles tiles)
{
  await_earlier_kernels ();

  __shared__ Columns<double> columns;

  tiles.add_up ([&] (const CuvCompared &channel, int2 corner) {
    return score_centred_tile<SIDE> (scoring, channel, corner, columns);
  });
}

template <class Number>
Taps<Number>
taps_of (const CuvSimilarityJob *job, double unit)
{
  Taps<Number> taps;

  for (int t = 0; t < CUV_WINDOW_SSIM; t++)
    taps.tap[t] = job->taps[t] / unit;
  return taps;
}

template <class Number>
Window<Number>
window_of (const CuvSimilarityJob *job)
{
  Taps<Number> taps = taps_of<Number> (job, job->taps[0]);
  const double sum = std::accumulate (taps.tap, taps.tap + job->window, 0.);
  const Number norm = 1 / sum / sum;

  /* The rounding of the norm would add to every variance, so the finest tap makes up for it. */
  if constexpr (std::is_same_v<Number, float>)
    taps.tap[job->window - 1] += 1 / sqrt ((double) norm) - sum;
  return { taps, norm, (float) job->c1, (float) (job->c2 * sum * sum) };
}

/* Shares as many blocks as the GPU runs at once among the @channels, by their tiles. */
Tiles
tiles_of (CuvExecutor *executor, const CuvCompared *channels, int count, int side, int rows)
{
  const int blocks = executor->multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
  Tiled tiled[PLANES_PER_LAUNCH];
  PlaneJobs<Tiled> all = {};
  int total = 0;

  for (int c = 0; c < count; c++) {
    const CuvPlane &plane = channels[c].a;
    const dim3 grid = cover (plane.width - side + 1, plane.height - side + 1, dim3 (COLUMNS, rows));

    tiled[c] = { channels[c], (int) grid.x, (int) (grid.x * grid.y) };
    total += tiled[c].tiles;
  }
  for (int c = 0; c < count; c++)
    all.add (tiled[c], cuv_clamp ((int64_t) blocks * tiled[c].tiles / total, 1, tiled[c].tiles));
  return { all, rows, { executor, dim3 (all.grid, 1, count) } };
}

template <int SIDE>
void
launch_channels (
    CuvExecutor *executor, const CuvSimilarityJob *job, const CuvCompared *channels, int count)
{
  constexpr bool IS_UQI = SIDE == CUV_WINDOW_UQI;
  using Number = std::conditional_t<IS_UQI, int, float>;
  const CuvSampleType type = channels->a.type;
  const bool is_shallow = type.bits <= 10 && (IS_UQI || cuv_similarity_constants_cover (job, type));
  const Tiles tiles = tiles_of (
      executor, channels, count, SIDE, is_shallow ? TILE_ROWS<Number> : TILE_ROWS<double>);
  const Scoring scoring = { *job, taps_of<float> (job, 1), window_of<double> (job),
    type.depth == CUV_S32 || type.depth == CUV_F64 ||
        (!IS_UQI && (job->c1 < 1e-24 || job->c2 > 1e30)) };

  if (is_shallow)
    launch (executor, { "score 8- or 10-bit windows", tiles.channels.grid, THREADS },
        type.depth == CUV_U8 ? score_windows<SIDE, Number, uint8_t> :
                               score_windows<SIDE, Number, uint16_t>,
        scoring, window_of<Number> (job), tiles);
  else
    launch (executor, { "score windows", tiles.channels.grid, THREADS }, score_centred<SIDE>,
        scoring, tiles);
}

} // namespace

void
cuv_similarity_gpu (
    CuvExecutor *executor, const CuvSimilarityJob *job, const CuvCompared *channels, int count)
{
  const int mark = cuv_scratch_mark (executor);

  for (int c = 0; c < count; c += PLANES_PER_LAUNCH) {
    dispatch<CUV_WINDOW_UQI, CUV_WINDOW_SSIM> (job->window, [&] (auto side) {
      launch_channels<decltype (side)::value> (
          executor, job, channels + c, cuv_min (count - c, PLANES_PER_LAUNCH));
    });
    cuv_scratch_rewind (executor, mark);
  }
}
