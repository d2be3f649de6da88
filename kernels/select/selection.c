#include "kernels/select/selection.h"

#include "kernels/core/bands.h"

#include <string.h>

/* Of a region's corner, so that its rows stay aligned in a plane of half the size. */
enum { REGION_COLUMNS = 2 * CUV_ROW_ALIGNMENT, REGION_ROWS = 2 };

typedef struct {
  const CuvPainting *job;
  int index;
  CuvRect bounds;
} PaintedBox;

/* A band counts rows from the top of the box's bounds. */
static void
paint_band (const void *data, const CuvBand *band)
{
  const PaintedBox *box = data;
  const CuvPainting *job = box->job;

  for (int y = box->bounds.y + band->first; y < box->bounds.y + band->end; y++) {
    const CuvRect row = cuv_paint_row (job, box->index, y);

    if (!job->selection.mask.n_channels)
      memset (cuv_plane_row (&job->weights, y) + row.x, job->selection.invert ? 0 : UINT8_MAX,
          row.width);
    for (int x = row.x; job->selection.mask.n_channels && x < row.x + row.width; x++)
      cuv_paint_at (job, x, y);
  }
}

static void
paint (CuvExecutor *executor, CuvPainting *job)
{
  const int pixel_work = job->selection.mask.n_channels ? CUV_WORK_OF_SCALAR : 1;

  if (job->n_boxes > 0 && executor->on_gpu)
    cuv_paint_gpu (executor, job);
  for (int i = 0; !executor->on_gpu && i < job->n_boxes; i++) {
    const PaintedBox box = { job, i, cuv_paint_bounds (job, i) };

    cuv_bands_run (executor,
        &(CuvBands){ paint_band, &box, box.bounds.height, box.bounds.width * pixel_work });
  }
  job->n_boxes = 0;
}

static void
clear_band (const void *data, const CuvBand *band)
{
  const CuvPainting *job = data;

  memset (cuv_plane_row (&job->weights, band->first), job->selection.invert ? UINT8_MAX : 0,
      job->weights.stride * (band->end - band->first));
}

static void
paint_boxes (CuvExecutor *executor, CuvPainting *job, CuvRect region)
{
  const CuvSelection *selection = &job->selection;
  const size_t size = job->weights.stride * job->weights.height;
  const int outside = selection->invert ? UINT8_MAX : 0;

  if (executor->on_gpu)
    cuv_check (executor, cudaMemsetAsync (job->weights.data, outside, size, executor->stream),
        "clear a selection");
  else
    cuv_bands_run (
        executor, &(CuvBands){ clear_band, job, job->weights.height, job->weights.width });

  for (int i = 0; i < selection->n_boxes; i++) {
    const CuvRect box = selection->boxes[i];

    if (cuv_rect_intersect (box, region).width > 0)
      job->boxes[job->n_boxes++] =
          (CuvRect){ box.x - region.x, box.y - region.y, box.width, box.height };
    if (job->n_boxes == CUV_PAINT_BOXES)
      paint (executor, job);
  }
}

static void
subsample_band (const void *data, const CuvBand *band)
{
  const CuvWeights job = *(const CuvWeights *) data;

  for (int y = band->first; y < band->end; y++)
    for (int x = 0; x < job.planes[1].width; x++)
      cuv_subsample_weight_at (&job, x, y);
}

static void
subsample (CuvExecutor *executor, CuvWeights *weights, const CuvPlane *chroma)
{
  CuvPlane *plane = &weights->planes[1];

  *plane = cuv_plane_shape (chroma->width, chroma->height, 1, CUV_U8);
  plane->grid_y = chroma->grid_y;
  if (!cuv_scratch_plane (executor, plane))
    return;
  if (executor->on_gpu)
    cuv_subsample_weights_gpu (executor, weights);
  else
    cuv_bands_run (executor,
        &(CuvBands){ subsample_band, weights, plane->height, plane->width * CUV_WORK_OF_SCALAR });
}

CuvWeights
cuv_selection_weigh (
    CuvExecutor *executor, const CuvSelection *selection, CuvRect region, const CuvImage *shape)
{
  const CuvPlane *chroma = cuv_image_chroma (shape);
  CuvWeights weights = { { cuv_plane_shape (region.width, region.height, 1, CUV_U8) } };

  if (!cuv_scratch_plane (executor, &weights.planes[0]))
    return weights;

  CuvPainting job = { *selection, weights.planes[0], region.x, region.y };
  job.selection.ellipses &= selection->has_boxes;
  if (selection->has_boxes)
    paint_boxes (executor, &job, region);
  else
    job.boxes[job.n_boxes++] = (CuvRect){ 0, 0, region.width, region.height };
  paint (executor, &job);
  if (chroma->grid_x != CUV_GRID_FULL)
    subsample (executor, &weights, chroma);
  return weights;
}

static CuvRect
enclose (CuvRect a, CuvRect b)
{
  const int x = cuv_min (a.x, b.x), y = cuv_min (a.y, b.y);

  return (CuvRect){ x, y, cuv_max (a.x + a.width, b.x + b.width) - x,
    cuv_max (a.y + a.height, b.y + b.height) - y };
}

static CuvRect
grow (CuvRect box, int margin, CuvRect frame)
{
  const int x = cuv_max (box.x - margin, 0) / REGION_COLUMNS * REGION_COLUMNS,
            y = cuv_max (box.y - margin, 0) / REGION_ROWS * REGION_ROWS;

  return cuv_rect_intersect (frame,
      (CuvRect){ x, y, cuv_round_up (box.x + box.width + margin - x, REGION_COLUMNS),
          cuv_round_up (box.y + box.height + margin - y, REGION_ROWS) });
}

int
cuv_selection_regions (const CuvSelection *selection, int reach, CuvRect regions[CUV_MAX_REGIONS])
{
  const CuvRect frame = { 0, 0, selection->width, selection->height };
  int count = 0;

  if (!selection->has_boxes || selection->invert) {
    regions[0] = frame;
    return 1;
  }

  for (int b = 0; b < selection->n_boxes; b++) {
    /* Chroma rounds both the box and the reach outwards. */
    CuvRect region = grow (selection->boxes[b], cuv_min (reach, CUV_MAX_SIZE) + 2, frame);

    for (int i = 0; i < count; i++) {
      if (cuv_rect_intersect (region, regions[i]).width > 0 || i == CUV_MAX_REGIONS - 1) {
        region = enclose (region, regions[i]);
        regions[i] = regions[--count];
        i = -1;
      }
    }
    regions[count++] = region;
  }
  return count;
}
