#include "elements/core/colorspace.h"

const CuvEnum cuv_colorspace_enum = {
  "GstCudaVisionColorspace",
  (const GEnumValue[]){
      { CUV_NO_COLORSPACE, "From downstream caps", "none" },
      { CUV_FAMILY_GRAY, "Grey", "gray" },
      { CUV_FAMILY_RGB, "Red, green and blue", "rgb" },
      { CUV_FAMILY_HSV, "Hue, saturation and value", "hsv" },
      { CUV_FAMILY_HLS, "Hue, lightness and saturation", "hls" },
      { CUV_FAMILY_LAB, "CIE L*a*b*", "lab" },
      { CUV_FAMILY_LUV, "CIE L*u*v*", "luv" },
      { CUV_FAMILY_XYZ, "CIE XYZ", "xyz" },
      { CUV_FAMILY_YCRCB, "Luma, and red and blue difference", "ycrcb" },
      { 0 },
  },
};

static const char *
name_of (CuvColorFamily family)
{
  for (const GEnumValue *space = cuv_colorspace_enum.values; space->value_nick; space++)
    if (space->value == (int) family)
      return space->value_nick;
  return "yuv";
}

CuvColorFamily
cuv_format_family (const CuvFormat *format)
{
  for (const GEnumValue *space = cuv_colorspace_enum.values + 1; space->value_nick; space++)
    if (g_strcmp0 (space->value_nick, format->colorspace) == 0)
      return space->value;
  if (cuv_format_is_yuv (format))
    return CUV_FAMILY_YUV;
  return format->channels == 1 && !format->bayer ? CUV_FAMILY_GRAY : CUV_FAMILY_RGB;
}

const char *
cuv_format_colorspace (const CuvFormat *format)
{
  return name_of (cuv_format_family (format));
}

CuvFormat
cuv_format_in_colorspace (const CuvFormat *format, CuvColorFamily family)
{
  return (CuvFormat){
    .width = format->width,
    .height = format->height,
    .depth = format->depth == CUV_F32 ? CUV_F32 : CUV_U8,
    .channels = family == CUV_FAMILY_GRAY ? 1 : 3,
    .planar = cuv_format_is_matrix (format) && format->planar && format->channels > 1 &&
        family != CUV_FAMILY_GRAY,
    .colorspace = g_intern_static_string (name_of (family)),
    .aspect_n = 1,
    .aspect_d = 1,
  };
}

gboolean
cuv_format_check_picture (const CuvFormat *format, GError **error)
{
  const CuvColorFamily family = cuv_format_family (format);
  const gboolean named = !format->colorspace || g_str_equal (format->colorspace, name_of (family));
  const gboolean wide = family <= CUV_FAMILY_YUV,
                 with_alpha = wide && family != CUV_FAMILY_GRAY && format->channels == 4;

  if (format->bayer ||
      (named && (with_alpha || format->channels == (family == CUV_FAMILY_GRAY ? 1 : 3)) &&
          (format->depth == CUV_U8 || format->depth == CUV_F32 ||
              (wide && format->depth == CUV_U16))))
    return TRUE;

  g_autofree char *given = cuv_format_describe (format);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected grey, RGB or RGBA of u8, u16 or f32, or three u8 or f32 in hsv, hls, lab, luv, xyz "
      "or ycrcb, not %s",
      given);
  return FALSE;
}

gboolean
cuv_format_is_gray_rgb_or_yuv (const CuvFormat *format)
{
  return cuv_format_family (format) <= CUV_FAMILY_YUV && cuv_format_check_picture (format, NULL);
}
