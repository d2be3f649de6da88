/* Breaks a shape down into the passes of extremum.h, the same ones for both backends. */
#include "kernels/morphology/morphology.h"

#include "kernels/morphology/difference.h"
#include "kernels/morphology/extremum.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_RUNS = 63 * 32 }; /* of a chequered 63×63 kernel; an ellipse has one a row */

/* Cells of a shape, as offsets from the anchor. */
typedef CuvRect Box;

static bool
fits_one_pass (const CuvPlane *plane, Box box)
{
  return box.width <= cuv_extremum_most_columns (plane, box.height);
}

/* Takes a long row or column in pieces. */
static void
sweep_line (CuvExecutor *executor, CuvExtremumPass pass, Box line)
{
  const int columns = cuv_extremum_most_columns (&pass.src, 1), rows = CUV_EXTREMUM_MOST_ROWS;

  for (int y = 0; y < line.height; y += rows) {
    for (int x = 0; x < line.width; x += columns) {
      const Box piece = { line.x + x, line.y + y, cuv_min (columns, line.width - x),
        cuv_min (rows, line.height - y) };

      cuv_extremum_of_boxes (executor, &pass, &piece, 1);
      pass.accumulate = true;
    }
  }
}

/* A pass from the input of @last into new scratch memory, which is @wider. */
static CuvExtremumPass
pass_to_scratch (CuvExecutor *executor, const CuvExtremumPass *last, int wider)
{
  CuvExtremumPass pass = {
    .src = last->src, .dst = last->src, .smallest = last->smallest, .alpha_slot = -1
  };

  pass.dst.width += wider;
  cuv_scratch_plane (executor, &pass.dst);
  return pass;
}

static void
sweep_rectangle (CuvExecutor *executor, CuvExtremumPass pass, Box box)
{
  if (executor->on_gpu && pass.src.type.depth == CUV_U8 && box.x == -1 && box.y == -1 &&
      box.width == 3 && box.height == 3) {
    cuv_extremum_3x3_gpu (executor, &pass);
  } else if (fits_one_pass (&pass.src, box)) {
    cuv_extremum_of_boxes (executor, &pass, &box, 1);
  } else {
    const CuvExtremumPass across = pass_to_scratch (executor, &pass, 0);

    sweep_line (executor, across, (Box){ box.x, 0, box.width, 1 });
    pass.src = across.dst;
    sweep_line (executor, pass, (Box){ 0, box.y, 1, box.height });
  }
}

static int
compare_widths (const void *a, const void *b)
{
  return ((const Box *) a)->width - ((const Box *) b)->width;
}

/* The cells of row @y of an ellipse or cross. */
static Box
run_of_shape (const CuvMorphParams *params, int y)
{
  const int rx = params->width / 2, ry = params->height / 2;
  const double share = ry ? (ry * ry - (y - ry) * (y - ry)) * (1.0 / (ry * ry)) : 0;
  const int reach = (int) rint (rx * sqrt (share));

  if (params->shape == CUV_SHAPE_ELLIPSE)
    return (Box){ rx - reach, y, cuv_min (rx + reach + 1, params->width) - rx + reach, 1 };
  return y == params->anchor_y ? (Box){ 0, y, params->width, 1 } :
                                 (Box){ params->anchor_x, y, 1, 1 };
}

/* Shortest first. */
static int
list_runs (const CuvMorphParams *params, Box *runs)
{
  int count = 0;

  for (int y = 0; y < params->height; y++) {
    if (!params->cells) {
      runs[count++] = run_of_shape (params, y);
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
  for (Box *run = runs; run < runs + count; run++) {
    run->x -= params->anchor_x;
    run->y -= params->anchor_y;
  }
  qsort (runs, count, sizeof (Box), compare_widths);
  return count;
}

/* For a shape that no tile holds. Each sample of a level is the extremum of the `span` that end
 * there, and two of those cover any run of up to twice that length. */
static void
sweep_long_runs (CuvExecutor *executor, CuvExtremumPass pass, const Box *run, const Box *end)
{
  CuvExtremumPass level = pass_to_scratch (executor, &pass, end[-1].width - 1);
  CuvOffset taps[CUV_EXTREMUM_MAX_TAPS];

  for (int span = 1; run < end;) {
    int n_taps = 0;

    if (run->width > 2 * span) {
      span = run->width;
      sweep_line (executor, level, (Box){ 1 - span, 0, span, 1 });
      pass.src = level.dst;
    }
    for (; run < end && run->width <= 2 * span && n_taps + 2 <= CUV_EXTREMUM_MAX_TAPS; run++) {
      taps[n_taps++] = (CuvOffset){ (int16_t) (run->x + span - 1), (int16_t) run->y };
      if (run->width > span)
        taps[n_taps++] = (CuvOffset){ (int16_t) (run->x + run->width - 1), (int16_t) run->y };
    }
    cuv_extremum_of_taps (executor, &pass, taps, n_taps);
    pass.accumulate = true;
  }
}

static void
sweep_runs (CuvExecutor *executor, const CuvMorphParams *params, CuvExtremumPass pass, Box bounds)
{
  Box runs[MAX_RUNS];
  const int count = list_runs (params, runs);

  if (!fits_one_pass (&pass.src, bounds)) {
    sweep_long_runs (executor, pass, runs, runs + count);
    return;
  }
  for (int first = 0; first < count; first += CUV_EXTREMUM_MAX_BOXES) {
    cuv_extremum_of_boxes (
        executor, &pass, runs + first, cuv_min (count - first, CUV_EXTREMUM_MAX_BOXES));
    pass.accumulate = true;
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
sweep_once (CuvExecutor *executor, const CuvMorphParams *params, CuvExtremumPass pass)
{
  enum { SHORT_ARMS = 15 }; /* of a cross, which are quicker as runs in one pass */
  const int mark = cuv_scratch_mark (executor);
  const Box box = bounds_of (params, &pass.src);

  if (is_rectangle (params)) {
    sweep_rectangle (executor, pass, box);
  } else if (!params->cells && params->shape == CUV_SHAPE_CROSS &&
      cuv_max (box.width, box.height) > SHORT_ARMS) {
    sweep_line (executor, pass, (Box){ box.x, 0, box.width, 1 });
    pass.accumulate = true;
    sweep_line (executor, pass, (Box){ 0, box.y, 1, box.height });
  } else {
    sweep_runs (executor, params, pass, box);
  }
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
    sweep_once (executor, params, pass);
    pass.src = pass.dst;
  }
  cuv_scratch_rewind (executor, mark);
}

static CuvPlane
sweep_to_scratch (
    CuvExecutor *executor, const CuvMorphParams *params, const CuvPlane *src, bool smallest)
{
  const CuvExtremumPass pass =
      pass_to_scratch (executor, &(CuvExtremumPass){ .src = *src, .smallest = smallest }, 0);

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
