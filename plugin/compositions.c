#include "plugin/compositions.h"

static GstBuffer *
pixels_of (GstVideoOverlayRectangle *rectangle)
{
  return gst_video_overlay_rectangle_get_pixels_unscaled_raw (rectangle,
      gst_video_overlay_rectangle_get_flags (rectangle) |
          GST_VIDEO_OVERLAY_FORMAT_FLAG_GLOBAL_ALPHA);
}

/* A copy of a rectangle has another seqnum, but shares its pixels. */
static gboolean
are_alike (GstVideoOverlayRectangle *a, GstVideoOverlayRectangle *b)
{
  GstVideoOverlayRectangle *both[] = { a, b };
  struct {
    int x, y;
    guint width, height;
  } at[2];

  for (int i = 0; i < 2; i++)
    gst_video_overlay_rectangle_get_render_rectangle (
        both[i], &at[i].x, &at[i].y, &at[i].width, &at[i].height);
  return memcmp (&at[0], &at[1], sizeof at[0]) == 0 && pixels_of (a) == pixels_of (b) &&
      gst_video_overlay_rectangle_get_global_alpha (a) ==
      gst_video_overlay_rectangle_get_global_alpha (b);
}

void
cuv_compositions_read (GstBuffer *buffer, GPtrArray *rectangles)
{
  const GType api = GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE;
  gpointer state = NULL;

  g_ptr_array_set_size (rectangles, 0);
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, api));) {
    GstVideoOverlayComposition *composition = ((GstVideoOverlayCompositionMeta *) meta)->overlay;
    const guint earlier = rectangles->len;

    for (guint i = 0; i < gst_video_overlay_composition_n_rectangles (composition); i++) {
      GstVideoOverlayRectangle *rectangle =
          gst_video_overlay_composition_get_rectangle (composition, i);
      gboolean repeated = FALSE;

      for (guint k = 0; !repeated && k < earlier; k++)
        repeated = are_alike (rectangles->pdata[k], rectangle);
      if (!repeated)
        g_ptr_array_add (rectangles, rectangle);
    }
  }
}

static gboolean
drop_if_composition (GstBuffer *buffer, GstMeta **meta, gpointer unused)
{
  if ((*meta)->info->api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE)
    *meta = NULL;
  return TRUE;
}

void
cuv_compositions_drop (GstBuffer **buffer)
{
  if (!gst_buffer_get_video_overlay_composition_meta (*buffer))
    return;
  *buffer = gst_buffer_make_writable (*buffer);
  gst_buffer_foreach_meta (*buffer, drop_if_composition, NULL);
}
