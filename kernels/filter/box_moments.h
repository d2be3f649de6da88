/* The sums of the samples, and of their squares, for each position of a window within a plane. */
#pragma once

#include "kernels/filter/box_sum.h"

CUV_BEGIN_DECLS

enum { CUV_MOMENTS_MAX_SIZE = 256, CUV_MOMENTS_FLOAT_BITS = 22 };

/* Both planes have the slots of the input, and a pixel for each position of the window's corner.
 * Their samples are exact integers, whatever their `type` says: uint32_t for u8 input, and int64_t
 * for any other. */
typedef struct {
  CuvPlane sums, squares;
} CuvBoxMoments;

/* Gives @moments scratch memory, and fills it. Returns false on failure. @src is of u8, u16, s16 or
 * f32, and holds the window, whose sides are at most CUV_MOMENTS_MAX_SIZE.
 *
 * For f32, @unit is from cuv_box_find_unit(), and a sample counts as the integer
 * cuv_box_fixed (sample, 1 / *unit, CUV_MOMENTS_FLOAT_BITS). For integers it is NULL. */
bool cuv_box_moments (CuvExecutor *executor, const CuvPlane *src, int width, int height,
    const float *unit, CuvBoxMoments *moments);

/* Private to the operation. */

typedef struct {
  CuvBoxSum sum;
  const float *unit;
  CuvBoxMoments moments;
} CuvMomentsJob;

void cuv_box_moments_gpu (CuvExecutor *executor, const CuvMomentsJob *job);

CUV_END_DECLS
