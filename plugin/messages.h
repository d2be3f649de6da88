/* Errors and warnings on the bus, each a sentence that starts with the element's name. Their
 * debug text has the place in our source, the element's properties and the caps of its pads. */
#pragma once

#include <gst/gst.h>

typedef struct {
  const char *file, *function;
  int line;
} CuvPlace;

#define CUV_HERE ((CuvPlace){ __FILE__, G_STRFUNC, __LINE__ })

/* Frees @error. Returns TRUE, and posts nothing, if there is none. */
#define cuv_post_error(element, error) cuv_post_error_from (CUV_HERE, element, error)
#define cuv_post_warning(element, ...) cuv_post_warning_from (CUV_HERE, element, __VA_ARGS__)

gboolean cuv_post_error_from (CuvPlace place, gpointer element, GError **error);
void cuv_post_warning_from (CuvPlace place, gpointer element, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* How long we may block a stream before a warning says why. */
#define CUV_PATIENCE (5 * G_TIME_SPAN_SECOND)

/* Lets a warning of a lasting trouble through once in ten seconds. @quiet_until starts as 0. */
gboolean cuv_may_warn_again (gint64 *quiet_until);

/* The outermost bin around @element, or itself. */
GstElement *cuv_element_get_top (gpointer element);
