#include "tests/endurance/lines.h"

/* The element and its properties, without the plumbing of working_line(). */
static char *
settings_of (const CuvElement *element)
{
  static const char *const fuller[] = {
    "cudachannels order=0 layout=planar",
    "cudaresize width=50 height=38",
    "cudaqualityindex",
    "cudagraphcut iterations=1 downscale=2",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (fuller); i++)
    if (g_str_has_prefix (fuller[i], element->name))
      return g_strdup (fuller[i]);

  const char *line = strstr (working_line (element), element->name),
             *name = strstr (line, " name=");
  return name ? g_strndup (line, name - line) : g_strdup (line);
}

char *
busy_line (const CuvElement *element, gboolean selects, int id)
{
  g_autofree char *settings = settings_of (element);
  const gboolean masked = selects && has_pad (element, "mask");
  const gboolean paired = input_pad (element) && !has_pad (element, "map") &&
      !strstr (settings, "operand-source") && (selects || !has_pad (element, "seeds"));
  GString *line = g_string_new (NULL);

  /* The tee feeds the side pads first, so that they need no queue. */
  if (masked || paired)
    g_string_append_printf (line, "tee name=t%d ", id);
  if (masked)
    g_string_append_printf (line, "! e%d.mask t%d. ", id, id);
  if (paired)
    g_string_append_printf (line, "! e%d.%s t%d. ", id, input_pad (element), id);
  g_string_append_printf (
      line, "%s%s name=e%d%s", line->len ? "! " : "", settings, id, masked ? " roi=5,3,40,30" : "");
  return g_string_free (line, FALSE);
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

Context *
default_context (void)
{
  g_autoptr (Bed) bed = bed_new ("cudagaussian", NULL, NULL);
  g_autoptr (GstContext) shared =
      gst_element_get_context (child (bed->element, "it"), GST_CUDA_CONTEXT_TYPE);
  GstCudaContext *context = NULL;

  gst_cuda_handle_set_context (bed->element, shared, -1, &context);
  return context;
}

void
give_context (GstElement *element, GstCudaContext *context)
{
  g_autoptr (GstContext) given = gst_context_new_cuda_context (context);

  gst_element_set_context (element, given);
}

void
assert_same_frames (const GPtrArray *actual, const GPtrArray *expected, const char *what)
{
  if (actual->len != expected->len || !actual->len)
    g_error ("%s: %u frames, not %u", what, actual->len, expected->len);
  for (guint i = 0; i < actual->len; i++)
    if (!g_str_equal (actual->pdata[i], expected->pdata[i]))
      g_error ("%s: frame %u is wrong", what, i);
}
