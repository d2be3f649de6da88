#include "kernels/filter/pixelate.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

static void
average_across (const CuvPixelateJob *job, int rows, double *sums)
{
  const int slots = job->src.slots;

  for (int block = 0, count = cuv_block_count (&job->x); block < count; block++) {
    const int first = cuv_block_start (&job->x, block), end = cuv_block_start (&job->x, block + 1);

    for (int slot = 0; slot < slots && first < end; slot++) {
      double sum = 0;

      for (int x = first; x < end; x++)
        sum += sums[x * slots + slot];
      sum /= (end - first) * rows;
      for (int x = first; x < end; x++)
        sums[x * slots + slot] = sum;
    }
  }
}

/* A row of the band is a row of blocks. */
static void
pixelate_band (const void *data, const CuvBand *band)
{
  const CuvPixelateJob *job = data;
  const int count = job->src.width * job->src.slots;
  double *sums = band->scratch, *samples = sums + count;

  for (int block = band->first; block < band->end; block++) {
    const int top = cuv_block_start (&job->y, block), end = cuv_block_start (&job->y, block + 1);

    if (top == end)
      continue;
    cuv_row_read (&job->src, top, sums);
    for (int y = top + 1; y < end; y++) {
      cuv_row_read (&job->src, y, samples);
      cuv_row_add (sums, samples, 1, count);
    }
    average_across (job, end - top, sums);
    cuv_row_write (&job->dst, top, sums);
    for (int y = top + 1; y < end; y++)
      memcpy (cuv_plane_row (&job->dst, y), cuv_plane_row (&job->dst, top),
          cuv_plane_row_bytes (&job->dst));
  }
}

void
cuv_pixelate (CuvExecutor *executor, const CuvPixelateParams *params, const CuvImage *src,
    const CuvImage *dst)
{
  const int size = params->size;
  CuvPixelateJob jobs[CUV_MAX_PLANES];

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    const int count = plane->width * plane->slots;

    jobs[p] = (CuvPixelateJob){ *plane, dst->planes[p],
      { size, params->left % size, cuv_grid_span (plane->grid_x), plane->width },
      { size, params->top % size, cuv_grid_span (plane->grid_y), plane->height } };
    if (!executor->on_gpu)
      cuv_bands_run (executor,
          &(CuvBands){ pixelate_band, &jobs[p], cuv_block_count (&jobs[p].y),
              (double) CUV_WORK_OF_DOUBLE * count * size, 2 * sizeof (double) * count });
  }
  if (executor->on_gpu)
    cuv_pixelate_gpu (executor, jobs, src);
}
