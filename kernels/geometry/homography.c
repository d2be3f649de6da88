#include "kernels/geometry/homography.h"

#include <glib.h>
#include <math.h>

/* A sum this much smaller than its terms is what rounding left of zero. */
static const double CANCELLED = 1e-12;

CuvHomography
cuv_homography_chain (const CuvHomography *first, const CuvHomography *second)
{
  CuvHomography product = { { { 0 } } };

  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 3; column++)
      for (int k = 0; k < 3; k++)
        product.m[row][column] += second->m[row][k] * first->m[k][column];
  return product;
}

/* The inverse times the determinant, which is the same map. */
static CuvHomography
adjugate (const CuvHomography *h)
{
  CuvHomography result;

  for (int i = 0; i < 3; i++) {
    const double *a = h->m[(i + 1) % 3], *b = h->m[(i + 2) % 3];

    for (int j = 0; j < 3; j++)
      result.m[j][i] = a[(j + 1) % 3] * b[(j + 2) % 3] - a[(j + 2) % 3] * b[(j + 1) % 3];
  }
  return result;
}

bool
cuv_homography_invert (const CuvHomography *h, CuvHomography *inverse)
{
  const CuvHomography scaled = adjugate (h);
  double determinant = 0, magnitude = 0;

  for (int j = 0; j < 3; j++) {
    const int next = (j + 1) % 3, last = (j + 2) % 3;

    determinant += h->m[0][j] * scaled.m[j][0];
    magnitude += fabs (h->m[0][j]) *
        (fabs (h->m[1][next] * h->m[2][last]) + fabs (h->m[1][last] * h->m[2][next]));
  }

  bool regular = fabs (determinant) > CANCELLED * magnitude;
  for (int i = 0; i < 9; i++) {
    inverse->m[i / 3][i % 3] = scaled.m[i / 3][i % 3] / determinant;
    regular &= isfinite (inverse->m[i / 3][i % 3]) != 0;
  }
  return regular;
}

CuvRect
cuv_homography_bounds (const CuvHomography *h, CuvRect box)
{
  const double slack = 1e-6;
  CuvPoint low = { INFINITY, INFINITY }, high = { -INFINITY, -INFINITY };
  int in_front = 0;

  for (int corner = 0; corner < 4; corner++) {
    const double x = box.x - 0.5 + (corner % 2 ? box.width : 0),
                 y = box.y - 0.5 + (corner > 1 ? box.height : 0);
    const CuvPoint to = cuv_homography_apply (h, x, y);

    in_front += h->m[2][0] * x + h->m[2][1] * y + h->m[2][2] > 0;
    low = (CuvPoint){ fmin (low.x, to.x + 0.5 + slack), fmin (low.y, to.y + 0.5 + slack) };
    high = (CuvPoint){ fmax (high.x, to.x + 0.5 - slack), fmax (high.y, to.y + 0.5 - slack) };
  }
  if (in_front % 4)
    return (CuvRect){ 0, 0, CUV_MAX_SIZE, CUV_MAX_SIZE };
  return cuv_rect_covering (low.x, low.y, high.x, high.y);
}

CuvHomography
cuv_homography_rotation (CuvPoint centre, double degrees, double zoom)
{
  const double radians = fmod (degrees, 360) * G_PI / 180;
  const bool quarter_turns = fmod (degrees, 90) == 0;
  const double c = zoom * (quarter_turns ? rint (cos (radians)) : cos (radians));
  const double s = zoom * (quarter_turns ? rint (sin (radians)) : sin (radians));

  return (CuvHomography){ {
      { c, s, (1 - c) * centre.x - s * centre.y },
      { -s, c, s * centre.x + (1 - c) * centre.y },
      { 0, 0, 1 },
  } };
}

bool
cuv_points_are_collinear (const CuvPoint *points, int count)
{
  for (int i = 0; i < count; i++) {
    const CuvPoint a = points[i], b = points[(i + 1) % count], c = points[(i + 2) % count];
    const double one = (b.x - a.x) * (c.y - a.y), other = (b.y - a.y) * (c.x - a.x);

    if (!(fabs (one - other) > CANCELLED * (fabs (one) + fabs (other))))
      return true;
  }
  return false;
}

/* Takes the three unit vectors to the first three points, and their sum to a fourth. */
static CuvHomography
from_basis (const CuvPoint *p, int count)
{
  CuvHomography h = { { { p[0].x, p[1].x, p[2].x }, { p[0].y, p[1].y, p[2].y }, { 1, 1, 1 } } };
  const CuvHomography back = adjugate (&h);

  for (int column = 0; count == 4 && column < 3; column++)
    for (int row = 0; row < 3; row++)
      h.m[row][column] *=
          back.m[column][0] * p[3].x + back.m[column][1] * p[3].y + back.m[column][2];
  return h;
}

CuvHomography
cuv_homography_between (const CuvPoint *from, const CuvPoint *to, int count)
{
  const CuvHomography source = from_basis (from, count), target = from_basis (to, count);
  const CuvHomography to_basis = adjugate (&source);

  return cuv_homography_chain (&to_basis, &target);
}
