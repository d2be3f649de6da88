#include "elements/run/view.h"

#include "kernels/core/copy.h"

static gboolean
is_plain (const CuvView *view, const CuvPlane *plane, const CuvExecutor *executor)
{
  return cuv_plane_is_plain (plane, executor->on_gpu) &&
      (!executor->on_gpu ||
          cuv_plane_row (plane, plane->height - 1) + cuv_plane_padded_bytes (plane) <= view->end);
}

CuvImage
cuv_view_read (const CuvView *view, CuvExecutor *executor, int n_planes)
{
  CuvImage plain = view->image, moved;

  plain.n_planes = n_planes;
  moved.n_planes = 0;
  for (CuvPlane *plane = plain.planes; plane < plain.planes + n_planes; plane++)
    if (!is_plain (view, plane, executor) && cuv_scratch_plane (executor, plane))
      moved.planes[moved.n_planes++] = *plane;
  if (moved.n_planes > 0)
    cuv_note (executor, CUV_NOTE_STAGING_COPY,
        "an input's samples are packed or byte-swapped, or its rows are not aligned and padded");
  cuv_copy (executor, &view->image, &moved);
  return plain;
}

/* Kernels may write into a row's padding, which the caller may not allow. */
static gboolean
serves_as (
    const CuvView *view, const CuvPlane *own, const CuvPlane *wanted, const CuvExecutor *executor)
{
  return cuv_planes_hold_the_same (own, wanted) && is_plain (view, own, executor) &&
      (!view->keeps_padding || cuv_plane_row_bytes (own) == cuv_plane_padded_bytes (own));
}

CuvImage
cuv_view_canvas (const CuvView *view, CuvExecutor *executor, const CuvImage *shape)
{
  CuvImage canvas = *shape;

  for (int p = 0; p < canvas.n_planes; p++) {
    if (serves_as (view, &view->image.planes[p], &canvas.planes[p], executor))
      canvas.planes[p] = view->image.planes[p];
    else
      cuv_scratch_plane (executor, &canvas.planes[p]);
  }
  return canvas;
}

void
cuv_view_commit (const CuvView *view, CuvExecutor *executor, const CuvImage *canvas)
{
  CuvImage missing = view->image;

  missing.n_planes = 0;
  for (int p = 0; p < view->image.n_planes; p++)
    if (canvas->planes[p].data != view->image.planes[p].data)
      missing.planes[missing.n_planes++] = view->image.planes[p];
  if (missing.n_planes > 0)
    cuv_note (executor, CUV_NOTE_STAGING_COPY,
        "the output's samples are packed, reordered or byte-swapped, or its rows are not padded");
  cuv_copy (executor, canvas, &missing);
}
