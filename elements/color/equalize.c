#include "kernels/color/equalize.h"
#include "elements/core/colorspace.h"
#include "elements/core/element.h"

/* No histogram has more bins, so no bin can pass this limit. */
enum { MAX_CLIP_LIMIT = 65536 };

typedef enum { METHOD_CLAHE, METHOD_GLOBAL } Method;

typedef struct {
  Method method;
  double clip_limit;
  int tiles;
} Settings;

static const CuvEnum method_enum = {
  "GstCudaVisionEqualizeMethod",
  (const GEnumValue[]){
      { METHOD_CLAHE, "A table for each tile, with a limit on the contrast", "clahe" },
      { METHOD_GLOBAL, "One table for the whole frame", "global" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("method", method, METHOD_CLAHE, &method_enum, "Where the histograms are taken"),
  CUV_DOUBLE ("clip-limit", clip_limit, 2, 0, MAX_CLIP_LIMIT,
      "For clahe: the most that a bin may hold, over the mean. More gives more contrast and more "
      "noise (0: no limit)"),
  CUV_INT ("tiles", tiles, 8, 1, CUV_EQUALIZE_MAX_TILES, "For clahe: tiles along each side"),
  { 0 },
};

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  if (!cuv_format_is_gray_rgb_or_yuv (in) || in->depth > CUV_U16) {
    g_autofree char *input = cuv_format_describe (in);

    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected grey, RGB or YUV of 8 to 16 bits, not %s", input);
    return FALSE;
  }

  const int bits = cuv_format_shape (in).planes[0].type.bits,
            most_tiles = (int) sqrt (CUV_EQUALIZE_MAX_ENTRIES >> bits);
  if (self->method == METHOD_CLAHE && self->tiles > most_tiles)
    return cuv_bad_property (error, "tiles", "expected at most %d for samples of %d bits, not %d",
        most_tiles, bits, self->tiles);

  out->luma_only = cuv_format_is_yuv (in);
  /* Both fields share the tables, but no row's samples reach another row. */
  out->fields = CUV_IGNORES_FIELDS;
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvEqualizeParams params = { self->method == METHOD_GLOBAL, self->tiles, self->clip_limit,
    cuv_format_color_model (work->in_format).limited_range };

  cuv_equalize (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_equalize_element = {
  .name = "cudaequalize",
  .title = "CUDA histogram equalisation",
  .category = "Filter/Effect/Video",
  .description = "Spreads brightness evenly, in each part of the frame (CLAHE) or over all of it",
  .example = { "clip-limit=3", "Brings out the texture of the road and the lawn" },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .result = result,
  .process = process,
};
