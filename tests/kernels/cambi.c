#include "kernels/quality/cambi.h"

#include "kernels/core/sample.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

/* Long thin frames have the windows of large ones, up to those of the longest side. */
static CuvPlane
random_shape (Rig *rig)
{
  const CuvSampleType types[] = { { CUV_U8, 8 }, { CUV_U8, 8 }, { CUV_U16, 10 }, { CUV_U16, 10, 6 },
    { CUV_U16, 12 }, { CUV_U16, 12, 4 }, { CUV_U16, 16 } };
  const bool is_thin = !rig_int (rig, 0, 3), is_upright = !rig_int (rig, 0, 2);
  const int longer = rig_int (rig, CUV_CAMBI_LEAST_SIDE, is_thin ? CUV_MAX_SIZE : 700);
  const int shorter = rig_int (rig, 1, is_thin ? 20 : 200);
  const CuvSampleType type = types[rig_int (rig, 0, G_N_ELEMENTS (types) - 1)];
  CuvPlane shape =
      cuv_plane_shape (is_upright ? shorter : longer, is_upright ? longer : shorter, 1, type.depth);

  shape.type = type;
  return shape;
}

/* Waves of any steepness in steps of 10 bits, among which some of the random samples stay. */
static void
paint_bands (Rig *rig, const CuvPlane *plane)
{
  const double middle = rig_real (rig, 40, 400), height = pow (2, rig_real (rig, 3, 10));
  const double across = pow (2, rig_real (rig, -10, -4)), down = pow (2, rig_real (rig, -10, -4));
  const double noise = (double[]){ 0, 0, 0.02, 0.2 }[rig_int (rig, 0, 3)];
  const int step = rig_int (rig, 1, 4), block = rig_int (rig, 1, 8);

  for (int y = 0; y < plane->height; y++) {
    for (int x = 0; x < plane->width; x++) {
      const double wave = sin (across * (x - x % block)) * cos (down * (y - y % block));

      if (noise == 0 || g_rand_double (rig->random) >= noise)
        cuv_sample_set (plane->type, cuv_plane_row (plane, y), x,
            ldexp (step * floor ((middle + height * wave) / step), plane->type.bits - 10));
    }
  }
}

static CuvCambiParams
random_params (Rig *rig, const CuvPlane *luma)
{
  const double luminances[] = { 0, 0, 0, 0.06, 0.06, 0.06, 1, 300 };
  CuvCambiParams params = { .least_luminance =
                                luminances[rig_int (rig, 0, G_N_ELEMENTS (luminances) - 1)] };

  params.encode_depth = rig_int (rig, 0, 1) ? 0 : rig_int (rig, 6, 16);
  /* No model has so low a height, which halves small frames too. */
  params.fast_height = rig_int (rig, 0, 2) ? 0 : 90;
  if (!rig_int (rig, 0, 2)) {
    params.encode_width = rig_int (rig, 1, luma->width + 9);
    params.encode_height = rig_int (rig, 1, luma->height + 9);
  }
  if (!cuv_cambi_fits (&params, luma->width, luma->height))
    params.encode_width = params.encode_height = 0;
  return params;
}

static void
banding (Rig *rig)
{
  Twin *luma = rig_twin (rig, &(CuvImage){ 1, 1, .planes = { random_shape (rig) } });
  const CuvCambiParams params = random_params (rig, luma->on[CPU].planes);
  CuvCambiSums *sums[N_BACKENDS];

  paint_bands (rig, luma->on[CPU].planes);
  rig_upload (luma);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    sums[b] = cuv_results (rig->on[b], sizeof (CuvCambiSums));
    memset (sums[b], 0xff, sizeof (CuvCambiSums));
    cuv_cambi (rig->on[b], &params, luma->on[b].planes, sums[b]);
  }
  rig_download (rig, luma);
  for (int scale = 0; scale < CUV_CAMBI_SCALES && !rig_was_interrupted (rig); scale++)
    g_assert_cmpfloat (sums[GPU]->means[scale], ==, sums[CPU]->means[scale]);
  rig_assert_kernel (rig, "pool banding");
}

void
add_cambi_tests (void)
{
  rig_add ("/cambi/banding", banding);
}
