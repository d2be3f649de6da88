/* A thread moves one pixel, byte by byte. The count of accesses bounds it. */
#include "kernels/core/each.cuh"
#include "kernels/core/strided.h"

void
cuv_strided_read_gpu (CuvExecutor *executor, const CuvStridedJob *job)
{
  launch_each<cuv_strided_read_pixel> (
      executor, "read a strided tensor", *job, job->dst.width, job->dst.height);
}
