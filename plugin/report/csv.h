/* Reports as the rows of a CSV file. */
#pragma once

#include <gst/gst.h>

typedef struct CuvCsv CuvCsv;

typedef enum {
  CUV_CSV_ARRAYS_ACROSS, /* each item of an array takes a column */
  /* Each array takes a column, and a report takes a row for each item, which repeats its other
   * fields. With no items it takes one row, in which those columns are empty. */
  CUV_CSV_ARRAYS_DOWN,
} CuvCsvArrays;

/* Empties a regular file, unless it is the process's own output. Refuses one that is being written
 * by another element. */
CuvCsv *cuv_csv_open (const char *location, CuvCsvArrays arrays, GError **error);

/* Adds @report to what is to be written, under a header if its columns are not those of the report
 * before. */
void cuv_csv_add (CuvCsv *csv, const GstStructure *report);

typedef enum { CUV_CSV_WRITTEN, CUV_CSV_BLOCKED, CUV_CSV_FAILED } CuvCsvStatus;

/* Writes what was added. A file gets a whole report or nothing. If a pipe is full, this waits at
 * most @milliseconds for room, and the rest is left for the next call. */
CuvCsvStatus cuv_csv_write (CuvCsv *csv, int milliseconds, GError **error);

/* Frees @csv, whatever the result. */
gboolean cuv_csv_close (CuvCsv *csv, GError **error);
