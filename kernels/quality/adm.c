/* Plans the scales for either backend, and makes scores of their sums. */
#include "kernels/quality/adm.h"

#include "kernels/quality/adm_scale.h"

enum {
  USUAL_DISTANCE = 3 * 1080, /* in pixels */
  DIAGONAL = 2,
  LOW_TAPS_SUM = 46342,
};

/* Netflix's blend of Barten's and Watson's sensitivities, which it gives only as numbers: for
 * upright and for diagonal details, at each scale. */
typedef struct {
  double display_height, distance;
  float sensitivity[2][CUV_ADM_SCALES];
} Blend;

static const Blend blends[] = {
  { 720, 5,
      { { .010144F, .022561F, .040309F, .05672F }, { .003463F, .010282F, .021839F, .034641F } } },
  { 1080, 3,
      { { .01183F, .025026F, .04295F, .058621F }, { .004302F, .011778F, .023918F, .035901F } } },
  { 1080, 5,
      { { .004212F, .014809F, .029642F, .047464F }, { .000984F, .005852F, .0146F, .027574F } } },
  { 2160, 3,
      { { .00226F, .01183F, .025026F, .04295F }, { .000479F, .004302F, .011778F, .023918F } } },
  { 2160, 5,
      { { .000092F, .004212F, .014809F, .029642F }, { .00005F, .000984F, .005852F, .0146F } } },
};

static const Blend *
find_blend (const CuvAdmParams *params)
{
  const int times = params->display_height == 2160 && params->distance == 1.5 ? 2 : 1;

  for (const Blend *blend = blends; blend < blends + sizeof blends / sizeof *blends; blend++)
    if (blend->display_height * times == params->display_height &&
        blend->distance == params->distance * times)
      return blend;
  return NULL;
}

bool
cuv_adm_knows_display (const CuvAdmParams *params)
{
  return params->distance * params->display_height >= USUAL_DISTANCE &&
      params->display_height == floor (params->display_height) &&
      (params->sensitivity == CUV_ADM_WATSON || find_blend (params));
}

/* The inverse of the coarsest quantisation that is not seen, by Watson, Yang, Solomon and
 * Villasenor, "Visibility of Wavelet Quantization Noise", 1997. */
static float
watson_sensitivity (const CuvAdmParams *params, int level, bool is_diagonal)
{
  static const double amplitudes[2][CUV_ADM_SCALES] = { { 0.67234, 0.41317, 0.22727, 0.11792 },
    { 0.72709, 0.49428, 0.28688, 0.15214 } };
  const double pixels_per_degree = params->distance * params->display_height * M_PI / 180;
  const double best_frequency = 0.401 * (is_diagonal ? 0.534 : 1);
  const double decades = log10 (pixels_per_degree / (2 << level) / best_frequency);

  return amplitudes[is_diagonal][level] / (2 * 0.495 * pow (10, 0.466 * decades * decades));
}

static double
sensitivity_of (const CuvAdmParams *params, int level, int detail)
{
  return params->sensitivity == CUV_ADM_BLEND ?
      find_blend (params)->sensitivity[detail == DIAGONAL][level] :
      watson_sensitivity (params, level, detail == DIAGONAL);
}

/* At the finest scale, the parts are weighed with 16 bits. For the usual display, libvmaf has
 * constants that are a little off its formula. */
static double
short_sensitivity (const CuvAdmParams *params, int detail)
{
  const double unit = detail == DIAGONAL ? 0x1p-23 : 0x1p-21;

  if (params->sensitivity == CUV_ADM_WATSON &&
      fabs (params->distance * params->display_height - USUAL_DISTANCE) < 1e-8)
    return unit * (detail == DIAGONAL ? 49417 : 36453);
  return unit * floor (sensitivity_of (params, 0, detail) / unit);
}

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
    scale->weight[i] = ldexp (short_sensitivity (params, i), size_bits - detail_bits);
    scale->square_step[i] = i == DIAGONAL ? 0x1p6F : 0x1p9F;
    for (CuvAdmTerm part = 0; part < CUV_ADM_REFERENCE; part++)
      set_unit (&scale->units, part, i, 0, ldexp (1, cube_bits - 3 * size_bits));
    set_unit (&scale->units, CUV_ADM_REFERENCE, i, 0,
        ldexp (pow (sensitivity_of (params, 0, i), 3), -3 * detail_bits));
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
    const double sensitivity = sensitivity_of (params, level, i);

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
