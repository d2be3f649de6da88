#include "plugin/side/operand.h"

#include "kernels/point/recast.h"

static int
colors_in (const CuvFormat *format, gboolean fourth_is_alpha)
{
  return format->channels -
      (cuv_format_has_alpha (format) || (fourth_is_alpha && format->channels == CUV_ALPHA + 1));
}

/* Returns the element that would make them agree, or NULL if they do. */
static const char *
find_remedy (const CuvFormat *side, const CuvFormat *main, gboolean fourth_is_alpha)
{
  const CuvImage a = cuv_format_shape (side), b = cuv_format_shape (main);
  const CuvPlane *last_a = &a.planes[a.n_planes - 1], *last_b = &b.planes[b.n_planes - 1];

  if (side->width != main->width || side->height != main->height)
    return "cudaresize";
  if (cuv_format_is_yuv (side) != cuv_format_is_yuv (main) ||
      (side->channels != main->channels &&
          colors_in (side, fourth_is_alpha) != colors_in (main, fourth_is_alpha)) ||
      cuv_grid_span (last_a->grid_x) != cuv_grid_span (last_b->grid_x) ||
      cuv_grid_span (last_a->grid_y) != cuv_grid_span (last_b->grid_y))
    return "cudacvtcolor";
  if (side->depth != main->depth || last_a->type.bits != last_b->type.bits)
    return cuv_format_is_matrix (side) || cuv_format_is_matrix (main) ? "cudaconvertto" :
                                                                        "cudacvtcolor";
  return NULL;
}

gboolean
cuv_operand_check (const char *name, const CuvFormat *side, const CuvFormat *main,
    gboolean fourth_is_alpha, GError **error)
{
  const char *remedy = find_remedy (side, main, fourth_is_alpha);

  if (!remedy)
    return TRUE;

  g_autofree char *theirs = cuv_format_describe (side), *ours = cuv_format_describe (main);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "the \"%s\" pad has %s, but \"sink\" has %s; insert %s before one of them", name, theirs,
      ours, remedy);
  return FALSE;
}

CuvImage
cuv_operand_read (const CuvFrame *frame, CuvExecutor *executor, const CuvImage *like)
{
  const gboolean luma_only = like->channels == 1;
  const CuvImage own = cuv_frame_read (frame, executor, luma_only ? 1 : frame->image.n_planes);
  CuvImage shape = *like;

  gboolean alike = own.n_planes == like->n_planes;
  for (int p = 0; alike && p < own.n_planes; p++) {
    alike = cuv_planes_hold_the_same (&own.planes[p], &like->planes[p]) &&
        own.planes[p].type.shift == like->planes[p].type.shift;
    shape.planes[p] = own.planes[p];
  }
  if (alike)
    return shape;

  shape = *like;
  if (cuv_scratch_image (executor, &shape))
    cuv_recast (executor, NULL, &own, &shape);
  return shape;
}

gboolean
cuv_operand_is_coded_otherwise (const CuvFormat *side, const CuvFormat *main)
{
  const CuvColorModel a = cuv_format_color_model (side), b = cuv_format_color_model (main);

  return !cuv_format_is_matrix (side) && !cuv_format_is_matrix (main) &&
      (a.limited_range != b.limited_range || a.kr != b.kr || a.kb != b.kb);
}

void
cuv_operand_recode (
    CuvImage *operand, CuvExecutor *executor, const CuvFormat *side, const CuvFormat *main)
{
  const CuvConvertParams params = { cuv_format_color_model (side), cuv_format_color_model (main) };
  const CuvImage given = *operand;

  if (cuv_scratch_image (executor, operand))
    cuv_convert (executor, &params, &given, operand);
}
