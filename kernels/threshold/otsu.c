#include "kernels/threshold/otsu.h"

#include "kernels/measure/histogram.h"

static int32_t
find_least_bright (const uint32_t *counts, int bins)
{
  CuvOtsuClass all = { 0 }, dark = { 0 };
  double best = 0;
  int32_t least_bright = 1;

  for (int value = 0; value < bins; value++)
    all = (CuvOtsuClass){ all.count + counts[value], all.sum + (uint64_t) value * counts[value] };
  for (int value = 0; value < bins; value++) {
    dark =
        (CuvOtsuClass){ dark.count + counts[value], dark.sum + (uint64_t) value * counts[value] };

    const double score = cuv_otsu_score (dark, all);
    if (score > best) {
      best = score;
      least_bright = value + 1;
    }
  }
  return least_bright;
}

const int32_t *
cuv_otsu (CuvExecutor *executor, const CuvPlane *plane)
{
  const int bins = 1 << plane->type.bits;
  int32_t *least_bright = cuv_scratch (executor, sizeof *least_bright);
  uint32_t *counts = cuv_scratch (executor, sizeof *counts * bins);

  if (!least_bright || !counts)
    return NULL;
  cuv_histogram (executor, &(CuvHistogramParams){ bins, 0, bins },
      &(CuvImage){ 1, 1, false, { *plane } }, NULL, counts);
  if (executor->on_gpu)
    cuv_otsu_gpu (executor, counts, bins, least_bright);
  else
    *least_bright = find_least_bright (counts, bins);
  return least_bright;
}
