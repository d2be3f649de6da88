#include "kernels/segment/downscale.h"

#include "kernels/core/bands.h"

static void
input_band (const void *data, const CuvBand *band)
{
  const CuvDownscale job = *(const CuvDownscale *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.coarse.seeds.width; x++)
      cuv_downscale_input_at (&job, x, y);
}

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
  else
    cuv_bands_run (executor,
        &(CuvBands){ input_band, job, job->coarse.seeds.height,
            (double) job->seeds.width * job->factor * CUV_WORK_OF_SCALAR });
}

static void
output_band (const void *data, const CuvBand *band)
{
  const CuvDownscale job = *(const CuvDownscale *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.mask.width; x++)
      cuv_downscale_output_at (&job, x, y);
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
  else
    cuv_bands_run (executor,
        &(CuvBands){ output_band, job, job->mask.height, job->mask.width * CUV_WORK_OF_SCALAR });
}
