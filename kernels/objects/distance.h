/* The exact Euclidean distance transform. */
#pragma once

#include "kernels/objects/byte_mask.h"

CUV_BEGIN_DECLS

/* Writes to @dst, which is one channel of f32, how far each pixel is from the nearest one that is
 * not set in @mask. Nothing lies outside the frame, so if all pixels are set, that is infinity. The
 * square is exact, and both backends round its root alike. */
void cuv_distance (CuvExecutor *executor, const CuvByteMask *mask, const CuvPlane *dst);

/* Private to the operation.
 *
 * Both paths first find each pixel's gap, which is its distance within its own column. The square
 * of the distance at x is then the least of (x - column)² + gap² over the row's columns. Without
 * x², that is the least of the lines `cost - 2 x column`, where a cost is column² + gap². */

/* The gap in a column whose pixels are all set. It is longer than any frame's diagonal. */
enum { CUV_NO_GAP = CUV_MAX_SIZE * 3 / 2 };

CUV_INLINE float
cuv_distance_of_square (int square)
{
  return square < CUV_NO_GAP * CUV_NO_GAP ? sqrtf ((float) square) : INFINITY;
}

void cuv_distance_gpu (CuvExecutor *executor, const CuvByteMask *mask, const CuvPlane *dst);

CUV_END_DECLS
