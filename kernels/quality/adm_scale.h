/* One scale of ADM: its job, and the arithmetic that both backends share.
 *
 * The wavelets are libvmaf's integers exactly. The rest is in floats, which are rounded where
 * libvmaf's fixed point is coarse. That shows in flat frames, since a cube root magnifies a small
 * sum, and in nearly lossless ones. libvmaf's masking can overflow where the finest details differ
 * by most of the range of luma. That is left out, as it mostly is in libvmaf's own vector code. */
#pragma once

#include "kernels/core/real.h"
#include "kernels/quality/adm.h"

#include <string.h>

CUV_BEGIN_DECLS

enum {
  CUV_ADM_PARTS = 2, /* the terms that mask each other */
  CUV_ADM_SUMS = CUV_ADM_TERMS * CUV_ADM_DETAILS,
};

/* How the rows add up, in the order of CuvAdmSums. A row's count is rounded to a
 * multiple of 2^@shift, and each such step is worth @worth. */
typedef struct {
  int shift[CUV_ADM_SUMS];
  double worth[CUV_ADM_SUMS];
} CuvAdmUnits;

/* Pictures come in pairs, of which the reference is the first. */
typedef struct {
  CuvPlane in[2];  /* luma at the finest scale, then s16, then s32 */
  CuvPlane low[2]; /* the next scale's input, which has no data at the last */
  CuvRect scored;  /* in the bands, which have the size of @low */
  CuvRect work;    /* that, its neighbours, and what the next scale reads */
  bool impairment;
  float gain_limit;

  uint32_t code_mask;            /* the bits of a sample that count */
  int32_t low_start, high_start; /* of the sums down the columns */
  int down_shift, across_shift;

  float weight[CUV_ADM_DETAILS];
  float square_step[CUV_ADM_DETAILS]; /* to which the square of a masked part is rounded */
  float per_reference_square, per_reference_cube; /* the inverses of such steps */
  float counts_per_cube;                          /* of a part */
  CuvAdmUnits units;
} CuvAdmScale;

void cuv_adm_cpu (CuvExecutor *executor, const CuvAdmScale *scales, CuvAdmSums *sums);
void cuv_adm_gpu (CuvExecutor *executor, const CuvAdmScale *scales, CuvAdmSums *sums);

/* The first sample is not repeated in its reflection, but the last one is. */
CUV_INLINE int
cuv_adm_mirror (int i, int size)
{
  return cuv_min (cuv_max (i, -i), cuv_max (2 * size - 1 - i, 0));
}

/* Daubechies' wavelet of four taps, in 32768ths. Output n begins at input 2n - 1. */
CUV_INLINE int32_t
cuv_adm_tap (bool is_high, int index)
{
  const int32_t low[] = { 15826, 27411, 7345, -4240 };

  return !is_high ? low[index] : index % 2 ? -low[3 - index] : low[3 - index];
}

/* Sums of 16-bit samples overflow on the way, though not in the end. */
CUV_INLINE int32_t
cuv_adm_narrow_sum (bool is_high, uint32_t start, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
  return (int32_t) (start + cuv_adm_tap (is_high, 0) * a + cuv_adm_tap (is_high, 1) * b +
      cuv_adm_tap (is_high, 2) * c + cuv_adm_tap (is_high, 3) * d);
}

/* @shift is below 32. */
CUV_INLINE int32_t
cuv_adm_wide_filter (bool is_high, int shift, int64_t a, int64_t b, int64_t c, int64_t d)
{
  const uint64_t sum = (1 << (shift - 1)) + cuv_adm_tap (is_high, 0) * a +
      cuv_adm_tap (is_high, 1) * b + cuv_adm_tap (is_high, 2) * c + cuv_adm_tap (is_high, 3) * d;

  return (int32_t) (sum >> (shift & 31));
}

CUV_INLINE int32_t
cuv_adm_down (const CuvAdmScale *scale, CuvDepth depth, bool is_high, int32_t a, int32_t b,
    int32_t c, int32_t d)
{
  if (depth == CUV_S32)
    return cuv_adm_wide_filter (is_high, scale->down_shift, a, b, c, d);
  if (depth == CUV_S16)
    return cuv_adm_narrow_sum (is_high, 0, a, b, c, d);
  return cuv_adm_narrow_sum (is_high, is_high ? scale->high_start : scale->low_start, a, b, c, d) >>
      scale->down_shift;
}

CUV_INLINE int32_t
cuv_adm_across (const CuvAdmScale *scale, bool is_finest, bool is_high, int32_t a, int32_t b,
    int32_t c, int32_t d)
{
  return is_finest ? cuv_adm_narrow_sum (is_high, 1 << 15, a, b, c, d) >> 16 :
                     cuv_adm_wide_filter (is_high, scale->across_shift, a, b, c, d);
}

#define CUV_ADM_COSINE_SQUARED 0.99969541F /* of one degree */

/* Whether two gradients point within a degree of each other, so that only contrast has changed. */
CUV_INLINE bool
cuv_adm_is_aligned (double x, double y, double other_x, double other_y)
{
  const double dot = (float) (x * other_x + y * other_y), length = (float) (x * x + y * y),
               other_length = (float) (other_x * other_x + other_y * other_y);

  return dot * fabs (dot) >= CUV_ADM_COSINE_SQUARED * length * other_length;
}

CUV_INLINE float
cuv_adm_saturate (float value)
{
  return cuv_lesser (cuv_greater (value, 0), 1);
}

/* Floats from this one to its double are whole, so adding it rounds. */
#define CUV_ADM_WHOLE 0x1p23F

/* Rounds @value, which is not negative, to a multiple of @step, a power of two. */
CUV_INLINE float
cuv_adm_round (float value, float step)
{
  return value + step * CUV_ADM_WHOLE - step * CUV_ADM_WHOLE;
}

/* Keeps the first @count bits of @value, and rounds either to the nearest or towards zero. */
CUV_INLINE float
cuv_adm_shorten (float value, int count, bool to_nearest)
{
  const uint32_t step = 1U << (24 - count);
  uint32_t bits;

  memcpy (&bits, &value, sizeof bits);
  bits = (bits + (to_nearest ? step / 2 : 0)) & -step;
  memcpy (&value, &bits, sizeof bits);
  return value;
}

/* What libvmaf finds by a table of reciprocals: @distorted ÷ @reference, kept from 0 to 1. */
CUV_INLINE float
cuv_adm_share (float reference, float distorted)
{
  const float divisor = cuv_adm_shorten (reference, 15, true);
#ifdef __CUDA_ARCH__
  const float inverse = cuv_reciprocal (divisor);
#else
  const float inverse = 1 / divisor;
#endif
  const float share = distorted * cuv_adm_shorten (inverse, 16, false);

  return cuv_adm_round (cuv_adm_saturate (share), 0x1p-15F);
}

/* How much of the size of @distorted restores @reference. Both are integers, and the finest are so
 * small that a share of 15 bits gives them back exactly. */
CUV_INLINE float
cuv_adm_restore (
    const CuvAdmScale *scale, bool is_finest, bool is_aligned, float reference, float distorted)
{
  const float most_gain = scale->gain_limit;

  if (is_finest)
    return cuv_adm_saturate (reference * distorted) *
        cuv_lesser (fabsf (distorted), fabsf (reference) * (is_aligned ? most_gain : 1));

  const float kept = fabsf (reference) * cuv_adm_share (reference, distorted);
  return is_aligned ? cuv_lesser (fabsf (distorted), kept * most_gain) : kept;
}

/* The restored or the added part of one place. */
typedef struct {
  float size[CUV_ADM_DETAILS];
  float around, centre; /* by how much it masks the other part: of 8 neighbours, and of its own */
} CuvAdmPart;

/* A part masks by a 30th of its size, and twice that at its own place. */
CUV_INLINE CuvAdmPart
cuv_adm_weigh (const CuvAdmScale *scale, bool is_finest, const float *details)
{
  const float thirtieth_of_32 = 4369.0F / 4096;
  CuvAdmPart part = { { 0 }, CUV_ADM_WHOLE, CUV_ADM_WHOLE };

  for (int i = 0; i < CUV_ADM_DETAILS; i++) {
    part.size[i] = fabsf (details[i]) * scale->weight[i];

    const float coarse = cuv_adm_round (part.size[i], 32);
    part.around += coarse * (thirtieth_of_32 / 32);
    part.centre += coarse * (thirtieth_of_32 / 16);
  }
  if (is_finest) {
    part.around -= CUV_ADM_WHOLE;
    part.centre -= CUV_ADM_WHOLE;
  } else {
    /* Here libvmaf rounds each detail's share to one less than the nearest. */
    const float sum = part.size[0] + part.size[1] + part.size[2];

    part.around = sum * (1.0F / 30) - CUV_ADM_DETAILS;
    part.centre = sum * (1.0F / 15) - CUV_ADM_DETAILS;
  }
  return part;
}

CUV_INLINE void
cuv_adm_split (const CuvAdmScale *scale, bool is_finest, bool is_aligned, const float *reference,
    const float *distorted, CuvAdmPart *parts)
{
  float restored[CUV_ADM_DETAILS], added[CUV_ADM_DETAILS];

  for (int i = 0; i < CUV_ADM_DETAILS; i++) {
    restored[i] = cuv_adm_restore (scale, is_finest, is_aligned, reference[i], distorted[i]);
    added[i] = fabsf (distorted[i]) - restored[i];
  }
  parts[CUV_ADM_RESTORED] = cuv_adm_weigh (scale, is_finest, restored);
  parts[CUV_ADM_ADDED] = cuv_adm_weigh (scale, is_finest, added);
}

CUV_INLINE float
cuv_adm_masked_cube (const CuvAdmScale *scale, int detail, float size, float threshold)
{
  const float seen = cuv_greater (size - threshold, 0);

  return cuv_adm_round (seen * seen, scale->square_step[detail]) * seen;
}

/* Past the finest scale the square is rounded up, even from 0, so the faintest detail counts. */
CUV_INLINE float
cuv_adm_reference_cube (const CuvAdmScale *scale, bool is_finest, float detail)
{
  const float square = detail * detail;

  if (is_finest)
    return square * fabsf (detail);
  return cuv_adm_round ((floorf (square * scale->per_reference_square) + 1) *
          (fabsf (detail) * scale->per_reference_cube),
      1);
}

/* Makes an integer of the @cubes of a row, or a piece of one. */
CUV_INLINE uint64_t
cuv_adm_count (const CuvAdmScale *scale, int sum, float cubes)
{
  const bool is_part = sum < CUV_ADM_PARTS * CUV_ADM_DETAILS;

  return (uint64_t) rintf (cubes * (is_part ? scale->counts_per_cube : 1));
}

CUV_INLINE double
cuv_adm_row_worth (const CuvAdmUnits *units, int sum, uint64_t count)
{
  const int shift = units->shift[sum];

  return (double) ((count + (1U << shift >> 1)) >> shift) * units->worth[sum];
}

CUV_END_DECLS
