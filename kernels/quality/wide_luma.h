/* Luma as VIF and motion read it. Samples of every depth are moved to the top of 16 bits, so that
 * one arithmetic serves them all, and the picture is mirrored about its outermost samples. */
#pragma once

#include "kernels/core/image.h"

enum { CUV_WIDE_BITS = 16 };

CUV_INLINE uint32_t
cuv_widen (CuvSampleType type, uint32_t stored)
{
  const int spare_bits = CUV_WIDE_BITS - type.bits;

  return (stored << (spare_bits - type.shift)) & (UINT16_MAX >> spare_bits << spare_bits);
}

/* The same for both halves of a word. */
CUV_INLINE uint32_t
cuv_widen_pair (CuvSampleType type, uint32_t stored)
{
  return (stored << (CUV_WIDE_BITS - type.bits - type.shift)) &
      cuv_widen (type, UINT16_MAX) * 0x10001;
}

/* @is_bytes says whether the type is u8. A loop that is given a constant for it vectorises. */
CUV_INLINE uint32_t
cuv_wide_sample (CuvSampleType type, bool is_bytes, const uint8_t *row, int x)
{
  return is_bytes ? (uint32_t) row[x] << 8 : cuv_widen (type, ((const uint16_t *) row)[x]);
}

/* As CUV_BORDER_REFLECT101 for one reflection. Beyond that it gives some index in the picture. */
CUV_INLINE int
cuv_mirror_once (int i, int size)
{
  const int ahead = cuv_max (i, -i);

  return cuv_max (cuv_min (ahead, 2 * size - 2 - ahead), 0);
}
