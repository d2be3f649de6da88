/* What tone mapping does to one pixel, on both backends. Private to the operation.
 *
 * The transfer and the tone curve are tables of straight segments, so a pixel needs no powers but
 * those that encode it for the display, and one more for HLG. Light is 1 at the output's white. */
#pragma once

#include "kernels/color/convert.h"
#include "kernels/color/tonemap.h"

#include <string.h>

CUV_BEGIN_DECLS

enum {
  CUV_LIGHT_SEGMENTS = 1024, /* of equal length, over signals from 0 to 1 */

  /* The curve's segments are numbered by the leading bits of a float. They run from below the
   * lowest knee to above the highest peak. */
  CUV_CURVE_OCTAVES_BELOW = 6,
  CUV_CURVE_OCTAVES_ABOVE = 8,
  CUV_CURVE_OCTAVE_BITS = 5,
  CUV_CURVE_SEGMENTS = (CUV_CURVE_OCTAVES_BELOW + CUV_CURVE_OCTAVES_ABOVE) << CUV_CURVE_OCTAVE_BITS,
  CUV_CURVE_SHIFT = 23 - CUV_CURVE_OCTAVE_BITS,
  CUV_CURVE_FIRST = (127 - CUV_CURVE_OCTAVES_BELOW) << CUV_CURVE_OCTAVE_BITS,

  CUV_DITHER_SIDE = 8,
};

typedef struct __attribute__ ((aligned (8))) {
  float intercept, slope;
} CuvSegment;

/* Each list of segments ends with one for the very top of its range. */
typedef struct __attribute__ ((aligned (16))) {
  float dither[CUV_DITHER_SIDE][CUV_DITHER_SIDE]; /* zeros for none */
  CuvSegment light[CUV_LIGHT_SEGMENTS + 1];
  CuvSegment curve[CUV_CURVE_SEGMENTS + 1];
} CuvToneTables;

typedef struct {
  CuvColorMatrix decode; /* from code values to R'G'B', and to the output's alpha */
  CuvColorMatrix encode; /* from R'G'B' to code values */
  float gamut[3][3];     /* from the source's linear RGB to BT.709's */
  bool hlg, nearest_chroma;
  float hlg_power, hlg_stops; /* HLG's light is multiplied by luminance^power × 2^stops */
  const CuvToneTables *tables;
} CuvToneMap;

CUV_INLINE int32_t
cuv_tone_bits (float value)
{
  int32_t bits;

  memcpy (&bits, &value, sizeof bits);
  return bits;
}

CUV_INLINE float
cuv_tone_float (int32_t bits)
{
  float value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

/* The next three are good to about 1e-6. On the CPU they are series, which vectorise. */
CUV_INLINE float
cuv_tone_log2 (float value)
{
#ifdef __CUDA_ARCH__
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  const int32_t root_of_half = 0x3f3504f3, exponent = (cuv_tone_bits (value) - root_of_half) >> 23;
  const float near_one = cuv_tone_float (cuv_tone_bits (value) - exponent * (1 << 23));
  const float z = (near_one - 1) / (near_one + 1), zz = z * z;

  return (float) exponent + z * (2.88539F + zz * (0.961797F + zz * (0.577078F + zz * 0.412199F)));
#endif
}

CUV_INLINE float
cuv_tone_exp2 (float value)
{
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  const float whole = cuv_nearest (value), f = value - whole;
  const float high = 0.0555041F + f * (0.00961813F + f * (0.00133336F + f * 0.000154035F));

  return (1 + f * (0.693147F + f * (0.240227F + f * high))) *
      cuv_tone_float (((int32_t) whole + 127) * (1 << 23));
#endif
}

CUV_INLINE float
cuv_tone_divide (float above, float below)
{
#ifdef __CUDA_ARCH__
  return above * cuv_reciprocal (below);
#else
  return above / below;
#endif
}

CUV_INLINE float
cuv_segment_at (const CuvSegment *segments, int index, float x)
{
#ifdef __CUDA_ARCH__
  const float2 both = ((const float2 *) segments)[index];

  return both.x + both.y * x;
#else
  return segments[index].intercept + segments[index].slope * x;
#endif
}

/* @signal is from 0 to 1. The result is above 0. For HLG, it is the light of the scene. */
CUV_INLINE float
cuv_tone_light (const CuvToneTables *tables, float signal)
{
#ifdef __CUDA_ARCH__
  /* The bits of a subnormal float are an integer: see bytes.cuh. */
  const int index = __float_as_int (__fmul_rd (signal, CUV_LIGHT_SEGMENTS * 0x1p-149F));
#else
  const int index = (int) (signal * CUV_LIGHT_SEGMENTS);
#endif

  return cuv_segment_at (tables->light, index, signal);
}

CUV_INLINE float
cuv_tone_curve (const CuvToneTables *tables, float light)
{
  const int step = cuv_clamp (cuv_tone_bits (light) >> CUV_CURVE_SHIFT, CUV_CURVE_FIRST,
      CUV_CURVE_FIRST + CUV_CURVE_SEGMENTS);

  return cuv_segment_at (tables->curve, step - CUV_CURVE_FIRST, light);
}

/* The inverse of BT.1886, for a display whose black is 0. */
CUV_INLINE float
cuv_tone_signal (float light)
{
  return cuv_tone_exp2 (cuv_tone_log2 (light) * (1 / 2.4F));
}

CUV_INLINE float
cuv_tone_weigh (const float weights[3], float r, float g, float b)
{
  return weights[0] * r + weights[1] * g + weights[2] * b;
}

/* From the source's R'G'B', which is from 0 to 1, to BT.709's. @hlg is map->hlg, as a constant. */
CUV_INLINE CuvColor
cuv_tone_pixel (const CuvToneMap *map, const CuvToneTables *tables, bool hlg, CuvColor signal)
{
  const float wide_r = cuv_tone_light (tables, signal.c[0]),
              wide_g = cuv_tone_light (tables, signal.c[1]),
              wide_b = cuv_tone_light (tables, signal.c[2]);
  float r = cuv_tone_weigh (map->gamut[0], wide_r, wide_g, wide_b),
        g = cuv_tone_weigh (map->gamut[1], wide_r, wide_g, wide_b),
        b = cuv_tone_weigh (map->gamut[2], wide_r, wide_g, wide_b);
  const float luminance = 0.2126F * r + 0.7152F * g + 0.0722F * b;

  /* A colour outside the gamut gets just enough white to bring it in, and keeps its luminance. */
  const float lowest = cuv_lesser (cuv_lesser (r, g), cuv_lesser (b, 0));
  r -= lowest;
  g -= lowest;
  b -= lowest;
  const float highest = cuv_greater (cuv_greater (r, g), b);
  float light = highest * cuv_tone_divide (luminance, luminance - lowest);

  if (hlg)
    light *= cuv_tone_exp2 (cuv_tone_log2 (luminance) * map->hlg_power + map->hlg_stops);

  /* The curve takes the strongest channel, and the others keep their ratios to that one. */
  const float gain = cuv_tone_divide (cuv_tone_curve (tables, light), highest);
  return cuv_color (
      cuv_tone_signal (r * gain), cuv_tone_signal (g * gain), cuv_tone_signal (b * gain));
}

/* The weight that sample i of @grid gives to pixel i × its span + @offset, which is -1, 0 or 1. */
CUV_INLINE float
cuv_tone_share (CuvGrid grid, int offset)
{
  return grid == CUV_GRID_FULL ? (float) (offset == 0) :
                                 (float) cuv_subsample_quarters (grid, offset) / 4;
}

/* Works out the matrices and finds the tables, which are NULL if the executor has failed. */
CuvToneMap cuv_tone_map_plan (CuvExecutor *executor, const CuvTonemapParams *params,
    const CuvImage *src, const CuvImage *dst);

void cuv_tonemap_gpu (
    CuvExecutor *executor, const CuvToneMap *map, const CuvImage *src, const CuvImage *dst);

/* Returns false, with nothing done, for images that the tuned kernel does not cover. */
bool cuv_tonemap_yuv_gpu (
    CuvExecutor *executor, const CuvToneMap *map, const CuvImage *src, const CuvImage *dst);

CUV_END_DECLS
