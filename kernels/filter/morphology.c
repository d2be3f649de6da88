/* Breaks a shape down into cuv_extremum() passes, the same ones for both backends. */
#include "kernels/filter/morphology.h"

#include "kernels/filter/difference.h"
#include "kernels/filter/extremum.h"

#include <math.h>
#include <stdlib.h>

enum {
  MAX_FACTOR = 7,     /* past this many taps, a further pass is cheaper */
  MAX_RUNS = 63 * 32, /* of a chequered 63×63 kernel; an ellipse has one a row */
};

/* Cells of a shape, as offsets from the anchor. */
typedef struct {
  int left, top, width, height;
} Box;

/* One dilation or erosion. Each sample of `level` is the extremum of the span_x × span_y input
 * samples that end there, so it is larger than the input by that span less one. */
typedef struct {
  CuvExecutor *executor;
  CuvPlane input, level, spare[2];
  int span_x, span_y;
  CuvExtremumPass output; /* gathers taps of `level` */
} Sweep;

static void
sweep_flush (Sweep *sweep)
{
  if (sweep->output.n_taps == 0)
    return;
  sweep->output.src = sweep->level;
  cuv_extremum (sweep->executor, &sweep->output);
  sweep->output.accumulate = true;
  sweep->output.n_taps = 0;
}

/* The span to reach next on the way from @span to @goal, in passes of equal cost. */
static int
next_span (int span, int goal)
{
  const int needed = cuv_ceil_div (goal, span);
  int passes = 1;

  for (int reach = MAX_FACTOR; reach < needed; reach *= MAX_FACTOR)
    passes++;
  return cuv_min (goal, span * (int) ceil (pow (needed, 1.0 / passes) - 1e-9));
}

/* Grows the span along one axis. */
static void
sweep_grow (Sweep *sweep, int span_x, int span_y)
{
  const int more_x = span_x - sweep->span_x, more_y = span_y - sweep->span_y;
  const int step = more_x ? sweep->span_x : sweep->span_y, more = more_x + more_y;
  CuvExtremumPass pass = {
    .src = sweep->level,
    .dst = sweep->spare[sweep->level.data == sweep->spare[0].data],
    .smallest = sweep->output.smallest,
    .alpha_slot = -1,
  };

  sweep_flush (sweep);
  pass.dst.width = sweep->level.width + more_x;
  pass.dst.height = sweep->level.height + more_y;
  for (int back = 0; back < more + step; back += step) {
    const int16_t offset = (int16_t) -cuv_min (back, more);

    pass.taps[pass.n_taps++] = more_x ? (CuvOffset){ offset, 0 } : (CuvOffset){ 0, offset };
  }
  cuv_extremum (sweep->executor, &pass);
  sweep->level = pass.dst;
  sweep->span_x = span_x;
  sweep->span_y = span_y;
}

/* Covers @box, which is no smaller than the span, with taps of the current level. */
static void
sweep_take (Sweep *sweep, Box box)
{
  for (int y = 0; y < box.height; y += sweep->span_y) {
    for (int x = 0; x < box.width; x += sweep->span_x) {
      if (sweep->output.n_taps == CUV_EXTREMUM_MAX_TAPS)
        sweep_flush (sweep);
      sweep->output.taps[sweep->output.n_taps++] = (CuvOffset){
        (int16_t) (box.left + cuv_min (x + sweep->span_x, box.width) - 1),
        (int16_t) (box.top + cuv_min (y + sweep->span_y, box.height) - 1),
      };
    }
  }
}

static void
sweep_restart (Sweep *sweep)
{
  sweep_flush (sweep);
  sweep->level = sweep->input;
  sweep->span_x = sweep->span_y = 1;
}

/* The last pass writes the output, and so is a take. */
static void
sweep_rectangle (Sweep *sweep, Box box)
{
  sweep_restart (sweep);
  while (sweep->span_x < box.width &&
      (box.height > 1 || next_span (sweep->span_x, box.width) < box.width))
    sweep_grow (sweep, next_span (sweep->span_x, box.width), 1);
  while (next_span (sweep->span_y, box.height) < box.height)
    sweep_grow (sweep, sweep->span_x, next_span (sweep->span_y, box.height));
  sweep_take (sweep, box);
}

static int
compare_widths (const void *a, const void *b)
{
  return ((const Box *) a)->width - ((const Box *) b)->width;
}

static int
list_runs (const CuvMorphParams *params, Box *runs)
{
  const int rx = params->width / 2, ry = params->height / 2;
  int count = 0;

  for (int y = 0; y < params->height; y++) {
    if (!params->cells) {
      const double share = ry ? (ry * ry - (y - ry) * (y - ry)) * (1.0 / (ry * ry)) : 0;
      const int reach = (int) rint (rx * sqrt (share));

      runs[count++] =
          (Box){ rx - reach, y, cuv_min (rx + reach + 1, params->width) - rx + reach, 1 };
      continue;
    }
    const double *cells = params->cells + y * params->width;
    for (int x = 0; x < params->width; x++) {
      if (cells[x] != 0 && (x == 0 || cells[x - 1] == 0))
        runs[count++] = (Box){ x, y, 0, 1 };
      if (cells[x] != 0)
        runs[count - 1].width++;
    }
  }
  return count;
}

/* Shortest first, so that one growing level serves all. */
static void
sweep_runs (Sweep *sweep, const CuvMorphParams *params)
{
  Box runs[MAX_RUNS];
  const int count = list_runs (params, runs);

  qsort (runs, count, sizeof (Box), compare_widths);
  sweep_restart (sweep);
  for (const Box *run = runs; run < runs + count; run++) {
    if (run->width > cuv_max (2 * sweep->span_x, MAX_FACTOR / 2))
      while (sweep->span_x < run->width)
        sweep_grow (sweep, next_span (sweep->span_x, run->width), 1);
    sweep_take (
        sweep, (Box){ run->left - params->anchor_x, run->top - params->anchor_y, run->width, 1 });
  }
}

static bool
is_rectangle (const CuvMorphParams *params)
{
  return !params->cells && params->shape == CUV_SHAPE_RECT;
}

/* Iterations of a rectangle are one larger rectangle, of which no more than the frame counts. */
static Box
bounds_of (const CuvMorphParams *params, const CuvPlane *plane)
{
  if (!is_rectangle (params))
    return (Box){ -params->anchor_x, -params->anchor_y, params->width, params->height };

  const int n = params->iterations;
  const int left = cuv_min (n * params->anchor_x, plane->width - 1);
  const int top = cuv_min (n * params->anchor_y, plane->height - 1);
  const int right = cuv_min (n * (params->width - 1 - params->anchor_x), plane->width - 1);
  const int bottom = cuv_min (n * (params->height - 1 - params->anchor_y), plane->height - 1);
  return (Box){ -left, -top, left + 1 + right, top + 1 + bottom };
}

static void
sweep_once (CuvExecutor *executor, const CuvMorphParams *params, const CuvExtremumPass *pass)
{
  const Box box = bounds_of (params, &pass->src);

  if (executor->on_gpu && pass->src.type.depth == CUV_U8 && is_rectangle (params) &&
      box.left == -1 && box.top == -1 && box.width == 3 && box.height == 3) {
    cuv_extremum_3x3_gpu (executor, pass);
    return;
  }

  const int mark = cuv_scratch_mark (executor);
  Sweep sweep = { .executor = executor, .input = pass->src, .output = *pass };
  for (int i = 0; i < 2; i++) {
    sweep.spare[i] = pass->src;
    sweep.spare[i].width += box.width - 1;
    sweep.spare[i].height += box.height - 1;
    cuv_scratch_plane (executor, &sweep.spare[i]);
  }

  if (is_rectangle (params)) {
    sweep_rectangle (&sweep, box);
  } else if (!params->cells && params->shape == CUV_SHAPE_CROSS) {
    sweep_rectangle (&sweep, (Box){ box.left, 0, box.width, 1 });
    sweep_rectangle (&sweep, (Box){ 0, box.top, 1, box.height });
  } else {
    sweep_runs (&sweep, params);
  }
  sweep_flush (&sweep);
  cuv_scratch_rewind (executor, mark);
}

/* All iterations of the dilation or erosion that @last describes. */
static void
sweep_all (CuvExecutor *executor, const CuvMorphParams *params, const CuvExtremumPass *last)
{
  const int mark = cuv_scratch_mark (executor),
            iterations = is_rectangle (params) ? 1 : params->iterations;
  CuvExtremumPass pass = *last;
  CuvPlane other = last->src;

  if (iterations > 1)
    cuv_scratch_plane (executor, &other);
  for (int left = iterations - 1; left >= 0; left--) {
    pass.dst = left % 2 ? other : last->dst;
    pass.alpha_slot = left ? -1 : last->alpha_slot;
    sweep_once (executor, params, &pass);
    pass.src = pass.dst;
  }
  cuv_scratch_rewind (executor, mark);
}

static CuvPlane
sweep_to_scratch (
    CuvExecutor *executor, const CuvMorphParams *params, const CuvPlane *src, bool smallest)
{
  CuvExtremumPass pass = { .src = *src, .dst = *src, .smallest = smallest, .alpha_slot = -1 };

  cuv_scratch_plane (executor, &pass.dst);
  sweep_all (executor, params, &pass);
  return pass.dst;
}

static void
morph_plane (CuvExecutor *executor, const CuvMorphParams *params, const CuvPlane *src,
    const CuvPlane *dst, int alpha_slot)
{
  const CuvMorphOperation operation = params->operation;
  const bool erodes_first =
      operation == CUV_MORPH_ERODE || operation == CUV_MORPH_OPEN || operation == CUV_MORPH_TOPHAT;
  CuvExtremumPass last = {
    .src = *src, .dst = *dst, .smallest = erodes_first, .original = *src, .alpha_slot = alpha_slot
  };

  if (operation != CUV_MORPH_DILATE && operation != CUV_MORPH_ERODE) {
    last.src = sweep_to_scratch (executor, params, src, erodes_first);
    last.smallest = !erodes_first;
  }
  if (!cuv_morph_is_difference (operation)) {
    sweep_all (executor, params, &last);
    return;
  }

  const CuvPlane second = sweep_to_scratch (
      executor, params, operation == CUV_MORPH_GRADIENT ? src : &last.src, last.smallest);
  const CuvDifference difference = {
    .minuend = operation == CUV_MORPH_GRADIENT ? last.src :
        operation == CUV_MORPH_TOPHAT          ? *src :
                                                 second,
    .subtrahend = operation == CUV_MORPH_BLACKHAT ? *src : second,
    .dst = *dst,
    .original = *src,
    .alpha_slot = alpha_slot,
  };
  cuv_difference (executor, &difference);
}

void
cuv_morph (
    CuvExecutor *executor, const CuvMorphParams *params, const CuvImage *src, const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);

  for (int p = 0; p < src->n_planes; p++) {
    morph_plane (executor, params, &src->planes[p], &dst->planes[p],
        params->keep_alpha ? cuv_image_alpha_slot (src, &src->planes[p]) : -1);
    cuv_scratch_rewind (executor, mark);
  }
}
