#include "kernels/quality/cambi.h"

/* TEMPORARY */
bool
cuv_cambi_fits (const CuvCambiParams *params, int width, int height)
{
  return true;
}

void
cuv_cambi (
    CuvExecutor *executor, const CuvCambiParams *params, const CuvPlane *luma, CuvCambiSums *sums)
{
}

double
cuv_cambi_score (const CuvCambiParams *params, const CuvCambiSums *sums)
{
  return 1;
}
