/* Marking the pixels whose samples lie within bounds. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

typedef struct {
  double lower[CUV_MAX_CHANNELS], upper[CUV_MAX_CHANNELS]; /* inclusive, and may be infinite */
  /* If it is not NULL, this replaces the lower bounds of an image of u8 or u16. It lies where the
   * executor computes. */
  const int32_t *found_lower;
  bool invert;
} CuvRangeParams;

/* Writes 255 to the u8 plane @dst where every channel of @src is within its bounds, and 0
 * elsewhere, or with `invert` the opposite. NaN is within no bounds. A subsampled sample counts for
 * each of its pixels. */
void cuv_mark_range (
    CuvExecutor *executor, const CuvRangeParams *params, const CuvImage *src, const CuvPlane *dst);

/* Private to the operation. */

/* Bounds that the samples' own type holds. */
typedef struct {
  int32_t low, high;
  float real_low, real_high;
} CuvBounds;

typedef struct {
  CuvImage src;
  CuvPlane dst;
  CuvBounds bounds[CUV_MAX_CHANNELS];
  const int32_t *found_lower;
  uint8_t flip; /* XORed with the result */
} CuvRangeJob;

CUV_INLINE int32_t
cuv_range_low (const CuvRangeJob *job, int channel)
{
  return job->found_lower ? *job->found_lower : job->bounds[channel].low;
}

CUV_INLINE void
cuv_mark_range_at (const CuvRangeJob *job, int x, int y)
{
  bool within = true;

  for (const CuvPlane *plane = job->src.planes; plane < job->src.planes + job->src.n_planes;
       plane++) {
    const uint8_t *pixel = cuv_plane_row (plane, y >> (plane->grid_y != CUV_GRID_FULL)) +
        (x >> (plane->grid_x != CUV_GRID_FULL)) * plane->step;

    for (int slot = 0; slot < plane->slots; slot++) {
      const int channel = (int) plane->channel[slot];

      if (channel == CUV_PADDING)
        continue;
      if (plane->type.depth == CUV_F32) {
        const float value = ((const float *) pixel)[slot];

        within &= value >= job->bounds[channel].real_low && value <= job->bounds[channel].real_high;
      } else {
        const int32_t value = cuv_sample_get_integer (plane->type, pixel, slot);

        within &= value >= cuv_range_low (job, channel) && value <= job->bounds[channel].high;
      }
    }
  }
  cuv_plane_row (&job->dst, y)[x] = (within ? UINT8_MAX : 0) ^ job->flip;
}

void cuv_mark_range_gpu (CuvExecutor *executor, const CuvRangeJob *job);

CUV_END_DECLS
