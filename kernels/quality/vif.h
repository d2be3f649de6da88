/* Visual information fidelity at four scales, as libvmaf's integer VIF.
 *
 * Around each pixel, the distorted picture is taken to be the reference times a gain, plus noise.
 * A scale's score is the share of the reference's information that a viewer still gets. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_VIF_SCALES = 4, CUV_VIF_LEAST_SIDE = 32 };

typedef struct {
  double gain_limit; /* from 1 to 100: how much added contrast still counts as better */
} CuvVifParams;

typedef struct {
  double kept[CUV_VIF_SCALES], total[CUV_VIF_SCALES]; /* bits of information */
} CuvVifSums;

/* Both planes are luma of one size and type, of 8 to 16 bits. @sums is pinned memory that holds
 * anything beforehand. */
void cuv_vif (CuvExecutor *executor, const CuvVifParams *params, const CuvPlane *reference,
    const CuvPlane *distorted, CuvVifSums *sums);

double cuv_vif_score (const CuvVifSums *sums, int scale);

CUV_END_DECLS
