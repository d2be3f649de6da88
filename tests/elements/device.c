/* The choice of backend, and what the plugin needs in order to load. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <cuda_runtime_api.h>

#define THREE_ELEMENTS \
  "videotestsrc num-buffers=2 ! cudagaussian name=it %s ! cudamorph ! ( cudawarp ! fakesink )"

static void
assert_active (Pipeline *pipeline, const char *backend, int device_id)
{
  g_auto (GValue) value = G_VALUE_INIT;
  int id;

  g_object_get_property (G_OBJECT (child (pipeline, "it")), "active-backend", &value);
  g_object_get (child (pipeline, "it"), "active-device-id", &id, NULL);
  g_assert_cmpstr (
      g_enum_get_value (g_type_class_peek (G_VALUE_TYPE (&value)), g_value_get_enum (&value))
          ->value_nick,
      ==, backend);
  g_assert_cmpint (id, ==, device_id);
}

static void
variable_replaces_auto (void)
{
  const char *backend = g_getenv ("GST_CUDAVISION_BACKEND");
  g_autoptr (Pipeline) automatic = pipeline_new (THREE_ELEMENTS, ""),
                       forced = pipeline_new (THREE_ELEMENTS, "backend=cpu");

  pipeline_run (automatic);
  assert_active (automatic, backend, g_str_equal (backend, "cuda") ? 0 : -1);
  pipeline_run (forced);
  assert_active (forced, "cpu", -1);
}

static void
bad_variable_is_an_error (void)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (THREE_ELEMENTS, "");

  g_setenv ("GST_CUDAVISION_BACKEND", "gpu", TRUE);
  pipeline_assert_fails (pipeline, "*GST_CUDAVISION_BACKEND: expected auto, cuda or cpu*");
}

static void
without_a_gpu (void)
{
  if (!g_test_subprocess ()) {
    g_setenv ("CUDA_VISIBLE_DEVICES", "-1", TRUE);
    g_setenv ("GST_REGISTRY_UPDATE", "no", TRUE);
    g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
    g_unsetenv ("CUDA_VISIBLE_DEVICES");
    g_test_trap_assert_passed ();
    return;
  }

  g_unsetenv ("GST_CUDAVISION_BACKEND");
  g_autoptr (Pipeline) automatic = pipeline_new (THREE_ELEMENTS, ""),
                       demanding = pipeline_new (THREE_ELEMENTS, "backend=cuda");
  gst_element_set_state (automatic, GST_STATE_PAUSED);
  assert_message (
      automatic, GST_MESSAGE_WARNING, "Running on the CPU, as there is no usable GPU: ??*");
  assert_no_message (automatic);
  pipeline_run (automatic);
  assert_active (automatic, "cpu", -1);
  pipeline_assert_fails (
      demanding, "cudagaussian: the backend is cuda, but there is no usable GPU: ??*");
}

static void
unknown_device_is_an_error (void)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (THREE_ELEMENTS, "cuda-device-id=99");

  pipeline_assert_fails (
      pipeline, "cudagaussian: property \"cuda-device-id\": there is no GPU 99*");
}

static void
needs_no_toolkit (void)
{
  g_autoptr (GstPlugin) plugin = gst_registry_find_plugin (gst_registry_get (), "cudavision");
  const char *argv[] = { "ldd", gst_plugin_get_filename (plugin), NULL };
  g_autofree char *libraries = NULL;

  g_assert_true (g_spawn_sync (
      NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &libraries, NULL, NULL, NULL));
  g_assert_nonnull (strstr (libraries, "libgstcuda"));
  g_assert_false (g_regex_match_simple (
      "^\\s*lib(cuda|cublas|npp|nvrtc|nvJit)", libraries, G_REGEX_MULTILINE, 0));
}

static void
short_names_have_one_owner (void)
{
  g_autoptr (GstPluginFeature) upload =
      gst_registry_lookup_feature (gst_registry_get (), "cudaupload");
  g_autoptr (GstPluginFeature) download =
      gst_registry_lookup_feature (gst_registry_get (), "cudadownload");
  g_autoptr (GstPluginFeature) decoder =
      gst_registry_lookup_feature (gst_registry_get (), "nvh264dec");

  g_assert_cmpstr (
      gst_plugin_feature_get_plugin_name (upload), ==, decoder ? "nvcodec" : "cudavision");
  g_assert_cmpstr (
      gst_plugin_feature_get_plugin_name (download), ==, decoder ? "nvcodec" : "cudavision");
}

typedef struct {
  gsize gpu_bytes, descriptors, pinned_bytes;
} Usage;

static Usage
measure_usage (void)
{
  g_autoptr (GDir) descriptors = g_dir_open ("/proc/self/fd", 0, NULL);
  g_autofree char *status = NULL;
  size_t available = 0, total = 0;
  Usage usage = { 0 };

  while (g_dir_read_name (descriptors))
    usage.descriptors++;
  if (backend_is_cuda ())
    g_assert_cmpint (cudaMemGetInfo (&available, &total), ==, cudaSuccess);
  usage.gpu_bytes = total - available;

  /* The driver pins shared mappings. */
  g_assert_true (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  const char *shared = strstr (status, "RssShmem:");
  usage.pinned_bytes =
      shared ? 1024 * g_ascii_strtoull (shared + strlen ("RssShmem:"), NULL, 10) : 0;
  return usage;
}

static void
cycles_leave_nothing_behind (void)
{
  enum { WARM_UP = 10, CYCLES = 200, DRIVER_CACHE = 4 << 20 };
  Usage before = { 0 };

  for (int i = -WARM_UP; i < CYCLES; i++) {
    if (i == 0)
      before = measure_usage ();

    g_autoptr (Pipeline) pipeline = pipeline_new (
        "videotestsrc num-buffers=2 ! video/x-raw,format=NV12,width=%d,height=%d ! cudacvtcolor "
        "format=RGBA ! cudagaussian ! cudamorph kernel-size=5 ! cudawarp angle=3 ! fakesink",
        300 - ABS (i), 130 + i % 7);
    pipeline_run (pipeline);
  }

  const Usage after = measure_usage ();
  g_assert_cmpuint (after.descriptors, <=, before.descriptors);
  g_assert_cmpuint (after.gpu_bytes, <=, before.gpu_bytes + DRIVER_CACHE);
  g_assert_cmpuint (after.pinned_bytes, <=, before.pinned_bytes + DRIVER_CACHE);
}

void
add_device_tests (void)
{
  add_on_both ("device/variable-replaces-auto", variable_replaces_auto);
  add_on_both ("whole-card/cycles-leave-nothing-behind", cycles_leave_nothing_behind);
  add_on_gpu ("device/unknown-device-is-an-error", unknown_device_is_an_error);
  g_test_add_func ("/device/bad-variable-is-an-error", bad_variable_is_an_error);
  g_test_add_func ("/device/without-a-gpu", without_a_gpu);
  g_test_add_func ("/device/needs-no-toolkit", needs_no_toolkit);
  g_test_add_func ("/device/short-names-have-one-owner", short_names_have_one_owner);
}
