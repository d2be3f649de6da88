/* Structural similarity at five scales, as libvmaf's.
 *
 * Each scale has half the size of the one before. The score is a product of powers: of each scale's
 * mean contrast and mean structure, and of the last scale's mean luminance. See Wang, Simoncelli
 * and Bovik, "Multiscale structural similarity for image quality assessment", 2003. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum {
  CUV_MS_SSIM_SCALES = 5,
  CUV_MS_SSIM_WINDOW = 11,
  CUV_MS_SSIM_LEAST_SIDE = CUV_MS_SSIM_WINDOW << (CUV_MS_SSIM_SCALES - 1),
};

/* How far each factor is below 1, in the mean over all windows that fit. */
typedef struct {
  double luminance, contrast, structure;
} CuvMsSsimLosses;

typedef struct {
  CuvMsSsimLosses scales[CUV_MS_SSIM_SCALES]; /* luminance is 0 in all but the last */
} CuvMsSsimSums;

/* Both planes are luma of one size and type, of 8 to 16 bits. @sums is pinned memory that holds
 * anything beforehand. */
void cuv_ms_ssim (CuvExecutor *executor, const CuvPlane *reference, const CuvPlane *distorted,
    CuvMsSsimSums *sums);

/* A negative mean, as of a picture against its negative, gives 0, where libvmaf gives NaN. */
double cuv_ms_ssim_score (const CuvMsSsimSums *sums);

CUV_END_DECLS
