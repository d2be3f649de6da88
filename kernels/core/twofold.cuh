/* Numbers of about 48 bits as the sum of two floats, for cards that are slow at double. They have a
 * float's range, and an infinity becomes NaN, so their users keep double for extreme values. */
#pragma once

#include <stdint.h>

struct Twofold {
  float high, low;

  /* Adding a negative zero changes nothing, so the compiler leaves such additions out. */
  __host__ __device__ Twofold (float high = 0, float low = -0.f) : high (high), low (low) {}

  static Twofold nearest (double value)
  {
    return { (float) value, (float) (value - (float) value) };
  }

  /* Exact. */
  __device__ static Twofold sum (float a, float b)
  {
    const float high = __fadd_rn (a, b), from_b = high - a;

    return { high, __fsub_rn (a, high - from_b) + __fsub_rn (b, from_b) };
  }

  __device__ explicit operator double () const { return (double) high + low; }

  __device__ Twofold operator- () const { return { -high, -low }; }

  __device__ Twofold operator+ (const Twofold &other) const
  {
    const Twofold highs = sum (high, other.high);
    const float rest = highs.low + (low + other.low), rounded = highs.high + rest;

    return { rounded, rest - (rounded - highs.high) };
  }

  __device__ Twofold operator- (const Twofold &other) const { return *this + -other; }

  __device__ void operator+= (const Twofold &other) { *this = *this + other; }

  /* For results of sum() and of additions, whose high part is the nearest float. */
  __device__ bool operator> (const Twofold &other) const
  {
    return high > other.high || (high == other.high && low > other.low);
  }

  __device__ Twofold operator* (const Twofold &other) const
  {
    const float product = __fmul_rn (high, other.high);

    return { product,
      fmaf (high, other.low, fmaf (low, other.high, fmaf (high, other.high, -product))) };
  }

  __device__ Twofold operator/ (float divisor) const
  {
    const float share = __fdividef (1, divisor), quotient = __fmul_rn (high, share);

    return { quotient, (fmaf (-quotient, divisor, high) + low) * share };
  }
};

constexpr float MODERATE_LIMIT = 0x1p50f;

/* Whether @value is 0, or of a size at which floats hold its square and sums of such squares. */
__host__ __device__ inline bool
is_moderate (float value)
{
  return value == 0 || (fabsf (value) >= 0x1p-40f && fabsf (value) < MODERATE_LIMIT);
}
