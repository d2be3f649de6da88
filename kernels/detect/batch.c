#include "kernels/detect/batch_job.h"

#include <glib.h>
#include <string.h>

CuvColorMatrix
cuv_batch_matrix (const CuvBatchParams *params, const CuvBatchFrame *frame)
{
  const CuvColorModel to = { params->order == CUV_ORDER_GRAY ? CUV_FAMILY_GRAY : CUV_FAMILY_RGB };
  const CuvColorMatrix rgb = cuv_color_matrix (
      &frame->model, frame->image.planes[0].type, &to, cuv_sample_type (CUV_U8), false);
  CuvColorMatrix matrix = rgb;

  for (int c = 0; params->order == CUV_ORDER_BGR && c < CUV_BATCH_CHANNELS; c++) {
    memcpy (matrix.weight[c], rgb.weight[CUV_BATCH_CHANNELS - 1 - c], sizeof matrix.weight[c]);
    matrix.offset[c] = rgb.offset[CUV_BATCH_CHANNELS - 1 - c];
  }
  return matrix;
}

/* The first of @length pixels whose centre lies at or past @edge of the frame, or else @length. */
static int
first_pixel_from (const CuvBatchAxis *axis, int edge, int length)
{
  return (int) fmin (fmax (ceil ((edge - axis->offset) / axis->scale - 0.5), 0), length);
}

/* Along an axis where the item has @length pixels and the frame @size. */
static CuvBatchRun
run_of (const CuvBatchAxis *axis, int length, int size)
{
  const int first = cuv_max (axis->first, first_pixel_from (axis, 0, length));
  const int end = cuv_min (axis->end, first_pixel_from (axis, size, length));

  if (!(axis->scale > 0) || end <= first)
    return (CuvBatchRun){ .scale = 1 };
  return (CuvBatchRun){ axis->offset + (first + 0.5) * axis->scale - 0.5, axis->scale, first, end };
}

static CuvBatchJob
job_of (const CuvBatchParams *params, const CuvBatchItem *item)
{
  const CuvPlane *plane = item->frame->image.planes;
  const CuvBatchJob job = { item->frame, run_of (&item->x, params->width, plane->width),
    run_of (&item->y, params->height, plane->height) };

  return job.x.end && job.y.end ? job :
                                  (CuvBatchJob){ item->frame, { .scale = 1 }, { .scale = 1 } };
}

void
cuv_batch_fill (CuvExecutor *executor, const CuvBatchParams *params, const CuvBatchItem *items,
    int count, int spare, uint8_t *out)
{
  const size_t size = cuv_batch_item_samples (params) * cuv_depth_size (params->depth);
  g_autofree CuvBatchJob *jobs = g_new (CuvBatchJob, count);

  if (cuv_executor_failure (executor))
    return;
  for (int i = 0; i < count; i++)
    jobs[i] = job_of (params, &items[i]);

  if (executor->on_gpu) {
    if (spare > 0)
      cuv_check (executor, cudaMemsetAsync (out + count * size, 0, spare * size, executor->stream),
          "clear GPU memory");
    cuv_batch_gpu (executor, params, jobs, count, out);
    return;
  }
  for (int i = 0; i < count + spare && !cuv_executor_is_interrupted (executor); i++) {
    if (i < count)
      cuv_batch_cpu (executor, params, &jobs[i], out + i * size);
    else
      memset (out + i * size, 0, size);
  }
}
