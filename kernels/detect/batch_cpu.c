/* For each row of an item, cuv_resample_row() makes a line of floats of each plane of the frame.
 * Those are then turned into colours and stored, a channel at a time. */
#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/detect/batch_job.h"
#include "kernels/geometry/resample.h"

/* A plane with colour in it, narrowed to the columns that are read. */
typedef struct {
  CuvPlane plane;
  CuvWindowTable across;
  size_t memory; /* where its floats start in a band's scratch memory */
} Source;

typedef struct {
  const CuvBatchParams *params;
  const CuvBatchJob *job;
  uint8_t *out;
  CuvColorMatrix matrix;
  int n_sources;
  Source sources[CUV_BATCH_CHANNELS];

  /* Scratch memory has a row of each channel of the item, then the weights down, and then each
   * source's floats. */
  size_t weights, floats;
} Filling;

/* No window of @run is longer in a plane with @size samples. */
static int
most_taps (const CuvBatchParams *params, const CuvBatchRun *run, int size)
{
  return (int) fmin (
      2 * cuv_batch_filter (params) * cuv_batch_spread (params, run->scale) + 2, size);
}

static void
weigh (const CuvBatchParams *params, const CuvBatchWindow *window, float *weights)
{
  double total = 0;

  for (int t = 0; t < window->count; t++) {
    weights[t] = (float) cuv_batch_weight (params, window, window->lead, window->spread, t);
    total += weights[t];
  }
  for (int t = 0; t < window->count; t++)
    weights[t] = (float) (weights[t] / total);
}

/* The windows count from the first column that any of them reads. */
static CuvWindowTable
table_across (CuvExecutor *executor, const Filling *self, const CuvPlane *plane, int left)
{
  const CuvBatchRun *x = &self->job->x;
  const int width = x->end - x->first, taps = most_taps (self->params, x, plane->width);
  CuvWindow *windows = cuv_scratch (executor, (sizeof (CuvWindow) + sizeof (float) * taps) * width);

  if (!windows)
    return (CuvWindowTable){ 0 };

  float *weights = (float *) (windows + width);
  for (int i = 0; i < width; i++) {
    const CuvBatchWindow window =
        cuv_batch_window (self->params, x, x->first + i, plane->grid_x, plane->width);

    windows[i] = (CuvWindow){ window.first - left, window.count };
    weigh (self->params, &window, weights + i * taps);
  }
  return (CuvWindowTable){ windows, weights, taps };
}

static void
add_source (CuvExecutor *executor, Filling *self, const CuvPlane *plane)
{
  const CuvBatchRun *x = &self->job->x;
  const int left = cuv_batch_window (self->params, x, x->first, plane->grid_x, plane->width).first;
  const CuvBatchWindow last =
      cuv_batch_window (self->params, x, x->end - 1, plane->grid_x, plane->width);
  Source *source = &self->sources[self->n_sources++];
  const Source *previous = self->n_sources > 1 ? source - 1 : NULL;

  *source = (Source){ *plane,
    previous && previous->plane.grid_x == plane->grid_x ?
        previous->across :
        table_across (executor, self, plane, left),
    self->floats };
  source->plane.data += left * plane->step;
  source->plane.width = last.first + last.count - left;
  self->floats += cuv_resample_row_floats (&source->plane, x->end - x->first);
}

/* Inlined with a constant number of @slots, the loop vectorises. */
CUV_INLINE void
spread_as (int slots, const float *restrict pixels, int count, float *restrict out)
{
  for (int i = 0; i < count; i++)
    out[i] = pixels[i * slots];
}

/* Gives the pixels of row @y that show the frame the code values of the frame's channels. */
CUV_INLINE void
resample (const Filling *self, int y, float *scratch)
{
  const CuvBatchJob *job = self->job;
  const int count = job->x.end - job->x.first;
  float *weights = scratch + self->weights;

  for (const Source *source = self->sources; source < self->sources + self->n_sources; source++) {
    const CuvPlane *plane = &source->plane;
    const CuvBatchWindow down =
        cuv_batch_window (self->params, &job->y, y, plane->grid_y, plane->height);

    weigh (self->params, &down, weights);

    const float *pixels = cuv_resample_row (plane, (CuvWindow){ down.first, down.count }, weights,
        &source->across, count, scratch + source->memory);
    for (int slot = 0; slot < plane->slots; slot++) {
      if (plane->channel[slot] == CUV_PADDING || plane->channel[slot] == CUV_ALPHA)
        continue;

      float *out = scratch + plane->channel[slot] * self->params->width + job->x.first;
      if (plane->slots == 1)
        spread_as (1, pixels, count, out);
      else if (plane->slots == 2)
        spread_as (2, pixels + slot, count, out);
      else
        spread_as (plane->slots, pixels + slot, count, out);
    }
  }
}

/* Replaces the frame's code values by the item's colours. */
CUV_INLINE void
recolor (const Filling *self, float *rows)
{
  const CuvColorMatrix matrix = self->matrix;
  const int width = self->params->width, end = self->job->x.end;
  const bool grey = self->job->frame->image.channels == 1;
  float *restrict a = rows, *restrict b = a + width, *restrict c = b + width;

  for (int x = self->job->x.first; x < end; x++) {
    const CuvColor color =
        cuv_color_transform (&matrix, cuv_color (a[x], grey ? 0 : b[x], grey ? 0 : c[x]));

    a[x] = cuv_lesser (cuv_greater (color.c[0], 0), CUV_BATCH_WHITE);
    b[x] = cuv_lesser (cuv_greater (color.c[1], 0), CUV_BATCH_WHITE);
    c[x] = cuv_lesser (cuv_greater (color.c[2], 0), CUV_BATCH_WHITE);
  }
}

/* cuv_half_from_double() of a finite float, in a form that vectorises. Adding a power of two rounds
 * the magnitude to the precision of a half, and leaves the half's fraction in the sum's low bits.
 */
CUV_INLINE uint16_t
half_of (float value)
{
  const uint32_t exponent_mask = 0x7f800000, infinity = 0x7c00;
  const float magnitude = cuv_lesser (fabsf (value), 0x1p16F),
              normal = cuv_greater (magnitude, 0x1p-14F);
  uint32_t sign, exponent, sum;
  float addend;

  memcpy (&sign, &value, sizeof sign);
  memcpy (&exponent, &normal, sizeof exponent);
  exponent &= exponent_mask;
  memcpy (&addend, &exponent, sizeof addend);
  addend = addend * 0x1p13F + magnitude;
  memcpy (&sum, &addend, sizeof sum);
  return (uint16_t) ((sign >> 16 & 0x8000) |
      cuv_min ((int) ((exponent >> 13) - (113 << 10) + (sum & 0xfff)), (int) infinity));
}

/* Inlined with a constant @depth and @step, the loop vectorises. */
CUV_INLINE void
store_as (CuvDepth depth, int step, const CuvBatchParams *params, int c,
    const float *restrict colors, uint8_t *restrict out)
{
  const float gain = params->gain[c], bias = params->bias[c];
  const int width = params->width;

  for (int x = 0; x < width; x++) {
    const float value = colors[x] * gain + bias;

    if (depth == CUV_F32)
      ((float *) out)[x * step] = value;
    else if (depth == CUV_F16)
      ((uint16_t *) out)[x * step] = half_of (value);
    else
      out[x * step] = (uint8_t) cuv_round_within (value, 0, UINT8_MAX);
  }
}

CUV_INLINE void
store_row_as (CuvDepth depth, const Filling *self, int y, const float *rows)
{
  const CuvBatchParams *params = self->params;
  const int channels = cuv_batch_channels (params), size = cuv_depth_size (depth);
  const size_t width = params->width;

  for (int c = 0; c < channels; c++) {
    if (params->planar || channels == 1)
      store_as (depth, 1, params, c, rows + c * width,
          self->out + (c * params->height + y) * width * size);
    else
      store_as (depth, CUV_BATCH_CHANNELS, params, c, rows + c * width,
          self->out + (y * width * channels + c) * size);
  }
}

CUV_VECTORIZED static void
fill_band (const void *data, const CuvBand *band)
{
  const Filling *self = data;
  const CuvBatchParams *params = self->params;
  const int width = params->width;
  float *rows = band->scratch;

  for (int y = band->first; y < band->end; y++) {
    for (int c = 0; c < CUV_BATCH_CHANNELS; c++) {
      const float fill = params->fill[c];

      for (int x = 0; x < width; x++)
        rows[c * width + x] = fill;
    }
    if (y >= self->job->y.first && y < self->job->y.end) {
      resample (self, y, rows);
      recolor (self, rows);
    }
    if (params->depth == CUV_F32)
      store_row_as (CUV_F32, self, y, rows);
    else if (params->depth == CUV_F16)
      store_row_as (CUV_F16, self, y, rows);
    else
      store_row_as (CUV_U8, self, y, rows);
  }
}

void
cuv_batch_cpu (
    CuvExecutor *executor, const CuvBatchParams *params, const CuvBatchJob *job, uint8_t *out)
{
  const CuvImage *image = &job->frame->image;
  const int mark = cuv_scratch_mark (executor);
  const int taps_down = most_taps (params, &job->y, image->planes[0].height);
  Filling self = { params, job, out, cuv_batch_matrix (params, job->frame),
    .weights = CUV_BATCH_CHANNELS * params->width };
  double work = (double) CUV_WORK_OF_DOUBLE * CUV_BATCH_CHANNELS * params->width;

  self.floats = self.weights + taps_down;
  for (int p = 0; job->x.end > 0 && p < cuv_min (image->n_planes, CUV_BATCH_CHANNELS); p++) {
    const Source *source = &self.sources[p];

    add_source (executor, &self, &image->planes[p]);
    work += source->plane.slots *
        ((double) source->plane.width * taps_down + (double) params->width * source->across.taps);
  }
  cuv_bands_run (executor,
      &(CuvBands){
          fill_band, &self, params->height, work, .scratch_size = sizeof (float) * self.floats });
  cuv_scratch_rewind (executor, mark);
}
