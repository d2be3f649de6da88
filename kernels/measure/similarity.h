/* Structural similarity and the universal quality index, over every window that fits. */
#pragma once

#include "kernels/core/executor.h"

CUV_BEGIN_DECLS

typedef enum {
  CUV_WINDOW_UQI = 8,   /* 8×8 pixels of equal weight */
  CUV_WINDOW_SSIM = 11, /* 11×11 under a Gaussian of sigma 1.5 */
} CuvSimilarityWindow;

typedef struct {
  CuvSimilarityWindow window;
  double peak; /* the samples' full scale, such as 255, from which SSIM's constants follow */
} CuvSimilarityParams;

typedef struct {
  double sum, count; /* of the windows' scores, and the number of windows */
} CuvScoreSum;

/* Writes the sum of the windows' scores for each channel to @results, in cuv_results() memory.
 * @a and @b must have the same planes and slots. A window counts if its centre is selected by
 * @weights. The centre of an 8×8 window is its pixel (4, 4). A factor of a score that is 0/0 counts
 * as 1. */
void cuv_similarity (CuvExecutor *executor, const CuvSimilarityParams *params, const CuvImage *a,
    const CuvImage *b, const CuvWeights *weights, CuvScoreSum *results);

/* Private to the operation.
 *
 * With s = a + b and d = a - b, 2ab is (s² - d²) / 2, and a² + b² is (s² + d²) / 2. So four moments
 * are enough: the means of s, d, s² and d². */

enum { CUV_WINDOW_MOMENTS = 4 };

typedef struct {
  CuvSimilarityWindow window;
  double taps[CUV_WINDOW_SSIM]; /* sum to 1 */
  double c1, c2;                /* SSIM's two constants, doubled */
} CuvSimilarityJob;

typedef struct {
  CuvPlane a, b, weights; /* a and b are each a cuv_image_channel() */
  CuvScoreSum *result;
} CuvCompared;

CUV_INLINE double
cuv_similarity_factor (double of_sum, double of_difference, double constant)
{
  const double denominator = of_sum + of_difference + constant;

  return denominator == 0 ? 1 : (of_sum - of_difference + constant) / denominator;
}

/* A variance far below the mean square that it came from is rounding error. */
CUV_INLINE double
cuv_window_variance (double mean, double mean_square)
{
  const double variance = mean_square - mean * mean;

  return variance < 1e-14 * mean_square ? 0 : variance;
}

CUV_INLINE double
cuv_window_score (const CuvSimilarityJob *job, const double *moments)
{
  return cuv_similarity_factor (moments[0] * moments[0], moments[1] * moments[1], job->c1) *
      cuv_similarity_factor (cuv_window_variance (moments[0], moments[2]),
          cuv_window_variance (moments[1], moments[3]), job->c2);
}

CUV_INLINE CuvScoreSum
cuv_score_sums_added (CuvScoreSum first, CuvScoreSum second)
{
  const CuvScoreSum both = { first.sum + second.sum, first.count + second.count };

  return both;
}

/* Whether SSIM's constants suit float moments about a pivot that many windows share. A peak far
 * below the @type's leaves them too small to cover the error, and one far above it overflows. */
CUV_INLINE bool
cuv_similarity_constants_cover (const CuvSimilarityJob *job, CuvSampleType type)
{
  return job->c2 >= 1e-3 * (1 << type.bits) * (1 << type.bits) && job->c2 < 1e30;
}

void cuv_similarity_gpu (
    CuvExecutor *executor, const CuvSimilarityJob *job, const CuvCompared *channels, int count);

/* Scores all channels. Returns false unless the @job is of SSIM, the GPU has tensor cores, and each
 * plane holds a window and has one or two unsigned slots. */
bool cuv_ssim_strips_gpu (CuvExecutor *executor, const CuvSimilarityJob *job, const CuvImage *a,
    const CuvImage *b, const CuvWeights *weights, CuvScoreSum *results);

CUV_END_DECLS
