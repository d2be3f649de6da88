#include "kernels/geometry/warp.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

/* The homography is copied, so that the compiler knows that storing a point cannot change it. */
CUV_VECTORIZED static void
warp_band (const void *data, const CuvBand *band)
{
  const CuvWarpJob *job = data;
  const CuvHomography to_source = job->to_source;
  const int width = job->dst.width;
  CuvPoint *at = band->scratch;

  for (int y = band->first; y < band->end; y++) {
    for (int x = 0; x < width; x++)
      at[x] = cuv_homography_apply (&to_source, x, y);
    cuv_interpolate_row (&job->src, at, width, cuv_plane_row (&job->dst, y));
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

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &jobs[p].dst;

    cuv_bands_run (executor,
        &(CuvBands){ warp_band, &jobs[p], plane->height,
            plane->width * cuv_method_taps (params->method) * CUV_WORK_OF_SCALAR,
            .scratch_size = plane->width * sizeof (CuvPoint) });
  }
}
