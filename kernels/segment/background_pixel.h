/* Private to background.c and background.cu: one pixel's step.
 *
 * A pixel has up to CUV_MODES Gaussians, the heaviest first. Each rank has planes of its own, so
 * only those in use are read, and mostly just the first. The operations on floats keep OpenCV's
 * order, since a last bit can decide a comparison and with it all that the pixel learns later.
 * Loops over modes are unrolled, so that the weights stay in registers. */
#pragma once

#include "kernels/core/sample.h"
#include "kernels/core/unfused.h"
#include "kernels/segment/background.h"

#include <float.h>

CUV_BEGIN_DECLS

enum { CUV_MODES = 5 };

#ifdef __CUDA_ARCH__
#define CUV_UNROLLED _Pragma ("unroll")
#else
#define CUV_UNROLLED
#endif

/* In squared code values of 8 bits, summed over the colours. */
enum { CUV_FIRST_VARIANCE = 15, CUV_LEAST_VARIANCE = 4, CUV_MOST_VARIANCE = 75 };

/* A colour belongs to a mode within this squared distance, in variances. */
enum { CUV_FITTING_DISTANCE = 9 };

/* The heaviest modes that have this much weight together are the background. */
#define CUV_BACKGROUND_WEIGHT 0.9F

typedef struct __attribute__ ((aligned (16))) {
  float mean[3], variance;
} CuvGaussian;

typedef struct __attribute__ ((aligned (8))) {
  float mean, variance;
} CuvGrayGaussian;

typedef struct {
  int colors;           /* 1 or 3 */
  CuvPlane channels[3]; /* each a cuv_image_channel() */
  /* The colours are `to_colors` times the samples less `black`, so that black is exactly 0. */
  float black[3], to_colors[3][3];
  CuvPlane mask;
  bool interlaced, shadows;
  float threshold, rate;
  float least_weight; /* each mode loses this much a frame, and is dropped once it has less */

  /* The first two have CUV_MODES planes of `pixels` items, and the counts have one. */
  int pixels;
  void *gaussians;
  float *weights;
  uint8_t *counts; /* 0 before the first frame, and never after it */
} CuvBackgroundJob;

/* A pixel's mixture while it is worked on. Functions also take the job's `colors`, as a constant.
 */
typedef struct {
  const CuvBackgroundJob *job;
  int pixel, count;
  float weights[CUV_MODES];
} CuvModes;

CUV_INLINE CuvGaussian
cuv_modes_get (const CuvModes *modes, int colors, int rank)
{
  const int index = rank * modes->job->pixels + modes->pixel;

  if (colors == 3)
    return ((const CuvGaussian *) modes->job->gaussians)[index];

  const CuvGrayGaussian gray = ((const CuvGrayGaussian *) modes->job->gaussians)[index];
  const CuvGaussian gaussian = { { gray.mean }, gray.variance };
  return gaussian;
}

CUV_INLINE void
cuv_modes_set (const CuvModes *modes, int colors, int rank, CuvGaussian gaussian)
{
  const int index = rank * modes->job->pixels + modes->pixel;
  const CuvGrayGaussian gray = { gaussian.mean[0], gaussian.variance };

  if (colors == 3)
    ((CuvGaussian *) modes->job->gaussians)[index] = gaussian;
  else
    ((CuvGrayGaussian *) modes->job->gaussians)[index] = gray;
}

/* Stores @gaussian, whose weight is at @rank, ahead of all modes that are not heavier. */
CUV_INLINE void
cuv_modes_promote (CuvModes *modes, int colors, int rank, CuvGaussian gaussian)
{
  CUV_UNROLLED
  for (int m = CUV_MODES - 1; m > 0; m--) {
    if (rank == 0)
      break;

    const float weight = modes->weights[m];

    if (m == rank && weight >= modes->weights[m - 1]) {
      modes->weights[m] = modes->weights[m - 1];
      modes->weights[m - 1] = weight;
      cuv_modes_set (modes, colors, m, cuv_modes_get (modes, colors, m - 1));
      rank--;
    }
  }
  cuv_modes_set (modes, colors, rank, gaussian);
}

/* The squared distance of @color from the mean times @brightness. */
CUV_INLINE float
cuv_gaussian_distance (const CuvGaussian *gaussian, float brightness, CuvColor color, int colors)
{
  float sum = 0;

  for (int c = 0; c < colors; c++) {
    const float difference = cuv_times (brightness, gaussian->mean[c]) - color.c[c];

    sum += cuv_times (difference, difference);
  }
  return sum;
}

CUV_INLINE CuvGaussian
cuv_gaussian_around (CuvColor color)
{
  const CuvGaussian gaussian = { { color.c[0], color.c[1], color.c[2] }, CUV_FIRST_VARIANCE };

  return gaussian;
}

/* Moves @gaussian the share @pull of the way to @color. */
CUV_INLINE CuvGaussian
cuv_gaussian_learn (CuvGaussian gaussian, float pull, CuvColor color, int colors)
{
  const float distance = cuv_gaussian_distance (&gaussian, 1, color, colors),
              variance = gaussian.variance + cuv_times (pull, distance - gaussian.variance);

  for (int c = 0; c < colors; c++)
    gaussian.mean[c] -= cuv_times (pull, gaussian.mean[c] - color.c[c]);
  gaussian.variance = cuv_lesser (cuv_greater (variance, CUV_LEAST_VARIANCE), CUV_MOST_VARIANCE);
  return gaussian;
}

/* Gives @color a mode of its own, in the place of the lightest if all are in use. */
CUV_INLINE void
cuv_modes_add (CuvModes *modes, int colors, CuvColor color)
{
  const float rate = modes->job->rate;
  const int last = cuv_min (modes->count, CUV_MODES - 1);

  modes->count = last + 1;
  CUV_UNROLLED
  for (int m = 0; m < CUV_MODES; m++)
    modes->weights[m] = m < last ? cuv_times (modes->weights[m], 1 - rate) : last > 0 ? rate : 1;
  cuv_modes_promote (modes, colors, last, cuv_gaussian_around (color));
}

/* Learns from @color, and returns whether it was background. @heaviest is the first mode. */
CUV_INLINE bool
cuv_modes_learn (CuvModes *modes, int colors, CuvGaussian heaviest, CuvColor color)
{
  const CuvBackgroundJob *job = modes->job;
  CuvGaussian tried = heaviest;
  float total = 0, fit_weight = 0;
  bool is_background = false;
  int fit = -1;

  CUV_UNROLLED
  for (int m = 0; m < CUV_MODES; m++) {
    if (m >= modes->count)
      break;

    float weight = cuv_times (1 - job->rate, modes->weights[m]) - job->least_weight;

    if (fit < 0) {
      tried = m > 0 ? cuv_modes_get (modes, colors, m) : heaviest;

      const float distance = cuv_gaussian_distance (&tried, 1, color, colors);
      is_background |= total < CUV_BACKGROUND_WEIGHT && distance < job->threshold * tried.variance;
      if (distance < CUV_FITTING_DISTANCE * tried.variance) {
        fit = m;
        fit_weight = weight += job->rate;
      }
    }
    if (weight < job->least_weight) {
      weight = 0;
      modes->count--;
    }
    modes->weights[m] = weight;
    total += weight;
  }
  if (fit >= 0)
    cuv_modes_promote (modes, colors, fit,
        cuv_gaussian_learn (tried, fit_weight > 0 ? job->rate / fit_weight : 0, color, colors));

  const float scale = total > FLT_EPSILON ? 1 / total : 0;
  CUV_UNROLLED
  for (int m = 0; m < CUV_MODES; m++)
    modes->weights[m] = cuv_times (modes->weights[m], scale);
  if (fit < 0 && job->rate > 0)
    cuv_modes_add (modes, colors, color);
  return is_background;
}

/* Whether @color is one of the background's, at between a half and all of its brightness. */
CUV_INLINE bool
cuv_modes_cast_shadow (const CuvModes *modes, int colors, CuvColor color)
{
  float total = 0;

  CUV_UNROLLED
  for (int m = 0; m < CUV_MODES; m++) {
    if (m >= modes->count || total > CUV_BACKGROUND_WEIGHT)
      break;

    const CuvGaussian gaussian = cuv_modes_get (modes, colors, m);
    float along = 0, length = 0;

    for (int c = 0; c < colors; c++) {
      along += cuv_times (color.c[c], gaussian.mean[c]);
      length += cuv_times (gaussian.mean[c], gaussian.mean[c]);
    }
    if (length == 0)
      return false;
    if (along <= length && along >= length / 2) {
      const float brightness = along / length;

      if (cuv_gaussian_distance (&gaussian, brightness, color, colors) <
          modes->job->threshold * gaussian.variance * brightness * brightness)
        return true;
    }
    total += modes->weights[m];
  }
  return false;
}

/* The row of @channel that row @y of the frame reads. */
CUV_INLINE const uint8_t *
cuv_background_row (const CuvBackgroundJob *job, int channel, int y)
{
  const CuvPlane *chroma = &job->channels[1];

  if (channel > 0 && chroma->grid_y != CUV_GRID_FULL)
    y = job->interlaced ? cuv_min (y / 4 * 2 + y % 2, chroma->height - 1) : y / 2;
  return cuv_plane_row (&job->channels[channel], y);
}

/* NaN counts as 0, and floats are kept so small that their squares are finite. */
CUV_INLINE float
cuv_background_sample (const CuvPlane *plane, CuvDepth depth, const uint8_t *row, int x)
{
  const uint8_t *sample = row + (x >> (plane->grid_x != CUV_GRID_FULL)) * plane->step;
  const float largest = 1e9F;

  if (depth == CUV_U8)
    return *sample;
  if (depth == CUV_U16)
    return (float) (*(const uint16_t *) sample >> plane->type.shift);

  const float value = *(const float *) sample;
  return value == value ? cuv_lesser (cuv_greater (value, -largest), largest) : 0;
}

/* Colour @c of a pixel with these @samples. */
CUV_INLINE float
cuv_background_color (const CuvBackgroundJob *job, int colors, CuvColor samples, int c)
{
  float sum = 0;

  for (int k = 0; k < colors; k++)
    sum += cuv_times (job->to_colors[c][k], samples.c[k] - job->black[k]);
  return sum;
}

/* Returns the mask's value for the @pixel with this index. */
CUV_INLINE uint8_t
cuv_background_step (const CuvBackgroundJob *job, int colors, int pixel, CuvColor color)
{
  CuvModes modes = { job, pixel, job->counts[pixel], { job->weights[pixel] } };
  const CuvGaussian heaviest = cuv_modes_get (&modes, colors, 0);
  bool is_background = true;

  if (modes.count == 0) {
    cuv_modes_add (&modes, colors, color);
  } else {
    CUV_UNROLLED
    for (int m = 1; m < CUV_MODES; m++)
      if (m < modes.count)
        modes.weights[m] = job->weights[m * job->pixels + pixel];
    is_background = cuv_modes_learn (&modes, colors, heaviest, color);
  }
  job->counts[pixel] = (uint8_t) modes.count;
  CUV_UNROLLED
  for (int m = 0; m < CUV_MODES; m++)
    if (m < modes.count)
      job->weights[m * job->pixels + pixel] = modes.weights[m];
  return is_background                                              ? CUV_STILL :
      job->shadows && cuv_modes_cast_shadow (&modes, colors, color) ? CUV_SHADOW :
                                                                      CUV_MOVING;
}

void cuv_background_gpu (CuvExecutor *executor, const CuvBackgroundJob *job);

CUV_END_DECLS
