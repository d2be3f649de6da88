#include "kernels/quality/motion.h"

/* TEMPORARY */
void
cuv_motion (CuvExecutor *executor, const CuvPlane *now, const CuvPlane *earlier,
    const CuvPlane *copy, CuvMotionSum *sum)
{
}

double
cuv_motion_score (const CuvMotionSum *sum, int width, int height)
{
  return 1;
}
