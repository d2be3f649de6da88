/* cudatensor's buffers and messages, batches between elements, and cuv_tensor_fill(). */
#include "elements/detect/tensor.h"
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#define GRAY "video/x-raw,format=GRAY8,width=16,height=8,framerate=25/1"
#define SOURCE "videotestsrc num-buffers=2 ! " GRAY

enum { FRAME_BYTES = 16 * 8 };

static GstBuffer *
frame_with_faces (GstClockTime time, int count)
{
  GstBuffer *buffer = buffer_filled (FRAME_BYTES, 50);

  GST_BUFFER_PTS (buffer) = time;
  GST_BUFFER_DURATION (buffer) = 10;
  for (int i = 0; i < count; i++)
    gst_buffer_add_video_region_of_interest_meta (buffer, "face", i, 1, 4, 4);
  return buffer;
}

static void
assert_next_batch (Bed *bed, GstClockTime time, int count, int batch)
{
  g_autoptr (GstBuffer) out = gst_harness_try_pull (bed);
  int reported = 0;

  g_assert_nonnull (out);
  g_assert_cmpuint (GST_BUFFER_PTS (out), ==, time);
  g_assert_cmpuint (gst_buffer_get_size (out), ==, 6 * batch);
  g_assert_cmpuint (gst_buffer_get_n_meta (out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, 0);
  gst_structure_get_int (
      gst_custom_meta_get_structure (gst_buffer_get_custom_meta (out, "cudatensor")), "count",
      &reported);
  g_assert_cmpint (reported, ==, count);
  assert_buffer_is (out, 0, 6 * count, 50);
  if (count < batch)
    assert_buffer_is (out, 6 * count, 6 * (batch - count), 0);
}

static void
buffers_follow_the_boxes (void)
{
  g_autoptr (Bed) bed =
      bed_new ("cudatensor width=3 height=2 order=gray depth=u8 roi-type=face batch=2", GRAY, NULL);
  int gaps = 0;

  g_assert_cmpint (gst_harness_push (bed, frame_with_faces (0, 3)), ==, GST_FLOW_OK);
  bed_assert_caps (bed, "video/x-mat,batch=2,channels=1,depth=u8,width=3,height=2");
  assert_next_batch (bed, 0, 2, 2);
  assert_next_batch (bed, 0, 1, 2);

  g_assert_cmpint (gst_harness_push (bed, frame_with_faces (10, 0)), ==, GST_FLOW_OK);
  g_assert_cmpuint (gst_harness_buffers_in_queue (bed), ==, 0);
  for (GstEvent *event; (event = gst_harness_try_pull_event (bed)); gst_event_unref (event))
    gaps += GST_EVENT_TYPE (event) == GST_EVENT_GAP;
  g_assert_cmpint (gaps, ==, 1);

  bed_set (bed, "batch", "5");
  g_assert_cmpint (gst_harness_push (bed, frame_with_faces (20, 4)), ==, GST_FLOW_OK);
  assert_next_batch (bed, 20, 4, 5);
  bed_set (bed, "batch", "1");
  g_assert_cmpint (gst_harness_push (bed, frame_with_faces (30, 2)), ==, GST_FLOW_OK);
  assert_next_batch (bed, 30, 1, 1);
  assert_next_batch (bed, 30, 1, 1);
  g_assert_cmpuint (gst_harness_buffers_in_queue (bed), ==, 0);
}

static void
other_elements_refuse_a_batch (void)
{
  const char *message = "*expected single frames, not batches of 4*";

  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    g_autoptr (Pipeline) pipeline =
        pipeline_new (SOURCE " ! cudatensor batch=4 ! %s ! fakesink", working_line (*element));

    note_case ("%s", (*element)->name);
    pipeline_assert_fails (pipeline, message);
  }

  g_autoptr (Pipeline) side = pipeline_new (
      SOURCE " ! cudagaussian name=it ! fakesink " SOURCE " ! cudatensor batch=4 ! it.mask");
  pipeline_assert_fails (side, message);
}

static void
caps_cannot_make_a_batch (void)
{
  g_autoptr (Pipeline) right = pipeline_new (
      SOURCE " ! cudaconvertto depth=f32 ! cudatensor batch=4 ! video/x-mat,batch=4 ! fakesink");

  pipeline_run (right);
  for (int tensor = 0; tensor < 2; tensor++) {
    g_autoptr (Pipeline) wrong = pipeline_new (SOURCE " ! %s ! video/x-mat,batch=4 ! fakesink",
        tensor ? "cudatensor" : "cudaconvertto depth=f32");

    pipeline_assert_fails (wrong, "*which the next element does not take*");
  }
}

static void
hdr_warns_once (void)
{
  g_autoptr (Bed) bed = bed_new ("cudatensor post-messages=false",
      "video/x-raw,format=P010_10LE,width=16,height=8,colorimetry=bt2100-pq", NULL);

  for (int n = 0; n < 2; n++)
    gst_buffer_unref (bed_process (bed, buffer_filled (3 * FRAME_BYTES, 128)));
  assert_message (bed->element, GST_MESSAGE_WARNING, "*HDR*insert cudatonemap*");
  assert_no_message (bed->element);
}

static void
curved_spaces_are_refused (void)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE " ! cudacvtcolor colorspace=hsv ! cudatensor ! fakesink");

  pipeline_assert_fails (pipeline, "*expected grey, RGB or YUV, not * in hsv*");
}

/* YUY2 is not plain, and its zeros are dark green. */
static void
one_batch_from_frames_of_any_kind (void)
{
  enum { FRAMES = 3, FRAME_ROOM = 4096, ITEMS = 5, SIDE = 4, ITEM_BYTES = 3 * SIDE * SIDE };
  static const GstVideoFormat videos[FRAMES] = { GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_YUY2,
    GST_VIDEO_FORMAT_GRAY16_BE };
  static const uint8_t bytes[FRAMES] = { 200, 0, 30 }, greens[ITEMS] = { 200, 200, 136, 30, 9 };
  const gboolean on_gpu = backend_is_cuda ();
  CuvExecutor *executor = on_gpu ? cuv_executor_new_gpu (NULL) : cuv_executor_new_cpu ();
  CuvOperation *operation = cuv_operation_new (&cuv_tensor_element,
      cuv_settings_parse (
          &cuv_tensor_element, "width=4 height=4 depth=u8 fill=9 roi-margin=0.5", NULL));
  CuvBlock block = { .pinned = true }; /* which both backends can reach */
  uint8_t *in = cuv_block_reserve (executor, &block, (FRAMES + 1) * FRAME_ROOM);
  uint8_t *out = memset (in + FRAMES * FRAME_ROOM, 0, FRAME_ROOM);
  CuvFormat formats[FRAMES];
  CuvView views[FRAMES];
  CuvTensorMap maps[ITEMS];

  for (int f = 0; f < FRAMES; f++) {
    formats[f] =
        cuv_format_as_video (&(CuvFormat){ .width = 20 + 2 * f, .height = 12 + f }, videos[f]);

    const CuvLayout layout = cuv_format_default_layout (&formats[f]);
    uint8_t *data = memset (in + f * FRAME_ROOM, bytes[f], layout.size);
    views[f] =
        (CuvView){ cuv_format_image (&formats[f], &layout, data), &formats[f], data + layout.size };
  }

  const CuvBox box = { 6, 4, 4, 2 }, lost = { NAN, 0, 1, 1 };
  const CuvTensorItem items[ITEMS] = { { views }, { views, &box }, { views + 1 }, { views + 2 },
    { views + 2, &lost } };
  g_assert_true (cuv_tensor_fill (operation, executor, items, ITEMS, out, maps, NULL));
  g_assert_true (cuv_executor_wait (executor));
  for (int i = 0; i < ITEMS; i++)
    g_assert_cmpint (ABS (out[i * ITEM_BYTES + SIDE * SIDE + 5] - greens[i]), <=, i == 2);
  g_assert_cmpint (out[ITEMS * ITEM_BYTES], ==, 0);
  g_assert_cmpmem (&maps[1], sizeof *maps, (&(CuvTensorMap){ 2, 1, 4, 3 }), sizeof *maps);
  g_assert_cmpmem (&maps[2], sizeof *maps, (&(CuvTensorMap){ 5.5, 3.25, 0, 0 }), sizeof *maps);
  g_assert_cmpint (cuv_scratch_mark (executor), ==, 0);

  g_autoptr (GError) error = NULL;
  g_assert_true (cuv_format_init_bayer (&formats[2], "rggb"));
  g_assert_false (cuv_tensor_fill (operation, executor, items, ITEMS, out, NULL, &error));
  g_assert_nonnull (strstr (error->message, "Bayer"));

  cuv_operation_free (operation, executor);
  cuv_blocks_clear (executor, &block, 1);
  cuv_executor_free (executor);
}

void
add_tensor_tests (void)
{
  add_on_both ("tensor/buffers-follow-the-boxes", buffers_follow_the_boxes);
  add_on_both ("tensor/other-elements-refuse-a-batch", other_elements_refuse_a_batch);
  add_on_both ("tensor/caps-cannot-make-a-batch", caps_cannot_make_a_batch);
  add_on_both ("tensor/hdr-warns-once", hdr_warns_once);
  add_on_both ("tensor/curved-spaces-are-refused", curved_spaces_are_refused);
  add_on_both ("tensor/one-batch-from-frames-of-any-kind", one_batch_from_frames_of_any_kind);
}
