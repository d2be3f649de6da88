#include "kernels/measure/histogram.h"

#include "kernels/core/sample.h"

#include <string.h>

static void
histogram_cpu (const CuvHistogramJob *job, int slot)
{
  const CuvPlane *plane = &job->plane;
  uint32_t *counts = job->counts + plane->channel[slot] * job->params.bins;
  int byte_bins[UINT8_MAX + 1];

  for (int value = 0; value <= UINT8_MAX; value++)
    byte_bins[value] = cuv_histogram_bin (&job->params, value);
  memset (counts, 0, job->params.bins * sizeof (uint32_t));

  for (int y = 0; y < plane->height; y++) {
    const uint8_t *row = cuv_plane_row (plane, y),
                  *weights = job->weights.data ? cuv_plane_row (&job->weights, y) : NULL;

    for (int x = 0; x < plane->width; x++) {
      const int i = x * plane->slots + slot;
      const int bin = plane->type.depth == CUV_U8 ?
          byte_bins[row[i]] :
          cuv_histogram_bin (&job->params, cuv_sample_get (plane->type, row, i));

      if (bin >= 0 && (!weights || weights[x]))
        counts[bin]++;
    }
  }
}

void
cuv_histogram (CuvExecutor *executor, const CuvHistogramParams *params, const CuvImage *image,
    const CuvWeights *weights, uint32_t *counts)
{
  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++) {
    const CuvHistogramJob job = { *params, *plane, cuv_weights_for (weights, plane), counts };

    if (executor->on_gpu)
      cuv_histogram_gpu (executor, &job);
    for (int slot = 0; !executor->on_gpu && slot < plane->slots; slot++)
      if (plane->channel[slot] != CUV_PADDING)
        histogram_cpu (&job, slot);
  }
}
