#include "elements/color/recolor.h"

static const double BT1886_GAMMA = 2.4;

/* The power that makes light of an SDR signal, or 0 for any other transfer. */
static double
gamma_of (GstVideoTransferFunction transfer)
{
  switch (transfer) {
  case GST_VIDEO_TRANSFER_BT601:
  case GST_VIDEO_TRANSFER_BT709:
  case GST_VIDEO_TRANSFER_BT2020_10:
  case GST_VIDEO_TRANSFER_BT2020_12:
  case GST_VIDEO_TRANSFER_SMPTE240M:
  case GST_VIDEO_TRANSFER_SRGB:
  case GST_VIDEO_TRANSFER_GAMMA22: /* how NTSC and PAL are labelled */
  case GST_VIDEO_TRANSFER_GAMMA28:
    return BT1886_GAMMA;
  case GST_VIDEO_TRANSFER_GAMMA10:
    return 1;
  case GST_VIDEO_TRANSFER_GAMMA18:
    return 1.8;
  case GST_VIDEO_TRANSFER_GAMMA20:
    return 2;
  case GST_VIDEO_TRANSFER_ADOBERGB:
    return 563.0 / 256;
  default:
    return 0;
  }
}

/* transfer_of() and primaries_of() give one value for all standards that count as equal, and guess
 * what the caps do not state. */
static GstVideoTransferFunction
transfer_of (const CuvFormat *format)
{
  const GstVideoTransferFunction transfer = format->colorimetry.transfer;

  return !transfer || gamma_of (transfer) == BT1886_GAMMA ? GST_VIDEO_TRANSFER_BT709 : transfer;
}

static GstVideoColorPrimaries
primaries_of (const CuvFormat *format)
{
  switch (format->colorimetry.primaries) {
  case GST_VIDEO_COLOR_PRIMARIES_UNKNOWN:
    return cuv_format_is_hdr (format) ||
            format->colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT2020 ?
        GST_VIDEO_COLOR_PRIMARIES_BT2020 :
        GST_VIDEO_COLOR_PRIMARIES_BT709;
  case GST_VIDEO_COLOR_PRIMARIES_BT470M:
  case GST_VIDEO_COLOR_PRIMARIES_BT470BG:
  case GST_VIDEO_COLOR_PRIMARIES_SMPTE170M:
  case GST_VIDEO_COLOR_PRIMARIES_SMPTE240M:
  case GST_VIDEO_COLOR_PRIMARIES_EBU3213:
    return GST_VIDEO_COLOR_PRIMARIES_BT709;
  default:
    return format->colorimetry.primaries;
  }
}

gboolean
cuv_format_is_plain_sdr (const CuvFormat *format)
{
  return transfer_of (format) == GST_VIDEO_TRANSFER_BT709 &&
      primaries_of (format) == GST_VIDEO_COLOR_PRIMARIES_BT709;
}

static gboolean
refuse (const GstVideoColorimetry *colorimetry, const char *reason, GError **error)
{
  g_autofree char *name = gst_video_colorimetry_to_string (colorimetry);

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "cannot convert the colorimetry %s: %s", name, reason);
  return FALSE;
}

gboolean
cuv_recolor_check_source (const CuvFormat *format, GError **error)
{
  const GstVideoColorimetry *stated = &format->colorimetry;

  if (!cuv_format_is_plain_sdr (&(CuvFormat){ .colorimetry = format->discarded }))
    return refuse (&format->discarded,
        "its matrix is unknown, as those of ICtCp and constant luminance are", error);
  if (cuv_format_is_plain_sdr (format))
    return TRUE;
  if (stated->transfer == GST_VIDEO_TRANSFER_LOG100 ||
      stated->transfer == GST_VIDEO_TRANSFER_LOG316)
    return refuse (stated, "its transfer is logarithmic", error);
  if (!cuv_format_is_hdr (format) && gamma_of (stated->transfer) == 0)
    return refuse (stated, "its transfer is unknown", error);
  return (stated->primaries != GST_VIDEO_COLOR_PRIMARIES_SMPTEST428 &&
             stated->primaries <= GST_VIDEO_COLOR_PRIMARIES_EBU3213) ||
      refuse (stated, "its primaries are XYZ or unknown", error);
}

gboolean
cuv_recolor_ends_hdr (const CuvFormat *from, const CuvFormat *to)
{
  return !cuv_format_is_plain_sdr (from) && cuv_format_is_plain_sdr (to);
}

static double
source_peak_of (const CuvFormat *format, CuvWarnings *warnings)
{
  if (format->peak >= CUV_LOWEST_PEAK)
    return MIN (format->peak, CUV_HIGHEST_PEAK);
  if (format->peak > 0 && cuv_format_is_hdr (format))
    cuv_warn_once (warnings,
        "the caps give a peak of %g nits, which is too low for HDR, so %d is assumed", format->peak,
        CUV_DEFAULT_SOURCE_PEAK);
  return CUV_DEFAULT_SOURCE_PEAK;
}

static CuvTonemapParams
tonemap_params (const CuvToneOptions *tone, const CuvFormat *from, CuvWarnings *warnings)
{
  const GstVideoColorPrimariesInfo *at = gst_video_color_primaries_get_info (primaries_of (from));
  CuvTonemapParams params = {
    .primaries = { { { at->Rx, at->Ry }, { at->Gx, at->Gy }, { at->Bx, at->By },
        { at->Wx, at->Wy } } },
    .gamma = gamma_of (from->colorimetry.transfer),
    .curve = tone->curve,
    .source_peak = tone->source_peak > 0 ? tone->source_peak : source_peak_of (from, warnings),
    .target_peak = tone->target_peak,
    .dither = tone->dither,
  };

  /* GStreamer's D65 has a digit more than the one that the standards give. */
  if (G_APPROX_VALUE (at->Wx, 0.3127, 1e-4) && G_APPROX_VALUE (at->Wy, 0.3290, 1e-4)) {
    params.primaries.xy[3][0] = 0.3127;
    params.primaries.xy[3][1] = 0.3290;
  }
  if (cuv_format_is_hdr (from))
    params.transfer = from->colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084 ? CUV_TRANSFER_PQ :
                                                                                   CUV_TRANSFER_HLG;
  return params;
}

static void
warn_of_relabelling (const CuvFormat *from, const CuvFormat *to, CuvWarnings *warnings)
{
  if (cuv_format_is_matrix (from) || cuv_format_is_matrix (to) ||
      (transfer_of (from) == transfer_of (to) && primaries_of (from) == primaries_of (to)) ||
      (from->colorimetry.transfer == to->colorimetry.transfer &&
          from->colorimetry.primaries == to->colorimetry.primaries))
    return;

  g_autofree char *before = gst_video_colorimetry_to_string (&from->colorimetry);
  g_autofree char *after = gst_video_colorimetry_to_string (&to->colorimetry);
  cuv_warn_once (warnings,
      "from the colorimetry %s to %s, only the matrix and range are converted, not the transfer or "
      "the primaries%s",
      before, after, cuv_format_is_plain_sdr (to) ? "; cudatonemap converts those" : "");
}

void
cuv_recolor (const CuvWork *work, const CuvRecolorOptions *options, const CuvFormat *from,
    const CuvImage *src, const CuvFormat *to, const CuvImage *dst)
{
  static const CuvToneOptions by_default = { CUV_TONE_BT2390, 0, CUV_DEFAULT_TARGET_PEAK, TRUE };
  const CuvRecolorOptions given = options ? *options : (CuvRecolorOptions){ 0 };
  const CuvConvertParams plain = {
    .from = given.mosaic ? (CuvColorModel){ CUV_FAMILY_RGB, .mosaic = given.mosaic } :
                           cuv_format_color_model (from),
    .to = cuv_format_color_model (to),
    .nearest_chroma = given.nearest_chroma,
    .dither = given.dither,
  };
  const gboolean unasked = cuv_format_is_hdr (from) && to->colorimetry.transfer && !given.mosaic;

  if (!cuv_recolor_ends_hdr (from, to) ||
      !(given.tone || (unasked && cuv_recolor_check_source (from, NULL)))) {
    warn_of_relabelling (from, to, work->warnings);
    cuv_convert (work->executor, &plain, src, dst);
    return;
  }

  CuvTonemapParams params =
      tonemap_params (given.tone ? given.tone : &by_default, from, work->warnings);
  params.from = plain.from;
  params.to = plain.to;
  params.nearest_chroma = plain.nearest_chroma;
  cuv_tonemap (work->executor, &params, src, dst);
}
