/* Arithmetic that both backends share. A formula may be written once with the type Real, which is
 * double in C, and float or double in CUDA. A CUV_FORMULA is a template in CUDA, so it must stand
 * outside CUV_BEGIN_DECLS. */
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

/* The maximum and the minimum. On the CPU, fmaxf() and fminf() would not vectorise. A NaN in @a
 * gives @b. */
CUV_INLINE float
cuv_greater (float a, float b)
{
#ifdef __CUDA_ARCH__
  return fmaxf (a, b);
#else
  return a > b ? a : b;
#endif
}

CUV_INLINE float
cuv_lesser (float a, float b)
{
#ifdef __CUDA_ARCH__
  return fminf (a, b);
#else
  return a < b ? a : b;
#endif
}

/* Rounds a number below 2^22. */
CUV_INLINE float
cuv_nearest (float value)
{
  return value + 0x1.8p23F - 0x1.8p23F;
}

/* Clips to between 0 and 1. NaN becomes 0. */
CUV_INLINE float
cuv_saturate (float value)
{
#ifdef __CUDA_ARCH__
  return __saturatef (value);
#else
  return cuv_lesser (cuv_greater (value, 0), 1);
#endif
}
