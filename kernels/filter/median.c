#include "kernels/filter/median.h"

#include "kernels/filter/slots.h"

void
cuv_median (
    CuvExecutor *executor, const CuvMedianParams *params, const CuvImage *src, const CuvImage *dst)
{
  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    const CuvMedianJob job = { *plane, dst->planes[p],
      2 * cuv_ceil_div (params->radius, cuv_grid_span (plane->grid_x)) + 1,
      2 * cuv_ceil_div (params->radius, cuv_grid_span (plane->grid_y)) + 1,
      cuv_image_unfiltered_slot (src, plane, params->keep_alpha) };

    if (params->radius == 0 || (plane->slots == 1 && job.kept_slot == 0)) {
      for (int slot = 0; slot < plane->slots; slot++)
        cuv_copy_slot (executor, plane, &job.dst, slot);
    } else if (executor->on_gpu) {
      cuv_median_gpu (executor, &job);
    } else {
      if (job.height <= CUV_MEDIAN_SMALL_SIDE)
        cuv_median_by_network (executor, &job);
      else
        cuv_median_by_sliding (executor, &job);
      cuv_copy_slot (executor, plane, &job.dst, job.kept_slot);
    }
  }
}
