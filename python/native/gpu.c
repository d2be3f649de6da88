#include "python/native/gpu.h"

#include "python/native/fork.h"

/* The pool's GType and the context's wrapper are the plugin's, so we ask one of its elements for
 * them. One is kept for each GPU, in no pipeline. */
static GstElement *
open_uploader (int device_id, GError **error)
{
  g_autoptr (GstBus) bus = gst_bus_new ();
  GstElement *uploader = gst_object_ref_sink (
      gst_element_factory_make_full ("cudavisionupload", "cuda-device-id", device_id, NULL));

  gst_util_set_object_arg (G_OBJECT (uploader), "backend", "cuda");
  gst_element_set_bus (uploader, bus);
  if (gst_element_set_state (uploader, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE)
    return uploader;

  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, error, NULL);
  gst_element_set_state (uploader, GST_STATE_NULL);
  gst_element_set_bus (uploader, NULL);
  gst_object_unref (uploader);
  return NULL;
}

static GstElement *
uploader_for (int device_id, GError **error)
{
  static GMutex lock;
  static GHashTable *uploaders;
  static pid_t process;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  /* A forked child cannot use its parent's uploaders. Opening a new one tells it why. */
  if (process != cuv_process_id ())
    uploaders = g_hash_table_new (NULL, NULL);
  process = cuv_process_id ();

  GstElement *uploader = g_hash_table_lookup (uploaders, GINT_TO_POINTER (device_id));
  if (!uploader && (uploader = open_uploader (device_id, error)))
    g_hash_table_insert (uploaders, GINT_TO_POINTER (device_id), uploader);
  return uploader;
}

GstCudaContext *
cuv_gpu_context (int device_id, GError **error)
{
  GstElement *uploader = uploader_for (device_id, error);
  GstCudaContext *context = NULL;

  if (!uploader)
    return NULL;

  g_autoptr (GstContext) shared = gst_element_get_context (uploader, GST_CUDA_CONTEXT_TYPE);
  gst_cuda_handle_set_context (uploader, shared, device_id, &context);
  gst_object_unref (context);
  return context;
}

GstBufferPool *
cuv_gpu_pool_new (int device_id, GstCaps *caps, GError **error)
{
  GstElement *uploader = uploader_for (device_id, error);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstBufferPool) pool = NULL;

  if (!uploader)
    return NULL;

  g_autoptr (GstPad) pad = gst_element_get_static_pad (uploader, "sink");
  if (gst_pad_query (pad, query) && gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  if (pool && gst_buffer_pool_set_active (pool, TRUE))
    return g_steal_pointer (&pool);
  cuv_cuda_succeeded (cudaErrorMemoryAllocation, "allocate a frame", error);
  return NULL;
}

/* An event is recorded in its stream's context, and may be waited for in any other. */
gboolean
cuv_gpu_order (CuvGpuQueue before, CuvGpuQueue after, GError **error)
{
  static const char action[] = "order two streams";
  cudaEvent_t event = NULL;

  if (!cuv_cuda_enter (before.context, error))
    return FALSE;

  gboolean done = cuv_cuda_succeeded (
                      cudaEventCreateWithFlags (&event, cudaEventDisableTiming), action, error) &&
      cuv_cuda_succeeded (cudaEventRecord (event, before.stream), action, error) &&
      cuv_cuda_enter (after.context, error);
  if (done) {
    done = cuv_cuda_succeeded (cudaStreamWaitEvent (after.stream, event, 0), action, error);
    gst_cuda_context_pop (NULL);
  }
  if (event)
    done &= cuv_cuda_succeeded (cudaEventDestroy (event), action, done ? error : NULL);
  gst_cuda_context_pop (NULL);
  return done;
}

gboolean
cuv_gpu_finish (GstCudaContext *context, GError **error)
{
  if (!cuv_cuda_enter (context, error))
    return FALSE;

  const cudaError_t status = cudaDeviceSynchronize ();
  gst_cuda_context_pop (NULL);
  return cuv_cuda_succeeded (status, "wait for the GPU", error);
}
