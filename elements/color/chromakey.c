#include "kernels/color/chromakey.h"
#include "elements/core/colorspace.h"
#include "elements/core/depth.h"

/* A key whose red, green and blue differ by less than this has no hue to speak of. */
enum { LEAST_KEY_CHROMA = 16 };

typedef struct {
  CuvRgba color;
  double similarity, softness, spill;
} Settings;

static const CuvProperty properties[] = {
  CUV_COLOR_WITH_DEFAULT ("color", color, "#00ff00", "The colour of the screen, as #rrggbb"),
  CUV_DOUBLE ("similarity", similarity, 0.7, 0, 1,
      "How much paler or further off in hue a pixel may be, and still become transparent"),
  CUV_DOUBLE ("softness", softness, 0.7, 0, 1,
      "How far from there towards grey pixels are partly transparent (0: a hard edge)"),
  CUV_DOUBLE (
      "spill", spill, 1, 0, 1, "How much of the screen's cast is taken out of those pixels"),
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const CuvRgba *color = &((const Settings *) settings)->color;
  const int r = color->channel[0], g = color->channel[1], b = color->channel[2];

  if (!color->given)
    return cuv_bad_property (error, "color", "expected #rrggbb, not an empty string");
  return cuv_max (cuv_max (r, g), b) - cuv_min (cuv_min (r, g), b) >= LEAST_KEY_CHROMA ||
      cuv_bad_property (error, "color",
          "expected channels that differ by %d or more, not the grey #%02x%02x%02x, since the key "
          "goes by hue and grey has none",
          LEAST_KEY_CHROMA, r, g, b);
}

static gboolean
check_input (const CuvFormat *in, GError **error)
{
  const CuvColorFamily family = cuv_format_family (in);

  if ((family == CUV_FAMILY_RGB || family == CUV_FAMILY_YUV) && in->depth <= CUV_U16 &&
      cuv_format_check_picture (in, NULL))
    return TRUE;

  g_autofree char *input = cuv_format_describe (in);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected RGB or YUV of 8 to 16 bits, not %s%s", input,
      family == CUV_FAMILY_GRAY ? ", since the key goes by hue and grey has none" : "");
  return FALSE;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  if (!check_input (in, error))
    return FALSE;

  const CuvPlane first = cuv_format_shape (in).planes[0];
  const gboolean blue_first = first.channel[cuv_color_row (&first, 0) == CUV_ALPHA] == 2;
  const GstVideoFormat bytes = blue_first ? GST_VIDEO_FORMAT_BGRA : GST_VIDEO_FORMAT_RGBA;

  out->format = cuv_format_as_video (in, in->depth == CUV_U8 ? bytes : GST_VIDEO_FORMAT_RGBA64_LE);
  out->any_video_format = out->any_colorimetry = out->needs_alpha = TRUE;
  /* Chroma is resampled down the frame wherever the input or the output is 4:2:0. */
  out->fields = CUV_SPLITS_FIELDS;
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  CuvChromaKeyParams params = { cuv_format_color_model (work->in_format),
    cuv_format_color_model (work->out_format), .similarity = self->similarity,
    .softness = self->softness, .spill = self->spill };
  const CuvImage in = cuv_image_as_picture (work->in);

  for (int c = 0; c < 3; c++)
    params.color[c] = (float) self->color.channel[c] / G_MAXUINT8;
  cuv_chroma_key (work->executor, &params, &in, &work->out);
}

const CuvElement cuv_chromakey_element = {
  .name = "cudachromakey",
  .title = "CUDA chroma key",
  .category = "Filter/Effect/Video",
  .description = "Makes a green or blue screen transparent, with soft edges and no spill",
  .example = { "color=#80a030", "Makes the grass transparent. The picture shows the alpha",
      .after = "cudachannels order=3" },
  .flags = CUV_REARRANGES,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
};
