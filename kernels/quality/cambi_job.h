/* What CAMBI's CPU and GPU paths share. */
#pragma once

#include "kernels/quality/cambi.h"

CUV_BEGIN_DECLS

enum {
  CUV_CAMBI_BITS = 10,
  /* Added to a value of 10 bits where the picture is not flat. Such a pixel is never counted. */
  CUV_CAMBI_TEXTURED = 1 << 15,
  CUV_CAMBI_FLAT_RADIUS = 3,
  CUV_CAMBI_STEPS = 4, /* the largest step in value that is taken for a band's edge */
  CUV_CAMBI_NEAR_VALUES = 2 * CUV_CAMBI_STEPS + 1,
  CUV_CAMBI_MOST_WINDOW = 255, /* so that a column's count fits a byte, and a window's two */
};

/* A pixel's banding is an integer, of which the upper bits choose one of a histogram's bins. A bin
 * has the count of its pixels in its low bits, and above that the sum of their remainders. So the
 * worst pixels are summed exactly and without sorting, except that those in the one bin where the
 * worst 60% end are taken at that bin's mean. */
enum {
  CUV_CAMBI_BINS = 4096,
  CUV_CAMBI_REMAINDER_BITS = 7,
  CUV_CAMBI_FULL_BANDING = (CUV_CAMBI_BINS << CUV_CAMBI_REMAINDER_BITS) - 1,
  CUV_CAMBI_COUNT_BITS = 29,
};

/* A step of i + 1 can be seen at the values from darkest[i] to brightest[i]. The last of these
 * ranges holds the others. */
typedef struct {
  int darkest[CUV_CAMBI_STEPS], brightest[CUV_CAMBI_STEPS];
} CuvCambiVisibility;

/* Makes a scale: the mode of each 3×3 pixels, among every @step'th pixel of @source. */
typedef struct {
  CuvPlane source, plane;
  int step;
  int worst; /* how many of its pixels are pooled */
} CuvCambiScale;

typedef struct {
  CuvPlane luma;
  const int *columns, *rows; /* of @luma, for those of @marked */
  bool undithers;            /* each value becomes the mean of 2×2 */
  /* A pixel is even if it equals the next across and down, and is flat if more than this many of
   * the 7×7 around it are even. */
  int most_even;
  CuvPlane marked; /* values at the encode's size, with CUV_CAMBI_TEXTURED */

  CuvCambiScale scales[CUV_CAMBI_SCALES];
  int radius; /* of the window, at every scale */
  float unit; /* CUV_CAMBI_FULL_BANDING over the window's area */
  const CuvCambiVisibility *visibility;
} CuvCambiJob;

CUV_INLINE uint16_t *
cuv_cambi_row (const CuvPlane *plane, int y)
{
  return (uint16_t *) cuv_plane_row (plane, y);
}

/* A stored sample, rounded to 10 bits. The limit keeps stray high bits from marking a pixel. */
CUV_INLINE int
cuv_cambi_value (CuvSampleType type, int sample)
{
  const int scaled = sample >> type.shift << CUV_CAMBI_BITS;

  return cuv_min ((scaled + (1 << type.bits >> 1)) >> type.bits, 1 << CUV_CAMBI_BITS);
}

/* The value that occurs twice, or else the least. */
CUV_INLINE uint16_t
cuv_cambi_mode (uint16_t a, uint16_t b, uint16_t c)
{
  const uint16_t lesser = b < c ? b : c;
  const bool is_first = (a == b) | (a == c) | (a < lesser);

  return b == c ? b : is_first ? a : lesser;
}

CUV_INLINE uint16_t
cuv_cambi_mode_across (const uint16_t *row, int left, int x, int right)
{
  const uint16_t value = CUV_CAMBI_TEXTURED - 1;

  return cuv_cambi_mode (row[left] & value, row[x] & value, row[right] & value);
}

/* For a row that has others @pitch samples above and below. The pixel keeps its own mark. */
CUV_INLINE uint16_t
cuv_cambi_mode_around (const uint16_t *row, ptrdiff_t pitch, int left, int x, int right)
{
  return (row[x] & CUV_CAMBI_TEXTURED) |
      cuv_cambi_mode (cuv_cambi_mode_across (row - pitch, left, x, right),
          cuv_cambi_mode_across (row, left, x, right),
          cuv_cambi_mode_across (row + pitch, left, x, right));
}

/* The first and last rows are not filtered at all, as in libvmaf. */
CUV_INLINE void
cuv_cambi_scale_at (const CuvCambiScale *scale, int x, int y)
{
  const int step = scale->step;
  const uint16_t *row = cuv_cambi_row (&scale->source, y * step);

  cuv_cambi_row (&scale->plane, y)[x] = y == 0 || y == scale->plane.height - 1 ?
      row[x * step] :
      cuv_cambi_mode_around (row, scale->source.stride / 2 * step, cuv_max (x - 1, 0) * step,
          x * step, cuv_min (x + 1, scale->plane.width - 1) * step);
}

/* Each step's weight, which is its size where it can be seen at @value, and else 0. */
CUV_INLINE void
cuv_cambi_weigh (const CuvCambiVisibility *visibility, int value, float *weights)
{
  for (int i = 0; i < CUV_CAMBI_STEPS; i++)
    weights[i] = value >= visibility->darkest[i] && value <= visibility->brightest[i] ? i + 1 : 0;
}

/* The greatest weight × own × other / (own + other) of all steps, where @counts has the window's
 * pixels of each of CUV_CAMBI_NEAR_VALUES. Fractions are compared crosswise, to divide only once.
 */
CUV_INLINE int
cuv_cambi_banding (const int *counts, const float *weights, float unit)
{
  const float own = counts[CUV_CAMBI_STEPS];
  float numerator = 0, denominator = 1;

  for (int step = 1; step <= CUV_CAMBI_STEPS; step++) {
    const float other = cuv_max (counts[CUV_CAMBI_STEPS - step], counts[CUV_CAMBI_STEPS + step]);
    const float weighted = weights[step - 1] * other, both = own + other;
    const bool is_greater = weighted * denominator > numerator * both;

    numerator = is_greater ? weighted : numerator;
    denominator = is_greater ? both : denominator;
  }
  return (int) (unit * own * numerator / denominator + 0.5F);
}

/* What a pixel adds to its bin. */
CUV_INLINE uint64_t
cuv_cambi_bin_entry (int banding, int count_bits)
{
  return (uint64_t) (banding & ((1 << CUV_CAMBI_REMAINDER_BITS) - 1)) << count_bits | 1;
}

CUV_INLINE int
cuv_cambi_bin_count (uint64_t bin)
{
  return (int) (bin & ((1 << CUV_CAMBI_COUNT_BITS) - 1));
}

/* The summed banding of up to @wanted pixels of the bin at @index. */
CUV_INLINE uint64_t
cuv_cambi_bin_sum (uint64_t bin, int index, int wanted)
{
  const int count = cuv_cambi_bin_count (bin), taken = cuv_min (wanted, count);
  const uint64_t remainders = bin >> CUV_CAMBI_COUNT_BITS;

  if (taken <= 0)
    return 0;
  return ((uint64_t) taken * index << CUV_CAMBI_REMAINDER_BITS) +
      (taken == count ? remainders : remainders * taken / count);
}

CUV_INLINE double
cuv_cambi_mean (const CuvCambiScale *scale, uint64_t sum)
{
  return (double) sum / ((double) scale->worst * CUV_CAMBI_FULL_BANDING);
}

void cuv_cambi_cpu (CuvExecutor *executor, const CuvCambiJob *job, CuvCambiSums *sums);
void cuv_cambi_gpu (CuvExecutor *executor, const CuvCambiJob *job, CuvCambiSums *sums);

CUV_END_DECLS
