/* One scale of MS-SSIM, and the formulas that both backends share. */
#pragma once

#include "kernels/core/real.h"
#include "kernels/quality/ms_ssim.h"

CUV_BEGIN_DECLS

enum {
  CUV_MS_SSIM_HALVING_TAPS = 9,

  /* A level is a step of 8 bits. Halved planes are u16 with this many codes to a level, and with
   * room on both sides for the filter to overshoot. */
  CUV_MS_SSIM_HALVED_LEVEL = 128,
  CUV_MS_SSIM_HALVED_BLACK = 128 * CUV_MS_SSIM_HALVED_LEVEL,
};

typedef struct {
  double window[CUV_MS_SSIM_WINDOW], halving[CUV_MS_SSIM_HALVING_TAPS]; /* each sums to 1 */
} CuvMsSsimTaps;

typedef struct {
  CuvPlane planes[2], halved[2]; /* at the last scale, the halved planes have no data */
  double level, black;           /* in the code values of `planes` */
  double c1, c2;                 /* SSIM's constants, in squared levels */
  double leak;                   /* the share of its squared mean that a variance loses */
  CuvMsSsimTaps taps;
} CuvMsSsimJob;

/* Takes a job for each scale. */
void cuv_ms_ssim_gpu (CuvExecutor *executor, const CuvMsSsimJob *jobs, CuvMsSsimSums *sums);

CUV_END_DECLS

CUV_FORMULA Real
cuv_ms_ssim_root (Real value)
{
#ifdef __CUDA_ARCH__
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return sqrt (value);
#endif
}

CUV_FORMULA Real
cuv_ms_ssim_luminance_loss (Real mean_x, Real mean_y, Real c1)
{
  return (mean_x - mean_y) * (mean_x - mean_y) *
      cuv_reciprocal (mean_x * mean_x + mean_y * mean_y + c1);
}

/* Takes a window's variances of x, y and x - y, which the leak can make negative. The covariance
 * comes from the third, so that close pictures' rounding errors cancel. */
CUV_FORMULA void
cuv_ms_ssim_variance_losses (
    Real of_x, Real of_y, Real of_difference, Real c2, Real *contrast, Real *structure)
{
  const Real zero = 0, x = fmax (of_x, zero), y = fmax (of_y, zero);
  const Real root = cuv_ms_ssim_root (x * y), twice_covariance = of_x + of_y - of_difference;
  const Real shared = root > 0 ? twice_covariance : fmax (twice_covariance, zero);

  *contrast = (x + y - 2 * root) * cuv_reciprocal (x + y + c2);
  *structure = (2 * root - shared) * cuv_reciprocal (2 * root + c2);
}
