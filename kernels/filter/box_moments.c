#include "kernels/filter/box_moments.h"

#include "kernels/core/row.h"

CUV_VECTORIZED static void
add_bytes (
    const void *data, const uint8_t *restrict row, int count, int weight, CuvBoxLines columns)
{
  const int samples = count * ((const CuvMomentsJob *) data)->sum.src.slots;
  uint32_t *restrict sums = cuv_box_line (columns, 0),
                     *restrict squares = cuv_box_line (columns, 1);

  for (int i = 0; i < samples; i++) {
    sums[i] += weight * row[i];
    squares[i] += weight * row[i] * row[i];
  }
}

CUV_VECTORIZED static void
add_any (const void *data, const uint8_t *restrict row, int count, int weight, CuvBoxLines columns)
{
  const CuvMomentsJob *job = data;
  const CuvSampleType type = job->sum.src.type;
  const int samples = count * job->sum.src.slots;
  const float inverse_unit = job->unit ? 1 / *job->unit : 0;
  uint64_t *restrict sums = cuv_box_line (columns, 0),
                     *restrict squares = cuv_box_line (columns, 1);

  for (int i = 0; i < samples; i++) {
    const int64_t value = type.depth == CUV_F32 ?
        cuv_box_fixed (((const float *) row)[i], inverse_unit, CUV_MOMENTS_FLOAT_BITS) :
        cuv_sample_get_integer (type, row, i);

    sums[i] += weight * value;
    squares[i] += weight * value * value;
  }
}

static void
store_row (const void *data, int y, CuvBoxLines sums)
{
  const CuvBoxMoments *moments = &((const CuvMomentsJob *) data)->moments;
  const int bytes = cuv_plane_row_bytes (&moments->sums);

  memcpy (cuv_plane_row (&moments->sums, y), cuv_box_line (sums, 0), bytes);
  memcpy (cuv_plane_row (&moments->squares, y), cuv_box_line (sums, 1), bytes);
}

bool
cuv_box_moments (CuvExecutor *executor, const CuvPlane *src, int width, int height,
    const float *unit, CuvBoxMoments *moments)
{
  const bool wide = src->type.depth != CUV_U8;
  const CuvBoxSum sum = { *src, { width, height }, src->width - width + 1, src->height - height + 1,
    { CUV_BORDER_REPLICATE } };

  moments->sums = moments->squares =
      cuv_plane_shape (sum.width, sum.height, src->slots, wide ? CUV_F64 : CUV_S32);
  if (!cuv_scratch_plane (executor, &moments->sums) ||
      !cuv_scratch_plane (executor, &moments->squares))
    return false;

  const CuvMomentsJob job = { sum, unit, *moments };
  if (executor->on_gpu)
    cuv_box_moments_gpu (executor, &job);
  else
    cuv_box_sum_cpu (executor, &sum,
        &(CuvBoxTerms){ 2, src->slots, wide, wide ? add_any : add_bytes, store_row, &job });
  return !cuv_executor_failure (executor) && !cuv_executor_is_interrupted (executor);
}
