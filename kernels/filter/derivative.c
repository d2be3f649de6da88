/* Breaks a derivative down into correlations. */
#include "kernels/filter/derivative.h"

#include "kernels/core/bands.h"

#include <float.h>
#include <stdlib.h>

/* The coefficients of (z - 1)^order × (z + 1)^(size - 1 - order). */
static void
fill_taps (const CuvDerivative *derivative, int order, int32_t *taps)
{
  const int size = cuv_derivative_taps (derivative->size);

  taps[0] = 1;
  for (int n = 1; n < size; n++)
    for (int i = n; i >= 0; i--)
      taps[i] = (i > 0 ? taps[i - 1] : 0) + (n <= order ? -taps[i] : taps[i]);

  if (order == 0 && (derivative->scharr || derivative->size == 1)) {
    taps[0] = taps[2] = derivative->scharr ? 3 : 0;
    taps[1] = derivative->scharr ? 10 : 1;
  }
}

static CuvSeparable
separate (const CuvDerivative *derivative)
{
  const bool partial = derivative->kind == CUV_DERIVATIVE_PARTIAL;
  const int order = derivative->kind == CUV_DERIVATIVE_LAPLACIAN ? 2 : 1;
  CuvSeparable taps = {
    .n_terms = partial ? 1 : 2,
    .size = cuv_derivative_taps (derivative->size),
    .magnitude = derivative->kind == CUV_DERIVATIVE_MAGNITUDE,
  };

  fill_taps (derivative, partial ? derivative->dx : order, taps.across[0]);
  fill_taps (derivative, partial ? derivative->dy : 0, taps.down[0]);
  if (!partial) {
    fill_taps (derivative, 0, taps.across[1]);
    fill_taps (derivative, order, taps.down[1]);
  }
  return taps;
}

/* Small windows are quicker as squares, in one pass. */
static void
correlate_once (CuvExecutor *executor, const CuvSeparable *taps, const CuvSumTarget *target,
    CuvPlaneBorder border)
{
  const int size = taps->size;
  double weights[CUV_MAX_TERMS][CUV_SMALL_WINDOW * CUV_SMALL_WINDOW] = { 0 };
  CuvCorrelation job = {
    .window = { size, size, size / 2, size / 2 },
    .n_terms = taps->magnitude ? 2 : 1,
    .terms = { { target->original, border, weights[0] }, { target->original, border, weights[1] } },
    .magnitude = taps->magnitude,
    .target = *target,
  };

  for (int t = 0; t < taps->n_terms; t++)
    for (int y = 0; y < size; y++)
      for (int x = 0; x < size; x++)
        weights[taps->magnitude ? t : 0][y * size + x] += taps->down[t][y] * taps->across[t][x];
  cuv_correlation_run_alone (executor, &job);
}

/* Sums @term across into scratch memory, and leaves it to be summed down. */
static void
sum_across (CuvExecutor *executor, CuvTerm *term, int size, bool in_floats)
{
  const CuvPlane src = term->src;
  CuvCorrelation rows = {
    .window = { size, 1, size / 2, 0 },
    .n_terms = 1,
    .terms = { { src, term->border, term->across } },
    .in_floats = in_floats,
    .target = { cuv_plane_shape (src.width, src.height, src.slots, in_floats ? CUV_F32 : CUV_F64),
        { .scale = 1 }, -1, src },
  };
  double total = 0;

  if (cuv_scratch_plane (executor, &rows.target.dst))
    cuv_correlation_run (executor, &rows);
  for (int i = 0; i < size; i++)
    total += term->across[i];
  for (int slot = 0; slot < src.slots; slot++)
    term->border.value[slot] *= total;
  term->src = rows.target.dst;
  term->across = NULL;
}

static void
correlate_twice (CuvExecutor *executor, const CuvSeparable *taps, const CuvSumTarget *target,
    CuvPlaneBorder border, bool in_floats)
{
  const int size = taps->size, width = executor->on_gpu ? 1 : size;
  double across[CUV_MAX_TERMS][CUV_DERIVATIVE_MAX_SIZE] = { 0 };
  double down[CUV_MAX_TERMS][CUV_DERIVATIVE_MAX_SIZE] = { 0 };
  CuvCorrelation job = { { width, size, width / 2, size / 2 }, taps->n_terms,
    .magnitude = taps->magnitude, .in_floats = in_floats, .target = *target };

  for (int t = 0; t < taps->n_terms; t++) {
    for (int i = 0; i < size; i++) {
      across[t][i] = taps->across[t][i];
      down[t][i] = taps->down[t][i];
    }
    job.terms[t] = (CuvTerm){ target->original, border, down[t], across[t] };
    if (executor->on_gpu)
      sum_across (executor, &job.terms[t], size, in_floats);
  }
  cuv_correlation_run (executor, &job);
}

static void
exact_across_band (const void *data, const CuvBand *band)
{
  const CuvExactDerivative job = *(const CuvExactDerivative *) data;

  for (int y = band->first; y < band->end; y++)
    for (int i = 0; i < job.target.original.width * job.target.original.slots; i++)
      cuv_exact_across_at (&job, i, y);
}

static void
exact_down_band (const void *data, const CuvBand *band)
{
  const CuvExactDerivative job = *(const CuvExactDerivative *) data;

  for (int y = band->first; y < band->end; y++)
    for (int i = 0; i < job.target.original.width * job.target.original.slots; i++)
      cuv_exact_down_at (&job, i, y);
}

static void
sum_exactly (CuvExecutor *executor, const CuvSeparable *taps, const CuvSumTarget *target,
    CuvPlaneBorder border)
{
  const CuvPlane *src = &target->original;
  const double row_work = (double) src->width * src->slots * taps->size * CUV_WORK_OF_SCALAR;
  CuvExactDerivative job = { *taps, *target, border };

  for (int t = 0; t < taps->n_terms; t++) {
    job.between[t] = cuv_plane_shape (src->width, src->height + 1, src->slots, CUV_F64);
    if (!cuv_scratch_plane (executor, &job.between[t]))
      return;
  }
  if (executor->on_gpu) {
    cuv_exact_derivative_gpu (executor, &job);
    return;
  }
  cuv_bands_run (executor, &(CuvBands){ exact_across_band, &job, src->height + 1, row_work });
  cuv_bands_run (executor, &(CuvBands){ exact_down_band, &job, src->height, row_work });
}

static CuvGain
gain_of (const CuvSeparable *taps)
{
  CuvGain gain = { .taps = 2 * taps->size, .whole = true };

  for (int t = 0; t < taps->n_terms; t++) {
    double across = 0, down = 0;

    for (int i = 0; i < taps->size; i++) {
      across += abs (taps->across[t][i]);
      down += abs (taps->down[t][i]);
    }
    gain.gain += across * down;
  }
  return gain;
}

void
cuv_differentiate (CuvExecutor *executor, const CuvLinearParams *params,
    const CuvDerivative *derivative, const CuvImage *src, const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);
  const CuvSeparable taps = separate (derivative);
  const CuvGain gain = gain_of (&taps);

  for (int p = 0; p < src->n_planes; p++) {
    const CuvSumTarget target = cuv_sum_target (params, src, dst, p);
    const CuvPlaneBorder border = cuv_plane_border (&params->border, &src->planes[p]);
    const bool integers = !cuv_depth_is_float (target.original.type.depth) &&
        !cuv_depth_is_float (target.dst.type.depth);

    if (taps.size <= (executor->on_gpu ? CUV_SMALL_WINDOW : 3))
      correlate_once (executor, &taps, &target, border);
    else if (integers && !cuv_digits_suffice (DBL_MANT_DIG, gain, &target))
      sum_exactly (executor, &taps, &target, border);
    else
      correlate_twice (
          executor, &taps, &target, border, cuv_digits_suffice (FLT_MANT_DIG, gain, &target));
    cuv_scratch_rewind (executor, mark);
  }
}
