/* Where a box of a frame lies in an item of a batch. */
#pragma once

#include "elements/core/region.h"
#include "kernels/detect/batch.h"

typedef enum { CUV_FIT_STRETCH, CUV_FIT_LETTERBOX, CUV_FIT_CROP } CuvFitKind;

typedef struct {
  CuvFitKind kind;
  int width, height;    /* of the item */
  double crop_fraction; /* how much of the resized picture's short side a crop keeps */
} CuvFit;

/* Sets the axes of @item so that it shows @box of a frame whose pixels are @aspect times as wide as
 * they are high. They are all zeros for a box that is empty or not finite. */
void cuv_fit_box (const CuvFit *fit, CuvBox box, double aspect, CuvBatchItem *item);
