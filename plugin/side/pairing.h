/* The main thread's wait for the side frames that go with its frame. */
#pragma once

#include "plugin/side/sides.h"

/* Fills in @pairs for @buffer. @needed has a bit for each side that is waited for even if it has no
 * pad. The caller releases @pairs, whatever the result. */
GstFlowReturn cuv_sides_pair (
    CuvSides *sides, GstBuffer *buffer, const GstSegment *segment, guint needed, CuvPairs *pairs);
