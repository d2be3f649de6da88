#include "plugin/side/reference.h"

#include "kernels/core/copy.h"

static gboolean
same_samples (const CuvFormat *side, const CuvFormat *main)
{
  CuvImage a = cuv_format_shape (side), b = cuv_format_shape (main);

  cuv_image_drop_alpha (&a);
  cuv_image_drop_alpha (&b);

  const CuvPlane *last_a = &a.planes[a.n_planes - 1], *last_b = &b.planes[b.n_planes - 1];
  return cuv_format_is_yuv (side) == cuv_format_is_yuv (main) && a.channels == b.channels &&
      side->depth == main->depth && last_a->type.bits == last_b->type.bits &&
      cuv_grid_span (last_a->grid_x) == cuv_grid_span (last_b->grid_x) &&
      cuv_grid_span (last_a->grid_y) == cuv_grid_span (last_b->grid_y);
}

gboolean
cuv_reference_check (const char *name, const CuvFormat *side, const CuvFormat *main, GError **error)
{
  const gboolean same_size = side->width == main->width && side->height == main->height;

  if (same_size && same_samples (side, main))
    return TRUE;

  g_autofree char *theirs = cuv_format_describe (side), *ours = cuv_format_describe (main);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "the \"%s\" pad has %s, but \"sink\" has %s; insert %s before one of them", name, theirs,
      ours, same_size ? "cudacvtcolor" : "videoscale");
  return FALSE;
}

CuvImage
cuv_reference_read (const CuvFrame *frame, CuvExecutor *executor, const CuvImage *like)
{
  CuvImage own = frame->image, shape = *like;

  cuv_image_drop_alpha (&own);
  cuv_image_drop_alpha (&shape);

  gboolean alike = own.n_planes == shape.n_planes;
  for (int p = 0; alike && p < own.n_planes; p++)
    alike = cuv_planes_hold_the_same (&own.planes[p], &shape.planes[p]);
  if (alike) {
    own = cuv_frame_read (frame, executor, own.n_planes);
    cuv_image_drop_alpha (&own);
    return own;
  }

  /* A copy leaves P010's samples in the high bits. */
  for (int p = 0; p < shape.n_planes; p++)
    shape.planes[p].type = own.planes[0].type;
  if (cuv_scratch_image (executor, &shape))
    cuv_copy (executor, &own, &shape);
  return shape;
}
