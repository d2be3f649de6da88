/* How an element answers and asks about caps, allocation, latency and the CUDA context. */
#pragma once

#include <gst/base/gstbasetransform.h>

void cuv_queries_install_methods (GstBaseTransformClass *klass);
