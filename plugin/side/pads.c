#include "plugin/side/pads.h"

#include "plugin/side/input.h"

static void
unlock_changed (CuvSides *sides)
{
  g_cond_broadcast (&sides->changed);
  g_mutex_unlock (&sides->lock);
}

GstPad *
cuv_sides_request_pad (CuvSides *sides, GstPadTemplate *template, const char *name)
{
  const char *wanted = name ? name : template->name_template;
  GstPad *pad = NULL;

  g_mutex_lock (&sides->lock);
  for (int id = 0; !pad && id < sides->count; id++) {
    CuvSide *side = &sides->side[id];

    if (side->pad ||
        !(g_str_equal (wanted, side->name) ||
            g_str_equal (wanted, cuv_element_pad (sides->descriptor, id)->name)))
      continue;
    pad = side->pad = gst_pad_new_from_template (template, side->name);
    side->expected = TRUE;
    gst_pad_set_element_private (pad, side);
    cuv_side_install_functions (pad);
  }
  g_mutex_unlock (&sides->lock);

  if (pad)
    gst_element_add_pad (sides->element, pad);
  return pad;
}

void
cuv_sides_release_pad (CuvSides *sides, GstPad *pad)
{
  g_autoptr (GstPad) kept = gst_object_ref (pad);
  CuvSide *side = gst_pad_get_element_private (pad);

  /* For `decodebin ! it.mask`, gst-launch requests the pad, releases it, and requests it again once
   * the decoder is there. So a side is given up only if it has been used. */
  g_mutex_lock (&sides->lock);
  side->expected = !side->has_delivered;
  side->pad = NULL;
  side->has_delivered = FALSE;
  cuv_side_reset (side);
  unlock_changed (sides);

  gst_element_remove_pad (sides->element, kept);
  gst_pad_set_active (kept, FALSE);
}

gboolean
cuv_sides_expect (CuvSides *sides, int number)
{
  g_mutex_lock (&sides->lock);
  const gboolean expected = sides->side[number].expected;
  g_mutex_unlock (&sides->lock);
  return expected;
}

void
cuv_sides_configure (CuvSides *sides, const CuvSideSettings *settings)
{
  g_mutex_lock (&sides->lock);
  sides->settings = *settings;
  unlock_changed (sides);
}

void
cuv_sides_start (CuvSides *sides, CuvEngine *engine)
{
  g_mutex_lock (&sides->lock);
  sides->engine = engine;
  sides->main_flushing = sides->main_ended = FALSE;
  sides->main_gap_end = 0;
  g_mutex_unlock (&sides->lock);
}

void
cuv_sides_stop (CuvSides *sides)
{
  g_mutex_lock (&sides->lock);
  if (sides->engine)
    cuv_executor_interrupt (sides->engine->executor, true);
  sides->engine = NULL;
  for (int id = 0; id < sides->count; id++)
    cuv_side_reset (&sides->side[id]);
  unlock_changed (sides);
}

/* Call with the lock. */
static void
skip_all (CuvSides *sides, GstClockTime until)
{
  for (CuvSide *side = sides->side; side < sides->side + sides->count; side++)
    cuv_side_queue_skip (&side->queue, cuv_side_rule (side), until);
}

void
cuv_sides_main_event (CuvSides *sides, GstEvent *event, const GstSegment *segment)
{
  const GstEventType type = GST_EVENT_TYPE (event);

  g_mutex_lock (&sides->lock);
  switch (type) {
  case GST_EVENT_FLUSH_START:
  case GST_EVENT_FLUSH_STOP:
    sides->main_flushing = type == GST_EVENT_FLUSH_START;
    sides->main_ended = FALSE;
    sides->main_gap_end = 0;
    for (CuvSide *side = sides->side; side < sides->side + sides->count; side++)
      cuv_side_queue_forget_main (&side->queue);
    if (sides->engine)
      cuv_executor_interrupt (sides->engine->executor, sides->main_flushing);
    break;
  case GST_EVENT_STREAM_START:
    sides->main_ended = FALSE;
    break;
  case GST_EVENT_EOS:
    sides->main_ended = TRUE;
    skip_all (sides, GST_CLOCK_TIME_NONE);
    break;
  case GST_EVENT_GAP:
    sides->main_gap_end = cuv_gap_end (event, segment, NULL);
    skip_all (sides, sides->main_gap_end);
    break;
  case GST_EVENT_SEGMENT:
    sides->main_seqnum = gst_event_get_seqnum (event);
    for (CuvSide *side = sides->side; side < sides->side + sides->count; side++)
      side->outlasts_main = FALSE;
    break;
  case GST_EVENT_SEGMENT_DONE:
    for (CuvSide *side = sides->side; side < sides->side + sides->count; side++)
      side->outlasts_main = side->seqnum == sides->main_seqnum;
    break;
  default:
    break;
  }
  unlock_changed (sides);
}

/* Until all inputs have been flushed, one of them is at the old time, so nothing is paired. Without
 * a flush, running time goes on, and a source waits for its thread, which must not wait for us. */
gboolean
cuv_sides_seek (CuvSides *sides, GstEvent *event)
{
  GstPad *pads[CUV_MAX_SIDES] = { NULL };
  GstSeekFlags flags;

  gst_event_parse_seek (event, NULL, NULL, &flags, NULL, NULL, NULL, NULL);
  const int flushes = (flags & GST_SEEK_FLAG_FLUSH) != 0;

  g_mutex_lock (&sides->lock);
  sides->seeks += flushes;
  for (int id = 0; id < sides->count; id++)
    pads[id] = sides->side[id].pad ? gst_object_ref (sides->side[id].pad) : NULL;
  g_mutex_unlock (&sides->lock);

  const gboolean moved = gst_pad_push_event (sides->main_pad, gst_event_ref (event));
  for (int id = 0; id < sides->count; id++) {
    if (moved && pads[id])
      gst_pad_push_event (pads[id], gst_event_ref (event));
    gst_clear_object (&pads[id]);
  }
  gst_event_unref (event);

  g_mutex_lock (&sides->lock);
  sides->seeks -= flushes;
  unlock_changed (sides);
  return moved;
}
