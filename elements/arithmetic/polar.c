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

static CuvPadNeed
operand_need (gconstpointer settings, const CuvFormat *in)
{
  return in->channels == 2 ? CUV_PAD_OPTIONAL : CUV_PAD_NEEDED;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const gboolean two_results = self->operation >= CUV_CART_TO_POLAR,
                 has_operand = cuv_side_format (in, 0) != NULL;

  cuv_result_of_filter (out, in, CUV_F32, CUV_YUV_LUMA_ALONE);
  if (has_operand && two_results && out->format.channels > 1)
    return cuv_bad_property (error, "operation",
        "expected one channel on each pad for two results, not %d", in->channels);
  if (two_results || !has_operand)
    out->format = cuv_format_retype (&out->format, CUV_F32, 1 + two_results);
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvPolarParams params = { self->operation, self->degrees, !self->process_alpha,
    work->sides[0] };

  cuv_polar (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_polar_element = {
  .name = "cudapolar",
  .title = "CUDA polar coordinates",
  .category = "Filter/Effect/Video",
  .description =
      "Gives the magnitude and angle of pairs from two streams or two channels, or turns them back",
  .example = { "operation=phase",
      "Shows the direction of the gradient, from black at 0 degrees to white at 360",
      .clip = "BOARD", .before = "cudagaussian sigma=5 ! cudasobel dx=1 depth=f32",
      .after = "cudaconvertto normalize=minmax depth=u8",
      .side = "cudagaussian sigma=5 ! cudasobel dy=1 depth=f32" },
  .flags = CUV_KEEPS_ROWS,
  .pads = { { "operand", CUV_READ_AS_NUMBERS, .shapes_result = TRUE, .need = operand_need } },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
};
