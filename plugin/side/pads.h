/* The request pads beside `sink`. Their threads queue frames, and the main thread waits for the
 * ones that it needs. Output is never retimed or repeated for their sake. */
#pragma once

#include "plugin/engine.h"
#include "plugin/settings.h"
#include "plugin/side/queue.h"
#include "plugin/stamper.h"

/* The mask comes first, and then the inputs of the descriptor's kind. */
enum { CUV_SIDE_MASK, CUV_SIDE_INPUT, CUV_MAX_SIDES = CUV_SIDE_INPUT + CUV_MAX_INPUTS };

/* The side that is read as a mask. */
static inline int
cuv_mask_side (const CuvElement *element)
{
  return element->input == CUV_INPUT_SEEDS ? CUV_SIDE_INPUT : CUV_SIDE_MASK;
}

typedef struct CuvSides CuvSides;

typedef struct {
  CuvSides *owner;
  char name[16];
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
  gboolean outlasts_main; /* "sink" has, and it is still at it */
  GstCaps *caps;
  CuvFormat format;
  CuvStamper stamper;
  CuvSideQueue queue;
} CuvSide;

struct CuvSides {
  GstElement *element;
  GstPad *main_pad;
  CuvInputKind kind;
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

void cuv_sides_init (
    CuvSides *sides, GstElement *element, const CuvElement *descriptor, GstPad *main_pad);
void cuv_sides_finalize (CuvSides *sides);

GstPad *cuv_sides_request_pad (CuvSides *sides, GstPadTemplate *template, const char *name);
void cuv_sides_release_pad (CuvSides *sides, GstPad *pad);

/* Whether frames wait for an input besides the mask. */
gboolean cuv_sides_expect_input (CuvSides *sides);

void cuv_sides_configure (CuvSides *sides, const CuvSideSettings *settings);
void cuv_sides_start (CuvSides *sides, CuvEngine *engine);

/* Wakes every thread that waits, and interrupts the engine. The side pads then leave the engine
 * alone. */
void cuv_sides_stop (CuvSides *sides);

/* Tells of an event on `sink`, whose segment is @segment. A flush interrupts the engine. */
void cuv_sides_main_event (CuvSides *sides, GstEvent *event, const GstSegment *segment);

/* Sends a seek to every input. The answer is the main one's. */
gboolean cuv_sides_seek (CuvSides *sides, GstEvent *event);

/* Waits for the side frames that go with @buffer, and with @need_input for the first input even if
 * it has no pad. The caller frees their buffers, whatever the result. A side that is not there, and
 * an unmatched reference, have none. */
GstFlowReturn cuv_sides_pair (CuvSides *sides, GstBuffer *buffer, const GstSegment *segment,
    gboolean need_input, CuvSideFrame frames[CUV_MAX_SIDES]);

/* Private to the component. */

/* Call with the lock. Returns FALSE at @deadline, if there is one, which then never comes again. */
gboolean cuv_sides_wait (CuvSides *sides, gint64 *deadline);

CuvSideRule cuv_side_rule (const CuvSide *side);
void cuv_side_install_functions (GstPad *pad);
