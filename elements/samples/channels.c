#include "elements/samples/layout.h"
#include "kernels/point/recast.h"

typedef struct {
  CuvList order;
  CuvLayoutChoice layout;
} Settings;

static const CuvProperty properties[] = {
  CUV_LIST ("order", order,
      "The output's channels, by their numbers through sink, sink_0, sink_1 and so on (empty: "
      "all)"),
  CUV_ENUM ("layout", layout, CUV_LAYOUT_INTERLEAVED, &cuv_layout_enum,
      "The order of the result's samples"),
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const CuvList *order = &((const Settings *) settings)->order;

  for (int c = 0; c < order->count; c++)
    if (c == CUV_MAX_CHANNELS || order->values[c] < 0 ||
        order->values[c] != rint (order->values[c]))
      return cuv_bad_property (
          error, "order", "expected up to %d whole numbers from 0 up", CUV_MAX_CHANNELS);
  return TRUE;
}

static CuvChanges
changes (gconstpointer settings)
{
  return CUV_CHANGES_SIZE | CUV_CHANGES_TYPE;
}

/* Gives @picked a plane for each channel of the output. */
static gboolean
pick (const Settings *self, const CuvImage *first, const CuvImage *others, int n_others,
    CuvImage *picked, GError **error)
{
  int total = first->channels;

  for (int i = 0; i < n_others; i++)
    total += others[i].channels;
  picked->n_planes = picked->channels = self->order.count ? self->order.count : total;
  if (picked->channels > CUV_MAX_CHANNELS)
    return cuv_bad_property (error, "order", "expected a choice of up to %d of the %d channels",
        CUV_MAX_CHANNELS, total);

  for (int c = 0; c < picked->channels; c++) {
    const CuvImage *image = first;
    double number = self->order.count ? self->order.values[c] : c;

    if (number >= total)
      return cuv_bad_property (
          error, "order", "expected channels from 0 to %d, not %g", total - 1, number);
    for (int i = 0; number >= image->channels; image = &others[i++])
      number -= image->channels;
    picked->planes[c] = cuv_image_channel (image, (int) number);
    picked->planes[c].channel[0] = (int8_t) c;
  }
  return TRUE;
}

static gboolean
has_the_sizes_of (const CuvImage *picked, const CuvImage *shape)
{
  for (int c = 0; c < picked->channels; c++) {
    const CuvPlane wanted = cuv_image_channel (shape, c);

    if (picked->planes[c].width != wanted.width || picked->planes[c].height != wanted.height)
      return FALSE;
  }
  return TRUE;
}

static gboolean
combine (
    gconstpointer settings, const CuvFormat *formats, int count, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  CuvImage shapes[1 + CUV_MAX_INPUTS] = { 0 }, picked = { 0 };
  const CuvPlane *lead = picked.planes;

  for (int i = 0; i < count; i++)
    shapes[i] = cuv_format_shape (&formats[i]);
  if (!pick (self, shapes, shapes + 1, count - 1, &picked, error))
    return FALSE;

  out->format = cuv_format_retype (formats, lead->type.depth, picked.channels);
  if (cuv_format_is_subsampled (&out->format) && !has_the_sizes_of (&picked, shapes))
    out->format = cuv_format_as_matrix (&out->format);
  out->format.width = lead->width;
  out->format.height = lead->height;

  for (int c = 0; c < picked.channels; c++) {
    const CuvPlane *plane = &picked.planes[c];

    if (plane->type.depth != lead->type.depth)
      return cuv_bad_property (error, "order",
          "expected channels of one depth, not %s and %s; insert cudaconvertto",
          cuv_depth_names[lead->type.depth], cuv_depth_names[plane->type.depth]);
    if (!cuv_format_is_subsampled (&out->format) &&
        (plane->width != lead->width || plane->height != lead->height))
      return cuv_bad_property (error, "order",
          "expected channels of one size, not %dx%d and %dx%d; insert cudaresize or cudacvtcolor",
          lead->width, lead->height, plane->width, plane->height);
  }
  return cuv_format_is_subsampled (&out->format) ||
      cuv_layout_apply (self->layout, &out->format, error);
}

static void
process (gconstpointer settings, const CuvJob *job)
{
  CuvImage picked = { 0 };

  if (pick (settings, &job->in, job->inputs, job->n_inputs, &picked, NULL))
    cuv_recast (job->executor, NULL, &picked, &job->out);
}

const CuvElement cuv_channels_element = {
  .name = "cudachannels",
  .title = "CUDA channel splitter and merger",
  .category = "Filter/Converter/Video",
  .description = "Picks, reorders and merges the channels of one or more streams",
  .flags = CUV_REARRANGES,
  .input = CUV_INPUT_MANY,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .combine = combine,
  .process = process,
};
