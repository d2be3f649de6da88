#include "kernels/quality/adm_sensitivity.h"

#include <math.h>

enum { USUAL_DISTANCE = 3 * 1080 }; /* in pixels */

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

double
cuv_adm_sensitivity (const CuvAdmParams *params, int level, int detail)
{
  return params->sensitivity == CUV_ADM_BLEND ?
      find_blend (params)->sensitivity[detail == CUV_ADM_DIAGONAL][level] :
      watson_sensitivity (params, level, detail == CUV_ADM_DIAGONAL);
}

/* For the usual display, libvmaf has constants that are a little off its formula. */
double
cuv_adm_short_sensitivity (const CuvAdmParams *params, int detail)
{
  const double unit = detail == CUV_ADM_DIAGONAL ? 0x1p-23 : 0x1p-21;

  if (params->sensitivity == CUV_ADM_WATSON &&
      fabs (params->distance * params->display_height - USUAL_DISTANCE) < 1e-8)
    return unit * (detail == CUV_ADM_DIAGONAL ? 49417 : 36453);
  return unit * floor (cuv_adm_sensitivity (params, 0, detail) / unit);
}
