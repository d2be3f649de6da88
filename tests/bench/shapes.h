/* Frames laid out as the plugin's pool lays them out. */
#pragma once

#include "kernels/core/image.h"

CUV_BEGIN_DECLS

/* @format is a GStreamer name. Each plane's address is its offset, and @size gets the frame's. */
CuvImage pooled_shape (const char *format, int width, int height, size_t *size);

CUV_END_DECLS
