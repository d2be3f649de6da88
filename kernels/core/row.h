/* Whole rows as doubles, which is how CPU paths serve every sample type with one loop. */
#pragma once

#include "kernels/core/image.h"

#include <string.h>

/* Marks a function whose loops gain from wider vectors. FMA stays off, so that every processor
 * gives the same result. */
#if !defined(__x86_64__) || defined(__clang__) || defined(__SANITIZE_THREAD__)
#define CUV_VECTORIZED
#elif __GNUC__ >= 12
#define CUV_VECTORIZED __attribute__ ((target_clones ("arch=x86-64-v4", "avx2", "default")))
#else
#define CUV_VECTORIZED __attribute__ ((target_clones ("avx2", "default")))
#endif

/* Rounds half to even and saturates, for limits of 16 bits. NaN becomes @low. Added to 1.5 × 2^23,
 * a float's low bits are the nearest integer, and its bits grow with it. */
CUV_INLINE int32_t
cuv_round_within (float value, int32_t low, int32_t high)
{
  const uint32_t bits_of_zero = 0x4b400000;
  const float sum = value + 0x1.8p23F;
  uint32_t bits;

  memcpy (&bits, &sum, sizeof bits);
  return low + (cuv_min ((int32_t) (bits - bits_of_zero - low), high - low) & -(value > low));
}

/* These convert row @y of @plane to or from @values, which has width × slots numbers.
 * cuv_row_read() also accepts a view from cuv_image_channel(). */
void cuv_row_read (const CuvPlane *plane, int y, double *values);
void cuv_row_write (const CuvPlane *plane, int y, const double *values);

/* sum[i] += weight × values[i] */
void cuv_row_add (double *restrict sum, const double *restrict values, double weight, int count);
