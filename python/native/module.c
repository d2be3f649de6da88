#include "python/native/module.h"

#include "python/native/dlpack.h"
#include "python/native/fork.h"

#define ELEMENT_CAPSULE "cudavision.element"
#define SAMPLE_CAPSULE "cudavision.sample"

PyObject *cuv_pipeline_error;

PyObject *
cuv_raise (const GError *error, PyObject *for_format)
{
  const gboolean format = g_error_matches (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT);

  return PyErr_Format (format ? for_format : cuv_pipeline_error, "%s", error->message);
}

PyObject *
cuv_wrap_owned (gpointer object, const char *name, PyCapsule_Destructor drop)
{
  PyObject *capsule = object ? PyCapsule_New (object, name, drop) : Py_NewRef (Py_None);

  if (object && capsule)
    PyCapsule_SetContext (capsule, GINT_TO_POINTER (cuv_process_id ()));
  return capsule;
}

gboolean
cuv_capsule_is_inherited (PyObject *capsule)
{
  return GPOINTER_TO_INT (PyCapsule_GetContext (capsule)) != cuv_process_id ();
}

static void
drop_element (PyObject *capsule)
{
  if (!cuv_capsule_is_inherited (capsule))
    gst_object_unref (PyCapsule_GetPointer (capsule, ELEMENT_CAPSULE));
}

/* Freeing GPU memory waits for the GPU. */
static void
drop_sample (PyObject *capsule)
{
  GstSample *sample = PyCapsule_GetPointer (capsule, SAMPLE_CAPSULE);

  if (!cuv_capsule_is_inherited (capsule))
    CUV_WITHOUT_GIL (gst_sample_unref (sample));
}

PyObject *
cuv_wrap_element (GstElement *element)
{
  return cuv_wrap_owned (element, ELEMENT_CAPSULE, drop_element);
}

PyObject *
cuv_wrap_sample (GstSample *sample)
{
  return cuv_wrap_owned (sample, SAMPLE_CAPSULE, drop_sample);
}

int
cuv_unwrap_element (PyObject *capsule, void *element)
{
  return (*(GstElement **) element = PyCapsule_GetPointer (capsule, ELEMENT_CAPSULE)) != NULL;
}

int
cuv_unwrap_sample (PyObject *capsule, void *sample)
{
  return (*(GstSample **) sample = PyCapsule_GetPointer (capsule, SAMPLE_CAPSULE)) != NULL;
}

gboolean
cuv_is_sample (PyObject *capsule)
{
  return PyCapsule_IsValid (capsule, SAMPLE_CAPSULE);
}

int
cuv_unwrap_tensor (PyObject *capsule, void *result)
{
  const DLTensor **tensor = result;

  if (PyCapsule_IsValid (capsule, DLPACK_CAPSULE)) {
    *tensor = &((DLManagedTensor *) PyCapsule_GetPointer (capsule, DLPACK_CAPSULE))->tensor;
    return TRUE;
  }

  const DLManagedTensorVersioned *managed =
      PyCapsule_GetPointer (capsule, DLPACK_VERSIONED_CAPSULE);
  if (!managed || managed->major != DLPACK_MAJOR) {
    PyErr_SetString (PyExc_BufferError, "expected an unused capsule of DLPack 0 or 1");
    return FALSE;
  }
  *tensor = &managed->tensor;
  return TRUE;
}

/* A second copy of a plugin that is loaded already could not register its types. */
static PyObject *
load_plugin (PyObject *module, PyObject *arguments)
{
  g_autoptr (GError) error = NULL;
  const char *path;

  if (!PyArg_ParseTuple (arguments, "y", &path))
    return NULL;
  if (!gst_init_check (NULL, NULL, &error))
    return cuv_raise (error, cuv_pipeline_error);

  g_autoptr (GstPlugin) known = gst_registry_find_plugin (gst_registry_get (), "cudavision");
  if (known && gst_plugin_is_loaded (known))
    Py_RETURN_NONE;

  g_autoptr (GstPlugin) plugin = gst_plugin_load_file (path, &error);
  return plugin ? Py_NewRef (Py_None) : cuv_raise (error, cuv_pipeline_error);
}

PyMODINIT_FUNC PyInit__native (void);

PyMODINIT_FUNC
PyInit__native (void)
{
  static PyMethodDef functions[] = { { "load_plugin", load_plugin, METH_VARARGS }, { 0 } };
  static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "cudavision._native", NULL, -1,
    functions };
  PyMethodDef *const parts[] = { cuv_pipeline_functions, cuv_message_functions,
    cuv_property_functions, cuv_sample_functions, cuv_export_functions, cuv_push_functions,
    cuv_ending_functions, cuv_fork_functions, cuv_catalog_functions, cuv_handle_functions,
    cuv_run_functions, cuv_batch_functions, cuv_gate_functions, cuv_region_functions,
    cuv_gathering_functions, cuv_seeking_functions, cuv_decoding_functions };
  g_autoptr (PyObject) module = PyModule_Create (&definition);

  cuv_pipeline_error = PyErr_NewExceptionWithDoc ("cudavision.PipelineError",
      "A launch line does not parse, an element has posted an error, or the GPU has failed.",
      PyExc_RuntimeError, NULL);
  if (!module || PyModule_AddObjectRef (module, "PipelineError", cuv_pipeline_error) < 0 ||
      PyModule_AddStringConstant (module, "VERSION", CUV_VERSION) < 0)
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    if (PyModule_AddFunctions (module, parts[i]) < 0)
      return NULL;
  return g_steal_pointer (&module);
}
