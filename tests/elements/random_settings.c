/* Any values of any element's properties give frames, or an error that is not the GPU's. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <math.h>

enum { DEFAULT_CASES = 25, SLOW_ABOVE = 600 };

#define PICK(random, choices) ((choices)[g_rand_int_range (random, 0, G_N_ELEMENTS (choices))])

static void
set_at_random (GObject *element, const CuvProperty *property, GRand *random)
{
  static const char *const lists[] = { "0", "1", "-3", "1e300", "2,1,0", "0,256", "5,-5", "1,2,3,4",
    "0,0,1,1", "1,0,2;0,1,-2", "0,1,0;1,1,1;0,1,0", "1e30,0,0;0,1e-30,0;1,1,1", "1;2;1",
    "0,0;9,0;9,9;0,9", "1,1;1e9,2;3,7", "0,0;0,0;0,0" };
  const double numbers[] = { property->minimum, property->maximum, 0, 1, 2, 3, 4, 5, 31, 1e-300,
    g_rand_double (random), g_rand_double_range (random, -100, 100) };
  const double number = fmin (fmax (PICK (random, numbers), property->minimum), property->maximum);
  const GParamSpec *spec =
      g_object_class_find_property (G_OBJECT_GET_CLASS (element), property->name);

  if (property->kind == CUV_PROPERTY_BOOLEAN) {
    g_object_set (element, property->name, g_rand_boolean (random), NULL);
  } else if (property->kind == CUV_PROPERTY_INT) {
    g_object_set (element, property->name, (int) MIN (number, SLOW_ABOVE + 1), NULL);
  } else if (property->kind == CUV_PROPERTY_DOUBLE) {
    g_object_set (element, property->name, number, NULL);
  } else if (property->kind == CUV_PROPERTY_LIST) {
    g_object_set (element, property->name, PICK (random, lists), NULL);
  } else if (property->kind == CUV_PROPERTY_ENUM) {
    const GEnumClass *choices = G_PARAM_SPEC_ENUM (spec)->enum_class;

    g_object_set (element, property->name,
        choices->values[g_rand_int_range (random, 0, (int) choices->n_values)].value, NULL);
  }
}

/* Returns the caps. */
static char *
random_format (GRand *random, CuvFormat *format)
{
  static const int sides[] = { 1, 2, 3, 16, 17, 33, 70 };

  *format = (CuvFormat){ .width = PICK (random, sides) };
  format->height = PICK (random, sides);
  if (g_rand_int_range (random, 0, 3)) {
    *format = cuv_format_as_video (format, PICK (random, cuv_video_formats));
    return g_strdup_printf ("video/x-raw,format=%s,width=%d,height=%d,framerate=25/1",
        gst_video_format_to_string (format->video), format->width, format->height);
  }
  format->depth = g_rand_int_range (random, CUV_U8, CUV_F64 + 1);
  format->planar = g_rand_boolean (random);
  format->channels = g_rand_int_range (random, 1, format->planar ? 10 : 5);
  return g_strdup_printf (
      "video/x-mat,depth=%s,channels=%d,layout=%s,width=%d,height=%d,framerate=25/1",
      cuv_depth_names[format->depth], format->channels, format->planar ? "planar" : "interleaved",
      format->width, format->height);
}

static char *
describe_settings (GObject *element, const CuvElement *descriptor)
{
  GString *text = g_string_new (descriptor->name);

  for (const CuvProperty *property = descriptor->properties; property && property->name;
       property++) {
    g_auto (GValue) value = G_VALUE_INIT;

    g_object_get_property (element, property->name, &value);
    g_autofree char *shown = gst_value_serialize (&value);
    g_string_append_printf (text, " %s=%s", property->name, shown ? shown : "");
  }
  return g_string_free (text, FALSE);
}

/* Every third seed starts from the example, and the others from the defaults. Returns whether the
 * stream reached its end. */
static gboolean
run_case (const CuvElement *descriptor, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  CuvFormat format;
  g_autofree char *caps = random_format (random, &format);
  g_autofree char *side = !input_pad (descriptor) ?
      g_strdup ("") :
      g_strdup_printf ("t. ! queue ! it.%s", input_pad (descriptor));
  const gboolean masked = has_pad (descriptor, "mask") && g_rand_int_range (random, 0, 3) == 0;
  const gboolean paired =
      !has_pad (descriptor, "map") || (format.depth == CUV_F32 && format.channels == 2);
  g_autoptr (Pipeline) pipeline =
      pipeline_new ("appsrc name=source caps=%s ! tee name=t ! queue ! %s name=it ! fakesink %s %s",
          caps, seed % 3 == 2 ? example_line (descriptor) : descriptor->name,
          paired ? side :
                   "videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=9,height=5 ! "
                   "cudachannels order=0,1 ! cudaconvertto depth=f32 offset=-20 scale=0.3 ! it.map",
          masked ? "t. ! queue ! it.mask" : "");
  GstFlowReturn flow;

  for (const CuvProperty *property = descriptor->properties; property && property->name; property++)
    if (g_rand_int_range (random, 0, 3) == 0)
      set_at_random (G_OBJECT (child (pipeline, "it")), property, random);

  g_autofree char *settings = describe_settings (G_OBJECT (child (pipeline, "it")), descriptor);
  note_case ("seed %u: %s ! %s%s", seed, caps, settings, masked ? ", masked" : "");
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (int n = 0; n < 2; n++) {
    g_autoptr (GstBuffer) frame =
        buffer_random (cuv_format_default_layout (&format).size, seed + n);

    g_signal_emit_by_name (child (pipeline, "source"), "push-buffer", frame, &flow);
  }
  g_signal_emit_by_name (child (pipeline, "source"), "end-of-stream", &flow);

  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      pipeline->bus, 60 * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
  g_autoptr (GError) error = NULL;
  g_assert_nonnull (message);
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    return TRUE;
  gst_message_parse_error (message, &error, NULL);
  if (!strstr (error->message, "expected"))
    g_error ("%s, seed %u, %s: %s", descriptor->name, seed, caps, error->message);
  return FALSE;
}

static void
give_frames_or_an_error (void)
{
  const char *wanted = g_getenv ("CUV_TEST_CASES");
  const guint64 cases = wanted ? g_ascii_strtoull (wanted, NULL, 10) : DEFAULT_CASES;
  G_GNUC_UNUSED g_autoptr (Bed) holds_the_context = bed_new ("cudagaussian", NULL, NULL);

  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    guint ended = 0;

    for (guint32 seed = 0; seed < cases; seed++)
      ended += run_case (*element, seed);
    if (!ended)
      g_error ("%s refused every case", (*element)->name);
  }
}

void
add_random_settings_tests (void)
{
  add_on_both ("random-settings/give-frames-or-an-error", give_frames_or_an_error);
}
