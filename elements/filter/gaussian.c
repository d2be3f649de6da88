#include "kernels/filter/gaussian.h"
#include "elements/core/alpha.h"
#include "elements/core/border.h"
#include "elements/core/element.h"

#include <math.h>

enum {
  AUTOMATIC = -1,
  DEFAULT_SIZE = 5,
  MAX_SIGMA = 255,
  MAX_SIZE = 2 * CUV_GAUSSIAN_MAX_RADIUS + 1
};

typedef struct {
  double sigma, sigma_y;
  int kernel_size, kernel_height;
  CuvBorderSettings border;
  gboolean alpha_weighted;
} Settings;

static const CuvProperty properties[] = {
  CUV_DOUBLE ("sigma", sigma, AUTOMATIC, AUTOMATIC, MAX_SIGMA,
      "Standard deviation in pixels (-1: from the size, as in OpenCV; 0: no blur)"),
  CUV_DOUBLE ("sigma-y", sigma_y, AUTOMATIC, AUTOMATIC, MAX_SIGMA,
      "Vertical standard deviation (-1: as sigma)"),
  CUV_INT ("kernel-size", kernel_size, 0, 0, MAX_SIZE,
      "Odd number of taps (0: three sigmas each way, or 5 with no sigma)"),
  CUV_INT ("kernel-height", kernel_height, 0, 0, MAX_SIZE,
      "Odd number of vertical taps (0: kernel-size if set, else from sigma-y)"),
  CUV_BORDER_PROPERTIES (CUV_BORDER_REFLECT101),
  CUV_ALPHA_WEIGHTED_PROPERTY,
  { 0 },
};

static gboolean
check_axis (double sigma, const char *sigma_name, int size, const char *size_name, GError **error)
{
  if (sigma < 0 && sigma != AUTOMATIC)
    return cuv_bad_property (error, sigma_name, "expected -1, or a number from 0 up");
  return cuv_check_odd_size (size, size_name, error);
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  return check_axis (self->sigma, "sigma", self->kernel_size, "kernel-size", error) &&
      check_axis (self->sigma_y, "sigma-y", self->kernel_height, "kernel-height", error);
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  return cuv_border_check (&self->border, in, error);
}

static CuvGaussianAxis
resolve_axis (double sigma, int size)
{
  const int radius = size > 0 ? size / 2 :
      sigma == AUTOMATIC      ? DEFAULT_SIZE / 2 :
                                (int) ceil (3 * sigma);

  return (CuvGaussianAxis){ sigma == AUTOMATIC ? 0.3 * (radius - 1) + 0.8 : sigma, radius };
}

static CuvGaussianParams
axes_of (const Settings *self)
{
  return (CuvGaussianParams){
    .x = resolve_axis (self->sigma, self->kernel_size),
    .y = resolve_axis (self->sigma_y == AUTOMATIC ? self->sigma : self->sigma_y,
        self->kernel_height ? self->kernel_height : self->kernel_size),
  };
}

static int
reach (gconstpointer settings)
{
  const Settings *self = settings;
  const CuvGaussianParams params = axes_of (self);

  return self->border.mode == CUV_BORDER_WRAP ? CUV_MAX_SIZE :
                                                MAX (params.x.radius, params.y.radius);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  CuvGaussianParams params = axes_of (self);
  CuvAlphaPass pass;

  params.border = cuv_border_resolve (&self->border, work->in_format, work->in.planes[0].type);
  params.weights = work->weights;
  cuv_alpha_begin (&pass, work, self->alpha_weighted, &params.border);
  cuv_gaussian (work->executor, &params, pass.in, pass.out);
  cuv_alpha_end (&pass, work);
}

const CuvElement cuv_gaussian_element = {
  .name = "cudagaussian",
  .title = "CUDA Gaussian blur",
  .category = "Filter/Effect/Video",
  .description =
      "Blurs every channel with a Gaussian. Under a selection it averages selected pixels only",
  .example = { "sigma=4", "Blurs" },
  .selection = CUV_SELECTION_MIXED,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .result = result,
  .process = process,
  .reach = reach,
};
