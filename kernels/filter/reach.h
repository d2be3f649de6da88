/* Shortening a filter that is longer than the frame.
 *
 * A tap that lies a whole frame or more from its pixel reads the border, wherever the pixel is.
 * Some nearer tap then always reads the same sample, and can take over the far tap's weight. */
#pragma once

#include "kernels/core/border.h"

/* The offset within ±@reach that reads the same sample as @offset does, for each pixel of an axis
 * of @size pixels. @reach is at least @size. */
CUV_INLINE int
cuv_offset_within_reach (CuvBorderMode mode, int size, int reach, int offset)
{
  const int excess = cuv_max (offset, -offset) - reach;

  if (excess <= 0)
    return offset;
  if (mode == CUV_BORDER_CONSTANT || mode == CUV_BORDER_REPLICATE || size <= 1)
    return cuv_clamp (offset, -reach, reach);

  const int period = mode == CUV_BORDER_WRAP ? size : 2 * (size - (mode == CUV_BORDER_REFLECT101));
  return offset + (offset < 0 ? 1 : -1) * cuv_ceil_div (excess, period) * period;
}
