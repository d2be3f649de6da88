#include "kernels/geometry/warp.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static CuvHomography
random_map (Rig *rig, const CuvFormat *in)
{
  const double zoom = rig_int (rig, 0, 5) ? rig_real (rig, 0.4, 2) : rig_real (rig, 2, 30);
  const double tilt = (double[]){ 0, 0, 1e-3, 2e-2 }[rig_int (rig, 0, 3)];
  CuvHomography map = cuv_homography_rotation (
      (CuvPoint){ in->width / 2.0, in->height / 2.0 }, rig_real (rig, -180, 180), zoom);

  for (int i = 0; i < 2; i++) {
    map.m[i][2] += rig_real (rig, -20, 20);
    map.m[2][i] = tilt * rig_real (rig, -1, 1);
  }
  return map;
}

/* Eighths of a pixel are exact in floats, so that both backends pick the same neighbour. */
static void
snap_to_eighths (CuvHomography *map)
{
  for (int i = 0; i < 6; i++)
    map->m[i / 3][i % 3] = rint (8 * map->m[i / 3][i % 3]) / 8;
  map->m[2][0] = map->m[2][1] = 0;
}

static void
check_warp (Rig *rig, const CuvFormat *in, const CuvFormat *out, const CuvHomography *map)
{
  const Twin *src = rig_twin_of (rig, in);
  Twin *dst = rig_twin_of (rig, out);
  CuvWarpParams params = { *map, rig_int (rig, 0, CUV_METHOD_BICUBIC) };

  params.border = rig_border (rig, &src->on[CPU]);
  if (params.method == CUV_METHOD_NEAREST)
    snap_to_eighths (&params.to_source);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_warp (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, params.method != CUV_METHOD_NEAREST);
  if (src->on[CPU].planes[0].type.bits <= 10)
    rig_assert_kernel (rig, "warp 8- or 10-bit pixels");
}

static void
warp_any_map (Rig *rig)
{
  const CuvFormat in = rig_format (rig), size = rig_format (rig);
  CuvFormat out = in;
  CuvHomography map = random_map (rig, &in);

  out.width = size.width;
  out.height = size.height;

  /* Near the horizon, even doubles do not hold a position to one part in 2^31. */
  if (in.depth == CUV_S32)
    map.m[2][0] = map.m[2][1] = 0;
  check_warp (rig, &in, &out, &map);
}

/* Floats alone are a thousandth of a pixel off out here, which random 10-bit samples show. */
static void
warp_far_from_the_origin (Rig *rig)
{
  const CuvFormat in = cuv_format_as_video (
      &(CuvFormat){ .width = CUV_MAX_SIZE, .height = 8 }, GST_VIDEO_FORMAT_P010_10LE);
  CuvFormat out = in;
  const CuvHomography map = { { { 1.01, 0.02, CUV_MAX_SIZE - rig_real (rig, 200, 900) },
      { 0.001, 0.9, 0.3 }, { 1e-6, 0, 1 } } };

  out.width = 256;
  check_warp (rig, &in, &out, &map);
}

void
add_geometry_tests (void)
{
  rig_add ("/geometry/warp/any-map", warp_any_map);
  rig_add ("/geometry/warp/far-from-the-origin", warp_far_from_the_origin);
}
