#include "plugin/device_provider.h"
#include "plugin/element_type.h"
#include "plugin/log.h"
#include "plugin/short_names.h"

#define PACKAGE "gst-cudavision"

extern const CuvElement cuv_upload_element, cuv_download_element;

static gboolean
plugin_init (GstPlugin *plugin)
{
  guint major, minor, micro, nano;

  /* libgstcuda changes its signatures from one minor version to the next, under one soname. */
  gst_version (&major, &minor, &micro, &nano);
  if (minor != GST_VERSION_MINOR) {
    g_printerr (PACKAGE
        " was built for GStreamer 1.%d and cannot run under 1.%u. Build it again.\n",
        GST_VERSION_MINOR, minor);
    return FALSE;
  }

  cuv_log_register ();
  for (const CuvElement *const *element = cuv_elements; *element; element++)
    if (!cuv_element_register (plugin, *element, (*element)->name))
      return FALSE;
  if (!cuv_device_provider_register (plugin))
    return FALSE;
  return !cuv_short_names_are_free (plugin) ||
      (cuv_element_register (plugin, &cuv_upload_element, "cudaupload") &&
          cuv_element_register (plugin, &cuv_download_element, "cudadownload"));
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cudavision,
    "OpenCV-style image operations on the GPU", plugin_init, CUV_VERSION, "MIT/X11", PACKAGE,
    PACKAGE)
