/* Reports as the rows of a CSV file. */
#pragma once

#include <gst/gst.h>

typedef struct CuvCsv CuvCsv;

/* Empties a regular file, unless it is the process's own output. Refuses one that is being written
 * by another element. */
CuvCsv *cuv_csv_open (const char *location, GError **error);

/* Adds a row to what is to be written, under a header whenever the fields are not those of the row
 * before. An array takes a column for each item. */
void cuv_csv_add (CuvCsv *csv, const GstStructure *row);

typedef enum { CUV_CSV_WRITTEN, CUV_CSV_BLOCKED, CUV_CSV_FAILED } CuvCsvStatus;

/* Writes what was added. A file gets a whole row or nothing. If a pipe is full, this waits at most
 * @milliseconds for room, and the rest is left for the next call. */
CuvCsvStatus cuv_csv_write (CuvCsv *csv, int milliseconds, GError **error);

/* Frees @csv, whatever the result. */
gboolean cuv_csv_close (CuvCsv *csv, GError **error);
