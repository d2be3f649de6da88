/* What a GstDeviceMonitor lists. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"
#include "tests/support/gpu.h"

#include <cuda_runtime_api.h>

static void
check_device (GstDevice *device, int index)
{
  g_autoptr (GstStructure) properties = gst_device_get_properties (device);
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_device_create_element (device, NULL));
  guint64 total, free_memory;
  int listed, multiprocessors, chosen;
  gboolean atomics, doubles;
  struct cudaDeviceProp card;

  g_assert_cmpint (cudaGetDeviceProperties (&card, index), ==, cudaSuccess);
  g_assert_true (gst_structure_get (properties, "index", G_TYPE_INT, &listed, "multiprocessors",
      G_TYPE_INT, &multiprocessors, "total-memory", G_TYPE_UINT64, &total, "free-memory",
      G_TYPE_UINT64, &free_memory, "atomics", G_TYPE_BOOLEAN, &atomics, "double", G_TYPE_BOOLEAN,
      &doubles, NULL));
  g_object_get (element, "cuda-device-id", &chosen, NULL);

  g_autofree char *capability = g_strdup_printf ("%d.%d", card.major, card.minor);
  g_assert_cmpstr (gst_structure_get_string (properties, "name"), ==, card.name);
  g_assert_cmpstr (gst_structure_get_string (properties, "compute-capability"), ==, capability);
  g_assert_cmpint (listed, ==, index);
  g_assert_cmpint (chosen, ==, index);
  g_assert_cmpint (multiprocessors, ==, card.multiProcessorCount);
  g_assert_cmpuint (total, ==, card.totalGlobalMem);
  g_assert_true (free_memory > 0 && free_memory < total && atomics && doubles);
}

/* With no driver it is empty. */
static void
check_list (void)
{
  g_autoptr (GstDeviceMonitor) monitor = gst_device_monitor_new ();
  int count = 0, index = 0;

  if (gpu_is_present ())
    g_assert_cmpint (cudaGetDeviceCount (&count), ==, cudaSuccess);
  g_assert_cmpuint (gst_device_monitor_add_filter (monitor, "Compute/CUDA", NULL), >, 0);

  g_autolist (GstDevice) devices = gst_device_monitor_get_devices (monitor);
  g_assert_cmpint (g_list_length (devices), ==, count);
  for (GList *link = devices; link; link = link->next)
    check_device (link->data, index++);
}

static void
lists_each_gpu (void)
{
  check_list ();

  g_autoptr (Pipeline) pipeline =
      pipeline_new ("videotestsrc num-buffers=2 ! cudagaussian ! fakesink name=sink");
  g_autoptr (GPtrArray) frames = collect_checksums (pipeline, "sink");
  pipeline_run (pipeline);
  g_assert_cmpuint (frames->len, ==, 2);
  check_list ();
}

void
add_device_provider_tests (void)
{
  add_on_both ("device-provider/lists-each-gpu", lists_each_gpu);
}
