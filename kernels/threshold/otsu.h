/* Otsu's method: parting a plane's samples into the two classes that lie farthest apart. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* Finds the least value of the brighter class in @plane, which is one channel of u8 or u16. Among
 * equally good ones it is the lowest, and for a flat plane it is 1. The value lies in scratch
 * memory, so on the GPU only kernels can read it, and the host does not wait. Returns NULL on
 * failure. */
const int32_t *cuv_otsu (CuvExecutor *executor, const CuvPlane *plane);

/* Private to the operation. */

typedef struct {
  uint64_t count, sum;
} CuvOtsuClass;

/* In proportion to the variance between the @dark class and the rest of @all. No product is added
 * to anything, so both backends round alike. */
CUV_INLINE double
cuv_otsu_score (CuvOtsuClass dark, CuvOtsuClass all)
{
  if (dark.count == 0 || dark.count == all.count)
    return 0;

  const double dark_count = (double) dark.count, bright_count = (double) (all.count - dark.count);
  const double gap = (double) (all.sum - dark.sum) / bright_count - (double) dark.sum / dark_count;
  return dark_count * bright_count * gap * gap;
}

void cuv_otsu_gpu (CuvExecutor *executor, const uint32_t *counts, int bins, int32_t *least_bright);

CUV_END_DECLS
