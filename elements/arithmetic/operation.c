#include "elements/arithmetic/operation.h"

gboolean
cuv_operation_check (const CuvOperationSettings *settings, const CuvFormat *in, GError **error)
{
  return cuv_list_check_channels (&settings->values, in->channels, "values", error);
}

CuvArithmeticParams
cuv_operation_params (const CuvOperationSettings *settings, const CuvJob *job)
{
  CuvArithmeticParams params = { settings->operation, job->operand, .scale = 1,
    .keep_alpha = !settings->process_alpha };

  for (int c = 0; c < job->in.channels; c++)
    params.values[c] = cuv_list_for_channel (&settings->values, c, settings->value);
  return params;
}

void
cuv_operation_process (gconstpointer settings, const CuvJob *job)
{
  const CuvArithmeticParams params = cuv_operation_params (settings, job);

  cuv_arithmetic (job->executor, &params, &job->in, &job->out);
}
