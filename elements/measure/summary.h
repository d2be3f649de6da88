/* The scores of a stream's frames, pooled for its summary. */
#pragma once

#include <gst/gst.h>

/* Percentiles are exact up to so many frames, and then come from an even sample of them. */
enum { CUV_SUMMARY_EXACT_FRAMES = 1 << 20 };

/* Starts out as zeros. */
typedef struct {
  GArray *series;
} CuvSummary;

/* Notes @frame's @score for the field @name, which is a constant string. NaN is left out. */
void cuv_summary_add (
    CuvSummary *summary, const char *name, gboolean lower_is_worse, double score, guint64 frame);

/* For each field so far, adds its means, its worst and its worst percentiles to @message. */
void cuv_summary_write (const CuvSummary *summary, GstStructure *message);

void cuv_summary_clear (CuvSummary *summary);
