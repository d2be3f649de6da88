/* What the kernels that accumulate share. */
#pragma once

#include "kernels/point/accumulate.h"

/* Every other frame goes upwards, and so starts on the state that is still in the cache. */
__device__ inline int
top_row (const CuvAccumulateJob &job, int rows)
{
  return (job.frames % 2 ? gridDim.y - 1 - blockIdx.y : blockIdx.y) * rows;
}
