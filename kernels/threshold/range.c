#include "kernels/threshold/range.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

#include <float.h>

/* Clears the @marks of pixels that are out of bounds. @slots and @span are constants. */
CUV_INLINE void
narrow (const uint8_t *restrict samples, int slots, int span, uint8_t low, uint8_t high, int width,
    uint8_t *restrict marks)
{
  for (int i = 0; i < width / span; i++)
    for (int repeat = 0; repeat < span; repeat++)
      marks[i * span + repeat] &= -((samples[i * slots] >= low) & (samples[i * slots] <= high));
  if (width % span)
    marks[width - 1] &=
        -(samples[width / span * slots] >= low && samples[width / span * slots] <= high);
}

CUV_INLINE void
narrow_by_slot (const CuvRangeJob *job, const CuvPlane *plane, int slot, int y, uint8_t *marks)
{
  const uint8_t *samples = cuv_plane_row (plane, y / cuv_grid_span (plane->grid_y)) + slot;
  const int width = job->dst.width, low = cuv_range_low (job, plane->channel[slot]),
            high = job->bounds[plane->channel[slot]].high;

  if (low > high)
    memset (marks, 0, width);
  else if (plane->grid_x != CUV_GRID_FULL && plane->slots == 1)
    narrow (samples, 1, 2, low, high, width, marks);
  else if (plane->grid_x != CUV_GRID_FULL)
    narrow (samples, 2, 2, low, high, width, marks);
  else if (plane->slots == 1)
    narrow (samples, 1, 1, low, high, width, marks);
  else if (plane->slots == 2)
    narrow (samples, 2, 1, low, high, width, marks);
  else if (plane->slots == 3)
    narrow (samples, 3, 1, low, high, width, marks);
  else
    narrow (samples, 4, 1, low, high, width, marks);
}

CUV_VECTORIZED static void
mark_bytes_band (const void *data, const CuvBand *band)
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

static void
mark_any_band (const void *data, const CuvBand *band)
{
  const CuvRangeJob job = *(const CuvRangeJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.dst.width; x++)
      cuv_mark_range_at (&job, x, y);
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
  const bool bytes = type.depth == CUV_U8;
  CuvRangeJob job = { *src, *dst, .found_lower = params->found_lower,
    .flip = params->invert ? UINT8_MAX : 0 };

  for (int c = 0; c < src->channels; c++)
    job.bounds[c] = bounds_of (type, params->lower[c], params->upper[c]);
  if (executor->on_gpu)
    cuv_mark_range_gpu (executor, &job);
  else
    cuv_bands_run (executor,
        &(CuvBands){ bytes ? mark_bytes_band : mark_any_band, &job, dst->height,
            dst->width * src->channels * (bytes ? 1 : CUV_WORK_OF_SCALAR) });
}
