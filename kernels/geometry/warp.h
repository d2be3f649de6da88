/* Affine and perspective warps. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/geometry/homography.h"
#include "kernels/geometry/interpolate.h"

CUV_BEGIN_DECLS

typedef struct {
  CuvHomography to_source; /* maps a pixel of dst to its position in src */
  CuvMethod method;
  CuvBorder border;
} CuvWarpParams;

/* Samples every plane to within 1/1000 pixel and one code value. Subsampled planes are mapped at
 * their sites. @dst has any size. */
void cuv_warp (
    CuvExecutor *executor, const CuvWarpParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvSampler src;
  CuvPlane dst;
  CuvHomography to_source;
  int stage_bytes; /* shared memory for a tile's source pixels; set by the GPU path */
  int tile_height; /* likewise */
} CuvWarpJob;

void cuv_warp_gpu (CuvExecutor *executor, CuvWarpJob *jobs, int n_jobs);

CUV_END_DECLS
