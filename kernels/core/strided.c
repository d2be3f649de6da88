#include "kernels/core/strided.h"

#include "kernels/core/bands.h"

bool
cuv_strided_as_image (const CuvStrided *src, CuvImage *image)
{
  const CuvPlane *first = image->planes;
  const int row = cuv_plane_row_bytes (first);

  if (src->type != CUV_STRIDED_SAME ||
      (first->slots > 1 && src->channel_step != cuv_depth_size (first->type.depth)) ||
      (first->width > 1 && src->x_step != first->step) || (first->height > 1 && src->y_step < row))
    return false;
  for (int p = 0; p < image->n_planes; p++) {
    image->planes[p].data = (uint8_t *) src->data + p * src->channel_step;
    image->planes[p].stride = first->height > 1 ? src->y_step : row;
  }
  return true;
}

static void
read_band (const void *data, const CuvBand *band)
{
  const CuvStridedJob job = *(const CuvStridedJob *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.dst.width; x++)
      cuv_strided_read_pixel (&job, x, y);
}

void
cuv_strided_read (CuvExecutor *executor, const CuvStrided *src, const CuvImage *dst)
{
  for (int p = 0; p < dst->n_planes; p++) {
    CuvStridedJob job = { *src, dst->planes[p] };

    job.src.data += p * src->channel_step;
    if (executor->on_gpu)
      cuv_strided_read_gpu (executor, &job);
    else
      cuv_bands_run (executor,
          &(CuvBands){ read_band, &job, job.dst.height,
              job.dst.width * job.dst.slots * CUV_WORK_OF_DOUBLE });
  }
}
