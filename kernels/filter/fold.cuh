/* cuv_border_index() by repeated mirroring or shifting, which needs few registers and no division.
 * The constant border repeats the edge, so that every index can be loaded. */
#pragma once

#include "kernels/core/border.h"

struct Fold {
  int size, sign, below, above;

  static Fold of (CuvBorderMode mode, int size)
  {
    if (mode == CUV_BORDER_WRAP)
      return { size, 1, size, -size };
    if (mode == CUV_BORDER_REFLECT)
      return { size, -1, -1, 2 * size - 1 };
    if (mode == CUV_BORDER_REFLECT101 && size > 1)
      return { size, -1, 0, 2 * size - 2 };
    return { size, 0, 0, size - 1 };
  }

  __device__ bool holds (int i) const { return (unsigned) i < (unsigned) size; }

  __device__ int operator() (int i) const
  {
    while (!holds (i))
      i = sign * i + (i < 0 ? below : above);
    return i;
  }
};
