/* Gaussian blur. */
#pragma once

#include "kernels/core/border.h"
#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_GAUSSIAN_MAX_RADIUS = 765 };

typedef struct {
  double sigma; /* 0 leaves the axis alone */
  int radius;   /* there are 2 × radius + 1 taps */
} CuvGaussianAxis;

typedef struct {
  CuvGaussianAxis x, y;
  CuvBorder border;
} CuvGaussianParams;

/* Blurs every plane with sampled, normalised Gaussian taps, to within one code value. A subsampled
 * axis takes half the sigma and half the radius, rounded up. */
void cuv_gaussian (CuvExecutor *executor, const CuvGaussianParams *params, const CuvImage *src,
    const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvGaussianAxis x, y;
  CuvPlaneBorder border;
  CuvPlane src, dst;
} CuvGaussianJob;

/* The key of a table that depends on the taps. It has no padding, so that its bytes compare. */
typedef struct {
  double sigma[2];
  int radius[2];
} CuvGaussianKey;

CUV_INLINE CuvGaussianKey
cuv_gaussian_key (const CuvGaussianJob *job)
{
  const CuvGaussianKey key = { { job->x.sigma, job->y.sigma }, { job->x.radius, job->y.radius } };

  return key;
}

void cuv_gaussian_taps (double sigma, int radius, double *taps);
void cuv_gaussian_gpu (CuvExecutor *executor, const CuvGaussianJob *job);
void cuv_gaussian_tensor_gpu (CuvExecutor *executor, const CuvGaussianJob *job);

CUV_END_DECLS
