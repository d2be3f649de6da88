/* Holds caps back until the next frame, with the events that must follow them. By then the side
 * pads have delivered and the stream's tags have come, and nobody has waited in a caps event. */
#pragma once

#include <gst/gst.h>

/* Takes @event and returns TRUE if it is to wait in @held, which caps do if @start. */
gboolean cuv_delay_hold (GQueue *held, GstEvent *event, gboolean start);

/* Drops the events of @type, or with GST_EVENT_UNKNOWN all. */
void cuv_delay_drop (GQueue *held, GstEventType type);
