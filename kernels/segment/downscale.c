#include "kernels/segment/downscale.h"

void
cuv_downscale_input (CuvExecutor *executor, const CuvDownscale *job)
{
  if (job->factor == 1) {
    cuv_copy_plane (executor, &job->picture, &job->coarse.picture);
    cuv_copy_plane (executor, &job->seeds, &job->coarse.seeds);
    return;
  }
  if (executor->on_gpu)
    cuv_downscale_input_gpu (executor, job);
  for (int y = 0; cuv_cpu_goes_on (executor) && y < job->coarse.seeds.height; y++)
    for (int x = 0; x < job->coarse.seeds.width; x++)
      cuv_downscale_input_at (job, x, y);
}

void
cuv_downscale_output (CuvExecutor *executor, const CuvDownscale *job)
{
  if (job->factor == 1) {
    cuv_copy_plane (executor, &job->coarse.labels, &job->mask);
    return;
  }
  if (executor->on_gpu)
    cuv_downscale_output_gpu (executor, job);
  for (int y = 0; cuv_cpu_goes_on (executor) && y < job->mask.height; y++)
    for (int x = 0; x < job->mask.width; x++)
      cuv_downscale_output_at (job, x, y);
}
