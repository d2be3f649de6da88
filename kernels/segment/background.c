#include "kernels/segment/background_pixel.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

/* Zivkovic's prior against modes, as a share of the learning rate. */
static const float COMPLEXITY_PRIOR = 0.05F;

enum { PIXEL_WORK = 4 * CUV_WORK_OF_SCALAR };

/* Reads row @y into a row of floats for each colour. */
CUV_INLINE void
read_colors (const CuvBackgroundJob *job, int colors, int y, float *restrict values)
{
  const int width = job->mask.width;

  for (int c = 0; c < colors; c++) {
    const CuvPlane *plane = &job->channels[c];
    const uint8_t *row = cuv_background_row (job, c, y);

    for (int x = 0; x < width; x++)
      values[c * width + x] = cuv_background_sample (plane, plane->type.depth, row, x);
  }
  for (int x = 0; x < width; x++) {
    CuvColor samples = { { 0 } };

    for (int c = 0; c < colors; c++)
      samples.c[c] = values[c * width + x];
    for (int c = 0; c < colors; c++)
      values[c * width + x] = cuv_background_color (job, colors, samples, c);
  }
}

CUV_INLINE void
subtract_rows (const CuvBackgroundJob job, int colors, const CuvBand *band)
{
  const int width = job.mask.width;
  float *values = band->scratch;

  for (int y = band->first; y < band->end; y++) {
    uint8_t *mask = cuv_plane_row (&job.mask, y);

    read_colors (&job, colors, y, values);
    for (int x = 0; x < width; x++) {
      CuvColor color = { { 0 } };

      for (int c = 0; c < colors; c++)
        color.c[c] = values[c * width + x];
      mask[x] = cuv_background_step (&job, colors, y * width + x, color);
    }
  }
}

CUV_VECTORIZED static void
subtract_band (const void *data, const CuvBand *band)
{
  const CuvBackgroundJob *job = data;

  if (job->colors == 1)
    subtract_rows (*job, 1, band);
  else
    subtract_rows (*job, 3, band);
}

static void
find_colors (const CuvColorModel *model, const CuvImage *frame, CuvBackgroundJob *job)
{
  const bool gray = model->family == CUV_FAMILY_GRAY;
  const CuvColorModel compared = { gray ? CUV_FAMILY_GRAY : CUV_FAMILY_RGB };
  const CuvSampleType type = frame->planes[0].type, bytes = cuv_sample_type (CUV_U8);
  const CuvColorMatrix forth = cuv_color_matrix (model, type, &compared, bytes, false),
                       back = cuv_color_matrix (&compared, bytes, model, type, false);

  job->colors = gray ? 1 : 3;
  for (int c = 0; c < job->colors; c++) {
    job->channels[c] = cuv_image_channel (frame, c);
    job->black[c] = back.offset[c];
    memcpy (job->to_colors[c], forth.weight[c], sizeof job->to_colors[c]);
  }
}

static bool
find_planes (CuvExecutor *executor, CuvBackground *state, CuvBackgroundJob *job)
{
  const size_t modes = (size_t) CUV_MODES * job->pixels,
               gaussians =
                   modes * (job->colors == 1 ? sizeof (CuvGrayGaussian) : sizeof (CuvGaussian));
  uint8_t *memory = cuv_block_reserve (
      executor, &state->memory, gaussians + modes * sizeof (float) + job->pixels);

  if (!memory)
    return false;
  job->gaussians = memory;
  job->weights = (float *) (memory + gaussians);
  job->counts = (uint8_t *) (job->weights + modes);
  return true;
}

void
cuv_background_subtract (CuvExecutor *executor, const CuvBackgroundParams *params,
    CuvBackground *state, const CuvImage *frame, const CuvPlane *mask)
{
  const double rate = params->learning_rate >= 0 ?
      params->learning_rate :
      1 / fmin (2 * (state->frames + 1.0), params->history);
  CuvBackgroundJob job = {
    .mask = *mask,
    .interlaced = params->interlaced,
    .shadows = params->shadows,
    .threshold = (float) params->threshold,
    .rate = (float) rate,
    .least_weight = (float) (rate * COMPLEXITY_PRIOR),
    .pixels = mask->width * mask->height,
  };

  find_colors (&params->model, frame, &job);
  if (!find_planes (executor, state, &job))
    return;
  if (executor->on_gpu)
    cuv_background_gpu (executor, &job);
  else
    cuv_bands_run (executor,
        &(CuvBands){ subtract_band, &job, mask->height, mask->width * PIXEL_WORK,
            .scratch_size = sizeof (float) * job.colors * mask->width });
  state->frames += state->frames < INT32_MAX;
}

void
cuv_background_clear (CuvExecutor *executor, CuvBackground *state)
{
  cuv_blocks_clear (executor, &state->memory, 1);
  state->frames = 0;
}
