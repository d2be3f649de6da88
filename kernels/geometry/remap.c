#include "kernels/geometry/remap.h"

#include "kernels/core/row.h"

CUV_VECTORIZED static void
remap_cpu (const CuvRemapJob *job, CuvPoint *restrict at)
{
  const int width = job->dst.width;
  const bool subsampled = job->dst.grid_x != CUV_GRID_FULL;

  for (int y = 0; y < job->dst.height; y++) {
    const float *row = (const float *) cuv_plane_row (&job->map, y);

    for (int x = 0; !subsampled && x < width; x++)
      at[x] = (CuvPoint){ row[2 * x], row[2 * x + 1] };
    for (int x = 0; subsampled && x < width; x++) {
      const CuvMapEntry source = cuv_map_chroma_entry (job, x, y);

      at[x] = (CuvPoint){ source.x, source.y };
    }
    cuv_interpolate_row (&job->src, at, width, cuv_plane_row (&job->dst, y));
  }
}

void
cuv_remap (
    CuvExecutor *executor, const CuvRemapParams *params, const CuvImage *src, const CuvImage *dst)
{
  CuvRemapJob jobs[CUV_MAX_PLANES];

  for (int p = 0; p < src->n_planes; p++)
    jobs[p] = (CuvRemapJob){
      .src = cuv_sampler (&src->planes[p], params->method, &params->border),
      .dst = dst->planes[p],
      .map = params->map,
    };

  if (executor->on_gpu) {
    cuv_remap_gpu (executor, jobs, src->n_planes);
    return;
  }

  CuvPoint *at = cuv_scratch (executor, dst->planes[0].width * sizeof (CuvPoint));
  for (int p = 0; at && p < src->n_planes; p++)
    remap_cpu (&jobs[p], at);
}

void
cuv_remap_upload (CuvExecutor *executor, const CuvPlane *from, const CuvPlane *to)
{
  cuv_check (executor,
      cudaMemcpy2DAsync (to->data, to->stride, from->data, from->stride, cuv_plane_row_bytes (from),
          from->height, cudaMemcpyHostToDevice, executor->stream),
      "upload a map");
}

CUV_VECTORIZED static void
find_spans_cpu (const CuvPlane *map, CuvRect box, CuvRemapSpan *spans)
{
  for (int y = 0; y < map->height; y++) {
    int first = CUV_MAX_SIZE, last = -1;

    for (int x = 0; x < map->width; x++) {
      if (cuv_map_entry_is_in (cuv_map_entry (map, x, y), box)) {
        first = cuv_min (first, x);
        last = x;
      }
    }
    spans[y] = (CuvRemapSpan){ first, last };
  }
}

static CuvRect
bounds_of (CuvExecutor *executor, const CuvPlane *map, CuvRect box)
{
  CuvRemapSpan *spans = cuv_results (executor, map->height * sizeof (CuvRemapSpan));
  int left = CUV_MAX_SIZE, top = CUV_MAX_SIZE, right = -1, bottom = -1;

  if (executor->on_gpu)
    cuv_remap_spans_gpu (executor, map, box, spans);
  else if (spans)
    find_spans_cpu (map, box, spans);
  if (!spans || !cuv_executor_wait (executor))
    return (CuvRect){ 0 };

  for (int y = 0; y < map->height; y++) {
    if (spans[y].last < 0)
      continue;
    left = cuv_min (left, spans[y].first);
    right = cuv_max (right, spans[y].last);
    top = cuv_min (top, y);
    bottom = y;
  }
  return cuv_rect_covering (left, top, right + 1, bottom + 1);
}

void
cuv_remap_bounds (CuvExecutor *executor, const CuvPlane *map, CuvRect *boxes, int count)
{
  for (int i = 0; i < count; i++)
    boxes[i] = bounds_of (executor, map, boxes[i]);
}
