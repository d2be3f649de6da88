#include "kernels/measure/integral.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/core/sample.h"

#include <string.h>

/* Defines a function that adds the running totals of one @row of @Sample to the @sums of the row
 * above, and writes the new sums to @out. A @Sum that may have wrapped is read as @Exact. */
#define DEFINE_ADD_ROW(name, Sample, Sum, Exact) \
  CUV_VECTORIZED static void name ( \
      const CuvIntegralJob *job, const void *row, void *restrict sums, void *restrict out) \
  { \
    typedef Sum Total; \
    const Sample *samples = row; \
    const int slots = job->src.slots, count = job->src.width * slots, kept = job->kept_slot; \
    const CuvDepth depth = job->dst.type.depth; \
    const bool squared = job->squared; \
    Total *totals = sums; \
\
    for (int slot = 0; slot < slots; slot++) { \
      Total run = 0; \
\
      for (int i = slot; slot == kept && i < count; i += slots) \
        totals[i] = (Exact) samples[i]; \
      for (int i = slot; slot != kept && i < count; i += slots) { \
        const Total sample = (Exact) samples[i]; \
\
        run += squared ? sample * sample : sample; \
        totals[i] += run; \
      } \
    } \
    for (int i = 0; depth == CUV_S32 && i < count; i++) \
      ((uint32_t *) out)[i] = (uint32_t) totals[i]; \
    for (int i = 0; depth == CUV_F32 && i < count; i++) \
      ((float *) out)[i] = (float) (Exact) totals[i]; \
    for (int i = 0; depth == CUV_F64 && i < count; i++) \
      ((double *) out)[i] = (double) (Exact) totals[i]; \
  }

DEFINE_ADD_ROW (add_bytes_32, uint8_t, uint32_t, uint32_t)
DEFINE_ADD_ROW (add_bytes_64, uint8_t, uint64_t, int64_t)
DEFINE_ADD_ROW (add_row_64, double, uint64_t, int64_t)
DEFINE_ADD_ROW (add_row_128, double, __int128_t, __int128_t)
DEFINE_ADD_ROW (add_row_double, double, double, double)

static void
add_row (const CuvIntegralJob *job, int y, double *samples, void *sums, uint8_t *out)
{
  const CuvPlane *src = &job->src;
  const uint8_t *row = cuv_plane_row (src, y);

  if (src->type.depth == CUV_U8) {
    (job->sum_type == CUV_SUM_32 ? add_bytes_32 : add_bytes_64) (job, row, sums, out);
  } else {
    cuv_row_read (src, y, samples);
    if (job->sum_type == CUV_SUM_DOUBLE)
      add_row_double (job, samples, sums, out);
    else
      (job->sum_type == CUV_SUM_128 ? add_row_128 : add_row_64) (job, samples, sums, out);
  }
}

/* Scratch memory holds the sums of the row above, in this many bytes, and then a row of samples. */
static size_t
sums_size (const CuvIntegralJob *job)
{
  return sizeof (__int128_t) * job->src.width * job->src.slots;
}

static void
start_table (const void *data, void *scratch)
{
  const CuvIntegralJob *job = data;

  memset (scratch, 0, sums_size (job));
  memset (job->dst.data, 0, (size_t) job->margin * job->dst.step * job->dst.width);
}

static void
integral_band (const void *data, const CuvBand *band)
{
  const CuvIntegralJob *job = data;
  const size_t margin_bytes = (size_t) job->margin * job->dst.step;
  double *samples = (double *) ((uint8_t *) band->scratch + sums_size (job));

  for (int y = band->first; y < band->end; y++) {
    uint8_t *out = cuv_plane_row (&job->dst, y + job->margin);

    memset (out, 0, margin_bytes);
    add_row (job, y, samples, band->scratch, out + margin_bytes);
  }
}

static void
integral_cpu (CuvExecutor *executor, const CuvIntegralJob *job)
{
  const int count = job->src.width * job->src.slots;

  cuv_bands_run (executor,
      &(CuvBands){ integral_band, job, job->src.height, count * CUV_WORK_OF_DOUBLE,
          .scratch_size = sums_size (job) + sizeof (double) * count, .serial = true,
          .prepare = start_table });
}

static CuvSumType
sum_type_for (const CuvPlane *src, CuvDepth result, bool squared)
{
  if (cuv_depth_is_float (src->type.depth))
    return CUV_SUM_DOUBLE;

  const double lowest = cuv_sample_lowest (src->type);
  const double peak = fmax (cuv_sample_highest (src->type), -lowest);
  const double largest = (squared ? peak * peak : peak) * src->width * src->height;

  if (result == CUV_S32 || (lowest == 0 && largest <= UINT32_MAX))
    return CUV_SUM_32;
  return largest < 0x1p63 ? CUV_SUM_64 : CUV_SUM_128;
}

void
cuv_integral (CuvExecutor *executor, const CuvIntegralParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    const CuvIntegralJob job = {
      .src = *plane,
      .dst = dst->planes[p],
      .sum_type = sum_type_for (plane, dst->planes[p].type.depth, params->squared),
      .squared = params->squared,
      .margin = params->zero_border,
      .kept_slot = cuv_image_unfiltered_slot (src, plane, params->keep_alpha),
    };

    if (executor->on_gpu)
      cuv_integral_gpu (executor, &job);
    else
      integral_cpu (executor, &job);
    cuv_scratch_rewind (executor, mark);
  }
}
