#include "elements/core/element.h"
#include "elements/core/roi.h"
#include "elements/detect/lettering.h"
#include "elements/detect/palette.h"

typedef struct {
  CuvList roi;
  char *roi_labels, *roi_type;
  int thickness;
  CuvRgba color;
  gboolean labels;
  char *font;
} Settings;

typedef struct {
  CuvFormat format; /* that the palette and the lettering are for */
  CuvRgba color;
  CuvPalette palette;
  char *font;
  CuvLettering *lettering;

  GArray *regions; /* of CuvRegion: those that show in the frame at hand */

  /* What is yet to be drawn. The letters have room for LETTERS_PER_BATCH and one more tag. */
  CuvShape *shapes;
  CuvLetter *letters;
  int n_shapes, n_letters;
} State;

/* As CuvEdges, but they may lie outside the frame. */
typedef struct {
  int left, top, right, bottom;
} Edges;

enum {
  THICKEST = 1024,
  FAR = THICKEST + 1, /* an edge this far outside the frame does not show */

  /* A frame's size is the side of a square of its area. */
  SIZES_PER_THICKNESS = 480,
  SIZES_PER_FONT = 72,
  THINNEST_USUAL = 2,
  SMALLEST_USUAL_FONT = 12,

  LONGEST_NUMBERS = 48,
  SHAPES_PER_BATCH = 4096,
  LETTERS_PER_BATCH = 32768,
  LETTERS_PER_LABEL = 512,
};

static const CuvProperty properties[] = {
  { "roi-type", "The types of region metas to draw, parted by commas (*: any; empty: none)",
      CUV_PROPERTY_TEXT, offsetof (Settings, roi_type), .initial_text = "*" },
  CUV_LIST ("roi", roi, "Boxes to draw on every frame, as x,y,w,h;..."),
  CUV_TEXT ("roi-labels", roi_labels, "The labels of those boxes, parted by semicolons"),
  CUV_INT ("thickness", thickness, 0, 0, THICKEST,
      "Of the outlines, in pixels (0: by the frame's size)"),
  CUV_COLOR ("color", color, "Of all outlines and tags, as #rrggbb (empty: one for each label)"),
  CUV_BOOLEAN ("labels", labels, TRUE, "Give each box a tag with its label, track id and score"),
  CUV_TEXT ("font", font,
      "A Pango font description, such as \"Sans Bold 20px\" (with no size: by the frame's size)"),
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  return cuv_roi_check (&self->roi, error) && cuv_lettering_check_font (self->font, error);
}

/* NaN shows nowhere. */
static gboolean
shows (CuvBox box, const CuvFormat *frame)
{
  return box.width > 0 && box.height > 0 && box.x < frame->width && box.y < frame->height &&
      box.x + box.width > 0 && box.y + box.height > 0;
}

/* Replaces @shown by the fixed boxes and then the chosen @regions, of those that show. */
static void
gather (const Settings *self, const GArray *regions, const CuvFormat *frame, GArray *shown)
{
  g_auto (GStrv) labels = self->roi_labels ? g_strsplit (self->roi_labels, ";", -1) : NULL;
  char **label = labels;
  guint count = 0;

  g_array_set_size (shown, 0);
  for (int i = 0; i < self->roi.rows; i++) {
    const CuvRegion fixed = { ((const CuvBox *) self->roi.values)[i],
      label && *label ? g_quark_from_string (g_strstrip (*label++)) : 0, NAN };

    g_array_append_val (shown, fixed);
  }
  if (self->roi_type)
    cuv_regions_choose (regions, self->roi_type, shown);
  for (guint i = 0; i < shown->len; i++)
    if (shows (g_array_index (shown, CuvRegion, i).box, frame) && count++ < i)
      g_array_index (shown, CuvRegion, count - 1) = g_array_index (shown, CuvRegion, i);
  g_array_set_size (shown, count);
}

static gboolean
is_idle (gconstpointer settings, const CuvFormat *in, const CuvFormat *sides, const GArray *regions)
{
  g_autoptr (GArray) shown = g_array_new (FALSE, FALSE, sizeof (CuvRegion));

  gather (settings, regions, in, shown);
  return shown->len == 0;
}

static int
usual_size (const CuvFormat *frame, int sizes, int least)
{
  return MAX ((int) lrint (sqrt ((double) frame->width * frame->height) / sizes), least);
}

/* The whole pixels that @box touches. It shows in @frame. Casts round towards zero, and are several
 * times as quick as floor() and ceil(). */
static inline Edges
edges_of (CuvBox box, const CuvFormat *frame)
{
  const int far_x = frame->width + FAR, far_y = frame->height + FAR;
  const int left = (int) MAX (box.x + FAR, 0) - FAR, top = (int) MAX (box.y + FAR, 0) - FAR;
  const int right = far_x - (int) MAX (far_x - (box.x + box.width), 0),
            bottom = far_y - (int) MAX (far_y - (box.y + box.height), 0);

  return (Edges){ left, top, MAX (right, left + 1), MAX (bottom, top + 1) };
}

/* The part of a box that is within @frame, or zeros. */
static CuvEdges
clip (int left, int top, int right, int bottom, const CuvFormat *frame)
{
  const CuvEdges part = { MAX (left, 0), MAX (top, 0), MIN (right, frame->width),
    MIN (bottom, frame->height) };

  return part.left < part.right && part.top < part.bottom ? part : (CuvEdges){ 0 };
}

static void
flush (State *state, const CuvWork *work)
{
  const CuvDrawing drawing = { state->shapes, state->n_shapes, state->letters, state->n_letters,
    state->n_letters > 0 ? cuv_lettering_atlas (state->lettering, work->executor) : NULL,
    work->first_field != CUV_WHOLE_FRAME };

  cuv_draw (work->executor, &drawing, &work->out);
  state->n_shapes = state->n_letters = 0;
}

static void
add_outline (State *state, const CuvRegion *region, int thickness)
{
  const CuvFormat *frame = &state->format;
  const Edges box = edges_of (region->box, frame);
  const CuvPaint paint = cuv_palette_pick (&state->palette, region->label)->paint;

  state->shapes[state->n_shapes++] =
      (CuvShape){ clip (box.left, box.top, box.right, box.bottom, frame),
        clip (box.left + thickness, box.top + thickness, box.right - thickness,
            box.bottom - thickness, frame),
        paint, paint };
}

/* Writes such as " #12 0.87", and returns its end. This runs for each region of each frame, and
 * printf() would take longer than all the rest. */
static char *
write_numbers (const CuvRegion *region, char *text)
{
  if (region->has_id) {
    int digits = 1;

    for (guint64 rest = region->id; rest >= 10; rest /= 10)
      digits++;
    *text++ = ' ';
    *text++ = '#';
    for (guint64 rest = region->id, i = digits; i-- > 0; rest /= 10)
      text[i] = (char) ('0' + rest % 10);
    text += digits;
  }
  if (isnan (region->score))
    return text;

  *text++ = ' ';
  if (region->score < 0 || region->score > 1)
    return text + strlen (g_ascii_formatd (text, LONGEST_NUMBERS / 3, "%.4g", region->score));

  const int hundredths = (int) cuv_nearest (100 * region->score);
  *text++ = (char) ('0' + hundredths / 100);
  *text++ = '.';
  *text++ = (char) ('0' + hundredths / 10 % 10);
  *text++ = (char) ('0' + hundredths % 10);
  return text;
}

/* Puts @letter at @next, moved by @x and @y. */
static inline void
put_letter (CuvLetter *next, const CuvLetter *letter, int x, int y)
{
  next->x = (int16_t) (letter->x + x);
  next->y = (int16_t) (letter->y + y);
  next->glyph = letter->glyph;
}

/* A tag stands on its box's top left corner, and moves as far as it must to be within the frame. */
static void
add_tag (State *state, const CuvRegion *region)
{
  const CuvFormat *frame = &state->format;
  const CuvText *label = cuv_lettering_label (state->lettering, region->label);
  char text[LONGEST_NUMBERS];
  const char *end = write_numbers (region, text), *numbers = label->width > 0 ? text : text + 1;
  const CuvFigure *figures = numbers < end ? cuv_lettering_figures (state->lettering) : NULL;
  const int margin = cuv_ceil_div (cuv_lettering_size (state->lettering), 4);
  int width = label->width + 2 * margin;

  for (const char *c = numbers; c < end; c++)
    width += figures[(guchar) *c].width;
  if (width == 2 * margin)
    return;

  const Edges box = edges_of (region->box, frame);
  const int height = label->ascent + label->descent;
  const int left = MAX (MIN (box.left, frame->width - width), 0),
            top = MAX (
                box.top >= height ? box.top - height : MIN (box.top, frame->height - height), 0);
  const int baseline = top + label->ascent;
  const CuvSwatch *swatch = cuv_palette_pick (&state->palette, region->label);
  CuvLetter *letters = state->letters + state->n_letters;
  int x = left + margin, count = MIN (label->n_letters, LETTERS_PER_LABEL);

  for (int i = 0; i < count; i++)
    put_letter (&letters[i], &label->letters[i], x, baseline);
  x += label->width;
  for (const char *c = numbers; c < end && x < frame->width; c++) {
    const CuvFigure *figure = &figures[(guchar) *c];

    put_letter (&letters[count], &figure->letter, x, baseline);
    count += figure->shows;
    x += figure->width;
  }
  state->shapes[state->n_shapes++] =
      (CuvShape){ clip (left, top, left + width, top + height, frame), { 0 }, swatch->paint,
        swatch->ink, state->n_letters, count };
  state->n_letters += count;
}

static void
drop_lettering (State *state, CuvExecutor *executor)
{
  if (state->lettering)
    cuv_lettering_free (g_steal_pointer (&state->lettering), executor);
  g_clear_pointer (&state->font, g_free);
}

/* Brings @state up to date with the settings and the format. */
static void
prepare (State *state, const Settings *self, const CuvWork *work)
{
  const CuvFormat *frame = work->in_format;

  if (!state->regions) {
    state->regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));
    state->shapes = g_new (CuvShape, SHAPES_PER_BATCH);
    state->letters = g_new (CuvLetter, LETTERS_PER_BATCH + LETTERS_PER_LABEL + LONGEST_NUMBERS);
  }
  if (!cuv_format_equal (&state->format, frame) ||
      memcmp (&state->color, &self->color, sizeof self->color) != 0)
    state->palette = cuv_palette_for (&self->color, frame);
  if (state->format.width != frame->width || state->format.height != frame->height ||
      g_strcmp0 (state->font, self->font) != 0)
    drop_lettering (state, work->executor);
  state->format = *frame;
  state->color = self->color;
}

static gboolean
has_text (const CuvRegion *region)
{
  return region->label || region->has_id || !isnan (region->score);
}

static void
add_tags (State *state, const Settings *self, const CuvWork *work)
{
  const CuvFormat *frame = &state->format;

  for (guint i = 0; i < state->regions->len && !cuv_executor_is_interrupted (work->executor); i++) {
    const CuvRegion *region = &g_array_index (state->regions, CuvRegion, i);

    if (!has_text (region))
      continue;
    if (!state->lettering) {
      state->font = g_strdup (self->font);
      state->lettering =
          cuv_lettering_new (self->font, usual_size (frame, SIZES_PER_FONT, SMALLEST_USUAL_FONT),
              2 * frame->width / 3, work->warnings);
    }

    const gboolean is_full = cuv_lettering_is_full (state->lettering);
    if (is_full || state->n_shapes == SHAPES_PER_BATCH || state->n_letters >= LETTERS_PER_BATCH)
      flush (state, work);
    if (is_full)
      cuv_lettering_forget (state->lettering);
    add_tag (state, region);
  }
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const int thickness = self->thickness ?
      self->thickness :
      usual_size (work->in_format, SIZES_PER_THICKNESS, THINNEST_USUAL);
  State *state = work->state;

  prepare (state, self, work);
  gather (self, work->regions, work->in_format, state->regions);
  /* All outlines come first, so that none crosses a tag. */
  for (guint i = 0; i < state->regions->len; i++) {
    if (state->n_shapes == SHAPES_PER_BATCH)
      flush (state, work);
    add_outline (state, &g_array_index (state->regions, CuvRegion, i), thickness);
  }
  if (self->labels)
    add_tags (state, self, work);
  flush (state, work);
}

static void
free_state (gpointer data, CuvExecutor *executor)
{
  State *state = data;

  drop_lettering (state, executor);
  g_clear_pointer (&state->regions, g_array_unref);
  g_free (state->shapes);
  g_free (state->letters);
}

const CuvElement cuv_draw_element = {
  .name = "cudadraw",
  .title = "CUDA region drawing",
  .category = "Filter/Editor/Video/Overlay",
  .description = "Outlines the frame's regions, with their labels, track ids and scores",
  .example = { "roi=\"8,8,270,125;230,190,480,150\" roi-labels=\"entrance;crossing\" "
               "thickness=4 font=28px",
      "Marks two places, as it would a detector's regions" },
  .flags = CUV_ONLY_CACHES,
  .settings_size = sizeof (Settings),
  .state_size = sizeof (State),
  .properties = properties,
  .check = check,
  .result = cuv_result_in_place,
  .is_idle = is_idle,
  .process = process,
  .free_state = free_state,
};
