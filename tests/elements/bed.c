#include "tests/elements/bed.h"

#include "elements/run/settings.h"
#include "tests/support/gpu.h"

#include <signal.h>
#include <unistd.h>

#define PATIENCE (120 * GST_SECOND)

static GstStaticPadTemplate any_src =
    GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
static GstStaticPadTemplate any_sink =
    GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

gboolean
use_backend (const char *name)
{
  const gboolean usable = gpu_is_present () || g_str_equal (name, "cpu");

  if (usable)
    g_setenv ("GST_CUDAVISION_BACKEND", name, TRUE);
  else
    gpu_skip ("a GPU");
  return usable;
}

gboolean
backend_is_cuda (void)
{
  return g_str_equal (g_getenv ("GST_CUDAVISION_BACKEND"), "cuda");
}

static void
run_on_cpu (gconstpointer test)
{
  use_backend ("cpu");
  ((GTestFunc) test) ();
}

static void
run_on_gpu (gconstpointer test)
{
  if (use_backend ("cuda"))
    ((GTestFunc) test) ();
}

void
add_on_gpu (const char *path, GTestFunc test)
{
  g_autofree char *full = g_strconcat ("/cuda/", path, NULL);

  g_test_add_data_func (full, (gconstpointer) test, run_on_gpu);
}

void
add_on_both (const char *path, GTestFunc test)
{
  g_autofree char *full = g_strconcat ("/cpu/", path, NULL);

  g_test_add_data_func (full, (gconstpointer) test, run_on_cpu);
  add_on_gpu (path, test);
}

static const int fatal_signals[] = { SIGABRT, SIGTRAP, SIGSEGV };
static struct sigaction earlier_actions[G_N_ELEMENTS (fatal_signals)];
static char current_case[4096];

static void
forget_case (gpointer unused)
{
  current_case[0] = '\0';
  for (gsize i = 0; i < G_N_ELEMENTS (fatal_signals); i++)
    sigaction (fatal_signals[i], &earlier_actions[i], NULL);
}

/* A bad access happens again on return, and then meets the earlier handler, such as a sanitizer's.
 */
static void
print_case (int signal_number)
{
  G_GNUC_UNUSED const gssize written = write (STDERR_FILENO, current_case, strlen (current_case));

  forget_case (NULL);
  if (signal_number != SIGSEGV)
    (void) raise (signal_number);
}

void
note_case (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  if (!current_case[0]) {
    for (gsize i = 0; i < G_N_ELEMENTS (fatal_signals); i++)
      sigaction (
          fatal_signals[i], &(struct sigaction){ .sa_handler = print_case }, &earlier_actions[i]);
    g_test_queue_destroy (forget_case, NULL);
  }
  g_snprintf (current_case, sizeof current_case, "The failing case: %.4000s\n", text);
  if (g_test_verbose ())
    g_test_message ("%s", text);
}

GstElement *
child (GstElement *bin, const char *name)
{
  GstElement *element = gst_bin_get_by_name (GST_BIN (bin), name);

  g_assert_nonnull (element);
  gst_object_unref (element);
  return element;
}

Bed *
bed_new (const char *chain, const char *in_caps, const char *out_caps)
{
  const int name_length = (int) strcspn (chain, " ");
  g_autofree char *named =
      g_strdup_printf ("%.*s name=it%s", name_length, chain, chain + name_length);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) bin =
      gst_object_ref_sink (gst_parse_bin_from_description (named, TRUE, &error));
  g_autoptr (GstBus) bus = gst_bus_new ();
  Bed *bed = gst_harness_new_empty ();

  g_assert_no_error (error);
  gst_element_set_bus (bin, bus);
  gst_harness_add_element_full (bed, bin, &any_src, "sink", &any_sink, "src");
  if (out_caps)
    gst_harness_set_sink_caps_str (bed, out_caps);
  if (in_caps)
    gst_harness_set_src_caps_str (bed, in_caps);
  return bed;
}

void
bed_free (Bed *bed)
{
  assert_no_message (bed->element);
  gst_element_set_bus (bed->element, NULL);
  gst_harness_teardown (bed);
}

void
bed_set (Bed *bed, const char *property, const char *value)
{
  gst_util_set_object_arg (G_OBJECT (child (bed->element, "it")), property, value);
}

GstBuffer *
bed_process (Bed *bed, GstBuffer *buffer)
{
  const GstFlowReturn flow = gst_harness_push (bed, buffer);

  if (flow != GST_FLOW_OK)
    assert_no_message (bed->element);
  g_assert_cmpint (flow, ==, GST_FLOW_OK);
  buffer = gst_harness_pull (bed);
  g_assert_nonnull (buffer);
  return buffer;
}

void
bed_flush (GstHarness *input)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_assert_true (gst_harness_push_event (input, gst_event_new_flush_start ()));
  g_assert_true (gst_harness_push_event (input, gst_event_new_flush_stop (TRUE)));
  g_assert_true (gst_harness_push_event (input, gst_event_new_segment (&segment)));
}

void
bed_assert_caps (Bed *bed, const char *subset_of)
{
  g_autoptr (GstCaps) actual = gst_pad_get_current_caps (bed->sinkpad),
                      expected = gst_caps_from_string (subset_of);

  g_assert_nonnull (actual);
  if (!gst_caps_is_subset (actual, expected))
    g_error ("expected %s, not %s", subset_of, gst_caps_to_string (actual));
}

static char *
text_of (GstMessage *message)
{
  g_autoptr (GError) error = NULL;

  gst_structure_get (gst_message_get_structure (message), "gerror", G_TYPE_ERROR, &error, NULL);
  return g_strdup (error->message);
}

static void
assert_matches (GstMessage *message, GstMessageType type, const char *pattern)
{
  g_assert_nonnull (message);
  g_assert_cmpstr (GST_MESSAGE_TYPE_NAME (message), ==, gst_message_type_get_name (type));

  g_autofree char *text = text_of (message);
  if (!g_pattern_match_simple (pattern, text))
    g_error ("expected \"%s\", not \"%s\"", pattern, text);
}

void
assert_message (GstElement *element, GstMessageType type, const char *pattern)
{
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (element->bus, PATIENCE, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);

  assert_matches (message, type, pattern);
}

void
assert_no_message (GstElement *element)
{
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (element->bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);

  if (message)
    g_error ("unexpected %s: %s", GST_MESSAGE_TYPE_NAME (message), text_of (message));
}

Pipeline *
pipeline_new (const char *format, ...)
{
  g_autoptr (GError) error = NULL;
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  Pipeline *pipeline = gst_parse_launch (line, &error);
  g_assert_no_error (error);
  return gst_object_ref_sink (pipeline);
}

void
pipeline_free (Pipeline *pipeline)
{
  g_assert_cmpint (gst_element_set_state (pipeline, GST_STATE_NULL), ==, GST_STATE_CHANGE_SUCCESS);
  gst_bus_set_flushing (pipeline->bus, TRUE);

  /* The thread that finishes a state change may hold it for a moment longer. */
  for (int wait = 0; wait < 1000 && GST_OBJECT_REFCOUNT_VALUE (pipeline) > 1; wait++)
    g_usleep (1000);
  gst_object_unref (pipeline);
}

static GstMessage *
play (Pipeline *pipeline)
{
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  return gst_bus_timed_pop_filtered (pipeline->bus, PATIENCE, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
}

void
pipeline_run (Pipeline *pipeline)
{
  g_autoptr (GstMessage) message = play (pipeline);

  g_assert_nonnull (message);
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    g_error ("%s: %s", GST_MESSAGE_SRC_NAME (message), text_of (message));
}

void
pipeline_assert_fails (Pipeline *pipeline, const char *pattern)
{
  g_autoptr (GstMessage) message = play (pipeline);

  assert_matches (message, GST_MESSAGE_ERROR, pattern);
}

static GstPadProbeReturn
add_checksum (GstPad *pad, GstPadProbeInfo *info, gpointer checksums)
{
  g_autoptr (GBytes) bytes = buffer_bytes (GST_PAD_PROBE_INFO_BUFFER (info));

  g_ptr_array_add (checksums, g_compute_checksum_for_bytes (G_CHECKSUM_MD5, bytes));
  return GST_PAD_PROBE_OK;
}

GPtrArray *
collect_checksums (Pipeline *pipeline, const char *name)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (child (pipeline, name), "sink");
  GPtrArray *checksums = g_ptr_array_new_with_free_func (g_free);

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, add_checksum, g_ptr_array_ref (checksums),
      (GDestroyNotify) g_ptr_array_unref);
  return checksums;
}

GstBuffer *
buffer_filled (gsize size, guint8 value)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, size, NULL);

  gst_buffer_memset (buffer, 0, value, size);
  return buffer;
}

GstBuffer *
buffer_random (gsize size, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  guint8 *data = g_malloc (size);

  for (gsize i = 0; i < size; i++)
    data[i] = (guint8) g_rand_int (random);
  return gst_buffer_new_wrapped (data, size);
}

GBytes *
buffer_bytes (GstBuffer *buffer)
{
  gpointer data;
  gsize size;

  gst_buffer_extract_dup (buffer, 0, gst_buffer_get_size (buffer), &data, &size);
  return g_bytes_new_take (data, size);
}

void
assert_buffers_equal (GstBuffer *actual, GstBuffer *expected)
{
  g_autoptr (GBytes) got = buffer_bytes (actual), wanted = buffer_bytes (expected);

  g_assert_cmpmem (g_bytes_get_data (got, NULL), g_bytes_get_size (got),
      g_bytes_get_data (wanted, NULL), g_bytes_get_size (wanted));
}

void
assert_buffer_is (GstBuffer *buffer, gsize offset, gsize size, guint8 value)
{
  g_autofree guint8 *bytes = g_malloc (size);

  g_assert_cmpuint (gst_buffer_extract (buffer, offset, bytes, size), ==, size);
  for (gsize i = 0; i < size; i++)
    g_assert_cmpuint (bytes[i], ==, value);
}

const char *
example_line (const CuvElement *element)
{
  g_autofree char *text = g_strjoin (" ", element->name, element->example.settings, NULL);
  g_autoptr (GString) line = g_string_new (element->name);
  g_auto (GStrv) words = NULL;

  g_assert_true (g_shell_parse_argv (text, NULL, &words, NULL));
  for (char **word = words + 1; *word; word++) {
    g_auto (GStrv) parts = g_strsplit (*word, "=", 2);
    g_autofree char *value = g_str_has_prefix (parts[1], "media/") ?
        g_test_build_filename (G_TEST_DIST, parts[1], NULL) :
        g_strdup (parts[1]);

    g_string_append_printf (line, strpbrk (value, " ;") ? " %s=\"%s\"" : " %s=%s", parts[0], value);
  }
  return g_intern_string (line->str);
}

const char *
working_line (const CuvElement *element)
{
  /* Its other metrics warn of frames that are smaller than their windows. */
  const char *line = g_str_equal (element->name, "cudaqualityindex") ?
      "cudaqualityindex metrics=psnr" :
      example_line (element);

  /* Tests expect a grey frame to stay grey. */
  if (g_str_equal (element->name, "cudadraw"))
    return "cudadraw roi=\"2,20,230,120;250,150,300,170\" roi-labels=entrance color=#303030";
  if (input_need (element, line, NULL) != CUV_PAD_NEEDED && !has_pad (element, "overlay"))
    return line;

  /* The tee feeds the side pad first, so that it needs no queue. */
  g_autofree char *fed = g_strdup_printf ("identity ! tee name=fork ! %sfed.%s fork. ! %s name=fed",
      has_pad (element, "template") ? "cudaresize width=1 height=1 ! " : "", input_pad (element),
      line);
  return g_intern_string (fed);
}

gboolean
line_is_of (const char *line, const CuvElement *element)
{
  return g_str_has_prefix (line, element->name) && strcspn (line, " ") == strlen (element->name);
}

gboolean
line_takes (const char *line, const char *format)
{
  g_autofree char *backend = g_strdup (g_getenv ("GST_CUDAVISION_BACKEND"));
  g_autoptr (Pipeline) pipeline = pipeline_new (
      "videotestsrc num-buffers=1 ! video/x-raw,format=%s,width=16,height=16 ! %s ! fakesink",
      format, line);

  g_setenv ("GST_CUDAVISION_BACKEND", "cpu", TRUE);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      pipeline->bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
  g_setenv ("GST_CUDAVISION_BACKEND", backend, TRUE);
  return GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS;
}

/* NULL if the element refuses them. */
static CuvSettings *
settings_in (const char *line, const CuvElement *element)
{
  return cuv_settings_parse (element, line + strlen (element->name), NULL);
}

gboolean
line_has_history (const char *line, const CuvElement *element)
{
  if (!element->history)
    return FALSE;

  CuvSettings *settings = settings_in (line, element);
  g_assert_nonnull (settings);

  const CuvHistory history = element->history (settings->own, &(CuvFormat){ 0 });
  cuv_settings_unref (settings);
  return history.before > 0;
}

CuvPadNeed
input_need (const CuvElement *element, const char *line, const CuvFormat *in)
{
  const CuvFormat rgb =
      cuv_format_as_video (&(CuvFormat){ .width = 16, .height = 16 }, GST_VIDEO_FORMAT_RGB);
  CuvSettings *settings = input_pad (element) ? settings_in (line, element) : NULL;

  if (!settings)
    return CUV_PAD_IGNORED;

  const CuvPadNeed need = cuv_element_pad_need (element, 0, settings->own, in ? in : &rgb);
  cuv_settings_unref (settings);
  return need;
}

char *
media_path (const char *name)
{
  return g_test_build_filename (G_TEST_DIST, "media", name, NULL);
}

const char *
input_pad (const CuvElement *element)
{
  const char *name = element->pads[0].name;

  return name && !g_str_equal (name, "mask") ? cuv_element_pad_name (element, 0) : NULL;
}

gboolean
has_pad (const CuvElement *element, const char *name)
{
  for (int side = 0; side < cuv_element_count_sides (element); side++)
    if (g_str_equal (cuv_element_pad_name (element, side), name))
      return TRUE;
  return FALSE;
}
