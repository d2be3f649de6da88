/* One launch for each scale scores its windows, and writes the next scale from the same samples. A
 * last launch adds up all blocks' sums, so that no scale waits for that.
 *
 * On the tensor cores a warp takes a strip, as window_moments.cuh describes, and the products and
 * the instructions around them bound it alike. Without them, a block takes a tile in shared memory.
 */
#include "kernels/core/sample.h"
#include "kernels/measure/window_moments.cuh"
#include "kernels/quality/ms_ssim_job.h"

#include <algorithm>
#include <cub/block/block_reduce.cuh>

namespace {

using namespace moments;

constexpr int WINDOW = CUV_MS_SSIM_WINDOW, RADIUS = WINDOW / 2;
constexpr int HALVING_TAPS = CUV_MS_SSIM_HALVING_TAPS;

/* A longer strip wastes less on its first step, and a shorter one stays nearer to its pivot. */
constexpr int STRIPS = 4, STRIP_THREADS = STRIPS * WARP, BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr int MOST_TILES = 12;

constexpr int PLAIN_WIDTH = 32, PLAIN_HEIGHT = 16, PLAIN_THREADS = 256;
constexpr int SUMMING_THREADS = 256;

/* A job for a kernel that computes in a unit of its own. */
struct Scale {
  CuvPlane planes[2], halved[2];
  float black, c1, c2, leak;
  float halved_unit; /* the halved planes' codes in one unit */
  float3 *parts;     /* for each block, the sums of the three CuvMsSsimLosses */

  /* @unit is in the code values of the planes. */
  Scale (const CuvMsSsimJob &job, double unit, float3 *parts)
      : planes{ job.planes[0], job.planes[1] }, halved{ job.halved[0], job.halved[1] },
        black (job.black / unit), c1 (job.c1 * pow (job.level / unit, 2)),
        c2 (job.c2 * pow (job.level / unit, 2)), leak (job.leak),
        halved_unit (CUV_MS_SSIM_HALVED_LEVEL * unit / job.level), parts (parts)
  {
  }

  /* @value is 0 at black. */
  __device__ uint32_t halved_code (float value) const
  {
    return min (__float2uint_rn (fmaf (value, halved_unit, CUV_MS_SSIM_HALVED_BLACK)), UINT16_MAX);
  }
};

/* A thread's sums over windows. */
class Losses {
public:
  /* @pivot is 0 at black, and @norm turns moments into means. Variances stay in the moments' unit,
   * where one with its leak is the second moment less a parabola in the first. */
  __device__ Losses (const Scale &scale, float pivot, float norm)
      : scale (scale), pivot (pivot), norm (norm),
        c2 (scale.c2 / norm), parabola{ scale.leak * pivot * pivot / norm, 2 * scale.leak * pivot,
          fmaf (norm, scale.leak, norm) }
  {
  }

  __device__ void add (const Moments &window, bool is_last)
  {
    const float *moments = window.sums, gap = moments[X] - moments[Y];
    const bool fits = (unsigned) (window.x - RADIUS) <= scale.planes[0].width - WINDOW &&
        (unsigned) (window.y - RADIUS) <= scale.planes[0].height - WINDOW;
    auto variance = [&] (float first, float second) {
      return fmaf (-first, fmaf (first, parabola[2], parabola[1]), second - parabola[0]);
    };
    float contrast, structure;

    /* With an infinite constant, a window loses nothing. */
    cuv_ms_ssim_variance_losses (variance (moments[X], moments[X_SQUARED]),
        variance (moments[Y], moments[Y_SQUARED]),
        fmaf (-gap, gap * parabola[2], moments[DIFFERENCE_SQUARED]), fits ? c2 : INFINITY,
        &contrast, &structure);
    sums.y += contrast;
    sums.z += structure;
    if (is_last)
      sums.x += cuv_ms_ssim_luminance_loss (fmaf (moments[X], norm, pivot),
          fmaf (moments[Y], norm, pivot), fits ? scale.c1 : INFINITY);
  }

  float3 sums = {};

private:
  const Scale &scale;
  const float pivot, norm, c2, parabola[3];
};

/* Only the block's first thread gets the result. */
template <int THREADS, class Triple>
__device__ Triple
sum_block (Triple own)
{
  return cub::BlockReduce<Triple, THREADS> ().Reduce (own, [] (const Triple &a, const Triple &b) {
    return Triple{ a.x + b.x, a.y + b.y, a.z + b.z };
  });
}

template <int THREADS>
__device__ void
leave_part (const Scale &scale, float3 own)
{
  const float3 part = sum_block<THREADS> (own);

  if (threadIdx.x == 0)
    scale.parts[blockIdx.y * gridDim.x + blockIdx.x] = part;
}

/* From this many columns to the right edge on, a strip's halving does not reach that edge. */
constexpr int FAR_FROM_EDGE = TILE - 1 + HALVING_TAPS / 2;

struct Matrices {
  Window window;

  /* These mirror the columns: [0] at the left edge, and [n] at a right edge after n columns. */
  Matrix halving_across[FAR_FROM_EDGE + 1][2];

  /* A tile is halved to 8 rows. So one product both completes a tile, in its first eight outputs,
   * and begins the next. */
  Matrix halving_down;
  float halving_norm;
};

double
mirrored_tap (const Taps &taps, int edge, int column, int centre)
{
  if (edge == 0 ? column < 0 : column >= edge)
    return 0;
  return taps.at (column - centre) + taps.at (2 * edge - 1 - column - centre);
}

void
fill_matrices (const void *key, void *table)
{
  const CuvMsSsimTaps *taps = (const CuvMsSsimTaps *) key;
  const Taps halving (taps->halving, HALVING_TAPS / 2);
  Matrices *matrices = (Matrices *) table;

  matrices->window.fill (Taps (taps->window, RADIUS));
  for (int edge = 0; edge <= FAR_FROM_EDGE; edge++)
    for (int part = 0; part < 2; part++)
      matrices->halving_across[edge][part].fill ([&] (int output, int input) {
        return mirrored_tap (halving, edge, column_of (part, input), output % 8 * 2);
      });
  matrices->halving_down.fill ([&] (int output, int input) {
    return halving.at (row_of (output < 8, input) - output % 8 * 2);
  });
  matrices->halving_norm = halving.norm ();
}

template <class Sample, bool IS_LAST>
__device__ float3
score_strip (const Scale &scale, const Matrices *matrices, int left, int top, int tiles)
{
  const int edge = left == 0 ? 0 : min (scale.planes[0].width - left, FAR_FROM_EDGE);
  const uint4 across[] = { matrices->halving_across[edge][0].mine (),
    matrices->halving_across[edge][1].mine () };
  const uint4 down = matrices->halving_down.mine ();
  const float norm = matrices->halving_norm, window_norm = matrices->window.norm;
  Strip<Sample> strip (scale.planes, &matrices->window, left, top, tiles);
  const float pivot = strip.pivots[0] - scale.black;
  const int lane = threadIdx.x % WARP, x = left / 2 + lane % 4 * 2;
  float2 begun[2] = {};
  Losses losses (scale, pivot, window_norm);

#pragma unroll 1
  for (int tile = -1; tile < tiles; tile++) {
    const int y = (top + TILE * tile) / 2 + lane / 4;
    uint32_t halved[2];

    strip.advance ();
#pragma unroll
    for (int p = 0; !IS_LAST && p < 2; p++) {
      float sums[4] = { begun[p].x, begun[p].y };

      Filtered::across<Strip<Sample>::IS_DEEP> (across, [&] (int half, int i) {
        return strip.samples[p][half][i];
      }).add_down (sums, down, 0);
      begun[p] = { sums[2], sums[3] };
      halved[p] = __byte_perm (scale.halved_code (fmaf (sums[0], norm, pivot)),
          scale.halved_code (fmaf (sums[1], norm, pivot)), 0x5410);
    }
    if (tile < 0)
      continue;

#pragma unroll
    for (int i = 0; i < WINDOWS; i++)
      losses.add (strip.window (i), IS_LAST);
    if (!IS_LAST && x < scale.halved[0].width && y < scale.halved[0].height)
      for (int p = 0; p < 2; p++)
        *(uint32_t *) (scale.halved[p].data + (2 * x + y * (int) scale.halved[p].stride)) =
            halved[p];
  }
  return losses.sums;
}

template <class Sample, bool IS_LAST>
__global__ void
__launch_bounds__ (STRIP_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    score_strips (const __grid_constant__ Scale scale, const Matrices *matrices, int tiles)
{
  await_earlier_kernels ();

  const int left = thread_x () / WARP * TILE, top = blockIdx.y * tiles * TILE;
  float3 sums = {};

  if (left < scale.planes[0].width)
    sums = score_strip<Sample, IS_LAST> (
        scale, matrices, left, top, min (tiles, cuv_ceil_div (scale.planes[0].height - top, TILE)));
  leave_part<STRIP_THREADS> (scale, sums);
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
    score_tiles (const __grid_constant__ Scale scale, const __grid_constant__ PlainTaps taps)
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
  Losses losses (scale, pivot - scale.black, 1);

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
    Moments window = { left + column, top + row };

    for (int t = 0; t < WINDOW; t++)
      for (int m = 0; m < MOMENTS; m++)
        window.sums[m] += taps.window[t] * across[m][row + t][column];
    losses.add (window, is_last);
  }
  leave_part<PLAIN_THREADS> (scale, losses.sums);
}

/* What the blocks of one scale leave. */
struct Parts {
  float3 *sums;
  int count;
  double windows;

  static Parts of (CuvExecutor *executor, const CuvPlane &plane, dim3 grid)
  {
    const int count = grid.x * grid.y;

    return { (float3 *) cuv_scratch (executor, sizeof (float3) * count), count,
      (double) (plane.width - WINDOW + 1) * (plane.height - WINDOW + 1) };
  }
};

struct AllParts {
  Parts scales[CUV_MS_SSIM_SCALES];
};

/* A block takes a scale. */
__global__ void
__launch_bounds__ (SUMMING_THREADS)
    sum_parts (const __grid_constant__ AllParts all, CuvMsSsimSums *result)
{
  await_earlier_kernels ();

  const Parts &parts = all.scales[blockIdx.x];
  double3 sum = {};

#pragma unroll 4
  for (int i = threadIdx.x; i < parts.count; i += SUMMING_THREADS)
    sum = { sum.x + parts.sums[i].x, sum.y + parts.sums[i].y, sum.z + parts.sums[i].z };
  sum = sum_block<SUMMING_THREADS> (sum);
  if (threadIdx.x == 0)
    result->scales[blockIdx.x] = { sum.x / parts.windows, sum.y / parts.windows,
      sum.z / parts.windows };
}

Parts
launch_tiles (CuvExecutor *executor, const CuvMsSsimJob &job)
{
  const dim3 grid =
      cover (job.planes[0].width, job.planes[0].height, { PLAIN_WIDTH, PLAIN_HEIGHT });
  const Parts parts = Parts::of (executor, job.planes[0], grid);
  PlainTaps taps;

  std::copy_n (job.taps.window, WINDOW, taps.window);
  std::copy_n (job.taps.halving, HALVING_TAPS, taps.halving);
  launch (executor, { generic (executor, "score a scale of MS-SSIM"), grid, PLAIN_THREADS },
      score_tiles, Scale (job, 1, parts.sums), taps);
  return parts;
}

/* The tiles in a strip, such that the blocks just fill the GPU a whole number of times. */
int
strip_length (const CuvExecutor *executor, dim3 tiles)
{
  const int places = executor->multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
  const int rounds = cuv_ceil_div (tiles.x * tiles.y, places * MOST_TILES);

  return cuv_ceil_div (tiles.y, cuv_max (rounds * places / tiles.x, 1));
}

Parts
launch_strips (CuvExecutor *executor, const CuvMsSsimJob &job)
{
  const CuvPlane &plane = job.planes[0];
  const int length =
      strip_length (executor, cover (plane.width, plane.height, { STRIPS * TILE, TILE }));
  const dim3 grid = cover (plane.width, plane.height, dim3 (STRIPS * TILE, length * TILE));
  const Parts parts = Parts::of (executor, plane, grid);
  const auto *matrices = (const Matrices *) cuv_table (
      executor, fill_matrices, &job.taps, sizeof job.taps, sizeof (Matrices));
  const auto kernel = !job.halved[0].data ? score_strips<uint16_t, true> :
      plane.type.depth == CUV_U8          ? score_strips<uint8_t, false> :
                                            score_strips<uint16_t, false>;

  launch (executor, { "score a scale of MS-SSIM on the tensor cores", grid, STRIP_THREADS }, kernel,
      Scale (job, (1 << plane.type.bits) / RANGE, parts.sums), matrices, length);
  return parts;
}

} // namespace

void
cuv_ms_ssim_gpu (CuvExecutor *executor, const CuvMsSsimJob *jobs, CuvMsSsimSums *sums)
{
  AllParts all;

  for (int scale = 0; scale < CUV_MS_SSIM_SCALES; scale++)
    all.scales[scale] =
        (executor->tensor_cores ? launch_strips : launch_tiles) (executor, jobs[scale]);
  launch (executor, { "sum the scales of MS-SSIM", CUV_MS_SSIM_SCALES, SUMMING_THREADS }, sum_parts,
      all, sums);
}
