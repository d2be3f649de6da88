#include "plugin/output.h"

#include "plugin/compositions.h"
#include "plugin/labels.h"
#include "plugin/memory/layout.h"
#include "plugin/messages.h"
#include "plugin/regions.h"

static gboolean
output_is_input (const CuvTransform *self)
{
  const CuvFormats *formats = &self->control.formats;

  return formats->wanted.shortcut != CUV_NO_SHORTCUT && self->peer.same_memory &&
      cuv_format_equal (&formats->in, &formats->out);
}

static gboolean
may_share_samples (const CuvTransform *self)
{
  return self->control.formats.wanted.shortcut == CUV_KEEPS_SAMPLES && self->peer.same_memory;
}

gboolean
cuv_output_may_be_input (const CuvTransform *self)
{
  return output_is_input (self) || may_share_samples (self);
}

/* This is decided for each buffer, since upstream lays frames out as we allow, not as our peer
 * does. */
static gboolean
can_pass_through (CuvTransform *self, GstBuffer *buffer)
{
  const CuvFormat *format = &self->control.formats.in;
  CuvImage image;

  return output_is_input (self) && cuv_buffer_locate (buffer, format, &image, NULL) &&
      (self->peer.reads_strides || cuv_buffer_has_default_layout (buffer, format)) &&
      (self->peer.crops || !gst_buffer_get_video_crop_meta (buffer));
}

/* A buffer of the output's format that shares the memory of @buffer, or NULL if it cannot. */
static GstBuffer *
reinterpret (CuvTransform *self, GstBuffer *buffer)
{
  const CuvFormats *formats = &self->control.formats;
  GstBuffer *view = may_share_samples (self) ?
      cuv_buffer_reinterpret (buffer, &formats->in, &formats->out) :
      NULL;

  if (view)
    cuv_base_class ()->copy_metadata (&self->parent, buffer, view);
  return view;
}

static gboolean
was_interrupted (const CuvTransform *self)
{
  return cuv_executor_is_interrupted (self->processor.engine->executor);
}

/* Completes @call, and runs it on the frame at hand of @kept. */
static gboolean
run_on (CuvTransform *self, const CuvKeptFrames *kept, CuvCall call, GstBuffer *out, GError **error)
{
  const int mask = cuv_element_mask_side (self->element);
  const CuvBuffers buffers = { kept, &self->pairs, out };
  CuvOperation *operation = self->control.operation;

  call.formats = &self->control.formats;
  call.first_field = cuv_buffer_first_field (kept->ahead[0].buffer, &call.formats->in);
  call.mask_is_unknown = mask >= 0 && self->pairs.frames[mask].missed &&
      operation->settings->sides.on_timeout == CUV_LATE_SELECT_ALL;
  self->processor.engine->executor->threads = g_atomic_int_get (&self->threads);
  return cuv_processor_run (&self->processor, operation, &buffers, call, error);
}

/* Runs the operation on the frame at hand, and sends its report out with @carrier. */
static gboolean
run (CuvTransform *self, CuvCall call, GstBuffer *out, GstBuffer *carrier, GError **error)
{
  const CuvKeptFrame *frame = &self->kept.ahead[0];
  const CuvReportSettings *settings = &self->control.operation->settings->report;

  call.stage = frame->was_processed ? CUV_CONCLUDE_ONLY : CUV_WHOLE_RUN;
  call.frame = frame->was_processed ?
      frame->number :
      cuv_reporter_number (&self->reporter, self->kept.outputs_made > 0);
  if (!(self->element->flags & CUV_REPORTS))
    return run_on (self, &self->kept, call, out, error);

  GstCustomMeta *meta = cuv_reporter_begin (
      &self->reporter, call.frame, frame->buffer, &self->parent.segment, carrier);
  call.report = gst_custom_meta_get_structure (meta);
  return run_on (self, &self->kept, call, out, error) &&
      (was_interrupted (self) ||
          cuv_reporter_send (&self->reporter, settings, carrier, meta, error));
}

gboolean
cuv_output_process_early (CuvTransform *self, CuvKeptFrame *frame, GError **error)
{
  const CuvKeptFrames alone = { .ahead = { *frame }, .n_ahead = 1 };

  frame->was_processed = TRUE;
  frame->number = cuv_reporter_number (&self->reporter, FALSE);
  cuv_regions_read (frame->buffer, self->processor.regions);
  return run_on (
      self, &alone, (CuvCall){ .frame = frame->number, .stage = CUV_PROCESS_ONLY }, NULL, error);
}

/* GST_CLOCK_TIME_NONE unless both buffers are there, with times that rise. */
static GstClockTime
time_between (GstBuffer *first, GstBuffer *second)
{
  if (!first || !second || !GST_BUFFER_PTS_IS_VALID (second) ||
      GST_BUFFER_PTS (first) >= GST_BUFFER_PTS (second))
    return GST_CLOCK_TIME_NONE;
  return GST_BUFFER_PTS (second) - GST_BUFFER_PTS (first);
}

/* For a frame of @count outputs whose buffer states no duration: the time until the next frame, or
 * else that of the frame rate, or else the time since the last frame. */
static GstClockTime
guess_duration (const CuvTransform *self, int count)
{
  GstBuffer *frame = self->kept.ahead[0].buffer, *next = self->kept.ahead[1].buffer;
  const GstClockTime until_next = time_between (frame, next);

  if (GST_CLOCK_TIME_IS_VALID (until_next))
    return until_next;
  if (GST_CLOCK_TIME_IS_VALID (self->frame_time))
    return self->frame_time * count / self->control.formats.wanted.rate;
  return next ? GST_CLOCK_TIME_NONE : time_between (self->kept.before[0].buffer, frame);
}

/* Computes into a buffer of our pool. */
static GstFlowReturn
compute (CuvTransform *self, CuvCall call, int count, GstBuffer **out, GError **error)
{
  const CuvFormats *formats = &self->control.formats;
  GstBuffer *in = self->kept.ahead[0].buffer;
  const GstFlowReturn flow = cuv_base_class ()->prepare_output_buffer (&self->parent, in, out);

  if (flow == GST_FLOW_ERROR)
    cuv_engine_fail_to_allocate (self->processor.engine, error);
  if (flow != GST_FLOW_OK)
    return flow;

  if (output_is_input (self))
    cuv_note (self->processor.engine->executor, CUV_NOTE_STAGING_COPY,
        formats->wanted.shortcut == CUV_DRAWS_ON_INPUT ?
            "the frame is shared or laid out oddly, so it cannot be drawn on" :
            "the next element reads no video meta or no crop meta, so frames cannot pass through");
  cuv_buffer_relabel_fields (*out, cuv_buffer_first_field (in, &formats->in), formats);
  if (formats->wanted.rate > 1)
    cuv_buffer_share_time (*out, call.output, count, guess_duration (self, count));
  if (self->kept.outputs_made > 0)
    GST_BUFFER_FLAG_UNSET (*out, GST_BUFFER_FLAG_DISCONT);
  run (self, call, *out, *out, error);
  return GST_FLOW_OK;
}

static gboolean
blends_compositions (const CuvTransform *self)
{
  return (self->element->flags & CUV_BLENDS_COMPOSITIONS) != 0;
}

static gboolean
has_drawing (const CuvTransform *self)
{
  const CuvControl *control = &self->control;
  GstBuffer *in = self->kept.ahead[0].buffer;

  if (control->formats.wanted.shortcut != CUV_DRAWS_ON_INPUT)
    return FALSE;
  return !cuv_operation_is_idle (control->operation, &control->formats, self->processor.regions) ||
      (blends_compositions (self) && gst_buffer_get_video_overlay_composition_meta (in));
}

GstFlowReturn
cuv_output_make (CuvTransform *self, int index, int count, gboolean ending, GstBuffer **out)
{
  const gboolean draws = has_drawing (self);
  const CuvCall call = { .output = self->parent.segment.rate < 0 ? count - 1 - index : index,
    .ending = ending };
  GstBuffer **in = &self->kept.ahead[0].buffer;
  GstFlowReturn flow = GST_FLOW_OK;
  GError *error = NULL;

  if (can_pass_through (self, *in) &&
      (!draws || cuv_frame_can_be_drawn_on (self->processor.engine, *in))) {
    GST_LOG_OBJECT (self, draws ? "the frame is drawn on" : "the frame passes through");
    if (cuv_formats_only_measure (&self->control.formats, self->element)) {
      *in = gst_buffer_make_writable (*in);
      run (self, call, NULL, *in, &error);
    } else if (draws) {
      run (self, call, *in, *in, &error);
      if (blends_compositions (self))
        cuv_compositions_drop (in);
    }
    *out = gst_buffer_ref (*in);
  } else if (!(*out = reinterpret (self, *in))) {
    flow = compute (self, call, count, out, &error);
    if (flow == GST_FLOW_OK && blends_compositions (self))
      cuv_compositions_drop (out);
  }

  if (!cuv_post_error (self, &error))
    flow = GST_FLOW_ERROR;
  else if (was_interrupted (self))
    flow = GST_FLOW_FLUSHING;
  if (flow != GST_FLOW_OK)
    gst_clear_buffer (out);
  return flow;
}

GstFlowReturn
cuv_output_skip (CuvTransform *self)
{
  g_autoptr (GstBuffer) unsent = gst_buffer_new ();
  GError *error = NULL;

  run (self, (CuvCall){ 0 }, NULL, unsent, &error);
  return cuv_post_error (self, &error) ? GST_FLOW_OK : GST_FLOW_ERROR;
}
