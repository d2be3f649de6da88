#include "kernels/video/blend.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static CuvFormat
any_video (Rig *rig)
{
  const CuvFormat size = rig_format (rig);

  return rig_video_format (rig, &size);
}

static CuvLayerLook
random_look (Rig *rig)
{
  return (CuvLayerLook){ rig_int (rig, 0, 1), rig_int (rig, 0, 1),
    { { { 0.6F, 0.3F, 0.1F }, { 0.1F, 0.8F, 0.1F }, { 0.1F, 0.1F, 0.8F } } },
    rig_int (rig, CUV_CURVE_SDR, CUV_CURVE_HLG) };
}

static void
check_blend (Rig *rig, const CuvFormat *format, const CuvFormat *top, int step)
{
  const CuvImage frame_shape = cuv_format_shape (format), top_shape = cuv_format_shape (top);
  Twin *frame = rig_twin (rig, &frame_shape);
  const Twin *picture = rig_twin (rig, &top_shape);
  CuvBlendParams params = { .model = cuv_format_color_model (format) };
  const CuvLayerLook look = { true };

  params.x = rig_int (rig, 0, 2) ? rig_int (rig, 1 - top->width, format->width - 1) : 0;
  params.y = rig_int (rig, 1 - top->height, format->height - 1) / step * step;
  params.x = params.x / step * step;
  params.opacity = rig_int (rig, 0, 1) ? 1 : (float) rig_real (rig, 0.1, 1);
  params.interlaced = rig_int (rig, 0, 4) == 0;
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    const CuvLayer given = { picture->on[b], cuv_format_color_model (top) };
    CuvLayer layer = given;

    if (!cuv_blend_takes (&params, &given, &frame->on[b])) {
      layer = cuv_layer_of_floats (top->width, top->height);
      g_assert_true (cuv_scratch_image (rig->on[b], &layer.image));
      cuv_layer_prepare (rig->on[b], &look, &given, &layer);
    }
    cuv_blend (rig->on[b], &params, &layer, &frame->on[b]);
  }
  rig_compare (rig, frame, 1);
  if (cuv_layer_is_bytes (&frame_shape))
    rig_assert_kernel (rig, "blend onto packed pixels");
  else if (cuv_format_is_subsampled (format) && !frame_shape.has_alpha)
    rig_assert_kernel (rig, "blend onto YUV");
}

static void
any_picture (Rig *rig)
{
  const CuvFormat format = any_video (rig), top = any_video (rig);

  check_blend (rig, &format, &top, 1);
}

static void
bytes (Rig *rig)
{
  static const GstVideoFormat orders[] = { GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_BGRA,
    GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_BGRx };
  const CuvFormat format = any_video (rig), size = any_video (rig);
  const CuvFormat top = cuv_format_as_video (&size, orders[rig_int (rig, 0, 3)]);

  check_blend (rig, &format, &top, 1);
}

static void
planes (Rig *rig)
{
  static const GstVideoFormat kinds[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_NV21,
    GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_I420_10LE,
    GST_VIDEO_FORMAT_A420, GST_VIDEO_FORMAT_A422_10LE, GST_VIDEO_FORMAT_NV16 };
  const CuvFormat drawn = any_video (rig), size = any_video (rig);
  const CuvFormat format =
      cuv_format_as_video (&drawn, kinds[rig_int (rig, 0, G_N_ELEMENTS (kinds) - 1)]);
  CuvFormat top = cuv_format_as_video (&format, kinds[rig_int (rig, 0, G_N_ELEMENTS (kinds) - 1)]);

  top.width = size.width;
  top.height = size.height;
  check_blend (rig, &format, &top, 2);
}

/* Through a frame of 10 bits, since the curves magnify the last bits of a float. */
static void
prepare (Rig *rig)
{
  const CuvFormat size = any_video (rig), top = cuv_format_as_video (&size, GST_VIDEO_FORMAT_BGRA),
                  format = cuv_format_as_video (&size, GST_VIDEO_FORMAT_P010_10LE);
  const Twin *picture = rig_twin_of (rig, &top);
  Twin *frame = rig_twin_of (rig, &format);
  const CuvLayerLook look = random_look (rig);
  const bool premultiplied = rig_int (rig, 0, 1);

  for (Backend b = CPU; b < N_BACKENDS; b++) {
    CuvLayer layer = cuv_layer_of_floats (top.width, top.height);

    g_assert_true (cuv_scratch_image (rig->on[b], &layer.image));
    cuv_layer_prepare (rig->on[b], &look,
        &(CuvLayer){ picture->on[b], cuv_format_color_model (&top), premultiplied }, &layer);
    cuv_blend (rig->on[b], &(CuvBlendParams){ 0, 0, 1, cuv_format_color_model (&format) }, &layer,
        &frame->on[b]);
  }
  rig_compare (rig, frame, 1);
}

void
add_blend_tests (void)
{
  rig_add ("/blend/any", any_picture);
  rig_add ("/blend/bytes", bytes);
  rig_add ("/blend/planes", planes);
  rig_add ("/blend/prepare", prepare);
}
