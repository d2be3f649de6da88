#include "plugin/memory/compat.h"

#if GST_CHECK_VERSION(1, 24, 0)

CuvStream *
cuv_stream_new (GstCudaContext *context)
{
  return gst_cuda_stream_new (context);
}

CuvStream *
cuv_stream_ref (CuvStream *stream)
{
  return gst_cuda_stream_ref (stream);
}

void
cuv_stream_unref (CuvStream *stream)
{
  gst_cuda_stream_unref (stream);
}

cudaStream_t
cuv_stream_handle (CuvStream *stream)
{
  return gst_cuda_stream_get_handle (stream);
}

CuvStream *
cuv_pool_config_get_stream (GstStructure *config)
{
  return gst_buffer_pool_config_get_cuda_stream (config);
}

void
cuv_pool_config_set_stream (GstStructure *config, CuvStream *stream)
{
  gst_buffer_pool_config_set_cuda_stream (config, stream);
}

GstMemory *
cuv_cuda_memory_new (GstCudaContext *context, CuvStream *stream, const GstVideoInfo *info)
{
  /* One context may have several wrappers, and the allocator insists on that of the stream. */
  return gst_cuda_allocator_alloc (NULL, stream ? stream->context : context, stream, info);
}

cudaStream_t
cuv_cuda_memory_get_stream (GstMemory *memory)
{
  return gst_cuda_stream_get_handle (gst_cuda_memory_get_stream (GST_CUDA_MEMORY_CAST (memory)));
}

void
cuv_cuda_memory_wait (GstMemory *memory)
{
  gst_cuda_memory_sync (GST_CUDA_MEMORY_CAST (memory));
}

gboolean
cuv_cuda_memory_is_lent (GstMemory *memory)
{
  return gst_cuda_memory_get_user_data (GST_CUDA_MEMORY_CAST (memory)) != NULL;
}

void
cuv_cuda_memory_mark_busy (GstMemory *memory)
{
  /* Only lent memory needs the mark, since freeing any other waits for the GPU. */
  if (cuv_cuda_memory_was_awaited (memory) && cuv_cuda_memory_is_lent (memory))
    g_atomic_int_or (&GST_MINI_OBJECT_FLAGS (memory), GST_CUDA_MEMORY_TRANSFER_NEED_SYNC);
}

gboolean
cuv_cuda_memory_was_awaited (GstMemory *memory)
{
  return !GST_MEMORY_FLAG_IS_SET (memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC);
}

#else

struct CuvStream {
  GstCudaContext *context;
  cudaStream_t handle;
};

static void
stream_clear (gpointer data)
{
  CuvStream *stream = data;

  if (gst_cuda_context_push (stream->context)) {
    if (cudaStreamDestroy (stream->handle) != cudaSuccess)
      GST_WARNING ("Could not destroy a stream");
    gst_cuda_context_pop (NULL);
  }
  gst_object_unref (stream->context);
}

CuvStream *
cuv_stream_new (GstCudaContext *context)
{
  cudaStream_t handle;

  if (!gst_cuda_context_push (context))
    return NULL;
  const cudaError_t status = cudaStreamCreate (&handle);
  gst_cuda_context_pop (NULL);
  if (status != cudaSuccess)
    return NULL;

  CuvStream *stream = g_atomic_rc_box_new (CuvStream);
  *stream = (CuvStream){ gst_object_ref (context), handle };
  return stream;
}

CuvStream *
cuv_stream_ref (CuvStream *stream)
{
  return g_atomic_rc_box_acquire (stream);
}

void
cuv_stream_unref (CuvStream *stream)
{
  g_atomic_rc_box_release_full (stream, stream_clear);
}

cudaStream_t
cuv_stream_handle (CuvStream *stream)
{
  return stream->handle;
}

CuvStream *
cuv_pool_config_get_stream (GstStructure *config)
{
  return NULL;
}

void
cuv_pool_config_set_stream (GstStructure *config, CuvStream *stream)
{
}

GstMemory *
cuv_cuda_memory_new (GstCudaContext *context, CuvStream *stream, const GstVideoInfo *info)
{
  g_autoptr (GstAllocator) allocator = NULL;

  gst_cuda_memory_init_once ();
  allocator = gst_allocator_find (GST_CUDA_MEMORY_TYPE_NAME);
  return gst_cuda_allocator_alloc (GST_CUDA_ALLOCATOR (allocator), context, info);
}

cudaStream_t
cuv_cuda_memory_get_stream (GstMemory *memory)
{
  return NULL;
}

void
cuv_cuda_memory_wait (GstMemory *memory)
{
}

gboolean
cuv_cuda_memory_is_lent (GstMemory *memory)
{
  return FALSE;
}

void
cuv_cuda_memory_mark_busy (GstMemory *memory)
{
}

gboolean
cuv_cuda_memory_was_awaited (GstMemory *memory)
{
  return FALSE;
}

#endif
