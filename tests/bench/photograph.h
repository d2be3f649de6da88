/* A real picture, for operations whose cost depends on what they see. */
#pragma once

#include "kernels/core/image.h"

CUV_BEGIN_DECLS

/* Fills @frame, which is of the format @name and in host memory, with the binary PPM file at @path.
 * With @as_mask, that becomes 255 where it is above 127, and 0 elsewhere. A row's @input 1 is a
 * little blurred, so that it differs from input 0. Returns false if the file cannot be read. */
bool paint_photograph (
    const char *path, bool as_mask, int input, const char *name, const CuvImage *frame);

CUV_END_DECLS
