#include "plugin/engine.h"

#include "plugin/memory/cuda_pool.h"
#include "plugin/memory/host.h"
#include "plugin/memory/host_pool.h"
#include "plugin/memory/lane.h"
#include "plugin/negotiation/caps.h"

/* The host is at most twice this many frames ahead. An event for each frame would cost a third of
 * a launch. */
enum { FRAMES_PER_MILESTONE = 8 };

static gboolean
fail (GError **error, const char *problem)
{
  g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, problem);
  return FALSE;
}

/* libgstcuda and pools give no reason for a failure. It is taken for want of memory, unless the GPU
 * turns out to have failed. */
static void
fail_to (CuvEngine *engine, const char *action)
{
  if (cuv_executor_wait (engine->executor))
    cuv_check (engine->executor, cudaErrorMemoryAllocation, action);
}

CuvEngine *
cuv_engine_new (GstCudaContext *context, GError **error)
{
  CuvEngine *engine = g_new0 (CuvEngine, 1);

  g_mutex_init (&engine->lock);
  if (!context) {
    engine->executor = cuv_executor_new_cpu ();
    return engine;
  }

  engine->context = gst_object_ref (context);
  if (cuv_engine_enter (engine, error)) {
    engine->stream = cuv_stream_new (context);
    engine->executor =
        cuv_executor_new_gpu (engine->stream ? cuv_stream_handle (engine->stream) : NULL);
    if (!engine->stream)
      fail_to (engine, "create a CUDA stream");
    cuv_check (engine->executor,
        cudaEventCreateWithFlags (&engine->handover, cudaEventDisableTiming), "create an event");
    cuv_check (engine->executor,
        cudaEventCreateWithFlags (&engine->milestone, cudaEventDisableTiming), "create an event");
    if (cuv_engine_leave (engine, error))
      return engine;
  }
  cuv_engine_free (engine);
  return NULL;
}

void
cuv_engine_free (CuvEngine *engine)
{
  if (engine->executor && cuv_engine_enter (engine, NULL)) {
    if (engine->handover)
      cuv_check (engine->executor, cudaEventDestroy (engine->handover), "destroy an event");
    if (engine->milestone)
      cuv_check (engine->executor, cudaEventDestroy (engine->milestone), "destroy an event");
    cuv_executor_free (engine->executor);
    if (engine->context)
      gst_cuda_context_pop (NULL);
  }
  g_clear_pointer (&engine->stream, cuv_stream_unref);
  gst_clear_object (&engine->context);
  g_mutex_clear (&engine->lock);
  g_free (engine);
}

gboolean
cuv_engine_check (const CuvEngine *engine, GError **error)
{
  const char *failure = cuv_executor_failure (engine->executor);

  return !failure || fail (error, failure);
}

gboolean
cuv_engine_has_failed (const CuvEngine *engine)
{
  return cuv_executor_failure (engine->executor) != NULL;
}

gboolean
cuv_engine_fail_to_allocate (CuvEngine *engine, GError **error)
{
  if (!cuv_engine_enter (engine, error))
    return FALSE;
  fail_to (engine, "allocate an output frame");
  return cuv_engine_leave (engine, error);
}

gboolean
cuv_engine_enter (CuvEngine *engine, GError **error)
{
  return !engine->context || gst_cuda_context_push (engine->context) ||
      fail (error, "could not use the CUDA context");
}

gboolean
cuv_engine_leave (CuvEngine *engine, GError **error)
{
  CuvExecutor *executor = engine->executor;

  cuv_scratch_rewind (executor, 0);
  if (engine->context) {
    if (engine->must_wait) {
      cuv_executor_wait (executor);
    } else if (++engine->frames % FRAMES_PER_MILESTONE == 0) {
      cuv_check (executor, cudaEventSynchronize (engine->milestone), "finish the work on the GPU");
      cuv_check (
          executor, cudaEventRecord (engine->milestone, executor->stream), "record an event");
    }
    gst_cuda_context_pop (NULL);
  }
  engine->must_wait = FALSE;
  return cuv_engine_check (engine, error);
}

void
cuv_engine_order (CuvEngine *engine, cudaStream_t before, cudaStream_t after)
{
  if (before != after &&
      cuv_check (engine->executor, cudaEventRecord (engine->handover, before), "order two streams"))
    cuv_check (
        engine->executor, cudaStreamWaitEvent (after, engine->handover, 0), "order two streams");
}

/* Returns the size of the pool's buffers in @size. */
static GstBufferPool *
create_pool (CuvEngine *engine, GstAllocator *host_allocator, GstCaps *caps,
    const CuvFormat *format, guint min_buffers, guint *size)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&engine->lock);
  GstBufferPool *pool = cuv_caps_are_cuda (caps) ?
      cuv_cuda_pool_new (engine->context, engine->stream, caps) :
      cuv_host_pool_new (host_allocator, caps, format, min_buffers);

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
cuv_engine_propose_allocation (CuvEngine *engine, GstPad *pad, GstQuery *query, guint held)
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
    cuv_engine_order (engine, engine->executor->stream, cuv_stream_handle (stream));
    g_mutex_lock (&engine->lock);
    cuv_stream_unref (engine->stream);
    engine->stream = stream;
    g_mutex_unlock (&engine->lock);
    engine->executor->stream = cuv_stream_handle (stream);
    engine->peer_shares_stream = G_OBJECT_TYPE (pool) == GST_TYPE_CUDA_BUFFER_POOL;
  }
  return cuv_engine_leave (engine, error);
}

gboolean
cuv_engine_decide_allocation (CuvEngine *engine, GstQuery *query, GError **error)
{
  g_autoptr (GstBufferPool) offered = NULL;
  GstCaps *caps;
  CuvFormat format;
  guint size;

  gst_query_parse_allocation (query, &caps, NULL);
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &offered, NULL, NULL, NULL);
  if (!cuv_caps_parse (caps, &format, error) || !adopt_stream (engine, offered, error))
    return FALSE;

  g_autoptr (GstAllocator) allocator = cuv_host_allocator_new (engine->context, TRUE);
  g_autoptr (GstBufferPool) pool = create_pool (engine, allocator, caps, &format, 0, &size);
  if (!pool)
    return cuv_engine_fail_to_allocate (engine, error);
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  gst_query_add_allocation_pool (query, pool, size, 0, 0);
  return TRUE;
}
