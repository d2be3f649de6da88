#include "kernels/select/mix.h"

void
cuv_mix (CuvExecutor *executor, const CuvImage *input, const CuvImage *result,
    const CuvWeights *weights, const CuvImage *dst)
{
  for (int p = 0; p < dst->n_planes && !cuv_executor_failure (executor); p++) {
    const CuvMixJob job = { input->planes[p], result->planes[p],
      cuv_weights_for (weights, &dst->planes[p]), dst->planes[p] };

    if (executor->on_gpu)
      cuv_mix_gpu (executor, &job);
    for (int y = 0; !executor->on_gpu && y < job.dst.height; y++)
      for (int x = 0; x < job.dst.width; x++)
        cuv_mix_at (&job, x, y);
  }
}
