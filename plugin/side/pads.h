/* The request pads beside `sink`. Their threads queue frames, and the main thread waits for the
 * ones that it needs. Output is never retimed, dropped or repeated for their sake. */
#pragma once

#include "plugin/engine.h"
#include "plugin/settings.h"
#include "plugin/side/queue.h"
#include "plugin/stamper.h"

typedef enum { CUV_SIDE_MASK, CUV_SIDE_REFERENCE, CUV_N_SIDES } CuvSideId;

typedef struct CuvSides CuvSides;

typedef struct {
  CuvSides *owner;
  CuvSideId id;
  GstPad *pad;
  gboolean expected;      /* frames wait for it even while it has no pad */
  gboolean has_delivered; /* since it was requested, in any run */
  gboolean flushing, stalled;
  GstSegment segment;
  GstCaps *caps;
  CuvFormat format;
  CuvStamper stamper;
  CuvSideQueue queue;
} CuvSide;

struct CuvSides {
  GstElement *element;
  GstPad *main_pad, *srcpad;

  GMutex lock; /* guards all below */
  GCond changed;
  CuvSide side[CUV_N_SIDES];
  CuvSideSettings settings;
  CuvEngine *engine; /* NULL while stopped */
  gboolean main_flushing, main_ended;
  guint64 main_frames;
  int seeks; /* on their way to the inputs */
};

extern const char *const cuv_side_names[CUV_N_SIDES];

gboolean cuv_element_has_side (const CuvElement *element, CuvSideId id);

void cuv_sides_init (CuvSides *sides, GstElement *element, const CuvElement *descriptor,
    GstPad *main_pad, GstPad *srcpad);
void cuv_sides_finalize (CuvSides *sides);

GstPad *cuv_sides_request_pad (CuvSides *sides, GstPadTemplate *template);
void cuv_sides_release_pad (CuvSides *sides, GstPad *pad);

void cuv_sides_configure (CuvSides *sides, const CuvSideSettings *settings);
void cuv_sides_start (CuvSides *sides, CuvEngine *engine);

/* Wakes every thread that waits. The side pads then leave the engine alone. */
void cuv_sides_stop (CuvSides *sides);

/* Tells of an event on `sink`, whose segment is @segment. */
void cuv_sides_main_event (CuvSides *sides, GstEvent *event, const GstSegment *segment);

/* Sends a seek to every input. The answer is the main one's. */
gboolean cuv_sides_seek (CuvSides *sides, GstEvent *event);

/* Waits for the side frames that go with @buffer. The caller frees their buffers, whatever the
 * result. A side that is not there, and an unmatched reference, have none. */
GstFlowReturn cuv_sides_pair (CuvSides *sides, GstBuffer *buffer, const GstSegment *segment,
    CuvSideFrame frames[CUV_N_SIDES]);

/* Private to the component. */

#define CUV_SIDE_PATIENCE (5 * G_TIME_SPAN_SECOND)

/* Call with the lock. Returns FALSE at @deadline, if there is one, which then never comes again. */
gboolean cuv_sides_wait (CuvSides *sides, gint64 *deadline);

CuvSideRule cuv_side_rule (const CuvSide *side);
void cuv_side_install_functions (GstPad *pad);
