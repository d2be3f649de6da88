#include "kernels/point/polar.h"

#include "kernels/core/bands.h"

static void
polar_band (const void *data, const CuvBand *band)
{
  const CuvPolarJob job = *(const CuvPolarJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int i = 0; i < job.in[0].width * job.in[0].slots; i++)
      cuv_polar_at (&job, i, y);
}

void
cuv_polar (
    CuvExecutor *executor, const CuvPolarParams *params, const CuvImage *src, const CuvImage *dst)
{
  for (int p = 0; p < (params->second ? src->n_planes : 1); p++) {
    const CuvPlane *plane = &src->planes[p];
    CuvPolarJob job = { params->operation, params->degrees, .out = { dst->planes[p] },
      .in_spacing = 1, .out_spacing = 1,
      .kept_slot = params->keep_alpha ? cuv_image_alpha_slot (src, plane) : -1 };

    for (int k = 0; k < 2; k++) {
      job.in[k] =
          !params->second ? cuv_image_channel (src, k) : (k ? params->second : src)->planes[p];
      if (params->operation >= CUV_CART_TO_POLAR)
        job.out[k] = cuv_image_channel (dst, k);
    }
    if (!params->second)
      job.in_spacing = plane->slots;
    if (params->operation >= CUV_CART_TO_POLAR)
      job.out_spacing = dst->planes[0].slots;

    if (executor->on_gpu)
      cuv_polar_gpu (executor, &job);
    else
      cuv_bands_run (executor,
          &(CuvBands){ polar_band, &job, job.in[0].height,
              job.in[0].width * job.in[0].slots * CUV_WORK_OF_SCALAR });
  }
}
