#include "elements/video/overlay_rectangles.h"

#include "elements/video/overlay_picture.h"
#include "kernels/core/copy.h"

typedef struct {
  CuvOverlayPicture picture; /* its serial is 0 if this entry is free */
  CuvBlock pixels;
  CuvOverlayCache cache;
} Kept;

static guint64
serial_of (GstVideoOverlayRectangle *rectangle)
{
  return (guint64) gst_video_overlay_rectangle_get_seqnum (rectangle) + 1;
}

/* A rectangle has no colorimetry. GStreamer takes AYUV to have the matrix of a YUV frame. */
static CuvColorModel
model_of (gboolean yuv, const CuvFormat *frame)
{
  CuvColorModel model = cuv_format_color_model (frame);

  if (!yuv)
    return (CuvColorModel){ CUV_FAMILY_RGB };
  if (model.family != CUV_FAMILY_YUV || cuv_format_is_hdr (frame))
    gst_video_color_matrix_get_Kr_Kb (GST_VIDEO_COLOR_MATRIX_BT709, &model.kr, &model.kb);
  return (CuvColorModel){ CUV_FAMILY_YUV, true, model.kr, model.kb };
}

static void
copy_from_host (CuvExecutor *executor, const CuvImage *host, const CuvImage *image)
{
  const CuvPlane *from = host->planes, *to = image->planes;

  cuv_note (executor, CUV_NOTE_TRANSFER, "a new rectangle of an overlay composition is taken in");
  /* A copy from pageable memory has read its source by the time it returns. */
  if (executor->on_gpu)
    cuv_check (executor,
        cudaMemcpy2DAsync (to->data, to->stride, from->data, from->stride,
            cuv_plane_row_bytes (from), from->height, cudaMemcpyHostToDevice, executor->stream),
        "upload an overlay");
  else
    cuv_copy (executor, host, image);
}

/* A copy from pinned memory is only queued, and the rectangle may be freed before it is made. */
static void
wait_if_pinned (CuvExecutor *executor, const void *data)
{
  struct cudaPointerAttributes attributes;

  if (executor->on_gpu &&
      cuv_check (executor, cudaPointerGetAttributes (&attributes, data), "upload an overlay") &&
      attributes.type != cudaMemoryTypeUnregistered)
    cuv_executor_wait_because (executor, "a rectangle's pixels are in pinned memory");
}

static gboolean
holds_a_picture (const GstVideoMeta *meta, gsize size)
{
  return MIN (meta->width, meta->height) >= 1 && MAX (meta->width, meta->height) <= CUV_MAX_SIZE &&
      meta->stride[0] >= 4 * (int) meta->width && meta->offset[0] <= size &&
      (gsize) meta->stride[0] * (meta->height - 1) + 4 * (gsize) meta->width <=
      size - meta->offset[0];
}

static gboolean
take_in (Kept *kept, GstVideoOverlayRectangle *rectangle, const CuvWork *work)
{
  /* With these flags, GStreamer gives the pixels as they are. */
  const GstVideoOverlayFormatFlags flags = gst_video_overlay_rectangle_get_flags (rectangle);
  GstBuffer *buffer = gst_video_overlay_rectangle_get_pixels_unscaled_raw (
      rectangle, flags | GST_VIDEO_OVERLAY_FORMAT_FLAG_GLOBAL_ALPHA);
  const GstVideoMeta *meta = buffer ? gst_buffer_get_video_meta (buffer) : NULL;
  GstMapInfo map;

  if (!meta || !holds_a_picture (meta, gst_buffer_get_size (buffer)) ||
      !gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    g_set_error (work->error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected each rectangle of an overlay composition to have at most %dx%d pixels, in a "
        "readable buffer that fits its video meta",
        CUV_MAX_SIZE, CUV_MAX_SIZE);
    return FALSE;
  }

  const GstVideoFormatInfo *info = gst_video_format_get_info (meta->format);
  CuvImage host = { 1, 4, true,
    { cuv_plane_shape ((int) meta->width, (int) meta->height, 4, CUV_U8) } };
  host.planes[0].data = map.data + meta->offset[0];
  host.planes[0].stride = meta->stride[0];
  for (int c = 0; c < 4; c++)
    host.planes[0].channel[info->poffset[c]] = (int8_t) c;

  CuvLayer layer = { host, model_of (GST_VIDEO_FORMAT_INFO_IS_YUV (info), work->in_format),
    (flags & GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA) != 0 };
  if (cuv_block_image (work->executor, &kept->pixels, &layer.image)) {
    copy_from_host (work->executor, &host, &layer.image);
    wait_if_pinned (work->executor, map.data);
    kept->picture = (CuvOverlayPicture){ layer, .serial = serial_of (rectangle) };
  }
  gst_buffer_unmap (buffer, &map);
  return kept->picture.serial != 0;
}

static Kept *
find (GArray *all, guint64 serial)
{
  for (guint i = 0; i < all->len; i++)
    if (g_array_index (all, Kept, i).picture.serial == serial)
      return &g_array_index (all, Kept, i);
  return NULL;
}

/* Marks as free each entry whose rectangle is not among @rectangles. The entry keeps its memory for
 * the next new rectangle. */
static void
free_those_gone (GArray *all, const GPtrArray *rectangles)
{
  for (guint i = 0; i < all->len; i++) {
    guint64 *serial = &g_array_index (all, Kept, i).picture.serial;
    gboolean stays = FALSE;

    for (guint r = 0; !stays && r < rectangles->len; r++)
      stays = serial_of (rectangles->pdata[r]) == *serial;
    *serial = stays ? *serial : 0;
  }
}

static gboolean
draw (GArray *all, GstVideoOverlayRectangle *rectangle, const CuvWork *work)
{
  const float opacity = gst_video_overlay_rectangle_get_global_alpha (rectangle);
  guint width, height;
  CuvRect place;

  gst_video_overlay_rectangle_get_render_rectangle (rectangle, &place.x, &place.y, &width, &height);
  place.width = (int) MIN (width, G_MAXINT);
  place.height = (int) MIN (height, G_MAXINT);
  if (!cuv_overlay_is_visible (place, opacity, work->in_format))
    return TRUE;

  Kept *kept = find (all, serial_of (rectangle));
  if (!kept) {
    if (!find (all, 0))
      g_array_set_size (all, all->len + 1);
    kept = find (all, 0);
    if (!take_in (kept, rectangle, work))
      return FALSE;
  }
  kept->picture.place = place;
  kept->picture.opacity = opacity;
  return cuv_overlay_draw (&kept->picture, &kept->cache, work);
}

gboolean
cuv_overlay_rectangles_draw (CuvOverlayRectangles *self, const CuvWork *work)
{
  if (!work->rectangles)
    return TRUE;
  if (!self->kept)
    self->kept = g_array_new (FALSE, TRUE, sizeof (Kept));
  free_those_gone (self->kept, work->rectangles);
  for (guint i = 0; i < work->rectangles->len; i++)
    if (!draw (self->kept, work->rectangles->pdata[i], work))
      return FALSE;
  return TRUE;
}

void
cuv_overlay_rectangles_clear (CuvOverlayRectangles *self, CuvExecutor *executor)
{
  for (guint i = 0; self->kept && i < self->kept->len; i++) {
    Kept *kept = &g_array_index (self->kept, Kept, i);

    cuv_blocks_clear (executor, &kept->pixels, 1);
    cuv_overlay_cache_clear (&kept->cache, executor);
  }
  g_clear_pointer (&self->kept, g_array_unref);
}
