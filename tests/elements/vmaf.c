/* VMAF in time: the frame that it holds, and which frame each report goes with. Frames are flat, so
 * that the change between two is the difference of their levels. */
#include "elements/measure/summary.h"
#include "tests/elements/pair.h"
#include "tests/elements/suites.h"

#include <math.h>

#define FLAT "video/x-raw,format=I420,width=256,height=256,framerate=25/1"
#define HIGH_RATE "vmaf-model=vmaf_v1.0.16_hfr_3d0h"

enum { SIDE = 256, LUMA = SIDE * SIDE, FRAME_MS = 40 };

static Pair
scorer_new (const char *settings)
{
  g_autofree char *chain = g_strconcat ("cudaqualityindex metrics=vmaf ", settings, NULL);
  Pair pair = { bed_new (chain, FLAT, NULL) };

  pair.side = gst_harness_new_with_element (child (pair.main->element, "it"), "reference", NULL);
  gst_harness_set_src_caps_str (pair.side, FLAT);
  gst_harness_set_live (pair.side, FALSE);
  return pair;
}

static GstBuffer *
flat_frame (int frame, guint8 level)
{
  GstBuffer *buffer = buffer_filled (LUMA * 3 / 2, 128);

  gst_buffer_memset (buffer, 0, level, LUMA);
  GST_BUFFER_PTS (buffer) = MS * FRAME_MS * frame;
  GST_BUFFER_DURATION (buffer) = MS * FRAME_MS;
  return buffer;
}

static void
push (GstHarness *input, int frame, guint8 level)
{
  g_assert_cmpint (gst_harness_push (input, flat_frame (frame, level)), ==, GST_FLOW_OK);
}

static void
push_both (Pair *pair, int frame, guint8 level)
{
  push (pair->side, frame, level);
  push (pair->main, frame, level);
}

static void
push_gap (GstHarness *input, int frame)
{
  g_assert_true (
      gst_harness_push_event (input, gst_event_new_gap (MS * FRAME_MS * frame, MS * FRAME_MS)));
}

/* Of the frames that have come out since the last call: FRAME:MOTION for each, or FRAME:- for one
 * with no score. */
static void
assert_motions (Pair *pair, const char *expected)
{
  g_autoptr (GString) log = g_string_new (NULL);

  for (GstBuffer *out; (out = gst_harness_try_pull (pair->main)); gst_buffer_unref (out)) {
    GstCustomMeta *meta = gst_buffer_get_custom_meta (out, "cudaqualityindex");
    const GstStructure *report = meta ? gst_custom_meta_get_structure (meta) : NULL;
    guint64 time = GST_BUFFER_PTS (out);
    double motion;

    if (report)
      g_assert_true (gst_structure_get_uint64 (report, "timestamp", &time));
    g_assert_cmpuint (time, ==, GST_BUFFER_PTS (out));
    g_string_append_printf (log, "%s%d:", log->len ? " " : "", (int) (time / MS / FRAME_MS));
    if (report &&
        (gst_structure_get_double (report, "vmaf-motion2", &motion) ||
            gst_structure_get_double (report, "vmaf-motion3", &motion)))
      g_string_append_printf (log, "%.3g", motion);
    else
      g_string_append_c (log, '-');
  }
  g_assert_cmpstr (log->str, ==, expected);
}

static void
end_and_assert_counts (Pair *pair, guint64 frames, guint64 unmatched)
{
  GstBus *bus = pair->main->element->bus;
  guint64 counts[2] = { G_MAXUINT64 };

  g_assert_true (gst_harness_push_event (pair->main, gst_event_new_eos ()));
  for (GstMessage *message; (message = gst_bus_pop_filtered (bus, GST_MESSAGE_ELEMENT));
       gst_message_unref (message))
    if (gst_message_has_name (message, "cudaqualityindex-summary"))
      g_assert_true (gst_structure_get (gst_message_get_structure (message), "frames",
          G_TYPE_UINT64, &counts[0], "unmatched", G_TYPE_UINT64, &counts[1], NULL));
  g_assert_cmpuint (counts[0], ==, frames);
  g_assert_cmpuint (counts[1], ==, unmatched);
}

static void
holds_one_frame_until_the_end (void)
{
  g_auto (Pair) pair = scorer_new ("");

  push_both (&pair, 0, 100);
  assert_motions (&pair, "");
  g_assert_cmpuint (gst_harness_query_latency (pair.main), ==, MS * FRAME_MS);
  push_both (&pair, 1, 105);
  assert_motions (&pair, "0:0");
  push_both (&pair, 2, 108);
  push_both (&pair, 3, 115);
  assert_motions (&pair, "1:3 2:3");
  end_and_assert_counts (&pair, 4, 0);
  assert_motions (&pair, "3:7");
}

/* The changes over two frames are 4, 8 and 12. */
static void
high_rates_hold_two (void)
{
  static const guint8 levels[] = { 100, 101, 104, 109, 116 };
  g_auto (Pair) pair = scorer_new (HIGH_RATE);

  for (int n = 0; n < (int) G_N_ELEMENTS (levels); n++)
    push_both (&pair, n, levels[n]);
  g_assert_cmpuint (gst_harness_query_latency (pair.main), ==, 2 * MS * FRAME_MS);
  assert_motions (&pair, "0:4 1:4 2:6");
  end_and_assert_counts (&pair, 5, 0);
  assert_motions (&pair, "3:6 4:8");
}

static void
one_frame_is_a_stream (void)
{
  g_auto (Pair) pair = scorer_new (HIGH_RATE);

  push_both (&pair, 0, 100);
  end_and_assert_counts (&pair, 1, 0);
  assert_motions (&pair, "0:0");
}

static void
seek_forgets_the_held_frame (void)
{
  g_auto (Pair) pair = scorer_new ("");

  push_both (&pair, 0, 100);
  push_both (&pair, 1, 105);
  bed_flush (pair.side);
  bed_flush (pair.main);
  push_both (&pair, 7, 200);
  push_both (&pair, 8, 202);
  end_and_assert_counts (&pair, 2, 0);
  assert_motions (&pair, "0:0 7:0 8:2");
}

static void
gap_releases_the_held_frame (void)
{
  g_auto (Pair) pair = scorer_new ("");

  push_both (&pair, 0, 100);
  push_both (&pair, 1, 105);
  push (pair.side, 2, 106);
  push_gap (pair.main, 2);
  assert_motions (&pair, "0:0 1:5");
  push_both (&pair, 3, 150);
  push_both (&pair, 4, 152);
  end_and_assert_counts (&pair, 4, 0);
  assert_motions (&pair, "3:2 4:2");
}

static void
unmatched_frame_keeps_its_place (void)
{
  g_auto (Pair) pair = scorer_new ("");

  push_both (&pair, 0, 100);
  push_both (&pair, 1, 105);
  push_gap (pair.side, 2);
  push (pair.main, 2, 0);
  push_both (&pair, 3, 107);
  push_both (&pair, 4, 111);
  end_and_assert_counts (&pair, 4, 1);
  assert_motions (&pair, "0:0 1:5 2:- 3:2 4:4");
}

static GstPadProbeReturn
note_order (GstPad *pad, GstPadProbeInfo *info, gpointer order)
{
  g_string_append_printf (order, "%s ",
      info->type & GST_PAD_PROBE_TYPE_BUFFER ? "frame" : GST_EVENT_TYPE_NAME (info->data));
  return GST_PAD_PROBE_OK;
}

static void
dropped_frame_does_not_overtake (void)
{
  g_autoptr (GString) order = g_string_new (NULL);
  g_auto (Pair) pair = scorer_new ("on-timeout=drop");

  gst_pad_add_probe (
      pair.main->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note_order, order, NULL);
  push_both (&pair, 0, 100);
  push_both (&pair, 1, 105);
  push_gap (pair.side, 2);
  push (pair.main, 2, 0);
  g_assert_cmpstr (order->str, ==, "frame frame gap ");
  push_both (&pair, 3, 107);
  push_both (&pair, 4, 111);
  end_and_assert_counts (&pair, 4, 0);
  assert_motions (&pair, "0:0 1:5 3:2 4:4");
}

static GstPadProbeReturn
refuse (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  gst_buffer_unref (info->data);
  GST_PAD_PROBE_INFO_FLOW_RETURN (info) = GST_FLOW_NOT_LINKED;
  return GST_PAD_PROBE_HANDLED;
}

/* The held frame goes out ahead of the first one with no VMAF, which a refusal leaves unscored. */
static void
refused_output_shifts_no_pairing (void)
{
  g_auto (Pair) pair = scorer_new ("");
  GstPad *sink = pair.main->sinkpad;
  double psnr = 0;

  push_both (&pair, 0, 100);
  bed_set (pair.main, "metrics", "psnr");
  const gulong probe = gst_pad_add_probe (sink, GST_PAD_PROBE_TYPE_BUFFER, refuse, NULL, NULL);
  push (pair.side, 1, 105);
  g_assert_cmpint (gst_harness_push (pair.main, flat_frame (1, 105)), ==, GST_FLOW_NOT_LINKED);
  gst_pad_remove_probe (sink, probe);

  push_both (&pair, 2, 200);
  g_autoptr (GstBuffer) out = gst_harness_pull (pair.main);
  gst_structure_get_double (
      gst_custom_meta_get_structure (gst_buffer_get_custom_meta (out, "cudaqualityindex")), "psnr",
      &psnr);
  g_assert_cmpfloat (psnr, ==, INFINITY);
  g_assert_cmpuint (GST_BUFFER_PTS (out), ==, MS * FRAME_MS * 2);
}

static void
reset_loses_no_frame (void)
{
  g_auto (Pair) pair = scorer_new ("");

  push_both (&pair, 0, 100);
  push_both (&pair, 1, 105);
  g_signal_emit_by_name (child (pair.main->element, "it"), "reset");
  push_both (&pair, 2, 106);
  push_both (&pair, 3, 109);
  end_and_assert_counts (&pair, 2, 0);
  assert_motions (&pair, "0:0 1:5 2:0 3:3");
}

static void
held_frame_keeps_its_settings (void)
{
  g_auto (Pair) pair = scorer_new ("");

  push_both (&pair, 0, 100);
  push_both (&pair, 1, 105);
  bed_set (pair.main, "metrics", "psnr");
  push_both (&pair, 2, 106);
  assert_motions (&pair, "0:0 1:5 2:-");
  g_assert_cmpuint (gst_harness_query_latency (pair.main), ==, 0);

  bed_set (pair.main, "metrics", "vmaf");
  bed_set (pair.main, "vmaf-model", "vmaf_v1.0.16_3d0h");
  push_both (&pair, 3, 110);
  push_both (&pair, 4, 116);
  end_and_assert_counts (&pair, 5, 0);
  assert_motions (&pair, "3:6 4:6");
}

static void
new_format_starts_a_new_run (void)
{
  static const char turned[] = "video/x-raw,format=I420,width=512,height=128,framerate=25/1";
  g_auto (Pair) pair = scorer_new ("");

  push_both (&pair, 0, 100);
  push_both (&pair, 1, 105);
  gst_harness_set_src_caps_str (pair.side, turned);
  gst_harness_set_src_caps_str (pair.main, turned);
  push_both (&pair, 2, 106);
  push_both (&pair, 3, 109);
  end_and_assert_counts (&pair, 4, 0);
  assert_motions (&pair, "0:0 1:5 2:0 3:3");
}

static double
field_of (const GstStructure *message, const char *name)
{
  double value;

  g_assert_true (gst_structure_get_double (message, name, &value));
  return value;
}

static void
percentiles_outlast_their_memory (void)
{
  const int frames = 5 * CUV_SUMMARY_EXACT_FRAMES / 2;
  g_autoptr (GstStructure) message = gst_structure_new_empty ("summary");
  CuvSummary summary = { 0 };

  for (int n = 0; n < frames; n++)
    cuv_summary_add (&summary, "score", TRUE, 100.0 * n / frames, n);
  cuv_summary_write (&summary, message);
  cuv_summary_clear (&summary);
  g_assert_cmpfloat_with_epsilon (field_of (message, "score-p1"), 1, 1e-3);
  g_assert_cmpfloat_with_epsilon (field_of (message, "score-p5"), 5, 1e-3);
  g_assert_cmpfloat_with_epsilon (
      field_of (message, "score-harmonic-mean"), 100 / log (101) - 1, 1e-3);
}

void
add_vmaf_tests (void)
{
  add_on_both ("vmaf/holds-one-frame-until-the-end", holds_one_frame_until_the_end);
  add_on_both ("vmaf/high-rates-hold-two", high_rates_hold_two);
  add_on_both ("vmaf/one-frame-is-a-stream", one_frame_is_a_stream);
  add_on_both ("vmaf/seek-forgets-the-held-frame", seek_forgets_the_held_frame);
  add_on_both ("vmaf/gap-releases-the-held-frame", gap_releases_the_held_frame);
  add_on_both ("vmaf/unmatched-frame-keeps-its-place", unmatched_frame_keeps_its_place);
  add_on_both ("vmaf/dropped-frame-does-not-overtake", dropped_frame_does_not_overtake);
  add_on_both ("vmaf/refused-output-shifts-no-pairing", refused_output_shifts_no_pairing);
  add_on_both ("vmaf/reset-loses-no-frame", reset_loses_no_frame);
  add_on_both ("vmaf/held-frame-keeps-its-settings", held_frame_keeps_its_settings);
  add_on_both ("vmaf/new-format-starts-a-new-run", new_format_starts_a_new_run);
  g_test_add_func ("/summary/percentiles-outlast-their-memory", percentiles_outlast_their_memory);
}
