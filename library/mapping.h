/* A buffer that is mapped for an application, in C or Python. */
#pragma once

#include "elements/core/format.h"
#include "plugin/memory/compat.h"

typedef struct {
  GstBuffer *buffer; /* a reference, or NULL if nothing is mapped */
  GstMapInfo map;
  CuvFormat format;
  CuvImage image;
  GstCudaContext *context; /* NULL if the image is in system memory */
  cudaStream_t stream;     /* NULL if the memory has no stream, and so no work pending */
} CuvMapping;

/* The GPU that @buffer is on, or -1. */
int cuv_buffer_device_id (GstBuffer *buffer);

/* With GST_MAP_CUDA among @flags, a buffer that is on a GPU is mapped there. */
gboolean cuv_mapping_open (
    CuvMapping *mapping, GstBuffer *buffer, const GstCaps *caps, GstMapFlags flags, GError **error);
/* The same, but it also takes formats whose samples are packed into words. */
gboolean cuv_mapping_open_any (
    CuvMapping *mapping, GstBuffer *buffer, const GstCaps *caps, GstMapFlags flags, GError **error);
void cuv_mapping_close (CuvMapping *mapping);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CuvMapping, cuv_mapping_close)

/* Both return FALSE and set @error on failure. The first checks the @status of an @action, such as
 * "wait for the GPU". The second makes @context current. */
gboolean cuv_cuda_succeeded (cudaError_t status, const char *action, GError **error);
gboolean cuv_cuda_enter (GstCudaContext *context, GError **error);
