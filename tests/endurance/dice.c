#include "tests/endurance/dice.h"

#include <math.h>

enum { FRAMES = 3, LARGEST_SIDE = 140 };

#define PICK(random, choices) ((choices)[g_rand_int_range (random, 0, G_N_ELEMENTS (choices))])

static gboolean
one_in (GRand *random, int count)
{
  return g_rand_int_range (random, 0, count) == 0;
}

static int
random_side (GRand *random)
{
  static const int edges[] = { 1, 2, 3, 4, 15, 16, 17, 31, 32, 33, 64, 65 };

  return one_in (random, 2) ? PICK (random, edges) : g_rand_int_range (random, 1, LARGEST_SIDE);
}

/* Takes @caps. */
static Clip *
filled_clip (GRand *random, char *caps, double low, double high)
{
  Clip *clip = clip_new (caps);

  for (int n = 0; n < FRAMES; n++)
    clip_append_random (clip, random, low, high);
  g_free (caps);
  return clip;
}

static char *
sized (GRand *random, const char *type)
{
  const int width = random_side (random);

  return g_strdup_printf (
      "%s,width=%d,height=%d,framerate=25/1", type, width, random_side (random));
}

Clip *
random_clip (GRand *random)
{
  static const char *const codings[] = { "", ",colorimetry=bt709,chroma-site=mpeg2",
    ",colorimetry=1:4:0:0,chroma-site=jpeg" };
  const GstVideoFormatInfo *video = gst_video_format_get_info (PICK (random, cuv_video_formats));
  const CuvDepth depth = g_rand_int_range (random, CUV_U8, CUV_F64 + 1);
  const gboolean planar = g_rand_boolean (random), matrix = one_in (random, 3);
  g_autofree char *type = matrix ?
      g_strdup_printf ("video/x-mat,depth=%s,channels=%d,layout=%s", cuv_depth_names[depth],
          g_rand_int_range (random, 1, planar ? 10 : 5), planar ? "planar" : "interleaved") :
      g_strdup_printf ("video/x-raw,format=%s%s", video->name,
          GST_VIDEO_FORMAT_INFO_IS_YUV (video) ? PICK (random, codings) : "");
  const double high = matrix && depth >= CUV_F16 ? (one_in (random, 2) ? 1 : 300) : 70000;
  Clip *clip = filled_clip (random, sized (random, type), one_in (random, 2) ? 0 : -high, high);

  for (guint n = 0; n < clip->frames->len; n++) {
    guint box[4];

    for (int i = 0; i < 4; i++)
      box[i] = random_side (random) / (i < 2 ? 4 : 1);
    gst_buffer_add_video_region_of_interest_meta (
        clip->frames->pdata[n], "face", box[0], box[1], box[2], box[3]);
  }
  return clip;
}

/* Numbers that a float holds, so that both backends start from the same. */
static double
random_number (GRand *random, int most)
{
  return g_rand_int_range (random, -8 * most, 8 * most + 1) / 8.0;
}

static void
append_rows (GString *line, GRand *random, int columns, int rows, int low, int high, int divisor)
{
  for (int i = 0; i < columns * rows; i++)
    g_string_append_printf (line, "%s%d/%d",
        !i              ? "" :
            i % columns ? "," :
                          ";",
        g_rand_int_range (random, low, high + 1), divisor);
}

static void
append_list (GString *line, GRand *random, const char *name, const Step *step, const Clip *input)
{
  const CuvFormat *format = &input->format;
  const int columns = g_rand_int_range (random, 1, 10), rows = g_rand_int_range (random, 1, 10);

  if (g_str_equal (name, "kernel") && g_str_equal (step->element->name, "cudamorph"))
    append_rows (line, random, columns, rows, 0, 1, 1);
  else if (g_str_equal (name, "kernel"))
    append_rows (line, random, columns, rows, -6, 9, one_in (random, 2) ? 1 : 37);
  else if (g_str_equal (name, "table"))
    append_rows (line, random, 1, 256, 0, 255, 1);
  else if (g_str_equal (name, "order"))
    append_rows (line, random, 1 + columns % 4, 1, 0, format->channels - 1 + !!step->side, 1);
  else if (g_str_equal (name, "crop"))
    append_rows (line, random, 4, 1, 1, MAX (MIN (format->width, format->height) / 2, 1), 1);
  else if (g_str_equal (name, "roi"))
    append_rows (line, random, 4, 1 + rows % 3, 0, 3 * LARGEST_SIDE, 8);
  else if (g_str_equal (name, "matrix"))
    append_rows (line, random, 3, 2, -12, 12, 8);
  else if (g_str_has_suffix (name, "-points"))
    append_rows (line, random, 2, 3, 0, LARGEST_SIDE, 1);
  else if (g_str_equal (name, "range"))
    g_string_append_printf (line, "%d,%d", rows, rows + (16 << columns));
  else
    append_rows (line, random, one_in (random, 2) ? 1 : format->channels, 1, -80, 800, 8);
}

static void
append_property (
    GString *line, GRand *random, const CuvProperty *property, const Step *step, const Clip *input)
{
  static const int small[] = { 1, 1, 2, 3, 3, 4, 5, 7, 8, 9 };
  g_autoptr (GstElement) instance = gst_element_factory_make (step->element->name, NULL);
  const GParamSpec *spec =
      g_object_class_find_property (G_OBJECT_GET_CLASS (instance), property->name);
  const double number = property->kind == CUV_PROPERTY_DOUBLE ?
      random_number (random, one_in (random, 3) ? 100 : 3) :
      property->maximum == CUV_MAX_SIZE || (one_in (random, 8) && strstr (property->name, "size")) ?
      random_side (random) :
      PICK (random, small);
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (property->kind == CUV_PROPERTY_BOOLEAN) {
    g_string_append_printf (line, " %s=%d", property->name, g_rand_boolean (random));
  } else if (property->kind == CUV_PROPERTY_ENUM) {
    const GEnumClass *choices = G_PARAM_SPEC_ENUM (spec)->enum_class;
    const char *nick =
        choices->values[g_rand_int_range (random, 0, (int) choices->n_values)].value_nick;

    if (!g_str_equal (nick, "hsv") && !g_str_equal (nick, "hls"))
      g_string_append_printf (line, " %s=%s", property->name, nick);
  } else if (property->kind == CUV_PROPERTY_LIST) {
    g_string_append_printf (line, " %s=\"", property->name);
    append_list (line, random, property->name, step, input);
    g_string_append_c (line, '"');
  } else if (property->kind == CUV_PROPERTY_FILE && g_str_equal (property->name, "location")) {
    g_string_append_printf (line, " location=\"%s\"",
        g_test_get_filename (G_TEST_DIST, "tests", "endurance", "twist.cube", NULL));
  } else if (property->kind <= CUV_PROPERTY_DOUBLE && number >= property->minimum &&
      number <= property->maximum && !g_str_equal (property->name, "time-limit")) {
    g_string_append_printf (
        line, " %s=%s", property->name, g_ascii_dtostr (text, sizeof text, number));
  }
}

static Clip *
random_mask (GRand *random, const Clip *input)
{
  const char *type = "video/x-raw,format=GRAY8";

  return filled_clip (random,
      one_in (random, 2) ? sized (random, type) :
                           g_strdup_printf ("%s,width=%d,height=%d,framerate=25/1", type,
                               input->format.width, input->format.height),
      0, one_in (random, 2) ? 1 : 255);
}

static void
add_selection (GString *line, GRand *random, Step *step, const Clip *input)
{
  if (one_in (random, 3)) {
    g_string_append (line, " roi=\"");
    append_rows (line, random, 4, g_rand_int_range (random, 1, 4), 1, 40, 1);
    g_string_append_c (line, '"');
  }
  if (one_in (random, 5))
    g_string_append (line, " roi-type=face");
  if (!has_pad (step->element, "mask"))
    return;
  if (one_in (random, 3))
    step->mask = random_mask (random, input);
  if (step->element->selection == CUV_SELECTION_RAW)
    return;
  if (one_in (random, 3))
    g_string_append (line, " mask-mode=blend");
  if (one_in (random, 5))
    g_string_append (line, " mask-invert=true");
}

/* For input_pad(). */
static Clip *
random_side_clip (GRand *random, const CuvElement *element, const Clip *input)
{
  if (has_pad (element, "map"))
    return filled_clip (random, sized (random, "video/x-mat,depth=f32,channels=2"), -4,
        4 + MAX (input->format.width, input->format.height));
  if (element->pads[0].reading == CUV_READ_AS_MASK)
    return random_mask (random, input);
  return filled_clip (
      random, gst_caps_to_string (input->caps), 0, input->format.depth >= CUV_F16 ? 300 : 70000);
}

/* Takes @line. Adds a selection, and the side frames without which the element would wait. */
static Step
complete_step (GRand *random, Step step, GString *line, const Clip *input)
{
  if (step.element->selection)
    add_selection (line, random, &step, input);
  if (!step.side && input_need (step.element, line->str, &input->format) == CUV_PAD_NEEDED)
    step.side = random_side_clip (random, step.element, input);
  step.line = g_string_free (line, FALSE);
  return step;
}

Step
example_step (GRand *random, const CuvElement *element, const Clip *input)
{
  return complete_step (random, (Step){ element }, g_string_new (example_line (element)), input);
}

Step
random_step (GRand *random, const CuvElement *element, const Clip *input)
{
  const gboolean paired = input_pad (element) && one_in (random, 2);
  Step step = { element, .side = paired ? random_side_clip (random, element, input) : NULL };
  GString *line = g_string_new (element->name);

  /* No later step would take a batch. */
  for (const CuvProperty *property = element->properties; property && property->name; property++)
    if (one_in (random, 3) && !g_str_equal (property->name, "batch"))
      append_property (line, random, property, &step, input);

  /* Only positions that a float holds have the same nearest pixel on both backends. */
  if (g_str_equal (element->name, "cudawarp") && strstr (line->str, "nearest")) {
    g_string_assign (line, "cudawarp method=nearest inverse=true border=reflect matrix=\"");
    append_list (line, random, "matrix", &step, input);
    g_string_append_c (line, '"');
  }
  return complete_step (random, step, line, input);
}
