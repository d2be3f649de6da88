/* Lets a formula be written once with the type Real, which is double in C, and float or double in
 * CUDA. A CUV_FORMULA is a template in CUDA, so it must stand outside CUV_BEGIN_DECLS. */
#pragma once

#include "kernels/core/image.h"

#include <math.h>

#ifdef __CUDACC__
#define CUV_FORMULA template <class Real> CUV_INLINE
#else
typedef double Real;
#define CUV_FORMULA CUV_INLINE
#endif

/* 1 / @value, to within two units in the last place, for a number of moderate size. */
CUV_FORMULA Real
cuv_reciprocal (Real value)
{
#ifdef __CUDA_ARCH__
  if (sizeof (Real) == sizeof (float)) {
    float inverse;

    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"((float) value));
    return inverse;
  }
#endif
  return 1 / value;
}
