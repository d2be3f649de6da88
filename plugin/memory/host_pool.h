/* A pool of system memory, for video and matrices. */
#pragma once

#include "elements/core/format.h"

/* A pool of @allocator's memory in the default layout, configured but not active. */
GstBufferPool *cuv_host_pool_new (
    GstAllocator *allocator, GstCaps *caps, const CuvFormat *format, guint min_buffers);
