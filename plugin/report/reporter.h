/* Sends a measure's results out as a buffer meta, a bus message and a row of a CSV file. */
#pragma once

#include "elements/run/operation.h"
#include "plugin/report/csv.h"

typedef struct {
  GstElement *instance;
  const CuvElement *element;
  const CuvExecutor *executor; /* whose interruption ends a wait for a pipe */
  CuvCsv *csv;
  gint64 quiet_until;
  guint64 frames;
  GstClockTime last_posted;
} CuvReporter;

/* Registers the custom meta that is named after @element. */
void cuv_reporter_register (const CuvElement *element);

gboolean cuv_reporter_start (CuvReporter *reporter, GstElement *instance, const CuvElement *element,
    const CuvExecutor *executor, const CuvReportSettings *settings, GError **error);
gboolean cuv_reporter_stop (CuvReporter *reporter, GError **error);
void cuv_reporter_flush (CuvReporter *reporter);

/* Counts a frame, unless it @repeats to give a further output, and returns its number. */
guint64 cuv_reporter_number (CuvReporter *reporter, gboolean repeats);

/* Gives the writable @carrier a meta for the report on @buffer, with the fields that all have. The
 * element adds to that meta's own structure, since GStreamer can only copy into it field by field.
 */
GstCustomMeta *cuv_reporter_begin (const CuvReporter *reporter, guint64 frame, GstBuffer *buffer,
    const GstSegment *segment, GstBuffer *carrier);

/* Sends the report out, or removes it if the element has added nothing. */
gboolean cuv_reporter_send (CuvReporter *reporter, const CuvReportSettings *settings,
    GstBuffer *carrier, GstCustomMeta *meta, GError **error);

void cuv_reporter_summarize (CuvReporter *reporter, CuvOperation *operation);
