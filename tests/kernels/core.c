#include "kernels/core/copy.h"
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

void
add_core_tests (void)
{
  rig_add ("/core/copy", copy_between_layouts);
  rig_add ("/core/copy-packed", copy_packed);
}
