/* GStreamer's nvcodec plugin also registers `cudaupload` and `cudadownload`. Two owners break a
 * name, and the registry cannot be asked while a plugin loads, so we predict what nvcodec does. */
#pragma once

#include <gst/gst.h>

/* Also tells the registry to ask again when the answer may have changed. */
gboolean cuv_short_names_are_free (GstPlugin *plugin);
