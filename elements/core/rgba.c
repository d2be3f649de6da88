#include "elements/core/rgba.h"

#include "elements/core/colorspace.h"

gboolean
cuv_rgba_parse (CuvRgba *rgba, const char *text, const char *property, GError **error)
{
  g_autofree char *copy = g_strdup (text);
  const char *word = g_strstrip (copy);
  const gsize digits = word[0] == '#' ? strspn (word + 1, "0123456789abcdefABCDEF") : 0;

  if ((digits != 6 && digits != 8) || word[1 + digits]) {
    g_autofree char *excerpt = cuv_excerpt (word, strlen (word));

    return cuv_bad_property (error, property, "expected #rrggbb or #rrggbbaa, not \"%s\"", excerpt);
  }
  *rgba = (CuvRgba){ TRUE, { [CUV_ALPHA] = G_MAXUINT8 } };
  for (gsize c = 0; c < digits / 2; c++)
    rgba->channel[c] =
        16 * g_ascii_xdigit_value (word[1 + 2 * c]) + g_ascii_xdigit_value (word[2 + 2 * c]);
  return TRUE;
}

gboolean
cuv_rgba_check (const CuvRgba *rgba, const CuvFormat *format, const char *property, GError **error)
{
  if (!rgba->given || cuv_format_is_gray_rgb_or_yuv (format))
    return TRUE;

  g_autofree char *input = cuv_format_describe (format);
  return cuv_bad_property (error, property,
      "expected video, or grey, RGB or RGBA of u8, u16 or f32, not %s; give numbers instead",
      input);
}

double
cuv_rgba_code (const CuvRgba *rgba, const CuvFormat *format, int channel)
{
  const CuvColorModel from = { CUV_FAMILY_RGB }, to = cuv_format_color_model (format);
  const CuvColorMatrix matrix = cuv_color_matrix (
      &from, cuv_sample_type (CUV_U8), &to, cuv_format_shape (format).planes[0].type, true);
  double code = matrix.offset[channel];

  for (int k = 0; k <= CUV_ALPHA; k++)
    code += (double) matrix.weight[channel][k] * rgba->channel[k];
  /* The weights are floats, and white must not come out a little above 1. */
  return format->depth == CUV_F32 ? MIN (code, 1) : code;
}
