/* Laying a picture over a frame, in place. */
#pragma once

#include "kernels/color/convert.h"
#include "kernels/video/layer.h"

CUV_BEGIN_DECLS

typedef struct {
  int x, y;            /* of the layer's corner in the frame, which may be outside it */
  float opacity;       /* multiplies the layer's alpha */
  CuvColorModel model; /* of the frame: grey, RGB or YUV */

  /* The frame's even and odd rows are two fields, each with chroma rows of its own. */
  bool interlaced;
} CuvBlendParams;

/* Whether cuv_blend() takes @layer as it is. It takes bytes, unless they are YUV for a frame that
 * is not, which needs clipping. It takes YUV planes that have the frame's matrix, if their chroma
 * samples fall on the frame's. Anything else has to go through cuv_layer_prepare(). */
bool cuv_blend_takes (const CuvBlendParams *params, const CuvLayer *layer, const CuvImage *frame);

/* Lays @layer over @frame, which is of u8, u16 or f32, by Porter and Duff's "over" on code values.
 * The frame's alpha, if any, is not premultiplied. For a subsampled plane, the layer's alpha and
 * premultiplied colour are subsampled as in cuv_convert(), though a layer of planes keeps its own
 * chroma. Results are within one code value, and exact where the layer is transparent. */
void cuv_blend (CuvExecutor *executor, const CuvBlendParams *params, const CuvLayer *layer,
    const CuvImage *frame);

/* Private to the operation. */

typedef struct {
  CuvLayerReader layer;
  CuvRect place;        /* of the whole layer */
  CuvRect area;         /* the part of that within the frame */
  CuvRect chroma_area;  /* the subsampled samples that it affects, or zeros */
  CuvPlane channels[4]; /* a view of each of the frame's */
  int full_colors;      /* how many of those, from the first, are colours at full size */
  float opaque;         /* the frame's highest alpha, or 0 if it has none */
  bool same_coding;     /* the layer's matrix changes nothing */

  /* The weights that chroma sample i gives to the pixels 2i - 1, 2i and 2i + 1. Where rows are not
   * subsampled, the middle one is for row i. */
  float across[3], down[3];
} CuvBlendJob;

/* @color is premultiplied by @alpha, and @showing is the share of @below that shows through. */
CUV_INLINE float
cuv_blend_over (float color, float alpha, float below, float showing)
{
  const float total = alpha + showing;
  const float mixed = (color + showing * below) / cuv_greater (total, 1e-20F);

  return total > 0 ? mixed : below;
}

/* The same over an opaque frame. */
CUV_INLINE float
cuv_blend_over_opaque (float color, float alpha, float below)
{
  return color + (1 - alpha) * below;
}

void cuv_blend_gpu (CuvExecutor *executor, const CuvBlendJob *job, const CuvImage *frame);

CUV_END_DECLS
