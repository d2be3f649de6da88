/* How many buffers an element asks upstream for, and how many its own pools keep. */
#include "plugin/memory/compat.h"
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#define GRAY "video/x-raw,format=GRAY8,width=64,height=4"

enum { ENCODER_HOLDS = 47 };

static GstPadProbeReturn
answer_as_an_encoder (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_pool (info->data, NULL, 0, ENCODER_HOLDS, 0);
  return GST_PAD_PROBE_HANDLED;
}

static guint
buffers_needed (GstPad *source, const char *caps_text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (caps_text);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);
  guint needed = 0;

  g_assert_true (gst_pad_peer_query (source, query));
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, NULL, NULL, &needed, NULL);
  return needed;
}

static GstBufferPool *
fixed_pool_new (guint buffers)
{
  GstBufferPool *pool = gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, NULL, 64 * 4, 0, buffers);
  g_assert_true (
      gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));
  return pool;
}

/* Fails if @pool has no buffer to spare. */
static void
push_from (GstBufferPool *pool, Bed *bed, guint8 value)
{
  GstBufferPoolAcquireParams params = { .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT };
  GstBuffer *buffer;

  g_assert_cmpint (gst_buffer_pool_acquire_buffer (pool, &buffer, &params), ==, GST_FLOW_OK);
  gst_buffer_memset (buffer, 0, value, gst_buffer_get_size (buffer));
  g_assert_cmpint (gst_harness_push (bed, buffer), ==, GST_FLOW_OK);
}

/* The source has as many buffers as it is asked for and one to fill, as a camera has. */
static void
source_with_a_fixed_pool_never_stalls (void)
{
  static const struct {
    const char *chain;
    guint needed;
  } cases[] = {
    { "cudastats", ENCODER_HOLDS },
    { "cudahistogram ! video/x-raw ! cudastats", ENCODER_HOLDS },
    { "cudacvtcolor", ENCODER_HOLDS },
    { "cudavisiondownload", ENCODER_HOLDS },
    { "cudareshape rows=2", ENCODER_HOLDS },
    { "cudatap", ENCODER_HOLDS + 1 },
    { "cudagaussian", 0 },
    { "cudaarith operand-source=previous", 1 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Bed) bed = bed_new (cases[i].chain, NULL, NULL);

    gst_pad_add_probe (
        bed->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer_as_an_encoder, NULL, NULL);
    gst_harness_set_src_caps_str (bed, GRAY);
    const guint needed = buffers_needed (bed->srcpad, GRAY);
    /* An element that uploads may add two, which take turns. */
    g_assert_cmpuint (needed, >=, cases[i].needed);
    g_assert_cmpuint (needed, <=, cases[i].needed + (strchr (cases[i].chain, '!') ? 2 : 0));

    g_autoptr (GstBufferPool) pool = fixed_pool_new (needed + 1);
    for (int n = 0; n < 2 * ENCODER_HOLDS; n++) {
      push_from (pool, bed, n);
      if (gst_harness_buffers_in_queue (bed) > ENCODER_HOLDS)
        gst_buffer_unref (gst_harness_pull (bed));
    }
    gst_buffer_pool_set_active (pool, FALSE);
  }
}

/* The output of cudareshape shares its input's memory, and so holds the source's buffer. */
static void
view_of_a_scarce_buffer_is_let_go (void)
{
  static const char *const chains[] = { "cudareshape rows=2 ! cudagaussian",
    "cudareshape rows=2 ! cudaarith operand-source=previous" };

  for (gsize i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (Bed) bed = bed_new (chains[i], NULL, NULL);
    g_autoptr (GstBufferPool) pool = fixed_pool_new (1);

    note_case ("%s", chains[i]);
    gst_harness_set_src_caps_str (bed, GRAY);
    for (int n = 0; n < 3; n++)
      push_from (pool, bed, n);
    gst_buffer_pool_set_active (pool, FALSE);
  }
}

static void
count_down (gpointer alive, GstMiniObject *memory)
{
  g_atomic_int_add ((int *) alive, -1);
}

static void
check_pool_shrinks (const char *out_caps)
{
  enum { PEAK = 48, KEPT = 32, SIDE = 2048 };
  Bed *bed = bed_new ("cudaflip", "video/x-raw,format=GRAY8,width=2048,height=2048", out_caps);
  g_autoptr (GstBuffer) in = buffer_filled (SIDE * SIDE, 1);
  GstBuffer *held[PEAK];
  int alive = PEAK;

  for (int n = 0; n < PEAK; n++) {
    held[n] = bed_process (bed, gst_buffer_ref (in));
    gst_mini_object_weak_ref (
        GST_MINI_OBJECT (gst_buffer_peek_memory (held[n], 0)), count_down, &alive);
  }
  for (int n = 2; n < PEAK; n++)
    gst_buffer_unref (held[n]);
  g_assert_cmpint (alive, ==, 2 + KEPT);

  bed_free (bed);
  g_assert_cmpint (alive, ==, 2);
  gst_buffer_unref (held[1]);
  g_assert_cmpint (alive, ==, 1);
  gst_buffer_unref (held[0]);
  g_assert_cmpint (alive, ==, 0);
}

static void
host_pools_shrink (void)
{
  check_pool_shrinks ("video/x-raw");
  check_pool_shrinks ("video/x-mat");
}

static void
cuda_pool_shrinks (void)
{
  check_pool_shrinks (CUDA_VIDEO);
}

/* Other plugins read one or the other. */
static void
cuda_memory_agrees_with_its_video_meta (void)
{
  for (int i = 0; i < 2 * CUV_N_VIDEO_FORMATS; i++) {
    const GstVideoFormat format = cuv_video_formats[i / 2];
    g_autofree char *caps = g_strdup_printf ("video/x-raw,format=%s,width=38,height=%d",
        gst_video_format_to_string (format), 22 + i % 2);
    g_autoptr (Bed) bed = bed_new ("cudavisionupload", caps, CUDA_VIDEO);
    g_autoptr (GstBuffer) out = bed_process (bed, buffer_filled (40 * 24 * 8, 0));
    const GstVideoMeta *meta = gst_buffer_get_video_meta (out);
    const GstVideoInfo *own = &GST_CUDA_MEMORY_CAST (gst_buffer_peek_memory (out, 0))->info;

    for (guint p = 0; p < meta->n_planes; p++) {
      g_assert_cmpuint (own->offset[p], ==, meta->offset[p]);
      g_assert_cmpint (own->stride[p], ==, meta->stride[p]);
    }
  }
}

void
add_pool_tests (void)
{
  add_on_both ("pools/fixed-pool-never-stalls", source_with_a_fixed_pool_never_stalls);
  add_on_both ("pools/view-of-a-scarce-buffer", view_of_a_scarce_buffer_is_let_go);
  add_on_both ("pools/host-pools-shrink", host_pools_shrink);
  add_on_gpu ("pools/cuda-pool-shrinks", cuda_pool_shrinks);
  add_on_gpu ("pools/cuda-memory-agrees-with-its-meta", cuda_memory_agrees_with_its_video_meta);
}
