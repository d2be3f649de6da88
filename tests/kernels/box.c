#include "kernels/filter/box_moments.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

/* Copies @plane, which lies where @executor computes. */
static uint8_t *
fetch_plane (CuvExecutor *executor, const CuvPlane *plane)
{
  const gsize size = plane->stride * plane->height;

  g_assert_true (cuv_executor_wait (executor));
  if (!executor->on_gpu)
    return g_memdup2 (plane->data, size);

  uint8_t *copy = g_malloc (size);
  g_assert_cmpint (
      cudaMemcpyAsync (copy, plane->data, size, cudaMemcpyDeviceToHost, executor->stream), ==, 0);
  g_assert_true (cuv_executor_wait (executor));
  return copy;
}

/* Adds up one window, sample by sample. */
static void
check_window (Rig *rig, const CuvPlane *src, const float *unit, const CuvMoments *moments)
{
  const int left = rig_int (rig, 0, moments->sums.width - 1),
            top = rig_int (rig, 0, moments->sums.height - 1),
            slot = rig_int (rig, 0, src->slots - 1);
  int64_t expected[2] = { 0 };

  for (int y = top; y <= top + src->height - moments->sums.height; y++) {
    for (int x = left; x <= left + src->width - moments->sums.width; x++) {
      const double sample =
          cuv_sample_get (src->type, cuv_plane_row (src, y), x * src->slots + slot);
      const int64_t value = llrint (unit ? ldexp (sample / *unit, CUV_MOMENTS_FLOAT_BITS) : sample);

      expected[0] += value;
      expected[1] += value * value;
    }
  }
  for (int power = 0; power < 2; power++) {
    const void *row = cuv_plane_row (power ? &moments->squares : &moments->sums, top);
    const int i = left * src->slots + slot;

    g_assert_cmpint (
        src->type.depth == CUV_U8 ? ((const uint32_t *) row)[i] : ((const int64_t *) row)[i], ==,
        expected[power]);
  }
}

static void
moments (Rig *rig)
{
  CuvFormat format = rig_format (rig);

  format.depth = format.depth == CUV_S32 ? CUV_F32 : format.depth;
  format.height *= rig_int (rig, 1, 2);

  const Twin *src = rig_twin_of (rig, &format);
  const int width = rig_int (rig, 1, MIN (format.width, CUV_MOMENTS_MAX_SIZE)),
            height = rig_int (rig, 1, MIN (format.height, CUV_MOMENTS_MAX_SIZE));
  const float *units[N_BACKENDS] = { NULL };
  CuvMoments found[N_BACKENDS];

  for (Backend b = CPU; b < N_BACKENDS; b++) {
    if (format.depth == CUV_F32)
      units[b] = cuv_box_find_unit (rig->on[b], &src->on[b], 0);
    g_assert_true (
        cuv_box_moments (rig->on[b], src->on[b].planes, width, height, units[b], &found[b]) ||
        rig_was_interrupted (rig));
  }
  rig_assert_kernel (
      rig, format.depth == CUV_U8 ? "sum bytes and squares" : "sum samples and squares");
  check_window (rig, src->on[CPU].planes, units[CPU], &found[CPU]);

  for (int power = 0; power < 2 && !rig_was_interrupted (rig); power++) {
    const CuvPlane *expected = power ? &found[CPU].squares : &found[CPU].sums;
    const int bytes = cuv_plane_row_bytes (expected);
    g_autofree uint8_t *actual =
        fetch_plane (rig->on[GPU], power ? &found[GPU].squares : &found[GPU].sums);

    for (int y = 0; y < expected->height; y++)
      g_assert_cmpmem (actual + y * expected->stride, bytes, cuv_plane_row (expected, y), bytes);
  }
}

void
add_box_tests (void)
{
  rig_add ("/box/moments", moments);
}
