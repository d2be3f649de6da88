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

void
add_core_tests (void)
{
  rig_add ("/core/copy", copy_between_layouts);
}
