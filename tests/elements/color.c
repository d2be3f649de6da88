/* The caps of colour spaces and Bayer frames, and colour settings that change while playing. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <glib/gstdio.h>

#define U8X3 "video/x-mat,depth=u8,channels=3,layout=interleaved"
#define F32X3 "video/x-mat,depth=f32,channels=3,layout=planar"
#define GRAY_4X2 "video/x-raw,format=GRAY8,width=4,height=2,framerate=1/1"

static void
output_caps (void)
{
  static const struct {
    const char *line, *in, *peer, *expected;
  } cases[] = {
    { "cudacvtcolor colorspace=hsv", "video/x-raw,format=P010_10LE", NULL, U8X3 ",colorspace=hsv" },
    { "cudacvtcolor colorspace=gray", "video/x-raw,format=RGBA", NULL,
        "video/x-mat,depth=u8,channels=1,colorspace=gray" },
    { "cudacvtcolor colorspace=lab", F32X3, NULL, F32X3 ",colorspace=lab" },
    { "cudacvtcolor", "video/x-raw,format=RGB", "video/x-mat,colorspace=luv",
        U8X3 ",colorspace=luv" },
    { "cudacvtcolor", U8X3, "video/x-mat,colorspace={hls,xyz}", U8X3 ",colorspace=hls" },
    { "cudacvtcolor format=BGRA", "video/x-raw,format=NV12", "video/x-mat,colorspace=rgb",
        "video/x-mat,channels=4,colorspace=rgb" },
    { "cudacvtcolor", U8X3 ",colorspace=hsv", NULL, "video/x-raw,format=RGB" },
    { "cudacvtcolor", U8X3 ",colorspace=hsv", "video/x-raw,format=I420",
        "video/x-raw,format=I420" },
    { "cudacvtcolor", F32X3 ",colorspace=xyz", NULL, F32X3 ",colorspace=rgb" },
    { "cudagaussian", U8X3 ",colorspace=hsv", NULL, U8X3 ",colorspace=hsv" },
    { "cudacvtcolor", "video/x-bayer,format=grbg,pixel-aspect-ratio=2/1", NULL,
        "video/x-raw,format=RGB,pixel-aspect-ratio=2/1" },
    { "cudacvtcolor", "video/x-bayer,format=bggr12le", NULL, "video/x-raw,format=RGBA64_LE" },
    { "cudacvtcolor", "video/x-bayer,format=rggb", "video/x-mat", U8X3 },
    { "cudacvtcolor bayer-pattern=gbrg", "video/x-raw,format=GRAY8", NULL,
        "video/x-raw,format=RGB" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *in = g_strconcat (cases[i].in, ",width=16,height=8,framerate=30/1", NULL);
    g_autoptr (Bed) bed = bed_new (cases[i].line, in, cases[i].peer);

    bed_assert_caps (bed, cases[i].expected);
  }
}

static void
source_sends_bayer_only_if_told_to (void)
{
  static const char *const names[] = { "video/x-raw", "video/x-bayer" };

  for (int told = 0; told < 2; told++) {
    g_autoptr (Pipeline) pipeline = pipeline_new (
        "videotestsrc num-buffers=3 ! %s cudacvtcolor name=it ! videoconvert ! jpegenc ! fakesink",
        told ? "video/x-bayer,width=37,height=9 !" : "");

    pipeline_run (pipeline);

    g_autoptr (GstPad) pad = gst_element_get_static_pad (child (pipeline, "it"), "sink");
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
    g_assert_cmpstr (gst_structure_get_name (gst_caps_get_structure (caps, 0)), ==, names[told]);
  }
}

static void
assert_next_frame_starts (Bed *bed, const char *in, guint8 expected)
{
  g_autoptr (GstBuffer) out = bed_process (bed, gst_buffer_new_memdup (in, 8));

  assert_buffer_is (out, 0, 1, expected);
}

/* The format stays the same, so that nothing but the pattern keeps the frame from passing
 * through. */
static void
pattern_changes_while_playing (void)
{
  static const char red[] = { 100, 0, 100, 0, 0, 0, 0, 0 };
  g_autoptr (Bed) bed = bed_new ("cudacvtcolor format=GRAY8", GRAY_4X2, NULL);

  assert_next_frame_starts (bed, red, 100);
  bed_set (bed, "bayer-pattern", "rggb");
  assert_next_frame_starts (bed, red, 30);
  bed_set (bed, "bayer-pattern", "bggr");
  assert_next_frame_starts (bed, red, 11);
}

static void
table_changes_while_playing (void)
{
  g_autoptr (Bed) bed = bed_new ("cudalut", GRAY_4X2, NULL);

  assert_next_frame_starts (bed, "abcdefgh", 'a');
  for (int value = 0; value < 20; value++) {
    g_autoptr (GString) table = g_string_new (NULL);

    for (int i = 0; i < 256; i++)
      g_string_append_printf (table, "%d,", value);
    bed_set (bed, "table", table->str);
    assert_next_frame_starts (bed, "abcdefgh", value);
  }
  bed_set (bed, "table", "1,2");
  assert_next_frame_starts (bed, "abcdefgh", 19);
  assert_message (bed->element, GST_MESSAGE_WARNING, "*expected 256 entries*last good settings*");
}

static void
setting_location_reads_the_file_again (void)
{
  g_autofree char *path = NULL;
  g_autoptr (Bed) bed = bed_new ("cudalut", GRAY_4X2, NULL);

  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  for (int fifths = 0; fifths <= 5; fifths++) {
    g_autofree char *cube = g_strdup_printf (
        "LUT_1D_SIZE 2\n%de-1 %de-1 %de-1\n1 1 1", 2 * fifths, 2 * fifths, 2 * fifths);

    g_assert_true (g_file_set_contents (path, cube, -1, NULL));
    bed_set (bed, "location", path);
    assert_next_frame_starts (bed, (char[8]){ 0 }, 51 * fifths);
  }
  g_unlink (path);
  bed_set (bed, "interpolation", "trilinear");
  assert_next_frame_starts (bed, (char[8]){ 0 }, 255);
}

static void
key_colour_reads_back (void)
{
  g_autoptr (GstElement) element = gst_element_factory_make ("cudachromakey", NULL);
  g_autofree char *color = NULL;

  g_object_get (element, "color", &color, NULL);
  g_assert_cmpstr (color, ==, "#00ff00");
}

void
add_color_tests (void)
{
  add_on_both ("color/output-caps", output_caps);
  add_on_both ("color/source-sends-bayer-only-if-told-to", source_sends_bayer_only_if_told_to);
  add_on_both ("color/pattern-changes-while-playing", pattern_changes_while_playing);
  add_on_both ("color/table-changes-while-playing", table_changes_while_playing);
  add_on_both (
      "color/setting-location-reads-the-file-again", setting_location_reads_the_file_again);
  g_test_add_func ("/color/key-colour-reads-back", key_colour_reads_back);
}
