/* cudatap's signals. The tests that walk the table of elements cover the rest. */
#include "plugin/memory/compat.h"
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

enum { SIZE = 64 * 48 };

#define FIELDS ",format=GRAY8,width=64,height=48,framerate=25/1"
#define GRAY "video/x-raw" FIELDS
#define ROI_META GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE

typedef struct {
  int frames;
  GstMemory *memory; /* of the last, without a reference */
  gboolean on_gpu;
} Seen;

static void
mark (GstElement *tap, GstBuffer *buffer, Seen *seen)
{
  g_assert_true (gst_buffer_is_writable (buffer));
  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 0, 0, 64, 8);
  seen->frames++;
  seen->memory = gst_buffer_peek_memory (buffer, 0);
  seen->on_gpu = gst_is_cuda_memory (seen->memory);
}

static void
a_shared_frame_is_marked_without_a_copy (void)
{
  g_autoptr (Bed) bed = bed_new ("cudatap", GRAY, NULL);
  g_autoptr (GstBuffer) in = buffer_filled (SIZE, 1);
  Seen seen = { 0 };

  g_signal_connect (child (bed->element, "it"), "frame", G_CALLBACK (mark), &seen);
  g_autoptr (GstBuffer) out = bed_process (bed, gst_buffer_ref (in));
  g_assert_cmpint (seen.frames, ==, 1);
  g_assert_true (seen.memory == gst_buffer_peek_memory (in, 0));
  g_assert_true (seen.memory == gst_buffer_peek_memory (out, 0));
  g_assert_cmpuint (gst_buffer_get_n_meta (in, ROI_META), ==, 0);
  g_assert_cmpuint (gst_buffer_get_n_meta (out, ROI_META), ==, 1);
}

static void
check_marks_count (const char *chain, gboolean on_gpu)
{
  g_autoptr (Bed) bed = bed_new (chain, GRAY, "video/x-raw");
  Seen seen = { 0 };

  note_case ("%s", chain);
  g_signal_connect (child (bed->element, "tap"), "frame", G_CALLBACK (mark), &seen);
  for (int n = 1; n <= 3; n++) {
    g_autoptr (GstBuffer) out = bed_process (bed, buffer_filled (SIZE, n));

    g_assert_cmpint (seen.frames, ==, n);
    g_assert_cmpint (seen.on_gpu, ==, on_gpu);
    g_assert_cmpuint (gst_buffer_get_n_meta (out, ROI_META), ==, 1);
    assert_buffer_is (out, 0, SIZE / 6, strstr (chain, "cudacopy") ? 200 : n);
    assert_buffer_is (out, SIZE / 6, SIZE - SIZE / 6, n);
  }
}

static void
frames_are_on_the_gpu_if_either_neighbour_allows (void)
{
  const gboolean gpu = backend_is_cuda ();

  check_marks_count ("identity ! cudatap name=tap ! cudacopy value=200 roi-type=face", gpu);
  check_marks_count ("cudavisionupload ! cudatap name=tap ! cudacopy value=200 roi-type=face", gpu);
  check_marks_count ("cudavisionupload ! cudatap name=tap", gpu);
  check_marks_count ("identity ! cudatap name=tap", FALSE);
}

static void
drop_odd_frames (GstElement *tap, GstBuffer *buffer, gpointer unused)
{
  if (GST_BUFFER_PTS (buffer) / GST_SECOND % 2)
    g_signal_emit_by_name (tap, "drop");
}

static void
a_dropped_frame_becomes_a_gap (void)
{
  g_autoptr (Bed) bed = bed_new ("cudatap ! cudaflip", GRAY, "video/x-raw");
  GstClockTime gaps = 0;

  g_signal_connect (child (bed->element, "it"), "frame", G_CALLBACK (drop_odd_frames), NULL);
  g_signal_emit_by_name (child (bed->element, "it"), "drop"); /* with no frame to drop */
  for (int n = 0; n < 5; n++) {
    GstBuffer *in = buffer_filled (SIZE, n);

    GST_BUFFER_PTS (in) = n * GST_SECOND;
    g_assert_cmpint (gst_harness_push (bed, in), ==, GST_FLOW_OK);
  }

  g_assert_cmpuint (gst_harness_buffers_in_queue (bed), ==, 3);
  for (int n = 0; n < 5; n += 2) {
    g_autoptr (GstBuffer) out = gst_harness_pull (bed);

    assert_buffer_is (out, 0, SIZE, n);
  }
  for (GstEvent *event; (event = gst_harness_try_pull_event (bed)); gst_event_unref (event)) {
    GstClockTime time = 0;

    if (GST_EVENT_TYPE (event) == GST_EVENT_GAP)
      gst_event_parse_gap (event, &time, NULL);
    gaps += time;
  }
  g_assert_cmpuint (gaps, ==, (1 + 3) * GST_SECOND);
}

void
add_tap_tests (void)
{
  add_on_both ("tap/no-copy", a_shared_frame_is_marked_without_a_copy);
  add_on_both ("tap/memory", frames_are_on_the_gpu_if_either_neighbour_allows);
  add_on_both ("tap/drop", a_dropped_frame_becomes_a_gap);
}
