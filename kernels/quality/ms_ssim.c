#include "kernels/quality/ms_ssim.h"

#include "kernels/core/bands.h"
#include "kernels/core/border.h"
#include "kernels/core/row.h"
#include "kernels/filter/gaussian.h"
#include "kernels/quality/ms_ssim_job.h"

enum {
  WINDOW = CUV_MS_SSIM_WINDOW,
  MOMENTS = 5, /* the means of x, y, x², y² and (x - y)² */
  HALVING_RADIUS = CUV_MS_SSIM_HALVING_TAPS / 2,
};

static const double SIGMA = 1.5, K1 = 0.01, K2 = 0.03;
static const double EXPONENTS[CUV_MS_SSIM_SCALES] = { 0.0448, 0.2856, 0.3001, 0.2363, 0.1333 };

/* The low pass of the 9/7 wavelet, from its centre outwards. libvmaf's differs from JPEG 2000's in
 * the fifth place. */
static const double HALVING[] = { 0.602914, 0.266846, -0.078201, -0.016828, 0.026727 };

typedef struct {
  const CuvMsSsimJob *job;
  CuvMsSsimLosses *rows; /* the sums over each row of windows */
} Scoring;

/* Its rows are those of both halved planes in turn. */
static void
halve_band (const void *data, const CuvBand *band)
{
  const CuvMsSsimJob *job = data;
  const int width = job->planes[0].width, height = job->planes[0].height;
  const double *taps = job->taps.halving + HALVING_RADIUS;
  double *line = band->scratch, *columns = line + width + HALVING_RADIUS;

  for (int row = band->first; row < band->end; row++) {
    const int p = row / job->halved[0].height, y = row % job->halved[0].height;

    memset (columns, 0, sizeof (double) * width);
    for (int d = -HALVING_RADIUS; d <= HALVING_RADIUS; d++) {
      cuv_row_read (
          &job->planes[p], cuv_border_index (CUV_BORDER_REFLECT, 2 * y + d, height), line);
      cuv_row_add (columns, line, taps[d], width);
    }
    for (int d = 0; d < HALVING_RADIUS; d++) {
      columns[-1 - d] = columns[d];
      columns[width + d] = columns[width - 1 - d];
    }
    for (int x = 0; x < job->halved[p].width; x++) {
      double sum = -job->black;

      for (int d = -HALVING_RADIUS; d <= HALVING_RADIUS; d++)
        sum += taps[d] * columns[2 * x + d];
      line[x] = sum * (CUV_MS_SSIM_HALVED_LEVEL / job->level) + CUV_MS_SSIM_HALVED_BLACK;
    }
    cuv_row_write (&job->halved[p], y, line);
  }
}

/* @line gets a whole row of each moment in turn, in levels. */
CUV_VECTORIZED static void
read_moments (const CuvMsSsimJob *job, int y, double *restrict line)
{
  const int width = job->planes[0].width;
  const double black = job->black, unit = 1 / job->level;

  cuv_row_read (&job->planes[0], y, line);
  cuv_row_read (&job->planes[1], y, line + width);
  for (int i = 0; i < 2 * width; i++) {
    line[i] = (line[i] - black) * unit;
    line[2 * width + i] = line[i] * line[i];
  }
  for (int x = 0; x < width; x++)
    line[4 * width + x] = (line[x] - line[width + x]) * (line[x] - line[width + x]);
}

CUV_VECTORIZED static void
average (const double *const *lines, const double *taps, int count, double *restrict means)
{
  for (int i = 0; i < count; i++) {
    double sum = 0;

    for (int t = 0; t < WINDOW; t++)
      sum += taps[t] * lines[t][i];
    means[i] = sum;
  }
}

static CuvMsSsimLosses
score_row (const CuvMsSsimJob *job, const double *means)
{
  const int width = job->planes[0].width;
  const double gain = 1 + job->leak;
  CuvMsSsimLosses sums = { 0 };

  for (int i = 0; i <= width - WINDOW; i++) {
    const double x = means[i], y = means[width + i];
    double contrast, structure;

    cuv_ms_ssim_variance_losses (means[2 * width + i] - gain * x * x,
        means[3 * width + i] - gain * y * y, means[4 * width + i] - gain * (x - y) * (x - y),
        job->c2, &contrast, &structure);
    sums.contrast += contrast;
    sums.structure += structure;
    if (!job->halved[0].data)
      sums.luminance += cuv_ms_ssim_luminance_loss (x, y, job->c1);
  }
  return sums;
}

/* Rows are averaged across into a ring, from which each row of windows is averaged down. */
static void
score_band (const void *data, const CuvBand *band)
{
  const Scoring *scoring = data;
  const CuvMsSsimJob *job = scoring->job;
  const int length = MOMENTS * job->planes[0].width, count = length - WINDOW + 1;
  double *ring = band->scratch, *line = ring + WINDOW * length;
  const double *lines[WINDOW];

  for (int top = band->first; top < band->end; top++) {
    const int y = top + WINDOW - 1;

    read_moments (job, y, line);
    for (int t = 0; t < WINDOW; t++)
      lines[t] = line + t;
    average (lines, job->taps.window, count, ring + y % WINDOW * length);
    if (top < band->first_kept)
      continue;

    for (int t = 0; t < WINDOW; t++)
      lines[t] = ring + (top + t) % WINDOW * length;
    average (lines, job->taps.window, count, line);
    scoring->rows[top] = score_row (job, line);
  }
}

static void
scale_cpu (CuvExecutor *executor, const CuvMsSsimJob *job, CuvMsSsimLosses *losses)
{
  const int width = job->planes[0].width, rows = job->planes[0].height - WINDOW + 1;
  const double windows = (double) rows * (width - WINDOW + 1);
  const Scoring scoring = { job, cuv_scratch (executor, sizeof (CuvMsSsimLosses) * rows) };
  const bool done = cuv_bands_run (executor,
      &(CuvBands){ score_band, &scoring, rows, 2.0 * WINDOW * MOMENTS * width,
          .scratch_size = sizeof (double) * MOMENTS * width * (WINDOW + 1),
          .lead_rows = WINDOW - 1 });

  *losses = (CuvMsSsimLosses){ 0 };
  for (int y = 0; done && y < rows; y++) {
    losses->luminance += scoring.rows[y].luminance / windows;
    losses->contrast += scoring.rows[y].contrast / windows;
    losses->structure += scoring.rows[y].structure / windows;
  }
  if (job->halved[0].data)
    cuv_bands_run (executor,
        &(CuvBands){ halve_band, job, 2 * job->halved[0].height,
            3.0 * CUV_MS_SSIM_HALVING_TAPS * width,
            .scratch_size = sizeof (double) * 2 * (width + HALVING_RADIUS) });
}

/* libvmaf's window is rounded to six places, and so weighs 1.000004. That takes a share of the
 * squared mean off each variance, which is enough to change the scores of flat areas. */
static void
set_filters (CuvMsSsimJob *job)
{
  double rounded = 0, total = 0;

  cuv_gaussian_taps (SIGMA, WINDOW / 2, job->taps.window);
  for (int t = 0; t < WINDOW; t++)
    rounded += (float) (rint (job->taps.window[t] * 1e6) / 1e6);
  job->leak = rounded * rounded - 1;

  for (int d = -HALVING_RADIUS; d <= HALVING_RADIUS; d++)
    total += HALVING[cuv_max (d, -d)];
  for (int d = -HALVING_RADIUS; d <= HALVING_RADIUS; d++)
    job->taps.halving[HALVING_RADIUS + d] = HALVING[cuv_max (d, -d)] / total;
}

void
cuv_ms_ssim (CuvExecutor *executor, const CuvPlane *reference, const CuvPlane *distorted,
    CuvMsSsimSums *sums)
{
  const int mark = cuv_scratch_mark (executor);
  CuvMsSsimJob job = { { *reference, *distorted }, .level = 1 << (reference->type.bits - 8),
    .c1 = pow (K1 * UINT8_MAX, 2), .c2 = pow (K2 * UINT8_MAX, 2) };
  CuvMsSsimJob jobs[CUV_MS_SSIM_SCALES];

  set_filters (&job);
  for (int scale = 0; scale < CUV_MS_SSIM_SCALES; scale++) {
    for (int p = 0; p < 2; p++) {
      job.halved[p] = cuv_plane_shape (cuv_ceil_div (job.planes[p].width, 2),
          cuv_ceil_div (job.planes[p].height, 2), 1, CUV_U16);
      if (scale < CUV_MS_SSIM_SCALES - 1)
        cuv_scratch_plane (executor, &job.halved[p]);
    }
    jobs[scale] = job;
    memcpy (job.planes, job.halved, sizeof job.planes);
    job.level = CUV_MS_SSIM_HALVED_LEVEL;
    job.black = CUV_MS_SSIM_HALVED_BLACK;
  }

  if (executor->on_gpu)
    cuv_ms_ssim_gpu (executor, jobs, sums);
  else
    for (int scale = 0; scale < CUV_MS_SSIM_SCALES; scale++)
      scale_cpu (executor, &jobs[scale], &sums->scales[scale]);
  cuv_scratch_rewind (executor, mark);
}

/* As a float, the mean of equal pictures is exactly 1. */
static double
mean_of (double loss)
{
  return fmax ((float) (1 - loss), 0);
}

double
cuv_ms_ssim_score (const CuvMsSsimSums *sums)
{
  double score = 1;

  for (int scale = 0; scale < CUV_MS_SSIM_SCALES; scale++) {
    const CuvMsSsimLosses *losses = &sums->scales[scale];

    score *=
        pow (mean_of (losses->luminance) * mean_of (losses->contrast) * mean_of (losses->structure),
            EXPONENTS[scale]);
  }
  return score;
}
