/* A side's frame that is laid out as the input: an operand, or a reference. */
#pragma once

#include "elements/core/element.h"
#include "elements/run/view.h"

/* Gives @operand the frame @side of @pad in the planes and slots of the work's input, opaque if it
 * has no alpha. Refuses a frame that differs from the input in more than layout, alpha and
 * colorimetry. */
gboolean cuv_operand_read (
    const CuvPad *pad, const CuvView *side, const CuvWork *work, CuvImage *operand, GError **error);
