#include "elements/segment/network.h"

static const char *const channel_names[] = { "terminal", "left arc", "right arc", "top arc",
  "bottom arc", "top-left arc", "top-right arc", "bottom-left arc", "bottom-right arc" };

gboolean
cuv_check_network (const CuvFormat *format, GError **error)
{
  if ((format->depth == CUV_S32 || format->depth == CUV_F32) &&
      (format->channels == 5 || format->channels == 9))
    return TRUE;

  g_autofree char *given = cuv_format_describe (format);
  return cuv_bad_property (error, "mode",
      "expected a planar s32 or f32 matrix of 5 or 9 channels for a network, not %s", given);
}

CuvCut
cuv_cut_network (const CuvWork *work, const CuvCutParams *params)
{
  const CuvNetwork network = cuv_network_of (&work->in);
  const CuvCut cut = cuv_cut (work->executor, params, &network, work->out.planes);

  if (cut.fault.found)
    g_set_error (work->error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected the %s (channel %d) at column %d, row %d to be %s",
        channel_names[cut.fault.channel], cut.fault.channel, cut.fault.x, cut.fault.y,
        cut.fault.channel == 0       ? "a number" :
            network.depth == CUV_S32 ? "from 0 to 2^27 - 1" :
                                       "a finite number from 0 up");
  return cut;
}
