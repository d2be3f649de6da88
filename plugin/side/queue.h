/* The frames of one side pad, and which of them goes with a main frame. No threads or pads here. */
#pragma once

#include "elements/core/format.h"

/* A frame's place in running time. Each field may be GST_CLOCK_TIME_NONE. */
typedef struct {
  GstClockTime start, duration;
  GstClockTime spacing; /* from the start of the stream's frame before, if that was earlier */
} CuvSpan;

/* @caps, which may be NULL, give the duration where there is none. What lies before @segment has
 * passed at its start. */
CuvSpan cuv_span_of (
    const GstSegment *segment, GstClockTime time, GstClockTime duration, const GstCaps *caps);

/* The running time at which the gap @event ends, or 0 if that is unknown. */
GstClockTime cuv_gap_end (GstEvent *event, const GstSegment *segment, const GstCaps *caps);

typedef struct {
  GstBuffer *buffer;
  CuvFormat format;
  CuvSpan span;
  const char *pad; /* its name */
  guint64 serial;  /* never 0. Frames of a side with the same serial have the same picture. */
  gboolean missed; /* the side has nothing of the main frame's own time, so this is a held frame */
} CuvSideFrame;

typedef enum {
  CUV_HOLD,           /* a frame serves until the next is due */
  CUV_MATCH_TIME,     /* a frame serves once, at its own time */
  CUV_MATCH_IN_ORDER, /* a frame serves once, whatever its time */
} CuvSideRule;

/* Whether `current` is the right frame for a main frame. */
typedef enum {
  CUV_PAIRING_OPEN,    /* the side has yet to reach the main frame's time */
  CUV_PAIRING_LIKELY,  /* its duration says so, but this side's durations are in doubt */
  CUV_PAIRING_SETTLED, /* nothing that may yet come could change it */
} CuvPairingState;

/* Starts out as zeros, followed by cuv_side_queue_clear(). */
typedef struct {
  GQueue pending;
  CuvSideFrame current; /* has no buffer if there is none */
  gboolean delivered, ended;
  GstClockTime gap_end;
  gboolean stale; /* `current` is from before a flush, and serves only for want of another */

  /* Durations are in doubt if the side seems to carry the main stream's own times, which may be
   * irregular, or if its frames overlap. Only the next frame can then say how long one serves. */
  gboolean twin; /* `current` has met a main frame of its own time and duration */
  gboolean overlaps;
  gboolean trusts_durations; /* in spite of those two, as waiting has failed */

  gboolean fresh; /* `current` was taken for the main frame at hand */
  guint owed;     /* frames that pair in order, and whose main frames have gone on without them */
  GstClockTime last_start, last_main_start;
} CuvSideQueue;

/* Takes the frame's buffer. A frame that shows the memory of the one before it, as those of
 * imagefreeze do, gets that one's serial. */
void cuv_side_queue_push (CuvSideQueue *queue, const CuvSideFrame *frame);

/* Moves `current` on towards the main frame at @main. Call it again as more comes. */
CuvPairingState cuv_side_queue_advance (CuvSideQueue *queue, CuvSideRule rule, CuvSpan main);

/* Whether the side is at most one frame, or less than @lag, behind the main frame at @main. */
gboolean cuv_side_queue_is_near (
    const CuvSideQueue *queue, CuvSideRule rule, CuvSpan main, GstClockTime lag);

/* Ends the pairing of the main frame at @main, which with @late has not waited for it to settle.
 * Returns a new reference to `current`, which a rule that matches then lets go of. */
CuvSideFrame cuv_side_queue_use (
    CuvSideQueue *queue, CuvSideRule rule, CuvSpan main, gboolean late);

/* Gives up the frames that start before @time, where a gap in the main stream ends. With
 * GST_CLOCK_TIME_NONE it gives up all. */
void cuv_side_queue_skip (CuvSideQueue *queue, CuvSideRule rule, GstClockTime time);

/* Forgets what earlier main frames have shown, when the main stream is flushed. */
void cuv_side_queue_forget_main (CuvSideQueue *queue);

void cuv_side_queue_flush (CuvSideQueue *queue, CuvSideRule rule);
void cuv_side_queue_clear (CuvSideQueue *queue);
