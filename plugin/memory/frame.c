#include "plugin/memory/frame.h"

#include "kernels/core/copy.h"
#include "plugin/memory/layout.h"

static gboolean
is_resident (GstBuffer *buffer, const CuvEngine *engine)
{
  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);

  return gst_buffer_n_memory (buffer) == 1 && gst_is_cuda_memory (memory) &&
      cuv_contexts_match (GST_CUDA_MEMORY_CAST (memory)->context, engine->context);
}

static gboolean
frame_open (CuvFrame *frame, CuvEngine *engine, CuvLane *lane, GstBuffer *buffer,
    const CuvFormat *format, GstMapFlags access, GError **error)
{
  const gsize size = gst_buffer_get_size (buffer);
  uint8_t *data;

  frame->buffer = NULL;
  frame->map.memory = NULL;
  frame->lane = NULL;
  if (!cuv_buffer_locate (buffer, format, &frame->view.image, error))
    return FALSE;

  if (!engine->context || is_resident (buffer, engine)) {
    if (!gst_buffer_map (buffer, &frame->map, access | (engine->context ? GST_MAP_CUDA : 0))) {
      g_set_error_literal (
          error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, "could not map a buffer");
      return FALSE;
    }
    data = frame->map.data;
  } else {
    frame->lane = lane;
    data = access == GST_MAP_READ ?
        cuv_lane_upload (lane, engine->executor, engine->context, buffer) :
        cuv_lane_reserve (lane, engine->executor, size);
    if (!data)
      return cuv_engine_check (engine, error);
  }

  frame->buffer = buffer;
  frame->view.format = format;
  frame->view.end = data + size;
  /* A download would show the padding to the world. */
  frame->view.keeps_padding = frame->lane != NULL;
  for (int p = 0; p < frame->view.image.n_planes; p++)
    frame->view.image.planes[p].data = data + (uintptr_t) frame->view.image.planes[p].data;
  return TRUE;
}

static void
follow_producer (const CuvFrame *frame, CuvEngine *engine)
{
  cudaStream_t producer =
      engine->context && !frame->lane ? cuv_cuda_memory_get_stream (frame->map.memory) : NULL;

  if (producer)
    cuv_engine_order (engine, producer, engine->executor->stream);
}

gboolean
cuv_frame_open_input (CuvFrame *frame, CuvEngine *engine, CuvLane *lane, GstBuffer *buffer,
    const CuvFormat *format, GError **error)
{
  if (!frame_open (frame, engine, lane, buffer, format, GST_MAP_READ, error))
    return FALSE;
  follow_producer (frame, engine);
  return TRUE;
}

/* Nobody tracks a memory's readers. Whoever writes it next does so on its stream, which is made to
 * wait for our kernels. If it has none, the host has to. */
void
cuv_frame_close_input (CuvFrame *frame, CuvEngine *engine)
{
  if (!frame->buffer)
    return;
  if (frame->lane) {
    cuv_lane_release (frame->lane, engine->executor);
    return;
  }
  if (engine->context) {
    cudaStream_t producer = cuv_cuda_memory_get_stream (frame->map.memory);

    if (producer) {
      cuv_engine_order (engine, engine->executor->stream, producer);
      cuv_cuda_memory_mark_busy (frame->map.memory);
    } else {
      engine->must_wait = "the input's memory has no CUDA stream, as always in GStreamer 1.22";
    }
  }
  gst_buffer_unmap (frame->buffer, &frame->map);
}

/* Behind a tee, cudaconvert waits for a frame, starts a kernel on its own stream and lets go of the
 * buffer at once. Nothing says which stream that is, but the default one comes after them all. */
static void
follow_unknown_readers (CuvEngine *engine, GstBuffer *buffer)
{
  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);

  if (!engine->peer_shares_stream && cuv_cuda_memory_was_awaited (memory) &&
      gst_is_cuda_memory (memory))
    cuv_engine_order (engine, cudaStreamLegacy, engine->executor->stream);
}

/* A decoder's surface is left alone, since the decoder may read it again. */
gboolean
cuv_frame_can_be_drawn_on (const CuvEngine *engine, GstBuffer *buffer)
{
  if (!gst_buffer_is_writable (buffer) || gst_buffer_n_memory (buffer) != 1)
    return FALSE;

  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);
  /* A plain reference, such as an application's, does not make a memory unwritable. */
  return gst_memory_is_writable (memory) && GST_MINI_OBJECT_REFCOUNT_VALUE (memory) == 1 &&
      !GST_MEMORY_IS_READONLY (memory) && !gst_buffer_get_parent_buffer_meta (buffer) &&
      (engine->context ? is_resident (buffer, engine) && !cuv_cuda_memory_is_lent (memory) :
                         !gst_is_cuda_memory (memory));
}

gboolean
cuv_frame_open_in_place (
    CuvFrame *frame, CuvEngine *engine, GstBuffer *buffer, const CuvFormat *format, GError **error)
{
  follow_unknown_readers (engine, buffer);
  if (!frame_open (frame, engine, NULL, buffer, format, GST_MAP_READWRITE, error))
    return FALSE;
  follow_producer (frame, engine);
  return TRUE;
}

gboolean
cuv_frame_open_output (CuvFrame *frame, CuvEngine *engine, CuvLane *lane, GstBuffer *buffer,
    const CuvFormat *format, GError **error)
{
  follow_unknown_readers (engine, buffer);
  return frame_open (frame, engine, lane, buffer, format, GST_MAP_WRITE, error);
}

/* In system memory, interlaced 4:2:0 has an even number of chroma rows, and readers take the last
 * one for the bottom field's last row. Where the picture has an odd number, that row is a copy. */
static void
fill_spare_chroma_row (const CuvView *view, CuvExecutor *executor)
{
  CuvImage from = view->image, to = view->image;

  from.n_planes = to.n_planes = 0;
  for (int p = 0; p < view->image.n_planes; p++) {
    CuvPlane plane = view->image.planes[p];
    const int rows = plane.height;

    if (plane.grid_y == CUV_GRID_FULL || rows % 2 == 0)
      continue;
    plane.height = 1;
    from.planes[from.n_planes] = to.planes[to.n_planes] = plane;
    from.planes[from.n_planes++].data += MAX (rows - 2, 0) * plane.stride;
    to.planes[to.n_planes++].data += rows * plane.stride;
  }
  if (to.n_planes > 0)
    cuv_copy (executor, &from, &to);
}

void
cuv_frame_close_output (CuvFrame *frame, CuvEngine *engine)
{
  if (!frame->buffer)
    return;
  if (frame->view.format->interlace && (frame->lane || !engine->context))
    fill_spare_chroma_row (&frame->view, engine->executor);
  if (frame->lane) {
    cuv_lane_download (frame->lane, engine->executor, gst_buffer_peek_memory (frame->buffer, 0));
    return;
  }
  if (engine->context && cuv_cuda_memory_get_stream (frame->map.memory) != engine->executor->stream)
    engine->must_wait =
        "the output's memory is not on our CUDA stream, as always in GStreamer 1.22";
  gst_buffer_unmap (frame->buffer, &frame->map);
}
