/* The box filter: the mean of a rectangle around each pixel. */
#pragma once

#include "kernels/filter/box_sum.h"

CUV_BEGIN_DECLS

typedef struct {
  int width, height; /* up to CUV_BOX_MAX_SIZE */
  CuvBorder border;
} CuvBoxParams;

/* Averages every slot of every plane. An even side has one more pixel before the centre than after.
 * A subsampled axis takes the odd size that is nearest to half, so that chroma does not move.
 *
 * Means of integers are exact, and round half to even. Those of floats are right to 2^-40 of the
 * image's largest finite sample, and are NaN where the window holds a sample that is not finite. */
void cuv_box (
    CuvExecutor *executor, const CuvBoxParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

/* The most for which the largest window's sum fits. */
enum { CUV_BOX_FLOAT_BITS = 40 };

typedef struct {
  CuvBoxSum sum;
  CuvPlane dst;
  const float *unit; /* of floats */
} CuvBoxJob;

void cuv_box_gpu (CuvExecutor *executor, const CuvBoxJob *job);

CUV_END_DECLS
