#include "kernels/filter/difference.h"

CUV_INLINE void
subtract_as (CuvDepth depth, CuvDifference difference)
{
  for (int y = 0; y < difference.dst.height; y++)
    for (int i = 0; i < difference.dst.width * difference.dst.slots; i++)
      cuv_difference_at (&difference, depth, i, y);
}

void
cuv_difference (CuvExecutor *executor, const CuvDifference *difference)
{
  if (cuv_executor_failure (executor))
    return;

  if (executor->on_gpu)
    cuv_difference_gpu (executor, difference);
  else if (difference->dst.type.depth == CUV_U8)
    subtract_as (CUV_U8, *difference);
  else
    subtract_as (difference->dst.type.depth, *difference);
}
