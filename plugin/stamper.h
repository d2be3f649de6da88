/* Gives times to frames that come as bytes, as from filesrc, by the frame rate of their caps. */
#pragma once

#include "elements/core/format.h"

/* Starts out as zeros. */
typedef struct {
  gboolean active;
  int rate_n, rate_d;
  GstClockTime origin, next; /* the times of the first frame at that rate, and of the one to come */
  guint64 frames;            /* at that rate */
} CuvStamper;

/* Replaces a segment in bytes with one in time. Takes @event, and returns what to send on. */
GstEvent *cuv_stamper_segment (CuvStamper *stamper, GstEvent *event);

/* After a segment in bytes, stamps @buffer at the frame rate of @pad's caps. The buffer must be
 * exactly one frame of @format. */
gboolean cuv_stamper_stamp (
    CuvStamper *stamper, GstBuffer **buffer, GstPad *pad, const CuvFormat *format, GError **error);
