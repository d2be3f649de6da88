/* An argument of an operation that holds pixels: a frame, or a DLPack tensor. */
#pragma once

#include "python/native/module.h"

#include "elements/run/view.h"
#include "python/native/ops/lease.h"
#include "python/native/tensor.h"

typedef struct {
  const char *name;  /* of the argument */
  GstSample *sample; /* NULL for a tensor */
  int device_id;     /* -1 for the host */

  /* Known once it is open. */
  CuvTensorItems items;

  /*< private >*/
  const DLTensor *tensor;
  Py_ssize_t stream; /* that a tensor's library works on, or -1 if that is unknown */
  CuvMapping mapping;
  const uint8_t *end;
  gboolean is_open;
} CuvInput;

/* Reads an Input of _native.pyi, which must outlive @input. Call it with the GIL. */
gboolean cuv_input_parse (CuvInput *input, PyObject *given);

/* Makes the pixels ready for the executor of @lease. Errors name the argument. Close the input
 * after its last use, also if this fails. */
gboolean cuv_input_open (CuvInput *input, CuvLease *lease, GError **error);
void cuv_input_close (CuvInput *input, CuvLease *lease);

/* Fills in @view for one item of a batch, or for the only one. It may take scratch memory. */
const CuvView *cuv_input_view (
    const CuvInput *input, CuvExecutor *executor, int item, CuvView *view);

/* The frame's buffer, or NULL for a tensor or a batch. */
GstBuffer *cuv_input_buffer (const CuvInput *input);

/* Sets @error to a sentence on what the argument should have been, and returns FALSE. */
gboolean cuv_input_refuse (const CuvInput *input, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
