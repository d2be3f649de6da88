#include "tests/elements/pair.h"

Pair
pair_new (const char *chain, const char *pad, gboolean live)
{
  Pair pair = { bed_new (chain, DOT, NULL) };

  pair.side = gst_harness_new_with_element (child (pair.main->element, "it"), pad, NULL);
  gst_harness_set_src_caps_str (pair.side, DOT);
  gst_harness_set_live (pair.main, live);
  gst_harness_set_live (pair.side, FALSE);
  return pair;
}

void
pair_clear (Pair *pair)
{
  gst_element_set_state (pair->main->element, GST_STATE_NULL);
  gst_harness_teardown (pair->side);
  bed_free (pair->main);
}

GstBuffer *
frame_at (GstClockTime time, GstClockTime duration, int ones)
{
  GstBuffer *buffer = buffer_filled (4, 0);

  gst_buffer_memset (buffer, 0, 1, ones);
  GST_BUFFER_PTS (buffer) = time;
  GST_BUFFER_DURATION (buffer) = duration;
  return buffer;
}

void
push_side (Pair *pair, GstClockTime time, GstClockTime duration, int ones)
{
  g_assert_cmpint (gst_harness_push (pair->side, frame_at (time, duration, ones)), ==, GST_FLOW_OK);
}

int
next_report (Pair *pair, GstClockTime time, GstClockTime duration)
{
  g_autoptr (GstBuffer) out = bed_process (pair->main, frame_at (time, duration, 0));
  GstCustomMeta *stats = gst_buffer_get_custom_meta (out, "cudastats"),
                *quality = gst_buffer_get_custom_meta (out, "cudaqualityindex");
  guint64 pixels = 0;
  double norm = -1;

  g_assert_cmpuint (GST_BUFFER_PTS (out), ==, time);
  if (stats && gst_structure_get_uint64 (gst_custom_meta_get_structure (stats), "pixels", &pixels))
    return (int) pixels;
  if (quality)
    gst_structure_get_double (gst_custom_meta_get_structure (quality), "norm-l1", &norm);
  return (int) norm;
}
