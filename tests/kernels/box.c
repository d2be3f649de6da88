#include "kernels/filter/box.h"
#include "kernels/filter/box_moments.h"
#include "kernels/filter/guided.h"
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
check_window (Rig *rig, const CuvPlane *src, const float *unit, const CuvBoxMoments *moments)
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
  CuvBoxMoments found[N_BACKENDS];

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

static void
check_box (Rig *rig, const CuvFormat *format, int largest)
{
  Twin *src = rig_twin_of (rig, format), *dst = rig_twin_of (rig, format);
  const CuvPlane *first = src->on[CPU].planes;
  CuvBoxParams params = { .border = rig_border (rig, &src->on[CPU]) };

  params.width = rig_int (rig, 1, largest);
  params.height = rig_int (rig, 1, largest);
  if (format->depth == CUV_F32 && rig_int (rig, 0, 1)) {
    *(float *) cuv_plane_row (first, rig_int (rig, 0, first->height - 1)) = INFINITY;
    rig_upload (src);
  }
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_box (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, format->depth == CUV_F32);
  rig_assert_kernel (rig, format->depth == CUV_U8 ? "average boxes of bytes" : "average boxes");
}

static void
box (Rig *rig)
{
  const CuvFormat format = rig_format (rig);

  check_box (rig, &format, (int[]){ 4, 17, 60, 200, CUV_BOX_MAX_SIZE }[rig_int (rig, 0, 4)]);
}

/* Only a wide frame is cut into several strips across. */
static void
box_wide (Rig *rig)
{
  CuvFormat format = rig_format (rig);

  format.width = rig_int (rig, 1000, 6000);
  format.height = MIN (format.height, 20);
  check_box (rig, &format, (int[]){ 9, 100, CUV_BOX_MAX_SIZE }[rig_int (rig, 0, 2)]);
}

/* On a small GPU, strips have hundreds of rows. White makes their sums as large as can be. */
static void
box_tall (Rig *rig)
{
  const CuvFormat format = { .width = rig_int (rig, 1, 40), .height = 16000, .channels = 1 };
  Twin *src = rig_twin_of (rig, &format), *dst = rig_twin_of (rig, &format);
  const CuvPlane *plane = src->on[CPU].planes;
  const CuvBoxParams params = { 3, rig_int (rig, 200, CUV_BOX_MAX_SIZE) };
  const int multiprocessors = rig->on[GPU]->multiprocessors;

  memset (plane->data, UINT8_MAX, plane->stride * plane->height / 2);
  rig_upload (src);
  rig->on[GPU]->multiprocessors = rig_int (rig, 1, 3);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_box (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig->on[GPU]->multiprocessors = multiprocessors;
  rig_compare (rig, dst, 0);
}

/* Grey or RGB, or any matrix that the guided filter takes. Often it is GRAY8. */
static CuvFormat
guided_format (Rig *rig, const CuvFormat *size, gboolean is_guide)
{
  CuvFormat format = rig_video_format (rig, size);
  const int kind = rig_int (rig, 0, 3);

  if (kind == 0)
    return cuv_format_as_video (&format, GST_VIDEO_FORMAT_GRAY8);
  if (kind > 1 && (is_guide || !cuv_format_is_subsampled (&format)))
    return format;
  format = (CuvFormat){ .width = size->width, .height = size->height };
  format.depth = (CuvDepth[]){ CUV_U8, CUV_U8, CUV_U16, CUV_F32 }[rig_int (rig, 0, 3)];
  format.channels = rig_int (rig, 1, is_guide ? CUV_MAX_INTERLEAVED : 2);
  return format;
}

static void
guided (Rig *rig)
{
  CuvFormat size = rig_format (rig);

  if (rig_int (rig, 0, 7) == 0)
    size = (CuvFormat){ .width = rig_int (rig, 1000, 2500), .height = MIN (size.height, 20) };
  else
    size = (CuvFormat){ .width = size.width, .height = MIN (size.height, 100) };

  const CuvFormat guide_format = guided_format (rig, &size, TRUE),
                  format = guided_format (rig, &size, FALSE);
  const Twin *guide = rig_twin_of (rig, &guide_format), *src = rig_twin_of (rig, &format);
  Twin *dst = rig_twin_of (rig, &format);
  CuvGuidedParams params = { .model = cuv_format_color_model (&guide_format) };

  params.radius = rig_int (rig, 1, rig_int (rig, 0, 2) ? 10 : CUV_GUIDED_MAX_RADIUS);
  params.epsilon = pow (10, rig_real (rig, format.depth == CUV_U8 ? -6 : -4, 0));
  params.keep_alpha = rig_keeps_alpha (rig, &format);
  /* The rig's floats are tens of times white. */
  if (guide_format.depth == CUV_F32)
    params.epsilon *= 1e4;
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_guided (rig->on[b], &params, &guide->on[b], &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  rig_assert_kernel (rig,
      format.depth == CUV_U8 && guide_format.depth == CUV_U8 ? "average fits of bytes" :
                                                               "average fits");
}

void
add_box_tests (void)
{
  rig_add ("/box/moments", moments);
  rig_add ("/box/any", box);
  rig_add_on_gpu ("/box/wide", box_wide);
  rig_add_on_gpu ("/box/tall", box_tall);
  rig_add ("/box/guided", guided);
}
