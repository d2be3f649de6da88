/* A gate holds the streaming thread of a cudatap at each frame, until a loop in Python lets that
 * frame go on. The streaming thread never takes the GIL. Python gets a shallow copy of the buffer,
 * so the buffer itself stays writable for the regions that come back. */
#include "python/native/module.h"

#include "plugin/regions.h"

#include <gst/base/base.h>

#define GATE_KEY "cudavision-gate"

enum { NO_LOOP };

typedef struct {
  GMutex lock;
  GCond changed;

  gboolean holding;  /* the streaming thread waits for a verdict */
  GstSample *sample; /* of that frame, until a loop takes it */
  long long loop;    /* the loop that has taken it */
  GArray *regions;   /* what the frame goes on with. With none, it is dropped. */

  gboolean flushing, shut, ended;
  gboolean cutting; /* the next frame is to be replaced by the end of the stream */
  gboolean cut;     /* that has happened, so nothing more may go downstream */
} Gate;

#define LOCK(gate) \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(gate)->lock)

static void
gate_free (gpointer data)
{
  Gate *gate = data;

  g_cond_clear (&gate->changed);
  g_mutex_clear (&gate->lock);
  g_free (gate);
}

static Gate *
gate_of (gpointer element)
{
  return g_object_get_data (element, GATE_KEY);
}

/* Call with the lock. Takes @regions. */
static void
give_verdict (Gate *gate, GArray *regions)
{
  if (gate->holding)
    gate->regions = regions;
  gate->holding = FALSE;
  gate->loop = NO_LOOP;
  g_cond_broadcast (&gate->changed);
}

static gboolean
remove_if_keeping (GstBuffer *copy, GstMeta **meta, gpointer buffer)
{
  if ((*meta)->info->api == GST_PARENT_BUFFER_META_API_TYPE &&
      ((GstParentBufferMeta *) *meta)->buffer == buffer)
    *meta = NULL;
  return TRUE;
}

static GstSample *
sample_of (GstBaseTransform *tap, GstBuffer *buffer, GstBuffer *keeper)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (tap->sinkpad);
  g_autoptr (GstBuffer) copy = gst_buffer_copy (buffer);

  /* In GStreamer 1.28 the copy of a pooled buffer keeps that buffer, which is then read-only. */
  gst_buffer_foreach_meta (copy, remove_if_keeping, buffer);
  gst_buffer_add_parent_buffer_meta (copy, keeper);
  return gst_sample_new (copy, caps, &tap->segment, NULL);
}

/* Returns the regions to go on with, or NULL to drop the frame. */
static GArray *
await_verdict (Gate *gate, GstSample *sample, gboolean *cut)
{
  LOCK (gate);

  gate->sample = gst_sample_ref (sample);
  gate->holding = !gate->flushing && !gate->shut && !gate->cutting;
  g_cond_broadcast (&gate->changed);
  while (gate->holding)
    g_cond_wait (&gate->changed, &gate->lock);

  g_clear_pointer (&gate->sample, gst_sample_unref);
  *cut = gate->cut = gate->cutting && !gate->flushing && !gate->regions;
  gate->ended |= gate->cut;
  return g_steal_pointer (&gate->regions);
}

/* A pool frees a buffer that comes back while its memory is shared. So the copy keeps the buffer,
 * but by way of a keeper that gets it only once the regions are written. */
static void
on_frame (GstBaseTransform *tap, GstBuffer *buffer, Gate *gate)
{
  g_autoptr (GstBuffer) keeper = gst_buffer_new ();
  g_autoptr (GstSample) sample = sample_of (tap, buffer, keeper);
  gboolean cut;
  g_autoptr (GArray) regions = await_verdict (gate, sample, &cut);

  if (regions)
    cuv_regions_write (buffer, regions);
  else
    g_signal_emit_by_name (tap, "drop");
  gst_mini_object_set_qdata (GST_MINI_OBJECT (keeper), g_quark_from_static_string (GATE_KEY),
      gst_buffer_ref (buffer), (GDestroyNotify) gst_buffer_unref);
  /* Encoders pass no gap on, so dropping frame after frame would stall a muxer's other streams. */
  if (cut)
    gst_pad_push_event (tap->srcpad, gst_event_new_eos ());
}

static GstPadProbeReturn
watch_input (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  const GstEventType type = GST_IS_EVENT (info->data) ? GST_EVENT_TYPE (info->data) : 0;
  Gate *gate = data;
  LOCK (gate);

  if (type == GST_EVENT_FLUSH_START) {
    gate->flushing = TRUE;
    give_verdict (gate, NULL);
  } else if (type == GST_EVENT_FLUSH_STOP) {
    gate->flushing = gate->ended = gate->cutting = gate->cut = FALSE;
  } else if (gate->cut) {
    return GST_PAD_PROBE_DROP;
  } else if (type == GST_EVENT_EOS || type == GST_EVENT_STREAM_START) {
    gate->ended = type == GST_EVENT_EOS;
    g_cond_broadcast (&gate->changed);
  }
  return GST_PAD_PROBE_OK;
}

static void
add_gate (GstElement *tap)
{
  Gate *gate = g_new0 (Gate, 1);

  g_mutex_init (&gate->lock);
  g_cond_init (&gate->changed);
  g_object_set_data_full (G_OBJECT (tap), GATE_KEY, gate, gate_free);
  g_signal_connect (tap, "frame", G_CALLBACK (on_frame), gate);
  gst_pad_add_probe (GST_BASE_TRANSFORM_SINK_PAD (tap),
      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH, watch_input, gate, NULL);
}

gboolean
cuv_is_tap (gconstpointer element)
{
  return g_str_equal (G_OBJECT_TYPE_NAME (element), "GstCudaVisionTap");
}

static PyObject *
add_gates (PyObject *module, PyObject *handle)
{
  GstBin *top;

  if (!cuv_unwrap_element (handle, &top))
    return NULL;

  g_autoptr (GPtrArray) all = cuv_list_elements (gst_bin_iterate_recurse (top));
  g_autoptr (PyObject) taps = PyDict_New ();
  for (guint i = 0; taps && i < all->len; i++) {
    GstElement *element = all->pdata[i];

    if (!cuv_is_tap (element))
      continue;
    add_gate (element);

    g_autoptr (PyObject) tap = cuv_wrap_element (gst_object_ref (element));
    if (!tap || PyDict_SetItemString (taps, GST_ELEMENT_NAME (element), tap) < 0)
      return NULL;
  }
  return g_steal_pointer (&taps);
}

static void
shut_gate (gpointer element, gpointer unused)
{
  Gate *gate = gate_of (element);

  if (gate) {
    LOCK (gate);
    gate->shut = TRUE;
    give_verdict (gate, NULL);
  }
}

void
cuv_shut_gates (GstBin *top)
{
  g_autoptr (GPtrArray) all = cuv_list_elements (gst_bin_iterate_recurse (top));

  g_ptr_array_foreach (all, shut_gate, NULL);
}

static int
unwrap_gate (PyObject *capsule, void *gate)
{
  GstElement *element;

  if (!cuv_unwrap_element (capsule, &element))
    return FALSE;
  if (!(*(Gate **) gate = gate_of (element)))
    PyErr_SetString (PyExc_TypeError, "expected a cudatap");
  return *(Gate **) gate != NULL;
}

static gboolean
has_untaken_frame (const Gate *gate)
{
  return gate->holding && gate->sample;
}

static GstSample *
await_frame (Gate *gate, long long loop, double seconds, gboolean *ended)
{
  const gint64 deadline = g_get_monotonic_time () + (gint64) (seconds * G_USEC_PER_SEC);
  LOCK (gate);

  while (!has_untaken_frame (gate) && !gate->ended && !gate->shut &&
      g_cond_wait_until (&gate->changed, &gate->lock, deadline))
    continue;
  *ended = gate->ended;
  if (!has_untaken_frame (gate))
    return NULL;
  gate->loop = loop;
  return g_steal_pointer (&gate->sample);
}

static PyObject *
take_frame (PyObject *module, PyObject *arguments)
{
  GstSample *sample;
  long long loop;
  gboolean ended;
  double seconds;
  Gate *gate;

  if (!PyArg_ParseTuple (arguments, "O&Ld", unwrap_gate, &gate, &loop, &seconds))
    return NULL;
  CUV_WITHOUT_GIL (sample = await_frame (gate, loop, seconds, &ended));
  return Py_BuildValue ("NN", cuv_wrap_sample (sample), PyBool_FromLong (ended));
}

static PyObject *
release_frame (PyObject *module, PyObject *arguments)
{
  g_autoptr (GArray) regions = NULL;
  PyObject *list;
  long long loop;
  Gate *gate;

  if (!PyArg_ParseTuple (arguments, "O&LO", unwrap_gate, &gate, &loop, &list) ||
      (list != Py_None && !(regions = cuv_unwrap_regions (list))))
    return NULL;

  LOCK (gate);
  if (gate->holding && gate->loop == loop)
    give_verdict (gate, g_steal_pointer (&regions));
  Py_RETURN_NONE;
}

static PyObject *
cut_at_gate (PyObject *module, PyObject *arguments)
{
  gboolean cutting;
  Gate *gate;

  if (!PyArg_ParseTuple (arguments, "O&p", unwrap_gate, &gate, &cutting))
    return NULL;

  LOCK (gate);
  gate->cutting = cutting;
  if (cutting)
    give_verdict (gate, NULL);
  Py_RETURN_NONE;
}

static PyObject *
inspect_gate (PyObject *module, PyObject *handle)
{
  gboolean holding, ended;
  Gate *gate;

  if (!unwrap_gate (handle, &gate))
    return NULL;
  g_mutex_lock (&gate->lock);
  holding = gate->holding;
  ended = gate->ended;
  g_mutex_unlock (&gate->lock);
  return Py_BuildValue ("NN", PyBool_FromLong (holding), PyBool_FromLong (ended));
}

PyMethodDef cuv_gate_functions[] = {
  { "add_gates", add_gates, METH_O },
  { "take_frame", take_frame, METH_VARARGS },
  { "release_frame", release_frame, METH_VARARGS },
  { "cut_at_gate", cut_at_gate, METH_VARARGS },
  { "inspect_gate", inspect_gate, METH_O },
  { 0 },
};
