/* Keeping a picture's shape on the display, in a frame of another size. */
#pragma once

#include "elements/core/format.h"

typedef struct {
  CuvRect rect;
  int aspect_n, aspect_d; /* of a pixel */
} CuvPicture;

/* Replaces a side of @frame that is 0 by the one that suits its other side and its pixels. If both
 * are 0, the height is the picture's. Each such side is rounded to the nearest multiple of @unit
 * but 0, and may come out past CUV_MAX_SIZE. */
void cuv_picture_fill_in_size (const CuvPicture *picture, int unit, CuvFormat *frame);

/* Gives @frame the pixel aspect ratio with which the picture fills it. */
void cuv_picture_stretch_pixels (const CuvPicture *picture, CuvFormat *frame);

/* The largest place for it in the middle of @frame. If that may be interlaced, bars above and
 * below end and begin on even rows, so that both fields have the same bars. */
CuvRect cuv_picture_letterbox (const CuvPicture *picture, const CuvFormat *frame);
