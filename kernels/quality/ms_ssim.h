/* Structural similarity at five scales, as libvmaf's. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_MS_SSIM_LEAST_SIDE = 176 };

typedef struct {
  double sums[1];
} CuvMsSsimSums;

/* Both planes are luma of one size and type, of 8 to 16 bits. @sums is pinned memory that holds
 * anything beforehand. */
void cuv_ms_ssim (CuvExecutor *executor, const CuvPlane *reference, const CuvPlane *distorted,
    CuvMsSsimSums *sums);

double cuv_ms_ssim_score (const CuvMsSsimSums *sums);

CUV_END_DECLS
