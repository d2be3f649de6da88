/* Histograms with even bins. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_HISTOGRAM_MAX_BINS = 65536 };

typedef struct {
  int bins;            /* for each channel, up to CUV_HISTOGRAM_MAX_BINS */
  double lower, upper; /* the range that the bins divide evenly; upper is exclusive */
} CuvHistogramParams;

/* Writes the bins of each channel in turn to @counts, in cuv_results() or scratch memory. Samples
 * outside the range, NaN, and those with a weight of 0 are not counted. */
void cuv_histogram (CuvExecutor *executor, const CuvHistogramParams *params, const CuvImage *image,
    const CuvWeights *weights, uint32_t *counts);

/* Private to the operation. */

typedef struct {
  CuvHistogramParams params;
  CuvPlane plane, weights;
  uint32_t *counts;
} CuvHistogramJob;

/* The bin of @value, or -1 if it is out of range. Multiplying first keeps it exact for integers. */
CUV_INLINE int
cuv_histogram_bin (const CuvHistogramParams *params, double value)
{
  if (!(value >= params->lower && value < params->upper))
    return -1;
  return cuv_min ((int) ((value - params->lower) * params->bins / (params->upper - params->lower)),
      params->bins - 1);
}

void cuv_histogram_gpu (CuvExecutor *executor, const CuvHistogramParams *params,
    const CuvImage *image, const CuvWeights *weights, uint32_t *counts);

CUV_END_DECLS
