#include "kernels/geometry/warp.h"

#include "kernels/core/row.h"

CUV_VECTORIZED static void
warp_cpu (const CuvWarpJob *job, CuvPoint *restrict at)
{
  for (int y = 0; y < job->dst.height; y++) {
    for (int x = 0; x < job->dst.width; x++)
      at[x] = cuv_homography_apply (&job->to_source, x, y);
    cuv_interpolate_row (&job->src, at, job->dst.width, cuv_plane_row (&job->dst, y));
  }
}

/* From the samples of @plane to the pixels of its frame. */
static CuvHomography
to_pixels (const CuvPlane *plane)
{
  return (CuvHomography){ {
      { cuv_grid_span (plane->grid_x), 0, plane->grid_x == CUV_GRID_CENTRED ? 0.5 : 0 },
      { 0, cuv_grid_span (plane->grid_y), plane->grid_y == CUV_GRID_CENTRED ? 0.5 : 0 },
      { 0, 0, 1 },
  } };
}

void
cuv_warp (
    CuvExecutor *executor, const CuvWarpParams *params, const CuvImage *src, const CuvImage *dst)
{
  CuvWarpJob jobs[CUV_MAX_PLANES];

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    const CuvHomography enlarge = to_pixels (plane),
                        moved = cuv_homography_chain (&enlarge, &params->to_source);
    CuvHomography shrink;

    cuv_homography_invert (&enlarge, &shrink);
    jobs[p] = (CuvWarpJob){
      .src = cuv_sampler (plane, params->method, &params->border),
      .dst = dst->planes[p],
      .to_source = cuv_homography_chain (&moved, &shrink),
    };
  }

  if (executor->on_gpu) {
    cuv_warp_gpu (executor, jobs, src->n_planes);
    return;
  }

  CuvPoint *at = cuv_scratch (executor, dst->planes[0].width * sizeof (CuvPoint));
  for (int p = 0; at && p < src->n_planes; p++)
    warp_cpu (&jobs[p], at);
}
