/* The subtraction that ends a morphological gradient, top hat or black hat. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

typedef struct {
  CuvPlane minuend, subtrahend, dst;
  CuvPlane original; /* alpha is copied from this plane, not subtracted */
  int alpha_slot;    /* the slot to copy from `original`, or -1 for none */
} CuvDifference;

/* dst = minuend - subtrahend. Integers saturate. */
void cuv_difference (CuvExecutor *executor, const CuvDifference *difference);

/* Private to the operation. */

CUV_INLINE void
cuv_difference_at (const CuvDifference *d, int i, int y)
{
  const uint8_t *a = cuv_plane_row (&d->minuend, y), *b = cuv_plane_row (&d->subtrahend, y);
  uint8_t *out = cuv_plane_row (&d->dst, y);
  const CuvSampleType from = d->minuend.type, to = d->dst.type;

  if (to.depth == CUV_F32) {
    ((float *) out)[i] = ((const float *) a)[i] - ((const float *) b)[i];
  } else if (i % CUV_MAX_INTERLEAVED == d->alpha_slot) {
    cuv_sample_set_integer (
        to, out, i, cuv_sample_get_integer (from, cuv_plane_row (&d->original, y), i));
  } else {
    const int64_t low = cuv_sample_lowest (to), high = cuv_sample_highest (to);
    const int64_t value =
        (int64_t) cuv_sample_get_integer (from, a, i) - cuv_sample_get_integer (from, b, i);

    cuv_sample_set_integer (to, out, i,
        (int32_t) (value < low ? low :
                value > high   ? high :
                                 value));
  }
}

void cuv_difference_gpu (CuvExecutor *executor, const CuvDifference *difference);

CUV_END_DECLS
