/* The base class of every element. element_type.c has its GObject side, transform.c its settings,
 * negotiation and events, and flow.c the way of a frame through it. */
#pragma once

#include "plugin/device.h"
#include "plugin/processor.h"
#include "plugin/report/reporter.h"
#include "plugin/stamper.h"

#include <gst/base/gstbasetransform.h>

typedef struct {
  GstBaseTransform parent;
  const CuvElement *element;
  const CuvProperty *properties;
  guint n_properties;
  CuvSides sides;
  int reset_wanted; /* atomic */

  /* Under the object lock. */
  GValue *values;       /* of those properties */
  guint64 touched;      /* a bit for each that was set since the settings were taken */
  guint64 not_in_force; /* the same for refused ones. Only the streaming thread writes it. */
  CuvBackend backend, active_backend;
  int device_id, active_device_id;
  gboolean device_changed;
  CuvChanges changes;

  GstCudaContext *context; /* from READY on */

  /* For the streaming thread. */
  CuvSettings *settings; /* the last good ones */
  GstVideoOrientationMethod tagged_direction;
  gboolean follows_tag;
  GQueue held_events;
  CuvFormat arriving; /* of the last caps, even if they are held */
  CuvFormat mask;     /* of the last mask or seeds, and zeros if there was none */
  CuvFormats formats;
  gboolean negotiated, same_memory, peer_reads_strides, peer_crops;
  guint peer_holds; /* how many buffers downstream has said that it needs */
  CuvProcessor processor;
  CuvStamper stamper;
  CuvReporter reporter;

  CuvSideFrame paired[CUV_MAX_SIDES]; /* with the frame at hand */
  gboolean paired_were_read;          /* those before, and so their uploads can serve again */
  CuvSideFrame earlier;               /* the frame that "operand-source" names */
  GstBuffer *swallowed;               /* the last frame, if its result is still due */
} CuvTransform;

/* Registers a new type for @element as @name. */
gboolean cuv_element_register (GstPlugin *plugin, const CuvElement *element, const char *name);

/* Private to the class. */

void cuv_transform_install_methods (
    GstBaseTransformClass *klass, GstBaseTransformClass *parent_class);
void cuv_flow_install_methods (GstBaseTransformClass *klass, GstBaseTransformClass *parent_class);

GstCaps *cuv_transform_choose_output (CuvTransform *self, CuvFormats *formats,
    gconstpointer settings, const GstCaps *in_caps, GError **error);

gboolean cuv_transform_has_new_values (CuvTransform *self);

/* Puts the properties in force as a whole, if they are good for @in_caps, where given. */
gboolean cuv_transform_take_settings (CuvTransform *self, const GstCaps *in_caps, GError **error);

/* Puts changed properties in force, and with @new_caps tries refused ones again. Bad ones are an
 * error only until frames can flow. */
gboolean cuv_transform_update_settings (CuvTransform *self, GstCaps *new_caps);

/* Until settings are taken, caps queries allow for all that any could change. */
void cuv_transform_allow_any_changes (CuvTransform *self);

/* Acts on the events that were held for a frame. If their caps fail, they stay held. */
gboolean cuv_transform_release_events (CuvTransform *self);

gboolean cuv_transform_needs_input (const CuvTransform *self);

/* How many input buffers may stay with the element, or downstream of it. */
guint cuv_flow_buffers_held (CuvTransform *self);

/* Pushes the result of the frames that were swallowed, if there is one. */
void cuv_flow_drain (CuvTransform *self);

/* Forgets all earlier frames. */
void cuv_flow_reset (CuvTransform *self);
