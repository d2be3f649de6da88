/* cudasobel and cudalaplacian, which differ in their taps alone. */
#include "kernels/filter/derivative.h"
#include "elements/core/border.h"
#include "elements/core/depth.h"

enum { MAX_ORDER = CUV_DERIVATIVE_MAX_SIZE - 1, SCHARR_SIZE = 3 };

typedef struct {
  int dx, dy, kernel_size;
  gboolean scharr;
  double scale, offset;
  gboolean absolute;
  int depth;
  CuvBorderSettings border;
  gboolean process_alpha;
} Settings;

#define RESULT_PROPERTIES \
  CUV_DOUBLE ("scale", scale, 1, -G_MAXDOUBLE, G_MAXDOUBLE, "Multiplies the derivative"), \
      CUV_DOUBLE ( \
          "offset", offset, 0, -G_MAXDOUBLE, G_MAXDOUBLE, "Is added to the scaled derivative"), \
      CUV_BOOLEAN ("absolute", absolute, TRUE, \
          "Give an unsigned result its absolute value, after scale and offset"), \
      CUV_DEPTH_PROPERTY (CUV_SAME_DEPTH, &cuv_depth_enum), \
      CUV_BORDER_PROPERTIES (CUV_BORDER_REFLECT101), CUV_ALPHA_PROPERTY

static const CuvProperty sobel_properties[] = {
  CUV_INT ("dx", dx, 0, 0, MAX_ORDER, "The order across (0 with dy 0: the gradient's length)"),
  CUV_INT ("dy", dy, 0, 0, MAX_ORDER, "The order down"),
  CUV_INT ("kernel-size", kernel_size, 3, 1, CUV_DERIVATIVE_MAX_SIZE,
      "Odd number of taps each way (1: three taps with no smoothing)"),
  CUV_BOOLEAN ("scharr", scharr, FALSE, "Smooth a 3x3 first derivative by 3, 10, 3"),
  RESULT_PROPERTIES,
  { 0 },
};

static const CuvProperty laplacian_properties[] = {
  CUV_INT ("kernel-size", kernel_size, 1, 1, CUV_DERIVATIVE_MAX_SIZE,
      "Odd number of taps each way (1: the pixel and its four neighbours)"),
  RESULT_PROPERTIES,
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;
  const int taps = cuv_derivative_taps (self->kernel_size);

  if (!cuv_check_odd_size (self->kernel_size, "kernel-size", error))
    return FALSE;
  if (self->scharr && (self->kernel_size != SCHARR_SIZE || self->dx + self->dy > 1))
    return cuv_bad_property (
        error, "scharr", "expected a kernel-size of 3, and dx + dy of at most 1");
  if (MAX (self->dx, self->dy) >= taps)
    return cuv_bad_property (
        error, self->dx >= taps ? "dx" : "dy", "expected less than the kernel's %d taps", taps);
  return TRUE;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  cuv_result_of_filter (out, in, self->depth, CUV_YUV_LUMA_ALONE);
  return cuv_border_check (&self->border, in, error);
}

static void
differentiate (const Settings *self, CuvDerivativeKind kind, const CuvWork *work)
{
  const CuvDerivative derivative = { kind, self->dx, self->dy, self->kernel_size, self->scharr };
  const CuvDepth depth = work->out_format->depth;
  const CuvLinearParams params = {
    .scaling = { self->scale, self->offset,
        self->absolute && (depth == CUV_U8 || depth == CUV_U16) },
    .border = cuv_border_resolve (&self->border, work->in_format, work->in.planes[0].type),
    .keep_alpha = !self->process_alpha,
  };

  cuv_differentiate (work->executor, &params, &derivative, &work->in, &work->out);
}

static void
process_sobel (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;

  differentiate (
      self, self->dx || self->dy ? CUV_DERIVATIVE_PARTIAL : CUV_DERIVATIVE_MAGNITUDE, work);
}

static void
process_laplacian (gconstpointer settings, const CuvWork *work)
{
  differentiate (settings, CUV_DERIVATIVE_LAPLACIAN, work);
}

const CuvElement cuv_sobel_element = {
  .name = "cudasobel",
  .title = "CUDA Sobel derivative",
  .category = "Filter/Effect/Video",
  .description = "Takes a derivative of each channel, or the gradient's length. YUV gives grey",
  .example = { "", "Finds edges" },
  .settings_size = sizeof (Settings),
  .properties = sobel_properties,
  .check = check,
  .changes = cuv_changes_type,
  .result = result,
  .process = process_sobel,
};

const CuvElement cuv_laplacian_element = {
  .name = "cudalaplacian",
  .title = "CUDA Laplacian",
  .category = "Filter/Effect/Video",
  .description = "Adds the second derivatives across and down of each channel. YUV gives grey",
  .example = { "kernel-size=5 scale=0.125 offset=128 absolute=false",
      "Shows the second derivative, with zero as grey", .clip = "BOARD" },
  .settings_size = sizeof (Settings),
  .properties = laplacian_properties,
  .check = check,
  .changes = cuv_changes_type,
  .result = result,
  .process = process_laplacian,
};
