#include "plugin/log.h"

#ifdef CUV_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

GST_DEBUG_CATEGORY (cuv_debug);

void
cuv_log_register (void)
{
  GST_DEBUG_CATEGORY_INIT (cuv_debug, "cudavision", 0, "OpenCV-style image operations on the GPU");
}

static void
log_note (void *listener, CuvNote note, const char *what)
{
  static const char *const kinds[] = {
    [CUV_NOTE_LAUNCH] = "launch",
    [CUV_NOTE_GENERIC_KERNEL] = "generic kernel",
    [CUV_NOTE_STAGING_COPY] = "staging copy",
    [CUV_NOTE_TRANSFER] = "transfer",
    [CUV_NOTE_HOST_WAIT] = "host wait",
  };
  CuvLog *log = listener;

  if (gst_debug_category_get_threshold (cuv_debug) < GST_LEVEL_INFO)
    return;
  if (note == CUV_NOTE_LAUNCH || g_slist_find (log->told, what)) {
    GST_LOG_OBJECT (log->element, "%s: %s", kinds[note], what);
  } else {
    GST_INFO_OBJECT (log->element, "slow path, %s: %s", kinds[note], what);
    log->told = g_slist_prepend (log->told, (gpointer) what);
  }
}

void
cuv_log_listen_to (CuvLog *log, CuvExecutor *executor)
{
  executor->listen = log_note;
  executor->listener = log;
}

void
cuv_log_forget (CuvLog *log)
{
  g_clear_pointer (&log->told, g_slist_free);
}

void
cuv_log_begin_range (GstElement *element)
{
#ifdef CUV_HAVE_NVTX
  nvtxRangePushA (GST_ELEMENT_NAME (element));
#endif
}

void
cuv_log_end_range (void)
{
#ifdef CUV_HAVE_NVTX
  nvtxRangePop ();
#endif
}
