#pragma once

#include "kernels/core/sample.h"

/* The first sample of a slot, unless it is one that should not take part. */
CUV_INLINE double
cuv_pivot (const CuvPlane *plane, const CuvPlane *weights, int slot)
{
  const double first = cuv_sample_get (plane->type, plane->data, slot);

  return isfinite (first) && (!weights->data || weights->data[0]) ? first : 0;
}
