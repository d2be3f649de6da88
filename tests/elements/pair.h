/* An element whose main and side inputs are fed frame by frame. */
#pragma once

#include "tests/elements/bed.h"

#define DOT "video/x-raw,format=GRAY8,width=4,height=1"
#define MS GST_MSECOND
#define NONE GST_CLOCK_TIME_NONE

/* cudastats counts the selected pixels, and so tells which mask a frame got. */
typedef struct {
  Bed *main;
  GstHarness *side;
} Pair;

Pair pair_new (const char *chain, const char *pad, gboolean live);
void pair_clear (Pair *pair);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pair, pair_clear)

/* A frame with @ones pixels of 1, and the rest 0. */
GstBuffer *frame_at (GstClockTime time, GstClockTime duration, int ones);
void push_side (Pair *pair, GstClockTime time, GstClockTime duration, int ones);

/* A field of the next frame's report, or -1 if it has none. A wait for a side would hang here. */
int next_report (Pair *pair, GstClockTime time, GstClockTime duration);
