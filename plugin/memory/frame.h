/* A buffer as an image that the engine's kernels can use, wherever its memory is. This is where
 * frames are uploaded and downloaded, and where other streams are waited for. */
#pragma once

#include "elements/run/view.h"
#include "plugin/engine.h"
#include "plugin/memory/lane.h"

typedef struct {
  CuvView view;
  GstBuffer *buffer; /* NULL if it is not open, when closing does nothing */

  /*< private >*/
  GstMapInfo map; /* has a memory if the buffer is used in place */
  CuvLane *lane;  /* set if it is not */
} CuvFrame;

/* @lane carries the frame if it has to move. */
gboolean cuv_frame_open_input (CuvFrame *frame, CuvEngine *engine, CuvLane *lane, GstBuffer *buffer,
    const CuvFormat *format, GError **error);
void cuv_frame_close_input (CuvFrame *frame, CuvEngine *engine);

/* Whether nobody else holds @buffer or its memory, and that lies where the engine computes. */
gboolean cuv_frame_can_be_drawn_on (const CuvEngine *engine, GstBuffer *buffer);

/* Opens such a buffer to be read and written. Close it as an input. */
gboolean cuv_frame_open_in_place (
    CuvFrame *frame, CuvEngine *engine, GstBuffer *buffer, const CuvFormat *format, GError **error);

/* @buffer is from one of the engine's pools. */
gboolean cuv_frame_open_output (CuvFrame *frame, CuvEngine *engine, CuvLane *lane,
    GstBuffer *buffer, const CuvFormat *format, GError **error);
void cuv_frame_close_output (CuvFrame *frame, CuvEngine *engine);
