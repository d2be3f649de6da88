/* NVIDIA's elements before and behind ours give what they give with system memory in between. */
#include "tests/endurance/lines.h"
#include "tests/endurance/suites.h"
#include "tests/support/gpu.h"

/* Rows of this width have no padding, which checksums would include. */
#define TEST_PICTURES MOVING_SOURCE " num-buffers=24 ! video/x-raw,width=328,height=182"
#define CHAIN "cudaarith operand-source=previous operation=max ! cudagaussian sigma=4"

static gboolean
nvcodec_has (const char *name)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);
  const gboolean found = factory &&
      g_str_equal (gst_plugin_feature_get_plugin_name (GST_PLUGIN_FEATURE (factory)), "nvcodec");

  if (!found)
    gpu_skip (name);
  return found;
}

static GstPadProbeReturn
assert_resident (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  g_assert_true (gst_is_cuda_memory (gst_buffer_peek_memory (info->data, 0)));
  return GST_PAD_PROBE_OK;
}

/* Plays @before and @after with a link of @format between them. Returns the checksums that reach
 * the sinks s0, s1 and so on, of which there are @sinks. With @apart, the element "nv" has a
 * context of its own. */
static GPtrArray *
play (const char *before, const char *format, const char *after, int sinks, gboolean resident,
    gboolean apart)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new ("%s ! capsfilter name=link caps=\"%s,format=%s\" ! %s", before,
          resident ? CUDA_VIDEO : "video/x-raw", format, after);
  g_autoptr (GstPad) link = gst_element_get_static_pad (child (pipeline, "link"), "sink");
  g_autoptr (Context) context = apart ? gst_cuda_context_new (0) : NULL, ours = default_context ();
  GPtrArray *all = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);

  if (resident)
    gst_pad_add_probe (link, GST_PAD_PROBE_TYPE_BUFFER, assert_resident, NULL, NULL);
  if (apart) {
    give_context (child (pipeline, "nv"), context);
    give_context (pipeline, ours);
  }
  for (int i = 0; i < sinks; i++) {
    g_autofree char *name = g_strdup_printf ("s%d", i);

    g_ptr_array_add (all, collect_checksums (pipeline, name));
  }
  pipeline_run (pipeline);
  return all;
}

/* @staged is @source with its output in system memory. */
static void
check_source (const char *source, const char *staged, const char *format, gboolean apart)
{
  g_autoptr (GString) branches = g_string_new ("tee name=all ");
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  const char *chain = CHAIN " ! fakesink name=s0";

  g_autoptr (GPtrArray) direct = play (source, format, chain, 1, TRUE, apart),
                        expected = play (staged, format, chain, 1, FALSE, FALSE);
  assert_same_frames (direct->pdata[0], expected->pdata[0], source);

  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    g_autofree char *line = busy_line (*element, FALSE, (int) lines->len);

    if (!line_takes (line, format))
      continue;
    g_string_append_printf (
        branches, "all. ! queue ! %s ! fakesink async=false name=s%u ", line, lines->len);
    g_ptr_array_add (lines, g_steal_pointer (&line));
  }
  g_assert_cmpuint (lines->len, >, 20);

  g_autoptr (GPtrArray) teed = play (source, format, branches->str, (int) lines->len, TRUE, apart),
                        each = play (staged, format, branches->str, (int) lines->len, FALSE, FALSE);
  for (guint i = 0; i < lines->len; i++)
    assert_same_frames (teed->pdata[i], each->pdata[i], lines->pdata[i]);
}

/* The clips are ours: x264 and x265 made them of videotestsrc's ball, 12 frames of 328×182. */
static void
check_decoder (const char *codec, const char *format, const char *properties, gboolean apart)
{
  g_autofree char *name = g_strdup_printf ("nv%sdec", codec),
                  *file = g_strdup_printf ("ball.%s", codec),
                  *path = g_test_build_filename (G_TEST_DIST, "tests", "endurance", file, NULL);
  g_autofree char *source = g_strdup_printf (
      "filesrc location=\"%s\" ! %sparse ! %s name=nv %s", path, codec, name, properties);

  if (nvcodec_has (name))
    check_source (source, source, format, apart);
}

static void
from_h264 (void)
{
  check_decoder ("h264", "NV12", "", FALSE);
}

static void
from_ten_bit_h265 (void)
{
  check_decoder ("h265", "P010_10LE", "", FALSE);
}

static void
from_a_decoder_in_its_own_context (void)
{
  check_decoder ("h264", "NV12", "", TRUE);
}

/* The frames are then the decoder's own two surfaces, and it waits to get them back. */
static void
from_a_decoder_that_does_not_copy (void)
{
  check_decoder ("h264", "NV12", "num-output-surfaces=0", FALSE);
}

enum { ENCODER_DELAY = 20 };

static GstPadProbeReturn
ask_for_an_encoders_buffers (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_pool (info->data, NULL, 0, ENCODER_DELAY + 2, 0);
  return GST_PAD_PROBE_HANDLED;
}

/* A queue that holds frames back stands in for an encoder. The reference has to wait as long. */
static void
decoder_has_surfaces_for_what_follows (void)
{
  g_autofree char *clip = media_path ("street.mp4");

  if (!nvcodec_has ("nvh264dec"))
    return;

  g_autoptr (Pipeline) pipeline = pipeline_new (
      "filesrc location=\"%s\" ! parsebin ! nvh264dec num-output-surfaces=0 ! " CUDA_VIDEO " ! "
      "tee name=t ! cudastats ! " CUDA_VIDEO " ! queue name=encoder min-threshold-buffers=%d "
      "max-size-bytes=0 max-size-time=0 ! cudaflip ! cudaqualityindex name=q ! fakesink name=sink "
      "t. ! queue ! q.reference",
      clip, ENCODER_DELAY);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (child (pipeline, "encoder"), "sink");
  g_autoptr (GPtrArray) frames = collect_checksums (pipeline, "sink");

  gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, ask_for_an_encoders_buffers, NULL, NULL);
  pipeline_run (pipeline);
  g_assert_cmpuint (frames->len, ==, 100);
}

static void
from_the_uploader (void)
{
  if (nvcodec_has ("cudaupload"))
    check_source (TEST_PICTURES " ! cudaupload", TEST_PICTURES, "I420", FALSE);
}

static void
from_the_converter (void)
{
  if (nvcodec_has ("cudaconvert"))
    check_source (TEST_PICTURES ",format=NV12 ! cudaupload ! cudaconvert",
        TEST_PICTURES ",format=NV12 ! cudaupload ! cudaconvert ! cudadownload", "RGBA", FALSE);
}

static void
check_consumer (const char *size, const char *format, const char *consumer, const char *staged)
{
  g_autofree char *source =
      g_strdup_printf (MOVING_SOURCE " num-buffers=12 ! video/x-raw,"
                                     "format=RGBA,%s ! " CHAIN " ! cudacvtcolor",
          size);
  g_autoptr (GPtrArray) actual = play (source, format, consumer, 1, TRUE, FALSE),
                        expected = play (source, format, staged, 1, FALSE, FALSE);

  assert_same_frames (actual->pdata[0], expected->pdata[0], format);
}

/* The conversion on the CPU reads no padding, and writes none. */
#define REPACKED "cudacvtcolor backend=cpu format=RGBA64_LE ! fakesink name=s0"

static gboolean
nvcodec_takes (const char *format)
{
  g_autoptr (GstElement) uploader =
      gst_object_ref_sink (gst_element_factory_make ("cudaupload", NULL));
  g_autoptr (GstPad) pad = gst_element_get_static_pad (uploader, "src");
  g_autoptr (GstCaps) all = gst_pad_get_pad_template_caps (pad);
  g_autofree char *text = g_strdup_printf ("video/x-raw(memory:CUDAMemory),format=%s", format);
  g_autoptr (GstCaps) one = gst_caps_from_string (text);

  return gst_caps_can_intersect (all, one);
}

static void
in_each_format_through_the_uploader_and_downloader (void)
{
  if (!nvcodec_has ("cudadownload"))
    return;
  for (int i = 0; i < CUV_N_VIDEO_FORMATS; i++) {
    const GstVideoFormatInfo *info = gst_video_format_get_info (cuv_video_formats[i]);

    if (GST_VIDEO_FORMAT_INFO_IS_GRAY (info) || info->format == GST_VIDEO_FORMAT_RGBA64_LE ||
        (i >= CUV_N_BASIC_FORMATS && !nvcodec_takes (info->name)))
      continue;
    check_consumer (
        "width=162,height=91", info->name, "cudadownload ! video/x-raw ! " REPACKED, REPACKED);

    g_autoptr (GPtrArray)
        actual =
            play (TEST_PICTURES " ! cudaupload", info->name, CHAIN " ! " REPACKED, 1, TRUE, FALSE),
        expected = play (TEST_PICTURES, info->name, CHAIN " ! " REPACKED, 1, FALSE, FALSE);
    assert_same_frames (actual->pdata[0], expected->pdata[0], info->name);
  }
}

static void
into_the_converter (void)
{
  if (nvcodec_has ("cudaconvert"))
    check_consumer ("width=1280,height=720", "NV12",
        "cudaconvert ! " CUDA_VIDEO
        ",format=RGBA ! cudaflip video-direction=180 ! fakesink name=s0",
        "cudaupload ! cudaconvert ! cudadownload ! video/x-raw,format=RGBA ! cudaflip "
        "video-direction=180 ! fakesink name=s0");
}

static void
into_the_jpeg_encoder (void)
{
  static const char *const formats[] = { "I420", "Y42B", "Y444" };
  const char *encoder = "nvjpegenc ! fakesink name=s0";

  if (!nvcodec_has ("nvjpegenc"))
    return;
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    check_consumer ("width=656,height=368", formats[i], encoder, encoder);
}

void
add_nvcodec_tests (void)
{
  add_on_gpu ("nvcodec/from-h264", from_h264);
  add_on_gpu ("nvcodec/from-ten-bit-h265", from_ten_bit_h265);
  add_on_gpu ("nvcodec/from-a-decoder-in-its-own-context", from_a_decoder_in_its_own_context);
  add_on_gpu ("nvcodec/from-the-uploader", from_the_uploader);
  add_on_gpu ("nvcodec/in-each-format", in_each_format_through_the_uploader_and_downloader);
  if (GST_CHECK_VERSION (1, 24, 0)) {
    add_on_gpu ("nvcodec/from-a-decoder-that-does-not-copy", from_a_decoder_that_does_not_copy);
    add_on_gpu (
        "nvcodec/decoder-has-surfaces-for-what-follows", decoder_has_surfaces_for_what_follows);
    add_on_gpu ("nvcodec/into-the-jpeg-encoder", into_the_jpeg_encoder);
  }
  /* Earlier converters do not start with CUDA 13. */
  if (GST_CHECK_VERSION (1, 26, 7)) {
    add_on_gpu ("nvcodec/from-the-converter", from_the_converter);
    add_on_gpu ("nvcodec/into-the-converter", into_the_converter);
  }
}
