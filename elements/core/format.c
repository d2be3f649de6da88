#include "elements/core/format.h"

#include "elements/core/colorspace.h"

/* GStreamer takes anything taller for high definition. */
enum { TALLEST_SD = 576 };

enum { BAYER_LETTERS = 4 };

#define FORMAT_ID(name) GST_VIDEO_FORMAT_##name,
const GstVideoFormat cuv_video_formats[CUV_N_VIDEO_FORMATS] = { CUV_VIDEO_FORMATS (FORMAT_ID) };

/* The layouts that a GstVideoFormatInfo does not describe, or describes wrongly. All of these are
 * little-endian. */
typedef struct {
  GstVideoFormat video;
  CuvPackingKind packing;
  guint pixels, bytes; /* in a group of packed words */
  guint shift;
  guint offsets[GST_VIDEO_MAX_COMPONENTS]; /* the bytes before each channel's first sample */
} Amendment;

static const Amendment amendments[] = {
  { GST_VIDEO_FORMAT_Y210, .shift = 6, .offsets = { 0, 2, 6 } },
  { GST_VIDEO_FORMAT_v210, CUV_PACKED_V210, .pixels = 6, .bytes = 16 },
  { GST_VIDEO_FORMAT_RGB10A2_LE, CUV_PACKED_RGB10A2, .pixels = 1, .bytes = 4 },
};

const char *const cuv_depth_names[] = { "u8", "u16", "s16", "s32", "f16", "f32", "f64", NULL };

#define BAYER_NAMES(suffix) "rggb" suffix, "bggr" suffix, "grbg" suffix, "gbrg" suffix
const char *const cuv_bayer_names[] = { BAYER_NAMES (""), BAYER_NAMES ("10le"),
  BAYER_NAMES ("10be"), BAYER_NAMES ("12le"), BAYER_NAMES ("12be"), BAYER_NAMES ("14le"),
  BAYER_NAMES ("14be"), BAYER_NAMES ("16le"), BAYER_NAMES ("16be"), NULL };

static const GstVideoFormatInfo *
info_of (const CuvFormat *format)
{
  return gst_video_format_get_info (format->video);
}

static const Amendment *
amendment_of (const CuvFormat *format)
{
  for (gsize i = 0; i < G_N_ELEMENTS (amendments); i++)
    if (amendments[i].video == format->video)
      return &amendments[i];
  return NULL;
}

gboolean
cuv_format_is_matrix (const CuvFormat *format)
{
  return format->video == GST_VIDEO_FORMAT_UNKNOWN;
}

gboolean
cuv_format_is_yuv (const CuvFormat *format)
{
  return GST_VIDEO_FORMAT_INFO_IS_YUV (info_of (format));
}

gboolean
cuv_format_is_subsampled (const CuvFormat *format)
{
  return info_of (format)->w_sub[GST_VIDEO_COMP_U] > 0;
}

gboolean
cuv_format_has_alpha (const CuvFormat *format)
{
  return GST_VIDEO_FORMAT_INFO_HAS_ALPHA (info_of (format));
}

gboolean
cuv_format_is_packed (const CuvFormat *format)
{
  const Amendment *amendment = amendment_of (format);

  return amendment && amendment->packing;
}

gboolean
cuv_format_is_hdr (const CuvFormat *format)
{
  return format->colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
      format->colorimetry.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

gboolean
cuv_format_equal (const CuvFormat *a, const CuvFormat *b)
{
  return a->video == b->video && a->width == b->width && a->height == b->height &&
      a->depth == b->depth && a->channels == b->channels && a->planar == b->planar &&
      a->colorspace == b->colorspace && a->bayer == b->bayer && a->chroma_site == b->chroma_site &&
      a->aspect_n == b->aspect_n && a->aspect_d == b->aspect_d && a->interlace == b->interlace &&
      a->batch == b->batch && gst_video_colorimetry_is_equal (&a->colorimetry, &b->colorimetry);
}

gboolean
cuv_format_check_size (const CuvFormat *format, GError **error)
{
  if (MIN (format->width, format->height) >= 1 &&
      MAX (format->width, format->height) <= CUV_MAX_SIZE &&
      (format->batch < 2 || cuv_format_item_size (format) <= G_MAXUINT32) &&
      cuv_format_default_layout (format).size <= G_MAXUINT32)
    return TRUE;

  g_autofree char *frame = cuv_format_describe (format);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected a frame of at most %dx%d and under 4 GiB, not %s", CUV_MAX_SIZE, CUV_MAX_SIZE,
      frame);
  return FALSE;
}

gboolean
cuv_format_check_single (const CuvFormat *format, GError **error)
{
  if (format->batch < 2)
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected single frames, not batches of %d; filter before cudatensor, or give it batch=1",
      format->batch);
  return FALSE;
}

/* Fills in what caps left unsaid of the colorimetry and chroma site, as GStreamer would guess
 * it. */
static void
resolve_color (CuvFormat *format)
{
  GstVideoColorimetry *colorimetry = &format->colorimetry;
  const gboolean yuv = cuv_format_is_yuv (format), tall = format->height > TALLEST_SD;

  if (yuv && colorimetry->matrix <= GST_VIDEO_COLOR_MATRIX_RGB)
    colorimetry->matrix = tall ? GST_VIDEO_COLOR_MATRIX_BT709 : GST_VIDEO_COLOR_MATRIX_BT601;
  if (colorimetry->range == GST_VIDEO_COLOR_RANGE_UNKNOWN)
    colorimetry->range = yuv ? GST_VIDEO_COLOR_RANGE_16_235 : GST_VIDEO_COLOR_RANGE_0_255;

  if (GST_VIDEO_FORMAT_INFO_IS_RGB (info_of (format))) {
    colorimetry->matrix = GST_VIDEO_COLOR_MATRIX_RGB;
  } else if (!yuv) {
    colorimetry->matrix = GST_VIDEO_COLOR_MATRIX_BT601;
    colorimetry->range = GST_VIDEO_COLOR_RANGE_0_255;
  }

  if (!cuv_format_is_subsampled (format))
    format->chroma_site = GST_VIDEO_CHROMA_SITE_UNKNOWN;
  else if (format->chroma_site == GST_VIDEO_CHROMA_SITE_UNKNOWN)
    format->chroma_site = tall ? GST_VIDEO_CHROMA_SITE_MPEG2 : GST_VIDEO_CHROMA_SITE_JPEG;
}

gboolean
cuv_format_init_bayer (CuvFormat *format, const char *name)
{
  if (!name || !g_strv_contains (cuv_bayer_names, name))
    return FALSE;
  *format = (CuvFormat){
    .depth = name[BAYER_LETTERS] ? CUV_U16 : CUV_U8,
    .channels = 1,
    .bayer = g_intern_string (name),
    .aspect_n = 1,
    .aspect_d = 1,
  };
  return TRUE;
}

CuvFormat
cuv_format_as_video (const CuvFormat *format, GstVideoFormat video)
{
  const GstVideoFormatInfo *info = gst_video_format_get_info (video);
  CuvFormat result = {
    .video = video,
    .width = format->width,
    .height = format->height,
    .depth = info->depth[0] > 8 ? CUV_U16 : CUV_U8,
    .channels = (int) info->n_components,
    .planar = info->n_planes > 1,
    .colorimetry = format->colorimetry,
    .chroma_site = format->chroma_site,
    .aspect_n = format->aspect_n,
    .aspect_d = format->aspect_d,
    .interlace = format->interlace,
    .field_order = format->field_order,
    .peak = format->peak,
  };

  if (cuv_format_is_yuv (&result) != cuv_format_is_yuv (format)) {
    result.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_UNKNOWN;
    result.colorimetry.range = GST_VIDEO_COLOR_RANGE_UNKNOWN;
  }
  resolve_color (&result);
  return result;
}

CuvFormat
cuv_format_as_matrix (const CuvFormat *format)
{
  return (CuvFormat){
    .width = format->width,
    .height = format->height,
    .depth = format->depth,
    .channels = format->channels,
    .planar = format->planar,
    .colorspace = format->colorspace,
    .aspect_n = 1,
    .aspect_d = 1,
    .batch = format->batch,
  };
}

CuvFormat
cuv_format_retype (const CuvFormat *in, CuvDepth depth, int channels)
{
  if (depth == in->depth && channels == in->channels)
    return *in;
  if (channels == 1 && (depth == CUV_U8 || depth == CUV_U16))
    return cuv_format_as_video (
        in, depth == CUV_U8 ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_GRAY16_LE);
  return (CuvFormat){
    .width = in->width,
    .height = in->height,
    .depth = depth,
    .channels = channels,
    .planar = in->planar && channels > 1,
    .aspect_n = 1,
    .aspect_d = 1,
  };
}

CuvColorModel
cuv_format_color_model (const CuvFormat *format)
{
  CuvColorModel model = {
    .family = cuv_format_family (format),
    .limited_range = format->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235,
  };

  if (model.family == CUV_FAMILY_YUV)
    gst_video_color_matrix_get_Kr_Kb (format->colorimetry.matrix, &model.kr, &model.kb);
  for (CuvMosaic mosaic = CUV_MOSAIC_RGGB; format->bayer && mosaic <= CUV_MOSAIC_GBRG; mosaic++)
    if (g_str_has_prefix (format->bayer, cuv_bayer_names[mosaic - CUV_MOSAIC_RGGB]))
      model.mosaic = mosaic;
  return model;
}

gsize
cuv_format_item_size (const CuvFormat *format)
{
  return (gsize) format->width * format->height * format->channels * cuv_depth_size (format->depth);
}

CuvLayout
cuv_format_default_layout (const CuvFormat *format)
{
  CuvLayout layout = { .size = cuv_format_item_size (format) * MAX (format->batch, 1) };
  GstVideoInfo info;

  if (format->bayer) {
    layout.stride[0] = GST_ROUND_UP_4 (format->width) * cuv_depth_size (format->depth);
    layout.size = (gsize) layout.stride[0] * format->height;
  } else if (cuv_format_is_matrix (format)) {
    layout.stride[0] =
        format->width * (format->planar ? 1 : format->channels) * cuv_depth_size (format->depth);
  } else if (gst_video_info_set_interlaced_format (
                 &info, format->video, format->interlace, format->width, format->height)) {
    memcpy (layout.offset, info.offset, sizeof layout.offset);
    memcpy (layout.stride, info.stride, sizeof layout.stride);
    layout.size = info.size;
  }
  return layout;
}

static uint8_t *
address (const uint8_t *data, gsize offset)
{
  return (uint8_t *) ((uintptr_t) data + offset);
}

static void
add_matrix_planes (CuvImage *image, const CuvFormat *format, const CuvLayout *layout, uint8_t *data)
{
  image->n_planes = format->planar ? format->channels : 1;
  for (int p = 0; p < image->n_planes; p++) {
    CuvPlane *plane = &image->planes[p];

    *plane = cuv_plane_shape (
        format->width, format->height, format->channels / image->n_planes, format->depth);
    plane->stride = layout->stride[0];
    plane->data = address (data, layout->offset[0] + p * plane->stride * plane->height);
    plane->channel[0] = (int8_t) p;
  }
  if (format->bayer && format->depth == CUV_U16) {
    image->planes[0].type.bits =
        (uint8_t) g_ascii_strtoull (format->bayer + BAYER_LETTERS, NULL, 10);
    image->planes[0].type.swapped = g_str_has_suffix (format->bayer, "be");
  }
}

static CuvGrid
grid_of (guint subsampling, guint cosited)
{
  return subsampling == 0 ? CUV_GRID_FULL : cosited ? CUV_GRID_COSITED : CUV_GRID_CENTRED;
}

static void
amend (CuvPlane *plane, const Amendment *amendment, int channel)
{
  plane->data = address (plane->data, amendment->offsets[channel]);
  plane->type.shift = (uint8_t) amendment->shift;
  plane->type.swapped = false;
  if (amendment->packing) {
    plane->step = (int) amendment->bytes;
    plane->packing = (CuvPacking){ (uint8_t) amendment->packing,
      (uint8_t) (amendment->pixels / cuv_grid_span (plane->grid_x)) };
  }
}

static void
add_video_planes (CuvImage *image, const CuvFormat *format, const CuvLayout *layout, uint8_t *data)
{
  const GstVideoFormatInfo *info = info_of (format);
  const Amendment *amendment = amendment_of (format);
  const int size = cuv_depth_size (format->depth);
  /* Luma always has a plane of its own. So where YUV's channels share memory, as in YUY2 and AYUV,
   * each is a plane with gaps. */
  const gboolean apart = info->n_planes == 1 && cuv_format_is_yuv (format),
                 packed = cuv_format_is_packed (format);

  for (int c = 0; c < format->channels; c++) {
    const guint index = info->plane[c];

    if (c == 0 || apart || index != info->plane[c - 1]) {
      CuvPlane *plane = &image->planes[image->n_planes++];

      *plane = (CuvPlane){
        .data =
            address (data, layout->offset[index] + (apart && !amendment ? info->poffset[c] : 0)),
        .stride = layout->stride[index],
        .width = cuv_ceil_div (format->width, 1 << info->w_sub[c]),
        .height = cuv_ceil_div (format->height, 1 << info->h_sub[c]),
        .slots = apart ? 1 :
            packed     ? format->channels :
                         info->pixel_stride[c] / size,
        .step = info->pixel_stride[c],
        .type = { format->depth, info->depth[c], info->shift[c],
            size > 1 && !GST_VIDEO_FORMAT_INFO_IS_LE (info) },
        .grid_x = grid_of (info->w_sub[c], format->chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED),
        .grid_y = grid_of (info->h_sub[c], format->chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED),
        .channel = { CUV_PADDING, CUV_PADDING, CUV_PADDING, CUV_PADDING },
      };
      if (amendment)
        amend (plane, amendment, c);
    }

    /* GStreamer gives the offset of P010's V as 1, in samples rather than bytes. */
    const int slot = apart ? 0 : packed ? c : cuv_ceil_div ((int) info->poffset[c], size);
    image->planes[image->n_planes - 1].channel[slot] = (int8_t) c;
  }
}

CuvImage
cuv_format_image (const CuvFormat *format, const CuvLayout *layout, uint8_t *data)
{
  CuvImage image = { .channels = format->channels, .has_alpha = cuv_format_has_alpha (format) };

  if (cuv_format_is_matrix (format))
    add_matrix_planes (&image, format, layout, data);
  else
    add_video_planes (&image, format, layout, data);
  return image;
}

CuvImage
cuv_format_shape (const CuvFormat *format)
{
  return cuv_format_image (format, &(CuvLayout){ 0 }, NULL);
}

char *
cuv_format_describe (const CuvFormat *format)
{
  if (!cuv_format_is_matrix (format))
    return g_strdup_printf ("%dx%d %s", format->width, format->height, info_of (format)->name);
  if (format->bayer)
    return g_strdup_printf ("%dx%d Bayer %s", format->width, format->height, format->bayer);
  if (format->batch > 1)
    return g_strdup_printf ("a batch of %d %dx%d matrices of %d %s%s", format->batch, format->width,
        format->height, format->channels, format->planar ? "planar " : "",
        cuv_depth_names[format->depth]);
  return g_strdup_printf ("a %dx%d matrix of %d %s%s%s%s", format->width, format->height,
      format->channels, format->planar ? "planar " : "", cuv_depth_names[format->depth],
      format->colorspace ? " in " : "", format->colorspace ? format->colorspace : "");
}
