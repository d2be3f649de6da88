#include "kernels/core/copy.h"
#include "kernels/core/passengers.h"
#include "kernels/filter/derivative.h"
#include "kernels/morphology/morphology.h"
#include "kernels/point/arithmetic.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static void
copy_between_layouts (Rig *rig)
{
  const CuvFormat from = rig_format (rig);
  const CuvFormat to =
      cuv_format_is_subsampled (&from) || rig_int (rig, 0, 1) ? from : cuv_format_as_matrix (&from);
  const CuvImage src_shape = cuv_format_shape (&from), dst_shape = cuv_format_shape (&to);
  const Twin *src =
      rig_int (rig, 0, 1) ? rig_twin (rig, &src_shape) : rig_unaligned_twin (rig, &src_shape);
  Twin *dst =
      rig_int (rig, 0, 1) ? rig_twin (rig, &dst_shape) : rig_unaligned_twin (rig, &dst_shape);

  dst->exact_rows = TRUE;
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_copy (rig->on[b], &src->on[b], &dst->on[b]);

  const CuvImage actual = rig_download (rig, dst);
  for (int p = 0; p < actual.n_planes; p++) {
    const gsize bytes = cuv_plane_row_bytes (&actual.planes[p]);

    for (int y = 0; y < actual.planes[p].height; y++)
      g_assert_cmpmem (cuv_plane_row (&actual.planes[p], y), bytes,
          cuv_plane_row (&dst->on[CPU].planes[p], y), bytes);
  }
}

/* A crop may start and end within a group of words. */
static void
copy_packed (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  const CuvFormat format = cuv_format_as_video (
      &size, rig_int (rig, 0, 2) ? GST_VIDEO_FORMAT_v210 : GST_VIDEO_FORMAT_RGB10A2_LE);
  const CuvImage shape = cuv_format_shape (&format);
  const int left = rig_int (rig, 0, MIN (size.width - 1, 13));
  const CuvRect rect = { left, 0, rig_int (rig, 1, size.width - left), size.height };
  CuvImage part = shape;

  cuv_image_crop (&part, rect);

  const Twin *src = rig_unaligned_twin (rig, &part);
  Twin *loose = rig_twin (rig, &part), *dst = rig_unaligned_twin (rig, &part),
       *again = rig_twin (rig, &part);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    cuv_copy (rig->on[b], &src->on[b], &loose->on[b]);
    cuv_copy (rig->on[b], &loose->on[b], &dst->on[b]);
    cuv_copy (rig->on[b], &dst->on[b], &again->on[b]);
  }
  rig_compare (rig, loose, 0);
  rig_compare (rig, again, 0);
  rig_download (rig, dst);
  for (int p = 0; p < part.n_planes; p++) {
    const CuvPlane *before = &loose->on[CPU].planes[p], *after = &again->on[CPU].planes[p];
    const gsize bytes = cuv_plane_row_bytes (before);

    for (int y = 0; y < before->height; y++)
      g_assert_cmpmem (cuv_plane_row (after, y), bytes, cuv_plane_row (before, y), bytes);
  }
}

static CuvFormat
one_of (Rig *rig, const GstVideoFormat *videos, int count)
{
  const CuvFormat size = rig_format (rig);

  return cuv_format_as_video (&size, videos[rig_int (rig, 0, count - 1)]);
}

static void
copy_woven (Rig *rig)
{
  static const GstVideoFormat videos[] = { GST_VIDEO_FORMAT_YUY2, GST_VIDEO_FORMAT_UYVY,
    GST_VIDEO_FORMAT_Y210, GST_VIDEO_FORMAT_AYUV, GST_VIDEO_FORMAT_VUYA };
  const CuvFormat format = one_of (rig, videos, G_N_ELEMENTS (videos));
  const CuvImage shape = cuv_format_shape (&format);
  const int stride = cuv_round_up (cuv_round_up (format.width, 2) * shape.planes[0].step, 16);
  const CuvImage bytes = { 1, 1, .planes = { cuv_plane_shape (stride, format.height, 1, CUV_U8) } };
  Twin *src = rig_twin (rig, &bytes), *dst = rig_twin (rig, &bytes),
       *loose = rig_twin (rig, &shape);

  for (Backend b = CPU; b < N_BACKENDS; b++) {
    const CuvPlane *in = src->on[b].planes, *out = dst->on[b].planes;
    const CuvImage from = cuv_format_image (
                       &format, &(CuvLayout){ .stride = { (int) in->stride } }, in->data),
                   to = cuv_format_image (
                       &format, &(CuvLayout){ .stride = { (int) out->stride } }, out->data);

    cuv_copy (rig->on[b], &from, &loose->on[b]);
    if (b == GPU)
      rig_assert_kernel (rig, "unweave samples");
    cuv_copy (rig->on[b], &loose->on[b], &to);
  }
  rig_assert_kernel (rig, "weave samples");
  rig_compare (rig, loose, 0);
  rig_compare (rig, dst, 0);
}

static void
filter_luma (CuvExecutor *executor, int choice, int side, const CuvImage *src, const CuvImage *dst)
{
  static const double ones[CUV_WINDOW_MAX_TAPS] = { 1 };

  if (choice == 0)
    cuv_correlate (
        executor, &(CuvLinearParams){ { 1 } }, (CuvWindow){ side, side }, ones, src, dst);
  else if (choice == 1)
    cuv_morph (executor,
        &(CuvMorphParams){
            CUV_MORPH_CLOSE, CUV_SHAPE_RECT, NULL, side, side, side / 2, side / 2, 1 },
        src, dst);
  else if (choice == 4) /* a divisor that is too fine for floats */
    cuv_arithmetic (
        executor, &(CuvArithmeticParams){ CUV_OP_DIVIDE, NULL, { side + 0x1p-15 }, 1 }, src, dst);
  else if (choice == 5) /* weights that are too large for doubles */
    cuv_differentiate (executor, &(CuvLinearParams){ { 1 } },
        &(CuvDerivative){ CUV_DERIVATIVE_PARTIAL, 1, 0, CUV_DERIVATIVE_MAX_SIZE }, src, dst);
  else
    cuv_arithmetic (executor,
        &(CuvArithmeticParams){ choice == 2 ? CUV_OP_ADD : CUV_OP_MULTIPLY, NULL, { side }, 1 },
        src, dst);
}

static void
carry_passengers (Rig *rig)
{
  static const GstVideoFormat videos[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_I420,
    GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_A420 };
  const CuvFormat format = one_of (rig, videos, G_N_ELEMENTS (videos));
  const int choice = rig_int (rig, 0, 5), side = 2 * rig_int (rig, 1, 5) + 1;
  Twin *src = rig_twin_of (rig, &format), *dst = rig_twin_of (rig, &format);

  for (Backend b = CPU; b < N_BACKENDS; b++) {
    const CuvImage *in = &src->on[b], *out = &dst->on[b];
    CuvPassengers chroma = { in->n_planes - 1 };

    memcpy (chroma.src, in->planes + 1, sizeof chroma.src);
    memcpy (chroma.dst, out->planes + 1, sizeof chroma.dst);
    rig->on[b]->passengers = &chroma;
    filter_luma (rig->on[b], choice, side, &(CuvImage){ 1, 1, .planes = { in->planes[0] } },
        &(CuvImage){ 1, 1, .planes = { out->planes[0] } });
    g_assert_true (rig->on[b]->on_gpu == !rig->on[b]->passengers);
    cuv_passengers_finish (rig->on[b]);
  }
  if (choice >= 4)
    rig_assert_kernel (rig, choice == 4 ? "operate on samples" : "sum columns exactly");
  rig_compare (rig, dst, 0);
}

void
add_core_tests (void)
{
  rig_add ("/core/copy", copy_between_layouts);
  rig_add ("/core/copy-packed", copy_packed);
  rig_add ("/core/copy-woven", copy_woven);
  rig_add ("/core/passengers", carry_passengers);
}
