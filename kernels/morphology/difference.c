#include "kernels/morphology/difference.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

CUV_VECTORIZED static void
subtract_bytes (const CuvDifference *d, int y)
{
  const uint8_t *a = cuv_plane_row (&d->minuend, y), *b = cuv_plane_row (&d->subtrahend, y);
  const uint8_t *original = cuv_plane_row (&d->original, y), alpha = (uint8_t) d->alpha_slot;
  const int count = cuv_plane_row_bytes (&d->dst);
  uint8_t *restrict out = cuv_plane_row (&d->dst, y);

  for (int i = 0; i < count; i++) {
    const uint8_t kept = original[i], difference = (a[i] > b[i] ? a[i] : b[i]) - b[i];

    out[i] = (uint8_t) i % CUV_MAX_INTERLEAVED == alpha ? kept : difference;
  }
}

static void
subtract_band (const void *data, const CuvBand *band)
{
  const CuvDifference difference = *(const CuvDifference *) data;

  for (int y = band->first; y < band->end; y++) {
    if (difference.dst.type.depth == CUV_U8)
      subtract_bytes (&difference, y);
    else
      for (int i = 0; i < difference.dst.width * difference.dst.slots; i++)
        cuv_difference_at (&difference, i, y);
  }
}

void
cuv_difference (CuvExecutor *executor, const CuvDifference *difference)
{
  const CuvPlane *dst = &difference->dst;
  const int sample_work = dst->type.depth == CUV_U8 ? 1 : CUV_WORK_OF_SCALAR;

  if (cuv_executor_failure (executor))
    return;

  if (executor->on_gpu)
    cuv_difference_gpu (executor, difference);
  else
    cuv_bands_run (executor,
        &(CuvBands){
            subtract_band, difference, dst->height, dst->width * dst->slots * sample_work });
}
