/* Drawing the rectangles of a frame's overlay compositions. */
#pragma once

#include "elements/core/element.h"

/* The pixels of the last frame's rectangles, where the executor computes. Starts out as zeros. */
typedef struct {
  GArray *kept;
} CuvOverlayRectangles;

/* Blends the work's rectangles onto its output, or sets its error and returns FALSE. */
gboolean cuv_overlay_rectangles_draw (CuvOverlayRectangles *self, const CuvWork *work);

void cuv_overlay_rectangles_clear (CuvOverlayRectangles *self, CuvExecutor *executor);
