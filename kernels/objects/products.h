/* The sum of the products of a pattern's bytes with those under it, for each of its positions. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* Up to this side, a sum fits 32 bits. */
enum { CUV_PATTERN_MAX_SIZE = 256 };

/* A pattern in the form that its executor multiplies by. Initialise the struct with zeros. */
typedef struct {
  int width, height;
  CuvBlock form;
} CuvPattern;

/* Planes have one slot of u8. */
void cuv_pattern_prepare (CuvExecutor *executor, const CuvPlane *plane, CuvPattern *pattern);

/* @sums gets an exact uint32_t for each position of the corner at which @pattern lies within @src.
 */
void cuv_products (
    CuvExecutor *executor, const CuvPattern *pattern, const CuvPlane *src, const CuvPlane *sums);

/* Private to the operation. */

void cuv_pattern_prepare_gpu (CuvExecutor *executor, const CuvPlane *plane, CuvPattern *pattern);
void cuv_products_gpu (
    CuvExecutor *executor, const CuvPattern *pattern, const CuvPlane *src, const CuvPlane *sums);

CUV_END_DECLS
