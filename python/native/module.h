/* What the parts of cudavision._native share. _native.pyi describes their functions. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <gst/gst.h>

/* Runs @statement with the GIL released. Python's own macros for this confuse clang-format. */
#define CUV_WITHOUT_GIL(statement) \
  do { \
    PyThreadState *thread = PyEval_SaveThread (); \
    statement; \
    PyEval_RestoreThread (thread); \
  } while (0)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PyObject, Py_DecRef)

extern PyMethodDef cuv_pipeline_functions[], cuv_message_functions[], cuv_property_functions[],
    cuv_sample_functions[], cuv_export_functions[], cuv_push_functions[], cuv_ending_functions[],
    cuv_fork_functions[], cuv_catalog_functions[], cuv_handle_functions[], cuv_run_functions[],
    cuv_batch_functions[], cuv_gate_functions[], cuv_region_functions[], cuv_gathering_functions[],
    cuv_seeking_functions[], cuv_decoding_functions[];

extern PyObject *cuv_pipeline_error;

/* Raises @error as a Python exception, and returns NULL. The exception is of type @for_format if
 * @error is a GST_STREAM_ERROR_FORMAT, and otherwise a PipelineError. */
PyObject *cuv_raise (const GError *error, PyObject *for_format);

/* These wrap an object in a capsule, which takes over the caller's reference. NULL gives None. */
PyObject *cuv_wrap_element (GstElement *element);
PyObject *cuv_wrap_sample (GstSample *sample);

/* The same for any other object. A forked child frees nothing of its parent's, since that could
 * need a lock, a thread or a GPU that only the parent has. So @drop asks whose the capsule is. */
PyObject *cuv_wrap_owned (gpointer object, const char *name, PyCapsule_Destructor drop);
gboolean cuv_capsule_is_inherited (PyObject *capsule);

gboolean cuv_is_sample (PyObject *capsule);

/* Takes @item. Returns FALSE if it is NULL or cannot be added. */
gboolean cuv_append (PyObject *list, PyObject *item);

/* Returns a reference to each element of @iterator, and frees the iterator. */
GPtrArray *cuv_list_elements (GstIterator *iterator);

gboolean cuv_is_tap (gconstpointer element);
gboolean cuv_is_demuxer (GstElement *element);

/* Makes the cudataps in @top drop their frames from now on, so that the pipeline can stop. */
void cuv_shut_gates (GstBin *top);

/* Returns a new array of CuvRegion for a list of Region, or raises and returns NULL. */
GArray *cuv_unwrap_regions (PyObject *list);

/* Call before stopping @top. A source cannot change state while it is being told to end, and that
 * waits for a stream which may be blocked. This unblocks the stream. */
void cuv_abandon_ending (GstBin *top);

/* Converters for the "O&" format of PyArg_ParseTuple(). */
int cuv_unwrap_element (PyObject *capsule, void *element);
int cuv_unwrap_sample (PyObject *capsule, void *sample);
int cuv_unwrap_tensor (
    PyObject *capsule, void *tensor); /* the capsule stays the DLTensor's owner */

/* These convert to Python objects. Bytes of @text that are not UTF-8, as in a file's name, are
 * escaped. */
PyObject *cuv_wrap_text (const char *text);
PyObject *cuv_wrap_value (const GValue *value);
PyObject *cuv_wrap_structure (const GstStructure *structure);
