/* Making a coloured screen transparent.
 *
 * A pixel's "excess" is how far it leans to the key's hue. For pure green that is G - max (R, B),
 * which is positive between yellow and cyan. For another key the same wedge is turned to its hue.
 * A pixel's "purity" is its excess over its brightest channel. Light scales both alike, so a shadow
 * on the screen is as pure as the rest. Alpha falls in a straight line as purity rises. */
#pragma once

#include "kernels/color/convert.h"
#include "kernels/color/spaces.h"

CUV_BEGIN_DECLS

typedef struct {
  CuvColorModel from, to; /* of src and of dst: RGB or YUV */
  float color[3];         /* the key's red, green and blue, from 0 to 1. It is not grey. */

  /* These run from 0 to 1. */
  double similarity; /* how much less pure than the key a pixel may be, and still vanish */
  double softness;   /* the share of the purities below that one, over which alpha rises */
  double spill;      /* the share of their excess that pixels lose, unless they stay opaque */
} CuvChromaKeyParams;

/* Both images are of u8 or u16, and @dst has alpha. Pixels are converted to RGB as by
 * cuv_convert(), and any alpha of @src is multiplied. It takes one pass if @dst is interleaved RGB,
 * and otherwise goes on through cuv_convert(). */
void cuv_chroma_key (CuvExecutor *executor, const CuvChromaKeyParams *params, const CuvImage *src,
    const CuvImage *dst);

/* Private to the operation. */

/* A pixel loses all of its share of spill once it is a quarter transparent. */
enum { CUV_SPILL_RAMP = 4 };

/* Only `black` and `dim` depend on the unit of the colours. The excess is scaled so that alpha is
 * `clear` less the purity. */
typedef struct {
  float side[2][3]; /* the wedge's two sides: the excess is the lesser of these weighted sums */
  float cast[3];    /* what each channel loses for an excess of 1 */
  float black, dim; /* no pixel counts as darker than `dim`, or the noise in black would key */
  float clear;      /* the purity at which pixels vanish */
} CuvKey;

CUV_INLINE float
cuv_key_excess (const CuvKey *key, CuvColor rgb)
{
  return cuv_lesser (cuv_dot (key->side[0], rgb.c[0], rgb.c[1], rgb.c[2]),
      cuv_dot (key->side[1], rgb.c[0], rgb.c[1], rgb.c[2]));
}

/* The brightest channel, or `dim`. */
CUV_INLINE float
cuv_key_brightest (const CuvKey *key, CuvColor rgb)
{
  return cuv_greater (cuv_greater (rgb.c[0], rgb.c[1]), cuv_greater (rgb.c[2], key->dim));
}

/* Takes the spill out of @rgb, and returns its alpha from 0 to 1. @light is the distance of its
 * brightest channel from black. */
CUV_INLINE float
cuv_key_apply (const CuvKey *key, float excess, float light, CuvColor *rgb)
{
  const float alpha = cuv_saturate (key->clear - cuv_divide (excess, light));
  const float spill = excess * cuv_saturate ((float) CUV_SPILL_RAMP - CUV_SPILL_RAMP * alpha);

  *rgb = cuv_color (rgb->c[0] - spill * key->cast[0], rgb->c[1] - spill * key->cast[1],
      rgb->c[2] - spill * key->cast[2]);
  return alpha;
}

CUV_INLINE float
cuv_key_pixel (const CuvKey *key, CuvColor *rgb)
{
  return cuv_key_apply (
      key, cuv_key_excess (key, *rgb), cuv_key_brightest (key, *rgb) - key->black, rgb);
}

/* @matrix gives the RGB and alpha of @dst, which is one plane of four slots. */
void cuv_chroma_key_gpu (CuvExecutor *executor, const CuvKey *key, const CuvColorMatrix *matrix,
    const CuvImage *src, const CuvImage *dst);

CUV_END_DECLS
