#include "plugin/flow.h"

#include "plugin/memory/layout.h"
#include "plugin/messages.h"
#include "plugin/metas.h"
#include "plugin/side/pairing.h"

static gboolean
is_flushing (CuvTransform *self)
{
  GstPad *srcpad = self->parent.srcpad;

  GST_OBJECT_LOCK (srcpad);
  const gboolean flushing = GST_PAD_IS_FLUSHING (srcpad);
  GST_OBJECT_UNLOCK (srcpad);
  return flushing;
}

void
cuv_flow_reset (CuvTransform *self)
{
  if (self->control.operation)
    cuv_operation_reset (self->control.operation);
  cuv_kept_frames_trim (&self->kept, 0);
}

static void
reset_if_wanted (CuvTransform *self)
{
  if (g_atomic_int_compare_and_exchange (&self->reset_wanted, TRUE, FALSE))
    cuv_flow_reset (self);
}

/* Tells downstream that @buffer has no output. */
static GstFlowReturn
send_gap (CuvTransform *self, GstBuffer *buffer)
{
  if (GST_BUFFER_PTS_IS_VALID (buffer))
    gst_pad_push_event (self->parent.srcpad,
        gst_event_new_gap (GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer)));
  return is_flushing (self) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

/* A bit for each side that is waited for even before its pad is requested. */
static guint
needed_sides (const CuvTransform *self)
{
  guint needed = 0;

  for (int side = 0; side < self->sides.count; side++)
    if (cuv_element_pad_need (self->element, side, self->control.operation->settings->own,
            &self->control.arriving) == CUV_PAD_NEEDED)
      needed |= 1 << side;
  return needed;
}

static gboolean
is_dropped_for_a_side (const CuvTransform *self)
{
  gboolean missed = FALSE;

  for (int side = 0; side < self->sides.count; side++)
    missed |= self->pairs.frames[side].missed;
  return missed && self->control.operation->settings->sides.on_timeout == CUV_LATE_DROP;
}

/* Settles the settings, side frames and caps for @buffer. */
static GstFlowReturn
prepare_for (CuvTransform *self, GstBuffer **buffer)
{
  CuvControl *control = &self->control;
  GError *error = NULL;

  if (cuv_engine_has_failed (self->processor.engine))
    return GST_FLOW_ERROR;
  if (!cuv_control_has_caps (control))
    return GST_FLOW_NOT_NEGOTIATED;
  cuv_stamper_stamp (&self->stamper, buffer, self->parent.sinkpad, &control->arriving, &error);
  if (!cuv_post_error (self, &error))
    return GST_FLOW_ERROR;

  cuv_control_before_pairing (control, *buffer);
  GstFlowReturn flow = cuv_sides_pair (
      &self->sides, *buffer, &self->parent.segment, needed_sides (self), &self->pairs);
  if (flow != GST_FLOW_OK)
    return flow;
  if (!cuv_control_after_pairing (control, &self->pairs))
    return is_flushing (self) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
  if (!is_dropped_for_a_side (self))
    return GST_FLOW_OK;

  flow = send_gap (self, *buffer);
  return flow == GST_FLOW_OK ? GST_BASE_TRANSFORM_FLOW_DROPPED : flow;
}

static GstFlowReturn
flow_submit_input_buffer (GstBaseTransform *base, gboolean discont, GstBuffer *buffer)
{
  CuvTransform *self = (CuvTransform *) base;
  GstFlowReturn flow = prepare_for (self, &buffer);

  if (flow == GST_FLOW_OK)
    flow = cuv_base_class ()->submit_input_buffer (base, discont, buffer);
  else
    gst_buffer_unref (buffer);
  if (!base->queued_buf)
    cuv_pairs_release (&self->pairs, FALSE);
  return flow;
}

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

guint
cuv_flow_buffers_held (CuvTransform *self)
{
  const int kept =
      MAX (cuv_operation_history (self->control.operation).before, self->element->outputs != NULL);

  return kept + (output_is_input (self) || may_share_samples (self) ? self->peer.holds : 0);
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
flow_transform_meta (GstBaseTransform *base, GstBuffer *out, GstMeta *meta, GstBuffer *in)
{
  CuvTransform *self = (CuvTransform *) base;

  return cuv_meta_still_holds (meta, in, self->element, &self->control.formats);
}

static gboolean
was_interrupted (const CuvTransform *self)
{
  return cuv_executor_is_interrupted (self->processor.engine->executor);
}

static CuvCall
call_for (const CuvTransform *self, const CuvBuffers *buffers)
{
  const int mask = cuv_element_mask_side (self->element);

  return (CuvCall){ &self->control.formats, .frame = self->reporter.frames,
    .mask_is_unknown = buffers->pairs && mask >= 0 && buffers->pairs->frames[mask].missed &&
        self->control.operation->settings->sides.on_timeout == CUV_LATE_SELECT_ALL,
    .ending = !buffers->pairs };
}

/* Runs the operation, and sends its report out with @carrier. */
static gboolean
run (CuvTransform *self, const CuvBuffers *buffers, GstBuffer *carrier, GError **error)
{
  CuvOperation *operation = self->control.operation;
  CuvCall call = call_for (self, buffers);

  self->processor.engine->executor->threads = g_atomic_int_get (&self->threads);
  if (!(self->element->flags & CUV_REPORTS))
    return cuv_processor_run (&self->processor, operation, buffers, call, error);

  g_autoptr (GstStructure) report = call.report =
      cuv_reporter_begin (&self->reporter, buffers->in, &self->parent.segment);
  return cuv_processor_run (&self->processor, operation, buffers, call, error) &&
      (was_interrupted (self) ||
          cuv_reporter_send (
              &self->reporter, &operation->settings->report, carrier, report, error));
}

/* Gives @out a new reference. The input may be replaced by a writable copy. */
static GstFlowReturn
produce (CuvTransform *self, CuvBuffers *buffers, GstBuffer **out)
{
  const gboolean measures = (self->element->flags & CUV_PASSES_FRAMES) != 0;
  GstFlowReturn flow = GST_FLOW_OK;
  GError *error = NULL;

  if (can_pass_through (self, buffers->in)) {
    GST_LOG_OBJECT (self, "the frame passes through");
    buffers->in = measures ? gst_buffer_make_writable (buffers->in) : buffers->in;
    if (measures)
      run (self, buffers, buffers->in, &error);
    *out = gst_buffer_ref (buffers->in);
  } else if (!(*out = reinterpret (self, buffers->in))) {
    flow = cuv_base_class ()->prepare_output_buffer (&self->parent, buffers->in, out);
    buffers->out = *out;
    if (flow == GST_FLOW_ERROR)
      cuv_engine_fail_to_allocate (self->processor.engine, &error);
    if (flow == GST_FLOW_OK && output_is_input (self))
      cuv_note (self->processor.engine->executor, CUV_NOTE_STAGING_COPY,
          "the next element reads no video meta or no crop meta, so frames cannot pass through");
    if (flow == GST_FLOW_OK)
      run (self, buffers, *out, &error);
  }

  if (!cuv_post_error (self, &error))
    flow = GST_FLOW_ERROR;
  else if (was_interrupted (self))
    flow = GST_FLOW_FLUSHING;
  if (flow != GST_FLOW_OK)
    gst_clear_buffer (out);
  return flow;
}

/* Runs a frame that gives no output. */
static GstFlowReturn
swallow (CuvTransform *self, const CuvBuffers *buffers)
{
  GError *error = NULL;

  run (self, buffers, NULL, &error);
  return cuv_post_error (self, &error) ? send_gap (self, buffers->in) : GST_FLOW_ERROR;
}

/* Keeps @buffer if later frames see it, or if an output may fall due for it. */
static GstFlowReturn
move_past (CuvTransform *self, GstBuffer *buffer)
{
  CuvHistory wanted = cuv_operation_history (self->control.operation);
  GError *error = NULL;

  wanted.before = MAX (wanted.before, cuv_operation_outputs (self->control.operation, TRUE) > 0);
  cuv_kept_frames_advance (&self->kept, wanted, buffer, &error);
  return cuv_post_error (self, &error) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static GstFlowReturn
flow_generate_output (GstBaseTransform *base, GstBuffer **out)
{
  CuvTransform *self = (CuvTransform *) base;
  const CuvOperation *operation = self->control.operation;

  if (!base->queued_buf)
    return GST_FLOW_OK;

  CuvBuffers buffers = { g_steal_pointer (&base->queued_buf), NULL, &self->pairs, &self->kept };
  reset_if_wanted (self);
  cuv_kept_frames_trim (&self->kept, cuv_operation_history (operation).before);
  GstFlowReturn flow = cuv_operation_outputs (operation, FALSE) ? produce (self, &buffers, out) :
                                                                  swallow (self, &buffers);

  /* A bad frame is not kept, so it cannot spoil the next one too. */
  if (flow == GST_FLOW_OK && (flow = move_past (self, buffers.in)) != GST_FLOW_OK)
    gst_clear_buffer (out);
  gst_buffer_unref (buffers.in);
  cuv_pairs_release (&self->pairs, flow == GST_FLOW_OK);
  return flow;
}

void
cuv_flow_drain (CuvTransform *self)
{
  GstBuffer *out = NULL;

  reset_if_wanted (self);
  if (!self->kept.before[0].buffer || !cuv_operation_outputs (self->control.operation, TRUE) ||
      cuv_engine_has_failed (self->processor.engine))
    return;

  CuvBuffers buffers = { g_steal_pointer (&self->kept.before[0].buffer) };
  GstFlowReturn flow = produce (self, &buffers, &out);
  gst_buffer_unref (buffers.in);
  if (flow != GST_FLOW_OK)
    return;

  /* Upstream would report this, but has no frame left to learn of it from. */
  flow = gst_pad_push (self->parent.srcpad, out);
  if (flow == GST_FLOW_NOT_NEGOTIATED)
    GST_ELEMENT_FLOW_ERROR (self, flow);
}

/* generate_output() does the work, but without this method the parent class sets up no pool. */
static GstFlowReturn
flow_transform (GstBaseTransform *base, GstBuffer *in, GstBuffer *out)
{
  g_return_val_if_reached (GST_FLOW_NOT_SUPPORTED);
}

void
cuv_flow_install_methods (GstBaseTransformClass *klass)
{
  klass->submit_input_buffer = flow_submit_input_buffer;
  klass->generate_output = flow_generate_output;
  klass->transform = flow_transform;
  klass->transform_meta = flow_transform_meta;
}
