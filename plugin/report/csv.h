/* Reports as the rows of a CSV file. */
#pragma once

#include <gst/gst.h>

typedef struct CuvCsv CuvCsv;

/* Empties the file. */
CuvCsv *cuv_csv_open (const char *location, GError **error);

/* Adds a whole row or nothing, with no buffering, under a header whenever the fields are not those
 * of the row before. An array takes a column for each item. */
gboolean cuv_csv_write (CuvCsv *csv, const GstStructure *row, GError **error);

/* Frees @csv, whatever the result. */
gboolean cuv_csv_close (CuvCsv *csv, GError **error);
