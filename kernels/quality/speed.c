#include "kernels/quality/speed.h"

/* TEMPORARY */
int
cuv_speed_least_side (const CuvSpeedParams *params)
{
  return 80;
}

void
cuv_speed (CuvExecutor *executor, const CuvSpeedParams *params, const CuvImage *reference,
    const CuvImage *distorted, CuvSpeedSums *sums)
{
}

double
cuv_speed_score (const CuvSpeedParams *params, const CuvSpeedSums *sums)
{
  return 1;
}
