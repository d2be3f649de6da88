#include "kernels/objects/canny.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

#include <float.h>

/* A row's class needs the strengths of the next row, and those need the samples of the one after.
 */
enum { RING = 3, LEAD_ROWS = 4, WORK_OF_SAMPLE = 32 };

/* A band's scratch memory is rows of floats with a pixel to spare at each end: a ring of each of
 * these three, and then a ring of samples for each channel. */
enum { STRENGTHS, DXS, DYS, SAMPLES };

static float *
ring_row (const CuvCannyJob *job, const CuvBand *band, int ring, int y)
{
  return (float *) band->scratch + (ring * RING + (y + 2 * RING) % RING) * (job->dst.width + 2);
}

CUV_VECTORIZED static void
read_row (const CuvPlane *channel, int y, float *restrict samples)
{
  const uint8_t *restrict row = cuv_plane_row (channel, cuv_clamp (y, 0, channel->height - 1));
  const int width = channel->width, step = channel->step;

  if (step == 1)
    for (int x = 0; x < width; x++)
      samples[x + 1] = row[x];
  else if (channel->type.depth == CUV_U8)
    for (int x = 0; x < width; x++)
      samples[x + 1] = row[x * step];
  else
    for (int x = 0; x < width; x++)
      samples[x + 1] = (float) cuv_sample_get (channel->type, row + x * step, 0);
  samples[0] = samples[1];
  samples[width + 1] = samples[width];
}

/* Replaces each gradient by that of the three rows, if that is stronger. */
CUV_VECTORIZED static void
keep_stronger (const float *above, const float *own, const float *below, int width, bool l2,
    float *restrict strengths, float *restrict dxs, float *restrict dys)
{
  for (int x = 0; x < width; x++) {
    const CuvGradient kept = { dxs[x], dys[x], strengths[x] },
                      other = cuv_gradient (above + x, own + x, below + x, l2);
    const bool stronger = other.strength > kept.strength;

    dxs[x] = stronger ? other.dx : kept.dx;
    dys[x] = stronger ? other.dy : kept.dy;
    strengths[x] = stronger ? other.strength : kept.strength;
  }
}

CUV_VECTORIZED static void
classify_row (const CuvCannyJob *job, const CuvBand *band, int y, uint8_t *restrict classes)
{
  const float *above = ring_row (job, band, STRENGTHS, y - 1),
              *own = ring_row (job, band, STRENGTHS, y),
              *below = ring_row (job, band, STRENGTHS, y + 1);
  const float *dxs = ring_row (job, band, DXS, y), *dys = ring_row (job, band, DYS, y);
  const float low = job->low, high = job->high;

  for (int x = 0, width = job->dst.width; x < width; x++)
    classes[x] =
        cuv_ridge_class (above + x, own + x, below + x, cuv_heading (dxs[x], dys[x]), low, high);
}

static void
find_ridges (const void *data, const CuvBand *band)
{
  const CuvCannyJob *job = data;
  const int width = job->dst.width;

  for (int y = band->first; y < band->end; y++) {
    const int next = y + 1;
    float *strengths = ring_row (job, band, STRENGTHS, next);

    memset (strengths, 0, sizeof (float) * (width + 2));
    for (int c = 0; c < job->n_channels; c++) {
      read_row (&job->channels[c], next + 1, ring_row (job, band, SAMPLES + c, next + 1));
      if (next >= cuv_max (band->first_kept - 1, 0) && next < job->dst.height)
        keep_stronger (ring_row (job, band, SAMPLES + c, y),
            ring_row (job, band, SAMPLES + c, next), ring_row (job, band, SAMPLES + c, next + 1),
            width, job->l2, strengths + 1, ring_row (job, band, DXS, next),
            ring_row (job, band, DYS, next));
    }
    if (y >= band->first_kept)
      classify_row (job, band, y, cuv_plane_row (&job->dst, y));
  }
}

/* The largest float that is not above the strength of a gradient of this @length. */
static float
strength_of (double length, bool l2)
{
  const double exact = fmin (l2 ? length * length : length, FLT_MAX);
  const float nearest = (float) exact;

  return nearest > exact ? nextafterf (nearest, 0) : nearest;
}

void
cuv_canny (
    CuvExecutor *executor, const CuvCannyParams *params, const CuvImage *src, const CuvPlane *dst)
{
  CuvCannyJob job = { .n_channels = src->channels - src->has_alpha,
    .dst = *dst,
    .l2 = params->l2,
    .low = strength_of (params->low, params->l2),
    .high = strength_of (params->high, params->l2) };

  for (int c = 0; c < job.n_channels; c++)
    job.channels[c] = cuv_image_channel (src, c);
  if (executor->on_gpu)
    cuv_find_ridges_gpu (executor, &job);
  else
    cuv_bands_run (executor,
        &(CuvBands){ find_ridges, &job, dst->height, dst->width * job.n_channels * WORK_OF_SAMPLE,
            sizeof (float) * (SAMPLES + job.n_channels) * RING * (dst->width + 2), LEAD_ROWS });
  cuv_hysteresis (executor, dst);
}
