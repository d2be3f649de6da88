#include "kernels/geometry/resample.h"

bool
cuv_resample_starts_across (const CuvResampleJob *job)
{
  const double advantage_of_down = 4, made = (double) job->dst.width * job->dst.height;
  const double down = (double) job->src.width * job->dst.height * job->y.taps + made * job->x.taps;
  const double across =
      (double) job->dst.width * job->src.height * job->x.taps + made * job->y.taps;
  const double read = (double) job->src.width * job->src.height;

  return down > advantage_of_down * (read + across);
}

bool
cuv_resample_split (CuvExecutor *executor, const CuvResampleJob *job, bool across_first,
    CuvDepth depth, CuvResamplePass passes[2])
{
  CuvPlane between = cuv_plane_shape (across_first ? job->dst.width : job->src.width,
      across_first ? job->src.height : job->dst.height, job->src.slots, depth);

  cuv_scratch_plane (executor, &between);
  for (int i = 0; i < 2; i++) {
    passes[i].src = i == 0 ? job->src : between;
    passes[i].dst = i == 0 ? between : job->dst;
    passes[i].across = across_first == (i == 0);
    passes[i].table = cuv_window_table (executor, passes[i].across ? &job->x : &job->y, depth);
  }
  return !cuv_executor_failure (executor);
}

int
cuv_resample_misalignment (const CuvPlane *plane)
{
  int pixels = 0;

  while (pixels < CUV_ROW_ALIGNMENT - 1 &&
      (uintptr_t) (plane->data - pixels * plane->step) % CUV_ROW_ALIGNMENT != 0)
    pixels++;
  return pixels;
}
