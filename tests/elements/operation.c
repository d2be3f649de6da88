/* Operations with no pipeline, threads, and what an element logs. */
#include "elements/run/operation.h"
#include "tests/elements/bed.h"
#include "tests/elements/log.h"
#include "tests/elements/suites.h"

enum { WIDTH = 64, HEIGHT = 48, FRAMES = 3 };

#define RGBA "video/x-raw,format=RGBA,width=64,height=48,framerate=25/1"

/* Zeroed memory for a frame in its default layout, which both backends can reach. */
static CuvView
view_new (const CuvFormat *format, gboolean on_gpu)
{
  const CuvLayout layout = cuv_format_default_layout (format);
  uint8_t *data = NULL;

  if (on_gpu)
    g_assert_cmpint (cudaHostAlloc ((void **) &data, layout.size, 0), ==, cudaSuccess);
  else
    data = g_malloc (layout.size);
  memset (data, 0, layout.size);
  return (CuvView){ cuv_format_image (format, &layout, data), format, data + layout.size, TRUE };
}

static gsize
view_size (const CuvView *view)
{
  return cuv_format_default_layout (view->format).size;
}

static uint8_t *
view_data (const CuvView *view)
{
  return (uint8_t *) view->end - view_size (view);
}

static void
view_free (const CuvView *view, gboolean on_gpu)
{
  if (on_gpu)
    g_assert_cmpint (cudaFreeHost (view_data (view)), ==, cudaSuccess);
  else
    g_free (view_data (view));
}

static void
check_against_pipeline (const CuvElement *element, const char *settings, gboolean on_gpu)
{
  g_autofree char *chain = g_strjoin (" ", element->name, settings, NULL);
  g_autoptr (Bed) bed = bed_new (chain, RGBA, NULL);
  CuvExecutor *executor = on_gpu ? cuv_executor_new_gpu (NULL) : cuv_executor_new_cpu ();
  CuvOperation *operation =
      cuv_operation_new (element, cuv_settings_parse (element, settings, NULL));
  CuvFormats formats = { cuv_format_as_video (
      &(CuvFormat){ .width = WIDTH, .height = HEIGHT, .aspect_n = 1, .aspect_d = 1 },
      GST_VIDEO_FORMAT_RGBA) };

  g_assert_true (cuv_operation_plan (operation, &formats, NULL));
  const CuvView inputs[] = { view_new (&formats.in, on_gpu), view_new (&formats.in, on_gpu) },
                out = view_new (&formats.out, on_gpu);
  for (int n = 0; n < FRAMES; n++) {
    g_autoptr (GstStructure) report = gst_structure_new_empty ("report");
    GstBuffer *in = buffer_random (view_size (inputs), n);
    CuvCall call = { &formats, &inputs[n % 2], &out, .report = report };

    call.before[0] =
        n > 0 && cuv_operation_history (operation, &formats).before ? &inputs[1 - n % 2] : NULL;
    gst_buffer_extract (in, 0, view_data (call.in), view_size (call.in));
    g_assert_true (cuv_operation_run (operation, executor, &call, NULL));
    g_assert_true (cuv_executor_wait (executor));

    g_autoptr (GstBuffer) expected = bed_process (bed, in);
    GstCustomMeta *meta = gst_buffer_get_custom_meta (expected, element->name);
    if (gst_buffer_memcmp (expected, 0, view_data (&out), view_size (&out)) != 0)
      g_error ("%s: frame %d differs", chain, n);
    g_assert_cmpint (meta != NULL, ==, gst_structure_n_fields (report) > 0);
    for (int f = 0; f < gst_structure_n_fields (report); f++) {
      const char *name = gst_structure_nth_field_name (report, f);

      g_assert_cmpint (gst_value_compare (gst_structure_get_value (report, name),
                           gst_structure_get_value (gst_custom_meta_get_structure (meta), name)),
          ==, GST_VALUE_EQUAL);
    }
  }
  cuv_operation_free (operation, executor);
  cuv_executor_free (executor);
  view_free (&inputs[0], on_gpu);
  view_free (&inputs[1], on_gpu);
  view_free (&out, on_gpu);
}

static void
operation_equals_its_element (void)
{
  const gboolean on_gpu = backend_is_cuda ();
  g_autofree char *media = media_path ("");
  g_autofree char *folder = g_strconcat ("=", media, "/", NULL);
  int count = 0;

  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    g_autoptr (GString) settings = g_string_new ((*element)->example.settings);

    if ((*element)->example.side)
      continue;
    g_string_replace (settings, "=media/", folder, 0);
    g_string_replace (settings, "'", "\"", 0);
    check_against_pipeline (*element, settings->str, on_gpu);
    count++;
  }
  g_assert_cmpint (count, >, 25);
}

static void
bad_words_are_named (void)
{
  static const char *const cases[][2] = {
    { "radius=3", "property \"radius\": cudagaussian has no such property" },
    { "sigma=900", "property \"sigma\": expected a number from * to *, not \"900\"" },
    { "border=mirror", "property \"border\": *" },
    { "kernel-size=4", "property \"kernel-size\": expected an odd number*" },
  };
  extern const CuvElement cuv_gaussian_element;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;

    g_assert_null (cuv_settings_parse (&cuv_gaussian_element, cases[i][0], &error));
    g_assert_true (g_pattern_match_simple (cases[i][1], error->message));
  }
}

/* The output's format then differs from the input's, though there is nothing to compute. */
static void
relabelled_frames_are_copied (void)
{
  static const char *const chains[] = { "cudavisionupload", "cudastats", "cudacvtcolor" };

  for (gsize i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (Bed) bed = bed_new (chains[i], RGBA, "video/x-raw,pixel-aspect-ratio=2/1");
    g_autoptr (GstBuffer) in = buffer_random (WIDTH * HEIGHT * 4, 1),
                          out = bed_process (bed, gst_buffer_ref (in));

    assert_buffers_equal (out, in);
  }
}

static void
threads_change_no_result (void)
{
  g_autoptr (GPtrArray) first = NULL;

  use_backend ("cpu");
  for (int threads = 0; threads < 4; threads++) {
    g_autoptr (Pipeline) pipeline = pipeline_new (
        "videotestsrc num-buffers=2 pattern=zone-plate kx2=20 ky2=20 kt=9 ! "
        "video/x-raw,format=NV12,width=640,height=360 ! cudacvtcolor format=RGBA n-threads=%d ! "
        "cudagaussian sigma=3 n-threads=%d ! cudawarp angle=5 n-threads=%d ! fakesink name=sink",
        threads, threads, threads);
    g_autoptr (GPtrArray) sums = collect_checksums (pipeline, "sink");

    pipeline_run (pipeline);
    first = first ? first : g_ptr_array_ref (sums);
    g_assert_cmpstr (sums->pdata[1], ==, first->pdata[1]);
  }
}

static void
keep_line (GstDebugCategory *category, GstDebugLevel level, const char *file, const char *function,
    int line, GObject *object, GstDebugMessage *message, gpointer lines)
{
  if (g_str_equal (gst_debug_category_get_name (category), "cudavision") && GST_IS_ELEMENT (object))
    g_async_queue_push (lines,
        g_strdup_printf (
            "%d %s %s", level, GST_OBJECT_NAME (object), gst_debug_message_get (message)));
}

static int
count_lines (GAsyncQueue *lines, const char *pattern)
{
  int count = 0;

  for (int left = g_async_queue_length (lines); left > 0; left--) {
    char *line = g_async_queue_pop (lines);

    count += g_pattern_match_simple (pattern, line);
    g_async_queue_push (lines, line);
  }
  return count;
}

static void
log_explains_each_choice (void)
{
  const gboolean on_gpu = backend_is_cuda ();
  g_autoptr (GAsyncQueue) lines = g_async_queue_new_full (g_free);
  Pipeline *pipeline = pipeline_new (
      "videotestsrc num-buffers=3 ! video/x-raw,format=YUY2,width=64,height=48 ! tee name=t ! "
      "blur.mask t. ! cudagaussian name=blur ! fakesink");

  log_divert (keep_line, lines);
  gst_debug_set_threshold_for_name ("cudavision*", GST_LEVEL_LOG);
  pipeline_run (pipeline);
  pipeline_free (pipeline);
  gst_debug_unset_threshold_for_name ("cudavision*");
  log_restore (keep_line);

  g_assert_cmpint (
      count_lines (lines, "4 blur backend * as GST_CUDAVISION_BACKEND says so"), ==, 1);
  g_assert_cmpint (count_lines (lines, "4 blur input in system memory: *YUY2*"), >, 0);
  g_assert_cmpint (count_lines (lines, "4 blur output in system memory: *YUY2*"), >, 0);
  g_assert_cmpint (count_lines (lines, "4 blur slow path, staging copy: an input's*"), ==, 1);
  g_assert_cmpint (count_lines (lines, "6 blur the frame at * meets the mask at *"), ==, 3);
  g_assert_cmpint (count_lines (lines, "4 blur stream 0x*") > 0, ==, on_gpu);
  g_assert_cmpint (count_lines (lines, "4 blur slow path, transfer: *"), ==, 2 * on_gpu);
  g_assert_cmpint (count_lines (lines, "4 blur slow path, generic kernel: paint*"), ==, on_gpu);
  g_assert_cmpint (count_lines (lines, "6 blur launch: *") >= 3, ==, on_gpu);
}

static void
errors_have_detail (void)
{
  g_autoptr (Bed) bed = bed_new ("cudagaussian sigma=2", RGBA, NULL);
  g_autofree char *detail = NULL;

  g_assert_cmpint (gst_harness_push (bed, buffer_filled (5, 0)), ==, GST_FLOW_ERROR);
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bed->element->bus, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, NULL, &detail);
  g_assert_true (g_pattern_match_simple ("*plugin/*.c*sigma=2*\nsink: video/x-raw*RGBA*", detail));
}

void
add_operation_tests (void)
{
  add_on_both ("operation/equals-its-element", operation_equals_its_element);
  add_on_both ("operation/relabelled-frames-are-copied", relabelled_frames_are_copied);
  add_on_both ("operation/log-explains-each-choice", log_explains_each_choice);
  add_on_both ("operation/errors-have-detail", errors_have_detail);
  g_test_add_func ("/operation/bad-words-are-named", bad_words_are_named);
  g_test_add_func ("/operation/threads-change-no-result", threads_change_no_result);
}
