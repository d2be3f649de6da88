/* Metas, messages and CSV files. */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define GRAY "video/x-raw,format=GRAY8,width=4,height=1"
#define SOURCE \
  "videotestsrc num-buffers=%d pattern=ball ! " \
  "video/x-raw,format=%s,width=%d,height=%d,framerate=10/1"

typedef char TemporaryFile;

static TemporaryFile *
temporary_file_new (void)
{
  char *path = NULL;

  g_close (g_file_open_tmp ("cudavision-XXXXXX.csv", &path, NULL), NULL);
  return path;
}

static void
temporary_file_free (TemporaryFile *path)
{
  g_unlink (path);
  g_free (path);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TemporaryFile, temporary_file_free)

static char *
read_file (const char *path)
{
  char *text = NULL;

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  return text;
}

static GstBusSyncReply
keep_message (GstBus *bus, GstMessage *message, gpointer messages)
{
  if (GST_MESSAGE_TYPE (message) & (GST_MESSAGE_ELEMENT | GST_MESSAGE_WARNING))
    g_async_queue_push (messages, gst_message_ref (message));
  return GST_BUS_PASS;
}

/* Plays to the end, and returns the reports and warnings. */
static GAsyncQueue *
run_for_messages (Pipeline *pipeline)
{
  GAsyncQueue *messages = g_async_queue_new_full ((GDestroyNotify) gst_message_unref);

  gst_bus_set_sync_handler (pipeline->bus, keep_message, messages, NULL);
  pipeline_run (pipeline);
  gst_bus_set_sync_handler (pipeline->bus, NULL, NULL, NULL);
  return messages;
}

static void
one_result_goes_three_ways (void)
{
  g_autoptr (TemporaryFile) path = temporary_file_new ();
  g_autofree char *chain =
      g_strdup_printf ("cudahistogram bins=2 location=%s ! cudagaussian sigma=0", path);
  g_autoptr (Bed) bed = bed_new (chain, GRAY, NULL);
  g_autoptr (GstBuffer) in = gst_buffer_new_memdup ("\x01\x02\x03\xf0", 4);

  GST_BUFFER_PTS (in) = 5;
  g_autoptr (GstBuffer) out = bed_process (bed, gst_buffer_ref (in));
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bed->element->bus, GST_MESSAGE_ELEMENT);
  g_autoptr (GstStructure) expected = gst_structure_from_string (
      "cudahistogram, element=it, frame=(guint64)0, timestamp=(guint64)5, running-time=(guint64)5, "
      "histogram=(guint64)<3,1>",
      NULL);
  g_assert_true (gst_structure_is_equal (gst_message_get_structure (message), expected));
  g_assert_true (gst_structure_is_equal (
      gst_custom_meta_get_structure (gst_buffer_get_custom_meta (out, "cudahistogram")), expected));
  g_assert_null (gst_buffer_get_custom_meta (in, "cudahistogram"));
  assert_buffers_equal (out, in);

  /* Each row is in the file before its frame goes on. Other fields get another header. */
  bed_set (bed, "bins", "1");
  gst_buffer_unref (bed_process (bed, buffer_filled (4, 0)));
  g_autofree char *text = read_file (path);
  g_assert_cmpstr (text, ==,
      "element,frame,timestamp,running-time,histogram-0,histogram-1\nit,0,5,5,3,1\n"
      "element,frame,timestamp,running-time,histogram-0\nit,1,,,4\n");
}

static void
a_list_takes_a_row_for_each_find (void)
{
  g_autoptr (TemporaryFile) path = temporary_file_new ();
  g_autofree char *chain = g_strdup_printf ("cudacomponents location=%s", path);
  g_autoptr (Bed) bed = bed_new (chain, GRAY, NULL);

  gst_buffer_unref (bed_process (bed, buffer_filled (4, 0)));
  gst_buffer_unref (bed_process (bed, gst_buffer_new_memdup ("\x01\x00\x03\xf0", 4)));
  bed_set (bed, "max-regions", "1");
  gst_buffer_unref (bed_process (bed, gst_buffer_new_memdup ("\x00\x01\x00\x01", 4)));
  gst_buffer_unref (bed_process (bed, buffer_filled (4, 0)));

  g_autofree char *text = read_file (path);
  g_assert_cmpstr (text, ==,
      "element,frame,timestamp,running-time,count,omitted,area,x,y,width,height,centroid-x,"
      "centroid-y\n"
      "it,0,,,0,0,,,,,,,\n"
      "it,1,,,2,0,2,2,0,2,1,2.5,0\n"
      "it,1,,,2,0,1,0,0,1,1,0,0\n"
      "it,2,,,1,1,1,1,0,1,1,1,0\n"
      "it,3,,,0,0,,,,,,,\n");
}

/* A frame passes, is copied for a next element that reads no video meta, or becomes labels. */
static void
finds_join_the_regions_of_any_output (void)
{
  g_autoptr (Bed) bed = bed_new ("cudacomponents", GRAY, NULL);
  const GType api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
  static const struct {
    const char *output, *bytes;
    gsize offset, size;
  } cases[] = { { "frame", "\x00\x07\x07\x00", 0, 4 }, { "frame", "\x07\x00\x09\x09", 4, 4 },
    { "labels", "\0\0\0\0\1\0\0\0\1\0\0\0\0\0\0\0", 0, 16 },
    { "frame", "\x00\x07\x07\x00", 0, 4 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstBuffer) in = gst_buffer_new_memdup ("\x00\x07\x07\x00\x07\x00\x09\x09", 8);
    g_autoptr (GString) regions = g_string_new (NULL);
    GstVideoRegionOfInterestMeta *roi;

    gst_buffer_add_video_meta_full (in, 0, GST_VIDEO_FORMAT_GRAY8, 4, 1, 1,
        (gsize[GST_VIDEO_MAX_PLANES]){ cases[i].offset }, (int[GST_VIDEO_MAX_PLANES]){ 4 });
    gst_buffer_add_video_region_of_interest_meta (in, "face", 0, 0, 4, 1);
    bed_set (bed, "output", cases[i].output);

    g_autoptr (GstBuffer) out = bed_process (bed, gst_buffer_ref (in));
    for (gpointer state = NULL;
         (roi = (gpointer) gst_buffer_iterate_meta_filtered (out, &state, api));)
      g_string_append_printf (
          regions, "%s %u+%u ", g_quark_to_string (roi->roi_type), roi->x, roi->w);
    g_assert_cmpstr (
        regions->str, ==, cases[i].offset ? "face 0+4 blob 2+2 blob 0+1 " : "face 0+4 blob 1+2 ");
    g_assert_cmpint (gst_buffer_memcmp (out, 0, cases[i].bytes, cases[i].size), ==, 0);
    g_assert_nonnull (gst_buffer_get_custom_meta (out, "cudacomponents"));
    g_assert_cmpuint (gst_buffer_get_n_meta (in, api), ==, 1);
  }
}

static void
csv_keeps_text_as_text_in_any_locale (void)
{
  static const char *const names[][2] = { { "=1+1", "\n'=1+1,0," }, { "007", "\n'007,0," },
    { "a,\"b\"\nc", "\n\"a,\"\"b\"\"\nc\",0," }, { "é", "\né,0," } };

  (void) setlocale (LC_NUMERIC, "de_DE.UTF-8");
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autoptr (TemporaryFile) path = temporary_file_new ();
    g_autoptr (GstElement) stats = gst_object_ref_sink (
        gst_element_factory_make_full ("cudastats", "name", names[i][0], "location", path, NULL));
    GstHarness *harness = gst_harness_new_with_element (stats, "sink", "src");

    gst_harness_set_src_caps_str (harness, GRAY);
    gst_buffer_unref (
        gst_harness_push_and_pull (harness, gst_buffer_new_memdup ("\x01\x02\x03\x04", 4)));
    gst_harness_teardown (harness);
    g_autofree char *text = read_file (path);
    g_assert_nonnull (strstr (text, names[i][1]));
    g_assert_nonnull (strstr (text, ",4,4,10,2.5,"));
  }
  (void) setlocale (LC_NUMERIC, "C");
}

static void
interval_thins_messages_only (void)
{
  static const struct {
    const char *settings;
    int messages;
  } cases[] = { { "", 20 }, { "interval=500000000", 4 }, { "post-messages=false", 0 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TemporaryFile) path = temporary_file_new ();
    g_autoptr (Pipeline) pipeline = pipeline_new (SOURCE " ! cudastats %s location=%s ! fakesink",
        20, "GRAY8", 16, 16, cases[i].settings, path);
    g_autoptr (GAsyncQueue) messages = run_for_messages (pipeline);
    g_autofree char *text = read_file (path);
    g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

    g_assert_cmpint (g_async_queue_length (messages), ==, cases[i].messages);
    g_assert_cmpuint (g_strv_length (lines), ==, 22);
  }
}

static void
unwritable_location_is_an_error (void)
{
  g_autoptr (Pipeline) missing = pipeline_new (
      SOURCE " ! cudastats location=/nonexistent/a.csv ! fakesink", 1, "GRAY8", 16, 16);
  g_autoptr (Pipeline) full =
      pipeline_new (SOURCE " ! cudastats location=/dev/full ! fakesink", 1, "GRAY8", 16, 16);

  g_assert_cmpint (gst_element_set_state (missing, GST_STATE_PAUSED), ==, GST_STATE_CHANGE_FAILURE);
  assert_message (missing, GST_MESSAGE_ERROR,
      "cudastats: property \"location\": could not write \"/nonexistent/a.csv\": *");
  pipeline_assert_fails (
      full, "cudastats: property \"location\": could not write \"/dev/full\": *");
}

static void
disk_that_fills_leaves_whole_rows (void)
{
  g_autoptr (TemporaryFile) path = temporary_file_new ();
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE " ! cudastats location=%s ! fakesink", 100, "GRAY8", 16, 16, path);
  struct rlimit usual;

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
  (void) signal (SIGXFSZ, SIG_IGN);
  getrlimit (RLIMIT_FSIZE, &usual);
  setrlimit (RLIMIT_FSIZE, &(struct rlimit){ 1000, usual.rlim_max });
  pipeline_assert_fails (pipeline, "*\"location\": could not write*");
  setrlimit (RLIMIT_FSIZE, &usual);

  g_autofree char *text = read_file (path);
  g_assert_true (g_str_has_suffix (text, "\n"));
  g_assert_cmpuint (strlen (text), >, 800);
}

static void
pipe_that_nobody_reads_warns_and_can_be_stopped (void)
{
  g_autoptr (TemporaryFile) path = temporary_file_new ();

  g_unlink (path);
  g_assert_cmpint (mkfifo (path, 0600), ==, 0);
  const int reader = open (path, O_RDONLY | O_NONBLOCK);
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE " ! cudahistogram location=%s ! fakesink", -1, "RGB", 16, 16, path);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  assert_message (
      pipeline, GST_MESSAGE_WARNING, "*nothing reads the pipe that \"location\" names*");
  g_assert_cmpint (gst_element_set_state (pipeline, GST_STATE_NULL), ==, GST_STATE_CHANGE_SUCCESS);
  close (reader);
}

static void
one_file_has_one_writer (void)
{
  g_autoptr (TemporaryFile) path = temporary_file_new ();
  g_autoptr (Pipeline) first =
      pipeline_new (SOURCE " ! cudastats location=%s ! fakesink", 2, "GRAY8", 16, 16, path);
  g_autoptr (Pipeline) second =
      pipeline_new (SOURCE " ! cudahistogram location=%s ! fakesink", 2, "GRAY8", 16, 16, path);

  pipeline_run (first);
  g_autofree char *before = read_file (path);
  pipeline_assert_fails (second, "*\"location\": another element is writing*");
  g_autofree char *after = read_file (path);
  g_assert_cmpstr (after, ==, before);

  gst_element_set_state (first, GST_STATE_NULL);
  gst_element_set_state (second, GST_STATE_NULL);
  gst_bus_set_flushing (second->bus, TRUE);
  gst_bus_set_flushing (second->bus, FALSE);
  pipeline_run (second);
  g_autofree char *anew = read_file (path);
  g_assert_true (g_str_has_prefix (anew, "element,frame,timestamp,running-time,histogram-0"));
}

static void
log_behind_standard_output_is_kept (void)
{
  g_autoptr (TemporaryFile) path = temporary_file_new ();
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE " ! cudastats location=/dev/stdout ! fakesink", 2, "GRAY8", 16, 16);
  const int usual = dup (STDOUT_FILENO), log = open (path, O_WRONLY);

  (void) fflush (stdout);
  dup2 (log, STDOUT_FILENO);
  const gboolean before = write (log, "before\n", 7) > 0;
  pipeline_run (pipeline);
  const gboolean after = write (log, "after\n", 6) > 0;
  dup2 (usual, STDOUT_FILENO);
  close (usual);
  close (log);

  g_autofree char *text = read_file (path);
  g_assert_true (before && after);
  g_assert_true (g_pattern_match_simple ("before\nelement,frame*,0,0,0,*\nafter\n", text));
}

static void
no_frame_is_dropped_for_qos (void)
{
  g_autoptr (Bed) bed = bed_new ("cudastats qos=true", GRAY, NULL);
  GstBuffer *late = buffer_filled (4, 0);

  GST_BUFFER_PTS (late) = 0;
  gst_harness_push_upstream_event (
      bed, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 9, GST_SECOND, GST_SECOND));
  gst_harness_push (bed, late);
  g_assert_cmpuint (gst_harness_buffers_received (bed), ==, 1);
}

static void
other_range_or_matrix_gives_one_warning (void)
{
  static const char *const cases[][3] = {
    { "cudaqualityindex post-messages=false", "reference", "1:3:5:1" },
    { "cudaarith operation=absdiff", "operand", "bt601" },
    { "cudacompare", "operand", "1:3:5:1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Pipeline) pipeline = pipeline_new (SOURCE
        ",colorimetry=bt709 ! %s name=it ! fakesink " SOURCE ",colorimetry=%s ! it.%s",
        3, "I420", 32, 32, cases[i][0], 3, "NV12", 32, 32, cases[i][2], cases[i][1]);
    g_autoptr (GAsyncQueue) messages = run_for_messages (pipeline);
    int warnings = 0;

    for (GstMessage *message; (message = g_async_queue_try_pop (messages));
         gst_message_unref (message)) {
      g_autoptr (GError) error = NULL;

      if (GST_MESSAGE_TYPE (message) != GST_MESSAGE_WARNING)
        continue;
      gst_message_parse_warning (message, &error, NULL);
      g_assert_nonnull (strstr (error->message, "range or matrix differs"));
      warnings++;
    }
    g_assert_cmpint (warnings, ==, 1);
  }
}

static void
small_frames_get_nan_and_one_warning (void)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (SOURCE
      " ! tee name=t ! queue ! cudaqualityindex name=it ! fakesink t. ! queue ! it.reference",
      3, "GRAY8", 40, 9);
  g_autoptr (GAsyncQueue) messages = run_for_messages (pipeline);
  g_autoptr (GstMessage) warning = g_async_queue_pop (messages),
                         report = g_async_queue_pop (messages);
  double ssim, uqi, psnr;

  g_assert_cmpint (GST_MESSAGE_TYPE (warning), ==, GST_MESSAGE_WARNING);
  g_assert_cmpint (g_async_queue_length (messages), ==, 3);
  g_assert_true (gst_structure_get (gst_message_get_structure (report), "ssim", G_TYPE_DOUBLE,
      &ssim, "uqi", G_TYPE_DOUBLE, &uqi, "psnr", G_TYPE_DOUBLE, &psnr, NULL));
  g_assert_true (isnan (ssim) && uqi == 1 && isinf (psnr));
}

static void
instances_in_one_context_agree (void)
{
  enum { INSTANCES = 4, RUNS = 20 };
  g_autoptr (GString) line =
      g_string_new ("videotestsrc num-buffers=3 pattern=zone-plate kx2=20 ky2=20 kt=9 ! "
                    "video/x-raw,format=NV12,width=200,height=90 ! cudavisionupload ! tee name=t");
  g_autofree char *first = NULL;

  for (int i = 0; i < INSTANCES; i++)
    g_string_append_printf (line,
        " t. ! queue ! cudagaussian ! cudaqualityindex name=q%d post-messages=false ! fakesink t. "
        "! queue ! q%d.reference",
        i, i);
  for (int run = 0; run < RUNS; run++) {
    g_autoptr (Pipeline) pipeline = pipeline_new ("%s", line->str);
    g_autoptr (GAsyncQueue) summaries = run_for_messages (pipeline);

    g_assert_cmpint (g_async_queue_length (summaries), ==, INSTANCES);
    for (int i = 0; i < INSTANCES; i++) {
      g_autoptr (GstMessage) message = g_async_queue_pop (summaries);
      g_autofree char *text = gst_structure_to_string (gst_message_get_structure (message));

      first = first ? first : g_strdup (strstr (text, "frames=(guint64)3"));
      g_assert_nonnull (first);
      g_assert_cmpstr (strstr (text, "frames="), ==, first);
    }
  }
}

void
add_report_tests (void)
{
  add_on_both ("reports/one-result-goes-three-ways", one_result_goes_three_ways);
  add_on_both ("reports/a-list-takes-a-row-for-each-find", a_list_takes_a_row_for_each_find);
  add_on_both ("reports/finds-join-the-regions", finds_join_the_regions_of_any_output);
  add_on_both ("reports/csv-keeps-text-as-text", csv_keeps_text_as_text_in_any_locale);
  add_on_both ("reports/interval-thins-messages-only", interval_thins_messages_only);
  add_on_both ("reports/unwritable-location", unwritable_location_is_an_error);
  add_on_both ("reports/disk-that-fills", disk_that_fills_leaves_whole_rows);
  add_on_both ("reports/pipe-that-nobody-reads", pipe_that_nobody_reads_warns_and_can_be_stopped);
  add_on_both ("reports/one-file-has-one-writer", one_file_has_one_writer);
  add_on_both ("reports/log-is-kept", log_behind_standard_output_is_kept);
  add_on_both ("reports/no-frame-is-dropped-for-qos", no_frame_is_dropped_for_qos);
  add_on_both ("reports/other-range-or-matrix", other_range_or_matrix_gives_one_warning);
  add_on_both ("reports/small-frames", small_frames_get_nan_and_one_warning);
  add_on_both ("reports/instances-in-one-context-agree", instances_in_one_context_agree);
}
