/* Pairing, waiting, EOS, seeks and live inputs. */
#include "tests/elements/pair.h"
#include "tests/elements/suites.h"

#define SOURCE "videotestsrc %s ! video/x-raw,format=GRAY8,width=16,height=16"

static void
frames_pair_by_time (void)
{
  g_auto (Pair) pair = pair_new ("cudastats", "mask", FALSE);

  /* One that starts late serves early. A slow one serves for its duration. */
  push_side (&pair, 100 * MS, 200 * MS, 1);
  for (GstClockTime time = 0; time < 280 * MS; time += 40 * MS)
    g_assert_cmpint (next_report (&pair, time, 40 * MS), ==, 1);

  /* Within half a frame is the same time. */
  push_side (&pair, 295 * MS, 40 * MS, 2);
  g_assert_cmpint (next_report (&pair, 280 * MS, 40 * MS), ==, 2);

  /* Of a fast one, only the nearest counts. */
  for (int i = 1; i <= 4; i++)
    push_side (&pair, (330 + 10 * i) * MS, 10 * MS, i);
  g_assert_cmpint (next_report (&pair, 361 * MS, 40 * MS), ==, 3);

  /* A gap, and then the end, leave the last one in force. */
  gst_harness_push_event (pair.side, gst_event_new_gap (380 * MS, 100 * MS));
  g_assert_cmpint (next_report (&pair, 440 * MS, 40 * MS), ==, 4);
  gst_harness_push_event (pair.side, gst_event_new_eos ());
  g_assert_cmpint (next_report (&pair, GST_SECOND, 40 * MS), ==, 4);
}

static void
running_time_counts_not_timestamps (void)
{
  g_auto (Pair) pair = pair_new ("cudastats", "mask", FALSE);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = 5000 * MS;
  gst_harness_push_event (pair.side, gst_event_new_segment (&segment));
  for (int i = 0; i < 4; i++)
    push_side (&pair, (4960 + 40 * i) * MS, 40 * MS, i + 1);
  g_assert_cmpint (next_report (&pair, 0, 40 * MS), ==, 2);
  g_assert_cmpint (next_report (&pair, 80 * MS, 40 * MS), ==, 4);
}

static void
frames_with_no_time_pair_in_order (void)
{
  g_auto (Pair) pair = pair_new ("cudastats", "mask", FALSE);

  for (int i = 1; i <= 3; i++)
    push_side (&pair, NONE, NONE, i);
  for (int i = 1; i <= 3; i++)
    g_assert_cmpint (next_report (&pair, i == 2 ? NONE : 0, NONE), ==, i);
}

static void
flushes_reach_one_input_or_both (void)
{
  g_auto (Pair) pair = pair_new ("cudastats", "mask", FALSE);

  push_side (&pair, GST_SECOND, 40 * MS, 1);
  g_assert_cmpint (next_report (&pair, GST_SECOND, 40 * MS), ==, 1);
  bed_flush (pair.main);
  g_assert_cmpint (next_report (&pair, 0, 40 * MS), ==, 1);

  bed_flush (pair.side);
  push_side (&pair, 500 * MS, 40 * MS, 2);
  g_assert_cmpint (next_report (&pair, 40 * MS, 40 * MS), ==, 2);

  /* A still mask has nothing to send after a seek past its start. */
  bed_flush (pair.main);
  bed_flush (pair.side);
  gst_harness_push_event (pair.side, gst_event_new_eos ());
  g_assert_cmpint (next_report (&pair, 0, 40 * MS), ==, 2);
}

static void
live_pipeline_goes_on_with_its_held_frame (void)
{
  g_auto (Pair) pair = pair_new ("cudastats side-timeout=1000000", "mask", TRUE);

  push_side (&pair, 0, 40 * MS, 1);
  g_assert_cmpint (next_report (&pair, 40 * MS, 40 * MS), ==, 1);
  assert_message (pair.main->element, GST_MESSAGE_WARNING, "*the \"mask\" pad is late*");

  /* It has had its one wait, so an hour's is not taken. */
  bed_set (pair.main, "side-timeout", "3600000000000");
  g_assert_cmpint (next_report (&pair, 80 * MS, 40 * MS), ==, 1);
  push_side (&pair, 120 * MS, 40 * MS, 2);
  g_assert_cmpint (next_report (&pair, 120 * MS, 40 * MS), ==, 2);
}

static void
main_gaps_and_end_make_room (void)
{
  g_auto (Pair) pair = pair_new ("cudastats max-pending=1", "mask", FALSE);

  for (int i = 0; i < 4; i++) {
    push_side (&pair, 40 * MS * i, 40 * MS, 1);
    gst_harness_push_event (pair.main, gst_event_new_gap (40 * MS * i, 40 * MS));
  }
  gst_harness_push_event (pair.main, gst_event_new_eos ());
  for (int i = 4; i < 8; i++)
    push_side (&pair, 40 * MS * i, 40 * MS, 1);
}

static void
start_segment (GstHarness *input, guint32 seqnum, GstClockTime base)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.base = base;
  GstEvent *event = gst_event_new_segment (&segment);
  gst_event_set_seqnum (event, seqnum);
  gst_harness_push_event (input, event);
}

/* An application that loops hears of the end only when every source has got there. */
static void
segments_differ_in_length (void)
{
  g_auto (Pair) pair = pair_new ("cudastats max-pending=1", "mask", FALSE);
  const guint32 first = gst_util_seqnum_next (), second = gst_util_seqnum_next ();

  start_segment (pair.main, first, 0);
  start_segment (pair.side, first, 0);
  push_side (&pair, 0, 40 * MS, 1);
  gst_harness_push_event (pair.side, gst_event_new_segment_done (GST_FORMAT_TIME, 40 * MS));
  g_assert_cmpint (next_report (&pair, 40 * MS, 40 * MS), ==, 1);
  gst_harness_push_event (pair.main, gst_event_new_segment_done (GST_FORMAT_TIME, 80 * MS));

  start_segment (pair.side, second, 80 * MS);
  push_side (&pair, 0, 40 * MS, 2);
  start_segment (pair.main, second, 80 * MS);
  g_assert_cmpint (next_report (&pair, 0, 40 * MS), ==, 2);
  gst_harness_push_event (pair.main, gst_event_new_segment_done (GST_FORMAT_TIME, 40 * MS));
  for (int i = 1; i < 4; i++)
    push_side (&pair, 40 * MS * i, 40 * MS, 3);
}

static void
mask_channel_waits_for_a_mask_with_alpha (void)
{
  g_auto (Pair) pair = pair_new ("cudastats", "mask", FALSE);

  push_side (&pair, NONE, NONE, 2);
  g_assert_cmpint (next_report (&pair, NONE, NONE), ==, 2);
  bed_set (pair.main, "mask-channel", "alpha");
  push_side (&pair, NONE, NONE, 3);
  g_assert_cmpint (next_report (&pair, NONE, NONE), ==, 3);
  assert_message (pair.main->element, GST_MESSAGE_WARNING, "*mask with alpha*last good settings*");

  gst_harness_set_src_caps_str (pair.side, "video/x-raw,format=RGBA,width=1,height=1");
  push_side (&pair, NONE, NONE, 3);
  g_assert_cmpint (next_report (&pair, NONE, NONE), ==, 0);
}

static void
end_with_no_frame_is_an_error (void)
{
  g_auto (Pair) pair = pair_new ("cudagaussian", "mask", FALSE);

  gst_harness_push_event (pair.side, gst_event_new_eos ());
  g_assert_cmpint (gst_harness_push (pair.main, frame_at (0, MS, 0)), ==, GST_FLOW_ERROR);
  assert_message (
      pair.main->element, GST_MESSAGE_ERROR, "cudagaussian: *\"mask\" pad ended without a frame*");
}

static void
bounded_pool_gets_its_buffer_back (void)
{
  g_auto (Pair) pair = pair_new ("cudastats", "mask", FALSE);
  g_autoptr (GstBufferPool) pool = gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GstBufferPoolAcquireParams params = { .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT };

  gst_buffer_pool_config_set_params (config, NULL, 4, 1, 1);
  g_assert_true (
      gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));
  for (int i = 0; i < 2; i++) {
    GstBuffer *buffer;

    g_assert_cmpint (gst_buffer_pool_acquire_buffer (pool, &buffer, &params), ==, GST_FLOW_OK);
    gst_buffer_memset (buffer, 0, i, 4);
    g_assert_cmpint (gst_harness_push (pair.side, buffer), ==, GST_FLOW_OK);
  }
  g_assert_cmpint (next_report (&pair, NONE, NONE), ==, 0);
  g_assert_cmpint (next_report (&pair, NONE, NONE), ==, 4);
  gst_buffer_pool_set_active (pool, FALSE);
}

static void
reference_is_never_held (void)
{
  g_auto (Pair) timed = pair_new ("cudaqualityindex metrics=norm", "reference", FALSE);
  g_auto (Pair) ordered =
      pair_new ("cudaqualityindex metrics=norm pairing=order", "reference", FALSE);
  const int by_time[] = { -1, 2, -1, 3, -1 }, in_order[] = { 1, 2, 3, -1, -1 };
  guint64 frames, unmatched;
  gint64 worst;

  for (int i = 0; i < 3; i++) {
    push_side (&timed, (GstClockTime[]){ 0, 81, 160 }[i] * MS, 40 * MS, i + 1);
    push_side (&ordered, GST_SECOND, 40 * MS, i + 1);
  }
  gst_harness_push_event (timed.side, gst_event_new_eos ());
  gst_harness_push_event (ordered.side, gst_event_new_eos ());
  for (int i = 0; i < 5; i++) {
    g_assert_cmpint (next_report (&timed, 40 * MS * (i + 1), 40 * MS), ==, by_time[i]);
    g_assert_cmpint (next_report (&ordered, 40 * MS * (i + 1), 40 * MS), ==, in_order[i]);
  }

  gst_bus_set_flushing (timed.main->element->bus, TRUE);
  gst_bus_set_flushing (timed.main->element->bus, FALSE);
  gst_harness_push_event (timed.main, gst_event_new_eos ());
  g_autoptr (GstMessage) summary =
      gst_bus_pop_filtered (timed.main->element->bus, GST_MESSAGE_ELEMENT);
  g_assert_true (gst_message_has_name (summary, "cudaqualityindex-summary"));
  g_assert_true (gst_structure_get (gst_message_get_structure (summary), "frames", G_TYPE_UINT64,
      &frames, "unmatched", G_TYPE_UINT64, &unmatched, "norm-l1-worst-frame", G_TYPE_INT64, &worst,
      NULL));
  g_assert_cmpuint (frames, ==, 2);
  g_assert_cmpuint (unmatched, ==, 3);
  g_assert_cmpint (worst, ==, 3);
}

static void
reference_of_another_kind_is_an_error (void)
{
  static const char *const cases[][2] = {
    { "format=NV12,width=32,height=16", "*32x16 NV12*16x16 NV12*insert cudaresize*" },
    { "format=RGB,width=16,height=16", "*insert cudacvtcolor*" },
    { "format=P010_10LE,width=16,height=16", "*insert cudacvtcolor*" },
    { "format=Y444,width=16,height=16", "*insert cudacvtcolor*" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Pipeline) pipeline = pipeline_new (
        "videotestsrc ! video/x-raw,format=NV12,width=16,height=16 ! cudaqualityindex name=it ! "
        "fakesink videotestsrc ! video/x-raw,%s ! it.reference",
        cases[i][0]);

    pipeline_assert_fails (pipeline, cases[i][1]);
  }
}

static void
branches_of_a_tee_differ_in_rate_and_length (void)
{
  g_autoptr (Pipeline) slow = pipeline_new (SOURCE
      " ! tee name=t ! queue max-size-buffers=2 ! cudagaussian name=it ! fakesink name=sink t. ! "
      "queue ! videorate drop-only=true ! video/x-raw,framerate=5/1 ! it.mask",
      "num-buffers=60");
  g_autoptr (Pipeline) longer = pipeline_new (SOURCE
      " ! cudagaussian name=it ! fakesink " SOURCE
      " ! tee name=t ! queue max-size-buffers=2 ! it.mask t. ! queue ! fakesink name=sink",
      "num-buffers=5", "num-buffers=60");
  g_autoptr (GPtrArray) masked = collect_checksums (slow, "sink"),
                        beside = collect_checksums (longer, "sink");

  pipeline_run (slow);
  pipeline_run (longer);
  g_assert_cmpuint (masked->len, ==, 60);
  g_assert_cmpuint (beside->len, ==, 60);
}

static void
seek_goes_to_every_input (void)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE " ! cudaqualityindex name=it metrics=norm ! appsink name=sink "
                           "sync=false max-buffers=1 " SOURCE " ! queue ! it.reference",
          "pattern=ball", "pattern=ball");

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (int i = 0; i < 20; i++) {
    const GstClockTime target = GST_SECOND * (i * 7 % 11);
    g_autoptr (GstSample) sample = NULL;
    double norm = -1;

    gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    g_assert_true (
        gst_element_seek_simple (pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, (gint64) target));
    g_signal_emit_by_name (child (pipeline, "sink"), "pull-sample", &sample);
    g_assert_cmpuint (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), ==, target);
    gst_structure_get_double (gst_custom_meta_get_structure (gst_buffer_get_custom_meta (
                                  gst_sample_get_buffer (sample), "cudaqualityindex")),
        "norm-l1", &norm);
    g_assert_cmpfloat (norm, ==, 0);
  }
}

static void
mask_behind_decodebin_is_never_late (void)
{
  g_autoptr (Pipeline) masked = pipeline_new (SOURCE
      " ! cudagaussian name=it ! fakesink name=sink videotestsrc num-buffers=1 pattern=black ! "
      "video/x-raw,format=RGB ! pngenc ! identity sleep-time=200000 ! decodebin ! it.mask",
      "num-buffers=5");
  g_autoptr (Pipeline) plain = pipeline_new (SOURCE " ! fakesink name=sink", "num-buffers=5");
  g_autoptr (GPtrArray) actual = collect_checksums (masked, "sink"),
                        expected = collect_checksums (plain, "sink");

  pipeline_run (masked);
  pipeline_run (plain);
  g_assert_cmpuint (actual->len, ==, 5);
  for (guint i = 0; i < actual->len; i++)
    g_assert_cmpstr (actual->pdata[i], ==, expected->pdata[i]);
}

static void
latency_is_the_largest (void)
{
  g_auto (Pair) pair = pair_new ("cudastats", "mask", TRUE);

  gst_harness_set_live (pair.side, TRUE);
  gst_harness_set_upstream_latency (pair.main, 10 * MS);
  gst_harness_set_upstream_latency (pair.side, 70 * MS);
  g_assert_cmpuint (gst_harness_query_latency (pair.main), ==, 70 * MS);
}

static void
long_waits_are_explained (void)
{
  g_autoptr (Pipeline) unrequested = pipeline_new (SOURCE " ! cudaqualityindex ! fakesink", "");
  g_autoptr (Pipeline) silent = pipeline_new (
      SOURCE " ! cudagaussian name=it ! fakesink name=sink appsrc ! it.mask", "is-live=true");
  g_autoptr (Pipeline) blocked =
      pipeline_new ("appsrc ! cudagaussian name=it ! fakesink " SOURCE " ! it.mask", "");
  g_autoptr (GPtrArray) frames = collect_checksums (silent, "sink");

  gst_element_set_state (unrequested, GST_STATE_PLAYING);
  gst_element_set_state (silent, GST_STATE_PLAYING);
  gst_element_set_state (blocked, GST_STATE_PLAYING);
  assert_message (unrequested, GST_MESSAGE_WARNING,
      "cudaqualityindex: waiting for the \"reference\" pad to be requested*");
  assert_message (silent, GST_MESSAGE_WARNING, "*waiting for a first frame on the \"mask\" pad*");
  assert_message (blocked, GST_MESSAGE_WARNING, "*blocked with 8 frames*max-pending*");
  g_assert_cmpuint (frames->len, ==, 0);
}

void
add_side_pad_tests (void)
{
  add_on_both ("side-pads/frames-pair-by-time", frames_pair_by_time);
  add_on_both ("side-pads/running-time-counts", running_time_counts_not_timestamps);
  add_on_both ("side-pads/no-time-pairs-in-order", frames_with_no_time_pair_in_order);
  add_on_both ("side-pads/flushes", flushes_reach_one_input_or_both);
  add_on_both ("side-pads/live", live_pipeline_goes_on_with_its_held_frame);
  add_on_both ("side-pads/main-gaps-and-end-make-room", main_gaps_and_end_make_room);
  add_on_both ("side-pads/segments-differ-in-length", segments_differ_in_length);
  add_on_both ("side-pads/mask-channel-waits", mask_channel_waits_for_a_mask_with_alpha);
  add_on_both ("side-pads/end-with-no-frame", end_with_no_frame_is_an_error);
  add_on_both ("side-pads/bounded-pool", bounded_pool_gets_its_buffer_back);
  add_on_both ("side-pads/reference-is-never-held", reference_is_never_held);
  add_on_both ("side-pads/reference-of-another-kind", reference_of_another_kind_is_an_error);
  add_on_both ("side-pads/branches-of-a-tee", branches_of_a_tee_differ_in_rate_and_length);
  add_on_both ("side-pads/seek-goes-to-every-input", seek_goes_to_every_input);
  add_on_both ("side-pads/mask-behind-decodebin", mask_behind_decodebin_is_never_late);
  add_on_both ("side-pads/latency-is-the-largest", latency_is_the_largest);
  add_on_both ("side-pads/long-waits-are-explained", long_waits_are_explained);
}
