/* Template matching by the normalised correlation coefficient. */
#pragma once

#include "kernels/filter/box_moments.h"
#include "kernels/objects/products.h"

CUV_BEGIN_DECLS

/* A sample has one digit of 8 bits, or two. */
enum { CUV_MATCH_MAX_DIGITS = 2 };

/* What matching needs of a template. Initialise the struct with zeros. */
typedef struct {
  int channels, digits;
  CuvPattern patterns[CUV_MAX_CHANNELS][CUV_MATCH_MAX_DIGITS];
  CuvBlock totals; /* a CuvTemplateTotals */
} CuvTemplate;

/* Takes the first @channels of @image, whose sides are at most CUV_PATTERN_MAX_SIZE.
 *
 * Here and below, u8 and u16 count exactly, and cuv_whole_planes() stretches any other depth. */
void cuv_template_prepare (
    CuvExecutor *executor, const CuvImage *image, int channels, CuvTemplate *prepared);

void cuv_template_clear (CuvExecutor *executor, CuvTemplate *prepared);

/* @scores is of f32, with a pixel for each position of the corner at which the template lies within
 * @src. A score is the covariance of the two over the root of the product of their variances, each
 * summed over the channels. It is 0 if either is flat. The two may differ in depth.
 *
 * All sums are exact, so both backends give the same scores for the same integers. */
void cuv_match (CuvExecutor *executor, const CuvTemplate *prepared, const CuvImage *src,
    const CuvPlane *scores);

/* Private to the operation. */

typedef struct {
  uint64_t sums[CUV_MAX_CHANNELS];
  float variance; /* of all channels */
} CuvTemplateTotals;

/* One channel's share in the scores, or in the template's totals. */
typedef struct {
  CuvBoxMoments moments;
  CuvTemplateTotals *totals;
  int area, channel;
  bool is_last;

  /* The products of each digit of the input with each digit of the template. */
  CuvPlane products[CUV_MATCH_MAX_DIGITS * CUV_MATCH_MAX_DIGITS];
  int shifts[CUV_MATCH_MAX_DIGITS * CUV_MATCH_MAX_DIGITS], n_products;
  /* Between channels, these hold the covariances and the variances so far. */
  CuvPlane scores, variances;
} CuvMatchJob;

typedef struct {
  CuvPlane src, digits[CUV_MATCH_MAX_DIGITS];
} CuvDigitsJob;

CUV_INLINE void
cuv_digits_at (const CuvDigitsJob *job, int x, int y)
{
  const int sample = ((const uint16_t *) cuv_plane_row (&job->src, y))[x] >> job->src.type.shift;

  cuv_plane_row (&job->digits[0], y)[x] = (uint8_t) sample;
  cuv_plane_row (&job->digits[1], y)[x] = (uint8_t) (sample >> 8);
}

CUV_INLINE uint64_t
cuv_match_sum_at (const CuvPlane *sums, int x, int y)
{
  const uint8_t *row = cuv_plane_row (sums, y);

  return sums->step == sizeof (uint32_t) ? ((const uint32_t *) row)[x] :
                                           ((const uint64_t *) row)[x];
}

/* The covariance times the square of @area, which fits 63 bits. It is scaled by a power of two, so
 * that the product of two sums of these fits a float. */
CUV_INLINE float
cuv_match_covariance (int area, uint64_t products, uint64_t a, uint64_t b)
{
  return (float) (int64_t) (area * products - a * b) * 0x1p-32F;
}

CUV_INLINE void
cuv_template_totals_at (const CuvMatchJob *job, int x, int y)
{
  const uint64_t sum = cuv_match_sum_at (&job->moments.sums, x, y);

  job->totals->sums[job->channel] = sum;
  job->totals->variance = (job->channel ? job->totals->variance : 0) +
      cuv_match_covariance (job->area, cuv_match_sum_at (&job->moments.squares, x, y), sum, sum);
}

CUV_INLINE void
cuv_match_at (const CuvMatchJob *job, int x, int y)
{
  const uint64_t sum = cuv_match_sum_at (&job->moments.sums, x, y),
                 squares = cuv_match_sum_at (&job->moments.squares, x, y);
  float *score = (float *) cuv_plane_row (&job->scores, y) + x;
  uint64_t products = ((const uint32_t *) cuv_plane_row (&job->products[0], y))[x];

  for (int i = 1; i < job->n_products; i++)
    products += cuv_match_sum_at (&job->products[i], x, y) << job->shifts[i];

  float covariance =
            cuv_match_covariance (job->area, products, sum, job->totals->sums[job->channel]),
        variance = cuv_match_covariance (job->area, squares, sum, sum);
  if (job->channel > 0) {
    covariance += *score;
    variance += ((const float *) cuv_plane_row (&job->variances, y))[x];
  }
  if (!job->is_last) {
    *score = covariance;
    ((float *) cuv_plane_row (&job->variances, y))[x] = variance;
    return;
  }

  const float both = variance * job->totals->variance,
              ratio = both > 0 ? covariance / sqrtf (both) : 0;
  *score = ratio > 1 ? 1 : ratio < -1 ? -1 : ratio;
}

void cuv_digits_gpu (CuvExecutor *executor, const CuvDigitsJob *job);
void cuv_template_totals_gpu (CuvExecutor *executor, const CuvMatchJob *job);
void cuv_match_gpu (CuvExecutor *executor, const CuvMatchJob *job);

CUV_END_DECLS
