/* The overlay composition metas of a buffer, which carry text and subtitles. */
#pragma once

#include <gst/video/video.h>

/* Replaces what @rectangles holds by those of all the metas, in the order of drawing. The buffer
 * keeps them alive. A rectangle that repeats one of an earlier meta is left out, since
 * textoverlay 1.22 copies upstream's rectangles into its own meta and leaves upstream's meta in
 * place. */
void cuv_compositions_read (GstBuffer *buffer, GPtrArray *rectangles);

/* Drops the metas, from a shallow copy if the buffer has any and is not writable. */
void cuv_compositions_drop (GstBuffer **buffer);
