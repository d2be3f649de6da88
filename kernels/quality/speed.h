/* The difference in local entropy of chroma, as libvmaf's SpEED on U and V. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

typedef struct {
  double prescale; /* chroma is first resized by this, bilinearly */
  double neural_noise, noise_floor;
  int weighting; /* libvmaf's speed_weight_var_mode */
  double most;   /* the highest score */
} CuvSpeedParams;

typedef struct {
  double sums[1];
} CuvSpeedSums;

/* The shortest side that a plane of chroma may have. */
int cuv_speed_least_side (const CuvSpeedParams *params);

/* Both images are YUV in the same planes and slots, of 8 to 16 bits. @sums is pinned memory that
 * holds anything beforehand. */
void cuv_speed (CuvExecutor *executor, const CuvSpeedParams *params, const CuvImage *reference,
    const CuvImage *distorted, CuvSpeedSums *sums);

double cuv_speed_score (const CuvSpeedParams *params, const CuvSpeedSums *sums);

CUV_END_DECLS
