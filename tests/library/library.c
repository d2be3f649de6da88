/* The installed library, through its public header alone. */
#include "tests/support/gpu.h"

#include <cuda_runtime_api.h>
#include <gst/app/app.h>
#include <gst/cudavision/cudavision.h>
#include <math.h>

enum { WIDTH = 641, HEIGHT = 481 };

#define SOURCE "videotestsrc pattern=snow num-buffers=1 ! video/x-raw,width=641,height=481,format="

typedef struct {
  const char *path;
  GTestFunc run;
  gboolean on_gpu;
} Test;

static gboolean on_gpu;

typedef GstElement Pipeline;

static void
pipeline_free (Pipeline *pipeline)
{
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (pipeline);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Pipeline, pipeline_free)

static Pipeline *
play (const char *start)
{
  g_autofree char *line = g_strconcat (
      start, " ! appsink name=sink sync=false max-buffers=1 enable-last-sample=false", NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps = gst_cuda_vision_caps_new ();
  Pipeline *pipeline = gst_parse_launch (line, &error);

  g_assert_no_error (error);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  gst_app_sink_set_caps (GST_APP_SINK (sink), caps);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  return gst_object_ref_sink (pipeline);
}

static GstSample *
pull (Pipeline *pipeline)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  GstSample *sample = gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 60 * GST_SECOND);

  g_assert_nonnull (sample);
  return sample;
}

static void
map (GstCudaVisionFrame *frame, GstBuffer *buffer, GstCaps *caps, GstMapFlags flags)
{
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_frame_map (frame, buffer, caps, flags, &error);
  g_assert_no_error (error);
  g_assert_cmpint (frame->device_id, ==, on_gpu ? 0 : -1);
  g_assert_cmpint (frame->stream != NULL, ==, on_gpu);
}

static gsize
bytes_of (const GstCudaVisionPlane *plane, int sample_size)
{
  return (plane->height - 1) * plane->stride + (plane->width - 1) * plane->step +
      plane->samples * sample_size;
}

static double
sum_of (const GstCudaVisionFrame *frame, const GstCudaVisionPlane *plane, int sample)
{
  const gboolean bytes = frame->depth == GST_CUDA_VISION_DEPTH_U8;
  const gsize size = bytes_of (plane, bytes ? 1 : sizeof (float));
  g_autofree guint8 *copy = g_malloc (size);
  double sum = 0;

  if (on_gpu) {
    g_assert_cmpint (
        cudaMemcpyAsync (copy, plane->data, size, cudaMemcpyDeviceToHost, frame->stream), ==, 0);
    g_assert_cmpint (cudaStreamSynchronize (frame->stream), ==, 0);
  } else {
    memcpy (copy, plane->data, size);
  }
  for (int y = 0; y < plane->height; y++) {
    for (int x = 0; x < plane->width; x++) {
      const guint8 *pixel = copy + y * plane->stride + x * plane->step;

      sum += bytes ? (double) pixel[sample] : ((const float *) pixel)[sample];
    }
  }
  return sum;
}

static void
planes_hold_what_was_measured (void)
{
  static const struct {
    const char *chain;
    GstVideoFormat format;
    int n_planes, width, samples; /* of the last plane */
    const char *field;            /* for its last sample */
  } cases[] = {
    { "cudacvtcolor format=GRAY8", GST_VIDEO_FORMAT_GRAY8, 1, WIDTH, 1, "sum" },
    { "cudacvtcolor format=NV12", GST_VIDEO_FORMAT_NV12, 2, 321, 2, "sum-v" },
    { "cudacvtcolor format=YV12", GST_VIDEO_FORMAT_YV12, 3, 321, 1, "sum-v" },
    { "cudacvtcolor format=YUY2", GST_VIDEO_FORMAT_YUY2, 3, 321, 1, "sum-v" },
    { "cudacvtcolor format=BGR", GST_VIDEO_FORMAT_BGR, 1, WIDTH, 3, "sum-r" },
    { "cudaconvertto depth=f32", GST_VIDEO_FORMAT_UNKNOWN, 1, WIDTH, 3, "sum-c2" },
    { "cudaconvertto depth=f32 layout=planar", GST_VIDEO_FORMAT_UNKNOWN, 3, WIDTH, 1, "sum-c2" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *line = g_strdup_printf (SOURCE
        "RGB ! cudaarith operation=subtract values=0,60,130 ! %s ! cudastats",
        cases[i].chain);
    g_autoptr (Pipeline) pipeline = play (line);
    g_autoptr (GstSample) sample = pull (pipeline);
    GstBuffer *buffer = gst_sample_get_buffer (sample);
    GstCudaVisionFrame frame;
    double sum = -1;

    map (&frame, buffer, gst_sample_get_caps (sample), GST_MAP_READ);
    g_assert_cmpint (frame.format, ==, cases[i].format);
    g_assert_cmpint (frame.width, ==, WIDTH);
    g_assert_cmpint (frame.height, ==, HEIGHT);
    g_assert_cmpint (frame.n_planes, ==, cases[i].n_planes);

    const GstCudaVisionPlane *last = &frame.planes[frame.n_planes - 1];
    g_assert_cmpint (last->width, ==, cases[i].width);
    g_assert_cmpint (last->samples, ==, cases[i].samples);
    gst_structure_get_double (
        gst_cuda_vision_buffer_get_report (buffer, "cudastats"), cases[i].field, &sum);
    g_assert_cmpfloat (sum_of (&frame, last, last->samples - 1), ==, sum);
    g_assert_true (gst_cuda_vision_frame_unmap (&frame, NULL));
  }
}

static void
dawdle (void *unused)
{
  g_usleep (2000);
}

static void
writing_leaves_other_holders_alone (void)
{
  g_autoptr (Pipeline) pipeline = play (SOURCE "GRAY8 ! cudabitwise operation=and value=0");
  g_autoptr (GstSample) sample = pull (pipeline);
  g_autoptr (GstBuffer) original = gst_buffer_ref (gst_sample_get_buffer (sample)),
                        own = gst_buffer_copy (original);
  g_autoptr (GError) error = NULL;
  GstCaps *caps = gst_sample_get_caps (sample);
  GstCudaVisionFrame frame;

  g_assert_false (gst_cuda_vision_frame_map (&frame, original, caps, GST_MAP_WRITE, &error));
  g_assert_nonnull (strstr (error->message, "gst_buffer_make_writable"));

  map (&frame, own, caps, GST_MAP_READWRITE);
  const gsize size = bytes_of (frame.planes, 1);
  if (on_gpu) {
    g_assert_cmpint (cudaLaunchHostFunc (frame.stream, dawdle, NULL), ==, 0);
    g_assert_cmpint (cudaMemsetAsync (frame.planes[0].data, 7, size, frame.stream), ==, 0);
  } else {
    memset (frame.planes[0].data, 7, size);
  }
  g_assert_true (gst_cuda_vision_frame_unmap (&frame, NULL));
  g_assert_cmpint (gst_buffer_memcmp (own, size - 1, "\7", 1), ==, 0);
  g_assert_cmpint (gst_buffer_memcmp (original, size - 1, "\0", 1), ==, 0);
}

/* Frame n holds n + 1, and goes back to its pool before it is read. */
static void
late_reader_sees_its_own_frame (void)
{
  enum { FRAMES = 60 };
  g_autoptr (Pipeline) pipeline =
      play ("videotestsrc pattern=white num-buffers=60 ! video/x-raw,format=GRAY8 ! "
            "cudacompare value=0 ! cudabitwise value=1 ! cudaaccumulate operation=sum depth=u8");
  guint8 *seen;

  g_assert_cmpint (cudaMallocHost ((void **) &seen, FRAMES), ==, 0);
  for (int n = 0; n < FRAMES; n++) {
    g_autoptr (GstSample) sample = pull (pipeline);
    GstCudaVisionFrame frame;

    map (&frame, gst_sample_get_buffer (sample), gst_sample_get_caps (sample), GST_MAP_READ);
    g_assert_cmpint (cudaLaunchHostFunc (frame.stream, dawdle, NULL), ==, 0);
    g_assert_cmpint (
        cudaMemcpyAsync (seen + n, frame.planes[0].data, 1, cudaMemcpyDefault, frame.stream), ==,
        0);
    g_assert_true (gst_cuda_vision_frame_unmap (&frame, NULL));
  }
  g_assert_cmpint (cudaDeviceSynchronize (), ==, 0);
  for (int n = 0; n < FRAMES; n++)
    g_assert_cmpint (seen[n], ==, n + 1);
  g_assert_cmpint (cudaFreeHost (seen), ==, 0);
}

static void
bad_buffers_are_refused (void)
{
  static const char *const cases[][2] = {
    { "video/x-raw,format=GRAY8,width=16,height=16", "has 100 bytes" },
    { "video/x-mat,depth=f32,channels=1,width=3,height=3", "has 100 bytes" },
    { "video/x-raw,format=GRAY8,width=[1,4],height=4", "expected a video format" },
    { "audio/x-raw", "expected a video format" },
    { "ANY", "expected a video format" },
  };
  g_autoptr (GstBuffer) buffer = gst_buffer_new_allocate (NULL, 100, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (cases[i][0]);
    g_autoptr (GError) error = NULL;
    GstCudaVisionFrame frame;

    g_assert_false (gst_cuda_vision_frame_map (&frame, buffer, caps, GST_MAP_READ, &error));
    g_assert_nonnull (strstr (error->message, cases[i][1]));
    g_assert_true (gst_buffer_is_writable (buffer));
  }
}

static void
reports_are_found_by_name (void)
{
  g_autoptr (Pipeline) pipeline =
      play (SOURCE "GRAY8 ! cudabitwise value=0 ! cudastats name=before ! cudaarith value=9 ! "
                   "cudastats name=after ! cudahistogram name=counts");
  g_autoptr (GstSample) sample = pull (pipeline);
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  double before = -1, after = -1;

  gst_structure_get_double (gst_cuda_vision_buffer_get_report (buffer, "before"), "max", &before);
  gst_structure_get_double (gst_cuda_vision_buffer_get_report (buffer, "after"), "max", &after);
  g_assert_cmpfloat (before, ==, 0);
  g_assert_cmpfloat (after, ==, 9);
  g_assert_cmpstr (gst_structure_get_string (
                       gst_cuda_vision_buffer_get_report (buffer, "cudahistogram"), "element"),
      ==, "counts");
  g_assert_null (gst_cuda_vision_buffer_get_report (buffer, "cudaqualityindex"));
}

static void
blobs_are_listed_in_arrays (void)
{
  g_autoptr (Pipeline) pipeline =
      play (SOURCE "GRAY8 ! cudabitwise value=0 ! cudacopy value=9 roi=\"1,2,3,4;50,60,7,8\" ! "
                   "cudacomponents");
  g_autoptr (GstSample) sample = pull (pipeline);
  const GstStructure *report =
      gst_cuda_vision_buffer_get_report (gst_sample_get_buffer (sample), "cudacomponents");
  const GValue *areas = gst_structure_get_value (report, "area"),
               *lefts = gst_structure_get_value (report, "x");
  guint64 count = 0;

  g_assert_true (gst_structure_get_uint64 (report, "count", &count));
  g_assert_cmpuint (count, ==, 2);
  g_assert_cmpuint (g_value_get_uint64 (gst_value_array_get_value (areas, 0)), ==, 56);
  g_assert_cmpint (g_value_get_int (gst_value_array_get_value (lefts, 1)), ==, 1);
}

static void
mark_face (GstElement *tap, GstBuffer *buffer, gpointer unused)
{
  const GstCudaVisionRegion regions[] = {
    { 10, 20, 30, 40, "face", .has_score = TRUE, .score = 0.5F, .has_id = TRUE, .id = 7 },
    { 1, 2, 3, 4 },
  };
  g_autoptr (GstPad) pad = gst_element_get_static_pad (tap, "sink");
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GstCudaVisionFrame frame;

  map (&frame, buffer, caps, GST_MAP_READ);
  g_assert_cmpint (frame.width, ==, WIDTH);
  g_assert_true (gst_cuda_vision_frame_unmap (&frame, NULL));
  g_assert_true (gst_cuda_vision_buffer_add_regions (buffer, regions, 2, NULL));
}

static void
regions_from_a_tap_reach_the_sink (void)
{
  g_autoptr (Pipeline) pipeline = gst_object_ref_sink (gst_parse_launch (
      SOURCE "NV12 ! cudatap name=tap ! cudaflip video-direction=horiz ! appsink name=sink", NULL));
  g_autoptr (GstElement) tap = gst_bin_get_by_name (GST_BIN (pipeline), "tap");

  g_signal_connect (tap, "frame", G_CALLBACK (mark_face), NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstSample) sample = pull (pipeline);
  g_autoptr (GArray) regions = gst_cuda_vision_buffer_get_regions (gst_sample_get_buffer (sample));
  g_assert_cmpuint (regions->len, ==, 2);

  const GstCudaVisionRegion *face = &g_array_index (regions, GstCudaVisionRegion, 0),
                            *bare = face + 1;
  g_assert_true (face->x == WIDTH - 40 && face->y == 20 && face->width == 30 && face->height == 40);
  g_assert_cmpstr (face->label, ==, "face");
  g_assert_true (face->has_score && face->score == 0.5F && face->has_id && face->id == 7);
  g_assert_true (!bare->label && !bare->has_score && !bare->has_id);
}

static void
check_refusal (GstBuffer *buffer, GstCudaVisionRegion bad, const char *pattern)
{
  const GstCudaVisionRegion both[] = { { 1, 2, 3, 4 }, bad };
  g_autoptr (GError) error = NULL;

  g_assert_false (gst_cuda_vision_buffer_add_regions (buffer, both, 2, &error));
  g_assert_true (g_pattern_match_simple (pattern, error->message));

  g_autoptr (GArray) regions = gst_cuda_vision_buffer_get_regions (buffer);
  g_assert_cmpuint (regions->len, ==, 0);
}

static void
bad_regions_are_refused (void)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  g_assert_true (gst_cuda_vision_buffer_add_regions (buffer, NULL, 0, NULL));
  check_refusal (buffer, (GstCudaVisionRegion){ NAN }, "region 1: expected corners*");
  check_refusal (buffer, (GstCudaVisionRegion){ .height = 2e9 }, "region 1: expected corners*");
  check_refusal (buffer, (GstCudaVisionRegion){ .width = -1 }, "*a width and a height*");
  check_refusal (buffer, (GstCudaVisionRegion){ .has_score = TRUE, .score = NAN }, "*score");
  check_refusal (buffer, (GstCudaVisionRegion){ .label = "\xff" }, "*UTF-8");

  g_autoptr (GstBuffer) shared = gst_buffer_ref (buffer);
  check_refusal (shared, (GstCudaVisionRegion){ 0 }, "the buffer is shared*");
}

static void
run_test (gconstpointer data)
{
  const Test *test = data;

  on_gpu = test->on_gpu;
  g_setenv ("GST_CUDAVISION_BACKEND", on_gpu ? "cuda" : "cpu", TRUE);
  if (on_gpu && !gpu_is_present ())
    gpu_skip ("a GPU");
  else
    test->run ();
}

int
main (int argc, char **argv)
{
  static const Test tests[] = {
    { "/cpu/planes", planes_hold_what_was_measured },
    { "/cpu/writing", writing_leaves_other_holders_alone },
    { "/cpu/bad-buffers", bad_buffers_are_refused },
    { "/cpu/reports", reports_are_found_by_name },
    { "/cpu/blobs", blobs_are_listed_in_arrays },
    { "/cpu/regions", regions_from_a_tap_reach_the_sink },
    { "/cpu/bad-regions", bad_regions_are_refused },
    { "/cuda/regions", regions_from_a_tap_reach_the_sink, TRUE },
    { "/cuda/planes", planes_hold_what_was_measured, TRUE },
    { "/cuda/writing", writing_leaves_other_holders_alone, TRUE },
    { "/cuda/late-reader", late_reader_sees_its_own_frame, TRUE },
    { "/cuda/reports", reports_are_found_by_name, TRUE },
    { "/cuda/blobs", blobs_are_listed_in_arrays, TRUE },
  };

  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  gpu_probe ();
  for (gsize i = 0; i < G_N_ELEMENTS (tests); i++)
    g_test_add_data_func (tests[i].path, &tests[i], run_test);
  return g_test_run ();
}
