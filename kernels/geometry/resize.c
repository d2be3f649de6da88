#include "kernels/geometry/resize.h"

#include "kernels/core/copy.h"

/* Positions are multiples of 2^-16 or coarser, and 32.32 bits hold them to 2^-19. */
static const double TIE_BREAKER = 0x1p-18;

enum {
  MAX_FLOAT_BOX = 32,   /* float sums of more rows or columns lose a 16-bit code value */
  MAX_FLOAT_ZOOM = 256, /* in a smaller box, the error of a position weighs a 10-bit one */
};

/* The samples of a plane that a run of pixels touches. */
static int
samples_touched (CuvGrid grid, int first, int count)
{
  return cuv_ceil_div (first + count, cuv_grid_span (grid)) - first / cuv_grid_span (grid);
}

static CuvResizeAxis
plan_axis (CuvMethod method, CuvGrid grid, int from, int from_count, int to, int to_count)
{
  const int span = cuv_grid_span (grid), first = to / span, first_source = from / span;
  const double site = grid == CUV_GRID_CENTRED ? 0.5 : 0, scale = (double) from_count / to_count;
  const double pixel = from + (first * span + site - to + 0.5) * scale - 0.5;
  const double origin =
      (pixel - site) / span - first_source + (method == CUV_METHOD_NEAREST ? TIE_BREAKER : 0);
  const double first_tap = origin +
      (method == CUV_METHOD_AREA           ? (1 - scale) / 2 :
              method == CUV_METHOD_NEAREST ? 0.5 :
              method == CUV_METHOD_BICUBIC ? -1 :
                                             0);
  const bool whole_boxes = scale == floor (scale) && first_tap == floor (first_tap);

  return (CuvResizeAxis){
    .first = first,
    .count = samples_touched (grid, to, to_count),
    .origin = origin,
    .scale = scale,
    .taps =
        method == CUV_METHOD_AREA ? (int) ceil (scale) + !whole_boxes : cuv_method_taps (method),
    .fixed_origin = llrint (first_tap * 0x1p32),
    .fixed_scale = llrint (scale * 0x1p32),
  };
}

static CuvResizeJob
plan (const CuvResizeParams *params, CuvPlane src, const CuvPlane *dst)
{
  const CuvRect from = params->from, to = params->to;

  src.data = cuv_plane_row (&src, from.y / cuv_grid_span (src.grid_y)) +
      from.x / cuv_grid_span (src.grid_x) * src.step;
  src.width = samples_touched (src.grid_x, from.x, from.width);
  src.height = samples_touched (src.grid_y, from.y, from.height);

  CuvResizeJob job = {
    .src = cuv_sampler (&src, params->method, &params->border),
    .dst = *dst,
    .x = plan_axis (params->method, src.grid_x, from.x, from.width, to.x, to.width),
    .y = plan_axis (params->method, src.grid_y, from.y, from.height, to.y, to.height),
  };
  const double least = fmin (job.x.scale, job.y.scale), most = fmax (job.x.scale, job.y.scale);
  const bool modest_box =
      src.type.bits <= 10 ? least * MAX_FLOAT_ZOOM >= 1 : least >= 1 && most <= MAX_FLOAT_BOX;

  job.src.border.mode = CUV_BORDER_REPLICATE;
  job.floats_suffice =
      src.type.depth != CUV_S32 && (params->method != CUV_METHOD_AREA || modest_box);
  return job;
}

static bool
is_all_of (CuvRect rect, const CuvPlane *plane)
{
  return rect.width == plane->width && rect.height == plane->height;
}

void
cuv_resize (
    CuvExecutor *executor, const CuvResizeParams *params, const CuvImage *src, const CuvImage *dst)
{
  CuvResizeJob jobs[CUV_MAX_PLANES];

  if (is_all_of (params->from, src->planes) && is_all_of (params->from, dst->planes) &&
      is_all_of (params->to, dst->planes)) {
    cuv_copy (executor, src, dst);
    return;
  }
  for (int p = 0; p < src->n_planes; p++)
    jobs[p] = plan (params, src->planes[p], &dst->planes[p]);

  if (executor->on_gpu) {
    cuv_resize_gpu (executor, jobs, src->n_planes);
    return;
  }
  for (int p = 0; p < src->n_planes; p++) {
    const int mark = cuv_scratch_mark (executor);

    cuv_resize_cpu (executor, &jobs[p]);
    cuv_scratch_rewind (executor, mark);
  }
}

CuvRect
cuv_resize_bounds (const CuvResizeParams *params, CuvRect box)
{
  const CuvRect from = params->from, to = params->to, part = cuv_rect_intersect (box, from);
  const int x = part.x - from.x, y = part.y - from.y;

  return cuv_rect_covering (to.x + (double) x * to.width / from.width,
      to.y + (double) y * to.height / from.height,
      to.x + (double) (x + part.width) * to.width / from.width,
      to.y + (double) (y + part.height) * to.height / from.height);
}
