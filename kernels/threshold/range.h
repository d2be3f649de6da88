/* Marking the pixels whose samples lie within bounds. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

typedef struct {
  double lower[CUV_MAX_CHANNELS], upper[CUV_MAX_CHANNELS]; /* inclusive, and may be infinite */
  /* If it is not NULL, this replaces the lower bounds of an image of u8 or u16. It lies where the
   * executor computes, and is a value that a sample can have. */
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

void cuv_mark_range_gpu (CuvExecutor *executor, const CuvRangeJob *job);

CUV_END_DECLS
