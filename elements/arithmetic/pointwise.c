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

CuvArithmeticParams
cuv_pointwise_params (const CuvPointwiseSettings *settings, const CuvWork *work)
{
  CuvArithmeticParams params = { settings->operation, operand_of (settings, work), .scale = 1,
    .keep_alpha = !settings->process_alpha };

  for (int c = 0; c < work->in.channels; c++)
    params.values[c] = cuv_list_for_channel (&settings->values, c, settings->value);
  return params;
}

void
cuv_pointwise_process (gconstpointer settings, const CuvWork *work)
{
  const CuvArithmeticParams params = cuv_pointwise_params (settings, work);

  cuv_arithmetic (work->executor, &params, &work->in, &work->out);
}
