#include "plugin/memory/keeping.h"

#include "plugin/memory/compat.h"

static gboolean
is_bounded (GstBufferPool *pool)
{
  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (pool);
  guint max_buffers = 0;

  return gst_buffer_pool_config_get_params (config, NULL, NULL, NULL, &max_buffers) &&
      max_buffers > 0;
}

/* A buffer that shares another's memory may hold that buffer as its parent. The output of
 * cudareshape does, and from GStreamer 1.28 any shallow copy of a pool's buffer. */
static gboolean
is_from_bounded_pool (GstBuffer *buffer) /* NOLINT(misc-no-recursion) */
{
  gpointer state = NULL;

  for (GstMeta *meta;
       (meta = gst_buffer_iterate_meta_filtered (buffer, &state, GST_PARENT_BUFFER_META_API_TYPE));)
    if (is_from_bounded_pool (((GstParentBufferMeta *) meta)->buffer))
      return TRUE;
  return buffer->pool && is_bounded (buffer->pool);
}

/* NVDEC's surfaces come in buffers of no pool. */
static gboolean
is_lent (GstBuffer *buffer)
{
  GstMemory *memory = gst_buffer_n_memory (buffer) ? gst_buffer_peek_memory (buffer, 0) : NULL;

  return !buffer->pool && gst_is_cuda_memory (memory) && cuv_cuda_memory_is_lent (memory);
}

GstBuffer *
cuv_buffer_make_keepable (GstBuffer *buffer)
{
  if (!is_from_bounded_pool (buffer) && !is_lent (buffer))
    return buffer;

  GstBuffer *copy = gst_buffer_copy_deep (buffer);
  gst_buffer_unref (buffer);
  return copy;
}
