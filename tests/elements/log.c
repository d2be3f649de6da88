#include "tests/elements/log.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

/* GStreamer leaks its list of functions at each change, since another thread may be walking it. */
static void
replace (GstLogFunction old, GstLogFunction function, gpointer data)
{
#ifdef __SANITIZE_ADDRESS__
  __lsan_disable ();
#endif
  gst_debug_remove_log_function (old);
  gst_debug_add_log_function (function, data, NULL);
#ifdef __SANITIZE_ADDRESS__
  __lsan_enable ();
#endif
}

void
log_divert (GstLogFunction function, gpointer data)
{
  replace (gst_debug_log_default, function, data);
}

void
log_restore (GstLogFunction function)
{
  replace (function, gst_debug_log_default, NULL);
}
