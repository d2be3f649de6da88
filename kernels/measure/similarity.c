#include "kernels/measure/similarity.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/filter/gaussian.h"

#include <string.h>

static const double SSIM_SIGMA = 1.5, SSIM_K1 = 0.01, SSIM_K2 = 0.03;

/* Rows hold the four moments of each pixel in turn. */
static void
read_moments (const CuvCompared *channel, int y, double *samples, double *moments)
{
  const int width = channel->a.width;

  cuv_row_read (&channel->a, y, samples);
  cuv_row_read (&channel->b, y, samples + width);
  for (int x = 0; x < width; x++, moments += CUV_WINDOW_MOMENTS) {
    moments[0] = samples[x] + samples[width + x];
    moments[1] = samples[x] - samples[width + x];
    moments[2] = moments[0] * moments[0];
    moments[3] = moments[1] * moments[1];
  }
}

typedef struct {
  const CuvSimilarityJob *job;
  const CuvCompared *channel;
  CuvScoreSum *rows; /* one for each row of windows */
} Scoring;

/* Rows are averaged across into a ring, from which each row of windows is averaged down. */
static void
score_band (const void *data, const CuvBand *band)
{
  const Scoring *scoring = data;
  const CuvSimilarityJob *job = scoring->job;
  const CuvCompared *channel = scoring->channel;
  const int side = job->window, columns = channel->a.width - side + 1;
  const int length = CUV_WINDOW_MOMENTS * channel->a.width, count = CUV_WINDOW_MOMENTS * columns;
  double *ring = band->scratch, *line = ring + side * length;

  for (int top = band->first; top < band->end; top++) {
    const int y = top + side - 1;
    double *across = ring + y % side * length;
    CuvScoreSum scores = { 0 };

    read_moments (channel, y, across, line);
    memset (across, 0, sizeof (double) * count);
    for (int t = 0; t < side; t++)
      cuv_row_add (across, line + t * CUV_WINDOW_MOMENTS, job->taps[t], count);
    if (top < band->first_kept)
      continue;

    memset (line, 0, sizeof (double) * count);
    for (int t = 0; t < side; t++)
      cuv_row_add (line, ring + (top + t) % side * length, job->taps[t], count);
    for (int x = 0; x < columns; x++) {
      if (!channel->weights.data ||
          cuv_plane_row (&channel->weights, top + side / 2)[x + side / 2]) {
        scores.sum += cuv_window_score (job, line + x * CUV_WINDOW_MOMENTS);
        scores.count++;
      }
    }
    scoring->rows[top] = scores;
  }
}

static void
similarity_cpu (CuvExecutor *executor, const CuvSimilarityJob *job, const CuvCompared *channel)
{
  const int mark = cuv_scratch_mark (executor), side = job->window,
            rows = channel->a.height - side + 1;
  const int length = CUV_WINDOW_MOMENTS * channel->a.width;
  const Scoring scoring = { job, channel, cuv_scratch (executor, sizeof (CuvScoreSum) * rows) };
  const bool done = cuv_bands_run (executor,
      &(CuvBands){ score_band, &scoring, rows, 2 * side * length,
          .scratch_size = sizeof (double) * length * (side + 1), .lead_rows = side - 1 });

  *channel->result = (CuvScoreSum){ 0 };
  for (int y = 0; done && y < rows; y++)
    *channel->result = cuv_score_sums_added (*channel->result, scoring.rows[y]);
  cuv_scratch_rewind (executor, mark);
}

void
cuv_similarity (CuvExecutor *executor, const CuvSimilarityParams *params, const CuvImage *a,
    const CuvImage *b, const CuvWeights *weights, CuvScoreSum *results)
{
  const int side = params->window;
  CuvSimilarityJob job = { params->window };

  if (params->window == CUV_WINDOW_SSIM) {
    cuv_gaussian_taps (SSIM_SIGMA, side / 2, job.taps);
    job.c1 = 2 * pow (SSIM_K1 * params->peak, 2);
    job.c2 = 2 * pow (SSIM_K2 * params->peak, 2);
  } else {
    for (int t = 0; t < CUV_WINDOW_UQI; t++)
      job.taps[t] = 1.0 / CUV_WINDOW_UQI;
  }

  if (executor->on_gpu && cuv_ssim_strips_gpu (executor, &job, a, b, weights, results))
    return;

  CuvCompared channels[CUV_MAX_CHANNELS];
  int count = 0;

  for (int c = 0; c < a->channels; c++) {
    const CuvPlane plane = cuv_image_channel (a, c);

    if (plane.width < side || plane.height < side)
      results[c] = (CuvScoreSum){ 0 };
    else
      channels[count++] = (CuvCompared){ plane, cuv_image_channel (b, c),
        cuv_weights_for (weights, &plane), &results[c] };
  }
  if (executor->on_gpu)
    cuv_similarity_gpu (executor, &job, channels, count);
  for (int c = 0; !executor->on_gpu && c < count; c++)
    similarity_cpu (executor, &job, &channels[c]);
}
