/* Lists the GPUs for GstDeviceMonitor, as devices of the class Compute/CUDA. */
#pragma once

#include <gst/gst.h>

gboolean cuv_device_provider_register (GstPlugin *plugin);
