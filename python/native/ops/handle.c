#include "python/native/ops/handle.h"

#include "plugin/negotiation/caps.h"

#define HANDLE_CAPSULE "cudavision.operation"
#define SETTINGS_CAPSULE "cudavision.settings"

int
cuv_unwrap_handle (PyObject *capsule, void *handle)
{
  return (*(CuvHandle **) handle = PyCapsule_GetPointer (capsule, HANDLE_CAPSULE)) != NULL;
}

int
cuv_unwrap_settings (PyObject *capsule, void *settings)
{
  return (*(CuvSettings **) settings = PyCapsule_GetPointer (capsule, SETTINGS_CAPSULE)) != NULL;
}

PyObject *
cuv_raise_refusal (const GError *error)
{
  return PyErr_Format (error->domain == GST_RESOURCE_ERROR ? cuv_pipeline_error : PyExc_ValueError,
      "%s", error->message);
}

/* If the device cannot be used any more, neither can the memory that the state has there. */
static void
free_operation (const CuvHandle *handle)
{
  CuvLease lease;
  const gboolean leased = cuv_lease_begin (&lease, handle->device_id, 1, NULL);

  cuv_operation_free (handle->operation, leased ? lease.executor : NULL);
  if (leased)
    cuv_lease_end (&lease, NULL);
}

gboolean
cuv_handle_begin (CuvHandle *handle, CuvSettings *settings, CuvLease *lease, int device_id,
    int threads, GError **error)
{
  const CuvElement *element = handle->operation->element;

  if (device_id != handle->device_id) {
    free_operation (handle);
    *handle = (CuvHandle){ cuv_operation_new (element, NULL), device_id };
  }
  cuv_operation_configure (handle->operation, cuv_settings_ref (settings));
  /* Python has its own rules on how often a warning is shown. */
  cuv_warnings_clear (&handle->operation->warnings);
  return cuv_lease_begin (lease, device_id, threads, error);
}

gboolean
cuv_handle_end (CuvHandle *handle, CuvLease *lease, GError **error)
{
  if (!cuv_lease_end (lease, *error ? NULL : error))
    cuv_operation_reset (handle->operation);
  return *error == NULL;
}

PyObject *
cuv_handle_take_warnings (CuvHandle *handle)
{
  g_autoptr (PyObject) texts = PyList_New (0);

  while (texts) {
    g_autofree char *text = cuv_warnings_take (&handle->operation->warnings);

    if (!text)
      break;
    if (!cuv_append (texts, cuv_wrap_text (text)))
      return NULL;
  }
  return g_steal_pointer (&texts);
}

static const CuvElement *
find_element (const char *name)
{
  for (const CuvElement *const *element = cuv_elements; *element; element++)
    if (g_str_equal ((*element)->name, name))
      return *element;
  PyErr_Format (PyExc_ValueError, "there is no element called \"%s\"", name);
  return NULL;
}

static void
drop_settings (PyObject *capsule)
{
  cuv_settings_unref (PyCapsule_GetPointer (capsule, SETTINGS_CAPSULE));
}

static PyObject *
new_settings (PyObject *module, PyObject *arguments)
{
  g_autoptr (GPtrArray) words = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;
  const CuvElement *element;
  CuvSettings *settings;
  const char *name;
  PyObject *given;

  if (!PyArg_ParseTuple (arguments, "sO!", &name, &PyTuple_Type, &given) ||
      !(element = find_element (name)))
    return NULL;
  for (Py_ssize_t i = 0; i < PyTuple_Size (given); i++) {
    char *word;

    if (PyBytes_AsStringAndSize (PyTuple_GetItem (given, i), &word, NULL) < 0)
      return NULL;
    g_ptr_array_add (words, word);
  }
  g_ptr_array_add (words, NULL);
  CUV_WITHOUT_GIL (
      settings = cuv_settings_from_words (element, (const char *const *) words->pdata, &error));
  return settings ? PyCapsule_New (settings, SETTINGS_CAPSULE, drop_settings) :
                    PyErr_Format (PyExc_ValueError, "%s", error->message);
}

static void
drop_handle (PyObject *capsule)
{
  g_autofree CuvHandle *handle = PyCapsule_GetPointer (capsule, HANDLE_CAPSULE);

  if (!cuv_capsule_is_inherited (capsule))
    CUV_WITHOUT_GIL (free_operation (handle));
}

static PyObject *
new_operation (PyObject *module, PyObject *arguments)
{
  const CuvElement *element;
  const char *name;

  if (!PyArg_ParseTuple (arguments, "s", &name) || !(element = find_element (name)))
    return NULL;

  const CuvHandle handle = { cuv_operation_new (element, NULL), -1 };
  return cuv_wrap_owned (g_memdup2 (&handle, sizeof handle), HANDLE_CAPSULE, drop_handle);
}

static PyObject *
reset (PyObject *module, PyObject *capsule)
{
  CuvHandle *handle;

  if (!cuv_unwrap_handle (capsule, &handle))
    return NULL;
  cuv_operation_reset (handle->operation);
  handle->frames = 0;
  Py_RETURN_NONE;
}

static gboolean
conclude_on_device (CuvHandle *handle, int age, GstStructure *report, GError **error)
{
  const CuvFormats formats = { .wanted.shortcut = CUV_KEEPS_PICTURE };
  const CuvCall call = { &formats, .report = report, .frame = handle->frames - age,
    .stage = CUV_CONCLUDE_ONLY };
  CuvLease lease;

  if (!cuv_lease_begin (&lease, handle->device_id, 1, error))
    return FALSE;
  cuv_operation_run (handle->operation, lease.executor, &call, error);
  return cuv_handle_end (handle, &lease, error);
}

static PyObject *
conclude (PyObject *module, PyObject *arguments)
{
  g_autoptr (GstStructure) report = gst_structure_new_empty ("report");
  g_autoptr (GError) error = NULL;
  CuvHandle *handle;
  gboolean done;
  int age;

  if (!PyArg_ParseTuple (arguments, "O&i", cuv_unwrap_handle, &handle, &age))
    return NULL;
  CUV_WITHOUT_GIL (done = conclude_on_device (handle, age, report, &error));
  return done ? cuv_wrap_structure (report) : cuv_raise_refusal (error);
}

static PyObject *
summarize (PyObject *module, PyObject *capsule)
{
  g_autoptr (GstStructure) summary = gst_structure_new_empty ("summary");
  CuvHandle *handle;

  if (!cuv_unwrap_handle (capsule, &handle))
    return NULL;
  if (!handle->operation->settings || !cuv_operation_summarize (handle->operation, summary))
    Py_RETURN_NONE;
  return cuv_wrap_structure (summary);
}

/* A converter for a sample's format. None leaves it as it is. */
static int
unwrap_format (PyObject *given, void *format)
{
  g_autoptr (GError) error = NULL;
  GstSample *sample;

  return given == Py_None ||
      (cuv_unwrap_sample (given, &sample) &&
          (cuv_caps_parse (gst_sample_get_caps (sample), format, &error) ||
              cuv_raise_refusal (error)));
}

static PyObject *
history (PyObject *module, PyObject *arguments)
{
  CuvFormat format = { 0 };
  CuvSettings *settings;
  CuvHandle *handle;

  if (!PyArg_ParseTuple (arguments, "O&O&O&", cuv_unwrap_handle, &handle, cuv_unwrap_settings,
          &settings, unwrap_format, &format))
    return NULL;

  const CuvElement *element = handle->operation->element;
  const CuvHistory wanted =
      element->history ? element->history (settings->own, &format) : (CuvHistory){ 0 };
  return Py_BuildValue ("iiN", wanted.before, wanted.after, PyBool_FromLong (wanted.from_start));
}

static PyObject *
formats_match (PyObject *module, PyObject *arguments)
{
  CuvFormat a = { 0 }, b = { 0 };

  if (!PyArg_ParseTuple (arguments, "O&O&", unwrap_format, &a, unwrap_format, &b))
    return NULL;
  return PyBool_FromLong (cuv_format_equal (&a, &b));
}

PyMethodDef cuv_handle_functions[] = {
  { "history", history, METH_VARARGS },
  { "formats_match", formats_match, METH_VARARGS },
  { "new_settings", new_settings, METH_VARARGS },
  { "new_operation", new_operation, METH_VARARGS },
  { "reset", reset, METH_O },
  { "conclude", conclude, METH_VARARGS },
  { "summarize", summarize, METH_O },
  { 0 },
};
