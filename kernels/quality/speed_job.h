/* SpEED's steps for one sample or block, which both backends share. Their floats are rounded where
 * libvmaf's are, for the reason that speed_algebra.h gives. */
#pragma once

#include "kernels/core/sample.h"
#include "kernels/quality/speed.h"
#include "kernels/quality/speed_algebra.h"

CUV_BEGIN_DECLS

enum {
  CUV_SPEED_PLANES = 4, /* U of the reference and of the distorted picture, and then V of both */
  CUV_SPEED_SHRINKING = 16,
  CUV_SPEED_SHRINKING_TAPS = 9,
  CUV_SPEED_MEAN_TAPS = 3,

  /* A window's terms are its details and a 1. Each term is multiplied by itself and by those before
   * it, so the last products are the details themselves. */
  CUV_SPEED_TERMS = CUV_SPEED_ORDER + 1,
  CUV_SPEED_PRODUCTS = CUV_SPEED_TERMS * (CUV_SPEED_TERMS + 1) / 2,
};

/* log₂ 2πe, twice the entropy of a Gaussian of variance 1. */
#define CUV_SPEED_UNIT_ENTROPY 4.094191170361282

typedef struct {
  CuvPlane planes[CUV_SPEED_PLANES]; /* each is a cuv_image_channel() */
  float unit;                        /* a code value, on the scale of 8 bits */
  float pitch_x, pitch_y;            /* of the resized samples, among the planes' own */
  int width, height;                 /* of the shrunk planes */
  int blocks_x, blocks_y, windows_x, windows_y;
  float shrinking_taps[CUV_SPEED_SHRINKING_TAPS], mean_taps[CUV_SPEED_MEAN_TAPS];
  float noise, least_entropy;
  float shares[2];         /* of the distorted block's variance in the weight of each entropy */
  float *shrunk, *details; /* one plane after another */
  CuvSpeedModel *models;   /* one for each plane */
} CuvSpeedJob;

typedef struct {
  float variance, entropy;
} CuvSpeedBlock;

/* Memory that a team shares for one block. */
typedef struct {
  float details[CUV_SPEED_ORDER], solution[CUV_SPEED_ORDER];
  double entropies[CUV_SPEED_ORDER];
} CuvSpeedSlate;

void cuv_speed_gpu (CuvExecutor *executor, const CuvSpeedJob *job, CuvSpeedSums *sums);

CUV_END_DECLS

CUV_INLINE int
cuv_speed_index (const CuvSpeedJob *job, int plane, int x, int y)
{
  return (plane * job->height + y) * job->width + x;
}

CUV_INLINE float
cuv_speed_sample (const CuvSpeedJob *job, const CuvPlane *plane, CuvDepth depth, int x, int y)
{
  const CuvSampleType type = { depth, plane->type.bits, plane->type.shift, false };
  const uint8_t *at = cuv_plane_row (plane, y) + (ptrdiff_t) x * plane->step;

  return (float) cuv_sample_get_integer (type, at, 0) * job->unit - 128;
}

CUV_INLINE float
cuv_speed_resized_sample (
    const CuvSpeedJob *job, const CuvPlane *plane, CuvDepth depth, int x, int y)
{
  const float across = (float) ((x + 0.5) * job->pitch_x - 0.5);
  const float down = (float) ((y + 0.5) * job->pitch_y - 0.5);
  const int left = (int) across, top = (int) down;
  const float right = across - (float) left, lower = down - (float) top;
  float sum = 0;

  for (int i = 0; i < 4; i++)
    sum += cuv_times ((i / 2 ? lower : 1 - lower) * (i % 2 ? right : 1 - right),
        cuv_speed_sample (job, plane, depth, left + i % 2, top + i / 2));
  return sum;
}

CUV_INLINE float
cuv_speed_column_as (
    const CuvSpeedJob *job, const CuvPlane *plane, CuvDepth depth, bool is_resized, int x, int top)
{
  float sum = 0;

  for (int t = 0; t < CUV_SPEED_SHRINKING_TAPS; t++) {
    const int y = cuv_max (top + t, -top - t);

    sum += cuv_times (job->shrinking_taps[t],
        is_resized ? cuv_speed_resized_sample (job, plane, depth, x, y) :
                     cuv_speed_sample (job, plane, depth, x, y));
  }
  return sum;
}

/* The shrunk sample at @x, @y is the sum of these for each @tap in turn. The filter is mirrored at
 * the left and the top, and ends well before the other edges. */
CUV_INLINE float
cuv_speed_column (const CuvSpeedJob *job, int p, int x, int y, int tap)
{
  const CuvPlane *plane = &job->planes[p];
  const int radius = CUV_SPEED_SHRINKING_TAPS / 2, top = CUV_SPEED_SHRINKING * y - radius;
  const int place = CUV_SPEED_SHRINKING * x - radius + tap, column = cuv_max (place, -place);
  const bool is_deep = plane->type.depth == CUV_U16;
  float sum;

  /* With no branch among the loads, the GPU waits for them all at once. */
  if (job->pitch_x == 1 && job->pitch_y == 1)
    sum = is_deep ? cuv_speed_column_as (job, plane, CUV_U16, false, column, top) :
                    cuv_speed_column_as (job, plane, CUV_U8, false, column, top);
  else
    sum = is_deep ? cuv_speed_column_as (job, plane, CUV_U16, true, column, top) :
                    cuv_speed_column_as (job, plane, CUV_U8, true, column, top);
  return cuv_times (job->shrinking_taps[tap], sum);
}

/* A shrunk sample less its local mean. */
CUV_INLINE float
cuv_speed_detail (const CuvSpeedJob *job, int plane, int x, int y)
{
  const int columns[] = { x > 0 ? x - 1 : 1, x, x + 1 < job->width ? x + 1 : x - 1 };
  const int rows[] = { y > 0 ? y - 1 : 1, y, y + 1 < job->height ? y + 1 : y - 1 };
  float mean = 0;

  for (int i = 0; i < CUV_SPEED_MEAN_TAPS; i++) {
    float sum = 0;

    for (int j = 0; j < CUV_SPEED_MEAN_TAPS; j++)
      sum += cuv_times (
          job->mean_taps[j], job->shrunk[cuv_speed_index (job, plane, columns[i], rows[j])]);
    mean += cuv_times (job->mean_taps[i], sum);
  }
  return job->shrunk[cuv_speed_index (job, plane, x, y)] - mean;
}

/* Where the products of @term begin. */
CUV_INLINE int
cuv_speed_first_product (int term)
{
  return term * (term + 1) / 2;
}

/* Puts the covariance on @desk, from the sums of all windows' @products. */
CUV_INLINE void
cuv_speed_set_covariance (CuvTeam team, const double *products, CuvSpeedDesk *desk)
{
  const double *sums = products + cuv_speed_first_product (CUV_SPEED_ORDER);
  const double windows = sums[CUV_SPEED_ORDER];

  for (int n = team.rank; n < CUV_SPEED_ORDER * CUV_SPEED_ORDER; n += team.size) {
    const int i = n / CUV_SPEED_ORDER, j = n % CUV_SPEED_ORDER;
    const double product = products[cuv_speed_first_product (cuv_max (i, j)) + cuv_min (i, j)];

    desk->covariance.at[i][j] = (float) ((product - sums[i] * sums[j] / windows) / windows);
  }
  cuv_team_meet ();
}

/* @model is that of @plane, and is not singular. */
CUV_INLINE CuvSpeedBlock
cuv_speed_block (CuvTeam team, CuvSpeedSlate *slate, const CuvSpeedJob *job,
    const CuvSpeedModel *model, int plane, int x, int y)
{
  const float *corner =
      job->details + cuv_speed_index (job, plane, CUV_SPEED_SIDE * x, CUV_SPEED_SIDE * y);
  CuvSpeedBlock block = { 0, 0 };

  for (int i = team.rank; i < CUV_SPEED_ORDER; i += team.size)
    slate->details[i] = corner[i / CUV_SPEED_SIDE * job->width + i % CUV_SPEED_SIDE];
  cuv_team_meet ();
  cuv_speed_solve (team, model, slate->details, slate->solution);
  for (int i = team.rank; i < CUV_SPEED_ORDER; i += team.size)
    slate->solution[i] = slate->solution[i] * slate->details[i] / (float) CUV_SPEED_ORDER;
  cuv_team_meet ();
  for (int i = 0; i < CUV_SPEED_ORDER; i++)
    block.variance += slate->solution[i];

  for (int i = team.rank; i < CUV_SPEED_ORDER; i += team.size) {
    const double power = cuv_times (model->eigenvalues[i], block.variance) + job->noise;

    slate->entropies[i] = log2 (power) + CUV_SPEED_UNIT_ENTROPY;
  }
  cuv_team_meet ();
  for (int i = 0; i < CUV_SPEED_ORDER; i++)
    block.entropy = (float) (block.entropy + slate->entropies[i]);
  return block;
}

/* The weight of an entropy grows with a mix of the blocks' variances. Only a true mix is added to 1
 * as a double, which is why equal blocks can differ by a rounding error. */
CUV_INLINE float
cuv_speed_weigh (float entropy, float share, float reference, float distorted)
{
  double base = 1 + ((1.0 - share) * reference + (double) share * distorted);

  if (share == 0 || share == 1)
    base = 1 + (share == 0 ? reference : distorted);
  else if (share == 0.5F)
    base = 1 + (reference + distorted) / 2.0;
  return (float) (entropy * log2 (base));
}

CUV_INLINE float
cuv_speed_difference (const CuvSpeedJob *job, CuvSpeedBlock reference, CuvSpeedBlock distorted)
{
  if (reference.entropy < job->least_entropy && distorted.entropy < job->least_entropy)
    return 0;
  return fabsf (
      cuv_speed_weigh (reference.entropy, job->shares[0], reference.variance, distorted.variance) -
      cuv_speed_weigh (distorted.entropy, job->shares[1], reference.variance, distorted.variance));
}
