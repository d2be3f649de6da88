/* Producers and consumers that do their own CUDA work, and are slow about it. */
#include "tests/endurance/late_copy.h"
#include "tests/endurance/lines.h"
#include "tests/endurance/suites.h"

#define FIELDS ",format=RGBA,width=128,height=48,framerate=25/1"

/* Rows of 512 bytes have no padding in CUDA memory. */
enum { WIDTH = 128, HEIGHT = 48, SIZE = 4 * WIDTH * HEIGHT, FRAMES = 9, DELAY = 300 };

typedef enum { OFFERED_STREAM, OWN_STREAM, NO_STREAM, OWN_CONTEXT } Habit;

typedef struct {
  Context *context;
  CuvStream *stream;
  GstBufferPool *pool;
  guint8 *frames; /* on the GPU */
} Producer;

static GstBuffer *
stamped (GstBuffer *buffer, int n)
{
  GST_BUFFER_PTS (buffer) = n * GST_SECOND / 25;
  GST_BUFFER_DURATION (buffer) = GST_SECOND / 25;
  return buffer;
}

/* One of libgstcuda's own pools, configured but not active. */
static GstBufferPool *
stock_pool (Context *context, CuvStream *stream)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (CUDA_VIDEO FIELDS);
  GstBufferPool *pool = gst_cuda_buffer_pool_new (context);
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, caps, SIZE, 0, 0);
  if (stream)
    cuv_pool_config_set_stream (config, stream);
  g_assert_true (gst_buffer_pool_set_config (pool, config));
  return pool;
}

static GstBufferPool *
offered_pool (Bed *bed)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (CUDA_VIDEO FIELDS);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  GstBufferPool *pool = NULL;

  g_assert_true (gst_pad_peer_query (bed->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  return pool;
}

/* Takes @context. With no @pool it makes one. */
static Producer
producer_new (Context *context, gboolean has_stream, GstBufferPool *pool)
{
  Producer self = { context, has_stream ? cuv_stream_new (context) : NULL };

  self.pool = pool ? pool : stock_pool (context, self.stream);
  g_assert_true (gst_buffer_pool_set_active (self.pool, TRUE));
  g_assert_true (gst_cuda_context_push (context));
  assert_cuda (cudaMalloc ((void **) &self.frames, FRAMES * SIZE));
  for (int n = 0; n < FRAMES; n++) {
    g_autoptr (GstBuffer) frame = buffer_random (SIZE, n);
    g_autoptr (GBytes) bytes = buffer_bytes (frame);

    assert_cuda (cudaMemcpy (
        self.frames + n * SIZE, g_bytes_get_data (bytes, NULL), SIZE, cudaMemcpyHostToDevice));
  }
  assert_cuda (cudaDeviceSynchronize ());
  gst_cuda_context_pop (NULL);
  return self;
}

static void
producer_clear (Producer *self)
{
  g_assert_true (gst_cuda_context_push (self->context));
  assert_cuda (cudaFree (self->frames));
  gst_cuda_context_pop (NULL);
  gst_buffer_pool_set_active (self->pool, FALSE);
  gst_object_unref (self->pool);
  g_clear_pointer (&self->stream, cuv_stream_unref);
  gst_object_unref (self->context);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Producer, producer_clear)

/* Spoils a recycled buffer at once, and fills it late: by a kernel, or by a copy behind one. */
static GstBuffer *
produce (const Producer *self, int n)
{
  const guint8 *frame = self->frames + n * SIZE;
  GstBuffer *buffer;
  GstMapInfo map;

  g_assert_cmpint (gst_buffer_pool_acquire_buffer (self->pool, &buffer, NULL), ==, GST_FLOW_OK);
  g_assert_true (gst_buffer_map (buffer, &map, GST_MAP_WRITE | GST_MAP_CUDA));
  g_assert_cmpuint (map.size, ==, SIZE);
  g_assert_true (gst_cuda_context_push (self->context));

  cudaStream_t stream = cuv_cuda_memory_get_stream (map.memory);
  assert_cuda (cudaMemsetAsync (map.data, 0x55, SIZE, stream));
  assert_cuda (late_copy (map.data, frame, n % 2 ? 0 : SIZE, DELAY, stream));
  if (n % 2)
    assert_cuda (cudaMemcpyAsync (map.data, frame, SIZE, cudaMemcpyDeviceToDevice, stream));
  gst_cuda_context_pop (NULL);
  gst_buffer_unmap (buffer, &map);
  return stamped (buffer, n);
}

static void
assert_as_from_system_memory (GPtrArray *actual, const char *chain)
{
  g_autoptr (Bed) bed = bed_new (chain, "video/x-raw" FIELDS, NULL);

  for (int n = 0; n < FRAMES; n++) {
    g_autoptr (GstBuffer) out = bed_process (bed, stamped (buffer_random (SIZE, n), n));
    g_autoptr (GBytes) got = buffer_bytes (actual->pdata[n]), wanted = buffer_bytes (out);

    if (!g_bytes_equal (got, wanted))
      g_error ("%s: frame %d is wrong", chain, n);
  }
}

static GPtrArray *
buffer_list (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
}

static void
check_each_element (Habit habit)
{
  g_assert_true (gst_cuda_load_library ());

  g_autoptr (Context) context =
      habit == OWN_CONTEXT ? gst_cuda_context_new (0) : default_context ();

  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    g_autofree char *own = busy_line (*element, habit != OFFERED_STREAM, 0);
    /* A tee hands no pool upstream, so an uploader that has nothing to do offers one. */
    g_autofree char *chain = g_strdup_printf ("%s ! %s",
        habit == OFFERED_STREAM && g_str_has_prefix (own, "tee") ? "cudavisionupload" : "identity",
        own);
    g_autoptr (Bed) bed = bed_new (chain, CUDA_VIDEO FIELDS, NULL);
    g_auto (Producer) producer = producer_new (gst_object_ref (context), habit != NO_STREAM,
        habit == OFFERED_STREAM ? offered_pool (bed) : NULL);
    g_autoptr (GPtrArray) results = buffer_list ();

    for (int n = 0; n < FRAMES; n++)
      g_ptr_array_add (results, bed_process (bed, produce (&producer, n)));
    assert_as_from_system_memory (results, chain);
  }
}

static void
producer_on_our_stream (void)
{
  check_each_element (OFFERED_STREAM);
}

static void
producer_on_its_own_stream (void)
{
  check_each_element (OWN_STREAM);
}

static void
producer_on_the_default_stream (void)
{
  check_each_element (NO_STREAM);
}

static void
producer_in_its_own_context (void)
{
  check_each_element (OWN_CONTEXT);
}

static GstPadProbeReturn
offer_pool (GstPad *pad, GstPadProbeInfo *info, gpointer pool)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_pool (info->data, pool, SIZE, 0, 0);
  return GST_PAD_PROBE_HANDLED;
}

typedef enum {
  OFFERS_ITS_STREAM,
  WRAPS_THE_CONTEXT, /* and offers its stream, as an application of the runtime API would */
  KEEPS_ITS_STREAM,  /* as cudaconvert has to behind a tee */
} Manner;

/* The consumer gives a buffer back before its kernel has read it. */
static void
check_consumer (Manner manner)
{
  const char *chain = "cudagaussian sigma=3 ! cudamorph";
  g_auto (Producer) producer = producer_new (default_context (), TRUE, NULL);
  g_autoptr (Context) context = manner == WRAPS_THE_CONTEXT ?
      gst_cuda_context_new_wrapped (gst_cuda_context_get_handle (producer.context), 0) :
      gst_object_ref (producer.context);
  CuvStream *stream = cuv_stream_new (context);
  cudaStream_t own = GST_CHECK_VERSION (1, 24, 0) ? cuv_stream_handle (stream) : NULL;
  g_autoptr (Bed) bed = bed_new (chain, NULL, CUDA_VIDEO);
  g_autoptr (GPtrArray) results = buffer_list ();
  guint8 *copies;

  if (manner != KEEPS_ITS_STREAM)
    gst_pad_add_probe (bed->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer_pool,
        stock_pool (context, stream), gst_object_unref);
  gst_harness_set_src_caps_str (bed, CUDA_VIDEO FIELDS);
  g_assert_true (gst_cuda_context_push (context));
  assert_cuda (cudaMalloc ((void **) &copies, FRAMES * SIZE));
  for (int n = 0; n < FRAMES; n++) {
    g_autoptr (GstBuffer) out = bed_process (bed, produce (&producer, n));
    GstMapInfo map;

    g_assert_true (gst_buffer_map (out, &map, GST_MAP_READ | GST_MAP_CUDA));
    if (manner == KEEPS_ITS_STREAM)
      cuv_cuda_memory_wait (map.memory);
    else
      g_assert_true (cuv_cuda_memory_get_stream (map.memory) == own);
    assert_cuda (late_copy (copies + n * SIZE, map.data, SIZE, n % 2 * 10 * DELAY, own));
    gst_buffer_unmap (out, &map);
  }
  for (int n = 0; n < FRAMES; n++) {
    void *host = g_malloc (SIZE);

    assert_cuda (cudaMemcpy (host, copies + n * SIZE, SIZE, cudaMemcpyDeviceToHost));
    g_ptr_array_add (results, gst_buffer_new_wrapped (host, SIZE));
  }
  assert_cuda (cudaFree (copies));
  gst_cuda_context_pop (NULL);
  cuv_stream_unref (stream);
  assert_as_from_system_memory (results, chain);
}

static void
consumer_that_offers_its_stream (void)
{
  check_consumer (OFFERS_ITS_STREAM);
}

static void
consumer_that_wraps_the_context (void)
{
  check_consumer (WRAPS_THE_CONTEXT);
}

static void
consumer_that_keeps_its_stream (void)
{
  check_consumer (KEEPS_ITS_STREAM);
}

/* A mask that is held is uploaded once. Here its buffer comes back with another picture, and the
 * frame that would have had that uploaded is dropped for being late. */
static void
mask_buffer_is_recycled (void)
{
  const char *caps = "video/x-raw,format=GRAY8,width=8,height=8";
  g_autoptr (Bed) bed = bed_new ("cudacopy value=9 qos=true", caps, NULL);
  GstHarness *side = gst_harness_new_with_element (child (bed->element, "it"), "mask", NULL);
  g_autoptr (GstBuffer) mask = stamped (buffer_filled (64, 0), 0);

  gst_harness_set_src_caps_str (side, caps);
  gst_harness_push (side, gst_buffer_ref (mask));
  g_autoptr (GstBuffer) first = bed_process (bed, stamped (buffer_filled (64, 1), 0));
  assert_buffer_is (first, 0, 64, 1);

  gst_harness_push_upstream_event (
      bed, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1, 0, 5 * GST_SECOND / 50));
  gst_harness_push (side, stamped (buffer_filled (64, 0), 1));
  gst_harness_push (bed, stamped (buffer_filled (64, 1), 1));
  gst_buffer_memset (stamped (mask, 2), 0, 255, 64);
  GST_BUFFER_DURATION (mask) = GST_SECOND;
  gst_harness_push (side, gst_buffer_ref (mask));
  gst_harness_push (bed, stamped (buffer_filled (64, 1), 2));

  g_autoptr (GstBuffer) last = bed_process (bed, stamped (buffer_filled (64, 1), 3));
  g_assert_cmpuint (gst_harness_buffers_received (bed), ==, 2);
  assert_buffer_is (last, 0, 64, 9);
  gst_harness_teardown (side);
}

#if GST_CHECK_VERSION(1, 24, 0)
/* The owner takes its memory back, on a stream that waits for no other. */
static void
spoil (gpointer data)
{
  cudaStream_t stream;

  assert_cuda (cudaStreamCreateWithFlags (&stream, cudaStreamNonBlocking));
  assert_cuda (cudaMemsetAsync (data, 0x55, SIZE, stream));
  assert_cuda (cudaStreamSynchronize (stream));
  assert_cuda (cudaStreamDestroy (stream));
}

static void
borrowed_memory_is_returned_once_read (void)
{
  const char *chain = "cudagaussian sigma=3";
  g_auto (Producer) owner = producer_new (default_context (), TRUE, NULL);
  g_autoptr (Bed) bed = bed_new (chain, CUDA_VIDEO FIELDS, NULL);
  g_autoptr (GPtrArray) results = buffer_list ();
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_RGBA, WIDTH, HEIGHT);
  for (int n = 0; n < FRAMES; n++) {
    guint8 *frame = owner.frames + n * SIZE;
    GstBuffer *buffer = gst_buffer_new ();

    gst_buffer_append_memory (buffer,
        gst_cuda_allocator_alloc_wrapped (
            NULL, owner.context, owner.stream, &info, (CUdeviceptr) frame, frame, spoil));
    assert_cuda (late_copy (NULL, NULL, 0, 30 * DELAY, cuv_stream_handle (owner.stream)));
    g_ptr_array_add (results, bed_process (bed, buffer));
  }
  assert_as_from_system_memory (results, chain);
}
#endif

void
add_foreign_tests (void)
{
  add_on_gpu ("foreign/producer-on-our-stream", producer_on_our_stream);
  add_on_gpu ("foreign/producer-on-its-own-stream", producer_on_its_own_stream);
  add_on_gpu ("foreign/producer-on-the-default-stream", producer_on_the_default_stream);
  add_on_gpu ("foreign/producer-in-its-own-context", producer_in_its_own_context);
  add_on_gpu ("foreign/consumer-that-offers-its-stream", consumer_that_offers_its_stream);
  add_on_gpu ("foreign/consumer-that-wraps-the-context", consumer_that_wraps_the_context);
  add_on_gpu ("foreign/consumer-that-keeps-its-stream", consumer_that_keeps_its_stream);
  add_on_both ("foreign/mask-buffer-is-recycled", mask_buffer_is_recycled);
#if GST_CHECK_VERSION(1, 24, 0)
  add_on_gpu (
      "foreign/borrowed-memory-is-returned-once-read", borrowed_memory_is_returned_once_read);
#endif
}
