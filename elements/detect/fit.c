#include "elements/detect/fit.h"

/* In pixels. Within these limits, no step overflows. */
static const double LEAST_SIDE = 1e-6, FARTHEST = 1e9;

/* Keeps a quotient that is meant to be whole, such as 224 / (224 / 232), from being rounded down.
 */
static const double ROUNDING_ERROR = 1e-6;

/* Along one axis, @length pixels of the frame from @start on are resized to @resized pixels, which
 * begin at pixel @place of the @size that the item has. */
static CuvBatchAxis
axis_of (double start, double length, double resized, double place, int size)
{
  const double scale = length / resized;

  return (CuvBatchAxis){ scale, start - place * scale, (int) fmax (place, 0),
    (int) fmin (place + resized, size) };
}

void
cuv_fit_box (const CuvFit *fit, CuvBox box, double aspect, CuvBatchItem *item)
{
  const double shown_width = box.width * aspect;
  double width = fit->width, height = fit->height, left = 0, top = 0;

  item->x = item->y = (CuvBatchAxis){ 0 };
  if (!(box.width >= LEAST_SIDE && box.height >= LEAST_SIDE &&
          fabs (box.x) + box.width < FARTHEST && fabs (box.y) + box.height < FARTHEST))
    return;

  if (fit->kind == CUV_FIT_LETTERBOX) {
    const double zoom = fmin (width / shown_width, height / box.height);

    width = fmax (rint (shown_width * zoom), 1);
    height = fmax (rint (box.height * zoom), 1);
    left = floor ((fit->width - width) / 2);
    top = floor ((fit->height - height) / 2);
  } else if (fit->kind == CUV_FIT_CROP) {
    /* torchvision's Resize rounds the long side down, and its CenterCrop rounds half to even. */
    width = floor (width / fit->crop_fraction + ROUNDING_ERROR);
    height = floor (height / fit->crop_fraction + ROUNDING_ERROR);
    if (shown_width * height <= box.height * width)
      height = floor (width * box.height / shown_width + ROUNDING_ERROR);
    else
      width = floor (height * shown_width / box.height + ROUNDING_ERROR);
    left = -rint ((width - fit->width) / 2);
    top = -rint ((height - fit->height) / 2);
  }
  item->x = axis_of (box.x, box.width, width, left, fit->width);
  item->y = axis_of (box.y, box.height, height, top, fit->height);
}
