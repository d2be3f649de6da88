#include "kernels/threshold/range.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

#include <float.h>

/* One slot of a row. */
typedef struct {
  const uint8_t *first;
  CuvSampleType type;
  CuvBounds bounds;
} Samples;

/* All bits are set if sample @i is within the bounds, and none if not. */
CUV_INLINE uint8_t
mark_of (CuvDepth depth, Samples samples, int i)
{
  const CuvBounds bounds = samples.bounds;

  if (depth == CUV_U8)
    return -(
        (samples.first[i] >= (uint8_t) bounds.low) & (samples.first[i] <= (uint8_t) bounds.high));
  if (depth == CUV_F32) {
    const float real = ((const float *) samples.first)[i];

    return -((real >= bounds.real_low) & (real <= bounds.real_high));
  }
  samples.type.depth = depth;

  const int32_t value = cuv_sample_get_integer (samples.type, samples.first, i);
  return -((value >= bounds.low) & (value <= bounds.high));
}

/* Clears the @marks of pixels that are out of bounds. It vectorises where the first three arguments
 * are constants. */
CUV_INLINE void
narrow (CuvDepth depth, int slots, int span, Samples samples, int width, uint8_t *restrict marks)
{
  for (int i = 0; i < width / span; i++)
    for (int repeat = 0; repeat < span; repeat++)
      marks[i * span + repeat] &= mark_of (depth, samples, i * slots);
  if (width % span)
    marks[width - 1] &= mark_of (depth, samples, width / span * slots);
}

CUV_INLINE void
narrow_as (CuvDepth depth, const CuvPlane *plane, Samples samples, int width, uint8_t *marks)
{
  if (plane->grid_x != CUV_GRID_FULL && plane->slots == 1)
    narrow (depth, 1, 2, samples, width, marks);
  else if (plane->grid_x != CUV_GRID_FULL)
    narrow (depth, 2, 2, samples, width, marks);
  else if (plane->slots == 1)
    narrow (depth, 1, 1, samples, width, marks);
  else if (plane->slots == 3)
    narrow (depth, 3, 1, samples, width, marks);
  else if (plane->slots == 4)
    narrow (depth, 4, 1, samples, width, marks);
  else
    narrow (depth, 2, 1, samples, width, marks);
}

CUV_VECTORIZED static void
narrow_by_slot (const CuvRangeJob *job, const CuvPlane *plane, int slot, int y, uint8_t *marks)
{
  const CuvDepth depth = plane->type.depth;
  const int width = job->dst.width;
  Samples samples = {
    cuv_plane_row (plane, y / cuv_grid_span (plane->grid_y)) + slot * cuv_depth_size (depth),
    plane->type,
    job->bounds[plane->channel[slot]],
  };

  samples.bounds.low = cuv_range_low (job, plane->channel[slot]);
  if (samples.bounds.low > samples.bounds.high)
    memset (marks, 0, width);
  else if (depth == CUV_U8)
    narrow_as (CUV_U8, plane, samples, width, marks);
  else if (depth == CUV_U16)
    narrow_as (CUV_U16, plane, samples, width, marks);
  else if (depth == CUV_F32)
    narrow_as (CUV_F32, plane, samples, width, marks);
  else
    narrow (depth, plane->slots, 1, samples, width, marks);
}

CUV_VECTORIZED static void
mark_band (const void *data, const CuvBand *band)
{
  const CuvRangeJob *job = data;
  const int width = job->dst.width;

  for (int y = band->first; y < band->end; y++) {
    uint8_t *marks = cuv_plane_row (&job->dst, y);

    memset (marks, UINT8_MAX, width);
    for (int p = 0; p < job->src.n_planes; p++)
      for (int slot = 0; slot < job->src.planes[p].slots; slot++)
        if (job->src.planes[p].channel[slot] != CUV_PADDING)
          narrow_by_slot (job, &job->src.planes[p], slot, y, marks);
    if (job->flip)
      for (int x = 0; x < width; x++)
        marks[x] = ~marks[x];
  }
}

/* The least float that is not below @value. */
static float
float_from (double value)
{
  const float near = isinf (value) ? (float) value : (float) fmin (fmax (value, -FLT_MAX), FLT_MAX);

  return near < value ? nextafterf (near, INFINITY) : near;
}

static CuvBounds
bounds_of (CuvSampleType type, double lower, double upper)
{
  if (type.depth == CUV_F32)
    return (CuvBounds){ .real_low = float_from (lower), .real_high = -float_from (-upper) };

  /* A sample may have more bits than its format says. */
  const CuvSampleType stored = cuv_sample_type (type.depth);
  const double low = fmax (ceil (lower), cuv_sample_lowest (stored)),
               high = fmin (floor (upper), cuv_sample_highest (stored));
  return low > high ? (CuvBounds){ 1, 0 } : (CuvBounds){ (int32_t) low, (int32_t) high };
}

void
cuv_mark_range (
    CuvExecutor *executor, const CuvRangeParams *params, const CuvImage *src, const CuvPlane *dst)
{
  const CuvSampleType type = src->planes[0].type;
  CuvRangeJob job = { *src, *dst, .found_lower = params->found_lower,
    .flip = params->invert ? UINT8_MAX : 0 };

  for (int c = 0; c < src->channels; c++)
    job.bounds[c] = bounds_of (type, params->lower[c], params->upper[c]);
  if (executor->on_gpu)
    cuv_mark_range_gpu (executor, &job);
  else
    cuv_bands_run (
        executor, &(CuvBands){ mark_band, &job, dst->height, dst->width * src->channels });
}
