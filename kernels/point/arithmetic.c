#include "kernels/point/arithmetic.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"
#include "kernels/point/wordwise.h"

/* Inlined with a constant @operation, the loop is free of the switch on it. */
CUV_INLINE void
operate_as (CuvSampleOp operation, const CuvArithmeticJob *job, const double *restrict a,
    const double *restrict b, double *restrict results)
{
  const int count = job->src.width * job->src.slots;
  const double scale = job->scale;
  const bool whole = job->whole;

  for (int i = 0; i < count; i++)
    results[i] = cuv_operate (operation, a[i], b[i], scale, whole);
}

CUV_VECTORIZED static void
operate_on_row (const CuvArithmeticJob *job, const double *a, const double *b, double *results)
{
#pragma GCC unroll 32
  for (int operation = 0; operation <= CUV_OP_ABS; operation++)
    if (operation == (int) job->operation)
      operate_as (operation, job, a, b, results);
}

/* Scratch memory holds three rows: the operand, the input and the results. */
static void
fill_operand (const void *data, void *scratch)
{
  const CuvArithmeticJob *job = data;
  double *b = scratch;

  for (int i = 0; i < job->src.width * job->src.slots; i++)
    b[i] = job->values[i % job->src.slots];
}

static void
arithmetic_band (const void *data, const CuvBand *band)
{
  const CuvArithmeticJob *job = data;
  const int slots = job->src.slots, count = job->src.width * slots;
  double *b = band->scratch, *a = b + count, *results = a + count;

  for (int y = band->first; y < band->end; y++) {
    cuv_row_read (&job->src, y, a);
    if (job->operand.data)
      cuv_row_read (&job->operand, y, b);
    operate_on_row (job, a, b, results);
    for (int i = job->kept_slot; i >= 0 && i < count; i += slots)
      results[i] = a[i];
    cuv_row_write (&job->dst, y, results);
  }
}

static void
arithmetic_cpu (CuvExecutor *executor, const CuvArithmeticJob *job)
{
  const int count = job->src.width * job->src.slots;

  cuv_bands_run (executor,
      &(CuvBands){ arithmetic_band, job, job->src.height, count * CUV_WORK_OF_DOUBLE,
          .scratch_size = 3 * sizeof (double) * count, .prepare = fill_operand });
}

static CuvArithmeticJob
plan (const CuvArithmeticParams *params, const CuvImage *src, const CuvImage *dst, int p)
{
  const CuvPlane *plane = &src->planes[p];
  CuvArithmeticJob job = {
    .operation = params->operation,
    .src = *plane,
    .operand = params->operand ? params->operand->planes[p] : (CuvPlane){ 0 },
    .dst = dst->planes[p],
    .scale = params->scale,
    .kept_slot = cuv_image_unfiltered_slot (src, plane, params->keep_alpha),
    .whole =
        !cuv_depth_is_float (plane->type.depth) && !cuv_depth_is_float (dst->planes[p].type.depth),
  };

  for (int slot = 0; !params->operand && slot < plane->slots; slot++)
    if (slot != job.kept_slot)
      job.values[slot] = params->values[plane->channel[slot]];
  return job;
}

void
cuv_arithmetic (CuvExecutor *executor, const CuvArithmeticParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);

  for (int p = 0; p < src->n_planes; p++) {
    const CuvArithmeticJob job = plan (params, src, dst, p);

    if (cuv_wordwise_serves (&job))
      cuv_wordwise (executor, &job);
    else if (executor->on_gpu)
      cuv_arithmetic_gpu (executor, &job);
    else
      arithmetic_cpu (executor, &job);
    cuv_scratch_rewind (executor, mark);
  }
}
