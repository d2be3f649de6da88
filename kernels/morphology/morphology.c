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

/* Whether @box is the centred square of @side cells, and cuv_extremum_3x3_gpu() can run @pass. */
static bool
is_tuned_square (const CuvExecutor *executor, const CuvExtremumPass *pass, Box box, int side)
{
  const CuvDepth depth = pass->src.type.depth;

  return executor->on_gpu && !pass->accumulate &&
      (depth == CUV_U8 || (pass->src.slots == 1 && (depth == CUV_U16 || depth == CUV_F32))) &&
      box.x == -side / 2 && box.y == -side / 2 && box.width == side && box.height == side;
}

static void
sweep_rectangle (CuvExecutor *executor, CuvExtremumPass pass, Box box)
{
  if (is_tuned_square (executor, &pass, box, 3)) {
    cuv_extremum_3x3_gpu (executor, &pass, CUV_SQUARE_ONCE);
  } else if (is_tuned_square (executor, &pass, box, 5)) {
    cuv_extremum_3x3_gpu (executor, &pass, CUV_SQUARE_TWICE);
  } else if (fits_one_pass (&pass.src, box)) {
    cuv_extremum_of_boxes (executor, &pass, &box, 1);
  } else {
    const CuvExtremumPass across = pass_to_scratch (executor, &pass, 0);

    sweep_line (executor, across, (Box){ box.x, 0, box.width, 1 });
    pass.src = across.dst;
    sweep_line (executor, pass, (Box){ 0, box.y, 1, box.height });
  }
}

/* By width, and so that runs that lie right under one another come in turn. */
static int
compare_runs (const void *first, const void *second)
{
  const Box *a = first, *b = second;

  return a->width != b->width ? a->width - b->width : a->x != b->x ? a->x - b->x : a->y - b->y;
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

/* The offsets that lead from some pixel of @plane to another. No other cell of a shape counts. */
static Box
reach_of (const CuvPlane *plane)
{
  return (Box){ 1 - plane->width, 1 - plane->height, 2 * plane->width - 1, 2 * plane->height - 1 };
}

/* The runs of cells within reach of @plane, shortest first. */
static int
list_runs (const CuvMorphParams *params, const CuvPlane *plane, Box *runs)
{
  int count = 0, kept = 0;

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
  for (const Box *run = runs; run < runs + count; run++) {
    const Box offsets = { run->x - params->anchor_x, run->y - params->anchor_y, run->width, 1 };
    const Box part = cuv_rect_intersect (offsets, reach_of (plane));

    if (part.width > 0 && part.height > 0)
      runs[kept++] = part;
  }
  /* The result must be written even then, so one cell beyond the frame stands for them all. */
  if (kept == 0)
    runs[kept++] = plane->width < plane->height ? (Box){ plane->width, 0, 1, 1 } :
                                                  (Box){ 0, plane->height, 1, 1 };
  qsort (runs, kept, sizeof (Box), compare_runs);
  return kept;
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

/* On a narrow frame most runs of a tall shape are alike, and stack up to a few rectangles. Returns
 * false, having done nothing, if there would be too many. */
static bool
sweep_stacked_runs (CuvExecutor *executor, CuvExtremumPass pass, const Box *runs, int count)
{
  enum { RUNS_PER_STACK = 16 }; /* that cost about as much as one rectangle */
  const int mark = cuv_scratch_mark (executor);
  Box stacks[MAX_RUNS / RUNS_PER_STACK];
  int n_stacks = 0;

  for (const Box *run = runs; run < runs + count; run++) {
    if (run > runs && run->width == run[-1].width && run->x == run[-1].x && run->y == run[-1].y + 1)
      stacks[n_stacks - 1].height++;
    else if (n_stacks < count / RUNS_PER_STACK)
      stacks[n_stacks++] = *run;
    else
      return false;
  }
  for (int i = 0; i < n_stacks; i++) {
    sweep_rectangle (executor, pass, stacks[i]);
    cuv_scratch_rewind (executor, mark);
    pass.accumulate = true;
  }
  return true;
}

static void
sweep_runs (CuvExecutor *executor, const CuvMorphParams *params, CuvExtremumPass pass, Box bounds)
{
  Box runs[MAX_RUNS];
  const int count = list_runs (params, &pass.src, runs);

  if (!fits_one_pass (&pass.src, bounds)) {
    if (!sweep_stacked_runs (executor, pass, runs, count))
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
    return cuv_rect_intersect (
        (Box){ -params->anchor_x, -params->anchor_y, params->width, params->height },
        reach_of (plane));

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
    if (cuv_executor_is_interrupted (executor))
      break;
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

static bool
has_cell (const CuvMorphParams *params, int dx, int dy)
{
  const int x = params->anchor_x + dx, y = params->anchor_y + dy;

  if (x < 0 || x >= params->width || y < 0 || y >= params->height)
    return false;
  if (params->cells)
    return params->cells[y * params->width + x] != 0;

  const Box run = run_of_shape (params, y);
  return x >= run.x && x < run.x + run.width;
}

/* The iterations that carry a sample along a whole axis of @size pixels, by the unbroken line of
 * cells through the anchor in the direction (@dx, @dy). INT16_MAX if no number does. */
static int
iterations_to_span (const CuvMorphParams *params, int dx, int dy, int size)
{
  int arm = -1;

  while (has_cell (params, (arm + 1) * dx, (arm + 1) * dy) &&
      has_cell (params, -(arm + 1) * dx, -(arm + 1) * dy))
    arm++;
  return arm > 0 ? cuv_ceil_div (size - 1, arm) : arm == 0 && size == 1 ? 0 : INT16_MAX;
}

/* A rectangle that gives the same result on @plane, if there is one, since a rectangle takes all
 * its iterations at once. Otherwise @params itself. */
static CuvMorphParams
simplify (const CuvMorphParams *params, const CuvPlane *plane)
{
  if (is_rectangle (params))
    return *params;

  CuvMorphParams rectangle = *params;
  rectangle.shape = CUV_SHAPE_RECT;
  rectangle.cells = NULL;

  /* Enough iterations bring every sample to every pixel. */
  if (params->iterations >= iterations_to_span (params, 1, 0, plane->width) +
          iterations_to_span (params, 0, 1, plane->height))
    return rectangle;

  /* On a thin frame, all the cells that count may belong to the shape. */
  const Box box = bounds_of (params, plane);
  for (int y = box.y; y < box.y + box.height; y++)
    for (int x = box.x; x < box.x + box.width; x++)
      if (!has_cell (params, x, y))
        return *params;
  return rectangle;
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
    last.smallest = !erodes_first;
    if (!cuv_morph_is_difference (operation) && is_rectangle (params) &&
        is_tuned_square (executor, &last, bounds_of (params, src), 3)) {
      cuv_extremum_3x3_gpu (executor, &last, CUV_SQUARE_AFTER_OPPOSITE);
      return;
    }
    last.src = sweep_to_scratch (executor, params, src, erodes_first);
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
    const CuvMorphParams simplest = simplify (params, &src->planes[p]);

    morph_plane (executor, &simplest, &src->planes[p], &dst->planes[p],
        params->keep_alpha ? cuv_image_alpha_slot (src, &src->planes[p]) : -1);
    cuv_scratch_rewind (executor, mark);
  }
}
