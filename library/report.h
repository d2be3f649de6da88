/* Finds the reports among a buffer's metas. */
#pragma once

#include <gst/gst.h>

/* Returns the next report on @buffer, or NULL after the last. Set *@state to NULL before the first
 * call. */
const GstStructure *cuv_buffer_iterate_reports (GstBuffer *buffer, gpointer *state);

/* The name of the element that @structure is from, or NULL if it is no report or summary. */
const char *cuv_report_element (const GstStructure *structure);
