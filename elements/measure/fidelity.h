/* The metrics of cudaqualityindex that score every channel, and that take a selection. */
#pragma once

#include "elements/core/element.h"
#include "elements/measure/summary.h"
#include "kernels/measure/similarity.h"
#include "kernels/measure/sums.h"

typedef enum {
  CUV_METRIC_Q = 1 << 0,
  CUV_METRIC_UQI = 1 << 1,
  CUV_METRIC_SSIM = 1 << 2,
  CUV_METRIC_PSNR = 1 << 3,
  CUV_METRIC_NORM = 1 << 4,
  CUV_FIDELITY_METRICS = (1 << 5) - 1,
} CuvFidelityMetrics;

/* What the kernels write for a frame, in pinned memory. */
typedef struct {
  CuvPairSums pairs[CUV_MAX_CHANNELS];
  CuvScoreSum uqi[CUV_MAX_CHANNELS], ssim[CUV_MAX_CHANNELS];
} CuvFidelitySums;

/* What else its report needs. */
typedef struct {
  CuvFidelityMetrics metrics;
  double peak;
  CuvFormat format;
  int named_channels;
} CuvFidelityFrame;

/* Launches the kernels for the work's input. A @peak of 0 is that of the samples' type. */
CuvFidelityFrame cuv_fidelity_measure (CuvFidelityMetrics metrics, double peak, const CuvWork *work,
    const CuvImage *reference, CuvFidelitySums *sums);

/* Adds the fields to the work's report and to @summary, once the kernels have ended. */
void cuv_fidelity_report (const CuvFidelityFrame *frame, const CuvFidelitySums *sums,
    const CuvWork *work, CuvSummary *summary);
