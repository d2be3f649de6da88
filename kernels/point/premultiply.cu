/* A thread takes one sample, so that the floats, which are most of the bytes, are read and written
 * in whole rows. Memory bounds it. */
#include "kernels/core/each.cuh"
#include "kernels/point/premultiply.h"

void
cuv_premultiply_gpu (CuvExecutor *executor, const CuvAlphaJob *job, bool undo)
{
  const int samples = job->dst.width * job->dst.slots, height = job->dst.height;

  if (undo)
    launch_each<cuv_unpremultiply_at> (executor, "divide by alpha", *job, samples, height);
  else
    launch_each<cuv_premultiply_at> (executor, "multiply by alpha", *job, samples, height);
}
