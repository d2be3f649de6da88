/* The properties and the life cycle that every element has. */
#include "plugin/transform.h"

#include "plugin/events.h"
#include "plugin/flow.h"
#include "plugin/messages.h"
#include "plugin/queries.h"
#include "plugin/side/pads.h"

enum { MOST_THREADS = 1024 };

typedef CuvTransform GstCudaVisionTransform;
typedef GstBaseTransformClass GstCudaVisionTransformClass;

G_DEFINE_ABSTRACT_TYPE (GstCudaVisionTransform, gst_cuda_vision_transform, GST_TYPE_BASE_TRANSFORM)

enum { PROP_DEVICE_ID = 1, PROP_BACKEND, PROP_ACTIVE_BACKEND, PROP_ACTIVE_DEVICE_ID, PROP_THREADS };

static void
transform_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  CuvTransform *self = (CuvTransform *) object;

  GST_OBJECT_LOCK (self);
  if (id == PROP_THREADS)
    g_atomic_int_set (&self->threads, g_value_get_int (value));
  else if (id == PROP_DEVICE_ID)
    self->device.id = g_value_get_int (value);
  else
    self->device.backend = g_value_get_enum (value);
  self->device.changed |= id != PROP_THREADS;
  GST_OBJECT_UNLOCK (self);
}

static void
transform_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  CuvTransform *self = (CuvTransform *) object;
  const CuvDevice *device = &self->device;

  GST_OBJECT_LOCK (self);
  if (id == PROP_THREADS)
    g_value_set_int (value, g_atomic_int_get (&self->threads));
  else if (id == PROP_DEVICE_ID || id == PROP_ACTIVE_DEVICE_ID)
    g_value_set_int (value, id == PROP_DEVICE_ID ? device->id : device->active_id);
  else
    g_value_set_enum (value, id == PROP_BACKEND ? device->backend : device->active_backend);
  GST_OBJECT_UNLOCK (self);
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
  cuv_processor_stop (&self->processor, cuv_control_stop (&self->control));
  cuv_reporter_stop (&self->reporter, &error);
  self->stamper = (CuvStamper){ 0 };
  self->peer = (CuvPeer){ 0 };
  GST_PAD_STREAM_UNLOCK (base->sinkpad);
  cuv_post_error (self, &error);
  return TRUE;
}

static gboolean
transform_start (GstBaseTransform *base)
{
  CuvTransform *self = (CuvTransform *) base;
  GstCudaContext *context = self->device.context;
  GError *error = NULL;

  if (cuv_control_start (&self->control, context != NULL, &error) &&
      cuv_processor_start (&self->processor, GST_ELEMENT (self), context, &error) &&
      cuv_reporter_start (&self->reporter, GST_ELEMENT (self), self->element,
          self->processor.engine->executor, &self->control.operation->settings->report, &error))
    cuv_sides_start (&self->sides, self->processor.engine);
  else
    transform_stop (base);
  return cuv_post_error (self, &error);
}

static GstStateChangeReturn
transform_change_state (GstElement *element, GstStateChange transition)
{
  CuvTransform *self = (CuvTransform *) element;

  if ((transition == GST_STATE_CHANGE_NULL_TO_READY ||
          transition == GST_STATE_CHANGE_READY_TO_PAUSED) &&
      !cuv_device_update (&self->device, element))
    return GST_STATE_CHANGE_FAILURE;
  /* Stopping a pad waits for its thread, which may be waiting for another pad. */
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    cuv_sides_stop (&self->sides);

  /* The pad opens before start() is called, and may be linked into a running stream. */
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    GST_PAD_STREAM_LOCK (self->parent.sinkpad);
  const GstStateChangeReturn result = GST_ELEMENT_CLASS (gst_cuda_vision_transform_parent_class)
                                          ->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    GST_PAD_STREAM_UNLOCK (self->parent.sinkpad);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    cuv_device_close (&self->device, element);
  return result;
}

static GstPad *
transform_request_new_pad (
    GstElement *element, GstPadTemplate *template, const char *name, const GstCaps *caps)
{
  return cuv_sides_request_pad (&((CuvTransform *) element)->sides, template, name);
}

static void
transform_release_pad (GstElement *element, GstPad *pad)
{
  cuv_sides_release_pad (&((CuvTransform *) element)->sides, pad);
}

static void
transform_finalize (GObject *object)
{
  CuvTransform *self = (CuvTransform *) object;

  cuv_control_finalize (&self->control);
  cuv_sides_finalize (&self->sides);
  gst_clear_object (&self->device.context);
  G_OBJECT_CLASS (gst_cuda_vision_transform_parent_class)->finalize (object);
}

static void
gst_cuda_vision_transform_class_init (GstCudaVisionTransformClass *klass)
{
  const GParamFlags readable = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
  const GParamFlags until_ready = readable | G_PARAM_WRITABLE | GST_PARAM_MUTABLE_READY;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = transform_set_property;
  object_class->get_property = transform_get_property;
  object_class->finalize = transform_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = transform_change_state;
  GST_ELEMENT_CLASS (klass)->request_new_pad = transform_request_new_pad;
  GST_ELEMENT_CLASS (klass)->release_pad = transform_release_pad;
  klass->start = transform_start;
  klass->stop = transform_stop;
  cuv_events_install_methods (klass);
  cuv_queries_install_methods (klass);
  cuv_flow_install_methods (klass);

  g_object_class_install_property (object_class, PROP_DEVICE_ID,
      g_param_spec_int ("cuda-device-id", "CUDA device", "The GPU to use (-1: any)", -1, G_MAXINT,
          -1, until_ready));
  g_object_class_install_property (object_class, PROP_BACKEND,
      g_param_spec_enum ("backend", "Backend",
          "Where to compute. GST_CUDAVISION_BACKEND replaces auto", cuv_backend_get_type (),
          CUV_BACKEND_AUTO, until_ready));
  g_object_class_install_property (object_class, PROP_ACTIVE_BACKEND,
      g_param_spec_enum ("active-backend", "Active backend",
          "Where it computes (auto: not yet chosen)", cuv_backend_get_type (), CUV_BACKEND_AUTO,
          readable));
  g_object_class_install_property (object_class, PROP_ACTIVE_DEVICE_ID,
      g_param_spec_int ("active-device-id", "Active CUDA device", "The GPU in use (-1: none)", -1,
          G_MAXINT, -1, readable));
  g_object_class_install_property (object_class, PROP_THREADS,
      g_param_spec_int ("n-threads", "Threads",
          "How many threads the CPU path may use (0: one for each core)", 0, MOST_THREADS, 0,
          readable | G_PARAM_WRITABLE | GST_PARAM_MUTABLE_PLAYING));
}

static void
gst_cuda_vision_transform_init (CuvTransform *self)
{
  self->device.id = self->device.active_id = -1;

  /* Otherwise a sink's system memory comes first in every caps query, and each element of a chain
   * uploads and downloads. */
  gst_base_transform_set_prefer_passthrough (&self->parent, FALSE);
}
