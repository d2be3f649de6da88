#include "kernels/filter/box_sum.h"
#include "kernels/threshold/adaptive.h"
#include "kernels/threshold/otsu.h"
#include "kernels/threshold/range.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

/* The rig's floats lie within this of 0. */
enum { LARGEST_FLOAT = 50 };

static Twin *
twin_of_marks (Rig *rig, const CuvFormat *format)
{
  return rig_twin_of (
      rig, &(CuvFormat){ .width = format->width, .height = format->height, .channels = 1 });
}

/* The luma of YUV, or else one channel of the same depth. */
static Twin *
twin_of_one_channel (Rig *rig, const CuvFormat *format)
{
  CuvImage shape = { 1, 1,
    .planes = { cuv_plane_shape (format->width, format->height, 1, format->depth) } };

  shape.planes[0].type = cuv_format_shape (format).planes[0].type;
  return rig_twin (rig, &shape);
}

/* The value that lies @share of the way through those of @type. */
static double
value_at (CuvSampleType type, double share)
{
  const double low = type.depth == CUV_F32 ? -LARGEST_FLOAT : cuv_sample_lowest (type),
               high = type.depth == CUV_F32 ? LARGEST_FLOAT : cuv_sample_highest (type);

  return low + share * (high - low);
}

static void
range (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  const Twin *src = rig_twin_of (rig, &format);
  const CuvSampleType type = src->on[CPU].planes[0].type;
  Twin *dst = twin_of_marks (rig, &format);
  CuvRangeParams params = { .invert = rig_int (rig, 0, 1) };

  for (int c = 0; c < format.channels; c++) {
    params.lower[c] = value_at (type, rig_real (rig, -0.2, 0.55));
    params.upper[c] = value_at (type, rig_real (rig, 0.45, 1.2));
  }
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_mark_range (rig->on[b], &params, &src->on[b], dst->on[b].planes);
  rig_compare (rig, dst, 0);
  rig_assert_kernel (
      rig, format.depth == CUV_U8 ? "mark bytes in a range" : "mark samples in a range");
}

static void
otsu (Rig *rig)
{
  const CuvFormat size = rig_format (rig), format = rig_video_format (rig, &size);
  Twin *src = twin_of_one_channel (rig, &format), *dst = twin_of_marks (rig, &format);
  const CuvPlane *plane = src->on[CPU].planes;
  const int dropped = rig_int (rig, 0, plane->type.bits);

  /* With few values, splits tie. */
  for (int y = 0; y < plane->height; y++) {
    uint8_t *row = cuv_plane_row (plane, y);

    for (int x = 0; x < plane->width; x++)
      cuv_sample_set_integer (
          plane->type, row, x, cuv_sample_get_integer (plane->type, row, x) >> dropped << dropped);
  }
  rig_upload (src);
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    const CuvRangeParams params = { { 0 }, { INFINITY }, cuv_otsu (rig->on[b], src->on[b].planes) };

    cuv_mark_range (rig->on[b], &params, &src->on[b], dst->on[b].planes);
  }
  rig_compare (rig, dst, 0);
}

static void
adaptive (Rig *rig)
{
  const CuvFormat format = rig_format (rig);
  const Twin *src = twin_of_one_channel (rig, &format);
  const CuvSampleType type = src->on[CPU].planes[0].type;
  Twin *dst = twin_of_marks (rig, &format);
  CuvAdaptiveParams params = { .invert = rig_int (rig, 0, 1) };

  params.size = rig_int (rig, 1, (int[]){ 15, 150, CUV_BOX_MAX_SIZE }[rig_int (rig, 0, 2)]) | 1;
  params.offset = value_at (type, pow (rig_real (rig, -1.1, 1.1), 3)) - value_at (type, 0);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_mark_adaptive (rig->on[b], &params, src->on[b].planes, dst->on[b].planes);
  rig_compare (rig, dst, 0);
  rig_assert_kernel (rig,
      format.depth == CUV_U8 ? "mark bytes above their boxes" : "mark samples above their means");
}

/* Gaussian means may differ by 1, so the means are given. */
static void
stored_means (Rig *rig)
{
  const CuvFormat size = rig_format (rig),
                  format = { .width = size.width, .height = size.height, .channels = 1 };
  const Twin *src = rig_twin_of (rig, &format), *means = rig_twin_of (rig, &format);
  Twin *dst = rig_twin_of (rig, &format);
  const int lead = rig_int (rig, -256, 256), flip = UINT8_MAX * rig_int (rig, 0, 1);
  CuvAdaptiveJob jobs[N_BACKENDS];

  for (Backend b = CPU; b < N_BACKENDS; b++)
    jobs[b] = (CuvAdaptiveJob){ src->on[b].planes[0], means->on[b].planes[0], dst->on[b].planes[0],
      lead, .flip = flip };
  for (int y = 0; y < format.height; y++)
    for (int x = 0; x < format.width; x++)
      cuv_mark_adaptive_at (&jobs[CPU], x, y);
  cuv_mark_adaptive_gpu (rig->on[GPU], &jobs[GPU]);
  rig_compare (rig, dst, 0);
  rig_assert_kernel (rig, "mark bytes above their means");
}

void
add_threshold_tests (void)
{
  rig_add ("/threshold/range", range);
  rig_add ("/threshold/otsu", otsu);
  rig_add ("/threshold/adaptive", adaptive);
  rig_add_on_gpu ("/threshold/stored-means", stored_means);
}
