#include "elements/core/depth.h"
#include "kernels/color/convert.h"

typedef enum { CHROMA_BILINEAR, CHROMA_NEAREST } Chroma;

typedef struct {
  GstVideoFormat format;
  Chroma chroma;
} Settings;

#define FORMAT_VALUE(name) { GST_VIDEO_FORMAT_##name, #name, #name },
static const CuvEnum format_enum = {
  "GstCudaVisionFormat",
  (const GEnumValue[]){
      { GST_VIDEO_FORMAT_UNKNOWN, "From downstream caps", "unset" },
      CUV_VIDEO_FORMATS (FORMAT_VALUE){ 0 },
  },
};

static const CuvEnum chroma_enum = {
  "GstCudaVisionChroma",
  (const GEnumValue[]){
      { CHROMA_BILINEAR, "Interpolate between the chroma sites", "bilinear" },
      { CHROMA_NEAREST, "Repeat each sample", "nearest" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("format", format, GST_VIDEO_FORMAT_UNKNOWN, &format_enum, "The output's format"),
  CUV_ENUM ("chroma", chroma, CHROMA_BILINEAR, &chroma_enum, "How subsampled chroma is enlarged"),
  { 0 },
};

static gboolean
is_picture (const CuvFormat *format)
{
  const char *colorspace = format->colorspace;

  return (format->depth == CUV_U8 || format->depth == CUV_U16 || format->depth == CUV_F32) &&
      (format->channels == 1 || format->channels == 3 || format->channels == 4) &&
      (!colorspace || g_str_equal (colorspace, format->channels == 1 ? "gray" : "rgb"));
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  if (!is_picture (in)) {
    g_autofree char *input = cuv_format_describe (in);

    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected grey, RGB or RGBA of u8, u16 or f32, not %s%s%s", input,
        in->colorspace ? " in " : "", in->colorspace ? in->colorspace : "");
    return FALSE;
  }

  out->any_colorimetry = TRUE;
  out->any_video_format = self->format == GST_VIDEO_FORMAT_UNKNOWN;
  if (!out->any_video_format)
    out->format = cuv_format_as_video (in, self->format);
  return TRUE;
}

static void
process (gconstpointer settings, const CuvJob *job)
{
  const Settings *self = settings;
  const CuvConvertParams params = {
    .from = cuv_format_color_model (job->in_format),
    .to = cuv_format_color_model (job->out_format),
    .nearest_chroma = self->chroma == CHROMA_NEAREST,
  };
  CuvImage in = job->in;

  /* Here a matrix of four channels is RGBA. */
  in.has_alpha = in.channels > CUV_ALPHA;
  cuv_convert (job->executor, &params, &in, &job->out);
}

const CuvElement cuv_cvtcolor_element = {
  .name = "cudacvtcolor",
  .title = "CUDA colour conversion",
  .category = "Filter/Converter/Video/Colorspace",
  .description = "Converts between video formats, by the matrix, range and chroma site of the caps",
  .flags = CUV_ONLY_CONVERTS | CUV_REARRANGES,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
};
