/* Affine and perspective warps. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/geometry/homography.h"
#include "kernels/geometry/interpolate.h"

CUV_BEGIN_DECLS

typedef struct {
  CuvHomography to_source; /* from a pixel of dst */
  CuvMethod method;
  CuvBorder border;
} CuvWarpParams;

/* Samples every plane to within 1/1000 pixel and one code value. Subsampled planes are mapped at
 * their sites. @dst has any size. */
void cuv_warp (
    CuvExecutor *executor, const CuvWarpParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvPlane src, dst;
  CuvHomography to_source;
  CuvMethod method;
  CuvPlaneBorder border;
} CuvWarpJob;

CUV_INLINE void
cuv_warp_pixel (const CuvWarpJob *job, CuvMethod method, int x, int y)
{
  const CuvPoint at = cuv_homography_apply (&job->to_source, x, y);

  cuv_interpolate (&job->src, method, &job->border, at.x, at.y,
      cuv_plane_row (&job->dst, y) + x * job->dst.step);
}

void cuv_warp_gpu (CuvExecutor *executor, const CuvWarpJob *job);

CUV_END_DECLS
