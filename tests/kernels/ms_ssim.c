#include "kernels/quality/ms_ssim.h"

#include "kernels/core/sample.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

/* Turns two planes of noise into patches with a grain, and the same with errors. Patches have any
 * brightness, so that moments cancel in some. */
static void
paint (Rig *rig, const CuvPlane *reference, const CuvPlane *distorted)
{
  const CuvSampleType type = reference->type;
  const int patch = rig_int (rig, 20, 200), highest = cuv_sample_highest (type);
  const int step = rig_int (rig, 0, highest), first = rig_int (rig, 0, highest);
  const double grain = ldexp (1, -rig_int (rig, 0, 7)), error = ldexp (1, -rig_int (rig, 2, 9));

  for (int y = 0; y < reference->height; y++) {
    uint8_t *theirs = cuv_plane_row (reference, y), *ours = cuv_plane_row (distorted, y);

    for (int x = 0; x < reference->width; x++) {
      const int base = (first + step * (x / patch + 3 * (y / patch))) % (highest + 1);
      const double value = base * (1 - grain) + grain * cuv_sample_get (type, theirs, x);

      cuv_sample_set (type, theirs, x, value);
      cuv_sample_set (
          type, ours, x, value + error * (cuv_sample_get (type, ours, x) - highest / 2.0));
    }
  }
}

static void
count_tuned_launches (void *count, CuvNote note, const char *what)
{
  *(int *) count += note == CUV_NOTE_LAUNCH && g_str_has_suffix (what, "on the tensor cores");
}

static void
ms_ssim (Rig *rig)
{
  static const CuvSampleType types[] = { { CUV_U8, 8 }, { CUV_U8, 8 }, { CUV_U16, 10 },
    { CUV_U16, 10, 6 }, { CUV_U16, 12 }, { CUV_U16, 12, 4 }, { CUV_U16, 16 } };
  CuvExecutor *gpu = rig->on[GPU];
  const bool has_tensor_cores = gpu->tensor_cores,
             is_plain = !rig_int (rig, 0, 2) || !has_tensor_cores;
  const int multiprocessors = gpu->multiprocessors;
  const int width = CUV_MS_SSIM_LEAST_SIDE + rig_int (rig, 0, 200);
  const int height = CUV_MS_SSIM_LEAST_SIDE + rig_int (rig, 0, 70);
  CuvImage shape = { 1, 1, .planes = { cuv_plane_shape (width, height, 1, CUV_U8) } };
  CuvMsSsimSums *sums[N_BACKENDS];
  int tuned_launches = 0;

  shape.planes[0].type = types[rig_int (rig, 0, G_N_ELEMENTS (types) - 1)];
  Twin *reference = rig_twin (rig, &shape), *distorted = rig_twin (rig, &shape);
  paint (rig, reference->on[CPU].planes, distorted->on[CPU].planes);
  rig_upload (reference);
  rig_upload (distorted);

  /* A small GPU gets long strips, as a large one does from a large frame. */
  const bool is_equal = rig_int (rig, 0, 9) == 0;
  gpu->multiprocessors = 1 << rig_int (rig, 0, 5);
  gpu->tensor_cores = !is_plain;
  gpu->listen = count_tuned_launches;
  gpu->listener = &tuned_launches;
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    sums[b] = memset (cuv_results (rig->on[b], sizeof *sums[b]), 0xcd, sizeof *sums[b]);
    cuv_ms_ssim (rig->on[b], reference->on[b].planes,
        (is_equal ? reference : distorted)->on[b].planes, sums[b]);
  }
  gpu->multiprocessors = multiprocessors;
  gpu->tensor_cores = has_tensor_cores;
  gpu->listen = NULL;
  gpu->listener = NULL;

  cuv_executor_wait (gpu);
  g_assert_cmpstr (cuv_executor_failure (gpu), ==, NULL);
  g_assert_cmpint (tuned_launches, ==, is_plain ? 0 : CUV_MS_SSIM_SCALES);
  if (rig_was_interrupted (rig))
    return;
  if (!gpu->on_gpu)
    g_assert_cmpmem (sums[GPU], sizeof *sums[GPU], sums[CPU], sizeof *sums[CPU]);
  if (is_equal)
    g_assert_cmpfloat (cuv_ms_ssim_score (sums[GPU]), ==, 1);
  g_assert_cmpfloat_with_epsilon (
      cuv_ms_ssim_score (sums[GPU]), cuv_ms_ssim_score (sums[CPU]), 2e-5);
}

void
add_ms_ssim_tests (void)
{
  rig_add ("/quality/ms-ssim", ms_ssim);
}
