/* Sampling a frame where a map says. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/geometry/interpolate.h"

CUV_BEGIN_DECLS

typedef struct {
  CuvPlane map; /* for each pixel of dst, the x and y of its source as two f32 */
  CuvMethod method;
  CuvBorder border;
} CuvRemapParams;

/* Samples every plane to within one code value. A position that is NaN gives the border's value in
 * every mode. A chroma sample between pixels follows the mean of their positions. */
void cuv_remap (
    CuvExecutor *executor, const CuvRemapParams *params, const CuvImage *src, const CuvImage *dst);

/* Copies a map from system memory to GPU memory. @from may be freed on return. */
void cuv_remap_upload (CuvExecutor *executor, const CuvPlane *from, const CuvPlane *to);

/* Moves @boxes from the input to the output: each becomes the bounds of the output pixels whose
 * source lies in the box, or zeros if there are none. The map is read once, in tiles, and a tile is
 * searched only for the boxes that its sources come near. Waits for the GPU. */
void cuv_remap_bounds (CuvExecutor *executor, const CuvPlane *map, CuvRect *boxes, int count);

/* Private to the operation. */

typedef struct {
  CuvSampler src;
  CuvPlane dst, map;
} CuvRemapJob;

typedef struct {
  float x, y;
} CuvMapEntry;

CUV_INLINE CuvMapEntry
cuv_map_entry (const CuvPlane *map, int x, int y)
{
#ifdef __CUDA_ARCH__
  const float2 pair = __ldg ((const float2 *) cuv_plane_row (map, y) + x);

  return { pair.x, pair.y };
#else
  return ((const CuvMapEntry *) cuv_plane_row (map, y))[x];
#endif
}

/* Where sample (@x, @y) of a subsampled plane comes from, in that plane's coordinates. */
CUV_INLINE CuvMapEntry
cuv_map_chroma_entry (const CuvRemapJob *job, int x, int y)
{
  const CuvPlane *map = &job->map;
  const bool halved = job->dst.grid_y != CUV_GRID_FULL;
  const int left = 2 * x, top = halved ? 2 * y : y;
  const bool wide = job->dst.grid_x == CUV_GRID_CENTRED && left + 1 < map->width,
             tall = job->dst.grid_y == CUV_GRID_CENTRED && top + 1 < map->height;
  const CuvMapEntry a = cuv_map_entry (map, left, top), b = cuv_map_entry (map, left + wide, top),
                    c = cuv_map_entry (map, left, top + tall),
                    d = cuv_map_entry (map, left + wide, top + tall);
  const CuvMapEntry mean = { ((a.x + b.x) + (c.x + d.x) - (wide ? 2.f : 0.f)) * 0.125f,
    ((a.y + b.y) + (c.y + d.y) - (tall ? 2.f : 0.f)) * (halved ? 0.125f : 0.25f) };

  return mean;
}

/* A box of the input, and the bounds found so far of the output pixels whose source lies in it. The
 * bounds are inclusive. */
typedef struct {
  CuvRect box;
  int left, top, right, bottom;
} CuvRemapRegion;

CUV_INLINE bool
cuv_map_entry_is_in (CuvMapEntry at, CuvRect box)
{
  /* Without branches, so that loops over this become vector code. */
  return (at.x + 0.5f >= (float) box.x) & (at.x + 0.5f < (float) (box.x + box.width)) &
      (at.y + 0.5f >= (float) box.y) & (at.y + 0.5f < (float) (box.y + box.height));
}

/* Whether @box may hold any of the sources whose coordinates run from @least to @most. */
CUV_INLINE bool
cuv_map_range_meets (CuvMapEntry least, CuvMapEntry most, CuvRect box)
{
  return most.x + 0.5f >= (float) box.x && least.x + 0.5f < (float) (box.x + box.width) &&
      most.y + 0.5f >= (float) box.y && least.y + 0.5f < (float) (box.y + box.height);
}

void cuv_remap_gpu (CuvExecutor *executor, const CuvRemapJob *jobs, int n_jobs);

/* @regions are in GPU memory. */
void cuv_remap_regions_gpu (
    CuvExecutor *executor, const CuvPlane *map, CuvRemapRegion *regions, int count);

CUV_END_DECLS
