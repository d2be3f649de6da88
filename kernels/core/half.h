/* Conversion to and from the bits of an f16, for hosts that have no such type. */
#pragma once

#include "kernels/core/image.h"

#include <math.h>

CUV_INLINE float
cuv_half_to_float (uint16_t half)
{
  const int exponent = half >> 10 & 31, fraction = half & 1023;
  const float magnitude = exponent == 31 ?
      (fraction ? NAN : INFINITY) :
      ldexpf ((float) (exponent ? fraction + 1024 : 2 * fraction), exponent - 25);

  return half >> 15 ? -magnitude : magnitude;
}

/* Rounds half to even. A fraction that rounds up to 2 carries into the exponent by itself. */
CUV_INLINE uint16_t
cuv_half_from_double (double value)
{
  const int sign = copysign (1.0, value) < 0 ? 0x8000 : 0;
  int exponent;

  if (!(fabs (value) < 65520))
    return (uint16_t) (sign | (value == value ? 0x7c00 : 0x7e00));
  frexp (fmax (fabs (value), 0x1p-14), &exponent);
  return (uint16_t) (sign |
      ((exponent + 13) * 1024 + (int) rint (ldexp (fabs (value), 11 - exponent))));
}
