#include "kernels/objects/match.h"
#include "elements/core/colorspace.h"
#include "elements/core/depth.h"
#include "kernels/objects/peaks.h"

enum { COLORS = 3, MOST_REGIONS = 65536 };

typedef enum { OUTPUT_FRAME, OUTPUT_MAP } Output;

typedef struct {
  double threshold, overlap;
  int max_regions;
  char *label;
  Output output;
} Settings;

typedef struct {
  CuvTemplate prepared;
  guint64 serial; /* of the side frame that it was made of */
} State;

static const CuvEnum output_enum = {
  "GstCudaVisionMatchOutput",
  (const GEnumValue[]){
      { OUTPUT_FRAME, "The input, with a region for each match", "frame" },
      { OUTPUT_MAP, "A matrix of f32 with the score of each position", "map" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_DOUBLE ("threshold", threshold, 0.8, -1, 1, "The score that a match must exceed"),
  CUV_DOUBLE ("overlap", overlap, 0.5, 0, 1,
      "Matches that share more than this part of both their width and their height are one"),
  CUV_INT ("max-regions", max_regions, 1024, 1, MOST_REGIONS,
      "The most matches to list, which are the best"),
  { "label", "The type of the matches' regions", CUV_PROPERTY_TEXT, offsetof (Settings, label),
      .initial_text = "match" },
  CUV_ENUM ("output", output, OUTPUT_FRAME, &output_enum, "What goes on"),
  { 0 },
};

static CuvPadNeed
template_need (gconstpointer settings, const CuvFormat *in)
{
  return CUV_PAD_NEEDED;
}

static gboolean
are_pictures (const CuvFormat *frame, const CuvFormat *template)
{
  return cuv_format_is_gray_rgb_or_yuv (frame) && cuv_format_is_gray_rgb_or_yuv (template);
}

/* Pictures are compared by brightness, unless the frame is RGB and the template has colour too. */
static int
count_compared (const CuvFormat *frame, const CuvFormat *template)
{
  if (!are_pictures (frame, template))
    return frame->channels;
  return cuv_format_family (frame) == CUV_FAMILY_RGB && template->channels > 1 ? COLORS : 1;
}

static gboolean
check_template (const CuvFormat *frame, const CuvFormat *template, GError **error)
{
  const char *wanted = NULL;

  if (MAX (template->width, template->height) > CUV_PATTERN_MAX_SIZE)
    wanted = "of at most 256x256";
  else if (template->width > frame->width || template->height > frame->height)
    wanted = "that fits within the frame";
  else if (template->bayer || template->depth == CUV_F16 || template->depth == CUV_F64)
    wanted = "that is grey, RGB, YUV, or a matrix of u8, u16, s16, s32 or f32";
  else if (!are_pictures (frame, template) &&
      (template->channels != frame->channels ||
          cuv_format_family (template) != cuv_format_family (frame)))
    wanted = "with the frame's channels";
  if (!wanted)
    return TRUE;

  g_autofree char *theirs = cuv_format_describe (template), *ours = cuv_format_describe (frame);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expected a template %s, but the \"template\" pad has %s and \"sink\" has %s", wanted, theirs,
      ours);
  return FALSE;
}

static CuvChanges
changes (gconstpointer settings)
{
  return ((const Settings *) settings)->output == OUTPUT_MAP ? CUV_CHANGES_SIZE | CUV_CHANGES_TYPE :
                                                               0;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const CuvFormat *template = cuv_side_format (in, 0);

  if (template && !check_template (in, template, error))
    return FALSE;
  out->luma_only = cuv_format_is_yuv (in);
  if (((const Settings *) settings)->output == OUTPUT_FRAME) {
    out->shortcut = CUV_KEEPS_PICTURE;
    return TRUE;
  }

  cuv_result_of_one_channel (out, in, CUV_F32);
  out->format.width -= template ? template->width - 1 : 0;
  out->format.height -= template ? template->height - 1 : 0;
  return TRUE;
}

/* @image, or its conversion, such that the first @channels are those to compare. Range does not
 * matter, since no score depends on gain or offset. */
static CuvImage
compared_part (const CuvWork *work, const CuvImage *image, const CuvFormat *format, int channels)
{
  const CuvColorFamily family = cuv_format_family (format);
  CuvConvertParams colors = { cuv_format_color_model (format), { CUV_FAMILY_RGB } };
  CuvFormat wanted = { .width = format->width,
    .height = format->height,
    .depth = format->depth,
    .channels = channels,
    .planar = TRUE };

  if (!cuv_format_is_gray_rgb_or_yuv (format) || family == CUV_FAMILY_GRAY ||
      (family == CUV_FAMILY_RGB) == (channels > 1))
    return *image;

  /* The luma of an RGB template has the weights that the frame's has. */
  if (channels == 1)
    colors.to = (CuvColorModel){ CUV_FAMILY_GRAY };
  if (cuv_format_is_yuv (work->in_format)) {
    colors.to = cuv_format_color_model (work->in_format);
    colors.to.limited_range = false;
    wanted.channels = COLORS;
    wanted.depth = wanted.depth == CUV_F32 ? CUV_U16 : wanted.depth;
  }

  CuvImage converted = cuv_format_shape (&wanted);
  if (cuv_scratch_image (work->executor, &converted))
    cuv_convert (work->executor, &colors, image, &converted);
  return converted;
}

/* How far apart two matches may be, and still share more than @overlap of a @side. */
static int
reach_along (int side, double overlap)
{
  return cuv_max ((int) ceil (side * (1 - overlap)) - 1, 1);
}

static void
add_fields (GstStructure *report, const CuvPeaks *peaks)
{
  static const char *const names[] = { "match-x", "match-y", "match-score" };
  const CuvPeak best = cuv_peak_of (peaks->best);

  gst_structure_set (report, "x", G_TYPE_INT, best.x, "y", G_TYPE_INT, best.y, "score",
      G_TYPE_DOUBLE, (double) best.score, "count", G_TYPE_UINT64, (guint64) peaks->count, "omitted",
      G_TYPE_UINT64, (guint64) peaks->omitted, NULL);
  for (gsize f = 0; f < G_N_ELEMENTS (names); f++) {
    GValue array = G_VALUE_INIT;

    gst_value_array_init (&array, peaks->count);
    for (int i = 0; i < peaks->count; i++) {
      const CuvPeak peak = cuv_peak_of (peaks->keys[i]);
      GValue item = G_VALUE_INIT;

      if (f < 2)
        g_value_set_int (g_value_init (&item, G_TYPE_INT), f ? peak.y : peak.x);
      else
        g_value_set_double (g_value_init (&item, G_TYPE_DOUBLE), peak.score);
      gst_value_array_append_and_take_value (&array, &item);
    }
    gst_structure_take_value (report, names[f], &array);
  }
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvFormat *format = work->in_format, *template = work->side_formats;
  const int channels = count_compared (format, template);
  State *state = work->state;

  if (!work->sides[0])
    return;
  if (!work->side_serials[0] || work->side_serials[0] != state->serial) {
    const CuvImage part = compared_part (work, work->sides[0], template, channels);

    cuv_template_prepare (work->executor, &part, channels, &state->prepared);
    state->serial = work->side_serials[0];
  }

  const CuvImage part = compared_part (work, &work->in, format, channels);
  CuvPlane scores = cuv_plane_shape (
      format->width - template->width + 1, format->height - template->height + 1, 1, CUV_F32);
  if (self->output == OUTPUT_MAP)
    scores = work->out.planes[0];
  else
    cuv_scratch_plane (work->executor, &scores);
  cuv_match (work->executor, &state->prepared, &part, &scores);

  const CuvPeaksParams params = { (float) self->threshold,
    reach_along (template->width, self->overlap), reach_along (template->height, self->overlap),
    self->max_regions };
  const CuvPeaks *peaks = cuv_peaks (work->executor, &params, &scores);
  if (!peaks)
    return;

  add_fields (work->report, peaks);
  for (int i = 0; self->output == OUTPUT_FRAME && work->found && i < peaks->count; i++) {
    const CuvPeak peak = cuv_peak_of (peaks->keys[i]);
    const CuvRegion region = { { peak.x, peak.y, template->width, template->height },
      g_quark_from_string (self->label), peak.score };

    g_array_append_val (work->found, region);
  }
}

static void
free_state (gpointer state, CuvExecutor *executor)
{
  cuv_template_clear (executor, &((State *) state)->prepared);
}

const CuvElement cuv_match_element = {
  .name = "cudamatch",
  .title = "CUDA template matching",
  .category = "Filter/Analyzer/Video",
  .description = "Finds a template by normalised correlation, and gives each match a region",
  .example = { "label=corner", "Finds the corners that look like one of them", .clip = "BOARD",
      .after = "cudacvtcolor format=RGB ! cudadraw labels=false thickness=3",
      .side = "cudaresize crop=360,145,25,25" },
  .flags = CUV_REARRANGES | CUV_REPORTS | CUV_LISTS_FINDS | CUV_ONLY_CACHES,
  .pads = { { "template", CUV_READ_AS_IS, .shapes_result = TRUE, .need = template_need } },
  .settings_size = sizeof (Settings),
  .state_size = sizeof (State),
  .properties = properties,
  .changes = changes,
  .result = result,
  .process = process,
  .free_state = free_state,
};
