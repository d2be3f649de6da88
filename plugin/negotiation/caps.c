#include "plugin/negotiation/caps.h"

#include "plugin/memory/compat.h"

#define FORMAT_NAME(name) #name,

GstCaps *
cuv_caps_template (gboolean cuda, gboolean bayer)
{
  /* A source picks from the first structure that suits it, but in its own order of formats. */
  static const char *const basic_names[] = { CUV_BASIC_FORMATS (FORMAT_NAME) NULL };
  static const char *const further_names[] = { CUV_FURTHER_FORMATS (FORMAT_NAME) NULL };
  g_autofree char *basic = g_strjoinv (",", (char **) basic_names);
  g_autofree char *further = g_strjoinv (",", (char **) further_names);
  g_autofree char *depths = g_strjoinv (",", (char **) cuv_depth_names);
  g_autofree char *frame = g_strdup_printf (
      "width=[1,%d], height=[1,%d], framerate=[0/1,%d/1]", CUV_MAX_SIZE, CUV_MAX_SIZE, G_MAXINT);
  g_autofree char *text =
      g_strdup_printf ("video/x-raw, format={%s}, %s; video/x-raw, format={%s}, %s; "
                       "video/x-mat, depth={%s}, layout=interleaved, channels=[1,%d], %s; "
                       "video/x-mat, depth={%s}, layout=planar, channels=[1,%d], %s",
          basic, frame, further, frame, depths, CUV_MAX_INTERLEAVED, frame, depths, CUV_MAX_PLANES,
          frame);
  GstCaps *system = gst_caps_from_string (text);

  if (bayer) {
    g_autofree char *mosaics = g_strjoinv (",", (char **) cuv_bayer_names);
    g_autofree char *more = g_strdup_printf ("video/x-bayer, format={%s}, %s", mosaics, frame);

    gst_caps_append (system, gst_caps_from_string (more));
  }
  if (!cuda)
    return system;

  GstCaps *both = gst_caps_copy (system);
  gst_caps_set_features_simple (
      both, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  gst_caps_append (both, system);
  return both;
}

GstCaps *
cuv_caps_add_compositions (GstCaps *caps)
{
  GstCaps *all = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *structure = gst_caps_get_structure (caps, i);

    gst_caps_append (all, gst_caps_copy_nth (caps, i));
    if (!gst_structure_has_name (structure, CUV_VIDEO_CAPS_NAME))
      continue;

    GstCapsFeatures *features = gst_caps_features_copy (gst_caps_get_features (caps, i));
    gst_caps_features_add (features, GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION);
    gst_caps_append_structure_full (all, gst_structure_copy (structure), features);
  }
  gst_caps_unref (caps);
  return all;
}

gboolean
cuv_caps_are_cuda (const GstCaps *caps)
{
  return gst_caps_features_contains (
      gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY);
}

static gboolean
parse_matrix (const GstStructure *structure, CuvFormat *format)
{
  const char *depth = gst_structure_get_string (structure, "depth");

  *format = (CuvFormat){
    .planar = g_strcmp0 (gst_structure_get_string (structure, "layout"), "planar") == 0,
    .colorspace = g_intern_string (gst_structure_get_string (structure, "colorspace")),
    .aspect_n = 1,
    .aspect_d = 1,
  };
  while (cuv_depth_names[format->depth] && g_strcmp0 (cuv_depth_names[format->depth], depth) != 0)
    format->depth++;
  if (gst_structure_has_field (structure, "batch") &&
      !(gst_structure_get_int (structure, "batch", &format->batch) && format->batch >= 1))
    return FALSE;
  return cuv_depth_names[format->depth] &&
      gst_structure_get (structure, "width", G_TYPE_INT, &format->width, "height", G_TYPE_INT,
          &format->height, "channels", G_TYPE_INT, &format->channels, NULL) &&
      format->channels >= 1 &&
      format->channels <= (format->planar ? CUV_MAX_PLANES : CUV_MAX_INTERLEAVED);
}

static gboolean
parse_bayer (const GstStructure *structure, CuvFormat *format)
{
  if (!cuv_format_init_bayer (format, gst_structure_get_string (structure, "format")))
    return FALSE;
  gst_structure_get_fraction (
      structure, "pixel-aspect-ratio", &format->aspect_n, &format->aspect_d);
  format->aspect_n = MAX (format->aspect_n, 1);
  return gst_structure_get (
      structure, "width", G_TYPE_INT, &format->width, "height", G_TYPE_INT, &format->height, NULL);
}

static double
peak_of (const GstCaps *caps)
{
  const double nits_per_unit = 1e-4;
  GstVideoContentLightLevel light;
  GstVideoMasteringDisplayInfo display;

  if (gst_video_content_light_level_from_caps (&light, caps) && light.max_content_light_level)
    return light.max_content_light_level;
  return gst_video_mastering_display_info_from_caps (&display, caps) ?
      display.max_display_mastering_luminance * nits_per_unit :
      0;
}

/* GStreamer replaces the whole colorimetry of YUV whose matrix it does not know, such as ICtCp. */
static GstVideoColorimetry
discarded_colorimetry (const GstStructure *structure, const CuvFormat *format)
{
  const char *text = gst_structure_get_string (structure, "colorimetry");
  GstVideoColorimetry stated = { 0 };

  if (text && cuv_format_is_yuv (format) && gst_video_colorimetry_from_string (&stated, text) &&
      stated.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN)
    return stated;
  return (GstVideoColorimetry){ 0 };
}

static gboolean
parse_video (const GstCaps *caps, CuvFormat *format)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  const char *site = gst_structure_get_string (structure, "chroma-site");
  GstVideoInfo info;

  if (!gst_structure_has_name (structure, CUV_VIDEO_CAPS_NAME) ||
      !gst_video_info_from_caps (&info, caps))
    return FALSE;

  const CuvFormat stated = {
    .video = GST_VIDEO_INFO_FORMAT (&info),
    .width = info.width,
    .height = info.height,
    .colorimetry = info.colorimetry,
    /* In 1.22, the info has a guess instead whenever the colorimetry is not stated. */
    .chroma_site = site ? gst_video_chroma_site_from_string (site) : GST_VIDEO_CHROMA_SITE_UNKNOWN,
    .aspect_n = MAX (info.par_n, 1),
    .aspect_d = info.par_d,
    .interlace = info.interlace_mode <= GST_VIDEO_INTERLACE_MODE_MIXED ?
        info.interlace_mode :
        GST_VIDEO_INTERLACE_MODE_PROGRESSIVE,
    .field_order = GST_VIDEO_INFO_FIELD_ORDER (&info),
    .peak = peak_of (caps),
  };
  *format = cuv_format_as_video (&stated, stated.video);
  format->discarded = discarded_colorimetry (structure, format);
  if (format->discarded.range != GST_VIDEO_COLOR_RANGE_UNKNOWN)
    format->colorimetry.range = format->discarded.range;
  for (int i = 0; i < CUV_N_VIDEO_FORMATS; i++)
    if (cuv_video_formats[i] == stated.video)
      return TRUE;
  return FALSE;
}

gboolean
cuv_caps_parse (const GstCaps *caps, CuvFormat *format, GError **error)
{
  const GstStructure *structure =
      gst_caps_is_fixed (caps) ? gst_caps_get_structure (caps, 0) : NULL;
  const gboolean matrix = structure && gst_structure_has_name (structure, CUV_MATRIX_CAPS_NAME);
  const gboolean bayer = structure && gst_structure_has_name (structure, CUV_BAYER_CAPS_NAME);

  if (matrix    ? parse_matrix (structure, format) :
          bayer ? parse_bayer (structure, format) :
                  structure && parse_video (caps, format))
    return cuv_format_check_size (format, error);

  g_autofree char *text = gst_caps_to_string (caps);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected a video format with width and height, or a matrix with those, depth and channels, "
      "not %s",
      text);
  return FALSE;
}

static void
describe_fields (const CuvFormat *format, GstStructure *structure)
{
  const char *stated = gst_structure_get_string (structure, "interlace-mode");

  /* Fields that are not interleaved are taken as a progressive picture, and keep their label. */
  if (stated && gst_video_interlace_mode_from_string (stated) > GST_VIDEO_INTERLACE_MODE_MIXED)
    return;
  if (stated)
    gst_structure_set (structure, "interlace-mode", G_TYPE_STRING,
        gst_video_interlace_mode_to_string (format->interlace), NULL);
  if (format->field_order)
    gst_structure_set (structure, "field-order", G_TYPE_STRING,
        gst_video_field_order_to_string (format->field_order), NULL);
  else if (stated && !format->interlace)
    gst_structure_remove_field (structure, "field-order");
}

static GstStructure *
describe_video (const CuvFormat *format, GstStructure *structure)
{
  g_autofree char *colorimetry = gst_video_colorimetry_to_string (&format->colorimetry);
  g_autofree char *chroma_site = gst_video_chroma_site_to_string (format->chroma_site);

  gst_structure_set (structure, "format", G_TYPE_STRING, gst_video_format_to_string (format->video),
      "colorimetry", G_TYPE_STRING, colorimetry, NULL);
  if (chroma_site)
    gst_structure_set (structure, "chroma-site", G_TYPE_STRING, chroma_site, NULL);
  else
    gst_structure_remove_field (structure, "chroma-site");
  if (format->aspect_n != format->aspect_d ||
      gst_structure_has_field (structure, "pixel-aspect-ratio"))
    gst_structure_set (structure, "pixel-aspect-ratio", GST_TYPE_FRACTION, format->aspect_n,
        format->aspect_d, NULL);
  describe_fields (format, structure);
  return structure;
}

static GstStructure *
describe_matrix (const CuvFormat *format)
{
  GstStructure *structure = gst_structure_new (CUV_MATRIX_CAPS_NAME, "depth", G_TYPE_STRING,
      cuv_depth_names[format->depth], "channels", G_TYPE_INT, format->channels, "layout",
      G_TYPE_STRING, format->planar ? "planar" : "interleaved", NULL);

  if (format->colorspace)
    gst_structure_set (structure, "colorspace", G_TYPE_STRING, format->colorspace, NULL);
  if (format->batch)
    gst_structure_set (structure, "batch", G_TYPE_INT, format->batch, NULL);
  return structure;
}

GstStructure *
cuv_caps_describe (const CuvFormat *format, const GstStructure *like)
{
  GstStructure *structure;
  int rate_n = 0, rate_d = 1;

  if (cuv_format_is_matrix (format))
    structure = describe_matrix (format);
  else if (gst_structure_has_name (like, CUV_VIDEO_CAPS_NAME))
    structure = describe_video (format, gst_structure_copy (like));
  else
    structure = describe_video (format, gst_structure_new_empty (CUV_VIDEO_CAPS_NAME));

  gst_structure_get_fraction (like, "framerate", &rate_n, &rate_d);
  gst_structure_set (structure, "width", G_TYPE_INT, format->width, "height", G_TYPE_INT,
      format->height, "framerate", GST_TYPE_FRACTION, rate_n, rate_d, NULL);
  return structure;
}

GstStructure *
cuv_caps_describe_at_rate (const CuvFormat *format, int rate, const GstStructure *like)
{
  GstStructure *structure = cuv_caps_describe (format, like);
  int rate_n, rate_d;

  if (rate > 1 && gst_structure_get_fraction (structure, "framerate", &rate_n, &rate_d) &&
      gst_util_fraction_multiply (rate_n, rate_d, rate, 1, &rate_n, &rate_d))
    gst_structure_set (structure, "framerate", GST_TYPE_FRACTION, rate_n, rate_d, NULL);
  return structure;
}

void
cuv_caps_drop_hdr (GstStructure *structure)
{
  gst_structure_remove_fields (structure, "mastering-display-info", "content-light-level", NULL);
}
