#include "kernels/geometry/resize.h"

#include "kernels/core/copy.h"
#include "kernels/geometry/resample.h"

/* Positions are multiples of 2^-16 or coarser, and 32.32 bits hold them to 2^-19. */
static const double TIE_BREAKER = 0x1p-18;

enum {
  MAX_FLOAT_BOX = 32,   /* float sums of more rows or columns lose a 16-bit code value */
  MAX_FLOAT_ZOOM = 256, /* in a smaller box, the error of a position weighs a 10-bit one */
};

/* The limits of an area in one pass, for sums in doubles. */
enum {
  MAX_TAPS_PER_PIXEL = 4, /* of the source and the result together */
  FEW_TAPS = 1 << 22,     /* in all, which are quick however they are taken */
  MAX_TAPS_PER_THREAD = 2048,
  THREADS_PER_BOX = 32,
  FLOAT_SPEEDUP = 16, /* the paths in floats take so many times more */
};

/* Bicubic interpolation takes the tensor cores within these limits. */
enum { MIN_TENSOR_PIXELS = 1 << 20, MAX_TENSOR_SCALE = 2 };

/* Along one axis, the pixels of src that are read and those of dst that are made. */
typedef struct {
  int from, from_count, to, to_count;
  double scale;
  double shift; /* the leading edge of pixel `to` shows the place this far past that of `from` */
} Stretch;

static Stretch
stretch_across (const CuvResizeParams *params)
{
  const CuvRect from = params->from, to = params->to;

  return (Stretch){ from.x, from.width, to.x, to.width, (double) from.width / to.width };
}

/* How many rows of a field lie above @row of its frame. */
static int
field_rows_above (int row, int parity)
{
  return (row + 1 - parity) / 2;
}

/* The rows of a field keep the places that they have in their frame. */
static Stretch
stretch_down (const CuvResizeParams *params)
{
  const CuvRect from = params->from, to = params->to;
  const int src_parity = params->fields.src_parity, dst_parity = params->fields.dst_parity;
  Stretch self = { from.y, from.height, to.y, to.height, (double) from.height / to.height };

  if (!params->fields.split)
    return self;
  self.from = field_rows_above (from.y, src_parity);
  self.from_count = field_rows_above (from.y + from.height, src_parity) - self.from;
  self.to = field_rows_above (to.y, dst_parity);
  self.to_count = field_rows_above (to.y + to.height, dst_parity) - self.to;

  /* A field's row is two of the frame's high, so the field's own edge lies a quarter of that row
   * outside the rectangle if it has the rectangle's first row, and else as far inside. */
  const double src_edge = (from.y + src_parity) % 2 ? 0.25 : -0.25;
  const double dst_edge = (to.y + dst_parity) % 2 ? 0.25 : -0.25;
  self.shift = dst_edge * self.scale - src_edge;
  return self;
}

/* The samples of a plane that a run of pixels touches. */
static int
samples_touched (CuvGrid grid, int first, int count)
{
  return cuv_ceil_div (first + count, cuv_grid_span (grid)) - first / cuv_grid_span (grid);
}

static CuvResizeAxis
plan_axis (CuvMethod method, CuvGrid grid, Stretch stretch)
{
  const int from = stretch.from, to = stretch.to;
  const int span = cuv_grid_span (grid), first = to / span, first_source = from / span;
  const double site = grid == CUV_GRID_CENTRED ? 0.5 : 0, scale = stretch.scale;
  const double pixel = from + (first * span + site - to + 0.5) * scale - 0.5 + stretch.shift;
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
    .count = samples_touched (grid, to, stretch.to_count),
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
  const Stretch x = stretch_across (params), y = stretch_down (params);

  src.data = cuv_plane_row (&src, y.from / cuv_grid_span (src.grid_y)) +
      x.from / cuv_grid_span (src.grid_x) * src.step;
  src.width = samples_touched (src.grid_x, x.from, x.from_count);
  src.height = samples_touched (src.grid_y, y.from, y.from_count);

  CuvResizeJob job = {
    .src = cuv_sampler (&src, params->method, &params->border),
    .dst = *dst,
    .x = plan_axis (params->method, src.grid_x, x),
    .y = plan_axis (params->method, src.grid_y, y),
  };
  const double least = fmin (job.x.scale, job.y.scale), most = fmax (job.x.scale, job.y.scale);
  const bool modest_box =
      src.type.bits <= 10 ? least * MAX_FLOAT_ZOOM >= 1 : least >= 1 && most <= MAX_FLOAT_BOX;

  job.src.border.mode = CUV_BORDER_REPLICATE;
  job.floats_suffice =
      src.type.depth != CUV_S32 && (params->method != CUV_METHOD_AREA || modest_box);
  return job;
}

static void
run_jobs (CuvExecutor *executor, CuvResizeJob *jobs, int n_jobs)
{
  if (executor->on_gpu) {
    if (!cuv_resize_ratio_gpu (executor, jobs, n_jobs))
      cuv_resize_gpu (executor, jobs, n_jobs);
    return;
  }
  for (int p = 0; p < n_jobs; p++) {
    const int mark = cuv_scratch_mark (executor);

    cuv_resize_cpu (executor, &jobs[p]);
    cuv_scratch_rewind (executor, mark);
  }
}

/* Whether an area is better taken one axis at a time. In one pass, an axis that grows repeats the
 * sums along an axis that shrinks. And on the GPU, no more than a warp of threads share a box. */
static bool
needs_two_passes (const CuvExecutor *executor, const CuvResizeJob *job)
{
  const CuvResizeAxis *x = &job->x, *y = &job->y;
  const double made = (double) x->count * y->count, taps = made * x->taps * y->taps;
  const double pixels = made + (double) job->src.plane.width * job->src.plane.height;
  const int slack = job->floats_suffice ? FLOAT_SPEEDUP : 1;
  const int taps_per_thread = cuv_ceil_div (x->taps, THREADS_PER_BOX) * y->taps;

  if (job->src.method != CUV_METHOD_AREA)
    return false;
  if (executor->on_gpu && taps_per_thread > slack * MAX_TAPS_PER_THREAD)
    return true;
  return taps > FEW_TAPS && taps > pixels * slack * MAX_TAPS_PER_PIXEL;
}

/* An axis that copies @count samples to those from @first on. */
static CuvResizeAxis
copying_axis (int first, int count)
{
  return (CuvResizeAxis){ first, count, .scale = 1, .taps = 1, .fixed_scale = 1LL << 32 };
}

/* Goes through a plane of doubles, or on the GPU of floats if they hold the samples. It starts with
 * the axis that leaves that plane smaller. */
static void
run_in_two_passes (CuvExecutor *executor, const CuvResizeJob *job)
{
  const CuvPlane *src = &job->src.plane;
  const int mark = cuv_scratch_mark (executor);
  const CuvDepth between = executor->on_gpu && src->type.depth != CUV_S32 ? CUV_F32 : CUV_F64;
  CuvResizeJob first = *job, second = *job;

  if (job->x.scale >= job->y.scale) {
    first.x.first = 0;
    first.y = copying_axis (0, src->height);
    second.x = copying_axis (job->x.first, job->x.count);
  } else {
    first.y.first = 0;
    first.x = copying_axis (0, src->width);
    second.y = copying_axis (job->y.first, job->y.count);
  }
  first.floats_suffice = second.floats_suffice = false;
  first.dst = cuv_plane_shape (first.x.count, first.y.count, src->slots, between);
  if (cuv_scratch_plane (executor, &first.dst)) {
    second.src.plane = first.dst;
    run_jobs (executor, &first, 1);
    run_jobs (executor, &second, 1);
  }
  cuv_scratch_rewind (executor, mark);
}

static bool
uses_windows (const CuvResizeParams *params)
{
  return params->method == CUV_METHOD_LANCZOS ||
      (params->antialias &&
          (params->method == CUV_METHOD_BILINEAR || params->method == CUV_METHOD_BICUBIC));
}

static CuvResampleJob
with_windows (const CuvResizeJob *job, double sharpening)
{
  const CuvResizeAxis *x = &job->x, *y = &job->y;
  const CuvWindowFilter filter = job->src.method == CUV_METHOD_LANCZOS ? CUV_WINDOW_LANCZOS :
      job->src.method == CUV_METHOD_BICUBIC                            ? CUV_WINDOW_CUBIC :
                                                                         CUV_WINDOW_TENT;
  CuvResampleJob self = { job->src.plane, job->dst };

  self.dst.data = cuv_plane_row (&job->dst, y->first) + x->first * job->dst.step;
  self.dst.width = x->count;
  self.dst.height = y->count;
  self.x = cuv_window_axis (filter, self.src.width, x->count, x->origin, x->scale);
  self.y = cuv_window_axis (filter, self.src.height, y->count, y->origin, y->scale);
  self.x.sharpening = self.y.sharpening = sharpening;
  return self;
}

static void
run_with_windows (CuvExecutor *executor, const CuvResizeJob *jobs, int n_jobs, double sharpening)
{
  const int mark = cuv_scratch_mark (executor), group = executor->on_gpu ? CUV_RESAMPLE_PLANES : 1;

  for (int first = 0; first < n_jobs; first += group) {
    const int count = cuv_min (group, n_jobs - first);
    CuvResampleJob planes[CUV_RESAMPLE_PLANES];

    for (int p = 0; p < count; p++)
      planes[p] = with_windows (&jobs[first + p], sharpening);
    if (executor->on_gpu)
      cuv_resample_gpu (executor, planes, count);
    else
      cuv_resample_cpu (executor, planes);
    cuv_scratch_rewind (executor, mark);
  }
  for (int p = 0; p < n_jobs; p++)
    (executor->on_gpu ? cuv_resize_bars_gpu : cuv_resize_bars_cpu) (executor, &jobs[p]);
}

/* Sixteen taps a pixel are bound by instructions, so the tensor cores are faster for a large result
 * that skips little of the source. They need tables, which a moving crop would make anew for every
 * frame. Returns false, with nothing done, if they do not suit. */
static bool
try_tensor_cores (CuvExecutor *executor, const CuvResizeParams *params, const CuvResizeJob *jobs,
    const CuvImage *src)
{
  const CuvRect from = params->from, to = params->to;
  CuvResampleJob planes[CUV_RESAMPLE_PLANES];

  if (!executor->on_gpu || params->method != CUV_METHOD_BICUBIC ||
      src->n_planes > CUV_RESAMPLE_PLANES || from.width < src->planes[0].width ||
      from.height < src->planes[0].height || to.width * to.height < MIN_TENSOR_PIXELS ||
      from.width > MAX_TENSOR_SCALE * to.width || from.height > MAX_TENSOR_SCALE * to.height)
    return false;

  for (int p = 0; p < src->n_planes; p++) {
    planes[p] = with_windows (&jobs[p], 0);
    planes[p].interpolates = true;
  }
  if (!cuv_resample_on_tensor_cores (executor, planes, src->n_planes))
    return false;
  for (int p = 0; p < src->n_planes; p++)
    cuv_resize_bars_gpu (executor, &jobs[p]);
  return true;
}

/* Whether @stretch takes each of @src_size pixels to the same one of @dst_size. */
static bool
changes_nothing (Stretch stretch, int src_size, int dst_size)
{
  return stretch.scale == 1 && stretch.shift == 0 && src_size == dst_size &&
      stretch.from_count == src_size && stretch.to_count == dst_size;
}

void
cuv_resize (
    CuvExecutor *executor, const CuvResizeParams *params, const CuvImage *src, const CuvImage *dst)
{
  CuvResizeJob jobs[CUV_MAX_PLANES];

  if (changes_nothing (stretch_across (params), src->planes[0].width, dst->planes[0].width) &&
      changes_nothing (stretch_down (params), src->planes[0].height, dst->planes[0].height)) {
    cuv_copy (executor, src, dst);
    return;
  }

  bool two_passes = false;
  for (int p = 0; p < src->n_planes; p++) {
    jobs[p] = plan (params, src->planes[p], &dst->planes[p]);
    two_passes |= needs_two_passes (executor, &jobs[p]);
  }

  if (uses_windows (params)) {
    run_with_windows (executor, jobs, src->n_planes, params->sharpening);
  } else if (two_passes) {
    for (int p = 0; p < src->n_planes; p++)
      run_in_two_passes (executor, &jobs[p]);
  } else if (!try_tensor_cores (executor, params, jobs, src)) {
    run_jobs (executor, jobs, src->n_planes);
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
