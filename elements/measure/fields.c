#include "elements/measure/fields.h"

CuvFieldName
cuv_field_name (const char *stem, const CuvFormat *format, int channel)
{
  CuvFieldName name;
  char *end = g_stpcpy (name.text, stem);

  /* A report has dozens of fields, and printing each name would take as long as a kernel. */
  if (channel == CUV_OVERALL)
    return name;
  if (cuv_format_is_matrix (format))
    g_snprintf (end, name.text + sizeof name.text - end, "-c%d", channel);
  else
    g_stpcpy (end, (char[]){ '-', (cuv_format_is_yuv (format) ? "yuva" : "rgba")[channel], 0 });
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
