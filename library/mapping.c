#include "library/mapping.h"

#include "plugin/memory/layout.h"
#include "plugin/negotiation/caps.h"

static GstCudaContext *
context_of (GstBuffer *buffer)
{
  GstMemory *memory = gst_buffer_n_memory (buffer) == 1 ? gst_buffer_peek_memory (buffer, 0) : NULL;

  return memory && gst_is_cuda_memory (memory) ? GST_CUDA_MEMORY_CAST (memory)->context : NULL;
}

int
cuv_buffer_device_id (GstBuffer *buffer)
{
  return cuv_context_device_id (context_of (buffer));
}

/* libgstcuda changes from one minor version to the next, under one soname. */
static gboolean
check_version (GError **error)
{
  guint major, minor, micro, nano;

  gst_version (&major, &minor, &micro, &nano);
  if (minor != GST_VERSION_MINOR)
    g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_INIT,
        "gst-cudavision was built for GStreamer 1.%d and cannot run under 1.%u", GST_VERSION_MINOR,
        minor);
  return minor == GST_VERSION_MINOR;
}

static gboolean
check_format (const CuvFormat *format, GError **error)
{
  if (!cuv_format_is_packed (format))
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "a frame of %s has no planes, since its samples are packed into words; convert it with "
      "cudacvtcolor",
      gst_video_format_to_string (format->video));
  return FALSE;
}

gboolean
cuv_mapping_open_any (
    CuvMapping *mapping, GstBuffer *buffer, const GstCaps *caps, GstMapFlags flags, GError **error)
{
  mapping->buffer = NULL;
  if (!check_version (error) || !cuv_caps_parse (caps, &mapping->format, error) ||
      !cuv_buffer_locate (buffer, &mapping->format, &mapping->image, error))
    return FALSE;
  if ((flags & GST_MAP_WRITE) && !gst_buffer_is_writable (buffer)) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
        "the buffer is shared, so call gst_buffer_make_writable() before writing to it");
    return FALSE;
  }

  const gboolean on_gpu = (flags & GST_MAP_CUDA) && context_of (buffer);
  if (!gst_buffer_map (buffer, &mapping->map, on_gpu ? flags : flags & ~GST_MAP_CUDA)) {
    g_set_error_literal (
        error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, "could not map a buffer");
    return FALSE;
  }
  mapping->buffer = gst_buffer_ref (buffer);
  mapping->context = on_gpu ? context_of (buffer) : NULL;
  mapping->stream = on_gpu ? cuv_cuda_memory_get_stream (mapping->map.memory) : NULL;
  for (int p = 0; p < mapping->image.n_planes; p++)
    mapping->image.planes[p].data = mapping->map.data + (uintptr_t) mapping->image.planes[p].data;
  return TRUE;
}

gboolean
cuv_mapping_open (
    CuvMapping *mapping, GstBuffer *buffer, const GstCaps *caps, GstMapFlags flags, GError **error)
{
  if (cuv_mapping_open_any (mapping, buffer, caps, flags, error) &&
      !check_format (&mapping->format, error))
    cuv_mapping_close (mapping);
  return mapping->buffer != NULL;
}

void
cuv_mapping_close (CuvMapping *mapping)
{
  if (!mapping->buffer)
    return;
  if (mapping->stream)
    cuv_cuda_memory_mark_busy (mapping->map.memory);
  gst_buffer_unmap (mapping->buffer, &mapping->map);
  gst_clear_buffer (&mapping->buffer);
}

gboolean
cuv_cuda_succeeded (cudaError_t status, const char *action, GError **error)
{
  if (status != cudaSuccess)
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, "could not %s: %s", action,
        cudaGetErrorString (status));
  return status == cudaSuccess;
}

gboolean
cuv_cuda_enter (GstCudaContext *context, GError **error)
{
  return gst_cuda_context_push (context) ||
      cuv_cuda_succeeded (cudaErrorDeviceUninitialized, "use the CUDA context", error);
}
