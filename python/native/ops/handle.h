/* An operation and its settings as Python's objects. */
#pragma once

#include "python/native/module.h"

#include "elements/run/operation.h"
#include "python/native/ops/lease.h"

/* Python lets one thread use it at a time. */
typedef struct {
  CuvOperation *operation;
  int device_id;  /* where its state lies */
  CuvFormat last; /* the format of its last input */
  guint64 frames;
} CuvHandle;

/* Converters for the "O&" format of PyArg_ParseTuple(). */
int cuv_unwrap_handle (PyObject *capsule, void *handle);
int cuv_unwrap_settings (PyObject *capsule, void *settings);

/* Puts @settings in force and begins a lease on the device. State on another one is forgotten. */
gboolean cuv_handle_begin (CuvHandle *handle, CuvSettings *settings, CuvLease *lease, int device_id,
    int threads, GError **error);

/* Ends the lease, and returns whether all went well. @error may hold a refusal already. */
gboolean cuv_handle_end (CuvHandle *handle, CuvLease *lease, GError **error);

/* The warnings of the last call, as a list. Call it with the GIL. */
PyObject *cuv_handle_take_warnings (CuvHandle *handle);

/* Raises an operation's error: a ValueError unless the device is at fault. Returns NULL. */
PyObject *cuv_raise_refusal (const GError *error);
