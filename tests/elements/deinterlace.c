/* The times, flags and caps of cudadeinterlace, and with them the holding of frames that wait for
 * later ones. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#define GRAY "video/x-raw,format=GRAY8,width=16,height=4"
#define AT_25 GRAY ",framerate=25/1"
#define BY_FLAGS AT_25 ",interlace-mode=interleaved"
#define TOP_FIRST BY_FLAGS ",field-order=top-field-first"
#define BOTTOM_FIRST BY_FLAGS ",field-order=bottom-field-first"
#define MIXED AT_25 ",interlace-mode=mixed"

enum {
  WIDTH = 16,
  SIZE = 4 * WIDTH,
  INTERLACED = GST_VIDEO_BUFFER_FLAG_INTERLACED,
  TFF = GST_VIDEO_BUFFER_FLAG_TFF,
  RFF = GST_VIDEO_BUFFER_FLAG_RFF,
  ONEFIELD = GST_VIDEO_BUFFER_FLAG_ONEFIELD,
};

/* A frame of 40 ms whose top field is all @top, and whose bottom field is one more. */
static GstBuffer *
frame_at (int ms, guint8 top, guint flags)
{
  GstBuffer *buffer = buffer_filled (SIZE, top);

  for (gsize y = 1; y < 4; y += 2)
    gst_buffer_memset (buffer, y * WIDTH, top + 1, WIDTH);
  GST_BUFFER_PTS (buffer) = ms * GST_MSECOND;
  GST_BUFFER_DURATION (buffer) = 40 * GST_MSECOND;
  GST_BUFFER_FLAG_SET (buffer, flags);
  return buffer;
}

static GstBuffer *
lasting (GstClockTime duration, GstBuffer *buffer)
{
  GST_BUFFER_DURATION (buffer) = duration;
  return buffer;
}

static void
push (Bed *bed, GstBuffer *buffer)
{
  g_assert_cmpint (gst_harness_push (bed, buffer), ==, GST_FLOW_OK);
}

static void
send_event (Bed *bed, GstEvent *event)
{
  g_assert_true (gst_harness_push_event (bed, event));
}

static void
send_segment (Bed *bed, double rate)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = rate;
  segment.stop = 10 * GST_SECOND;
  send_event (bed, gst_event_new_segment (&segment));
}

static void
note_buffer (GString *log, GstBuffer *buffer)
{
  guint8 rows[SIZE];

  gst_buffer_extract (buffer, 0, rows, SIZE);
  g_string_append_printf (log, " %d+%d:%d", (int) (GST_BUFFER_PTS (buffer) / GST_MSECOND),
      (int) (GST_BUFFER_DURATION (buffer) / GST_MSECOND), rows[0]);
  if (rows[WIDTH] != rows[0])
    g_string_append_printf (log, "/%d", rows[WIDTH]);
  if (GST_BUFFER_FLAGS (buffer) & (INTERLACED | TFF | RFF | ONEFIELD))
    g_string_append_c (log, 'i');
  if (GST_BUFFER_IS_DISCONT (buffer))
    g_string_append_c (log, '!');
}

static GstPadProbeReturn
note (GstPad *pad, GstPadProbeInfo *info, gpointer log)
{
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER)
    note_buffer (log, info->data);
  else
    g_string_append_printf (log, " %s", GST_EVENT_TYPE_NAME (info->data));
  return GST_PAD_PROBE_OK;
}

static void
free_log (gpointer log)
{
  g_string_free (log, TRUE);
}

/* A bed that logs what comes out after the first caps and segment. */
static Bed *
watched (const char *settings, const char *caps)
{
  g_autofree char *line = g_strconcat ("cudadeinterlace ", settings, NULL);
  Bed *bed = bed_new (line, caps, "video/x-raw");
  GString *log = g_string_new (NULL);

  g_object_set_data_full (G_OBJECT (bed->sinkpad), "log", log, free_log);
  gst_pad_add_probe (bed->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note, log, NULL);
  return bed;
}

/* What has come out since the last call. An event is its name. A frame is "time+duration:value",
 * with "/value" if its second row differs, "i" for any flag about fields, and "!" for DISCONT. */
#define assert_log(bed, expected) \
  G_STMT_START \
  { \
    GString *log = g_object_get_data (G_OBJECT ((bed)->sinkpad), "log"); \
\
    g_assert_cmpstr (log->str + (log->len > 0), ==, expected); \
    g_string_truncate (log, 0); \
  } \
  G_STMT_END

static void
assert_latency (Bed *bed, int ms)
{
  g_assert_cmpuint (gst_harness_query_latency (bed), ==, ms * GST_MSECOND);
}

static void
fields_come_in_their_order (void)
{
  static const char top[] = "0+20:10 20+20:11 40+20:50 60+20:51 eos",
                    bottom[] = "0+20:11 20+20:10 40+20:51 60+20:50 eos";
  static const struct {
    const char *settings, *caps;
    guint flags;
    const char *log, *rate;
  } cases[] = {
    { "", TOP_FIRST, 0, top, "50/1" },
    { "", BOTTOM_FIRST, 0, bottom, "50/1" },
    { "", BY_FLAGS, TFF, top, "50/1" },
    { "", BY_FLAGS, 0, bottom, "50/1" },
    { "", MIXED, INTERLACED | TFF, top, "50/1" },
    { "", MIXED, INTERLACED, bottom, "50/1" },
    { "method=bob", BY_FLAGS, TFF, top, "50/1" },
    { "field-order=bff", TOP_FIRST, TFF, bottom, "50/1" },
    { "field-order=top-field-first", BOTTOM_FIRST, 0, top, "50/1" },
    { "mode=interlaced", AT_25, 0, top, "50/1" },
    { "mode=interlaced", MIXED, 0, top, "50/1" },
    { "rate=frame", TOP_FIRST, TFF | RFF, "0+40:10 40+40:50 eos", "25/1" },
    { "rate=frame", BOTTOM_FIRST, 0, "0+40:11 40+40:51 eos", "25/1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Bed) bed = watched (cases[i].settings, cases[i].caps);
    g_autofree char *caps = g_strconcat (GRAY ",framerate=", cases[i].rate, NULL);

    push (bed, frame_at (0, 10, cases[i].flags));
    push (bed, frame_at (40, 50, cases[i].flags));
    send_event (bed, gst_event_new_eos ());
    assert_log (bed, cases[i].log);
    bed_assert_caps (bed, caps);

    g_autoptr (GstCaps) out = gst_pad_get_current_caps (bed->sinkpad);
    const GstStructure *fields = gst_caps_get_structure (out, 0);
    const char *mode = gst_structure_get_string (fields, "interlace-mode");
    g_assert_true (!mode || g_str_equal (mode, "progressive"));
    g_assert_false (gst_structure_has_field (fields, "field-order"));
  }
}

static void
other_frames_pass_through (void)
{
  static const char *const cases[][2] = { { "", AT_25 }, { "mode=disabled", TOP_FIRST } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Bed) bed = watched (cases[i][0], cases[i][1]);
    g_autoptr (GstBuffer) in = frame_at (0, 10, TFF | RFF),
                          out = bed_process (bed, gst_buffer_ref (in));

    g_assert_true (in == out);
    assert_log (bed, "0+40:10/11i");
    bed_assert_caps (bed, cases[i][1]);
    assert_latency (bed, 0);
  }
}

/* The third frame is film with a repeated field, and the fourth has no second field. */
static void
mixed_stream_keeps_its_rate (void)
{
  g_autoptr (Bed) bed = watched ("", MIXED);

  push (bed, frame_at (0, 10, 0));
  push (bed, lasting (60 * GST_MSECOND, frame_at (40, 50, INTERLACED | TFF | RFF)));
  push (bed, lasting (60 * GST_MSECOND, frame_at (100, 90, RFF)));
  push (bed, lasting (20 * GST_MSECOND, frame_at (160, 130, INTERLACED | ONEFIELD)));
  push (bed, frame_at (180, 170, INTERLACED | TFF));
  send_event (bed, gst_event_new_eos ());
  assert_log (bed,
      "0+20:10/11 20+20:10/11 40+20:50 60+20:51 80+20:50 100+20:90/91 120+20:90/91 140+20:90/91 "
      "160+20:131 180+20:170 200+20:171 eos");
}

static void
absent_field_is_not_woven_in (void)
{
  g_autoptr (Bed) bed = watched ("", TOP_FIRST);

  push (bed, lasting (20 * GST_MSECOND, frame_at (0, 10, ONEFIELD)));
  push (bed, frame_at (20, 10, 0));
  send_event (bed, gst_event_new_eos ());
  assert_log (bed, "0+20:10 20+20:10 40+20:11 eos");
}

static void
missing_durations_are_guessed (void)
{
  g_autoptr (Bed) bed = watched ("", GRAY ",framerate=0/1,interlace-mode=interleaved");
  g_autoptr (Bed) bob = watched ("method=bob", TOP_FIRST);

  push (bed, lasting (GST_CLOCK_TIME_NONE, frame_at (0, 10, TFF)));
  push (bed, lasting (GST_CLOCK_TIME_NONE, frame_at (100, 50, TFF)));
  send_event (bed, gst_event_new_eos ());
  assert_log (bed, "0+50:10 50+50:11 100+50:50 150+50:51 eos");
  bed_assert_caps (bed, GRAY ",framerate=0/1");

  push (bob, lasting (GST_CLOCK_TIME_NONE, frame_at (0, 10, 0)));
  push (bob, lasting (GST_CLOCK_TIME_NONE, frame_at (40, 50, RFF)));
  assert_log (bob, "0+20:10 20+20:11 40+20:50 60+20:51 80+20:50");
}

static void
events_keep_their_place (void)
{
  g_autoptr (Bed) bed = watched ("", TOP_FIRST);

  push (bed, frame_at (0, 10, 0));
  assert_log (bed, "");
  send_event (bed, gst_event_new_gap (40 * GST_MSECOND, 960 * GST_MSECOND));
  assert_log (bed, "0+20:10 20+20:11 gap");

  /* The frame before the gap says nothing of this one's duration. */
  push (bed, lasting (GST_CLOCK_TIME_NONE, frame_at (1000, 50, 0)));
  send_segment (bed, 1);
  assert_log (bed, "1000+20:50 1020+20:51 segment");

  push (bed, frame_at (0, 90, 0));
  gst_harness_set_src_caps_str (bed, BOTTOM_FIRST);
  push (bed, frame_at (40, 130, 0));
  send_event (bed, gst_event_new_stream_group_done (1));
  assert_log (bed, "0+20:90 20+20:91 segment 40+20:131 60+20:130 stream-group-done");
}

static void
new_caps_lose_no_frame (void)
{
  g_autoptr (Bed) bed = watched ("", TOP_FIRST);

  push (bed, frame_at (0, 10, 0));
  gst_harness_set_src_caps_str (bed, AT_25);
  push (bed, frame_at (40, 50, 0));
  assert_log (bed, "0+20:10 20+20:11 caps segment 40+40:50/51");
  assert_latency (bed, 0);

  gst_harness_set_src_caps_str (
      bed, "video/x-raw,format=GRAY8,width=16,height=2,framerate=10/1,interlace-mode=interleaved");
  push (bed, frame_at (80, 90, TFF));
  assert_latency (bed, 100);
  send_event (bed, gst_event_new_eos ());
  assert_log (bed, "caps segment 80+20:90 100+20:91 eos");
}

static void
discont_marks_its_own_frame (void)
{
  g_autoptr (Bed) bed = watched ("", TOP_FIRST);

  push (bed, frame_at (0, 10, GST_BUFFER_FLAG_DISCONT));
  push (bed, frame_at (40, 50, 0));
  push (bed, frame_at (200, 90, GST_BUFFER_FLAG_DISCONT));
  push (bed, frame_at (240, 130, 0));
  assert_log (bed, "0+20:10! 20+20:11 40+20:50 60+20:51 200+20:90! 220+20:91");
}

static void
flush_forgets_frames (void)
{
  g_autoptr (Bed) bed = watched ("", TOP_FIRST);

  push (bed, frame_at (0, 10, 0));
  push (bed, frame_at (40, 10, 0));
  assert_log (bed, "0+20:10/11 20+20:10/11");
  send_event (bed, gst_event_new_flush_start ());
  send_event (bed, gst_event_new_flush_stop (TRUE));
  send_segment (bed, 1);
  push (bed, frame_at (400, 10, 0));
  send_event (bed, gst_event_new_eos ());
  assert_log (bed, "segment 400+20:10 420+20:11 eos");
}

static void
seek_gives_the_same_frames (void)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (
      "videotestsrc pattern=ball ! video/x-raw,format=NV12,width=64,height=48,framerate=25/1 ! "
      "cudadeinterlace mode=interlaced ! video/x-raw ! fakesink name=sink");
  g_autoptr (GPtrArray) sums = collect_checksums (pipeline, "sink");
  guint starts[2];

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  for (int i = 0; i < 2; i++) {
    gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    starts[i] = sums->len;
    g_assert_true (gst_element_seek (pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
        GST_SEEK_TYPE_SET, GST_SECOND, GST_SEEK_TYPE_SET, 1190 * GST_MSECOND));
    pipeline_run (pipeline);
    g_assert_cmpuint (sums->len - starts[i], ==, 10);
  }
  for (guint n = 0; n < 10; n++)
    g_assert_cmpstr (sums->pdata[starts[0] + n], ==, sums->pdata[starts[1] + n]);
}

static void
backwards_gives_the_same_frames (void)
{
  enum { FRAMES = 4 };
  g_autoptr (Bed) ahead = watched ("", TOP_FIRST), back = watched ("", TOP_FIRST);
  GstBuffer *expected[2 * FRAMES];

  send_segment (back, -1);
  for (int n = 0; n < 2 * FRAMES; n++) {
    const int number = n < FRAMES ? n : 2 * FRAMES - 1 - n;
    GstBuffer *buffer = buffer_random (SIZE, number);

    GST_BUFFER_PTS (buffer) = 40 * GST_MSECOND * number;
    push (n < FRAMES ? ahead : back, buffer);
  }
  send_event (ahead, gst_event_new_eos ());
  send_event (back, gst_event_new_eos ());
  for (int n = 0; n < 2 * FRAMES; n++)
    expected[n] = gst_harness_pull (ahead);
  for (int n = 2 * FRAMES - 1; n >= 0; n--) {
    g_autoptr (GstBuffer) out = gst_harness_pull (back), wanted = expected[n];

    g_assert_cmpuint (GST_BUFFER_PTS (out), ==, GST_BUFFER_PTS (wanted));
    assert_buffers_equal (out, wanted);
  }
}

static void
properties_change_while_playing (void)
{
  g_autoptr (Bed) bed = watched ("", TOP_FIRST);

  push (bed, frame_at (0, 10, 0));
  assert_latency (bed, 40);
  bed_set (bed, "method", "bob");
  push (bed, frame_at (40, 50, 0));
  assert_log (bed, "0+20:10 20+20:11 40+20:50 60+20:51");
  assert_latency (bed, 0);

  bed_set (bed, "method", "adaptive");
  bed_set (bed, "field-order", "bff");
  push (bed, frame_at (80, 90, 0));
  assert_latency (bed, 40);
  bed_set (bed, "rate", "frame");
  push (bed, frame_at (120, 130, 0));
  assert_log (bed, "caps 80+40:91");

  bed_set (bed, "mode", "disabled");
  push (bed, frame_at (160, 170, 0));
  assert_log (bed, "caps 120+40:130/131 160+40:170/171");
  bed_assert_caps (bed, TOP_FIRST);
  assert_latency (bed, 0);
}

static void
bad_buffer_spoils_no_other (void)
{
  g_autoptr (Bed) bed = watched ("", TOP_FIRST);

  push (bed, frame_at (0, 10, 0));
  g_assert_cmpint (gst_harness_push (bed, buffer_filled (SIZE / 2, 0)), ==, GST_FLOW_ERROR);
  assert_message (bed->element, GST_MESSAGE_ERROR, "*bytes*");
  push (bed, frame_at (40, 50, 0));
  send_event (bed, gst_event_new_eos ());
  assert_log (bed, "0+20:10 20+20:11 40+20:50 60+20:51 eos");
}

static void
pool_of_one_buffer_never_stalls (void)
{
  g_autoptr (Bed) bed = watched ("", TOP_FIRST);
  g_autoptr (GstBufferPool) pool = gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GstBufferPoolAcquireParams params = { .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT };

  gst_buffer_pool_config_set_params (config, NULL, SIZE, 0, 1);
  g_assert_true (gst_buffer_pool_set_config (pool, config));
  g_assert_true (gst_buffer_pool_set_active (pool, TRUE));
  for (int n = 0; n < 4; n++) {
    GstBuffer *buffer;

    g_assert_cmpint (gst_buffer_pool_acquire_buffer (pool, &buffer, &params), ==, GST_FLOW_OK);
    gst_buffer_memset (buffer, 0, n, SIZE);
    GST_BUFFER_PTS (buffer) = 40 * GST_MSECOND * n;
    push (bed, buffer);
  }
  assert_log (bed, "0+20:0 20+20:0 40+20:1 60+20:1 80+20:2 100+20:2");
  gst_buffer_pool_set_active (pool, FALSE);
}

static void
assert_gives_frames (const char *source, const char *settings, const char *wish, guint count)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new ("videotestsrc num-buffers=3 ! video/x-raw,width=16,%s ! cudadeinterlace %s ! "
                    "video/x-raw,%s ! fakesink name=sink",
          source, settings, wish);
  g_autoptr (GPtrArray) sums = collect_checksums (pipeline, "sink");

  pipeline_run (pipeline);
  g_assert_cmpuint (sums->len, ==, count);
}

static void
downstream_names_rate_or_mode (void)
{
  static const char ntsc[] = "height=4,framerate=30000/1001,interlace-mode=interleaved";

  assert_gives_frames (ntsc, "", "framerate=60000/1001", 6);
  assert_gives_frames (ntsc, "", "interlace-mode=progressive", 6);
  assert_gives_frames (ntsc, "rate=frame", "framerate=30000/1001,interlace-mode=progressive", 3);
  assert_gives_frames ("height=4", "", "framerate=50/1", 3);
  assert_gives_frames ("height=4,interlace-mode=interleaved", "", "framerate=50/1", 6);
  assert_gives_frames ("height=4,interlace-mode=interleaved", "rate=frame", "framerate=50/1", 3);
  assert_gives_frames ("height=4", "mode=interlaced", "framerate=50/1", 6);

  g_autoptr (Pipeline) refused = pipeline_new (
      "videotestsrc ! " TOP_FIRST " ! cudadeinterlace ! video/x-raw,framerate=25/1 ! fakesink");
  pipeline_assert_fails (refused, "*at twice the frame rate*");
}

static void
any_height_works (void)
{
  static const int heights[] = { 1, 2, 3, 486 };

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (heights); i++) {
    g_autofree char *source = g_strdup_printf (
        "format=%s,height=%d,interlace-mode=interleaved", i % 2 ? "NV12" : "UYVY", heights[i / 2]);

    assert_gives_frames (source, "", "interlace-mode=progressive", 6);
  }
}

void
add_deinterlace_tests (void)
{
  add_on_both ("deinterlace/field-order", fields_come_in_their_order);
  add_on_both ("deinterlace/pass-through", other_frames_pass_through);
  add_on_both ("deinterlace/mixed", mixed_stream_keeps_its_rate);
  add_on_both ("deinterlace/one-field", absent_field_is_not_woven_in);
  add_on_both ("deinterlace/no-duration", missing_durations_are_guessed);
  add_on_both ("deinterlace/events", events_keep_their_place);
  add_on_both ("deinterlace/new-caps", new_caps_lose_no_frame);
  add_on_both ("deinterlace/discont", discont_marks_its_own_frame);
  add_on_both ("deinterlace/flush", flush_forgets_frames);
  add_on_both ("deinterlace/seek", seek_gives_the_same_frames);
  add_on_both ("deinterlace/backwards", backwards_gives_the_same_frames);
  add_on_both ("deinterlace/properties", properties_change_while_playing);
  add_on_both ("deinterlace/bad-buffer", bad_buffer_spoils_no_other);
  add_on_both ("deinterlace/fixed-pool", pool_of_one_buffer_never_stalls);
  add_on_both ("deinterlace/downstream-caps", downstream_names_rate_or_mode);
  add_on_both ("deinterlace/heights", any_height_works);
}
