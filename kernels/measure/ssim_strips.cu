/* SSIM on the tensor cores, for up to three channels in a launch. A warp takes a strip of one
 * channel, as window_moments.cuh describes. The products and the instructions around them bound it
 * alike. */
#include "kernels/core/plane_jobs.cuh"
#include "kernels/core/real.h"
#include "kernels/measure/reduce.cuh"
#include "kernels/measure/similarity.h"
#include "kernels/measure/window_moments.cuh"

namespace {

using namespace moments;

constexpr int RADIUS = CUV_WINDOW_SSIM / 2;

/* A longer strip wastes less on its first step, and a shorter one stays nearer to its pivots. */
constexpr int STRIPS = 4, THREADS = STRIPS * WARP, BLOCKS_PER_MULTIPROCESSOR = 3;
constexpr int MOST_TILES = 36;

struct Channel {
  CuvPlane planes[2], weights;
  int slot;
  CuvScoreSum *result;
};

struct Scoring {
  const Window *window;
  float c1, c2; /* in a Strip's unit */
  int tiles;    /* in a strip */
  GridParts<CuvScoreSum> memory;
};

void
fill_window (const void *taps, void *window)
{
  ((Window *) window)->fill (Taps ((const double *) taps, RADIUS), Use::SSIM);
}

/* A bit for each of this lane's windows in the tile at @left and @top, if it fits the planes and is
 * selected. */
__device__ unsigned
counted_windows (const Channel &channel, int left, int top)
{
  const CuvPlane &plane = channel.planes[0];
  unsigned counted = 0;

#pragma unroll
  for (int i = 0; i < WINDOWS; i++) {
    const int2 at = centre_of (i, left, top);

    counted |= ((unsigned) (at.x - RADIUS) <= plane.width - CUV_WINDOW_SSIM &&
                   (unsigned) (at.y - RADIUS) <= plane.height - CUV_WINDOW_SSIM)
        << i;
  }
  if (channel.weights.data) {
#pragma unroll
    for (int i = 0; i < WINDOWS; i++)
      if (const int2 at = centre_of (i, left, top);
          counted >> i & 1 && !cuv_plane_row (&channel.weights, at.y)[at.x])
        counted ^= 1 << i;
  }
  return counted;
}

/* A window's loss is 1 less its score. A float holds a sum of losses better than one of scores. */
template <class Sample, int SLOTS>
__device__ CuvScoreSum
score_strip (const Channel &channel, const Scoring &scoring, int left, int top, int tiles)
{
  Strip<Sample, SLOTS, Use::SSIM> strip (
      channel.planes, scoring.window, left, top, tiles, channel.slot);
  const float norm = scoring.window->norm, c2 = scoring.c2 / norm;
  float losses = 0;
  int count = 0;

#pragma unroll 1
  for (int tile = -1; tile < tiles; tile++) {
    const unsigned counted = tile < 0 ? 0 : counted_windows (channel, left, top + tile * TILE);
    float of_tile = 0;

    /* With no branch from here on, the scores are computed while the tensor cores work. */
    strip.advance ();
#pragma unroll
    for (int i = 0; i < WINDOWS; i++) {
      const Moments window = strip.window (i);
      const float *m = window.sums, gap = m[X] - m[Y];
      const float x = fmaf (m[X], norm, strip.pivots[0]), y = fmaf (m[Y], norm, strip.pivots[1]);
      const float spreads = fmaf (-norm, fmaf (m[X], m[X], m[Y] * m[Y]), m[X_SQUARED]);
      const float luminance =
          (x - y) * (x - y) * cuv_reciprocal (fmaf (x, x, fmaf (y, y, scoring.c1)));
      const float structure =
          fmaf (-norm * gap, gap, m[DIFFERENCE_SQUARED]) * cuv_reciprocal (spreads + c2);
      const float loss = fmaf (-luminance, structure, luminance + structure);

      of_tile += counted >> i & 1 ? loss : 0;
    }
    losses += of_tile;
    count += __popc (counted);
  }
  return { (double) count - losses, (double) count };
}

template <class Sample>
__global__ void
__launch_bounds__ (THREADS, BLOCKS_PER_MULTIPROCESSOR) score_strips (
    const __grid_constant__ PlaneJobs<Channel> channels, const __grid_constant__ Scoring scoring)
{
  await_earlier_kernels ();

  const PlaneJob<Channel> own = channels.of_this_block<2> ();
  const CuvPlane &plane = own.job.planes[0];
  const int across = cuv_ceil_div (plane.width, STRIPS * TILE);
  const int left = (own.block % across * STRIPS + threadIdx.x / WARP) * TILE;
  const int top = own.block / across * scoring.tiles * TILE;
  const int tiles = min (scoring.tiles, cuv_ceil_div (plane.height - top, TILE));
  CuvScoreSum sum = {};

  if (left < plane.width)
    sum = plane.slots == 1 ? score_strip<Sample, 1> (own.job, scoring, left, top, tiles) :
                             score_strip<Sample, 2> (own.job, scoring, left, top, tiles);
  reduce_blocks<THREADS> (
      scoring.memory.parts + channels.first[own.plane], scoring.memory.arrived + own.plane,
      own.block, own.blocks, sum,
      [] (const CuvScoreSum &p, const CuvScoreSum &q) { return cuv_score_sums_added (p, q); },
      own.job.result);
}

int
blocks_for (const Channel &channel, int tiles)
{
  const dim3 grid =
      cover (channel.planes[0].width, channel.planes[0].height, dim3 (STRIPS * TILE, tiles * TILE));

  return grid.x * grid.y;
}

/* The tiles in a strip with which the GPU's rounds of blocks take the fewest steps in all. */
int
strip_length (const CuvExecutor *executor, const Channel *channels, int count)
{
  constexpr int EXTRA_STEPS = 3; /* what a block's start and end are worth */
  const int places = executor->multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
  int best = 1, fewest = INT32_MAX;

  for (int tiles = 1; tiles <= MOST_TILES; tiles++) {
    int blocks = 0;

    for (int c = 0; c < count; c++)
      blocks += blocks_for (channels[c], tiles);
    if (const int steps = cuv_ceil_div (blocks, places) * (tiles + EXTRA_STEPS); steps < fewest)
      best = tiles, fewest = steps;
  }
  return best;
}

void
launch_channels (
    CuvExecutor *executor, const CuvSimilarityJob *job, const Channel *channels, int count)
{
  const CuvSampleType type = channels[0].planes[0].type;
  const double unit = (1 << type.bits) / RANGE;
  const int tiles = strip_length (executor, channels, count);
  PlaneJobs<Channel> all = {};

  for (int c = 0; c < count; c++)
    all.add (channels[c], blocks_for (channels[c], tiles));
  launch (executor, { "score windows on the tensor cores", all.grid, THREADS },
      type.depth == CUV_U8 ? score_strips<uint8_t> : score_strips<uint16_t>, all,
      Scoring{ (const Window *) cuv_table (
                   executor, fill_window, job->taps, sizeof job->taps, sizeof (Window)),
          (float) (job->c1 / 2 / unit / unit), (float) (job->c2 / 2 / unit / unit), tiles,
          { executor, dim3 (all.grid, 1, count) } });
}

} // namespace

bool
cuv_ssim_strips_gpu (CuvExecutor *executor, const CuvSimilarityJob *job, const CuvImage *a,
    const CuvImage *b, const CuvWeights *weights, CuvScoreSum *results)
{
  const CuvSampleType type = a->planes[0].type;
  Channel channels[CUV_MAX_CHANNELS];

  if (!executor->tensor_cores || job->window != CUV_WINDOW_SSIM || type.depth > CUV_U16 ||
      !cuv_similarity_constants_cover (job, type))
    return false;
  for (int p = 0; p < a->n_planes; p++) {
    const CuvPlane &plane = a->planes[p];

    if (plane.slots > 2 || cuv_min (plane.width, plane.height) < CUV_WINDOW_SSIM)
      return false;
    for (int slot = 0; slot < plane.slots; slot++)
      if (const int c = plane.channel[slot]; c != CUV_PADDING)
        channels[c] = { { plane, b->planes[p] }, cuv_weights_for (weights, &plane), slot,
          results + c };
  }

  const int mark = cuv_scratch_mark (executor);
  for (int c = 0; c < a->channels; c += PLANES_PER_LAUNCH) {
    launch_channels (executor, job, channels + c, cuv_min (a->channels - c, PLANES_PER_LAUNCH));
    cuv_scratch_rewind (executor, mark);
  }
  return true;
}
