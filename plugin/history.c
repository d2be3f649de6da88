#include "plugin/history.h"

#include "plugin/memory/keeping.h"

void
cuv_kept_frames_trim (CuvKeptFrames *kept, int count)
{
  for (int i = count; i < CUV_MAX_HISTORY; i++)
    gst_clear_buffer (&kept->before[i].buffer);
}

gboolean
cuv_kept_frames_advance (CuvKeptFrames *kept, CuvHistory wanted, GstBuffer *buffer, GError **error)
{
  const gboolean stays =
      wanted.before == 0 || (wanted.from_start && kept->before[wanted.before - 1].buffer);

  cuv_kept_frames_trim (kept, wanted.before - !stays);
  for (int i = CUV_MAX_HISTORY - 1; i >= 0; i--)
    kept->before[i] = stays ? (CuvKeptFrame){ kept->before[i].buffer, TRUE } :
                              (CuvKeptFrame){ i > 0 ? kept->before[i - 1].buffer : NULL };
  if (stays)
    return TRUE;

  kept->before[0].buffer = cuv_buffer_make_keepable (gst_buffer_ref (buffer));
  if (!kept->before[0].buffer)
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "could not keep a frame: out of memory");
  return kept->before[0].buffer != NULL;
}
