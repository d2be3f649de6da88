#include "kernels/measure/sums.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/measure/pivot.h"

#include <stdlib.h>
#include <string.h>

/* A variance this much smaller than the mean square that it came from is rounding error. */
static const double CANCELLED = 1e-14;

double
cuv_moments_sum (const CuvMoments *moments, double count)
{
  return moments->sum + count * moments->pivot;
}

double
cuv_moments_sum_of_squares (const CuvMoments *moments, double count)
{
  return isinf (moments->squares) ?
      INFINITY :
      moments->squares + moments->pivot * (2 * moments->sum + count * moments->pivot);
}

static double
covariance (double products, double sum_a, double sum_b, double count)
{
  return (double) (((long double) products * count - (long double) sum_a * sum_b) / count / count);
}

double
cuv_moments_variance (const CuvMoments *moments, double count)
{
  const double variance = covariance (moments->squares, moments->sum, moments->sum, count);

  return variance < CANCELLED * moments->squares / count ? 0 : variance;
}

double
cuv_pair_quality_index (const CuvPairSums *sums)
{
  const double n = sums->count, a = cuv_moments_sum (&sums->a, n) / n,
               b = cuv_moments_sum (&sums->b, n) / n;
  const double variances = cuv_moments_variance (&sums->a, n) + cuv_moments_variance (&sums->b, n);

  return (a == 0 && b == 0 ? 1 : 2 * a * b / (a * a + b * b)) *
      (variances == 0 ? 1 :
                        2 * covariance (sums->products, sums->a.sum, sums->b.sum, n) / variances);
}

static bool
is_all_bytes (const CuvSumsJob *job)
{
  return job->a.type.depth == CUV_U8 && !job->weights.data;
}

/* One slot of a plane, or of two. Each row is summed apart and the rows are then added in order,
 * which keeps rounding error small, and the same for any number of threads. */
typedef struct {
  const CuvSumsJob *job;
  int slot;
  double pivot_a, pivot_b;
  void *rows; /* a CuvStats or a CuvPairSums for each row */
} Channel;

/* One slot of a row as adjacent bytes, in @spare unless they are so already. */
static const uint8_t *
bytes_of (const CuvPlane *plane, int y, int slot, uint8_t *restrict spare)
{
  const uint8_t *row = cuv_plane_row (plane, y);
  const int width = plane->width, slots = plane->slots;

  for (int x = 0; slots > 1 && x < width; x++)
    spare[x] = row[x * slots + slot];
  return slots > 1 ? spare : row;
}

/* A row's sums fit 32 bits. */
CUV_VECTORIZED static void
byte_stats_band (const void *data, const CuvBand *band)
{
  const Channel *channel = data;
  const CuvPlane *plane = &channel->job->a;
  const int width = plane->width;
  CuvStats *rows = channel->rows;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *row = bytes_of (plane, y, channel->slot, band->scratch);
    int sum = 0, squares = 0, nonzero = 0;
    uint8_t min = UINT8_MAX, max = 0;

    for (int x = 0; x < width; x++) {
      sum += row[x];
      squares += row[x] * row[x];
      nonzero += row[x] != 0;
      min = row[x] < min ? row[x] : min;
      max = row[x] > max ? row[x] : max;
    }
    rows[y] = (CuvStats){ width, nonzero, sum, { 0, sum, squares }, min, max,
      y * width + (int) ((const uint8_t *) memchr (row, min, width) - row),
      y * width + (int) ((const uint8_t *) memchr (row, max, width) - row) };
  }
}

/* The rows are widened first, since processors multiply and add pairs of 16 bits at once. */
CUV_VECTORIZED static void
byte_pair_sums_band (const void *data, const CuvBand *band)
{
  const Channel *channel = data;
  const CuvSumsJob *job = channel->job;
  const int width = job->a.width, slot = channel->slot;
  int16_t *wide_a = band->scratch, *wide_b = wide_a + width;
  uint8_t *spare = (uint8_t *) (wide_b + width);
  CuvPairSums *rows = channel->rows;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *a = bytes_of (&job->a, y, slot, spare),
                  *b = bytes_of (&job->b, y, slot, spare + width);
    int sum_a = 0, sum_b = 0, squares_a = 0, squares_b = 0, products = 0, absolute = 0;
    uint8_t worst = 0;

    for (int x = 0; x < width; x++) {
      const uint8_t first = a[x], second = b[x];
      const uint8_t gap = (first > second ? first : second) - (first < second ? first : second);

      wide_a[x] = first;
      wide_b[x] = second;
      absolute += abs (first - second);
      worst = gap > worst ? gap : worst;
    }
    for (int x = 0; x < width; x++) {
      sum_a += wide_a[x];
      sum_b += wide_b[x];
      squares_a += wide_a[x] * wide_a[x];
      squares_b += wide_b[x] * wide_b[x];
      products += wide_a[x] * wide_b[x];
    }
    rows[y] = (CuvPairSums){ width, { 0, sum_a, squares_a }, { 0, sum_b, squares_b }, products,
      absolute, (double) squares_a + squares_b - 2.0 * products, worst };
  }
}

static void
stats_band (const void *data, const CuvBand *band)
{
  const Channel *channel = data;
  const CuvSumsJob *job = channel->job;
  const CuvPlane *plane = &job->a;
  const int slot = channel->slot;
  const double pivot = channel->pivot_a;
  double *row = band->scratch;
  CuvStats *rows = channel->rows;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *weights = job->weights.data ? cuv_plane_row (&job->weights, y) : NULL;
    CuvStats line = cuv_stats_empty (pivot);

    cuv_row_read (plane, y, row);
    for (int x = 0; x < plane->width; x++) {
      const double value = row[x * plane->slots + slot];

      if ((weights && !weights[x]) || (job->finite_only && !isfinite (value)))
        continue;
      line.count++;
      line.nonzero += value != 0;
      line.absolute += fabs (value);
      line.moments.sum += value - pivot;
      line.moments.squares += (value - pivot) * (value - pivot);
      cuv_stats_take_extremes (&line, value, y * plane->width + x, value, y * plane->width + x);
    }
    rows[y] = line;
  }
}

static double
row_work_of (const CuvSumsJob *job)
{
  return job->a.width * (is_all_bytes (job) ? 2 * job->a.slots : CUV_WORK_OF_SCALAR);
}

static CuvStats
stats_cpu (CuvExecutor *executor, const CuvSumsJob *job, int slot, CuvStats *rows)
{
  const CuvPlane *plane = &job->a;
  const bool bytes = is_all_bytes (job);
  const Channel channel = { job, slot, bytes ? 0 : cuv_pivot (plane, &job->weights, slot),
    .rows = rows };
  const bool done = cuv_bands_run (executor,
      &(CuvBands){ bytes ? byte_stats_band : stats_band, &channel, plane->height, row_work_of (job),
          .scratch_size = sizeof (double) * plane->width * plane->slots });
  CuvStats total = cuv_stats_empty (channel.pivot_a);

  for (int y = 0; done && y < plane->height; y++)
    cuv_stats_merge (&total, &rows[y]);
  return total;
}

static void
take_stats (CuvExecutor *executor, const CuvImage *image, const CuvWeights *weights,
    bool finite_only, CuvStats *results)
{
  const int mark = cuv_scratch_mark (executor);

  if (executor->on_gpu) {
    if (!cuv_stats_words_gpu (executor, image, weights, results))
      cuv_stats_gpu (executor, image, weights, finite_only, results);
    cuv_scratch_rewind (executor, mark);
    return;
  }
  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++) {
    const CuvSumsJob job = { *plane, { 0 }, cuv_weights_for (weights, plane), finite_only };
    CuvStats *rows = cuv_scratch (executor, sizeof (CuvStats) * plane->height);

    for (int slot = 0; rows && slot < plane->slots; slot++)
      if (plane->channel[slot] != CUV_PADDING)
        results[plane->channel[slot]] = stats_cpu (executor, &job, slot, rows);
    cuv_scratch_rewind (executor, mark);
  }
}

void
cuv_stats (
    CuvExecutor *executor, const CuvImage *image, const CuvWeights *weights, CuvStats *results)
{
  take_stats (executor, image, weights, false, results);
}

void
cuv_finite_stats (CuvExecutor *executor, const CuvImage *image, CuvStats *results)
{
  take_stats (executor, image, NULL, true, results);
}

static void
pair_sums_band (const void *data, const CuvBand *band)
{
  const Channel *channel = data;
  const CuvSumsJob *job = channel->job;
  const int slots = job->a.slots, width = job->a.width, slot = channel->slot;
  double *rows = band->scratch;
  CuvPairSums *sums = channel->rows;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *weights = job->weights.data ? cuv_plane_row (&job->weights, y) : NULL;
    CuvPairSums line = { 0 };

    cuv_row_read (&job->a, y, rows);
    cuv_row_read (&job->b, y, rows + width * slots);
    for (int x = 0; x < width; x++) {
      const double first = rows[x * slots + slot], second = rows[(width + x) * slots + slot];
      const double a = first - channel->pivot_a, b = second - channel->pivot_b,
                   gap = fabs (first - second);

      if (!weights || weights[x])
        cuv_pair_sums_merge (&line,
            &(CuvPairSums){ 1, { 0, a, a * a }, { 0, b, b * b }, a * b, gap, gap * gap, gap });
    }
    sums[y] = line;
  }
}

static CuvPairSums
pair_sums_cpu (CuvExecutor *executor, const CuvSumsJob *job, int slot, CuvPairSums *rows)
{
  const bool bytes = is_all_bytes (job);
  const Channel channel = { job, slot, bytes ? 0 : cuv_pivot (&job->a, &job->weights, slot),
    bytes ? 0 : cuv_pivot (&job->b, &job->weights, slot), rows };
  const bool done = cuv_bands_run (executor,
      &(CuvBands){ bytes ? byte_pair_sums_band : pair_sums_band, &channel, job->a.height,
          2 * row_work_of (job),
          .scratch_size = 2 * sizeof (double) * job->a.width * job->a.slots });
  CuvPairSums total = { .a.pivot = channel.pivot_a, .b.pivot = channel.pivot_b };

  for (int y = 0; done && y < job->a.height; y++)
    cuv_pair_sums_merge (&total, &rows[y]);
  return total;
}

void
cuv_pair_sums (CuvExecutor *executor, const CuvImage *a, const CuvImage *b,
    const CuvWeights *weights, CuvPairSums *results)
{
  const int mark = cuv_scratch_mark (executor);

  if (executor->on_gpu) {
    if (!cuv_pair_sums_words_gpu (executor, a, b, weights, results))
      cuv_pair_sums_gpu (executor, a, b, weights, results);
    cuv_scratch_rewind (executor, mark);
    return;
  }
  for (int p = 0; p < a->n_planes; p++) {
    const CuvPlane *plane = &a->planes[p];
    const CuvSumsJob job = { *plane, b->planes[p], cuv_weights_for (weights, plane) };
    CuvPairSums *rows = cuv_scratch (executor, sizeof (CuvPairSums) * plane->height);

    for (int slot = 0; rows && slot < plane->slots; slot++)
      if (plane->channel[slot] != CUV_PADDING)
        results[plane->channel[slot]] = pair_sums_cpu (executor, &job, slot, rows);
    cuv_scratch_rewind (executor, mark);
  }
}
