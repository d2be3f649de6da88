/* The CPU path maps whole rows of pixels as floats. Its unit of work is one row of the output's
 * chroma, with the rows of luma that belong to it. */
#include "kernels/color/band_rows.h"
#include "kernels/color/tonemap_pixel.h"
#include "kernels/core/row.h"

enum { PIXELS, STORED, SUMS, ROW_SETS };
enum { PIXEL_WORK = 64 };

typedef struct {
  const CuvToneMap *map;
  const CuvImage *src, *dst;
  int width, height;
  CuvPlane chroma; /* of dst, or its luma if it has none */
} Job;

static bool
is_subsampled (const CuvPlane *plane)
{
  return plane->grid_x != CUV_GRID_FULL;
}

CUV_VECTORIZED static void
add_upsampled (
    float *restrict sum, float *restrict samples, float weight, const CuvPlane *plane, bool nearest)
{
  const float before = (float) cuv_upsample_quarters (plane->grid_x, false, nearest) / 4,
              after = (float) cuv_upsample_quarters (plane->grid_x, true, nearest) / 4;
  const int count = plane->width;

  samples[-1] = samples[0];
  samples[count] = samples[count - 1];
  for (int i = 0; i < count; i++) {
    sum[2 * i] += weight * (samples[i] + before * (samples[i - 1] - samples[i]));
    sum[2 * i + 1] += weight * (samples[i] + after * (samples[i + 1] - samples[i]));
  }
}

CUV_VECTORIZED static void
add_subsampled (float *restrict sum, float *restrict pixels, float weight, CuvGrid grid, int width)
{
  const float before = cuv_tone_share (grid, -1), after = cuv_tone_share (grid, 1);

  pixels[-1] = pixels[0];
  pixels[width] = pixels[width - 1];
  for (int i = 0; i < (width + 1) / 2; i++)
    sum[i] += weight * (before * pixels[2 * i - 1] + pixels[2 * i] / 2 + after * pixels[2 * i + 1]);
}

static void
clear (const CuvFloatRows *rows, int width)
{
  for (int c = 0; c < 4; c++)
    memset (rows->of[c], 0, (width + 1) * sizeof (float));
}

/* Gives every pixel of row @y all of its channels. */
static void
read_pixels (const Job *job, int y, const CuvFloatRows *pixels, const CuvFloatRows *stored)
{
  const bool nearest = job->map->nearest_chroma;

  clear (pixels, job->width);
  for (int p = 0; p < job->src->n_planes; p++) {
    const CuvPlane *plane = &job->src->planes[p];

    if (!is_subsampled (plane)) {
      cuv_float_rows_read (pixels, plane, y);
      continue;
    }

    const CuvResampleTaps taps =
        cuv_resample_taps (plane->grid_y, CUV_GRID_FULL, y, job->height, nearest);
    for (int t = 0; t < CUV_RESAMPLE_TAPS; t++) {
      if (taps.weight[t] == 0)
        continue;
      cuv_float_rows_read (stored, plane, taps.first + t);
      for (int slot = 0; slot < plane->slots; slot++) {
        const int c = cuv_color_row (plane, slot);

        add_upsampled (pixels->of[c], stored->of[c], taps.weight[t], plane, nearest);
      }
    }
  }
}

/* From the input's code values to the output's, in place. */
CUV_VECTORIZED static void
map_pixels (const CuvToneMap *given, const CuvToneTables *restrict tables, int width,
    float *restrict a, float *restrict b, float *restrict c, float *restrict alpha)
{
  const CuvToneMap map = *given;

  for (int x = 0; x < width; x++) {
    const CuvColor signal =
        cuv_color_saturate (cuv_color_transform (&map.decode, cuv_color (a[x], b[x], c[x])));

    a[x] = signal.c[0];
    b[x] = signal.c[1];
    c[x] = signal.c[2];
    alpha[x] = map.decode.offset[CUV_ALPHA] + map.decode.weight[CUV_ALPHA][CUV_ALPHA] * alpha[x];
  }
  /* For the other transfers, HLG's factor is 1. */
  for (int x = 0; x < width; x++) {
    const CuvColor code = cuv_color_transform (
        &map.encode, cuv_tone_pixel (&map, tables, true, cuv_color (a[x], b[x], c[x])));

    a[x] = code.c[0];
    b[x] = code.c[1];
    c[x] = code.c[2];
  }
}

/* Dithers row @y of the planes that are @subsampled, or of the others, and writes it. */
static void
write_planes (const Job *job, bool subsampled, const CuvFloatRows *rows, int y)
{
  const float *pattern = job->map->tables->dither[y % CUV_DITHER_SIDE];

  for (int p = 0; p < job->dst->n_planes; p++) {
    const CuvPlane *plane = &job->dst->planes[p];

    if (is_subsampled (plane) != subsampled)
      continue;
    for (int slot = 0; slot < plane->slots; slot++) {
      const int c = cuv_color_row (plane, slot);
      float offsets[CUV_DITHER_SIDE], *row = rows->of[c];

      memcpy (offsets, pattern, sizeof offsets);
      for (int x = 0; c != CUV_ALPHA && x < plane->width; x += CUV_DITHER_SIDE)
        for (int i = 0; i < CUV_DITHER_SIDE; i++)
          row[x + i] += offsets[i];
    }
    cuv_float_rows_write (rows, plane, y);
  }
}

static void
map_band (const void *data, const CuvBand *band)
{
  const Job *job = data;
  const CuvPlane *chroma = &job->chroma;
  const CuvFloatRows pixels = cuv_band_rows (band, job->width, PIXELS),
                     stored = cuv_band_rows (band, job->width, STORED),
                     sums = cuv_band_rows (band, job->width, SUMS);

  for (int row = band->first; row < band->end; row++) {
    clear (&sums, chroma->width);
    for (int j = -1; j <= 1; j++) {
      const float share = cuv_tone_share (chroma->grid_y, j);
      const int y = row * cuv_grid_span (chroma->grid_y) + j;

      if (share == 0)
        continue;
      read_pixels (job, cuv_clamp (y, 0, job->height - 1), &pixels, &stored);
      map_pixels (job->map, job->map->tables, job->width, pixels.of[0], pixels.of[1], pixels.of[2],
          pixels.of[CUV_ALPHA]);
      for (int c = 1; is_subsampled (chroma) && c < 3; c++)
        add_subsampled (sums.of[c], pixels.of[c], share, chroma->grid_x, job->width);
      if (j >= 0 && y < job->height)
        write_planes (job, false, &pixels, y);
    }
    write_planes (job, true, &sums, row);
  }
}

static void
tonemap_cpu (CuvExecutor *executor, const CuvToneMap *map, const CuvImage *src, const CuvImage *dst)
{
  const Job job = { map, src, dst, dst->planes[0].width, dst->planes[0].height,
    cuv_image_channel (dst, dst->channels > 1) };

  cuv_bands_run (executor,
      &(CuvBands){ map_band, &job, job.chroma.height,
          job.width * cuv_grid_span (job.chroma.grid_y) * PIXEL_WORK,
          .scratch_size = ROW_SETS * cuv_band_rows_size (job.width) });
}

static void
tonemap_straight (
    CuvExecutor *executor, const CuvTonemapParams *params, const CuvImage *src, const CuvImage *dst)
{
  const CuvToneMap map = cuv_tone_map_plan (executor, params, src, dst);

  if (map.tables)
    (executor->on_gpu ? cuv_tonemap_gpu : tonemap_cpu) (executor, &map, src, dst);
}

/* A curved family is made from the mapped picture, as RGB in floats. */
static void
tonemap_to_curved (
    CuvExecutor *executor, const CuvTonemapParams *params, const CuvImage *src, const CuvImage *dst)
{
  CuvImage rgb = { 1, 3,
    .planes = { cuv_plane_shape (dst->planes[0].width, dst->planes[0].height, 3, CUV_F32) } };
  CuvTonemapParams to_rgb = *params;

  to_rgb.to = (CuvColorModel){ CUV_FAMILY_RGB };
  if (!cuv_scratch_image (executor, &rgb))
    return;
  tonemap_straight (executor, &to_rgb, src, &rgb);
  cuv_convert (executor, &(CuvConvertParams){ to_rgb.to, params->to }, &rgb, dst);
}

void
cuv_tonemap (
    CuvExecutor *executor, const CuvTonemapParams *params, const CuvImage *src, const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);

  if (cuv_family_is_curved (params->to.family))
    tonemap_to_curved (executor, params, src, dst);
  else
    tonemap_straight (executor, params, src, dst);
  cuv_scratch_rewind (executor, mark);
}
