/* cudatensor for a caller that has several frames, or boxes of its own. In each function,
 * @operation is one of cuv_tensor_element. */
#pragma once

#include "elements/run/operation.h"

extern const CuvElement cuv_tensor_element;

/* The views of a batch may differ in size and format, and be in any layout. Adjacent items of one
 * frame should point to the same view, so that the frame is read only once. */
typedef struct {
  const CuvView *view;
  const CuvBox *box; /* NULL for the whole frame. One that is empty or not finite gives `fill`. */
} CuvTensorItem;

/* A place in the frame is that in the item × scale + offset, where pixel corners are integers. */
typedef struct {
  double scale_x, scale_y, offset_x, offset_y;
} CuvTensorMap;

/* The format of one @item that is made from frames of @in, or refuses those. It depends on @in only
 * where `width` or `height` is 0. Its `batch` is 0. */
gboolean cuv_tensor_item_format (
    const CuvOperation *operation, const CuvFormat *in, CuvFormat *item, GError **error);

/* Whether `roi` or `roi-type` is set. If not, a frame gives one item, which shows all of it. */
gboolean cuv_tensor_selects_boxes (const CuvOperation *operation);

/* Appends to @boxes, an array of CuvBox, those of `roi` and then those of the @regions that
 * `roi-type` names, as yet without `roi-margin`. @regions may be NULL. */
void cuv_tensor_choose_boxes (const CuvOperation *operation, const GArray *regions, GArray *boxes);

/* Writes exactly @count dense items to @out, which is aligned to 16 bytes, and their @maps unless
 * that is NULL. All items have the format that the first one's frame gives. Boxes grow by
 * `roi-margin`. As with cuv_operation_run(), work on a GPU may still be queued on return, a failure
 * of the executor is left in the executor, and warnings are left in the operation. */
gboolean cuv_tensor_fill (CuvOperation *operation, CuvExecutor *executor,
    const CuvTensorItem *items, int count, uint8_t *out, CuvTensorMap *maps, GError **error);
