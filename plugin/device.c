#include "plugin/device.h"

#include "plugin/log.h"
#include "plugin/messages.h"

#include <gmodule.h>
#include <unistd.h>

#define BACKEND_VARIABLE "GST_CUDAVISION_BACKEND"

enum {
  OLDEST_CAPABILITY = 75,
  MAX_DEVICES = 64,
  NEEDED_DRIVER = CUDART_VERSION >= 13000 ? 580 : 525
};

static const GEnumValue backend_values[] = {
  { CUV_BACKEND_AUTO, "The GPU if one is usable, else the CPU", "auto" },
  { CUV_BACKEND_CUDA, "The GPU", "cuda" },
  { CUV_BACKEND_CPU, "The CPU", "cpu" },
  { 0 },
};

GType
cuv_backend_get_type (void)
{
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, g_enum_register_static ("GstCudaVisionBackend", backend_values));
  return type;
}

static gboolean
read_backend_variable (CuvBackend *backend, GError **error)
{
  const char *name = g_getenv (BACKEND_VARIABLE);

  if (!name || !*name)
    return TRUE;
  for (const GEnumValue *value = backend_values; value->value_nick; value++) {
    if (g_ascii_strcasecmp (name, value->value_nick) == 0) {
      *backend = value->value;
      return TRUE;
    }
  }
  g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
      BACKEND_VARIABLE ": expected auto, cuda or cpu, not \"%s\"", name);
  return FALSE;
}

/* Why CUDA found no device. */
static char *
explain (cudaError_t status)
{
  g_autofree char *driver = NULL;
  int version = 0;

  if (cudaDriverGetVersion (&version) != cudaSuccess || version == 0)
    return g_strdup_printf (
        "no NVIDIA driver is installed, and driver %d or later is needed", NEEDED_DRIVER);
  if (status != cudaErrorInsufficientDriver)
    return g_strdup (cudaGetErrorString (status));
  g_file_get_contents ("/sys/module/nvidia/version", &driver, NULL, NULL);
  return g_strdup_printf ("the NVIDIA driver (%s) is for CUDA %d.%d, but this build for CUDA %d "
                          "needs driver %d or later",
      driver ? g_strstrip (driver) : "of unknown version", version / 1000, version % 1000 / 10,
      CUDART_VERSION / 1000, NEEDED_DRIVER);
}

/* Returns why @device cannot run our kernels, or NULL. */
static char *
check_capability (int device)
{
  int major, minor;
  cudaError_t status = cudaDeviceGetAttribute (&major, cudaDevAttrComputeCapabilityMajor, device);

  if (status == cudaSuccess)
    status = cudaDeviceGetAttribute (&minor, cudaDevAttrComputeCapabilityMinor, device);
  if (status != cudaSuccess)
    return g_strdup_printf ("GPU %d does not answer: %s", device, cudaGetErrorString (status));
  if (10 * major + minor < OLDEST_CAPABILITY)
    return g_strdup_printf (
        "GPU %d has compute capability %d.%d, but 7.5 or later is needed", device, major, minor);
  return NULL;
}

/* NULL if there is no driver, or it has no function of that @name. */
static gpointer
driver_function (const char *name)
{
  GModule *driver = g_module_open ("libcuda.so.1", G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  gpointer function = NULL;

  if (driver) {
    g_module_make_resident (driver);
    g_module_symbol (driver, name, &function);
  }
  return function;
}

/* Whether this process was forked from one in which any library had started CUDA. @status is that
 * of counting the GPUs, which the runtime may answer from what it learnt before the fork. */
static gboolean
cuda_was_lost_in_fork (cudaError_t status)
{
  static int first_process;

  if (status != cudaSuccess)
    return status == cudaErrorInitializationError;
  g_atomic_int_compare_and_exchange (&first_process, 0, getpid ());
  if (g_atomic_int_get (&first_process) != getpid ())
    return TRUE;

  CUresult (*init) (unsigned) = driver_function ("cuInit");
  return init && (int) init (0) == cudaErrorInitializationError; /* the driver's number too */
}

/* The context that PyTorch, CuPy and OpenCV use. It is retained through the driver, since the
 * runtime would also make it current in the caller's thread, and for the life of the process, as
 * the runtime does. */
static GstCudaContext *
primary_context (int device)
{
  static GMutex lock;
  static GWeakRef wrappers[MAX_DEVICES];
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GstCudaContext *context = g_weak_ref_get (&wrappers[device]);
  CUresult (*retain) (CUcontext *, CUdevice) = driver_function ("cuDevicePrimaryCtxRetain");
  CUcontext handle;

  if (!context && retain && gst_cuda_load_library () && retain (&handle, device) == CUDA_SUCCESS) {
    context = gst_cuda_context_new_wrapped (handle, device);
    g_weak_ref_set (&wrappers[device], context);
  }
  return context;
}

/* The context that was last given to @element, if it is on the wanted device. */
static GstCudaContext *
given_context (GstElement *element, int device_id)
{
  g_autoptr (GstContext) given = gst_element_get_context (element, GST_CUDA_CONTEXT_TYPE);
  GstCudaContext *context = NULL;

  gst_cuda_handle_set_context (element, given, device_id, &context);
  return context;
}

static gboolean
ask_peer (GstElement *element, GstPad *pad, gpointer device_id)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CUDA_CONTEXT_TYPE);
  GstCudaContext *context = NULL;
  GstContext *answer = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &answer);
  if (!gst_cuda_handle_set_context (element, answer, *(int *) device_id, &context))
    return TRUE;
  gst_element_set_context (element, answer);
  gst_object_unref (context);
  return FALSE;
}

/* As gst_cuda_ensure_element_context(), which would end by creating a context of its own. */
static GstCudaContext *
shared_context (GstElement *element, int device_id)
{
  GstCudaContext *context = given_context (element, device_id);

  if (context)
    return context;
  if (gst_element_foreach_src_pad (element, ask_peer, &device_id))
    gst_element_foreach_sink_pad (element, ask_peer, &device_id);
  context = given_context (element, device_id);
  if (context)
    return context;
  gst_element_post_message (
      element, gst_message_new_need_context (GST_OBJECT (element), GST_CUDA_CONTEXT_TYPE));
  return given_context (element, device_id);
}

/* Returns why there is no usable GPU, or NULL. */
static char *
open_gpu (GstElement *element, int device_id, int count, GstCudaContext **result)
{
  g_autoptr (GstObject) shared = (GstObject *) shared_context (element, device_id);
  int device = shared ? cuv_context_device_id (GST_CUDA_CONTEXT (shared)) : MAX (device_id, 0),
      architecture;
  char *unfit = check_capability (device);

  while (unfit && !shared && device_id < 0 && device + 1 < count) {
    g_free (unfit);
    unfit = check_capability (++device);
  }
  if (unfit)
    return unfit;

  g_autoptr (GstObject) held =
      shared ? gst_object_ref (shared) : (GstObject *) primary_context (device);
  GstCudaContext *context = (GstCudaContext *) held;
  if (!context || !gst_cuda_context_push (context))
    return g_strdup_printf (
        "no CUDA context could be created on GPU %d, which may be out of memory", device);
  const cudaError_t status = cuv_kernel_architecture (&architecture);
  gst_cuda_context_pop (NULL);
  if (status != cudaSuccess)
    return g_strdup_printf (
        "the kernels do not load on GPU %d: %s", device, cudaGetErrorString (status));

  if (!shared) {
    GstContext *announced = gst_context_new_cuda_context (context);

    gst_element_set_context (element, announced);
    gst_element_post_message (
        element, gst_message_new_have_context (GST_OBJECT (element), announced));
  }
  *result = gst_object_ref (context);
  return NULL;
}

static void
warn_once (GstElement *element, const char *cause)
{
  g_autoptr (GstElement) top = cuv_element_get_top (element);

  if (g_object_replace_data (G_OBJECT (top), "cudavision-warned", NULL, top, NULL, NULL))
    GST_ELEMENT_WARNING (element, RESOURCE, NOT_FOUND,
        ("Running on the CPU, as there is no usable GPU: %s.", cause), (NULL));
}

/* @context is left NULL for the CPU. */
static gboolean
open_device (GstElement *element, CuvBackend backend, int device_id, GstCudaContext **context,
    GError **error)
{
  const gboolean by_property = backend != CUV_BACKEND_AUTO;
  int count = 0;

  *context = NULL;
  if (backend == CUV_BACKEND_AUTO && !read_backend_variable (&backend, error))
    return FALSE;

  const char *reason = by_property ? "the property \"backend\" says so" :
      backend == CUV_BACKEND_AUTO  ? "a GPU is usable" :
                                     BACKEND_VARIABLE " says so";
  if (backend == CUV_BACKEND_CPU) {
    GST_INFO_OBJECT (element, "backend cpu, as %s", reason);
    return TRUE;
  }

  const cudaError_t status = cudaGetDeviceCount (&count);
  if (cuda_was_lost_in_fork (status)) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "CUDA cannot be initialized, as happens in a process that was forked after CUDA had "
        "started; start the process with \"spawn\" instead of \"fork\", or set backend=cpu");
    return FALSE;
  }
  count = MIN (count, MAX_DEVICES);
  if (status == cudaSuccess && device_id >= count) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "property \"cuda-device-id\": there is no GPU %d; expected -1 to %d", device_id, count - 1);
    return FALSE;
  }

  g_autofree char *cause =
      status == cudaSuccess ? open_gpu (element, device_id, count, context) : explain (status);
  if (cause && backend == CUV_BACKEND_CUDA) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "the backend is cuda, but there is no usable GPU: %s", cause);
    return FALSE;
  }
  if (cause) {
    GST_INFO_OBJECT (element, "backend cpu, as %s", cause);
    warn_once (element, cause);
  } else {
    GST_INFO_OBJECT (element, "backend cuda on GPU %d in context %p, as %s",
        cuv_context_device_id (*context), gst_cuda_context_get_handle (*context), reason);
  }
  return TRUE;
}

/* Takes @context. */
static void
set_active (CuvDevice *device, GstElement *element, CuvBackend backend, GstCudaContext *context)
{
  const int id = cuv_context_device_id (context);

  GST_OBJECT_LOCK (element);
  GstCudaContext *old = device->context;
  device->context = context;
  device->active_backend = backend;
  device->active_id = id;
  GST_OBJECT_UNLOCK (element);
  gst_clear_object (&old);
}

void
cuv_device_close (CuvDevice *device, GstElement *element)
{
  set_active (device, element, CUV_BACKEND_AUTO, NULL);
}

/* This first happens on the way to READY, ahead of any decoder upstream, which then adopts our
 * context. */
gboolean
cuv_device_update (CuvDevice *device, GstElement *element)
{
  GError *error = NULL;
  GstCudaContext *context;

  GST_OBJECT_LOCK (element);
  const CuvDevice wanted = *device;
  device->changed = FALSE;
  GST_OBJECT_UNLOCK (element);

  if (!wanted.changed && wanted.active_backend != CUV_BACKEND_AUTO)
    return TRUE;
  if (open_device (element, wanted.backend, wanted.id, &context, &error)) {
    set_active (device, element, context ? CUV_BACKEND_CUDA : CUV_BACKEND_CPU, context);
    return TRUE;
  }
  cuv_device_close (device, element);
  return cuv_post_error (element, &error);
}
