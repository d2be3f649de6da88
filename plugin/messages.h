/* Errors and warnings on the bus, each a sentence that starts with the element's name. */
#pragma once

#include <gst/gst.h>

/* Frees @error. Returns TRUE, and posts nothing, if there is none. */
gboolean cuv_post_error (gpointer element, GError **error);

void cuv_post_warning (gpointer element, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* How long we may block a stream before a warning says why. */
#define CUV_PATIENCE (5 * G_TIME_SPAN_SECOND)

/* Lets a warning of a lasting trouble through once in ten seconds. @quiet_until starts as 0. */
gboolean cuv_may_warn_again (gint64 *quiet_until);

/* The outermost bin around @element, or itself. */
GstElement *cuv_element_get_top (gpointer element);
