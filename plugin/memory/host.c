#include "plugin/memory/host.h"

#include "plugin/log.h"

typedef struct {
  GstAllocator parent;
  GstCudaContext *context;
  gboolean must_pin;
} GstCudaVisionHostAllocator;

typedef GstAllocatorClass GstCudaVisionHostAllocatorClass;

GType gst_cuda_vision_host_allocator_get_type (void);
G_DEFINE_TYPE (GstCudaVisionHostAllocator, gst_cuda_vision_host_allocator, GST_TYPE_ALLOCATOR)

/* A share uses the fields of its parent. */
typedef struct {
  GstMemory memory;
  guint8 *block, *data;
  GMutex lock;
  cudaEvent_t copied; /* follows every copy so far */
  gboolean being_read, being_written;
} HostMemory;

static GstCudaContext *
context_of (GstAllocator *allocator)
{
  return ((GstCudaVisionHostAllocator *) allocator)->context;
}

static HostMemory *
owner_of (GstMemory *memory)
{
  return (HostMemory *) (memory->parent ? memory->parent : memory);
}

static gboolean
succeeded (cudaError_t status, const char *action)
{
  if (status != cudaSuccess)
    GST_ERROR ("Could not %s: %s", action, cudaGetErrorString (status));
  return status == cudaSuccess;
}

static void
unpin (HostMemory *self)
{
  if (self->copied) {
    succeeded (cudaEventSynchronize (self->copied), "finish a copy");
    succeeded (cudaEventDestroy (self->copied), "destroy an event");
  }
  succeeded (cudaFreeHost (self->block), "free pinned memory");
  self->block = NULL;
}

static void
pin (HostMemory *self, gsize size)
{
  if (succeeded (cudaHostAlloc ((void **) &self->block, size, cudaHostAllocDefault),
          "allocate pinned memory") &&
      succeeded (
          cudaEventCreateWithFlags (&self->copied, cudaEventDisableTiming), "create an event"))
    memset (self->block, 0, size);
  else
    unpin (self);
}

static GstMemory *
host_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  GstCudaContext *context = context_of (allocator);
  const gsize align = params->align | gst_memory_alignment,
              total = params->prefix + size + params->padding;
  HostMemory *self = g_new0 (HostMemory, 1);

  if (!context) {
    self->block = g_try_malloc0 (total + align);
  } else if (gst_cuda_context_push (context)) {
    pin (self, total + align);
    gst_cuda_context_pop (NULL);
  }
  if (!self->block) {
    g_free (self);
    return ((GstCudaVisionHostAllocator *) allocator)->must_pin ?
        NULL :
        gst_allocator_alloc (NULL, size, params);
  }

  self->data = self->block + (-(uintptr_t) self->block & align);
  g_mutex_init (&self->lock);
  gst_memory_init (
      &self->memory, params->flags, allocator, NULL, total, align, params->prefix, size);
  return &self->memory;
}

static void
host_free (GstAllocator *allocator, GstMemory *memory)
{
  GstCudaContext *context = context_of (allocator);
  HostMemory *self = (HostMemory *) memory;

  if (self->block) {
    g_mutex_clear (&self->lock);
    if (!context) {
      g_free (self->block);
    } else if (gst_cuda_context_push (context)) {
      unpin (self);
      gst_cuda_context_pop (NULL);
    }
  }
  g_free (self);
}

static gpointer
host_map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  HostMemory *self = owner_of (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->being_written || (self->being_read && (flags & GST_MAP_WRITE))) {
    if (!gst_cuda_context_push (context_of (memory->allocator)))
      return NULL;
    const cudaError_t status = cudaEventSynchronize (self->copied);
    gst_cuda_context_pop (NULL);
    if (!succeeded (status, "finish a copy"))
      return NULL;
    self->being_read = self->being_written = FALSE;
  }
  return self->data;
}

static void
host_unmap (GstMemory *memory)
{
}

static GstMemory *
host_share (GstMemory *memory, gssize offset, gssize size)
{
  GstMemory *owner = &owner_of (memory)->memory;
  HostMemory *share = g_new0 (HostMemory, 1);

  gst_memory_init (&share->memory,
      GST_MINI_OBJECT_FLAGS (owner) | GST_MINI_OBJECT_FLAG_LOCK_READONLY, memory->allocator, owner,
      memory->maxsize, memory->align, memory->offset + offset,
      size < 0 ? memory->size - offset : (gsize) size);
  return &share->memory;
}

/* A deep copy lives for one frame, which is not worth pinning. */
static GstMemory *
host_copy (GstMemory *memory, gssize offset, gssize size)
{
  const guint8 *data = host_map (memory, memory->maxsize, GST_MAP_READ);
  const gsize length = size < 0 ? memory->size - offset : (gsize) size;

  if (!data)
    return NULL;
  gpointer copy = g_memdup2 (data + memory->offset + offset, MAX (length, 1));
  return gst_memory_new_wrapped (0, copy, length, 0, length, copy, g_free);
}

static void
host_allocator_finalize (GObject *object)
{
  gst_clear_object (&((GstCudaVisionHostAllocator *) object)->context);
  G_OBJECT_CLASS (gst_cuda_vision_host_allocator_parent_class)->finalize (object);
}

static void
gst_cuda_vision_host_allocator_class_init (GstCudaVisionHostAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = host_allocator_finalize;
  klass->alloc = host_alloc;
  klass->free = host_free;
}

static void
gst_cuda_vision_host_allocator_init (GstCudaVisionHostAllocator *self)
{
  self->parent.mem_type = "CudaVisionHostMemory";
  self->parent.mem_map = host_map;
  self->parent.mem_unmap = host_unmap;
  self->parent.mem_share = host_share;
  self->parent.mem_copy = host_copy;
}

GstAllocator *
cuv_host_allocator_new (GstCudaContext *context, gboolean must_pin)
{
  GstCudaVisionHostAllocator *self =
      g_object_new (gst_cuda_vision_host_allocator_get_type (), NULL);

  self->context = context ? gst_object_ref (context) : NULL;
  self->must_pin = must_pin;
  if (context)
    self->parent.mem_type = CUV_PINNED_MEMORY_TYPE;
  return gst_object_ref_sink (self);
}

gboolean
cuv_host_memory_is_pinned (GstMemory *memory, GstCudaContext *context)
{
  return memory->allocator &&
      G_OBJECT_TYPE (memory->allocator) == gst_cuda_vision_host_allocator_get_type () &&
      cuv_contexts_match (context_of (memory->allocator), context);
}

cudaError_t
cuv_host_memory_copy (
    GstMemory *memory, void *device, gsize size, enum cudaMemcpyKind kind, cudaStream_t stream)
{
  HostMemory *self = owner_of (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const gboolean writes = kind == cudaMemcpyDeviceToHost;
  void *host = self->data + memory->offset;
  cudaError_t status = cudaSuccess;

  if (self->being_read || self->being_written)
    status = cudaStreamWaitEvent (stream, self->copied, 0);
  if (status == cudaSuccess)
    status = cudaMemcpyAsync (writes ? host : device, writes ? device : host, size, kind, stream);
  if (status == cudaSuccess)
    status = cudaEventRecord (self->copied, stream);
  self->being_written |= writes;
  self->being_read |= !writes;
  return status;
}
