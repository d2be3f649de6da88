#include "plugin/history.h"

#include "plugin/memory/keeping.h"

/* Takes @buffer. */
static GstBuffer *
keep (GstBuffer *buffer, GError **error)
{
  GstBuffer *kept = cuv_buffer_make_keepable (buffer);

  if (!kept)
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "could not keep a frame: out of memory");
  return kept;
}

gboolean
cuv_kept_frames_add (CuvKeptFrames *kept, GstBuffer *buffer, gboolean waits, GError **error)
{
  buffer = waits ? keep (buffer, error) : buffer;
  if (buffer)
    kept->ahead[kept->n_ahead++] = (CuvKeptFrame){ buffer };
  return buffer != NULL;
}

void
cuv_kept_frames_trim (CuvKeptFrames *kept, int count)
{
  for (int i = count; i < CUV_MAX_HISTORY; i++)
    gst_clear_buffer (&kept->before[i].buffer);
}

void
cuv_kept_frames_repeat (CuvKeptFrames *kept)
{
  for (int i = 0; i < CUV_MAX_HISTORY; i++)
    kept->before[i].unmoved = TRUE;
  for (int i = 0; i < kept->n_ahead; i++)
    kept->ahead[i].unmoved = TRUE;
  kept->outputs_made++;
}

static GstBuffer *
take_frame_at_hand (CuvKeptFrames *kept)
{
  GstBuffer *buffer = kept->ahead[0].buffer;

  for (int i = 0; i < kept->n_ahead; i++) {
    kept->ahead[i] = i + 1 < kept->n_ahead ? kept->ahead[i + 1] : (CuvKeptFrame){ 0 };
    kept->ahead[i].unmoved = FALSE;
  }
  kept->n_ahead--;
  kept->outputs_made = 0;
  return buffer;
}

void
cuv_kept_frames_skip (CuvKeptFrames *kept)
{
  gst_buffer_unref (take_frame_at_hand (kept));
}

gboolean
cuv_kept_frames_advance (CuvKeptFrames *kept, CuvHistory wanted, GError **error)
{
  /* Either no earlier frames are wanted, or the stream's first ones, which are all here. */
  if (wanted.before == 0 || (wanted.from_start && kept->before[wanted.before - 1].buffer)) {
    cuv_kept_frames_trim (kept, wanted.before);
    for (int i = 0; i < CUV_MAX_HISTORY; i++)
      kept->before[i].unmoved = TRUE;
    cuv_kept_frames_skip (kept);
    return TRUE;
  }

  cuv_kept_frames_trim (kept, wanted.before - 1);
  for (int i = CUV_MAX_HISTORY - 1; i > 0; i--)
    kept->before[i] = (CuvKeptFrame){ kept->before[i - 1].buffer };
  kept->before[0] = (CuvKeptFrame){ keep (take_frame_at_hand (kept), error) };
  return kept->before[0].buffer != NULL;
}

void
cuv_kept_frames_clear (CuvKeptFrames *kept)
{
  cuv_kept_frames_trim (kept, 0);
  while (kept->n_ahead > 0)
    cuv_kept_frames_skip (kept);
}
