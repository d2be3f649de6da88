/* Mirror images and quarter turns. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

/* The source's columns and rows are reversed first, and then it is transposed. */
typedef struct {
  bool reverse_x, reverse_y, transpose;
} CuvFlip;

/* Moves the samples of every plane unchanged, whatever their chroma site. The exception is a
 * transpose of 4:2:2, whose chroma is interpolated. */
void cuv_flip (CuvExecutor *executor, CuvFlip flip, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvPlane src, dst;
  CuvFlip flip;
} CuvFlipJob;

/* The address in src of the pixel that goes to (@x, @y) in dst. */
CUV_INLINE const uint8_t *
cuv_flip_source (const CuvFlipJob *job, int x, int y)
{
  const int column = job->flip.transpose ? y : x, row = job->flip.transpose ? x : y;

  return cuv_plane_row (&job->src, job->flip.reverse_y ? job->src.height - 1 - row : row) +
      (job->flip.reverse_x ? job->src.width - 1 - column : column) * job->src.step;
}

void cuv_flip_gpu (CuvExecutor *executor, const CuvFlipJob *jobs, int n_jobs);

CUV_END_DECLS
