/* The bilateral filter: a mean of the pixels that are both near and alike. */
#pragma once

#include "kernels/core/border.h"
#include "kernels/core/executor.h"

#include <math.h>

CUV_BEGIN_DECLS

enum { CUV_BILATERAL_MAX_RADIUS = 31 };

typedef struct {
  int radius; /* of the disc of taps, in pixels */
  double sigma_color,
      sigma_space; /* in code values and in pixels. 0 leaves the picture as it is. */
  bool is_yuv;
  bool keep_alpha;
} CuvBilateralParams;

/* A tap's weight is a Gaussian of its distance, times one of its difference from the centre. That
 * difference is the sum of the absolute differences of a group of channels, which share the weight.
 * Alpha is a group, YUV's luma is another, and all other channels make one.
 *
 * The border is CUV_BORDER_REFLECT101. A pixel that is not finite gets no weight, and stays as it
 * is. The arithmetic is in floats, so every depth but s32 is supported. */
void cuv_bilateral (CuvExecutor *executor, const CuvBilateralParams *params, const CuvImage *src,
    const CuvImage *dst);

/* Private to the operation. */

/* One group. A tap weighs 2^(falloff_x × dx² + falloff_y × dy² - (sharpness × difference)²). */
typedef struct {
  CuvPlane src[CUV_MAX_CHANNELS], dst[CUV_MAX_CHANNELS]; /* views from cuv_image_channel() */
  int channels;
  float falloff_x, falloff_y, sharpness;
  int radius_x, radius_y;
  uint8_t reach[CUV_BILATERAL_MAX_RADIUS + 1]; /* the largest dx for each dy */
} CuvBilateralJob;

CUV_INLINE int
cuv_bilateral_mirror (int i, int size)
{
  return cuv_border_index (CUV_BORDER_REFLECT101, i, size);
}

/* The result, from the sums of the weights and of the weighted differences from the centre. */
CUV_INLINE float
cuv_bilateral_mean (float centre, float differences, float weights)
{
  return weights > 0 ? centre + differences / weights : centre;
}

/* About how many taps the whole job has. */
CUV_INLINE double
cuv_bilateral_taps (const CuvBilateralJob *job)
{
  return M_PI * (job->radius_x + 0.5) * (job->radius_y + 0.5) * job->channels * job->src->width *
      job->src->height;
}

void cuv_bilateral_gpu (CuvExecutor *executor, const CuvBilateralJob *job);

CUV_END_DECLS
