#include "elements/arithmetic/pointwise.h"

typedef CuvPointwiseSettings Settings;

static const CuvEnum operations = {
  "GstCudaVisionMathOperation",
  (const GEnumValue[]){
      { CUV_OP_EXP, "e to the power of the sample", "exp" },
      { CUV_OP_LOG, "Natural logarithm of the absolute value", "log" },
      { CUV_OP_SQRT, "Square root of the absolute value", "sqrt" },
      { CUV_OP_ABS, "Absolute value", "abs" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("operation", operation, CUV_OP_EXP, &operations, "What to compute"),
  CUV_DEPTH_PROPERTY (CUV_F32, &cuv_depth_enum),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  cuv_result_of_filter (out, in, self->depth, CUV_YUV_LUMA_ALONE);
  return TRUE;
}

const CuvElement cuv_math_element = {
  .name = "cudamath",
  .title = "CUDA mathematical functions",
  .category = "Filter/Effect/Video",
  .description = "Applies a function to each sample",
  .example = { "operation=sqrt depth=u8",
      "Takes the square root in whole numbers. Scaled up, that lifts the shadows in steps",
      .clip = "BIRD", .before = "cudacvtcolor format=RGB", .after = "cudaconvertto scale=16" },
  .flags = CUV_KEEPS_ROWS,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = cuv_changes_type,
  .result = result,
  .process = cuv_pointwise_process,
};
