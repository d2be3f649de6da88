#include "elements/arithmetic/operation.h"

typedef CuvOperationSettings Settings;

static const CuvProperty properties[] = {
  CUV_OPERAND_PROPERTIES,
  CUV_COLOR ("color", color, "#rrggbb or #rrggbbaa, instead of value and values"),
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  return !self->color.given || (self->value == 0 && !self->values.count) ||
      cuv_bad_property (error, "color", "expected either this or \"%s\", not both",
          self->values.count ? "values" : "value");
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  return cuv_rgba_check (&self->color, in, "color", error) && cuv_operation_check (self, in, error);
}

static void
process (gconstpointer settings, const CuvJob *job)
{
  const Settings *self = settings;
  CuvArithmeticParams params = cuv_operation_params (self, job);

  for (int c = 0; self->color.given && c < job->in.channels; c++)
    params.values[c] = cuv_rgba_code (&self->color, job->in_format, c);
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
  .flags = CUV_SELECTS | CUV_LOOKS_BACK | CUV_SHOWS_OPERAND,
  .input = CUV_INPUT_OPERAND,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .result = result,
  .process = process,
};
