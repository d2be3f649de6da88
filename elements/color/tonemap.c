#include "elements/color/dither.h"
#include "elements/color/recolor.h"
#include "elements/core/depth.h"

typedef struct {
  CuvToneCurve curve;
  double source_peak, target_peak;
  CuvDither dither;
} Settings;

static const CuvEnum curve_enum = {
  "GstCudaVisionToneCurve",
  (const GEnumValue[]){
      { CUV_TONE_BT2390, "Roll highlights off, so that the source's peak is white", "bt2390" },
      { CUV_TONE_CLIP, "Keep all up to the target's peak, and cut off the rest", "clip" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("curve", curve, CUV_TONE_BT2390, &curve_enum, "How highlights are brought into range"),
  CUV_DOUBLE ("source-peak", source_peak, 0, 0, CUV_HIGHEST_PEAK,
      "The brightest light of HDR input, in nits. 0 takes it from the caps, or else is 1000."),
  CUV_DOUBLE ("target-peak", target_peak, CUV_DEFAULT_TARGET_PEAK, CUV_LOWEST_PEAK,
      CUV_HIGHEST_PEAK, "The nits that the output's white stands for. Fewer make it brighter."),
  CUV_DITHER_PROPERTY (CUV_DITHER_ORDERED),
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const double peak = ((const Settings *) settings)->source_peak;

  return peak == 0 || peak >= CUV_LOWEST_PEAK ||
      cuv_bad_property (error, "source-peak", "expected 0, or %d to %d nits, not %g",
          CUV_LOWEST_PEAK, CUV_HIGHEST_PEAK, peak);
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  if (!cuv_recolor_check_source (in, error))
    return FALSE;

  out->fields = CUV_SPLITS_FIELDS;
  out->any_video_format = out->any_colorimetry = !cuv_format_is_matrix (in);
  if (cuv_format_is_plain_sdr (in)) {
    out->shortcut = CUV_KEEPS_PICTURE;
    return TRUE;
  }

  out->format = cuv_format_as_video (in, GST_VIDEO_FORMAT_NV12);
  out->format.peak = 0;
  gst_video_colorimetry_from_string (&out->format.colorimetry, GST_VIDEO_COLORIMETRY_BT709);
  /* UHD has its chroma at the top left, but players of BT.709 expect it between the rows. */
  if (out->format.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED)
    out->format.chroma_site = GST_VIDEO_CHROMA_SITE_MPEG2;
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvToneOptions tone = { self->curve, self->source_peak, self->target_peak,
    self->dither == CUV_DITHER_ORDERED };

  if (!cuv_format_is_plain_sdr (work->out_format)) {
    g_autofree char *name = gst_video_colorimetry_to_string (&work->out_format->colorimetry);

    g_set_error (work->error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
        "the result is BT.709 SDR, but the next element asks for the colorimetry %s", name);
    return;
  }
  cuv_recolor (work, &(CuvRecolorOptions){ .dither = tone.dither, .tone = &tone }, work->in_format,
      &work->in, work->out_format, &work->out);
}

const CuvElement cuv_tonemap_element = {
  .name = "cudatonemap",
  .title = "CUDA tone mapping",
  .category = "Filter/Converter/Video/Colorspace",
  .description = "Turns PQ, HLG or wide-gamut video into BT.709 SDR",
  .example = { "target-peak=150", "Makes SDR of HDR10, a little brighter than by default",
      .clip = "HDR" },
  .flags = CUV_REARRANGES,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
};
