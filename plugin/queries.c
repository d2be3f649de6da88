#include "plugin/queries.h"

#include "plugin/flow.h"
#include "plugin/memory/allocation.h"
#include "plugin/messages.h"
#include "plugin/negotiation/caps.h"
#include "plugin/negotiation/offer.h"

static GstCaps *
transform_caps (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  CuvTransform *self = (CuvTransform *) base;

  GST_OBJECT_LOCK (self);
  const gboolean on_cpu = self->device.active_backend == CUV_BACKEND_CPU;
  GST_OBJECT_UNLOCK (self);

  const CuvMemories memories = !on_cpu ? CUV_CUDA_FIRST :
      direction == GST_PAD_SRC         ? CUV_SYSTEM_FIRST :
                                         CUV_SYSTEM_ONLY;
  g_autoptr (GstCaps) offer =
      cuv_offer_across (caps, direction, cuv_control_changes (&self->control), memories);
  if (direction == GST_PAD_SRC && (self->element->flags & CUV_BLENDS_COMPOSITIONS))
    offer = cuv_caps_add_compositions (offer);
  return filter ? gst_caps_intersect_full (filter, offer, GST_CAPS_INTERSECT_FIRST) :
                  g_steal_pointer (&offer);
}

static GstCaps *
transform_fixate_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *in_caps, GstCaps *offer)
{
  CuvTransform *self = (CuvTransform *) base;
  GError *error = NULL;
  GstCaps *caps = cuv_control_choose_output (&self->control, in_caps, &error);

  gst_caps_unref (offer);
  return cuv_post_error (self, &error) ? caps : gst_caps_new_empty ();
}

static const char *
memory_of (const GstCaps *caps)
{
  return cuv_caps_are_cuda (caps) ? "CUDA" : "system";
}

static void
update_latency (CuvTransform *self, const GstCaps *in_caps)
{
  int rate_n = 0, rate_d = 1;

  gst_structure_get_fraction (gst_caps_get_structure (in_caps, 0), "framerate", &rate_n, &rate_d);
  self->frame_time = rate_n > 0 ? gst_util_uint64_scale_int_ceil (GST_SECOND, rate_d, rate_n) :
                                  GST_CLOCK_TIME_NONE;
  cuv_flow_update_latency (self);
}

/* GStreamer's default handler asks every sink pad, whereas GstBaseTransform would ask only "sink".
 */
static gboolean
query_latency (CuvTransform *self, GstQuery *query)
{
  GstClockTime least, most;
  gboolean live;

  if (!gst_pad_query_default (self->parent.srcpad, GST_OBJECT (self), query))
    return FALSE;

  GST_OBJECT_LOCK (self);
  const GstClockTime own = self->latency;
  GST_OBJECT_UNLOCK (self);
  gst_query_parse_latency (query, &live, &least, &most);
  gst_query_set_latency (
      query, live, least + own, GST_CLOCK_TIME_IS_VALID (most) ? most + own : most);
  return TRUE;
}

static gboolean
transform_set_caps (GstBaseTransform *base, GstCaps *in_caps, GstCaps *out_caps)
{
  CuvTransform *self = (CuvTransform *) base;

  GST_INFO_OBJECT (self, "input in %s memory: %" GST_PTR_FORMAT, memory_of (in_caps), in_caps);
  GST_INFO_OBJECT (self, "output in %s memory: %" GST_PTR_FORMAT, memory_of (out_caps), out_caps);
  cuv_log_forget (&self->processor.log);
  cuv_control_note_negotiated (&self->control);
  update_latency (self, in_caps);
  self->peer.same_memory = cuv_caps_are_cuda (in_caps) == cuv_caps_are_cuda (out_caps);
  return TRUE;
}

static gboolean
transform_propose_allocation (GstBaseTransform *base, GstQuery *decide_query, GstQuery *query)
{
  CuvTransform *self = (CuvTransform *) base;
  CuvEngine *engine = self->processor.engine;

  if (self->element->flags & CUV_BLENDS_COMPOSITIONS)
    gst_query_add_allocation_meta (query, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
  return engine &&
      cuv_allocation_propose (engine, base->sinkpad, query, cuv_flow_buffers_held (self));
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
  self->peer.reads_strides = cuv_caps_are_cuda (caps) ||
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  self->peer.crops = gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  self->peer.holds = 0;
  for (guint i = 0, held; i < gst_query_get_n_allocation_pools (query); i++) {
    gst_query_parse_nth_allocation_pool (query, i, NULL, NULL, &held, NULL);
    self->peer.holds = MAX (self->peer.holds, held);
  }
  cuv_allocation_decide (self->processor.engine, GST_ELEMENT (self), query, &error);
  return cuv_post_error (self, &error);
}

/* An application may set a property and change what follows us to suit it. Upstream then asks
 * before the next frame has put the property in force. */
static gboolean
query_sink_caps (CuvTransform *self, GstQuery *query)
{
  GstCaps *caps;

  cuv_base_class ()->query (&self->parent, GST_PAD_SINK, query);
  gst_query_parse_caps_result (query, &caps);
  if (!gst_caps_is_empty (caps) || !cuv_control_allow_for_new_values (&self->control))
    return TRUE;
  return cuv_base_class ()->query (&self->parent, GST_PAD_SINK, query);
}

static gboolean
transform_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  CuvTransform *self = (CuvTransform *) base;

  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT) {
    GST_OBJECT_LOCK (self);
    g_autoptr (GstObject) context =
        self->device.context ? gst_object_ref (self->device.context) : NULL;
    GST_OBJECT_UNLOCK (self);
    if (gst_cuda_handle_context_query (GST_ELEMENT (self), query, (GstCudaContext *) context))
      return TRUE;
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS && direction == GST_PAD_SINK) {
    return query_sink_caps (self, query);
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION && direction == GST_PAD_SINK &&
      !cuv_control_is_steady (&self->control)) {
    /* The parent class would refuse imagefreeze, which asks before it sends caps. It would also
     * negotiate, without the side frames and the settings that come with the next frame. */
    return transform_propose_allocation (base, NULL, query);
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC) {
    return query_latency (self, query);
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_SCHEDULING) {
    gst_query_add_scheduling_mode (query, GST_PAD_MODE_PUSH);
    return TRUE;
  }
  return cuv_base_class ()->query (base, direction, query);
}

void
cuv_queries_install_methods (GstBaseTransformClass *klass)
{
  klass->transform_caps = transform_caps;
  klass->fixate_caps = transform_fixate_caps;
  klass->set_caps = transform_set_caps;
  klass->propose_allocation = transform_propose_allocation;
  klass->decide_allocation = transform_decide_allocation;
  klass->query = transform_query;
}
