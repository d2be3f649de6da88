/* The caps, tags and region metas of cudaresize, cudaflip and cudaremap. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <glib/gstdio.h>

#define GRAY "video/x-raw,format=GRAY8,framerate=25/1,"
#define PAR ",pixel-aspect-ratio="
#define WIDE GRAY "width=64,height=32"
#define ANAMORPHIC WIDE PAR "3/2"

enum { FRAME_BYTES = 64 * 32 };

static void
assert_output (Bed *bed, int width, int height, int aspect_n, int aspect_d)
{
  gst_buffer_unref (bed_process (bed, buffer_filled (FRAME_BYTES, 0)));

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (bed->sinkpad);
  GstVideoInfo info;
  g_assert_true (gst_video_info_from_caps (&info, caps));
  g_autofree char *actual =
      g_strdup_printf ("%dx%d, %d/%d", info.width, info.height, info.par_n, info.par_d);
  g_autofree char *expected = g_strdup_printf ("%dx%d, %d/%d", width, height, aspect_n, aspect_d);
  g_assert_cmpstr (actual, ==, expected);
}

static void
size_and_pixel_aspect_ratio (void)
{
  static const struct {
    const char *line, *in, *out;
    int width, height, aspect_n, aspect_d;
  } cases[] = {
    { "cudaresize", ANAMORPHIC, NULL, 64, 32, 3, 2 },
    { "cudaresize width=32", WIDE, NULL, 32, 16, 1, 1 },
    { "cudaresize height=8", ANAMORPHIC, NULL, 16, 8, 3, 2 },
    { "cudaresize width=1", WIDE, NULL, 1, 1, 2, 1 },
    { "cudaresize width=40 height=40", WIDE, NULL, 40, 40, 2, 1 },
    { "cudaresize width=40 height=40", WIDE, "video/x-raw" PAR "1/1", 40, 40, 1, 1 },
    { "cudaresize crop=0,0,10,30 width=20", WIDE, NULL, 20, 60, 1, 1 },
    { "cudaresize width=30", ANAMORPHIC, "video/x-raw" PAR "1/1", 30, 10, 1, 1 },
    { "cudaresize", WIDE, "video/x-raw,width=20,height=30", 20, 30, 3, 1 },
    { "cudaresize", WIDE, "video/x-raw,height=10", 20, 10, 1, 1 },
    { "cudaresize", WIDE, "video/x-raw,width=[1,48],height=[1,12]", 48, 12, 1, 2 },
    { "cudaresize", WIDE, "video/x-raw,width=[100,200]", 100, 50, 1, 1 },
    { "cudaresize", ANAMORPHIC, "video/x-raw" PAR "1/1", 96, 32, 1, 1 },
    { "cudaresize add-borders=true", ANAMORPHIC, NULL, 96, 32, 1, 1 },
    { "cudaresize add-borders=true", ANAMORPHIC, "video/x-raw,width=50,height=50", 50, 50, 1, 1 },
    { "cudaresize ! cudagaussian", WIDE, "video/x-raw,width=16", 16, 8, 1, 1 },
    { "cudaflip video-direction=90l", ANAMORPHIC, "video/x-raw,width=32" PAR "2/3", 32, 64, 2, 3 },
    { "cudaflip video-direction=180", ANAMORPHIC, NULL, 64, 32, 3, 2 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Bed) bed = bed_new (cases[i].line, cases[i].in, cases[i].out);

    assert_output (bed, cases[i].width, cases[i].height, cases[i].aspect_n, cases[i].aspect_d);
  }
}

static void
size_changes_while_playing (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaresize", WIDE, "video/x-raw,width=16");

  assert_output (bed, 16, 8, 1, 1);
  gst_harness_set_sink_caps_str (bed, "video/x-raw,width=[40,50]");
  assert_output (bed, 50, 25, 1, 1);
  bed_set (bed, "crop", "0,0,42,21");
  assert_output (bed, 42, 21, 1, 1);
  bed_set (bed, "height", "22");
  assert_output (bed, 44, 22, 1, 1);
  bed_set (bed, "crop", "0,0,99,99");
  assert_output (bed, 44, 22, 1, 1);
  assert_message (bed->element, GST_MESSAGE_WARNING, "*\"crop\": expected a box within*");
}

static void
borders_suit_wide_pixels (void)
{
  g_autoptr (Bed) bed =
      bed_new ("cudaresize width=32 height=16", WIDE PAR "1/1", "video/x-raw" PAR "2/1");

  assert_output (bed, 32, 16, 2, 1);
  bed_set (bed, "add-borders", "true");
  assert_output (bed, 32, 16, 2, 1);
}

static void
source_is_asked_for_the_turned_size (void)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new ("videotestsrc num-buffers=1 ! cudaflip video-direction=90r ! "
                    "video/x-raw,width=30,height=50 ! fakesink");

  pipeline_run (pipeline);
}

static void
push_orientation (Bed *bed, const char *orientation)
{
  g_assert_true (gst_harness_push_event (
      bed, gst_event_new_tag (gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, orientation, NULL))));
}

static void
assert_orientation (Bed *bed, const char *expected)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (bed->sinkpad, GST_EVENT_TAG, 0);
  g_autofree char *orientation = NULL;
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  g_assert_true (gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation));
  g_assert_cmpstr (orientation, ==, expected);
}

static void
auto_follows_the_tag (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaflip video-direction=auto", WIDE, NULL),
                  fixed = bed_new ("cudaflip video-direction=auto", WIDE, "video/x-raw,width=32");

  g_assert_true (GST_IS_VIDEO_DIRECTION (child (bed->element, "it")));
  assert_output (bed, 64, 32, 1, 1);
  push_orientation (bed, "rotate-90");
  assert_output (bed, 32, 64, 1, 1);
  assert_orientation (bed, "rotate-0");
  bed_set (bed, "video-direction", "vert");
  push_orientation (bed, "rotate-270");
  assert_output (bed, 64, 32, 1, 1);
  assert_orientation (bed, "rotate-270");
  bed_set (bed, "video-direction", "auto");
  assert_output (bed, 32, 64, 1, 1);

  push_orientation (fixed, "rotate-90");
  assert_output (fixed, 32, 64, 1, 1);
}

static void
tag_lasts_as_long_as_its_stream (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaflip video-direction=auto", WIDE, NULL);

  gst_harness_push_event (bed, gst_event_new_stream_start ("first"));
  push_orientation (bed, "rotate-90");
  assert_output (bed, 32, 64, 1, 1);
  gst_harness_push_event (bed, gst_event_new_stream_start ("first"));
  assert_output (bed, 32, 64, 1, 1);
  gst_harness_push_event (bed, gst_event_new_stream_start ("second"));
  assert_output (bed, 64, 32, 1, 1);
}

/* A white box with a region meta on it. */
static GstBuffer *
marked_frame (void)
{
  const CuvRect box = { 8, 4, 12, 6 };
  GstBuffer *buffer = buffer_filled (FRAME_BYTES, 0);

  for (gsize y = box.y; y < (gsize) box.y + box.height; y++)
    gst_buffer_memset (buffer, y * 64 + box.x, 255, box.width);
  gst_buffer_add_video_region_of_interest_meta (
      buffer, "face", box.x, box.y, box.width, box.height);
  return buffer;
}

static void
assert_region_bounds_the_white (Bed *bed)
{
  g_autoptr (GstBuffer) out = bed_process (bed, marked_frame ());
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (bed->sinkpad);
  g_autoptr (GBytes) bytes = buffer_bytes (out);
  const guint8 *pixels = g_bytes_get_data (bytes, NULL);
  const GstVideoRegionOfInterestMeta *roi =
      gst_buffer_get_video_region_of_interest_meta_id (out, 0);
  int left = G_MAXINT, top = G_MAXINT, right = 0, bottom = 0;
  GstVideoInfo info;

  g_assert_true (gst_video_info_from_caps (&info, caps));
  for (int y = 0; y < info.height; y++) {
    for (int x = 0; x < info.width; x++) {
      if (!pixels[y * info.stride[0] + x])
        continue;
      left = MIN (left, x);
      top = MIN (top, y);
      right = MAX (right, x + 1);
      bottom = y + 1;
    }
  }
  g_assert_cmpuint (
      gst_buffer_get_n_meta (out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, right > 0);
  if (!roi)
    return;
  g_assert_cmpint (roi->x, ==, left);
  g_assert_cmpint (roi->y, ==, top);
  g_assert_cmpint (roi->w, ==, right - left);
  g_assert_cmpint (roi->h, ==, bottom - top);
}

static void
regions_follow_flips_and_resizes (void)
{
  static const char *const directions[] = { "identity", "90r", "180", "90l", "horiz", "vert",
    "ul-lr", "ur-ll" };
  static const char *const resizes[] = { "cudaresize", "cudaresize width=32",
    "cudaresize width=50 height=77 method=area", "cudaresize crop=10,2,20,6 width=40 method=area",
    "cudaresize crop=30,0,8,8", "cudaresize width=32 height=32 add-borders=true" };
  g_autoptr (Bed) flip = bed_new ("cudaflip", WIDE, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (directions); i++) {
    bed_set (flip, "video-direction", directions[i]);
    assert_region_bounds_the_white (flip);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (resizes); i++) {
    g_autoptr (Bed) resize = bed_new (resizes[i], WIDE, NULL);

    assert_region_bounds_the_white (resize);
  }
}

static void
regions_follow_a_lens (void)
{
  g_autofree char *camera = media_path ("left_intrinsics.yml");
  g_autofree char *line =
      g_strdup_printf ("cudaremap method=nearest calibration-location=\"%s\"", camera);
  g_autoptr (Bed) bed = bed_new (line, WIDE, NULL);

  assert_region_bounds_the_white (bed);
  bed_set (bed, "zoom", "0.6");
  assert_region_bounds_the_white (bed);
  bed_set (bed, "zoom", "9");
  assert_region_bounds_the_white (bed);
}

/* A map of one row, all of which shows the pixel at (@x, 5). */
static GBytes *
constant_map (int width, float x)
{
  float *entries = g_new (float, 2 * (gsize) width);

  for (int i = 0; i < 2 * width; i++)
    entries[i] = i % 2 ? 5 : x;
  return g_bytes_new_take (entries, 2 * sizeof (float) * width);
}

static void
assert_row (Bed *bed, int width, guint8 value)
{
  g_autoptr (GstBuffer) out = bed_process (bed, marked_frame ());

  g_assert_cmpuint (gst_buffer_get_size (out), ==, width);
  assert_buffer_is (out, 0, width, value);
  g_assert_cmpuint (
      gst_buffer_get_n_meta (out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, value > 0);
}

static void
push_map (GstHarness *pad, int width, float x)
{
  g_autofree char *caps = g_strdup_printf (
      "video/x-mat,depth=f32,channels=2,layout=interleaved,width=%d,height=1,framerate=0/1", width);
  g_autoptr (GBytes) map = constant_map (width, x);

  gst_harness_set_src_caps_str (pad, caps);
  g_assert_cmpint (gst_harness_push (pad, gst_buffer_new_wrapped_bytes (map)), ==, GST_FLOW_OK);
}

static void
map_pad_sets_the_size (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaremap", WIDE, NULL);
  g_autoptr (GstPad) request = gst_element_request_pad_simple (child (bed->element, "it"), "map");

  gst_element_add_pad (bed->element, gst_ghost_pad_new ("map", request));
  GstHarness *pad = gst_harness_new_with_element (bed->element, "map", NULL);
  push_map (pad, 4, 10);
  assert_row (bed, 4, 255);
  push_map (pad, 8, 0);
  assert_row (bed, 8, 0);
  gst_harness_teardown (pad);
}

static void
save_map (const char *path, int width, float x)
{
  g_autofree char *header =
      g_strdup_printf ("{'descr': '<f4', 'fortran_order': False, 'shape': (1, %d, 2)}", width);
  g_autoptr (GString) file = g_string_new (NULL);
  g_autoptr (GBytes) map = constant_map (width, x);

  g_string_printf (file, "\x93NUMPY\1%c%c%c%s", 0, (int) strlen (header), 0, header);
  g_string_append_len (file, g_bytes_get_data (map, NULL), (gssize) g_bytes_get_size (map));
  g_assert_true (g_file_set_contents (path, file->str, (gssize) file->len, NULL));
}

static void
map_file_changes_while_playing (void)
{
  g_autofree char *path = NULL;

  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  save_map (path, 4, 10);
  g_autofree char *line = g_strdup_printf ("cudaremap map-location=\"%s\"", path);
  g_autoptr (Bed) bed = bed_new (line, WIDE, NULL);
  assert_row (bed, 4, 255);

  save_map (path, 4, 0);
  assert_row (bed, 4, 255);
  bed_set (bed, "map-location", path);
  assert_row (bed, 4, 0);

  save_map (path, 80, 10);
  bed_set (bed, "map-location", path);
  assert_row (bed, 80, 255);

  g_unlink (path);
  bed_set (bed, "map-location", path);
  assert_row (bed, 80, 255);
  assert_message (bed->element, GST_MESSAGE_WARNING, "*\"map-location\"*last good settings*");
  bed_set (bed, "map-location", "");
  assert_row (bed, 80, 255);
  assert_message (bed->element, GST_MESSAGE_WARNING, "*exactly one of*last good settings*");
}

void
add_geometry_tests (void)
{
  add_on_both ("geometry/size-and-pixel-aspect-ratio", size_and_pixel_aspect_ratio);
  add_on_both ("geometry/size-changes-while-playing", size_changes_while_playing);
  add_on_both ("geometry/borders-suit-wide-pixels", borders_suit_wide_pixels);
  add_on_both ("geometry/source-is-asked-for-the-turned-size", source_is_asked_for_the_turned_size);
  add_on_both ("geometry/auto-follows-the-tag", auto_follows_the_tag);
  add_on_both ("geometry/tag-lasts-as-long-as-its-stream", tag_lasts_as_long_as_its_stream);
  add_on_both ("geometry/regions-follow-flips-and-resizes", regions_follow_flips_and_resizes);
  add_on_both ("geometry/regions-follow-a-lens", regions_follow_a_lens);
  add_on_both ("geometry/map-pad-sets-the-size", map_pad_sets_the_size);
  add_on_both ("geometry/map-file-changes-while-playing", map_file_changes_while_playing);
}
