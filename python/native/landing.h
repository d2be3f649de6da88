#pragma once

#include <gst/gst.h>

typedef struct {
  GstClockTime timestamp, duration, position;
} CuvFrameTimes;

/* The times of a frame. Those of a frame that a seek has landed within are the whole frame's. */
CuvFrameTimes cuv_frame_times (GstBuffer *buffer, const GstSegment *segment);

/* Makes @decoder give the right first frame after each flush, and note when that frame begins. */
void cuv_watch_landings (GstElement *decoder);
