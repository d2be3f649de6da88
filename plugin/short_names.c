#include "plugin/short_names.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <gmodule.h>

#define NVCODEC_FILE "libgstnvcodec.so"

enum { REGISTRY_SCAN_DEPTH = 10 };

static const char *
getenv_versioned (const char *name)
{
  g_autofree char *versioned = g_strconcat (name, "_1_0", NULL);
  const char *value = g_getenv (versioned);

  return value ? value : g_getenv (name);
}

/* The folders that the registry scans, parted by colons. */
static char *
plugin_path (void)
{
  const char *extra = getenv_versioned ("GST_PLUGIN_PATH"),
             *system = getenv_versioned ("GST_PLUGIN_SYSTEM_PATH");
  Dl_info core;

  if (system || !dladdr ((void *) gst_init, &core))
    return g_strjoin (":", extra ? extra : "", system, NULL);

  g_autofree char *libdir = g_path_get_dirname (core.dli_fname);
  return g_strdup_printf ("%s:%s/gstreamer-1.0/plugins:%s/gstreamer-1.0", extra ? extra : "",
      g_get_user_data_dir (), libdir);
}

static gboolean
holds_nvcodec (const char *folder, int depth) /* NOLINT(misc-no-recursion) */
{
  g_autoptr (GDir) dir = depth > 0 ? g_dir_open (folder, 0, NULL) : NULL;

  for (const char *name; dir && (name = g_dir_read_name (dir));) {
    g_autofree char *path = g_build_filename (folder, name, NULL);

    if (g_str_equal (name, NVCODEC_FILE) || (name[0] != '.' && holds_nvcodec (path, depth - 1)))
      return TRUE;
  }
  return FALSE;
}

static gboolean
library_loads (const char *name)
{
  GModule *module = g_module_open (name, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);

  if (module)
    g_module_make_resident (module);
  return module != NULL;
}

/* A driver that is too old for our runtime is still good for nvcodec. */
static gboolean
gpu_exists (void)
{
  int count = 0, version = 0;
  const cudaError_t status = cudaGetDeviceCount (&count);

  return count > 0 ||
      (status == cudaErrorInsufficientDriver && cudaDriverGetVersion (&version) == cudaSuccess &&
          version > 0 && g_file_test ("/dev/nvidiactl", G_FILE_TEST_EXISTS));
}

gboolean
cuv_short_names_are_free (GstPlugin *plugin)
{
  g_autofree char *path = plugin_path ();
  g_auto (GStrv) folders = g_strsplit (path, ":", -1);
  gboolean installed = FALSE;

  gst_plugin_add_dependency_simple (plugin,
      "GST_PLUGIN_PATH:GST_PLUGIN_PATH_1_0:GST_PLUGIN_SYSTEM_PATH:GST_PLUGIN_SYSTEM_PATH_1_0", path,
      NVCODEC_FILE, GST_PLUGIN_DEPENDENCY_FLAG_NONE);
  gst_plugin_add_dependency_simple (plugin, "CUDA_VISIBLE_DEVICES:LD_LIBRARY_PATH", "/dev:/etc",
      "nvidiactl,ld.so.cache", GST_PLUGIN_DEPENDENCY_FLAG_NONE);

  for (char **folder = folders; *folder && !installed; folder++)
    installed = holds_nvcodec (*folder, REGISTRY_SCAN_DEPTH);
  return !(installed &&
      (library_loads ("libnvcuvid.so.1") || library_loads ("libnvidia-encode.so.1")) &&
      gpu_exists ());
}
