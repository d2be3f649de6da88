#include "elements/arithmetic/pointwise.h"

const CuvEnum cuv_operand_source_enum = {
  "GstCudaVisionOperandSource",
  (const GEnumValue[]){
      { CUV_OPERAND_AUTO, "The operand pad if there is one, and else the value", "auto" },
      { CUV_OPERAND_PREVIOUS, "The frame before", "previous" },
      { CUV_OPERAND_FIRST, "The first frame", "first" },
      { 0 },
  },
};

CuvPadNeed
cuv_pointwise_operand_need (gconstpointer settings, const CuvFormat *in)
{
  const CuvPointwiseSettings *self = settings;

  return self->source == CUV_OPERAND_AUTO ? CUV_PAD_OPTIONAL : CUV_PAD_IGNORED;
}

CuvHistory
cuv_pointwise_history (gconstpointer settings, const CuvFormat *in)
{
  const CuvPointwiseSettings *self = settings;

  return (CuvHistory){ .before = self->source != CUV_OPERAND_AUTO,
    .from_start = self->source == CUV_OPERAND_FIRST };
}

/* The first frame is its own previous. */
static const CuvImage *
operand_of (const CuvPointwiseSettings *settings, const CuvWork *work)
{
  if (settings->source == CUV_OPERAND_AUTO)
    return work->sides[0];
  return work->before[0] ? work->before[0] : &work->in;
}

gboolean
cuv_pointwise_check (const CuvPointwiseSettings *settings, const CuvFormat *in, GError **error)
{
  return cuv_list_check_channels (&settings->values, in->channels, "values", error);
}

/* Whether @value as an operand changes any sample from 0 to @highest. */
static gboolean
has_effect (CuvSampleOp operation, double value, double highest)
{
  switch (operation) {
  case CUV_OP_MULTIPLY:
  case CUV_OP_DIVIDE:
    return value != 1;
  case CUV_OP_MIN:
    return value < highest;
  case CUV_OP_MAX:
    return value > 0;
  case CUV_OP_AND:
    return value != highest && value != -1;
  case CUV_OP_NOT:
    return FALSE;
  default:
    return value != 0;
  }
}

/* A single value is meant for luma, but one for each channel shows a wish to reach chroma. */
static void
warn_of_unused_values (const CuvPointwiseSettings *settings, const CuvWork *work)
{
  const double highest = cuv_sample_highest (work->in.planes[0].type);

  for (int c = work->in.channels; c < MIN (settings->values.count, CUV_ALPHA); c++)
    if (has_effect (settings->operation, settings->values.values[c], highest))
      cuv_warn_once (work->warnings,
          "property \"values\": those for U and V do nothing, since only the luma of YUV is "
          "processed; adjust colours with cudabalance, or convert to RGB with cudacvtcolor first");
}

CuvArithmeticParams
cuv_pointwise_params (const CuvPointwiseSettings *settings, const CuvWork *work)
{
  CuvArithmeticParams params = { settings->operation, operand_of (settings, work), .scale = 1,
    .keep_alpha = !settings->process_alpha };

  for (int c = 0; c < work->in.channels; c++)
    params.values[c] = cuv_list_for_channel (&settings->values, c, settings->value);
  if (!params.operand && cuv_format_is_yuv (work->in_format))
    warn_of_unused_values (settings, work);
  return params;
}

void
cuv_pointwise_process (gconstpointer settings, const CuvWork *work)
{
  const CuvArithmeticParams params = cuv_pointwise_params (settings, work);

  cuv_arithmetic (work->executor, &params, &work->in, &work->out);
}
