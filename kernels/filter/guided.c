#include "kernels/filter/guided_job.h"

#include "kernels/core/bands.h"
#include "kernels/core/copy.h"
#include "kernels/core/row.h"

/* Calls an inline @function with the @job's colours, and whether it is of bytes, as constants. */
#define SPECIALIZED(function, job, ...) \
  ((job)->packed.type.depth == CUV_U8 ? \
          ((job)->colors == 1 ? function (job, 1, true, __VA_ARGS__) : \
                                function (job, 3, true, __VA_ARGS__)) : \
          ((job)->colors == 1 ? function (job, 1, false, __VA_ARGS__) : \
                                function (job, 3, false, __VA_ARGS__)))

CUV_INLINE int32_t
packed_sample (bool bytes, const uint8_t *row, int i)
{
  return bytes ? row[i] : ((const int32_t *) row)[i];
}

CUV_INLINE void
pack_row (const CuvGuidedJob *job, int colors, bool bytes, int y)
{
  const CuvGuidedJob own = *job;
  uint8_t *row = cuv_plane_row (&own.packed, y);

  for (int x = 0; x < own.packed.width; x += CUV_GUIDED_GROUP) {
    int32_t samples[CUV_GUIDED_GROUP * (CUV_GUIDE_CHANNELS + 1)];

    cuv_guided_pack (&own, colors, bytes, x, y, samples);
    for (int i = 0; i < CUV_GUIDED_GROUP * (colors + 1); i++)
      cuv_sample_set_integer (
          (CuvSampleType){ bytes ? CUV_U8 : CUV_S32 }, row, x * (colors + 1) + i, samples[i]);
  }
}

static void
pack_band (const void *data, const CuvBand *band)
{
  const CuvGuidedJob *job = data;

  for (int y = band->first; y < band->end; y++)
    SPECIALIZED (pack_row, job, y);
}

/* Adds the samples of slot @i to @line, or if @j is a slot too, their products with those. */
CUV_INLINE void
add_term (int slots, bool bytes, const uint8_t *restrict row, int count, int weight, int i, int j,
    void *restrict line)
{
  for (int x = 0; x < count; x++) {
    const int32_t first = packed_sample (bytes, row, x * slots + i),
                  second = j < 0 ? 1 : packed_sample (bytes, row, x * slots + j);

    if (bytes)
      ((uint32_t *) line)[x] += weight * first * second;
    else
      ((uint64_t *) line)[x] += (int64_t) weight * first * second;
  }
}

CUV_INLINE void
add_moments_as (const CuvGuidedJob *job, int colors, bool bytes, const uint8_t *row, int count,
    int weight, CuvBoxLines columns)
{
  CUV_UNROLLED
  for (int i = 0; i <= colors; i++) {
    add_term (colors + 1, bytes, row, count, weight, i, -1, cuv_box_line (columns, i));
    CUV_UNROLLED
    for (int j = i; j <= colors; j++)
      if (i < colors)
        add_term (colors + 1, bytes, row, count, weight, i, j,
            cuv_box_line (columns, cuv_guided_product (colors, i, j)));
  }
}

CUV_VECTORIZED static void
add_moments (const void *data, const uint8_t *row, int count, int weight, CuvBoxLines columns)
{
  const CuvGuidedJob *job = data;

  SPECIALIZED (add_moments_as, job, row, count, weight, columns);
}

CUV_INLINE int
count_terms (int colors)
{
  return cuv_guided_product (colors, colors - 1, colors) + 1;
}

CUV_INLINE void
fit_row_as (
    const CuvGuidedJob *job, int colors, bool bytes, CuvBoxLines lines, int32_t *restrict fits)
{
  const CuvGuidedJob own = *job;
  const CuvGuidedScales scales = cuv_guided_scales (job);

  for (int x = 0; x < own.fits.width; x++) {
    uint64_t sums[CUV_GUIDED_MOST_TERMS];

    CUV_UNROLLED
    for (int term = 0; term < count_terms (colors); term++) {
      const void *line = cuv_box_line (lines, term);

      sums[term] = bytes ? ((const uint32_t *) line)[x] : ((const uint64_t *) line)[x];
    }
    cuv_guided_fit (&own, &scales, colors, bytes, sums, fits + x * (colors + 1));
  }
}

CUV_VECTORIZED static void
fit_row (const void *data, int y, CuvBoxLines lines)
{
  const CuvGuidedJob *job = data;

  SPECIALIZED (fit_row_as, job, lines, (int32_t *) cuv_plane_row (&job->fits, y));
}

CUV_VECTORIZED static void
add_fits (const void *data, const uint8_t *restrict row, int count, int weight, CuvBoxLines columns)
{
  const int samples = count * ((const CuvGuidedJob *) data)->fits.slots;
  uint64_t *restrict sums = cuv_box_line (columns, 0);

  for (int i = 0; i < samples; i++)
    sums[i] += (int64_t) weight * ((const int32_t *) row)[i];
}

CUV_INLINE void
apply_row_as (const CuvGuidedJob *job, int colors, bool bytes, int y, const int64_t *restrict sums)
{
  const CuvGuidedScales scales = cuv_guided_scales (job);
  const CuvPlane dst = job->dst;
  const uint8_t *restrict packed = cuv_plane_row (&job->packed, y);
  uint8_t *restrict out = cuv_plane_row (&dst, y);

  for (int x = 0; x < dst.width; x++) {
    int32_t guide[CUV_GUIDE_CHANNELS];

    for (int i = 0; i < colors; i++)
      guide[i] = packed_sample (bytes, packed, x * (colors + 1) + i);

    const float result = cuv_guided_apply (&scales, colors, sums + x * (colors + 1), guide);
    if (bytes)
      out[x * dst.step] = (uint8_t) cuv_round_within (result, 0, UINT8_MAX);
    else
      cuv_sample_set (dst.type, out + x * dst.step, 0, result);
  }
}

CUV_VECTORIZED static void
apply_row (const void *data, int y, CuvBoxLines lines)
{
  const CuvGuidedJob *job = data;

  SPECIALIZED (apply_row_as, job, y, cuv_box_line (lines, 0));
}

static void
guided_cpu (CuvExecutor *executor, const CuvGuidedJob *job)
{
  const CuvPlane *packed = &job->packed;
  const CuvBoxSum moments = cuv_guided_sum_of (job, packed),
                  fits = cuv_guided_sum_of (job, &job->fits);

  cuv_bands_run (executor,
      &(CuvBands){
          pack_band, job, packed->height, packed->width * packed->slots * CUV_WORK_OF_SCALAR });
  cuv_box_sum_cpu (executor, &moments,
      &(CuvBoxTerms){
          count_terms (job->colors), 1, packed->type.depth != CUV_U8, add_moments, fit_row, job });
  cuv_box_sum_cpu (
      executor, &fits, &(CuvBoxTerms){ 1, job->fits.slots, true, add_fits, apply_row, job });
}

static float
span_of (CuvSampleType type)
{
  return (float) (1 << (type.depth == CUV_F32 ? CUV_GUIDED_FLOAT_BITS : type.bits));
}

/* The penalty is on the slopes along R, G and B from 0 to 1. If M takes packed samples to those,
 * then in terms of packed samples it is the inverse of the product of M's transpose and M. */
static void
set_penalty (CuvGuidedJob *job, const CuvColorModel *model)
{
  const CuvSampleType type = job->guide[0].type;
  const CuvColorMatrix to_rgb = cuv_color_matrix (
      model, type, &(CuvColorModel){ CUV_FAMILY_RGB }, cuv_sample_type (CUV_F32), false);
  const double step = type.depth == CUV_F32 ? 1 / job->guide_span : 1;
  double a[3][3] = { 0 }, cofactors[3][3], determinant = 0;

  if (job->colors == 1) {
    job->penalty[0][0] = job->least_pivot[0] = (float) pow (to_rgb.weight[0][0] * step, -2);
    return;
  }
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      for (int c = 0; c < 3; c++)
        a[i][j] += step * step * to_rgb.weight[c][i] * to_rgb.weight[c][j];
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++)
      cofactors[i][j] = a[(i + 1) % 3][(j + 1) % 3] * a[(i + 2) % 3][(j + 2) % 3] -
          a[(i + 1) % 3][(j + 2) % 3] * a[(i + 2) % 3][(j + 1) % 3];
    determinant += a[i][0] * cofactors[i][0];
  }
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++)
      job->penalty[i][j] = (float) (cofactors[i][j] / determinant);
    job->least_pivot[i] = (float) (1 / a[i][i]);
  }
}

static const float *
unit_of (CuvExecutor *executor, const CuvImage *image, float least)
{
  return image->planes[0].type.depth == CUV_F32 ? cuv_box_find_unit (executor, image, least) : NULL;
}

/* A plane of @slots whose rows hold whole groups of the GPU's. */
static bool
reserve (CuvExecutor *executor, CuvPlane *plane, const CuvPlane *like, int slots, CuvDepth depth)
{
  *plane = cuv_plane_shape (
      cuv_round_up (like->width, CUV_GUIDED_WIDEST_GROUP), like->height, slots, depth);

  const bool reserved = cuv_scratch_plane (executor, plane);
  plane->width = like->width;
  return reserved;
}

static bool
plan (CuvExecutor *executor, const CuvGuidedParams *params, const CuvImage *guide,
    const CuvImage *src, CuvGuidedJob *job)
{
  const CuvSampleType guide_type = guide->planes[0].type, src_type = src->planes[0].type;
  const bool bytes = guide_type.depth == CUV_U8 && src_type.depth == CUV_U8;

  *job = (CuvGuidedJob){
    .colors = guide->channels == 1 ? 1 : CUV_GUIDE_CHANNELS,
    .side = 2 * params->radius + 1,
    .epsilon = (float) params->epsilon,
    .guide_span = span_of (guide_type),
    .src_span = span_of (src_type),
  };
  job->guide_unit = unit_of (executor, guide, 1);
  job->src_unit = unit_of (executor, src, 0);
  for (int c = 0; c < cuv_min (guide->channels, CUV_GUIDE_CHANNELS); c++)
    job->guide[c] = cuv_image_channel (guide, c);
  set_penalty (job, &params->model);
  return reserve (executor, &job->packed, src->planes, job->colors + 1, bytes ? CUV_U8 : CUV_S32) &&
      reserve (executor, &job->fits, src->planes, job->colors + 1, CUV_S32);
}

void
cuv_guided (CuvExecutor *executor, const CuvGuidedParams *params, const CuvImage *guide,
    const CuvImage *src, const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);
  CuvGuidedJob job;

  if (!plan (executor, params, guide, src, &job))
    return;
  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    const int kept = cuv_image_unfiltered_slot (src, plane, params->keep_alpha);

    if (kept >= 0)
      cuv_copy (executor, src, &(CuvImage){ .n_planes = 1, .planes = { dst->planes[p] } });
    for (int slot = 0; slot < plane->slots; slot++) {
      if (slot == kept)
        continue;
      job.src = cuv_image_channel (src, plane->channel[slot]);
      job.dst = cuv_image_channel (dst, plane->channel[slot]);
      (executor->on_gpu ? cuv_guided_gpu : guided_cpu) (executor, &job);
    }
  }
  cuv_scratch_rewind (executor, mark);
}
