/* The CPU path cuts the frame into strips of rows, and paints each shape's part of a strip. */
#include "kernels/video/draw.h"

#include "kernels/color/convert.h"
#include "kernels/core/bands.h"
#include "kernels/core/row.h"

#include <glib.h>

enum {
  STRIP = 32,
  APRON = 2, /* the columns beside a shape that its chroma samples read */
  PIXEL_WORK = 8,
};

/* A box in a job's own rows. */
typedef struct {
  int left, top, right, bottom;
} Box;

/* A shape in a strip. The arrays are a band's scratch memory, and are indexed by a pixel's x. */
typedef struct {
  const CuvDrawJob *job;
  const CuvShape *shape;
  Box bounds, hole;
  int top, bottom;  /* of the strip */
  uint8_t *covered; /* by letters, from the row above the strip on. It is zeros between shapes. */
  int pitch;
  uint16_t *shares, *sums; /* of the pixels that a row of chroma reads, summed down the columns */
} Brush;

static Box
box_of (const CuvDrawJob *job, CuvEdges edges)
{
  return (Box){ edges.left, cuv_draw_row (job, edges.top), edges.right,
    cuv_draw_row (job, edges.bottom) };
}

static uint8_t *
covered_row (const Brush *brush, int y)
{
  return brush->covered + (y - brush->top + 1) * brush->pitch;
}

CUV_VECTORIZED static void
add_letter (const Brush *brush, CuvLetter letter, Box within)
{
  const CuvDrawJob *job = brush->job;
  const CuvGlyph *glyph = (const CuvGlyph *) (job->atlas + letter.glyph);
  const int left = cuv_max (letter.x, within.left),
            count = cuv_min (letter.x + glyph->width, within.right) - left,
            bottom = cuv_min (cuv_draw_row (job, letter.y + glyph->height), within.bottom);

  for (int y = cuv_max (cuv_draw_row (job, letter.y), within.top); count > 0 && y < bottom; y++) {
    const int row = (y << job->field_shift) + job->parity - letter.y;
    const uint8_t *restrict from = (const uint8_t *) (glyph + 1) + row * cuv_glyph_pitch (*glyph) +
        CUV_GLYPH_MARGIN + (left - letter.x);
    uint8_t *restrict to = covered_row (brush, y) + left;

    for (int i = 0; i < count; i++)
      to[i] = (uint8_t) cuv_min (to[i] + from[i], UINT8_MAX);
  }
}

CUV_INLINE void
paint_rows (CuvDepth depth, int slots, const Brush *brush, const CuvPlane *plane, Box box)
{
  const int shift = plane->type.shift;
  uint32_t paint[CUV_MAX_INTERLEAVED], ink[CUV_MAX_INTERLEAVED];

  for (int slot = 0; slot < slots; slot++) {
    paint[slot] = brush->shape->paint.code[cuv_color_row (plane, slot)];
    ink[slot] = brush->shape->ink.code[cuv_color_row (plane, slot)];
  }
  for (int y = box.top; y < box.bottom; y++) {
    const uint8_t *restrict covered = covered_row (brush, y);
    uint8_t *restrict row = cuv_plane_row (plane, y);

    for (int x = box.left; x < box.right; x++) {
      for (int slot = 0; slot < slots; slot++) {
        const uint32_t code = cuv_draw_mix (paint[slot], ink[slot], covered[x]);

        if (depth == CUV_U8)
          row[x * slots + slot] = (uint8_t) code;
        else if (depth == CUV_U16)
          ((uint16_t *) row)[x * slots + slot] = (uint16_t) (code << shift);
        else
          ((float *) row)[x * slots + slot] = cuv_draw_code_as_real (code);
      }
    }
  }
}

CUV_VECTORIZED static void
paint_box (const Brush *brush, Box box)
{
  const CuvDrawJob *job = brush->job;

  box.top = cuv_max (box.top, brush->top);
  box.bottom = cuv_min (box.bottom, brush->bottom);
  if (box.top >= box.bottom || box.left >= box.right)
    return;
  for (const CuvPlane *plane = job->planes; plane < job->planes + job->n_planes; plane++) {
    const CuvDepth depth = plane->type.depth;

    if (depth == CUV_U8 && plane->slots == 1)
      paint_rows (CUV_U8, 1, brush, plane, box);
    else if (depth == CUV_U8 && plane->slots == 3)
      paint_rows (CUV_U8, 3, brush, plane, box);
    else if (depth == CUV_U8 && plane->slots == 4)
      paint_rows (CUV_U8, 4, brush, plane, box);
    else if (depth == CUV_U16 && plane->slots == 1)
      paint_rows (CUV_U16, 1, brush, plane, box);
    else
      paint_rows (depth, plane->slots, brush, plane, box);
  }
}

/* Mixes the samples from @first up to @end of row @y, in the plane of channel @c. */
CUV_INLINE void
mix_chroma (CuvDepth depth, int spacing, const Brush *brush, int c, int y, int first, int end)
{
  const CuvPlane *plane = &brush->job->chroma[c - 1];
  const uint32_t paint = brush->shape->paint.code[c], ink = brush->shape->ink.code[c];
  const int *across = brush->job->across;
  const int before = across[0], on = across[1], after = across[2], shift = plane->type.shift;
  const uint16_t *restrict shares = brush->shares, *restrict sums = brush->sums;
  uint8_t *restrict row = cuv_plane_row (plane, y);

  for (int i = first; i < end; i++) {
    const uint32_t share =
                       before * shares[2 * i - 1] + on * shares[2 * i] + after * shares[2 * i + 1],
                   covered = before * sums[2 * i - 1] + on * sums[2 * i] + after * sums[2 * i + 1];

    if (depth == CUV_U8) {
      row[i * spacing] = cuv_draw_mix_chroma (paint, ink, row[i * spacing], share, covered);
    } else if (share > 0) {
      uint16_t *sample = (uint16_t *) row + i * spacing;

      *sample = cuv_draw_mix_chroma (paint, ink, *sample >> shift, share, covered) << shift;
    }
  }
}

/* The row of pixels that @tap of chroma row @y reads. */
static int
row_of_tap (const CuvDrawJob *job, int y, int tap)
{
  return y * cuv_grid_span (job->chroma->grid_y) + tap - 1;
}

/* The quarters of chroma row @y that lie in the rows of @box. The frame's edges are replicated. */
static int
share_of_rows (const CuvDrawJob *job, int y, Box box)
{
  int share = 0;

  for (int tap = 0; tap < 3; tap++) {
    const int row = cuv_clamp (row_of_tap (job, y, tap), 0, job->planes->height - 1);

    share += row >= box.top && row < box.bottom ? job->down[tap] : 0;
  }
  return share;
}

CUV_VECTORIZED static void
paint_chroma_run (const Brush *brush, int y, int first, int end, int share, int hole_share)
{
  const CuvDrawJob *job = brush->job;
  const Box bounds = brush->bounds, hole = brush->hole;
  const int last_column = job->planes->width - 1;
  const int spacing = job->chroma->step / cuv_depth_size (job->chroma->type.depth);
  uint16_t *restrict shares = brush->shares, *restrict sums = brush->sums;

  for (int x = 2 * first - 1; x < 2 * end; x++) {
    const int at = cuv_clamp (x, 0, last_column);

    shares[x] = share * ((at >= bounds.left) & (at < bounds.right)) -
        hole_share * ((at >= hole.left) & (at < hole.right));
    sums[x] = 0;
  }
  for (int tap = 0; brush->shape->n_letters > 0 && tap < 3; tap++) {
    const uint8_t *restrict covered = covered_row (brush, row_of_tap (job, y, tap));
    const int weight = job->down[tap];

    for (int x = 2 * first - 1; weight > 0 && x < 2 * end; x++)
      sums[x] += weight * covered[x];
  }
  for (int c = 1; c < 3; c++) {
    if (job->chroma->type.depth != CUV_U8)
      mix_chroma (CUV_U16, spacing, brush, c, y, first, end);
    else if (spacing == 1)
      mix_chroma (CUV_U8, 1, brush, c, y, first, end);
    else
      mix_chroma (CUV_U8, 2, brush, c, y, first, end);
  }
}

static void
paint_chroma (const Brush *brush)
{
  const CuvDrawJob *job = brush->job;
  const Box bounds = brush->bounds, hole = brush->hole;
  const int span = cuv_grid_span (job->chroma->grid_y);
  const int first = bounds.left / 2, end = cuv_min (bounds.right / 2 + 1, job->chroma->width);
  /* These samples read only the hole's columns. */
  const int gap = hole.left / 2 + 1, gap_end = hole.right / 2;
  const int bottom = cuv_min (
      cuv_ceil_div (cuv_min (bounds.bottom + 1, brush->bottom), span), job->chroma->height);

  for (int y = cuv_max (bounds.top, brush->top) / span; y < bottom; y++) {
    const int share = share_of_rows (job, y, bounds), hole_share = share_of_rows (job, y, hole);

    if (share > 0 && share == hole_share && gap < gap_end) {
      paint_chroma_run (brush, y, first, gap, share, hole_share);
      paint_chroma_run (brush, y, gap_end, end, share, hole_share);
    } else if (share > 0) {
      paint_chroma_run (brush, y, first, end, share, hole_share);
    }
  }
}

static void
paint_shape (const Brush *brush)
{
  const CuvShape *shape = brush->shape;
  const Box bounds = brush->bounds, hole = brush->hole;
  const Box lettered = { bounds.left, cuv_max (bounds.top, brush->top - 1), bounds.right,
    cuv_min (bounds.bottom, brush->bottom) };

  for (int i = 0; i < shape->n_letters; i++)
    add_letter (brush, brush->job->letters[shape->first_letter + i], lettered);
  if (hole.left < hole.right) {
    paint_box (brush, (Box){ bounds.left, bounds.top, bounds.right, hole.top });
    paint_box (brush, (Box){ bounds.left, hole.top, hole.left, hole.bottom });
    paint_box (brush, (Box){ hole.right, hole.top, bounds.right, hole.bottom });
    paint_box (brush, (Box){ bounds.left, hole.bottom, bounds.right, bounds.bottom });
  } else {
    paint_box (brush, bounds);
  }
  if (brush->job->chroma->width > 0)
    paint_chroma (brush);
  for (int y = lettered.top; shape->n_letters > 0 && y < lettered.bottom; y++)
    memset (covered_row (brush, y) + bounds.left, 0, bounds.right - bounds.left);
}

static int
scratch_pitch (const CuvDrawJob *job)
{
  return job->planes->width + 2 * APRON;
}

/* Two rows of sums, and the rows of a strip with one more on each side. */
static size_t
scratch_size (const CuvDrawJob *job)
{
  return scratch_pitch (job) * (2 * sizeof (uint16_t) + STRIP + 2);
}

static void
clear_scratch (const void *data, void *scratch)
{
  memset (scratch, 0, scratch_size (data));
}

static void
paint_strips (const void *data, const CuvBand *band)
{
  const CuvDrawJob *job = data;
  const int pitch = scratch_pitch (job);
  uint16_t *rows = band->scratch;
  Brush brush = { job, .covered = (uint8_t *) (rows + 2 * pitch) + APRON, .pitch = pitch,
    .shares = rows + APRON, .sums = rows + pitch + APRON };

  for (int strip = band->first; strip < band->end; strip++) {
    brush.top = (job->area.y / STRIP + strip) * STRIP;
    brush.bottom = cuv_min (brush.top + STRIP, job->planes->height);
    for (brush.shape = job->shapes; brush.shape < job->shapes + job->n_shapes; brush.shape++) {
      brush.bounds = box_of (job, brush.shape->bounds);
      if (brush.bounds.top >= brush.bottom || brush.bounds.bottom < brush.top)
        continue;
      if (cuv_executor_is_interrupted (band->executor))
        return;
      brush.hole = box_of (job, brush.shape->hole);
      paint_shape (&brush);
    }
  }
}

static void
draw_cpu (CuvExecutor *executor, const CuvDrawJob *job)
{
  const int strips = cuv_ceil_div (job->area.y % STRIP + job->area.height, STRIP);

  cuv_bands_run (executor,
      &(CuvBands){ paint_strips, job, strips, job->n_shapes + PIXEL_WORK * job->pixels / strips,
          scratch_size (job), .prepare = clear_scratch });
}

/* Gives @job the drawing's shapes and letters on the GPU. */
static bool
upload (CuvExecutor *executor, const CuvDrawing *drawing, CuvDrawJob *job)
{
  const size_t shapes = drawing->n_shapes * sizeof (CuvShape),
               size = shapes + drawing->n_letters * sizeof (CuvLetter);
  g_autofree uint8_t *host = g_malloc (size);
  uint8_t *device = cuv_scratch (executor, size);

  if (!device)
    return false;
  memcpy (host, drawing->shapes, shapes);
  if (drawing->n_letters > 0)
    memcpy (host + shapes, drawing->letters, size - shapes);
  job->shapes = (const CuvShape *) device;
  job->letters = (const CuvLetter *) (device + shapes);
  /* A copy from pageable memory has read its source when the call returns. */
  return cuv_check (executor,
      cudaMemcpyAsync (device, host, size, cudaMemcpyHostToDevice, executor->stream),
      "upload the shapes");
}

static int
pixels_of (CuvEdges edges)
{
  return (edges.right - edges.left) * (edges.bottom - edges.top);
}

static CuvPlane
rows_of (const CuvDrawJob *job, CuvPlane plane)
{
  plane.data += job->parity * plane.stride;
  plane.stride <<= job->field_shift;
  plane.height = cuv_draw_row (job, plane.height);
  return plane;
}

/* Sets the job's planes and area, for shapes that lie within @all. */
static void
aim (CuvDrawJob *job, const CuvImage *frame, CuvEdges all)
{
  const Box box = box_of (job, all);

  job->n_planes = 0;
  for (const CuvPlane *plane = frame->planes; plane < frame->planes + frame->n_planes; plane++)
    if (plane->grid_x == CUV_GRID_FULL)
      job->planes[job->n_planes++] = rows_of (job, *plane);
  for (int c = 1; job->n_planes < frame->n_planes && c < 3; c++)
    job->chroma[c - 1] = rows_of (job, cuv_image_channel (frame, c));

  /* A cosited sample lies one pixel past the last one that it reads on its near side. */
  job->area = cuv_rect_intersect (
      (CuvRect){ box.left, box.top, box.right - box.left + 1, box.bottom - box.top + 1 },
      (CuvRect){ 0, 0, job->planes->width, job->planes->height });
}

void
cuv_draw (CuvExecutor *executor, const CuvDrawing *drawing, const CuvImage *frame)
{
  const CuvPlane *chroma = cuv_image_chroma (frame);
  const bool has_half_rows = chroma->grid_y != CUV_GRID_FULL;
  const int mark = cuv_scratch_mark (executor);
  CuvDrawJob job = { drawing->shapes, drawing->letters, drawing->atlas, drawing->n_shapes,
    .field_shift = drawing->interlaced && has_half_rows };
  CuvEdges all = { INT16_MAX, INT16_MAX, 0, 0 };

  if (drawing->n_shapes == 0)
    return;
  for (const CuvShape *shape = job.shapes; shape < job.shapes + job.n_shapes; shape++) {
    all = (CuvEdges){ MIN (all.left, shape->bounds.left), MIN (all.top, shape->bounds.top),
      MAX (all.right, shape->bounds.right), MAX (all.bottom, shape->bounds.bottom) };
    job.pixels += pixels_of (shape->bounds) - pixels_of (shape->hole);
  }
  for (int tap = 0; tap < 3; tap++) {
    job.across[tap] = cuv_subsample_quarters (chroma->grid_x, tap - 1);
    job.down[tap] =
        has_half_rows ? cuv_subsample_quarters (chroma->grid_y, tap - 1) : 4 * (tap == 1);
  }

  const bool ready = !executor->on_gpu || upload (executor, drawing, &job);
  for (; ready && job.parity <= job.field_shift; job.parity++) {
    aim (&job, frame, all);
    if (job.area.height > 0)
      (executor->on_gpu ? cuv_draw_gpu : draw_cpu) (executor, &job);
  }
  cuv_scratch_rewind (executor, mark);
}
