/* A buffer as an image that the engine's kernels can use, wherever its memory is. This is where
 * frames are uploaded, downloaded and repacked, and where other streams are waited for. */
#pragma once

#include "elements/core/format.h"
#include "plugin/engine.h"
#include "plugin/memory/lane.h"

typedef struct {
  CuvImage image;    /* as it lies in the buffer, and so not always plain */
  GstBuffer *buffer; /* NULL if it is not open, when closing does nothing */

  /*< private >*/
  uint8_t *end;
  GstMapInfo map; /* has a memory if the buffer is used in place */
  CuvLane *lane;  /* set if it is not */
} CuvFrame;

/* @lane carries the frame if it has to move. */
gboolean cuv_frame_open_input (CuvFrame *frame, CuvEngine *engine, CuvLane *lane, GstBuffer *buffer,
    const CuvFormat *format, GError **error);
void cuv_frame_close_input (CuvFrame *frame, CuvEngine *engine);

/* @buffer is from one of the engine's pools. */
gboolean cuv_frame_open_output (CuvFrame *frame, CuvEngine *engine, CuvLane *lane,
    GstBuffer *buffer, const CuvFormat *format, GError **error);
void cuv_frame_close_output (CuvFrame *frame, CuvEngine *engine);

/* The first @n_planes of an input, copied to scratch memory where they are not plain. */
CuvImage cuv_frame_read (const CuvFrame *frame, CuvExecutor *executor, int n_planes);

/* Plain planes in this @shape: the output's own where they serve, and else scratch memory,
 * which cuv_frame_commit() then copies in. */
CuvImage cuv_frame_canvas (const CuvFrame *frame, CuvExecutor *executor, const CuvImage *shape);
void cuv_frame_commit (const CuvFrame *frame, CuvExecutor *executor, const CuvImage *canvas);
