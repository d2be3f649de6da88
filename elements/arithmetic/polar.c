#include "kernels/point/polar.h"
#include "elements/core/depth.h"

typedef struct {
  CuvPolarOperation operation;
  gboolean degrees, process_alpha;
} Settings;

static const CuvEnum operations = {
  "GstCudaVisionPolarOperation",
  (const GEnumValue[]){
      { CUV_MAGNITUDE, "The length of x, y", "magnitude" },
      { CUV_MAGNITUDE_SQUARED, "Its square", "magnitude-squared" },
      { CUV_PHASE, "The angle of x, y", "phase" },
      { CUV_CART_TO_POLAR, "From x, y to magnitude, angle", "cart-to-polar" },
      { CUV_POLAR_TO_CART, "From magnitude, angle to x, y", "polar-to-cart" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("operation", operation, CUV_MAGNITUDE, &operations, "What to compute"),
  CUV_BOOLEAN ("degrees", degrees, FALSE, "Angles are in degrees, not radians"),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static gboolean
needs_input (gconstpointer settings, const CuvFormat *in)
{
  return in->channels != 2;
}

static gboolean
combine (
    gconstpointer settings, const CuvFormat *formats, int count, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const gboolean two_results = self->operation >= CUV_CART_TO_POLAR;

  cuv_result_of_filter (out, formats, CUV_F32, CUV_YUV_LUMA_ALONE);
  if (count > 1 && two_results && out->format.channels > 1)
    return cuv_bad_property (error, "operation",
        "expected one channel on each pad for two results, not %d", formats->channels);
  if (two_results || count == 1)
    out->format = cuv_format_retype (&out->format, CUV_F32, 1 + two_results);
  return TRUE;
}

static void
process (gconstpointer settings, const CuvJob *job)
{
  const Settings *self = settings;
  const CuvPolarParams params = { self->operation, self->degrees, !self->process_alpha,
    job->operand };

  cuv_polar (job->executor, &params, &job->in, &job->out);
}

const CuvElement cuv_polar_element = {
  .name = "cudapolar",
  .title = "CUDA polar coordinates",
  .category = "Filter/Effect/Video",
  .description =
      "Gives the magnitude and angle of pairs from two streams or two channels, or turns them back",
  .input = CUV_INPUT_OPERAND,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = cuv_changes_type,
  .needs_input = needs_input,
  .combine = combine,
  .process = process,
};
