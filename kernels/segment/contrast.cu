/* A thread for each pixel, and one that divides the ranks. All cost little beside the cut. */
#include "kernels/core/each.cuh"
#include "kernels/segment/contrast.h"

void
cuv_contrast_strip_gpu (CuvExecutor *executor, const CuvContrastJob *job)
{
  launch_each<cuv_contrast_strip_at> (
      executor, "mark a strip of background", *job, job->seeds.width, job->seeds.height);
}

void
cuv_contrast_rank_gpu (CuvExecutor *executor, const CuvContrastJob *job)
{
  launch_each<cuv_contrast_rank_at> (
      executor, "rank colours", *job, job->seeds.width, job->seeds.height);
}

void
cuv_contrast_choose_gpu (CuvExecutor *executor, const CuvContrastJob *job)
{
  launch_each<cuv_contrast_divide_at> (executor, "divide ranks into thirds", *job, 1, 1);
  launch_each<cuv_contrast_choose_at> (
      executor, "choose examples by rank", *job, job->seeds.width, job->seeds.height);
}
