#include "kernels/color/balance.h"

#include "kernels/color/band_rows.h"
#include "kernels/core/row.h"
#include "kernels/core/sample.h"

enum { PIXEL_WORK = 12, VIDEO_BLACK = 16, VIDEO_GREY = 128 };

/* The pixels that are read, changed and written at a time, so that they stay in the nearest cache.
 */
enum { STRIP = 512 };

/* cuv_power() must give a normal float, so no level counts as less than 2 to this power. */
static const double LOWEST_OCTAVE = -100;

/* Below this, a level is what rounding left of terms that cancel. */
static const double NEGLIGIBLE = 1e-12;

static const CuvColorModel BT601 = { CUV_FAMILY_YUV, true, 0.299, 0.114 };

/* The levels of Y, U and V before gamma: the weights of their code values, and an offset. */
typedef struct {
  double row[3][4];
} Adjustment;

static Adjustment
adjustment_of (const CuvBalanceParams *params, double black, double grey, double top)
{
  const double along = params->saturation * cos (M_PI * params->hue) / top,
               across = params->saturation * sin (M_PI * params->hue) / top;

  return (Adjustment){ {
      { params->contrast / top, 0, 0, black * (1 - params->contrast) / top + params->brightness },
      { 0, along, across, grey * (1 / top - along - across) },
      { 0, -across, along, grey * (1 / top - along + across) },
  } };
}

static void
plan_yuv (CuvBalance *self, const Adjustment *adjustment, CuvSampleType type, double top)
{
  const double gain = adjustment->row[0][0], offset = adjustment->row[0][3];
  const double root = gain > 0 ? fmin (fmax (-offset / gain, 0), top) : 0;

  self->pivot = (float) (type.depth == CUV_F32 ? root : rint (root));
  self->gain = (float) gain;

  const double rest = offset + gain * self->pivot;
  self->rest = fabs (rest) < NEGLIGIBLE ? 0 : (float) rest;
  for (int c = 0; c < 2; c++)
    for (int k = 0; k < 3; k++)
      self->turn[c][k] = (float) adjustment->row[1 + c][1 + k];
}

static void
plan_rgb (CuvBalance *self, const CuvBalanceParams *params, const CuvColorModel *model,
    CuvSampleType type, double top)
{
  const CuvSampleType bytes = cuv_sample_type (CUV_U8);
  const Adjustment adjustment = adjustment_of (params, VIDEO_BLACK, VIDEO_GREY, UINT8_MAX);
  const CuvColorMatrix encode = cuv_color_matrix (model, type, &BT601, bytes, false),
                       decode = cuv_color_matrix (&BT601, bytes, model, type, false);

  for (int c = 0; c < 3; c++) {
    const double *row = adjustment.row[c];

    for (int k = 0; k < 3; k++) {
      self->to_yuv.weight[c][k] = (float) (row[0] * encode.weight[0][k] +
          row[1] * encode.weight[1][k] + row[2] * encode.weight[2][k]);
      self->to_rgb.weight[c][k] = (float) (UINT8_MAX / top * decode.weight[c][k]);
    }
    self->to_yuv.offset[c] = (float) (row[0] * encode.offset[0] + row[1] * encode.offset[1] +
        row[2] * encode.offset[2] + row[3]);
    self->to_rgb.offset[c] = (float) (decode.offset[c] / top);
  }

  /* This luma is a sum, whose rounding errors no pivot removes, so the curve must not be steep. */
  if (params->gamma > 1)
    self->toe = 1.F / UINT8_MAX;
}

static CuvBalance
plan (const CuvBalanceParams *params, const CuvColorModel *model, CuvSampleType type)
{
  const bool real = type.depth == CUV_F32;
  const double top = real ? 1 : cuv_sample_highest (type), unit = real ? 0 : (top + 1) / 256;
  const double black = model->limited_range ? VIDEO_BLACK * unit : 0, grey = VIDEO_GREY * unit;
  const Adjustment adjustment = adjustment_of (params, black, grey, top);
  CuvBalance self = {
    .family = model->family,
    .curved = params->gamma != 1,
    .bend = (float) (1 / params->gamma - 1),
    .toe = (float) exp2 (LOWEST_OCTAVE * fmin (params->gamma, 1)),
    .scale = (float) (top * (1 - params->fade)),
    .black = (float) (black * params->fade),
    .grey = (float) (grey * params->fade),
  };

  if (model->family == CUV_FAMILY_RGB)
    plan_rgb (&self, params, model, type, top);
  else
    plan_yuv (&self, &adjustment, type, top);
  return self;
}

CUV_VECTORIZED static void
change_luma (CuvBalance self, int width, float *restrict luma)
{
  for (int x = 0; self.curved && x < width; x++)
    luma[x] = cuv_balance_luma (&self, true, luma[x] - self.pivot);
  for (int x = 0; !self.curved && x < width; x++)
    luma[x] = cuv_balance_luma (&self, false, luma[x] - self.pivot);
}

CUV_VECTORIZED static void
change_chroma (CuvBalance self, int width, float *restrict u, float *restrict v)
{
  for (int x = 0; x < width; x++) {
    const float new_u = cuv_balance_chroma (&self, 0, u[x], v[x]);

    v[x] = cuv_balance_chroma (&self, 1, u[x], v[x]);
    u[x] = new_u;
  }
}

CUV_INLINE void
change_rgb_as (const CuvBalance *self, bool curved, int width, float *restrict r, float *restrict g,
    float *restrict b)
{
  for (int x = 0; x < width; x++) {
    const CuvColor rgb = cuv_balance_rgb (self, curved, cuv_color (r[x], g[x], b[x]));

    r[x] = rgb.c[0];
    g[x] = rgb.c[1];
    b[x] = rgb.c[2];
  }
}

CUV_VECTORIZED static void
change_rgb (CuvBalance self, int width, float *const *rows)
{
  if (self.curved)
    change_rgb_as (&self, true, width, rows[0], rows[1], rows[2]);
  else
    change_rgb_as (&self, false, width, rows[0], rows[1], rows[2]);
}

typedef struct {
  const CuvBalance *balance;
  const CuvImage *src, *dst;
} Job;

/* Reads or writes the part of each plane that lies in row @y from pixel @x on. Returns how many
 * chroma samples that is, which is 0 on a row that has none. */
static int
move_strip (void (*move) (const CuvFloatRows *, const CuvPlane *, int), const CuvFloatRows *rows,
    const CuvImage *image, int x, int y)
{
  int chroma = 0;

  for (int p = 0; p < image->n_planes; p++) {
    CuvPlane strip = image->planes[p];
    const int across = cuv_grid_span (strip.grid_x), down = cuv_grid_span (strip.grid_y);

    if (y % down != 0)
      continue;
    strip.data += x / across * strip.step;
    strip.width = cuv_min (STRIP / across, strip.width - x / across);
    move (rows, &strip, y / down);
    chroma = p == 1 ? strip.width : chroma;
  }
  return chroma;
}

static void
balance_band (const void *data, const CuvBand *band)
{
  const Job *job = data;
  const CuvFloatRows rows = cuv_band_rows (band, STRIP, 0);
  const int width = job->src->planes[0].width;

  for (int y = band->first; y < band->end; y++) {
    for (int x = 0; x < width; x += STRIP) {
      const int chroma = move_strip (cuv_float_rows_read, &rows, job->src, x, y);

      if (job->balance->family == CUV_FAMILY_RGB) {
        change_rgb (*job->balance, cuv_min (STRIP, width - x), rows.of);
      } else {
        change_luma (*job->balance, cuv_min (STRIP, width - x), rows.of[0]);
        change_chroma (*job->balance, chroma, rows.of[1], rows.of[2]);
      }
      move_strip (cuv_float_rows_write, &rows, job->dst, x, y);
    }
  }
}

void
cuv_balance (CuvExecutor *executor, const CuvBalanceParams *params, const CuvColorModel *model,
    const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane *first = &src->planes[0];
  const CuvBalance balance = plan (params, model, first->type);

  if (executor->on_gpu)
    cuv_balance_gpu (executor, &balance, src, dst);
  else
    cuv_bands_run (executor,
        &(CuvBands){ balance_band, &(Job){ &balance, src, dst }, first->height,
            first->width * PIXEL_WORK, .scratch_size = cuv_band_rows_size (STRIP) });
}
