#include "elements/core/warnings.h"

void
cuv_warn_once (CuvWarnings *warnings, const char *format, ...)
{
  va_list arguments;

  if (g_slist_find (warnings->given, format))
    return;
  warnings->given = g_slist_prepend (warnings->given, (gpointer) format);
  va_start (arguments, format);
  g_queue_push_tail (&warnings->pending, g_strdup_vprintf (format, arguments));
  va_end (arguments);
}

char *
cuv_warnings_take (CuvWarnings *warnings)
{
  return g_queue_pop_head (&warnings->pending);
}

void
cuv_warnings_clear (CuvWarnings *warnings)
{
  g_clear_pointer (&warnings->given, g_slist_free);
  g_queue_clear_full (&warnings->pending, g_free);
}
