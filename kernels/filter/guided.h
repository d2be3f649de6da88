/* The guided filter of He, Sun and Tang (2013).
 *
 * In each window, the input is fitted as slopes · guide + offset, by least squares with a penalty
 * on the slopes. A pixel's result is the mean of the fits of all the windows that hold it. */
#pragma once

#include "kernels/color/model.h"
#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* With 8 bits, a window's sum of products then fits 32 bits. */
enum { CUV_GUIDED_MAX_RADIUS = 127 };

/* Floats cannot resolve a smaller one beside the variance of black and white. */
#define CUV_GUIDED_LEAST_EPSILON 1e-8

typedef struct {
  int radius;
  double epsilon;      /* the penalty, for a guide from 0 to 1 */
  CuvColorModel model; /* of the guide: grey, RGB or YUV */
  bool keep_alpha;
} CuvGuidedParams;

/* Filters each channel of @src, which is not subsampled. The guide is the first three channels of
 * @guide, or as many as it has. Both are of u8, u16 or f32, and of one size. Borders are reflected.
 *
 * A YUV guide acts as its RGB would, unrounded and unclipped, once its chroma has been upsampled
 * linearly to whole code values. A float that is not finite counts as 0. */
void cuv_guided (CuvExecutor *executor, const CuvGuidedParams *params, const CuvImage *guide,
    const CuvImage *src, const CuvImage *dst);

CUV_END_DECLS
