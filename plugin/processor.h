/* Runs an element on one buffer: opens the frames, splits the planes, and calls process() or
 * measure() on what is selected. */
#pragma once

#include "plugin/memory/frame.h"
#include "plugin/negotiation/choice.h"
#include "plugin/side/pads.h"

typedef struct {
  const CuvElement *element;
  CuvEngine *engine;
  CuvLane upload, download, side_uploads[CUV_MAX_SIDES];
  GArray *boxes;
  gpointer state; /* the element's */
  CuvWarnings warnings;
} CuvProcessor;

typedef struct {
  const CuvSettings *settings;
  const CuvFormats *formats;
  GstBuffer *in, *out; /* there is no `out` if the input goes on as it is, or is swallowed */
  CuvSideFrame *sides;
  int n_sides;
  gboolean draining;

  /* For an element that reports. */
  GstStructure *report;
  guint64 frame;
} CuvWork;

gboolean cuv_processor_start (
    CuvProcessor *processor, const CuvElement *element, GstCudaContext *context, GError **error);
void cuv_processor_stop (CuvProcessor *processor);
void cuv_processor_clear_state (CuvProcessor *processor);

gboolean cuv_processor_run (CuvProcessor *processor, CuvWork *work, GError **error);

/* Waits for all frames so far, to learn of a failure in the last ones. */
gboolean cuv_processor_drain (CuvProcessor *processor, GError **error);
