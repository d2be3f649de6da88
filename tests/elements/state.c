/* Elements that remember frames, or wait for side pads before they know their output. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#define GRAY "video/x-raw,format=GRAY8,width=16,height=2,framerate=1/1"

enum { SIZE = 32 };

static GstBuffer *
frame_at (int second, guint8 value)
{
  GstBuffer *buffer = buffer_filled (SIZE, value);

  GST_BUFFER_PTS (buffer) = second * GST_SECOND;
  GST_BUFFER_DURATION (buffer) = GST_SECOND;
  return buffer;
}

static void
assert_gives (Bed *bed, guint8 value, guint8 result)
{
  g_autoptr (GstBuffer) out = bed_process (bed, frame_at (0, value));

  assert_buffer_is (out, 0, SIZE, result);
}

static void
accumulator_restarts (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaaccumulate", GRAY, NULL);

  assert_gives (bed, 10, 10);
  assert_gives (bed, 30, 20);
  g_signal_emit_by_name (child (bed->element, "it"), "reset");
  assert_gives (bed, 100, 100);
  bed_flush (bed);
  assert_gives (bed, 50, 50);
  bed_set (bed, "operation", "max");
  assert_gives (bed, 7, 7);
  assert_gives (bed, 5, 7);
  gst_harness_set_src_caps_str (bed, "video/x-raw,format=GRAY8,width=8,height=4,framerate=1/1");
  assert_gives (bed, 3, 3);
}

static void
swallowed_frames_become_gaps (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaaccumulate emit=last", GRAY, NULL);
  int gaps = 0;

  for (int n = 0; n < 3; n++)
    g_assert_cmpint (gst_harness_push (bed, frame_at (n, 10 * n)), ==, GST_FLOW_OK);
  g_assert_cmpuint (gst_harness_buffers_received (bed), ==, 0);
  for (GstEvent *event; (event = gst_harness_try_pull_event (bed)); gst_event_unref (event))
    gaps += GST_EVENT_TYPE (event) == GST_EVENT_GAP;
  g_assert_cmpint (gaps, ==, 3);

  gst_harness_push_event (bed, gst_event_new_eos ());
  g_autoptr (GstBuffer) result = gst_harness_try_pull (bed);
  assert_buffer_is (result, 0, SIZE, 10);
  g_assert_cmpuint (GST_BUFFER_PTS (result), ==, 2 * GST_SECOND);
}

static void
last_result_keeps_its_settings (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaaccumulate emit=last operation=max", GRAY, NULL);

  g_assert_cmpint (gst_harness_push (bed, frame_at (0, 9)), ==, GST_FLOW_OK);
  bed_set (bed, "operation", "variance");
  gst_harness_set_src_caps_str (bed, "video/x-raw,format=GRAY8,width=16,height=2,framerate=2/1");
  gst_harness_push_event (bed, gst_event_new_eos ());

  g_autoptr (GstBuffer) result = gst_harness_try_pull (bed);
  assert_buffer_is (result, 0, SIZE, 9);
}

static void
flush_forgets_the_earlier_frame (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaarith operation=absdiff operand-source=previous", GRAY, NULL);

  assert_gives (bed, 10, 0);
  assert_gives (bed, 25, 15);
  bed_flush (bed);
  assert_gives (bed, 100, 0);
}

static void
reshape_shares_memory (void)
{
  g_autoptr (Bed) bed = bed_new ("cudareshape channels=2 rows=4", GRAY, NULL);
  g_autoptr (GstBuffer) in = buffer_random (SIZE, 1), out = bed_process (bed, gst_buffer_ref (in));

  bed_assert_caps (bed, "video/x-mat,depth=u8,channels=2,width=4,height=4");
  g_assert_true (gst_buffer_peek_memory (in, 0) == gst_buffer_peek_memory (out, 0));
}

static void
operand_at_another_offset (void)
{
  g_autoptr (Bed) bed = bed_new ("cudabitwise operation=xor operand-source=previous",
      "video/x-raw,format=RGB,width=33,height=7", NULL);
  const gsize size = 100 * 7;

  for (gsize offset = 1; offset <= 5; offset += 2) {
    g_autoptr (GstBuffer) picture = buffer_random (size, 1);
    g_autoptr (GBytes) bytes = buffer_bytes (picture);
    GstBuffer *in = buffer_filled (offset + size, 0);

    gst_buffer_fill (in, offset, g_bytes_get_data (bytes, NULL), size);
    gst_buffer_resize (in, (gssize) offset, (gssize) size);

    g_autoptr (GstBuffer) out = bed_process (bed, in);
    for (gsize y = 0; y < 7; y++)
      assert_buffer_is (out, 100 * y, 99, 0);
  }
}

static void
merge_waits_for_a_late_stream (void)
{
  g_autofree char *path = media_path ("left01.jpg");
  g_autoptr (Pipeline) pipeline =
      pipeline_new ("videotestsrc num-buffers=3 ! video/x-raw,format=GRAY8,width=640,height=480 ! "
                    "cudachannels name=it order=0,1 ! video/x-mat,channels=2 ! fakesink name=sink "
                    "filesrc location=\"%s\" ! decodebin ! it.sink_0",
          path);
  g_autoptr (GPtrArray) frames = collect_checksums (pipeline, "sink");

  pipeline_run (pipeline);
  g_assert_cmpuint (frames->len, ==, 3);
}

void
add_state_tests (void)
{
  add_on_both ("state/accumulator-restarts", accumulator_restarts);
  add_on_both ("state/swallowed-frames-become-gaps", swallowed_frames_become_gaps);
  add_on_both ("state/last-result-keeps-its-settings", last_result_keeps_its_settings);
  add_on_both ("state/flush-forgets-the-earlier-frame", flush_forgets_the_earlier_frame);
  add_on_both ("state/reshape-shares-memory", reshape_shares_memory);
  add_on_both ("state/operand-at-another-offset", operand_at_another_offset);
  add_on_both ("state/merge-waits-for-a-late-stream", merge_waits_for_a_late_stream);
}
