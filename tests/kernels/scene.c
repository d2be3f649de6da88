/* Histogram equalisation and background subtraction, which are exact on both backends. */
#include "elements/core/colorspace.h"
#include "kernels/color/equalize.h"
#include "kernels/segment/background.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static CuvFormat
random_picture (Rig *rig, CuvDepth deepest)
{
  CuvFormat format = rig_format (rig);

  while (!cuv_format_check_picture (&format, NULL) || format.depth > deepest)
    format = rig_format (rig);
  return format;
}

/* Squeezes the random samples into the share @spread of their range, around a slope that starts at
 * @lift. One sample in @outliers stays as it is. */
static void
squeeze (Rig *rig, Twin *twin, double lift, double spread, int outliers)
{
  const CuvImage *image = &twin->on[CPU];

  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++) {
    const bool real = plane->type.depth == CUV_F32;
    const double white = real ? 1 : cuv_sample_highest (plane->type);

    for (int y = 0; y < plane->height; y++) {
      uint8_t *row = cuv_plane_row (plane, y);

      for (int i = 0; i < plane->width * plane->slots; i++) {
        const double sample = cuv_sample_get (plane->type, row, i),
                     noise = real ? sample - floor (sample) : sample;

        cuv_sample_set (plane->type, row, i,
            outliers && g_rand_int_range (rig->random, 0, outliers) == 0 ?
                noise :
                white * lift * (1 + y / 256.0) + noise * spread);
      }
    }
  }
  rig_upload (twin);
}

static void
equalize (Rig *rig)
{
  const CuvFormat format = random_picture (rig, CUV_U16);
  CuvImage shape = cuv_format_shape (&format);
  const int bits = shape.planes[0].type.bits;
  CuvEqualizeParams params;

  params.global = rig_int (rig, 0, 3) == 0;
  params.tiles = rig_int (rig, 1,
      bits > 12                           ? 3 :
          bits > 8 || rig_int (rig, 0, 3) ? 8 :
                                            CUV_EQUALIZE_MAX_TILES);
  params.clip_limit = rig_int (rig, 0, 3) ? rig_real (rig, 0, 40) : 0;
  params.limited_range = rig_int (rig, 0, 1);
  if (cuv_format_is_yuv (&format))
    shape = (CuvImage){ 1, 1, false, { shape.planes[0] } };

  Twin *src = rig_twin (rig, &shape), *dst = rig_twin (rig, &shape);
  if (rig_int (rig, 0, 2))
    squeeze (rig, src, rig_int (rig, 0, 3) / 5.0, rig_int (rig, 0, 2) / 10.0, 0);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_equalize (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 0);
  if (bits == 8 && shape.channels == 1 && (params.global || params.tiles <= 5))
    rig_assert_kernel (rig, "equalise 8-bit samples");
  else if (bits == 8 && shape.channels > 1 && shape.n_planes == 1)
    rig_assert_kernel (rig, "change the luma of 8-bit RGB");
}

/* The light jumps among a few levels, so that modes are added, reordered and dropped. */
static void
background (Rig *rig)
{
  enum { FRAMES = 12, WIDEST = 150, TALLEST = 40 };
  CuvFormat format = random_picture (rig, CUV_F32);
  CuvBackgroundParams params = { cuv_format_color_model (&format) };
  CuvBackground states[N_BACKENDS] = { 0 };

  format.width = MIN (format.width, WIDEST);
  format.height = MIN (format.height, TALLEST);
  params.interlaced = rig_int (rig, 0, 1);
  params.history = rig_int (rig, 1, 30);
  params.threshold = rig_real (rig, 1, 40);
  params.learning_rate = rig_int (rig, 0, 1) ? -1 : rig_int (rig, 0, 8) / 8.0;
  params.shadows = rig_int (rig, 0, 1);

  const CuvFormat gray = cuv_format_as_video (&format, GST_VIDEO_FORMAT_GRAY8);
  for (int frame = 0; frame < FRAMES; frame++) {
    Twin *src = rig_twin_of (rig, &format), *mask = rig_twin_of (rig, &gray);

    squeeze (rig, src, 0.5 - cuv_max (rig_int (rig, -3, 3), 0) / 16.0, 0.06, 8);
    for (Backend b = CPU; b < N_BACKENDS; b++)
      cuv_background_subtract (rig->on[b], &params, &states[b], &src->on[b], mask->on[b].planes);
    rig_compare (rig, mask, 0);
  }
  rig_assert_kernel (rig, "subtract the background");
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_background_clear (rig->on[b], &states[b]);
}

void
add_scene_tests (void)
{
  rig_add ("/color/equalize", equalize);
  rig_add ("/segment/background", background);
}
