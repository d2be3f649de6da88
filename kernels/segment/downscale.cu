/* A thread for each pixel that is written. Memory bounds both kernels. */
#include "kernels/core/each.cuh"
#include "kernels/segment/downscale.h"

void
cuv_downscale_input_gpu (CuvExecutor *executor, const CuvDownscale *job)
{
  launch_each<cuv_downscale_input_at> (
      executor, "shrink a picture", *job, job->coarse.seeds.width, job->coarse.seeds.height);
}

void
cuv_downscale_output_gpu (CuvExecutor *executor, const CuvDownscale *job)
{
  launch_each<cuv_downscale_output_at> (
      executor, "enlarge labels", *job, job->mask.width, job->mask.height);
}
