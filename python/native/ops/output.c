#include "python/native/ops/output.h"

#include "elements/color/recolor.h"
#include "plugin/labels.h"
#include "plugin/memory/layout.h"
#include "plugin/metas.h"
#include "plugin/negotiation/caps.h"

/* Lays a result out with no gaps, and describes those bytes as a @matrix. */
static gboolean
lay_out_item (const CuvFormats *formats, CuvFormat *matrix, CuvLayout *layout, GError **error)
{
  const CuvFormat *result = &formats->result;
  const CuvImage shape = cuv_format_shape (result);
  const CuvPlane *first = shape.planes, *chroma = cuv_image_chroma (&shape);

  if (cuv_format_is_subsampled (result) || first->type.swapped || chroma->slots != first->slots ||
      first->packing.kind || first->step != cuv_plane_pixel_bytes (first)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "a batch cannot hold frames of %s; pass them one at a time",
        gst_video_format_to_string (result->video));
    return FALSE;
  }

  *matrix = cuv_format_as_matrix (result);
  matrix->channels = shape.n_planes * first->slots;
  matrix->planar = matrix->channels == 1 ? formats->in.planar : shape.n_planes > 1;
  *layout = cuv_format_default_layout (matrix);
  for (int p = 1; p < MIN (shape.n_planes, GST_VIDEO_MAX_PLANES); p++) {
    layout->stride[p] = layout->stride[0];
    layout->offset[p] = p * layout->size / shape.n_planes;
  }
  return TRUE;
}

static GstCaps *
describe (const CuvFormat *format, const CuvFormats *formats, int batch, const GstCaps *like,
    gboolean cuda)
{
  g_autoptr (GstStructure) blank = like ? NULL : gst_structure_new_empty (CUV_MATRIX_CAPS_NAME);
  GstStructure *structure = cuv_caps_describe_at_rate (
      format, formats->wanted.rate, like ? gst_caps_get_structure (like, 0) : blank);
  GstCaps *caps = gst_caps_new_empty ();

  if (cuv_recolor_ends_hdr (&formats->in, &formats->result))
    cuv_caps_drop_hdr (structure);
  if (batch != CUV_NO_BATCH)
    gst_structure_set (structure, "batch", G_TYPE_INT, MAX (batch, 1), NULL);
  gst_caps_append_structure_full (caps, structure,
      cuda ? gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY) : NULL);
  return caps;
}

gboolean
cuv_output_open (CuvOutput *output, CuvLease *lease, const CuvFormats *formats, int batch,
    const GstCaps *like, GError **error)
{
  CuvFormat format = formats->result;
  CuvLayout layout = cuv_format_default_layout (&format);

  if (batch != CUV_NO_BATCH && !lay_out_item (formats, &format, &layout, error))
    return FALSE;

  const gsize size = layout.size * MAX (batch, 1);
  if (size > G_MAXUINT32) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected a result under 4 GiB, not a batch of %d items of %" G_GSIZE_FORMAT " bytes",
        batch, layout.size);
    return FALSE;
  }

  const gboolean video = !cuv_format_is_matrix (&format);
  g_autoptr (GstBuffer) buffer = cuv_lease_new_buffer (lease, video ? &format : NULL, size);
  if (!buffer)
    return FALSE;
  /* The default stream comes after any other that may still read the memory's last picture. */
  if (lease->context && cuv_cuda_memory_was_awaited (gst_buffer_peek_memory (buffer, 0)))
    cuv_lease_follow (lease, (CuvGpuQueue){ lease->context, cudaStreamLegacy });
  if (!gst_buffer_map (buffer, &output->map, GST_MAP_WRITE | (lease->context ? GST_MAP_CUDA : 0)))
    return cuv_check (lease->executor, cudaErrorMapBufferObjectFailed, "map the result");

  if (video)
    layout = cuv_buffer_layout (buffer, &format);
  output->first = (CuvView){ cuv_format_image (&formats->result, &layout, output->map.data),
    &formats->result, output->map.data + output->map.size, .keeps_padding = !video };
  output->batch = batch;
  output->spacing = layout.size;
  output->caps = describe (&format, formats, batch, like, lease->context != NULL);
  output->buffer = g_steal_pointer (&buffer);
  return TRUE;
}

const CuvView *
cuv_output_view (const CuvOutput *output, int item, CuvView *view)
{
  *view = output->first;
  for (int p = 0; p < view->image.n_planes; p++)
    view->image.planes[p].data += item * output->spacing;
  return view;
}

static gboolean
describes_memory (const GstMeta *meta)
{
  return GST_META_FLAG_IS_SET (meta, GST_META_FLAG_POOLED) ||
      gst_meta_api_type_has_tag (
          meta->info->api, g_quark_from_static_string (GST_META_TAG_MEMORY_STR)) ||
      meta->info->api == GST_PARENT_BUFFER_META_API_TYPE;
}

void
cuv_output_inherit (
    CuvOutput *output, GstBuffer *input, const CuvElement *element, const CuvFormats *formats)
{
  /* A copy keeps its regions, even if the element moves pixels with other settings. */
  static const CuvElement copier = { 0 };
  GstMetaTransformCopy whole = { FALSE, 0, -1 };
  gpointer state = NULL;

  gst_buffer_copy_into (
      output->buffer, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  cuv_buffer_relabel_fields (output->buffer, cuv_buffer_first_field (input, &formats->in), formats);
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (input, &state));)
    if (meta->info->transform_func && !describes_memory (meta) &&
        cuv_meta_still_holds (
            meta, input, cuv_formats_keep_picture (formats) ? &copier : element, formats))
      meta->info->transform_func (
          output->buffer, meta, input, g_quark_from_static_string ("gst-copy"), &whole);
}

GstSample *
cuv_output_close (CuvOutput *output, CuvLease *lease, GstSample *input)
{
  g_autoptr (GstBuffer) buffer = output->buffer;
  g_autoptr (GstCaps) caps = output->caps;

  if (lease->context && !cuv_cuda_memory_get_stream (output->map.memory))
    lease->must_wait = TRUE;
  gst_buffer_unmap (buffer, &output->map);
  return gst_sample_new (buffer, caps, input ? gst_sample_get_segment (input) : NULL,
      cuv_sample_info_new (output->batch));
}
