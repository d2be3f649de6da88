#include "tests/endurance/clip.h"

#include "kernels/core/copy.h"
#include "kernels/core/half.h"
#include "kernels/core/sample.h"
#include "plugin/negotiation/caps.h"

enum { RATE = 25, CARRIER_WIDTH = 128, TWO_BIT_STEP = 341 };

Clip *
clip_new (const char *caps)
{
  Clip *clip = g_new0 (Clip, 1);
  g_autoptr (GstCaps) parsed = caps ? gst_caps_from_string (caps) : NULL;

  clip->frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  clip->reports = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);
  if (parsed)
    clip_set_caps (clip, parsed);
  return clip;
}

void
clip_free (Clip *clip)
{
  gst_clear_caps (&clip->caps);
  g_ptr_array_unref (clip->frames);
  g_ptr_array_unref (clip->reports);
  g_free (clip);
}

void
clip_set_caps (Clip *clip, GstCaps *caps)
{
  gst_caps_replace (&clip->caps, caps);
  g_assert_true (cuv_caps_parse (caps, &clip->format, NULL));
}

void
clip_append (Clip *clip, GstBuffer *frame)
{
  GST_BUFFER_PTS (frame) = clip->frames->len * GST_SECOND / RATE;
  GST_BUFFER_DURATION (frame) = GST_SECOND / RATE;
  g_ptr_array_add (clip->frames, frame);
}

static void
write_sample (CuvSampleType type, guint8 *at, double value)
{
  if (type.depth == CUV_F16)
    *(guint16 *) at = cuv_half_from_double (value);
  else
    cuv_sample_set (type, at, 0, value);
  if (type.swapped)
    *(guint16 *) at = GUINT16_SWAP_LE_BE (*(guint16 *) at);
}

static double
read_sample (CuvSampleType type, const guint8 *at)
{
  if (type.swapped)
    return GST_READ_UINT16_BE (at);
  return type.depth == CUV_F16 ? cuv_half_to_float (*(const guint16 *) at) :
                                 cuv_sample_get (type, at, 0);
}

/* @image itself if its samples have addresses, and otherwise a plain image of its shape. */
static CuvImage
addressable (CuvExecutor *cpu, CuvImage image)
{
  if (image.planes[0].packing.kind)
    g_assert_true (cuv_scratch_image (cpu, &image));
  return image;
}

void
clip_append_random (Clip *clip, GRand *random, double low, double high)
{
  const CuvLayout layout = cuv_format_default_layout (&clip->format);
  guint8 *data = g_malloc0 (layout.size);
  CuvExecutor *cpu = cuv_executor_new_cpu ();
  const CuvImage stored = cuv_format_image (&clip->format, &layout, data),
                 image = addressable (cpu, stored);

  if (!cuv_depth_is_float (clip->format.depth)) {
    low = fmax (low, cuv_sample_lowest (image.planes[0].type));
    high = fmin (high, cuv_sample_highest (image.planes[0].type));
  }
  for (int c = 0; c < image.channels; c++) {
    const CuvPlane plane = cuv_image_channel (&image, c);

    for (int y = 0; y < plane.height; y++)
      for (int x = 0; x < plane.width; x++)
        write_sample (plane.type, cuv_plane_row (&plane, y) + x * plane.step,
            rint (8 * g_rand_double_range (random, low, high)) / 8);
  }
  if (stored.planes[0].packing.kind)
    cuv_copy (cpu, &image, &stored);
  cuv_executor_free (cpu);
  clip_append (clip, gst_buffer_new_wrapped (data, layout.size));
}

static GstBuffer *
upload (GstBuffer *frame, Context *context)
{
  g_autoptr (GBytes) bytes = buffer_bytes (frame);
  const gsize size = g_bytes_get_size (bytes);
  GstBuffer *resident = gst_buffer_new ();
  GstVideoInfo carrier;
  GstMapInfo map;

  gst_video_info_set_format (
      &carrier, GST_VIDEO_FORMAT_RGBA, CARRIER_WIDTH, size / (4 * CARRIER_WIDTH) + 1);
  gst_buffer_append_memory (resident, cuv_cuda_memory_new (context, NULL, &carrier));
  g_assert_true (gst_buffer_map (resident, &map, GST_MAP_WRITE | GST_MAP_CUDA));
  assert_cuda (cudaMemcpy (map.data, g_bytes_get_data (bytes, NULL), size, cudaMemcpyHostToDevice));
  gst_buffer_unmap (resident, &map);
  gst_buffer_unref (frame);
  return resident;
}

/* Half of the layouts are aligned, as those of pools are, and so are used in place. */
static GstBuffer *
scatter (GstBuffer *frame, const CuvFormat *format, GRand *random, Context *context)
{
  const CuvLayout from = cuv_format_default_layout (format);
  const guint planes = gst_video_format_get_info (format->video)->n_planes;
  const int unit = g_rand_boolean (random) ? 1 : CUV_ROW_ALIGNMENT;
  int rows[GST_VIDEO_MAX_PLANES] = { 0 };
  CuvLayout to = { 0 };

  for (guint p = 0; p < planes; p++) {
    rows[p] = ((p + 1 < planes ? from.offset[p + 1] : from.size) - from.offset[p]) / from.stride[p];
    to.stride[p] = cuv_round_up (from.stride[p] + g_rand_int_range (random, 0, 40), unit);
    to.offset[p] = to.size + (gsize) unit * g_rand_int_range (random, 0, 9);
    to.size = to.offset[p] + (gsize) to.stride[p] * rows[p];
  }

  GstBuffer *scattered = planes ? buffer_random (to.size, g_rand_int (random)) :
                                  gst_buffer_copy_region (frame, GST_BUFFER_COPY_MEMORY, 0, -1);
  g_autoptr (GBytes) bytes = buffer_bytes (frame);
  const guint8 *data = g_bytes_get_data (bytes, NULL);
  for (guint p = 0; p < planes; p++)
    for (gsize y = 0; y < (gsize) rows[p]; y++)
      gst_buffer_fill (scattered, to.offset[p] + y * to.stride[p],
          data + from.offset[p] + y * from.stride[p], from.stride[p]);

  scattered = context ? upload (scattered, context) : scattered;
  gst_buffer_copy_into (scattered, frame, GST_BUFFER_COPY_META, 0, -1);
  if (gst_buffer_get_video_meta (scattered))
    gst_buffer_remove_meta (scattered, &gst_buffer_get_video_meta (scattered)->meta);
  if (planes)
    gst_buffer_add_video_meta_full (scattered, GST_VIDEO_FRAME_FLAG_NONE, format->video,
        format->width, format->height, planes, to.offset, to.stride);
  return scattered;
}

Clip *
clip_scatter (const Clip *clip, GRand *random, Context *context)
{
  g_autoptr (GstCaps) caps = gst_caps_copy (clip->caps);
  Clip *scattered = clip_new (NULL);

  if (context)
    gst_caps_set_features (
        caps, 0, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  clip_set_caps (scattered, caps);
  for (guint n = 0; n < clip->frames->len; n++)
    clip_append (scattered, scatter (clip->frames->pdata[n], &clip->format, random, context));
  return scattered;
}

GArray *
clip_samples (const Clip *clip)
{
  const CuvLayout layout = cuv_format_default_layout (&clip->format);
  GArray *samples = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint n = 0; n < clip->frames->len; n++) {
    g_autoptr (GBytes) bytes = buffer_bytes (clip->frames->pdata[n]);
    CuvExecutor *cpu = cuv_executor_new_cpu ();
    const CuvImage stored =
        cuv_format_image (&clip->format, &layout, (guint8 *) g_bytes_get_data (bytes, NULL));
    const CuvImage image = addressable (cpu, stored);
    const CuvPackingKind packing = stored.planes[0].packing.kind;

    g_assert_cmpuint (g_bytes_get_size (bytes), >=, layout.size);
    if (packing)
      cuv_copy (cpu, &stored, &image);
    for (int c = 0; c < image.channels; c++) {
      const CuvPlane plane = cuv_image_channel (&image, c);
      const int step = packing == CUV_PACKED_RGB10A2 && c == CUV_ALPHA ? TWO_BIT_STEP : 1;

      for (int i = 0; i < plane.width * plane.height; i++) {
        const double value =
            read_sample (plane.type,
                cuv_plane_row (&plane, i / plane.width) + i % plane.width * plane.step) /
            step;

        g_array_append_val (samples, value);
      }
    }
    cuv_executor_free (cpu);
  }
  return samples;
}
