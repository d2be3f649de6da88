/* The request pads beside `sink`. Their threads queue frames (input.c), and the main thread waits
 * for the ones that it needs (pairing.c). Output is never retimed or repeated for their sake. This
 * is the state that those files share. */
#pragma once

#include "elements/run/settings.h"
#include "plugin/engine.h"
#include "plugin/side/queue.h"
#include "plugin/stamper.h"

typedef struct CuvSides CuvSides;

typedef struct {
  CuvSides *owner;
  const char *name;
  gboolean matched, may_start_late; /* see CuvPad */
  GstPad *pad;
  gboolean expected;      /* frames wait for it even while it has no pad */
  gboolean has_delivered; /* since it was requested, in any run */
  gboolean flushing;
  gboolean stalled; /* a live main frame has gone on without it, and it has yet to catch up */
  guint64 arrivals, arrivals_at_stall; /* counts of its frames and gaps */
  gint64 quiet_until;                  /* no warning of its slowness before this monotonic time */
  GstSegment segment;
  guint32 seqnum;         /* of that segment, and so of the seek that made it */
  gboolean segment_done;  /* it has played what a segment seek asked for */
  gboolean outlasts_main; /* "sink" has finished the same segment, so its frames are unwanted */
  GstCaps *caps;
  CuvFormat format;
  CuvStamper stamper;
  CuvSideQueue queue;
} CuvSide;

struct CuvSides {
  GstElement *element;
  GstPad *main_pad;
  const CuvElement *descriptor;
  int count;

  GMutex lock; /* guards all below */
  GCond changed;
  CuvSide *side;
  CuvSideSettings settings;
  CuvEngine *engine; /* NULL while stopped */
  gboolean main_flushing, main_ended;
  guint32 main_seqnum;
  guint64 main_frames;
  GstClockTime main_gap_end; /* 0 unless the last that came was a gap */
  int seeks;                 /* flushing ones on their way to the inputs */
};

/* The side frames that go with one main frame. Starts out as zeros. */
typedef struct {
  CuvSideFrame frames[CUV_MAX_SIDES]; /* one with no buffer is absent or unmatched */
  gboolean were_read; /* those of the last main frame were read, so their uploads can serve again */
} CuvPairs;

void cuv_sides_init (
    CuvSides *sides, GstElement *element, const CuvElement *descriptor, GstPad *main_pad);
void cuv_sides_finalize (CuvSides *sides);

/* Lets go of the frames' buffers. */
void cuv_pairs_release (CuvPairs *pairs, gboolean were_read);

/* Call these with the lock. */

/* Forgets a side's stream. */
void cuv_side_reset (CuvSide *side);
CuvSideRule cuv_side_rule (const CuvSide *side);

/* Waits for a change. Returns FALSE at @deadline, if there is one, which then never comes again. */
gboolean cuv_sides_wait (CuvSides *sides, gint64 *deadline);
