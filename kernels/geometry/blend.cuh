/* Interpolation of 8- and 10-bit pixels that fit in a word, with no double. */
#pragma once

#include "kernels/core/bytes.cuh"
#include "kernels/geometry/interpolate.h"

#include <type_traits>

/* C samples of type T. */
template <class T, int C> struct WordPixel {
  static constexpr int SLOTS = C, BYTES = C * sizeof (T);
  static constexpr bool IS_BYTES = sizeof (T) == 1;
  using Word =
      std::conditional_t<BYTES == 4, uint32_t, std::conditional_t<BYTES == 2, uint16_t, uint8_t>>;

  __device__ static uint32_t load (const uint8_t *at)
  {
    if constexpr (BYTES == 3)
      return __ldg (at) | __ldg (at + 1) << 8 | __ldg (at + 2) << 16;
    else
      return __ldg ((const Word *) at);
  }

  __device__ static void store (uint8_t *at, uint32_t word)
  {
    if constexpr (BYTES == 3)
      at[0] = word, at[1] = word >> 8, at[2] = word >> 16;
    else
      *(Word *) at = word;
  }

  __device__ static uint32_t sample (uint32_t word, int slot, CuvSampleType type)
  {
    if constexpr (IS_BYTES)
      return C == 1 ? word : byte_of (word, slot);
    else
      return (slot ? word >> 16 : word & 0xffff) >> type.shift;
  }

  __device__ static uint32_t pack (const int (&value)[4], CuvSampleType type)
  {
    if constexpr (IS_BYTES)
      return pack_bytes (value[0], value[1], value[2], value[3]);

    const int highest = (1 << type.bits) - 1;
    return (cuv_clamp (value[0], 0, highest) | cuv_clamp (value[1], 0, highest) << 16)
        << type.shift;
  }
};

/* Two 15-bit weights times two bytes is one instruction. The weights sum to exactly 1. */
template <int C>
__device__ uint32_t
blend_bytes (const uint32_t (&taps)[2][2], float fx, float fy)
{
  constexpr uint32_t ONE = 1 << 15;
  constexpr float TO_FIXED = 0x1p-134f; /* ONE as a subnormal */
  const uint32_t right = __float_as_uint (fx * TO_FIXED), lower = __float_as_uint (fy * TO_FIXED);
  const uint32_t both = (right * lower + ONE / 2) / ONE;
  const uint32_t upper_pair = (right - both) * 0xffff + ONE - lower,
                 lower_pair = both * 0xffff + lower;
  int value[4] = {};

#pragma unroll
  for (int slot = 0; slot < C; slot++) {
    const uint32_t pick = slot < 2 ? 0x5140 : 0x7362;
    const uint32_t above = __byte_perm (taps[0][0], taps[0][1], pick),
                   below = __byte_perm (taps[1][0], taps[1][1], pick);
    const uint32_t sum = slot % 2 ?
        __dp2a_hi (upper_pair, above, __dp2a_hi (lower_pair, below, 0u)) :
        __dp2a_lo (upper_pair, above, __dp2a_lo (lower_pair, below, 0u));

    value[slot] = __float_as_int (as_tiny (sum) * (1.f / ONE));
  }
  return C == 1 ? value[0] : pack_bytes (value[0], value[1], value[2], value[3]);
}

template <int N>
__device__ void
weigh_axis (float f, float scale, float (&weight)[N])
{
  if constexpr (N == 2) {
    weight[0] = scale - scale * f;
    weight[1] = scale * f;
  } else {
    weight[0] = scale * CUV_CUBIC_FAR (1 + f);
    weight[1] = scale * CUV_CUBIC_NEAR (f);
    weight[2] = scale * CUV_CUBIC_NEAR (1 - f);
    weight[3] = scale * CUV_CUBIC_FAR (2 - f);
  }
}

/* The pixel at the fraction (@fx, @fy) among N×N @taps. */
template <class Pixel, int N>
__device__ uint32_t
blend (const uint32_t (&taps)[N][N], float fx, float fy, CuvSampleType type)
{
  if constexpr (N == 1) {
    return taps[0][0];
  } else if constexpr (N == 2 && Pixel::IS_BYTES) {
    return blend_bytes<Pixel::SLOTS> (taps, fx, fy);
  } else {
    float across[N], down[N];
    int value[4] = {};

    weigh_axis (fx, WEIGHT_SCALE, across);
    weigh_axis (fy, 1, down);
#pragma unroll
    for (int slot = 0; slot < Pixel::SLOTS; slot++) {
      float sum = 0;

#pragma unroll
      for (int j = 0; j < N; j++) {
        float line = 0;

#pragma unroll
        for (int i = 0; i < N; i++)
          line += across[i] * as_tiny (Pixel::sample (taps[j][i], slot, type));
        sum += down[j] * line;
      }
      value[slot] = round_sum (sum);
    }
    return Pixel::pack (value, type);
  }
}
