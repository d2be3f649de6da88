#include "kernels/filter/gaussian.h"
#include "kernels/select/mix.h"
#include "kernels/select/selection.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

enum { MOST_BOXES = 150 };

static CuvRect
random_box (Rig *rig, const CuvFormat *format)
{
  const int x = rig_int (rig, 0, format->width - 1), y = rig_int (rig, 0, format->height - 1);
  const int width = rig_int (rig, 1, format->width - x);

  return (CuvRect){ x, y, width, rig_int (rig, 1, MIN (format->height - y, 20)) };
}

static void
compare_weights (Rig *rig, const CuvPlane *expected, const CuvPlane *on_gpu, int tolerance)
{
  g_autofree uint8_t *actual = g_malloc (on_gpu->stride * on_gpu->height);

  g_assert_true (cuv_executor_wait (rig->on[GPU]));
  if (rig_was_interrupted (rig))
    return;
  if (!rig->on[GPU]->on_gpu) {
    for (int y = 0; y < expected->height; y++)
      g_assert_cmpmem (
          cuv_plane_row (on_gpu, y), on_gpu->width, cuv_plane_row (expected, y), expected->width);
    return;
  }
  g_assert_cmpint (
      cudaMemcpy (actual, on_gpu->data, on_gpu->stride * on_gpu->height, cudaMemcpyDeviceToHost),
      ==, cudaSuccess);
  for (int y = 0; y < expected->height; y++)
    for (int x = 0; x < expected->width; x++)
      g_assert_cmpint (
          ABS (actual[y * on_gpu->stride + x] - cuv_plane_row (expected, y)[x]), <=, tolerance);
}

static void
weigh (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  const int mask_kind = rig_int (rig, 0, 2);
  const CuvFormat mask_format =
      mask_kind == 2 ? rig_format (rig) : cuv_format_as_video (&format, GST_VIDEO_FORMAT_GRAY8);
  const Twin *mask = rig_twin_of (rig, &mask_format);
  CuvRect boxes[MOST_BOXES], regions[CUV_MAX_REGIONS];
  CuvSelection selection = { format.width, format.height, .boxes = boxes };
  CuvImage shape = cuv_format_shape (&format);
  CuvWeights weights[N_BACKENDS];

  selection.has_boxes = rig_int (rig, 0, 2);
  selection.n_boxes = rig_int (rig, 1, rig_int (rig, 0, 3) ? 4 : MOST_BOXES);
  selection.blend = rig_int (rig, 0, 1);
  selection.invert = rig_int (rig, 0, 1);
  selection.ellipses = rig_int (rig, 0, 1);
  for (int i = 0; i < selection.n_boxes; i++) {
    const int overhang = rig_int (rig, 0, 3) ? 0 : rig_int (rig, 1, 40);

    boxes[i] = random_box (rig, &format);
    boxes[i] = (CuvRect){ boxes[i].x - overhang, boxes[i].y - overhang,
      boxes[i].width + 2 * overhang, boxes[i].height + 2 * overhang };
  }

  const CuvRect region =
      regions[rig_int (rig, 0, cuv_selection_regions (&selection, 3, regions) - 1)];
  cuv_image_crop (&shape, region);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    if (mask_kind)
      selection.mask = (CuvMask){ 1, { cuv_image_channel (&mask->on[b], 0) }, { 1 }, 0,
        mask_kind == 1 ? UINT8_MAX : 300 };
    weights[b] = cuv_selection_weigh (rig->on[b], &selection, region, &shape);
  }
  for (int p = 0; p <= cuv_format_is_subsampled (&format); p++)
    compare_weights (
        rig, &weights[CPU].planes[p], &weights[GPU].planes[p], mask_kind == 2 && selection.blend);
  if (mask_kind < 2 && !cuv_format_is_subsampled (&format))
    rig_assert_kernel (rig, "paint a selection of bytes");
}

static void
mix (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  const Twin *input = rig_twin_of (rig, &format), *result = rig_twin_of (rig, &format);
  Twin *dst = rig_twin_of (rig, &format);
  CuvWeights weights[N_BACKENDS];

  rig_weights (rig, &dst->on[CPU], rig_int (rig, 0, 1), weights);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_mix (rig->on[b], &input->on[b], &result->on[b], &weights[b], &dst->on[b]);
  rig_compare (rig, dst, format.depth == CUV_F32);
  if (format.depth == CUV_U8)
    rig_assert_kernel (rig, "mix bytes by a selection");
}

/* Its result is defined only where it is then mixed in. */
static void
weighted_gaussian (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  const Twin *src = rig_twin_of (rig, &format), *blurred = rig_twin_of (rig, &format);
  Twin *dst = rig_twin_of (rig, &format);
  CuvGaussianParams params = { .border = rig_border (rig, &src->on[CPU]) };
  CuvWeights weights[N_BACKENDS];

  params.x.radius = rig_int (rig, 0, rig_int (rig, 0, 1) ? 8 : 80);
  params.y.radius = rig_int (rig, 0, 40);
  params.x.sigma = 0.3 + params.x.radius / 3.0;
  params.y.sigma = 0.3 + params.y.radius / 3.0;
  rig_weights (rig, &src->on[CPU], rig_int (rig, 0, 1), weights);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    params.weights = &weights[b];
    cuv_gaussian (rig->on[b], &params, &src->on[b], &blurred->on[b]);
    if (b == GPU && format.depth == CUV_U8 && rig->on[GPU]->tensor_cores)
      rig_assert_kernel (rig, "blur columns on the tensor cores");
    cuv_mix (rig->on[b], &src->on[b], &blurred->on[b], &weights[b], &dst->on[b]);
  }
  rig_compare (rig, dst, 1);
}

void
add_select_tests (void)
{
  rig_add ("/select/weigh", weigh);
  rig_add ("/select/mix", mix);
  rig_add ("/select/weighted-gaussian", weighted_gaussian);
}
