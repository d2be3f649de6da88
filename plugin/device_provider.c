#include "plugin/device_provider.h"

#include "plugin/memory/compat.h"
#include "plugin/negotiation/caps.h"

#include <cuda_runtime_api.h>

#define DEVICE_CLASS "Compute/CUDA"

/* The compute capabilities from which OpenCV reports these features. */
enum { FIRST_WITH_ATOMICS = 12, FIRST_WITH_DOUBLE = 13 };

typedef struct {
  GstDevice parent;
  int index;
} GstCudaVisionDevice;

typedef GstDeviceClass GstCudaVisionDeviceClass;

GType gst_cuda_vision_device_get_type (void);
G_DEFINE_TYPE (GstCudaVisionDevice, gst_cuda_vision_device, GST_TYPE_DEVICE)

/* The elements after it share its context, and so its GPU. */
static GstElement *
device_create_element (GstDevice *device, const char *name)
{
  GstElement *element = gst_element_factory_make ("cudavisionupload", name);

  if (element)
    g_object_set (element, "cuda-device-id", ((GstCudaVisionDevice *) device)->index, NULL);
  return element;
}

static void
gst_cuda_vision_device_class_init (GstCudaVisionDeviceClass *klass)
{
  klass->create_element = device_create_element;
}

static void
gst_cuda_vision_device_init (GstCudaVisionDevice *self)
{
}

/* Only a CUDA context can tell the free memory. One of our own leaves nothing behind on a GPU that
 * is never used. */
static gboolean
query_free_memory (int index, size_t *bytes)
{
  g_autoptr (GstObject) context =
      gst_cuda_load_library () ? (GstObject *) gst_cuda_context_new (index) : NULL;
  size_t total;

  if (!context || !gst_cuda_context_push (GST_CUDA_CONTEXT (context)))
    return FALSE;

  const cudaError_t status = cudaMemGetInfo (bytes, &total);
  gst_cuda_context_pop (NULL);
  return status == cudaSuccess;
}

static GstDevice *
device_new (int index, const struct cudaDeviceProp *card)
{
  const int capability = 10 * card->major + card->minor;
  g_autofree char *version = g_strdup_printf ("%d.%d", card->major, card->minor);
  g_autoptr (GstCaps) caps = gst_caps_from_string (CUV_VIDEO_CAPS_NAME "; " CUV_MATRIX_CAPS_NAME);
  /* clang-format off */
  g_autoptr (GstStructure) properties = gst_structure_new ("cudavision-device",
      "index", G_TYPE_INT, index,
      "name", G_TYPE_STRING, card->name,
      "compute-capability", G_TYPE_STRING, version,
      "multiprocessors", G_TYPE_INT, card->multiProcessorCount,
      "total-memory", G_TYPE_UINT64, (guint64) card->totalGlobalMem,
      "atomics", G_TYPE_BOOLEAN, capability >= FIRST_WITH_ATOMICS,
      "double", G_TYPE_BOOLEAN, capability >= FIRST_WITH_DOUBLE, NULL);
  /* clang-format on */
  size_t free_memory;

  if (query_free_memory (index, &free_memory))
    gst_structure_set (properties, "free-memory", G_TYPE_UINT64, (guint64) free_memory, NULL);
  gst_caps_set_features_simple (
      caps, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));

  GstCudaVisionDevice *device = g_object_new (gst_cuda_vision_device_get_type (), "display-name",
      card->name, "device-class", DEVICE_CLASS, "caps", caps, "properties", properties, NULL);
  device->index = index;
  return GST_DEVICE (device);
}

typedef GstDeviceProvider GstCudaVisionDeviceProvider;
typedef GstDeviceProviderClass GstCudaVisionDeviceProviderClass;

GType gst_cuda_vision_device_provider_get_type (void);
G_DEFINE_TYPE (
    GstCudaVisionDeviceProvider, gst_cuda_vision_device_provider, GST_TYPE_DEVICE_PROVIDER)

static GList *
provider_probe (GstDeviceProvider *provider)
{
  GList *devices = NULL;
  struct cudaDeviceProp card;
  int count = 0;

  if (cudaGetDeviceCount (&count) != cudaSuccess)
    return NULL;
  for (int index = 0; index < count; index++)
    if (cudaGetDeviceProperties (&card, index) == cudaSuccess)
      devices = g_list_append (devices, device_new (index, &card));
  return devices;
}

static void
gst_cuda_vision_device_provider_class_init (GstCudaVisionDeviceProviderClass *klass)
{
  klass->probe = provider_probe;
  gst_device_provider_class_set_static_metadata (klass, "CUDA device provider", DEVICE_CLASS,
      "Lists NVIDIA GPUs, with their capabilities and memory", "The gst-cudavision authors");
}

static void
gst_cuda_vision_device_provider_init (GstCudaVisionDeviceProvider *self)
{
}

/* A monitor ignores providers with no rank. */
gboolean
cuv_device_provider_register (GstPlugin *plugin)
{
  return gst_device_provider_register (plugin, "cudavisiondeviceprovider", GST_RANK_MARGINAL,
      gst_cuda_vision_device_provider_get_type ());
}
