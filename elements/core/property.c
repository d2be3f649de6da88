#include "elements/core/property.h"

gboolean
cuv_bad_property (GError **error, const char *property, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *problem = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, "property \"%s\": %s",
      property, problem);
  return FALSE;
}

gboolean
cuv_check_odd_size (int size, const char *property, GError **error)
{
  return size == 0 || size % 2 ||
      cuv_bad_property (error, property, "expected an odd number, not %d", size);
}
