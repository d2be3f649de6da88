#include "elements/core/colorspace.h"
#include "kernels/color/cube.h"
#include "kernels/color/lookup.h"
#include "kernels/core/sample.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static void
vary_coding (Rig *rig, CuvFormat *format)
{
  if (cuv_format_is_yuv (format) && rig_int (rig, 0, 3) == 0)
    format->colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
  if (format->channels > 1 && rig_int (rig, 0, 3) == 0)
    format->colorimetry.range =
        rig_int (rig, GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_RANGE_16_235);
}

static gboolean
is_deep_yuv (const CuvFormat *format)
{
  return cuv_format_is_yuv (format) && format->depth == CUV_U16 &&
      cuv_format_shape (format).planes[0].type.bits <= 12;
}

/* A plane of alpha is no obstacle in an input, if the output has no use for it. */
static gboolean
has_tuned_layouts (const CuvFormat *from, const CuvFormat *to)
{
  return from->video != GST_VIDEO_FORMAT_NV24 && to->video != GST_VIDEO_FORMAT_NV24 &&
      !(cuv_format_has_alpha (to) &&
          (cuv_format_is_yuv (to) || (cuv_format_is_yuv (from) && cuv_format_has_alpha (from))));
}

static gboolean
has_tuned_chroma (const CuvFormat *from, const CuvFormat *to)
{
  if (!cuv_format_is_subsampled (to))
    return TRUE;
  return to->chroma_site != GST_VIDEO_CHROMA_SITE_COSITED &&
      (!cuv_format_is_subsampled (from) ||
          (from->chroma_site == to->chroma_site &&
              from->colorimetry.matrix == to->colorimetry.matrix));
}

static gboolean
has_tuned_path (const CuvFormat *from, const CuvFormat *to)
{
  return from->depth == CUV_U8 && to->depth == CUV_U8 && has_tuned_layouts (from, to) &&
      has_tuned_chroma (from, to);
}

static gboolean
has_deep_path (const CuvFormat *from, const CuvFormat *to)
{
  const gboolean colored_bytes = from->depth == CUV_U8 && from->channels > 1;

  return (is_deep_yuv (to) ? is_deep_yuv (from) || colored_bytes :
                             is_deep_yuv (from) && to->depth == CUV_U8) &&
      has_tuned_layouts (from, to) && has_tuned_chroma (from, to);
}

static void
convert_between_formats (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  CuvFormat from = rig_video_format (rig, &size), to = rig_video_format (rig, &size);

  vary_coding (rig, &from);
  vary_coding (rig, &to);

  const CuvConvertParams params = { cuv_format_color_model (&from), cuv_format_color_model (&to),
    rig_int (rig, 0, 1), rig_int (rig, 0, 1) };
  const Twin *src = rig_twin_of (rig, &from);
  Twin *dst = rig_twin_of (rig, &to);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_convert (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  if (has_deep_path (&from, &to))
    rig_assert_kernel (rig, "convert deep colours");
  if (has_tuned_path (&from, &to))
    rig_assert_kernel (rig, "convert 8-bit colours");
}

static void
demosaic (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  const int bits = (int[]){ 8, 8, 10, 16 }[rig_int (rig, 0, 3)];
  CuvFormat to = rig_video_format (rig, &size);
  CuvImage raw = { 1, 1,
    .planes = { cuv_plane_shape (size.width, size.height, 1, bits > 8 ? CUV_U16 : CUV_U8) } };

  vary_coding (rig, &to);
  raw.planes[0].type.bits = bits;

  const CuvConvertParams params = { { CUV_FAMILY_RGB,
                                        .mosaic = rig_int (rig, CUV_MOSAIC_RGGB, CUV_MOSAIC_GBRG) },
    cuv_format_color_model (&to), .dither = rig_int (rig, 0, 1) };
  const Twin *src = rig_twin (rig, &raw);
  Twin *dst = rig_twin_of (rig, &to);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_convert (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  if (bits > 8 && to.video == GST_VIDEO_FORMAT_RGBA64_LE)
    rig_assert_kernel (rig, "demosaic to RGBA64");
  else if (has_tuned_path (&(CuvFormat){ 0 }, &to))
    rig_assert_kernel (rig,
        bits == 8 && cuv_image_chroma (&dst->on[CPU])->grid_y != CUV_GRID_FULL ?
            "demosaic to 4:2:0" :
            "convert 8-bit colours");
}

static CuvFormat
random_space (Rig *rig, const CuvFormat *size, CuvDepth depth)
{
  const CuvFormat matrix = { .width = size->width,
    .height = size->height,
    .depth = depth,
    .channels = 3,
    .planar = rig_int (rig, 0, 4) == 0 };

  return cuv_format_in_colorspace (&matrix, rig_int (rig, CUV_FAMILY_XYZ, CUV_FAMILY_LUV));
}

static double
channel_at (const CuvImage *image, int channel, int x, int y)
{
  const CuvPlane plane = cuv_image_channel (image, channel);

  return cuv_sample_get (plane.type, cuv_plane_row (&plane, y) + x * plane.step, 0);
}

/* Hue is an angle. Within a code value of grey, hue and saturation hang on rounding errors. */
static void
compare_hues (Rig *rig, Twin *twin, CuvColorFamily family)
{
  const CuvImage *cpu = &twin->on[CPU], gpu = rig_download (rig, twin);
  const int level = family == CUV_FAMILY_HSV ? 2 : 1, saturation = 3 - level;

  for (int y = 0; y < gpu.planes[0].height; y++) {
    for (int x = 0; x < gpu.planes[0].width; x++) {
      const double light = channel_at (cpu, level, x, y), hue = channel_at (&gpu, 0, x, y);
      const double most = family == CUV_FAMILY_HSV ? light : 2 * MIN (light, 255 - light);
      const double vivid = channel_at (cpu, saturation, x, y);

      g_assert_cmpfloat (hue, <, 180);
      g_assert_cmpfloat (fabs (channel_at (&gpu, level, x, y) - light), <=, 1);
      if (most > 0)
        g_assert_cmpfloat (fabs (channel_at (&gpu, saturation, x, y) - vivid), <=, 1);
      if (most * vivid >= 255)
        g_assert_cmpfloat (fabs (remainder (hue - channel_at (cpu, 0, x, y), 180)), <=, 1);
    }
  }
}

static void
convert_to_spaces (Rig *rig)
{
  const CuvFormat size = rig_format (rig), to = random_space (rig, &size, CUV_U8);
  CuvFormat from = rig_video_format (rig, &size);

  vary_coding (rig, &from);

  const CuvConvertParams params = { cuv_format_color_model (&from), cuv_format_color_model (&to),
    rig_int (rig, 0, 1) };
  const Twin *src = rig_twin_of (rig, &from);
  Twin *dst = rig_twin_of (rig, &to);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_convert (rig->on[b], &params, &src->on[b], &dst->on[b]);
  if (params.to.family == CUV_FAMILY_HSV || params.to.family == CUV_FAMILY_HLS)
    compare_hues (rig, dst, params.to.family);
  else
    rig_compare (rig, dst, 1);
  if (from.depth == CUV_U8 && !to.planar &&
      (cuv_format_is_subsampled (&from) || src->on[CPU].planes[0].slots >= 3))
    rig_assert_kernel (rig, "convert 8-bit colours");
}

static void
fill_from_0_to_1 (Rig *rig, Twin *twin)
{
  const CuvImage *image = &twin->on[CPU];

  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++)
    for (int y = 0; y < plane->height; y++)
      for (int i = 0; i < plane->width * plane->slots; i++)
        cuv_sample_set (plane->type, cuv_plane_row (plane, y), i, rig_real (rig, 0, 1));
  rig_upload (twin);
}

/* Random Luv is mostly no colour at all, so the input is what each backend makes of random RGB. */
static void
convert_from_spaces (Rig *rig)
{
  const gboolean floats = rig_int (rig, 0, 3) == 0;
  const CuvFormat size = rig_format (rig),
                  from = random_space (rig, &size, floats ? CUV_F32 : CUV_U8);
  const CuvFormat rgb = cuv_format_in_colorspace (&from, CUV_FAMILY_RGB);
  CuvFormat to = floats ? rgb : rig_video_format (rig, &size);
  Twin *colors = rig_twin_of (rig, &rgb), *src = rig_twin_of (rig, &from);

  if (floats)
    fill_from_0_to_1 (rig, colors);
  else
    vary_coding (rig, &to);

  const CuvConvertParams there = { cuv_format_color_model (&rgb), cuv_format_color_model (&from) },
                         back = { there.to, cuv_format_color_model (&to) };
  Twin *dst = rig_twin_of (rig, &to);
  cuv_convert (rig->on[CPU], &there, &colors->on[CPU], &src->on[CPU]);
  rig_upload (src);
  if (floats)
    cuv_convert (rig->on[GPU], &there, &colors->on[GPU], &src->on[GPU]);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_convert (rig->on[b], &back, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  if (!from.planar && floats)
    rig_assert_kernel (rig, "convert float colours");
  else if (!from.planar && to.channels > 1 && has_tuned_path (&from, &to))
    rig_assert_kernel (rig, "convert 8-bit colours");
}

/* The planes and slots of @image, often in another depth. */
static Twin *
result_for (Rig *rig, CuvImage image)
{
  const CuvDepth depth =
      (CuvDepth[]){ CUV_U8, CUV_U16, CUV_S16, CUV_S32, CUV_F32 }[rig_int (rig, 0, 4)];

  if (rig_int (rig, 0, 3) == 0) {
    if (cuv_image_chroma (&image)->grid_x != CUV_GRID_FULL)
      image.channels = image.n_planes = 1;
    for (int p = 0; p < image.n_planes; p++)
      image.planes[p].type = cuv_sample_type (depth);
  }
  return rig_twin (rig, &image);
}

static void
look_up (Rig *rig)
{
  CuvFormat format = rig_format (rig);

  if (format.depth > CUV_S16)
    format.depth = CUV_U8;

  CuvImage shape = cuv_format_shape (&format);
  if (cuv_format_is_yuv (&format))
    shape.channels = shape.n_planes = 1;

  const int columns = rig_int (rig, 0, 1) ? 1 : shape.channels,
            count = columns << shape.planes[0].type.bits;
  g_autofree double *values = g_new (double, count);
  for (int i = 0; i < count; i++)
    values[i] = rig_real (rig, -20, 1.1 * cuv_sample_highest (shape.planes[0].type));

  const CuvLookupParams params = { values, columns, cuv_serial_new (), rig_int (rig, 0, 1) };
  const Twin *src = rig_twin (rig, &shape);
  Twin *dst = result_for (rig, shape);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_lookup (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 0);
  rig_assert_kernel (rig, "look samples up");
}

/* A slope with noise of a step's size: one that is much steeper would magnify rounding errors. */
static CuvCubeStage
random_stage (Rig *rig, int size, gboolean lattice, float *points)
{
  const int count = lattice ? size * size * size : size;
  CuvCubeStage stage = { size, { 0, 0, 0 }, { 1, 1, 1 }, points };

  for (int c = 0, step = 1; c < 3; c++, step *= lattice ? size : 1) {
    if (rig_int (rig, 0, 3) == 0) {
      stage.low[c] = (float) rig_real (rig, -0.2, 0.2);
      stage.high[c] = (float) rig_real (rig, 0.8, 1.5);
    }
    for (int i = 0; i < count; i++) {
      const int place = i / step % size;

      points[3 * i + c] = (float) (1.1 * (place + rig_real (rig, 0, 3)) / (size + 2) - 0.05);
    }
  }
  return stage;
}

static void
apply_cube (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  const int side = (int[]){ 0, 2, 5, 17, 17, 33, 40 }[rig_int (rig, 0, 6)];
  const int steps = side && rig_int (rig, 0, 4) ? 0 : rig_int (rig, 2, 300);
  g_autofree float *points = g_new (float, 3 * (steps + side * side * side));
  CuvCube cube = { .lowest = -0.05F, .highest = 1.05F };
  CuvFormat format = rig_video_format (rig, &size);

  vary_coding (rig, &format);
  cube.curves = random_stage (rig, steps, FALSE, points);
  cube.lattice = random_stage (rig, side, TRUE, points + 3 * steps);

  const CuvCubeParams params = { &cube, cuv_serial_new (), rig_int (rig, 0, 1),
    cuv_format_color_model (&format) };
  const Twin *src = rig_twin_of (rig, &format);
  Twin *dst = result_for (rig, src->on[CPU]);
  const CuvImage *in = &src->on[CPU], *out = &dst->on[CPU];
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_cube_apply (rig->on[b], &params, &src->on[b], &dst->on[b]);

  /* Floats hold code values here, which may have a range of 65535. */
  rig_compare (
      rig, dst, out->planes[0].type.depth == CUV_F32 ? 1 << (in->planes[0].type.bits - 7) : 1);
  if (rig->on[GPU]->on_gpu && format.depth == CUV_U8 && out->planes[0].type.depth == CUV_U8 &&
      in->n_planes == out->n_planes &&
      (in->planes[0].slots >= 3 || cuv_image_chroma (in)->grid_y != CUV_GRID_FULL)) {
    g_assert_true (g_str_has_prefix (rig->on[GPU]->last_kernel, "grade patches"));
    /* No card's shared memory holds 40 points, so those are packed by cells. */
    if (!steps)
      rig_assert_kernel (rig, "grade patches by a packed cube");
  }
}

void
add_color_tests (void)
{
  rig_add ("/color/convert", convert_between_formats);
  rig_add ("/color/demosaic", demosaic);
  rig_add ("/color/to-spaces", convert_to_spaces);
  rig_add ("/color/from-spaces", convert_from_spaces);
  rig_add ("/color/table", look_up);
  rig_add ("/color/cube", apply_cube);
}
