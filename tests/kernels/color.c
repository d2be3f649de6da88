#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static void
vary_coding (Rig *rig, CuvFormat *format)
{
  if (cuv_format_is_yuv (format) && rig_int (rig, 0, 3) == 0)
    format->colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
  if (format->channels > 1 && rig_int (rig, 0, 3) == 0)
    format->colorimetry.range =
        rig_int (rig, GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_RANGE_16_235);
}

static gboolean
has_tuned_path (const CuvFormat *from, const CuvFormat *to)
{
  if (from->depth != CUV_U8 || to->depth != CUV_U8)
    return FALSE;
  if (!cuv_format_is_subsampled (to))
    return TRUE;
  return to->chroma_site != GST_VIDEO_CHROMA_SITE_COSITED &&
      (!cuv_format_is_subsampled (from) ||
          (from->chroma_site == to->chroma_site &&
              from->colorimetry.matrix == to->colorimetry.matrix));
}

static void
convert_between_formats (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  CuvFormat from = rig_video_format (rig, &size), to = rig_video_format (rig, &size);

  vary_coding (rig, &from);
  vary_coding (rig, &to);

  const CuvConvertParams params = { cuv_format_color_model (&from), cuv_format_color_model (&to),
    rig_int (rig, 0, 1) };
  const Twin *src = rig_twin_of (rig, &from);
  Twin *dst = rig_twin_of (rig, &to);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_convert (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  if (has_tuned_path (&from, &to))
    rig_assert_kernel (rig, "convert 8-bit colours");
}

void
add_color_tests (void)
{
  rig_add ("/color/convert", convert_between_formats);
}
