#include "kernels/filter/guided.h"
#include "elements/core/depth.h"

enum { GUIDE_SIDE, MAX_EPSILON = 1000 * 1000 * 1000 };

typedef struct {
  int radius;
  double epsilon;
  gboolean process_alpha;
} Settings;

static const CuvProperty properties[] = {
  CUV_INT ("radius", radius, 8, 1, CUV_GUIDED_MAX_RADIUS, "How far a window reaches, in pixels"),
  CUV_DOUBLE ("epsilon", epsilon, 0.001, CUV_GUIDED_LEAST_EPSILON, MAX_EPSILON,
      "The variance of the guide, for samples from 0 to 1, below which detail is smoothed away"),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static gboolean
check_depth (const CuvFormat *format, const char *pad, GError **error)
{
  if (format->depth == CUV_U8 || format->depth == CUV_U16 || format->depth == CUV_F32)
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected u8, u16 or f32 on the \"%s\" pad, not %s; insert cudaconvertto", pad,
      cuv_depth_names[format->depth]);
  return FALSE;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  cuv_result_of_filter (out, in, CUV_SAME_DEPTH, CUV_YUV_KEEP_CHROMA);
  return check_depth (in, "sink", error);
}

static gboolean
check_guide (const CuvFormat *guide, const CuvFormat *in, GError **error)
{
  const gboolean fits = guide->width == in->width && guide->height == in->height;

  if (fits && guide->channels <= CUV_MAX_INTERLEAVED && !guide->bayer)
    return check_depth (guide, "guide", error);

  g_autofree char *theirs = cuv_format_describe (guide), *ours = cuv_format_describe (in);
  if (fits)
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected a guide that is a picture or has at most 4 channels, not %s", theirs);
  else
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "the \"guide\" pad has %s, but \"sink\" has %s; insert cudaresize before one of them",
        theirs, ours);
  return FALSE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvImage *side = work->sides[GUIDE_SIDE];
  const CuvFormat *format = side ? &work->side_formats[GUIDE_SIDE] : work->in_format;
  CuvGuidedParams params = { self->radius, self->epsilon, cuv_format_color_model (format),
    !self->process_alpha };
  CuvImage guide = side ? *side : work->in;

  if (!check_guide (format, work->in_format, work->error))
    return;
  /* A matrix's channels are plain numbers, whatever its colour space. */
  if (cuv_format_is_matrix (format))
    params.model = (CuvColorModel){ CUV_FAMILY_RGB };
  if (!side && cuv_format_is_yuv (format))
    guide.channels = 1;
  cuv_guided (work->executor, &params, &guide, &work->in, &work->out);
}

const CuvElement cuv_guided_element = {
  .name = "cudaguided",
  .title = "CUDA guided filter",
  .category = "Filter/Effect/Video",
  .description = "Smooths a frame but keeps the edges of a guide, which turns a hard mask into a "
                 "soft matte",
  .example = { "radius=6 epsilon=0.002", "Smooths texture away, and keeps outlines",
      .clip = "BIRD" },
  .pads = { [GUIDE_SIDE] = { "guide", CUV_READ_AS_IS } },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .result = result,
  .process = process,
};
