/* Reading a frame as a mask. */
#pragma once

#include "elements/core/format.h"
#include "kernels/select/selection.h"

/* The brightness of the plain @image from black to white, whatever its range, or else its @alpha.
 */
CuvMask cuv_mask_of (const CuvImage *image, const CuvFormat *format, gboolean alpha);
