/* Derivatives, with the taps of OpenCV's Sobel(), Scharr() and Laplacian(). */
#pragma once

#include "kernels/filter/correlate.h"

CUV_BEGIN_DECLS

enum { CUV_DERIVATIVE_MAX_SIZE = 31 };

typedef enum {
  CUV_DERIVATIVE_PARTIAL,   /* of the orders dx and dy */
  CUV_DERIVATIVE_MAGNITUDE, /* the length of the gradient */
  CUV_DERIVATIVE_LAPLACIAN,
} CuvDerivativeKind;

typedef struct {
  CuvDerivativeKind kind;
  int dx, dy;  /* the orders across and down, each less than cuv_derivative_taps() */
  int size;    /* odd; 1 stands for 3 taps with no smoothing */
  bool scharr; /* with a size of 3, smooths by 3, 10, 3 */
} CuvDerivative;

CUV_INLINE int
cuv_derivative_taps (int size)
{
  return cuv_max (size, 3);
}

/* As cuv_correlate(), with the taps of @derivative. With 31 taps, the weights' magnitudes add up to
 * 2^58 and mostly cancel. Where even doubles could then miss by a code value, integer samples are
 * summed exactly. */
void cuv_differentiate (CuvExecutor *executor, const CuvLinearParams *params,
    const CuvDerivative *derivative, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

/* One or two terms, each the product of its taps across and its taps down. */
typedef struct {
  int n_terms, size;
  bool magnitude;
  int32_t across[CUV_MAX_TERMS][CUV_DERIVATIVE_MAX_SIZE];
  int32_t down[CUV_MAX_TERMS][CUV_DERIVATIVE_MAX_SIZE];
} CuvSeparable;

/* A derivative in exact integers. The sums across need 62 bits, and the sums down 92. */
typedef struct {
  CuvSeparable taps;
  CuvSumTarget target;
  CuvPlaneBorder border;
  /* The sums across, as int64_t. An extra row at the end holds those of the constant border. */
  CuvPlane between[CUV_MAX_TERMS];
} CuvExactDerivative;

CUV_INLINE void
cuv_exact_across_at (const CuvExactDerivative *job, int i, int y)
{
  const CuvPlane *src = &job->target.original;
  const int slot = i % src->slots, left = i / src->slots - job->taps.size / 2;
  const int32_t outside = (int32_t) job->border.value[slot];
  int64_t sums[CUV_MAX_TERMS] = { 0, 0 };

  for (int j = 0; j < job->taps.size; j++) {
    const int x = cuv_border_index (job->border.mode, left + j, src->width);
    const int64_t sample = x < 0 || y == src->height ?
        outside :
        cuv_sample_get_integer (src->type, cuv_plane_row (src, y), x * src->slots + slot);

    for (int t = 0; t < CUV_MAX_TERMS; t++)
      sums[t] += job->taps.across[t][j] * sample;
  }
  for (int t = 0; t < CUV_MAX_TERMS; t++)
    if (t < job->taps.n_terms)
      ((int64_t *) cuv_plane_row (&job->between[t], y))[i] = sums[t];
}

CUV_INLINE void
cuv_exact_down_at (const CuvExactDerivative *job, int i, int y)
{
  const CuvSumTarget *target = &job->target;
  const CuvPlane *src = &target->original;
  __int128_t sums[CUV_MAX_TERMS] = { 0, 0 };

  for (int j = 0; j < job->taps.size; j++) {
    const int row = cuv_border_index (job->border.mode, y + j - job->taps.size / 2, src->height);

    for (int t = 0; t < CUV_MAX_TERMS; t++)
      if (t < job->taps.n_terms)
        sums[t] += (__int128_t) job->taps.down[t][j] *
            ((const int64_t *) cuv_plane_row (&job->between[t], row < 0 ? src->height : row))[i];
  }

  const double sum = job->taps.magnitude ? hypot ((double) sums[0], (double) sums[1]) :
                                           (double) (sums[0] + sums[1]);
  const double value = sum * target->scaling.scale + target->scaling.offset;

  cuv_sample_set (target->dst.type, cuv_plane_row (&target->dst, y), i,
      i % src->slots == target->kept_slot ? cuv_sample_get (src->type, cuv_plane_row (src, y), i) :
          target->scaling.absolute        ? fabs (value) :
                                            value);
}

void cuv_exact_derivative_gpu (CuvExecutor *executor, const CuvExactDerivative *job);

CUV_END_DECLS
