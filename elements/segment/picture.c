#include "elements/segment/picture.h"

#include "elements/core/colorspace.h"

/* With nothing given, a frame's side over the margin that is taken for background. */
enum { MARGINS = 10 };

gboolean
cuv_check_picture (const CuvFormat *format, GError **error)
{
  if (cuv_format_check_picture (format, NULL))
    return TRUE;

  g_autofree char *given = cuv_format_describe (format);
  return cuv_bad_property (error, "mode",
      "expected \"network\", or else video or a grey, RGB or RGBA matrix of u8, u16 or f32, not %s",
      given);
}

CuvCut
cuv_cut_picture (const CuvWork *work, const CuvSegmentParams *params)
{
  const int width = work->in_format->width, height = work->in_format->height;
  const gboolean as_alpha = work->out.has_alpha;
  const CuvFormat rgba = cuv_format_as_video (work->in_format, GST_VIDEO_FORMAT_RGBA);
  const CuvConvertParams colors = { cuv_format_color_model (work->in_format), { CUV_FAMILY_RGB } };
  const CuvRect middle = { width / MARGINS, height / MARGINS, width - width / MARGINS * 2,
    height - height / MARGINS * 2 };
  CuvImage picture = as_alpha ? work->out : cuv_format_shape (&rgba);
  CuvPlane mask = as_alpha ? cuv_plane_shape (width, height, 1, CUV_U8) : work->out.planes[0];
  CuvSelection given = *work->selection;

  if (!given.has_boxes && !given.mask.n_channels)
    given = (CuvSelection){ width, height, .has_boxes = true, .boxes = &middle, .n_boxes = 1 };
  if (!cuv_scratch_plane (work->executor, as_alpha ? &mask : picture.planes))
    return (CuvCut){ 0 };
  cuv_convert (work->executor, &colors, &work->in, &picture);

  const CuvCut cut =
      cuv_segment (work->executor, params, work->state, picture.planes, &given, &mask);
  if (as_alpha) {
    const CuvPlane alpha = cuv_image_channel (&picture, CUV_ALPHA);

    mask.channel[0] = alpha.channel[0];
    cuv_copy_plane (work->executor, &mask, &alpha);
  }
  return cut;
}
