#include "plugin/engine.h"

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
      cuv_executor_wait_because (executor, engine->must_wait);
    } else if (++engine->frames % FRAMES_PER_MILESTONE == 0) {
      cuv_check (executor, cudaEventSynchronize (engine->milestone), "finish the work on the GPU");
      cuv_check (
          executor, cudaEventRecord (engine->milestone, executor->stream), "record an event");
    }
    gst_cuda_context_pop (NULL);
  }
  engine->must_wait = NULL;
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

CuvStream *
cuv_engine_ref_stream (CuvEngine *engine)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&engine->lock);

  return cuv_stream_ref (engine->stream);
}

void
cuv_engine_take_stream (CuvEngine *engine, CuvStream *stream)
{
  cuv_engine_order (engine, engine->executor->stream, cuv_stream_handle (stream));
  g_mutex_lock (&engine->lock);
  cuv_stream_unref (engine->stream);
  engine->stream = stream;
  g_mutex_unlock (&engine->lock);
  engine->executor->stream = cuv_stream_handle (stream);
}
