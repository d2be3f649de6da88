/* Every difference between the versions of libgstcuda.
 *
 * From 1.24 on, a memory belongs to a stream, and work on that stream needs no waiting. In 1.22 it
 * belongs to none, and its content must be complete when it is pushed. */
#pragma once

#include <cuda_runtime_api.h>
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

#if GST_CHECK_VERSION(1, 24, 0)
typedef GstCudaStream CuvStream;
#else
typedef struct CuvStream CuvStream;
#endif

/* A stream that takes turns with the default one, which nvcodec uses. NULL on failure. */
CuvStream *cuv_stream_new (GstCudaContext *context);
CuvStream *cuv_stream_ref (CuvStream *stream);
void cuv_stream_unref (CuvStream *stream);
cudaStream_t cuv_stream_handle (CuvStream *stream);

/* Returns a reference, or NULL. */
CuvStream *cuv_pool_config_get_stream (GstStructure *config);
void cuv_pool_config_set_stream (GstStructure *config, CuvStream *stream);

GstMemory *cuv_cuda_memory_new (
    GstCudaContext *context, CuvStream *stream, const GstVideoInfo *info);

/* NULL if it belongs to none. */
cudaStream_t cuv_cuda_memory_get_stream (GstMemory *memory);

/* Waits until the memory's content is complete. */
void cuv_cuda_memory_wait (GstMemory *memory);

/* Whether the host has waited for its stream since it was written, as a reader on another stream
 * does. */
gboolean cuv_cuda_memory_was_awaited (GstMemory *memory);

/* Whether it wraps memory that its lender wants back, such as a decoder's surface. */
gboolean cuv_cuda_memory_is_lent (GstMemory *memory);

/* Says that there is work on its stream, which libgstcuda then waits for before it hands the memory
 * back to whoever lent it. */
void cuv_cuda_memory_mark_busy (GstMemory *memory);

/* -1 for NULL. */
static inline int
cuv_context_device_id (GstCudaContext *context)
{
  guint id = G_MAXUINT;

  if (context)
    g_object_get (context, "cuda-device-id", &id, NULL);
  return (int) id;
}

static inline gboolean
cuv_contexts_match (GstCudaContext *a, GstCudaContext *b)
{
  return a && b && gst_cuda_context_get_handle (a) == gst_cuda_context_get_handle (b);
}
