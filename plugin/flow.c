#include "plugin/flow.h"

#include "plugin/labels.h"
#include "plugin/memory/layout.h"
#include "plugin/messages.h"
#include "plugin/metas.h"
#include "plugin/output.h"
#include "plugin/regions.h"
#include "plugin/side/pairing.h"
#include "plugin/tap.h"

static GstFlowReturn release_waiting (CuvTransform *self);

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
  cuv_kept_frames_clear (&self->kept);
}

static void
reset_if_wanted (CuvTransform *self)
{
  if (!g_atomic_int_compare_and_exchange (&self->reset_wanted, TRUE, FALSE))
    return;
  if (self->element->conclude)
    release_waiting (self);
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

  /* The gap must not overtake earlier frames whose reports were waiting for this one. */
  flow = release_waiting (self);
  if (flow == GST_FLOW_OK)
    flow = send_gap (self, *buffer);
  return flow == GST_FLOW_OK ? GST_BASE_TRANSFORM_FLOW_DROPPED : flow;
}

/* When downstream refuses an output, the parent class asks for no more. Drops the frames that this
 * has left behind, if they are half done, take the next frame's place, or still need their side
 * frames, which the next frame's replace. */
static void
drop_unfinished_frames (CuvTransform *self)
{
  CuvKeptFrames *kept = &self->kept;

  if (self->sides.count > 0 && kept->n_ahead > 0 && !kept->ahead[kept->n_ahead - 1].was_processed) {
    cuv_pairs_release (&self->pairs, FALSE);
    while (kept->n_ahead > 0)
      cuv_kept_frames_skip (kept);
  }
  while (kept->outputs_made > 0 || kept->n_ahead > CUV_MAX_HISTORY)
    cuv_kept_frames_skip (kept);
}

static GstFlowReturn
flow_submit_input_buffer (GstBaseTransform *base, gboolean discont, GstBuffer *buffer)
{
  CuvTransform *self = (CuvTransform *) base;

  drop_unfinished_frames (self);

  /* The parent class marks the next output as a discontinuity, so that has to be this frame's. */
  GstFlowReturn flow = GST_BUFFER_IS_DISCONT (buffer) ? release_waiting (self) : GST_FLOW_OK;

  if (flow == GST_FLOW_OK)
    flow = prepare_for (self, &buffer);
  if (flow == GST_FLOW_OK)
    flow = cuv_base_class ()->submit_input_buffer (base, discont, buffer);
  else
    gst_buffer_unref (buffer);
  if (!base->queued_buf)
    cuv_pairs_release (&self->pairs, FALSE);
  return flow;
}

guint
cuv_flow_buffers_held (CuvTransform *self)
{
  const CuvHistory history =
      cuv_operation_history (self->control.operation, &self->control.formats);

  /* A loop in an application still has the last frame while it waits for the next. */
  const gboolean holds_last =
      cuv_element_defers_outputs (self->element) || (self->element->flags & CUV_TAPS);

  return MAX (history.before, holds_last) + history.after +
      (cuv_output_may_be_input (self) ? self->peer.holds : 0);
}

void
cuv_flow_update_latency (CuvTransform *self)
{
  const GstClockTime at_unknown_rate = GST_SECOND / 25;
  const GstClockTime latency =
      cuv_operation_history (self->control.operation, &self->control.formats).after *
      (GST_CLOCK_TIME_IS_VALID (self->frame_time) ? self->frame_time : at_unknown_rate);

  GST_OBJECT_LOCK (self);
  const gboolean changed = latency != self->latency;
  self->latency = latency;
  GST_OBJECT_UNLOCK (self);
  if (changed)
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static gboolean
flow_transform_meta (GstBaseTransform *base, GstBuffer *out, GstMeta *meta, GstBuffer *in)
{
  CuvTransform *self = (CuvTransform *) base;

  /* Captions are shown once, however many outputs their frame has. */
  if (meta->info->api == GST_VIDEO_CAPTION_META_API_TYPE && self->kept.outputs_made > 0)
    return FALSE;
  return cuv_meta_still_holds (meta, in, self->element, &self->control.formats);
}

/* Ends the frame at hand, and keeps it if later frames see it or an output may fall due for it. */
static GstFlowReturn
move_on (CuvTransform *self, CuvHistory history)
{
  GError *error = NULL;

  history.before = MAX (history.before, cuv_operation_owes_output (self->control.operation));
  cuv_kept_frames_advance (&self->kept, history, &error);
  return cuv_post_error (self, &error) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

/* How many outputs the frame at hand gives. Where each field gives one, its flags say. */
static int
count_outputs (const CuvTransform *self)
{
  const CuvFormats *formats = &self->control.formats;
  GstBuffer *buffer = self->kept.ahead[0].buffer;

  if (formats->wanted.fields == CUV_JOINS_FIELDS && formats->wanted.rate == 2)
    return cuv_buffer_count_fields (buffer, &formats->in);
  return cuv_operation_outputs (self->control.operation, formats, self->processor.regions);
}

/* Makes an output of a frame whose fields are joined. Its neighbours are shown in the order of the
 * video, even if that plays backwards, and only where they and the frame have both fields. */
static GstFlowReturn
join_fields (CuvTransform *self, int index, int count, GstBuffer **out)
{
  const CuvFormat *format = &self->control.formats.in;
  CuvKeptFrames *kept = &self->kept;
  CuvKeptFrame *places[2] = { &kept->before[0], &kept->ahead[1] };
  const CuvKeptFrame held[2] = { *places[0], *places[1] };
  const gboolean alone = cuv_buffer_has_one_field (kept->ahead[0].buffer, format);

  for (int i = 0; i < 2; i++) {
    *places[i] = held[self->parent.segment.rate < 0 ? 1 - i : i];
    if (alone || (places[i]->buffer && cuv_buffer_has_one_field (places[i]->buffer, format)))
      places[i]->buffer = NULL;
  }

  const GstFlowReturn flow = cuv_output_make (self, index, count, FALSE, out);
  for (int i = 0; i < 2; i++)
    *places[i] = held[i];
  return flow;
}

/* Gives @out the next output, or leaves it NULL if that needs another frame. With @draining, frames
 * do not wait for those after them. */
static GstFlowReturn
next_output (CuvTransform *self, gboolean draining, GstBuffer **out)
{
  const CuvHistory history =
      cuv_operation_history (self->control.operation, &self->control.formats);
  CuvKeptFrames *kept = &self->kept;
  GstFlowReturn flow = GST_FLOW_OK;

  while (flow == GST_FLOW_OK && !*out && kept->n_ahead > (draining ? 0 : history.after)) {
    cuv_regions_read (kept->ahead[0].buffer, self->processor.regions);

    const gboolean has_pairs = !kept->ahead[0].was_processed;
    const int count = count_outputs (self);
    const int index = MIN (kept->outputs_made, count - 1);

    cuv_kept_frames_trim (kept, history.before);
    if (self->control.formats.wanted.fields == CUV_JOINS_FIELDS)
      flow = join_fields (self, index, count, out);
    else if (count > 0)
      flow = cuv_output_make (self, index, count, FALSE, out);
    else if ((flow = cuv_output_skip (self)) == GST_FLOW_OK)
      flow = send_gap (self, kept->ahead[0].buffer);

    if (flow == GST_FLOW_OK && index + 1 < count) {
      cuv_kept_frames_repeat (kept);
      continue;
    }
    /* A bad frame is not kept, so it cannot spoil the next one too. */
    if (flow == GST_FLOW_OK)
      flow = move_on (self, history);
    else
      cuv_kept_frames_skip (kept);
    if (has_pairs)
      cuv_pairs_release (&self->pairs, flow == GST_FLOW_OK);
  }
  if (flow != GST_FLOW_OK)
    gst_clear_buffer (out);
  return flow;
}

/* Takes @buffer as the latest frame. If it has to wait, it is checked now, so that an error in it
 * does not fail a later push. */
static GstFlowReturn
admit (CuvTransform *self, GstBuffer *buffer)
{
  const CuvFormats *formats = &self->control.formats;
  const gboolean waits = cuv_operation_history (self->control.operation, formats).after > 0;
  const gboolean is_deferred = cuv_operation_report_delay (self->control.operation, formats) > 0;
  GError *error = NULL;
  CuvImage image;

  if (waits && !cuv_buffer_locate (buffer, &formats->in, &image, &error))
    gst_buffer_unref (buffer);
  else if (cuv_kept_frames_add (&self->kept, buffer, waits, &error) && is_deferred &&
      !cuv_output_process_early (self, &self->kept.ahead[self->kept.n_ahead - 1], &error))
    gst_clear_buffer (&self->kept.ahead[--self->kept.n_ahead].buffer);
  if (is_deferred)
    cuv_pairs_release (&self->pairs, !error);
  return cuv_post_error (self, &error) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

/* Leaves *@buffer NULL if the application drops it. */
static GstFlowReturn
show_to_application (CuvTransform *self, GstBuffer **buffer)
{
  if (cuv_tap_show (self, buffer))
    return GST_FLOW_OK;

  g_autoptr (GstBuffer) dropped = g_steal_pointer (buffer);
  return send_gap (self, dropped);
}

/* Takes @in. */
static GstFlowReturn
tap_frame (CuvTransform *self, GstBuffer *in, GstBuffer **out)
{
  const gboolean shows_output = cuv_tap_shows_output (self, in);
  GstFlowReturn flow = shows_output ? GST_FLOW_OK : show_to_application (self, &in);

  if (in && (flow = admit (self, in)) == GST_FLOW_OK)
    flow = next_output (self, FALSE, out);
  return shows_output && *out ? show_to_application (self, out) : flow;
}

static GstFlowReturn
flow_generate_output (GstBaseTransform *base, GstBuffer **out)
{
  CuvTransform *self = (CuvTransform *) base;
  GstFlowReturn flow = GST_FLOW_OK;

  *out = NULL;
  if (base->queued_buf && (self->element->flags & CUV_TAPS))
    return tap_frame (self, g_steal_pointer (&base->queued_buf), out);
  if (base->queued_buf) {
    reset_if_wanted (self);
    /* New settings may look further ahead with the same caps. */
    cuv_flow_update_latency (self);
    flow = admit (self, g_steal_pointer (&base->queued_buf));
  }
  return flow == GST_FLOW_OK ? next_output (self, FALSE, out) : flow;
}

/* A source posts the error for refused caps when its push fails. This output belongs to no push of
 * the source, so we post the error. */
static GstFlowReturn
push_drained (CuvTransform *self, GstBuffer *out)
{
  const GstFlowReturn flow = gst_pad_push (self->parent.srcpad, out);

  if (flow == GST_FLOW_NOT_NEGOTIATED)
    GST_ELEMENT_FLOW_ERROR (self, flow);
  return flow;
}

/* Pushes the outputs of the frames that are waiting for later ones. */
static GstFlowReturn
release_waiting (CuvTransform *self)
{
  GstFlowReturn flow = GST_FLOW_OK;

  while (self->kept.n_ahead > 0) {
    GstBuffer *out = NULL;

    if (flow != GST_FLOW_OK || cuv_engine_has_failed (self->processor.engine))
      cuv_kept_frames_skip (&self->kept);
    else if ((flow = next_output (self, TRUE, &out)) == GST_FLOW_OK && out)
      flow = push_drained (self, out);
  }
  return flow;
}

void
cuv_flow_end_run (CuvTransform *self)
{
  const gboolean looks_ahead = self->kept.n_ahead > 0;

  release_waiting (self);
  if (looks_ahead)
    cuv_kept_frames_trim (&self->kept, 0);
}

void
cuv_flow_drain (CuvTransform *self)
{
  CuvKeptFrames *kept = &self->kept;
  GstBuffer *out = NULL;

  release_waiting (self);
  reset_if_wanted (self);
  if (!kept->before[0].buffer || !cuv_operation_owes_output (self->control.operation) ||
      cuv_engine_has_failed (self->processor.engine))
    return;

  cuv_kept_frames_add (kept, g_steal_pointer (&kept->before[0].buffer), FALSE, NULL);
  cuv_regions_read (kept->ahead[0].buffer, self->processor.regions);
  const GstFlowReturn flow = cuv_output_make (self, 0, 1, TRUE, &out);
  cuv_kept_frames_clear (kept);
  if (flow == GST_FLOW_OK)
    push_drained (self, out);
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
