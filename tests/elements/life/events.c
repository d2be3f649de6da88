/* Flushes, gaps, late frames and a live side that stalls. */
#include "tests/elements/life/subject.h"
#include "tests/elements/suites.h"

static void
flush_starts_afresh (const Setup *setup)
{
  g_autoptr (Subject) subject = subject_new (setup, PLAIN_STREAM), twin = subject_twin (subject);

  for (int n = 10; n < 13; n++)
    g_free (subject_play (subject, n));
  for (int i = 1; i < subject->n_inputs; i++)
    input_push (&subject->inputs[i], subject_frame (subject, &subject->inputs[i], 13));
  subject_flush (subject);
  for (int n = 0; n < 2; n++)
    g_assert_true (assert_like_twin (subject, twin, n, "after a flush"));
}

static GstPadProbeReturn
start_flush (GstPad *pad, GstPadProbeInfo *info, gpointer bed)
{
  gst_harness_push_event (bed, gst_event_new_flush_start ());
  return GST_PAD_PROBE_REMOVE;
}

static void
flush_interrupts_negotiation (const Setup *setup)
{
  g_autoptr (Subject) subject = subject_new (setup, (Stream){ 0 });
  Stream stream = PLAIN_STREAM;

  for (; stream.width <= 40; stream.width += 8) {
    gst_pad_add_probe (subject->bed->sinkpad,
        GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH, start_flush, subject->bed,
        NULL);
    subject_set_stream (subject, stream);

    g_autofree char *interrupted = subject_play (subject, 9);
    assert_same (interrupted, "flushing ()", "during a flush");
    subject_flush (subject);

    g_autoptr (Subject) twin = subject_twin (subject);
    for (int n = 0; n < 2; n++)
      g_assert_true (assert_like_twin (subject, twin, n, "after a flush in negotiation"));
  }
}

static int
count_gaps (Subject *subject, GstClockTime duration)
{
  int count = 0;

  for (GstEvent *event; (event = gst_harness_try_pull_event (subject->bed));
       gst_event_unref (event)) {
    GstClockTime own = 0;

    if (GST_EVENT_TYPE (event) == GST_EVENT_GAP)
      gst_event_parse_gap (event, NULL, &own);
    count += own == duration;
  }
  return count;
}

/* Side frames that fall into a gap must not block their source, which may feed "sink" too. */
static void
gaps_pass (const Setup *setup)
{
  enum { LENGTH = 5 };
  g_autoptr (Subject) subject = subject_new (setup, PLAIN_STREAM), twin = subject_twin (subject);

  if (setup->n_pads > 0) {
    bed_set (subject->bed, "max-pending", "2");
    subject_set_stream (subject, PLAIN_STREAM);
  }
  for (int n = 0; n < 2 * (LENGTH + 1); n++) {
    const gboolean awaits_caps =
        n == 0 && setup->n_pads > 0 && cuv_element_combines (setup->element);

    gst_harness_push_event (subject->bed, gst_event_new_gap (n * FRAME_TIME, LENGTH * FRAME_TIME));
    g_assert_cmpint (count_gaps (subject, LENGTH * FRAME_TIME), ==, !awaits_caps);
    for (const int end = n + LENGTH; n < end; n++)
      for (int i = 1; i < subject->n_inputs; i++)
        input_push (&subject->inputs[i], subject_frame (subject, &subject->inputs[i], n));
    g_assert_true (assert_like_twin (subject, twin, n, "after a gap"));
    g_assert_cmpint (count_gaps (subject, LENGTH * FRAME_TIME), ==, awaits_caps);
  }
}

/* Each lasts two frames, and lies in the buffer of the last but one. */
static void
push_slow_sides (Subject *subject, GstBuffer *buffers[][2], int n)
{
  for (int i = 1; n % 2 == 0 && i < subject->n_inputs; i++) {
    g_autoptr (GstBuffer) frame = subject_frame (subject, &subject->inputs[i], n);
    GstBuffer **buffer = &buffers[i - 1][n / 2 % 2];

    *buffer = *buffer ? *buffer : gst_buffer_new ();
    gst_buffer_replace_all_memory (*buffer, gst_buffer_get_all_memory (frame));
    GST_BUFFER_PTS (*buffer) = n * FRAME_TIME;
    GST_BUFFER_DURATION (*buffer) = 2 * FRAME_TIME;
    input_push (&subject->inputs[i], gst_buffer_ref (*buffer));
    /* A reference does not serve twice. */
    gst_harness_push_event (
        subject->inputs[i].harness, gst_event_new_gap ((n + 1) * FRAME_TIME, FRAME_TIME));
  }
}

static void
late_frames_are_dropped (const Setup *setup)
{
  enum { FIRST_LATE = 2, LAST_LATE = 4 };
  g_autoptr (Subject) subject = subject_new (setup, PLAIN_STREAM), twin = subject_twin (subject);
  GstBuffer *buffers[MAX_SIDE_PADS][2] = { 0 };

  bed_set (subject->bed, "qos", "true");
  for (int n = 0; n < 8; n++) {
    GstBuffer *unshared[MAX_SIDE_PADS][2] = { 0 };
    const gboolean dropped =
        n >= FIRST_LATE && n <= LAST_LATE && !(setup->element->flags & CUV_PASSES_FRAMES);

    if (n == FIRST_LATE)
      gst_harness_push_upstream_event (
          subject->bed, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, 0, LAST_LATE * FRAME_TIME));
    push_slow_sides (subject, buffers, n);
    push_slow_sides (twin, unshared, n);
    for (int i = 0; i < 2 * MAX_SIDE_PADS; i++)
      gst_clear_buffer (&unshared[i / 2][i % 2]);

    g_autofree char *actual = subject_push (subject, subject_frame (subject, subject->inputs, n));
    g_autofree char *expected =
        dropped ? g_strdup ("ok ()") : subject_push (twin, subject_frame (twin, twin->inputs, n));
    assert_same (actual, expected, "with QoS");
  }
  for (int i = 0; i < 2 * MAX_SIDE_PADS; i++)
    gst_clear_buffer (&buffers[i / 2][i % 2]);
}

static gboolean
answer_nothing (GstPad *pad, GstObject *parent, GstQuery *query)
{
  return FALSE;
}

/* The twin's sides announce a gap instead. The second time, the sides' sources are gone, as a
 * camera is behind a queue while it reconnects. */
static void
live_side_stalls (const Setup *setup)
{
  if (setup->n_pads == 0)
    return;

  g_autoptr (Subject) subject = subject_new (setup, PLAIN_STREAM), twin = subject_twin (subject);
  gst_harness_set_live (subject->bed, TRUE);
  bed_set (subject->bed, "side-timeout", "1000000");
  for (int n = 0; n < 8; n++) {
    if (n % 4 < 2) {
      g_assert_true (assert_like_twin (subject, twin, n, "once a side has caught up"));
      continue;
    }
    for (int i = 1; i < subject->n_inputs; i++) {
      if (n > 4)
        gst_pad_set_query_function (subject->inputs[i].harness->srcpad, answer_nothing);
      gst_harness_push_event (
          twin->inputs[i].harness, gst_event_new_gap (n * FRAME_TIME, FRAME_TIME));
    }

    g_autofree char *actual = subject_push (subject, subject_frame (subject, subject->inputs, n)),
                    *expected = subject_push (twin, subject_frame (twin, twin->inputs, n));
    assert_same (actual, expected, "with a stalled side");
  }
}

void
add_life_event_tests (void)
{
  add_for_each_setup ("flush-starts-afresh", flush_starts_afresh);
  add_for_each_setup ("flush-interrupts-negotiation", flush_interrupts_negotiation);
  add_for_each_setup ("gaps-pass", gaps_pass);
  add_for_each_setup ("late-frames-are-dropped", late_frames_are_dropped);
  add_for_each_setup ("live-side-stalls", live_side_stalls);
}
