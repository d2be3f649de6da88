#include "elements/video/overlay_picture.h"

#include "elements/core/colorspace.h"
#include "kernels/geometry/resize.h"

/* A layer of floats then takes 1 GiB. */
enum { LARGEST_SQUARE = 8192 };

/* The standard gamuts differ too little from BT.709's for anyone to convert between them. */
static GstVideoColorPrimaries
gamut_of (const GstVideoColorimetry *colorimetry)
{
  switch (colorimetry->primaries) {
  case GST_VIDEO_COLOR_PRIMARIES_BT2020:
  case GST_VIDEO_COLOR_PRIMARIES_ADOBERGB:
  case GST_VIDEO_COLOR_PRIMARIES_SMPTERP431:
  case GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432:
    return colorimetry->primaries;
  default:
    return GST_VIDEO_COLOR_PRIMARIES_BT709;
  }
}

static CuvLayerCurve
curve_of (const GstVideoColorimetry *colorimetry)
{
  return colorimetry->transfer == GST_VIDEO_TRANSFER_SMPTE2084 ? CUV_CURVE_PQ :
      colorimetry->transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 ? CUV_CURVE_HLG :
                                                                 CUV_CURVE_SDR;
}

/* The share of corner @c in the point @x, @y of the triangle of @gamut. */
static double
share_of (const GstVideoColorPrimariesInfo *gamut, int c, double x, double y)
{
  const double xs[] = { gamut->Rx, gamut->Gx, gamut->Bx },
               ys[] = { gamut->Ry, gamut->Gy, gamut->By };
  const int a = (c + 1) % 3, b = (c + 2) % 3;

  return ((xs[a] - x) * (ys[b] - y) - (xs[b] - x) * (ys[a] - y)) /
      ((xs[a] - xs[c]) * (ys[b] - ys[c]) - (xs[b] - xs[c]) * (ys[a] - ys[c]));
}

/* Between linear RGB of two gamuts, with white kept white. */
static CuvColorMatrix
gamut_matrix (GstVideoColorPrimaries from_name, GstVideoColorPrimaries to_name)
{
  const GstVideoColorPrimariesInfo *from = gst_video_color_primaries_get_info (from_name),
                                   *to = gst_video_color_primaries_get_info (to_name);
  const double xs[] = { from->Rx, from->Gx, from->Bx }, ys[] = { from->Ry, from->Gy, from->By };
  CuvColorMatrix matrix = { 0 };

  for (int c = 0; c < 3; c++)
    for (int k = 0; k < 3; k++)
      matrix.weight[c][k] = (float) (share_of (from, k, from->Wx, from->Wy) *
          share_of (to, c, xs[k], ys[k]) / share_of (to, c, from->Wx, from->Wy));
  return matrix;
}

static gboolean
has_other_light (const GstVideoColorimetry *from, const GstVideoColorimetry *to)
{
  return curve_of (from) != curve_of (to) || gamut_of (from) != gamut_of (to);
}

CuvLayerLook
cuv_overlay_look (const GstVideoColorimetry *from, const CuvFormat *frame)
{
  const GstVideoColorimetry *to = &frame->colorimetry;
  CuvLayerLook look = { .clips = !cuv_format_is_yuv (frame), .curve = curve_of (to) };

  look.relights = has_other_light (from, to) && curve_of (from) == CUV_CURVE_SDR;
  if (look.relights)
    look.gamut = gamut_matrix (gamut_of (from), gamut_of (to));
  return look;
}

static CuvLayerLook
look_for (const CuvOverlayPicture *picture, const CuvWork *work)
{
  const CuvLayerLook look = cuv_overlay_look (&picture->colorimetry, work->in_format);

  if (!look.relights && has_other_light (&picture->colorimetry, &work->in_format->colorimetry))
    cuv_warn_once (work->warnings,
        "the overlay is HDR and the main picture has another transfer or gamut, so the overlay's "
        "colours are wrong; insert cudatonemap before the \"overlay\" pad");
  return look;
}

static CuvRect
bounds_of (const CuvImage *image)
{
  return (CuvRect){ 0, 0, image->planes[0].width, image->planes[0].height };
}

/* Scales @from into @block, at the size of @place. */
static CuvLayer
scale (CuvExecutor *executor, const CuvLayer *from, CuvRect place, CuvBlock *block)
{
  CuvLayer to = *from;

  for (CuvPlane *plane = to.image.planes; plane < to.image.planes + to.image.n_planes; plane++) {
    plane->width = cuv_ceil_div (place.width, cuv_grid_span (plane->grid_x));
    plane->height = cuv_ceil_div (place.height, cuv_grid_span (plane->grid_y));
  }

  const CuvResizeParams params = { bounds_of (&from->image), bounds_of (&to.image),
    CUV_METHOD_BILINEAR, .antialias = true };
  cuv_note (executor, CUV_NOTE_STAGING_COPY, "an overlay is scaled");
  if (cuv_block_image (executor, block, &to.image))
    cuv_resize (executor, &params, &from->image, &to.image);
  return to;
}

static gboolean
fits (const CuvLayer *layer, CuvRect place)
{
  const CuvRect own = bounds_of (&layer->image);

  return own.width == place.width && own.height == place.height;
}

static CuvLayer
make_floats (CuvExecutor *executor, const CuvLayerLook *look, const CuvLayer *from, CuvRect place,
    CuvBlock *block)
{
  const CuvRect own = bounds_of (&from->image);
  const int mark = cuv_scratch_mark (executor);
  CuvLayer floats = cuv_layer_of_floats (own.width, own.height);

  cuv_note (executor, CUV_NOTE_STAGING_COPY, "an overlay is converted");
  if (fits (from, place) ? cuv_block_image (executor, block, &floats.image) :
                           cuv_scratch_image (executor, &floats.image))
    cuv_layer_prepare (executor, look, from, &floats);
  if (!fits (from, place))
    floats = scale (executor, &floats, place, block);
  cuv_scratch_rewind (executor, mark);
  return floats;
}

static gboolean
check_size (CuvRect size, GError **error)
{
  if (MAX (size.width, size.height) <= CUV_MAX_SIZE &&
      size.width * size.height <= LARGEST_SQUARE * LARGEST_SQUARE)
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected an overlay that is scaled or converted to have sides of at most %d and no more "
      "pixels than %dx%d, not %dx%d",
      CUV_MAX_SIZE, LARGEST_SQUARE, LARGEST_SQUARE, size.width, size.height);
  return FALSE;
}

gboolean
cuv_overlay_is_visible (CuvRect place, double opacity, const CuvFormat *frame)
{
  return opacity > 0 && place.width > 0 && place.height > 0 && place.x < frame->width &&
      place.y < frame->height && (gint64) place.x + place.width > 0 &&
      (gint64) place.y + place.height > 0;
}

gboolean
cuv_overlay_draw (const CuvOverlayPicture *picture, CuvOverlayCache *cache, const CuvWork *work)
{
  const CuvRect place = picture->place;
  const CuvLayerLook look = look_for (picture, work);
  const CuvBlendParams params = { place.x, place.y, picture->opacity,
    cuv_format_color_model (work->in_format), work->first_field != CUV_WHOLE_FRAME };
  const CuvLayer *layer = &picture->layer;
  const CuvImage frame = cuv_image_as_picture (work->out);

  if (!picture->serial || picture->serial != cache->serial || place.width != cache->width ||
      place.height != cache->height)
    *cache = (CuvOverlayCache){ picture->serial, place.width, place.height,
      .blocks = { cache->blocks[0], cache->blocks[1] } };
  if (!fits (layer, place) && !check_size (place, work->error))
    return FALSE;

  /* With no alpha to fringe, a picture is scaled in its own format, which is much smaller. */
  if (!fits (layer, place) && !layer->image.has_alpha &&
      !cuv_family_is_curved (layer->model.family)) {
    if (!cache->has_scaled)
      cache->scaled = scale (work->executor, layer, place, &cache->blocks[0]);
    cache->has_scaled = TRUE;
    layer = &cache->scaled;
  }
  if (!fits (layer, place) || look.relights || !cuv_blend_takes (&params, layer, &frame)) {
    if (!check_size (bounds_of (&layer->image), work->error))
      return FALSE;
    if (!cache->has_floats)
      cache->floats = make_floats (work->executor, &look, layer, place, &cache->blocks[1]);
    cache->has_floats = TRUE;
    layer = &cache->floats;
  }
  if (!cuv_executor_failure (work->executor))
    cuv_blend (work->executor, &params, layer, &frame);
  return TRUE;
}

void
cuv_overlay_cache_clear (CuvOverlayCache *cache, CuvExecutor *executor)
{
  cuv_blocks_clear (executor, cache->blocks, G_N_ELEMENTS (cache->blocks));
}
