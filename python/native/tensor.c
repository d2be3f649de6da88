#include "python/native/tensor.h"

#include "plugin/negotiation/caps.h"

#define REFUSE(error, ...) \
  (g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, __VA_ARGS__), FALSE)

static DLDataType
dtype_of (CuvDepth depth)
{
  const char kind = cuv_depth_names[depth][0];

  return (DLDataType){ kind == 'f' ? DLPACK_FLOAT :
        kind == 'u'                ? DLPACK_UINT :
                                     DLPACK_INT,
    8 * cuv_depth_size (depth), 1 };
}

static void
add_axis (DLTensor *tensor, int64_t length, int64_t stride)
{
  tensor->shape[tensor->ndim] = length;
  tensor->strides[tensor->ndim++] = stride;
}

/* The bytes from each plane to the next, or 0 if no one tensor holds them all. */
static ptrdiff_t
plane_spacing (const CuvImage *image)
{
  const CuvPlane *first = image->planes;
  const ptrdiff_t spacing =
      image->n_planes > 1 ? first[1].data - first->data : first->stride * first->height;

  for (int p = 1; p < image->n_planes; p++)
    if (first[p].data != first->data + p * spacing || first[p].stride != first->stride ||
        first[p].slots != first->slots)
      return 0;
  return spacing;
}

gboolean
cuv_tensor_from_image (DLTensor *tensor, CuvAxes *axes, const CuvFormat *format,
    const CuvImage *image, int plane, int batch, GError **error)
{
  const CuvPlane *first = &image->planes[MAX (plane, 0)];
  const int size = cuv_depth_size (format->depth);
  const gboolean stacked = plane == CUV_ALL_PLANES && (format->planar || image->n_planes > 1);
  const ptrdiff_t spacing = stacked ? plane_spacing (image) : 0;

  if (stacked && (cuv_format_is_subsampled (format) || spacing <= 0))
    return REFUSE (error,
        "a frame of %s is not one tensor; take its planes, or convert it with cudacvtcolor",
        gst_video_format_to_string (format->video));
  if (first->type.swapped)
    return REFUSE (error, "a tensor cannot be big-endian; convert the frame with cudacvtcolor");
  if (first->stride < 0 || (first->stride | spacing | (ptrdiff_t) first->data) % size)
    return REFUSE (error, "the frame's rows run backwards, or are not aligned to its samples");

  *tensor = (DLTensor){
    .data = first->data,
    .dtype = dtype_of (format->depth),
    .shape = axes->shape,
    .strides = axes->strides,
  };
  if (batch != CUV_NO_BATCH)
    add_axis (tensor, batch, (int64_t) cuv_format_item_size (format) / size);
  if (stacked)
    add_axis (tensor, image->n_planes, spacing / size);
  add_axis (tensor, first->height, first->stride / size);
  add_axis (tensor, first->width, first->step / size);
  if (first->slots > 1 || (batch != CUV_NO_BATCH && !stacked))
    add_axis (tensor, first->slots, 1);
  return TRUE;
}

typedef struct {
  int64_t length, stride;
} Axis;

/* Counts from the last axis. Those before the first have length 1. */
static Axis
axis_from_end (const DLTensor *tensor, int place)
{
  const int index = tensor->ndim - 1 - place;
  int64_t dense = 1;

  if (index < 0)
    return (Axis){ 1, 0 };
  for (int later = index + 1; later < tensor->ndim; later++)
    dense *= tensor->shape[later];
  return (Axis){ tensor->shape[index], tensor->strides ? tensor->strides[index] : dense };
}

static gboolean
read_depth (const DLTensor *tensor, CuvDepth *depth, GError **error)
{
  for (*depth = 0; cuv_depth_names[*depth]; (*depth)++) {
    const DLDataType known = dtype_of (*depth);

    if (memcmp (&known, &tensor->dtype, sizeof known) == 0)
      return TRUE;
  }
  return REFUSE (
      error, "expected a tensor of uint8, uint16, int16, int32, float16, float32 or float64");
}

static gboolean
check_axes (const DLTensor *tensor, gboolean takes_batch, GError **error)
{
  if (tensor->ndim < 2)
    return REFUSE (error, "expected a tensor of two or three axes, not %d", tensor->ndim);
  for (int a = 0; a < tensor->ndim; a++) {
    const gint64 length = tensor->shape[a];

    if (takes_batch && a == tensor->ndim - 1 - CUV_FRAME_AXES && length <= G_MAXINT)
      continue;
    if (a < tensor->ndim - CUV_FRAME_AXES && length != 1)
      return REFUSE (error, "expected one frame, not a batch of %" G_GINT64_FORMAT, length);
    if (length < 1 || length > CUV_MAX_SIZE)
      return REFUSE (
          error, "expected axes of 1 to %d, not %" G_GINT64_FORMAT, CUV_MAX_SIZE, length);
  }
  return TRUE;
}

/* Whether a tensor with no caps is read as C×H×W. */
static gboolean
ends_in_a_row (const DLTensor *tensor)
{
  return tensor->ndim > 2 && axis_from_end (tensor, 0).length > CUV_MAX_INTERLEAVED;
}

static gboolean
has_channels_first (const DLTensor *tensor, const GstStructure *wish)
{
  const char *layout = gst_structure_get_string (wish, "layout"),
             *video = gst_structure_get_string (wish, "format");
  const GstVideoFormatInfo *info =
      video ? gst_video_format_get_info (gst_video_format_from_string (video)) : NULL;

  if (info && info->n_components > 1)
    return info->n_planes > 1;
  if (layout)
    return g_str_equal (layout, "planar");
  return ends_in_a_row (tensor);
}

static gboolean
keep_wish (GQuark field, const GValue *value, gpointer structure)
{
  gst_structure_set_value (structure, g_quark_to_string (field), value);
  return TRUE;
}

static GstCaps *
complete (const GstStructure *wish, const CuvFormat *matrix)
{
  GstStructure *structure = cuv_caps_describe (matrix, wish);

  if (!gst_structure_has_name (wish, CUV_MATRIX_CAPS_NAME)) {
    gst_structure_set_name (structure, gst_structure_get_name (wish));
    gst_structure_remove_fields (structure, "depth", "channels", "layout", NULL);
  }
  G_GNUC_BEGIN_IGNORE_DEPRECATIONS /* for a successor that came in 1.26 */
      gst_structure_foreach (wish, keep_wish, structure);
  G_GNUC_END_IGNORE_DEPRECATIONS
  return gst_caps_new_full (structure, NULL);
}

static gboolean
check_caps (const GstCaps *caps, const CuvFormat *matrix, GError **error)
{
  CuvFormat format;

  if (!cuv_caps_parse (caps, &format, error))
    return FALSE;

  const CuvImage stated = cuv_format_shape (&format);
  const CuvPlane *chroma = cuv_image_chroma (&stated);
  /* Not so in NV24, AYUV and RGB10A2_LE. */
  const gboolean even_and_adjacent =
      chroma->slots == stated.planes[0].slots && chroma->step == cuv_plane_pixel_bytes (chroma);
  if (even_and_adjacent && !cuv_format_is_subsampled (&format) && !stated.planes[0].type.swapped &&
      format.width == matrix->width && format.height == matrix->height &&
      format.depth == matrix->depth && stated.n_planes * stated.planes[0].slots == matrix->channels)
    return TRUE;

  g_autofree char *expected = cuv_format_describe (&format), *given = cuv_format_describe (matrix);
  return REFUSE (error, "the appsrc's caps say %s, but the tensor is %s", expected, given);
}

/* Gives @matrix its size and channels, by its `planar`. Returns where the samples lie. */
static CuvStrided
read_axes (const DLTensor *tensor, CuvFormat *matrix)
{
  const int last = !matrix->planar && tensor->ndim > 2, size = tensor->dtype.bits / 8;
  const Axis x = axis_from_end (tensor, last), y = axis_from_end (tensor, last + 1),
             c = axis_from_end (tensor, last ? 0 : 2);

  matrix->width = (int) x.length;
  matrix->height = (int) y.length;
  matrix->channels = (int) c.length;
  return (CuvStrided){ (const uint8_t *) tensor->data + tensor->byte_offset, x.stride * size,
    y.stride * size, c.stride * size };
}

static gboolean
check_channels (const CuvFormat *matrix, GError **error)
{
  return matrix->channels <= (matrix->planar ? CUV_MAX_PLANES : CUV_MAX_INTERLEAVED) ||
      REFUSE (error, "expected at most %d channels last, or %d first, not %d", CUV_MAX_INTERLEAVED,
          CUV_MAX_PLANES, matrix->channels);
}

GstCaps *
cuv_tensor_to_image (const DLTensor *tensor, const GstCaps *wish, CuvImage *image, GError **error)
{
  g_autoptr (GstStructure) stated = wish && gst_caps_get_size (wish) ?
      gst_structure_copy (gst_caps_get_structure (wish, 0)) :
      gst_structure_new_empty (CUV_MATRIX_CAPS_NAME);
  CuvFormat matrix = { 0 };

  if (!read_depth (tensor, &matrix.depth, error) || !check_axes (tensor, FALSE, error))
    return NULL;

  matrix.planar = has_channels_first (tensor, stated);
  const CuvStrided samples = read_axes (tensor, &matrix);
  /* Video has its own number of channels, which check_caps() holds the tensor to. */
  if (gst_structure_has_name (stated, CUV_MATRIX_CAPS_NAME) && !check_channels (&matrix, error))
    return NULL;

  g_autoptr (GstCaps) caps = complete (stated, &matrix);
  if (!check_caps (caps, &matrix, error))
    return NULL;

  *image = cuv_format_shape (&matrix);
  if (cuv_strided_as_image (&samples, image))
    return g_steal_pointer (&caps);
  g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected a tensor whose rows are contiguous and in order; make a contiguous copy");
  return NULL;
}

static gboolean
has_type (const DLTensor *tensor, int code, int bits)
{
  return tensor->dtype.code == code && tensor->dtype.bits == bits && tensor->dtype.lanes == 1;
}

static void
find_span (const DLTensor *tensor, const uint8_t **start, const uint8_t **end)
{
  const int size = tensor->dtype.bits / 8;

  *start = (const uint8_t *) tensor->data + tensor->byte_offset;
  *end = *start + size;
  for (int place = 0; place < tensor->ndim; place++) {
    const Axis axis = axis_from_end (tensor, place);

    if (axis.length == 0) {
      *end = *start;
      return;
    }
    *(axis.stride < 0 ? start : end) += (axis.length - 1) * axis.stride * size;
  }
}

gboolean
cuv_tensor_to_items (const DLTensor *tensor, CuvTensorItems *items, const uint8_t **start,
    const uint8_t **end, GError **error)
{
  const CuvStridedType type = has_type (tensor, DLPACK_BOOL, 8) ? CUV_STRIDED_BOOL :
      has_type (tensor, DLPACK_INT, 64)                         ? CUV_STRIDED_INT64 :
                                                                  CUV_STRIDED_SAME;
  CuvFormat matrix = {
    .depth = type == CUV_STRIDED_INT64 ? CUV_S32 : CUV_U8, .aspect_n = 1, .aspect_d = 1
  };

  if (type == CUV_STRIDED_SAME && !read_depth (tensor, &matrix.depth, NULL))
    return REFUSE (error,
        "expected a tensor of bool, uint8, uint16, int16, int32, int64, float16, float32 or "
        "float64");
  if (!check_axes (tensor, TRUE, error))
    return FALSE;

  const Axis batch = axis_from_end (tensor, CUV_FRAME_AXES);
  matrix.planar = ends_in_a_row (tensor);
  items->samples = read_axes (tensor, &matrix);
  items->samples.type = type;
  items->format = matrix;
  items->is_batch = tensor->ndim > CUV_FRAME_AXES;
  items->count = (int) batch.length;
  items->spacing = batch.stride * (tensor->dtype.bits / 8);
  find_span (tensor, start, end);
  return check_channels (&matrix, error) && cuv_format_check_size (&matrix, error);
}
