#include "elements/run/operand.h"

#include "kernels/point/recast.h"

static int
colors_in (const CuvFormat *format, gboolean fourth_is_alpha)
{
  return format->channels -
      (cuv_format_has_alpha (format) || (fourth_is_alpha && format->channels == CUV_ALPHA + 1));
}

/* Returns the name of the element that would make @side agree with @main, or NULL if it does. */
static const char *
find_remedy (const CuvFormat *side, const CuvFormat *main, gboolean fourth_is_alpha)
{
  const CuvImage a = cuv_format_shape (side), b = cuv_format_shape (main);
  const CuvPlane *chroma_a = cuv_image_chroma (&a), *chroma_b = cuv_image_chroma (&b);

  if (side->width != main->width || side->height != main->height)
    return "cudaresize";
  if (cuv_format_is_yuv (side) != cuv_format_is_yuv (main) ||
      (side->channels != main->channels &&
          colors_in (side, fourth_is_alpha) != colors_in (main, fourth_is_alpha)) ||
      cuv_grid_span (chroma_a->grid_x) != cuv_grid_span (chroma_b->grid_x) ||
      cuv_grid_span (chroma_a->grid_y) != cuv_grid_span (chroma_b->grid_y))
    return "cudacvtcolor";
  if (side->depth != main->depth || chroma_a->type.bits != chroma_b->type.bits)
    return cuv_format_is_matrix (side) || cuv_format_is_matrix (main) ? "cudaconvertto" :
                                                                        "cudacvtcolor";
  return NULL;
}

static gboolean
check (const char *name, const CuvFormat *side, const CuvFormat *main, gboolean fourth_is_alpha,
    GError **error)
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

static CuvImage
lay_out (const CuvView *side, CuvExecutor *executor, const CuvImage *like)
{
  const gboolean luma_only = like->channels == 1;
  const CuvImage own = cuv_view_read (side, executor, luma_only ? 1 : side->image.n_planes);
  CuvImage shape = *like;

  gboolean alike = own.n_planes == like->n_planes;
  for (int p = 0; alike && p < own.n_planes; p++) {
    alike = cuv_planes_hold_the_same (&own.planes[p], &like->planes[p]) &&
        own.planes[p].type.shift == like->planes[p].type.shift;
    shape.planes[p] = own.planes[p];
  }
  if (alike)
    return shape;

  cuv_note (
      executor, CUV_NOTE_STAGING_COPY, "a side's channels are laid out otherwise than the input's");
  shape = *like;
  if (cuv_scratch_image (executor, &shape))
    cuv_recast (executor, NULL, &own, &shape);
  return shape;
}

/* Whether the same colour has other code values in the two formats. */
static gboolean
is_coded_otherwise (const CuvFormat *side, const CuvFormat *main)
{
  const CuvColorModel a = cuv_format_color_model (side), b = cuv_format_color_model (main);

  return !cuv_format_is_matrix (side) && !cuv_format_is_matrix (main) &&
      (a.limited_range != b.limited_range || a.kr != b.kr || a.kb != b.kb);
}

static void
recode (CuvImage *operand, CuvExecutor *executor, const CuvFormat *side, const CuvFormat *main)
{
  const CuvConvertParams params = { cuv_format_color_model (side), cuv_format_color_model (main) };
  const CuvImage given = *operand;

  if (cuv_scratch_image (executor, operand))
    cuv_convert (executor, &params, &given, operand);
}

gboolean
cuv_operand_read (
    const CuvPad *pad, const CuvView *side, const CuvWork *work, CuvImage *operand, GError **error)
{
  if (!check (
          pad->name, side->format, work->in_format, pad->reading == CUV_READ_AS_REFERENCE, error))
    return FALSE;

  *operand = lay_out (side, work->executor, &work->in);
  if (pad->reading == CUV_READ_AS_REFERENCE)
    cuv_image_drop_alpha (operand);
  if (!is_coded_otherwise (side->format, work->in_format))
    return TRUE;
  if (pad->reading == CUV_READ_AS_PICTURE) {
    recode (operand, work->executor, side->format, work->in_format);
    return TRUE;
  }

  g_autofree char *theirs = gst_video_colorimetry_to_string (&side->format->colorimetry),
                  *ours = gst_video_colorimetry_to_string (&work->in_format->colorimetry);
  cuv_warn_once (work->warnings,
      "the \"%s\" pad has the colorimetry %s and \"sink\" has %s, whose range or matrix differs, "
      "but code values are taken as they are; insert cudacvtcolor with caps before one of them",
      pad->name, theirs, ours);
  return TRUE;
}
