/* Between the Cartesian and the polar form of pairs of samples. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/real.h"
#include "kernels/core/sample.h"

CUV_BEGIN_DECLS

typedef enum {
  CUV_MAGNITUDE,
  CUV_MAGNITUDE_SQUARED,
  CUV_PHASE,
  /* These have two results. */
  CUV_CART_TO_POLAR,
  CUV_POLAR_TO_CART,
} CuvPolarOperation;

typedef struct {
  CuvPolarOperation operation;
  bool degrees, keep_alpha; /* by default, angles are radians and alpha is computed too */
  /* The second number of each pair, with the planes, slots and type of the input. NULL if the
   * input's two channels hold both numbers. */
  const CuvImage *second;
} CuvPolarParams;

/* @dst is of f32, and has a channel for each result of the operation. If the operation has one
 * result and there is a `second` image, @dst has the planes and slots of @src instead. Angles run
 * from 0 up to, but not including, a whole turn. */
void cuv_polar (
    CuvExecutor *executor, const CuvPolarParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvPolarOperation operation;
  bool degrees;
  CuvPlane in[2], out[2];      /* channels, or whole planes */
  int in_spacing, out_spacing; /* in samples, from one pair to the next */
  int kept_slot;               /* the slot that is copied from the first input, or -1 */
} CuvPolarJob;

void cuv_polar_gpu (CuvExecutor *executor, const CuvPolarJob *job);

CUV_END_DECLS

/* @radians is from -π to π. */
CUV_FORMULA float
cuv_phase_of_angle (Real radians, bool degrees)
{
  const Real turn = degrees ? 360 : (Real) (2 * M_PI);
  const float last = degrees ? 0x1.67fffep8F : 0x1.921fb4p2F;
  const Real angle = radians * (degrees ? (Real) (180 / M_PI) : 1);
  const float phase = (float) (angle < 0 ? angle + turn : angle);

  return phase > last ? last : phase;
}

CUV_FORMULA float
cuv_phase_of (Real x, Real y, bool degrees)
{
  /* Adding 0 takes the sign off a zero. */
  return cuv_phase_of_angle (atan2 (y + 0, x + 0), degrees);
}

CUV_FORMULA void
cuv_polar_of (CuvPolarOperation operation, bool degrees, Real a, Real b, float results[2])
{
  if (operation == CUV_POLAR_TO_CART) {
    const Real angle = degrees ? fmod (b, (Real) 360) * (Real) (M_PI / 180) : b;

    results[0] = (float) (a * cos (angle));
    results[1] = (float) (a * sin (angle));
  } else if (operation == CUV_MAGNITUDE_SQUARED) {
    results[0] = (float) (a * a + b * b);
  } else if (operation == CUV_PHASE) {
    results[0] = cuv_phase_of (a, b, degrees);
  } else {
    /* The squares of our samples can overflow a float, but not a double. */
    results[0] = (float) (sizeof (Real) == sizeof (float) ? hypot (a, b) : sqrt (a * a + b * b));
    if (operation == CUV_CART_TO_POLAR)
      results[1] = cuv_phase_of (a, b, degrees);
  }
}

CUV_INLINE void
cuv_polar_at (const CuvPolarJob *job, int i, int y)
{
  const int from = i * job->in_spacing;
  const double a = cuv_sample_get (job->in[0].type, cuv_plane_row (&job->in[0], y), from);
  const double b = cuv_sample_get (job->in[1].type, cuv_plane_row (&job->in[1], y), from);
  float results[2] = { (float) a };

  if (job->kept_slot < 0 || i % CUV_MAX_INTERLEAVED != job->kept_slot)
    cuv_polar_of (job->operation, job->degrees, a, b, results);
  for (int k = 0; k <= (job->operation >= CUV_CART_TO_POLAR); k++)
    ((float *) cuv_plane_row (&job->out[k], y))[i * job->out_spacing] = results[k];
}
