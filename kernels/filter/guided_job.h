/* What both paths of guided.h share.
 *
 * The guide and one channel of the input are packed into pixels of integers, the input last. One
 * box sum gives each window's exact moments, and from those its fit. A second averages the fits,
 * which are stored in fixed point, the offset last. */
#pragma once

#include "kernels/color/convert.h"
#include "kernels/core/real.h"
#include "kernels/filter/box_sum.h"
#include "kernels/filter/guided.h"

/* For loops over channels, whose arrays must end up in registers. */
#ifdef __CUDA_ARCH__
#define CUV_UNROLLED _Pragma ("unroll")
#elif defined(__CUDACC__)
#define CUV_UNROLLED
#else
#define CUV_UNROLLED _Pragma ("GCC unroll 16")
#endif

enum {
  CUV_GUIDE_CHANNELS = 3,
  CUV_GUIDED_MOST_TERMS = 13,
  CUV_GUIDED_FLOAT_BITS = 22,
  CUV_GUIDED_GROUP = 4,        /* the pixels that are packed at once */
  CUV_GUIDED_WIDEST_GROUP = 8, /* that a kernel stores */
};

typedef struct {
  int colors;                         /* of the guide: 1 or 3 */
  CuvPlane guide[CUV_GUIDE_CHANNELS]; /* one with no data counts as zeros */
  CuvPlane src, dst;                  /* views of one channel, as those of the guide are */
  const float *guide_unit, *src_unit; /* of floats, or NULL */
  CuvPlane packed;                    /* of u8 if the guide and the input are, and else of s32 */
  CuvPlane fits;                      /* of s32 */
  int side;                           /* of a window */

  float epsilon;
  float guide_span, src_span; /* the packed value of a unit, or about that of white */
  /* What an epsilon of 1 adds to the covariances of the packed guide, and the least that it adds to
   * each pivot of their matrix. */
  float penalty[CUV_GUIDE_CHANNELS][CUV_GUIDE_CHANNELS], least_pivot[CUV_GUIDE_CHANNELS];
} CuvGuidedJob;

/* The factors that depend on the units of floats, which on the GPU the host does not know. */
typedef struct {
  float epsilon;
  float slope, offset; /* into fixed point */
  float guide;         /* for a packed sample that multiplies a slope in fixed point */
  float result;        /* from a sum of fits, in fixed point, to a code value */
  float inverse_count; /* of a window's pixels */
} CuvGuidedScales;

static inline CuvBoxSum
cuv_guided_sum_of (const CuvGuidedJob *job, const CuvPlane *plane)
{
  const CuvPlaneBorder border = { CUV_BORDER_REFLECT, { 0 } };

  return cuv_box_sum_around (plane, job->side, job->side, border);
}

CUV_INLINE CuvGuidedScales
cuv_guided_scales (const CuvGuidedJob *job)
{
  const float guide_unit = job->guide_unit ? *job->guide_unit : 1,
              count = (float) (job->side * job->side);
  const float epsilon =
      fmaxf (job->epsilon / guide_unit / guide_unit, (float) CUV_GUIDED_LEAST_EPSILON);
  /* Slopes are at most the input's deviation / 2√epsilon, which bounds the offset too. */
  const float one = 0x1p31F / (2 + 4 / sqrtf (epsilon));
  const CuvGuidedScales scales = { epsilon, one * job->guide_span / job->src_span,
    one / job->src_span, 1 / job->guide_span,
    (job->src_unit ? *job->src_unit : job->src_span) / one / count, 1 / count };

  return scales;
}

/* The samples of the pixels from @x on, as they are packed. */
CUV_INLINE void
cuv_guided_read (
    const CuvPlane *channel, const float *unit, bool bytes, int x, int y, int32_t *values)
{
  const CuvSampleType type = { bytes ? CUV_U8 : channel->type.depth, channel->type.bits,
    channel->type.shift, false };
  const int last = channel->width - 1;

#ifdef __CUDA_ARCH__
  if (bytes && channel->step == 1 && channel->grid_x == CUV_GRID_FULL) {
    const uint32_t word = *(const uint32_t *) (cuv_plane_row (channel, y) + x);

    for (int i = 0; i < CUV_GUIDED_GROUP; i++)
      values[i] = word >> 8 * i & 0xff;
    return;
  }
#endif
  if (channel->grid_x == CUV_GRID_FULL) {
    for (int i = 0; i < CUV_GUIDED_GROUP; i++) {
      const uint8_t *at =
          cuv_plane_row (channel, y) + (unsigned) (cuv_min (x + i, last) * channel->step);

      values[i] = type.depth == CUV_F32 ?
          (int32_t) cuv_box_fixed (*(const float *) at, 1 / *unit, CUV_GUIDED_FLOAT_BITS) :
          cuv_sample_get_integer (type, at, 0);
    }
    return;
  }

  const int near = channel->grid_y == CUV_GRID_FULL ? y : y >> 1,
            far = cuv_clamp (near + (y & 1 ? 1 : -1), 0, channel->height - 1),
            far_share = cuv_upsample_quarters (channel->grid_y, y & 1, false);
  const uint8_t *near_row = cuv_plane_row (channel, near), *far_row = cuv_plane_row (channel, far);
  int32_t columns[CUV_GUIDED_GROUP / 2 + 2];

  for (int i = 0; i < CUV_GUIDED_GROUP / 2 + 2; i++) {
    const unsigned at = cuv_clamp ((x >> 1) - 1 + i, 0, last) * channel->step;

    columns[i] = (4 - far_share) * cuv_sample_get_integer (type, near_row + at, 0) +
        far_share * cuv_sample_get_integer (type, far_row + at, 0);
  }
  for (int i = 0; i < CUV_GUIDED_GROUP; i++) {
    const int share = cuv_upsample_quarters (channel->grid_x, i & 1, false);

    values[i] = ((4 - share) * columns[1 + i / 2] + share * columns[i / 2 + i % 2 * 2] + 8) >> 4;
  }
}

/* Gives the samples of a group of packed pixels, in their order. */
CUV_INLINE void
cuv_guided_pack (const CuvGuidedJob *job, int colors, bool bytes, int x, int y, int32_t *samples)
{
  CUV_UNROLLED
  for (int slot = 0; slot <= colors; slot++) {
    const CuvPlane *channel = slot < colors ? &job->guide[slot] : &job->src;
    int32_t values[CUV_GUIDED_GROUP] = { 0 };

    if (channel->data)
      cuv_guided_read (
          channel, slot < colors ? job->guide_unit : job->src_unit, bytes, x, y, values);
    for (int i = 0; i < CUV_GUIDED_GROUP; i++)
      samples[i * (colors + 1) + slot] = values[i];
  }
}

/* The terms are a packed pixel's slots, and then the products of each slot @i of the guide with
 * each slot @j from @i on. This is the number of such a product. */
CUV_INLINE int
cuv_guided_product (int colors, int i, int j)
{
  return (i + 1) * (colors + 1) - i * (i + 1) / 2 + j;
}

CUV_INLINE float
cuv_guided_signed (uint64_t value, bool bytes)
{
  return bytes ? (float) (int32_t) value : (float) (int64_t) value;
}

/* Rounds, and saturates. */
CUV_INLINE int32_t
cuv_guided_fixed (float value)
{
#ifdef __CUDA_ARCH__
  return __float2int_rn (value);
#else
  const float most = 0x1.fffffep30F;

  return (int32_t) cuv_lesser (cuv_greater (value + copysignf (0.5F, value), -most), most);
#endif
}

/* Solves for the @slopes by an LDL decomposition, which stays accurate where the guide's channels
 * are nearly alike. Column @colors of the upper triangle @m is the right-hand side. */
CUV_INLINE void
cuv_guided_solve (const CuvGuidedJob *job, float epsilon, int colors,
    float m[][CUV_GUIDE_CHANNELS + 1], float *slopes)
{
  float inverse[CUV_GUIDE_CHANNELS];

  CUV_UNROLLED
  for (int i = 0; i < colors; i++) {
    inverse[i] = (float) cuv_reciprocal (cuv_greater (m[i][i], epsilon * job->least_pivot[i]));
    CUV_UNROLLED
    for (int row = i + 1; row < colors; row++) {
      CUV_UNROLLED
      for (int j = row; j <= colors; j++)
        m[row][j] -= m[i][row] * inverse[i] * m[i][j];
    }
  }
  CUV_UNROLLED
  for (int i = colors - 1; i >= 0; i--) {
    CUV_UNROLLED
    for (int j = i + 1; j < colors; j++)
      m[i][colors] -= m[i][j] * slopes[j];
    slopes[i] = m[i][colors] * inverse[i];
  }
}

/* The @fit of a window from the @sums of its terms, of which only 32 bits count for @bytes.
 *
 * Products are moved to whole numbers near the means while they are still exact. So what floats
 * round is the covariance itself, not two large numbers of which it is the difference. */
CUV_INLINE void
cuv_guided_fit (const CuvGuidedJob *job, const CuvGuidedScales *scales, int colors, bool bytes,
    const uint64_t *sums, int32_t *fit)
{
  const uint64_t count = job->side * job->side;
  uint64_t near[CUV_GUIDE_CHANNELS + 1], rest[CUV_GUIDE_CHANNELS + 1];
  float mean[CUV_GUIDE_CHANNELS + 1], past[CUV_GUIDE_CHANNELS + 1],
      m[CUV_GUIDE_CHANNELS][CUV_GUIDE_CHANNELS + 1], slopes[CUV_GUIDE_CHANNELS];

  CUV_UNROLLED
  for (int i = 0; i <= colors; i++) {
    mean[i] = cuv_guided_signed (sums[i], bytes) * scales->inverse_count;
    near[i] = (uint64_t) (int32_t) mean[i];
    rest[i] = sums[i] - near[i] * count;
    past[i] = (float) (int32_t) rest[i] * scales->inverse_count;
  }
  CUV_UNROLLED
  for (int i = 0; i < colors; i++) {
    CUV_UNROLLED
    for (int j = i; j <= colors; j++) {
      const uint64_t moved =
          sums[cuv_guided_product (colors, i, j)] - near[i] * sums[j] - near[j] * rest[i];

      m[i][j] = cuv_guided_signed (moved, bytes) * scales->inverse_count - past[i] * past[j];
      if (j < colors)
        m[i][j] += scales->epsilon * job->penalty[i][j];
    }
  }
  cuv_guided_solve (job, scales->epsilon, colors, m, slopes);

  float offset = mean[colors];
  CUV_UNROLLED
  for (int i = 0; i < colors; i++) {
    offset -= slopes[i] * mean[i];
    fit[i] = cuv_guided_fixed (slopes[i] * scales->slope);
  }
  fit[colors] = cuv_guided_fixed (offset * scales->offset);
}

/* A pixel's result from the @sums of the fits around it, and its packed @guide. */
CUV_INLINE float
cuv_guided_apply (
    const CuvGuidedScales *scales, int colors, const int64_t *sums, const int32_t *guide)
{
  float sloped = 0;

  CUV_UNROLLED
  for (int i = 0; i < colors; i++)
    sloped += (float) sums[i] * (float) guide[i];
  return (sloped * scales->guide + (float) sums[colors]) * scales->result;
}

CUV_BEGIN_DECLS

void cuv_guided_gpu (CuvExecutor *executor, const CuvGuidedJob *job);

CUV_END_DECLS
