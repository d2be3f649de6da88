#include "plugin/tap.h"

#include "plugin/memory/compat.h"

static void
tap_drop (CuvTransform *self)
{
  g_atomic_int_set (&self->drop_wanted, TRUE);
}

void
cuv_tap_add_signals (GType type)
{
  /* Without the static scope the signal would hold a reference, and so make the buffer read-only.
   */
  g_signal_new ("frame", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
      GST_TYPE_BUFFER | G_SIGNAL_TYPE_STATIC_SCOPE);
  g_signal_new_class_handler ("drop", type, G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
      G_CALLBACK (tap_drop), NULL, NULL, NULL, G_TYPE_NONE, 0);
}

/* Handlers read the sink pad's caps, so an output of another format is not shown. */
gboolean
cuv_tap_shows_output (const CuvTransform *self, GstBuffer *in)
{
  const CuvFormats *formats = &self->control.formats;

  return !self->peer.same_memory && cuv_format_equal (&formats->in, &formats->out) &&
      gst_buffer_n_memory (in) > 0 && !gst_is_cuda_memory (gst_buffer_peek_memory (in, 0));
}

gboolean
cuv_tap_show (CuvTransform *self, GstBuffer **buffer)
{
  *buffer = gst_buffer_make_writable (*buffer);
  g_atomic_int_set (&self->drop_wanted, FALSE);
  g_signal_emit_by_name (self, "frame", *buffer);
  return !g_atomic_int_get (&self->drop_wanted);
}
