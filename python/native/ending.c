/* Ending a pipeline's streams, so that the frames which are under way still arrive. */
#include "python/native/module.h"

#include <gst/app/app.h>

/* Marks a pipeline whose sources were told to end, and each source that is sure to do so. */
#define ENDING_KEY "cudavision-ending"

static void
send_eos (GstElement *source, gpointer unused)
{
  gst_element_send_event (source, gst_event_new_eos ());
}

static gboolean
is_pushing (GstElement *source, GstPad *pad, gpointer unused)
{
  return GST_PAD_MODE (pad) == GST_PAD_MODE_PUSH;
}

/* Sending the event waits for the source's thread, which may be waiting for the caller to pull. To
 * an appsrc it would also overtake the queued frames.
 *
 * GstBaseSrc aborts if a second event comes just as its thread takes the first. A source that does
 * not push yet may forget the event, and so gets it each time. */
static void
end_source (gpointer source, gpointer unused)
{
  if (GST_IS_APP_SRC (source)) {
    gst_app_src_end_of_stream (source);
  } else if (!g_object_get_data (source, ENDING_KEY)) {
    if (gst_element_foreach_src_pad (source, is_pushing, NULL))
      g_object_set_data (source, ENDING_KEY, source);
    gst_element_call_async (source, send_eos, NULL, NULL);
  }
}

static GstPadProbeReturn
refuse_repeats (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  if (GST_BUFFER_OFFSET (info->data) == 0)
    return GST_PAD_PROBE_OK;
  gst_buffer_unref (info->data);
  GST_PAD_PROBE_INFO_FLOW_RETURN (info) = GST_FLOW_EOS;
  return GST_PAD_PROBE_HANDLED;
}

/* An imagefreeze ignores the end of its input, and stops only when its output is refused. */
static void
end_if_endless_freeze (gpointer element, gpointer unused)
{
  int frames = 0;

  if (g_str_equal (G_OBJECT_TYPE_NAME (element), "GstImageFreeze"))
    g_object_get (element, "num-buffers", &frames, NULL);
  if (frames >= 0)
    return;

  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "src");
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, refuse_repeats, NULL, NULL);
}

static void
end_all (GstBin *top)
{
  g_autoptr (GPtrArray) sources = cuv_list_elements (gst_bin_iterate_sources (top)),
                        all = cuv_list_elements (gst_bin_iterate_recurse (top));

  g_object_set_data (G_OBJECT (top), ENDING_KEY, top);
  g_ptr_array_foreach (sources, end_source, NULL);
  g_ptr_array_foreach (all, end_if_endless_freeze, NULL);
}

static gboolean
flush_output (GstElement *source, GstPad *pad, gpointer unused)
{
  if (is_pushing (source, pad, NULL))
    gst_pad_push_event (pad, gst_event_new_flush_start ());
  return TRUE;
}

void
cuv_abandon_ending (GstBin *top)
{
  if (!g_object_get_data (G_OBJECT (top), ENDING_KEY))
    return;

  g_autoptr (GPtrArray) sources = cuv_list_elements (gst_bin_iterate_sources (top));
  for (guint i = 0; i < sources->len; i++)
    gst_element_foreach_src_pad (sources->pdata[i], flush_output, NULL);
}

static PyObject *
is_ending (PyObject *module, PyObject *handle)
{
  GObject *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;
  return PyBool_FromLong (g_object_get_data (top, ENDING_KEY) != NULL);
}

static PyObject *
end (PyObject *module, PyObject *handle)
{
  GstElement *element;

  if (!cuv_unwrap_element (handle, &element))
    return NULL;
  if (GST_IS_PIPELINE (element))
    end_all (GST_BIN (element));
  else
    end_source (element, NULL);
  Py_RETURN_NONE;
}

static void
play_sink (gpointer sink, gpointer unused)
{
  gst_element_set_state (sink, GST_STATE_PLAYING);
}

/* A pipeline that fails while it prerolls stays paused, and so its sinks would take no frames. */
static PyObject *
run_out (PyObject *module, PyObject *handle)
{
  GstBin *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;

  g_autoptr (GPtrArray) sinks = cuv_list_elements (gst_bin_iterate_sinks (top));
  end_all (top);
  CUV_WITHOUT_GIL (g_ptr_array_foreach (sinks, play_sink, NULL));
  Py_RETURN_NONE;
}

/* A muxer writes its index at the end of the stream, wherever its output goes. */
static gboolean
is_writer (gconstpointer element, gconstpointer unused)
{
  const char *kind = gst_element_get_metadata (GST_ELEMENT_CAST (element), "klass");

  return kind && (strstr (kind, "Muxer") || strstr (kind, "Sink/File"));
}

static PyObject *
writes_file (PyObject *module, PyObject *handle)
{
  GstBin *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;

  g_autoptr (GPtrArray) all = cuv_list_elements (gst_bin_iterate_recurse (top));
  return PyBool_FromLong (g_ptr_array_find_with_equal_func (all, NULL, is_writer, NULL));
}

PyMethodDef cuv_ending_functions[] = {
  { "end", end, METH_O },
  { "is_ending", is_ending, METH_O },
  { "run_out", run_out, METH_O },
  { "writes_file", writes_file, METH_O },
  { 0 },
};
