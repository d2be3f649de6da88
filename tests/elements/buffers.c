/* Strides, offsets, crops, metas and times, for every element. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <glib/gstdio.h>

#define GRAY_37X9 "video/x-raw,format=GRAY8,width=37,height=9,framerate=25/1"
#define RGBA_10X9 "video/x-raw,format=RGBA,width=10,height=9,framerate=25/1"

static gboolean
needs_colour (const CuvElement *element)
{
  return g_str_equal (element->name, "cudachromakey");
}

static GstBuffer *
process_once (const char *chain, const char *caps, GstBuffer *buffer)
{
  g_autoptr (Bed) bed = bed_new (chain, caps, NULL);
  g_autoptr (GstBuffer) out = bed_process (bed, buffer);

  return gst_buffer_copy_deep (out);
}

/* The rows of @packed, a frame of one plane, at (@x, @y) of a larger frame of 255. */
static GstBuffer *
embed (GstBuffer *packed, GstVideoFormat format, GstVideoRectangle rect, gsize offset, int stride)
{
  GstVideoInfo info;

  gst_video_info_set_format (&info, format, rect.w, rect.h);
  const gsize pixel = GST_VIDEO_INFO_COMP_PSTRIDE (&info, 0);
  GstBuffer *buffer = buffer_filled (
      offset + (gsize) stride * (rect.y + rect.h - 1) + (rect.x + rect.w) * pixel, 255);
  g_autofree guint8 *row = g_malloc (rect.w * pixel);

  for (int y = 0; y < rect.h; y++) {
    gst_buffer_extract (packed, (gsize) y * info.stride[0], row, rect.w * pixel);
    gst_buffer_fill (
        buffer, offset + (gsize) (rect.y + y) * stride + rect.x * pixel, row, rect.w * pixel);
  }
  gst_buffer_add_video_meta_full (buffer, 0, format, rect.x + rect.w, rect.y + rect.h, 1,
      (gsize[GST_VIDEO_MAX_PLANES]){ offset }, (int[GST_VIDEO_MAX_PLANES]){ stride });
  if (rect.x || rect.y) {
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

    *crop = (GstVideoCropMeta){ crop->meta, rect.x, rect.y, rect.w, rect.h };
  }
  return buffer;
}

static void
check_layout (GstVideoFormat format, GstVideoRectangle rect, gsize offset, int stride)
{
  g_autofree char *caps = g_strdup_printf ("video/x-raw,format=%s,width=%d,height=%d",
      gst_video_format_to_string (format), rect.w, rect.h);
  GstVideoInfo info;

  gst_video_info_set_format (&info, format, rect.w, rect.h);
  g_autoptr (GstBuffer) packed = buffer_random (info.size, stride);
  const gsize row_bytes = (gsize) rect.w * GST_VIDEO_INFO_COMP_PSTRIDE (&info, 0);
  for (int y = 0; y < rect.h; y++)
    gst_buffer_memset (
        packed, (gsize) y * info.stride[0] + row_bytes, 0, info.stride[0] - row_bytes);

  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    const char *line = working_line (*element);

    if (needs_colour (*element) && GST_VIDEO_INFO_IS_GRAY (&info))
      continue;
    note_case ("%s, from %s with seed and stride %d", line, caps, stride);
    g_autoptr (GstBuffer) expected = process_once (line, caps, gst_buffer_ref (packed));
    g_autoptr (GstBuffer) actual =
        process_once (line, caps, embed (packed, format, rect, offset, stride));

    assert_buffers_equal (actual, expected);
    g_assert_null (gst_buffer_get_video_crop_meta (actual));
  }
}

static void
any_stride_and_offset (void)
{
  /* It holds the CUDA context, which takes longer to make than all else here. */
  G_GNUC_UNUSED g_autoptr (Bed) idle = bed_new ("cudagaussian", GRAY_37X9, NULL);

  check_layout (GST_VIDEO_FORMAT_GRAY8, (GstVideoRectangle){ 0, 0, 37, 9 }, 0, 64);
  check_layout (GST_VIDEO_FORMAT_GRAY8, (GstVideoRectangle){ 0, 0, 7, 5 }, 0, 7);
  check_layout (GST_VIDEO_FORMAT_RGB, (GstVideoRectangle){ 0, 0, 33, 7 }, 1, 99);
  check_layout (GST_VIDEO_FORMAT_RGB, (GstVideoRectangle){ 0, 0, 33, 7 }, 3, 101);
  check_layout (GST_VIDEO_FORMAT_GRAY16_LE, (GstVideoRectangle){ 0, 0, 16, 4 }, 1, 33);
}

static void
crop_meta_selects_the_picture (void)
{
  check_layout (GST_VIDEO_FORMAT_GRAY8, (GstVideoRectangle){ 16, 2, 21, 9 }, 0, 64);
  check_layout (GST_VIDEO_FORMAT_RGBA, (GstVideoRectangle){ 3, 5, 20, 10 }, 0, 128);
}

static void
crop_within_the_caps_goes_on (void)
{
  g_autoptr (Bed) blur = bed_new ("cudagaussian", GRAY_37X9, NULL),
                  warp = bed_new ("cudawarp", GRAY_37X9, NULL);
  GstBuffer *in = buffer_filled (360, 7);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (in);

  *crop = (GstVideoCropMeta){ crop->meta, 2, 1, 20, 5 };
  g_autoptr (GstBuffer) out = bed_process (blur, gst_buffer_ref (in));
  g_assert_cmpuint (gst_buffer_get_video_crop_meta (out)->width, ==, 20);
  g_assert_cmpint (gst_harness_push (warp, in), ==, GST_FLOW_ERROR);
  assert_message (warp->element, GST_MESSAGE_ERROR, "cudawarp: *crop meta*");
}

static void
upside_down_rows (void)
{
  GstBuffer *in = gst_buffer_new_memdup ("abcdefgh", 8);

  gst_buffer_add_video_meta_full (in, 0, GST_VIDEO_FORMAT_GRAY8, 4, 2, 1,
      (gsize[GST_VIDEO_MAX_PLANES]){ 4 }, (int[GST_VIDEO_MAX_PLANES]){ -4 });
  g_autoptr (GstBuffer) out =
      process_once ("cudawarp", "video/x-raw,format=GRAY8,width=4,height=2", in);
  g_assert_cmpint (gst_buffer_memcmp (out, 0, "efghabcd", 8), ==, 0);
}

static void
planes_in_separate_memories (void)
{
  const char *caps = "video/x-raw,format=NV12,width=16,height=8";
  GstBuffer *split = gst_buffer_append (buffer_random (128, 1), buffer_random (64, 2));
  g_autoptr (GstBuffer) expected =
      process_once ("cudagaussian", caps, gst_buffer_copy_deep (split));
  g_autoptr (GstBuffer) actual = process_once ("cudagaussian", caps, split);

  assert_buffers_equal (actual, expected);
}

static void
check_refused (const CuvElement *element, GstBuffer *buffer, const char *pattern)
{
  g_autoptr (Bed) bed = bed_new (working_line (element), GRAY_37X9, NULL);

  g_assert_cmpint (gst_harness_push (bed, buffer), ==, GST_FLOW_ERROR);
  assert_message (bed->element, GST_MESSAGE_ERROR, pattern);
  gst_buffer_unref (bed_process (bed, buffer_filled (360, 0)));
}

static GstBuffer *
with_video_meta (GstVideoFormat format, guint height, gsize offset, int stride)
{
  GstBuffer *buffer = buffer_filled (360, 0);
  GstVideoMeta *meta = gst_buffer_add_video_meta (buffer, 0, GST_VIDEO_FORMAT_GRAY8, 37, 9);

  meta->format = format;
  meta->height = height;
  meta->offset[0] = offset;
  meta->stride[0] = stride;
  return buffer;
}

static void
bad_buffers_are_errors (void)
{
  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    if (needs_colour (*element))
      continue;

    GstBuffer *cropped = buffer_filled (360, 0);
    gst_buffer_add_video_crop_meta (cropped)->x = G_MAXUINT;
    check_refused (*element, cropped, "*crop meta*");
    check_refused (*element, gst_buffer_new (), "*has 0 bytes, but 37x9 GRAY8 takes 360*");
    check_refused (*element, buffer_filled (300, 0), "*has 300 bytes*");
    check_refused (*element, with_video_meta (GST_VIDEO_FORMAT_GRAY8, 9, 0, 64), "*video meta*");
    check_refused (*element, with_video_meta (GST_VIDEO_FORMAT_GRAY8, 9, 0, 20), "*video meta*");
    check_refused (
        *element, with_video_meta (GST_VIDEO_FORMAT_GRAY8, 9, G_MAXSIZE - 8, 40), "*video meta*");
    check_refused (*element, with_video_meta (GST_VIDEO_FORMAT_GRAY8, 8, 0, 40), "*video meta*");
    check_refused (*element, with_video_meta (GST_VIDEO_FORMAT_RGB, 9, 0, 40), "*video meta*");
  }
}

static void
times_flags_and_metas_carry_over (void)
{
  g_autoptr (GstCaps) clock = gst_caps_new_empty_simple ("timestamp/x-test");

  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    g_autoptr (Bed) bed =
        bed_new (working_line (*element), needs_colour (*element) ? RGBA_10X9 : GRAY_37X9, NULL);
    GstBuffer *in = buffer_filled (360, 1);

    GST_BUFFER_PTS (in) = 1234;
    GST_BUFFER_DURATION (in) = 56;
    GST_BUFFER_FLAG_SET (in, GST_BUFFER_FLAG_MARKER | GST_VIDEO_BUFFER_FLAG_TFF);
    gst_buffer_add_reference_timestamp_meta (in, clock, 78, 0);
    gst_buffer_add_video_region_of_interest_meta (in, "face", 1, 2, 3, 4);

    g_autoptr (GstBuffer) out = bed_process (bed, in);
    g_assert_cmpuint (GST_BUFFER_PTS (out), ==, 1234);
    g_assert_cmpuint (GST_BUFFER_DURATION (out), ==, 56);
    g_assert_true (
        GST_BUFFER_FLAG_IS_SET (out, GST_BUFFER_FLAG_MARKER | GST_VIDEO_BUFFER_FLAG_TFF));
    g_assert_cmpuint (gst_buffer_get_reference_timestamp_meta (out, clock)->timestamp, ==, 78);
    if (!((*element)->flags & CUV_MOVES_PIXELS))
      g_assert_cmpuint (gst_buffer_get_video_region_of_interest_meta_id (out, 0)->w, ==, 3);
  }
}

static void
boxes_hold_for_luma_but_not_for_smaller_chroma (void)
{
  g_autoptr (Bed) bed = bed_new ("cudachannels", NULL, NULL);

  for (int chroma = 0; chroma < 2; chroma++) {
    GstBuffer *in = buffer_filled (16 * 8 * 3 / 2, 1);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (in);

    *crop = (GstVideoCropMeta){ crop->meta, 10, 4, 6, 4 };
    gst_buffer_add_video_region_of_interest_meta (in, "face", 10, 4, 6, 4);
    bed_set (bed, "order", chroma ? "1" : "0");
    gst_harness_set_src_caps_str (bed, "video/x-raw,format=NV12,width=16,height=8");
    g_autoptr (GstBuffer) out = bed_process (bed, in);
    g_assert_cmpuint (gst_buffer_get_n_meta (out, GST_VIDEO_CROP_META_API_TYPE), ==, !chroma);
    g_assert_cmpuint (
        gst_buffer_get_n_meta (out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, !chroma);
  }
}

static void
odd_nv12_keeps_its_last_chroma (void)
{
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_NV12, 321, 241);
  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    const char *line = working_line (*element);
    g_autofree char *chain =
        g_strconcat (line_takes (line, "NV12") ? "" : "cudacvtcolor format=Y444 ! ", line,
            " ! cudacvtcolor format=NV12", NULL);

    note_case ("%s", chain);
    g_autoptr (Bed) bed = bed_new (chain, "video/x-raw,format=NV12,width=321,height=241", NULL);
    g_autoptr (GstBuffer) result = bed_process (bed, buffer_filled (info.size, 128)),
                          out = gst_buffer_copy_deep (result);
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (bed->sinkpad);
    GstVideoInfo made = info;

    if ((*element)->flags & CUV_MOVES_PIXELS)
      g_assert_true (gst_video_info_from_caps (&made, caps));
    for (int y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT (&made, 1); y++)
      assert_buffer_is (
          out, made.offset[1] + (gsize) y * made.stride[1], GST_ROUND_UP_2 (made.width), 128);
  }
}

static void
file_of_matrices_is_stamped (void)
{
  const char *line =
      "filesrc location=%s blocksize=%d ! "
      "video/x-mat,depth=f32,channels=1,layout=interleaved,width=5,height=2,framerate=4/1 ! "
      "cudagaussian ! appsink name=sink sync=false";
  g_autofree char *path = NULL;
  static const char zeros[3 * 40];

  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  g_assert_true (g_file_set_contents (path, zeros, sizeof zeros, NULL));

  g_autoptr (Pipeline) right = pipeline_new (line, path, 40), wrong = pipeline_new (line, path, 60);
  gst_element_set_state (right, GST_STATE_PLAYING);
  for (guint i = 0; i < 3; i++) {
    g_autoptr (GstSample) sample = NULL;

    g_signal_emit_by_name (child (right, "sink"), "pull-sample", &sample);
    g_assert_cmpint (gst_sample_get_segment (sample)->format, ==, GST_FORMAT_TIME);
    g_assert_cmpuint (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), ==, i * GST_SECOND / 4);
    g_assert_cmpuint (GST_BUFFER_DURATION (gst_sample_get_buffer (sample)), ==, GST_SECOND / 4);
  }
  pipeline_assert_fails (wrong, "*60 bytes*takes 40*blocksize*");
  g_unlink (path);
}

static void
stamps_go_on_at_a_new_rate (void)
{
  g_autoptr (Bed) bed = bed_new ("cudagaussian", GRAY_37X9, NULL);
  g_autoptr (GstCaps) slower = gst_caps_from_string (GRAY_37X9);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_BYTES);
  gst_harness_push_event (bed, gst_event_new_segment (&segment));
  gst_caps_set_simple (slower, "framerate", GST_TYPE_FRACTION, 10, 1, NULL);
  for (int n = 0; n < 4; n++) {
    if (n == 2)
      gst_harness_push_event (bed, gst_event_new_caps (slower));

    g_autoptr (GstBuffer) out = bed_process (bed, buffer_filled (360, 0));
    g_assert_cmpuint (GST_BUFFER_PTS (out) / GST_MSECOND, ==, ((guint[]){ 0, 40, 80, 180 })[n]);
  }
}

void
add_buffer_tests (void)
{
  add_on_both ("buffers/any-stride-and-offset", any_stride_and_offset);
  add_on_both ("buffers/crop-meta-selects-the-picture", crop_meta_selects_the_picture);
  add_on_both ("buffers/crop-within-the-caps-goes-on", crop_within_the_caps_goes_on);
  add_on_both ("buffers/upside-down-rows", upside_down_rows);
  add_on_both ("buffers/planes-in-separate-memories", planes_in_separate_memories);
  add_on_both ("buffers/bad-buffers-are-errors", bad_buffers_are_errors);
  add_on_both ("buffers/times-flags-and-metas-carry-over", times_flags_and_metas_carry_over);
  add_on_both ("buffers/boxes-hold-for-luma-alone", boxes_hold_for_luma_but_not_for_smaller_chroma);
  add_on_both ("buffers/odd-nv12-keeps-its-last-chroma", odd_nv12_keeps_its_last_chroma);
  add_on_both ("buffers/file-of-matrices-is-stamped", file_of_matrices_is_stamped);
  add_on_both ("buffers/stamps-go-on-at-a-new-rate", stamps_go_on_at_a_new_rate);
}
