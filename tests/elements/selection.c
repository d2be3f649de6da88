/* Region metas, as a selection and through a warp. The oracles have masks and `roi`. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#ifdef CUV_HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

enum { WIDTH = 64, HEIGHT = 48, SIZE = WIDTH * HEIGHT * 3 / 2 };

#define NV12 "video/x-raw,format=NV12,width=64,height=48"

/* Adds a region in one of the two ways. */
typedef void (*AddRegion) (GstBuffer *buffer, const char *type, CuvRect box);

static void
add_roi_meta (GstBuffer *buffer, const char *type, CuvRect box)
{
  gst_buffer_add_video_region_of_interest_meta (buffer, type, box.x, box.y, box.width, box.height);
}

static void
add_detection (GstBuffer *buffer, const char *type, CuvRect box)
{
#ifdef CUV_HAVE_ANALYTICS
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsODMtd detection;

  gst_analytics_relation_meta_add_od_mtd (
      meta ? meta : gst_buffer_add_analytics_relation_meta (buffer), g_quark_from_string (type),
      box.x, box.y, box.width, box.height, 1, &detection);
#else
  add_roi_meta (buffer, type, box);
#endif
}

static void
assert_same_result (const char *by_metas, const char *by_property, AddRegion add)
{
  g_autoptr (Bed) actual = bed_new (by_metas, NV12, NULL),
                  expected = bed_new (by_property, NV12, NULL);
  GstBuffer *in = buffer_random (SIZE, 1);

  if (add) {
    add (in, "face", (CuvRect){ 11, 7, 33, 21 });
    add (in, "face", (CuvRect){ 50, 40, 100, 100 });
    add (in, "face", (CuvRect){ 500, 0, 9, 9 });
    add (in, "car", (CuvRect){ -3, 30, 10, 10 });
  }
  g_autoptr (GstBuffer) got = bed_process (actual, in),
                        wanted = bed_process (expected, buffer_random (SIZE, 1));
  assert_buffers_equal (got, wanted);
}

static void
metas_select_by_type (void)
{
  const AddRegion ways[] = { add_roi_meta, add_detection };

  for (gsize i = 0; i < G_N_ELEMENTS (ways); i++) {
    assert_same_result (
        "cudagaussian roi-type=face", "cudagaussian roi=\"11,7,33,21;50,40,14,8\"", ways[i]);
    assert_same_result (
        "cudamorph roi-type=car roi=1,1,5,5", "cudamorph roi=\"0,30,7,10;1,1,5,5\"", ways[i]);
    assert_same_result (
        "cudamorph roi-type=*", "cudamorph roi=\"11,7,33,21;50,40,14,8;0,30,7,10\"", ways[i]);
    assert_same_result ("cudamorph roi-type=\"dog, car,face\"",
        "cudamorph roi=\"11,7,33,21;50,40,14,8;0,30,7,10\"", ways[i]);
    assert_same_result ("cudamorph roi-type=car roi-margin=0.2 roi-shape=ellipse",
        "cudamorph roi=-5,28,14,14 roi-shape=ellipse", ways[i]);
    assert_same_result ("cudagaussian", "identity ! cudagaussian", ways[i]);
  }
  assert_same_result ("cudagaussian roi-type=face", "identity", NULL);
  assert_same_result ("cudagaussian roi=[]", "identity", NULL);
  assert_same_result ("cudagaussian roi=\" \"", "cudagaussian", NULL);
  assert_same_result ("cudamorph roi-type=face mask-invert=true", "cudamorph", NULL);
}

static void
luma_outside_the_regions_is_unchanged (void)
{
  g_autoptr (Bed) bed = bed_new ("cudagaussian sigma=4 roi-type=face", NV12, NULL);
  g_autoptr (GstBuffer) in = buffer_random (SIZE, 1);
  int changed = 0;

  add_roi_meta (in, "face", (CuvRect){ 11, 7, 33, 21 });
  add_roi_meta (in, "face", (CuvRect){ 50, 40, 100, 100 });
  g_autoptr (GstBuffer) out = bed_process (bed, gst_buffer_ref (in));
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    const int x = i % WIDTH, y = i / WIDTH;
    guint8 before;

    gst_buffer_extract (in, i, &before, 1);
    if ((x >= 11 && x < 44 && y >= 7 && y < 28) || (x >= 50 && y >= 40))
      changed += gst_buffer_memcmp (out, i, &before, 1) != 0;
    else
      assert_buffer_is (out, i, 1, before);
  }
  g_assert_cmpint (changed, >, 750);
}

static void
warp_moves_regions (void)
{
  const AddRegion ways[] = { add_roi_meta, add_detection };

  for (gsize i = 0; i < G_N_ELEMENTS (ways); i++) {
    assert_same_result ("cudawarp angle=180 ! cudamorph roi-type=face",
        "cudawarp angle=180 ! cudamorph roi=\"20,20,33,21;0,0,14,8\"", ways[i]);
    assert_same_result ("cudawarp matrix=2,0,-29.5,0,1,0 ! cudamorph roi-type=*",
        "cudawarp matrix=2,0,-29.5,0,1,0 ! cudamorph roi=0,7,58,21", ways[i]);
  }

  g_autoptr (Bed) bed = bed_new ("cudawarp matrix=1,0,3,0,1,0", NV12, NULL);
  GstBuffer *in = buffer_filled (SIZE, 0);
  GstVideoRegionOfInterestMeta *roi =
      gst_buffer_add_video_region_of_interest_meta (in, "face", 1, 2, 3, 4);
  roi->id = 7;
  gst_video_region_of_interest_meta_add_param (roi, gst_structure_new_empty ("note"));
  g_autoptr (GstBuffer) out = bed_process (bed, in);
  roi = gst_buffer_get_video_region_of_interest_meta_id (out, 7);
  g_assert_cmpuint (roi->x, ==, 4);
  g_assert_nonnull (gst_video_region_of_interest_meta_get_param (roi, "note"));
}

static void
scaling_keeps_the_active_format (void)
{
  static const char *const chains[] = { "cudaresize width=32", "cudaresize crop=0,0,8,8",
    "cudaresize width=32 height=32 add-borders=true", "cudaflip video-direction=90r" };

  for (gsize i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (Bed) bed = bed_new (chains[i], NV12, NULL);
    GstBuffer *in = buffer_filled (SIZE, 0);

    gst_buffer_add_video_afd_meta (
        in, 0, GST_VIDEO_AFD_SPEC_DVB_ETSI, GST_VIDEO_AFD_14_9_TOP_ALIGNED);
    g_autoptr (GstBuffer) out = bed_process (bed, in);
    g_assert_cmpint (gst_buffer_get_video_afd_meta (out) != NULL, ==, i == 0);
  }
}

static void
bad_selections_are_errors (void)
{
  static const char *const cases[][2] = {
    { "cudagaussian roi=1,2,3", "*\"roi\": expected rows of x,y,w,h*" },
    { "cudastats roi=1,2,-3,4", "*\"roi\": box 1 has a negative size*" },
    { "cudahistogram range=5,5", "*\"range\": it is empty*" },
    { "cudahistogram range=5", "*\"range\": expected the two*" },
    { "it.sink videotestsrc ! video/x-raw,format=RGB ! it.mask cudamorph name=it "
      "mask-channel=alpha",
        "*\"mask-channel\": expected a mask with alpha*" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Pipeline) pipeline = pipeline_new ("videotestsrc ! %s ! fakesink", cases[i][0]);

    pipeline_assert_fails (pipeline, cases[i][1]);
  }
}

void
add_selection_tests (void)
{
  add_on_both ("selection/metas-select-by-type", metas_select_by_type);
  add_on_both ("selection/luma-outside-is-unchanged", luma_outside_the_regions_is_unchanged);
  add_on_both ("selection/warp-moves-regions", warp_moves_regions);
  add_on_both ("selection/scaling-keeps-the-active-format", scaling_keeps_the_active_format);
  add_on_both ("selection/bad-selections-are-errors", bad_selections_are_errors);
}
