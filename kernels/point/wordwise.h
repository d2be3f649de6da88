/* The part of cuv_arithmetic() that needs no unpacking: operations on bits, and those from bytes to
 * bytes that cannot give a fraction. */
#pragma once

#include "kernels/point/arithmetic.h"

CUV_BEGIN_DECLS

bool cuv_wordwise_serves (const CuvArithmeticJob *job);
void cuv_wordwise (CuvExecutor *executor, const CuvArithmeticJob *job);

/* The length of a repeating pattern. It holds a whole number of pixels of every type, and a whole
 * number of the GPU's accesses. */
enum { CUV_PATTERN_BYTES = 3 * CUV_ROW_ALIGNMENT };

typedef struct {
  /* Patterns that repeat along a row. `values` has the scalars as they would be stored. `kept` has
   * its bits set where the input is left unchanged. */
  uint32_t values[CUV_PATTERN_BYTES / 4], kept[CUV_PATTERN_BYTES / 4];
  CuvSampleOp operation;
  CuvPlane src, operand, dst;
} CuvWordwiseJob;

void cuv_wordwise_gpu (CuvExecutor *executor, const CuvWordwiseJob *job);

CUV_END_DECLS
