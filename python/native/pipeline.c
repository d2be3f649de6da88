/* Making, starting and stopping a pipeline, and waiting for its frames. */
#include "python/native/module.h"

#include "plugin/negotiation/caps.h"
#include "python/native/fork.h"
#include "python/native/gpu.h"

#include <gst/app/app.h>

#define BLOCK_KEY "cudavision-block"

enum { QUEUED_FRAMES = 2 };

static void
collect (const GValue *item, gpointer elements)
{
  g_ptr_array_add (elements, g_value_dup_object (item));
}

GPtrArray *
cuv_list_elements (GstIterator *iterator)
{
  GPtrArray *elements = g_ptr_array_new_with_free_func (gst_object_unref);

  while (gst_iterator_foreach (iterator, collect, elements) == GST_ITERATOR_RESYNC) {
    g_ptr_array_set_size (elements, 0);
    gst_iterator_resync (iterator);
  }
  gst_iterator_free (iterator);
  return elements;
}

/* nvcodec's elements would make a context of their own, in which no tensor library works. Ours
 * choose the primary one themselves. */
static void
offer_primary_context (GstBus *bus, GstMessage *message, gpointer unused)
{
  GstElement *element = GST_ELEMENT (message->src);
  GObjectClass *klass = G_OBJECT_GET_CLASS (element);
  const char *type;
  int device_id = 0;

  if (!gst_message_parse_context_type (message, &type) ||
      !g_str_equal (type, GST_CUDA_CONTEXT_TYPE) ||
      g_str_has_prefix (G_OBJECT_TYPE_NAME (element), "GstCudaVision"))
    return;
  if (g_object_class_find_property (klass, "cuda-device-id"))
    g_object_get (element, "cuda-device-id", &device_id, NULL);

  GstCudaContext *context = cuv_gpu_context (MAX (device_id, 0), NULL);
  if (context) {
    g_autoptr (GstContext) shared = gst_context_new_cuda_context (context);

    gst_element_set_context (element, shared);
  }
}

static gboolean
has_no_input (gconstpointer element, gconstpointer unused)
{
  return GST_ELEMENT_CAST (element)->numsinkpads == 0;
}

/* Not every bin that is a source has the flag for it before it starts. */
static gboolean
has_source (GstBin *bin)
{
  g_autoptr (GPtrArray) elements = cuv_list_elements (gst_bin_iterate_recurse (bin));

  return g_ptr_array_find_with_equal_func (elements, NULL, has_no_input, NULL);
}

/* Only the parser knows whether a line can go on: it may end in caps, or in a pad's name. */
static GstElement *
parse_line (const char *line, GError **error)
{
  g_autofree char *longer = g_strconcat (line, " ! appsink sync=false", NULL);
  g_autoptr (GError) with_sink = NULL, without = NULL;
  GstElement *top = gst_parse_launch_full (longer, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &with_sink);

  if (!top)
    top = gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &without);
  if (!top) {
    const gboolean ends_in_sink = g_error_matches (without, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK);

    g_propagate_error (error, g_error_copy (ends_in_sink ? without : with_sink));
    return NULL;
  }

  gst_object_ref_sink (top);
  if (GST_IS_PIPELINE (top) && GST_OBJECT_FLAG_IS_SET (top, GST_ELEMENT_FLAG_SINK) &&
      has_source (GST_BIN (top)))
    return top;
  g_set_error_literal (error, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK,
      "expected a line with a source and a sink, or whose last element has an output");
  gst_object_unref (top);
  return NULL;
}

static void
prepare_appsink (GstAppSink *sink)
{
  g_autoptr (GstCaps) given = gst_app_sink_get_caps (sink), ours = cuv_caps_template (TRUE, TRUE);

  g_object_set (sink, "caps", given ? given : ours, "enable-last-sample", FALSE, NULL);
  if (gst_app_sink_get_max_buffers (sink) == 0)
    gst_app_sink_set_max_buffers (sink, QUEUED_FRAMES);
}

static GstPadProbeReturn
drop_incomplete_caps (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  CuvFormat format;
  GstCaps *caps;

  if (GST_EVENT_TYPE (info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (info->data, &caps);
  return cuv_caps_parse (caps, &format, NULL) ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

/* An appsrc sends its caps when it starts, before a tensor has completed them. Unsetting them would
 * make it abort. */
static void
prepare_appsrc (GstElement *source)
{
  g_object_set (source, "format", GST_FORMAT_TIME, NULL);
  gst_pad_add_probe (GST_BASE_SRC_PAD (source), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      drop_incomplete_caps, NULL, NULL);
}

static PyObject *
parse (PyObject *module, PyObject *arguments)
{
  g_autoptr (GError) error = NULL;
  GstElement *top;
  const char *line;

  if (!PyArg_ParseTuple (arguments, "y", &line))
    return NULL;
  CUV_WITHOUT_GIL (top = parse_line (line, &error));
  if (!top)
    return cuv_raise (error, cuv_pipeline_error);

  g_autoptr (PyObject) pipeline = cuv_wrap_element (top), sinks = PyDict_New (),
                       sources = PyDict_New ();
  g_autoptr (GPtrArray) elements = cuv_list_elements (gst_bin_iterate_recurse (GST_BIN (top)));
  for (guint i = 0; sinks && sources && i < elements->len; i++) {
    GstElement *element = elements->pdata[i];
    g_autoptr (PyObject) handle = cuv_wrap_element (gst_object_ref (element));

    if (GST_IS_APP_SINK (element))
      prepare_appsink (GST_APP_SINK (element));
    else if (GST_IS_APP_SRC (element))
      prepare_appsrc (element);
    else
      continue;
    if (!handle ||
        PyDict_SetItemString (
            GST_IS_APP_SINK (element) ? sinks : sources, GST_ELEMENT_NAME (element), handle) < 0)
      return NULL;
  }

  gst_bus_enable_sync_message_emission (GST_ELEMENT_BUS (top));
  g_signal_connect (GST_ELEMENT_BUS (top), "sync-message::need-context",
      G_CALLBACK (offer_primary_context), NULL);
  return Py_BuildValue ("OOO", pipeline, sinks, sources);
}

static PyObject *
find (PyObject *module, PyObject *arguments)
{
  GstElement *top;
  const char *name;

  if (!PyArg_ParseTuple (arguments, "O&s", cuv_unwrap_element, &top, &name))
    return NULL;
  return cuv_wrap_element (gst_bin_get_by_name (GST_BIN (top), name));
}

static GstPadProbeReturn
keep_waiting (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  return GST_PAD_PROBE_OK;
}

static void
open_once_playing (GstBus *bus, GstMessage *message, gpointer unused)
{
  GstState state;

  gst_message_parse_state_changed (message, NULL, &state, NULL);
  if (state != GST_STATE_PLAYING || !GST_IS_APP_SINK (message->src))
    return;

  const gulong probe = GPOINTER_TO_SIZE (g_object_steal_data (G_OBJECT (message->src), BLOCK_KEY));
  if (probe)
    gst_pad_remove_probe (GST_BASE_SINK_PAD (message->src), probe);
}

/* A sink that does not preroll takes frames as soon as its change to PLAYING has begun. If they
 * filled an appsink, the rest of that change would wait for a pull, and hold up the pipeline. */
static void
block_until_playing (GstBaseSink *sink)
{
  const gulong probe = gst_pad_add_probe (sink->sinkpad,
      GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST,
      keep_waiting, NULL, NULL);

  g_object_set_data (G_OBJECT (sink), BLOCK_KEY, GSIZE_TO_POINTER (probe));
}

/* Sinks such as autovideosink have their real sink only once they are ready. */
static gboolean
start_playing (GstElement *top, gboolean preroll)
{
  if (gst_element_set_state (top, GST_STATE_READY) == GST_STATE_CHANGE_FAILURE)
    return FALSE;

  g_autoptr (GPtrArray) elements = cuv_list_elements (gst_bin_iterate_recurse (GST_BIN (top)));
  for (guint i = 0; i < elements->len; i++) {
    gpointer element = elements->pdata[i];

    if (!preroll && GST_IS_BASE_SINK (element))
      gst_base_sink_set_async_enabled (element, FALSE);
    if (GST_IS_APP_SINK (element) && !gst_base_sink_is_async_enabled (element))
      block_until_playing (element);
  }
  g_signal_connect (
      GST_ELEMENT_BUS (top), "sync-message::state-changed", G_CALLBACK (open_once_playing), NULL);
  return gst_element_set_state (top, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
}

static PyObject *
play (PyObject *module, PyObject *arguments)
{
  GstElement *top;
  gboolean preroll, started;

  if (!PyArg_ParseTuple (arguments, "O&p", cuv_unwrap_element, &top, &preroll))
    return NULL;
  cuv_fork_renew_clock ();
  CUV_WITHOUT_GIL (started = start_playing (top, preroll));
  return PyBool_FromLong (started);
}

static PyObject *
stop (PyObject *module, PyObject *handle)
{
  GstElement *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;
  cuv_shut_gates (GST_BIN (top));
  CUV_WITHOUT_GIL (cuv_abandon_ending (GST_BIN (top)));
  CUV_WITHOUT_GIL (gst_element_set_state (top, GST_STATE_NULL));
  Py_RETURN_NONE;
}

static PyObject *
count_sinks (PyObject *module, PyObject *handle)
{
  GstElement *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;

  g_autoptr (GPtrArray) sinks = cuv_list_elements (gst_bin_iterate_sinks (GST_BIN (top)));
  return PyLong_FromLong (sinks->len);
}

static PyObject *
pull (PyObject *module, PyObject *arguments)
{
  GstAppSink *sink;
  GstSample *sample;
  double seconds;

  if (!PyArg_ParseTuple (arguments, "O&d", cuv_unwrap_element, &sink, &seconds))
    return NULL;
  CUV_WITHOUT_GIL (sample = gst_app_sink_try_pull_sample (sink, seconds * GST_SECOND));
  return Py_BuildValue (
      "NN", cuv_wrap_sample (sample), PyBool_FromLong (!sample && gst_app_sink_is_eos (sink)));
}

PyMethodDef cuv_pipeline_functions[] = {
  { "parse", parse, METH_VARARGS },
  { "find", find, METH_VARARGS },
  { "play", play, METH_VARARGS },
  { "stop", stop, METH_O },
  { "count_sinks", count_sinks, METH_O },
  { "pull", pull, METH_VARARGS },
  { 0 },
};
