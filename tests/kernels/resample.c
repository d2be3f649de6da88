/* The antialiased methods of cuv_resize(), and its fields. */
#include "kernels/geometry/resize.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static CuvRect
random_rect (Rig *rig, int width, int height, int least_height)
{
  const int x = rig_int (rig, 0, width - 1), y = rig_int (rig, 0, height - least_height);

  if (rig_int (rig, 0, 1))
    return (CuvRect){ 0, 0, width, height };

  const int across = rig_int (rig, 1, width - x);
  return (CuvRect){ x, y, across, rig_int (rig, least_height, height - y) };
}

static CuvResizeParams
whole_frames (Rig *rig, const CuvFormat *in, const CuvFormat *out)
{
  static const CuvMethod methods[] = { CUV_METHOD_LANCZOS, CUV_METHOD_BILINEAR,
    CUV_METHOD_BICUBIC };

  return (CuvResizeParams){ { 0, 0, in->width, in->height }, { 0, 0, out->width, out->height },
    methods[rig_int (rig, 0, 2)], .antialias = true, .sharpening = rig_int (rig, -5, 5) / 10.0 };
}

/* Returns the first plane of the input. */
static CuvPlane
compare (Rig *rig, const CuvFormat *in, const CuvFormat *out, CuvResizeParams params)
{
  const Twin *src = rig_twin_of (rig, in);
  Twin *dst = rig_twin_of (rig, out);

  params.border = rig_border (rig, &src->on[CPU]);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_resize (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, params.method != CUV_METHOD_NEAREST);
  return src->on[CPU].planes[0];
}

static CuvFormat
at_random_size (Rig *rig, CuvFormat format)
{
  const CuvFormat size = rig_format (rig);

  format.width = size.width;
  format.height = size.height;
  return format;
}

static void
any_rects (Rig *rig)
{
  const CuvFormat in = rig_format (rig), out = at_random_size (rig, in);
  CuvResizeParams params = whole_frames (rig, &in, &out);

  params.from = random_rect (rig, in.width, in.height, 1);
  params.to = random_rect (rig, out.width, out.height, 1);
  compare (rig, &in, &out, params);
}

/* Some frames are large enough for the tuned shapes of thread blocks. */
static void
usual_ratios (Rig *rig)
{
  CuvFormat in = rig_format (rig), out = in;
  const gboolean large = rig->on[GPU]->on_gpu && rig_int (rig, 0, 9) == 0;

  in.width = large ? rig_int (rig, 2000, 3000) : in.width;
  in.height = large ? rig_int (rig, 1200, 1600) : in.height;

  const CuvRect from = random_rect (rig, in.width, in.height, 1);
  const double scale = exp (rig_real (rig, large ? 0 : -1, 2));
  out.width = (int) ceil (from.width / scale) + 1;
  out.height = (int) ceil (from.height / scale);

  CuvResizeParams params = whole_frames (rig, &in, &out);
  params.from = from;

  const CuvPlane plane = compare (rig, &in, &out, params);
  const gboolean copies = from.width == out.width && from.height == out.height;
  if (rig->on[GPU]->tensor_cores && !copies &&
      (plane.type.bits == 8 || (plane.type.bits == 10 && plane.slots <= 2)))
    rig_assert_kernel (rig, "resample on tensor cores");
}

static void
deep_samples (Rig *rig)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY16_LE, GST_VIDEO_FORMAT_P016_LE,
    GST_VIDEO_FORMAT_P012_LE, GST_VIDEO_FORMAT_I422_12LE };
  const CuvFormat size = rig_format (rig),
                  in = cuv_format_as_video (&size, formats[rig_int (rig, 0, 3)]);
  CuvFormat out = in;

  out.width = (int) ceil (in.width / exp (rig_real (rig, -1.5, 1.3)));
  out.height = (int) ceil (in.height / exp (rig_real (rig, -1.5, 2)));
  compare (rig, &in, &out, whole_frames (rig, &in, &out));
  if (!cuv_format_equal (&in, &out))
    rig_assert_kernel (rig, "resample in bands");
}

static void
bytes_without_tensor_cores (Rig *rig)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
    GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_RGBA };
  const bool tensor_cores = rig->on[GPU]->tensor_cores;
  CuvFormat size = rig_format (rig);

  size.width *= rig_int (rig, 1, 4);

  const CuvFormat in = cuv_format_as_video (&size, formats[rig_int (rig, 0, 3)]);
  CuvFormat out = in;

  out.width = (int) ceil (in.width / exp (rig_real (rig, -1, 2)));
  out.height = (int) ceil (in.height / exp (rig_real (rig, -1.5, 2)));
  rig->on[GPU]->tensor_cores = false;
  compare (rig, &in, &out, whole_frames (rig, &in, &out));
  rig->on[GPU]->tensor_cores = tensor_cores;
  if (!cuv_format_equal (&in, &out))
    rig_assert_kernel (rig, "resample in bands");
}

/* Without antialiasing, to a result that is large enough for the tensor cores. */
static void
plain_bicubic (Rig *rig)
{
  CuvFormat in = rig_format (rig), out = in;
  const gboolean tiny = rig_int (rig, 0, 3) == 0;

  in.width = tiny ? in.width : rig_int (rig, 500, 2000);
  in.height = tiny ? in.height : rig_int (rig, 500, 2000);
  out.width = rig_int (rig, 1050, 1100);
  out.height = rig_int (rig, 1050, 1100);

  CuvResizeParams params = { { 0, 0, in.width, in.height }, { 0, 0, out.width, out.height },
    CUV_METHOD_BICUBIC };
  params.to.x = rig_int (rig, 0, 1) * rig_int (rig, 0, 20);
  params.to.y = rig_int (rig, 0, 1) * rig_int (rig, 0, 20);
  params.to.width -= 2 * params.to.x;
  params.to.height -= params.to.y;

  const CuvPlane plane = compare (rig, &in, &out, params);
  if (rig->on[GPU]->tensor_cores && !cuv_format_equal (&in, &out) && params.to.x == 0 &&
      params.to.y == 0 && (in.video || !in.planar) &&
      (plane.type.bits == 8 || (plane.type.bits == 10 && plane.slots <= 2)))
    rig_assert_kernel (rig, "resample on tensor cores");
}

static void
thumbnails (Rig *rig)
{
  CuvFormat in = rig_format (rig), out = in;

  in.width = rig_int (rig, 200, 900);
  in.height = rig_int (rig, 200, 500);
  out.width = rig_int (rig, 1, 12);
  out.height = rig_int (rig, 1, 12);

  CuvResizeParams params = whole_frames (rig, &in, &out);
  params.from.x = rig_int (rig, 0, 20);
  params.from.width -= params.from.x;

  const CuvDepth depth = compare (rig, &in, &out, params).type.depth;
  if (depth == CUV_U8 || depth == CUV_U16)
    rig_assert_kernel (rig, "resample words in two passes");
}

/* Each side of the input and of the result is either tiny or the longest, but no frame is large. */
static void
thin_frames (Rig *rig)
{
  CuvFormat sizes[2] = { rig_format (rig) };

  sizes[1] = sizes[0];
  for (CuvFormat *size = sizes; size < sizes + 2; size++) {
    const int shape = rig_int (rig, 0, 2), longest = CUV_MAX_SIZE - rig_int (rig, 0, 99);

    size->width = shape == 0 ? longest : rig_int (rig, 1, 4);
    size->height = shape == 1 ? longest : rig_int (rig, 1, 4);
  }
  compare (rig, &sizes[0], &sizes[1], whole_frames (rig, &sizes[0], &sizes[1]));
}

/* The formats are those of fields, so the rectangles lie in frames of twice their height. */
static void
fields (Rig *rig)
{
  const CuvFormat in = rig_format (rig), out = at_random_size (rig, in);
  CuvResizeParams params = { random_rect (rig, in.width, 2 * in.height, 2) };

  params.to = random_rect (rig, out.width, 2 * out.height, 2);
  params.method = rig_int (rig, 0, CUV_METHOD_LANCZOS);
  params.antialias = rig_int (rig, 0, 1);
  params.fields.split = true;
  params.fields.src_parity = rig_int (rig, 0, 1);
  params.fields.dst_parity = rig_int (rig, 0, 1);
  compare (rig, &in, &out, params);
}

void
add_resample_tests (void)
{
  rig_add ("/resample/any-rects", any_rects);
  rig_add ("/resample/usual-ratios", usual_ratios);
  rig_add_on_gpu ("/resample/plain-bicubic", plain_bicubic);
  rig_add_on_gpu ("/resample/deep-samples", deep_samples);
  rig_add_on_gpu ("/resample/bytes-without-tensor-cores", bytes_without_tensor_cores);
  rig_add ("/resample/thumbnails", thumbnails);
  rig_add ("/resample/thin-frames", thin_frames);
  rig_add ("/resample/fields", fields);
}
