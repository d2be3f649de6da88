/* The frames of its stream that an element holds: the one at hand, those after it that process()
 * has to see first, and those before it. */
#pragma once

#include "elements/core/element.h"

typedef struct {
  GstBuffer *buffer;
  gboolean unmoved; /* it had this place in the last run too, so its upload can serve again */
  /* It was processed when it came, as the frame with this number, and only its report is due. */
  gboolean was_processed;
  guint64 number;
} CuvKeptFrame;

/* Starts out as zeros. */
typedef struct {
  CuvKeptFrame before[CUV_MAX_HISTORY];    /* the nearest first */
  CuvKeptFrame ahead[1 + CUV_MAX_HISTORY]; /* the frame at hand, and then those after it */
  int n_ahead;
  int outputs_made; /* of the frame at hand */
} CuvKeptFrames;

/* These fail only for want of memory. */

/* Takes @buffer as the latest frame. With @waits it has to outlast the call that brought it. */
gboolean cuv_kept_frames_add (
    CuvKeptFrames *kept, GstBuffer *buffer, gboolean waits, GError **error);

/* Ends the frame at hand, which becomes the nearest earlier one if @wanted says so. */
gboolean cuv_kept_frames_advance (CuvKeptFrames *kept, CuvHistory wanted, GError **error);

/* Notes that the frame at hand has given an output, and is to give another. */
void cuv_kept_frames_repeat (CuvKeptFrames *kept);

/* Lets go of the frame at hand, which later frames then do not see. */
void cuv_kept_frames_skip (CuvKeptFrames *kept);

/* Lets go of all earlier frames but the nearest @count. */
void cuv_kept_frames_trim (CuvKeptFrames *kept, int count);

void cuv_kept_frames_clear (CuvKeptFrames *kept);
