#include "kernels/select/mix.h"

#include "kernels/core/bands.h"

static void
mix_band (const void *data, const CuvBand *band)
{
  const CuvMixJob job = *(const CuvMixJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.dst.width; x++)
      cuv_mix_at (&job, x, y);
}

void
cuv_mix (CuvExecutor *executor, const CuvImage *input, const CuvImage *result,
    const CuvWeights *weights, const CuvImage *dst)
{
  for (int p = 0; p < dst->n_planes && !cuv_executor_failure (executor); p++) {
    const CuvMixJob job = { input->planes[p], result->planes[p],
      cuv_weights_for (weights, &dst->planes[p]), dst->planes[p] };

    if (executor->on_gpu)
      cuv_mix_gpu (executor, &job);
    else
      cuv_bands_run (executor,
          &(CuvBands){ mix_band, &job, job.dst.height, job.dst.width * CUV_WORK_OF_SCALAR });
  }
}
