/* The earlier frames of its stream that an element holds on to. */
#pragma once

#include "elements/core/element.h"

typedef struct {
  GstBuffer *buffer;
  gboolean in_place; /* it has had this place for an earlier frame, so its upload can serve again */
} CuvKeptFrame;

/* Starts out as zeros. */
typedef struct {
  CuvKeptFrame before[CUV_MAX_HISTORY]; /* the nearest first */
} CuvKeptFrames;

/* Moves on past @buffer, and keeps what @wanted says. Fails only for want of memory. */
gboolean cuv_kept_frames_advance (
    CuvKeptFrames *kept, CuvHistory wanted, GstBuffer *buffer, GError **error);

/* Lets go of all but the nearest @count. */
void cuv_kept_frames_trim (CuvKeptFrames *kept, int count);
