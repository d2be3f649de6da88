#include "plugin/processor.h"

#include "plugin/compositions.h"
#include "plugin/memory/layout.h"
#include "plugin/messages.h"
#include "plugin/regions.h"

enum {
  FIRST_SIDE = 1,
  FIRST_EARLIER = FIRST_SIDE + CUV_MAX_SIDES,
  FIRST_LATER = FIRST_EARLIER + CUV_MAX_HISTORY
};

/* A frame that is not open has no buffer. */
typedef struct {
  CuvFrame inputs[CUV_MAX_INPUTS], out;
} Frames;

gboolean
cuv_processor_start (
    CuvProcessor *processor, GstElement *element, GstCudaContext *context, GError **error)
{
  *processor = (CuvProcessor){ cuv_engine_new (context, error), { element } };
  if (!processor->engine)
    return FALSE;
  cuv_log_listen_to (&processor->log, processor->engine->executor);
  processor->regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));
  processor->new_regions = g_array_new (FALSE, FALSE, sizeof (CuvRegion));
  processor->rectangles = g_ptr_array_new ();
  return TRUE;
}

void
cuv_processor_stop (CuvProcessor *processor, CuvOperation *operation)
{
  CuvEngine *engine = g_steal_pointer (&processor->engine);
  CuvExecutor *executor = engine && cuv_engine_enter (engine, NULL) ? engine->executor : NULL;

  if (operation)
    cuv_operation_free (operation, executor);
  if (executor) {
    cuv_lane_clear (&processor->download, executor);
    for (int i = 0; i < CUV_MAX_INPUTS; i++)
      cuv_lane_clear (&processor->uploads[i], executor);
    cuv_engine_leave (engine, NULL);
  }
  g_clear_pointer (&engine, cuv_engine_free);
  g_clear_pointer (&processor->regions, g_array_unref);
  g_clear_pointer (&processor->new_regions, g_array_unref);
  g_clear_pointer (&processor->rectangles, g_ptr_array_unref);
  cuv_log_forget (&processor->log);
}

/* An element chooses its GPU before a decoder upstream has a context to share. */
static void
warn_of_another_gpu (const CuvProcessor *processor, const CuvFrame *frame, CuvWarnings *warnings)
{
  GstMemory *memory = frame->lane ? gst_buffer_peek_memory (frame->buffer, 0) : NULL;

  if (!memory || !gst_is_cuda_memory (memory))
    return;

  const int theirs = cuv_context_device_id (GST_CUDA_MEMORY_CAST (memory)->context),
            ours = cuv_context_device_id (processor->engine->context);
  if (theirs != ours)
    cuv_warn_once (warnings,
        "frames come from GPU %d and are each copied to GPU %d; set cuda-device-id=%d", theirs,
        ours, theirs);
}

/* With @repeats, the input at @index was this buffer for the last run too. NULL on failure. */
static const CuvView *
open_input (CuvProcessor *processor, Frames *frames, int index, GstBuffer *buffer,
    const CuvFormat *format, gboolean repeats, GError **error)
{
  CuvFrame *frame = &frames->inputs[index];
  CuvLane *lane = &processor->uploads[index];

  lane->repeat = repeats;
  return cuv_frame_open_input (frame, processor->engine, lane, buffer, format, error) ?
      &frame->view :
      NULL;
}

static gboolean
open_frames (CuvProcessor *processor, const CuvBuffers *buffers, Frames *frames, CuvCall *call,
    GError **error)
{
  const CuvFormats *formats = call->formats;
  const CuvKeptFrames *kept = buffers->kept;
  const CuvKeptFrame *main = &kept->ahead[0];

  if (call->stage == CUV_CONCLUDE_ONLY && !buffers->out)
    return TRUE;

  call->in = &frames->inputs[0].view;
  if (buffers->out == main->buffer ?
          !cuv_frame_open_in_place (
              frames->inputs, processor->engine, main->buffer, &formats->in, error) :
          !open_input (processor, frames, 0, main->buffer, &formats->in, main->unmoved, error))
    return FALSE;

  for (int i = 0; i < CUV_MAX_SIDES; i++) {
    const CuvSideFrame *side = &buffers->pairs->frames[i];

    if (!side->buffer || call->stage == CUV_CONCLUDE_ONLY)
      continue;

    /* The same picture may come in another buffer, and its upload still serves. */
    const gboolean repeats =
        buffers->pairs->were_read && side->serial == processor->side_serials[i];
    CuvLane *lane = &processor->uploads[FIRST_SIDE + i];
    if (repeats && lane->last)
      lane->last = side->buffer;
    processor->side_serials[i] = 0;
    call->sides[i] =
        open_input (processor, frames, FIRST_SIDE + i, side->buffer, &side->format, repeats, error);
    if (!call->sides[i]) {
      g_prefix_error (error, "on the \"%s\" pad, ", side->pad);
      return FALSE;
    }
    call->side_serials[i] = processor->side_serials[i] = side->serial;
  }
  for (int i = 0; i < CUV_MAX_HISTORY && call->stage == CUV_WHOLE_RUN; i++) {
    const CuvKeptFrame *earlier = &kept->before[i], *later = &kept->ahead[1 + i];

    if (earlier->buffer &&
        !(call->before[i] = open_input (processor, frames, FIRST_EARLIER + i, earlier->buffer,
              &formats->in, earlier->unmoved, error)))
      return FALSE;
    if (later->buffer &&
        !(call->after[i] = open_input (processor, frames, FIRST_LATER + i, later->buffer,
              &formats->in, later->unmoved, error)))
      return FALSE;
  }

  call->out = !buffers->out ? NULL : buffers->out == main->buffer ? call->in : &frames->out.view;
  return call->out != &frames->out.view ||
      cuv_frame_open_output (&frames->out, processor->engine, &processor->download, buffers->out,
          &formats->out, error);
}

static gboolean
run_on_frames (CuvProcessor *processor, CuvOperation *operation, const CuvBuffers *buffers,
    Frames *frames, CuvCall *call, GError **error)
{
  GstBuffer *main = buffers->kept->ahead[0].buffer;

  if (!open_frames (processor, buffers, frames, call, error))
    return FALSE;
  if (call->in)
    warn_of_another_gpu (processor, &frames->inputs[0], &operation->warnings);

  g_array_set_size (processor->new_regions, 0);
  call->regions = processor->regions;
  call->new_regions = processor->new_regions;
  if (operation->element->flags & CUV_BLENDS_COMPOSITIONS) {
    cuv_compositions_read (main, processor->rectangles);
    call->rectangles = processor->rectangles;
  }
  if (!cuv_operation_run (operation, processor->engine->executor, call, error))
    return FALSE;
  cuv_regions_write (buffers->out ? buffers->out : main, processor->new_regions);
  return TRUE;
}

gboolean
cuv_processor_run (CuvProcessor *processor, CuvOperation *operation, const CuvBuffers *buffers,
    CuvCall call, GError **error)
{
  CuvEngine *engine = processor->engine;
  Frames frames;

  if ((operation->element->flags & CUV_MOVES_PIXELS) &&
      cuv_buffer_has_pending_crop (buffers->kept->ahead[0].buffer, &call.formats->in)) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected the buffer's crop meta to have the size that its caps state");
    return FALSE;
  }
  if (!cuv_engine_enter (engine, error))
    return FALSE;

  cuv_log_begin_range (processor->log.element);
  frames.out.buffer = NULL;
  for (int i = 0; i < CUV_MAX_INPUTS; i++)
    frames.inputs[i].buffer = NULL;
  gboolean done = run_on_frames (processor, operation, buffers, &frames, &call, error);

  cuv_frame_close_output (&frames.out, engine);
  for (int i = 0; i < CUV_MAX_INPUTS; i++)
    cuv_frame_close_input (&frames.inputs[i], engine);
  done &= cuv_engine_leave (engine, done ? error : NULL);
  cuv_log_end_range ();

  for (char *text; (text = cuv_warnings_take (&operation->warnings)); g_free (text))
    cuv_post_warning (processor->log.element, "%s", text);
  return done;
}

gboolean
cuv_processor_drain (CuvProcessor *processor, GError **error)
{
  processor->engine->must_wait = "the stream has ended";
  return cuv_engine_enter (processor->engine, error) && cuv_engine_leave (processor->engine, error);
}
