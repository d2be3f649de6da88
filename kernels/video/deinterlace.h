/* Making a whole frame of one field. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/real.h"
#include "kernels/core/sample.h"
#include "kernels/core/unfused.h"

CUV_BEGIN_DECLS

typedef struct {
  int parity; /* of the rows of the field to show: 0 for the top field, 1 for the bottom one */

  /* The frames that hold the fields one and two steps before and after that field. Any of them may
   * be the source itself. With all NULL, the missing rows are made of the field alone. */
  const CuvImage *earlier[2], *later[2];
} CuvDeinterlaceParams;

/* Copies the field's rows of every plane, and makes the rows between them. A plane of one row is
 * copied. Integer results are the same on both backends. */
void cuv_deinterlace (CuvExecutor *executor, const CuvDeinterlaceParams *params,
    const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

typedef struct {
  CuvPlane src, dst, earlier[2], later[2];
  int parity;
  bool adaptive; /* or else `earlier` and `later` are the source, and do not count */
} CuvDeinterlaceJob;

/* The samples in a missing sample's column, from top to bottom, by how many rows below it they lie.
 */
typedef struct {
  float own[4];                 /* -3, -1, 1 and 3 */
  float earlier[3], later[3];   /* -2, 0 and 2, one field away */
  float earliest[2], latest[2]; /* -1 and 1, two fields away */
} CuvFieldColumn;

/* Two guesses at the missing sample, less `earlier[1]`, and the evidence for each. */
typedef struct {
  float still, moving;
  float motion; /* how much the column changes in time, which spoils the first guess */
  float detail; /* how much it changes from row to row, which spoils the second */
} CuvFieldGuesses;

/* These were fitted by least squares to interlaced copies of progressive clips, and then rounded to
 * powers of two. A product with one is exact, so fusing it with a sum changes no result. */
#define CUV_FIELD_SHARPNESS 0.125F
#define CUV_FIELD_NEARBY_MOTION 0.5F
#define CUV_FIELD_DETAIL 0.25F

/* With these bits above it, an integer of up to 16 bits is the float 1.5 × 2^23 plus itself. The
 * formulas only take differences of samples, so that bias does not disturb them. */
enum { CUV_FIELD_BIAS_BITS = 0x4b400000 };

/* Row @y, or past an edge the nearest row of the same field. */
CUV_INLINE int
cuv_field_row (int y, int height)
{
  return cuv_max (cuv_clamp (y, y & 1, height - 1 - ((height - 1 - y) & 1)), 0);
}

/* 1 / @value, correctly rounded, for a value from 2^-100 to 2^100. The GPU's steps are those of
 * __frcp_rn(), without its branch for other values. */
CUV_INLINE float
cuv_field_reciprocal (float value)
{
#ifdef __CUDA_ARCH__
  const float rough = cuv_reciprocal (value);

  return __fmaf_rn (rough, __fmaf_rn (-value, rough, 1), rough);
#else
  return 1 / value;
#endif
}

CUV_INLINE float
cuv_field_curvature (const float own[4])
{
  return (own[1] - own[0]) - (own[3] - own[2]);
}

/* The four-tap interpolation of the field's own rows, less the row above. */
CUV_INLINE float
cuv_field_step_down (const float own[4])
{
  return 0.5F * (own[2] - own[1]) + CUV_FIELD_SHARPNESS * cuv_field_curvature (own);
}

/* Each difference is within one field or between fields of one parity. So fine detail is not taken
 * for motion, and the comb of a moving edge is not taken for detail. */
CUV_INLINE CuvFieldGuesses
cuv_field_guess (const CuvFieldColumn *c)
{
  const float change = c->later[1] - c->earlier[1];
  const float above = fabsf (c->earliest[0] - c->own[1]) + fabsf (c->latest[0] - c->own[1]),
              below = fabsf (c->earliest[1] - c->own[2]) + fabsf (c->latest[1] - c->own[2]),
              beyond = fabsf (c->later[0] - c->earlier[0]) + fabsf (c->later[2] - c->earlier[2]);
  const float bend = ((c->earlier[1] - c->earlier[0]) + (c->later[1] - c->later[0])) -
      ((c->earlier[2] - c->earlier[1]) + (c->later[2] - c->later[1]));
  const CuvFieldGuesses guesses = { 0.5F * change,
    (c->own[1] - c->earlier[1]) + cuv_field_step_down (c->own),
    fabsf (change) + CUV_FIELD_NEARBY_MOTION * (above + below + beyond),
    CUV_FIELD_DETAIL *
        (fabsf (c->own[2] - c->own[1]) + fabsf (cuv_field_curvature (c->own)) + fabsf (bend)) };

  return guesses;
}

CUV_INLINE float
cuv_field_mix (const CuvFieldGuesses *guesses, float moving_share)
{
  return guesses->still + cuv_times (moving_share, guesses->moving - guesses->still);
}

/* The missing sample of a column of biased integers: biased too, rounded, and not yet saturated.
 * Each guess is weighted by the square of what spoils the other. */
CUV_INLINE float
cuv_field_fill (const CuvFieldColumn *column, bool adaptive)
{
  if (!adaptive)
    return column->own[1] + cuv_field_step_down (column->own);

  const CuvFieldGuesses guesses = cuv_field_guess (column);
  const float motion = cuv_times (guesses.motion, guesses.motion),
              total = motion + cuv_times (guesses.detail, guesses.detail);
  /* Any total but 0 is larger than this. */
  const float least = 0x1p-10F;

  return column->earlier[1] +
      cuv_field_mix (
          &guesses, cuv_times (motion, cuv_field_reciprocal (total > least ? total : least)));
}

/* Whether cuv_field_fill() serves the samples of @plane. */
CUV_INLINE bool
cuv_field_is_unsigned (const CuvPlane *plane)
{
  return plane->type.depth == CUV_U8 || plane->type.depth == CUV_U16;
}

CUV_INLINE float
cuv_field_sample (const CuvPlane *plane, int i, int y)
{
  const uint8_t *row = cuv_plane_row (plane, cuv_field_row (y, plane->height));

  return cuv_sample_get_float (plane->type, row, i);
}

/* Makes sample @i of row @y, for s16, s32 and f32. What is still is copied, since a float does not
 * hold every s32. */
CUV_INLINE void
cuv_deinterlace_sample (const CuvDeinterlaceJob *job, int i, int y)
{
  const CuvSampleType type = job->src.type;
  uint8_t *out = cuv_plane_row (&job->dst, y);
  CuvFieldColumn column;

  for (int k = 0; k < 4; k++)
    column.own[k] = cuv_field_sample (&job->src, i, y - 3 + 2 * k);
  for (int k = 0; k < 3; k++) {
    column.earlier[k] = cuv_field_sample (&job->earlier[0], i, y - 2 + 2 * k);
    column.later[k] = cuv_field_sample (&job->later[0], i, y - 2 + 2 * k);
  }
  for (int k = 0; k < 2; k++) {
    column.earliest[k] = cuv_field_sample (&job->earlier[1], i, y - 1 + 2 * k);
    column.latest[k] = cuv_field_sample (&job->later[1], i, y - 1 + 2 * k);
  }

  const CuvFieldGuesses guesses = cuv_field_guess (&column);
  const bool kept = (y & 1) == job->parity;
  if (kept || (job->adaptive && guesses.motion == 0)) {
    const uint8_t *from = cuv_plane_row (kept ? &job->src : &job->earlier[0], y);

    for (int size = cuv_depth_size (type.depth), at = i * size; at < (i + 1) * size; at++)
      out[at] = from[at];
    return;
  }

  /* The squares themselves could overflow. */
  const float ratio = job->adaptive ? guesses.detail / guesses.motion : 0;
  const float value = job->adaptive ?
      column.earlier[1] + cuv_field_mix (&guesses, 1 / (1 + cuv_times (ratio, ratio))) :
      column.own[1] + cuv_field_step_down (column.own);
  if (type.depth == CUV_F32) {
    ((float *) out)[i] = value;
    return;
  }

  const int64_t low = cuv_sample_lowest (type), high = cuv_sample_highest (type),
                whole = (int64_t) rintf (value);
  cuv_sample_set_integer (type, out, i,
      (int32_t) (whole < low ? low :
              whole > high   ? high :
                               whole));
}

void cuv_deinterlace_gpu (
    CuvExecutor *executor, const CuvDeinterlaceJob *jobs, const CuvImage *src);

CUV_END_DECLS
