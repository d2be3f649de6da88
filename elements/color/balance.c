#include "kernels/color/balance.h"
#include "elements/color/color_balance.h"
#include "elements/core/colorspace.h"
#include "elements/core/element.h"

typedef CuvBalanceParams Settings;

static const CuvProperty properties[] = {
  CUV_DOUBLE ("brightness", brightness, 0, -1, 1, "Added to luma, as a share of its whole range"),
  CUV_DOUBLE ("contrast", contrast, 1, 0, 2, "Multiplies luma's distance from black"),
  CUV_DOUBLE ("hue", hue, 0, -1, 1, "Turns all hues, by 180 degrees at either end"),
  CUV_DOUBLE ("saturation", saturation, 1, 0, 2, "Multiplies chroma (0: grey)"),
  CUV_DOUBLE (
      "gamma", gamma, 1, 0.01, 10, "Above 1 lightens the darker tones, and below 1 darkens"),
  CUV_DOUBLE ("fade", fade, 0, 0, 1, "Mixes the result with black (1: all black)"),
  { 0 },
};

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const gboolean keeps_luma =
      self->brightness == 0 && self->contrast == 1 && self->gamma == 1 && self->fade == 0;

  if (keeps_luma && (in->channels == 1 || (self->hue == 0 && self->saturation == 1)))
    out->shortcut = CUV_KEEPS_PICTURE;
  if (cuv_format_is_gray_rgb_or_yuv (in))
    return TRUE;

  g_autofree char *input = cuv_format_describe (in);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected grey, RGB or YUV of u8, u16 or f32, not %s", input);
  return FALSE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const CuvColorModel model = cuv_format_color_model (work->in_format);

  cuv_balance (work->executor, settings, &model, &work->in, &work->out);
}

const CuvElement cuv_balance_element = {
  .name = "cudabalance",
  .title = "CUDA colour balance",
  .category = "Filter/Effect/Video",
  .description = "Adjusts brightness, contrast, hue, saturation and gamma, and fades to black",
  .example = { "contrast=1.2 saturation=1.6", "Makes the colours stronger" },
  .flags = CUV_KEEPS_ROWS,
  .selection = CUV_SELECTION_MIXED,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .interface = gst_color_balance_get_type,
  .interface_init = cuv_color_balance_init,
  .result = result,
  .process = process,
  .reach = cuv_no_reach,
};
