/* The way of a frame through an element: it is paired, and then passed on, computed or dropped. */
#pragma once

#include "plugin/transform.h"

void cuv_flow_install_methods (GstBaseTransformClass *klass);

/* How many input buffers may stay with the element, or downstream of it. */
guint cuv_flow_buffers_held (CuvTransform *self);

/* Pushes the output that is still due for the frames so far, if there is one. */
void cuv_flow_drain (CuvTransform *self);

/* Forgets all earlier frames. */
void cuv_flow_reset (CuvTransform *self);
