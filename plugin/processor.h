/* Runs an element on one buffer: opens the frames, splits the planes and calls process(). */
#pragma once

#include "plugin/memory/frame.h"
#include "plugin/negotiation/choice.h"

typedef struct {
  const CuvElement *element;
  CuvEngine *engine;
  CuvLane upload, download;
} CuvProcessor;

gboolean cuv_processor_start (
    CuvProcessor *processor, const CuvElement *element, GstCudaContext *context, GError **error);
void cuv_processor_stop (CuvProcessor *processor);

gboolean cuv_processor_run (CuvProcessor *processor, gconstpointer settings,
    const CuvFormats *formats, GstBuffer *in, GstBuffer *out, GError **error);

/* Waits for all frames so far, to learn of a failure in the last ones. */
gboolean cuv_processor_drain (CuvProcessor *processor, GError **error);
