#include "elements/arithmetic/pointwise.h"

typedef CuvPointwiseSettings Settings;

static const CuvEnum operations = {
  "GstCudaVisionArithOperation",
  (const GEnumValue[]){
      { CUV_OP_ADD, "Input plus operand", "add" },
      { CUV_OP_SUBTRACT, "Input minus operand", "subtract" },
      { CUV_OP_MULTIPLY, "Input times operand", "multiply" },
      { CUV_OP_DIVIDE, "Input over operand", "divide" },
      { CUV_OP_ABSDIFF, "Absolute difference", "absdiff" },
      { CUV_OP_MIN, "The smaller", "min" },
      { CUV_OP_MAX, "The larger", "max" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("operation", operation, CUV_OP_ADD, &operations, "What to compute"),
  CUV_OPERAND_PROPERTIES,
  CUV_DOUBLE ("scale", scale, 1, -G_MAXDOUBLE, G_MAXDOUBLE, "Multiplies the result"),
  CUV_DEPTH_PROPERTY (CUV_SAME_DEPTH, &cuv_depth_enum),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static CuvChanges
changes (gconstpointer settings)
{
  const Settings *self = settings;

  return self->depth != CUV_SAME_DEPTH || self->operation == CUV_OP_ABSDIFF ? CUV_CHANGES_TYPE : 0;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  cuv_result_of_filter (out, in, self->depth,
      self->operation == CUV_OP_ABSDIFF ? CUV_YUV_LUMA_ALONE : CUV_YUV_KEEP_CHROMA);
  return cuv_pointwise_check (self, in, error);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  CuvArithmeticParams params = cuv_pointwise_params (self, work);

  params.scale = self->scale;
  cuv_arithmetic (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_arith_element = {
  .name = "cudaarith",
  .title = "CUDA arithmetic",
  .category = "Filter/Effect/Video",
  .description =
      "Adds, subtracts, multiplies or divides by a second stream, an earlier frame or a number",
  .example = { "operation=absdiff operand-source=previous scale=2",
      "Shows what has changed since the frame before" },
  .flags = CUV_KEEPS_ROWS,
  .selection = CUV_SELECTION_MIXED,
  .pads = { { "operand", CUV_READ_AS_NUMBERS, .need = cuv_pointwise_operand_need }, CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = changes,
  .result = result,
  .history = cuv_pointwise_history,
  .reach = cuv_no_reach,
  .process = process,
};
