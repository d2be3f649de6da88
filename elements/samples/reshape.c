#include "elements/core/depth.h"
#include "kernels/core/copy.h"
#include "kernels/point/recast.h"

typedef struct {
  int channels, rows;
} Settings;

static const CuvProperty properties[] = {
  CUV_INT ("channels", channels, 0, 0, CUV_MAX_CHANNELS, "The result's channels (0: the input's)"),
  CUV_INT ("rows", rows, 0, 0, CUV_MAX_SIZE, "The result's rows (0: the input's)"),
  { 0 },
};

static CuvChanges
changes (gconstpointer settings)
{
  return CUV_CHANGES_SIZE | CUV_CHANGES_TYPE;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  CuvFormat *format = &out->format;

  cuv_result_of_filter (out, in, CUV_SAME_DEPTH, CUV_YUV_LUMA_ALONE);

  const gint64 samples = (gint64) in->width * in->height * format->channels;
  const int channels = self->channels ? self->channels : format->channels;
  const int rows = self->rows ? self->rows : in->height;
  if (!format->planar && channels > CUV_MAX_INTERLEAVED)
    return cuv_bad_property (error, "channels",
        "expected at most %d for interleaved samples, not %d", CUV_MAX_INTERLEAVED, channels);
  if (samples % (rows * channels) != 0 || samples / (rows * channels) > CUV_MAX_SIZE)
    return cuv_bad_property (error, self->rows ? "rows" : "channels",
        "expected %" G_GINT64_FORMAT
        " samples to fill %d rows of up to %d whole pixels of %d channels",
        samples, rows, CUV_MAX_SIZE, channels);

  *format = cuv_format_retype (format, in->depth, channels);
  format->width = (int) (samples / (rows * channels));
  format->height = rows;
  out->shortcut = CUV_KEEPS_SAMPLES;
  return TRUE;
}

/* The samples at @data, with no gaps, in the size and layout of @image. */
static CuvImage
dense_view (const CuvImage *image, CuvSampleType type, uint8_t *data)
{
  const CuvFormat matrix = { .width = image->planes[0].width,
    .height = image->planes[0].height,
    .depth = type.depth,
    .channels = image->channels,
    .planar = image->n_planes > 1 };
  const CuvLayout layout = cuv_format_default_layout (&matrix);
  CuvImage view = cuv_format_image (&matrix, &layout, data);

  view.planes[0].type = type;
  return view;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const CuvPlane *first = work->in.planes;
  const gsize pixels = (gsize) first->width * first->height;
  uint8_t *data = cuv_scratch (work->executor,
      (pixels * work->in.channels + 4 * CUV_MAX_INTERLEAVED) * cuv_depth_size (first->type.depth));
  const CuvImage before = dense_view (&work->in, first->type, data),
                 after = dense_view (&work->out, first->type, data);

  if (!data)
    return;
  cuv_copy (work->executor, &work->in, &before);
  cuv_recast (work->executor, NULL, &after, &work->out);
}

const CuvElement cuv_reshape_element = {
  .name = "cudareshape",
  .title = "CUDA reshaper",
  .category = "Filter/Converter/Video",
  .description = "Reads the same samples as another number of channels and rows",
  .example = { "channels=1", "Reads the samples of each pixel as grey pixels side by side",
      .before = "cudacvtcolor format=RGB" },
  .flags = CUV_REARRANGES | CUV_MOVES_PIXELS,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = changes,
  .result = result,
  .process = process,
};
