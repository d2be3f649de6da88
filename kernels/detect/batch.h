/* A network's input: parts of frames, resampled, turned into RGB and normalised in one step. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/geometry/interpolate.h"
#include "kernels/geometry/window.h"

CUV_BEGIN_DECLS

enum { CUV_BATCH_CHANNELS = 3, CUV_BATCH_WHITE = 255 };

typedef enum { CUV_ORDER_RGB, CUV_ORDER_BGR, CUV_ORDER_GRAY } CuvChannelOrder;

/* What the items of a batch have in common. */
typedef struct {
  int width, height;
  CuvDepth depth; /* u8, f16 or f32 */
  CuvChannelOrder order;
  bool planar;
  CuvMethod method;
  bool antialias; /* widens bilinear and bicubic by the reduction */

  /* For each channel of an item: a sample is its colour, from 0 to 255, × gain + bias. */
  float gain[CUV_BATCH_CHANNELS], bias[CUV_BATCH_CHANNELS];
  float fill[CUV_BATCH_CHANNELS]; /* the colour where no picture is */
} CuvBatchParams;

/* The samples are u8, u16 or f32. The model is neither curved nor a mosaic. Alpha is ignored. */
typedef struct {
  CuvImage image;
  CuvColorModel model;
} CuvBatchFrame;

/* Where pixel corners are integers, the place p of an item shows the place p × scale + offset of
 * its frame. Both numbers are finite. */
typedef struct {
  double scale, offset;
  int first, end; /* the pixels of the item that may show the frame. Any others are filled. */
} CuvBatchAxis;

typedef struct {
  const CuvBatchFrame *frame;
  CuvBatchAxis x, y;
} CuvBatchItem;

/* Writes @count items, and then @spare ones of zeros, to @out, which is aligned to a sample, and
 * on the GPU to 16 bytes. The items lie end to end with no padding, and nothing else is written.
 *
 * Each channel of the frame is resampled at its own sites, and the result is turned into RGB or
 * grey and clipped to 0 to 255. A pixel whose centre lies outside the frame is filled. The methods
 * are those of cuv_resize(), but windows are cut at the edges of the frame, not at those of the
 * part that is shown. That is what Pillow does with the `box` of resize().
 *
 * Nothing is rounded to code values on the way. Colours are within 1/100 of the float64 formula,
 * except that the GPU takes frames of 8 bits through half floats, and is then within 1.
 *
 * On the GPU, items whose frames have the same kinds of planes share a launch, as far as its
 * parameters have room. Adjacent items of one frame should point to the same CuvBatchFrame. */
void cuv_batch_fill (CuvExecutor *executor, const CuvBatchParams *params, const CuvBatchItem *items,
    int count, int spare, uint8_t *out);

CUV_INLINE int
cuv_batch_channels (const CuvBatchParams *params)
{
  return params->order == CUV_ORDER_GRAY ? 1 : CUV_BATCH_CHANNELS;
}

CUV_INLINE size_t
cuv_batch_item_samples (const CuvBatchParams *params)
{
  return (size_t) params->width * params->height * cuv_batch_channels (params);
}

CUV_END_DECLS
