/* A thread for each pixel. Memory bounds both kernels, which cost little beside the cut. */
#include "kernels/core/each.cuh"
#include "kernels/segment/seeds.h"

void
cuv_seeds_from_trimap_gpu (CuvExecutor *executor, const CuvTrimapJob *job)
{
  launch_each<cuv_seed_from_trimap_at> (
      executor, "read a trimap", *job, job->seeds.width, job->seeds.height);
}

void
cuv_seeds_from_soft_mask_gpu (CuvExecutor *executor, const CuvSoftMaskJob *job)
{
  launch_each<cuv_seed_from_soft_mask_at> (
      executor, "read a soft mask", *job, job->seeds.width, job->seeds.height);
}
