#include "plugin/transform.h"

#include "plugin/memory/layout.h"
#include "plugin/messages.h"
#include "plugin/metas.h"
#include "plugin/negotiation/caps.h"
#include "plugin/negotiation/offer.h"
#include "plugin/select/regions.h"

static GstBaseTransformClass *parent;

static GstCaps *
choose_output (CuvTransform *self, CuvFormats *formats, const GstCaps *in_caps, GError **error)
{
  return cuv_choose_output (formats, in_caps, self->parent.srcpad,
      self->context && !(self->element->flags & CUV_SYSTEM_OUTPUT), error);
}

/* Whether @settings can work on the stream of @in_caps. Asks for new caps if they need them. */
static gboolean
try_settings (CuvTransform *self, gconstpointer settings, const GstCaps *in_caps, GError **error)
{
  const CuvResult *current = &self->formats.wanted;
  CuvFormats formats;

  if (!cuv_formats_prepare (&formats, self->element, settings, in_caps, error))
    return FALSE;
  if (cuv_format_equal (&formats.wanted.format, &current->format) &&
      formats.wanted.any_video_format == current->any_video_format)
    return TRUE;

  g_autoptr (GstCaps) caps = choose_output (self, &formats, in_caps, error);
  if (caps)
    gst_base_transform_reconfigure_src (&self->parent);
  return caps != NULL;
}

/* Puts the properties in force as a whole, if they are good for @in_caps, where given. */
static gboolean
take_settings (CuvTransform *self, const GstCaps *in_caps, GError **error)
{
  const CuvElement *element = self->element;

  GST_OBJECT_LOCK (self);
  CuvSettings *settings = cuv_settings_new (element, self->properties, self->values, error);
  self->values_changed = FALSE;
  GST_OBJECT_UNLOCK (self);

  self->values_refused =
      !settings || (in_caps && !try_settings (self, settings->own, in_caps, error));
  cuv_settings_free (self->values_refused ? settings : self->settings);
  if (self->values_refused)
    return FALSE;

  self->settings = settings;
  cuv_sides_configure (&self->sides, &settings->sides);
  GST_OBJECT_LOCK (self);
  self->changes = element->changes ? element->changes (settings->own) : 0;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

/* Between frames, or before @new_caps. Bad settings are an error only until frames can flow. */
static gboolean
update_settings (CuvTransform *self, GstCaps *new_caps)
{
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  const gboolean changed = self->values_changed;
  GST_OBJECT_UNLOCK (self);
  if (!changed && !(new_caps && self->values_refused))
    return TRUE;

  g_autoptr (GstCaps) caps =
      new_caps ? gst_caps_ref (new_caps) : gst_pad_get_current_caps (self->parent.sinkpad);
  if (take_settings (self, caps, &error) || !changed)
    return TRUE;
  if (!self->negotiated)
    return cuv_post_error (self, &error);
  cuv_post_warning (self, "%s; the last good settings stay in force", error->message);
  return TRUE;
}

static gboolean
transform_stop (GstBaseTransform *base)
{
  CuvTransform *self = (CuvTransform *) base;
  GError *error = NULL;

  cuv_sides_stop (&self->sides);
  cuv_processor_stop (&self->processor);
  cuv_reporter_stop (&self->reporter, &error);
  cuv_post_error (self, &error);
  cuv_settings_free (g_steal_pointer (&self->settings));
  self->negotiated = FALSE;
  self->stamper = (CuvStamper){ 0 };
  return TRUE;
}

static gboolean
transform_start (GstBaseTransform *base)
{
  CuvTransform *self = (CuvTransform *) base;
  GError *error = NULL;

  if (take_settings (self, NULL, &error) &&
      cuv_processor_start (&self->processor, self->element, self->context, &error) &&
      cuv_reporter_start (
          &self->reporter, GST_ELEMENT (self), self->element, &self->settings->report, &error))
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
    caps = choose_output (self, &self->formats, in_caps, &error);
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
  return cuv_engine_propose_allocation (((CuvTransform *) base)->processor.engine, query);
}

static gboolean
transform_decide_allocation (GstBaseTransform *base, GstQuery *query)
{
  CuvTransform *self = (CuvTransform *) base;
  GError *error = NULL;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  self->peer_reads_strides = cuv_caps_are_cuda (caps) ||
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  self->peer_crops = gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  cuv_engine_decide_allocation (self->processor.engine, query, &error);
  return cuv_post_error (self, &error);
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
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION && direction == GST_PAD_SINK &&
      !self->negotiated) {
    /* imagefreeze asks before it sends caps, which the parent class would refuse. */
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

static gboolean
transform_sink_event (GstBaseTransform *base, GstEvent *event)
{
  CuvTransform *self = (CuvTransform *) base;
  GError *error = NULL;
  GstCaps *caps;

  cuv_sides_main_event (&self->sides, event, &base->segment);
  switch (GST_EVENT_TYPE (event)) {
  case GST_EVENT_CAPS:
    gst_event_parse_caps (event, &caps);
    if (!update_settings (self, caps)) {
      gst_event_unref (event);
      return FALSE;
    }
    break;
  case GST_EVENT_SEGMENT:
    event = cuv_stamper_segment (&self->stamper, event);
    break;
  case GST_EVENT_FLUSH_STOP:
    cuv_reporter_flush (&self->reporter);
    break;
  case GST_EVENT_EOS:
    cuv_processor_drain (&self->processor, &error);
    if (cuv_post_error (self, &error))
      cuv_reporter_summarize (&self->reporter);
    break;
  default:
    break;
  }
  return parent->sink_event (base, event);
}

static gboolean
transform_src_event (GstBaseTransform *base, GstEvent *event)
{
  CuvTransform *self = (CuvTransform *) base;

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEEK)
    return cuv_sides_seek (&self->sides, event);
  /* A measure drops no frame, so the parent class is not told that it is late. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS && self->element->measure)
    return gst_pad_push_event (base->sinkpad, event);
  return parent->src_event (base, event);
}

static GstFlowReturn
transform_submit_input_buffer (GstBaseTransform *base, gboolean discont, GstBuffer *buffer)
{
  CuvTransform *self = (CuvTransform *) base;
  GError *error = NULL;

  if (self->negotiated &&
      !cuv_stamper_stamp (&self->stamper, &buffer, base->sinkpad, &self->formats.in, &error)) {
    cuv_post_error (self, &error);
    gst_buffer_unref (buffer);
    return GST_FLOW_ERROR;
  }

  if (base->segment.format == GST_FORMAT_TIME) {
    const GstClockTime time =
        gst_segment_to_stream_time (&base->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));

    if (GST_CLOCK_TIME_IS_VALID (time))
      gst_object_sync_values (GST_OBJECT (self), time);
  }
  if (self->negotiated)
    update_settings (self, NULL);
  return parent->submit_input_buffer (base, discont, buffer);
}

/* This is decided for each buffer, since upstream lays frames out as we allow, not as our peer
 * does. */
static gboolean
can_pass_through (CuvTransform *self, GstBuffer *buffer)
{
  const CuvFormats *formats = &self->formats;
  CuvImage image;

  return ((self->element->flags & CUV_ONLY_CONVERTS) || self->element->measure) &&
      self->same_memory && cuv_format_equal (&formats->in, &formats->out) &&
      cuv_buffer_locate (buffer, &formats->in, &image, NULL) &&
      (self->peer_reads_strides || cuv_buffer_has_default_layout (buffer, &formats->in)) &&
      (self->peer_crops || !gst_buffer_get_video_crop_meta (buffer));
}

static gboolean
transform_meta (GstBaseTransform *base, GstBuffer *out, GstMeta *meta, GstBuffer *in)
{
  CuvTransform *self = (CuvTransform *) base;

  return cuv_meta_still_holds (meta, in, self->element, &self->formats);
}

static gboolean
run (CuvTransform *self, CuvWork *work, GstBuffer *out, GError **error)
{
  if (!self->element->measure)
    return !work->out || cuv_processor_run (&self->processor, work, error);

  work->frame = self->reporter.frames;
  work->state = self->reporter.state;
  work->report = cuv_reporter_begin (&self->reporter, work->in, &self->parent.segment);
  const gboolean done = cuv_processor_run (&self->processor, work, error) &&
      cuv_reporter_send (
          &self->reporter, &self->settings->report, out, work->report, work->warning, error);
  gst_structure_free (work->report);
  g_free (work->warning);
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
  } else {
    flow = parent->prepare_output_buffer (&self->parent, work->in, out);
    work->out = *out;
  }

  if (flow == GST_FLOW_ERROR)
    g_set_error_literal (&error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "could not allocate an output frame: out of memory");
  if (flow == GST_FLOW_OK && run (self, work, *out, &error) && self->element->move_box)
    cuv_regions_move (work->in, *out, self->element, self->settings->own, &self->formats);
  if (*out != work->in)
    gst_buffer_unref (work->in);
  return cuv_post_error (self, &error) ? flow : GST_FLOW_ERROR;
}

static GstFlowReturn
transform_generate_output (GstBaseTransform *base, GstBuffer **out)
{
  CuvTransform *self = (CuvTransform *) base;

  if (!base->queued_buf)
    return GST_FLOW_OK;

  CuvWork work = { self->settings, &self->formats, g_steal_pointer (&base->queued_buf) };
  GstFlowReturn flow = cuv_sides_pair (&self->sides, work.in, &base->segment, work.sides);
  if (flow == GST_FLOW_OK)
    flow = produce (self, &work, out);
  else
    gst_buffer_unref (work.in);
  for (CuvSideId id = 0; id < CUV_N_SIDES; id++)
    gst_clear_buffer (&work.sides[id].buffer);
  return flow;
}

/* generate_output() does the work, but without this method the parent class sets up no pool. */
static GstFlowReturn
transform_transform (GstBaseTransform *base, GstBuffer *in, GstBuffer *out)
{
  g_return_val_if_reached (GST_FLOW_NOT_SUPPORTED);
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
  klass->submit_input_buffer = transform_submit_input_buffer;
  klass->generate_output = transform_generate_output;
  klass->transform = transform_transform;
  klass->transform_meta = transform_meta;
}
