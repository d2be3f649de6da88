/* Projective maps of the plane. */
#pragma once

#include "kernels/geometry/interpolate.h"

CUV_BEGIN_DECLS

typedef struct {
  double m[3][3];
} CuvHomography;

/* One row of the matrix times (x, y, 1). Near the horizon the terms cancel, so both backends must
 * round them alike. That is why no multiply-add is fused. */
CUV_INLINE double
cuv_homography_row (const double row[3], double x, double y)
{
#ifdef __CUDA_ARCH__
  return __dmul_rn (row[0], x) + __dmul_rn (row[1], y) + row[2];
#else
  return row[0] * x + row[1] * y + row[2];
#endif
}

CUV_INLINE CuvPoint
cuv_homography_apply (const CuvHomography *h, double x, double y)
{
  const double w = cuv_homography_row (h->m[2], x, y);
  const CuvPoint point = { cuv_homography_row (h->m[0], x, y) / w,
    cuv_homography_row (h->m[1], x, y) / w };

  return point;
}

/* The map that applies @first and then @second. */
CuvHomography cuv_homography_chain (const CuvHomography *first, const CuvHomography *second);

/* False if @h is singular. */
bool cuv_homography_invert (const CuvHomography *h, CuvHomography *inverse);

/* The pixels that @box touches once @h is applied, clipped to the largest possible frame. A box
 * that the horizon cuts has no bounds, and gives all of that frame. */
CuvRect cuv_homography_bounds (const CuvHomography *h, CuvRect box);

/* Turns anticlockwise on the screen and zooms, about @centre. */
CuvHomography cuv_homography_rotation (CuvPoint centre, double degrees, double zoom);

/* Whether any three of the 3 or 4 @points lie on a line. */
bool cuv_points_are_collinear (const CuvPoint *points, int count);

/* The affine map of 3 points or the perspective map of 4, of which no three are collinear. */
CuvHomography cuv_homography_between (const CuvPoint *from, const CuvPoint *to, int count);

CUV_END_DECLS
