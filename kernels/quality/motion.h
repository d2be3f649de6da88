/* How much a blurred picture has changed, as libvmaf's integer motion. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

typedef struct {
  double sum;
} CuvMotionSum;

/* Copies the luma @now, of 8 to 16 bits, to @copy, which a later frame takes as its @earlier. If
 * @earlier is NULL that is all. @sum is pinned memory that holds anything beforehand. */
void cuv_motion (CuvExecutor *executor, const CuvPlane *now, const CuvPlane *earlier,
    const CuvPlane *copy, CuvMotionSum *sum);

/* The mean absolute change, in code values of 8 bits. */
double cuv_motion_score (const CuvMotionSum *sum, int width, int height);

CUV_END_DECLS
