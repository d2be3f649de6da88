/* Bad settings at start-up, and changes while playing. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <gst/controller/controller.h>

#define GRAY_4X1 "video/x-raw,format=GRAY8,width=4,height=1,framerate=1/1"

static void
bad_settings_stop_start_up (void)
{
  static const struct {
    const char *line, *message;
  } cases[] = {
    { "cudagaussian kernel-size=4",
        "cudagaussian: property \"kernel-size\": expected an odd number*" },
    { "cudagaussian kernel-height=2", "*\"kernel-height\": expected an odd*" },
    { "cudagaussian sigma=-0.5", "*\"sigma\": expected*" },
    { "cudagaussian border-value=1,2",
        "*\"border-value\": expected one value, or one for each of the input's 3 channels*" },
    { "cudagaussian border-value=nan", "*\"border-value\": expected a finite number*" },
    { "cudamorph anchor-x=3", "cudamorph: property \"anchor-x\": expected less*" },
    { "cudamorph kernel=1,1,1 anchor-y=1", "*\"anchor-y\"*" },
    { "cudamorph kernel=1,2", "*\"kernel\": expected only 0 and 1*" },
    { "cudamorph kernel=0,0", "*\"kernel\": expected at least one*" },
    { "cudamorph kernel=1,1 shape=cross", "*\"kernel\": expected either*" },
    { "cudawarp matrix=1,2,3,4", "cudawarp: property \"matrix\": expected 6 or 9*" },
    { "cudawarp matrix=1,2,0,2,4,0", "*\"matrix\"*singular*" },
    { "cudawarp matrix=0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9", "*\"matrix\"*singular*" },
    { "cudawarp matrix=1,0,1/0,0,1,0", "*\"matrix\": expected a finite number*" },
    { "cudawarp matrix=1,0,0,0,1,0 angle=3", "*expected only one of*" },
    { "cudawarp src-points=\"0,0;1,1;2,2\"", "*\"src-points\"*collinear*" },
    { "cudawarp src-points=\"0,0;9,0;9,9;0,9\" dst-points=\"0,0;4,0;8,0;0,9\"",
        "*\"dst-points\"*collinear*" },
    { "cudawarp src-points=\"0,0;9,0;9,9\" width=1", "*\"dst-points\"*collinear*" },
    { "cudawarp dst-points=\"0,0;9,0;9,9\"", "*\"dst-points\": expected as many*" },
    { "cudawarp width=9 ! video/x-raw,width=10",
        "cudawarp: the result is 9x*which the next element does not take*" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Pipeline) pipeline = pipeline_new (
        "videotestsrc num-buffers=1 ! video/x-raw,format=RGB ! %s ! fakesink", cases[i].line);

    pipeline_assert_fails (pipeline, cases[i].message);
  }
}

static void
assert_next_frame (Bed *bed, GstClockTime time, const char *expected)
{
  GstBuffer *in = gst_buffer_new_memdup ("abcd", 4);

  GST_BUFFER_PTS (in) = time;
  g_autoptr (GstBuffer) out = bed_process (bed, in);
  g_assert_cmpint (gst_buffer_memcmp (out, 0, expected, strlen (expected)), ==, 0);
}

static void
bad_set_keeps_the_last_good_one (void)
{
  g_autoptr (Bed) bed = bed_new ("cudawarp border=wrap", GRAY_4X1, NULL);

  assert_next_frame (bed, 0, "abcd");
  bed_set (bed, "matrix", "1,0,1;0,1,0");
  assert_next_frame (bed, 1, "dabc");

  bed_set (bed, "border", "replicate");
  bed_set (bed, "angle", "180");
  assert_next_frame (bed, 2, "dabc");
  assert_message (bed->element, GST_MESSAGE_WARNING, "cudawarp: *only one of*last good settings*");
  assert_next_frame (bed, 3, "dabc");
  assert_no_message (bed->element);

  bed_set (bed, "matrix", "");
  assert_next_frame (bed, 4, "dcba");
}

static void
change_renegotiates (void)
{
  g_autoptr (Bed) bed = bed_new ("cudawarp border=wrap", GRAY_4X1, "video/x-raw,width=[1,8]");

  assert_next_frame (bed, 0, "abcd");
  bed_set (bed, "width", "8");
  assert_next_frame (bed, 1, "abcdabcd");
  bed_assert_caps (bed, "video/x-raw,width=8");

  bed_set (bed, "width", "12");
  assert_next_frame (bed, 2, "abcdabcd");
  assert_message (bed->element, GST_MESSAGE_WARNING, "*next element does not take*");
  bed_assert_caps (bed, "video/x-raw,width=8");
}

static void
next_element_changes_with_the_property (void)
{
  g_autoptr (Bed) bed = bed_new ("cudawarp border=wrap", GRAY_4X1, "video/x-raw,width=4");
  g_autoptr (GstCaps) caps = gst_caps_from_string (GRAY_4X1);
  g_autoptr (GstQuery) allocation = gst_query_new_allocation (caps, TRUE);

  assert_next_frame (bed, 0, "abcd");
  bed_set (bed, "width", "8");
  gst_harness_set_sink_caps_str (bed, "video/x-raw,width=8");

  /* As a source does on hearing of that. */
  g_autoptr (GstCaps) offer = gst_pad_peer_query_caps (bed->srcpad, caps);
  g_assert_false (gst_caps_is_empty (offer));
  g_assert_true (gst_pad_peer_query (bed->srcpad, allocation));
  assert_next_frame (bed, 1, "abcdabcd");
}

static void
next_element_changes_a_frame_after_the_property (void)
{
  g_autoptr (Bed) bed = bed_new ("cudawarp border=wrap", GRAY_4X1, "video/x-raw,width=4");
  g_autoptr (GstCaps) caps = gst_caps_from_string (GRAY_4X1);

  bed_set (bed, "width", "8");
  assert_next_frame (bed, 0, "abcd");
  assert_message (bed->element, GST_MESSAGE_WARNING, "*next element does not take*");
  gst_harness_set_sink_caps_str (bed, "video/x-raw,width=8");

  g_autoptr (GstCaps) offer = gst_pad_peer_query_caps (bed->srcpad, caps);
  g_assert_false (gst_caps_is_empty (offer));
  assert_next_frame (bed, 1, "abcdabcd");
}

static void
side_pad_comes_a_frame_after_the_property (void)
{
  g_autoptr (Bed) bed = bed_new ("cudachannels", GRAY_4X1, NULL);

  bed_set (bed, "order", "1");
  assert_next_frame (bed, 0, "abcd");
  assert_message (bed->element, GST_MESSAGE_WARNING, "*expected channels from 0 to 0*");

  GstHarness *side = gst_harness_new_with_element (child (bed->element, "it"), "sink_0", NULL);
  gst_harness_set_src_caps_str (side, GRAY_4X1);
  g_assert_cmpint (gst_harness_push (side, gst_buffer_new_memdup ("wxyz", 4)), ==, GST_FLOW_OK);
  assert_next_frame (bed, 1, "wxyz");
  gst_harness_teardown (side);
}

static void
stopped_element_offers_any_size (void)
{
  g_autoptr (Bed) bed = bed_new ("cudawarp", GRAY_4X1, NULL);
  g_autoptr (GstCaps) wider = gst_caps_from_string ("video/x-raw,width=8");

  assert_next_frame (bed, 0, "abcd");
  gst_element_set_state (bed->element, GST_STATE_READY);
  bed_set (bed, "width", "8");

  g_autoptr (GstCaps) offer = gst_pad_peer_query_caps (bed->sinkpad, wider);
  g_assert_false (gst_caps_is_empty (offer));
}

static void
same_output_keeps_its_pool (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaresize", GRAY_4X1, "video/x-raw,width=8,height=1");
  g_autoptr (GstBuffer) first = bed_process (bed, gst_buffer_new_memdup ("abcd", 4));

  bed_set (bed, "method", "nearest");

  g_autoptr (GstBuffer) second = bed_process (bed, gst_buffer_new_memdup ("abcd", 4));
  g_assert_cmpint (gst_buffer_memcmp (second, 0, "aabbccdd", 8), ==, 0);
  g_assert_true (second->pool == first->pool);
}

static void
format_changes_while_playing (void)
{
  g_autoptr (Bed) bed = bed_new ("cudacvtcolor ! cudagaussian sigma=0", GRAY_4X1, NULL);

  assert_next_frame (bed, 0, "abcd");
  bed_set (bed, "format", "RGB");
  assert_next_frame (bed, 1, "aaabbbcccddd");
  bed_set (bed, "format", "GRAY16_BE");
  assert_next_frame (bed, 2, "aabbccdd");
  bed_set (bed, "format", "GRAY8");
  assert_next_frame (bed, 3, "abcd");
}

static void
controller_drives_a_property (void)
{
  g_autoptr (Bed) bed = bed_new ("cudawarp", GRAY_4X1, NULL);
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  GstObject *warp = GST_OBJECT (child (bed->element, "it"));

  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), 0, 0);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), GST_SECOND, 180);
  gst_object_add_control_binding (
      warp, gst_direct_control_binding_new_absolute (warp, "angle", source));
  assert_next_frame (bed, 0, "abcd");
  assert_next_frame (bed, GST_SECOND, "dcba");
}

static void
defaults_read_back (void)
{
  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    g_autoptr (GstElement) instance =
        gst_object_ref_sink (gst_element_factory_make ((*element)->name, NULL));

    g_assert_true (g_str_has_prefix (G_OBJECT_TYPE_NAME (instance), "GstCudaVision"));
    for (const CuvProperty *property = (*element)->properties; property && property->name;
         property++) {
      GParamSpec *spec =
          g_object_class_find_property (G_OBJECT_GET_CLASS (instance), property->name);
      g_auto (GValue) value = G_VALUE_INIT;

      g_object_get_property (G_OBJECT (instance), property->name, &value);
      g_assert_true (g_param_value_defaults (spec, &value));
      g_assert_cmpint (!(spec->flags & GST_PARAM_CONTROLLABLE), ==, G_VALUE_HOLDS_STRING (&value));
    }
  }
}

/* Whether the second of two random frames comes out changed, or with a report. */
static gboolean
example_has_an_effect (const CuvElement *element)
{
  const gboolean is_hdr = !g_strcmp0 (element->example.clip, "HDR");
  g_autofree char *input = g_strconcat (
      "video/x-raw,format=RGB,width=64,height=48", is_hdr ? ",colorimetry=1:1:14:7" : "", NULL);
  g_autoptr (Bed) bed = bed_new (working_line (element), input, NULL);
  g_autoptr (GstBuffer) in = buffer_random (64 * 48 * 3, 2);

  gst_buffer_unref (bed_process (bed, buffer_random (64 * 48 * 3, 1)));
  g_autoptr (GstBuffer) out = bed_process (bed, gst_buffer_ref (in));
  if (element->flags & (CUV_PASSES_FRAMES | CUV_LISTS_FINDS))
    return gst_buffer_get_custom_meta (out, element->name) != NULL;

  g_autoptr (GBytes) before = buffer_bytes (in), after = buffer_bytes (out);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (bed->sinkpad);
  int width = 0;

  gst_structure_get_int (gst_caps_get_structure (caps, 0), "width", &width);
  return width != 64 || !g_bytes_equal (before, after);
}

static void
every_example_works (void)
{
  G_GNUC_UNUSED g_autoptr (Bed) holds_the_context = bed_new ("cudagaussian", NULL, NULL);

  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    note_case ("the example of %s", (*element)->name);
    g_assert_nonnull ((*element)->example.settings);
    g_assert_nonnull ((*element)->example.effect);
    g_assert_cmpint (example_has_an_effect (*element), ==, (*element)->process != NULL);
  }
}

void
add_settings_tests (void)
{
  add_on_both ("settings/bad-settings-stop-start-up", bad_settings_stop_start_up);
  add_on_both ("settings/bad-set-keeps-the-last-good-one", bad_set_keeps_the_last_good_one);
  add_on_both ("settings/change-renegotiates", change_renegotiates);
  add_on_both ("settings/next-element-changes-too", next_element_changes_with_the_property);
  add_on_both (
      "settings/next-element-changes-later", next_element_changes_a_frame_after_the_property);
  add_on_both ("settings/side-pad-comes-later", side_pad_comes_a_frame_after_the_property);
  add_on_both ("settings/stopped-element-offers-any-size", stopped_element_offers_any_size);
  add_on_both ("settings/same-output-keeps-its-pool", same_output_keeps_its_pool);
  add_on_both ("settings/format-changes-while-playing", format_changes_while_playing);
  add_on_both ("settings/controller-drives-a-property", controller_drives_a_property);
  add_on_both ("settings/every-example-works", every_example_works);
  g_test_add_func ("/settings/defaults-read-back", defaults_read_back);
}
