/* The signals of an element that shows its frames to the application:
 *
 *   void frame (GstElement *tap, GstBuffer *buffer)   is emitted by the streaming thread
 *   void drop (GstElement *tap)                       is an action for a handler of "frame" */
#pragma once

#include "plugin/transform.h"

void cuv_tap_add_signals (GType type);

/* Whether the tap uploads @in. It then shows its output, so that the pixels are on the GPU. */
gboolean cuv_tap_shows_output (const CuvTransform *self, GstBuffer *in);

/* Makes *@buffer writable, and emits "frame". Returns FALSE if a handler has dropped the frame. */
gboolean cuv_tap_show (CuvTransform *self, GstBuffer **buffer);
