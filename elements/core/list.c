#include "elements/core/list.h"

#include "elements/core/property.h"

#include <math.h>
#include <string.h>

#define OPENERS "[({<"
#define CLOSERS "])}>"
#define ROW_ENDS ";\r\n"
#define SEPARATORS " \t," ROW_ENDS OPENERS CLOSERS

enum { MAX_MEBIBYTES = 16 }; /* a table of 65536 rows and 16 columns has 6 */

static gboolean
parse_number (const char *text, gsize length, double *value, const char *property, GError **error)
{
  char *end;

  *value = g_ascii_strtod (text, &end);
  if (end > text && *end == '/')
    *value /= g_ascii_strtod (end + 1, &end);
  if (end == text + length && isfinite (*value))
    return TRUE;

  g_autofree char *word = cuv_excerpt (text, length);
  return cuv_bad_property (error, property, "expected a finite number, not \"%s\"", word);
}

/* The length of the type that GStreamer writes before a number, as in "(double)0.5", or 0. */
static gsize
measure_type (const char *text)
{
  static const char *const types[] = { "(int)", "(uint)", "(float)", "(double)", "(fraction)",
    "(gint)", "(guint)", "(gint64)", "(guint64)", "(gfloat)", "(gdouble)" };

  for (gsize i = 0; *text == '(' && i < G_N_ELEMENTS (types); i++)
    if (strncmp (text, types[i], strlen (types[i])) == 0)
      return strlen (types[i]);
  return 0;
}

static gboolean
end_row (CuvList *list, int count, const char *property, GError **error)
{
  const int length = count - list->count;

  if (length == 0)
    return TRUE;
  if (list->rows > 0 && length != list->columns)
    return cuv_bad_property (error, property,
        "expected %d numbers in row %d, as in the first, not %d", list->columns, list->rows + 1,
        length);
  *list = (CuvList){ list->rows + 1, length, count };
  return TRUE;
}

gboolean
cuv_list_parse (CuvList *list, const char *text, const char *property, GError **error)
{
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (double));
  gboolean after_comma = FALSE;
  int nesting = 0;

  *list = (CuvList){ 0 };
  if (text && strlen (text) > MAX_MEBIBYTES << 20)
    return cuv_bad_property (
        error, property, "it is too long; expected at most %d MiB", MAX_MEBIBYTES);

  for (const char *at = text ? text : ""; *at;) {
    const gsize length = strcspn (at, SEPARATORS), type_length = measure_type (at);
    double value;

    if (type_length > 0) {
      at += type_length;
      continue;
    }
    if (length > 0) {
      if (!parse_number (at, length, &value, property, error))
        return FALSE;
      g_array_append_val (values, value);
    } else if (*at == ',' && after_comma) {
      return cuv_bad_property (error, property, "expected a number between two commas");
    } else if (strchr (OPENERS, *at)) {
      nesting++;
    } else if (strchr (ROW_ENDS, *at) || (strchr (CLOSERS, *at) && --nesting > 0)) {
      if (!end_row (list, (int) values->len, property, error))
        return FALSE;
    }
    after_comma = *at == ',' || (after_comma && g_ascii_isspace (*at));
    at += MAX (length, 1);
  }
  if (!end_row (list, (int) values->len, property, error))
    return FALSE;

  list->values = g_array_steal (values, NULL);
  list->serial = cuv_serial_new ();
  return TRUE;
}

void
cuv_list_clear (CuvList *list)
{
  g_free (list->values);
  *list = (CuvList){ 0 };
}

gboolean
cuv_list_has_shape (const CuvList *list, int rows, int columns)
{
  return list->count == rows * columns && (list->rows == rows || list->rows == 1);
}

gboolean
cuv_list_check_channels (const CuvList *list, int channels, const char *property, GError **error)
{
  if (list->count <= 1 || list->count == channels)
    return TRUE;
  return cuv_bad_property (error, property,
      "expected one value, or one for each of the input's %d channels, not %d", channels,
      list->count);
}

double
cuv_list_for_channel (const CuvList *list, int channel, double fallback)
{
  return list->count == 0 ? fallback : list->values[list->count == 1 ? 0 : channel];
}
