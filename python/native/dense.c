#include "python/native/dense.h"

#include "python/native/tensor.h"

/* JAX copies a host tensor once more unless it is aligned like this. */
enum { HOST_ALIGNMENT = 64 };

static gsize
dense_size (const CuvPlane *plane)
{
  return (gsize) cuv_plane_pixel_bytes (plane) * plane->width * plane->height;
}

static cudaError_t
allocate (CuvDenseCopy *copy, gsize size)
{
  if (copy->context)
    return cudaMalloc (&copy->data, size);
  return posix_memalign (&copy->data, HOST_ALIGNMENT, size) ? cudaErrorMemoryAllocation :
                                                              cudaSuccess;
}

static cudaError_t
copy_run (const CuvMapping *source, uint8_t *to, const uint8_t *from, gsize bytes)
{
  if (source->context)
    return cudaMemcpyAsync (to, from, bytes, cudaMemcpyDeviceToDevice, source->stream);
  memcpy (to, from, bytes);
  return cudaSuccess;
}

/* Puts @count runs of @bytes, which start @spacing apart at @from, end to end at @to. */
static cudaError_t
gather (const CuvMapping *source, uint8_t *to, const uint8_t *from, gsize spacing, gsize bytes,
    int count)
{
  if (source->context)
    return cudaMemcpy2DAsync (
        to, bytes, from, spacing, bytes, count, cudaMemcpyDeviceToDevice, source->stream);
  for (int i = 0; i < count; i++)
    memcpy (to + i * bytes, from + i * spacing, bytes);
  return cudaSuccess;
}

static cudaError_t
copy_plane (const CuvMapping *source, const CuvPlane *from, const CuvPlane *to)
{
  cudaError_t status = cudaSuccess;

  if (from->step == to->step)
    return gather (source, to->data, from->data, from->stride, to->stride, to->height);
  /* The samples of YUY2, AYUV and their like lie between those of the other planes. */
  for (int y = 0; y < to->height && status == cudaSuccess; y++)
    status = gather (
        source, cuv_plane_row (to, y), cuv_plane_row (from, y), from->step, to->step, to->width);
  return status;
}

gboolean
cuv_dense_copy_make (CuvDenseCopy *copy, const CuvMapping *source, int plane, GError **error)
{
  const int first = MAX (plane, 0), count = plane == CUV_ALL_PLANES ? source->image.n_planes : 1;
  /* The planes of a frame that is one tensor all have the same size. */
  const gsize size = dense_size (&source->image.planes[first]);

  if (source->context && !cuv_cuda_enter (source->context, error))
    return FALSE;
  copy->context = source->context ? gst_object_ref (source->context) : NULL;
  copy->image = source->image;

  /* A batch has no gaps, so the items after the first are copied in one piece. */
  const gsize item = count * size, later = item * (MAX (source->format.batch, 1) - 1);
  cudaError_t status = allocate (copy, item + later);
  if (later && status == cudaSuccess)
    status = copy_run (
        source, (uint8_t *) copy->data + item, source->image.planes[0].data + item, later);
  for (int p = 0; p < count && status == cudaSuccess; p++) {
    CuvPlane *to = &copy->image.planes[first + p];

    to->data = (uint8_t *) copy->data + p * size;
    to->step = cuv_plane_pixel_bytes (to);
    to->stride = (ptrdiff_t) to->step * to->width;
    status = copy_plane (source, &source->image.planes[first + p], to);
  }
  if (source->context) {
    if (status == cudaSuccess)
      status = cudaStreamSynchronize (source->stream);
    gst_cuda_context_pop (NULL);
  }
  return cuv_cuda_succeeded (status, "copy the frame", error);
}

gboolean
cuv_dense_copy_clear (CuvDenseCopy *copy, GError **error)
{
  g_autoptr (GstObject) context = (GstObject *) g_steal_pointer (&copy->context);
  void *data = g_steal_pointer (&copy->data);

  if (!context) {
    free (data);
    return TRUE;
  }
  if (!cuv_cuda_enter (GST_CUDA_CONTEXT (context), error))
    return FALSE;

  const cudaError_t status = cudaFree (data);
  gst_cuda_context_pop (NULL);
  return cuv_cuda_succeeded (status, "free a frame's copy", error);
}
