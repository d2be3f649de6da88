/* Projective maps of the plane. */
#pragma once

#include "kernels/geometry/interpolate.h"

CUV_BEGIN_DECLS

typedef struct {
  double m[3][3];
} CuvHomography;

CUV_INLINE CuvPoint
cuv_homography_apply (const CuvHomography *h, double x, double y)
{
  const double w = h->m[2][0] * x + h->m[2][1] * y + h->m[2][2];
  const CuvPoint point = { (h->m[0][0] * x + h->m[0][1] * y + h->m[0][2]) / w,
    (h->m[1][0] * x + h->m[1][1] * y + h->m[1][2]) / w };

  return point;
}

/* @first, and then @second. */
CuvHomography cuv_homography_chain (const CuvHomography *first, const CuvHomography *second);

/* False if @h is singular. */
bool cuv_homography_invert (const CuvHomography *h, CuvHomography *inverse);

/* The pixels that the image of @box touches, within the largest frame. A box that the horizon cuts
 * has no bounds, and gives all of that frame. */
CuvRect cuv_homography_bounds (const CuvHomography *h, CuvRect box);

/* Turns anticlockwise on the screen and zooms, about @centre. */
CuvHomography cuv_homography_rotation (CuvPoint centre, double degrees, double zoom);

/* Whether any three of the 3 or 4 @points lie on a line. */
bool cuv_points_are_collinear (const CuvPoint *points, int count);

/* The affine map of 3 points or the perspective map of 4, of which no three are collinear. */
CuvHomography cuv_homography_between (const CuvPoint *from, const CuvPoint *to, int count);

CUV_END_DECLS
