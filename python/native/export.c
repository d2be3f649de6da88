/* Lends a frame's memory to a tensor library, as a DLPack capsule. */
#include "python/native/module.h"

#include "python/native/dense.h"
#include "python/native/fork.h"
#include "python/native/gpu.h"
#include "python/native/tensor.h"

typedef struct {
  int plane;
  Py_ssize_t stream; /* as DLPack numbers them: -1 for none, and else as CUDA does */
  gboolean versioned, to_host, copy;
} Request;

typedef struct {
  DLManagedTensor legacy;
  DLManagedTensorVersioned versioned;
  CuvAxes axes;
  pid_t process;
  CuvMapping mapping; /* closed if the loan is of a copy */
  CuvDenseCopy copy;
  CuvGpuQueue borrower; /* has a context if it is on a GPU */
} Loan;

/* The borrower's work may still be queued. Every stream that writes frames takes turns with the
 * default one of its context. Any other may be destroyed by now, so the host waits for them all. */
static gboolean
follow_borrower (const Loan *loan, GError **error)
{
  const CuvGpuQueue owner = { loan->mapping.context, loan->mapping.stream };

  if (loan->copy.data || loan->borrower.stream != cudaStreamLegacy ||
      !cuv_contexts_match (loan->borrower.context, owner.context))
    return cuv_gpu_finish (loan->borrower.context, error);
  return !owner.stream || cuv_gpu_order (loan->borrower, owner, error);
}

static void
loan_free (Loan *loan)
{
  g_autoptr (GError) error = NULL;

  if (loan->borrower.context && !follow_borrower (loan, &error))
    GST_ERROR ("%s", error->message);
  g_clear_error (&error);
  if (!cuv_dense_copy_clear (&loan->copy, &error))
    GST_ERROR ("%s", error->message);
  cuv_mapping_close (&loan->mapping);
  g_free (loan);
}

/* Any thread may call this, with or without the GIL, and even after Python and CUDA have ended.
 * A forked child leaves its parent's loans alone. */
static void
give_back (Loan *loan)
{
  if (!Py_IsInitialized () || loan->process != cuv_process_id ())
    return;

  const PyGILState_STATE state = PyGILState_Ensure ();
  CUV_WITHOUT_GIL (loan_free (loan));
  PyGILState_Release (state);
}

static void
delete_legacy (DLManagedTensor *tensor)
{
  give_back (tensor->manager);
}

static void
delete_versioned (DLManagedTensorVersioned *tensor)
{
  give_back (tensor->manager);
}

/* A borrower renames the capsule. */
static void
drop_unless_borrowed (PyObject *capsule)
{
  if (PyCapsule_IsValid (capsule, DLPACK_CAPSULE))
    delete_legacy (PyCapsule_GetPointer (capsule, DLPACK_CAPSULE));
  else if (PyCapsule_IsValid (capsule, DLPACK_VERSIONED_CAPSULE))
    delete_versioned (PyCapsule_GetPointer (capsule, DLPACK_VERSIONED_CAPSULE));
}

static gboolean
precede_borrower (Loan *loan, int device_id, Py_ssize_t stream, GError **error)
{
  const CuvGpuQueue owner = { loan->mapping.context, loan->mapping.stream };

  loan->borrower = (CuvGpuQueue){ cuv_gpu_context (device_id, error), (cudaStream_t) stream };
  return loan->borrower.context &&
      (stream == -1 || loan->copy.data || !owner.stream ||
          cuv_gpu_order (owner, loan->borrower, error));
}

static gboolean
lend (Loan *loan, GstSample *sample, const Request *request, GError **error)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  CuvMapping *mapping = &loan->mapping;
  DLTensor tensor;

  if (!cuv_mapping_open (mapping, buffer, gst_sample_get_caps (sample),
          GST_MAP_READ | (request->to_host ? 0 : GST_MAP_CUDA), error))
    return FALSE;

  const int batch = cuv_sample_count_items (sample, &mapping->format);
  if (!cuv_tensor_from_image (
          &tensor, &loan->axes, &mapping->format, &mapping->image, request->plane, batch, error))
    return FALSE;
  if (request->copy) {
    if (!cuv_dense_copy_make (&loan->copy, mapping, request->plane, error) ||
        !cuv_tensor_from_image (&tensor, &loan->axes, &mapping->format, &loan->copy.image,
            request->plane, batch, error))
      return FALSE;
    cuv_mapping_close (mapping);
  }

  tensor.device_type = mapping->context ? DLPACK_CUDA : DLPACK_CPU;
  tensor.device_id = mapping->context ? cuv_buffer_device_id (buffer) : 0;
  loan->legacy = (DLManagedTensor){ tensor, loan, delete_legacy };
  /* Whether a tee or an element still shares a frame depends on timing, so none is writable. */
  loan->versioned = (DLManagedTensorVersioned){ DLPACK_MAJOR, 0, loan, delete_versioned,
    request->copy ? DLPACK_IS_COPIED : DLPACK_READ_ONLY, tensor };
  return !mapping->context || precede_borrower (loan, tensor.device_id, request->stream, error);
}

static PyObject *
export_tensor (PyObject *module, PyObject *arguments)
{
  g_autoptr (GError) error = NULL;
  GstSample *sample;
  Request request;
  gboolean lent;

  if (!PyArg_ParseTuple (arguments, "O&inppp", cuv_unwrap_sample, &sample, &request.plane,
          &request.stream, &request.versioned, &request.to_host, &request.copy))
    return NULL;

  Loan *loan = g_new0 (Loan, 1);
  loan->process = cuv_process_id ();
  CUV_WITHOUT_GIL (lent = lend (loan, sample, &request, &error));
  PyObject *capsule = !lent ?
      cuv_raise (error, PyExc_BufferError) :
      request.versioned ?
      PyCapsule_New (&loan->versioned, DLPACK_VERSIONED_CAPSULE, drop_unless_borrowed) :
      PyCapsule_New (&loan->legacy, DLPACK_CAPSULE, drop_unless_borrowed);
  if (!capsule)
    give_back (loan);
  return capsule;
}

PyMethodDef cuv_export_functions[] = { { "export", export_tensor, METH_VARARGS }, { 0 } };
