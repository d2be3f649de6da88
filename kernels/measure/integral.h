/* The summed-area table. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

typedef struct {
  bool squared;     /* sums the squares of the samples */
  bool zero_border; /* a first row and column of zeros make the table one larger each way */
  bool keep_alpha;  /* copy alpha's value; by default it is summed. Padding is always kept */
} CuvIntegralParams;

/* Each sample of @dst becomes the sum of the samples of @src above and left of it, itself included.
 * @dst has the planes and slots of @src, in s32, f32 or f64. Integers are summed exactly, and then
 * wrap in s32 or are rounded once to a float. Floats are summed as doubles, and cannot have a @dst
 * of s32. */
void cuv_integral (CuvExecutor *executor, const CuvIntegralParams *params, const CuvImage *src,
    const CuvImage *dst);

/* Private to the operation. */

/* The type that sums are kept in: the narrowest that is enough. The first two are unsigned, so that
 * they may wrap. */
typedef enum { CUV_SUM_32, CUV_SUM_64, CUV_SUM_128, CUV_SUM_DOUBLE } CuvSumType;

typedef struct {
  CuvPlane src, dst;
  CuvSumType sum_type;
  bool squared;
  int margin;    /* 1 with a zero border */
  int kept_slot; /* the slot that is copied instead of summed, or -1 */
} CuvIntegralJob;

void cuv_integral_gpu (CuvExecutor *executor, const CuvIntegralJob *job);

CUV_END_DECLS
