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
to_side (double length, int unit)
{
  return unit * (int) fmin (fmax (rint (length / unit), 1), floor ((double) G_MAXINT / unit));
}

void
cuv_picture_fill_in_size (const CuvPicture *picture, int unit, CuvFormat *frame)
{
  const double shape = shape_of (picture) * frame->aspect_d / frame->aspect_n;

  if (!frame->height)
    frame->height = to_side (frame->width ? frame->width / shape : picture->rect.height, unit);
  if (!frame->width)
    frame->width = to_side (frame->height * shape, unit);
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
  const int rows = frame->interlace == GST_VIDEO_INTERLACE_MODE_PROGRESSIVE ? 1 : 2;
  const int across = cuv_min (to_side (height * shape, 1), width);
  const int down = to_side (width / shape, 1) >= height ?
      height :
      cuv_min (to_side (width / shape, rows), height);

  return (CuvRect){ (width - across) / 2, (height - down) / 2 / rows * rows, across, down };
}
