#include "kernels/filter/bilateral.h"
#include "elements/core/depth.h"
#include "kernels/core/sample.h"

enum { AUTOMATIC = -1, MAX_SIGMA = 1000000, MAX_SIZE = 2 * CUV_BILATERAL_MAX_RADIUS + 1 };

typedef struct {
  int kernel_size;
  double sigma_color, sigma_space;
  gboolean process_alpha;
} Settings;

static const CuvProperty properties[] = {
  CUV_INT ("kernel-size", kernel_size, 9, 0, MAX_SIZE,
      "The diameter of the disc, an odd number of pixels (0: three times sigma-space)"),
  CUV_DOUBLE ("sigma-color", sigma_color, AUTOMATIC, AUTOMATIC, MAX_SIGMA,
      "Differences well below this many code values are smoothed (-1: a tenth of the range)"),
  CUV_DOUBLE ("sigma-space", sigma_space, 3, 0, MAX_SIGMA, "Standard deviation in pixels"),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

/* OpenCV's rule. */
static int
radius_of (gconstpointer settings)
{
  const Settings *self = settings;

  return cuv_max (
      self->kernel_size ? self->kernel_size / 2 : (int) rint (1.5 * self->sigma_space), 1);
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  if (!cuv_check_odd_size (self->kernel_size, "kernel-size", error))
    return FALSE;
  if (self->sigma_color < 0 && self->sigma_color != AUTOMATIC)
    return cuv_bad_property (error, "sigma-color", "expected -1, or a number from 0 up");
  if (radius_of (self) > CUV_BILATERAL_MAX_RADIUS)
    return cuv_bad_property (
        error, "sigma-space", "expected less than %d, unless kernel-size is set", MAX_SIZE / 3);
  return TRUE;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  if (in->depth != CUV_S32)
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected video, or a matrix of u8, u16, s16 or f32, not s32; insert cudaconvertto "
      "depth=f32");
  return FALSE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvSampleType type = work->in.planes[0].type;
  const double range =
      type.depth == CUV_F32 ? 1 : cuv_sample_highest (type) - cuv_sample_lowest (type);
  const CuvBilateralParams params = {
    .radius = radius_of (self),
    .sigma_color = self->sigma_color == AUTOMATIC ? range / 10 : self->sigma_color,
    .sigma_space = self->sigma_space,
    .is_yuv = cuv_format_is_yuv (work->in_format),
    .keep_alpha = !self->process_alpha,
  };

  cuv_bilateral (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_bilateral_element = {
  .name = "cudabilateral",
  .title = "CUDA bilateral filter",
  .category = "Filter/Effect/Video",
  .description = "Smooths noise and keeps edges, by averaging pixels that are near and alike",
  .example = { "kernel-size=15 sigma-color=30 sigma-space=6",
      "Smooths the grass and the road, and keeps the outlines" },
  .selection = CUV_SELECTION_MIXED,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .result = result,
  .process = process,
  .reach = radius_of,
};
