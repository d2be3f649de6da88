/* Visible banding, as libvmaf's CAMBI. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_CAMBI_LEAST_SIDE = 216 };

typedef struct {
  /* Of the picture as it was encoded, before it was scaled or widened. Each is 0 for the frame's.
   */
  int encode_width, encode_height, encode_depth;
  int fast_height;        /* 0, 1080, 1440 or 2160: pictures at least so large are halved first */
  double least_luminance; /* in nits, below which no banding is seen */
  double most;            /* the highest score */
} CuvCambiParams;

typedef struct {
  double sums[1];
} CuvCambiSums;

/* Whether a frame of this size, as encoded, is large enough. */
bool cuv_cambi_fits (const CuvCambiParams *params, int width, int height);

/* @luma has 8 to 16 bits. @sums is pinned memory that holds anything beforehand. */
void cuv_cambi (
    CuvExecutor *executor, const CuvCambiParams *params, const CuvPlane *luma, CuvCambiSums *sums);

double cuv_cambi_score (const CuvCambiParams *params, const CuvCambiSums *sums);

CUV_END_DECLS
