#include "elements/arithmetic/pointwise.h"

typedef CuvPointwiseSettings Settings;

static const CuvEnum operations = {
  "GstCudaVisionBitwiseOperation",
  (const GEnumValue[]){
      { CUV_OP_AND, "Bits set in both", "and" },
      { CUV_OP_OR, "Bits set in either", "or" },
      { CUV_OP_XOR, "Bits that differ", "xor" },
      { CUV_OP_NOT, "The input's bits, inverted", "not" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("operation", operation, CUV_OP_AND, &operations, "What to compute"),
  CUV_OPERAND_PROPERTIES,
  CUV_ALPHA_PROPERTY,
  { 0 },
};

/* Bits may be written as a signed or an unsigned number, whatever the type. */
static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const double span = ldexp (1, cuv_format_shape (in).planes[0].type.bits);

  if (!cuv_pointwise_check (self, in, error))
    return FALSE;
  for (int c = 0; !cuv_depth_is_float (in->depth) && c < in->channels; c++) {
    const double value = cuv_list_for_channel (&self->values, c, self->value);

    if (value != rint (value) || value < -span / 2 || value >= span)
      return cuv_bad_property (error, self->values.count ? "values" : "value",
          "expected a whole number from %.0f to %.0f, not %g", -span / 2, span - 1, value);
  }
  cuv_result_of_filter (out, in, CUV_SAME_DEPTH, CUV_YUV_KEEP_CHROMA);
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const CuvSampleType type = work->in.planes[0].type;
  CuvArithmeticParams params = cuv_pointwise_params (settings, work);

  for (int c = 0; !cuv_depth_is_float (type.depth) && c < work->in.channels; c++) {
    if (params.values[c] < cuv_sample_lowest (type))
      params.values[c] += ldexp (1, type.bits);
    else if (params.values[c] > cuv_sample_highest (type))
      params.values[c] -= ldexp (1, type.bits);
  }
  cuv_arithmetic (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_bitwise_element = {
  .name = "cudabitwise",
  .title = "CUDA bitwise logic",
  .category = "Filter/Effect/Video",
  .description =
      "Combines the bits of samples with those of a second stream, an earlier frame or a number",
  .example = { "operation=and value=192", "Keeps the top two bits of each colour",
      .before = "cudacvtcolor format=RGB" },
  .flags = CUV_KEEPS_ROWS,
  .selection = CUV_SELECTION_MIXED,
  .pads = { { "operand", CUV_READ_AS_NUMBERS, .need = cuv_pointwise_operand_need }, CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .result = result,
  .history = cuv_pointwise_history,
  .reach = cuv_no_reach,
  .process = process,
};
