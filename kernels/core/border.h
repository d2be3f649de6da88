/* Border modes: what a filter reads outside the frame. */
#pragma once

#include "kernels/core/image.h"

typedef enum {
  CUV_BORDER_REFLECT101, /* cb|abcd|cb */
  CUV_BORDER_REPLICATE,  /* aa|abcd|dd */
  CUV_BORDER_REFLECT,    /* ba|abcd|dc */
  CUV_BORDER_WRAP,       /* cd|abcd|ab */
  CUV_BORDER_CONSTANT,   /* vv|abcd|vv, where v is the border's value */
} CuvBorderMode;

typedef struct {
  CuvBorderMode mode;
  double value[CUV_MAX_CHANNELS]; /* each channel's constant, which its type must hold */
} CuvBorder;

/* A CuvBorder for one plane, with its values in the order of the plane's slots. */
typedef struct {
  CuvBorderMode mode;
  double value[CUV_MAX_INTERLEAVED]; /* for each slot */
} CuvPlaneBorder;

CUV_INLINE CuvPlaneBorder
cuv_plane_border (const CuvBorder *border, const CuvPlane *plane)
{
  CuvPlaneBorder result = { border->mode, { 0 } };

  for (int slot = 0; slot < plane->slots; slot++)
    result.value[slot] =
        plane->channel[slot] == CUV_PADDING ? UINT8_MAX : border->value[plane->channel[slot]];
  return result;
}

/* The index in [0, size) to read for position @i, or -1 if the border's constant applies. */
CUV_INLINE int
cuv_border_index (CuvBorderMode mode, int i, int size)
{
  if ((unsigned) i < (unsigned) size)
    return i;
  if (mode == CUV_BORDER_CONSTANT)
    return -1;
  if (mode == CUV_BORDER_REPLICATE || size == 1)
    return cuv_clamp (i, 0, size - 1);

  const int repeats_edge = mode == CUV_BORDER_REFLECT;
  const int period = mode == CUV_BORDER_WRAP ? size : 2 * (size - 1 + repeats_edge);

  i %= period;
  i += i < 0 ? period : 0;
  return i < size ? i : period - repeats_edge - i;
}
