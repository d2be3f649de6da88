#include "kernels/quality/adm.h"

/* TEMPORARY */
bool
cuv_adm_knows_display (const CuvAdmParams *params)
{
  return true;
}

void
cuv_adm (CuvExecutor *executor, const CuvAdmParams *params, const CuvPlane *reference,
    const CuvPlane *distorted, CuvAdmSums *sums)
{
}

CuvAdmScores
cuv_adm_scores (const CuvAdmParams *params, const CuvAdmSums *sums, int width, int height)
{
  return (CuvAdmScores){ 1, 1 };
}
