/* cudaoverlay's buffers, metas, caps and timing. Its pictures are tested in tests/oracles. */
#include "tests/elements/log.h"
#include "tests/elements/pair.h"
#include "tests/elements/suites.h"

#define FEATURE GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION
#define GREY ",format=GRAY8,width=4,height=1"
#define COMPOSED "video/x-raw(memory:SystemMemory," FEATURE ")" GREY

typedef struct {
  const char *text;
  int count; /* atomic */
} Watch;

static void
count_line (GstDebugCategory *category, GstDebugLevel level, const char *file, const char *function,
    int line, GObject *object, GstDebugMessage *message, gpointer data)
{
  Watch *watch = data;

  if (strstr (gst_debug_message_get (message), watch->text))
    g_atomic_int_inc (&watch->count);
}

/* Counts the lines of our log that have the watch's text. */
static void
watch_start (Watch *watch)
{
  log_divert (count_line, watch);
  gst_debug_set_active (TRUE);
  gst_debug_set_threshold_for_name ("cudavision", GST_LEVEL_LOG);
}

static int
watch_stop (Watch *watch)
{
  gst_debug_unset_threshold_for_name ("cudavision");
  log_restore (count_line);
  return watch->count;
}

/* Of one pixel, whose three colours are @value. */
static GstVideoOverlayRectangle *
rectangle_new (guint8 value, guint8 alpha, int x, int width, GstVideoOverlayFormatFlags flags)
{
  g_autoptr (GstBuffer) pixels = buffer_filled (4, value);

  gst_buffer_memset (pixels, 3, alpha, 1);
  gst_buffer_add_video_meta (pixels, 0, GST_VIDEO_FORMAT_BGRA, 1, 1);
  return gst_video_overlay_rectangle_new_raw (pixels, x, 0, width, 1, flags);
}

static GstBuffer *
with_rectangle (GstBuffer *buffer, GstVideoOverlayRectangle *rectangle)
{
  g_autoptr (GstVideoOverlayComposition) composition =
      gst_video_overlay_composition_new (rectangle);

  gst_buffer_add_video_overlay_composition_meta (buffer, composition);
  return buffer;
}

static void
assert_drawn (GstBuffer *buffer, const guint8 expected[4])
{
  guint8 actual[4];

  gst_buffer_extract (buffer, 0, actual, sizeof actual);
  g_assert_cmpmem (actual, 4, expected, 4);
  g_assert_null (gst_buffer_get_video_overlay_composition_meta (buffer));
}

static void
compositions (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaoverlay", COMPOSED, NULL);
  g_autoptr (GstVideoOverlayRectangle)
      straight = rectangle_new (200, 51, -1, 3, 0),
      premultiplied =
          rectangle_new (50, 51, 1, 2, GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA),
      faded = rectangle_new (200, 255, 3, 1, GST_VIDEO_OVERLAY_FORMAT_FLAG_GLOBAL_ALPHA);
  GstBuffer *in = buffer_filled (4, 100);

  gst_video_overlay_rectangle_set_global_alpha (faded, 0.5F);
  with_rectangle (with_rectangle (with_rectangle (in, straight), premultiplied), faded);

  g_autoptr (GstBuffer) out = bed_process (bed, in);
  assert_drawn (out, (guint8[]){ 120, 146, 130, 150 });
  bed_assert_caps (bed, "video/x-raw");
}

static void
yuv_rectangle (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaoverlay", COMPOSED, NULL);
  g_autoptr (GstBuffer) pixels = gst_buffer_new_memdup ((guint8[]){ 255, 235, 128, 128 }, 4);

  gst_buffer_add_video_meta (pixels, 0, GST_VIDEO_FORMAT_AYUV, 1, 1);

  g_autoptr (GstVideoOverlayRectangle) white =
      gst_video_overlay_rectangle_new_raw (pixels, 2, 0, 1, 1, 0);
  g_autoptr (GstBuffer) out = bed_process (bed, with_rectangle (buffer_filled (4, 9), white));
  assert_drawn (out, (guint8[]){ 9, 9, 255, 9 });
}

static void
huge_rectangle (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaoverlay", COMPOSED, NULL);
  g_autoptr (GstVideoOverlayRectangle) huge = rectangle_new (1, 1, 0, G_MAXINT, 0);

  g_assert_cmpint (
      gst_harness_push (bed, with_rectangle (buffer_filled (4, 0), huge)), ==, GST_FLOW_ERROR);
  assert_message (bed->element, GST_MESSAGE_ERROR, "*sides of at most 16384*");
}

static void
rectangle_is_taken_once (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaoverlay", COMPOSED, NULL);
  Watch watch = { "a new rectangle" };

  watch_start (&watch);
  for (guint8 value = 1; value <= 3; value++) {
    g_autoptr (GstVideoOverlayRectangle) rectangle = rectangle_new (value, 255, 0, 2, 0);

    for (int i = 0; i < 4; i++) {
      g_autoptr (GstBuffer) out =
          bed_process (bed, with_rectangle (buffer_filled (4, 0), rectangle));

      assert_drawn (out, (guint8[]){ value, value, 0, 0 });
    }
  }
  g_assert_cmpint (watch_stop (&watch), ==, 3);
}

/* How often @text is logged while a logo is drawn on five frames. */
static int
count_for_logo (const char *text, const char *before_sink, const char *before_overlay)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (
      "videotestsrc num-buffers=5 ! video/x-raw,format=NV12,width=64,height=48 ! %s ! "
      "cudaoverlay name=it width=20 ! cudaflip video-direction=180 ! fakesink "
      "videotestsrc num-buffers=1 ! video/x-raw,format=RGBA,width=16,height=8 ! %s ! it.overlay",
      before_sink, before_overlay);
  Watch watch = { text };

  watch_start (&watch);
  pipeline_run (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return watch_stop (&watch);
}

static void
still_is_made_once (void)
{
  const char *const ways[] = { "identity",
    "imagefreeze num-buffers=9 ! video/x-raw,framerate=30/1" };

  for (int i = 0; i < 2; i++) {
    g_assert_cmpint (count_for_logo ("an overlay is converted", "identity", ways[i]), ==, 1);
    g_assert_cmpint (count_for_logo ("an overlay is scaled", "identity", ways[i]), ==, 1);
  }
}

static void
own_frames_are_drawn_on (void)
{
  const char *drawn = "the frame is drawn on";

  g_assert_cmpint (count_for_logo (drawn, "cudaflip video-direction=180", "identity"), ==, 5);
  g_assert_cmpint (count_for_logo (drawn, "imagefreeze num-buffers=5", "identity"), ==, 0);
}

/* The frames are in CUDA memory on the GPU. */
static void
shared_frames_stay (void)
{
  enum { BY_BUFFER, BY_SHALLOW_COPY, BY_MEMORY, BY_PARENT, N_WAYS };
  g_autoptr (GstVideoOverlayRectangle) rectangle = rectangle_new (7, 255, 1, 1, 0);
  g_autoptr (Bed) source =
      bed_new ("cudaflip video-direction=180", DOT, backend_is_cuda () ? CUDA_VIDEO : NULL);

  gst_buffer_unref (bed_process (source, buffer_filled (4, 0)));

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (source->sinkpad);
  g_autofree char *text = gst_caps_to_string (caps);
  g_autoptr (Bed) bed = bed_new ("cudaoverlay", text, text);
  for (int way = 0; way < N_WAYS; way++) {
    GstBuffer *in = with_rectangle (bed_process (source, buffer_filled (4, 3)), rectangle);
    g_autoptr (GstBuffer) held = way == BY_MEMORY ? NULL :
        way == BY_SHALLOW_COPY                    ? gst_buffer_copy (in) :
                                                    gst_buffer_ref (in);
    g_autoptr (GstMemory) memory = way == BY_MEMORY ? gst_buffer_get_memory (in, 0) : NULL;

    if (way == BY_PARENT) {
      in = gst_buffer_make_writable (in);
      gst_buffer_add_parent_buffer_meta (in, held);
    }

    g_autoptr (GstBuffer) out = bed_process (bed, in);
    assert_drawn (out, (guint8[]){ 3, 7, 3, 3 });
    if (memory)
      gst_buffer_append_memory (held = gst_buffer_new (), g_steal_pointer (&memory));
    else
      g_assert_nonnull (gst_buffer_get_video_overlay_composition_meta (held));
    assert_buffer_is (held, 0, 4, 3);
  }
}

static void
idle_frames_pass (void)
{
  const char *const lines[] = { "cudaoverlay alpha=0", "cudaoverlay x=4" };

  for (int i = 0; i < 2; i++) {
    g_auto (Pair) pair = pair_new (lines[i], "overlay", FALSE);
    g_autoptr (GstBuffer) in = frame_at (0, 40 * MS, 0);

    push_side (&pair, 0, 40 * MS, 4);

    g_autoptr (GstBuffer) out = bed_process (pair.main, gst_buffer_ref (in));
    g_assert_true (gst_buffer_peek_memory (out, 0) == gst_buffer_peek_memory (in, 0));
    assert_buffer_is (out, 0, 4, 0);
  }
}

static void
assert_next_is (Pair *pair, int frame, guint8 value)
{
  g_autoptr (GstBuffer) out = bed_process (pair->main, frame_at (40 * MS * frame, 40 * MS, 0));

  assert_buffer_is (out, 0, 4, value);
}

static void
live_overlay_starts_late (void)
{
  g_auto (Pair) pair = pair_new ("cudaoverlay side-timeout=1000000", "overlay", TRUE);

  assert_next_is (&pair, 0, 0);
  assert_message (pair.main->element, GST_MESSAGE_WARNING, "*\"overlay\" pad is late*");
  assert_next_is (&pair, 1, 0);
  push_side (&pair, 80 * MS, 40 * MS, 4);
  assert_next_is (&pair, 2, 1);
  assert_next_is (&pair, 3, 1);
}

static gpointer
push_slowly (gpointer pair)
{
  g_usleep (G_USEC_PER_SEC / 10);
  push_side (pair, 0, 40 * MS, 4);
  return NULL;
}

static void
first_frame_is_awaited (void)
{
  g_auto (Pair) pair = pair_new ("cudaoverlay side-timeout=1000000", "overlay", FALSE);
  GThread *thread = g_thread_new ("overlay", push_slowly, &pair);

  assert_next_is (&pair, 0, 1);
  g_thread_join (thread);
}

static void
empty_overlay_warns (void)
{
  g_auto (Pair) pair = pair_new ("cudaoverlay", "overlay", TRUE);

  gst_harness_push_event (pair.side, gst_event_new_eos ());
  assert_next_is (&pair, 0, 0);
  assert_message (pair.main->element, GST_MESSAGE_WARNING, "*ended without a frame*");
  assert_next_is (&pair, 1, 0);
}

static void
hdr_overlay_warns (void)
{
  g_auto (Pair) pair = pair_new ("cudaoverlay", "overlay", FALSE);

  gst_harness_set_src_caps_str (pair.side, DOT ",colorimetry=1:4:14:7");
  push_side (&pair, 0, 40 * MS, 4);
  assert_next_is (&pair, 0, 1);
  assert_message (pair.main->element, GST_MESSAGE_WARNING, "*insert cudatonemap*");
}

static gboolean
has_pango (void)
{
  const gboolean has =
      gst_registry_check_feature_version (gst_registry_get (), "textoverlay", 1, 0, 0);

  if (!has)
    g_test_skip ("needs GStreamer's pango plugin");
  return has;
}

/* Until they start, our elements answer as on a GPU. */
static void
cuda_is_offered_through_text (void)
{
  if (!has_pango ())
    return;

  g_autoptr (Pipeline) pipeline =
      pipeline_new ("cudaflip name=first ! clockoverlay ! cudaoverlay ! fakesink");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (child (pipeline, "first"), "src");
  g_autoptr (GstCaps) ours = gst_pad_get_pad_template_caps (pad),
                      all = gst_pad_peer_query_caps (pad, NULL),
                      shared = gst_caps_intersect_full (all, ours, GST_CAPS_INTERSECT_FIRST);

  g_assert_true (
      gst_caps_features_contains (gst_caps_get_features (shared, 0), "memory:CUDAMemory"));
}

static gboolean
has_feature (Pipeline *pipeline, const char *element, const char *pad_name, const char *feature)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (child (pipeline, element), pad_name);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  return gst_caps_features_contains (gst_caps_get_features (caps, 0), feature);
}

#define TEXT_LINE \
  "videotestsrc num-buffers=3 pattern=gradient ! video/x-raw,format=%s,width=320,height=120 ! " \
  "%s ! textoverlay name=text text=Hello font-desc=30 color=0xffff8020 ! timeoverlay ! %s ! " \
  "fakesink name=end"

static GBytes *
last_frame (Pipeline *pipeline)
{
  g_autoptr (GstSample) sample = NULL;

  pipeline_run (pipeline);
  g_object_get (child (pipeline, "end"), "last-sample", &sample, NULL);
  return buffer_bytes (gst_sample_get_buffer (sample));
}

static int
largest_difference (GBytes *a, GBytes *b)
{
  gsize size;
  const guint8 *first = g_bytes_get_data (a, &size), *second = g_bytes_get_data (b, NULL);
  int largest = 0;

  g_assert_cmpuint (g_bytes_get_size (b), ==, size);
  for (gsize i = 0; i < size; i++)
    largest = MAX (largest, ABS (first[i] - second[i]));
  return largest;
}

static void
text_is_as_gstreamers (void)
{
  if (!has_pango ())
    return;

  g_autoptr (Pipeline) theirs = pipeline_new (TEXT_LINE, "RGB", "identity", "video/x-raw"),
                       ours = pipeline_new (TEXT_LINE, "RGB", "identity", "cudaoverlay name=it");
  g_autoptr (GBytes) expected = last_frame (theirs), actual = last_frame (ours);

  g_assert_true (has_feature (ours, "it", "sink", FEATURE));
  g_assert_false (has_feature (ours, "it", "src", FEATURE));
  g_assert_cmpint (largest_difference (actual, expected), <=, 1);
}

static void
text_on_cuda_frames (void)
{
  if (!has_pango ())
    return;

  g_autoptr (Pipeline) blank =
      pipeline_new ("videotestsrc num-buffers=3 pattern=gradient ! video/x-raw,format=NV12,"
                    "width=320,height=120 ! cudaflip video-direction=180 ! fakesink name=end"),
                       cpu = pipeline_new (TEXT_LINE, "NV12",
                           "cudaflip video-direction=180 backend=cpu", "cudaoverlay backend=cpu"),
                       gpu = pipeline_new (TEXT_LINE, "NV12", "cudaflip video-direction=180",
                           "cudaoverlay name=it x=-40 y=40 ! tee ! queue ! cudavisiondownload");
  g_autoptr (GBytes) plain = last_frame (blank), expected = last_frame (cpu),
                     actual = last_frame (gpu);

  g_assert_true (has_feature (gpu, "text", "video_sink", "memory:CUDAMemory"));
  g_assert_true (has_feature (gpu, "it", "sink", "memory:CUDAMemory"));
  g_assert_true (has_feature (gpu, "it", "src", "memory:CUDAMemory"));
  g_assert_cmpint (largest_difference (actual, plain), >, 50);
  g_assert_cmpint (largest_difference (actual, expected), <=, 1);
}

void
add_overlay_tests (void)
{
  add_on_both ("overlay/compositions", compositions);
  add_on_both ("overlay/yuv-rectangle", yuv_rectangle);
  add_on_both ("overlay/huge-rectangle", huge_rectangle);
  add_on_both ("overlay/rectangle-is-taken-once", rectangle_is_taken_once);
  add_on_both ("overlay/still-is-made-once", still_is_made_once);
  add_on_both ("overlay/own-frames-are-drawn-on", own_frames_are_drawn_on);
  add_on_both ("overlay/shared-frames-stay", shared_frames_stay);
  add_on_both ("overlay/idle-frames-pass", idle_frames_pass);
  add_on_both ("overlay/live-overlay-starts-late", live_overlay_starts_late);
  add_on_both ("overlay/first-frame-is-awaited", first_frame_is_awaited);
  add_on_both ("overlay/empty-overlay-warns", empty_overlay_warns);
  add_on_both ("overlay/hdr-overlay-warns", hdr_overlay_warns);
  add_on_both ("overlay/cuda-is-offered-through-text", cuda_is_offered_through_text);
  add_on_both ("overlay/text-is-as-gstreamers", text_is_as_gstreamers);
  add_on_gpu ("overlay/text-on-cuda-frames", text_on_cuda_frames);
}
