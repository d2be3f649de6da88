#pragma once

#include <gst/gst.h>

/* How long before a position @decoder's input must begin, for its codec and frame rate. */
GstClockTime cuv_run_up_of (GstElement *decoder);

/* Makes @demuxer's streams begin that much before the position of @seek, which is about to be sent.
 * Their segments still begin at the position. */
void cuv_plan_run_up (GstElement *demuxer, GstEvent *seek, GstClockTime run_up);
