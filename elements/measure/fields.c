#include "elements/measure/fields.h"

CuvFieldName
cuv_field_name (const char *stem, const CuvFormat *format, int channel)
{
  CuvFieldName name;

  if (channel == CUV_OVERALL)
    g_strlcpy (name.text, stem, sizeof name.text);
  else if (cuv_format_is_matrix (format))
    g_snprintf (name.text, sizeof name.text, "%s-c%d", stem, channel);
  else
    g_snprintf (name.text, sizeof name.text, "%s-%c", stem,
        (cuv_format_is_yuv (format) ? "yuva" : "rgba")[channel]);
  return name;
}

int
cuv_overall_channels (const CuvFormat *format)
{
  return cuv_format_is_yuv (format) ? 1 : format->channels - cuv_format_has_alpha (format);
}

int
cuv_named_channels (const CuvImage *image)
{
  return image->channels > 1 ? image->channels : 0;
}
