/* Gathers the frames of many pipelines into batches. Each pipeline's own thread puts its frames in
 * an inlet, with no help from Python, and one call takes a frame from every inlet. */
#include "python/native/module.h"

#include <gst/app/app.h>
#include <gst/base/base.h>

#define GATHERING_CAPSULE "cudavision.gathering"

/* How far a file is decoded ahead, so that its decoder works while a batch is in use. */
enum { FRAMES_AHEAD = 4 };

typedef struct Gathering Gathering;

typedef struct {
  Gathering *gathering;
  GstSample *frames[FRAMES_AHEAD]; /* the oldest is first */
  int count;
  GstBus *bus;       /* of the pipeline that feeds the inlet, or NULL while none does */
  gint64 last_frame; /* when that pipeline last gave a frame, or 0 */
  int is_live;       /* atomic */
  gboolean is_awaited, is_blocked, has_ended;
} Inlet;

/* Counted, since a pipeline may take longer to stop than Python keeps the capsule. */
struct Gathering {
  GMutex lock;
  GCond news, room;
  gboolean is_closed;
  gint64 waiting_since; /* when the reader first saw a frame of the next batch, or 0 */
  int size;
  Inlet inlets[];
};

static GstSample *
take_oldest (Inlet *inlet)
{
  GstSample *oldest = inlet->frames[0];

  if (inlet->count == 0)
    return NULL;
  inlet->count--;
  for (int i = 0; i < inlet->count; i++)
    inlet->frames[i] = inlet->frames[i + 1];
  return oldest;
}

/* Freeing a frame may wait for the GPU, so it is done outside the lock. */
static void
drop_frames (Inlet *inlet)
{
  for (;;) {
    g_mutex_lock (&inlet->gathering->lock);
    g_autoptr (GstSample) frame = take_oldest (inlet);
    g_mutex_unlock (&inlet->gathering->lock);
    if (!frame)
      return;
  }
}

static void
gathering_clear (gpointer data)
{
  Gathering *gathering = data;

  for (int i = 0; i < gathering->size; i++)
    drop_frames (&gathering->inlets[i]);
  g_cond_clear (&gathering->news);
  g_cond_clear (&gathering->room);
  g_mutex_clear (&gathering->lock);
}

typedef struct {
  int ready, missing, ended;
} Tally;

static Tally
tally_inlets (const Gathering *gathering)
{
  Tally tally = { 0 };

  for (const Inlet *inlet = gathering->inlets; inlet < gathering->inlets + gathering->size;
       inlet++) {
    tally.ready += inlet->count > 0;
    tally.missing += inlet->count == 0 && inlet->is_awaited;
    tally.ended += inlet->count == 0 && inlet->has_ended;
  }
  return tally;
}

/* The pipelines' side */

static GstFlowReturn
receive_frame (GstAppSink *sink, gpointer data)
{
  Inlet *inlet = data;
  Gathering *gathering = inlet->gathering;
  g_autoptr (GstSample) frame = gst_app_sink_try_pull_sample (sink, 0);
  G_GNUC_UNUSED g_autoptr (GstSample) outdated = NULL;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gathering->lock);

  if (frame && g_atomic_int_get (&inlet->is_live))
    outdated = take_oldest (inlet);
  inlet->is_blocked = TRUE;
  while (inlet->count == FRAMES_AHEAD && inlet->bus && !gathering->is_closed)
    g_cond_wait (&gathering->room, &gathering->lock);
  inlet->is_blocked = FALSE;
  if (!frame || !inlet->bus || gathering->is_closed)
    return GST_FLOW_OK;

  inlet->frames[inlet->count++] = g_steal_pointer (&frame);
  inlet->last_frame = g_get_monotonic_time ();
  inlet->is_awaited = TRUE;
  if (inlet->count == 1) {
    /* The reader is woken only for a batch's first frame and its last. */
    const Tally tally = tally_inlets (gathering);

    if (tally.ready == 1 || tally.missing == 0)
      g_cond_broadcast (&gathering->news);
  }
  return GST_FLOW_OK;
}

/* A live source is one that does not preroll. A device that fails to open gets no further than its
 * error. The source's lock may be held here. */
static void
look_for_live_source (GstBus *bus, GstMessage *message, gpointer data)
{
  Inlet *inlet = data;
  GstObject *sender = message->src;

  if ((GST_IS_BASE_SRC (sender) && GST_BASE_SRC_CAST (sender)->is_live) ||
      (GST_MESSAGE_TYPE (message) == GST_MESSAGE_STATE_CHANGED &&
          GST_STATE_RETURN (sender) == GST_STATE_CHANGE_NO_PREROLL))
    g_atomic_int_set (&inlet->is_live, TRUE);
}

static void
release_gathering (gpointer gathering)
{
  g_atomic_rc_box_release_full (gathering, gathering_clear);
}

static void
hold_gathering (gpointer holder, Gathering *gathering)
{
  g_object_set_data_full (
      holder, GATHERING_CAPSULE, g_atomic_rc_box_acquire (gathering), release_gathering);
}

static int
unwrap_gathering (PyObject *capsule, void *gathering)
{
  return (*(Gathering **) gathering = PyCapsule_GetPointer (capsule, GATHERING_CAPSULE)) != NULL;
}

/* An inlet is given as a tuple of the gathering and an index. */
static int
unwrap_inlet (PyObject *pair, void *inlet)
{
  Gathering *gathering;
  int index;

  if (!PyArg_ParseTuple (pair, "O&i", unwrap_gathering, &gathering, &index))
    return FALSE;
  if (index < 0 || index >= gathering->size) {
    PyErr_Format (PyExc_IndexError, "there is no inlet %d", index);
    return FALSE;
  }
  *(Inlet **) inlet = &gathering->inlets[index];
  return TRUE;
}

static PyObject *
connect_inlet (PyObject *module, PyObject *arguments)
{
  GstAppSinkCallbacks callbacks = { .new_sample = receive_frame };
  GstElement *top;
  GstAppSink *sink;
  Inlet *inlet;

  if (!PyArg_ParseTuple (arguments, "O&O&O&", unwrap_inlet, &inlet, cuv_unwrap_element, &top,
          cuv_unwrap_element, &sink))
    return NULL;

  GstBus *bus = GST_ELEMENT_BUS (top);
  hold_gathering (sink, inlet->gathering);
  hold_gathering (bus, inlet->gathering);
  gst_app_sink_set_callbacks (sink, &callbacks, inlet, NULL);
  g_signal_connect (bus, "sync-message::state-changed", G_CALLBACK (look_for_live_source), inlet);
  g_signal_connect (bus, "sync-message::error", G_CALLBACK (look_for_live_source), inlet);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&inlet->gathering->lock);
  gst_object_replace ((GstObject **) &inlet->bus, GST_OBJECT (bus));
  inlet->last_frame = 0;
  Py_RETURN_NONE;
}

static PyObject *
disconnect_inlet (PyObject *module, PyObject *arguments)
{
  G_GNUC_UNUSED g_autoptr (GstBus) bus = NULL;
  gboolean for_good;
  Inlet *inlet;

  if (!PyArg_ParseTuple (arguments, "O&p", unwrap_inlet, &inlet, &for_good))
    return NULL;

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&inlet->gathering->lock);
  bus = g_steal_pointer (&inlet->bus);
  inlet->is_awaited = FALSE;
  inlet->has_ended = for_good;
  g_cond_broadcast (&inlet->gathering->news);
  g_cond_broadcast (&inlet->gathering->room);
  Py_RETURN_NONE;
}

static PyObject *
inspect_inlet (PyObject *module, PyObject *pair)
{
  Inlet *inlet;

  if (!unwrap_inlet (pair, &inlet))
    return NULL;

  g_mutex_lock (&inlet->gathering->lock);
  const gint64 now = g_get_monotonic_time (), last = inlet->is_blocked ? now : inlet->last_frame;
  g_mutex_unlock (&inlet->gathering->lock);
  return Py_BuildValue ("NN", PyBool_FromLong (g_atomic_int_get (&inlet->is_live)),
      last ? PyFloat_FromDouble ((double) (now - last) / G_USEC_PER_SEC) : Py_NewRef (Py_None));
}

/* The reader's side */

/* A forked child leaves its parent's frames alone. */
static void
drop_gathering (PyObject *capsule)
{
  Gathering *gathering = PyCapsule_GetPointer (capsule, GATHERING_CAPSULE);

  if (!cuv_capsule_is_inherited (capsule))
    CUV_WITHOUT_GIL (release_gathering (gathering));
}

static PyObject *
new_gathering (PyObject *module, PyObject *arguments)
{
  int size;

  if (!PyArg_ParseTuple (arguments, "i", &size))
    return NULL;

  Gathering *gathering = g_atomic_rc_box_alloc0 (sizeof *gathering + size * sizeof (Inlet));
  g_mutex_init (&gathering->lock);
  g_cond_init (&gathering->news);
  g_cond_init (&gathering->room);
  gathering->size = size;
  for (int i = 0; i < size; i++)
    gathering->inlets[i] = (Inlet){ .gathering = gathering, .is_awaited = TRUE };
  return cuv_wrap_owned (gathering, GATHERING_CAPSULE, drop_gathering);
}

/* An inlet that misses a batch is not waited for until it has a frame again. Otherwise a silent one
 * would cost every batch the whole timeout. */
static void
take_batch (Gathering *gathering, GstSample **batch)
{
  for (int i = 0; i < gathering->size; i++) {
    batch[i] = take_oldest (&gathering->inlets[i]);
    gathering->inlets[i].is_awaited &= batch[i] != NULL;
  }
  gathering->waiting_since = 0;
  g_cond_broadcast (&gathering->room);
}

/* Fills @batch if one is due within @longest microseconds. Returns FALSE if none ever will be. */
static gboolean
wait_for_batch (Gathering *gathering, gint64 timeout, gint64 longest, GstSample **batch)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gathering->lock);

  for (const gint64 limit = g_get_monotonic_time () + longest;;) {
    const gint64 now = g_get_monotonic_time ();
    const Tally tally = tally_inlets (gathering);

    if (gathering->is_closed || tally.ended == gathering->size)
      return FALSE;
    if (tally.ready && !gathering->waiting_since)
      gathering->waiting_since = now;

    const gint64 due = tally.ready ? gathering->waiting_since + timeout : G_MAXINT64;
    if (tally.ready && (tally.missing == 0 || now >= due)) {
      take_batch (gathering, batch);
      return TRUE;
    }
    if (now >= limit)
      return TRUE;
    g_cond_wait_until (&gathering->news, &gathering->lock, MIN (due, limit));
  }
}

static gint64
as_microseconds (double seconds)
{
  return (gint64) (MIN (seconds, G_MAXINT32) * G_USEC_PER_SEC);
}

static PyObject *
gather (PyObject *module, PyObject *arguments)
{
  Gathering *gathering;
  double timeout, longest;
  gboolean goes_on;

  if (!PyArg_ParseTuple (arguments, "O&dd", unwrap_gathering, &gathering, &timeout, &longest))
    return NULL;

  g_autofree GstSample **batch = g_new0 (GstSample *, gathering->size);
  CUV_WITHOUT_GIL (goes_on = wait_for_batch (
                       gathering, as_microseconds (timeout), as_microseconds (longest), batch));
  if (!goes_on)
    Py_RETURN_NONE;

  g_autoptr (PyObject) samples = PyList_New (gathering->size);
  for (int i = 0; i < gathering->size; i++) {
    g_autoptr (PyObject) sample = cuv_wrap_sample (batch[i]);

    if (!samples || !sample || PyList_SetItem (samples, i, g_steal_pointer (&sample)) < 0)
      Py_CLEAR (samples);
  }
  return g_steal_pointer (&samples);
}

static void
shut (Gathering *gathering)
{
  g_mutex_lock (&gathering->lock);
  gathering->is_closed = TRUE;
  for (int i = 0; i < gathering->size; i++)
    if (gathering->inlets[i].bus)
      gst_bus_post (gathering->inlets[i].bus,
          gst_message_new_application (NULL, gst_structure_new_empty ("closed")));
  g_cond_broadcast (&gathering->news);
  g_cond_broadcast (&gathering->room);
  g_mutex_unlock (&gathering->lock);
  for (int i = 0; i < gathering->size; i++)
    drop_frames (&gathering->inlets[i]);
}

static PyObject *
close_gathering (PyObject *module, PyObject *capsule)
{
  Gathering *gathering;

  if (!unwrap_gathering (capsule, &gathering))
    return NULL;
  CUV_WITHOUT_GIL (shut (gathering));
  Py_RETURN_NONE;
}

PyMethodDef cuv_gathering_functions[] = {
  { "new_gathering", new_gathering, METH_VARARGS },
  { "gather", gather, METH_VARARGS },
  { "close_gathering", close_gathering, METH_O },
  { "connect_inlet", connect_inlet, METH_VARARGS },
  { "disconnect_inlet", disconnect_inlet, METH_VARARGS },
  { "inspect_inlet", inspect_inlet, METH_O },
  { 0 },
};
