#include "kernels/color/chromakey.h"

#include "kernels/color/band_rows.h"
#include "kernels/core/row.h"

enum { PIXEL_WORK = 32, ROW_SETS = 3 };

/* As a share of white: see CuvKey. */
static const double DIM = 0.25;

/* Grey, whose purity is 0, must stay opaque, and alpha must not hang on rounding errors. */
static const double LEAST_CLEAR_PURITY = 0.03, NARROWEST_EDGE = 0.01;

static CuvKey
plan_key (const CuvChromaKeyParams *params, double black, double white)
{
  const float *color = params->color;
  const double r = color[0], g = color[1], b = color[2], mean = (r + g + b) / 3;
  const double low = fmin (fmin (r, g), b), high = fmax (fmax (r, g), b);
  /* This is the key's own excess. */
  const double chroma = sqrt (((r - g) * (r - g) + (g - b) * (g - b) + (b - r) * (b - r)) / 2);
  const double purity = chroma / fmax (high, DIM);

  /* The second limit lets a pale key vanish too, with some room around it. */
  const double clear = fmax (
      fmin (1 - params->similarity, purity * (1 - params->similarity / 2)), LEAST_CLEAR_PURITY);
  const double edge = fmax (params->softness * clear, NARROWEST_EDGE);
  CuvKey key = { .black = (float) black,
    .dim = (float) (black + DIM * (white - black)),
    .clear = (float) (clear / edge) };

  for (int c = 0; c < 3; c++) {
    const double along = 1.5 * (color[c] - mean) / chroma,
                 across = 0.5 * (color[(c + 1) % 3] - color[(c + 2) % 3]) / chroma;

    key.side[0][c] = (float) ((along - across) / edge);
    key.side[1][c] = (float) ((along + across) / edge);
    key.cast[c] = (float) (params->spill * edge * (color[c] - low) / chroma);
  }
  return key;
}

typedef struct {
  const CuvKey *key;
  const CuvColorMatrix *matrix;
  const CuvImage *src, *dst;
} Job;

/* Reads @plane as it is on row @y of the pixels. */
static void
read_plane (const CuvFloatRows rows[ROW_SETS], const CuvPlane *plane, int y)
{
  if (plane->grid_x == CUV_GRID_FULL) {
    cuv_float_rows_read (&rows[0], plane, y);
    return;
  }

  const int near = y / cuv_grid_span (plane->grid_y);
  const float share = (float) cuv_upsample_quarters (plane->grid_y, y % 2, false) / 4;

  cuv_float_rows_read (&rows[1], plane, near);
  cuv_float_rows_read (&rows[2], plane, cuv_clamp (near + (y % 2 ? 1 : -1), 0, plane->height - 1));
  for (int slot = 0; slot < plane->slots; slot++) {
    const int c = cuv_color_row (plane, slot);

    cuv_float_row_blend (rows[1].of[c], rows[2].of[c], share, plane->width);
    cuv_float_row_upsample (rows[0].of[c], rows[1].of[c], plane->width, plane->grid_x, false);
  }
}

CUV_VECTORIZED static void
key_row (CuvKey key, CuvColorMatrix matrix, int width, float *restrict a, float *restrict b,
    float *restrict c, float *restrict alpha)
{
  for (int x = 0; x < width; x++) {
    CuvColor rgb = cuv_color_transform (&matrix, cuv_color (a[x], b[x], c[x]));

    alpha[x] = cuv_key_pixel (&key, &rgb) *
        (matrix.offset[CUV_ALPHA] + matrix.weight[CUV_ALPHA][CUV_ALPHA] * alpha[x]);
    a[x] = rgb.c[0];
    b[x] = rgb.c[1];
    c[x] = rgb.c[2];
  }
}

static void
key_band (const void *data, const CuvBand *band)
{
  const Job *job = data;
  const int width = job->dst->planes[0].width;
  const CuvFloatRows rows[ROW_SETS] = { cuv_band_rows (band, width, 0),
    cuv_band_rows (band, width, 1), cuv_band_rows (band, width, 2) };
  float *const *of = rows[0].of;

  /* Missing alpha has no weight, but must be finite. */
  memset (of[CUV_ALPHA], 0, width * sizeof (float));
  for (int y = band->first; y < band->end; y++) {
    for (int p = 0; p < job->src->n_planes; p++)
      read_plane (rows, &job->src->planes[p], y);
    key_row (*job->key, *job->matrix, width, of[0], of[1], of[2], of[CUV_ALPHA]);
    cuv_float_rows_write (&rows[0], &job->dst->planes[0], y);
  }
}

static void
key_to_rgba (CuvExecutor *executor, const CuvChromaKeyParams *params, const CuvColorModel *to,
    const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane *plane = &dst->planes[0];
  const CuvColorMatrix matrix =
      cuv_color_matrix (&params->from, src->planes[0].type, to, plane->type, src->has_alpha);
  const CuvColorMatrix range = cuv_color_matrix (
      &(CuvColorModel){ CUV_FAMILY_GRAY }, cuv_sample_type (CUV_F32), to, plane->type, false);
  const CuvKey key = plan_key (params, range.offset[0], range.offset[0] + range.weight[0][0]);

  if (executor->on_gpu)
    cuv_chroma_key_gpu (executor, &key, &matrix, src, dst);
  else
    cuv_bands_run (executor,
        &(CuvBands){ key_band, &(Job){ &key, &matrix, src, dst }, plane->height,
            plane->width * PIXEL_WORK,
            .scratch_size = ROW_SETS * cuv_band_rows_size (plane->width) });
}

void
cuv_chroma_key (CuvExecutor *executor, const CuvChromaKeyParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const CuvPlane *plane = &dst->planes[0];

  if (params->to.family == CUV_FAMILY_RGB && plane->slots == 4) {
    key_to_rgba (executor, params, &params->to, src, dst);
    return;
  }

  const int mark = cuv_scratch_mark (executor);
  const CuvConvertParams onward = { { CUV_FAMILY_RGB }, params->to };
  CuvImage rgba = { 1, 4, true,
    { cuv_plane_shape (plane->width, plane->height, 4, plane->type.depth) } };

  if (cuv_scratch_image (executor, &rgba)) {
    key_to_rgba (executor, params, &onward.from, src, &rgba);
    cuv_convert (executor, &onward, &rgba, dst);
  }
  cuv_scratch_rewind (executor, mark);
}
