#include "elements/core/mask.h"

CuvMask
cuv_mask_of (const CuvImage *image, const CuvFormat *format, gboolean alpha)
{
  const CuvSampleType type = image->planes[0].type;
  const gboolean rgb =
      !alpha && !cuv_format_is_yuv (format) && (format->channels == 3 || format->channels == 4);
  CuvMask mask =
      rgb ? (CuvMask){ 3, .share = { 0.299F, 0.587F, 0.114F } } : (CuvMask){ 1, .share = { 1 } };

  for (int c = 0; c < mask.n_channels; c++)
    mask.channels[c] = cuv_image_channel (image, alpha ? CUV_ALPHA : c);
  mask.white = cuv_depth_is_float (type.depth) ? 1 : (float) cuv_sample_highest (type);
  if (!alpha && format->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235) {
    mask.black = (float) (16 << (type.bits - 8));
    mask.white = (float) (219 << (type.bits - 8));
  }
  return mask;
}
