#include "elements/arithmetic/pointwise.h"

typedef CuvPointwiseSettings Settings;

static const CuvEnum operations = {
  "GstCudaVisionComparison",
  (const GEnumValue[]){
      { CUV_OP_GT, "Greater than the operand", "gt" },
      { CUV_OP_GE, "Greater or equal", "ge" },
      { CUV_OP_LT, "Less than the operand", "lt" },
      { CUV_OP_LE, "Less or equal", "le" },
      { CUV_OP_EQ, "Equal", "eq" },
      { CUV_OP_NE, "Not equal", "ne" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("operation", operation, CUV_OP_GT, &operations, "Which samples become 255"),
  CUV_OPERAND_PROPERTIES,
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  cuv_result_of_filter (out, in, CUV_U8, CUV_YUV_LUMA_ALONE);
  out->format.colorspace = NULL;
  return cuv_pointwise_check (settings, in, error);
}

const CuvElement cuv_compare_element = {
  .name = "cudacompare",
  .title = "CUDA comparison",
  .category = "Filter/Effect/Video",
  .description = "Gives 255 where a sample compares so with a second stream, an earlier frame or a "
                 "number, else 0",
  .example = { "operation=gt value=128", "Thresholds luma" },
  .flags = CUV_KEEPS_ROWS,
  .pads = { { "operand", CUV_READ_AS_NUMBERS, .need = cuv_pointwise_operand_need } },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = cuv_changes_type,
  .result = result,
  .history = cuv_pointwise_history,
  .process = cuv_pointwise_process,
};
