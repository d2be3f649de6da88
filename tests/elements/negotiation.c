/* Caps, and which memory each link settles on. */
#include "plugin/memory/compat.h"
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"
#include "tests/support/gpu.h"

#define CHAIN \
  "cudacvtcolor name=a format=RGBA ! cudagaussian name=b sigma=3 ! queue ! cudamorph name=c " \
  "operation=close ! cudawarp name=d angle=5"

static void
output_caps (void)
{
  static const struct {
    const char *line, *in, *peer, *expected;
  } cases[] = {
    /* A new height must not change the guess. */
    { "cudawarp height=800", "video/x-raw,format=NV12", NULL,
        "video/x-raw,height=800,colorimetry=bt601,chroma-site=jpeg" },
    { "cudagaussian",
        "video/x-raw,format=I420,colorimetry=bt2020,chroma-site=mpeg2,pixel-aspect-ratio=4/"
        "3,interlace-mode=interleaved",
        NULL,
        "video/x-raw,colorimetry=bt2020,chroma-site=mpeg2,pixel-aspect-ratio=4/"
        "3,interlace-mode=interleaved" },
    { "cudagaussian", "video/x-raw,format=RGB", "video/x-raw(ANY)", "video/x-raw,format=RGB" },
    { "cudagaussian", "video/x-raw,format=BGRx", "video/x-mat",
        "video/x-mat,depth=u8,channels=3,layout=interleaved" },
    { "cudagaussian", "video/x-raw,format=Y444_16LE", "video/x-mat",
        "video/x-mat,depth=u16,channels=3,layout=planar" },
    { "cudagaussian", "video/x-mat,depth=u8,channels=1,layout=interleaved", NULL,
        "video/x-mat,depth=u8,channels=1" },
    { "cudamorph operation=gradient", "video/x-raw,format=P010_10LE", NULL,
        "video/x-raw,format=GRAY16_LE" },
    { "cudacvtcolor", "video/x-raw,format=NV12", NULL, "video/x-raw,format=NV12" },
    { "cudacvtcolor", "video/x-raw,format=NV12", "video/x-raw,format={GRAY8,RGBA,RGB}",
        "video/x-raw,format=RGB" },
    { "cudacvtcolor", "video/x-raw,format=BGRA", "video/x-raw,format={NV12,RGB,RGBA}",
        "video/x-raw,format=RGBA" },
    { "cudacvtcolor", "video/x-raw,format=P010_10LE", "video/x-raw,format={I420,I420_10LE}",
        "video/x-raw,format=I420_10LE" },
    { "cudacvtcolor", "video/x-raw,format=NV12", "video/x-mat",
        "video/x-mat,depth=u8,channels=3,layout=interleaved" },
    { "cudacvtcolor format=RGB", "video/x-raw,format=NV12,colorimetry=bt709", NULL,
        "video/x-raw,colorimetry=1:1:5:1" },
    { "cudacvtcolor format=NV12", "video/x-raw,format=RGB", "video/x-raw,colorimetry=bt709",
        "video/x-raw,colorimetry=bt709,chroma-site=jpeg" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *in = g_strconcat (cases[i].in, ",width=16,height=8,framerate=30/1", NULL);
    g_autoptr (Bed) bed = bed_new (cases[i].line, in, cases[i].peer);

    bed_assert_caps (bed, cases[i].expected);
  }
}

static void
unusable_input_names_its_cause (void)
{
  static const struct {
    const char *line, *caps, *message;
  } cases[] = {
    { "cudagaussian", "depth=f16,channels=1,width=4,height=4",
        "cudagaussian: expected a matrix of *not f16*" },
    { "cudacvtcolor", "depth=u8,channels=2,width=4,height=4",
        "cudacvtcolor: expected grey, RGB or RGBA*" },
    { "cudagaussian", "depth=f32,channels=4,width=16384,height=16384", "*under 4 GiB*" },
    { "cudawarp width=16384 height=16384", "depth=f32,channels=4,width=4,height=4",
        "*under 4 GiB*" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Pipeline) pipeline = pipeline_new (
        "fakesrc num-buffers=1 ! video/x-mat,layout=interleaved,framerate=1/1,%s ! %s ! fakesink",
        cases[i].caps, cases[i].line);

    pipeline_assert_fails (pipeline, cases[i].message);
  }
}

/* Each fails if the converter upstream is told that it need not convert. */
static void
downstream_wishes_reach_upstream (void)
{
  static const char *const tails[] = {
    "videoconvert ! cudamorph ! video/x-raw,format=I420",
    "videoscale ! cudawarp angle=3 ! video/x-raw,width=20,height=10",
    "videoconvert ! cudagaussian ! video/x-mat,depth=u16,channels=1",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (tails); i++) {
    g_autoptr (Pipeline) pipeline =
        pipeline_new ("videotestsrc num-buffers=2 ! video/x-raw,format=RGB,width=32,height=32 ! %s "
                      "! fakesink name=sink",
            tails[i]);
    g_autoptr (GPtrArray) frames = collect_checksums (pipeline, "sink");

    pipeline_run (pipeline);
    g_assert_cmpuint (frames->len, ==, 2);
  }
}

static void
next_frame_follows_new_caps (void)
{
  static const struct {
    const char *caps;
    gsize pixels;
    guint8 rgb[3];
  } cases[] = {
    { "video/x-raw,format=Y444,width=4,height=1,colorimetry=bt601", 4, { 188, 98, 65 } },
    { "video/x-raw,format=Y444,width=4,height=1,colorimetry=bt709", 4, { 196, 105, 62 } },
    { "video/x-raw,format=Y444,width=8,height=3,colorimetry=1:4:0:0", 24, { 179, 100, 70 } },
    { "video/x-raw,format=RGBP,width=8,height=3", 24, { 120, 100, 170 } },
  };
  g_autoptr (Bed) bed =
      bed_new ("cudavisionupload ! cudacvtcolor format=RGB ! cudagaussian", NULL, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    const gsize n = cases[i].pixels;
    GstBuffer *in = buffer_filled (3 * n, 120);

    gst_buffer_memset (in, n, 100, n);
    gst_buffer_memset (in, 2 * n, 170, n);
    gst_harness_set_src_caps_str (bed, cases[i].caps);
    g_autoptr (GstBuffer) out = bed_process (bed, in);
    g_assert_cmpuint (gst_buffer_get_size (out), ==, 3 * n);
    g_assert_cmpint (gst_buffer_memcmp (out, 3 * n - 3, cases[i].rgb, 3), ==, 0);
  }
}

static void
transfers_pass_on_what_is_there (void)
{
  g_autoptr (Bed) bed =
      bed_new ("cudavisiondownload", "video/x-raw,format=RGBA,width=4,height=4", NULL);
  g_autoptr (GstBuffer) in = buffer_filled (64, 1), out = bed_process (bed, gst_buffer_ref (in));

  g_assert_true (gst_buffer_peek_memory (out, 0) == gst_buffer_peek_memory (in, 0));
}

typedef struct {
  int frames, on_gpu, host_copies;
  GstCudaContext *context;
  cudaStream_t stream;
} Link;

static GstPadProbeReturn
watch_buffer (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GstMemory *memory = gst_buffer_peek_memory (GST_PAD_PROBE_INFO_BUFFER (info), 0);
  Link *link = data;

  link->frames++;
  if (gst_is_cuda_memory (memory) &&
      gst_caps_features_contains (
          gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY)) {
    link->on_gpu++;
    /* Only memory that was written on the GPU, and not read on the host since, has just this
     * flag. */
    link->host_copies += GST_MEMORY_FLAG_IS_SET (memory, GST_CUDA_MEMORY_TRANSFER_NEED_UPLOAD) ||
        !GST_MEMORY_FLAG_IS_SET (memory, GST_CUDA_MEMORY_TRANSFER_NEED_DOWNLOAD);
    link->context = GST_CUDA_MEMORY_CAST (memory)->context;
    link->stream = cuv_cuda_memory_get_stream (memory);
  }
  return GST_PAD_PROBE_OK;
}

/* Each letter of @names is an element, whose input must be on the GPU. */
static void
assert_chain_stays_on_gpu (Pipeline *pipeline, const char *names, int frames)
{
  Link links[8] = { 0 };

  for (int i = 0; names[i]; i++) {
    g_autoptr (GstPad) pad =
        gst_element_get_static_pad (child (pipeline, (char[]){ names[i], 0 }), "sink");

    gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, watch_buffer, &links[i], NULL);
  }
  pipeline_run (pipeline);
  for (int i = 0; names[i]; i++) {
    g_assert_cmpint (links[i].frames, ==, frames);
    g_assert_cmpint (links[i].on_gpu, ==, frames);
    g_assert_cmpint (links[i].host_copies, ==, 0);
    g_assert_true (links[i].context == links[0].context);
    g_assert_true (links[i].stream == links[0].stream);
  }
}

static void
every_link_is_cuda_memory (void)
{
  static const char *const sinks[] = { "fakesink", "video/x-raw ! fakesink",
    "videoconvert ! jpegenc ! fakesink", "cudavisiondownload ! fakesink" };

  for (gsize i = 0; i < G_N_ELEMENTS (sinks); i++) {
    g_autoptr (Pipeline) bare = pipeline_new (
        "videotestsrc num-buffers=5 ! video/x-raw,format=NV12 ! " CHAIN " ! %s", sinks[i]);
    g_autoptr (Pipeline) uploaded =
        pipeline_new ("videotestsrc num-buffers=5 ! cudavisionupload ! " CHAIN " ! %s", sinks[i]);

    assert_chain_stays_on_gpu (bare, "bcd", 5);
    assert_chain_stays_on_gpu (uploaded, "abcd", 5);
  }
}

static void
decoder_feeds_the_chain_on_the_gpu (void)
{
  g_autoptr (GstPluginFeature) decoder =
      gst_registry_lookup_feature (gst_registry_get (), "nvh264dec");
  g_autofree char *clip = media_path ("street.mp4");

  if (!decoder) {
    gpu_skip ("nvh264dec");
    return;
  }
  gst_plugin_feature_set_rank (decoder, GST_RANK_PRIMARY + 1);

  g_autoptr (Pipeline) direct = pipeline_new (
      "filesrc location=\"%s\" ! qtdemux ! h264parse ! nvh264dec ! " CHAIN " ! fakesink name=sink",
      clip);
  g_autoptr (Pipeline) main_line =
      pipeline_new ("filesrc location=\"%s\" ! decodebin ! cudaupload name=u ! " CHAIN
                    " ! cudadownload name=z ! videoconvert ! fakesink",
          clip);
  g_autoptr (Pipeline) via_host = pipeline_new (
      "filesrc location=\"%s\" ! qtdemux ! h264parse ! nvh264dec ! video/x-raw ! " CHAIN
      " ! fakesink name=sink",
      clip);
  g_autoptr (GPtrArray) actual = collect_checksums (direct, "sink"),
                        expected = collect_checksums (via_host, "sink");

  assert_chain_stays_on_gpu (direct, "abcd", 100);
  assert_chain_stays_on_gpu (main_line, "uabcdz", 100);
  pipeline_run (via_host);
  for (guint i = 0; i < actual->len; i++)
    g_assert_cmpstr (actual->pdata[i], ==, expected->pdata[i]);
}

void
add_negotiation_tests (void)
{
  add_on_both ("negotiation/output-caps", output_caps);
  add_on_both ("negotiation/unusable-input-names-its-cause", unusable_input_names_its_cause);
  add_on_both ("negotiation/downstream-wishes-reach-upstream", downstream_wishes_reach_upstream);
  add_on_both ("negotiation/next-frame-follows-new-caps", next_frame_follows_new_caps);
  add_on_both ("negotiation/transfers-pass-on-what-is-there", transfers_pass_on_what_is_there);
  add_on_gpu ("negotiation/every-link-is-cuda-memory", every_link_is_cuda_memory);
  add_on_gpu ("negotiation/decoder-feeds-the-chain-on-the-gpu", decoder_feeds_the_chain_on_the_gpu);
}
