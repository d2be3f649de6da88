/* Running process() on each field of an interlaced frame. */
#pragma once

#include "elements/core/element.h"

/* Fills the output of @work by two calls of process(). With @swaps, each field of the output is
 * made of the input's other one. */
void cuv_fields_process (
    const CuvElement *element, gconstpointer settings, const CuvWork *work, gboolean swaps);
