/* One launch for each scale, which scores its windows and writes the next scale from the same
 * samples. On the tensor cores a warp takes a strip, as window_moments.cuh describes, and the
 * instructions around the products bound it. Without them, a block takes a tile in shared memory.
 */
#include "kernels/core/sample.h"
#include "kernels/measure/reduce.cuh"
#include "kernels/measure/window_moments.cuh"
#include "kernels/quality/ms_ssim_job.h"

#include <algorithm>

namespace {

using moments::TILE;

constexpr int WINDOW = CUV_MS_SSIM_WINDOW, RADIUS = WINDOW / 2, MOMENTS = CUV_MS_SSIM_MOMENTS;
constexpr int HALVING_TAPS = CUV_MS_SSIM_HALVING_TAPS;

/* A longer strip wastes less on its first step, and a shorter one spreads better over the GPU. */
constexpr int STRIPS = 4, STRIP_THREADS = STRIPS * WARP, BLOCKS_PER_MULTIPROCESSOR = 3;
constexpr int MOST_TILES = 12;

constexpr int PLAIN_WIDTH = 32, PLAIN_HEIGHT = 16, PLAIN_THREADS = 256;

/* A job for a kernel that computes in a unit of its own, as values that are 0 at black. */
struct Scale {
  CuvPlane planes[2], halved[2];
  float black, c1, c2, leak;
  float halved_unit; /* the halved planes' codes in one unit */
  double share;      /* of one window in the means */

  /* @unit is in the code values of the planes. */
  Scale (const CuvMsSsimJob &job, double unit)
      : planes{ job.planes[0], job.planes[1] }, halved{ job.halved[0], job.halved[1] },
        black (job.black / unit), c1 (job.c1 * pow (job.level / unit, 2)),
        c2 (job.c2 * pow (job.level / unit, 2)), leak (job.leak),
        halved_unit (CUV_MS_SSIM_HALVED_LEVEL * unit / job.level),
        share (1.0 / (planes[0].width - WINDOW + 1) / (planes[0].height - WINDOW + 1))
  {
  }

  __device__ uint32_t halved_code (float value) const
  {
    return min (__float2uint_rn (fmaf (value, halved_unit, CUV_MS_SSIM_HALVED_BLACK)), UINT16_MAX);
  }
};

/* A thread's sums. */
struct Losses {
  float luminance = 0, contrast = 0, structure = 0;

  __device__ void add (
      const Scale &scale, const moments::Moments &window, float pivot, bool is_last)
  {
    const float x = window.means[0] + pivot, y = window.means[1] + pivot;
    const float gap = window.means[0] - window.means[1];
    const bool fits = (unsigned) (window.x - RADIUS) <= scale.planes[0].width - WINDOW &&
        (unsigned) (window.y - RADIUS) <= scale.planes[0].height - WINDOW;
    float of_contrast, of_structure;

    cuv_ms_ssim_variance_losses (fmaf (x * x, -scale.leak, window.variances[0]),
        fmaf (y * y, -scale.leak, window.variances[1]),
        fmaf (gap * gap, -scale.leak, window.variance_of_difference), scale.c2, &of_contrast,
        &of_structure);
    contrast += fits ? of_contrast : 0;
    structure += fits ? of_structure : 0;
    if (is_last && fits)
      luminance += cuv_ms_ssim_luminance_loss (x, y, scale.c1);
  }

  template <int THREADS>
  __device__ void reduce (
      const Scale &scale, const GridParts<CuvMsSsimLosses> &memory, CuvMsSsimLosses *result) const
  {
    reduce_grid<THREADS> (
        memory,
        CuvMsSsimLosses{ luminance * scale.share, contrast * scale.share, structure * scale.share },
        [] (const CuvMsSsimLosses &a, const CuvMsSsimLosses &b) {
          return CuvMsSsimLosses{ a.luminance + b.luminance, a.contrast + b.contrast,
            a.structure + b.structure };
        },
        result);
  }
};

struct Matrices {
  moments::Window window;

  /* A tile is halved to 8 outputs each way. So one product down both completes a tile, in its first
   * eight outputs, and begins the next. */
  moments::Matrix halving_across[2], halving_down;
  float halving_norm;
};

void
fill_matrices (const void *key, void *table)
{
  const CuvMsSsimTaps *taps = (const CuvMsSsimTaps *) key;
  const moments::Taps halving (taps->halving, HALVING_TAPS / 2);
  Matrices *matrices = (Matrices *) table;

  matrices->window.fill (moments::Taps (taps->window, RADIUS));
  for (int part = 0; part < 2; part++)
    matrices->halving_across[part].fill (
        [&] (int output, int input) { return halving.across (part, input, output % 8 * 2); });
  matrices->halving_down.fill (
      [&] (int output, int input) { return halving.down (output < 8, input, output % 8 * 2); });
  matrices->halving_norm = halving.norm ();
}

template <class Sample, bool IS_LAST>
__device__ Losses
score_strip (const Scale &scale, const Matrices *matrices, int left, int top, int tiles)
{
  using Strip = moments::Strip<Sample>;
  const uint4 across[] = { matrices->halving_across[0].mine (),
    matrices->halving_across[1].mine () };
  const uint4 down = matrices->halving_down.mine ();
  const float norm = matrices->halving_norm;
  Strip strip (scale.planes, &matrices->window, left, top, tiles);
  const float pivot = strip.pivot - scale.black;
  const int lane = threadIdx.x % WARP, x = left / 2 + lane % 4 * 2;
  float2 begun[2] = {};
  Losses losses;

#pragma unroll 1
  for (int tile = -1; tile < tiles; tile++) {
    const int y = (top + TILE * tile) / 2 + lane / 4;

    strip.advance ();
#pragma unroll
    for (int p = 0; !IS_LAST && p < 2; p++) {
      float rows[2][4] = {}, sums[4] = { begun[p].x, begun[p].y };

      moments::filter_across<Strip::IS_DEEP> (
          rows, across, [&] (int half, int i) { return strip.samples[p][half][i]; });
      moments::Columns (rows, 0).filter_down (sums, down);
      begun[p] = { sums[2], sums[3] };
      if (tile >= 0 && x < scale.halved[0].width && y < scale.halved[0].height)
        *(uint32_t *) (cuv_plane_row (&scale.halved[p], y) + 2 * x) =
            __byte_perm (scale.halved_code (fmaf (sums[0], norm, pivot)),
                scale.halved_code (fmaf (sums[1], norm, pivot)), 0x5410);
    }
    if (tile < 0)
      continue;
#pragma unroll
    for (int i = 0; i < Strip::WINDOWS; i++)
      losses.add (scale, strip.window (i), pivot, IS_LAST);
  }
  return losses;
}

template <class Sample, bool IS_LAST>
__global__ void
__launch_bounds__ (STRIP_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    score_strips (const __grid_constant__ Scale scale, const Matrices *matrices, int tiles,
        const GridParts<CuvMsSsimLosses> memory, CuvMsSsimLosses *result)
{
  await_earlier_kernels ();

  const int left = thread_x () / WARP * TILE, top = blockIdx.y * tiles * TILE;
  Losses losses;

  if (left < scale.planes[0].width)
    losses = score_strip<Sample, IS_LAST> (
        scale, matrices, left, top, min (tiles, cuv_ceil_div (scale.planes[0].height - top, TILE)));
  losses.reduce<STRIP_THREADS> (scale, memory, result);
}

struct PlainTaps {
  float window[WINDOW], halving[HALVING_TAPS];
};

using PlainTile = float[2][PLAIN_HEIGHT + 2 * RADIUS][PLAIN_WIDTH + 2 * RADIUS];

/* A thread makes one sample of one plane. */
__device__ void
halve_tile (const Scale &scale, const PlainTaps &taps, const PlainTile &tile, float pivot)
{
  constexpr int WIDTH = PLAIN_WIDTH / 2, HEIGHT = PLAIN_HEIGHT / 2;
  constexpr int START = RADIUS - HALVING_TAPS / 2;
  static_assert (2 * WIDTH * HEIGHT == PLAIN_THREADS);
  const int column = threadIdx.x % WIDTH, row = threadIdx.x / WIDTH % HEIGHT;
  const int x = blockIdx.x * WIDTH + column, y = blockIdx.y * HEIGHT + row;
  const int p = threadIdx.x / (WIDTH * HEIGHT);
  float sum = 0;

  for (int j = 0; j < HALVING_TAPS; j++) {
    float across = 0;

    for (int i = 0; i < HALVING_TAPS; i++)
      across += taps.halving[i] * tile[p][START + 2 * row + j][START + 2 * column + i];
    sum += taps.halving[j] * across;
  }
  if (x < scale.halved[p].width && y < scale.halved[p].height)
    ((uint16_t *) cuv_plane_row (&scale.halved[p], y))[x] = scale.halved_code (sum + pivot);
}

__global__ void
__launch_bounds__ (PLAIN_THREADS)
    score_tiles (const __grid_constant__ Scale scale, const __grid_constant__ PlainTaps taps,
        const GridParts<CuvMsSsimLosses> memory, CuvMsSsimLosses *result)
{
  await_earlier_kernels ();

  constexpr int ROWS = PLAIN_HEIGHT + 2 * RADIUS, COLUMNS = PLAIN_WIDTH + 2 * RADIUS;
  __shared__ PlainTile tile;
  __shared__ float across[MOMENTS][ROWS][PLAIN_WIDTH];
  const int left = blockIdx.x * PLAIN_WIDTH, top = blockIdx.y * PLAIN_HEIGHT;
  auto sample = [&] (const CuvPlane &plane, int column, int row) {
    return load_sample<float> (plane.type,
        cuv_plane_row (
            &plane, cuv_border_index (CUV_BORDER_REFLECT, top - RADIUS + row, plane.height)),
        cuv_border_index (CUV_BORDER_REFLECT, left - RADIUS + column, plane.width));
  };
  const float pivot = sample (scale.planes[0], COLUMNS / 2, ROWS / 2);
  const bool is_last = !scale.halved[0].data;
  Losses losses;

  for (int i = threadIdx.x; i < ROWS * COLUMNS; i += PLAIN_THREADS)
    for (int p = 0; p < 2; p++)
      tile[p][i / COLUMNS][i % COLUMNS] =
          sample (scale.planes[p], i % COLUMNS, i / COLUMNS) - pivot;
  __syncthreads ();
  if (!is_last)
    halve_tile (scale, taps, tile, pivot - scale.black);

  const int column = threadIdx.x % PLAIN_WIDTH, first_row = threadIdx.x / PLAIN_WIDTH;
  for (int row = first_row; row < ROWS; row += PLAIN_THREADS / PLAIN_WIDTH) {
    float sums[MOMENTS] = {};

    for (int t = 0; t < WINDOW; t++) {
      const float x = tile[0][row][column + t], y = tile[1][row][column + t];
      const float terms[MOMENTS] = { x, y, x * x, y * y, (x - y) * (x - y) };

      for (int m = 0; m < MOMENTS; m++)
        sums[m] += taps.window[t] * terms[m];
    }
    for (int m = 0; m < MOMENTS; m++)
      across[m][row][column] = sums[m];
  }
  __syncthreads ();

  for (int row = first_row; row < PLAIN_HEIGHT; row += PLAIN_THREADS / PLAIN_WIDTH) {
    float means[MOMENTS] = {};

    for (int t = 0; t < WINDOW; t++)
      for (int m = 0; m < MOMENTS; m++)
        means[m] += taps.window[t] * across[m][row + t][column];

    const float x = means[0], y = means[1];
    losses.add (scale,
        { left + column, top + row, { x, y }, { means[2] - x * x, means[3] - y * y },
            means[4] - (x - y) * (x - y) },
        pivot - scale.black, is_last);
  }
  losses.reduce<PLAIN_THREADS> (scale, memory, result);
}

void
launch_tiles (CuvExecutor *executor, const CuvMsSsimJob *job, CuvMsSsimLosses *losses)
{
  const dim3 grid =
      cover (job->planes[0].width, job->planes[0].height, { PLAIN_WIDTH, PLAIN_HEIGHT });
  PlainTaps taps;

  std::copy_n (job->taps.window, WINDOW, taps.window);
  std::copy_n (job->taps.halving, HALVING_TAPS, taps.halving);
  launch (executor, { generic (executor, "score a scale of MS-SSIM"), grid, PLAIN_THREADS },
      score_tiles, Scale (*job, 1), taps, GridParts<CuvMsSsimLosses> (executor, grid), losses);
}

/* The tiles in a strip, such that the blocks just fill the GPU a whole number of times. */
int
strip_length (const CuvExecutor *executor, dim3 tiles)
{
  const int places = executor->multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
  const int rounds = cuv_ceil_div (
      tiles.x * tiles.y, places * (getenv ("MT") ? atoi (getenv ("MT")) : MOST_TILES));

  return cuv_ceil_div (tiles.y, cuv_max (rounds * places / tiles.x, 1));
}

void
launch_strips (CuvExecutor *executor, const CuvMsSsimJob *job, CuvMsSsimLosses *losses)
{
  const CuvPlane &plane = job->planes[0];
  const int length =
      strip_length (executor, cover (plane.width, plane.height, { STRIPS * TILE, TILE }));
  const dim3 grid = cover (plane.width, plane.height, dim3 (STRIPS * TILE, length * TILE));
  const auto *matrices = (const Matrices *) cuv_table (
      executor, fill_matrices, &job->taps, sizeof job->taps, sizeof (Matrices));
  const auto kernel = !job->halved[0].data ? score_strips<uint16_t, true> :
      plane.type.depth == CUV_U8           ? score_strips<uint8_t, false> :
                                             score_strips<uint16_t, false>;

  launch (executor, { "score a scale of MS-SSIM on the tensor cores", grid, STRIP_THREADS }, kernel,
      Scale (*job, (1 << plane.type.bits) / moments::RANGE), matrices, length,
      GridParts<CuvMsSsimLosses> (executor, grid), losses);
}

} // namespace

void
cuv_ms_ssim_scale_gpu (CuvExecutor *executor, const CuvMsSsimJob *job, CuvMsSsimLosses *losses)
{
  if (executor->tensor_cores)
    launch_strips (executor, job, losses);
  else
    launch_tiles (executor, job, losses);
}
