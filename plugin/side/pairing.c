/* Call the static functions with the lock. Those that warn or ask a peer let go of it meanwhile. */
#include "plugin/side/pairing.h"

#include "plugin/log.h"
#include "plugin/messages.h"

static gboolean
is_not_live (GstElement *element, GstPad *pad, gpointer unused)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean live = FALSE;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_latency (query, &live, NULL, NULL);
  return !live;
}

/* A query of all inputs at once would fail with the first that has lost its source. */
static gboolean
any_input_is_live (CuvSides *sides)
{
  g_mutex_unlock (&sides->lock);
  const gboolean live = !gst_element_foreach_sink_pad (sides->element, is_not_live, NULL);
  g_mutex_lock (&sides->lock);
  return live;
}

static void
warn (CuvSide *side, const char *before_name, const char *after_name)
{
  g_mutex_unlock (&side->owner->lock);
  cuv_post_warning (side->owner->element, "%s\"%s\"%s", before_name, side->name, after_name);
  g_mutex_lock (&side->owner->lock);
}

/* A live main frame has waited for side-timeout. Returns whether the side counts as late. */
static gboolean
give_up (CuvSide *side, CuvPairingState state)
{
  /* An application may give each frame a long duration, and send the next when it likes. */
  if (state == CUV_PAIRING_LIKELY && !side->queue.twin) {
    side->queue.trusts_durations = TRUE;
    return FALSE;
  }
  side->stalled = TRUE;
  side->arrivals_at_stall = side->arrivals;
  if (cuv_may_warn_again (&side->quiet_until))
    warn (side, "the ",
        " pad is late, so frames get what on-timeout says until it has caught up; "
        "speed its branch up, or raise side-timeout");
  return TRUE;
}

/* A main frame has waited for seconds. */
static void
lose_patience (CuvSide *side, CuvPairingState state)
{
  if (!side->queue.delivered && !side->pad) {
    warn (side, "waiting for the ", " pad to be requested and linked");
  } else if (!side->queue.delivered) {
    warn (side, "waiting for a first frame on the ", " pad; each branch of a tee needs a queue");
  } else if (state == CUV_PAIRING_LIKELY && side->owner->settings.on_timeout == CUV_LATE_HOLD) {
    side->queue.trusts_durations = TRUE;
    warn (side, "the ",
        " pad sends no next frame while we wait, so from now on each of its frames serves "
        "for its stated duration; send one for each frame, or a gap");
  } else if (cuv_may_warn_again (&side->quiet_until)) {
    warn (side, "still waiting for a frame on the ",
        " pad; if its branch leaves frames out, have it send "
        "gaps, or make the queue before \"sink\" long enough to bridge them");
  }
}

/* A stalled side is waited for again once it is moving, and near enough for the wait to succeed. */
static gboolean
is_still_stalled (CuvSide *side, CuvSpan main)
{
  side->stalled &= side->arrivals == side->arrivals_at_stall ||
      !cuv_side_queue_is_near (
          &side->queue, cuv_side_rule (side), main, side->owner->settings.timeout);
  return side->stalled;
}

/* The side's stream has ended without a frame. */
static GstFlowReturn
do_without (CuvSide *side)
{
  if (!side->may_start_late)
    return GST_FLOW_ERROR;
  if (cuv_may_warn_again (&side->quiet_until))
    warn (side, "the stream on the ", " pad ended without a frame, so frames go on without it");
  return GST_FLOW_OK;
}

/* Sets @late if the main frame has to go on before its pairing has settled. */
static GstFlowReturn
side_wait_for (CuvSide *side, CuvSpan main, gboolean needed, gboolean *late)
{
  CuvSides *sides = side->owner;
  const gint64 now = g_get_monotonic_time ();
  gint64 patience = now + CUV_PATIENCE,
         timeout = now + (gint64) (sides->settings.timeout / GST_USECOND);
  gboolean timed_out = FALSE;

  while (side->expected || needed) {
    /* Its next segment comes only once the application has heard that the main one is done. */
    const gboolean done = side->segment_done && side->seqnum == sides->main_seqnum;

    if (!sides->engine || sides->main_flushing)
      return GST_FLOW_FLUSHING;
    if (sides->seeks) {
      cuv_sides_wait (sides, NULL);
      continue;
    }
    if (!side->queue.delivered && (side->queue.ended || done))
      return do_without (side);

    const gboolean started = side->queue.delivered;
    const CuvPairingState state = started ?
        cuv_side_queue_advance (&side->queue, cuv_side_rule (side), main) :
        CUV_PAIRING_OPEN;
    g_cond_broadcast (&sides->changed);
    if (state == CUV_PAIRING_SETTLED || done) {
      side->stalled = FALSE;
      break;
    }
    if (timed_out || is_still_stalled (side, main)) {
      *late = TRUE;
      break;
    }

    gint64 *deadline =
        (started || side->may_start_late) && timeout < patience ? &timeout : &patience;
    if (cuv_sides_wait (sides, deadline))
      continue;
    if (deadline == &patience)
      lose_patience (side, state);
    else if (any_input_is_live (sides) && (side->queue.delivered || side->may_start_late))
      timed_out = give_up (side, state);
  }
  return GST_FLOW_OK;
}

static void
log_pairing (const CuvSide *side, CuvSpan main, const CuvSideFrame *frame, gboolean late)
{
  GST_LOG_OBJECT (side->owner->element,
      "the frame at %" GST_TIME_FORMAT " meets the %s at %" GST_TIME_FORMAT "%s",
      GST_TIME_ARGS (main.start), side->name,
      GST_TIME_ARGS (frame->buffer ? frame->span.start : GST_CLOCK_TIME_NONE),
      late              ? ", as that pad is late" :
          frame->missed ? ", for want of one of its own time" :
                          "");
}

GstFlowReturn
cuv_sides_pair (
    CuvSides *sides, GstBuffer *buffer, const GstSegment *segment, guint needed, CuvPairs *pairs)
{
  g_autoptr (GstCaps) caps =
      GST_BUFFER_DURATION_IS_VALID (buffer) ? NULL : gst_pad_get_current_caps (sides->main_pad);
  const CuvSpan main =
      cuv_span_of (segment, GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer), caps);
  GstFlowReturn flow = GST_FLOW_OK;
  GError *error = NULL;

  g_mutex_lock (&sides->lock);
  sides->main_frames++;
  sides->main_gap_end = 0;
  for (int id = 0; id < sides->count && flow == GST_FLOW_OK; id++) {
    CuvSide *side = &sides->side[id];
    gboolean late = FALSE;

    flow = side_wait_for (side, main, (needed >> id & 1) != 0, &late);
    if (flow == GST_FLOW_OK) {
      CuvSideFrame *frame = &pairs->frames[id];

      *frame = cuv_side_queue_use (&side->queue, cuv_side_rule (side), main, late);
      frame->missed &= side->expected;
      if (side->expected)
        log_pairing (side, main, frame, late);
    } else if (flow == GST_FLOW_ERROR) {
      g_set_error (&error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
          "the stream on the \"%s\" pad ended without a frame", side->name);
    }
  }
  g_mutex_unlock (&sides->lock);
  cuv_post_error (sides->element, &error);
  return flow;
}
