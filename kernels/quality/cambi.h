/* Visible banding, as libvmaf's CAMBI.
 *
 * Luma is brought to the encode's size and to 10 bits, and textured areas are left out. At each of
 * five scales, a pixel's banding grows with how evenly its window is shared between the pixel's own
 * value and one that is up to four steps away, if a viewer could see that step. The score is a
 * weighted sum of the scales' means over their worst 60% of pixels.
 *
 * Both backends give the same sums. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum {
  CUV_CAMBI_LEAST_SIDE = 216, /* which the width or the height must reach */
  CUV_CAMBI_SCALES = 5,
};

typedef struct {
  /* Of the picture as it was encoded, before it was scaled or widened. Each is 0 for the frame's.
   * An encode that is wider or higher than the frame counts as having the frame's size. */
  int encode_width, encode_height, encode_depth;
  /* 0, 1080, 1440 or 2160. A picture with as many pixels as 16:9 of this height is halved first. */
  int fast_height;
  double least_luminance; /* in nits, below which no banding is seen */
  double most;            /* the highest score */
} CuvCambiParams;

typedef struct {
  double means[CUV_CAMBI_SCALES]; /* from 0 to 1 */
} CuvCambiSums;

/* Whether a frame of this size, as encoded, is large enough. */
bool cuv_cambi_fits (const CuvCambiParams *params, int width, int height);

/* @luma has 8 to 16 bits. @sums is pinned memory that holds anything beforehand. */
void cuv_cambi (
    CuvExecutor *executor, const CuvCambiParams *params, const CuvPlane *luma, CuvCambiSums *sums);

double cuv_cambi_score (const CuvCambiParams *params, const CuvCambiSums *sums);

CUV_END_DECLS
