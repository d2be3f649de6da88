/* Making one output of the frame at hand: by passing it on, drawing on it, or computing a new one.
 */
#pragma once

#include "plugin/transform.h"

/* Whether the input's memory may go downstream. */
gboolean cuv_output_may_be_input (const CuvTransform *self);

/* Gives @out a new reference to output @index of @count for the frame at hand. With @ending, that
 * frame has been run before, and this is the output that is due at the end. */
GstFlowReturn cuv_output_make (
    CuvTransform *self, int index, int count, gboolean ending, GstBuffer **out);

/* Runs the frame at hand, which gives no output. */
GstFlowReturn cuv_output_skip (CuvTransform *self);

/* Processes the latest @frame with the side frames at hand, though its report has to wait. */
gboolean cuv_output_process_early (CuvTransform *self, CuvKeptFrame *frame, GError **error);
