/* Copies a DLPack tensor into a buffer where it is, and pushes that into an appsrc.
 *
 * Wrapping it instead would need GStreamer 1.24, and its owner could not tell when it may write to
 * it again. */
#include "python/native/module.h"

#include "plugin/negotiation/caps.h"
#include "python/native/gpu.h"
#include "python/native/tensor.h"

#include <gst/app/app.h>

#define STATE_KEY "cudavision-source-state"

/* What an appsrc keeps between pushes. */
typedef struct {
  GMutex lock;
  GstCaps *own_caps; /* as they were before the first push, or NULL */
  guint64 frames;
  GstBufferPool *pool;
  GstCaps *pool_caps;
  int pool_device_id;
} SourceState;

typedef struct {
  const DLTensor *tensor;
  gboolean on_gpu;
  unsigned long long time, duration;
} Push;

static void
drop_pool (SourceState *state)
{
  if (state->pool)
    gst_buffer_pool_set_active (state->pool, FALSE);
  gst_clear_object (&state->pool);
  gst_clear_caps (&state->pool_caps);
}

static void
state_free (gpointer data)
{
  SourceState *state = data;

  drop_pool (state);
  gst_clear_caps (&state->own_caps);
  g_mutex_clear (&state->lock);
  g_free (state);
}

/* Call with the GIL. */
static SourceState *
state_of (GstAppSrc *source)
{
  SourceState *state = g_object_get_data (G_OBJECT (source), STATE_KEY);

  if (!state) {
    state = g_new0 (SourceState, 1);
    g_mutex_init (&state->lock);
    state->own_caps = gst_app_src_get_caps (source);
    g_object_set_data_full (G_OBJECT (source), STATE_KEY, state, state_free);
  }
  return state;
}

static GstBuffer *
new_gpu_buffer (SourceState *state, GstCaps *caps, int device_id, GError **error)
{
  GstBuffer *buffer = NULL;

  if (!state->pool || state->pool_device_id != device_id ||
      !gst_caps_is_equal (state->pool_caps, caps)) {
    drop_pool (state);
    state->pool = cuv_gpu_pool_new (device_id, caps, error);
    state->pool_caps = gst_caps_ref (caps);
    state->pool_device_id = device_id;
  }
  if (state->pool && gst_buffer_pool_acquire_buffer (state->pool, &buffer, NULL) != GST_FLOW_OK)
    cuv_cuda_succeeded (cudaErrorMemoryAllocation, "allocate a frame", error);
  return buffer;
}

static GstBuffer *
new_host_buffer (GstCaps *caps, GError **error)
{
  CuvFormat format;

  if (!cuv_caps_parse (caps, &format, error))
    return NULL;

  const gsize size = cuv_format_default_layout (&format).size;
  gpointer data = g_try_malloc0 (size);
  if (!data)
    cuv_cuda_succeeded (cudaErrorMemoryAllocation, "allocate a frame", error);
  return data ? gst_buffer_new_wrapped (data, size) : NULL;
}

/* The default stream is where the tensor was asked for, and it takes turns with the buffer's. */
static gboolean
copy_on_gpu (const CuvImage *from, const CuvMapping *to, GError **error)
{
  cudaError_t status = cudaSuccess;

  if (!cuv_cuda_enter (to->context, error))
    return FALSE;
  for (int p = 0; p < from->n_planes && status == cudaSuccess; p++) {
    const CuvPlane *src = &from->planes[p], *dst = &to->image.planes[p];

    status = cudaMemcpy2DAsync (dst->data, dst->stride, src->data, src->stride,
        cuv_plane_row_bytes (src), src->height, cudaMemcpyDefault, cudaStreamLegacy);
  }
  if (status == cudaSuccess)
    status = cudaStreamSynchronize (cudaStreamLegacy);
  gst_cuda_context_pop (NULL);
  return cuv_cuda_succeeded (status, "copy the tensor", error);
}

static gboolean
fill (GstBuffer *buffer, GstCaps *caps, const CuvImage *image, GError **error)
{
  g_auto (CuvMapping) mapping = { 0 };

  if (!cuv_mapping_open (&mapping, buffer, caps, GST_MAP_WRITE | GST_MAP_CUDA, error))
    return FALSE;
  if (mapping.context)
    return copy_on_gpu (image, &mapping, error);
  for (int p = 0; p < image->n_planes; p++)
    for (int y = 0; y < image->planes[p].height; y++)
      memcpy (cuv_plane_row (&mapping.image.planes[p], y), cuv_plane_row (&image->planes[p], y),
          cuv_plane_row_bytes (&image->planes[p]));
  return TRUE;
}

static void
stamp (GstBuffer *buffer, const GstCaps *caps, const Push *push, guint64 frame)
{
  int rate_n = 0, rate_d = 1;

  GST_BUFFER_PTS (buffer) = push->time;
  GST_BUFFER_DURATION (buffer) = push->duration;
  gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate", &rate_n, &rate_d);
  if (rate_n <= 0)
    return;

  const GstClockTime start = gst_util_uint64_scale (frame, rate_d * GST_SECOND, rate_n),
                     end = gst_util_uint64_scale (frame + 1, rate_d * GST_SECOND, rate_n);
  if (!GST_BUFFER_PTS_IS_VALID (buffer))
    GST_BUFFER_PTS (buffer) = start;
  if (!GST_BUFFER_DURATION_IS_VALID (buffer))
    GST_BUFFER_DURATION (buffer) = end - start;
}

/* Takes @buffer. */
static gboolean
send_buffer (SourceState *state, GstAppSrc *source, GstBuffer *buffer, const GstCaps *caps,
    const Push *push, GError **error)
{
  stamp (buffer, caps, push, state->frames++);
  gst_app_src_set_caps (source, caps);
  if (gst_app_src_push_buffer (source, buffer) == GST_FLOW_OK)
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, "the stream of %s has ended",
      GST_ELEMENT_NAME (source));
  return FALSE;
}

static gboolean
send_tensor (SourceState *state, GstAppSrc *source, const Push *push, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&state->lock);
  CuvImage image;
  g_autoptr (GstCaps) caps = cuv_tensor_to_image (push->tensor, state->own_caps, &image, error);

  if (!caps)
    return FALSE;
  if (push->on_gpu)
    gst_caps_set_features_simple (
        caps, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));

  g_autoptr (GstBuffer) buffer = push->on_gpu ?
      new_gpu_buffer (state, caps, push->tensor->device_id, error) :
      new_host_buffer (caps, error);
  return buffer && fill (buffer, caps, &image, error) &&
      send_buffer (state, source, g_steal_pointer (&buffer), caps, push, error);
}

/* Gives @caps the fields that only the appsrc's own caps have, unless those contradict them. */
static gboolean
agree (const SourceState *state, GstCaps *caps)
{
  if (!state->own_caps || gst_caps_get_size (state->own_caps) == 0)
    return TRUE;

  GstStructure *both = gst_structure_intersect (
      gst_caps_get_structure (caps, 0), gst_caps_get_structure (state->own_caps, 0));
  if (!both)
    return FALSE;
  gst_structure_fixate (both);
  gst_caps_append_structure_full (
      caps, both, gst_caps_features_copy (gst_caps_get_features (caps, 0)));
  gst_caps_remove_structure (caps, 0);
  return TRUE;
}

static gboolean
send_sample (
    SourceState *state, GstAppSrc *source, GstSample *sample, const Push *push, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&state->lock);
  g_autoptr (GstCaps) caps = gst_caps_copy (gst_sample_get_caps (sample));
  GstBuffer *buffer = gst_sample_get_buffer (sample);

  GST_BUFFER_DTS (buffer) = GST_CLOCK_TIME_NONE;
  return agree (state, caps) &&
      send_buffer (state, source, gst_buffer_ref (buffer), caps, push, error);
}

/* Nobody else may hold the sample, since its times are changed. */
static PyObject *
push_sample (PyObject *module, PyObject *arguments)
{
  g_autoptr (GError) error = NULL;
  GstAppSrc *source;
  GstSample *sample;
  gboolean sent;
  Push push;

  if (!PyArg_ParseTuple (arguments, "O&O&KK", cuv_unwrap_element, &source, cuv_unwrap_sample,
          &sample, &push.time, &push.duration))
    return NULL;

  SourceState *state = state_of (source);
  CUV_WITHOUT_GIL (sent = send_sample (state, source, sample, &push, &error));
  return error ? cuv_raise (error, PyExc_ValueError) : PyBool_FromLong (sent);
}

static PyObject *
push_tensor (PyObject *module, PyObject *arguments)
{
  g_autoptr (GError) error = NULL;
  GstAppSrc *source;
  gboolean sent;
  Push push;

  if (!PyArg_ParseTuple (arguments, "O&O&pKK", cuv_unwrap_element, &source, cuv_unwrap_tensor,
          &push.tensor, &push.on_gpu, &push.time, &push.duration))
    return NULL;

  SourceState *state = state_of (source);
  CUV_WITHOUT_GIL (sent = send_tensor (state, source, &push, &error));
  return sent ? Py_NewRef (Py_None) : cuv_raise (error, PyExc_ValueError);
}

static PyObject *
call_on_gpu (PyObject *module, PyObject *arguments)
{
  g_autoptr (GError) error = NULL;
  GstCudaContext *context;
  PyObject *function;
  int device_id;

  if (!PyArg_ParseTuple (arguments, "iO", &device_id, &function))
    return NULL;
  CUV_WITHOUT_GIL (context = cuv_gpu_context (device_id, &error));
  if (!context || !cuv_cuda_enter (context, &error))
    return cuv_raise (error, cuv_pipeline_error);

  PyObject *result = PyObject_CallNoArgs (function);
  gst_cuda_context_pop (NULL);
  return result;
}

PyMethodDef cuv_push_functions[] = {
  { "push", push_tensor, METH_VARARGS },
  { "push_sample", push_sample, METH_VARARGS },
  { "call_on_gpu", call_on_gpu, METH_VARARGS },
  { 0 },
};
