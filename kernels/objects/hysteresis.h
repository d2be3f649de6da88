/* Keeping the weak pixels that are connected to a strong one. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_WEAK = 1, CUV_STRONG = UINT8_MAX };

/* @plane is one channel of u8, whose samples are 0, CUV_WEAK or CUV_STRONG. A weak pixel becomes
 * strong if a path of weak pixels, of any length, leads from it to a strong one, and otherwise 0.
 * A path may take diagonal steps. */
void cuv_hysteresis (CuvExecutor *executor, const CuvPlane *plane);

/* Private to the operation. */

void cuv_hysteresis_gpu (CuvExecutor *executor, const CuvPlane *plane);

CUV_END_DECLS
