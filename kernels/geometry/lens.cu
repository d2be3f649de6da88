/* A thread makes one entry in double. It runs when the settings change, not for each frame. */
#include "kernels/core/each.cuh"
#include "kernels/geometry/lens.h"

void
cuv_lens_map_gpu (CuvExecutor *executor, const CuvLensJob *job)
{
  launch_each<cuv_lens_map_pixel> (executor, "map a lens", *job, job->map.width, job->map.height);
}
