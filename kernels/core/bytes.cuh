/* Arithmetic on 8-bit samples without conversion instructions, which run at an eighth of the rate.
 *
 * The bits of a small integer n are also the subnormal float n × 2^-149, and the GPU multiplies
 * subnormals at full speed. So a sum of as_tiny(sample) × (weight × WEIGHT_SCALE) is an ordinary
 * float, and scaling it back into the subnormals rounds it, half to even, to an integer's bits. */
#pragma once

#include <stdint.h>

constexpr float WEIGHT_SCALE = 0x1p100f;
constexpr float OFFSET_SCALE = 0x1p-49f; /* what a code value of 1 is in such a sum */

__device__ inline float
as_tiny (uint32_t sample)
{
  return __uint_as_float (sample);
}

/* Rounds such a scaled sum to an integer. A negative sum gives an unspecified negative integer. */
__device__ inline int
round_sum (float sum)
{
  return __float_as_int (sum * (1 / WEIGHT_SCALE));
}

__device__ inline uint32_t
byte_of (uint32_t word, int index)
{
  return __byte_perm (word, 0, 0x4440 + index);
}

/* Saturates four integers into the bytes of a word, the first lowest. */
__device__ inline uint32_t
pack_bytes (int a, int b, int c, int d)
{
  uint32_t high, word;

  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(high) : "r"(d), "r"(c));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(b), "r"(a), "r"(high));
  return word;
}

/* Four adjacent pixels of C bytes. */
template <int C> struct alignas (C == 3 ? 4 : 4 * C) Quad {
  uint32_t word[C];

  __device__ uint32_t sample (int pixel, int slot) const
  {
    return byte_of (word[(pixel * C + slot) / 4], (pixel * C + slot) % 4);
  }
};
