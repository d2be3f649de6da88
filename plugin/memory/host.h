/* System memory, pinned when there is a GPU to copy it to or from.
 *
 * Copies run in the background. Mapping a memory waits for those that it would collide with. */
#pragma once

#include "plugin/memory/compat.h"

#define CUV_PINNED_MEMORY_TYPE "CudaVisionPinnedMemory"

/* With no @context the memory is not pinned. It starts out zeroed. Unless it @must_pin, the
 * allocator gives GStreamer's plain memory when it can pin no more. */
GstAllocator *cuv_host_allocator_new (GstCudaContext *context, gboolean must_pin);

gboolean cuv_host_memory_is_pinned (GstMemory *memory, GstCudaContext *context);

/* Starts copying the first @size bytes of a pinned @memory on @stream, in the current context. */
cudaError_t cuv_host_memory_copy (
    GstMemory *memory, void *device, gsize size, enum cudaMemcpyKind kind, cudaStream_t stream);
