#include "kernels/core/copy.h"

#include "kernels/core/bands.h"
#include "kernels/core/packing.h"

#include <string.h>

static CuvCopyRun
run_between (const CuvPlane *src, const CuvPlane *dst)
{
  return (CuvCopyRun){
    .src = src->data,
    .dst = dst->data,
    .src_stride = src->stride,
    .dst_stride = dst->stride,
    .src_step = src->step,
    .dst_step = dst->step,
    .count = dst->width,
    .rows = dst->height,
    .item_bytes = cuv_plane_pixel_bytes (dst),
    .byte_flip = src->type.swapped != dst->type.swapped,
  };
}

static const CuvPlane *
find_twin (const CuvImage *image, const CuvPlane *plane)
{
  for (const CuvPlane *twin = image->planes; twin < image->planes + image->n_planes; twin++)
    if (cuv_planes_hold_the_same (twin, plane))
      return twin;
  return NULL;
}

/* Inlined with a constant @bytes, each item is one move. */
CUV_INLINE void
copy_items (const CuvCopyRun *run, int bytes, int y)
{
  const uint8_t *from = run->src + y * run->src_stride;
  uint8_t *to = run->dst + y * run->dst_stride;

#pragma GCC unroll 8
  for (ptrdiff_t x = 0; x < run->count; x++)
    memcpy (to + x * run->dst_step, from + x * run->src_step, bytes);
}

static void
copy_band (const void *data, const CuvBand *band)
{
  const CuvCopyRun run = *(const CuvCopyRun *) data;

  for (int y = band->first; y < band->end; y++) {
    if (cuv_copy_run_is_solid (&run)) {
      memcpy (run.dst + y * run.dst_stride, run.src + y * run.src_stride,
          (size_t) run.count * run.item_bytes);
    } else if (run.item_bytes == 1) {
      copy_items (&run, 1, y);
    } else if (run.item_bytes == 2 && !run.byte_flip) {
      copy_items (&run, 2, y);
    } else {
      for (int x = 0; x < run.count; x++)
        cuv_copy_item (&run, x, y);
    }
  }
}

static void
copy_run_cpu (CuvExecutor *executor, const CuvCopyRun *run)
{
  const int item_work = cuv_copy_run_is_solid (run) ? run->item_bytes : CUV_WORK_OF_SCALAR;

  cuv_bands_run (executor, &(CuvBands){ copy_band, run, run->rows, run->count * item_work });
}

void
cuv_copy (CuvExecutor *executor, const CuvImage *src, const CuvImage *dst)
{
  CuvCopyRun runs[CUV_MAX_CHANNELS];
  int n_runs = 0;

  if (cuv_executor_failure (executor) || dst->n_planes == 0)
    return;
  if (src->planes[0].packing.kind || dst->planes[0].packing.kind) {
    cuv_repack (executor, src, dst);
    return;
  }

  for (const CuvPlane *plane = dst->planes; plane < dst->planes + dst->n_planes; plane++) {
    const CuvPlane *twin = find_twin (src, plane);

    if (twin) {
      runs[n_runs++] = run_between (twin, plane);
      continue;
    }
    for (int slot = 0; slot < plane->slots; slot++) {
      if (plane->channel[slot] == CUV_PADDING)
        continue;
      const CuvPlane from = cuv_image_channel (src, plane->channel[slot]);
      const CuvPlane to = cuv_image_channel (dst, plane->channel[slot]);
      runs[n_runs++] = run_between (&from, &to);
    }
  }

  if (executor->on_gpu) {
    cuv_copy_gpu (executor, runs, n_runs);
  } else {
    for (int i = 0; i < n_runs; i++)
      copy_run_cpu (executor, &runs[i]);
  }
}
