/* What segmentation works on: a picture, which is one plane of 8-bit RGBA whose alpha is ignored,
 * and seeds, a plane of u8 that says what is known of each pixel. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* A seed between the two ends is the chance of foreground. A label is one of the ends. */
enum { CUV_BACKGROUND = 0, CUV_UNKNOWN = 128, CUV_FOREGROUND = 255 };

enum { CUV_COLORS = 3 };

typedef struct __attribute__ ((aligned (4))) {
  uint8_t color[CUV_COLORS], alpha;
} CuvPixel;

CUV_INLINE CuvPixel *
cuv_pixel_at (const CuvPlane *picture, int x, int y)
{
  return (CuvPixel *) cuv_plane_row (picture, y) + x;
}

/* The square of the distance between two colours. */
CUV_INLINE int
cuv_contrast (CuvPixel a, CuvPixel b)
{
  int sum = 0;

  for (int c = 0; c < CUV_COLORS; c++)
    sum += (a.color[c] - b.color[c]) * (a.color[c] - b.color[c]);
  return sum;
}

/* The arc that stands for pair @i of opposite ones: right, bottom, bottom-left, bottom-right. */
CUV_INLINE int
cuv_forward_arc (int i)
{
  return i < 2 ? 2 * i + 1 : i + 4;
}

/* The alpha of the picture that is remembered from the frame before. */
enum { CUV_WAS_FOREGROUND = 1 << 0, CUV_WAS_RULED_OUT = 1 << 1 };

CUV_END_DECLS
