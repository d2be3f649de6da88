#include "kernels/measure/similarity.h"

#include "kernels/core/row.h"
#include "kernels/filter/gaussian.h"

#include <string.h>

static const double SSIM_SIGMA = 1.5, SSIM_K1 = 0.01, SSIM_K2 = 0.03;

/* Rows hold the four moments of each pixel in turn. */
static void
read_moments (const CuvSimilarityJob *job, int y, double *samples, double *moments)
{
  const int width = job->a.width;

  cuv_row_read (&job->a, y, samples);
  cuv_row_read (&job->b, y, samples + width);
  for (int x = 0; x < width; x++, moments += CUV_WINDOW_MOMENTS) {
    moments[0] = samples[x] + samples[width + x];
    moments[1] = samples[x] - samples[width + x];
    moments[2] = moments[0] * moments[0];
    moments[3] = moments[1] * moments[1];
  }
}

/* Rows are averaged across into a ring, from which each row of windows is averaged down. */
static void
similarity_cpu (CuvExecutor *executor, const CuvSimilarityJob *job, CuvScoreSum *result)
{
  const int side = job->window, columns = job->a.width - side + 1;
  const int length = CUV_WINDOW_MOMENTS * job->a.width, count = CUV_WINDOW_MOMENTS * columns;
  double *ring = cuv_scratch (executor, sizeof (double) * length * (side + 1));

  if (!ring)
    return;

  double *line = ring + side * length;
  *result = (CuvScoreSum){ 0 };
  for (int y = 0; y < job->a.height; y++) {
    double *across = ring + y % side * length;
    const int top = y - side + 1;

    read_moments (job, y, across, line);
    memset (across, 0, sizeof (double) * count);
    for (int t = 0; t < side; t++)
      cuv_row_add (across, line + t * CUV_WINDOW_MOMENTS, job->taps[t], count);
    if (top < 0)
      continue;

    memset (line, 0, sizeof (double) * count);
    for (int t = 0; t < side; t++)
      cuv_row_add (line, ring + (top + t) % side * length, job->taps[t], count);
    for (int x = 0; x < columns; x++) {
      if (!job->weights.data || cuv_plane_row (&job->weights, top + side / 2)[x + side / 2]) {
        result->sum += cuv_window_score (job, line + x * CUV_WINDOW_MOMENTS);
        result->count++;
      }
    }
  }
}

void
cuv_similarity (CuvExecutor *executor, const CuvSimilarityParams *params, const CuvImage *a,
    const CuvImage *b, const CuvWeights *weights, CuvScoreSum *results)
{
  const int mark = cuv_scratch_mark (executor), side = params->window;
  CuvSimilarityJob job = { params->window };

  if (params->window == CUV_WINDOW_SSIM) {
    cuv_gaussian_taps (SSIM_SIGMA, side / 2, job.taps);
    job.c1 = 2 * pow (SSIM_K1 * params->peak, 2);
    job.c2 = 2 * pow (SSIM_K2 * params->peak, 2);
  } else {
    for (int t = 0; t < CUV_WINDOW_UQI; t++)
      job.taps[t] = 1.0 / CUV_WINDOW_UQI;
  }

  for (int c = 0; c < a->channels; c++) {
    job.a = cuv_image_channel (a, c);
    job.b = cuv_image_channel (b, c);
    job.weights = cuv_weights_for (weights, &job.a);
    if (job.a.width < side || job.a.height < side)
      results[c] = (CuvScoreSum){ 0 };
    else if (executor->on_gpu)
      cuv_similarity_gpu (executor, &job, &results[c]);
    else
      similarity_cpu (executor, &job, &results[c]);
    cuv_scratch_rewind (executor, mark);
  }
}
