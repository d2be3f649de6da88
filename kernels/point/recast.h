/* Converting channels to another sample type and layout. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/half.h"
#include "kernels/core/sample.h"
#include "kernels/measure/sums.h"

CUV_BEGIN_DECLS

typedef struct {
  double scale[CUV_MAX_CHANNELS], offset[CUV_MAX_CHANNELS];
  bool absolute; /* take the absolute value, after scale and offset */
  /* Before scale and offset, map the minimum and maximum of all channels together to the range of
   * an integer result, or to 0 and 1 for floats. An image of one value maps to the lower end. */
  bool normalize;
} CuvRecastParams;

/* Each channel of @dst is scale × that channel of @src + offset, rounded and saturated. If @params
 * is NULL, values are only converted. Padding, and alpha that @src lacks, are written as opaque.
 * Every depth is supported.
 *
 * The planes of @src must all have one depth, and may be views from cuv_image_channel(). Their rows
 * need only be aligned to that depth, but are read in whole groups of four pixels. */
void cuv_recast (
    CuvExecutor *executor, const CuvRecastParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

/* Maps a sample to (sample - low) × gain + base. */
typedef struct {
  double low, gain, base;
  /* The same for a sample times `unit`. That is a power of two, with which floats hold the range
   * and the gain of any f32. */
  struct {
    float unit, low, gain, base;
  } single;
} CuvStretch;

typedef struct {
  CuvPlane source; /* one channel; if it has no data, the slot is filled with the offset */
  double scale, offset;
} CuvRecastSlot;

typedef struct {
  CuvPlane dst;
  CuvRecastSlot slots[CUV_MAX_INTERLEAVED];
  const CuvStretch *stretch; /* may be NULL */
  bool absolute;
} CuvRecastJob;

CUV_INLINE void
cuv_recast_at (const CuvRecastJob *job, int i, int y)
{
  const CuvRecastSlot *slot = &job->slots[i % job->dst.slots];
  const CuvPlane *source = &slot->source;
  uint8_t *out = cuv_plane_row (&job->dst, y);
  double value = slot->offset;

  if (source->data) {
    const uint8_t *at = cuv_plane_row (source, y) + i / job->dst.slots * source->step;

    value = source->type.depth == CUV_F16 ? cuv_half_to_float (*(const uint16_t *) at) :
                                            cuv_sample_get (source->type, at, 0);
    if (job->stretch)
      value = (value - job->stretch->low) * job->stretch->gain + job->stretch->base;
    value = value * slot->scale + slot->offset;
  }
  value = job->absolute ? fabs (value) : value;
  if (job->dst.type.depth == CUV_F16)
    ((uint16_t *) out)[i] = cuv_half_from_double (value);
  else
    cuv_sample_set (job->dst.type, out, i, value);
}

CUV_INLINE CuvStretch
cuv_stretch_of (const CuvStats *stats, int channels, CuvSampleType type)
{
  const bool real = cuv_depth_is_float (type.depth);
  const double base = real ? 0 : cuv_sample_lowest (type),
               top = real ? 1 : cuv_sample_highest (type);
  double min = INFINITY, max = -INFINITY;

  for (int c = 0; c < channels; c++) {
    min = fmin (min, stats[c].min);
    max = fmax (max, stats[c].max);
  }

  const double gain = max > min ? (top - base) / (max - min) : 0;
  const double unit = max > min ? ldexp (1., cuv_clamp (-ilogb (max - min), -126, 126)) : 1;
  const CuvStretch stretch = { min, gain, base,
    { (float) unit, (float) (min * unit), (float) (gain / unit), (float) base } };
  return stretch;
}

void cuv_stretch_gpu (CuvExecutor *executor, const CuvStats *stats, int channels,
    CuvSampleType type, CuvStretch *stretch);
void cuv_recast_gpu (CuvExecutor *executor, const CuvRecastJob *jobs, int n_jobs);

CUV_END_DECLS
