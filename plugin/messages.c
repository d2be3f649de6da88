#include "plugin/messages.h"

enum { LONGEST_VALUE = 80 };

static gboolean
describe_pad (GstElement *element, GstPad *pad, gpointer detail)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autofree char *text = caps ? gst_caps_to_string (caps) : g_strdup ("no caps yet");

  g_string_append_printf (detail, "\n%s: %s", GST_PAD_NAME (pad), text);
  return TRUE;
}

/* The properties that are not at their defaults, and the caps of each pad. */
static char *
describe (GstElement *element)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);
  GString *detail = g_string_new ("properties:");

  for (guint i = 0; i < count; i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    if (specs[i]->owner_type == GST_TYPE_OBJECT)
      continue;
    g_object_get_property (G_OBJECT (element), specs[i]->name, &value);
    if (g_param_value_defaults (specs[i], &value))
      continue;

    g_autofree char *text = gst_value_serialize (&value);
    g_string_append_printf (detail, " %s=%.*s", specs[i]->name, LONGEST_VALUE, text);
  }
  gst_element_foreach_pad (element, describe_pad, detail);
  return g_string_free (detail, FALSE);
}

static void
post (GstElement *element, GstMessageType type, const GError *problem, CuvPlace place)
{
  char *sentence = g_strdup_printf (
      "%s: %s.", GST_OBJECT_NAME (gst_element_get_factory (element)), problem->message);

  gst_element_message_full (element, type, problem->domain, problem->code, sentence,
      describe (element), place.file, place.function, place.line);
}

gboolean
cuv_post_error_from (CuvPlace place, gpointer element, GError **error)
{
  if (!*error)
    return TRUE;
  post (element, GST_MESSAGE_ERROR, *error, place);
  g_clear_error (error);
  return FALSE;
}

void
cuv_post_warning_from (CuvPlace place, gpointer element, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autoptr (GError) problem =
      g_error_new_valist (GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, format, arguments);
  va_end (arguments);
  post (element, GST_MESSAGE_WARNING, problem, place);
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
