#include "elements/samples/layout.h"

static const GEnumValue layouts[] = {
  { CUV_LAYOUT_SAME, "That of the input", "same" },
  { CUV_LAYOUT_INTERLEAVED, "Pixel by pixel", "interleaved" },
  { CUV_LAYOUT_PLANAR, "Channel by channel", "planar" },
  { 0 },
};

const CuvEnum cuv_layout_enum = { "GstCudaVisionLayout", layouts + 1 };
const CuvEnum cuv_layout_or_same_enum = { "GstCudaVisionLayoutOrSame", layouts };

gboolean
cuv_layout_apply (CuvLayoutChoice layout, CuvFormat *format, GError **error)
{
  const gboolean planar = layout == CUV_LAYOUT_SAME ? format->planar : layout == CUV_LAYOUT_PLANAR;

  if (!planar && format->channels > CUV_MAX_INTERLEAVED)
    return cuv_bad_property (error, "layout",
        "expected planar for %d channels; at most %d interleave", format->channels,
        CUV_MAX_INTERLEAVED);
  /* Grey video is of both layouts. */
  if (planar != format->planar && (format->channels > 1 || cuv_format_is_matrix (format))) {
    *format = cuv_format_as_matrix (format);
    format->planar = planar;
  }
  return TRUE;
}
