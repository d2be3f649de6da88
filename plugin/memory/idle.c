#include "plugin/memory/idle.h"

/* A pool keeps the larger of these, so that the bursts of an encoder or a queue allocate nothing.
 */
enum { KEPT_BUFFERS = 32, KEPT_BYTES = 128 << 20 };

/* Set while a buffer lies in its pool. */
#define FLAG_IDLE (GST_BUFFER_FLAG_LAST << 10)

/* Both are atomic. */
typedef struct {
  int count;   /* of the buffers that lie in the pool */
  int closing; /* the pool is flushing, as a deactivated one is, and keeps no buffer */
} Idle;

static GstBufferPoolClass *stock;
static GQuark idle_quark;

static Idle *
idle_of (GstBufferPool *pool)
{
  return g_object_get_qdata (G_OBJECT (pool), idle_quark);
}

static void
leave (GstBufferPool *pool, GstBuffer *buffer)
{
  if (GST_BUFFER_FLAG_IS_SET (buffer, FLAG_IDLE))
    g_atomic_int_add (&idle_of (pool)->count, -1);
  GST_BUFFER_FLAG_UNSET (buffer, FLAG_IDLE);
}

static GstFlowReturn
acquire_buffer (GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  const GstFlowReturn flow = stock->acquire_buffer (pool, buffer, params);

  if (flow == GST_FLOW_OK)
    leave (pool, *buffer);
  return flow;
}

static void
release_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  Idle *idle = idle_of (pool);
  const gsize others = g_atomic_int_add (&idle->count, 1);

  GST_BUFFER_FLAG_SET (buffer, FLAG_IDLE);
  /* A pool frees a buffer whose memory is tagged as changed. */
  if (g_atomic_int_get (&idle->closing) ||
      (others >= KEPT_BUFFERS && others * gst_buffer_get_size (buffer) >= KEPT_BYTES))
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_TAG_MEMORY);
  stock->release_buffer (pool, buffer);
}

void
cuv_idle_free_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  leave (pool, buffer);
  stock->free_buffer (pool, buffer);
}

/* stop() frees the idle buffers, and leaves the others alone. */
static void
flush_start (GstBufferPool *pool)
{
  g_atomic_int_set (&idle_of (pool)->closing, TRUE);
  GST_BUFFER_POOL_GET_CLASS (pool)->stop (pool);
}

static void
flush_stop (GstBufferPool *pool)
{
  g_atomic_int_set (&idle_of (pool)->closing, FALSE);
}

void
cuv_idle_install_methods (GstBufferPoolClass *klass)
{
  if (!stock) {
    stock = g_type_class_peek (GST_TYPE_BUFFER_POOL);
    idle_quark = g_quark_from_static_string ("cudavision-idle-buffers");
  }
  klass->acquire_buffer = acquire_buffer;
  klass->release_buffer = release_buffer;
  klass->free_buffer = cuv_idle_free_buffer;
  klass->flush_start = flush_start;
  klass->flush_stop = flush_stop;
}

void
cuv_idle_init (GstBufferPool *pool)
{
  g_object_set_qdata_full (G_OBJECT (pool), idle_quark, g_new0 (Idle, 1), g_free);
}
