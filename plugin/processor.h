/* Runs an operation on buffers: opens them as images where the engine computes, and writes
 * their new region metas. */
#pragma once

#include "elements/run/operation.h"
#include "plugin/history.h"
#include "plugin/log.h"
#include "plugin/memory/frame.h"
#include "plugin/side/sides.h"

/* The main frame comes first, then the sides, and then the earlier and the later frames. */
enum { CUV_MAX_INPUTS = 1 + CUV_MAX_SIDES + 2 * CUV_MAX_HISTORY };

typedef struct {
  CuvEngine *engine; /* NULL while stopped */
  CuvLog log;
  CuvLane uploads[CUV_MAX_INPUTS], download;
  GArray *regions; /* of the frame at hand. The caller reads them, since it needs them first. */
  GArray *new_regions;
  GPtrArray *rectangles;
  guint64 side_serials[CUV_MAX_SIDES]; /* of the side frames that were last opened */
} CuvProcessor;

typedef struct {
  const CuvKeptFrames *kept; /* has the input as its frame at hand */
  const CuvPairs *pairs;
  /* NULL if the input goes on as it is, or gives no output. The input itself, to draw on that. */
  GstBuffer *out;
} CuvBuffers;

gboolean cuv_processor_start (
    CuvProcessor *processor, GstElement *element, GstCudaContext *context, GError **error);

/* Also frees @operation, if there is one, since its state lies in the engine's memory. */
void cuv_processor_stop (CuvProcessor *processor, CuvOperation *operation);

/* Completes @call from @buffers, and runs it. Posts the operation's warnings. */
gboolean cuv_processor_run (CuvProcessor *processor, CuvOperation *operation,
    const CuvBuffers *buffers, CuvCall call, GError **error);

/* Waits for all frames so far, to learn of a failure in the last ones. */
gboolean cuv_processor_drain (CuvProcessor *processor, GError **error);
