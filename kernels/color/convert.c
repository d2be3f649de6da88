/* The CPU path makes a row at a time of all output planes that share a grid. */
#include "kernels/color/convert.h"

#include "kernels/color/band_rows.h"
#include "kernels/color/dither.h"
#include "kernels/color/mosaic.h"
#include "kernels/color/spaces.h"
#include "kernels/core/row.h"

/* The pixels that are mixed and written at a time, so that they stay in the nearest cache. */
enum { STRIP = 512 };

/* Luma, chroma and alpha. */
enum { MAX_GROUPS = 3 };

/* The planes of an image that share a grid, and the channels that they hold. */
typedef struct {
  const CuvPlane *planes;
  int n_planes, first_channel, end_channel;
} Group;

typedef struct {
  const CuvConversion *conversion;
  int width, height;
  Group sources[MAX_GROUPS], targets[MAX_GROUPS];
  int n_sources, n_targets;
  CuvFloatRows in, out, spare, raw; /* in the scratch memory of a band */
} Converter;

enum { ROW_SETS = 4, PIXEL_WORK = 16 };

/* Returns how many there are: one, unless chroma is subsampled. */
static int
split_by_grid (const CuvImage *image, int channels, Group groups[MAX_GROUPS])
{
  if (cuv_image_chroma (image)->grid_x == CUV_GRID_FULL) {
    groups[0] = (Group){ image->planes, image->n_planes, 0, channels };
    return 1;
  }
  groups[0] = (Group){ image->planes, 1, 0, 1 };
  groups[1] = (Group){ image->planes + 1, cuv_min (image->n_planes, CUV_ALPHA) - 1, 1, CUV_ALPHA };
  groups[2] = (Group){ image->planes + CUV_ALPHA, 1, CUV_ALPHA, CUV_ALPHA + 1 };
  return image->n_planes > CUV_ALPHA ? 3 : 2;
}

CUV_INLINE void
curve_as (bool encodes, CuvColorFamily family, bool bytes, int width, float *restrict a,
    float *restrict b, float *restrict c)
{
  for (int x = 0; x < width; x++) {
    const CuvColor in = cuv_color (a[x], b[x], c[x]);
    const CuvColor out =
        encodes ? cuv_space_encode (family, bytes, in) : cuv_space_decode (family, bytes, in);

    a[x] = out.c[0];
    b[x] = out.c[1];
    c[x] = out.c[2];
  }
}

/* Inlined with constants, each loop is free of branches. */
CUV_INLINE void
curve_family (bool encodes, CuvColorFamily family, bool bytes, int width, float *const *rows)
{
  if (family == CUV_FAMILY_HSV)
    curve_as (encodes, CUV_FAMILY_HSV, bytes, width, rows[0], rows[1], rows[2]);
  else if (family == CUV_FAMILY_HLS)
    curve_as (encodes, CUV_FAMILY_HLS, bytes, width, rows[0], rows[1], rows[2]);
  else if (family == CUV_FAMILY_LAB)
    curve_as (encodes, CUV_FAMILY_LAB, bytes, width, rows[0], rows[1], rows[2]);
  else if (family == CUV_FAMILY_LUV)
    curve_as (encodes, CUV_FAMILY_LUV, bytes, width, rows[0], rows[1], rows[2]);
}

CUV_VECTORIZED static void
curve (bool encodes, CuvColorFamily family, const CuvPlane *plane, const CuvFloatRows *rows)
{
  const bool bytes = plane->type.depth == CUV_U8;

  if (encodes && bytes)
    curve_family (true, family, true, plane->width, rows->of);
  else if (encodes)
    curve_family (true, family, false, plane->width, rows->of);
  else if (bytes)
    curve_family (false, family, true, plane->width, rows->of);
  else
    curve_family (false, family, false, plane->width, rows->of);
}

CUV_VECTORIZED static void
demosaic (CuvMosaic mosaic, int y, int width, float *const *raw, float *restrict red,
    float *restrict green, float *restrict blue)
{
  const float *restrict above = raw[0], *restrict here = raw[1], *restrict below = raw[2];
  const int first_green = !cuv_mosaic_is_green (mosaic, 0, y);
  const bool red_row = cuv_mosaic_row_has_red (mosaic, y);

  for (int x = 0; x < width; x++) {
    const CuvColor rgb =
        cuv_demosaic ((x & 1) == first_green, red_row, here[x], here[x - 1] + here[x + 1],
            above[x] + below[x], above[x - 1] + above[x + 1] + below[x - 1] + below[x + 1]);

    red[x] = rgb.c[0];
    green[x] = rgb.c[1];
    blue[x] = rgb.c[2];
  }
}

/* Row @y of @group, as the channels that the matrix takes. */
static void
read_group (const Converter *self, const Group *group, int y, const CuvFloatRows *rows)
{
  const CuvConversion *conversion = self->conversion;

  if (conversion->mosaic) {
    for (int j = 0; j < 3; j++) {
      float *raw = self->raw.of[j];

      cuv_float_rows_read (
          &(CuvFloatRows){ { raw } }, group->planes, cuv_mosaic_index (y + j - 1, self->height));
      raw[-1] = raw[cuv_mosaic_index (-1, self->width)];
      raw[self->width] = raw[cuv_mosaic_index (self->width, self->width)];
    }
    demosaic (
        conversion->mosaic, y, self->width, self->raw.of, rows->of[0], rows->of[1], rows->of[2]);
    return;
  }
  for (int p = 0; p < group->n_planes; p++)
    cuv_float_rows_read (rows, &group->planes[p], y);
  if (cuv_family_is_curved (conversion->from))
    curve (false, conversion->from, group->planes, rows);
}

/* Reads @group as it is on row @y of @grid: a mean of up to three of its own rows. */
static void
resample_down (const Converter *self, const Group *group, CuvGrid grid, int y)
{
  const CuvResampleTaps taps = cuv_resample_taps (
      group->planes->grid_y, grid, y, self->height, self->conversion->nearest_chroma);
  float total = 0;

  for (int t = 0; t < CUV_RESAMPLE_TAPS; t++) {
    if (taps.weight[t] == 0)
      continue;
    read_group (self, group, taps.first + t, total > 0 ? &self->spare : &self->in);
    for (int c = group->first_channel; total > 0 && c < group->end_channel; c++)
      cuv_float_row_blend (self->in.of[c], self->spare.of[c],
          taps.weight[t] / (total + taps.weight[t]), group->planes->width);
    total += taps.weight[t];
  }
}

CUV_VECTORIZED static void
subsample (float *restrict samples, float *restrict pixels, int width, CuvGrid grid)
{
  const float before = (float) cuv_subsample_quarters (grid, -1) / 4,
              after = (float) cuv_subsample_quarters (grid, 1) / 4;

  pixels[-1] = pixels[0];
  pixels[width] = pixels[width - 1];
  for (int i = 0; i < (width + 1) / 2; i++)
    samples[i] = before * pixels[2 * i - 1] + pixels[2 * i] / 2 + after * pixels[2 * i + 1];
}

static void
swap_rows (float **a, float **b)
{
  float *first = *a;

  *a = *b;
  *b = first;
}

static void
resample_across (Converter *self, const Group *group, CuvGrid grid)
{
  const CuvGrid own = group->planes->grid_x;

  for (int c = group->first_channel; own != grid && c < group->end_channel; c++) {
    float **row = &self->in.of[c], **spare = &self->spare.of[c];

    if (own != CUV_GRID_FULL) {
      cuv_float_row_upsample (
          *spare, *row, group->planes->width, own, self->conversion->nearest_chroma);
      swap_rows (row, spare);
    }
    if (grid != CUV_GRID_FULL) {
      subsample (*spare, *row, self->width, grid);
      swap_rows (row, spare);
    }
  }
}

/* Rows with no weight are not read, as they may be stale. No channel mixes all four. */
CUV_VECTORIZED static void
mix (float *restrict out, const CuvFloatRows *in, const float weights[4], float offset, int width)
{
  const float *rows[4];
  float w[4];
  int count = 0;

  for (int k = 0; k < 4; k++) {
    rows[count] = in->of[k];
    w[count] = weights[k];
    count += weights[k] != 0;
  }
  for (int x = 0; count == 0 && x < width; x++)
    out[x] = offset;
  for (int x = 0; count == 1 && x < width; x++)
    out[x] = offset + w[0] * rows[0][x];
  for (int x = 0; count == 2 && x < width; x++)
    out[x] = offset + w[0] * rows[0][x] + w[1] * rows[1][x];
  for (int x = 0; count == 3 && x < width; x++)
    out[x] = offset + w[0] * rows[0][x] + w[1] * rows[1][x] + w[2] * rows[2][x];
}

/* @row starts where the pattern does, and has room for its last cache line. */
CUV_VECTORIZED static void
add_dither (float *restrict row, int width, int y)
{
  float pattern[CUV_FLOATS_IN_LINE];

  for (int i = 0; i < CUV_FLOATS_IN_LINE; i++)
    pattern[i] = cuv_dither_offset (i, y);
  for (int x = 0; x < width; x += CUV_FLOATS_IN_LINE)
    for (int i = 0; i < CUV_FLOATS_IN_LINE; i++)
      row[x + i] += pattern[i];
}

static bool
depends_on (const CuvColorMatrix *matrix, const Group *target, const Group *source)
{
  for (int c = target->first_channel; c < target->end_channel; c++)
    for (int k = source->first_channel; k < source->end_channel; k++)
      if (matrix->weight[c][k] != 0)
        return true;
  return false;
}

static void
finish_strip (const Converter *self, const Group *target, int x, int width, int y)
{
  const CuvConversion *conversion = self->conversion;
  const CuvFloatRows in = { { self->in.of[0] + x, self->in.of[1] + x, self->in.of[2] + x,
      self->in.of[3] + x } };

  for (int c = target->first_channel; c < target->end_channel; c++) {
    mix (self->out.of[c], &in, conversion->matrix.weight[c], conversion->matrix.offset[c], width);
    if (conversion->dither && c != CUV_ALPHA)
      add_dither (self->out.of[c], width, y);
  }
  for (int p = 0; p < target->n_planes; p++) {
    CuvPlane strip = target->planes[p];

    strip.data += x * strip.step;
    strip.width = width;
    if (p == 0 && cuv_family_is_curved (conversion->to))
      curve (true, conversion->to, &strip, &self->out);
    cuv_float_rows_write (&self->out, &strip, y);
  }
}

static void
make_row (Converter *self, const Group *target, int y)
{
  const CuvColorMatrix *matrix = &self->conversion->matrix;
  const CuvPlane *first = target->planes;

  for (const Group *source = self->sources; source < self->sources + self->n_sources; source++) {
    if (depends_on (matrix, target, source)) {
      resample_down (self, source, first->grid_y, y);
      resample_across (self, source, first->grid_x);
    }
  }
  for (int x = 0; x < first->width; x += STRIP)
    finish_strip (self, target, x, cuv_min (STRIP, first->width - x), y);
}

static void
convert_band (const void *data, const CuvBand *band)
{
  Converter self = *(const Converter *) data;

  self.in = cuv_band_rows (band, self.width, 0);
  self.out = cuv_band_rows (band, self.width, 1);
  self.spare = cuv_band_rows (band, self.width, 2);
  self.raw = cuv_band_rows (band, self.width, 3);

  /* Chroma follows its luma, while the input's rows are in the cache. */
  for (int y = band->first; y < band->end; y++) {
    for (const Group *target = self.targets; target < self.targets + self.n_targets; target++) {
      const int span = cuv_grid_span (target->planes->grid_y);

      if (y % span == 0)
        make_row (&self, target, y / span);
    }
  }
}

static void
convert_cpu (CuvExecutor *executor, const CuvConversion *conversion, const CuvImage *src,
    const CuvImage *dst)
{
  Converter self = { conversion, dst->planes[0].width, dst->planes[0].height };

  self.n_sources = split_by_grid (src, conversion->mosaic ? 3 : src->channels, self.sources);
  self.n_targets = split_by_grid (dst, cuv_max (dst->channels, dst->planes[0].slots), self.targets);
  cuv_bands_run (executor,
      &(CuvBands){ convert_band, &self, self.height, self.width * PIXEL_WORK,
          .scratch_size = ROW_SETS * cuv_band_rows_size (self.width) });
}

void
cuv_convert (
    CuvExecutor *executor, const CuvConvertParams *params, const CuvImage *src, const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);
  CuvConversion conversion = {
    .matrix = cuv_color_matrix (&params->from, src->planes[0].type, &params->to,
        dst->planes[0].type, src->has_alpha && dst->has_alpha),
    .from = params->from.family,
    .to = params->to.family,
    .mosaic = params->from.mosaic,
    .nearest_chroma = params->nearest_chroma,
    .dither = params->dither && dst->planes[0].type.bits < src->planes[0].type.bits &&
        !cuv_family_is_curved (params->to.family),
  };
  CuvImage from = *src;

  if (!dst->has_alpha && from.n_planes > CUV_ALPHA)
    cuv_image_drop_alpha (&from);
  for (int c = 0; conversion.mosaic && c < 3; c++)
    for (int k = 0; k < 3; k++)
      conversion.matrix.weight[c][k] /= CUV_DEMOSAIC_UNIT;
  (executor->on_gpu ? cuv_convert_gpu : convert_cpu) (executor, &conversion, &from, dst);
  cuv_scratch_rewind (executor, mark);
}
