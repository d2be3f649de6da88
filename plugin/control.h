/* Owns the moment at which an element's properties take effect, and with it the output's caps.
 *
 * Any thread may set a property, which only marks it as touched. The streaming thread takes all
 * values as a whole, at start-up, with new caps or a tag, and before a frame. It tries them on the
 * stream, and asks for new output caps if they need those. Values that are refused are tried again
 * when the cause may have passed. Where the output also depends on side frames or on a tag, the
 * caps and the events after them are held until the next frame. */
#pragma once

#include "elements/run/operation.h"
#include "plugin/side/sides.h"

#include <gst/base/gstbasetransform.h>

typedef struct {
  /* For the streaming thread. Other files may read these. */
  CuvOperation *operation; /* has the last good settings. NULL while stopped. */
  CuvFormats formats;
  CuvFormat arriving; /* of the last caps, even if they are held */

  /*< private >*/
  GstBaseTransform *base;
  const CuvElement *element;
  CuvSides *sides;
  gboolean on_gpu, negotiated;
  GQueue held_events;
  char *tag; /* the stream's value for the element's CuvTagRule */

  /* Under the object lock. */
  GArray *values;  /* a GValue for each of the element's properties */
  guint64 touched; /* a bit for each that was set since the values were taken */
  guint64 refused; /* the same for those not in force. Only the streaming thread writes it. */
  CuvChanges changes;
} CuvControl;

void cuv_control_init (
    CuvControl *control, GstBaseTransform *base, const CuvElement *element, CuvSides *sides);
void cuv_control_finalize (CuvControl *control);

/* Any thread may call these five. */
void cuv_control_set (CuvControl *control, guint index, const GValue *value);
void cuv_control_get (CuvControl *control, guint index, GValue *value);
/* What caps queries must allow for. */
CuvChanges cuv_control_changes (CuvControl *control);
/* If values are waiting for the next frame, lets caps queries allow for all that any values could
 * change, and returns TRUE. */
gboolean cuv_control_allow_for_new_values (CuvControl *control);
/* The next element has changed, and may now take the output of values that it refused. */
void cuv_control_retry (CuvControl *control);

/* Makes the operation, or says what is wrong with the values. */
gboolean cuv_control_start (CuvControl *control, gboolean on_gpu, GError **error);
/* Returns the operation, if any, which the caller frees. */
CuvOperation *cuv_control_stop (CuvControl *control);

/* Takes an event of the sink pad, and sends it on now or with the next frame. For caps, @format is
 * what they say. */
gboolean cuv_control_event (CuvControl *control, GstEvent *event, const CuvFormat *format);

/* Whether a frame may come: the caps are settled, or are waiting for it. */
gboolean cuv_control_has_caps (const CuvControl *control);

/* Whether the output's caps are settled, and the next frame will not change them. */
gboolean cuv_control_is_steady (CuvControl *control);

/* Call these around the wait for a frame's side frames. The second returns FALSE if the caps that
 * were held fail. */
void cuv_control_before_pairing (CuvControl *control, GstBuffer *buffer);
gboolean cuv_control_after_pairing (CuvControl *control, const CuvPairs *pairs);

/* For GstBaseTransform's fixate_caps() and set_caps(). */
GstCaps *cuv_control_choose_output (CuvControl *control, const GstCaps *in_caps, GError **error);
void cuv_control_note_negotiated (CuvControl *control);

/* Drops the gaps that are held, at the end of the stream. */
void cuv_control_drop_held_gaps (CuvControl *control);
