/* Conversion between images and DLPack tensors. This code uses neither Python nor CUDA. */
#pragma once

#include "elements/core/format.h"
#include "kernels/core/strided.h"
#include "python/native/dlpack.h"
#include "python/native/sample.h"

enum { CUV_FRAME_AXES = 3, CUV_MAX_AXES = 1 + CUV_FRAME_AXES, CUV_ALL_PLANES = -1 };

typedef struct {
  int64_t shape[CUV_MAX_AXES], strides[CUV_MAX_AXES];
} CuvAxes;

/* Fills in @tensor, except for its device, to describe one @plane of @image or CUV_ALL_PLANES.
 * Unless @batch is CUV_NO_BATCH, @image is the first of so many. The tensor's shape and strides
 * point into @axes, which must outlive it. A batch gets a leading axis.
 */
gboolean cuv_tensor_from_image (DLTensor *tensor, CuvAxes *axes, const CuvFormat *format,
    const CuvImage *image, int plane, int batch, GError **error);

/* Makes @image a view of @tensor, and returns the image's caps. These are the caps in @wish, with
 * any field that they leave open taken from the tensor. @wish may be NULL. */
GstCaps *cuv_tensor_to_image (
    const DLTensor *tensor, const GstCaps *wish, CuvImage *image, GError **error);

/* The matrices in a tensor: one, or with four axes a batch. */
typedef struct {
  CuvFormat format;
  gboolean is_batch;
  int count;
  ptrdiff_t spacing;  /* the bytes from one to the next */
  CuvStrided samples; /* of the first */
} CuvTensorItems;

/* Takes any strides, and bool and int64 too. All samples lie from @start up to @end. */
gboolean cuv_tensor_to_items (const DLTensor *tensor, CuvTensorItems *items, const uint8_t **start,
    const uint8_t **end, GError **error);
