/* Plans the scales for either backend, and makes scores of their sums. */
#include "kernels/quality/adm.h"

#include "kernels/quality/adm_scale.h"
#include "kernels/quality/adm_sensitivity.h"

enum { LOW_TAPS_SUM = 46342 };

static int
band_side (int side, int level)
{
  return cuv_ceil_div (side, 2 << level);
}

/* About a tenth is left out on each side. */
static CuvRect
scored_area (int width, int height, int level)
{
  const int columns = band_side (width, level), rows = band_side (height, level);
  const int x = (int) (columns * 0.1 - 0.5), y = (int) (rows * 0.1 - 0.5);

  return (CuvRect){ x, y, columns - 2 * x, rows - 2 * y };
}

static CuvRect
work_area (const CuvAdmScale *scale, const CuvAdmScale *next)
{
  int x = scale->scored.x - 1, y = scale->scored.y - 1;
  int right = x + scale->scored.width + 2, bottom = y + scale->scored.height + 2;

  if (next) {
    x = cuv_min (x, 2 * next->work.x - 1);
    y = cuv_min (y, 2 * next->work.y - 1);
    right = cuv_max (right, 2 * (next->work.x + next->work.width) + 1);
    bottom = cuv_max (bottom, 2 * (next->work.y + next->work.height) + 1);
  }
  return cuv_rect_intersect ((CuvRect){ x, y, right - x, bottom - y },
      (CuvRect){ 0, 0, scale->low->width, scale->low->height });
}

static int
bits_to_count (int count)
{
  return (int) ceil (log2 (count));
}

static void
set_unit (CuvAdmUnits *units, CuvAdmTerm term, int detail, int row_bits, double count_worth)
{
  const int sum = (int) term * CUV_ADM_DETAILS + detail;

  units->shift[sum] = row_bits;
  units->worth[sum] = ldexp (count_worth, row_bits);
}

/* Luma is centred on 0. Details are in 64ths of an 8-bit code value, and sizes in 2^-17. */
static void
plan_finest (const CuvAdmParams *params, CuvAdmScale *scale)
{
  const int detail_bits = 6, size_bits = 17, cube_bits = 15;
  const CuvSampleType type = scale->in->type;

  scale->code_mask = ((1U << type.bits) - 1) << type.shift;
  scale->down_shift = type.bits + type.shift;
  scale->high_start = 1 << (scale->down_shift - 1);
  scale->low_start = scale->high_start * (1 - LOW_TAPS_SUM);
  scale->counts_per_cube = ldexpf (1, -cube_bits);
  for (int i = 0; i < CUV_ADM_DETAILS; i++) {
    scale->weight[i] = ldexp (cuv_adm_short_sensitivity (params, i), size_bits - detail_bits);
    scale->square_step[i] = i == CUV_ADM_DIAGONAL ? 0x1p6F : 0x1p9F;
    for (CuvAdmTerm part = 0; part < CUV_ADM_REFERENCE; part++)
      set_unit (&scale->units, part, i, 0, ldexp (1, cube_bits - 3 * size_bits));
    set_unit (&scale->units, CUV_ADM_REFERENCE, i, 0,
        ldexp (pow (cuv_adm_sensitivity (params, 0, i), 3), -3 * detail_bits));
  }
}

/* libvmaf drops as many bits of each cube and each row as keep its sums within 64. */
static void
plan_coarser (const CuvAdmParams *params, int level, CuvAdmScale *scale)
{
  static const struct {
    int down, across, detail, reference_square;
  } bits[CUV_ADM_SCALES] = { [1] = { 0, 15, 21, 31 }, { 16, 16, 19, 30 }, { 16, 15, 18, 31 } };
  const int weight_bits = 4, square_bits = 30, size_bits = bits[level].detail + weight_bits;
  const int cube_bits = square_bits + bits_to_count (scale->low->width),
            reference_bits = bits_to_count (scale->scored.width);

  scale->down_shift = bits[level].down;
  scale->across_shift = bits[level].across;
  scale->per_reference_square = ldexpf (1, -bits[level].reference_square);
  scale->per_reference_cube = ldexpf (1, -reference_bits);
  scale->counts_per_cube = ldexpf (1, -cube_bits);
  for (int i = 0; i < CUV_ADM_DETAILS; i++) {
    const double sensitivity = cuv_adm_sensitivity (params, level, i);

    scale->weight[i] = ldexp (sensitivity, weight_bits);
    scale->square_step[i] = ldexpf (1, square_bits);
    for (CuvAdmTerm part = 0; part < CUV_ADM_REFERENCE; part++)
      set_unit (&scale->units, part, i, bits_to_count (scale->low->height),
          ldexp (1, cube_bits - 3 * size_bits));
    set_unit (&scale->units, CUV_ADM_REFERENCE, i, bits_to_count (scale->scored.height),
        ldexp (pow (sensitivity, 3),
            bits[level].reference_square + reference_bits - 3 * bits[level].detail));
  }
}

static bool
plan (CuvExecutor *executor, const CuvAdmParams *params, const CuvPlane *reference,
    const CuvPlane *distorted, CuvAdmScale *scales)
{
  const int width = reference->width, height = reference->height, last = CUV_ADM_SCALES - 1;

  for (int level = 0; level <= last; level++) {
    CuvAdmScale *scale = &scales[level];

    *scale =
        (CuvAdmScale){ { *reference, *distorted }, .scored = scored_area (width, height, level),
          .impairment = params->impairment, .gain_limit = params->gain_limit };
    for (int p = 0; p < 2; p++) {
      if (level > 0)
        scale->in[p] = scales[level - 1].low[p];
      scale->low[p] = cuv_plane_shape (
          band_side (width, level), band_side (height, level), 1, level > 0 ? CUV_S32 : CUV_S16);
      if (level < last && !cuv_scratch_plane (executor, &scale->low[p]))
        return false;
    }
    if (level == 0)
      plan_finest (params, scale);
    else
      plan_coarser (params, level, scale);
  }
  for (int level = last; level >= 0; level--)
    scales[level].work = work_area (&scales[level], level < last ? &scales[level + 1] : NULL);
  return true;
}

void
cuv_adm (CuvExecutor *executor, const CuvAdmParams *params, const CuvPlane *reference,
    const CuvPlane *distorted, CuvAdmSums *sums)
{
  const int mark = cuv_scratch_mark (executor);
  CuvAdmScale scales[CUV_ADM_SCALES];

  if (plan (executor, params, reference, distorted, scales))
    (executor->on_gpu ? cuv_adm_gpu : cuv_adm_cpu) (executor, scales, sums);
  cuv_scratch_rewind (executor, mark);
}

CuvAdmScores
cuv_adm_scores (const CuvAdmParams *params, const CuvAdmSums *sums, int width, int height)
{
  double norms[CUV_ADM_TERMS] = { 0 }, noise = 0;

  for (int level = 0; level < CUV_ADM_SCALES; level++) {
    const CuvRect area = scored_area (width, height, level);

    noise += CUV_ADM_DETAILS * cbrt (params->noise_weight * area.width * area.height);
    for (int term = 0; term < CUV_ADM_TERMS; term++)
      for (int i = 0; i < CUV_ADM_DETAILS; i++)
        norms[term] += cbrt (sums->cubes[level][term][i]);
  }

  const double whole = norms[CUV_ADM_REFERENCE] + noise;
  const double kept = whole > 0 ? (norms[CUV_ADM_RESTORED] + noise) / whole : 1,
               added = whole > 0 ? norms[CUV_ADM_ADDED] / whole : 0;
  return (CuvAdmScores){ kept,
    fmax (params->detail_weight * kept + (1 - params->detail_weight) * (1 - added),
        params->least_score) };
}
