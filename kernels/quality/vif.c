#include "kernels/quality/vif.h"

/* TEMPORARY */
void
cuv_vif (CuvExecutor *executor, const CuvVifParams *params, const CuvPlane *reference,
    const CuvPlane *distorted, CuvVifSums *sums)
{
}

double
cuv_vif_score (const CuvVifSums *sums, int scale)
{
  return 1;
}
