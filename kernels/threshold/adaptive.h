/* Marking the pixels that are brighter than their surroundings. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

typedef struct {
  int size;      /* of the window: odd, up to CUV_BOX_MAX_SIZE */
  double sigma;  /* of a Gaussian mean, or 0 for a plain one */
  double offset; /* taken from the mean */
  bool invert;
} CuvAdaptiveParams;

/* Writes 255 to the u8 plane @dst where the one channel of @src is above the mean of its window
 * less the offset, and 0 elsewhere, or with `invert` the opposite. The mean is that of cuv_box() or
 * cuv_gaussian(), in the type of @src, with the edge replicated. */
void cuv_mark_adaptive (CuvExecutor *executor, const CuvAdaptiveParams *params, const CuvPlane *src,
    const CuvPlane *dst);

/* Private to the operation. */

typedef struct {
  CuvPlane src, means, dst;
  /* A pixel is marked if it exceeds its mean by more than this. */
  int64_t lead;
  float real_lead;
  uint8_t flip; /* XORed with the result */
} CuvAdaptiveJob;

CUV_INLINE void
cuv_mark_adaptive_at (const CuvAdaptiveJob *job, int x, int y)
{
  const CuvSampleType type = job->src.type;
  const uint8_t *samples = cuv_plane_row (&job->src, y), *means = cuv_plane_row (&job->means, y);
  const bool above = type.depth == CUV_F32 ?
      ((const float *) samples)[x] - ((const float *) means)[x] > job->real_lead :
      (int64_t) cuv_sample_get_integer (type, samples, x) -
              cuv_sample_get_integer (type, means, x) >
          job->lead;

  cuv_plane_row (&job->dst, y)[x] = (above ? UINT8_MAX : 0) ^ job->flip;
}

void cuv_mark_adaptive_gpu (CuvExecutor *executor, const CuvAdaptiveJob *job);

/* For u8 and a plain mean, which it does not store. */
void cuv_mark_above_box_gpu (CuvExecutor *executor, const CuvAdaptiveJob *job, int size);

CUV_END_DECLS
