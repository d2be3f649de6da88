/* The `colorspace` of a matrix. */
#pragma once

#include "elements/core/format.h"
#include "elements/core/property.h"

/* A CuvColorFamily other than YUV, or this, which comes first. The nicks are the names in caps. */
enum { CUV_NO_COLORSPACE = -1 };

extern const CuvEnum cuv_colorspace_enum;

/* A matrix with no known `colorspace` counts as grey or RGB. */
CuvColorFamily cuv_format_family (const CuvFormat *format);

/* The name of that family. For YUV it is one that no element reads. */
const char *cuv_format_colorspace (const CuvFormat *format);

/* The picture of @format as a matrix of @family, without alpha: f32 for f32, and otherwise u8. */
CuvFormat cuv_format_in_colorspace (const CuvFormat *format, CuvColorFamily family);

/* @image for an element that reads it as colours, to which a matrix of four channels is RGBA. */
static inline CuvImage
cuv_image_as_picture (CuvImage image)
{
  image.has_alpha = image.channels > CUV_ALPHA;
  return image;
}

/* Refuses a matrix whose numbers cannot be read as colours. */
gboolean cuv_format_check_picture (const CuvFormat *format, GError **error);

/* Whether @format passes that check, and is in none of the other spaces, such as HSV. */
gboolean cuv_format_is_gray_rgb_or_yuv (const CuvFormat *format);
