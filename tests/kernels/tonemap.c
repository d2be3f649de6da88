#include "kernels/color/tonemap.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static const CuvPrimaries BT2020 = {
  { { 0.708, 0.292 }, { 0.170, 0.797 }, { 0.131, 0.046 }, { 0.3127, 0.3290 } },
};

static void
compare (Rig *rig, CuvFormat from, CuvFormat to)
{
  if (from.channels > 1 && rig_int (rig, 0, 3) == 0)
    from.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
  if (to.channels > 1 && rig_int (rig, 0, 3) == 0)
    to.colorimetry.range = rig_int (rig, GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_RANGE_16_235);

  const CuvTonemapParams params = {
    .from = cuv_format_color_model (&from),
    .to = cuv_format_color_model (&to),
    .primaries = BT2020,
    .transfer = rig_int (rig, CUV_TRANSFER_POWER, CUV_TRANSFER_HLG),
    .gamma = 2.4,
    .curve = rig_int (rig, CUV_TONE_BT2390, CUV_TONE_CLIP),
    .source_peak = rig_real (rig, CUV_LOWEST_PEAK, CUV_HIGHEST_PEAK),
    .target_peak = rig_real (rig, CUV_LOWEST_PEAK, 400),
    .nearest_chroma = rig_int (rig, 0, 3) == 0,
    .dither = rig_int (rig, 0, 1),
  };
  const Twin *src = rig_twin_of (rig, &from);
  Twin *dst = rig_twin_of (rig, &to);

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_tonemap (rig->on[b], &params, &src->on[b], &dst->on[b]);

  /* Random colours include some at the very edge of the gamut, where BT.1886 magnifies a float's
   * last bit to most of an 8-bit step. The oracles hold deeper output to its own steps. */
  rig_compare (rig, dst, 1 << (dst->on[CPU].planes[0].type.bits - 8));
}

static void
map_any_formats (Rig *rig)
{
  const CuvFormat size = rig_format (rig), from = rig_video_format (rig, &size);

  compare (rig, from, rig_video_format (rig, &size));
}

static CuvFormat
sited (Rig *rig, CuvFormat size, GstVideoFormat video)
{
  static const GstVideoChromaSite sites[] = { GST_VIDEO_CHROMA_SITE_JPEG,
    GST_VIDEO_CHROMA_SITE_MPEG2, GST_VIDEO_CHROMA_SITE_COSITED };

  size.chroma_site = sites[rig_int (rig, 0, G_N_ELEMENTS (sites) - 1)];
  return cuv_format_as_video (&size, video);
}

static void
map_decoded_video (Rig *rig)
{
  static const GstVideoFormat inputs[] = { GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_I420_10LE,
    GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_YV12,
    GST_VIDEO_FORMAT_Y42B };
  static const GstVideoFormat outputs[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_I420,
    GST_VIDEO_FORMAT_YV12, GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_I420_10LE,
    GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_ABGR, GST_VIDEO_FORMAT_BGRx };
  const CuvFormat size = rig_format (rig);

  const CuvFormat from = sited (rig, size, inputs[rig_int (rig, 0, G_N_ELEMENTS (inputs) - 1)]);
  compare (rig, from, sited (rig, size, outputs[rig_int (rig, 0, G_N_ELEMENTS (outputs) - 1)]));
  rig_assert_kernel (rig, "map the tones of YUV");
}

void
add_tonemap_tests (void)
{
  rig_add ("/tonemap/any-formats", map_any_formats);
  rig_add ("/tonemap/decoded-video", map_decoded_video);
}
