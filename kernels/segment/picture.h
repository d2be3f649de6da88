/* What segmentation works on: a picture, which is one plane of 8-bit RGBA whose alpha is ignored,
 * and seeds, a plane of u8 that says what is known of each pixel. */
#pragma once

#include "kernels/core/copy.h"

CUV_BEGIN_DECLS

/* A seed of 0 or 255 is certain, and a seed in between is the probability of foreground. A label,
 * which is the result of a cut, is always 0 or 255. */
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

CUV_INLINE bool
cuv_seed_is_certain (int seed)
{
  return seed == CUV_BACKGROUND || seed == CUV_FOREGROUND;
}

static inline CuvImage
cuv_image_of (CuvPlane plane)
{
  const CuvImage image = { 1, plane.slots, false, { plane } };

  return image;
}

static inline void
cuv_copy_plane (CuvExecutor *executor, const CuvPlane *from, const CuvPlane *to)
{
  const CuvImage src = cuv_image_of (*from), dst = cuv_image_of (*to);

  cuv_copy (executor, &src, &dst);
}

/* A frame's picture and seeds, with the labels that its cut gave. The planes have no data if there
 * is no such frame. */
typedef struct {
  CuvPlane picture, seeds, labels;
} CuvPrecedent;

CUV_END_DECLS
