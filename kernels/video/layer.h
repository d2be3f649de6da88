/* A layer is a picture in a form that cuv_blend() can lay over a frame. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

typedef enum {
  CUV_LAYER_BYTES,  /* one plane of four u8 slots, of which one is alpha or padding */
  CUV_LAYER_FLOATS, /* one plane of f32 R, G, B and alpha, from 0 to 1 */
  CUV_LAYER_PLANES, /* subsampled YUV of u8 or u16, with or without a plane of alpha */
} CuvLayerKind;

typedef struct {
  CuvImage image;
  CuvColorModel model;
  bool premultiplied; /* its code values have been multiplied by alpha. Not for planes. */
} CuvLayer;

typedef enum { CUV_CURVE_SDR, CUV_CURVE_PQ, CUV_CURVE_HLG } CuvLayerCurve;

typedef struct {
  bool clips; /* colours are brought within 0 and 1 */

  /* The colours are SDR (BT.1886). They are multiplied by `gamut` in linear light, and coded by
   * `curve`. PQ and HLG get white at 203 nits, as in BT.2408. */
  bool relights;
  CuvColorMatrix gamut;
  CuvLayerCurve curve;
} CuvLayerLook;

bool cuv_layer_is_bytes (const CuvImage *image);

/* A premultiplied layer of floats, with no memory yet. Such a layer can be scaled without the
 * colour of its transparent pixels showing. */
CuvLayer cuv_layer_of_floats (int width, int height);

/* Fills @dst, which is from cuv_layer_of_floats(), with @src, which may be anything that
 * cuv_convert() takes. */
void cuv_layer_prepare (
    CuvExecutor *executor, const CuvLayerLook *look, const CuvLayer *src, const CuvLayer *dst);

/* Private to the operations. */

/* A colour that has been multiplied by its alpha, which runs from 0 to 1. */
typedef struct {
  CuvColor color;
  float alpha;
} CuvTint;

typedef struct {
  CuvLayerKind kind;
  CuvPlane planes[4];    /* the only one, or a view of each channel. Alpha's may have no data. */
  CuvColorMatrix matrix; /* to the code values that are wanted */
  uint32_t order;        /* for bytes: the slot of each channel, in four bits each */
  uint32_t padding;      /* for bytes: ones where the reordered pixel has no alpha */
  float opacity;
  float alpha_unit; /* the opacity that one code value of alpha gives */
  bool premultiplied;
} CuvLayerReader;

CuvLayerReader cuv_layer_reader (
    const CuvLayer *layer, float opacity, const CuvColorModel *to, CuvSampleType to_type);

/* For a number below 2^23. The GPU's own conversion runs at an eighth of the rate. */
CUV_INLINE float
cuv_code_as_float (uint32_t code)
{
#ifdef __CUDA_ARCH__
  return __uint_as_float (code | 0x4b000000) - 0x1p23F;
#else
  return (float) (int32_t) code;
#endif
}

CUV_INLINE float
cuv_layer_byte (const CuvLayerReader *layer, uint32_t word, int channel)
{
#ifdef __CUDA_ARCH__
  const uint32_t pixel = __byte_perm (word, 0, layer->order) | layer->padding;

  return __uint_as_float (__byte_perm (pixel, 0x4b000000, 0x7440 + channel)) - 0x1p23F;
#else
  return cuv_code_as_float (
      (word >> 8 * (layer->order >> 4 * channel & 3) | layer->padding >> 8 * channel) & 0xff);
#endif
}

CUV_INLINE CuvTint
cuv_layer_tint (const CuvLayerReader *layer, float first, float second, float third, float alpha)
{
  const float share = alpha * layer->alpha_unit;
  const float factor = layer->premultiplied ? layer->opacity : share;
  const CuvTint tint = { cuv_color (first * factor, second * factor, third * factor), share };

  return tint;
}

CUV_INLINE CuvTint
cuv_layer_tint_of_word (const CuvLayerReader *layer, uint32_t word)
{
  return cuv_layer_tint (layer, cuv_layer_byte (layer, word, 0), cuv_layer_byte (layer, word, 1),
      cuv_layer_byte (layer, word, 2), cuv_layer_byte (layer, word, CUV_ALPHA));
}

/* A channel of @tint in the wanted code values, still multiplied by alpha. This is linear, so it
 * holds for a mean of tints too. */
CUV_INLINE float
cuv_tint_channel (const CuvLayerReader *layer, CuvTint tint, int channel)
{
  const float *weight = layer->matrix.weight[channel];

  return layer->matrix.offset[channel] * tint.alpha + weight[0] * tint.color.c[0] +
      weight[1] * tint.color.c[1] + weight[2] * tint.color.c[2];
}

typedef struct {
  CuvLayerReader src;
  CuvLayerLook look;
  CuvPlane dst;
} CuvLayerJob;

/* Codes one channel of linear light, in which SDR's white is 1. */
CUV_INLINE float
cuv_layer_encode (CuvLayerCurve curve, float light, float luminance)
{
  const float white_nits = 203;

  if (curve == CUV_CURVE_SDR)
    return powf (light, 1 / 2.4F);
  if (curve == CUV_CURVE_PQ) {
    const float power = powf (light * (white_nits / 10000), 2610.0F / 16384);

    return powf ((3424 + 32 * 2413 * power) / (4096 + 32 * 2392 * power), 2523.0F / 32);
  }

  /* HLG codes the scene's light, which a display of 1000 nits shows with a gamma of 1.2. */
  const float white = white_nits / 1000;
  const float scene = luminance > 0 ? light * white * powf (luminance * white, -1 / 6.0F) : 0;
  return scene <= 1 / 12.0F ? sqrtf (3 * scene) :
                              0.17883277F * logf (12 * scene - 0.28466892F) + 0.55991073F;
}

CUV_INLINE CuvColor
cuv_layer_relight (const CuvLayerLook *look, CuvColor color)
{
  for (int c = 0; c < 3; c++)
    color.c[c] = powf (color.c[c], 2.4F);
  color = cuv_color_saturate (cuv_color_transform (&look->gamut, color));

  const float luminance = 0.2627F * color.c[0] + 0.678F * color.c[1] + 0.0593F * color.c[2];
  for (int c = 0; c < 3; c++)
    color.c[c] = cuv_layer_encode (look->curve, color.c[c], luminance);
  return color;
}

/* From the source's @tint to a pixel of the prepared layer. */
CUV_INLINE CuvTint
cuv_layer_finish (const CuvLayerJob *job, CuvTint tint, bool relights)
{
  CuvTint done = { cuv_color (0, 0, 0), tint.alpha };

  for (int c = 0; c < 3; c++) {
    const float value = cuv_tint_channel (&job->src, tint, c);

    done.color.c[c] =
        relights || job->look.clips ? cuv_lesser (cuv_greater (value, 0), tint.alpha) : value;
  }
  if (relights && tint.alpha > 0) {
    for (int c = 0; c < 3; c++)
      done.color.c[c] /= tint.alpha;
    done.color = cuv_layer_relight (&job->look, done.color);
    for (int c = 0; c < 3; c++)
      done.color.c[c] *= tint.alpha;
  }
  return done;
}

void cuv_layer_prepare_gpu (CuvExecutor *executor, const CuvLayerJob *job);

/* The tints of @count pixels from @x, @y on, as a row of each channel. Planes give no chroma. */
void cuv_layer_read_row (const CuvLayerReader *layer, int x, int y, int count, float *const *rows);

CUV_END_DECLS
