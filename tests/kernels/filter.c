#include "kernels/filter/gaussian.h"
#include "kernels/filter/pixelate.h"
#include "kernels/morphology/morphology.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

enum { LARGEST_WINDOW_RADIUS = 2, LARGEST_WINDOW_BYTES = 4 };
enum { LARGEST_FUSED_RADIUS = 32, LARGEST_DEEP_RADIUS = 16, LARGEST_DRAWN = 21 };

static CuvGaussianAxis
random_axis (Rig *rig, int largest)
{
  const int radius = rig_int (rig, 0, largest);

  return (CuvGaussianAxis){ rig_real (rig, 0.1, 0.2 + radius / 2.0), radius };
}

static CuvGaussianParams
check_gaussian (Rig *rig, const CuvFormat *format, int largest)
{
  const Twin *src = rig_twin_of (rig, format);
  Twin *dst = rig_twin_of (rig, format);
  CuvGaussianParams params = { .border = rig_border (rig, &src->on[CPU]) };

  params.x = random_axis (rig, largest);
  params.y = random_axis (rig, largest);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_gaussian (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  return params;
}

/* Whether the last plane of an 8-bit frame is blurred as one window. */
static gboolean
is_one_window (const CuvFormat *format, const CuvGaussianParams *params)
{
  const CuvImage shape = cuv_format_shape (format);
  const CuvPlane *last = &shape.planes[shape.n_planes - 1];
  const int radius = MAX (cuv_ceil_div (params->x.radius, cuv_grid_span (last->grid_x)),
      cuv_ceil_div (params->y.radius, cuv_grid_span (last->grid_y)));

  return radius <= LARGEST_WINDOW_RADIUS && radius * last->slots <= LARGEST_WINDOW_BYTES &&
      last->slots % 2 == 1;
}

static void
gaussian (Rig *rig)
{
  const int largest =
      (int[]){ 3, 8, 16, 32, 32, 90, 90, CUV_GAUSSIAN_MAX_RADIUS }[rig_int (rig, 0, 7)];
  CuvFormat format = rig_format (rig);

  if (largest == CUV_GAUSSIAN_MAX_RADIUS)
    format.width = MIN (format.width, 70);

  const CuvGaussianParams params = check_gaussian (rig, &format, largest);
  const int radius = MAX (params.x.radius, params.y.radius);
  if (format.depth == CUV_U8 && rig->on[GPU]->tensor_cores &&
      (radius <= LARGEST_FUSED_RADIUS || !cuv_format_is_subsampled (&format)))
    rig_assert_kernel (rig,
        is_one_window (&format, &params)  ? "correlate segments on the tensor cores" :
            radius > LARGEST_FUSED_RADIUS ? "blur columns on the tensor cores" :
                                            "blur on the tensor cores");
}

static void
check_without_tensor_cores (Rig *rig, const CuvFormat *format, int largest)
{
  const bool tensor_cores = rig->on[GPU]->tensor_cores;

  rig->on[GPU]->tensor_cores = false;
  check_gaussian (rig, format, largest);
  rig->on[GPU]->tensor_cores = tensor_cores;
  rig_assert_kernel (rig, "blur tiles");
}

static void
gaussian_deep (Rig *rig)
{
  const GstVideoFormat videos[] = { GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_I420_10LE,
    GST_VIDEO_FORMAT_P016_LE, GST_VIDEO_FORMAT_GRAY16_LE };
  const int largest = LARGEST_DEEP_RADIUS >> rig_int (rig, 0, 2);
  const CuvFormat size = rig_format (rig);
  const CuvFormat format = cuv_format_as_video (
      &(CuvFormat){ .width = size.width, .height = size.height }, videos[rig_int (rig, 0, 3)]);

  check_without_tensor_cores (rig, &format, largest);
}

static void
gaussian_tiles (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  const gboolean real = rig_int (rig, 0, 2) == 0;
  const CuvFormat format = { .width = size.width,
    .height = size.height,
    .depth = real ? CUV_F32 : CUV_U8,
    .channels = real ? 1 : rig_int (rig, 1, 4) };

  check_without_tensor_cores (rig, &format, LARGEST_DEEP_RADIUS >> rig_int (rig, 0, 2));
}

static void
gaussian_p010 (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  const CuvFormat format = cuv_format_as_video (
      &(CuvFormat){ .width = size.width, .height = size.height }, GST_VIDEO_FORMAT_P010_10LE);

  check_gaussian (rig, &format, LARGEST_FUSED_RADIUS >> rig_int (rig, 0, 3));
  if (rig->on[GPU]->tensor_cores)
    rig_assert_kernel (rig, "blur on the tensor cores");
}

/* An interrupted blur makes its first piece, which is then less than the frame, and no other. */
static void
gaussian_interrupted (Rig *rig)
{
  enum { SIDE = 64 };
  const CuvFormat format = { .width = SIDE, .height = SIDE, .depth = CUV_S16, .channels = 1 };
  const Twin *src = rig_twin_of (rig, &format);
  Twin *dst = rig_twin_of (rig, &format);
  const CuvGaussianParams params = { { 2, 6 }, { 2, 6 } };
  const CuvPlane *before = dst->on[CPU].planes;

  rig->on[GPU]->launch_work = 1;
  cuv_executor_interrupt (rig->on[GPU], true);
  cuv_gaussian (rig->on[GPU], &params, &src->on[GPU], &dst->on[GPU]);
  cuv_executor_interrupt (rig->on[GPU], false);

  const CuvImage after = rig_download (rig, dst);
  const int bytes = cuv_plane_row_bytes (before);
  g_assert_cmpint (memcmp (after.planes[0].data, before->data, bytes), !=, 0);
  g_assert_cmpmem (
      cuv_plane_row (after.planes, SIDE - 1), bytes, cuv_plane_row (before, SIDE - 1), bytes);
}

static void
check_morph (Rig *rig, CuvMorphParams *params, const CuvFormat *format)
{
  const Twin *src = rig_twin_of (rig, format);
  Twin *dst = rig_twin_of (rig, format);

  params->keep_alpha = rig_keeps_alpha (rig, format);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_morph (rig->on[b], params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 0);
  if (format->depth == CUV_U8 && params->operation > CUV_MORPH_CLOSE)
    rig_assert_kernel (rig, "subtract 8-bit extrema");
}

static void
morph_any_shape (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  const gboolean drawn = rig_int (rig, 0, 3) == 0;
  const int largest = drawn ? LARGEST_DRAWN : (int[]){ 5, 17, 40, 160 }[rig_int (rig, 0, 3)];
  double cells[LARGEST_DRAWN * LARGEST_DRAWN];
  CuvMorphParams params = { .cells = drawn ? cells : NULL };

  params.operation = rig_int (rig, 0, CUV_MORPH_BLACKHAT);
  params.shape = rig_int (rig, 0, CUV_SHAPE_CROSS);
  params.width = rig_int (rig, 1, largest);
  params.height = rig_int (rig, 1, largest);
  params.anchor_x = rig_int (rig, 0, params.width - 1);
  params.anchor_y = rig_int (rig, 0, params.height - 1);
  params.iterations = rig_int (rig, 1, 3);
  for (int i = 0; drawn && i < params.width * params.height; i++)
    cells[i] = rig_int (rig, 0, 2) > 0 || i == 0;

  /* With no tap in the frame a float is infinite, and a difference of those is NaN. */
  if (format.depth == CUV_F32 && (drawn || params.shape == CUV_SHAPE_ELLIPSE)) {
    params.anchor_x = drawn ? 0 : params.width / 2;
    params.anchor_y = drawn ? 0 : params.height / 2;
  }
  check_morph (rig, &params, &format);
}

/* Large shapes turn a random frame white, so this one has few samples that are not 0. */
static void
morph_sparse (Rig *rig)
{
  enum { SPOTS = 12, FITS_A_TILE = 15 };
  const int largest = (int[]){ FITS_A_TILE, 63, CUV_MORPH_MAX_SIZE }[rig_int (rig, 0, 2)];
  CuvMorphParams params = { CUV_MORPH_DILATE, rig_int (rig, 0, CUV_SHAPE_CROSS), .iterations = 1 };
  CuvFormat format = rig_format (rig);

  params.width = rig_int (rig, 4, largest);
  params.height = rig_int (rig, 1, largest);
  params.anchor_x = rig_int (rig, 0, params.width - 1);
  params.anchor_y = rig_int (rig, 0, params.height - 1);
  /* With no tap in the frame, a float would be infinite. */
  if (format.depth == CUV_F32 && params.shape == CUV_SHAPE_ELLIPSE) {
    params.anchor_x = params.width / 2;
    params.anchor_y = params.height / 2;
  }
  format.height *= params.shape == CUV_SHAPE_ELLIPSE ? 1 : rig_int (rig, 1, 4);

  Twin *src = rig_twin_of (rig, &format), *dst = rig_twin_of (rig, &format);
  for (int p = 0; p < src->on[CPU].n_planes; p++) {
    const CuvPlane *plane = &src->on[CPU].planes[p];

    for (int y = 0; y < plane->height; y++)
      for (int x = 0; x < plane->width; x++)
        if (rig_int (rig, 0, plane->width * plane->height / SPOTS) > 0)
          memset (cuv_plane_row (plane, y) + x * plane->step, 0, plane->step);
  }
  rig_upload (src);

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_morph (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 0);
  /* The centred 5×5 square has a kernel of its own. */
  if ((params.shape != CUV_SHAPE_ELLIPSE || largest == FITS_A_TILE) && format.width > 4 &&
      (params.width != 5 || params.anchor_x != 2))
    rig_assert_kernel (rig, "find extrema in tiles");
}

static void
check_square (Rig *rig, int side)
{
  const CuvFormat format = rig_format (rig);
  const CuvImage shape = cuv_format_shape (&format);
  const gboolean one_slot = shape.planes[shape.n_planes - 1].slots == 1;
  CuvMorphParams params = { rig_int (rig, 0, CUV_MORPH_CLOSE), .width = side, .height = side,
    .anchor_x = side / 2, .anchor_y = side / 2, .iterations = 1 };

  check_morph (rig, &params, &format);
  if ((format.depth == CUV_U8 ||
          (one_slot && (format.depth == CUV_U16 || format.depth == CUV_F32))) &&
      MIN (format.width, format.height) >= side)
    rig_assert_kernel (rig,
        side == 3 && params.operation < CUV_MORPH_OPEN ? "find 3x3 extrema" :
                                                         "find 3x3 extrema twice");
}

static void
morph_3x3 (Rig *rig)
{
  check_square (rig, 3);
}

static void
morph_5x5 (Rig *rig)
{
  check_square (rig, 5);
}

static void
pixelate (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  const Twin *src = rig_twin_of (rig, &format);
  Twin *dst = rig_twin_of (rig, &format);
  CuvPixelateParams params = { rig_int (rig, 1, rig_int (rig, 0, 3) ? 20 : CUV_PIXELATE_MAX_SIZE) };

  params.left = 2 * rig_int (rig, 0, 300);
  params.top = 2 * rig_int (rig, 0, 300);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_pixelate (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, format.depth == CUV_F32);
  rig_assert_kernel (rig, "average blocks");
}

void
add_filter_tests (void)
{
  rig_add ("/filter/gaussian/any", gaussian);
  rig_add ("/filter/gaussian/deep", gaussian_deep);
  rig_add_on_gpu ("/filter/gaussian/tiles", gaussian_tiles);
  rig_add_on_gpu ("/filter/gaussian/p010", gaussian_p010);
  rig_add_on_gpu ("/filter/gaussian/interrupted", gaussian_interrupted);
  rig_add ("/filter/pixelate", pixelate);
  rig_add ("/filter/morph/any-shape", morph_any_shape);
  rig_add ("/filter/morph/sparse", morph_sparse);
  rig_add ("/filter/morph/3x3", morph_3x3);
  rig_add ("/filter/morph/5x5", morph_5x5);
}
