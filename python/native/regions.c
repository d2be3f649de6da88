/* A sample's regions, as the tuples of _native.pyi. */
#include "python/native/module.h"

#include "plugin/regions.h"

#include <math.h>

static PyObject *
wrap_region (const CuvRegion *region)
{
  const CuvBox box = region->box;

  return Py_BuildValue ("(dddd)NNN", box.x, box.y, box.x + box.width, box.y + box.height,
      cuv_wrap_text (g_quark_to_string (region->label)),
      isnan (region->score) ? Py_NewRef (Py_None) : PyFloat_FromDouble (region->score),
      region->has_id ? PyLong_FromUnsignedLongLong (region->id) : Py_NewRef (Py_None));
}

static gboolean
unwrap_region (PyObject *tuple, CuvRegion *region)
{
  double x0, y0, x1, y1;
  PyObject *score, *id;
  const char *label;

  if (!PyArg_ParseTuple (tuple, "(dddd)zOO", &x0, &y0, &x1, &y1, &label, &score, &id))
    return FALSE;
  *region = (CuvRegion){ { x0, y0, x1 - x0, y1 - y0 }, g_quark_from_string (label), NAN };
  if (score != Py_None)
    region->score = (float) PyFloat_AsDouble (score);
  region->has_id = id != Py_None;
  if (region->has_id)
    region->id = PyLong_AsUnsignedLongLong (id);
  return !PyErr_Occurred ();
}

GArray *
cuv_unwrap_regions (PyObject *list)
{
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));
  const Py_ssize_t count = PyList_Size (list);

  if (count < 0)
    return NULL;
  g_array_set_size (regions, count);
  for (guint i = 0; i < regions->len; i++)
    if (!unwrap_region (PyList_GetItem (list, i), &g_array_index (regions, CuvRegion, i)))
      return NULL;
  return g_steal_pointer (&regions);
}

static PyObject *
regions_of (PyObject *module, PyObject *handle)
{
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));
  GstSample *sample;

  if (!cuv_unwrap_sample (handle, &sample))
    return NULL;
  cuv_regions_read (gst_sample_get_buffer (sample), regions);

  g_autoptr (PyObject) list = PyList_New (0);
  for (guint i = 0; list && i < regions->len; i++)
    if (!cuv_append (list, wrap_region (&g_array_index (regions, CuvRegion, i))))
      return NULL;
  return g_steal_pointer (&list);
}

/* Tensors and other threads may be reading the sample's own buffer, so that never changes. */
static GstSample *
copy_with (GstSample *sample, const GArray *regions)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_copy (gst_sample_get_buffer (sample));
  GstSample *copy = gst_sample_copy (sample);

  /* A pool would free a buffer that came back while its memory is shared. */
  if (gst_sample_get_buffer (sample)->pool)
    gst_buffer_add_parent_buffer_meta (buffer, gst_sample_get_buffer (sample));
  cuv_regions_write (buffer, regions);
  gst_sample_set_buffer (copy, buffer);
  return copy;
}

static PyObject *
with_regions (PyObject *module, PyObject *arguments)
{
  GstSample *sample;
  PyObject *list;

  if (!PyArg_ParseTuple (arguments, "O&O", cuv_unwrap_sample, &sample, &list))
    return NULL;

  g_autoptr (GArray) regions = cuv_unwrap_regions (list);
  if (!regions)
    return NULL;
  CUV_WITHOUT_GIL (sample = copy_with (sample, regions));
  return cuv_wrap_sample (sample);
}

PyMethodDef cuv_region_functions[] = {
  { "regions", regions_of, METH_O },
  { "with_regions", with_regions, METH_VARARGS },
  { 0 },
};
