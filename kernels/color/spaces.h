/* OpenCV's HSV, HLS, Lab and Luv of one pixel. RGB runs from 0 to 1, and is sRGB for Lab and Luv.
 * With @bytes the other side is in OpenCV's 8-bit scaling, and else in that of its floats. Nothing
 * branches on a pixel's value, so that the CPU's loops vectorise. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/real.h"

#include <math.h>
#include <string.h>

/* A pixel whose channels differ by less than this counts as grey. Converting grey YUV to RGB leaves
 * rounding errors of that size. */
#define CUV_NO_CHROMA 2e-6F

/* D65, in XYZ with a Y of 1, and as u' and v'. */
#define CUV_WHITE_X 0.950456F
#define CUV_WHITE_Z 1.088754F
#define CUV_WHITE_U 0.19783943F
#define CUV_WHITE_V 0.46834220F

/* clang-format off */
#define CUV_RGB_TO_XYZ { \
  { 0.412453, 0.357580, 0.180423 }, \
  { 0.212671, 0.715160, 0.072169 }, \
  { 0.019334, 0.119193, 0.950227 } }
#define CUV_XYZ_TO_RGB { \
  { 3.240479, -1.537150, -0.498535 }, \
  { -0.969256, 1.875991, 0.041556 }, \
  { 0.055648, -0.204043, 1.057311 } }
/* clang-format on */

CUV_INLINE float
cuv_divide (float a, float b)
{
#ifdef __CUDA_ARCH__
  return a * cuv_reciprocal (b);
#else
  return a / b;
#endif
}

/* powf() for a positive @base, to about 3e-7. The C library's would not vectorise. */
CUV_INLINE float
cuv_power (float base, float exponent)
{
#ifdef __CUDA_ARCH__
  float result;

  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(base));
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(result * exponent));
  return result;
#else
  const uint32_t root_of_half = 0x3f3504f3;
  uint32_t bits;
  float part;

  /* base = part × 2^octave, with part near 1, whose logarithm is a short series. */
  memcpy (&bits, &base, sizeof bits);
  const uint32_t octave = (bits - root_of_half) & 0xff800000;
  bits -= octave;
  memcpy (&part, &bits, sizeof part);

  const float t = (part - 1) / (part + 1), s = t * t;
  const float logarithm = exponent *
      ((float) (int32_t) octave * 0x1p-23F +
          t * (float) (2 * M_LOG2E) * (1 + s * (1.F / 3 + s * (1.F / 5 + s * (1.F / 7)))));
  const float whole = cuv_nearest (logarithm), x = (logarithm - whole) * (float) M_LN2;

  part =
      1 + x * (1 + x * (0.5F + x * (1.F / 6 + x * (1.F / 24 + x * (1.F / 120 + x * (1.F / 720))))));
  memcpy (&bits, &part, sizeof bits);
  bits += (uint32_t) (int32_t) whole << 23;
  memcpy (&part, &bits, sizeof part);
  return part;
#endif
}

CUV_INLINE float
cuv_dot (const float weights[3], float a, float b, float c)
{
  return weights[0] * a + weights[1] * b + weights[2] * c;
}

/* Rounds a code value to 1/1024, so that an exact tie remains a tie whichever way the floats erred.
 * Otherwise the half of all lightnesses that are ties would be biased one way, and a hue of 0 on
 * one backend might be 179 on the other. */
CUV_INLINE float
cuv_restore_tie (float code)
{
  return code + 0x1.8p13F - 0x1.8p13F;
}

CUV_INLINE CuvColor
cuv_rgb_to_hue (CuvColorFamily family, bool bytes, CuvColor rgb)
{
  const float r = rgb.c[0], g = rgb.c[1], b = rgb.c[2];
  const float high = cuv_greater (cuv_greater (r, g), b), low = cuv_lesser (cuv_lesser (r, g), b);
  const float chroma = high - low, sum = high + low, sector = bytes ? 30 : 60,
              top = bytes ? 255 : 1;
  const float most = family == CUV_FAMILY_HSV ? fabsf (high) : cuv_lesser (sum, 2 - sum);
  const float lead = high == r ? g - b : high == g ? b - r : r - g;
  float hue = cuv_divide (sector * lead, chroma) +
      (high == r        ? 0 :
              high == g ? 2 * sector :
                          4 * sector);

  /* Rounding comes first, so that no byte is 180. */
  hue = bytes ? cuv_nearest (cuv_restore_tie (hue)) : hue;
  hue += hue < 0 ? 6 * sector : 0;
  hue = chroma > CUV_NO_CHROMA ? hue : 0;

  const float saturation = chroma > CUV_NO_CHROMA ? cuv_divide (top * chroma, most) : 0;
  return family == CUV_FAMILY_HSV ?
      cuv_color (hue, saturation, top * high) :
      cuv_color (hue, bytes ? cuv_restore_tie (top / 2 * sum) : sum / 2, saturation);
}

CUV_INLINE CuvColor
cuv_hue_to_rgb (CuvColorFamily family, bool bytes, CuvColor color)
{
  const float unit = bytes ? 1.F / 255 : 1, turns = color.c[0] * (bytes ? 1.F / 180 : 1.F / 360);
  const float sixths = 6 * (turns - cuv_nearest (turns - 0.5F));
  const bool hsv = family == CUV_FAMILY_HSV;
  const float level = unit * (hsv ? color.c[2] : color.c[1]);
  const float chroma = unit * (hsv ? color.c[1] * level : color.c[2] * (1 - fabsf (2 * level - 1)));
  const float low = level - (hsv ? chroma : chroma / 2);

  return cuv_color (low + chroma * cuv_saturate (fabsf (sixths - 3) - 1),
      low + chroma * cuv_saturate (2 - fabsf (sixths - 2)),
      low + chroma * cuv_saturate (2 - fabsf (sixths - 4)));
}

CUV_INLINE float
cuv_srgb_to_light (float signal)
{
  const float x = cuv_saturate (signal), curve = cuv_power ((x + 0.055F) * (1 / 1.055F), 2.4F);

  return x > 0.04045F ? curve : x * (1 / 12.92F);
}

CUV_INLINE float
cuv_light_to_srgb (float light)
{
  const float x = cuv_saturate (light), curve = 1.055F * cuv_power (x, 1 / 2.4F) - 0.055F;

  return x > 0.0031308F ? curve : x * 12.92F;
}

CUV_INLINE float
cuv_cie_compress (float t)
{
  const float curve = cuv_power (t, 1.F / 3);

  return t > 0.008856F ? curve : 7.787F * t + 16.F / 116;
}

CUV_INLINE float
cuv_cie_expand (float f)
{
  return f > 0.206893F ? f * f * f : (f - 16.F / 116) * (1 / 7.787F);
}

/* From linear RGB to Lab or Luv. */
CUV_INLINE CuvColor
cuv_light_to_cie (CuvColorFamily family, bool bytes, float r, float g, float b)
{
  const float matrix[3][3] = CUV_RGB_TO_XYZ;
  const float x = cuv_dot (matrix[0], r, g, b), y = cuv_dot (matrix[1], r, g, b),
              z = cuv_dot (matrix[2], r, g, b);
  const float level = cuv_cie_compress (y), lightness = 116 * (level - 16.F / 116);

  if (family == CUV_FAMILY_LAB) {
    const float red = 500 * (cuv_cie_compress (x * (1 / CUV_WHITE_X)) - level),
                yellow = 200 * (level - cuv_cie_compress (z * (1 / CUV_WHITE_Z)));

    return bytes ? cuv_color (2.55F * lightness, red + 128, yellow + 128) :
                   cuv_color (lightness, red, yellow);
  }

  const float share = cuv_divide (1, cuv_greater (x + 15 * y + 3 * z, 1e-20F));
  const float u = 13 * lightness * (4 * x * share - CUV_WHITE_U),
              v = 13 * lightness * (9 * y * share - CUV_WHITE_V);
  return bytes ?
      cuv_color (2.55F * lightness, (u + 134) * (255.F / 354), (v + 140) * (255.F / 262)) :
      cuv_color (lightness, u, v);
}

CUV_INLINE CuvColor
cuv_cie_to_rgb (CuvColorFamily family, bool bytes, CuvColor color)
{
  const float matrix[3][3] = CUV_XYZ_TO_RGB;
  const float lightness = color.c[0] * (bytes ? 1 / 2.55F : 1);
  const float level = lightness * (1.F / 116) + 16.F / 116, y = cuv_cie_expand (level);
  float x, z;

  if (family == CUV_FAMILY_LAB) {
    x = CUV_WHITE_X * cuv_cie_expand (level + (color.c[1] - (bytes ? 128 : 0)) * (1.F / 500));
    z = CUV_WHITE_Z * cuv_cie_expand (level - (color.c[2] - (bytes ? 128 : 0)) * (1.F / 200));
  } else {
    /* u' and v', both times 13 L. */
    const float u =
        (bytes ? color.c[1] * (354.F / 255) - 134 : color.c[1]) + 13 * CUV_WHITE_U * lightness;
    const float v =
        (bytes ? color.c[2] * (262.F / 255) - 140 : color.c[2]) + 13 * CUV_WHITE_V * lightness;
    const float share = cuv_divide (y, fabsf (v) > 1e-6F ? 4 * v : 4e-6F);

    x = 9 * u * share;
    z = (12 * 13 * lightness - 3 * u) * share - 5 * y;
  }
  return cuv_color (cuv_light_to_srgb (cuv_dot (matrix[0], x, y, z)),
      cuv_light_to_srgb (cuv_dot (matrix[1], x, y, z)),
      cuv_light_to_srgb (cuv_dot (matrix[2], x, y, z)));
}

/* From RGB to @family, which must be curved. With @bytes, the RGB is first clipped to its range. */
CUV_INLINE CuvColor
cuv_space_encode (CuvColorFamily family, bool bytes, CuvColor rgb)
{
  if (family == CUV_FAMILY_LAB || family == CUV_FAMILY_LUV)
    return cuv_light_to_cie (family, bytes, cuv_srgb_to_light (rgb.c[0]),
        cuv_srgb_to_light (rgb.c[1]), cuv_srgb_to_light (rgb.c[2]));
  return cuv_rgb_to_hue (family, bytes, bytes ? cuv_color_saturate (rgb) : rgb);
}

CUV_INLINE CuvColor
cuv_space_decode (CuvColorFamily family, bool bytes, CuvColor color)
{
  if (family == CUV_FAMILY_LAB || family == CUV_FAMILY_LUV)
    return cuv_cie_to_rgb (family, bytes, color);
  return cuv_hue_to_rgb (family, bytes, color);
}
