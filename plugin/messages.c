#include "plugin/messages.h"

static void
post (GstElement *element, GstMessageType type, GQuark domain, int code, const char *text)
{
  char *sentence =
      g_strdup_printf ("%s: %s.", GST_OBJECT_NAME (gst_element_get_factory (element)), text);

  gst_element_message_full (
      element, type, domain, code, sentence, NULL, __FILE__, GST_FUNCTION, __LINE__);
}

gboolean
cuv_post_error (gpointer element, GError **error)
{
  if (!*error)
    return TRUE;
  post (element, GST_MESSAGE_ERROR, (*error)->domain, (*error)->code, (*error)->message);
  g_clear_error (error);
  return FALSE;
}

void
cuv_post_warning (gpointer element, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  post (element, GST_MESSAGE_WARNING, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, text);
}

gboolean
cuv_may_warn_again (gint64 *quiet_until)
{
  const gint64 now = g_get_monotonic_time ();

  if (now < *quiet_until)
    return FALSE;
  *quiet_until = now + 10 * G_TIME_SPAN_SECOND;
  return TRUE;
}

GstElement *
cuv_element_get_top (gpointer element)
{
  GstObject *top = gst_object_ref (element);

  for (GstObject *parent; (parent = gst_object_get_parent (top)); top = parent)
    gst_object_unref (top);
  return GST_ELEMENT (top);
}
