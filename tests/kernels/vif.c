#include "kernels/quality/vif.h"
#include "kernels/core/sample.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

/* Scales 0 and 1 go to the tensor cores if they have the area of a square of this side. */
enum { TENSOR_SIDE = 256 };

/* Exact variances still go through floats. Those from the tensor cores are a little off, which
 * shows most in a picture of few bits for each pixel, since many of its variances may be near 2.
 * At those two scales, 1e-3 is worth less than 0.01 of VMAF. */
static const double EXACT_TOLERANCE = 1e-5, TENSOR_TOLERANCE = 1e-3, FLAT_TENSOR_TOLERANCE = 3e-3;
static const double FLAT_BITS = 2;

/* A few pixels' logarithms may round the other way. */
static const double LOGARITHM_STEPS = 4.0 / 2048;

/* Waves with grain, whose variance is often near the 2 at which a score jumps, and which may clip.
 * The second picture has another contrast, brightness and grain. */
static void
paint (Rig *rig, Twin *reference, Twin *distorted)
{
  const CuvPlane *first = reference->on[CPU].planes, *second = distorted->on[CPU].planes;
  const double unit = 1 << (first->type.bits - 8), level = rig_real (rig, 0, 255);
  const double swell = exp2 (rig_real (rig, 0, 8)), grain = exp2 (rig_real (rig, 0, 5));
  const double across = rig_real (rig, 0.01, 0.3), down = rig_real (rig, 0.01, 0.3);
  const double gain = rig_int (rig, 0, 1) ? 1 : rig_real (rig, -0.5, 2);
  const double offset = rig_int (rig, 0, 3) ? 0 : rig_real (rig, -255, 255);
  const double noise = rig_int (rig, 0, 3) ? exp2 (rig_real (rig, -2, 5)) : 0;

  for (int y = 0; y < first->height; y++) {
    const double height = swell * sin (down * y);

    for (int x = 0; x < first->width; x++) {
      const guint32 dice = g_rand_int (rig->random);
      const double detail = height * sin (across * x) + grain * ((dice & 0xffff) / 65535.0 - 0.5);

      cuv_sample_set (first->type, cuv_plane_row (first, y), x, unit * (level + detail));
      cuv_sample_set (second->type, cuv_plane_row (second, y), x,
          unit * (level + offset + gain * detail + noise * ((dice >> 16) / 65535.0 - 0.5)));
    }
  }
  rig_upload (reference);
  rig_upload (distorted);
}

static void
compare (Rig *rig, int least_side, int most_side, gboolean tensor_cores)
{
  const int bits = (int[]){ 8, 8, 10, 12, 16 }[rig_int (rig, 0, 4)];
  const int width = rig_int (rig, least_side, most_side);
  const int height = rig_int (rig, least_side, (least_side + most_side) / 2);
  const CuvVifParams params = { (double[]){ 1, 1.2, 100 }[rig_int (rig, 0, 2)] };
  CuvImage shape = { 1, 1,
    .planes = { cuv_plane_shape (width, height, 1, bits == 8 ? CUV_U8 : CUV_U16) } };
  CuvExecutor *gpu = rig->on[GPU];
  const CuvExecutor usual = *gpu;
  CuvVifSums *sums[N_BACKENDS];

  shape.planes->type.bits = bits;
  shape.planes->type.shift = bits > 8 && rig_int (rig, 0, 1) ? 16 - bits : 0;

  Twin *reference = rig_twin (rig, &shape), *distorted = rig_twin (rig, &shape);
  paint (rig, reference, distorted);

  /* A smaller GPU has longer strips. */
  gpu->tensor_cores &= tensor_cores;
  gpu->multiprocessors = 1 << rig_int (rig, 0, 7);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    sums[b] = cuv_results (rig->on[b], 2 * sizeof (CuvVifSums));
    memset (sums[b], 0xff, 2 * sizeof (CuvVifSums));
    cuv_vif (rig->on[b], &params, reference->on[b].planes, distorted->on[b].planes, sums[b]);
  }
  if (gpu->on_gpu)
    cuv_vif (gpu, &params, reference->on[GPU].planes, distorted->on[GPU].planes, sums[GPU] + 1);
  gpu->tensor_cores = usual.tensor_cores;
  gpu->multiprocessors = usual.multiprocessors;

  cuv_executor_wait (gpu);
  g_assert_cmpstr (cuv_executor_failure (gpu), ==, NULL);
  if (rig_was_interrupted (rig))
    return;
  g_assert_cmpmem (
      sums[GPU], sizeof (CuvVifSums), gpu->on_gpu ? sums[GPU] + 1 : sums[CPU], sizeof (CuvVifSums));
  for (int scale = 0; scale < CUV_VIF_SCALES; scale++) {
    const int pixels = (width >> scale) * (height >> scale);
    double tolerance = EXACT_TOLERANCE + LOGARITHM_STEPS / pixels;

    if (tensor_cores && scale < 2 && pixels >= TENSOR_SIDE * TENSOR_SIDE)
      tolerance =
          sums[CPU]->total[scale] < FLAT_BITS * pixels ? FLAT_TENSOR_TOLERANCE : TENSOR_TOLERANCE;
    g_assert_cmpfloat_with_epsilon (
        cuv_vif_score (sums[GPU], scale), cuv_vif_score (sums[CPU], scale), tolerance);
    g_assert_cmpfloat_with_epsilon (
        sums[GPU]->total[scale] / sums[CPU]->total[scale], 1, tolerance);
  }
}

static void
plain (Rig *rig)
{
  compare (rig, CUV_VIF_LEAST_SIDE, 300, FALSE);
}

static void
tensor (Rig *rig)
{
  const int least_side = TENSOR_SIDE << rig_int (rig, 0, 1);

  compare (rig, least_side, least_side + 100, TRUE);
}

void
add_vif_tests (void)
{
  rig_add ("/quality/vif", plain);
  rig_add_on_gpu ("/quality/vif-on-tensor-cores", tensor);
}
