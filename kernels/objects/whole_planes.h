/* Channels as planes of whole numbers. */
#pragma once

#include "kernels/core/executor.h"

/* Gives @planar a plane of u8 or u16 for each of the first @channels of @image: its own, or one in
 * scratch memory. Any other depth is stretched to u16, from the lowest finite sample of those
 * channels to the highest. Returns false on failure. */
bool cuv_whole_planes (
    CuvExecutor *executor, const CuvImage *image, int channels, CuvImage *planar);
