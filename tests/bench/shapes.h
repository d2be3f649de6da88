/* Frames laid out as the plugin's pool lays them out. */
#pragma once

#include "kernels/core/image.h"

CUV_BEGIN_DECLS

/* @name is a video format's, or a matrix's such as "s16x1" or, if planar, "f32x3p". A matrix has
 * the rows that the base class hands to kernels. Each plane's address is its offset, and @size gets
 * the frame's. */
CuvImage pooled_shape (const char *name, int width, int height, size_t *size);

CUV_END_DECLS
