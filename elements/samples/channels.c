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
pick (const Settings *self, const CuvImage *first, const CuvImage *const *sides, CuvImage *picked,
    GError **error)
{
  const CuvImage *images[1 + CUV_MAX_SIDES] = { first };
  int total = first->channels;

  for (int side = 0, count = 1; side < CUV_MAX_SIDES; side++) {
    if (sides[side]) {
      images[count++] = sides[side];
      total += sides[side]->channels;
    }
  }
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
    for (int i = 1; number >= image->channels; image = images[i++])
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
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const CuvImage shape = cuv_format_shape (in), *sides[CUV_MAX_SIDES] = { NULL };
  CuvImage side_shapes[CUV_MAX_SIDES], picked = { 0 };
  const CuvPlane *lead = picked.planes;

  for (int side = 0; side < CUV_MAX_SIDES; side++) {
    if (cuv_side_format (in, side)) {
      side_shapes[side] = cuv_format_shape (cuv_side_format (in, side));
      sides[side] = &side_shapes[side];
    }
  }
  if (!pick (self, &shape, sides, &picked, error))
    return FALSE;

  out->format = cuv_format_retype (in, lead->type.depth, picked.channels);
  if (cuv_format_is_subsampled (&out->format) && !has_the_sizes_of (&picked, &shape))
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
process (gconstpointer settings, const CuvWork *work)
{
  CuvImage picked = { 0 };

  if (pick (settings, &work->in, work->sides, &picked, NULL))
    cuv_recast (work->executor, NULL, &picked, &work->out);
}

const CuvElement cuv_channels_element = {
  .name = "cudachannels",
  .title = "CUDA channel splitter and merger",
  .category = "Filter/Converter/Video",
  .description = "Picks, reorders and merges the channels of one or more streams",
  .example = { "order=0", "Picks the first channel, which here is red",
      .before = "cudacvtcolor format=RGB" },
  .flags = CUV_KEEPS_ROWS | CUV_REARRANGES,
  .pads = { { "sink_%u", CUV_READ_AS_IS, .shapes_result = TRUE } },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .process = process,
};
