#include "elements/arithmetic/operation.h"

typedef CuvOperationSettings Settings;

static const CuvProperty properties[] = {
  CUV_OPERAND_PROPERTIES,
  { 0 },
};

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  return cuv_operation_check (settings, in, error);
}

static void
process (gconstpointer settings, const CuvJob *job)
{
  CuvArithmeticParams params = cuv_operation_params (settings, job);

  params.operation = CUV_OP_COPY;
  params.keep_alpha = false;
  cuv_arithmetic (job->executor, &params, &job->in, &job->out);
}

const CuvElement cuv_copy_element = {
  .name = "cudacopy",
  .title = "CUDA masked copy and fill",
  .category = "Filter/Effect/Video",
  .description = "Replaces selected pixels with those of a second stream or an earlier frame, or "
                 "with a colour",
  .flags = CUV_SELECTS | CUV_LOOKS_BACK,
  .input = CUV_INPUT_OPERAND,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .result = result,
  .process = process,
};
