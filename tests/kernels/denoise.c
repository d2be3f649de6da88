#include "kernels/core/sample.h"
#include "kernels/filter/bilateral.h"
#include "kernels/filter/median.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

/* The medians of noise all lie near the middle of the range, and its pixels are not alike. So most
 * cases get slopes and steps, with a share of the noise. */
static Twin *
random_picture (Rig *rig, const CuvFormat *format)
{
  Twin *twin = rig_twin_of (rig, format);
  const double noise = (double[]){ 1, 0.3, 0.05, 0 }[rig_int (rig, 0, 3)];
  const double across = rig_real (rig, 0, 0.05), down = rig_real (rig, 0, 0.05);

  for (int p = 0; p < twin->on[CPU].n_planes; p++) {
    const CuvPlane *plane = &twin->on[CPU].planes[p];
    const double low = format->depth == CUV_F32 ? -50 : cuv_sample_lowest (plane->type),
                 high = format->depth == CUV_F32 ? 50 : cuv_sample_highest (plane->type);

    for (int y = 0; y < plane->height; y++) {
      uint8_t *row = cuv_plane_row (plane, y);

      for (int i = 0; i < plane->width * plane->slots; i++) {
        const double phase = across * i / plane->slots + down * y + 0.3 * (i % plane->slots);
        const double level = low + (high - low) * (1.2 * fmod (phase, 1) - 0.1);

        cuv_sample_set (plane->type, row, i,
            noise * cuv_sample_get (plane->type, row, i) + (1 - noise) * level);
      }
    }
  }
  rig_upload (twin);
  return twin;
}

static void
check_median (Rig *rig, const CuvFormat *format, int radius)
{
  const Twin *src = random_picture (rig, format);
  Twin *dst = rig_twin_of (rig, format);
  const CuvMedianParams params = { radius, rig_int (rig, 0, 1) };
  const CuvImage *image = &src->on[CPU];
  const CuvPlane *last = &image->planes[image->n_planes - 1];

  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_median (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 0);
  if (format->depth > CUV_U16 || last->step > 4 || radius == 0 ||
      (image->has_alpha && image->n_planes > 1))
    return;
  if (cuv_ceil_div (radius, cuv_grid_span (last->grid_y)) <= 2)
    rig_assert_kernel (rig, "find medians by networks");
  else if (rig->on[GPU]->tensor_cores && format->depth == CUV_U8)
    rig_assert_kernel (rig, "find medians on the tensor cores");
}

static void
median_small (Rig *rig)
{
  const CuvFormat format = rig_format (rig);

  check_median (rig, &format, rig_int (rig, 0, 7) ? rig_int (rig, 1, 2) : 0);
}

static void
median_large (Rig *rig)
{
  const CuvFormat format = rig_format (rig);

  check_median (rig, &format, rig_int (rig, 3, rig_int (rig, 0, 2) ? CUV_MEDIAN_MAX_RADIUS : 7));
}

static void
bilateral (Rig *rig)
{
  enum { SMALL_RADIUS = 5, MOST_TUNED_CHANNELS = 3 };
  CuvFormat format = rig_format (rig);
  CuvBilateralParams params = { .is_yuv = cuv_format_is_yuv (&format) };

  params.radius = rig_int (rig, 1, rig_int (rig, 0, 3) ? SMALL_RADIUS : CUV_BILATERAL_MAX_RADIUS);
  params.keep_alpha = rig_int (rig, 0, 1);
  format.depth = format.depth == CUV_S32 ? CUV_F32 : format.depth;
  if (params.radius > SMALL_RADIUS)
    format.width = MIN (format.width, 100);

  const Twin *src = random_picture (rig, &format);
  Twin *dst = rig_twin_of (rig, &format);
  const CuvImage *image = &src->on[CPU];
  params.sigma_space = rig_real (rig, 0, 10);
  params.sigma_color = pow (2, rig_real (rig, -9, 1)) *
      (format.depth == CUV_F32 ? 100 : cuv_sample_highest (image->planes[0].type));
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_bilateral (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  if (format.depth != CUV_S16 && image->channels - image->has_alpha <= MOST_TUNED_CHANNELS)
    rig_assert_kernel (rig, "filter tiles bilaterally");
}

void
add_denoise_tests (void)
{
  rig_add ("/denoise/median/small", median_small);
  rig_add ("/denoise/median/large", median_large);
  rig_add ("/denoise/bilateral", bilateral);
}
