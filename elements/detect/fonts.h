/* The process's one Pango font map, which threads take turns to use. */
#pragma once

#include <pango/pangocairo.h>

/* Takes the lock under which all of our Pango and cairo objects are used, and returns a new context
 * for drawing grey text at whole pixels. A fork waits for the lock. */
PangoContext *cuv_fonts_enter (void);

/* Frees @context, and gives the lock back. */
void cuv_fonts_leave (PangoContext *context);

/* Drops a reference to @font under the lock, which the caller must not hold. */
void cuv_font_unref (gpointer font);
