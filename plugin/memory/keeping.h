/* Holding on to a frame without starving the element that made it. */
#pragma once

#include <gst/gst.h>

/* Takes @buffer, and returns one that can be held for long, or NULL for want of memory. That is a
 * copy if its owner has only so many, as a camera or a hardware decoder has. */
GstBuffer *cuv_buffer_make_keepable (GstBuffer *buffer);
