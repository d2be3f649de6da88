/* The largest or smallest of a few shifted copies of a plane: the step that morphology is made of.
 */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_EXTREMUM_MAX_TAPS = 64 };

typedef struct {
  int16_t x, y;
} CuvOffset;

typedef struct {
  CuvPlane src, dst; /* of one type, and any two sizes */
  bool smallest;
  bool accumulate; /* what dst holds counts as one more tap */
  int n_taps;
  CuvOffset taps[CUV_EXTREMUM_MAX_TAPS];
  CuvPlane original; /* where the samples of alpha_slot come from instead */
  int alpha_slot;    /* or -1 */
} CuvExtremumPass;

/* dst(x, y) is the extremum of src(x + tap.x, y + tap.y). Taps outside src, and NaN, are ignored.
 * Where nothing is left, dst is the far end of the type's range. */
void cuv_extremum (CuvExecutor *executor, const CuvExtremumPass *pass);

/* Private to the operation. */

void cuv_extremum_gpu (CuvExecutor *executor, const CuvExtremumPass *pass);

/* The 3×3 square of 8-bit samples in one launch. The taps of @pass are not read. */
void cuv_extremum_3x3_gpu (CuvExecutor *executor, const CuvExtremumPass *pass);

/* A row of samples that lose against any other. */
void cuv_extremum_fill_neutral (CuvSampleType type, bool smallest, uint8_t *row, int count);

CUV_END_DECLS
