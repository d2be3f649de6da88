/* Choosing between the GPU and the CPU, and sharing a CUDA context with the rest of a pipeline. */
#pragma once

#include "plugin/memory/compat.h"

typedef enum { CUV_BACKEND_AUTO, CUV_BACKEND_CUDA, CUV_BACKEND_CPU } CuvBackend;

GType cuv_backend_get_type (void);

/* Finds or makes the context for @element, on the GPU @device_id or, with -1, on any. @context is
 * left NULL for the CPU. Falling back to it posts one warning a pipeline. */
gboolean cuv_device_open (GstElement *element, CuvBackend backend, int device_id,
    GstCudaContext **context, GError **error);

/* -1 for NULL. */
int cuv_context_device_id (GstCudaContext *context);
