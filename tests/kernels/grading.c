/* The colour balance and the chroma key. */
#include "elements/core/colorspace.h"
#include "kernels/color/balance.h"
#include "kernels/color/chromakey.h"
#include "tests/kernels/rig.h"
#include "tests/kernels/suites.h"

static CuvFormat
random_picture (Rig *rig)
{
  CuvFormat format = rig_format (rig);

  while (!cuv_format_check_picture (&format, NULL))
    format = rig_format (rig);
  if (!cuv_format_is_matrix (&format) && format.channels > 1 && rig_int (rig, 0, 3) == 0)
    format.colorimetry.range =
        rig_int (rig, GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_RANGE_16_235);
  return format;
}

/* The rig's floats lie far outside 0 to 1, where all would be clipped. */
static void
fold_into_white (Twin *twin)
{
  const CuvImage *image = &twin->on[CPU];

  for (const CuvPlane *plane = image->planes; plane < image->planes + image->n_planes; plane++) {
    for (int y = 0; y < plane->height; y++) {
      float *row = (float *) cuv_plane_row (plane, y);

      for (int i = 0; i < plane->width * plane->slots; i++)
        row[i] -= floorf (row[i]);
    }
  }
  rig_upload (twin);
}

static void
balance (Rig *rig)
{
  const CuvFormat format = random_picture (rig);
  const CuvColorModel model = cuv_format_color_model (&format);
  CuvBalanceParams params;

  params.brightness = rig_real (rig, -0.5, 0.5);
  params.contrast = rig_real (rig, 0, 2);
  params.hue = rig_real (rig, -1, 1);
  params.saturation = rig_real (rig, 0, 2);
  params.gamma = rig_int (rig, 0, 1) ? 1 : rig_real (rig, 0.3, 2);
  params.fade = rig_int (rig, 0, 1) ? 0 : rig_real (rig, 0, 0.9);

  Twin *src = rig_twin_of (rig, &format);
  if (format.depth == CUV_F32)
    fold_into_white (src);
  Twin *dst = rig_twin_of (rig, &format);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_balance (rig->on[b], &params, &model, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  if (format.depth != CUV_F32 && (model.family != CUV_FAMILY_RGB || src->on[CPU].n_planes <= 3))
    rig_assert_kernel (rig, "balance colours");
}

static void
chroma_key (Rig *rig)
{
  CuvFormat from = random_picture (rig);

  while (from.channels < 3 || from.depth == CUV_F32)
    from = random_picture (rig);

  /* Other results go on through cuv_convert(), which has its own tests. */
  CuvFormat to = rig_video_format (rig, &from);
  while (!cuv_format_has_alpha (&to) || cuv_format_is_yuv (&to) || to.planar)
    to = rig_video_format (rig, &from);

  CuvChromaKeyParams params = { cuv_format_color_model (&from), cuv_format_color_model (&to) };
  const int strongest = rig_int (rig, 0, 2);
  for (int c = 0; c < 3; c++)
    params.color[c] = (float) (c == strongest ? rig_real (rig, 0.7, 1) : rig_real (rig, 0, 0.3));
  /* A narrow edge magnifies the floats' errors to more than a 16-bit code value. */
  params.similarity = rig_real (rig, 0, to.depth == CUV_U8 ? 1 : 0.7);
  params.softness = rig_real (rig, to.depth == CUV_U8 ? 0 : 0.7, 1);
  params.spill = rig_real (rig, 0, 1);

  const Twin *src = rig_twin_of (rig, &from);
  Twin *dst = rig_twin_of (rig, &to);
  for (Backend b = CPU; b < N_BACKENDS; b++)
    cuv_chroma_key (rig->on[b], &params, &src->on[b], &dst->on[b]);
  rig_compare (rig, dst, 1);
  if (from.depth == CUV_U16)
    rig_assert_kernel (rig, "key deep colours");
  else if (to.depth == CUV_U8 && src->on[CPU].n_planes <= 3 && from.video != GST_VIDEO_FORMAT_NV24)
    rig_assert_kernel (rig, "key 8-bit colours");
}

void
add_grading_tests (void)
{
  rig_add ("/color/balance", balance);
  rig_add ("/color/chroma-key", chroma_key);
}
