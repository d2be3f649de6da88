/* Side frames that are late, missing or irregular. */
#include "tests/elements/pair.h"
#include "tests/elements/suites.h"

#define HOUR "3600000000000"
#define FRAME (40 * MS)

enum { DROPPED = -2 };

typedef struct {
  Pair *pair;
  GstClockTime time;
  int ones;
} Straggler;

static gpointer
straggle (gpointer data)
{
  const Straggler *straggler = data;

  g_usleep (30 * G_TIME_SPAN_MILLISECOND);
  push_side (straggler->pair, straggler->time, FRAME, straggler->ones);
  return NULL;
}

/* The side frame comes after the main one, which gets it only if it waits. */
static void
assert_waits_for (Pair *pair, GstClockTime time, int ones)
{
  GThread *thread = g_thread_new ("straggler", straggle, &(Straggler){ pair, time, ones });

  g_assert_cmpint (next_report (pair, time, FRAME), ==, ones);
  g_thread_join (thread);
}

/* As next_report(), for a frame that may turn into a gap. */
static int
next_outcome (Pair *pair, GstClockTime time)
{
  g_assert_cmpint (gst_harness_push (pair->main, frame_at (time, FRAME, 0)), ==, GST_FLOW_OK);

  g_autoptr (GstBuffer) out = gst_harness_try_pull (pair->main);
  GstClockTime gap_time = NONE;
  guint64 pixels = 0;

  for (GstEvent *event; (event = gst_harness_try_pull_event (pair->main)); gst_event_unref (event))
    if (GST_EVENT_TYPE (event) == GST_EVENT_GAP)
      gst_event_parse_gap (event, &gap_time, NULL);
  g_assert_cmpuint (gap_time, ==, out ? NONE : time);
  if (!out)
    return DROPPED;
  gst_structure_get_uint64 (
      gst_custom_meta_get_structure (gst_buffer_get_custom_meta (out, "cudastats")), "pixels",
      &pixels);
  return (int) pixels;
}

static void
live_side_recovers_from_a_stall (void)
{
  static const struct {
    const char *chain, *pad;
    int while_stalled;
    gboolean timed;
  } cases[] = {
    { "cudastats", "mask", 1, TRUE },
    { "cudastats", "mask", 1, FALSE },
    { "cudaqualityindex metrics=norm", "reference", -1, TRUE },
    { "cudaqualityindex metrics=norm pairing=order", "reference", -1, TRUE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (Pair) pair = pair_new (cases[i].chain, cases[i].pad, TRUE);
    GstClockTime times[12];

    for (gsize n = 0; n < G_N_ELEMENTS (times); n++)
      times[n] = cases[i].timed ? n * FRAME : NONE;
    for (const GstClockTime *time = times; time < times + 12; time += 6) {
      bed_set (pair.main, "side-timeout", HOUR);
      assert_waits_for (&pair, time[0], 1);
      bed_set (pair.main, "side-timeout", "1000000");
      for (int n = 1; n <= 3; n++)
        g_assert_cmpint (next_report (&pair, time[n], FRAME), ==, cases[i].while_stalled);

      /* It catches up, but stays behind the main stream, as a branch of a tee does. */
      for (int n = 1; n <= 3; n++)
        push_side (&pair, time[n], FRAME, 2);
      bed_set (pair.main, "side-timeout", HOUR);
      assert_waits_for (&pair, time[4], 3);
      assert_waits_for (&pair, time[5], 4);
    }

    assert_message (pair.main->element, GST_MESSAGE_WARNING, "*pad is late*side-timeout*");
  }
}

static void
side_that_lags_is_waited_for_again (void)
{
  g_auto (Pair) pair = pair_new ("cudastats side-timeout=1000000", "mask", TRUE);

  push_side (&pair, 0, FRAME, 1);
  for (int n = 0; n < 4; n++)
    g_assert_cmpint (next_report (&pair, n * FRAME, FRAME), ==, 1);
  assert_message (pair.main->element, GST_MESSAGE_WARNING, "*pad is late*");

  /* Three frames behind is too far for this timeout. The second stall gives no second warning. */
  push_side (&pair, FRAME, FRAME, 2);
  g_assert_cmpint (next_report (&pair, 4 * FRAME, FRAME), ==, 2);
  push_side (&pair, 4 * FRAME, FRAME, 3);
  g_assert_cmpint (next_report (&pair, 5 * FRAME, FRAME), ==, 3);
  g_assert_cmpint (next_report (&pair, 6 * FRAME, FRAME), ==, 3);
  g_assert_cmpint (next_report (&pair, 7 * FRAME, FRAME), ==, 3);

  bed_set (pair.main, "side-timeout", HOUR);
  push_side (&pair, 5 * FRAME, FRAME, 1);
  assert_waits_for (&pair, 8 * FRAME, 4);
}

static void
on_timeout_covers_what_no_side_frame_does (void)
{
  static const struct {
    const char *settings;
    int masked, unmasked;
  } cases[] = {
    { "on-timeout=hold", 1, 1 },
    { "on-timeout=drop", 1, DROPPED },
    { "on-timeout=select-all", 1, 4 },
    { "on-timeout=select-all mask-invert=true", 3, 4 },
    { "on-timeout=select-all roi=0,0,2,1", 1, 2 },
    { "on-timeout=select-all roi=0,0,2,1 mask-invert=true", 3, 4 },
  };

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (cases); i++) {
    const gboolean live = i % 2 != 0;
    const int masked = cases[i / 2].masked, unmasked = cases[i / 2].unmasked;
    g_autofree char *chain =
        g_strconcat ("cudastats side-timeout=1000000 ", cases[i / 2].settings, NULL);
    g_auto (Pair) pair = pair_new (chain, "mask", live);

    /* Before the first, within a long one, in a gap, in a hole, late, and after the end. */
    push_side (&pair, FRAME, 2 * FRAME, 1);
    g_assert_cmpint (next_outcome (&pair, 0), ==, unmasked);
    g_assert_cmpint (next_outcome (&pair, FRAME), ==, masked);
    g_assert_cmpint (next_outcome (&pair, 2 * FRAME), ==, masked);
    gst_harness_push_event (pair.side, gst_event_new_gap (3 * FRAME, FRAME));
    g_assert_cmpint (next_outcome (&pair, 3 * FRAME), ==, unmasked);
    push_side (&pair, 5 * FRAME, FRAME, 1);
    g_assert_cmpint (next_outcome (&pair, 4 * FRAME), ==, unmasked);
    g_assert_cmpint (next_outcome (&pair, 5 * FRAME), ==, masked);
    if (live) {
      g_assert_cmpint (next_outcome (&pair, 6 * FRAME), ==, unmasked);
      assert_message (pair.main->element, GST_MESSAGE_WARNING, "*pad is late*");
    }
    push_side (&pair, 7 * FRAME, FRAME, 1);
    gst_harness_push_event (pair.side, gst_event_new_eos ());
    g_assert_cmpint (next_outcome (&pair, 7 * FRAME), ==, masked);
    g_assert_cmpint (next_outcome (&pair, 8 * FRAME), ==, unmasked);
  }

  g_autoptr (Pipeline) maskless =
      pipeline_new ("videotestsrc ! cudacompare on-timeout=select-all ! fakesink");
  pipeline_assert_fails (maskless, "*\"on-timeout\": expected hold or drop*");
}

/* 60 frames a second that are labelled as 25, with one left out on each side. */
static void
frames_left_out_shift_no_pairing (void)
{
  g_auto (Pair) masked = pair_new ("cudastats", "mask", FALSE);
  g_auto (Pair) scored = pair_new ("cudaqualityindex metrics=norm", "reference", FALSE);
  const int masks[] = { 1, 2, 2, 4, 0, 2, 3 }, references[] = { 1, 2, -1, 4, 0, 2, 3 };

  for (int n = 0; n < 7; n++) {
    if (n != 2) {
      push_side (&masked, n * GST_SECOND / 60, FRAME, n % 4 + 1);
      push_side (&scored, n * GST_SECOND / 60, FRAME, n % 4 + 1);
    }
  }
  for (int n = 0; n < 7; n++) {
    if (n != 4) {
      g_assert_cmpint (next_report (&masked, n * GST_SECOND / 60, FRAME), ==, masks[n]);
      g_assert_cmpint (next_report (&scored, n * GST_SECOND / 60, FRAME), ==, references[n]);
    }
  }
}

/* The next slow frame starts a little early, and must not count just because it is there. */
static void
slow_side_pairs_alike_whenever_it_comes (void)
{
  for (int early = 0; early < 2; early++) {
    g_auto (Pair) pair = pair_new ("cudastats", "mask", FALSE);

    push_side (&pair, 0, 200 * MS, 1);
    if (early)
      push_side (&pair, 175 * MS, 200 * MS, 2);
    for (int n = 0; n < 5; n++)
      g_assert_cmpint (next_report (&pair, n * FRAME, FRAME), ==, 1);
    if (!early)
      push_side (&pair, 175 * MS, 200 * MS, 2);
    g_assert_cmpint (next_report (&pair, 5 * FRAME, FRAME), ==, 2);
  }
}

static GstPadProbeReturn
drop_49_of_50 (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  return GST_BUFFER_OFFSET (info->data) % 50 ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

static void
waits_of_seconds_are_explained (void)
{
  g_autoptr (Pipeline) starved = pipeline_new (
      "videotestsrc ! video/x-raw,format=GRAY8,width=16,height=16,framerate=25/1 ! tee name=t ! "
      "queue ! cudagaussian name=it ! fakesink t. ! queue ! identity name=sieve ! it.mask");
  g_auto (Pair) lockstep = pair_new ("cudastats", "mask", FALSE);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (child (starved, "sieve"), "src");

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, drop_49_of_50, NULL, NULL);
  gst_element_set_state (starved, GST_STATE_PLAYING);

  /* One thread feeds both pads, and sends a mask only when the last one's duration is over. */
  push_side (&lockstep, 0, FRAME, 1);
  g_assert_cmpint (next_report (&lockstep, 0, FRAME), ==, 1);
  g_assert_cmpint (next_report (&lockstep, 10 * MS, FRAME), ==, 1);
  assert_message (
      lockstep.main->element, GST_MESSAGE_WARNING, "*\"mask\" pad sends no next frame*");
  push_side (&lockstep, FRAME, FRAME, 2);
  g_assert_cmpint (next_report (&lockstep, FRAME, FRAME), ==, 2);
  g_assert_cmpint (next_report (&lockstep, 50 * MS, FRAME), ==, 2);

  assert_message (starved, GST_MESSAGE_WARNING, "*still waiting*\"mask\" pad*gaps*queue*");
}

void
add_late_side_tests (void)
{
  add_on_both ("side-pads/live-side-recovers", live_side_recovers_from_a_stall);
  add_on_both ("side-pads/side-that-lags", side_that_lags_is_waited_for_again);
  add_on_both ("side-pads/on-timeout", on_timeout_covers_what_no_side_frame_does);
  add_on_both ("side-pads/frames-left-out", frames_left_out_shift_no_pairing);
  add_on_both ("side-pads/slow-side-pairs-alike", slow_side_pairs_alike_whenever_it_comes);
  add_on_both ("side-pads/waits-of-seconds", waits_of_seconds_are_explained);
}
