#include "plugin/transform.h"

#include "plugin/messages.h"
#include "plugin/negotiation/caps.h"
#include "plugin/negotiation/delay.h"
#include "plugin/negotiation/offer.h"

static GstBaseTransformClass *parent;

GstCaps *
cuv_transform_choose_output (CuvTransform *self, CuvFormats *formats, gconstpointer settings,
    const GstCaps *in_caps, GError **error)
{
  return cuv_choose_output (formats, self->element, settings, in_caps, self->parent.srcpad,
      self->context && !(self->element->flags & CUV_SYSTEM_OUTPUT), error);
}

static gboolean
transform_stop (GstBaseTransform *base)
{
  CuvTransform *self = (CuvTransform *) base;
  GError *error = NULL;

  /* Unlike a buffer or an event, a query still gets into a pad that has been stopped. */
  GST_PAD_STREAM_LOCK (base->sinkpad);
  cuv_sides_stop (&self->sides);
  cuv_flow_reset (self);
  cuv_delay_drop (&self->held_events, GST_EVENT_UNKNOWN);
  cuv_processor_stop (&self->processor);
  cuv_reporter_stop (&self->reporter, &error);
  cuv_settings_free (g_steal_pointer (&self->settings));
  cuv_transform_allow_any_changes (self);
  self->negotiated = FALSE;
  self->stamper = (CuvStamper){ 0 };
  self->formats = (CuvFormats){ 0 };
  self->mask = (CuvFormat){ 0 };
  self->tagged_direction = GST_VIDEO_ORIENTATION_IDENTITY;
  GST_PAD_STREAM_UNLOCK (base->sinkpad);
  cuv_post_error (self, &error);
  return TRUE;
}

static gboolean
transform_start (GstBaseTransform *base)
{
  CuvTransform *self = (CuvTransform *) base;
  GError *error = NULL;

  if (cuv_transform_take_settings (self, NULL, &error) &&
      cuv_processor_start (&self->processor, self->element, self->context, &error) &&
      cuv_reporter_start (&self->reporter, GST_ELEMENT (self), self->element,
          self->processor.engine->executor, &self->settings->report, &error))
    cuv_sides_start (&self->sides, self->processor.engine);
  else
    transform_stop (base);
  return cuv_post_error (self, &error);
}

static GstCaps *
transform_caps (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  CuvTransform *self = (CuvTransform *) base;

  GST_OBJECT_LOCK (self);
  const CuvChanges changes = self->changes;
  const gboolean on_cpu = self->active_backend == CUV_BACKEND_CPU;
  GST_OBJECT_UNLOCK (self);

  const CuvMemories memories = !on_cpu ? CUV_CUDA_FIRST :
      direction == GST_PAD_SRC         ? CUV_SYSTEM_FIRST :
                                         CUV_SYSTEM_ONLY;
  g_autoptr (GstCaps) offer = cuv_offer_across (caps, direction, changes, memories);
  return filter ? gst_caps_intersect_full (filter, offer, GST_CAPS_INTERSECT_FIRST) :
                  g_steal_pointer (&offer);
}

static GstCaps *
transform_fixate_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *in_caps, GstCaps *offer)
{
  CuvTransform *self = (CuvTransform *) base;
  GstCaps *caps = NULL;
  GError *error = NULL;

  gst_caps_unref (offer);
  if (cuv_formats_prepare (&self->formats, self->element, self->settings->own, in_caps, &error))
    caps = cuv_transform_choose_output (self, &self->formats, self->settings->own, in_caps, &error);
  return cuv_post_error (self, &error) ? caps : gst_caps_new_empty ();
}

static gboolean
transform_set_caps (GstBaseTransform *base, GstCaps *in_caps, GstCaps *out_caps)
{
  CuvTransform *self = (CuvTransform *) base;

  self->negotiated = TRUE;
  self->same_memory = cuv_caps_are_cuda (in_caps) == cuv_caps_are_cuda (out_caps);
  return TRUE;
}

static gboolean
transform_propose_allocation (GstBaseTransform *base, GstQuery *decide_query, GstQuery *query)
{
  CuvTransform *self = (CuvTransform *) base;
  CuvEngine *engine = self->processor.engine;

  return engine &&
      cuv_engine_propose_allocation (engine, base->sinkpad, query, cuv_flow_buffers_held (self));
}

static gboolean
transform_decide_allocation (GstBaseTransform *base, GstQuery *query)
{
  CuvTransform *self = (CuvTransform *) base;
  GError *error = NULL;
  GstCaps *caps;

  if (cuv_engine_has_failed (self->processor.engine))
    return FALSE;
  gst_query_parse_allocation (query, &caps, NULL);
  self->peer_reads_strides = cuv_caps_are_cuda (caps) ||
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  self->peer_crops = gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  self->peer_holds = 0;
  for (guint i = 0, held; i < gst_query_get_n_allocation_pools (query); i++) {
    gst_query_parse_nth_allocation_pool (query, i, NULL, NULL, &held, NULL);
    self->peer_holds = MAX (self->peer_holds, held);
  }
  cuv_engine_decide_allocation (self->processor.engine, query, &error);
  return cuv_post_error (self, &error);
}

/* An application may set a property and change what follows us to suit it. Upstream then asks
 * before the next frame has put the property in force. */
static gboolean
query_sink_caps (CuvTransform *self, GstQuery *query)
{
  GstCaps *caps;

  parent->query (&self->parent, GST_PAD_SINK, query);
  gst_query_parse_caps_result (query, &caps);
  if (!gst_caps_is_empty (caps) || !cuv_transform_has_new_values (self))
    return TRUE;
  cuv_transform_allow_any_changes (self);
  return parent->query (&self->parent, GST_PAD_SINK, query);
}

static gboolean
transform_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  CuvTransform *self = (CuvTransform *) base;

  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT) {
    GST_OBJECT_LOCK (self);
    g_autoptr (GstObject) context = self->context ? gst_object_ref (self->context) : NULL;
    GST_OBJECT_UNLOCK (self);
    if (gst_cuda_handle_context_query (GST_ELEMENT (self), query, (GstCudaContext *) context))
      return TRUE;
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS && direction == GST_PAD_SINK) {
    return query_sink_caps (self, query);
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION && direction == GST_PAD_SINK &&
      (!self->negotiated || self->held_events.length || cuv_transform_has_new_values (self))) {
    /* The parent class would refuse imagefreeze, which asks before it sends caps. It would also
     * negotiate, without the side frames and the settings that come with the next frame. */
    return transform_propose_allocation (base, NULL, query);
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC) {
    /* The default asks all inputs. */
    return gst_pad_query_default (base->srcpad, GST_OBJECT (self), query);
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_SCHEDULING) {
    gst_query_add_scheduling_mode (query, GST_PAD_MODE_PUSH);
    return TRUE;
  }
  return parent->query (base, direction, query);
}

gboolean
cuv_transform_needs_input (const CuvTransform *self)
{
  const CuvElement *element = self->element;

  return element->input == CUV_INPUT_REFERENCE ||
      (element->needs_input && element->needs_input (self->settings->own, &self->arriving));
}

static gboolean
forward_event (CuvTransform *self, GstEvent *event)
{
  GstCaps *caps;

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    gst_event_parse_caps (event, &caps);
    /* The result of swallowed frames, which are of this format, is due under their settings. */
    if (!self->swallowed && !cuv_transform_update_settings (self, caps)) {
      gst_event_unref (event);
      return FALSE;
    }
  }
  return parent->sink_event (&self->parent, event);
}

gboolean
cuv_transform_release_events (CuvTransform *self)
{
  for (GstEvent *event; (event = g_queue_peek_head (&self->held_events));) {
    /* Upstream has been told that the caps are taken, and will not send them again. */
    if (!forward_event (self, gst_event_ref (event)) && GST_EVENT_TYPE (event) == GST_EVENT_CAPS)
      return FALSE;
    gst_event_unref (g_queue_pop_head (&self->held_events));
  }
  return TRUE;
}

/* Ends what a filter has made of the old format. Sets @hold if the output needs more than caps. */
static gboolean
note_caps (CuvTransform *self, GstEvent *event, gboolean *hold)
{
  const CuvElement *element = self->element;
  GError *error = NULL;
  CuvFormat format;
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  if (!cuv_caps_parse (caps, &format, &error))
    return cuv_post_error (self, &error);
  if (element->process && !cuv_format_equal (&format, &self->arriving)) {
    cuv_flow_drain (self);
    cuv_flow_reset (self);
  }
  self->arriving = format;

  if (!self->negotiated && !self->held_events.length && !cuv_transform_update_settings (self, NULL))
    return FALSE;
  *hold = (self->follows_tag && !self->negotiated) ||
      (element->combine &&
          (cuv_transform_needs_input (self) || cuv_sides_expect_input (&self->sides)));
  return TRUE;
}

static void
set_tagged_direction (CuvTransform *self, GstVideoOrientationMethod direction)
{
  GST_OBJECT_LOCK (self);
  self->touched |= direction == self->tagged_direction ? 0 : G_MAXUINT64;
  self->tagged_direction = direction;
  GST_OBJECT_UNLOCK (self);
}

/* A stream that is announced again need not repeat its tags. */
static void
note_stream (CuvTransform *self, GstEvent *event)
{
  g_autofree char *previous = gst_pad_get_stream_id (self->parent.sinkpad);
  const char *id;

  gst_event_parse_stream_start (event, &id);
  if (g_strcmp0 (id, previous) != 0)
    set_tagged_direction (self, GST_VIDEO_ORIENTATION_IDENTITY);
}

/* Takes @event, and returns what to send on. A tag that is followed is used up. */
static GstEvent *
note_orientation (CuvTransform *self, GstEvent *event)
{
  GstVideoOrientationMethod direction;
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  if (!gst_video_orientation_from_tag (tags, &direction))
    return event;
  set_tagged_direction (self, direction);
  cuv_transform_update_settings (self, NULL);
  if (!self->follows_tag)
    return event;

  tags = gst_tag_list_copy (tags);
  gst_tag_list_add (tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
  gst_event_unref (event);
  return gst_event_new_tag (tags);
}

static void
end_stream (CuvTransform *self)
{
  GError *error = NULL;

  /* Caps that no frame has followed cannot be settled yet. After a seek, one may. */
  cuv_delay_drop (&self->held_events, GST_EVENT_GAP);
  cuv_flow_drain (self);
  if (cuv_engine_has_failed (self->processor.engine))
    return;
  cuv_processor_drain (&self->processor, &error);
  if (cuv_post_error (self, &error))
    cuv_reporter_summarize (&self->reporter, self->processor.state);
}

static gboolean
transform_sink_event (GstBaseTransform *base, GstEvent *event)
{
  CuvTransform *self = (CuvTransform *) base;
  gboolean hold = FALSE;

  cuv_sides_main_event (&self->sides, event, &base->segment);
  switch (GST_EVENT_TYPE (event)) {
  case GST_EVENT_CAPS:
    if (!note_caps (self, event, &hold)) {
      gst_event_unref (event);
      return FALSE;
    }
    break;
  case GST_EVENT_SEGMENT:
    event = cuv_stamper_segment (&self->stamper, event);
    gst_event_copy_segment (event, &base->segment);
    break;
  case GST_EVENT_STREAM_START:
    note_stream (self, event);
    break;
  case GST_EVENT_TAG:
    event = self->element->flags & CUV_ORIENTS ? note_orientation (self, event) : event;
    break;
  case GST_EVENT_GAP:
    /* The tags have come by now, but side frames may not have. */
    if (!self->element->combine)
      cuv_transform_release_events (self);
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
  return cuv_delay_hold (&self->held_events, event, hold) || forward_event (self, event);
}

static gboolean
transform_src_event (GstBaseTransform *base, GstEvent *event)
{
  CuvTransform *self = (CuvTransform *) base;

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEEK)
    return cuv_sides_seek (&self->sides, event);

  /* The next element may now take the output of values that it refused. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE) {
    GST_OBJECT_LOCK (self);
    self->touched |= self->not_in_force;
    GST_OBJECT_UNLOCK (self);
  }

  /* A measure drops no frame, so the parent class is not told that it is late. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS && self->element->measure)
    return gst_pad_push_event (base->sinkpad, event);
  return parent->src_event (base, event);
}

void
cuv_transform_install_methods (GstBaseTransformClass *klass, GstBaseTransformClass *parent_class)
{
  parent = parent_class;
  klass->start = transform_start;
  klass->stop = transform_stop;
  klass->transform_caps = transform_caps;
  klass->fixate_caps = transform_fixate_caps;
  klass->set_caps = transform_set_caps;
  klass->propose_allocation = transform_propose_allocation;
  klass->decide_allocation = transform_decide_allocation;
  klass->query = transform_query;
  klass->src_event = transform_src_event;
  klass->sink_event = transform_sink_event;
}
