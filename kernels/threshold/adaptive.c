#include "kernels/threshold/adaptive.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/filter/box.h"
#include "kernels/filter/gaussian.h"

CUV_VECTORIZED static void
mark_bytes_band (const void *data, const CuvBand *band)
{
  const CuvAdaptiveJob job = *(const CuvAdaptiveJob *) data;
  const int16_t lead = (int16_t) job.lead;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *samples = cuv_plane_row (&job.src, y), *means = cuv_plane_row (&job.means, y);
    uint8_t *restrict marks = cuv_plane_row (&job.dst, y);

    for (int x = 0; x < job.dst.width; x++)
      marks[x] = -((int16_t) (samples[x] - means[x]) > lead) ^ job.flip;
  }
}

static void
mark_any_band (const void *data, const CuvBand *band)
{
  const CuvAdaptiveJob job = *(const CuvAdaptiveJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.dst.width; x++)
      cuv_mark_adaptive_at (&job, x, y);
}

static void
find_means (CuvExecutor *executor, const CuvAdaptiveParams *params, const CuvAdaptiveJob *job)
{
  const CuvImage src = { 1, 1, false, { job->src } }, means = { 1, 1, false, { job->means } };
  const CuvGaussianAxis axis = { params->sigma, params->size / 2 };
  const CuvBorder border = { CUV_BORDER_REPLICATE };

  if (params->sigma > 0)
    cuv_gaussian (executor, &(CuvGaussianParams){ axis, axis, border }, &src, &means);
  else
    cuv_box (executor, &(CuvBoxParams){ params->size, params->size, border }, &src, &means);
}

void
cuv_mark_adaptive (CuvExecutor *executor, const CuvAdaptiveParams *params, const CuvPlane *src,
    const CuvPlane *dst)
{
  const int mark = cuv_scratch_mark (executor);
  const bool bytes = src->type.depth == CUV_U8;
  const double widest = ldexp (1, 8 * cuv_depth_size (src->type.depth));
  CuvAdaptiveJob job = { *src, *src, *dst,
    (int64_t) fmin (fmax (floor (-params->offset), -widest), widest),
    (float) fmin (fmax (-params->offset, -FLT_MAX), FLT_MAX), params->invert ? UINT8_MAX : 0 };

  if (executor->on_gpu && bytes && params->sigma == 0) {
    cuv_mark_above_box_gpu (executor, &job, params->size);
    return;
  }
  if (!cuv_scratch_plane (executor, &job.means))
    return;
  find_means (executor, params, &job);
  if (executor->on_gpu)
    cuv_mark_adaptive_gpu (executor, &job);
  else
    cuv_bands_run (executor,
        &(CuvBands){ bytes ? mark_bytes_band : mark_any_band, &job, dst->height,
            dst->width * (bytes ? 1 : CUV_WORK_OF_SCALAR) });
  cuv_scratch_rewind (executor, mark);
}
