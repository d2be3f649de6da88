#include "elements/geometry/picture.h"

#include <math.h>

/* Width over height. */
static double
shape_of (const CuvPicture *picture)
{
  return (double) picture->rect.width * picture->aspect_n /
      ((double) picture->rect.height * picture->aspect_d);
}

static int
to_side (double length)
{
  return (int) fmin (fmax (rint (length), 1), G_MAXINT);
}

void
cuv_picture_fill_in_size (const CuvPicture *picture, CuvFormat *frame)
{
  const double shape = shape_of (picture) * frame->aspect_d / frame->aspect_n;

  if (!frame->height)
    frame->height = frame->width ? to_side (frame->width / shape) : picture->rect.height;
  if (!frame->width)
    frame->width = to_side (frame->height * shape);
}

void
cuv_picture_stretch_pixels (const CuvPicture *picture, CuvFormat *frame)
{
  const double aspect = shape_of (picture) * frame->height / frame->width;
  int n, d;

  if (!gst_util_fraction_multiply (
          picture->rect.width, picture->rect.height, frame->height, frame->width, &n, &d) ||
      !gst_util_fraction_multiply (n, d, picture->aspect_n, picture->aspect_d, &n, &d))
    gst_util_double_to_fraction (CLAMP (aspect, 1.0 / G_MAXINT16, G_MAXINT16), &n, &d);
  frame->aspect_n = n;
  frame->aspect_d = d;
}

CuvRect
cuv_picture_letterbox (const CuvPicture *picture, const CuvFormat *frame)
{
  const int width = frame->width, height = frame->height;
  const double shape = shape_of (picture) * frame->aspect_d / frame->aspect_n;
  const int across = cuv_min (to_side (height * shape), width),
            down = cuv_min (to_side (width / shape), height);

  return (CuvRect){ (width - across) / 2, (height - down) / 2, across, down };
}
