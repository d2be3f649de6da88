/* How much a blurred picture has changed. Both backends give exactly libvmaf's integer motion. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_MOTION_LEAST_SIDE = 3 };

typedef struct {
  uint64_t sum; /* of the absolute changes, in code values of 16 bits */
} CuvMotionSum;

/* Copies the luma @now, of 8 to 16 bits, to @copy, which a later frame takes as its @earlier. If
 * @earlier is NULL that is all. @sum is pinned memory that holds anything beforehand. */
void cuv_motion (CuvExecutor *executor, const CuvPlane *now, const CuvPlane *earlier,
    const CuvPlane *copy, CuvMotionSum *sum);

/* The mean absolute change, in code values of 8 bits. */
double cuv_motion_score (const CuvMotionSum *sum, int width, int height);

/* Private to the operation. The earlier picture less the present one is blurred down and then
 * across, and is rounded after each pass. */

enum { CUV_MOTION_RADIUS = 2, CUV_MOTION_TAPS = 2 * CUV_MOTION_RADIUS + 1 };

typedef struct {
  CuvPlane now, earlier, copy;
} CuvMotionJob;

/* A Gaussian of sigma 1, whose taps sum to 2^16. */
enum { CUV_MOTION_CENTRE = 26386, CUV_MOTION_INNER = 16004, CUV_MOTION_OUTER = 3571 };

/* Blurs five differences of 16-bit samples. The sum would need 33 bits, so half of it is taken.
 * Only the outer tap is odd, and the bit that is lost there does not change the rounded result. */
CUV_INLINE int32_t
cuv_motion_blur (const int32_t *values)
{
  const int32_t inner = values[1] + values[3], outer = values[0] + values[4];
  const int32_t half = CUV_MOTION_CENTRE / 2 * values[2] + CUV_MOTION_INNER / 2 * inner +
      CUV_MOTION_OUTER / 2 * outer + (outer >> 1);

  return (half + (1 << 14)) >> 15;
}

void cuv_motion_gpu (CuvExecutor *executor, const CuvMotionJob *job, CuvMotionSum *sum);

CUV_END_DECLS
