/* Replacing each block of a grid by its mean. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

enum { CUV_PIXELATE_MAX_SIZE = 512 };

typedef struct {
  int size;      /* of a block's side, in pixels */
  int left, top; /* the image's place on the grid, in even numbers */
} CuvPixelateParams;

/* Averages every slot of every plane. A block at the image's edge has fewer pixels. A chroma sample
 * belongs to the block of its first pixel. Means of integers are exact, and round half to even. */
void cuv_pixelate (CuvExecutor *executor, const CuvPixelateParams *params, const CuvImage *src,
    const CuvImage *dst);

/* Private to the operation. */

/* The blocks along one axis of a plane, counted from the one that its first sample is in. */
typedef struct {
  int size;    /* in pixels */
  int phase;   /* the pixels of the first block that lie before the plane */
  int span;    /* the pixels of one sample */
  int samples; /* of the plane */
} CuvBlockAxis;

typedef struct {
  CuvPlane src, dst;
  CuvBlockAxis x, y;
} CuvPixelateJob;

CUV_INLINE int
cuv_block_of (const CuvBlockAxis *axis, int sample)
{
  return (sample * axis->span + axis->phase) / axis->size;
}

CUV_INLINE int
cuv_block_count (const CuvBlockAxis *axis)
{
  return cuv_block_of (axis, axis->samples - 1) + 1;
}

/* The first sample of @block, which is also the end of the block before. */
CUV_INLINE int
cuv_block_start (const CuvBlockAxis *axis, int block)
{
  return cuv_min (
      cuv_ceil_div (cuv_max (block * axis->size - axis->phase, 0), axis->span), axis->samples);
}

void cuv_pixelate_gpu (CuvExecutor *executor, const CuvPixelateJob *jobs, const CuvImage *src);

CUV_END_DECLS
