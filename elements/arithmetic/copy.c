#include "elements/arithmetic/pointwise.h"

typedef CuvPointwiseSettings Settings;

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

  return cuv_rgba_check (&self->color, in, "color", error) && cuv_pointwise_check (self, in, error);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  CuvArithmeticParams params = cuv_pointwise_params (self, work);

  for (int c = 0; self->color.given && c < work->in.channels; c++)
    params.values[c] = cuv_rgba_code (&self->color, work->in_format, c);
  params.operation = CUV_OP_COPY;
  params.keep_alpha = false;
  cuv_arithmetic (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_copy_element = {
  .name = "cudacopy",
  .title = "CUDA masked copy and fill",
  .category = "Filter/Effect/Video",
  .description = "Replaces selected pixels with those of a second stream or an earlier frame, or "
                 "with a colour",
  .example = { "value=128 roi='1,1,3,3;640,250,100,120;365,165,85,145'",
      "Paints boxes over in grey" },
  .flags = CUV_KEEPS_ROWS,
  .selection = CUV_SELECTION_MIXED,
  .pads = { { "operand", CUV_READ_AS_PICTURE, .need = cuv_pointwise_operand_need }, CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .result = result,
  .history = cuv_pointwise_history,
  .reach = cuv_no_reach,
  .process = process,
};
