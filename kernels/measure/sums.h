/* Sums over each channel of an image, or of two, in one reading.
 *
 * Results go to cuv_results() memory, one for each channel. With @weights, which are 0 or 255, only
 * selected samples count. Sums of 8-bit samples are exact, and all are the same on every run. */
#pragma once

#include "kernels/core/executor.h"

#include <math.h>

CUV_BEGIN_DECLS

/* The sum and the sum of squares of (sample - pivot). The pivot is a value near the samples, so
 * that computing a variance does not cancel large terms. */
typedef struct {
  double pivot, sum, squares;
} CuvMoments;

typedef struct {
  double count, nonzero, absolute; /* samples, samples that are not 0, and the sum of |sample| */
  CuvMoments moments;
  double min, max;    /* NaN is left out */
  int min_at, max_at; /* y × width + x of the first such sample, or INT32_MAX for none */
} CuvStats;

typedef struct {
  double count;
  CuvMoments a, b;
  double products;                 /* the sum of (a - its pivot) × (b - its pivot) */
  double absolute, squared, worst; /* of |a - b|: the sum, the sum of squares and the largest */
} CuvPairSums;

void cuv_stats (
    CuvExecutor *executor, const CuvImage *image, const CuvWeights *weights, CuvStats *results);

/* As cuv_stats(), but only of the samples that are finite. */
void cuv_finite_stats (CuvExecutor *executor, const CuvImage *image, CuvStats *results);

/* The sums that compare @a with @b, which must have the same planes and slots. */
void cuv_pair_sums (CuvExecutor *executor, const CuvImage *a, const CuvImage *b,
    const CuvWeights *weights, CuvPairSums *results);

double cuv_moments_sum (const CuvMoments *moments, double count);
double cuv_moments_sum_of_squares (const CuvMoments *moments, double count);

/* The variance of the population. A variance that is only rounding error comes out as 0. */
double cuv_moments_variance (const CuvMoments *moments, double count);

/* Wang and Bovik's index of the whole channel. A factor that is 0/0 counts as 1. */
double cuv_pair_quality_index (const CuvPairSums *sums);

CUV_INLINE CuvStats
cuv_stats_empty (double pivot)
{
  const CuvStats stats = { 0, 0, 0, { pivot, 0, 0 }, INFINITY, -INFINITY, INT32_MAX, INT32_MAX };

  return stats;
}

CUV_INLINE void
cuv_stats_take_extremes (CuvStats *stats, double min, int min_at, double max, int max_at)
{
  if (min < stats->min || (min == stats->min && min_at < stats->min_at)) {
    stats->min = min;
    stats->min_at = min_at;
  }
  if (max > stats->max || (max == stats->max && max_at < stats->max_at)) {
    stats->max = max;
    stats->max_at = max_at;
  }
}

/* Adds @other to @stats, whose pivot stays. */
CUV_INLINE void
cuv_stats_merge (CuvStats *stats, const CuvStats *other)
{
  const double shift = other->moments.pivot - stats->moments.pivot;

  stats->count += other->count;
  stats->nonzero += other->nonzero;
  stats->absolute += other->absolute;
  stats->moments.sum += other->moments.sum + other->count * shift;
  stats->moments.squares += other->moments.squares +
      (shift != 0 ? shift * (2 * other->moments.sum + other->count * shift) : 0);
  cuv_stats_take_extremes (stats, other->min, other->min_at, other->max, other->max_at);
}

/* Adds @other to @sums. Both must have the same pivots. */
CUV_INLINE void
cuv_pair_sums_merge (CuvPairSums *sums, const CuvPairSums *other)
{
  sums->count += other->count;
  sums->a.sum += other->a.sum;
  sums->a.squares += other->a.squares;
  sums->b.sum += other->b.sum;
  sums->b.squares += other->b.squares;
  sums->products += other->products;
  sums->absolute += other->absolute;
  sums->squared += other->squared;
  sums->worst = other->worst > sums->worst ? other->worst : sums->worst;
}

/* Private to the operation. */

typedef struct {
  CuvPlane a, b, weights; /* b and the weights may have no data */
  bool finite_only;
} CuvSumsJob;

void cuv_stats_gpu (CuvExecutor *executor, const CuvImage *image, const CuvWeights *weights,
    bool finite_only, CuvStats *results);
void cuv_pair_sums_gpu (CuvExecutor *executor, const CuvImage *a, const CuvImage *b,
    const CuvWeights *weights, CuvPairSums *results);

/* These return false unless the samples have 8 or 16 bits, and a pixel fits a word. */
bool cuv_stats_words_gpu (
    CuvExecutor *executor, const CuvImage *image, const CuvWeights *weights, CuvStats *results);
bool cuv_pair_sums_words_gpu (CuvExecutor *executor, const CuvImage *a, const CuvImage *b,
    const CuvWeights *weights, CuvPairSums *results);

CUV_END_DECLS
