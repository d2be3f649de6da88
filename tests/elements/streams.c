/* Order between threads, CUDA streams and contexts. */
#include "plugin/memory/compat.h"
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#define SOURCE \
  "videotestsrc pattern=ball num-buffers=1000 ! video/x-raw,format=RGBA,width=96,height=64 ! " \
  "cudavisionupload"

static void
assert_equals_solo_run (const GPtrArray *actual, const char *filter)
{
  g_autoptr (Pipeline) solo = pipeline_new (SOURCE " ! %s ! fakesink name=sink", filter);
  g_autoptr (GPtrArray) expected = collect_checksums (solo, "sink");

  pipeline_run (solo);
  g_assert_cmpuint (actual->len, ==, 1000);
  for (guint i = 0; i < actual->len; i++)
    g_assert_cmpstr (actual->pdata[i], ==, expected->pdata[i]);
}

static void
branches_of_a_tee (void)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE " ! tee name=t "
                           "t. ! queue ! cudagaussian sigma=1 ! fakesink name=one "
                           "t. ! queue ! cudagaussian sigma=5 ! fakesink name=five "
                           "t. ! queue ! cudavisiondownload ! fakesink name=same");
  g_autoptr (GPtrArray) one = collect_checksums (pipeline, "one"),
                        five = collect_checksums (pipeline, "five"),
                        same = collect_checksums (pipeline, "same");

  pipeline_run (pipeline);
  assert_equals_solo_run (one, "cudagaussian sigma=1");
  assert_equals_solo_run (five, "cudagaussian sigma=5");
  assert_equals_solo_run (same, "identity");
}

static void
dawdle (void *unused)
{
  g_usleep (500);
}

/* The producer has one memory, which it fills late, and again as soon as the push returns. */
static void
check_late_producer (gboolean shares_context)
{
  enum { WIDTH = 512, HEIGHT = 256, FRAMES = 260 };
  g_autoptr (Bed) bed =
      bed_new ("cudagaussian sigma=20", CUDA_VIDEO ",format=RGBA,width=512,height=256", NULL);
  g_autoptr (GstContext) shared =
      gst_element_get_context (child (bed->element, "it"), GST_CUDA_CONTEXT_TYPE);
  GstCudaContext *context = shares_context ? NULL : gst_cuda_context_new (0);
  GstVideoInfo info;

  gst_cuda_handle_set_context (bed->element, shared, -1, &context);
  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_RGBA, WIDTH, HEIGHT);
  CuvStream *stream = cuv_stream_new (context);
  GstMemory *memory = cuv_cuda_memory_new (context, stream, &info);

  for (int n = 0; n < FRAMES; n++) {
    GstBuffer *buffer = gst_buffer_new ();
    GstMapInfo map;

    g_assert_true (gst_cuda_context_push (context));
    g_assert_true (gst_memory_map (memory, &map, GST_MAP_WRITE | GST_MAP_CUDA));
    g_assert_cmpint (
        cudaMemsetAsync (map.data, ~n, map.size, cuv_stream_handle (stream)), ==, cudaSuccess);
    g_assert_cmpint (
        cudaLaunchHostFunc (cuv_stream_handle (stream), dawdle, NULL), ==, cudaSuccess);
    g_assert_cmpint (
        cudaMemsetAsync (map.data, n, map.size, cuv_stream_handle (stream)), ==, cudaSuccess);
    if (!cuv_cuda_memory_get_stream (memory))
      g_assert_cmpint (cudaStreamSynchronize (cuv_stream_handle (stream)), ==, cudaSuccess);
    gst_memory_unmap (memory, &map);
    gst_cuda_context_pop (NULL);
    gst_buffer_append_memory (buffer, gst_memory_ref (memory));
    g_assert_cmpint (gst_harness_push (bed, buffer), ==, GST_FLOW_OK);
  }
  for (int n = 0; n < FRAMES; n++) {
    g_autoptr (GstBuffer) out = gst_harness_pull (bed);

    assert_buffer_is (out, 0, info.size, (guint8) n);
  }
  gst_memory_unref (memory);
  cuv_stream_unref (stream);
  gst_object_unref (context);
}

static void
producer_on_another_stream (void)
{
  check_late_producer (TRUE);
}

static void
producer_in_another_context (void)
{
  check_late_producer (FALSE);
}

static gpointer foreign_context;
static GObjectGetPropertyFunc get_true_property;

static void
get_property_of_gpu_1 (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  get_true_property (object, id, value, spec);
  if (object == foreign_context && g_str_equal (spec->name, "cuda-device-id"))
    g_value_set_uint (value, 1);
}

/* A second context that claims to be on GPU 1 stands in for a second card. */
static void
input_from_another_gpu_is_explained (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaflip", CUDA_VIDEO ",format=RGBA,width=8,height=8", NULL);
  GstVideoInfo info;

  foreign_context = gst_cuda_context_new (0);
  GObjectClass *klass = G_OBJECT_GET_CLASS (foreign_context);
  get_true_property = klass->get_property;
  klass->get_property = get_property_of_gpu_1;
  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_RGBA, 8, 8);
  for (int n = 0; n < 2; n++) {
    GstBuffer *buffer = gst_buffer_new ();

    gst_buffer_append_memory (buffer, cuv_cuda_memory_new (foreign_context, NULL, &info));
    gst_buffer_unref (bed_process (bed, buffer));
  }
  klass->get_property = get_true_property;
  gst_clear_object (&foreign_context);
  assert_message (bed->element, GST_MESSAGE_WARNING, "*from GPU 1*cuda-device-id=1*");
}

/* Frames of every format survive what other elements do to CUDA memory: a deep copy, and a map on
 * the host, which is how the CPU backend reads them. */
static void
cuda_memory_can_be_copied_and_mapped (void)
{
  for (int i = 0; i <= CUV_N_VIDEO_FORMATS; i++) {
    const char *format =
        i < CUV_N_VIDEO_FORMATS ? gst_video_format_to_string (cuv_video_formats[i]) : NULL;
    g_autofree char *fields = format ?
        g_strdup_printf ("format=%s,width=37,height=21", format) :
        g_strdup ("depth=f64,channels=3,layout=planar,width=37,height=21");
    const char *name = format ? "video/x-raw" : "video/x-mat";
    g_autofree char *system = g_strdup_printf ("%s,%s", name, fields),
                    *cuda = g_strdup_printf ("%s(memory:CUDAMemory),%s", name, fields);
    g_autoptr (Bed) up = bed_new ("cudavisionupload", system, cuda);
    g_autoptr (Bed) down = bed_new ("cudavisiondownload", cuda, NULL),
                    mapped = bed_new ("cudavisiondownload backend=cpu", cuda, NULL);
    GstVideoInfo info = { .size = sizeof (double) * 37 * 21 * 3 };

    if (format)
      gst_video_info_set_format (&info, cuv_video_formats[i], 37, 21);
    g_autoptr (GstBuffer) resident = bed_process (up, buffer_random (info.size, i));
    g_autoptr (GstBuffer) expected = bed_process (down, gst_buffer_ref (resident));
    g_autoptr (GstBuffer) actual = bed_process (mapped, gst_buffer_copy_deep (resident));
    assert_buffers_equal (actual, expected);
  }
}

static GstPadProbeReturn
note_pinned (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);
  struct cudaPointerAttributes attributes;
  GstMapInfo map;

  g_assert_true (gst_buffer_map (buffer, &map, GST_MAP_READ));
  g_assert_cmpint (cudaPointerGetAttributes (&attributes, map.data), ==, cudaSuccess);
  *(int *) count += attributes.type == cudaMemoryTypeHost;
  gst_buffer_unmap (buffer, &map);
  return GST_PAD_PROBE_OK;
}

static void
both_ends_are_pinned (void)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new ("videotestsrc num-buffers=1 ! video/x-raw,format=NV12 ! imagefreeze "
                    "num-buffers=10 ! cudagaussian name=it ! fakesink");
  g_autoptr (GstPad) sink = gst_element_get_static_pad (child (pipeline, "it"), "sink"),
                     src = gst_element_get_static_pad (child (pipeline, "it"), "src");
  int in = 0, out = 0;

  gst_pad_add_probe (sink, GST_PAD_PROBE_TYPE_BUFFER, note_pinned, &in, NULL);
  gst_pad_add_probe (src, GST_PAD_PROBE_TYPE_BUFFER, note_pinned, &out, NULL);
  pipeline_run (pipeline);
  g_assert_cmpint (in, ==, 10);
  g_assert_cmpint (out, ==, 10);
}

void
add_stream_tests (void)
{
  add_on_both ("streams/branches-of-a-tee", branches_of_a_tee);
  add_on_gpu ("streams/producer-on-another-stream", producer_on_another_stream);
  add_on_gpu ("streams/producer-in-another-context", producer_in_another_context);
  add_on_gpu ("streams/input-from-another-gpu", input_from_another_gpu_is_explained);
  add_on_gpu ("streams/cuda-memory-can-be-copied-and-mapped", cuda_memory_can_be_copied_and_mapped);
  add_on_gpu ("streams/both-ends-are-pinned", both_ends_are_pinned);
}
