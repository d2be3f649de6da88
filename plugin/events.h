/* What an element does with the events of its sink and source pads. */
#pragma once

#include <gst/base/gstbasetransform.h>

void cuv_events_install_methods (GstBaseTransformClass *klass);
