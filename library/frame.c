#include "library/gst/cudavision/cudavision.h"
#include "library/mapping.h"
#include "plugin/negotiation/caps.h"

G_STATIC_ASSERT (GST_CUDA_VISION_MAX_PLANES == CUV_MAX_PLANES);

static const GstCudaVisionDepth public_depths[] = {
  [CUV_U8] = GST_CUDA_VISION_DEPTH_U8,
  [CUV_U16] = GST_CUDA_VISION_DEPTH_U16,
  [CUV_S16] = GST_CUDA_VISION_DEPTH_S16,
  [CUV_S32] = GST_CUDA_VISION_DEPTH_S32,
  [CUV_F16] = GST_CUDA_VISION_DEPTH_F16,
  [CUV_F32] = GST_CUDA_VISION_DEPTH_F32,
  [CUV_F64] = GST_CUDA_VISION_DEPTH_F64,
};

static void
drop_packed_formats (GstStructure *structure)
{
  const GValue *all = gst_structure_get_value (structure, "format");
  GValue kept = G_VALUE_INIT;

  gst_value_list_init (&kept, CUV_N_VIDEO_FORMATS);
  for (guint i = 0; i < gst_value_list_get_size (all); i++) {
    const GValue *name = gst_value_list_get_value (all, i);

    if (!cuv_format_is_packed (
            &(CuvFormat){ gst_video_format_from_string (g_value_get_string (name)) }))
      gst_value_list_append_value (&kept, name);
  }
  gst_structure_take_value (structure, "format", &kept);
}

GstCaps *
gst_cuda_vision_caps_new (void)
{
  GstCaps *caps = cuv_caps_template (TRUE, TRUE);

  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    if (gst_structure_has_name (gst_caps_get_structure (caps, i), CUV_VIDEO_CAPS_NAME))
      drop_packed_formats (gst_caps_get_structure (caps, i));
  return caps;
}

gboolean
gst_cuda_vision_frame_map (
    GstCudaVisionFrame *frame, GstBuffer *buffer, GstCaps *caps, GstMapFlags flags, GError **error)
{
  g_return_val_if_fail (frame && GST_IS_BUFFER (buffer) && GST_IS_CAPS (caps), FALSE);

  CuvMapping mapping;

  *frame = (GstCudaVisionFrame){ .device_id = -1 };
  if (!cuv_mapping_open (&mapping, buffer, caps, flags | GST_MAP_CUDA, error))
    return FALSE;
  if (mapping.context && !cuv_cuda_enter (mapping.context, error)) {
    cuv_mapping_close (&mapping);
    return FALSE;
  }

  *frame = (GstCudaVisionFrame){
    .format = mapping.format.video,
    .depth = public_depths[mapping.format.depth],
    .width = mapping.format.width,
    .height = mapping.format.height,
    .n_planes = mapping.image.n_planes,
    .device_id = cuv_buffer_device_id (buffer),
    .stream = mapping.context && !mapping.stream ? cudaStreamLegacy : mapping.stream,
    .priv = g_memdup2 (&mapping, sizeof mapping),
  };
  for (int p = 0; p < frame->n_planes; p++) {
    const CuvPlane *plane = &mapping.image.planes[p];

    frame->planes[p] = (GstCudaVisionPlane){ plane->data, plane->stride, plane->step, plane->width,
      plane->height, plane->slots };
  }
  return TRUE;
}

/* Nobody tracks who uses a memory. The next user is ordered after its stream, and if it has none,
 * after the host alone. */
gboolean
gst_cuda_vision_frame_unmap (GstCudaVisionFrame *frame, GError **error)
{
  g_return_val_if_fail (frame && frame->priv, FALSE);

  g_autofree CuvMapping *mapping = g_steal_pointer (&frame->priv);
  gboolean done = TRUE;

  if (mapping->context) {
    done = mapping->stream ||
        cuv_cuda_succeeded (cudaStreamSynchronize (frame->stream), "finish the frame", error);
    gst_cuda_context_pop (NULL);
  }
  cuv_mapping_close (mapping);
  return done;
}
