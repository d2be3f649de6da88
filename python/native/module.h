/* What the parts of cudavision._native share. _native.pyi describes their functions. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <gst/gst.h>

/* Python's own macros for this defeat the formatter. */
#define CUV_WITHOUT_GIL(statement) \
  do { \
    PyThreadState *thread = PyEval_SaveThread (); \
    statement; \
    PyEval_RestoreThread (thread); \
  } while (0)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PyObject, Py_DecRef)

extern PyMethodDef cuv_pipeline_functions[], cuv_message_functions[], cuv_property_functions[],
    cuv_sample_functions[], cuv_export_functions[], cuv_push_functions[], cuv_ending_functions[],
    cuv_fork_functions[];

extern PyObject *cuv_pipeline_error;

/* Raises @error, and returns NULL. It is of type @for_format if a format is at fault, and else a
 * PipelineError. */
PyObject *cuv_raise (const GError *error, PyObject *for_format);

/* These take the reference, and give None for NULL. */
PyObject *cuv_wrap_element (GstElement *element);
PyObject *cuv_wrap_sample (GstSample *sample);

/* Takes @iterator, and returns a reference to each of its elements. */
GPtrArray *cuv_list_elements (GstIterator *iterator);

/* Converters for "O&". */
int cuv_unwrap_element (PyObject *capsule, void *element);
int cuv_unwrap_sample (PyObject *capsule, void *sample);

/* What is not UTF-8 in @text, as in a file's name, is escaped. */
PyObject *cuv_wrap_text (const char *text);
PyObject *cuv_wrap_value (const GValue *value);
PyObject *cuv_wrap_structure (const GstStructure *structure);
