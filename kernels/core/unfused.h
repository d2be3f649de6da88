/* Float arithmetic that gives the same bits on both backends. */
#pragma once

#include "kernels/core/image.h"

/* A product that is rounded before it is added to anything. nvcc would otherwise fuse the two
 * steps, which the C compiler is told not to do. */
CUV_INLINE float
cuv_times (float a, float b)
{
#ifdef __CUDA_ARCH__
  return __fmul_rn (a, b);
#else
  return a * b;
#endif
}
