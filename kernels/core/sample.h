/* Reads and writes sample @i of a plain row as a code value, for a type known only at run time. */
#pragma once

#include "kernels/core/image.h"

#include <math.h>

CUV_INLINE int32_t
cuv_sample_lowest (CuvSampleType type)
{
  return type.depth == CUV_S16 ? INT16_MIN : type.depth == CUV_S32 ? INT32_MIN : 0;
}

CUV_INLINE int32_t
cuv_sample_highest (CuvSampleType type)
{
  return type.depth == CUV_S16 ? INT16_MAX :
      type.depth == CUV_S32    ? INT32_MAX :
                                 (1 << type.bits) - 1;
}

CUV_INLINE int32_t
cuv_sample_get_integer (CuvSampleType type, const uint8_t *row, int i)
{
  switch (type.depth) {
  case CUV_U8:
    return row[i];
  case CUV_U16:
    return ((const uint16_t *) row)[i] >> type.shift;
  case CUV_S16:
    return ((const int16_t *) row)[i];
  default:
    return ((const int32_t *) row)[i];
  }
}

CUV_INLINE void
cuv_sample_set_integer (CuvSampleType type, uint8_t *row, int i, int32_t value)
{
  switch (type.depth) {
  case CUV_U8:
    row[i] = (uint8_t) value;
    break;
  case CUV_U16:
    ((uint16_t *) row)[i] = (uint16_t) (value << type.shift);
    break;
  case CUV_S16:
    ((int16_t *) row)[i] = (int16_t) value;
    break;
  default:
    ((int32_t *) row)[i] = value;
  }
}

CUV_INLINE bool
cuv_depth_is_float (CuvDepth depth)
{
  return depth >= CUV_F16;
}

CUV_INLINE double
cuv_sample_get (CuvSampleType type, const uint8_t *row, int i)
{
  if (type.depth == CUV_F64)
    return ((const double *) row)[i];
  if (type.depth == CUV_F32)
    return ((const float *) row)[i];
  return cuv_sample_get_integer (type, row, i);
}

/* Integers round half to even and saturate, and NaN becomes 0. */
CUV_INLINE void
cuv_sample_set (CuvSampleType type, uint8_t *row, int i, double value)
{
  if (type.depth == CUV_F64) {
    ((double *) row)[i] = value;
  } else if (type.depth == CUV_F32) {
    ((float *) row)[i] = (float) value;
  } else {
    const double low = cuv_sample_lowest (type), high = cuv_sample_highest (type);

    value = value == value ? value : 0;
    value = value > low ? value : low;
    value = value < high ? value : high;
    cuv_sample_set_integer (type, row, i, (int32_t) rint (value));
  }
}

/* For any depth but f16 and f64. */
CUV_INLINE float
cuv_sample_get_float (CuvSampleType type, const uint8_t *row, int i)
{
  return type.depth == CUV_F32 ? ((const float *) row)[i] :
                                 (float) cuv_sample_get_integer (type, row, i);
}

#ifdef __CUDACC__
/* cuv_sample_get() and cuv_sample_set() in float or double. Most cards are slow at double, so it is
 * used only for s32 and f64. */
template <class Real>
__device__ inline Real
load_sample (CuvSampleType type, const uint8_t *row, int i)
{
  if constexpr (sizeof (Real) == sizeof (double))
    return cuv_sample_get (type, row, i);
  else
    return cuv_sample_get_float (type, row, i);
}

template <class Real>
__device__ inline void
store_sample (CuvSampleType type, uint8_t *row, int i, Real value)
{
  if constexpr (sizeof (Real) == sizeof (double))
    cuv_sample_set (type, row, i, value);
  else if (type.depth == CUV_F32)
    ((float *) row)[i] = value;
  else
    cuv_sample_set_integer (type, row, i,
        cuv_clamp (__float2int_rn (value), cuv_sample_lowest (type), cuv_sample_highest (type)));
}
#endif
