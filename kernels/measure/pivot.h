#pragma once

#include "kernels/core/sample.h"

/* The pivot that is subtracted from a slot's samples before they are summed: see CuvMoments. It is
 * the slot's first sample, or 0 if that sample is not finite or not selected. */
CUV_INLINE double
cuv_pivot (const CuvPlane *plane, const CuvPlane *weights, int slot)
{
  const double first = cuv_sample_get (plane->type, plane->data, slot);

  return isfinite (first) && (!weights->data || weights->data[0]) ? first : 0;
}
