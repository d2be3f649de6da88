#include "kernels/quality/adm.h"
#include "kernels/core/sample.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

/* Only frames of some hundred pixels have strips that touch no edge. */
static int
random_side (Rig *rig)
{
  return CUV_ADM_LEAST_SIDE + rig_int (rig, 0, rig_int (rig, 0, 3) ? 200 : 1000);
}

static CuvImage
random_luma (Rig *rig)
{
  static const CuvSampleType types[] = { { CUV_U8, 8 }, { CUV_U8, 8 }, { CUV_U16, 10 },
    { CUV_U16, 10, 6 }, { CUV_U16, 12, 4 }, { CUV_U16, 16 } };
  const CuvSampleType type = types[rig_int (rig, 0, G_N_ELEMENTS (types) - 1)];
  const int width = random_side (rig), height = random_side (rig);
  CuvImage shape = { 1, 1, .planes = { cuv_plane_shape (width, height, 1, type.depth) } };

  shape.planes[0].type = type;
  return shape;
}

/* Of two planes of noise, makes a reference of any contrast, and a copy with another contrast and
 * some noise of its own. */
static void
relate (Rig *rig, Twin *reference, Twin *distorted)
{
  const CuvPlane *a = reference->on[CPU].planes, *b = distorted->on[CPU].planes;
  const double contrast = exp2 (-rig_int (rig, 0, 9)),
               noise = contrast * exp2 (-rig_int (rig, 0, 9)),
               gain = rig_int (rig, 0, 1) ? 1 : rig_real (rig, 0.5, 1.5),
               level = (1 - contrast) * rig_int (rig, 0, cuv_sample_highest (a->type));

  for (int y = 0; y < a->height; y++) {
    uint8_t *first = cuv_plane_row (a, y), *second = cuv_plane_row (b, y);

    for (int x = 0; x < a->width; x++) {
      const double detail = contrast * cuv_sample_get (a->type, first, x);

      cuv_sample_set (a->type, first, x, level + detail);
      cuv_sample_set (
          b->type, second, x, level + gain * detail + noise * cuv_sample_get (b->type, second, x));
    }
  }
  rig_upload (reference);
  rig_upload (distorted);
}

static CuvAdmSums
measure (Rig *rig, Backend backend, const CuvAdmParams *params, const Twin *reference,
    const Twin *distorted)
{
  CuvExecutor *executor = rig->on[backend];
  CuvAdmSums *sums = cuv_results (executor, sizeof *sums);

  memset (sums, 0xff, sizeof *sums);
  cuv_adm (executor, params, reference->on[backend].planes, distorted->on[backend].planes, sums);
  g_assert_true (cuv_executor_wait (executor));
  return *sums;
}

/* Each norm is compared in proportion to the reference's, with the models' least noise. The GPU
 * fuses products, so a sum may be a step of libvmaf's fixed point apart. The cube root would
 * magnify that without bound near 0, which @least keeps it away from. */
static void
assert_close (const CuvAdmSums *actual, const CuvAdmSums *expected, const CuvPlane *luma)
{
  const double least = 1e-4;

  for (int level = 0; level < CUV_ADM_SCALES; level++) {
    const double noise = cbrt (0.01 * luma->width * luma->height / (4 << 2 * level));

    for (int i = 0; i < CUV_ADM_DETAILS; i++) {
      const double whole = noise + cbrt (expected->cubes[level][CUV_ADM_REFERENCE][i]);

      for (int term = 0; term < CUV_ADM_TERMS; term++)
        g_assert_cmpfloat_with_epsilon (cbrt (least + actual->cubes[level][term][i]),
            cbrt (least + expected->cubes[level][term][i]), 2e-5 * whole);
    }
  }
}

static void
sums (Rig *rig)
{
  const CuvImage shape = random_luma (rig);
  Twin *reference = rig_twin (rig, &shape), *distorted = rig_twin (rig, &shape);
  const int multiprocessors = rig->on[GPU]->multiprocessors;
  CuvAdmParams params = { .gain_limit = rig_int (rig, 0, 1) ? 100 : rig_int (rig, 2, 3) / 2.0 };

  params.distance = rig_int (rig, 0, 1) ? 3 : 5;
  params.display_height = 1080 * rig_int (rig, 1, 2);
  params.sensitivity = rig_int (rig, 0, 1) ? CUV_ADM_WATSON : CUV_ADM_BLEND;
  params.impairment = rig_int (rig, 0, 1);
  if (rig_int (rig, 0, 7))
    relate (rig, reference, distorted);

  /* A small GPU has the tall strips of a large frame. */
  if (rig_int (rig, 0, 1))
    rig->on[GPU]->multiprocessors = rig_int (rig, 1, 8);

  const CuvAdmSums expected = measure (rig, CPU, &params, reference, distorted),
                   actual = measure (rig, GPU, &params, reference, distorted);
  const CuvAdmSums repeated =
      rig->on[GPU]->on_gpu ? measure (rig, GPU, &params, reference, distorted) : expected;

  rig->on[GPU]->multiprocessors = multiprocessors;
  if (rig_was_interrupted (rig))
    return;
  rig_assert_kernel (rig, "measure a scale of ADM");
  g_assert_cmpmem (&actual, sizeof actual, &repeated, sizeof repeated);
  assert_close (&actual, &expected, shape.planes);
}

void
add_adm_tests (void)
{
  rig_add ("/adm/sums", sums);
}
