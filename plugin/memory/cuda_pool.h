/* A GstCudaBufferPool that also holds the formats which the stock allocator does not know. */
#pragma once

#include "plugin/memory/compat.h"

/* A pool for @caps, configured but not active. NULL if not even one frame can be allocated. */
GstBufferPool *cuv_cuda_pool_new (GstCudaContext *context, CuvStream *stream, GstCaps *caps);
