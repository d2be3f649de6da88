#include "kernels/quality/motion.h"
#include "kernels/core/sample.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static void
fill (Twin *twin, int value)
{
  const CuvPlane *plane = twin->on[CPU].planes;

  for (int y = 0; y < plane->height; y++)
    for (int x = 0; x < plane->width; x++)
      cuv_sample_set_integer (plane->type, cuv_plane_row (plane, y), x, value);
  rig_upload (twin);
}

/* Widths are often near a multiple of a warp's 240 columns. Some cases have the largest change. */
static void
motion (Rig *rig)
{
  const int bits = (int[]){ 8, 8, 10, 12, 16 }[rig_int (rig, 0, 4)];
  const int width = rig_int (rig, 0, 1) ? 240 * rig_int (rig, 1, 2) + rig_int (rig, -3, 3) :
                                          rig_int (rig, CUV_MOTION_LEAST_SIDE, 500);
  const int height = rig_int (rig, CUV_MOTION_LEAST_SIDE, 70);
  const gboolean is_first = rig_int (rig, 0, 7) == 0, is_flash = rig_int (rig, 0, 5) == 0;
  CuvImage shape = { 1, 1,
    .planes = { cuv_plane_shape (width, height, 1, bits == 8 ? CUV_U8 : CUV_U16) } };
  CuvMotionSum *sums[N_BACKENDS];

  shape.planes->type.bits = bits;
  shape.planes->type.shift = bits > 8 && rig_int (rig, 0, 1) ? 16 - bits : 0;

  Twin *now = rig_twin (rig, &shape), *earlier = rig_twin (rig, &shape);
  Twin *copy = rig_twin (rig, &shape);
  const int highest = cuv_sample_highest (shape.planes->type);
  if (is_flash) {
    const int value = highest * rig_int (rig, 0, 1);

    fill (now, value);
    fill (earlier, highest - value);
  }
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    sums[b] = cuv_results (rig->on[b], sizeof (CuvMotionSum));
    sums[b]->sum = UINT64_MAX;
    cuv_motion (rig->on[b], now->on[b].planes, is_first ? NULL : earlier->on[b].planes,
        copy->on[b].planes, sums[b]);
  }
  rig_compare (rig, copy, 0);
  for (int y = 0; y < height; y++)
    g_assert_cmpmem (cuv_plane_row (copy->on[CPU].planes, y), cuv_plane_row_bytes (shape.planes),
        cuv_plane_row (now->on[CPU].planes, y), cuv_plane_row_bytes (shape.planes));
  if (!rig_was_interrupted (rig))
    g_assert_cmpuint (sums[GPU]->sum, ==, sums[CPU]->sum);
  if (is_flash && !is_first)
    g_assert_cmpfloat (cuv_motion_score (sums[CPU], width, height), ==, ldexp (highest, 8 - bits));
}

void
add_motion_tests (void)
{
  rig_add ("/quality/motion", motion);
}
