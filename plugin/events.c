#include "plugin/events.h"

#include "plugin/flow.h"
#include "plugin/messages.h"
#include "plugin/negotiation/caps.h"
#include "plugin/side/pads.h"

/* Reads the caps into @format, and ends what a filter has made of the old format. */
static gboolean
note_caps (CuvTransform *self, GstEvent *event, CuvFormat *format)
{
  GError *error = NULL;
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  if (!cuv_caps_parse (caps, format, &error))
    return cuv_post_error (self, &error);
  if (!(self->element->flags & CUV_PASSES_FRAMES) &&
      !cuv_format_equal (format, &self->control.arriving)) {
    cuv_flow_drain (self);
    cuv_flow_reset (self);
  }
  return TRUE;
}

static void
end_stream (CuvTransform *self)
{
  GError *error = NULL;

  /* Caps that no frame has followed cannot be settled yet. After a seek, one may. */
  cuv_control_drop_held_gaps (&self->control);
  cuv_flow_drain (self);
  if (cuv_engine_has_failed (self->processor.engine))
    return;
  cuv_processor_drain (&self->processor, &error);
  if (cuv_post_error (self, &error))
    cuv_reporter_summarize (&self->reporter, self->control.operation);
}

/* Whether the frames before @event must go out ahead of it, though no frame has followed them. */
static gboolean
ends_a_run (GstEvent *event)
{
  const GstEventType type = GST_EVENT_TYPE (event);

  return type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT || type == GST_EVENT_GAP ||
      type == GST_EVENT_SEGMENT_DONE || type == GST_EVENT_STREAM_START ||
      type == GST_EVENT_STREAM_GROUP_DONE || gst_video_event_parse_still_frame (event, NULL);
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  CuvTransform *self = (CuvTransform *) base;
  CuvFormat format = { 0 };

  cuv_sides_main_event (&self->sides, event, &base->segment);
  if (ends_a_run (event))
    cuv_flow_end_run (self);
  switch (GST_EVENT_TYPE (event)) {
  case GST_EVENT_CAPS:
    if (!note_caps (self, event, &format)) {
      gst_event_unref (event);
      return FALSE;
    }
    break;
  case GST_EVENT_SEGMENT:
    event = cuv_stamper_segment (&self->stamper, event);
    gst_event_copy_segment (event, &base->segment);
    break;
  case GST_EVENT_FLUSH_STOP:
    cuv_reporter_flush (&self->reporter);
    cuv_flow_reset (self);
    break;
  case GST_EVENT_EOS:
    end_stream (self);
    break;
  default:
    break;
  }
  return cuv_control_event (&self->control, event, &format);
}

static gboolean
src_event (GstBaseTransform *base, GstEvent *event)
{
  CuvTransform *self = (CuvTransform *) base;

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEEK)
    return cuv_sides_seek (&self->sides, event);
  if (GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE)
    cuv_control_retry (&self->control);

  /* A measure drops no frame, so the parent class is not told that it is late. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS && (self->element->flags & CUV_PASSES_FRAMES))
    return gst_pad_push_event (base->sinkpad, event);
  return cuv_base_class ()->src_event (base, event);
}

void
cuv_events_install_methods (GstBaseTransformClass *klass)
{
  klass->sink_event = sink_event;
  klass->src_event = src_event;
}
