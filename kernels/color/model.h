/* What the code values of an image mean as colours. */
#pragma once

#include "kernels/core/real.h"

CUV_BEGIN_DECLS

typedef enum {
  CUV_FAMILY_GRAY,
  CUV_FAMILY_RGB,
  CUV_FAMILY_YUV,
  /* OpenCV's spaces, in u8 or f32. */
  CUV_FAMILY_XYZ,
  CUV_FAMILY_YCRCB,
  CUV_FAMILY_HSV,
  CUV_FAMILY_HLS,
  CUV_FAMILY_LAB,
  CUV_FAMILY_LUV,
} CuvColorFamily;

/* Bayer patterns, named by the first two pixels of the first two rows. */
typedef enum {
  CUV_NO_MOSAIC,
  CUV_MOSAIC_RGGB,
  CUV_MOSAIC_BGGR,
  CUV_MOSAIC_GRBG,
  CUV_MOSAIC_GBRG,
} CuvMosaic;

/* How to read an image's samples as colours. In f32, white is 1. */
typedef struct {
  CuvColorFamily family;
  bool limited_range; /* video range, as 16 to 235 for 8-bit luma; never set for grey */
  double kr, kb;      /* for YUV, the weights of red and blue in luma */
  CuvMosaic mosaic;   /* the Bayer pattern, if RGB is stored in one channel */
} CuvColorModel;

/* Output channel c is offset[c] + Σ weight[c][k] × input channel k. A padding slot is computed with
 * alpha's row. */
typedef struct {
  float weight[4][4], offset[4];
} CuvColorMatrix;

/* The matrix from the code values of one model to those of another. For a curved family, that side
 * of the matrix is RGB from 0 to 1. If @alpha is true, alpha is scaled to the new type. Otherwise
 * it is made opaque. */
CuvColorMatrix cuv_color_matrix (const CuvColorModel *from, CuvSampleType from_type,
    const CuvColorModel *to, CuvSampleType to_type, bool alpha);

/* The row of a CuvColorMatrix that makes @slot of @plane. */
CUV_INLINE int
cuv_color_row (const CuvPlane *plane, int slot)
{
  return plane->channel[slot] == CUV_PADDING ? CUV_ALPHA : plane->channel[slot];
}

/* Whether @family is "curved": not an affine function of RGB. These are HSV, HLS, Lab and Luv. */
CUV_INLINE bool
cuv_family_is_curved (CuvColorFamily family)
{
  return family >= CUV_FAMILY_HSV;
}

typedef struct {
  float c[3];
} CuvColor;

CUV_INLINE CuvColor
cuv_color (float first, float second, float third)
{
  const CuvColor color = { { first, second, third } };

  return color;
}

CUV_INLINE CuvColor
cuv_color_saturate (CuvColor color)
{
  return cuv_color (
      cuv_saturate (color.c[0]), cuv_saturate (color.c[1]), cuv_saturate (color.c[2]));
}

CUV_INLINE float
cuv_color_channel (const CuvColorMatrix *matrix, int channel, CuvColor color)
{
  const float *weight = matrix->weight[channel];

  return matrix->offset[channel] + weight[0] * color.c[0] + weight[1] * color.c[1] +
      weight[2] * color.c[2];
}

CUV_INLINE CuvColor
cuv_color_transform (const CuvColorMatrix *matrix, CuvColor color)
{
  return cuv_color (cuv_color_channel (matrix, 0, color), cuv_color_channel (matrix, 1, color),
      cuv_color_channel (matrix, 2, color));
}

CUV_END_DECLS
