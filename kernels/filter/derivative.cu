/* Exact derivatives, with a thread for each sample. All others are correlations. */
#include "kernels/core/each.cuh"
#include "kernels/filter/derivative.h"

void
cuv_exact_derivative_gpu (CuvExecutor *executor, const CuvExactDerivative *job)
{
  const CuvPlane &dst = job->target.dst;
  const int samples = dst.width * dst.slots;
  const double work = DOUBLE_TAP_WORK * job->taps.n_terms * job->taps.size;

  launch_each<cuv_exact_across_at> (
      executor, generic (executor, "sum rows exactly"), *job, samples, dst.height + 1, work);
  launch_each<cuv_exact_down_at> (executor, "sum columns exactly", *job, samples, dst.height, work);
}
