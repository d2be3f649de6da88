/* Ordered dither, which hides the bands that rounding to fewer bits leaves in smooth areas. */
#pragma once

#include "kernels/core/image.h"

/* What to add to the sample at (@x, @y) of a plane before it is rounded: between -0.5 and 0.5, by
 * Bayer's 8×8 matrix. The mean is 0, and a whole number stays as it is. */
CUV_INLINE float
cuv_dither_offset (int x, int y)
{
  const int mixed = x ^ y;
  const int rank = (mixed & 1) << 5 | (y & 1) << 4 | (mixed & 2) << 2 | (y & 2) << 1 |
      (mixed & 4) >> 1 | (y & 4) >> 2;

  return ((float) rank - 31.5F) / 64;
}
