/* Where the picture lies in a buffer, by its caps and metas. */
#pragma once

#include "elements/core/format.h"

/* As the buffer's video meta or memory says, and unchecked. */
CuvLayout cuv_buffer_layout (GstBuffer *buffer, const CuvFormat *format);

/* Checks that @buffer holds a frame of @format, and gives a view in which each plane's address is
 * its offset in the buffer. A crop meta of the format's size selects the picture. */
gboolean cuv_buffer_locate (
    GstBuffer *buffer, const CuvFormat *format, CuvImage *image, GError **error);

/* Whether @buffer has a crop meta of another size, which is left for later elements to apply. */
gboolean cuv_buffer_has_pending_crop (GstBuffer *buffer, const CuvFormat *format);

/* Whether a reader that ignores metas would find the same picture. */
gboolean cuv_buffer_has_default_layout (GstBuffer *buffer, const CuvFormat *format);

/* If the bytes of @buffer, as a frame of @in, are just the samples of a frame of @out in its
 * default layout, returns a buffer that shares them. Else NULL. */
GstBuffer *cuv_buffer_reinterpret (GstBuffer *buffer, const CuvFormat *in, const CuvFormat *out);
