/* cudadraw's text, tags and buffers. Its outlines and colours are tested in tests/oracles. */
#include "elements/detect/fonts.h"
#include "elements/detect/lettering.h"
#include "elements/run/operation.h"
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <math.h>

#define NV12 "video/x-raw,format=NV12,width=160,height=96,framerate=25/1"
#define WHITE_ON_BLACK "color=#000000 font='Sans 24px'"

enum { NV12_BYTES = 160 * 96 * 3 / 2, WIDTH = 960, HEIGHT = 160, BACKGROUND = 100 };

extern const CuvElement cuv_draw_element;

/* The operation, and a GRAY8 frame that it draws on in place. */
typedef struct {
  CuvExecutor *executor;
  CuvOperation *operation;
  CuvFormats formats;
  guint8 *pixels;
  int width, height;
} Easel;

static Easel *
easel_new (const char *settings, int width, int height, guint8 background)
{
  const gboolean on_gpu = backend_is_cuda ();
  Easel *easel = g_new (Easel, 1);

  *easel = (Easel){ on_gpu ? cuv_executor_new_gpu (NULL) : cuv_executor_new_cpu (),
    cuv_operation_new (&cuv_draw_element, cuv_settings_parse (&cuv_draw_element, settings, NULL)),
    { cuv_format_as_video (
        &(CuvFormat){ .width = width, .height = height }, GST_VIDEO_FORMAT_GRAY8) },
    .width = width, .height = height };
  g_assert_true (cuv_operation_plan (easel->operation, &easel->formats, NULL));
  if (on_gpu)
    g_assert_cmpint (cudaHostAlloc ((void **) &easel->pixels, width * height, 0), ==, cudaSuccess);
  else
    easel->pixels = g_malloc (width * height);
  memset (easel->pixels, background, width * height);
  return easel;
}

static void
easel_free (Easel *easel)
{
  if (easel->executor->on_gpu)
    g_assert_cmpint (cudaFreeHost (easel->pixels), ==, cudaSuccess);
  else
    g_free (easel->pixels);
  cuv_operation_free (easel->operation, easel->executor);
  cuv_executor_free (easel->executor);
  g_free (easel);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Easel, easel_free)

static void
easel_draw (Easel *easel, const CuvRegion *regions, int count)
{
  const CuvFormat *format = &easel->formats.in;
  const CuvLayout layout = cuv_format_default_layout (format);
  const CuvView view = { cuv_format_image (format, &layout, easel->pixels), format,
    easel->pixels + layout.size };
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (CuvRegion));

  g_array_append_vals (list, regions, count);
  g_assert_true (cuv_operation_run (easel->operation, easel->executor,
      &(CuvCall){ &easel->formats, &view, &view, .regions = list }, NULL));
  g_assert_true (cuv_executor_wait (easel->executor));
}

static void
assert_same_pictures (const Easel *one, const Easel *other)
{
  g_assert_cmpmem (
      one->pixels, one->width * one->height, other->pixels, other->width * other->height);
}

/* Around the pixels of the first @rows rows that are not @background. */
static CuvRect
bounds_of (const guint8 *pixels, int rows, guint8 background)
{
  int left = WIDTH, top = rows, right = 0, bottom = 0;

  for (int y = 0; y < rows; y++) {
    for (int x = 0; x < WIDTH; x++) {
      if (pixels[y * WIDTH + x] != background) {
        left = MIN (left, x);
        top = MIN (top, y);
        right = MAX (right, x + 1);
        bottom = y + 1;
      }
    }
  }
  return right > 0 ? (CuvRect){ left, top, right - left, bottom - top } : (CuvRect){ 0 };
}

static CuvRegion
labelled (CuvBox box, const char *label)
{
  return (CuvRegion){ box, g_quark_from_string (label), NAN };
}

/* @text as Pango draws it in one piece. */
static guint8 *
draw_whole (const char *text)
{
  guint8 *pixels = g_malloc0 (WIDTH * HEIGHT);
  cairo_surface_t *surface =
      cairo_image_surface_create_for_data (pixels, CAIRO_FORMAT_A8, WIDTH, HEIGHT, WIDTH);
  cairo_t *cairo = cairo_create (surface);
  PangoContext *context = cuv_fonts_enter ();
  PangoLayout *layout = pango_layout_new (context);
  PangoFontDescription *font = pango_font_description_from_string ("Sans 24px");

  pango_layout_set_font_description (layout, font);
  pango_layout_set_text (layout, text, -1);
  cairo_move_to (cairo, 40, 80);
  pango_cairo_show_layout_line (cairo, pango_layout_get_line_readonly (layout, 0));
  pango_font_description_free (font);
  g_object_unref (layout);
  cairo_destroy (cairo);
  cairo_surface_destroy (surface);
  cuv_fonts_leave (context);
  return pixels;
}

/* Where glyphs overlap, cairo may lay one over the other, whereas we add them. */
static void
assert_reads (CuvRegion region, const char *text)
{
  enum { OVERLAP = 64 };
  g_autoptr (Easel) easel = easel_new (WHITE_ON_BLACK, WIDTH, HEIGHT, 0);
  g_autofree guint8 *expected = draw_whole (text);
  int differing = 0;

  note_case ("the text \"%s\"", text);
  region.box = (CuvBox){ 33, 100, 20, 20 };
  easel_draw (easel, &region, 1);

  const CuvRect ours = bounds_of (easel->pixels, HEIGHT, 0),
                theirs = bounds_of (expected, HEIGHT, 0);
  g_assert_cmpint (ours.width, >, 0);
  g_assert_cmpint (ours.width, ==, theirs.width);
  g_assert_cmpint (ours.height, ==, theirs.height);
  for (int y = 0; y < ours.height; y++) {
    for (int x = 0; x < ours.width; x++) {
      const int difference = abs (easel->pixels[(ours.y + y) * WIDTH + ours.x + x] -
          expected[(theirs.y + y) * WIDTH + theirs.x + x]);

      g_assert_cmpint (difference, <=, OVERLAP);
      differing += difference > 1;
    }
  }
  g_assert_cmpint (differing, <=, ours.width * ours.height / 50);
}

static void
labels_read_as_pango_draws_them (void)
{
  static const char *const kept[] = { "person", "AVATAR, office", "<b>a &amp; b</b>", "100%s %n",
    "Ελλάδα и Київ", "شخص يمشي", "אדם (man) 3", "A\xcc\x8a q\xcc\xa3" };
  static const char *const mended[][2] = { { "a\xff\xfez", "a\xef\xbf\xbd\xef\xbf\xbdz" },
    { " two\nlines\tand\xe2\x80\xa9more\r", "two lines and more" } };

  for (gsize i = 0; i < G_N_ELEMENTS (kept); i++)
    assert_reads (labelled ((CuvBox){ 0 }, kept[i]), kept[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (mended); i++)
    assert_reads (labelled ((CuvBox){ 0 }, mended[i][0]), mended[i][1]);
}

static void
ids_and_scores_follow_the_label (void)
{
  const GQuark dog = g_quark_from_string ("dog"), blank = g_quark_from_string (" ");

  assert_reads ((CuvRegion){ .label = dog, 0.874F, TRUE, 12 }, "dog #12 0.87");
  assert_reads ((CuvRegion){ .label = dog, 0.996F }, "dog 1.00");
  assert_reads ((CuvRegion){ .label = dog, NAN, TRUE, 0 }, "dog #0");
  assert_reads ((CuvRegion){ .label = blank, 0 }, "0.00");
  assert_reads ((CuvRegion){ .score = 87.5F, TRUE, G_MAXUINT64 }, "#18446744073709551615 87.5");
  assert_reads ((CuvRegion){ .score = -3e38F }, "-3e+38");
  assert_reads ((CuvRegion){ .score = INFINITY }, "inf");
}

/* Around all that is drawn of @region. */
static CuvRect
extent_of (const char *settings, CuvRegion region)
{
  g_autoptr (Easel) easel = easel_new (settings, WIDTH, HEIGHT, BACKGROUND);

  easel_draw (easel, &region, 1);
  return bounds_of (easel->pixels, HEIGHT, BACKGROUND);
}

static void
assert_extent (const char *settings, CuvBox box, const char *label, CuvRect expected)
{
  const CuvRect actual = extent_of (settings, labelled (box, label));

  g_assert_cmpmem (&actual, sizeof actual, &expected, sizeof expected);
}

static void
tags_stay_in_the_frame (void)
{
  const CuvBox dot = { 50, 100, 1, 1 };
  const CuvRect all = extent_of (WHITE_ON_BLACK, labelled (dot, "person"));
  const int width = all.width, height = all.height - 1;

  g_assert_cmpint (height, >, 24);
  g_assert_cmpint (height, <, 36);
  assert_extent (WHITE_ON_BLACK, dot, "person", (CuvRect){ 50, 100 - height, width, height + 1 });
  assert_extent (
      WHITE_ON_BLACK, (CuvBox){ 50, 9, 1, 1 }, "person", (CuvRect){ 50, 9, width, height });
  assert_extent (WHITE_ON_BLACK, (CuvBox){ WIDTH - 1, 100, 50, 1 }, "person",
      (CuvRect){ WIDTH - width, 100 - height, width, height + 1 });
  assert_extent (WHITE_ON_BLACK, (CuvBox){ -1e30, -1e30, INFINITY, 1e31 }, "person",
      (CuvRect){ 0, 0, width, height });
  assert_extent (WHITE_ON_BLACK " labels=false", dot, "person", (CuvRect){ 50, 100, 1, 1 });
  assert_extent (WHITE_ON_BLACK, dot, "", (CuvRect){ 50, 100, 1, 1 });
  assert_extent (WHITE_ON_BLACK, dot, " \n\xe2\x80\x8b", (CuvRect){ 50, 100, 1, 1 });
}

static void
boxes_that_do_not_show_get_no_tag (void)
{
  static const CuvBox boxes[] = { { WIDTH, 50, 9, 9 }, { 50, HEIGHT, 9, 9 }, { -9, 50, 9, 9 },
    { 50, -9, 9, 9 }, { 50, 50, 0, 9 }, { 50, 50, 9, -9 }, { NAN, 50, 9, 9 }, { 50, 50, 9, NAN },
    { -INFINITY, 50, INFINITY, 9 }, { 1e300, 50, 9, 9 } };

  for (gsize i = 0; i < G_N_ELEMENTS (boxes); i++)
    assert_extent ("", boxes[i], "person", (CuvRect){ 0 });
}

static void
long_labels_are_shortened (void)
{
  static const char *const pieces[] = { "word ", "W", "ש", "\xcc\x81", "\xff" };

  for (gsize i = 0; i < G_N_ELEMENTS (pieces); i++) {
    g_autoptr (GString) label = g_string_new ("a");

    while (label->len < 1000000)
      g_string_append (label, pieces[i]);

    CuvRegion region = labelled ((CuvBox){ 10, 100, 1, 1 }, label->str);
    const CuvRect bare = extent_of (WHITE_ON_BLACK, region);
    g_assert_cmpint (bare.width, >, 24);
    g_assert_cmpint (bare.width, <=, 21 * 24);
    g_assert_cmpint (bare.height, <=, 3 * 24);
    region.score = 0.5F;
    g_assert_cmpint (extent_of (WHITE_ON_BLACK, region).width, >, bare.width + 24);
  }
}

static void
no_outline_crosses_a_tag (void)
{
  const CuvRegion regions[] = { labelled ((CuvBox){ 20, 100, 1, 1 }, "person"),
    labelled ((CuvBox){ 30, 90, 9, 9 }, NULL) };
  g_autoptr (Easel) both = easel_new ("font='Sans 24px'", WIDTH, HEIGHT, BACKGROUND),
                    one = easel_new ("font='Sans 24px'", WIDTH, HEIGHT, BACKGROUND);

  easel_draw (both, regions, 2);
  easel_draw (one, regions, 1);
  assert_same_pictures (both, one);
}

/* The boxes lie in the last row, where their outlines meet no tag. */
static void
assert_same_one_by_one (const char *settings, int width, int height, GArray *regions, int per_reset)
{
  g_autoptr (Easel) together = easel_new (settings, width, height, BACKGROUND),
                    apart = easel_new (settings, width, height, BACKGROUND);

  for (guint i = 0; i < regions->len; i++) {
    if (i % per_reset == 0)
      cuv_operation_reset (apart->operation);
    easel_draw (apart, &g_array_index (regions, CuvRegion, i), 1);
  }
  for (int frame = 0; frame < 2; frame++) {
    memset (together->pixels, BACKGROUND, width * height);
    easel_draw (together, (const CuvRegion *) regions->data, (int) regions->len);
    assert_same_pictures (together, apart);
  }
}

static void
thousands_of_regions_keep_their_order (void)
{
  enum { COUNT = 5000, ROWS = 32 };
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));

  for (int i = 0; i < COUNT; i++) {
    g_autofree char *label = g_strdup_printf ("kind %d", i % 50);
    const CuvRegion region = { { CUV_MAX_SIZE - 200 - 3 * i, ROWS - 1, 9, 1 },
      g_quark_from_string (label), (float) i / COUNT, TRUE, i };

    g_array_append_val (regions, region);
  }
  assert_same_one_by_one ("font='Sans 10px'", CUV_MAX_SIZE, ROWS, regions, COUNT);
}

static void
a_full_atlas_starts_again (void)
{
  enum { COUNT = 120, PER_LABEL = 3, ROWS = 400 };
  CuvWarnings warnings = { 0 };
  CuvLettering *lettering = cuv_lettering_new ("Sans Bold 256px", 0, CUV_MAX_SIZE, &warnings);
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));

  for (int i = 0; i < COUNT; i++) {
    g_autoptr (GString) label = g_string_new (NULL);

    for (int k = 0; k < PER_LABEL; k++)
      g_string_append_unichar (label, 0xc0 + PER_LABEL * i + k);

    CuvRegion region = labelled ((CuvBox){ 128 * (COUNT - i), ROWS - 1, 1, 1 }, label->str);
    cuv_lettering_label (lettering, region.label);
    region.score = i % 40 ? NAN : 0.5F;
    g_array_append_val (regions, region);
  }
  g_assert_true (cuv_lettering_is_full (lettering));
  cuv_lettering_forget (lettering);
  g_assert_false (cuv_lettering_is_full (lettering));

  CuvExecutor *executor = cuv_executor_new_cpu ();
  cuv_lettering_free (lettering, executor);
  cuv_executor_free (executor);
  cuv_warnings_clear (&warnings);
  assert_same_one_by_one ("font='Sans Bold 256px'", CUV_MAX_SIZE, ROWS, regions, 10);
}

static GstBuffer *
frame_with_regions (void)
{
  GstBuffer *buffer = buffer_random (NV12_BYTES, 1);

  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 11, 27, 33, 21);
  gst_buffer_add_video_region_of_interest_meta (buffer, "car", 120, 60, 100, 100);
  return buffer;
}

static void
assert_draws_as (Bed *bed, const char *line)
{
  g_autoptr (Bed) other = bed_new (line, NV12, NULL);
  g_autoptr (GstBuffer) actual = bed_process (bed, frame_with_regions ()),
                        expected = bed_process (other, buffer_random (NV12_BYTES, 1));

  assert_buffers_equal (actual, expected);
  g_assert_cmpuint (
      gst_buffer_get_n_meta (actual, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, 2);
}

static void
metas_are_drawn_with_the_settings_of_the_moment (void)
{
  g_autoptr (Bed) bed = bed_new ("cudadraw", NV12, NULL);

  assert_draws_as (bed, "cudadraw roi=\"11,27,33,21;120,60,100,100\" roi-labels=\"face; car\"");
  bed_set (bed, "roi-type", "dog,face");
  assert_draws_as (bed, "cudadraw roi=11,27,33,21 roi-labels=face");
  bed_set (bed, "font", "Bold 20px");
  bed_set (bed, "color", "#ffff00");
  assert_draws_as (
      bed, "cudadraw roi=11,27,33,21 roi-labels=face font=\"Sans Bold 15\" color=#ffff00");
  bed_set (bed, "roi-type", "");
  assert_draws_as (bed, "identity");
  assert_no_message (bed->element);
}

static void
shared_frames_pass_or_are_copied (void)
{
  g_autoptr (Bed) bed = bed_new ("cudadraw roi-type=dog roi=500,0,9,9", NV12, NULL);
  g_autoptr (GstBuffer) in = frame_with_regions (), original = frame_with_regions ();
  g_autoptr (GstBuffer) idle = bed_process (bed, gst_buffer_ref (in));

  g_assert_true (gst_buffer_peek_memory (idle, 0) == gst_buffer_peek_memory (in, 0));
  bed_set (bed, "roi-type", "face");

  g_autoptr (GstBuffer) drawn = bed_process (bed, gst_buffer_ref (in));
  g_autoptr (GBytes) before = buffer_bytes (in), after = buffer_bytes (drawn);
  assert_buffers_equal (in, original);
  g_assert_false (g_bytes_equal (before, after));
}

static GstPadProbeReturn
note_memory (GstPad *pad, GstPadProbeInfo *info, gpointer memories)
{
  g_ptr_array_add (memories, gst_buffer_peek_memory (GST_PAD_PROBE_INFO_BUFFER (info), 0));
  return GST_PAD_PROBE_OK;
}

static void
own_frames_are_drawn_on (void)
{
  enum { FRAMES = 3 };
  g_autoptr (GPtrArray) memories = g_ptr_array_new ();
  g_autoptr (Pipeline) pipeline = pipeline_new (
      "videotestsrc num-buffers=%d ! " NV12
      " ! cudaflip video-direction=180 ! cudadraw name=it roi=9,30,40,40 roi-labels=door ! "
      "cudaflip video-direction=180 ! fakesink",
      FRAMES);

  for (const GList *pad = child (pipeline, "it")->pads; pad; pad = pad->next)
    gst_pad_add_probe (pad->data, GST_PAD_PROBE_TYPE_BUFFER, note_memory, memories, NULL);
  pipeline_run (pipeline);
  g_assert_cmpuint (memories->len, ==, 2 * FRAMES);
  for (int i = 0; i < FRAMES; i++)
    g_assert_true (memories->pdata[2 * i] == memories->pdata[2 * i + 1]);
}

static void
bad_settings_are_refused (void)
{
  static const char *const cases[][2] = {
    { "font=\"Sans 257px\"", "*\"font\": expected a size from 4 to 256 pixels, not of 257*" },
    { "font=\"Sans 0\"", "*\"font\": expected a size from 4 to 256 pixels*" },
    { "roi=1,2,3", "*\"roi\": expected rows of x,y,w,h*" },
    { "roi=1,2,-3,4", "*\"roi\": box 1 has a negative size*" },
  };
  g_autoptr (GError) error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Pipeline) pipeline =
        pipeline_new ("videotestsrc ! cudadraw %s ! fakesink", cases[i][0]);

    pipeline_assert_fails (pipeline, cases[i][1]);
  }
  g_assert_null (cuv_settings_parse (&cuv_draw_element, "font=\xff", &error));
  g_assert_nonnull (strstr (error->message, "expected a font's name in UTF-8"));
}

static void
missing_characters_warn_once (void)
{
  g_autoptr (Bed) bed = bed_new ("cudadraw", NV12, NULL);
  const char *const labels[] = { "a\xf4\x8f\xbf\xbd", "b\xf4\x8f\xbf\xbd" };

  for (int i = 0; i < 2; i++) {
    GstBuffer *in = buffer_random (NV12_BYTES, 1);

    gst_buffer_add_video_region_of_interest_meta (in, labels[i], 11, 27, 33, 21);
    gst_buffer_unref (bed_process (bed, in));
  }
  assert_message (bed->element, GST_MESSAGE_WARNING, "*no font has all*\"a<U+10FFFD>\"*");
  assert_no_message (bed->element);
}

static void
threads_share_the_fonts (void)
{
  enum { STREAMS = 6, FRAMES = 3 };
  g_autoptr (GString) line = g_string_new (NULL);
  GPtrArray *sums[STREAMS];

  for (int i = 0; i < STREAMS; i++)
    g_string_append_printf (line,
        "videotestsrc pattern=blue num-buffers=%d ! " NV12 " ! "
        "cudadraw roi=\"9,30,40,40;70,70,9,9\" roi-labels=\"Київ;אדם\" font=%dpx ! "
        "video/x-raw ! fakesink name=sink%d ",
        FRAMES, 14 + i / 2, i);

  g_autoptr (Pipeline) pipeline = pipeline_new ("%s", line->str);
  for (int i = 0; i < STREAMS; i++) {
    g_autofree char *name = g_strdup_printf ("sink%d", i);

    sums[i] = collect_checksums (pipeline, name);
  }
  pipeline_run (pipeline);
  for (int i = 0; i < STREAMS; i++) {
    g_assert_cmpuint (sums[i]->len, ==, FRAMES);
    g_assert_cmpstr (sums[i]->pdata[0], ==, sums[i ^ 1]->pdata[FRAMES - 1]);
    g_assert_cmpstr (sums[i]->pdata[0], !=, sums[(i + 2) % STREAMS]->pdata[0]);
  }
  for (int i = 0; i < STREAMS; i++)
    g_ptr_array_unref (sums[i]);
}

void
add_draw_tests (void)
{
  add_on_both ("draw/labels-read-as-pango-draws-them", labels_read_as_pango_draws_them);
  add_on_both ("draw/ids-and-scores-follow-the-label", ids_and_scores_follow_the_label);
  add_on_both ("draw/tags-stay-in-the-frame", tags_stay_in_the_frame);
  add_on_both ("draw/boxes-that-do-not-show-get-no-tag", boxes_that_do_not_show_get_no_tag);
  add_on_both ("draw/long-labels-are-shortened", long_labels_are_shortened);
  add_on_both ("draw/no-outline-crosses-a-tag", no_outline_crosses_a_tag);
  add_on_both ("draw/thousands-of-regions-keep-their-order", thousands_of_regions_keep_their_order);
  add_on_both ("draw/a-full-atlas-starts-again", a_full_atlas_starts_again);
  add_on_both ("draw/metas-and-settings", metas_are_drawn_with_the_settings_of_the_moment);
  add_on_both ("draw/shared-frames-pass-or-are-copied", shared_frames_pass_or_are_copied);
  add_on_both ("draw/own-frames-are-drawn-on", own_frames_are_drawn_on);
  add_on_both ("draw/bad-settings-are-refused", bad_settings_are_refused);
  add_on_both ("draw/missing-characters-warn-once", missing_characters_warn_once);
  add_on_both ("draw/threads-share-the-fonts", threads_share_the_fonts);
}
