/* Conversion between colour models, in any layout, range and depth. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

typedef struct {
  CuvColorModel from, to; /* of src and of dst */
  bool nearest_chroma;    /* upsample chroma by repeating it; by default it is interpolated */
  bool dither;            /* add cuv_dither_offset() to colours that get fewer bits */
} CuvConvertParams;

/* Converts @src to @dst. Their depths are u8, u16 or f32. Each output sample is an affine function
 * of the input's channels, resampled to that sample's position, and is rounded once.
 *
 * Chroma is upsampled linearly or by repetition. It is subsampled by a box where it is centred, and
 * by 1-2-1 where it is cosited. Along an axis where both images have the same grid, it is not
 * resampled. Edges are replicated.
 *
 * Missing alpha, and padding, are written as opaque. If a sample is not finite, the other channels
 * of its pixel are unspecified. A Bayer mosaic or a curved family (see cuv_family_is_curved()) is
 * converted by way of RGB, which is not rounded. Alpha and the curved families are never dithered.
 */
void cuv_convert (CuvExecutor *executor, const CuvConvertParams *params, const CuvImage *src,
    const CuvImage *dst);

/* Private to the operation. */

enum { CUV_RESAMPLE_TAPS = 3 };

typedef struct {
  CuvColorMatrix matrix; /* for a mosaic, its input is the RGB × 4 of cuv_demosaic() */
  CuvColorFamily from, to;
  CuvMosaic mosaic;
  bool nearest_chroma;
  bool dither; /* it is asked for, and bits are lost */
} CuvConversion;

/* The weights of the samples from `first` on. A sample outside the plane has a weight of 0. */
typedef struct {
  int first;
  float weight[CUV_RESAMPLE_TAPS];
} CuvResampleTaps;

/* When upsampling: the weight, in quarters, that a pixel gives to the second nearest sample of
 * @grid. */
CUV_INLINE int
cuv_upsample_quarters (CuvGrid grid, bool odd_pixel, bool nearest)
{
  if (nearest || grid == CUV_GRID_FULL)
    return 0;
  return grid == CUV_GRID_CENTRED ? 1 : odd_pixel ? 2 : 0;
}

/* When subsampling: the weight, in quarters, that sample i of @grid gives to pixel 2i + @offset. */
CUV_INLINE int
cuv_subsample_quarters (CuvGrid grid, int offset)
{
  if (offset == 0)
    return 2;
  return grid == CUV_GRID_COSITED ? 1 : offset > 0 ? 2 : 0;
}

CUV_INLINE void
cuv_resample_taps_add (CuvResampleTaps *taps, int sample, float weight)
{
  for (int t = 0; t < CUV_RESAMPLE_TAPS; t++)
    taps->weight[t] += taps->first + t == sample ? weight : 0;
}

/* How sample @i of grid @to is made from grid @from, along an axis of @size pixels. */
CUV_INLINE CuvResampleTaps
cuv_resample_taps (CuvGrid from, CuvGrid to, int i, int size, bool nearest)
{
  CuvResampleTaps taps = { i * cuv_grid_span (to) / cuv_grid_span (from) - 1, { 0 } };

  if (from == to) {
    taps.weight[1] = 1;
    return taps;
  }
  for (int offset = -1; offset <= 1; offset++) {
    const int quarters =
        to == CUV_GRID_FULL ? 4 * (offset == 0) : cuv_subsample_quarters (to, offset);
    const int pixel = cuv_clamp (i * cuv_grid_span (to) + offset, 0, size - 1);
    const int near = pixel / cuv_grid_span (from);
    const int far = cuv_clamp (near + (pixel % 2 ? 1 : -1), 0, (size - 1) / cuv_grid_span (from));
    const int far_quarters = cuv_upsample_quarters (from, pixel % 2, nearest);

    cuv_resample_taps_add (&taps, near, (float) (quarters * (4 - far_quarters)) / 16);
    cuv_resample_taps_add (&taps, far, (float) (quarters * far_quarters) / 16);
  }
  return taps;
}

void cuv_convert_gpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst);

/* These return false, with nothing done, for a conversion that they do not cover. */
bool cuv_demosaic_gpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst);
bool cuv_convert_spaces_gpu (CuvExecutor *executor, const CuvConversion *conversion,
    const CuvImage *src, const CuvImage *dst);
bool cuv_convert_from_deep_gpu (CuvExecutor *executor, const CuvConversion *conversion,
    const CuvImage *src, const CuvImage *dst);
bool cuv_convert_to_deep_gpu (CuvExecutor *executor, const CuvConversion *conversion,
    const CuvImage *src, const CuvImage *dst);
bool cuv_convert_bytes_gpu (CuvExecutor *executor, const CuvConversion *conversion,
    const CuvImage *src, const CuvImage *dst);

CUV_END_DECLS
