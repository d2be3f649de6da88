/* Correlations, derivatives and the summed-area table. */
#include "kernels/filter/derivative.h"
#include "kernels/measure/integral.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

enum { RIG_FLOAT_RANGE = 100 };

typedef struct {
  const Twin *src;
  Twin *dst;
  CuvLinearParams params;
} Case;

static Twin *
result_twin (Rig *rig, const Twin *src, CuvSampleType type, int margin)
{
  CuvImage shape = src->on[CPU];

  for (CuvPlane *plane = shape.planes; plane < shape.planes + shape.n_planes; plane++) {
    plane->type = type;
    plane->width += margin;
    plane->height += margin;
  }
  return rig_twin (rig, &shape);
}

static double
range_of (CuvSampleType type)
{
  return type.depth == CUV_F32 ? RIG_FLOAT_RANGE :
                                 (double) cuv_sample_highest (type) - cuv_sample_lowest (type);
}

/* Sums with a gain of 1 span the input's range. */
static Case
case_of (Rig *rig, const CuvFormat *format)
{
  const CuvDepth depths[] = { CUV_U8, CUV_U16, CUV_S16, CUV_S32, CUV_F32 };
  Case it = { rig_twin_of (rig, format) };
  const CuvSampleType type = it.src->on[CPU].planes[0].type;

  it.dst = result_twin (
      rig, it.src, rig_int (rig, 0, 1) ? type : cuv_sample_type (depths[rig_int (rig, 0, 4)]), 0);
  it.params.border = rig_border (rig, &it.src->on[CPU]);
  it.params.scaling.scale = rig_int (rig, 0, 1) ? 1 : rig_real (rig, -1, 1);
  it.params.scaling.offset = rig_int (rig, 0, 1) ? 0 : rig_real (rig, -40, 40);
  it.params.scaling.absolute = rig_int (rig, 0, 1);
  it.params.keep_alpha = rig_keeps_alpha (rig, format);
  return it;
}

static CuvDepth
result_depth (const Case *it)
{
  return it->dst->on[CPU].planes[0].type.depth;
}

static void
compare (Rig *rig, const Case *it, gboolean exact)
{
  const double range = range_of (it->src->on[CPU].planes[0].type);

  rig_compare (rig, it->dst,
      exact                            ? 0 :
          result_depth (it) == CUV_F32 ? (int) ceil (range / RIG_FLOAT_RANGE) :
                                         1);
}

/* Every tap is at most @reach from the anchor. */
static CuvWindow
random_window (Rig *rig, int reach)
{
  CuvWindow window = { .anchor_x = rig_int (rig, 0, reach) };

  window.anchor_y = rig_int (rig, 0, reach);
  window.width = window.anchor_x + 1 + rig_int (rig, 0, reach);
  window.height = window.anchor_y + 1 + rig_int (rig, 0, reach);
  return window;
}

/* Small whole weights, which are summed exactly, or else fractions with a gain of about 1. */
static void
check_correlation (Rig *rig, Case *it, CuvWindow window, gboolean whole)
{
  const int count = window.width * window.height;
  double weights[CUV_WINDOW_MAX_TAPS];

  for (int i = 0; i < count; i++)
    weights[i] = whole ? (i ? rig_int (rig, -1, 1) : 1) : rig_real (rig, -1, 2) / count;
  if (whole)
    it->params.scaling = (CuvScaling){ 1, 0, it->params.scaling.absolute };
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_correlate (rig->on[b], &it->params, window, weights, &it->src->on[b], &it->dst->on[b]);
  compare (rig, it, whole);
}

static CuvFormat
format_for (Rig *rig, CuvWindow window)
{
  enum { MANY_TAPS = 400, NARROW = 140 };
  CuvFormat format = rig_format (rig);

  if (window.width * window.height > MANY_TAPS)
    format.width = MIN (format.width, NARROW);
  return format;
}

static void
correlate_any (Rig *rig)
{
  const CuvWindow window = random_window (rig, (int[]){ 1, 3, 9, 31 }[rig_int (rig, 0, 3)]);
  const CuvFormat format = format_for (rig, window);
  Case it = case_of (rig, &format);

  check_correlation (rig, &it, window,
      format.depth != CUV_F32 && result_depth (&it) != CUV_F32 && rig_int (rig, 0, 1));
}

static CuvFormat
as_interleaved (Rig *rig, CuvFormat format, CuvDepth depth, int channels)
{
  const GstVideoFormat videos[] = { GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_ARGB,
    GST_VIDEO_FORMAT_BGRx };

  format = (CuvFormat){
    .width = format.width, .height = format.height, .depth = depth, .channels = channels
  };
  if (depth == CUV_U16 && rig_int (rig, 0, 1))
    return cuv_format_as_video (&format, GST_VIDEO_FORMAT_I420_10LE);
  return channels == 4 ? cuv_format_as_video (&format, videos[rig_int (rig, 0, 2)]) : format;
}

static void
correlate_small (Rig *rig)
{
  const int channels = rig_int (rig, 0, 1) ? 1 : rig_int (rig, 2, 4);
  const CuvDepth depth =
      channels > 1 ? CUV_U8 : (CuvDepth[]){ CUV_U8, CUV_U16, CUV_F32 }[rig_int (rig, 0, 2)];
  const int radius = rig_int (rig, 1, CUV_SMALL_WINDOW / 2);
  const CuvWindow square = { 2 * radius + 1, 2 * radius + 1, radius, radius };
  const CuvFormat format = as_interleaved (rig, rig_format (rig), depth, channels);
  Case it = case_of (rig, &format);
  const bool tensor_cores = rig->on[GPU]->tensor_cores;

  rig->on[GPU]->tensor_cores = false;
  check_correlation (rig, &it, depth == CUV_F32 ? square : random_window (rig, radius), FALSE);
  rig->on[GPU]->tensor_cores = tensor_cores;

  /* Floats are too coarse for some fractions of 16-bit samples, and for any s32 of floats. */
  if (result_depth (&it) == CUV_F32 ||
      (depth != CUV_F32 && (radius == 1 || it.src->on[CPU].planes[0].type.bits < 16)))
    rig_assert_kernel (rig, "correlate in registers");
}

static void
correlate_narrow (Rig *rig)
{
  const int channels = rig_int (rig, 1, 4);
  const CuvFormat format = as_interleaved (rig, rig_format (rig), CUV_U8, channels);
  Case it = case_of (rig, &format);

  it.dst = rig_twin_of (rig, &format);
  /* A steep scale needs weights of two halves. The offset keeps results in range. */
  if (rig_int (rig, 0, 2) == 0)
    it.params.scaling = (CuvScaling){ 6, -250, it.params.scaling.absolute };
  check_correlation (
      rig, &it, random_window (rig, (int[]){ 3, 2, 1, 1 }[channels - 1]), rig_int (rig, 0, 1));
  if (rig->on[GPU]->tensor_cores)
    rig_assert_kernel (rig, "correlate segments on the tensor cores");
}

static void
correlate_bytes (Rig *rig)
{
  enum { BEYOND_SMALL = CUV_SMALL_WINDOW + 1, FEW_TAPS = 99 };
  CuvWindow window = random_window (rig, (int[]){ 4, 9, 31 }[rig_int (rig, 0, 2)]);

  window.width = MAX (window.width, BEYOND_SMALL);

  const CuvFormat format =
      as_interleaved (rig, format_for (rig, window), CUV_U8, rig_int (rig, 1, 4));
  Case it = case_of (rig, &format);
  const gboolean whole = rig_int (rig, 0, 1);

  check_correlation (rig, &it, window, whole);
  if (rig->on[GPU]->tensor_cores &&
      (result_depth (&it) == CUV_U8 || (whole && window.width * window.height <= FEW_TAPS)))
    rig_assert_kernel (rig, "correlate on the tensor cores");
}

static void
correlate_p010 (Rig *rig)
{
  CuvWindow window = random_window (rig, (int[]){ 4, 9, 31 }[rig_int (rig, 0, 2)]);

  window.width = MAX (window.width, CUV_SMALL_WINDOW + 1);

  const CuvFormat size = format_for (rig, window);
  const CuvFormat format = cuv_format_as_video (&size, GST_VIDEO_FORMAT_P010_10LE);
  CuvImage luma = cuv_format_shape (&format);
  Case it = case_of (rig, &format);

  luma.n_planes = luma.channels = 1;
  it.src = rig_twin (rig, &luma);
  it.dst = rig_twin (rig, &luma);
  check_correlation (rig, &it, window, FALSE);
  if (rig->on[GPU]->tensor_cores && window.height < 10)
    rig_assert_kernel (rig, "correlate on the tensor cores");
}

static void
derivative (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  Case it = case_of (rig, &format);
  CuvDerivative kernel = { rig_int (rig, 0, CUV_DERIVATIVE_LAPLACIAN) };

  kernel.size = 1 + 2 * rig_int (rig, 0, (int[]){ 1, 3, 15 }[rig_int (rig, 0, 2)]);
  kernel.scharr =
      kernel.size == 3 && kernel.kind != CUV_DERIVATIVE_LAPLACIAN && rig_int (rig, 0, 1);

  const int taps = cuv_derivative_taps (kernel.size);
  kernel.dx = rig_int (rig, 0, kernel.scharr ? 1 : taps - 1);
  kernel.dy = kernel.scharr ? !kernel.dx : rig_int (rig, 0, taps - 1);
  /* Unscaled, most results of many taps saturate. */
  if (format.depth == CUV_F32 || result_depth (&it) == CUV_F32 || rig_int (rig, 0, 3))
    it.params.scaling.scale *= ldexp (1, 1 - 2 * taps);

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_differentiate (rig->on[b], &it.params, &kernel, &it.src->on[b], &it.dst->on[b]);
  compare (rig, &it, FALSE);
  if (format.depth == CUV_U8 && taps == 3)
    rig_assert_kernel (rig,
        rig->on[GPU]->tensor_cores &&
                (result_depth (&it) == CUV_U8 ||
                    (result_depth (&it) == CUV_S16 && kernel.kind != CUV_DERIVATIVE_MAGNITUDE)) ?
            "correlate segments on the tensor cores" :
            "correlate in registers");
}

static void
integral (Rig *rig)
{
  CuvFormat format = rig_format (rig);
  CuvIntegralParams params = { rig_int (rig, 0, 1) };
  const CuvDepth depths[] = { CUV_F32, CUV_F64, CUV_S32 };
  const CuvDepth depth = depths[rig_int (rig, 0, format.depth == CUV_F32 ? 1 : 2)];
  const int stretch = rig_int (rig, 0, 7);

  /* Past one turn of a block across, or one band for each thread down. */
  format.width *= stretch == 0 ? 5 : 1;
  format.height *= stretch == 1 ? 9 : 1;
  params.zero_border = rig_int (rig, 0, 1);
  params.keep_alpha = rig_keeps_alpha (rig, &format);

  Twin *src = rig_twin_of (rig, &format);
  Twin *dst = result_twin (rig, src, cuv_sample_type (depth), params.zero_border);

  /* Doubles add eighths exactly, in any order. */
  for (int p = 0; format.depth == CUV_F32 && p < src->on[CPU].n_planes; p++) {
    const CuvPlane *plane = &src->on[CPU].planes[p];

    for (int y = 0; y < plane->height; y++) {
      float *row = (float *) cuv_plane_row (plane, y);

      for (int i = 0; i < plane->width * plane->slots; i++)
        row[i] = rintf (8 * row[i]) / 8;
    }
  }
  rig_upload (src);

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_integral (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 0);
  if (format.depth == CUV_U8 && (depth == CUV_S32 || !params.squared))
    rig_assert_kernel (rig, "sum bands");
}

void
add_linear_tests (void)
{
  rig_add ("/linear/correlate/any", correlate_any);
  rig_add ("/linear/correlate/small", correlate_small);
  rig_add_on_gpu ("/linear/correlate/narrow", correlate_narrow);
  rig_add ("/linear/correlate/bytes", correlate_bytes);
  rig_add_on_gpu ("/linear/correlate/p010", correlate_p010);
  rig_add ("/linear/derivative", derivative);
  rig_add ("/linear/integral", integral);
}
