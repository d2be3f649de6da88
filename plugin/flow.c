#include "plugin/transform.h"

#include "plugin/memory/keeping.h"
#include "plugin/memory/layout.h"
#include "plugin/messages.h"
#include "plugin/metas.h"

static GstBaseTransformClass *parent;

static gboolean
is_flushing (CuvTransform *self)
{
  GstPad *srcpad = self->parent.srcpad;

  GST_OBJECT_LOCK (srcpad);
  const gboolean flushing = GST_PAD_IS_FLUSHING (srcpad);
  GST_OBJECT_UNLOCK (srcpad);
  return flushing;
}

static void
release_paired (CuvTransform *self)
{
  for (int id = 0; id < self->sides.count; id++)
    gst_clear_buffer (&self->paired[id].buffer);
}

void
cuv_flow_reset (CuvTransform *self)
{
  cuv_processor_clear_state (&self->processor);
  gst_clear_buffer (&self->earlier.buffer);
  gst_clear_buffer (&self->swallowed);
}

static void
reset_if_wanted (CuvTransform *self)
{
  if (g_atomic_int_compare_and_exchange (&self->reset_wanted, TRUE, FALSE))
    cuv_flow_reset (self);
}

/* Returns whether the side frames differ from those that the output was made for, and if so asks
 * for new caps. */
static gboolean
follow_inputs (CuvTransform *self)
{
  CuvFormats *formats = &self->formats;
  gboolean changed = FALSE;
  int count = 0;

  for (int id = CUV_SIDE_INPUT; id < self->sides.count; id++) {
    if (!self->paired[id].buffer)
      continue;
    changed |= !cuv_format_equal (&formats->inputs[count], &self->paired[id].format);
    formats->inputs[count++] = self->paired[id].format;
  }
  changed |= count != formats->n_inputs;
  formats->n_inputs = count;
  if (changed)
    gst_base_transform_reconfigure_src (&self->parent);
  return changed;
}

/* Returns whether the mask is of another format than the last. */
static gboolean
follow_mask (CuvTransform *self)
{
  const CuvSideFrame *mask = &self->paired[cuv_mask_side (self->element)];
  const CuvFormat last = self->mask;

  self->mask = mask->buffer ? mask->format : (CuvFormat){ 0 };
  return !cuv_format_equal (&self->mask, &last);
}

static GstFlowReturn
pair (CuvTransform *self, GstBuffer *buffer)
{
  const GstFlowReturn flow = cuv_sides_pair (
      &self->sides, buffer, &self->parent.segment, cuv_transform_needs_input (self), self->paired);

  for (int id = 0; id < self->sides.count; id++)
    self->paired[id].used &= self->paired_were_read;
  self->paired_were_read = FALSE;
  return flow;
}

static void
follow_controllers (CuvTransform *self, GstBuffer *buffer)
{
  const GstSegment *segment = &self->parent.segment;
  const GstClockTime time = segment->format == GST_FORMAT_TIME ?
      gst_segment_to_stream_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer)) :
      GST_CLOCK_TIME_NONE;

  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (self), time);
}

/* Settles the settings, side frames and caps for @buffer. */
static GstFlowReturn
prepare_for (CuvTransform *self, GstBuffer **buffer)
{
  const gboolean held = self->held_events.length > 0, combines = self->element->combine != NULL;
  GError *error = NULL;

  if (cuv_engine_has_failed (self->processor.engine))
    return GST_FLOW_ERROR;
  if (!self->negotiated && !held)
    return GST_FLOW_NOT_NEGOTIATED;
  cuv_stamper_stamp (&self->stamper, buffer, self->parent.sinkpad, &self->arriving, &error);
  if (!cuv_post_error (self, &error))
    return GST_FLOW_ERROR;

  follow_controllers (self, *buffer);
  if (!held && !combines)
    cuv_transform_update_settings (self, NULL);

  const GstFlowReturn flow = pair (self, *buffer);
  if (flow != GST_FLOW_OK)
    return flow;

  /* Values that were refused for the last side frames may suit those of another format. */
  const gboolean new_mask = follow_mask (self), new_inputs = combines && follow_inputs (self);
  g_autoptr (GstCaps) retry_caps = (new_mask || new_inputs) && self->not_in_force ?
      gst_pad_get_current_caps (self->parent.sinkpad) :
      NULL;
  if (!held && (combines || retry_caps))
    cuv_transform_update_settings (self, retry_caps);
  if (cuv_transform_release_events (self))
    return GST_FLOW_OK;
  return is_flushing (self) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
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

static gboolean
is_dropped_for_a_side (const CuvTransform *self)
{
  gboolean missed = FALSE;

  for (int id = 0; id < self->sides.count; id++)
    missed |= self->paired[id].missed;
  return missed && self->settings->sides.on_timeout == CUV_LATE_DROP;
}

static GstFlowReturn
flow_submit_input_buffer (GstBaseTransform *base, gboolean discont, GstBuffer *buffer)
{
  CuvTransform *self = (CuvTransform *) base;
  GstFlowReturn flow = prepare_for (self, &buffer);

  if (flow == GST_FLOW_OK && !is_dropped_for_a_side (self)) {
    flow = parent->submit_input_buffer (base, discont, buffer);
  } else {
    if (flow == GST_FLOW_OK && (flow = send_gap (self, buffer)) == GST_FLOW_OK)
      flow = GST_BASE_TRANSFORM_FLOW_DROPPED;
    gst_buffer_unref (buffer);
  }
  if (!base->queued_buf)
    release_paired (self);
  return flow;
}

/* A reference to @buffer, or a copy, that can be held until the next frame. */
static GstBuffer *
keep (GstBuffer *buffer, GError **error)
{
  GstBuffer *kept = cuv_buffer_make_keepable (gst_buffer_ref (buffer));

  if (!kept)
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "could not keep a frame: out of memory");
  return kept;
}

/* Pairs @buffer with the earlier frame that the settings name. The first is its own previous. */
static gboolean
look_back (CuvTransform *self, GstBuffer *buffer, GError **error)
{
  const CuvOperandSource source = self->settings->sides.operand_source;
  CuvSideFrame *operand = &self->paired[CUV_SIDE_INPUT], *earlier = &self->earlier;
  const CuvSideFrame now = { buffer, self->formats.in, .pad = "sink" };
  CuvImage image;

  if (source == CUV_OPERAND_AUTO) {
    gst_clear_buffer (&earlier->buffer);
    return TRUE;
  }

  /* A bad frame must not spoil the next one too. */
  if (!cuv_buffer_locate (buffer, &now.format, &image, error))
    return FALSE;

  gst_clear_buffer (&operand->buffer);
  *operand = earlier->buffer ? *earlier : now;
  gst_buffer_ref (operand->buffer);
  earlier->used = TRUE;
  if (earlier->buffer && source == CUV_OPERAND_FIRST)
    return TRUE;

  gst_clear_buffer (&earlier->buffer);
  *earlier = now;
  earlier->buffer = keep (buffer, error);
  return earlier->buffer != NULL;
}

static gboolean
output_is_input (const CuvTransform *self)
{
  return (cuv_element_only_converts (self->element, self->settings->own) ||
             (self->element->flags & CUV_KEEPS_SAMPLES) || self->element->measure) &&
      self->same_memory && cuv_format_equal (&self->formats.in, &self->formats.out);
}

guint
cuv_flow_buffers_held (CuvTransform *self)
{
  const gboolean keeps_one =
      self->settings->sides.operand_source != CUV_OPERAND_AUTO || self->element->swallows != NULL;
  const gboolean shares = (self->element->flags & CUV_KEEPS_SAMPLES) && self->same_memory;

  return keeps_one +
      (self->negotiated && (output_is_input (self) || shares) ? self->peer_holds : 0);
}

/* This is decided for each buffer, since upstream lays frames out as we allow, not as our peer
 * does. */
static gboolean
can_pass_through (CuvTransform *self, GstBuffer *buffer)
{
  const CuvFormats *formats = &self->formats;
  CuvImage image;

  return output_is_input (self) && cuv_buffer_locate (buffer, &formats->in, &image, NULL) &&
      (self->peer_reads_strides || cuv_buffer_has_default_layout (buffer, &formats->in)) &&
      (self->peer_crops || !gst_buffer_get_video_crop_meta (buffer));
}

/* A buffer of the output's format that shares the memory of @buffer, or NULL if it cannot. */
static GstBuffer *
reinterpret (CuvTransform *self, GstBuffer *buffer)
{
  GstBuffer *view = (self->element->flags & CUV_KEEPS_SAMPLES) && self->same_memory ?
      cuv_buffer_reinterpret (buffer, &self->formats.in, &self->formats.out) :
      NULL;

  if (view)
    parent->copy_metadata (&self->parent, buffer, view);
  return view;
}

static gboolean
flow_transform_meta (GstBaseTransform *base, GstBuffer *out, GstMeta *meta, GstBuffer *in)
{
  CuvTransform *self = (CuvTransform *) base;

  return cuv_meta_still_holds (meta, in, self->element, &self->formats);
}

static gboolean
was_interrupted (const CuvTransform *self)
{
  return cuv_executor_is_interrupted (self->processor.engine->executor);
}

static gboolean
compute (CuvTransform *self, CuvWork *work, GError **error)
{
  const gboolean done = cuv_processor_run (&self->processor, work, error);

  for (char *text; (text = cuv_warnings_take (&self->processor.warnings)); g_free (text))
    cuv_post_warning (self, "%s", text);
  return done;
}

static gboolean
run (CuvTransform *self, CuvWork *work, GstBuffer *out, GError **error)
{
  if (!cuv_element_reports (self->element))
    return !work->out || compute (self, work, error);

  work->frame = self->reporter.frames;
  work->report = cuv_reporter_begin (&self->reporter, work->in, &self->parent.segment);
  const gboolean done = compute (self, work, error) &&
      (was_interrupted (self) ||
          cuv_reporter_send (&self->reporter, &self->settings->report, out, work->report, error));
  gst_structure_free (work->report);
  return done;
}

/* Takes the work's input. */
static GstFlowReturn
produce (CuvTransform *self, CuvWork *work, GstBuffer **out)
{
  GstFlowReturn flow = GST_FLOW_OK;
  GError *error = NULL;

  if (can_pass_through (self, work->in)) {
    work->in = self->element->measure ? gst_buffer_make_writable (work->in) : work->in;
    *out = work->in;
  } else if (!(*out = reinterpret (self, work->in))) {
    flow = parent->prepare_output_buffer (&self->parent, work->in, out);
    work->out = *out;
  }

  if (flow == GST_FLOW_ERROR)
    cuv_engine_fail_to_allocate (self->processor.engine, &error);
  if (flow == GST_FLOW_OK)
    run (self, work, *out, &error);
  if (*out != work->in)
    gst_buffer_unref (work->in);

  if (!cuv_post_error (self, &error))
    flow = GST_FLOW_ERROR;
  else if (was_interrupted (self))
    flow = GST_FLOW_FLUSHING;
  if (flow != GST_FLOW_OK)
    gst_clear_buffer (out);
  return flow;
}

/* Takes the work's input. */
static GstFlowReturn
swallow (CuvTransform *self, CuvWork *work)
{
  g_autoptr (GstBuffer) in = work->in;
  GError *error = NULL;

  if (compute (self, work, &error))
    self->swallowed = keep (in, &error);
  return cuv_post_error (self, &error) ? send_gap (self, in) : GST_FLOW_ERROR;
}

static GstFlowReturn
flow_generate_output (GstBaseTransform *base, GstBuffer **out)
{
  CuvTransform *self = (CuvTransform *) base;
  const CuvElement *element = self->element;
  GError *error = NULL;
  GstFlowReturn flow;

  if (!base->queued_buf)
    return GST_FLOW_OK;

  CuvWork work = { self->settings, &self->formats, g_steal_pointer (&base->queued_buf), NULL,
    self->paired, self->sides.count };
  reset_if_wanted (self);
  gst_clear_buffer (&self->swallowed);
  if (!look_back (self, work.in, &error)) {
    gst_buffer_unref (work.in);
    cuv_post_error (self, &error);
    flow = GST_FLOW_ERROR;
  } else if (element->swallows && element->swallows (self->settings->own, self->processor.state)) {
    flow = swallow (self, &work);
  } else {
    flow = produce (self, &work, out);
  }
  self->paired_were_read = flow == GST_FLOW_OK;
  release_paired (self);
  return flow;
}

void
cuv_flow_drain (CuvTransform *self)
{
  GstBuffer *out = NULL;

  reset_if_wanted (self);
  if (!self->swallowed || cuv_engine_has_failed (self->processor.engine))
    return;

  CuvWork work = { self->settings, &self->formats, g_steal_pointer (&self->swallowed),
    .draining = TRUE };
  if (produce (self, &work, &out) != GST_FLOW_OK)
    return;

  /* Upstream would report this, but has no frame left to learn of it from. */
  const GstFlowReturn flow = gst_pad_push (self->parent.srcpad, out);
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
cuv_flow_install_methods (GstBaseTransformClass *klass, GstBaseTransformClass *parent_class)
{
  parent = parent_class;
  klass->submit_input_buffer = flow_submit_input_buffer;
  klass->generate_output = flow_generate_output;
  klass->transform = flow_transform;
  klass->transform_meta = flow_transform_meta;
}
