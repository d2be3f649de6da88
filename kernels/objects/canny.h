/* Canny's edge detector. */
#pragma once

#include "kernels/core/sample.h"
#include "kernels/core/unfused.h"
#include "kernels/objects/hysteresis.h"

CUV_BEGIN_DECLS

typedef struct {
  double low, high; /* for the gradient's length, from 0 up, with `low` the lesser */
  bool l2;          /* the length is Euclid's, not |dx| + |dy| */
} CuvCannyParams;

/* Writes 255 to @dst, which is one channel of u8, on the edges of @src, and 0 elsewhere.
 *
 * The gradient is the 3×3 Sobel filter's, with the border replicated, of the channel in which it is
 * longest. Alpha is left out. A pixel is on a ridge if its gradient is longer than those of its two
 * neighbours along it. Ridge pixels above `high` are edges, and so are those above `low` that
 * connect to one.
 *
 * The arithmetic is in floats and never fused, so both backends give the same. For 8 bits it is
 * exact. A gradient that is NaN counts as 0. @src is not subsampled. */
void cuv_canny (
    CuvExecutor *executor, const CuvCannyParams *params, const CuvImage *src, const CuvPlane *dst);

/* Private to the operation. */

typedef struct {
  CuvPlane channels[CUV_MAX_CHANNELS]; /* each a cuv_image_channel() */
  int n_channels;
  CuvPlane dst;
  bool l2;
  float low, high; /* for a gradient's strength */
} CuvCannyJob;

typedef struct {
  float dx, dy;
  float strength; /* its length, or for l2 the square of that */
} CuvGradient;

/* The line that a gradient is nearest to. A falling one goes down to the right. */
typedef enum { CUV_ACROSS, CUV_DOWN, CUV_FALLING, CUV_RISING } CuvHeading;

/* Each row has three samples, with the pixel's column in the middle. */
CUV_INLINE CuvGradient
cuv_gradient (const float *above, const float *own, const float *below, bool l2)
{
  const float across = own[2] - own[0], down = below[1] - above[1];
  const float falling = below[2] - above[0], rising = above[2] - below[0];
  const float dx = (falling + rising) + (across + across), dy = (falling - rising) + (down + down);
  const CuvGradient gradient = { dx, dy,
    l2 ? cuv_times (dx, dx) + cuv_times (dy, dy) : fabsf (dx) + fabsf (dy) };

  return gradient;
}

/* The tangent of 22.5° has the 15 bits that OpenCV gives it. */
CUV_INLINE int
cuv_heading (float dx, float dy)
{
  const float x = fabsf (dx), y = fabsf (dy), slack = x * (13573.0F / 32768);
  const int diagonal = (dx < 0) == (dy < 0) ? CUV_FALLING : CUV_RISING;
  const int steep = y - x - x > slack ? CUV_DOWN : diagonal;

  return y < slack ? CUV_ACROSS : steep;
}

/* Gives 0, CUV_WEAK or CUV_STRONG for the middle one of 3×3 strengths, which are 0 outside the
 * frame. Of two equal pixels side by side or one above the other, the first is on the ridge. */
CUV_INLINE int
cuv_ridge_class (
    const float *above, const float *own, const float *below, int heading, float low, float high)
{
  const float peak = own[1];
  const bool on_ridge = ((heading == CUV_ACROSS) & (peak > own[0]) & (peak >= own[2])) |
      ((heading == CUV_DOWN) & (peak > above[1]) & (peak >= below[1])) |
      ((heading == CUV_FALLING) & (peak > above[0]) & (peak > below[2])) |
      ((heading == CUV_RISING) & (peak > above[2]) & (peak > below[0]));

  return (on_ridge & (peak > low)) ? (peak > high ? CUV_STRONG : CUV_WEAK) : 0;
}

/* Writes each pixel's cuv_ridge_class() to the job's `dst`. */
void cuv_find_ridges_gpu (CuvExecutor *executor, const CuvCannyJob *job);

/* The same for one plain channel of u8, without `l2`. */
void cuv_find_ridges_in_halves (CuvExecutor *executor, const CuvCannyJob *job);

CUV_END_DECLS
