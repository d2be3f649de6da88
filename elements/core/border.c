#include "elements/core/border.h"

#include "kernels/core/sample.h"

const CuvEnum cuv_border_enum = {
  "GstCudaVisionBorder",
  (const GEnumValue[]){
      { CUV_BORDER_REFLECT101, "Mirror about the edge pixel: cb|abcd|cb", "reflect101" },
      { CUV_BORDER_REPLICATE, "Repeat the edge pixel: aa|abcd|dd", "replicate" },
      { CUV_BORDER_REFLECT, "Mirror about the edge: ba|abcd|dc", "reflect" },
      { CUV_BORDER_WRAP, "Continue from the other side: cd|abcd|ab", "wrap" },
      { CUV_BORDER_CONSTANT, "The colour in border-value or border-color", "constant" },
      { 0 },
  },
};

gboolean
cuv_border_check (const CuvBorderSettings *settings, const CuvFormat *format, GError **error)
{
  if (settings->color.given && settings->value.count)
    return cuv_bad_property (
        error, "border-color", "expected either this or \"border-value\", not both");
  return cuv_rgba_check (&settings->color, format, "border-color", error) &&
      cuv_list_check_channels (&settings->value, format->channels, "border-value", error);
}

static double
black (const CuvFormat *format, CuvSampleType type, int channel)
{
  if (channel == CUV_ALPHA)
    return 0;
  if (cuv_format_is_yuv (format) && channel > 0)
    return 128 << (type.bits - 8);
  if (format->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235)
    return 16 << (type.bits - 8);
  return 0;
}

CuvBorder
cuv_border_resolve (const CuvBorderSettings *settings, const CuvFormat *format, CuvSampleType type)
{
  CuvBorder border = { settings->mode };

  for (int c = 0; c < format->channels; c++) {
    const double value = settings->color.given ?
        cuv_rgba_code (&settings->color, format, c) :
        cuv_list_for_channel (&settings->value, c, black (format, type, c));

    border.value[c] = type.depth == CUV_F32 ?
        CLAMP (value, -G_MAXFLOAT, G_MAXFLOAT) :
        rint (CLAMP (value, cuv_sample_lowest (type), cuv_sample_highest (type)));
  }
  return border;
}
