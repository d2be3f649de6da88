/* Choosing between the GPU and the CPU, and sharing a CUDA context with the rest of a pipeline. */
#pragma once

#include "plugin/memory/compat.h"

typedef enum { CUV_BACKEND_AUTO, CUV_BACKEND_CUDA, CUV_BACKEND_CPU } CuvBackend;

GType cuv_backend_get_type (void);

/* Under its element's object lock. The streaming thread may read the context without it. */
typedef struct {
  CuvBackend backend, active_backend; /* the second is auto until a backend has been chosen */
  int id, active_id;                  /* of the GPU, or -1 for any and for none */
  gboolean changed;                   /* the backend or the id has been set since that choice */
  GstCudaContext *context;            /* NULL on the CPU */
} CuvDevice;

/* Chooses the backend for @element, unless the last choice still holds, and finds or makes its
 * context. Posts an error if that fails, and one warning a pipeline for falling back to the CPU. */
gboolean cuv_device_update (CuvDevice *device, GstElement *element);
void cuv_device_close (CuvDevice *device, GstElement *element);
