/* Gaussian blur. */
#pragma once

#include "kernels/core/border.h"
#include "kernels/core/executor.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

enum { CUV_GAUSSIAN_MAX_RADIUS = 765 };

typedef struct {
  double sigma; /* in pixels; 0 leaves this axis unblurred */
  int radius;   /* there are 2 × radius + 1 taps */
} CuvGaussianAxis;

typedef struct {
  CuvGaussianAxis x, y;
  CuvBorder border;
  /* NULL for an ordinary blur. Otherwise each tap is also weighted by its pixel's selection weight,
   * and a constant border counts as fully selected. The result is undefined at pixels whose weight
   * is 0. */
  const CuvWeights *weights;
} CuvGaussianParams;

/* Blurs every plane with sampled, normalised Gaussian taps, to within one code value. A subsampled
 * axis takes half the sigma and half the radius, rounded up. */
void cuv_gaussian (CuvExecutor *executor, const CuvGaussianParams *params, const CuvImage *src,
    const CuvImage *dst);

/* Private to the operation. */

/* The taps along one axis of a plane. The struct has no padding, so that its bytes compare. */
typedef struct {
  double sigma;
  int full_radius; /* of the Gaussian */
  int radius;      /* of the taps that are applied, which is less on a thin plane: see reach.h */
  int size;        /* of the plane, or 0 if the two radii are the same */
  CuvBorderMode border;
} CuvGaussianTaps;

typedef struct {
  CuvGaussianTaps x, y;
  CuvPlaneBorder border;
  CuvPlane src, dst;
  CuvPlane weights; /* has no data for an ordinary blur */
} CuvGaussianJob;

/* A weighted blur is the blur of samples × weights, divided by the blur of the weights. This
 * describes either the multiplication or the division. */
typedef struct {
  CuvPlane samples, weights, dst;
} CuvWeighing;

CUV_INLINE void
cuv_weighing_multiply_at (const CuvWeighing *job, int i, int y)
{
  const int weight = cuv_plane_row (&job->weights, y)[i / job->dst.slots];

  cuv_sample_set (job->dst.type, cuv_plane_row (&job->dst, y), i,
      weight ? weight * cuv_sample_get (job->samples.type, cuv_plane_row (&job->samples, y), i) :
               0);
}

CUV_INLINE void
cuv_weighing_divide_at (const CuvWeighing *job, int i, int y)
{
  const double weight =
      cuv_sample_get (job->weights.type, cuv_plane_row (&job->weights, y), i / job->dst.slots);

  cuv_sample_set (job->dst.type, cuv_plane_row (&job->dst, y), i,
      weight > 0 ?
          cuv_sample_get (job->samples.type, cuv_plane_row (&job->samples, y), i) / weight :
          0);
}

/* The key of a table that depends on the taps. */
typedef struct {
  CuvGaussianTaps axes[2];
} CuvGaussianKey;

CUV_INLINE CuvGaussianKey
cuv_gaussian_key (const CuvGaussianJob *job)
{
  const CuvGaussianKey key = { { job->x, job->y } };

  return key;
}

void cuv_gaussian_taps (double sigma, int radius, double *taps);

/* Writes 2 × radius + 1 @weights. */
void cuv_gaussian_weights (const CuvGaussianTaps *taps, double *weights);

void cuv_weigh_gpu (CuvExecutor *executor, const CuvWeighing *job, bool divide);
void cuv_gaussian_gpu (CuvExecutor *executor, const CuvGaussianJob *job);
void cuv_gaussian_tensor_gpu (CuvExecutor *executor, const CuvGaussianJob *jobs, int n_jobs);

/* Each returns false, having done nothing, for a job that it has no kernel for. */
bool cuv_gaussian_p010_gpu (CuvExecutor *executor, const CuvGaussianJob *jobs, int n_jobs);
bool cuv_gaussian_tiles_gpu (CuvExecutor *executor, const CuvGaussianJob *job);

CUV_END_DECLS
