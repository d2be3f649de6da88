#include "kernels/quality/ms_ssim.h"

/* TEMPORARY */
void
cuv_ms_ssim (CuvExecutor *executor, const CuvPlane *reference, const CuvPlane *distorted,
    CuvMsSsimSums *sums)
{
}

double
cuv_ms_ssim_score (const CuvMsSsimSums *sums)
{
  return 1;
}
