#include "kernels/geometry/warp.h"

#include "kernels/core/row.h"

/* Inlined with constants, the loop loses its switches on type and method. */
CUV_INLINE void
warp_as (CuvWarpJob job, CuvSampleType type, CuvMethod method)
{
  job.src.type = type;
  for (int y = 0; y < job.dst.height; y++)
    for (int x = 0; x < job.dst.width; x++)
      cuv_warp_pixel (&job, method, x, y);
}

CUV_VECTORIZED static void
warp_cpu (const CuvWarpJob *job)
{
  if (job->src.type.depth == CUV_U8 && job->method == CUV_METHOD_BILINEAR)
    warp_as (*job, (CuvSampleType){ .depth = CUV_U8, .bits = 8 }, CUV_METHOD_BILINEAR);
  else
    warp_as (*job, job->src.type, job->method);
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
  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    const CuvHomography enlarge = to_pixels (plane),
                        moved = cuv_homography_chain (&enlarge, &params->to_source);
    CuvHomography shrink;

    cuv_homography_invert (&enlarge, &shrink);
    const CuvWarpJob job = {
      .src = *plane,
      .dst = dst->planes[p],
      .to_source = cuv_homography_chain (&moved, &shrink),
      .method = params->method,
      .border = cuv_plane_border (&params->border, plane),
    };

    if (executor->on_gpu)
      cuv_warp_gpu (executor, &job);
    else
      warp_cpu (&job);
  }
}
