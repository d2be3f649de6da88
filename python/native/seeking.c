/* A pipeline's length, and moving within it. */
#include "python/native/module.h"

#include "python/native/landing.h"
#include "python/native/run_up.h"

#include <gst/base/base.h>
#include <gst/video/video.h>

static gboolean
is_reached (GstPad *pad)
{
  g_autoptr (GstEvent) segment = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);

  return segment || GST_PAD_IS_EOS (pad);
}

static gboolean
is_waiting_sink (gconstpointer element, gconstpointer unused)
{
  return GST_IS_BASE_SINK (element) && !is_reached (GST_BASE_SINK_PAD (element));
}

static gboolean
is_reached_tap (gconstpointer element, gconstpointer unused)
{
  return cuv_is_tap (element) && is_reached (GST_BASE_TRANSFORM_SINK_PAD (element));
}

/* The pipeline's state would not tell, since its sinks may not preroll. A tap holds the first frame
 * for our caller, and an encoder behind it starts no stream without one. */
static PyObject *
has_reached_sinks (PyObject *module, PyObject *handle)
{
  GstBin *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;

  g_autoptr (GPtrArray) all = cuv_list_elements (gst_bin_iterate_recurse (top)),
                        sources = cuv_list_elements (gst_bin_iterate_sources (top));
  return PyBool_FromLong (!g_ptr_array_find_with_equal_func (all, NULL, is_waiting_sink, NULL) ||
      (sources->len == 1 && g_ptr_array_find_with_equal_func (all, NULL, is_reached_tap, NULL)));
}

static PyObject *
duration (PyObject *module, PyObject *handle)
{
  GstElement *top;
  gboolean known;
  gint64 length;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;
  CUV_WITHOUT_GIL (known = gst_element_query_duration (top, GST_FORMAT_TIME, &length));
  return known && length >= 0 ? PyLong_FromLongLong (length) : Py_NewRef (Py_None);
}

static gboolean
is_live_source (gconstpointer element, gconstpointer unused)
{
  return GST_IS_BASE_SRC (element) && gst_base_src_is_live (GST_BASE_SRC_CAST (element));
}

static PyObject *
has_live_source (PyObject *module, PyObject *handle)
{
  GstBin *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;

  g_autoptr (GPtrArray) all = cuv_list_elements (gst_bin_iterate_recurse (top));
  return PyBool_FromLong (g_ptr_array_find_with_equal_func (all, NULL, is_live_source, NULL));
}

gboolean
cuv_is_demuxer (GstElement *element)
{
  const char *kind = gst_element_get_metadata (element, "klass");

  return kind && strstr (kind, "Demux") && !GST_IS_BIN (element);
}

static void
prepare_elements (GstBin *top, GstEvent *seek)
{
  g_autoptr (GPtrArray) all = cuv_list_elements (gst_bin_iterate_recurse (top));
  GstClockTime run_up = 0;

  for (guint i = 0; i < all->len; i++)
    if (GST_IS_VIDEO_DECODER (all->pdata[i])) {
      const GstClockTime needed = cuv_run_up_of (all->pdata[i]);

      run_up = MAX (run_up, needed);
      cuv_watch_landings (all->pdata[i]);
    }
  for (guint i = 0; run_up && i < all->len; i++)
    if (cuv_is_demuxer (all->pdata[i]))
      cuv_plan_run_up (all->pdata[i], seek, run_up);
}

static gboolean
send_seek (GstElement *top, gint64 position, guint32 number)
{
  g_autoptr (GstQuery) query = gst_query_new_seeking (GST_FORMAT_TIME);
  gboolean seekable = FALSE;

  if (gst_element_query (top, query))
    gst_query_parse_seeking (query, NULL, &seekable, NULL, NULL);
  if (!seekable)
    return FALSE;

  GstEvent *event =
      gst_event_new_seek (1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE,
          GST_SEEK_TYPE_SET, position, GST_SEEK_TYPE_SET, -1);
  gst_event_set_seqnum (event, number);
  prepare_elements (GST_BIN (top), event);
  return gst_element_send_event (top, event);
}

static PyObject *
seek (PyObject *module, PyObject *arguments)
{
  const guint32 number = gst_util_seqnum_next ();
  long long position;
  GstElement *top;
  gboolean done;

  if (!PyArg_ParseTuple (arguments, "O&L", cuv_unwrap_element, &top, &position))
    return NULL;
  CUV_WITHOUT_GIL (done = send_seek (top, position, number));
  return done ? PyLong_FromUnsignedLong (number) : Py_NewRef (Py_None);
}

PyMethodDef cuv_seeking_functions[] = {
  { "has_reached_sinks", has_reached_sinks, METH_O },
  { "has_live_source", has_live_source, METH_O },
  { "duration", duration, METH_O },
  { "seek", seek, METH_VARARGS },
  { 0 },
};
