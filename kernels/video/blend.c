/* The CPU path goes over subsampled planes first, as they need the frame's alpha as it was. */
#include "kernels/video/blend.h"

#include "kernels/color/band_rows.h"
#include "kernels/core/row.h"

/* The samples that are mixed at a time, so that they stay in the nearest cache. */
enum { STRIP = 256, ROW_LENGTH = 2 * STRIP + 1, PIXEL_WORK = 16 };

/* The sets of rows in a band's scratch memory. */
enum { TINTS, BELOW, SUMS, MEANS, ROW_SETS };

typedef struct {
  const CuvBlendJob *job;
  const CuvImage *frame;
} Blender;

static CuvPlane
part_of (CuvPlane plane, int x, int count)
{
  plane.data += x * plane.step;
  plane.width = count;
  return plane;
}

/* Reads or writes the planes that are @subsampled, or the others. */
static void
move_planes (void (*move) (const CuvFloatRows *, const CuvPlane *, int), const CuvImage *frame,
    bool subsampled, const CuvFloatRows *rows, CuvRect strip)
{
  for (const CuvPlane *plane = frame->planes; plane < frame->planes + frame->n_planes; plane++) {
    const CuvPlane part = part_of (*plane, strip.x, strip.width);

    if ((plane->grid_x != CUV_GRID_FULL) == subsampled)
      move (rows, &part, strip.y);
  }
}

/* Lays @tints over one channel. @showing is NULL for an opaque frame. */
CUV_VECTORIZED static void
mix (const CuvLayerReader *reader, int channel, const CuvFloatRows *tints,
    const float *restrict showing, float *restrict below, int count)
{
  const CuvLayerReader layer = *reader;
  const float *restrict a = tints->of[0], *restrict b = tints->of[1], *restrict c = tints->of[2],
                        *restrict alpha = tints->of[CUV_ALPHA];

  for (int x = 0; !showing && x < count; x++)
    below[x] = cuv_blend_over_opaque (
        cuv_tint_channel (&layer, (CuvTint){ { { a[x], b[x], c[x] } }, alpha[x] }, channel),
        alpha[x], below[x]);
  for (int x = 0; showing && x < count; x++) {
    const float color =
        cuv_tint_channel (&layer, (CuvTint){ { { a[x], b[x], c[x] } }, alpha[x] }, channel);
    /* cuv_blend_over(), in a form that vectorises. */
    const float empty = (float) (alpha[x] + showing[x] <= 0), share = showing[x] + empty;

    below[x] = (color * (1 - empty) + share * below[x]) / (alpha[x] + share);
  }
}

/* Turns the frame's alpha into the share of the frame that shows through the layer. */
CUV_VECTORIZED static void
find_showing (float *restrict row, const float *restrict alpha, float opaque, int count)
{
  const float unit = 1 / opaque;

  for (int x = 0; x < count; x++)
    row[x] *= unit * (1 - alpha[x]);
}

CUV_VECTORIZED static void
join_alpha (float *restrict showing, const float *restrict alpha, float opaque, int count)
{
  for (int x = 0; x < count; x++)
    showing[x] = (showing[x] + alpha[x]) * opaque;
}

static void
blend_pixels (const Blender *self, const CuvBand *band, CuvRect strip)
{
  const CuvBlendJob *job = self->job;
  const CuvFloatRows tints = cuv_band_rows (band, ROW_LENGTH, TINTS),
                     below = cuv_band_rows (band, ROW_LENGTH, BELOW);
  const bool clear = job->opaque > 0;
  float *showing = below.of[CUV_ALPHA];

  cuv_layer_read_row (
      &job->layer, strip.x - job->place.x, strip.y - job->place.y, strip.width, tints.of);
  move_planes (cuv_float_rows_read, self->frame, false, &below, strip);
  if (clear)
    find_showing (showing, tints.of[CUV_ALPHA], job->opaque, strip.width);
  for (int c = 0; c < job->full_colors; c++)
    mix (&job->layer, c, &tints, clear ? showing : NULL, below.of[c], strip.width);
  if (clear)
    join_alpha (showing, tints.of[CUV_ALPHA], job->opaque, strip.width);
  move_planes (cuv_float_rows_write, self->frame, false, &below, strip);
}

CUV_VECTORIZED static void
add_row (float *restrict sum, const float *restrict row, float weight, bool first, int count)
{
  for (int x = 0; first && x < count; x++)
    sum[x] = weight * row[x];
  for (int x = 0; !first && x < count; x++)
    sum[x] += weight * row[x];
}

/* @sums starts one pixel before the first sample. The frame's edges are replicated. */
CUV_VECTORIZED static void
subsample (const CuvBlendJob *job, CuvRect strip, float *restrict sums, float *restrict means)
{
  const float before = job->across[0], on = job->across[1], after = job->across[2];

  if (strip.x == 0)
    sums[0] = sums[1];
  if (2 * (strip.x + strip.width) > job->channels[0].width)
    sums[2 * strip.width] = sums[2 * strip.width - 1];
  for (int i = 0; i < strip.width; i++)
    means[i] = before * sums[2 * i] + on * sums[2 * i + 1] + after * sums[2 * i + 2];
}

/* The tints of a row of @pixels, which are transparent beside the layer. */
static void
read_around (const CuvBlendJob *job, CuvRect pixels, int first_channel, const CuvFloatRows *tints)
{
  const CuvRect part = cuv_rect_intersect (pixels, job->area);
  const int before = part.width ? part.x - pixels.x : 0, end = before + part.width;
  float *rows[4];

  for (int c = 0; c < 4; c++)
    rows[c] = tints->of[c] + before;
  for (int c = first_channel; c < 4; c++) {
    memset (tints->of[c], 0, before * sizeof (float));
    memset (tints->of[c] + end, 0, (pixels.width - end) * sizeof (float));
  }
  if (part.width)
    cuv_layer_read_row (
        &job->layer, part.x - job->place.x, part.y - job->place.y, part.width, rows);
}

/* The share of the frame that shows through in a row of @pixels. */
static void
read_showing (const CuvBlendJob *job, CuvRect pixels, const float *alpha, float *showing)
{
  const CuvPlane *plane = &job->channels[CUV_ALPHA];
  const CuvRect within = cuv_rect_intersect (pixels, (CuvRect){ 0, pixels.y, plane->width, 1 });
  const CuvPlane part = part_of (*plane, within.x, within.width);

  cuv_float_rows_read (
      &(CuvFloatRows){ .of[CUV_ALPHA] = showing + within.x - pixels.x }, &part, pixels.y);
  find_showing (showing, alpha, job->opaque, pixels.width);
}

/* Multiplies the chroma of a layer of planes by the mean alpha. Its edges are replicated. */
CUV_VECTORIZED static void
read_own_chroma (const CuvBlendJob *job, CuvRect strip, const CuvFloatRows *means)
{
  const int span = cuv_grid_span (job->channels[1].grid_y), x = strip.x - job->place.x / 2;

  for (int c = 1; c < 3; c++) {
    const CuvPlane *plane = &job->layer.planes[c];
    const int y = cuv_min (strip.y - job->place.y / span, plane->height - 1);
    const int count = cuv_min (strip.width, plane->width - x), spacing = plane->step;
    const uint8_t *restrict row = cuv_plane_row (plane, y);
    const float *restrict alpha = means->of[CUV_ALPHA];
    float *restrict chroma = means->of[c];
    int i = 0;

    for (; spacing == 1 && i < count; i++)
      chroma[i] = alpha[i] * (float) row[x + i];
    for (; i < strip.width; i++)
      chroma[i] = alpha[i] *
          (float) cuv_sample_get_integer (
              plane->type, row + cuv_min (x + i, plane->width - 1) * spacing, 0);
  }
}

static void
blend_chroma (const Blender *self, const CuvBand *band, CuvRect strip)
{
  const CuvBlendJob *job = self->job;
  const CuvFloatRows tints = cuv_band_rows (band, ROW_LENGTH, TINTS),
                     below = cuv_band_rows (band, ROW_LENGTH, BELOW),
                     sums = cuv_band_rows (band, ROW_LENGTH, SUMS),
                     means = cuv_band_rows (band, ROW_LENGTH, MEANS);
  const bool own_chroma = job->layer.kind == CUV_LAYER_PLANES, clear = job->opaque > 0;
  const int first_channel = own_chroma ? CUV_ALPHA : 0;
  /* Chroma leaves two rows of `below` free. */
  float *showing = below.of[CUV_ALPHA], *showing_sum = below.of[0];
  bool first = true;

  for (int tap = 0; tap < 3; tap++) {
    const int y = strip.y * cuv_grid_span (job->channels[1].grid_y) + tap - 1;
    const CuvRect pixels = { 2 * strip.x - 1, cuv_clamp (y, 0, job->channels[0].height - 1),
      2 * strip.width + 1, 1 };

    if (job->down[tap] == 0)
      continue;
    read_around (job, pixels, first_channel, &tints);
    for (int c = first_channel; c < 4; c++)
      add_row (sums.of[c], tints.of[c], job->down[tap], first, pixels.width);
    if (clear) {
      read_showing (job, pixels, tints.of[CUV_ALPHA], showing);
      add_row (showing_sum, showing, job->down[tap], first, pixels.width);
    }
    first = false;
  }
  for (int c = first_channel; c < 4; c++)
    subsample (job, strip, sums.of[c], means.of[c]);
  if (clear)
    subsample (job, strip, showing_sum, showing);
  if (own_chroma)
    read_own_chroma (job, strip, &means);

  move_planes (cuv_float_rows_read, self->frame, true, &below, strip);
  for (int c = 1; c < 3; c++)
    mix (&job->layer, c, &means, clear ? showing : NULL, below.of[c], strip.width);
  move_planes (cuv_float_rows_write, self->frame, true, &below, strip);
}

static void
walk (const Blender *self, const CuvBand *band, CuvRect area,
    void (*blend) (const Blender *, const CuvBand *, CuvRect))
{
  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < area.width; x += STRIP)
      blend (self, band, (CuvRect){ area.x + x, area.y + y, cuv_min (STRIP, area.width - x), 1 });
}

static void
chroma_band (const void *data, const CuvBand *band)
{
  walk (data, band, ((const Blender *) data)->job->chroma_area, blend_chroma);
}

static void
pixel_band (const void *data, const CuvBand *band)
{
  walk (data, band, ((const Blender *) data)->job->area, blend_pixels);
}

/* Rows that a layer of planes does not fill have no weight, but must hold numbers. */
static void
clear_rows (const void *data, void *scratch)
{
  memset (scratch, 0, ROW_SETS * cuv_band_rows_size (ROW_LENGTH));
}

static void
blend_cpu (CuvExecutor *executor, const CuvBlendJob *job, const CuvImage *frame)
{
  const Blender self = { job, frame };
  const size_t size = ROW_SETS * cuv_band_rows_size (ROW_LENGTH);
  const double work = job->area.width * PIXEL_WORK;

  if (job->chroma_area.height > 0)
    cuv_bands_run (executor,
        &(CuvBands){
            chroma_band, &self, job->chroma_area.height, work, size, .prepare = clear_rows });
  cuv_bands_run (executor,
      &(CuvBands){ pixel_band, &self, job->area.height, work, size, .prepare = clear_rows });
}

/* Sets the @weights of @grid, and turns a run of pixels into that of the samples that read them. */
static void
plan_axis (CuvGrid grid, int samples, float weights[3], int *first, int *count)
{
  const int span = cuv_grid_span (grid), last = *first + *count - 1 + (grid == CUV_GRID_COSITED);

  for (int tap = 0; tap < 3; tap++)
    weights[tap] = grid == CUV_GRID_FULL ? (float) (tap == 1) :
                                           (float) cuv_subsample_quarters (grid, tap - 1) / 4;
  *first /= span;
  *count = cuv_min (last / span + 1, samples) - *first;
}

static void
blend_at (CuvExecutor *executor, const CuvBlendParams *params, const CuvLayer *layer,
    const CuvImage *frame, int y)
{
  const CuvPlane *first = frame->planes, *top = layer->image.planes;
  const int colors = params->model.family == CUV_FAMILY_GRAY ? 1 : 3;
  CuvBlendJob job = {
    .layer = cuv_layer_reader (layer, params->opacity, &params->model, first->type),
    .place = { params->x, y, top->width, top->height },
    .full_colors = colors,
    .opaque = frame->has_alpha ? (float) cuv_sample_highest (first->type) : 0,
    .same_coding = layer->model.family == CUV_FAMILY_RGB &&
        params->model.family == CUV_FAMILY_RGB &&
        layer->model.limited_range == params->model.limited_range,
  };

  job.area = cuv_rect_intersect (job.place, (CuvRect){ 0, 0, first->width, first->height });
  if (job.area.width == 0)
    return;
  for (int c = 0; c < colors + frame->has_alpha; c++)
    job.channels[c] = cuv_image_channel (frame, c);

  const CuvPlane *chroma = &job.channels[1];
  if (chroma->grid_x != CUV_GRID_FULL) {
    CuvRect *area = &job.chroma_area;

    job.full_colors = 1;
    *area = job.area;
    plan_axis (chroma->grid_x, chroma->width, job.across, &area->x, &area->width);
    plan_axis (chroma->grid_y, chroma->height, job.down, &area->y, &area->height);
  }
  (executor->on_gpu ? cuv_blend_gpu : blend_cpu) (executor, &job, frame);
}

/* Every second row, from row @first on. */
static void
narrow_to_field (CuvImage *image, int first)
{
  for (CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++) {
    plane->data += first * plane->stride;
    plane->stride *= 2;
    plane->height = cuv_ceil_div (plane->height - first, 2);
  }
}

static bool
splits_fields (const CuvBlendParams *params, const CuvImage *frame)
{
  return params->interlaced && frame->n_planes > 1 && frame->planes[1].grid_y != CUV_GRID_FULL;
}

bool
cuv_blend_takes (const CuvBlendParams *params, const CuvLayer *layer, const CuvImage *frame)
{
  const CuvColorModel *from = &layer->model, *to = &params->model;
  const CuvPlane *theirs = &layer->image.planes[1], *ours = &frame->planes[1];

  if (cuv_layer_is_bytes (&layer->image))
    return from->family == CUV_FAMILY_RGB || from->family == to->family;
  return from->family == CUV_FAMILY_YUV && to->family == CUV_FAMILY_YUV && from->kr == to->kr &&
      from->kb == to->kb && layer->image.n_planes > 1 && frame->n_planes > 1 &&
      ours->grid_x != CUV_GRID_FULL && theirs->grid_x == ours->grid_x &&
      theirs->grid_y == ours->grid_y && params->x % 2 == 0 &&
      params->y % cuv_grid_span (ours->grid_y) == 0 && !splits_fields (params, frame);
}

void
cuv_blend (CuvExecutor *executor, const CuvBlendParams *params, const CuvLayer *layer,
    const CuvImage *frame)
{
  if (!splits_fields (params, frame)) {
    blend_at (executor, params, layer, frame, params->y);
    return;
  }
  for (int parity = 0; parity < 2; parity++) {
    const int first_row = (params->y ^ parity) & 1;
    CuvLayer rows = *layer;
    CuvImage field = *frame;

    narrow_to_field (&rows.image, first_row);
    narrow_to_field (&field, parity);
    blend_at (executor, params, &rows, &field, (params->y + first_row - parity) / 2);
  }
}
