#include "kernels/point/recast.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

/* Adding this changes nothing, not even the sign of a zero. */
static const double NO_OFFSET = -0.0;

static CuvRecastSlot
plan_slot (const CuvRecastParams *params, const CuvImage *src, int channel, CuvSampleType type)
{
  const double opaque = cuv_depth_is_float (type.depth) ? 1 : cuv_sample_highest (type);

  if (channel == CUV_PADDING || channel >= src->channels)
    return (CuvRecastSlot){ .offset = opaque };
  return (CuvRecastSlot){ cuv_image_channel (src, channel), params ? params->scale[channel] : 1,
    params && params->offset[channel] != 0 ? params->offset[channel] : NO_OFFSET };
}

CUV_VECTORIZED static void
scale_row (
    const CuvRecastJob *job, int slot, const double *restrict values, double *restrict pixels)
{
  const CuvStretch stretch = job->stretch ? *job->stretch : (CuvStretch){ 0, 1, NO_OFFSET };
  const double scale = job->slots[slot].scale, offset = job->slots[slot].offset;
  const int width = job->dst.width, slots = job->dst.slots;
  const bool absolute = job->absolute;

  for (int x = 0; x < width; x++) {
    const double value = ((values[x] - stretch.low) * stretch.gain + stretch.base) * scale + offset;

    pixels[x * slots + slot] = absolute ? fabs (value) : value;
  }
}

static void
recast_halves_band (const void *data, const CuvBand *band)
{
  const CuvRecastJob job = *(const CuvRecastJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int i = 0; i < job.dst.width * job.dst.slots; i++)
      cuv_recast_at (&job, i, y);
}

static void
recast_band (const void *data, const CuvBand *band)
{
  const CuvRecastJob *job = data;
  const CuvPlane *dst = &job->dst;
  double *values = band->scratch, *pixels = values + dst->width;

  for (int y = band->first; y < band->end; y++) {
    for (int slot = 0; slot < dst->slots; slot++) {
      if (job->slots[slot].source.data) {
        cuv_row_read (&job->slots[slot].source, y, values);
        scale_row (job, slot, values, pixels);
      } else {
        for (int x = 0; x < dst->width; x++)
          pixels[x * dst->slots + slot] = job->slots[slot].offset;
      }
    }
    cuv_row_write (dst, y, pixels);
  }
}

static void
recast_cpu (CuvExecutor *executor, const CuvRecastJob *job, bool has_halves)
{
  const CuvPlane *dst = &job->dst;
  const int count = dst->width * dst->slots;

  if (has_halves)
    cuv_bands_run (
        executor, &(CuvBands){ recast_halves_band, job, dst->height, count * CUV_WORK_OF_SCALAR });
  else
    cuv_bands_run (executor,
        &(CuvBands){ recast_band, job, dst->height, count * CUV_WORK_OF_DOUBLE,
            .scratch_size = sizeof (double) * (dst->width + count) });
}

static void
recast_planes (CuvExecutor *executor, const CuvRecastParams *params, const CuvStretch *stretch,
    const CuvImage *src, const CuvImage *dst)
{
  const CuvSampleType type = dst->planes[0].type;
  CuvRecastJob jobs[CUV_MAX_PLANES];

  for (int p = 0; p < dst->n_planes; p++) {
    jobs[p] = (CuvRecastJob){ dst->planes[p], .stretch = stretch,
      .absolute = params && params->absolute };
    for (int slot = 0; slot < dst->planes[p].slots; slot++)
      jobs[p].slots[slot] = plan_slot (params, src, dst->planes[p].channel[slot], type);
  }

  if (executor->on_gpu)
    cuv_recast_gpu (executor, jobs, dst->n_planes);
  for (int p = 0; !executor->on_gpu && p < dst->n_planes; p++)
    recast_cpu (executor, &jobs[p], type.depth == CUV_F16 || src->planes[0].type.depth == CUV_F16);
}

static const CuvStretch *
find_stretch (CuvExecutor *executor, const CuvImage *src, CuvSampleType type)
{
  CuvStats *stats = cuv_scratch (executor, src->channels * sizeof (CuvStats));
  CuvStretch *stretch = cuv_scratch (executor, sizeof (CuvStretch));
  CuvImage measured = *src;

  /* The sums take no f16. */
  if (src->planes[0].type.depth == CUV_F16) {
    for (int p = 0; p < src->n_planes; p++)
      measured.planes[p].type = cuv_sample_type (CUV_F32);
    if (cuv_scratch_image (executor, &measured))
      recast_planes (executor, NULL, NULL, src, &measured);
  }
  if (cuv_executor_failure (executor))
    return NULL;

  cuv_finite_stats (executor, &measured, stats);
  if (executor->on_gpu)
    cuv_stretch_gpu (executor, stats, src->channels, type, stretch);
  else
    *stretch = cuv_stretch_of (stats, src->channels, type);
  return stretch;
}

void
cuv_recast (
    CuvExecutor *executor, const CuvRecastParams *params, const CuvImage *src, const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);
  const CuvStretch *stretch =
      params && params->normalize ? find_stretch (executor, src, dst->planes[0].type) : NULL;

  recast_planes (executor, params, stretch, src, dst);
  cuv_scratch_rewind (executor, mark);
}
