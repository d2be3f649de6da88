#include "kernels/filter/bilateral.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/core/sample.h"
#include "kernels/filter/slots.h"

/* The pixels that take each tap together. Their sums stay in the first-level cache. */
enum { CHUNK = 128, WORK_OF_TAP = 8 };

/* 2^@power to 3e-7, for a power of at most 0, in a form that vectorises. NaN gives 0. */
CUV_INLINE float
power_of_two (float power)
{
  const float lowest = -64, rounder = 0x1.8p23F;
  const float shifted = power + rounder, rest = power - (shifted - rounder);
  float result = 1 +
      rest *
          (0.693146978F +
              rest *
                  (0.240222421F +
                      rest * (0.0555073374F + rest * (0.00967151265F + rest * 0.00132647272F))));
  uint32_t bits, whole;

  memcpy (&bits, &result, sizeof bits);
  memcpy (&whole, &shifted, sizeof whole);
  bits += whole << 23;
  memcpy (&result, &bits, sizeof bits);
  return power > lowest ? result : 0;
}

/* A line is one channel of a row, with its border. */
static int
line_length (const CuvBilateralJob *job)
{
  return cuv_round_up (job->src->width, CHUNK) + 2 * job->radius_x;
}

/* Scratch memory holds a row of doubles, and then a ring of rows. This is the first pixel of the
 * first line of row @y. */
static float *
ring_row (const CuvBilateralJob *job, void *scratch, int y)
{
  const int rows = 2 * job->radius_y + 1;

  return (float *) ((double *) scratch + job->src->width) +
      (y + rows) % rows * job->channels * line_length (job) + job->radius_x;
}

static void
read_row (const CuvBilateralJob *job, int y, void *scratch)
{
  const int width = job->src->width, length = line_length (job);
  double *samples = scratch;

  for (int c = 0; c < job->channels; c++) {
    float *line = ring_row (job, scratch, y) + c * length;

    cuv_row_read (&job->src[c], cuv_bilateral_mirror (y, job->src->height), samples);
    for (int x = -job->radius_x; x < length - job->radius_x; x++)
      line[x] = (float) samples[cuv_bilateral_mirror (x, width)];
  }
}

typedef struct {
  float weights[CHUNK], differences[CUV_MAX_CHANNELS][CHUNK];
} Sums;

CUV_INLINE void
add_tap (const CuvBilateralJob *job, const float *restrict centres, const float *restrict taps,
    float power, Sums *restrict sums)
{
  const int length = line_length (job);
  float distances[CHUNK], weights[CHUNK];

  for (int i = 0; i < CHUNK; i++)
    distances[i] = fabsf (taps[i] - centres[i]);
  for (int c = 1; c < job->channels; c++)
    for (int i = 0; i < CHUNK; i++)
      distances[i] += fabsf (taps[c * length + i] - centres[c * length + i]);
  for (int i = 0; i < CHUNK; i++) {
    const float scaled = distances[i] * job->sharpness;

    weights[i] = power_of_two (power - scaled * scaled);
    sums->weights[i] += weights[i];
  }
  for (int c = 0; c < job->channels; c++) {
    for (int i = 0; i < CHUNK; i++) {
      const float difference = taps[c * length + i] - centres[c * length + i];

      sums->differences[c][i] += weights[i] * (weights[i] > 0 ? difference : 0);
    }
  }
}

CUV_VECTORIZED static void
filter_chunk (const CuvBilateralJob *job, int left, int y, void *scratch)
{
  const float *centres = ring_row (job, scratch, y) + left;
  Sums sums;

  memset (&sums, 0, (1 + job->channels) * sizeof sums.weights);
  for (int dy = -job->radius_y; dy <= job->radius_y; dy++) {
    const float *row = ring_row (job, scratch, y + dy) + left;
    const int reach = job->reach[cuv_max (dy, -dy)];

    for (int dx = -reach; dx <= reach; dx++)
      add_tap (job, centres, row + dx, job->falloff_x * dx * dx + job->falloff_y * dy * dy, &sums);
  }
  for (int c = 0; c < job->channels; c++) {
    const CuvPlane dst = job->dst[c];
    float *means = sums.differences[c];

    for (int i = 0; i < CHUNK; i++)
      means[i] = cuv_bilateral_mean (centres[c * line_length (job) + i], means[i], sums.weights[i]);
    for (int i = 0; i < cuv_min (CHUNK, dst.width - left); i++)
      cuv_sample_set (dst.type, cuv_plane_row (&dst, y) + (left + i) * dst.step, 0, means[i]);
  }
}

static void
filter_band (const void *data, const CuvBand *band)
{
  const CuvBilateralJob *job = data;

  for (int y = band->first; y < band->end; y++) {
    read_row (job, y + job->radius_y, band->scratch);
    for (int x = 0; y >= band->first_kept && x < job->src->width; x += CHUNK)
      filter_chunk (job, x, y, band->scratch);
  }
}

/* The factor by which a Gaussian is 2^-(factor × x)². It is at most @largest. */
static double
sharpness_of (double sigma, double largest)
{
  const double scale = sqrt (M_LOG2E / 2);

  return scale / fmax (sigma, scale / largest);
}

static void
filter_group (CuvExecutor *executor, const CuvBilateralParams *params, const CuvImage *src,
    const CuvImage *dst, int first, int end)
{
  /* At this sharpness a difference of 1 has no weight. */
  const double sharpest_whole = 16, sharpest_real = 1e37;
  CuvBilateralJob job = { .channels = end - first };

  if (first >= end)
    return;
  for (int c = first; c < end; c++) {
    job.src[c - first] = cuv_image_channel (src, c);
    job.dst[c - first] = cuv_image_channel (dst, c);
  }

  const int span_x = cuv_grid_span (job.src->grid_x), span_y = cuv_grid_span (job.src->grid_y);
  const double falloff = -pow (sharpness_of (params->sigma_space, sharpest_whole), 2);
  job.falloff_x = (float) (falloff * span_x * span_x);
  job.falloff_y = (float) (falloff * span_y * span_y);
  job.sharpness = (float) sharpness_of (
      params->sigma_color, job.src->type.depth == CUV_F32 ? sharpest_real : sharpest_whole);
  job.radius_x = params->radius / span_x;
  job.radius_y = params->radius / span_y;
  for (int dy = 0; dy <= job.radius_y; dy++)
    job.reach[dy] =
        (int) sqrt (params->radius * params->radius - dy * dy * span_y * span_y) / span_x;

  if (executor->on_gpu)
    cuv_bilateral_gpu (executor, &job);
  else
    cuv_bands_run (executor,
        &(CuvBands){ filter_band, &job, job.src->height,
            WORK_OF_TAP * cuv_bilateral_taps (&job) / job.src->height,
            sizeof (double) * job.src->width +
                sizeof (float) * (2 * job.radius_y + 1) * job.channels * line_length (&job),
            .lead_rows = 2 * job.radius_y });
}

void
cuv_bilateral (CuvExecutor *executor, const CuvBilateralParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const int lumas = params->is_yuv, colors = src->channels - src->has_alpha;

  for (int p = 0; p < src->n_planes; p++)
    cuv_copy_slot (executor, &src->planes[p], &dst->planes[p],
        cuv_image_unfiltered_slot (src, &src->planes[p], params->keep_alpha));
  filter_group (executor, params, src, dst, 0, lumas);
  filter_group (executor, params, src, dst, lumas, colors);
  if (!params->keep_alpha)
    filter_group (executor, params, src, dst, colors, src->channels);
}
