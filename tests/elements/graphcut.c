/* What cudagraphcut does about metas, flushes and stops. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#define SMALL "video/x-raw,format=GRAY8,width=64,height=32"
#define LARGE "video/x-raw,format=GRAY8,width=1024,height=768"

/* On a LARGE frame this takes the GPU seconds, and the CPU minutes. */
#define ENDLESS "cudagraphcut iterations=1000 smoothness=1"

enum { WIDTH = 64, HEIGHT = 32, LARGE_SIZE = 1024 * 768 };

static const CuvRect left = { 8, 8, 16, 16 }, right = { 40, 8, 16, 16 };

static GstBuffer *
with_square (GstBuffer *buffer, CuvRect square, guint8 value)
{
  for (int y = square.y; y < square.y + square.height; y++)
    gst_buffer_memset (buffer, y * WIDTH + square.x, value, square.width);
  return buffer;
}

static GstBuffer *
two_squares (void)
{
  return with_square (with_square (buffer_filled (WIDTH * HEIGHT, 20), left, 200), right, 120);
}

static void
assert_finds (Bed *bed, GstBuffer *in, CuvRect square)
{
  g_autoptr (GstBuffer) out = bed_process (bed, in),
                        expected = with_square (buffer_filled (WIDTH * HEIGHT, 0), square, 255);
  const GstStructure *report =
      gst_custom_meta_get_structure (gst_buffer_get_custom_meta (out, "cudagraphcut"));
  gboolean converged = FALSE;
  double fraction = -1;

  assert_buffers_equal (out, expected);
  gst_structure_get (report, "converged", G_TYPE_BOOLEAN, &converged, "foreground-fraction",
      G_TYPE_DOUBLE, &fraction, NULL);
  g_assert_true (converged);
  g_assert_cmpfloat (fraction * WIDTH * HEIGHT, ==, square.width * square.height);
}

static void
follows_region_metas (void)
{
  g_autoptr (Bed) bed = bed_new ("cudagraphcut roi-type=dog", SMALL, NULL);
  const CuvRect subjects[] = { left, right, { 0 }, right };

  for (const CuvRect *subject = subjects; subject < subjects + G_N_ELEMENTS (subjects); subject++) {
    GstBuffer *in = two_squares ();

    gst_buffer_add_video_region_of_interest_meta (in, "cat", 4, 4, 56, 24);
    if (subject->width)
      gst_buffer_add_video_region_of_interest_meta (
          in, "dog", subject->x - 3, subject->y - 3, subject->width + 6, subject->height + 6);
    assert_finds (bed, in, *subject);
  }
}

static void
settings_change_while_playing (void)
{
  g_autoptr (Bed) bed = bed_new ("cudagraphcut roi=4,4,24,24", SMALL, NULL);

  assert_finds (bed, two_squares (), left);
  bed_set (bed, "downscale", "2");
  bed_set (bed, "roi", "36,4,24,24");
  assert_finds (bed, two_squares (), right);
  bed_set (bed, "downscale", "1");
  bed_set (bed, "connectivity", "4");
  assert_finds (bed, two_squares (), right);
  bed_set (bed, "mode", "network");
  assert_finds (bed, two_squares (), right);
  assert_message (bed->element, GST_MESSAGE_WARNING, "*\"mode\"*matrix*");
  bed_set (bed, "mode", "grabcut");
  bed_set (bed, "output", "alpha");
  gst_buffer_unref (bed_process (bed, two_squares ()));
  bed_assert_caps (bed, "video/x-raw,format=RGBA");
}

static void
end_flush (Bed *bed)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_assert_true (gst_harness_push_event (bed, gst_event_new_flush_stop (TRUE)));
  g_assert_true (gst_harness_push_event (bed, gst_event_new_segment (&segment)));
}

static double
flow_of_next (Bed *bed)
{
  g_autoptr (GstBuffer) out =
      bed_process (bed, with_square (buffer_random (WIDTH * HEIGHT, 1), left, 200));
  double flow = 0;

  g_assert_true (gst_structure_get_double (
      gst_custom_meta_get_structure (gst_buffer_get_custom_meta (out, "cudagraphcut")), "flow",
      &flow));
  return flow;
}

static void
flush_starts_afresh (void)
{
  g_autoptr (Bed) bed = bed_new ("cudagraphcut iterations=1 smoothness=1", SMALL, NULL);
  const double first = flow_of_next (bed);

  g_assert_cmpfloat (flow_of_next (bed), !=, first);
  g_assert_true (gst_harness_push_event (bed, gst_event_new_flush_start ()));
  end_flush (bed);
  g_assert_cmpfloat (flow_of_next (bed), ==, first);
}

static gpointer
push_noise (gpointer bed)
{
  return GINT_TO_POINTER (gst_harness_push (bed, buffer_random (LARGE_SIZE, 1)));
}

static GstPadProbeReturn
note_arrival (GstPad *pad, GstPadProbeInfo *info, gpointer arrivals)
{
  g_async_queue_push (arrivals, pad);
  return GST_PAD_PROBE_REMOVE;
}

static GThread *
start_solving (Bed *bed)
{
  g_autoptr (GAsyncQueue) arrivals = g_async_queue_new ();

  gst_pad_add_probe (bed->srcpad, GST_PAD_PROBE_TYPE_BUFFER, note_arrival,
      g_async_queue_ref (arrivals), (GDestroyNotify) g_async_queue_unref);

  GThread *thread = g_thread_new ("solving", push_noise, bed);
  g_async_queue_pop (arrivals);
  g_usleep (100 * G_TIME_SPAN_MILLISECOND);
  return thread;
}

/* A solve that ran to its end would have been reported. */
static void
assert_interrupted (Bed *bed, GThread *thread)
{
  g_assert_cmpint (GPOINTER_TO_INT (g_thread_join (thread)), ==, GST_FLOW_FLUSHING);
  g_assert_null (gst_bus_pop_filtered (bed->element->bus, GST_MESSAGE_ELEMENT | GST_MESSAGE_ERROR));
}

static void
flush_interrupts (void)
{
  g_autoptr (Bed) bed = bed_new (ENDLESS, LARGE, NULL);
  GThread *thread = start_solving (bed);

  g_assert_true (gst_harness_push_event (bed, gst_event_new_flush_start ()));
  assert_interrupted (bed, thread);
  end_flush (bed);
  bed_set (bed, "iterations", "2");
  bed_set (bed, "roi", "4,4,24,24");
  gst_harness_set_src_caps_str (bed, SMALL);
  assert_finds (bed, two_squares (), left);
}

static void
stop_interrupts (void)
{
  g_autoptr (Bed) bed = bed_new (ENDLESS, LARGE, NULL);
  GThread *thread = start_solving (bed);

  gst_element_set_state (child (bed->element, "it"), GST_STATE_READY);
  assert_interrupted (bed, thread);
}

void
add_graphcut_tests (void)
{
  add_on_both ("graphcut/follows-region-metas", follows_region_metas);
  add_on_both ("graphcut/settings-change-while-playing", settings_change_while_playing);
  add_on_both ("graphcut/flush-starts-afresh", flush_starts_afresh);
  add_on_both ("graphcut/flush-interrupts", flush_interrupts);
  add_on_both ("graphcut/stop-interrupts", stop_interrupts);
}
