/* Reading GStreamer's log in a test. */
#pragma once

#include <gst/gst.h>

/* Sends all lines to @function instead of the terminal, until log_restore() is given the same. */
void log_divert (GstLogFunction function, gpointer data);
void log_restore (GstLogFunction function);
