#include "plugin/memory/lane.h"

#include "plugin/memory/host.h"

static void
slot_clear (CuvLaneSlot *slot, CuvExecutor *executor)
{
  cudaEvent_t events[] = { slot->copied, slot->computed };

  for (gsize i = 0; i < G_N_ELEMENTS (events); i++) {
    if (events[i]) {
      cuv_check (executor, cudaEventSynchronize (events[i]), "finish a transfer");
      cuv_check (executor, cudaEventDestroy (events[i]), "destroy an event");
    }
  }
  if (slot->data)
    cuv_check (executor, cudaFree (slot->data), "free GPU memory");
  g_clear_pointer (&slot->bounce, gst_memory_unref);
  *slot = (CuvLaneSlot){ 0 };
}

static gboolean
slot_init (CuvLaneSlot *slot, CuvExecutor *executor, gsize size, cudaStream_t stream)
{
  slot->size = size;
  return cuv_check (executor, cudaEventCreateWithFlags (&slot->copied, cudaEventDisableTiming),
             "create an event") &&
      cuv_check (executor, cudaEventCreateWithFlags (&slot->computed, cudaEventDisableTiming),
          "create an event") &&
      cuv_check (executor, cudaMalloc ((void **) &slot->data, size), "allocate GPU memory") &&
      cuv_check (executor, cudaMemsetAsync (slot->data, 0, size, stream), "clear GPU memory") &&
      cuv_check (executor, cudaEventRecord (slot->copied, stream), "record an event");
}

static CuvLaneSlot *
next_slot (CuvLane *lane, CuvExecutor *executor, gsize size)
{
  if (!lane->stream &&
      !cuv_check (executor, cudaStreamCreateWithFlags (&lane->stream, cudaStreamNonBlocking),
          "create a stream"))
    return NULL;

  lane->current = (lane->current + 1) % CUV_LANE_SLOTS;
  CuvLaneSlot *slot = &lane->slots[lane->current];
  if (slot->size != size) {
    slot_clear (slot, executor);
    slot_init (slot, executor, size, lane->stream);
  }
  return cuv_executor_failure (executor) ? NULL : slot;
}

static GstMemory *
pinned_copy (CuvLaneSlot *slot, CuvExecutor *executor, GstCudaContext *context, GstBuffer *buffer)
{
  GstMapInfo map;

  cuv_note (executor, CUV_NOTE_STAGING_COPY,
      "upstream does not use our pool, so its memory is not pinned");
  if (!slot->bounce) {
    g_autoptr (GstAllocator) allocator = cuv_host_allocator_new (context, TRUE);

    slot->bounce = gst_allocator_alloc (allocator, slot->size, NULL);
  }
  if (!slot->bounce || !gst_memory_map (slot->bounce, &map, GST_MAP_WRITE)) {
    if (cuv_executor_wait (executor))
      cuv_check (executor, cudaErrorMemoryAllocation, "get pinned memory");
    return NULL;
  }
  const gsize copied = gst_buffer_extract (buffer, 0, map.data, slot->size);
  gst_memory_unmap (slot->bounce, &map);
  return cuv_check (executor, copied == slot->size ? cudaSuccess : cudaErrorMapBufferObjectFailed,
             "read the input") ?
      slot->bounce :
      NULL;
}

/* Rare, so the host simply waits. */
static void
copy_from_other_context (CuvLane *lane, CuvLaneSlot *slot, CuvExecutor *executor, GstMemory *memory)
{
  GstMapInfo map;

  if (!gst_memory_map (memory, &map, GST_MAP_READ | GST_MAP_CUDA)) {
    cuv_check (executor, cudaErrorMapBufferObjectFailed, "read the input");
    return;
  }
  cuv_note (executor, CUV_NOTE_TRANSFER,
      "an input is in another CUDA context, and the host waits for its copy");
  cuv_cuda_memory_wait (memory);
  cudaError_t status = cudaErrorDeviceUninitialized;
  if (gst_cuda_context_push (GST_CUDA_MEMORY_CAST (memory)->context)) {
    status = cudaStreamSynchronize (NULL);
    gst_cuda_context_pop (NULL);
  }
  cuv_check (executor, status, "wait for another CUDA context");
  cuv_check (executor,
      cudaMemcpyAsync (slot->data, map.data, slot->size, cudaMemcpyDefault, lane->stream),
      "copy from another CUDA context");
  cuv_check (executor, cudaStreamSynchronize (lane->stream), "copy from another CUDA context");
  gst_memory_unmap (memory, &map);
}

uint8_t *
cuv_lane_upload (CuvLane *lane, CuvExecutor *executor, GstCudaContext *context, GstBuffer *buffer)
{
  if (lane->repeat && lane->last == buffer)
    return lane->slots[lane->current].data;
  lane->last = buffer;

  CuvLaneSlot *slot = next_slot (lane, executor, gst_buffer_get_size (buffer));
  GstMemory *memory = gst_buffer_n_memory (buffer) == 1 ? gst_buffer_peek_memory (buffer, 0) : NULL;

  if (!slot ||
      !cuv_check (
          executor, cudaStreamWaitEvent (lane->stream, slot->computed, 0), "order an upload"))
    return NULL;

  if (memory && gst_is_cuda_memory (memory)) {
    copy_from_other_context (lane, slot, executor, memory);
  } else {
    cuv_note (executor, CUV_NOTE_TRANSFER, "an input in system memory is uploaded");
    if (!memory || !cuv_host_memory_is_pinned (memory, context))
      memory = pinned_copy (slot, executor, context, buffer);
    if (memory)
      cuv_check (executor,
          cuv_host_memory_copy (
              memory, slot->data, slot->size, cudaMemcpyHostToDevice, lane->stream),
          "upload a frame");
  }
  cuv_check (executor, cudaEventRecord (slot->copied, lane->stream), "order an upload");
  return cuv_check (
             executor, cudaStreamWaitEvent (executor->stream, slot->copied, 0), "order an upload") ?
      slot->data :
      NULL;
}

void
cuv_lane_release (CuvLane *lane, CuvExecutor *executor)
{
  cuv_check (executor, cudaEventRecord (lane->slots[lane->current].computed, executor->stream),
      "order a transfer");
}

uint8_t *
cuv_lane_reserve (CuvLane *lane, CuvExecutor *executor, gsize size)
{
  CuvLaneSlot *slot = next_slot (lane, executor, size);

  return slot &&
          cuv_check (executor, cudaStreamWaitEvent (executor->stream, slot->copied, 0),
              "order a download") ?
      slot->data :
      NULL;
}

void
cuv_lane_download (CuvLane *lane, CuvExecutor *executor, GstMemory *memory)
{
  const CuvLaneSlot *slot = &lane->slots[lane->current];

  cuv_note (executor, CUV_NOTE_TRANSFER, "the output is downloaded, as its caps say system memory");
  cuv_lane_release (lane, executor);
  if (cuv_check (
          executor, cudaStreamWaitEvent (lane->stream, slot->computed, 0), "order a download") &&
      cuv_check (executor,
          cuv_host_memory_copy (
              memory, slot->data, slot->size, cudaMemcpyDeviceToHost, lane->stream),
          "download a frame"))
    cuv_check (executor, cudaEventRecord (slot->copied, lane->stream), "order a download");
}

void
cuv_lane_clear (CuvLane *lane, CuvExecutor *executor)
{
  for (int i = 0; i < CUV_LANE_SLOTS; i++)
    slot_clear (&lane->slots[i], executor);
  if (lane->stream)
    cuv_check (executor, cudaStreamDestroy (lane->stream), "destroy a stream");
  lane->stream = NULL;
}
