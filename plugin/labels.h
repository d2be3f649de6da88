/* The flags and times of a buffer that say how its fields are to be shown. */
#pragma once

#include "elements/run/formats.h"

/* The field of @buffer that comes first in time, or CUV_WHOLE_FRAME if it is progressive. */
CuvField cuv_buffer_first_field (GstBuffer *buffer, const CuvFormat *format);

/* Whether the second field of @buffer is absent, so that its rows hold anything. */
gboolean cuv_buffer_has_one_field (GstBuffer *buffer, const CuvFormat *format);

/* For how many fields' time @buffer is shown: 1, 2, or 3 if its first field is repeated. */
int cuv_buffer_count_fields (GstBuffer *buffer, const CuvFormat *format);

/* Makes the flags of @out, which were copied from its input, true of it. */
void cuv_buffer_relabel_fields (GstBuffer *out, CuvField first_in, const CuvFormats *formats);

/* Gives @out, whose times were copied from its input, share @index of @count of that frame's time.
 * @duration is the frame's, where the buffer states none. */
void cuv_buffer_share_time (GstBuffer *out, int index, int count, GstClockTime duration);
