#include "plugin/compositions.h"

void
cuv_compositions_read (GstBuffer *buffer, GPtrArray *rectangles)
{
  const GType api = GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE;
  gpointer state = NULL;

  g_ptr_array_set_size (rectangles, 0);
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, api));) {
    GstVideoOverlayComposition *composition = ((GstVideoOverlayCompositionMeta *) meta)->overlay;

    for (guint i = 0; i < gst_video_overlay_composition_n_rectangles (composition); i++)
      g_ptr_array_add (rectangles, gst_video_overlay_composition_get_rectangle (composition, i));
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
