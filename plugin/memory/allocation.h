/* Allocation queries, which give a chain of elements its pools and its one CUDA stream. */
#pragma once

#include "plugin/engine.h"

/* Answers the allocation query on @pad with CUDA memory on our stream, or with pinned memory.
 * @held is how many of upstream's buffers stay with us and with the elements after us. */
gboolean cuv_allocation_propose (CuvEngine *engine, GstPad *pad, GstQuery *query, guint held);

/* Puts a pool of ours first in downstream's answer. Takes over the stream of a CUDA pool that it
 * finds there, so that a chain shares one. */
gboolean cuv_allocation_decide (
    CuvEngine *engine, GstElement *element, GstQuery *query, GError **error);
