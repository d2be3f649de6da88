#include "kernels/objects/match.h"
#include "kernels/objects/peaks.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static Twin *
plane_twin (Rig *rig, int width, int height, CuvDepth depth)
{
  return rig_twin (
      rig, &(CuvImage){ 1, 1, .planes = { cuv_plane_shape (width, height, 1, depth) } });
}

static int
random_pattern_side (Rig *rig, int largest)
{
  const int usual = rig_int (rig, 0, 1) ? 8 : 100;

  return cuv_min (largest, rig_int (rig, 0, 7) ? rig_int (rig, 1, usual) : CUV_PATTERN_MAX_SIZE);
}

/* Some cases have the largest sums there are. */
static void
products (Rig *rig)
{
  const CuvFormat more = rig_format (rig);
  const int width = random_pattern_side (rig, CUV_MAX_SIZE),
            height =
                width == CUV_PATTERN_MAX_SIZE ? width : random_pattern_side (rig, CUV_MAX_SIZE);
  Twin *inputs[] = { plane_twin (rig, width + more.width - 1, height + more.height - 1, CUV_U8),
    plane_twin (rig, width, height, CUV_U8) };
  Twin *sums = plane_twin (rig, more.width, more.height, CUV_S32);
  const bool has_tensor_cores = rig->on[GPU]->tensor_cores, is_bright = rig_int (rig, 0, 1),
             is_plain = !rig_int (rig, 0, 2) || !has_tensor_cores;

  for (int i = 0; is_bright && i < 2; i++) {
    const CuvPlane *plane = inputs[i]->on[CPU].planes;

    for (int y = 0; y < plane->height; y++)
      for (int x = 0; x < plane->width; x++)
        cuv_plane_row (plane, y)[x] |= 0xfe;
    rig_upload (inputs[i]);
  }
  rig->on[GPU]->tensor_cores = !is_plain;
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    CuvPattern pattern = { 0 };

    cuv_pattern_prepare (rig->on[b], inputs[1]->on[b].planes, &pattern);
    cuv_products (rig->on[b], &pattern, inputs[0]->on[b].planes, sums->on[b].planes);
    cuv_blocks_clear (rig->on[b], &pattern.form, 1);
  }
  rig->on[GPU]->tensor_cores = has_tensor_cores;
  rig_compare (rig, sums, 0);
  rig_assert_kernel (
      rig, is_plain ? "multiply by a pattern" : "multiply by a pattern on the tensor cores");
}

static void
scores (Rig *rig)
{
  CuvFormat format = rig_format (rig);

  format.depth = format.depth == CUV_U8 ? CUV_U8 : CUV_U16;

  CuvFormat small = format;
  small.width = random_pattern_side (rig, format.width);
  small.height = random_pattern_side (rig, format.height);

  const Twin *src = rig_twin_of (rig, &format), *template = rig_twin_of (rig, &small);
  const int channels = cuv_format_is_yuv (&format) ? 1 : format.channels - src->on[CPU].has_alpha;
  Twin *map =
      plane_twin (rig, format.width - small.width + 1, format.height - small.height + 1, CUV_F32);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    CuvTemplate prepared = { 0 };

    cuv_template_prepare (rig->on[b], &template->on[b], channels, &prepared);
    cuv_match (rig->on[b], &prepared, &src->on[b], map->on[b].planes);
    cuv_template_clear (rig->on[b], &prepared);
  }
  rig_compare (rig, map, 0);
}

/* Coarse scores have many ties. */
static void
peaks (Rig *rig)
{
  const CuvFormat size = rig_format (rig);
  Twin *map = plane_twin (rig, size.width, size.height, CUV_F32);
  const CuvPlane *plane = map->on[CPU].planes;
  const int largest = rig_int (rig, 0, 2) ? 4 : CUV_PATTERN_MAX_SIZE;
  const float unit = rig_int (rig, 0, 1) ? 20 : 0.001F;
  CuvPeaksParams params = { rig_real (rig, -60, 50) };

  params.reach_x = rig_int (rig, 1, largest);
  params.reach_y = rig_int (rig, 1, largest);
  params.limit = rig_int (rig, 1, rig_int (rig, 0, 1) ? 10 : 3000);
  for (int y = 0; y < plane->height; y++)
    for (float *at = (float *) cuv_plane_row (plane, y), *end = at + plane->width; at < end; at++)
      *at = unit * floorf (*at / unit);
  rig_upload (map);

  const CuvPeaks *expected = cuv_peaks (rig->on[CPU], &params, plane),
                 *actual = cuv_peaks (rig->on[GPU], &params, map->on[GPU].planes);
  if (rig_was_interrupted (rig))
    return;
  g_assert_cmpstr (cuv_executor_failure (rig->on[GPU]), ==, NULL);
  g_assert_cmpmem (actual, sizeof *actual + actual->count * sizeof (CuvPeakKey), expected,
      sizeof *expected + expected->count * sizeof (CuvPeakKey));
}

void
add_match_tests (void)
{
  rig_add ("/match/products", products);
  rig_add ("/match/scores", scores);
  rig_add ("/match/peaks", peaks);
}
