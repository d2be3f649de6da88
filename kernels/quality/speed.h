/* The difference in local entropy of chroma, as libvmaf's SpEED on U and V.
 *
 * Each channel is shrunk 16 times, and loses its local mean. Its blocks of 5×5 details are taken as
 * Gaussian vectors, with the covariance of all 5×5 windows times a variance for each block. That
 * gives each block an entropy, and the score is the mean difference between the two pictures'.
 * See Bampis et al., "SpEED-QA", IEEE Signal Processing Letters 24(9), 2017. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

typedef struct {
  double prescale; /* chroma is first resized by this, bilinearly; at most 1 */
  double neural_noise, noise_floor;
  int weighting; /* libvmaf's speed_weight_var_mode, from 0 to 6 */
  double most;   /* the highest score */
} CuvSpeedParams;

/* Both are 0 if the channel's covariance is singular in either picture, as where it is flat. */
typedef struct {
  double difference, blocks;
} CuvSpeedSum;

typedef struct {
  CuvSpeedSum channels[2]; /* U and V */
} CuvSpeedSums;

/* The shortest side that a plane of chroma may have. The last sample of an odd frame's subsampled
 * chroma does not count. */
int cuv_speed_least_side (const CuvSpeedParams *params);

/* Both images are YUV of one size and subsampling, of 8 to 16 bits. @sums is pinned memory that
 * holds anything beforehand. */
void cuv_speed (CuvExecutor *executor, const CuvSpeedParams *params, const CuvImage *reference,
    const CuvImage *distorted, CuvSpeedSums *sums);

/* The mean over the channels that are not singular, or 0 if both are. */
double cuv_speed_score (const CuvSpeedParams *params, const CuvSpeedSums *sums);

CUV_END_DECLS
