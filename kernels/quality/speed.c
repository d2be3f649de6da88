#include "kernels/quality/speed.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/quality/speed_job.h"

static const float SHRINKING_SIGMA = 3.6F, MEAN_SIGMA = 0.6F;

/* A prescale that is this near to 1 only crops. */
static const double LEAST_RESIZING = 1e-3;

/* CuvSpeedJob's shares, for each weighting. */
static const float SHARES[][2] = { { 0, 1 }, { 0, 0 }, { 1, 1 }, { 0.5F, 0.5F }, { 0, 0.5F },
  { 0, 0.25F }, { 0, 0.75F } };

static const CuvTeam ALONE = { 0, 1 };

typedef struct {
  const CuvSpeedJob *job;
  double (*products)[CUV_SPEED_PRODUCTS]; /* for each row of windows of each plane */
  double *differences;                    /* for each row of blocks */
  int first_plane;                        /* of the channel that is being compared */
} Scoring;

static void
shrink_band (const void *data, const CuvBand *band)
{
  const CuvSpeedJob *job = data;

  for (int row = band->first; row < band->end; row++) {
    const int plane = row / job->height, y = row % job->height;

    for (int x = 0; x < job->width; x++) {
      float sum = 0;

      for (int tap = 0; tap < CUV_SPEED_SHRINKING_TAPS; tap++)
        sum += cuv_speed_column (job, plane, x, y, tap);
      job->shrunk[cuv_speed_index (job, plane, x, y)] = sum;
    }
  }
}

static void
detail_band (const void *data, const CuvBand *band)
{
  const CuvSpeedJob *job = data;

  for (int row = band->first; row < band->end; row++)
    for (int x = 0; x < job->width; x++)
      job->details[row * job->width + x] =
          cuv_speed_detail (job, row / job->height, x, row % job->height);
}

CUV_VECTORIZED static void
add_products (const float *corner, int width, double *restrict products)
{
  double terms[CUV_SPEED_TERMS];

  for (int i = 0; i < CUV_SPEED_ORDER; i++)
    terms[i] = corner[i / CUV_SPEED_SIDE * width + i % CUV_SPEED_SIDE];
  terms[CUV_SPEED_ORDER] = 1;
  for (int i = 0; i < CUV_SPEED_TERMS; i++)
    for (int j = 0; j <= i; j++)
      products[cuv_speed_first_product (i) + j] += terms[i] * terms[j];
}

static void
product_band (const void *data, const CuvBand *band)
{
  const Scoring *scoring = data;
  const CuvSpeedJob *job = scoring->job;

  for (int row = band->first; row < band->end; row++) {
    const float *details =
        job->details + cuv_speed_index (job, row / job->windows_y, 0, row % job->windows_y);

    memset (scoring->products[row], 0, sizeof scoring->products[row]);
    for (int x = 0; x < job->windows_x; x++)
      add_products (details + x, job->width, scoring->products[row]);
  }
}

static void
model_band (const void *data, const CuvBand *band)
{
  const Scoring *scoring = data;
  const CuvSpeedJob *job = scoring->job;

  for (int plane = band->first; plane < band->end; plane++) {
    double products[CUV_SPEED_PRODUCTS] = { 0 };

    for (int y = 0; y < job->windows_y; y++)
      cuv_row_add (products, scoring->products[plane * job->windows_y + y], 1, CUV_SPEED_PRODUCTS);
    cuv_speed_set_covariance (ALONE, products, band->scratch);
    cuv_speed_factor (ALONE, band->scratch, &job->models[plane]);
    cuv_speed_find_eigenvalues (ALONE, band->scratch, &job->models[plane]);
  }
}

static void
compare_band (const void *data, const CuvBand *band)
{
  const Scoring *scoring = data;
  const CuvSpeedJob *job = scoring->job;
  const int plane = scoring->first_plane;

  for (int y = band->first; y < band->end; y++) {
    double sum = 0;

    for (int x = 0; x < job->blocks_x; x++) {
      CuvSpeedSlate slate;
      CuvSpeedBlock blocks[2];

      for (int p = 0; p < 2; p++)
        blocks[p] = cuv_speed_block (ALONE, &slate, job, &job->models[plane + p], plane + p, x, y);
      sum += cuv_speed_difference (job, blocks[0], blocks[1]);
    }
    scoring->differences[y] = sum;
  }
}

static CuvSpeedSum
compare_channel (CuvExecutor *executor, const Scoring *scoring)
{
  const CuvSpeedJob *job = scoring->job;
  const CuvSpeedModel *models = job->models + scoring->first_plane;
  CuvSpeedSum sum = { 0 };

  if (cuv_speed_is_singular (ALONE, &models[0]) || cuv_speed_is_singular (ALONE, &models[1]) ||
      !cuv_bands_run (executor,
          &(CuvBands){ compare_band, scoring, job->blocks_y,
              (double) job->blocks_x * CUV_SPEED_PRODUCTS * CUV_WORK_OF_SCALAR }))
    return sum;
  for (int y = 0; y < job->blocks_y; y++)
    sum.difference += scoring->differences[y];
  sum.blocks = job->blocks_x * job->blocks_y;
  return sum;
}

static void
speed_cpu (CuvExecutor *executor, const CuvSpeedJob *job, CuvSpeedSums *sums)
{
  const int rows = CUV_SPEED_PLANES * job->height, window_rows = CUV_SPEED_PLANES * job->windows_y;
  const double row_work = (double) job->width * CUV_WORK_OF_SCALAR;
  Scoring scoring = { job };

  scoring.products = cuv_scratch (executor, sizeof *scoring.products * window_rows);
  scoring.differences = cuv_scratch (executor, sizeof (double) * job->blocks_y);
  cuv_bands_run (
      executor, &(CuvBands){ shrink_band, job, rows, 4 * CUV_SPEED_SHRINKING_TAPS * row_work });
  cuv_bands_run (executor, &(CuvBands){ detail_band, job, rows, row_work });
  cuv_bands_run (executor,
      &(CuvBands){ product_band, &scoring, window_rows,
          (double) job->windows_x * CUV_SPEED_PRODUCTS * CUV_WORK_OF_DOUBLE });

  const bool has_models = cuv_bands_run (executor,
      &(CuvBands){ model_band, &scoring, CUV_SPEED_PLANES, 2 * pow (CUV_SPEED_ORDER, 4),
          .scratch_size = sizeof (CuvSpeedDesk) });
  for (int c = 0; c < 2; c++) {
    scoring.first_plane = 2 * c;
    sums->channels[c] = has_models ? compare_channel (executor, &scoring) : (CuvSpeedSum){ 0 };
  }
}

/* The constant that every tap is first divided by cancels, but for the rounding that it brings. */
static void
fill_gaussian (float sigma, int count, float *taps)
{
  const int radius = count / 2;
  float total = 0;

  for (int d = -radius; d <= radius; d++) {
    taps[radius + d] =
        (float) exp (-0.5 * d / sigma * d / sigma) / (float) (1 / (sigma * sqrt (2 * M_PI)));
    total += taps[radius + d];
  }
  for (int t = 0; t < count; t++)
    taps[t] /= total;
}

static int
resized_side (const CuvSpeedParams *params, int side)
{
  return (int) lround (side * params->prescale);
}

static float
pitch_of (const CuvSpeedParams *params, int side)
{
  return 1 - params->prescale < LEAST_RESIZING ? 1 :
                                                 (float) side / (float) resized_side (params, side);
}

static CuvSpeedJob
job_of (const CuvSpeedParams *params, const CuvImage *reference, const CuvImage *distorted)
{
  const CuvPlane *chroma = cuv_image_chroma (reference);
  const int width = reference->planes[0].width / cuv_grid_span (chroma->grid_x);
  const int height = reference->planes[0].height / cuv_grid_span (chroma->grid_y);
  const float noise = (float) params->neural_noise;
  const double least_power = (1 + (float) params->noise_floor) * noise;
  CuvSpeedJob job = {
    .unit = ldexpf (1, 8 - chroma->type.bits),
    .pitch_x = pitch_of (params, width),
    .pitch_y = pitch_of (params, height),
    .width = resized_side (params, width) / CUV_SPEED_SHRINKING,
    .height = resized_side (params, height) / CUV_SPEED_SHRINKING,
    .noise = noise,
    .least_entropy = (float) (CUV_SPEED_ORDER * (log2 (least_power) + CUV_SPEED_UNIT_ENTROPY)),
    .shares = { SHARES[params->weighting][0], SHARES[params->weighting][1] },
  };

  for (int p = 0; p < CUV_SPEED_PLANES; p++)
    job.planes[p] = cuv_image_channel (p % 2 ? distorted : reference, 1 + p / 2);
  job.blocks_x = job.width / CUV_SPEED_SIDE;
  job.blocks_y = job.height / CUV_SPEED_SIDE;
  job.windows_x = (job.blocks_x - 1) * CUV_SPEED_SIDE + 1;
  job.windows_y = (job.blocks_y - 1) * CUV_SPEED_SIDE + 1;
  fill_gaussian (SHRINKING_SIGMA, CUV_SPEED_SHRINKING_TAPS, job.shrinking_taps);
  fill_gaussian (MEAN_SIGMA, CUV_SPEED_MEAN_TAPS, job.mean_taps);
  return job;
}

int
cuv_speed_least_side (const CuvSpeedParams *params)
{
  const int block = CUV_SPEED_SIDE * CUV_SPEED_SHRINKING;
  int side = block;

  while (resized_side (params, side) < block)
    side++;
  return side;
}

void
cuv_speed (CuvExecutor *executor, const CuvSpeedParams *params, const CuvImage *reference,
    const CuvImage *distorted, CuvSpeedSums *sums)
{
  const int mark = cuv_scratch_mark (executor);
  CuvSpeedJob job = job_of (params, reference, distorted);
  const size_t size = sizeof (float) * CUV_SPEED_PLANES * job.width * job.height;

  job.shrunk = cuv_scratch (executor, size);
  job.details = cuv_scratch (executor, size);
  job.models = cuv_scratch (executor, sizeof (CuvSpeedModel) * CUV_SPEED_PLANES);
  if (job.blocks_x == 0 || job.blocks_y == 0)
    *sums = (CuvSpeedSums){ 0 };
  else if (executor->on_gpu)
    cuv_speed_gpu (executor, &job, sums);
  else
    speed_cpu (executor, &job, sums);
  cuv_scratch_rewind (executor, mark);
}

double
cuv_speed_score (const CuvSpeedParams *params, const CuvSpeedSums *sums)
{
  const CuvSpeedSum *u = &sums->channels[0], *v = &sums->channels[1];
  const double blocks = u->blocks + v->blocks;

  return blocks > 0 ? fmin ((u->difference + v->difference) / blocks, params->most) : 0;
}
