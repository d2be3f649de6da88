/* The life of the side pads, and what the main stream's events mean for them. */
#pragma once

#include "plugin/side/sides.h"

GstPad *cuv_sides_request_pad (CuvSides *sides, GstPadTemplate *template, const char *name);
void cuv_sides_release_pad (CuvSides *sides, GstPad *pad);

/* Whether frames wait for the side of that number, as its pad is or was requested. */
gboolean cuv_sides_expect (CuvSides *sides, int number);

void cuv_sides_configure (CuvSides *sides, const CuvSideSettings *settings);
void cuv_sides_start (CuvSides *sides, CuvEngine *engine);

/* Wakes every thread that waits, and interrupts the engine. The side pads then leave the engine
 * alone. */
void cuv_sides_stop (CuvSides *sides);

/* Tells of an event on `sink`, whose segment is @segment. A flush interrupts the engine. */
void cuv_sides_main_event (CuvSides *sides, GstEvent *event, const GstSegment *segment);

/* Sends a seek to every input. The answer is the main one's. */
gboolean cuv_sides_seek (CuvSides *sides, GstEvent *event);
