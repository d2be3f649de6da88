#include "plugin/memory/layout.h"

#include "plugin/memory/compat.h"

G_GNUC_PRINTF (2, 3)
static gboolean
bad_buffer (GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (
      error, g_error_new_valist (GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, format, arguments));
  va_end (arguments);
  return FALSE;
}

static GstVideoMeta *
video_meta_of (GstBuffer *buffer, const CuvFormat *format)
{
  return cuv_format_is_matrix (format) ? NULL : gst_buffer_get_video_meta (buffer);
}

CuvLayout
cuv_buffer_layout (GstBuffer *buffer, const CuvFormat *format)
{
  const GstVideoMeta *meta = video_meta_of (buffer, format);
  GstMemory *memory = gst_buffer_n_memory (buffer) ? gst_buffer_peek_memory (buffer, 0) : NULL;
  const GstVideoInfo *pitched = gst_is_cuda_memory (memory) && !cuv_format_is_matrix (format) ?
      &GST_CUDA_MEMORY_CAST (memory)->info :
      NULL;
  CuvLayout layout = { .size = gst_buffer_get_size (buffer) };

  if (!meta && !pitched)
    return cuv_format_default_layout (format);
  memcpy (layout.offset, meta ? meta->offset : pitched->offset, sizeof layout.offset);
  memcpy (layout.stride, meta ? meta->stride : pitched->stride, sizeof layout.stride);
  return layout;
}

static gboolean
plane_fits (const CuvPlane *plane, gsize size)
{
  const uintptr_t offset = (uintptr_t) plane->data;

  if (offset > size || (plane->height > 1 && ABS (plane->stride) < cuv_plane_row_bytes (plane)))
    return FALSE;

  const gint64 first = (gint64) offset, last = first + (plane->height - 1) * plane->stride;
  return last >= 0 && MAX (first, last) + cuv_plane_row_bytes (plane) <= (gint64) size;
}

gboolean
cuv_buffer_has_pending_crop (GstBuffer *buffer, const CuvFormat *format)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  return crop && (crop->width != (guint) format->width || crop->height != (guint) format->height);
}

gboolean
cuv_buffer_locate (GstBuffer *buffer, const CuvFormat *format, CuvImage *image, GError **error)
{
  const GstVideoMeta *meta = video_meta_of (buffer, format);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  const guint width = meta ? meta->width : (guint) format->width,
              height = meta ? meta->height : (guint) format->height;
  const gsize size = gst_buffer_get_size (buffer);
  const CuvLayout layout = cuv_buffer_layout (buffer, format);

  if (meta &&
      (meta->format != format->video || width < (guint) format->width ||
          height < (guint) format->height || MAX (width, height) > G_MAXUINT16)) {
    g_autofree char *expected = cuv_format_describe (format);

    return bad_buffer (error,
        "the buffer's video meta describes %ux%u, format %d, but its caps say %s", width, height,
        meta->format, expected);
  }
  if (crop &&
      ((guint64) crop->x + crop->width > width || (guint64) crop->y + crop->height > height))
    return bad_buffer (
        error, "the buffer's crop meta reaches outside its %ux%u frame", width, height);

  *image = cuv_format_image (format, &layout, NULL);
  if (crop && !cuv_buffer_has_pending_crop (buffer, format))
    cuv_image_crop (
        image, (CuvRect){ (int) crop->x, (int) crop->y, format->width, format->height });

  /* Nothing but its size says that a matrix in system memory was cut at the right place. */
  gboolean fits = !cuv_format_is_matrix (format) || size <= layout.size ||
      gst_is_cuda_memory (gst_buffer_peek_memory (buffer, 0));
  fits &= format->batch < 2 || size >= layout.size;
  for (int p = 0; p < image->n_planes; p++)
    fits &= plane_fits (&image->planes[p], size);
  if (fits)
    return TRUE;

  g_autofree char *expected = cuv_format_describe (format);
  if (meta)
    return bad_buffer (error,
        "the strides and offsets in the buffer's video meta do not fit %s into its %" G_GSIZE_FORMAT
        " bytes",
        expected, size);
  return bad_buffer (error,
      "the buffer has %" G_GSIZE_FORMAT " bytes, but %s takes %" G_GSIZE_FORMAT, size, expected,
      layout.size);
}

gboolean
cuv_buffer_has_default_layout (GstBuffer *buffer, const CuvFormat *format)
{
  const CuvLayout actual = cuv_buffer_layout (buffer, format),
                  usual = cuv_format_default_layout (format);
  const guint planes = MAX (gst_video_format_get_info (format->video)->n_planes, 1);

  return memcmp (actual.offset, usual.offset, planes * sizeof (gsize)) == 0 &&
      memcmp (actual.stride, usual.stride, planes * sizeof (int)) == 0;
}

/* Whether the default layout is that of a matrix. */
static gboolean
is_dense (const CuvFormat *format)
{
  const CuvFormat matrix = cuv_format_as_matrix (format);
  const CuvImage own = cuv_format_shape (format), dense = cuv_format_shape (&matrix);
  const GstVideoFormatInfo *info = gst_video_format_get_info (format->video);

  /* GBR's first plane in memory is not that of the first channel. */
  return !cuv_format_is_subsampled (format) && info->plane[0] == 0 &&
      cuv_planes_hold_the_same (own.planes, dense.planes) && !own.planes[0].type.swapped &&
      cuv_format_default_layout (format).size == cuv_format_default_layout (&matrix).size;
}

GstBuffer *
cuv_buffer_reinterpret (GstBuffer *buffer, const CuvFormat *in, const CuvFormat *out)
{
  CuvLayout layout = cuv_format_default_layout (out);
  CuvImage image;

  if (!is_dense (in) || !is_dense (out) || cuv_format_default_layout (in).size != layout.size ||
      gst_buffer_get_video_crop_meta (buffer) || !cuv_buffer_locate (buffer, in, &image, NULL) ||
      !cuv_buffer_has_default_layout (buffer, in))
    return NULL;

  /* Other plugins read colour frames by what a CUDA memory says of itself. */
  const gboolean cuda = gst_is_cuda_memory (gst_buffer_peek_memory (buffer, 0));
  if (cuda ? !cuv_format_is_matrix (out) && out->channels > 1 :
             gst_buffer_get_size (buffer) != layout.size)
    return NULL;

  GstBuffer *view = gst_buffer_copy_region (buffer, GST_BUFFER_COPY_MEMORY, 0, -1);
  gst_buffer_add_parent_buffer_meta (view, buffer);
  if (cuda && !cuv_format_is_matrix (out))
    gst_buffer_add_video_meta_full (view, GST_VIDEO_FRAME_FLAG_NONE, out->video, out->width,
        out->height, 1, layout.offset, layout.stride);
  return view;
}
