/* Rows of numbers, as people type them into string properties. */
#pragma once

#include <glib.h>

typedef struct {
  int rows, columns, count; /* all 0 when empty */
  double *values;
  gsize serial; /* see cuv_serial_new() */
} CuvList;

/* Commas or spaces part finite numbers, which may be fractions such as 1/9. A semicolon, a new line
 * or an inner closing bracket ends a row, and all rows have one length. GStreamer's arrays, such as
 * "< (int)1, (int)2 >", are lists too. @text may be NULL. Errors name @property. */
gboolean cuv_list_parse (CuvList *list, const char *text, const char *property, GError **error);

void cuv_list_clear (CuvList *list);

/* Whether @list is @rows × @columns, or as many numbers in one row. */
gboolean cuv_list_has_shape (const CuvList *list, int rows, int columns);

/* Checks that @list is empty, or has one value for all channels, or one for each. */
gboolean cuv_list_check_channels (
    const CuvList *list, int channels, const char *property, GError **error);

/* The value for @channel in such a list, or @fallback if it is empty. */
double cuv_list_for_channel (const CuvList *list, int channel, double fallback);
