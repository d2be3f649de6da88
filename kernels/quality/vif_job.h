/* The arithmetic that the paths of vif.h share.
 *
 * Five moments of the 16-bit samples are filtered down and then across. libvmaf rounds the means to
 * 16 bits between the passes, which moves a bright pixel's variance by several tenths. A score
 * jumps where that variance is 2, so every path has to round those means just as libvmaf does, and
 * has to make exactly its smaller pictures. */
#pragma once

#include "kernels/core/real.h"
#include "kernels/quality/vif.h"
#include "kernels/quality/wide_luma.h"

#include <math.h>
#include <string.h>

CUV_BEGIN_DECLS

/* X is the reference, and Y the distorted picture. */
enum { CUV_VIF_X, CUV_VIF_Y, CUV_VIF_XX, CUV_VIF_YY, CUV_VIF_XY, CUV_VIF_MOMENTS };
enum { CUV_VIF_PICTURES = 2, CUV_VIF_LAST_SCALE = CUV_VIF_SCALES - 1, CUV_VIF_MOST_RADIUS = 8 };

/* One scale's work. */
typedef struct {
  int scale;
  float gain_limit;
  CuvPlane pictures[CUV_VIF_PICTURES];
  CuvPlane halved[CUV_VIF_PICTURES]; /* the next scale's pictures, if there is one, to be written */
} CuvVifJob;

CUV_INLINE int
cuv_vif_radius (int scale)
{
  return CUV_VIF_MOST_RADIUS >> scale;
}

/* Gaussians whose sigma is a fifth of their width, rounded as libvmaf's are to a sum of 2^16. A
 * scale's filter also makes its pictures from those of the scale before. */
CUV_INLINE uint32_t
cuv_vif_tap (int scale, int distance)
{
  const uint16_t taps[CUV_VIF_SCALES][CUV_VIF_MOST_RADIUS + 1] = {
    { 7784, 7455, 6547, 5274, 3896, 2640, 1640, 935, 489 },
    { 14692, 12590, 7925, 3663, 1244 },
    { 26386, 16004, 3571 },
    { 43728, 10904 },
  };

  return taps[scale][distance];
}

/* Weighs the values around @centre, which lie @step apart, without their lowest @shift bits. The
 * sum wraps around at 2^32. */
CUV_INLINE uint32_t
cuv_vif_weigh (int scale, const uint32_t *centre, int step, int shift)
{
  uint32_t sum = cuv_vif_tap (scale, 0) * (*centre >> shift);

#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int i = 1; i <= cuv_vif_radius (scale); i++)
    sum += cuv_vif_tap (scale, i) * ((centre[-i * step] >> shift) + (centre[i * step] >> shift));
  return sum;
}

CUV_INLINE uint32_t
cuv_vif_round (uint32_t sum)
{
  return (sum + (1 << 15)) >> 16;
}

/* The rounded mean of values of 16 bits. */
CUV_INLINE uint32_t
cuv_vif_mean (int scale, const uint32_t *centre, int step)
{
  return cuv_vif_round (cuv_vif_weigh (scale, centre, step, 0));
}

/* The rounded mean of values of 32 bits. The sum of their high halves does not wrap around, and
 * that of their low halves is what it leaves of the whole sum. */
CUV_INLINE uint32_t
cuv_vif_long_mean (int scale, const uint32_t *centre, int step)
{
  const uint32_t high = cuv_vif_weigh (scale, centre, step, 16);

  return high + cuv_vif_round (cuv_vif_weigh (scale, centre, step, 0) - (high << 16));
}

CUV_INLINE uint32_t
cuv_vif_moment (int moment, uint32_t x, uint32_t y)
{
  return moment == CUV_VIF_X ? x :
      moment == CUV_VIF_Y    ? y :
      moment == CUV_VIF_XX   ? x * x :
      moment == CUV_VIF_YY   ? y * y :
                               x * y;
}

CUV_INLINE uint32_t
cuv_vif_filter_down (int scale, int moment, const uint32_t *centre, int step)
{
  return moment < CUV_VIF_XX ? cuv_vif_mean (scale, centre, step) :
                               cuv_vif_long_mean (scale, centre, step);
}

/* The means of X and Y keep 16 more bits. */
CUV_INLINE uint32_t
cuv_vif_filter_across (int scale, int moment, const uint32_t *centre)
{
  return moment < CUV_VIF_XX ? cuv_vif_weigh (scale, centre, 1, 0) :
                               cuv_vif_long_mean (scale, centre, 1);
}

/* The variances and the covariance around a pixel. */
typedef struct {
  float xx, yy, xy;
  float unit;  /* what stands for one 8-bit code value, squared */
  float error; /* the most that @yy can be where the distorted picture is flat */
} CuvVifSpread;

CUV_INLINE float
cuv_vif_covariance (uint32_t mean_product, uint32_t mean, uint32_t other_mean)
{
  const uint32_t product = ((uint64_t) mean * other_mean + (1U << 31)) >> 32;

  return (float) (int32_t) (mean_product - product);
}

/* From the results of cuv_vif_filter_across(), which lie @step apart. */
CUV_INLINE CuvVifSpread
cuv_vif_spread (const uint32_t *moments, int step)
{
  const uint32_t x = moments[CUV_VIF_X * step], y = moments[CUV_VIF_Y * step];
  const CuvVifSpread spread = { cuv_vif_covariance (moments[CUV_VIF_XX * step], x, x),
    cuv_vif_covariance (moments[CUV_VIF_YY * step], y, y),
    cuv_vif_covariance (moments[CUV_VIF_XY * step], x, y), 1 << 16, 0 };

  return spread;
}

/* A pixel has log2 (source) bits, and keeps log2 (signal / noise) + flat of them. Each of the three
 * factors is from 1 to about 2^13, so several pixels can share a logarithm. */
typedef struct {
  float source, signal, noise, flat;
} CuvVifTerms;

#ifdef __CUDA_ARCH__
CUV_INLINE float
cuv_vif_ratio (float a, float b)
{
  return a * cuv_reciprocal (b);
}

CUV_INLINE float
cuv_vif_log (float value)
{
  return __log2f (value);
}
#else
CUV_INLINE float
cuv_vif_ratio (float a, float b)
{
  return a / b;
}

CUV_INLINE float
cuv_vif_log (float value)
{
  return log2f (value);
}
#endif

/* Where the reference varies less than the eye's own noise, it counts as one bit. That bit is lost
 * as the distorted picture's variance nears the largest possible. */
CUV_INLINE CuvVifTerms
cuv_vif_terms (CuvVifSpread spread, float gain_limit)
{
  const float eye = 2 * spread.unit, largest = 127.5F * 127.5F * spread.unit;
  const bool is_flat = spread.xx < eye;
  const float xx = cuv_greater (spread.xx, eye), gain = cuv_vif_ratio (spread.xy, xx);
  const float limited = -cuv_greater (-gain, -gain_limit);
  const float counted = !is_flat && spread.yy > spread.error ? cuv_greater (limited, 0) : 0;
  const float source = xx * (1 / eye);
  const float noise = cuv_greater (spread.yy - gain * spread.xy, 0) * (1 / eye) + 1;
  const CuvVifTerms terms = { source + 1, counted * counted * source + noise, noise,
    is_flat ? 1 - spread.yy * (1 / largest) : 0 };

  return terms;
}

/* libvmaf takes the logarithm of a number's first 16 bits, and rounds it to 1/2048. On a ramp all
 * pixels round the same way. The models give enough weight to the scales from this one on for that
 * to show, so there each pixel has logarithms of its own. */
enum { CUV_VIF_FIRST_ROUNDED_SCALE = 2 };

CUV_INLINE float
cuv_vif_rounded_log (float value)
{
  const float rounder = 0x1p23F / 2048;
  uint32_t bits;

  memcpy (&bits, &value, sizeof bits);
  bits &= 0xffffff00;
  memcpy (&value, &bits, sizeof bits);
  return cuv_vif_log (value) + rounder - rounder;
}

CUV_INLINE float
cuv_vif_rounded_kept (CuvVifTerms terms)
{
  return cuv_vif_rounded_log (terms.signal) - cuv_vif_rounded_log (terms.noise) + terms.flat;
}

void cuv_vif_gpu (CuvExecutor *executor, const CuvVifJob *jobs, CuvVifSums *sums);

CUV_END_DECLS
