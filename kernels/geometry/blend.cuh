/* Interpolation of pixels that fit in a word, with no double. */
#pragma once

#include "kernels/core/launch.cuh"
#include "kernels/geometry/interpolate.h"
#include "kernels/geometry/word_pixel.cuh"

inline bool
blends_as_word (const CuvPlane &plane)
{
  const CuvDepth depth = plane.type.depth;

  return fits_in_word (plane) && (depth == CUV_U8 || depth == CUV_U16 || depth == CUV_F32);
}

/* Whether a float is too coarse for the samples of @plane. */
inline bool
needs_double (const CuvPlane &plane)
{
  return plane.type.depth == CUV_S32 || plane.type.depth == CUV_F64;
}

/* Calls @body with @method as a constant. One kernel for all three would take 180 registers. */
template <class Body>
void
dispatch_method (CuvMethod method, Body body)
{
  dispatch<CUV_METHOD_BILINEAR, CUV_METHOD_NEAREST, CUV_METHOD_BICUBIC> (method, body);
}

/* Two 15-bit weights times two bytes is one instruction. The weights sum to exactly 1. */
template <int C>
__device__ uint32_t
blend_bytes (const uint32_t (&taps)[2][2], float fx, float fy)
{
  constexpr uint32_t ONE = 1 << 15;
  constexpr float TO_FIXED = 0x1p-134f; /* ONE as a subnormal */
  /* A position of -0 has a fraction of -0, whose sign would be taken for a digit. */
  const uint32_t right = __float_as_uint (fabsf (fx) * TO_FIXED),
                 lower = __float_as_uint (fabsf (fy) * TO_FIXED);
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
  return pack_bytes (value[0], value[1], value[2], value[3]);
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
  } else if constexpr (N == 2 && Pixel::BYTES == 1) {
    const float right = fx * WEIGHT_SCALE, left = WEIGHT_SCALE - right;
    const float above = left * as_tiny (taps[0][0]) + right * as_tiny (taps[0][1]),
                below = left * as_tiny (taps[1][0]) + right * as_tiny (taps[1][1]);

    return round_sum (fmaf (fy, below - above, above));
  } else if constexpr (N == 2 && Pixel::IS_BYTES) {
    return blend_bytes<Pixel::SLOTS> (taps, fx, fy);
  } else {
    float across[N], down[N], sums[Pixel::SLOTS] = {};

    weigh_axis (fx, Pixel::UNIT_WEIGHT, across);
    weigh_axis (fy, 1, down);
#pragma unroll
    for (int slot = 0; slot < Pixel::SLOTS; slot++) {
#pragma unroll
      for (int j = 0; j < N; j++) {
        float line = 0;

#pragma unroll
        for (int i = 0; i < N; i++)
          line += across[i] * Pixel::sample (taps[j][i], slot, type);
        sums[slot] += down[j] * line;
      }
    }
    return Pixel::pack (sums, type);
  }
}

/* The same among the taps from @corner on, in global or shared memory. */
template <class Pixel, int N, class Stride>
__device__ uint32_t
blend_from (const uint8_t *corner, Stride stride, float fx, float fy, CuvSampleType type)
{
  uint32_t taps[N][N];

#pragma unroll
  for (int t = 0; t < N * N; t++)
    taps[t / N][t % N] = Pixel::load (corner + t / N * stride + t % N * Pixel::BYTES);
  return blend<Pixel> (taps, fx, fy, type);
}
