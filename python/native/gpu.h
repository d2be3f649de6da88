/* Each GPU's primary CUDA context, which is the one that tensor libraries work in. */
#pragma once

#include "library/mapping.h"

/* The primary context of GPU @device_id. It lives as long as the process. */
GstCudaContext *cuv_gpu_context (int device_id, GError **error);

/* Returns one of the plugin's buffer pools, already active, for @caps in CUDA memory of that GPU's
 * primary context. */
GstBufferPool *cuv_gpu_pool_new (int device_id, GstCaps *caps, GError **error);

typedef struct {
  GstCudaContext *context;
  cudaStream_t stream;
} CuvGpuQueue;

/* Makes later work on @after wait for the work that is now on @before. */
gboolean cuv_gpu_order (CuvGpuQueue before, CuvGpuQueue after, GError **error);

/* Waits for all streams of @context. */
gboolean cuv_gpu_finish (GstCudaContext *context, GError **error);
