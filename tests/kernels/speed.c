#include "kernels/quality/speed.h"

#include "kernels/core/sample.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

typedef enum { NOISE, FAINT, FLAT, STRIPES, FAINT_ON_STRIPES } Content;

static void
paint_channel (const CuvPlane *plane, Content content)
{
  const int highest = cuv_sample_highest (plane->type);

  for (int y = 0; content != NOISE && y < plane->height; y++) {
    for (int x = 0; x < plane->width; x++) {
      uint8_t *at = cuv_plane_row (plane, y) + x * plane->step;
      const int noise = cuv_sample_get_integer (plane->type, at, 0) % 2;
      const int base = content < STRIPES ? highest / 3 : x / 23 * (x / 23) * 37 % highest;

      cuv_sample_set_integer (
          plane->type, at, 0, base + (content == FAINT || content == FAINT_ON_STRIPES ? noise : 0));
    }
  }
}

static Twin *
random_picture (Rig *rig, const CuvFormat *format)
{
  Twin *twin = rig_twin_of (rig, format);

  for (int channel = 1; channel <= 2; channel++) {
    const CuvPlane plane = cuv_image_channel (&twin->on[CPU], channel);

    paint_channel (&plane, rig_int (rig, 0, 1) ? NOISE : rig_int (rig, FAINT, FAINT_ON_STRIPES));
  }
  rig_upload (twin);
  return twin;
}

/* Most have enough windows for a covariance that is not singular, and a few have several tiles of
 * windows across. */
static CuvFormat
random_format (Rig *rig, const CuvSpeedParams *params)
{
  const int least = cuv_speed_least_side (params), kind = rig_int (rig, 0, 9);
  const int width = (kind == 0 ? 1 : kind == 1 ? 7 : 2) * least + rig_int (rig, 0, least);
  const int height = (kind <= 1 ? 1 : 2) * least + rig_int (rig, 0, least / 4);
  CuvFormat format;

  do
    format = rig_video_format (rig, &(CuvFormat){ .width = width, .height = height });
  while (!cuv_format_is_yuv (&format));

  const CuvImage shape = cuv_format_shape (&format);
  format.width = width * cuv_grid_span (cuv_image_chroma (&shape)->grid_x) - rig_int (rig, 0, 1);
  format.height = height * cuv_grid_span (cuv_image_chroma (&shape)->grid_y) - rig_int (rig, 0, 1);
  return format;
}

static void
speed (Rig *rig)
{
  CuvSpeedParams params = { rig_int (rig, 0, 2) ? 1 : rig_real (rig, 0.6, 1), .most = 1000 };
  CuvSpeedSums *sums[N_BACKENDS];

  params.neural_noise = rig_real (rig, 0.1, 2);
  params.noise_floor = rig_real (rig, 0, 1);
  params.weighting = rig_int (rig, 0, 6);

  const CuvFormat format = random_format (rig, &params);
  const Twin *reference = random_picture (rig, &format);
  const Twin *distorted = rig_int (rig, 0, 3) ? random_picture (rig, &format) : reference;
  for (Backend b = CPU; b < N_BACKENDS; b++) {
    sums[b] = memset (cuv_results (rig->on[b], sizeof *sums[b]), 0xcd, sizeof *sums[b]);
    cuv_speed (rig->on[b], &params, &reference->on[b], &distorted->on[b], sums[b]);
  }
  cuv_executor_wait (rig->on[GPU]);
  g_assert_cmpstr (cuv_executor_failure (rig->on[GPU]), ==, NULL);
  if (rig_was_interrupted (rig))
    return;
  if (!rig->on[GPU]->on_gpu)
    g_assert_cmpmem (sums[GPU], sizeof *sums[GPU], sums[CPU], sizeof *sums[CPU]);

  /* Every float is the same, so only the order of the last sum differs. */
  for (int c = 0; c < 2; c++) {
    const CuvSpeedSum *want = &sums[CPU]->channels[c], *got = &sums[GPU]->channels[c];

    g_assert_cmpfloat (got->blocks, ==, want->blocks);
    if (!isnan (want->difference) || !isnan (got->difference))
      g_assert_cmpfloat (fabs (got->difference - want->difference), <=, 1e-12 * want->difference);
  }
}

void
add_speed_tests (void)
{
  rig_add ("/quality/speed", speed);
}
