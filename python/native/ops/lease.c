#include "python/native/ops/lease.h"

#include "plugin/negotiation/caps.h"
#include "python/native/fork.h"

enum { MOST_POOLS = 16, SMALLEST_BLOCK = 4096 };

typedef struct {
  CuvFormat format;
  GstBufferPool *pool;
} Pool;

/* What a device keeps between calls, for as long as the process lives. */
struct CuvStation {
  GstCudaContext *context;
  cudaStream_t stream;
  GMutex lock;
  GQueue executors; /* that are idle */
  GQueue pools;     /* the last one used comes first */
};

static void
pool_free (gpointer data)
{
  Pool *pool = data;

  gst_buffer_pool_set_active (pool->pool, FALSE);
  gst_object_unref (pool->pool);
  g_free (pool);
}

/* A matrix that holds @size bytes. Sizes share one in steps of up to a half, since a batch may have
 * another length in every call. */
static CuvFormat
block_format (gsize size)
{
  const gsize unit = MAX ((gsize) 1 << (g_bit_storage (size | 2) - 2), SMALLEST_BLOCK);
  const gsize rounded = (MAX (size, 1) + unit - 1) / unit * unit;
  const gsize pixel_bytes = CUV_MAX_INTERLEAVED * sizeof (float);
  const int pixels =
      (int) (((rounded > G_MAXUINT32 ? size : rounded) + pixel_bytes - 1) / pixel_bytes);
  const int rows = cuv_ceil_div (pixels, CUV_MAX_SIZE);

  return (CuvFormat){ .width = cuv_ceil_div (pixels, rows),
    .height = rows,
    .depth = CUV_F32,
    .channels = CUV_MAX_INTERLEAVED,
    .aspect_n = 1,
    .aspect_d = 1 };
}

static GstBufferPool *
new_pool (int device_id, const CuvFormat *format, GError **error)
{
  g_autoptr (GstStructure) blank = gst_structure_new_empty (CUV_MATRIX_CAPS_NAME);
  g_autoptr (GstCaps) caps = gst_caps_new_full (cuv_caps_describe (format, blank), NULL);

  gst_caps_set_features_simple (
      caps, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  return cuv_gpu_pool_new (device_id, caps, error);
}

/* Our stream is the one that the pools' memory belongs to. In GStreamer 1.22 that is none. */
static gboolean
open_gpu (CuvStation *station, int device_id, GError **error)
{
  const CuvFormat format = block_format (1);
  g_autoptr (GstBufferPool) pool = new_pool (device_id, &format, error);

  if (!pool)
    return FALSE;

  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (pool);
  CuvStream *stream = cuv_pool_config_get_stream (config);
  gst_buffer_pool_set_active (pool, FALSE);
  station->stream = stream ? cuv_stream_handle (stream) : cudaStreamLegacy;
  station->context = cuv_gpu_context (device_id, error);
  return station->context != NULL;
}

static CuvStation *
station_for (int device_id, GError **error)
{
  static GMutex lock;
  static GHashTable *stations;
  static pid_t process;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  /* A forked child has neither its parent's GPU nor its threads. */
  if (process != cuv_process_id ()) {
    stations = g_hash_table_new (NULL, NULL);
    process = cuv_process_id ();
  }

  CuvStation *known = g_hash_table_lookup (stations, GINT_TO_POINTER (device_id));
  if (known)
    return known;

  g_autofree CuvStation *station = g_new0 (CuvStation, 1);
  if (device_id >= 0 && !open_gpu (station, device_id, error))
    return NULL;
  g_mutex_init (&station->lock);
  g_hash_table_insert (stations, GINT_TO_POINTER (device_id), station);
  return g_steal_pointer (&station);
}

gboolean
cuv_lease_begin (CuvLease *lease, int device_id, int threads, GError **error)
{
  CuvStation *station = station_for (device_id, error);

  if (!station || (station->context && !cuv_cuda_enter (station->context, error)))
    return FALSE;

  g_mutex_lock (&station->lock);
  CuvExecutor *executor = g_queue_pop_head (&station->executors);
  g_mutex_unlock (&station->lock);
  if (!executor)
    executor = station->context ? cuv_executor_new_gpu (station->stream) : cuv_executor_new_cpu ();
  executor->threads = threads;
  *lease = (CuvLease){ device_id, station->context, executor, .station = station };
  return TRUE;
}

gboolean
cuv_lease_end (CuvLease *lease, GError **error)
{
  CuvStation *station = lease->station;
  CuvExecutor *executor = lease->executor;

  cuv_scratch_rewind (executor, 0);
  if (lease->must_wait)
    cuv_executor_wait (executor);

  const char *failure = cuv_executor_failure (executor);
  const gboolean done = !failure;
  g_mutex_lock (&station->lock);
  if (done) {
    g_queue_push_head (&station->executors, executor);
  } else {
    /* The cause may be want of memory, so all that is idle is given back. */
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, failure);
    cuv_executor_free (executor);
    g_queue_clear_full (&station->executors, (GDestroyNotify) cuv_executor_free);
    g_queue_clear_full (&station->pools, pool_free);
  }
  g_mutex_unlock (&station->lock);
  if (lease->context)
    gst_cuda_context_pop (NULL);
  return done;
}

static void
order (CuvLease *lease, CuvGpuQueue before, CuvGpuQueue after)
{
  if (before.stream != after.stream && !cuv_gpu_order (before, after, NULL) &&
      cuv_executor_wait (lease->executor))
    cuv_check (lease->executor, cudaErrorInvalidResourceHandle, "order two streams");
}

void
cuv_lease_follow (CuvLease *lease, CuvGpuQueue other)
{
  order (lease, other, (CuvGpuQueue){ lease->context, lease->executor->stream });
}

void
cuv_lease_precede (CuvLease *lease, CuvGpuQueue other)
{
  order (lease, (CuvGpuQueue){ lease->context, lease->executor->stream }, other);
}

static int
compare_format (gconstpointer pool, gconstpointer format)
{
  return !cuv_format_equal (&((const Pool *) pool)->format, format);
}

static GstBuffer *
new_gpu_buffer (CuvLease *lease, const CuvFormat *format)
{
  GQueue *pools = &lease->station->pools;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lease->station->lock);
  GList *link = g_queue_find_custom (pools, format, compare_format);
  GstBuffer *buffer = NULL;

  if (link) {
    g_queue_unlink (pools, link);
    g_queue_push_head_link (pools, link);
  } else {
    const Pool pool = { *format, new_pool (lease->device_id, format, NULL) };

    if (!pool.pool)
      return NULL;
    g_queue_push_head (pools, g_memdup2 (&pool, sizeof pool));
    if (pools->length > MOST_POOLS)
      pool_free (g_queue_pop_tail (pools));
  }
  gst_buffer_pool_acquire_buffer (((Pool *) pools->head->data)->pool, &buffer, NULL);
  return buffer;
}

GstBuffer *
cuv_lease_new_buffer (CuvLease *lease, const CuvFormat *video, gsize size)
{
  GstBuffer *buffer = NULL;

  if (lease->context) {
    const CuvFormat format = video ? *video : block_format (size);

    buffer = new_gpu_buffer (lease, &format);
  } else {
    /* The rows of video have padding, which should not show what the memory held before. */
    const gsize room = MAX (size, 1);
    gpointer data = video ? g_try_malloc0 (room) : g_try_malloc (room);

    buffer = data ? gst_buffer_new_wrapped (data, room) : NULL;
  }
  if (!buffer)
    cuv_check (lease->executor, cudaErrorMemoryAllocation, "allocate the result");
  return buffer;
}
