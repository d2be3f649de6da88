#include "kernels/filter/box.h"

#include "kernels/core/row.h"

static int
window_pixels (const CuvBoxJob *job)
{
  return job->sum.window.width * job->sum.window.height;
}

CUV_VECTORIZED static void
add_bytes (
    const void *data, const uint8_t *restrict row, int count, int weight, CuvBoxLines columns)
{
  const int samples = count * ((const CuvBoxJob *) data)->dst.slots;
  uint32_t *restrict sums = cuv_box_line (columns, 0);

  for (int i = 0; i < samples; i++)
    sums[i] += weight * row[i];
}

CUV_VECTORIZED static void
finish_bytes (const void *data, int y, CuvBoxLines lines)
{
  const CuvBoxJob *job = data;
  const int samples = job->dst.width * job->dst.slots, count = window_pixels (job);
  const float inverse = 1.0F / count;
  const int32_t *restrict sums = cuv_box_line (lines, 0);
  uint8_t *restrict out = cuv_plane_row (&job->dst, y);

  for (int i = 0; i < samples; i++)
    out[i] = (uint8_t) cuv_box_mean (sums[i], sums[i], count, inverse);
}

CUV_VECTORIZED static void
add_integers (
    const void *data, const uint8_t *restrict row, int count, int weight, CuvBoxLines columns)
{
  const CuvPlane *src = &((const CuvBoxJob *) data)->sum.src;
  const CuvSampleType type = src->type;
  const int samples = count * src->slots;
  uint64_t *restrict sums = cuv_box_line (columns, 0);

  for (int i = 0; i < samples; i++)
    sums[i] += (int64_t) weight * cuv_sample_get_integer (type, row, i);
}

/* The second line counts the samples that are not finite. */
CUV_VECTORIZED static void
add_floats (
    const void *data, const uint8_t *restrict row, int count, int weight, CuvBoxLines columns)
{
  const CuvBoxJob *job = data;
  const int samples = count * job->dst.slots;
  const float *values = (const float *) row, inverse_unit = 1 / *job->unit;
  uint64_t *restrict sums = cuv_box_line (columns, 0), *restrict wild = cuv_box_line (columns, 1);

  for (int i = 0; i < samples; i++) {
    sums[i] += weight * cuv_box_fixed (values[i], inverse_unit, CUV_BOX_FLOAT_BITS);
    wild[i] += weight * !(fabsf (values[i]) <= FLT_MAX);
  }
}

/* A double holds any sum of integers, and its quotient is near enough to round rightly. */
CUV_VECTORIZED static void
finish_wide (const void *data, int y, CuvBoxLines lines)
{
  const CuvBoxJob *job = data;
  const int samples = job->dst.width * job->dst.slots;
  const double divisor =
      window_pixels (job) * (job->unit ? ldexp (1, CUV_BOX_FLOAT_BITS) / *job->unit : 1);
  double *means = cuv_box_line (lines, 0);

  for (int i = 0; i < samples; i++) {
    int64_t sum;

    memcpy (&sum, means + i, sizeof sum);
    means[i] = (double) sum / divisor;
  }
  for (int i = 0; job->unit && i < samples; i++)
    means[i] = ((const uint64_t *) cuv_box_line (lines, 1))[i] ? NAN : means[i];
  cuv_row_write (&job->dst, y, means);
}

static void
box_cpu (CuvExecutor *executor, const CuvBoxJob *job)
{
  const int slots = job->dst.slots;
  const CuvBoxTerms terms = job->unit ?
      (CuvBoxTerms){ 2, slots, true, add_floats, finish_wide, job } :
      job->dst.type.depth == CUV_U8 ?
      (CuvBoxTerms){ 1, slots, false, add_bytes, finish_bytes, job } :
      (CuvBoxTerms){ 1, slots, true, add_integers, finish_wide, job };

  cuv_box_sum_cpu (executor, &job->sum, &terms);
}

static int
size_on (CuvGrid grid, int size)
{
  return grid == CUV_GRID_FULL ? size : size / 2 | 1;
}

static float
largest_constant (const CuvBorder *border, const CuvImage *image)
{
  double largest = 0;

  for (int c = 0; border->mode == CUV_BORDER_CONSTANT && c < image->channels; c++)
    largest = fmax (largest, fabs (border->value[c]));
  return (float) largest;
}

void
cuv_box (
    CuvExecutor *executor, const CuvBoxParams *params, const CuvImage *src, const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);
  const float *unit = src->planes[0].type.depth == CUV_F32 ?
      cuv_box_find_unit (executor, src, largest_constant (&params->border, src)) :
      NULL;

  for (int p = 0; p < src->n_planes && !cuv_executor_failure (executor); p++) {
    const CuvPlane *plane = &src->planes[p];
    const CuvBoxJob job = {
      cuv_box_sum_around (plane, size_on (plane->grid_x, params->width),
          size_on (plane->grid_y, params->height), cuv_plane_border (&params->border, plane)),
      dst->planes[p],
      unit,
    };

    (executor->on_gpu ? cuv_box_gpu : box_cpu) (executor, &job);
  }
  cuv_scratch_rewind (executor, mark);
}
