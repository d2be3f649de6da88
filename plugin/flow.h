/* The way of a frame through an element: it is paired, and then passed on, computed or dropped. */
#pragma once

#include "plugin/transform.h"

void cuv_flow_install_methods (GstBaseTransformClass *klass);

/* How many input buffers may stay with the element, or downstream of it. */
guint cuv_flow_buffers_held (CuvTransform *self);

/* Works out how long frames wait for later ones, and tells the pipeline if that has changed. */
void cuv_flow_update_latency (CuvTransform *self);

/* At a break in the stream, pushes the outputs of the frames that are waiting for later ones. Those
 * frames are no neighbours of the ones after the break. */
void cuv_flow_end_run (CuvTransform *self);

/* Pushes the frames that wait, and then the output that is due at the end of the stream, if there
 * is one. */
void cuv_flow_drain (CuvTransform *self);

/* Forgets all earlier frames. */
void cuv_flow_reset (CuvTransform *self);
