#include "elements/run/fields.h"

#include "kernels/core/copy.h"

static CuvImage
image_of (CuvPlane plane)
{
  return (CuvImage){ .n_planes = 1, .planes = { plane } };
}

/* Every second row of @plane. With 4:2:0 chroma of an odd height, the bottom field has a row too
 * few for its luma. */
static CuvPlane
rows_of (CuvPlane plane, CuvField field)
{
  const int first = field == CUV_BOTTOM_FIELD;

  plane.data += first * plane.stride;
  plane.stride *= 2;
  plane.height = cuv_ceil_div (plane.height - first, 2);
  return plane;
}

/* Planes that lack a row are replaced by scratch memory that has it. */
static CuvImage
field_of (CuvExecutor *executor, const CuvImage *frame, CuvField field)
{
  const int height = rows_of (frame->planes[0], field).height;
  CuvImage image = *frame;

  for (CuvPlane *plane = image.planes; plane < image.planes + image.n_planes; plane++) {
    const int needed = cuv_ceil_div (height, cuv_grid_span (plane->grid_y));

    *plane = rows_of (*plane, field);
    if (plane->height < needed) {
      plane->height = needed;
      cuv_scratch_plane (executor, plane);
    }
  }
  return image;
}

/* Copies @rows rows, which may be none. */
static void
copy_rows (CuvExecutor *executor, const CuvPlane *from, int from_row, const CuvPlane *to,
    int to_row, int rows)
{
  CuvImage src = image_of (*from), dst = image_of (*to);

  src.planes[0].data += from_row * from->stride;
  dst.planes[0].data += to_row * to->stride;
  src.planes[0].height = dst.planes[0].height = rows;
  if (rows > 0)
    cuv_copy (executor, &src, &dst);
}

/* The missing row repeats the field's last, or the other field's if it has none. */
static CuvImage
read_field (CuvExecutor *executor, const CuvImage *frame, CuvField field)
{
  const CuvImage image = field_of (executor, frame, field);

  for (int p = 0; p < image.n_planes; p++) {
    const CuvPlane *whole = &frame->planes[p], own = rows_of (*whole, field);

    if (own.height == image.planes[p].height)
      continue;
    copy_rows (executor, &own, 0, &image.planes[p], 0, own.height);
    copy_rows (executor, whole, MAX (whole->height - 2, 0), &image.planes[p], own.height, 1);
  }
  return image;
}

static void
write_field (CuvExecutor *executor, const CuvImage *image, const CuvImage *frame, CuvField field)
{
  for (int p = 0; p < image->n_planes; p++) {
    const CuvPlane own = rows_of (frame->planes[p], field);

    if (own.height < image->planes[p].height)
      copy_rows (executor, &image->planes[p], 0, &own, 0, own.height);
  }
}

void
cuv_fields_process (
    const CuvElement *element, gconstpointer settings, const CuvWork *work, gboolean swaps)
{
  CuvExecutor *executor = work->executor;
  const int mark = cuv_scratch_mark (executor);

  for (CuvField field = CUV_TOP_FIELD; field <= CUV_BOTTOM_FIELD; field++) {
    CuvWork half = *work;

    half.out_field = field;
    half.in_field = swaps ? CUV_TOP_FIELD + CUV_BOTTOM_FIELD - field : field;
    half.in = read_field (executor, &work->in, half.in_field);
    half.out = field_of (executor, &work->out, field);
    if (cuv_executor_failure (executor))
      return;
    element->process (settings, &half);
    write_field (executor, &half.out, &work->out, field);
    cuv_scratch_rewind (executor, mark);
  }
}
