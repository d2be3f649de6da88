#include "python/native/ops/input.h"

gboolean
cuv_input_parse (CuvInput *input, PyObject *given)
{
  PyObject *pixels;

  input->sample = NULL;
  input->tensor = NULL;
  input->mapping.buffer = NULL;
  input->is_open = FALSE;
  if (!PyArg_ParseTuple (given, "sOin", &input->name, &pixels, &input->device_id, &input->stream))
    return FALSE;
  return cuv_is_sample (pixels) ? cuv_unwrap_sample (pixels, &input->sample) :
                                  cuv_unwrap_tensor (pixels, &input->tensor);
}

gboolean
cuv_input_refuse (const CuvInput *input, GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_prefixed_error (error,
      g_error_new_valist (GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, format, arguments),
      "argument \"%s\": ", input->name);
  va_end (arguments);
  return FALSE;
}

static gboolean
open_frame (CuvInput *input, const uint8_t **start, GError **error)
{
  const CuvMapping *mapping = &input->mapping;
  const GstCaps *caps = gst_sample_get_caps (input->sample);
  CuvTensorItems *items = &input->items;

  if (!cuv_mapping_open_any (&input->mapping, gst_sample_get_buffer (input->sample), caps,
          GST_MAP_READ | GST_MAP_CUDA, error))
    return FALSE;
  *items = (CuvTensorItems){ mapping->format, .count = 1 };
  if (mapping->format.batch) {
    items->is_batch = TRUE;
    items->count = cuv_sample_count_items (input->sample, &mapping->format);
    items->spacing = (ptrdiff_t) cuv_format_item_size (&mapping->format);
    items->format.batch = 0;
  }
  *start = mapping->map.data;
  input->end = *start + mapping->map.size;
  return TRUE;
}

/* The CUDA stream that writes the input, and may overwrite it later. That is NULL if it is unknown,
 * and for the default stream, with which the lease's stream takes turns anyway. */
static CuvGpuQueue
producer_of (const CuvInput *input, const CuvLease *lease)
{
  if (input->sample)
    return (CuvGpuQueue){ input->mapping.context, input->mapping.stream };
  return (CuvGpuQueue){ lease->context,
    input->stream > (Py_ssize_t) cudaStreamLegacy ? (cudaStream_t) input->stream : NULL };
}

/* Moves the input's bytes from @start on to the GPU. */
static void
upload (CuvInput *input, CuvLease *lease, const uint8_t *start)
{
  const gsize size = input->end - start;
  uint8_t *copy = cuv_scratch (lease->executor, size);
  CuvImage *image = &input->mapping.image;

  if (!copy)
    return;
  cuv_check (lease->executor,
      cudaMemcpyAsync (copy, start, size, cudaMemcpyHostToDevice, lease->executor->stream),
      "upload an argument");
  input->end = copy + size;
  if (input->tensor)
    input->items.samples.data = copy + (input->items.samples.data - start);
  for (int p = 0; input->sample && p < image->n_planes; p++)
    image->planes[p].data = copy + (image->planes[p].data - start);
}

gboolean
cuv_input_open (CuvInput *input, CuvLease *lease, GError **error)
{
  const uint8_t *start;

  if (input->device_id >= 0 && input->device_id != lease->device_id)
    return cuv_input_refuse (input, error,
        "it is on GPU %d, but the first frame is not; move them to one device", input->device_id);
  if (input->sample ?
          !open_frame (input, &start, error) :
          !cuv_tensor_to_items (input->tensor, &input->items, &start, &input->end, error)) {
    g_prefix_error (error, "argument \"%s\": ", input->name);
    return FALSE;
  }

  input->is_open = TRUE;
  if (!lease->context)
    return TRUE;
  if (input->device_id < 0)
    upload (input, lease, start);
  else if (producer_of (input, lease).stream)
    cuv_lease_follow (lease, producer_of (input, lease));
  return TRUE;
}

/* The caller may change or free the input as soon as we return. If we cannot make its stream wait
 * for our work, the host has to. */
void
cuv_input_close (CuvInput *input, CuvLease *lease)
{
  if (input->is_open && lease->context) {
    const CuvGpuQueue producer = producer_of (input, lease);

    if (input->device_id >= 0 && producer.stream)
      cuv_lease_precede (lease, producer);
    else if (input->device_id < 0 || input->sample || input->stream < 0)
      lease->must_wait = TRUE;
  }
  cuv_mapping_close (&input->mapping);
}

const CuvView *
cuv_input_view (const CuvInput *input, CuvExecutor *executor, int item, CuvView *view)
{
  const CuvTensorItems *items = &input->items;
  CuvStrided samples = items->samples;

  view->format = &items->format;
  view->end = input->end;
  view->keeps_padding = TRUE;
  if (input->sample) {
    view->image = input->mapping.image;
    for (int p = 0; p < view->image.n_planes; p++)
      view->image.planes[p].data += item * items->spacing;
    return view;
  }

  samples.data += item * items->spacing;
  view->image = cuv_format_shape (&items->format);
  /* Kernels count on a frame of under 4 GiB, gaps included. */
  const gboolean in_place = samples.y_step * items->format.height <= G_MAXUINT32 &&
      cuv_strided_as_image (&samples, &view->image);
  if (!in_place && cuv_scratch_image (executor, &view->image)) {
    cuv_strided_read (executor, &samples, &view->image);
    view->end = (const uint8_t *) UINTPTR_MAX;
  }
  return view;
}

GstBuffer *
cuv_input_buffer (const CuvInput *input)
{
  return input->sample && !input->items.is_batch ? gst_sample_get_buffer (input->sample) : NULL;
}
