#include "plugin/memory/allocation.h"

#include "plugin/log.h"
#include "plugin/memory/cuda_pool.h"
#include "plugin/memory/host.h"
#include "plugin/memory/host_pool.h"
#include "plugin/memory/lane.h"
#include "plugin/negotiation/caps.h"

/* Returns the size of the pool's buffers in @size. */
static GstBufferPool *
create_pool (CuvEngine *engine, GstAllocator *host_allocator, GstCaps *caps,
    const CuvFormat *format, guint min_buffers, guint *size)
{
  CuvStream *stream = cuv_caps_are_cuda (caps) ? cuv_engine_ref_stream (engine) : NULL;
  GstBufferPool *pool = stream ? cuv_cuda_pool_new (engine->context, stream, caps) :
                                 cuv_host_pool_new (host_allocator, caps, format, min_buffers);

  g_clear_pointer (&stream, cuv_stream_unref);
  if (pool) {
    GstStructure *config = gst_buffer_pool_get_config (pool);

    gst_buffer_pool_config_get_params (config, NULL, size, NULL, NULL);
    gst_structure_free (config);
  }
  return pool;
}

/* nvcodec's decoders take any CUDA pool, and then launch on its stream from their own context. */
static gboolean
peer_is_in_another_context (const CuvEngine *engine, GstPad *pad)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CUDA_CONTEXT_TYPE);
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);
  GstCudaContext *context = NULL;
  GstContext *answer = NULL;

  if (element && gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &answer);
  if (!answer || !gst_cuda_handle_set_context (element, answer, -1, &context))
    return FALSE;

  const gboolean another = !cuv_contexts_match (context, engine->context);
  gst_object_unref (context);
  return another;
}

gboolean
cuv_allocation_propose (CuvEngine *engine, GstPad *pad, GstQuery *query, guint held)
{
  GstCaps *caps;
  CuvFormat format;
  gboolean need_pool;
  guint size;

  gst_query_parse_allocation (query, &caps, &need_pool);
  if (!caps || !cuv_caps_parse (caps, &format, NULL))
    return FALSE;

  if (!cuv_format_is_matrix (&format)) {
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  }

  const gboolean cuda = cuv_caps_are_cuda (caps);
  g_autoptr (GstBufferPool) pool = NULL;
  size = cuv_format_default_layout (&format).size;
  if (engine->context && need_pool && !(cuda && peer_is_in_another_context (engine, pad))) {
    /* A source could not say why it got no memory, and we can take any. */
    g_autoptr (GstAllocator) allocator = cuv_host_allocator_new (engine->context, FALSE);

    /* Pinned buffers take turns, so that one is filled while another is uploaded. */
    held += cuda ? 0 : CUV_LANE_SLOTS;
    pool = create_pool (engine, allocator, caps, &format, held, &size);
    if (pool && !cuda)
      gst_query_add_allocation_param (query, allocator, NULL);
  }
  if (pool || held)
    gst_query_add_allocation_pool (query, pool, size, held, 0);
  return TRUE;
}

static gboolean
adopt_stream (CuvEngine *engine, GstBufferPool *pool, GError **error)
{
  engine->peer_shares_stream = FALSE;
  if (!GST_IS_CUDA_BUFFER_POOL (pool) ||
      !cuv_contexts_match (GST_CUDA_BUFFER_POOL (pool)->context, engine->context))
    return TRUE;
  if (!cuv_engine_enter (engine, error))
    return FALSE;

  GstStructure *config = gst_buffer_pool_get_config (pool);
  CuvStream *stream = cuv_pool_config_get_stream (config);
  gst_structure_free (config);
  if (stream) {
    cuv_engine_take_stream (engine, stream);
    engine->peer_shares_stream = G_OBJECT_TYPE (pool) == GST_TYPE_CUDA_BUFFER_POOL;
  }
  return cuv_engine_leave (engine, error);
}

gboolean
cuv_allocation_decide (CuvEngine *engine, GstElement *element, GstQuery *query, GError **error)
{
  g_autoptr (GstBufferPool) offered = NULL;
  GstCaps *caps;
  CuvFormat format;
  guint size;

  gst_query_parse_allocation (query, &caps, NULL);
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &offered, NULL, NULL, NULL);
  cudaStream_t before = engine->executor->stream;
  if (!cuv_caps_parse (caps, &format, error) || !adopt_stream (engine, offered, error))
    return FALSE;
  if (engine->context)
    GST_INFO_OBJECT (element, "stream %p%s", (void *) engine->executor->stream,
        engine->executor->stream == before ? "" : ", taken over from the next element");

  g_autoptr (GstAllocator) allocator = cuv_host_allocator_new (engine->context, TRUE);
  g_autoptr (GstBufferPool) pool = create_pool (engine, allocator, caps, &format, 0, &size);
  if (!pool)
    return cuv_engine_fail_to_allocate (engine, error);
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  gst_query_add_allocation_pool (query, pool, size, 0, 0);
  return TRUE;
}
