#include "elements/color/dither.h"
#include "elements/color/recolor.h"
#include "elements/core/colorspace.h"
#include "elements/core/depth.h"

typedef enum { CHROMA_BILINEAR, CHROMA_NEAREST } Chroma;

typedef struct {
  GstVideoFormat format;
  Chroma chroma;
  int colorspace;
  CuvMosaic bayer_pattern;
  CuvDither dither;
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

static const CuvEnum pattern_enum = {
  "GstCudaVisionBayerPattern",
  (const GEnumValue[]){
      { CUV_NO_MOSAIC, "That of Bayer caps, if any", "none" },
      { CUV_MOSAIC_RGGB, "Red, green above green, blue", "rggb" },
      { CUV_MOSAIC_BGGR, "Blue, green above green, red", "bggr" },
      { CUV_MOSAIC_GRBG, "Green, red above blue, green", "grbg" },
      { CUV_MOSAIC_GBRG, "Green, blue above red, green", "gbrg" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("format", format, GST_VIDEO_FORMAT_UNKNOWN, &format_enum, "The output's format"),
  CUV_ENUM ("chroma", chroma, CHROMA_BILINEAR, &chroma_enum, "How subsampled chroma is enlarged"),
  CUV_ENUM ("colorspace", colorspace, CUV_NO_COLORSPACE, &cuv_colorspace_enum,
      "Instead of a format, a matrix in this space, scaled as in OpenCV"),
  CUV_ENUM ("bayer-pattern", bayer_pattern, CUV_NO_MOSAIC, &pattern_enum,
      "Reads grey frames as a mosaic whose top left corner is this"),
  CUV_DITHER_PROPERTY (CUV_DITHER_NONE),
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  return self->format == GST_VIDEO_FORMAT_UNKNOWN || self->colorspace == CUV_NO_COLORSPACE ||
      cuv_bad_property (error, "colorspace", "expected either this or \"format\", not both");
}

static CuvColorModel
input_model (const Settings *self, const CuvFormat *in)
{
  if (self->bayer_pattern && in->channels == 1 && !in->bayer)
    return (CuvColorModel){ CUV_FAMILY_RGB, .mosaic = self->bayer_pattern };
  return cuv_format_color_model (in);
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const CuvColorModel model = input_model (self, in);

  if (!cuv_format_check_picture (in, error))
    return FALSE;
  if (self->bayer_pattern && self->bayer_pattern != model.mosaic) {
    g_autofree char *input = cuv_format_describe (in);

    return cuv_bad_property (error, "bayer-pattern", "expected none for %s", input);
  }

  out->shortcut = self->bayer_pattern ? CUV_NO_SHORTCUT : CUV_KEEPS_PICTURE;
  out->fields = model.mosaic ? CUV_MIXES_FIELDS : CUV_SPLITS_FIELDS;
  out->any_colorimetry = TRUE;
  out->any_video_format = !self->format && self->colorspace == CUV_NO_COLORSPACE;
  if (self->format)
    out->format = cuv_format_as_video (in, self->format);
  else if (self->colorspace != CUV_NO_COLORSPACE)
    out->format = cuv_format_in_colorspace (in, self->colorspace);
  else if (model.mosaic || model.family > CUV_FAMILY_YUV)
    out->format = in->depth == CUV_F32 ?
        cuv_format_in_colorspace (in, CUV_FAMILY_RGB) :
        cuv_format_as_video (
            in, in->depth == CUV_U8 ? GST_VIDEO_FORMAT_RGB : GST_VIDEO_FORMAT_RGBA64_LE);
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvRecolorOptions options = {
    .mosaic = input_model (self, work->in_format).mosaic,
    .nearest_chroma = self->chroma == CHROMA_NEAREST,
    .dither = self->dither == CUV_DITHER_ORDERED,
  };
  const CuvImage in = cuv_image_as_picture (work->in);

  cuv_recolor (work, &options, work->in_format, &in, work->out_format, &work->out);
}

const CuvElement cuv_cvtcolor_element = {
  .name = "cudacvtcolor",
  .title = "CUDA colour conversion",
  .category = "Filter/Converter/Video/Colorspace",
  .description = "Converts between video formats and colour spaces, and demosaics Bayer frames",
  .example = { "format=I420", "Converts RGB to planar YUV, which looks the same",
      .before = "cudacvtcolor format=RGB" },
  .flags = CUV_REARRANGES,
  .takes = CUV_TAKES_BAYER,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
};
