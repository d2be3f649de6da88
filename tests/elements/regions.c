/* Regions as both kinds of meta, among our elements and GStreamer's. */
#include "plugin/regions.h"
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <math.h>

#ifdef CUV_HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

enum { SIZE = 64 * 48 };

#define GRAY "video/x-raw,format=GRAY8,width=64,height=48,framerate=25/1"
#define ROI_META GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE

static void
add (GstBuffer *buffer, const CuvRegion *regions, guint count)
{
  g_autoptr (GArray) array = g_array_new (FALSE, FALSE, sizeof (CuvRegion));

  cuv_regions_write (buffer, g_array_append_vals (array, regions, count));
}

static GArray *
regions_of (GstBuffer *buffer)
{
  GArray *regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));

  cuv_regions_read (buffer, regions);
  return regions;
}

static void
assert_regions (GstBuffer *buffer, const char *expected)
{
  g_autoptr (GArray) regions = regions_of (buffer);
  g_autoptr (GString) text = g_string_new ("");

  for (guint i = 0; i < regions->len; i++) {
    const CuvRegion *region = &g_array_index (regions, CuvRegion, i);

    g_string_append_printf (text, "%s%s %g,%g,%g,%g", i ? "; " : "",
        region->label ? g_quark_to_string (region->label) : "-", region->box.x, region->box.y,
        region->box.width, region->box.height);
    if (!isnan (region->score))
      g_string_append_printf (text, " %g", region->score);
    if (region->has_id)
      g_string_append_printf (text, " #%" G_GUINT64_FORMAT, region->id);
  }
  g_assert_cmpstr (text->str, ==, expected);
}

static GstBuffer *
marked_frame (void)
{
  const CuvRegion regions[] = {
    { { 8, 4, 12, 6 }, g_quark_from_string ("face"), 0.75F, TRUE, 0 },
    { { 8, 4, 12, 6 }, g_quark_from_string ("face"), 0.5F, TRUE, G_MAXUINT64 },
    { { -3.5, 20.25, 13, 9.5 }, 0, NAN },
  };
  GstBuffer *buffer = buffer_filled (SIZE, 0);

  GST_BUFFER_PTS (buffer) = 0;
  add (buffer, regions, G_N_ELEMENTS (regions));
  return buffer;
}

static void
what_is_written_is_read_once (void)
{
  g_autoptr (GstBuffer) buffer = marked_frame (), copy = gst_buffer_copy (buffer);

  assert_regions (
      copy, "face 8,4,12,6 0.75 #0; face 8,4,12,6 0.5 #18446744073709551615; - -3.5,20.25,13,9.5");
  g_assert_cmpuint (gst_buffer_get_n_meta (copy, ROI_META), ==, 3);
}

static void
a_meta_is_rounded_outwards_and_may_be_moved (void)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  add (buffer, &(CuvRegion){ { -3.5, 20.25, 13, 9.5 }, 0, NAN }, 1);
  GstVideoRegionOfInterestMeta *roi = gst_buffer_get_video_region_of_interest_meta_id (buffer, 0);
  g_assert_true (roi->x == 0 && roi->y == 20 && roi->w == 10 && roi->h == 10);

  roi->x = 7;
  g_autoptr (GArray) regions = regions_of (buffer);
  g_assert_cmpfloat (g_array_index (regions, CuvRegion, 0).box.x, ==, 7);
  g_assert_cmpfloat (g_array_index (regions, CuvRegion, 0).box.y, ==, 20);
}

static void
geometry_keeps_label_score_and_track (void)
{
  g_autoptr (Bed) bed =
      bed_new ("cudaflip video-direction=horiz ! cudaresize width=128", GRAY, NULL);
  GstBuffer *in = marked_frame ();
  GstVideoRegionOfInterestMeta *roi =
      gst_buffer_add_video_region_of_interest_meta (in, "car", 0, 0, 4, 4);

  roi->id = 9;
  gst_video_region_of_interest_meta_add_param (
      roi, gst_structure_from_string ("detection,confidence=0.1,label_id=3", NULL));
  gst_video_region_of_interest_meta_add_param (
      roi, gst_structure_from_string ("object_id,id=12", NULL));

  g_autoptr (GstBuffer) out = bed_process (bed, in);
  assert_regions (out,
      "face 88,8,24,12 0.75 #0; face 88,8,24,12 0.5 #18446744073709551615; - 108,40,20,20; "
      "car 120,0,8,8 0.1 #12");

  g_autoptr (GstStructure) same =
      gst_structure_from_string ("detection,confidence=0.1,label_id=3", NULL);
  roi = gst_buffer_get_video_region_of_interest_meta_id (out, 9);
  g_assert_true (gst_structure_is_equal (
      gst_video_region_of_interest_meta_get_param (roi, "detection"), same));
}

static GQuark
label_for (int number)
{
  g_autofree char *text = g_strdup_printf ("%d", number % 8);

  return g_quark_from_string (text);
}

static void
videoscale_leaves_pairs_together (void)
{
  g_autoptr (Bed) bed = bed_new ("videoscale", GRAY, "video/x-raw,width=37,height=29");
  GstBuffer *in = marked_frame ();

  for (int x = 0; x < 64; x++)
    add (in, &(CuvRegion){ { x, 47 - x % 48, 64 - x + x % 5, 1 + x }, label_for (x), NAN }, 1);
  g_autoptr (GstBuffer) out = bed_process (bed, in);
  g_autoptr (GArray) regions = regions_of (out);
  g_assert_cmpuint (regions->len, ==, 3 + 64);
  g_assert_cmpfloat (g_array_index (regions, CuvRegion, 2).box.width, <, 7);
}

/* A frame with padded rows is copied, as the harness reads no video meta. */
static void
reshape_keeps_regions_if_no_pixel_moves (void)
{
  for (int stride = 64; stride <= 80; stride += 16) {
    for (int rows = 24; rows <= 48; rows += 24) {
      g_autofree char *line = g_strdup_printf ("cudareshape rows=%d", rows);
      g_autoptr (Bed) bed = bed_new (line, GRAY, NULL);
      GstBuffer *in = buffer_filled ((gsize) stride * 48, 0);

      gst_buffer_add_video_meta_full (in, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, 64, 48,
          1, (gsize[GST_VIDEO_MAX_PLANES]){ 0 }, (int[GST_VIDEO_MAX_PLANES]){ stride });
      gst_buffer_add_video_region_of_interest_meta (in, "car", 1, 2, 3, 4);

      g_autoptr (GstBuffer) out = bed_process (bed, in);
      assert_regions (out, rows == 48 ? "car 1,2,3,4" : "");
    }
  }
}

/* With a matrix for all of these, one buffer would take 10 GB. */
static void
many_regions_keep_their_order (void)
{
  enum { COUNT = 50000, SINGLY = 100 };
  g_autofree CuvRegion *many = g_new (CuvRegion, COUNT);
  g_autoptr (Bed) bed = bed_new ("cudaflip video-direction=180", GRAY, NULL);
  GstBuffer *in = buffer_filled (SIZE, 0);

  for (int i = 0; i < COUNT; i++)
    many[i] = (CuvRegion){ { i % 7, 0, 1, 1 }, 0, (float) i, TRUE, i };
  for (int i = 0; i < SINGLY; i++)
    add (in, &many[i], 1);
  add (in, many + SINGLY, COUNT - SINGLY);

  g_autoptr (GstBuffer) out = bed_process (bed, in);
  g_autoptr (GArray) regions = regions_of (out);
  g_assert_cmpuint (regions->len, ==, COUNT);
  for (guint i = 0; i < COUNT; i++) {
    const CuvRegion *region = &g_array_index (regions, CuvRegion, i);

    g_assert_true (region->id == i && region->score == (float) i && region->box.x == 63 - i % 7);
  }
#ifdef CUV_HAVE_ANALYTICS
  g_assert_cmpuint (
      gst_analytics_relation_get_length (gst_buffer_get_analytics_relation_meta (out)), ==, 4096);
#endif
}

#ifdef CUV_HAVE_ANALYTICS

static gboolean
drop_roi_meta (GstBuffer *buffer, GstMeta **meta, gpointer unused)
{
  if ((*meta)->info->api == ROI_META)
    *meta = NULL;
  return TRUE;
}

static void
detections_alone_say_it_all (void)
{
  g_autoptr (Bed) bed = bed_new ("cudaflip video-direction=vert", GRAY, NULL);
  GstBuffer *in = marked_frame ();

  gst_buffer_foreach_meta (in, drop_roi_meta, NULL);
  assert_regions (
      in, "face 8,4,12,6 0.75 #0; face 8,4,12,6 0.5 #18446744073709551615; - 0,20,10,10");

  g_autoptr (GstBuffer) out = bed_process (bed, in);
  g_assert_cmpuint (gst_buffer_get_n_meta (out, ROI_META), ==, 3);
  gst_buffer_foreach_meta (out, drop_roi_meta, NULL);
  assert_regions (
      out, "face 8,38,12,6 0.75 #0; face 8,38,12,6 0.5 #18446744073709551615; - 0,18,10,10");
}

static void
adding_keeps_other_analytics (void)
{
  enum { COUNT = 100 };
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  g_autofree CuvRegion *many = g_new0 (CuvRegion, COUNT);
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta (buffer);
  const GQuark breed = g_quark_from_string ("collie");
  GstAnalyticsMtd dog, kind;

  gst_analytics_relation_meta_add_od_mtd (meta, g_quark_from_string ("dog"), 1, 2, 3, 4, 1, &dog);
  gst_analytics_relation_meta_add_one_cls_mtd (meta, 0.5F, breed, &kind);
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, dog.id, kind.id);
  add (buffer, many, COUNT);

  meta = gst_buffer_get_analytics_relation_meta (buffer);
  g_assert_cmpuint (gst_analytics_relation_get_length (meta), ==, 2 + COUNT);
  g_assert_true (gst_analytics_relation_meta_get_direct_related (meta, dog.id,
      GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_cls_mtd_get_mtd_type (), NULL, &kind));
  g_assert_cmpuint (gst_analytics_cls_mtd_get_quark (&kind, 0), ==, breed);
}

static void
a_box_within_another_is_no_pair (void)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta (buffer);
  GstAnalyticsMtd dog;

  gst_analytics_relation_meta_add_od_mtd (meta, g_quark_from_string ("dog"), 1, 1, 9, 9, 1, &dog);
  gst_buffer_add_video_region_of_interest_meta (buffer, "dog", 2, 2, 4, 4);
  gst_buffer_add_video_region_of_interest_meta (buffer, "pet", 1, 1, 9, 9);
  assert_regions (buffer, "dog 2,2,4,4; pet 1,1,9,9; dog 1,1,9,9 1");
}

static void
ioutracker_tracks_ours (void)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find ("ioutracker");

  if (!factory) {
    g_test_skip ("ioutracker came with GStreamer 1.28");
    return;
  }

  g_autoptr (Bed) bed = bed_new ("ioutracker ! cudaflip video-direction=vert", GRAY, NULL);
  const CuvRegion cat = { { 2, 2, 20, 20 }, g_quark_from_string ("cat"), 0.5F },
                  dog = { { 30.5, 2, 20, 20 }, g_quark_from_string ("dog"), NAN };
  const CuvRegion frames[][2] = { { cat, dog }, { dog, cat } };
  const char *const expected[] = { "cat 2,26,20,20 0.5 #0; dog 30,26,21,20 #1",
    "dog 30,26,21,20 #1; cat 2,26,20,20 0.5 #0" };

  for (gsize i = 0; i < G_N_ELEMENTS (frames); i++) {
    GstBuffer *in = buffer_filled (SIZE, 0);

    GST_BUFFER_PTS (in) = i * GST_SECOND;
    add (in, frames[i], 2);
    g_autoptr (GstBuffer) out = bed_process (bed, in);
    assert_regions (out, expected[i]);
  }
}

#endif

void
add_region_tests (void)
{
  g_test_add_func ("/regions/read-once", what_is_written_is_read_once);
  g_test_add_func ("/regions/rounded-outwards", a_meta_is_rounded_outwards_and_may_be_moved);
  g_test_add_func ("/regions/videoscale", videoscale_leaves_pairs_together);
  add_on_both ("regions/geometry", geometry_keeps_label_score_and_track);
  add_on_both ("regions/reshape", reshape_keeps_regions_if_no_pixel_moves);
  add_on_both ("regions/many", many_regions_keep_their_order);
#ifdef CUV_HAVE_ANALYTICS
  g_test_add_func ("/regions/other-analytics", adding_keeps_other_analytics);
  g_test_add_func ("/regions/no-pair", a_box_within_another_is_no_pair);
  add_on_both ("regions/detections-alone", detections_alone_say_it_all);
  add_on_both ("regions/ioutracker", ioutracker_tracks_ours);
#endif
}
