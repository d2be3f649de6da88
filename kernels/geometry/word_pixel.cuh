/* Pixels of up to four bytes, each held in a register. */
#pragma once

#include "kernels/core/bytes.cuh"
#include "kernels/core/image.h"

#include <type_traits>

/* C samples of type T. */
template <class T, int C> struct WordPixel {
  static constexpr int SLOTS = C, BYTES = C * sizeof (T);
  static constexpr bool IS_BYTES = sizeof (T) == 1, IS_FLOAT = std::is_same_v<T, float>;
  static constexpr float UNIT_WEIGHT = IS_FLOAT ? 1 : WEIGHT_SCALE;
  using Word =
      std::conditional_t<BYTES == 4, uint32_t, std::conditional_t<BYTES == 2, uint16_t, uint8_t>>;

  /* The other kind of plane that a frame with these pixels may have, as NV12 does. */
  using Luma = WordPixel<T, C == 2 ? 1 : C>;

  /* Any word of a row, as samples. */
  using Full = WordPixel<T, 4 / sizeof (T)>;

  __device__ static uint32_t load (const uint8_t *at)
  {
    if constexpr (BYTES == 3)
      return at[0] | at[1] << 8 | at[2] << 16;
    else
      return *(const Word *) at;
  }

  __device__ static void store (uint8_t *at, uint32_t word)
  {
    if constexpr (BYTES == 3)
      at[0] = word, at[1] = word >> 8, at[2] = word >> 16;
    else
      *(Word *) at = word;
  }

  /* One sample of @word, scaled so that it can be multiplied by weights that sum to UNIT_WEIGHT. */
  __device__ static float sample (uint32_t word, int slot, CuvSampleType type)
  {
    if constexpr (IS_FLOAT)
      return __uint_as_float (word);
    else if constexpr (IS_BYTES)
      return as_tiny (C == 1 ? word : byte_of (word, slot));
    else
      return as_tiny ((slot ? word >> 16 : word & 0xffff) >> type.shift);
  }

  /* Rounds and saturates sums of such products. */
  __device__ static uint32_t pack (const float (&sums)[C], CuvSampleType type)
  {
    const int highest = IS_FLOAT ? 0 : (1 << type.bits) - 1;
    int value[4] = {};

#pragma unroll
    for (int slot = 0; slot < C; slot++)
      value[slot] = round_sum (sums[slot]);
    if constexpr (IS_FLOAT)
      return __float_as_uint (sums[0]);
    else if constexpr (IS_BYTES)
      return pack_bytes (value[0], value[1], value[2], value[3]);
    else
      return (cuv_clamp (value[0], 0, highest) | (uint32_t) cuv_clamp (value[1], 0, highest) << 16)
          << type.shift;
  }
};

inline bool
fits_in_word (const CuvPlane &plane)
{
  return cuv_plane_pixel_bytes (&plane) <= (int) sizeof (uint32_t);
}

/* Calls @body with the WordPixel type for @plane's frame. That type and its Luma type together
 * cover every plane of the frame. */
template <class Body>
void
dispatch_words (const CuvPlane &plane, Body body)
{
  const int size = cuv_depth_size (plane.type.depth);

  if (size == 4)
    body (WordPixel<float, 1> ());
  else if (size == 2)
    body (WordPixel<uint16_t, 2> ());
  else if (plane.slots <= 2)
    body (WordPixel<uint8_t, 2> ());
  else if (plane.slots == 3)
    body (WordPixel<uint8_t, 3> ());
  else
    body (WordPixel<uint8_t, 4> ());
}
