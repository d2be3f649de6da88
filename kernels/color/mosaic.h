/* The bilinear demosaic of one pixel. */
#pragma once

#include "kernels/color/model.h"

enum { CUV_DEMOSAIC_UNIT = 4 };

CUV_INLINE bool
cuv_mosaic_row_has_red (CuvMosaic mosaic, int y)
{
  return (y & 1) == (mosaic == CUV_MOSAIC_BGGR || mosaic == CUV_MOSAIC_GBRG);
}

CUV_INLINE bool
cuv_mosaic_is_green (CuvMosaic mosaic, int x, int y)
{
  return ((x ^ y) & 1) != (mosaic >= CUV_MOSAIC_GRBG);
}

/* The index to read for @i. Mirroring lands on a sample of the same colour. */
CUV_INLINE int
cuv_mosaic_index (int i, int size)
{
  const int along = cuv_max (i, -i);

  return cuv_max (cuv_min (along, 2 * size - 2 - along), 0);
}

/* A pixel's RGB × CUV_DEMOSAIC_UNIT, from its @own sample and the sums of its neighbours: the two
 * beside it, the two above and below, and the four at its corners. */
CUV_INLINE CuvColor
cuv_demosaic (bool green, bool red_row, float own, float across, float down, float corners)
{
  const float of_row = green ? 2 * across : 4 * own, of_next_row = green ? 2 * down : corners;

  return cuv_color (red_row ? of_row : of_next_row, green ? 4 * own : across + down,
      red_row ? of_next_row : of_row);
}
