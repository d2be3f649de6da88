#include "plugin/side/input.h"

#include "plugin/log.h"
#include "plugin/memory/allocation.h"
#include "plugin/memory/keeping.h"
#include "plugin/messages.h"
#include "plugin/negotiation/caps.h"

/* The frame in force, and the one that replaces it. Asking for max-pending more would have upstream
 * allocate them all at once, so frames that are known to be scarce are copied instead. */
enum { HELD_BY_A_SIDE = 2 };

/* Call with the lock. */
static GstFlowReturn
side_status (const CuvSide *side, const GstPad *pad)
{
  if (side->pad != pad)
    return GST_FLOW_NOT_LINKED;
  return side->flushing || !side->owner->engine ? GST_FLOW_FLUSHING :
      side->caps                                ? GST_FLOW_OK :
                                                  GST_FLOW_NOT_NEGOTIATED;
}

/* Call with the lock, which is let go meanwhile. A pipeline that is stuck this way never gets to
 * PLAYING, so what counts is where it is headed. */
static gboolean
warn_if_main_is_idle (CuvSide *side)
{
  CuvSides *sides = side->owner;
  const int pending = (int) side->queue.pending.length;

  g_mutex_unlock (&sides->lock);
  g_autoptr (GstElement) top = cuv_element_get_top (sides->element);
  GST_OBJECT_LOCK (top);
  const gboolean playing = GST_STATE_TARGET (top) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK (top);

  const gboolean idle = playing && GST_PAD_STREAM_TRYLOCK (sides->main_pad);
  if (idle) {
    GST_PAD_STREAM_UNLOCK (sides->main_pad);
    cuv_post_warning (sides->element,
        "the \"%s\" pad is blocked with %d frames while \"sink\" gets none; if that branch lags by "
        "more, raise max-pending",
        side->name, pending);
  }
  g_mutex_lock (&sides->lock);
  return idle;
}

/* Call with the lock. Unwanted frames are taken and dropped, so that a tee upstream goes on. */
static gboolean
is_wanted (const CuvSide *side)
{
  return !side->owner->main_ended && !side->outlasts_main;
}

/* Call with the lock. */
static GstFlowReturn
wait_for_room (CuvSide *side, const GstPad *pad)
{
  CuvSides *sides = side->owner;
  gint64 deadline = g_get_monotonic_time () + CUV_PATIENCE;
  guint64 main_frames = sides->main_frames;

  while (side_status (side, pad) == GST_FLOW_OK && is_wanted (side) &&
      (int) side->queue.pending.length >= sides->settings.max_pending) {
    if (cuv_sides_wait (sides, &deadline) ||
        (main_frames == sides->main_frames && warn_if_main_is_idle (side)))
      continue;
    deadline = g_get_monotonic_time () + CUV_PATIENCE;
    main_frames = sides->main_frames;
  }
  return side_status (side, pad);
}

static GstFlowReturn
side_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  CuvSide *side = gst_pad_get_element_private (pad);
  CuvSides *sides = side->owner;
  GError *error = NULL;

  buffer = cuv_buffer_make_keepable (buffer);
  if (!buffer)
    g_set_error_literal (&error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "could not copy a side frame: out of memory");

  g_mutex_lock (&sides->lock);
  const GstFlowReturn flow = wait_for_room (side, pad);
  if (buffer && flow == GST_FLOW_OK && is_wanted (side) &&
      cuv_stamper_stamp (&side->stamper, &buffer, pad, &side->format, &error)) {
    const CuvSpan span = cuv_span_of (
        &side->segment, GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer), side->caps);

    cuv_side_queue_push (&side->queue,
        &(CuvSideFrame){
            g_steal_pointer (&buffer), side->format, span, side->name, ++side->arrivals });
    if (sides->main_gap_end)
      cuv_side_queue_skip (&side->queue, cuv_side_rule (side), sides->main_gap_end);
    side->has_delivered = TRUE;
    g_cond_broadcast (&sides->changed);
  }
  g_mutex_unlock (&sides->lock);

  gst_clear_buffer (&buffer);
  return cuv_post_error (parent, &error) ? flow : GST_FLOW_ERROR;
}

/* Call with the lock. */
static void
apply_event (CuvSide *side, GstEvent **event, GError **error)
{
  GstCaps *caps;

  switch (GST_EVENT_TYPE (*event)) {
  case GST_EVENT_CAPS:
    gst_event_parse_caps (*event, &caps);
    GST_INFO_OBJECT (side->owner->element, "%s: %" GST_PTR_FORMAT, side->name, caps);
    gst_caps_replace (&side->caps,
        cuv_caps_parse (caps, &side->format, error) &&
                cuv_format_check_single (&side->format, error) ?
            caps :
            NULL);
    break;
  case GST_EVENT_SEGMENT:
    *event = cuv_stamper_segment (&side->stamper, *event);
    gst_event_copy_segment (*event, &side->segment);
    side->seqnum = gst_event_get_seqnum (*event);
    side->segment_done = side->outlasts_main = FALSE;
    break;
  case GST_EVENT_SEGMENT_DONE:
    side->segment_done = TRUE;
    break;
  case GST_EVENT_GAP:
    side->queue.gap_end = cuv_gap_end (*event, &side->segment, side->caps);
    side->arrivals++;
    break;
  case GST_EVENT_FLUSH_START:
  case GST_EVENT_FLUSH_STOP:
    side->flushing = GST_EVENT_TYPE (*event) == GST_EVENT_FLUSH_START;
    side->stalled = side->segment_done = FALSE;
    cuv_side_queue_flush (&side->queue, cuv_side_rule (side));
    break;
  case GST_EVENT_STREAM_START:
  case GST_EVENT_EOS:
    side->queue.ended = GST_EVENT_TYPE (*event) == GST_EVENT_EOS;
    break;
  default:
    break;
  }
}

static gboolean
side_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  CuvSide *side = gst_pad_get_element_private (pad);
  GError *error = NULL;

  g_mutex_lock (&side->owner->lock);
  if (side->pad == pad && side->owner->engine)
    apply_event (side, &event, &error);
  g_cond_broadcast (&side->owner->changed);
  g_mutex_unlock (&side->owner->lock);
  gst_event_unref (event);
  return cuv_post_error (parent, &error);
}

/* Nothing goes downstream, so serialized queries are answered at once. */
static gboolean
side_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  CuvSides *sides = ((CuvSide *) gst_pad_get_element_private (pad))->owner;
  g_autoptr (GstCaps) taken = gst_pad_get_pad_template_caps (pad);
  gboolean answered;
  GstCaps *caps;

  switch (GST_QUERY_TYPE (query)) {
  case GST_QUERY_CAPS:
    gst_query_parse_caps (query, &caps);
    caps = caps ? gst_caps_intersect_full (caps, taken, GST_CAPS_INTERSECT_FIRST) :
                  gst_caps_ref (taken);
    gst_query_set_caps_result (query, caps);
    gst_caps_unref (caps);
    return TRUE;
  case GST_QUERY_ACCEPT_CAPS:
    gst_query_parse_accept_caps (query, &caps);
    gst_query_set_accept_caps_result (query, gst_caps_can_intersect (caps, taken));
    return TRUE;
  case GST_QUERY_ALLOCATION:
    g_mutex_lock (&sides->lock);
    answered = sides->engine && cuv_allocation_propose (sides->engine, pad, query, HELD_BY_A_SIDE);
    g_mutex_unlock (&sides->lock);
    return answered;
  case GST_QUERY_CONTEXT:
    return gst_pad_query (sides->main_pad, query);
  default:
    return GST_QUERY_TYPE (query) == GST_QUERY_DRAIN;
  }
}

void
cuv_side_install_functions (GstPad *pad)
{
  gst_pad_set_chain_function (pad, side_chain);
  gst_pad_set_event_function (pad, side_event);
  gst_pad_set_query_function (pad, side_query);
}
