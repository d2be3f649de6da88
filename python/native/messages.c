/* Reading a pipeline's bus. */
#include "python/native/module.h"

#include "library/report.h"

static gboolean
is_summary (GstMessage *message)
{
  const GstStructure *structure = gst_message_get_structure (message);

  return structure && cuv_report_element (structure) &&
      g_str_has_suffix (gst_structure_get_name (structure), "-summary");
}

static GstMessage *
pop_message (GstElement *top)
{
  for (GstMessage *message; (message = gst_bus_pop (GST_ELEMENT_BUS (top)));) {
    switch (GST_MESSAGE_TYPE (message)) {
    case GST_MESSAGE_EOS:
    case GST_MESSAGE_ERROR:
    case GST_MESSAGE_WARNING:
      return message;
    case GST_MESSAGE_ELEMENT:
      if (is_summary (message))
        return message;
      break;
    case GST_MESSAGE_LATENCY:
      gst_bin_recalculate_latency (GST_BIN (top));
      break;
    default:
      break;
    }
    gst_message_unref (message);
  }
  return NULL;
}

/* The first line of the detail is a place in the element's source. Our own elements' messages
 * are complete without their detail. */
static PyObject *
describe_problem (GstMessage *message)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *debug = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, &debug);
  else
    gst_message_parse_warning (message, &error, &debug);

  const gboolean is_ours = g_str_has_prefix (G_OBJECT_TYPE_NAME (message->src), "GstCudaVision");
  const char *detail = debug && !is_ours ? strchr (debug, '\n') : NULL;
  g_autofree char *text = g_strdup_printf ("%s: %s%s%s", GST_MESSAGE_SRC_NAME (message),
      error->message, detail ? " " : "", detail ? detail + 1 : "");
  return cuv_wrap_text (text);
}

static PyObject *
next_message (PyObject *module, PyObject *handle)
{
  g_autoptr (GstMessage) message = NULL;
  GstElement *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;
  CUV_WITHOUT_GIL (message = pop_message (top));
  if (!message)
    Py_RETURN_NONE;

  const char *kind = GST_MESSAGE_TYPE_NAME (message);
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    return Py_BuildValue ("sI", kind, gst_message_get_seqnum (message));
  return Py_BuildValue ("sN", kind,
      GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT ?
          cuv_wrap_structure (gst_message_get_structure (message)) :
          describe_problem (message));
}

/* This takes no message, so any number of threads may wait at once. */
static PyObject *
wait_for_message (PyObject *module, PyObject *arguments)
{
  GstElement *top;
  double seconds;
  GPollFD bus;

  if (!PyArg_ParseTuple (arguments, "O&d", cuv_unwrap_element, &top, &seconds))
    return NULL;
  gst_bus_get_pollfd (GST_ELEMENT_BUS (top), &bus);
  CUV_WITHOUT_GIL (g_poll (&bus, 1, MAX ((int) (seconds * 1000), 1)));
  Py_RETURN_NONE;
}

/* A demuxer pauses its task before it posts its error, and holds the stream lock for both. */
static gboolean
is_at_work (GstElement *demuxer, GstPad *pad, gpointer unused)
{
  if (gst_pad_get_task_state (pad) != GST_TASK_PAUSED || !GST_PAD_STREAM_TRYLOCK (pad))
    return TRUE;
  GST_PAD_STREAM_UNLOCK (pad);
  return FALSE;
}

/* decodebin and parsebin drop a demuxer's errors until a moment after they have started it. One
 * that fails at once, as on an MP4 file with no index, may therefore stop with no message. */
static PyObject *
find_failed_demuxer (PyObject *module, PyObject *handle)
{
  GstBin *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;

  g_autoptr (GPtrArray) all = cuv_list_elements (gst_bin_iterate_recurse (top));
  for (guint i = 0; i < all->len; i++) {
    GstElement *element = all->pdata[i];

    if (cuv_is_demuxer (element) && element->numsinkpads > 0 &&
        !gst_element_foreach_sink_pad (element, is_at_work, NULL) && element->numsrcpads == 0)
      return cuv_wrap_text (GST_ELEMENT_NAME (element));
  }
  Py_RETURN_NONE;
}

PyMethodDef cuv_message_functions[] = {
  { "find_failed_demuxer", find_failed_demuxer, METH_O },
  { "next_message", next_message, METH_O },
  { "wait_for_message", wait_for_message, METH_VARARGS },
  { 0 },
};
