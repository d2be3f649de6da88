#include "plugin/side/sides.h"

CuvSideRule
cuv_side_rule (const CuvSide *side)
{
  if (!side->matched)
    return CUV_HOLD;
  return side->owner->settings.pairing == CUV_PAIR_IN_ORDER ? CUV_MATCH_IN_ORDER : CUV_MATCH_TIME;
}

void
cuv_side_reset (CuvSide *side)
{
  cuv_side_queue_clear (&side->queue);
  gst_clear_caps (&side->caps);
  gst_segment_init (&side->segment, GST_FORMAT_UNDEFINED);
  side->stamper = (CuvStamper){ 0 };
  side->quiet_until = 0;
  side->flushing = side->stalled = side->segment_done = side->outlasts_main = FALSE;
}

void
cuv_sides_init (
    CuvSides *sides, GstElement *element, const CuvElement *descriptor, GstPad *main_pad)
{
  const int count = cuv_element_count_sides (descriptor);

  *sides = (CuvSides){ element, main_pad, descriptor, count, .side = g_new0 (CuvSide, count) };
  g_mutex_init (&sides->lock);
  g_cond_init (&sides->changed);
  for (int id = 0; id < count; id++) {
    CuvSide *side = &sides->side[id];

    side->owner = sides;
    cuv_side_reset (side);
    side->name = cuv_element_pad_name (descriptor, id);
    side->matched = cuv_element_pad (descriptor, id)->matched;
    side->may_start_late = cuv_element_pad (descriptor, id)->may_start_late;
  }
}

void
cuv_sides_finalize (CuvSides *sides)
{
  for (int id = 0; id < sides->count; id++)
    cuv_side_reset (&sides->side[id]);
  g_free (sides->side);
  g_mutex_clear (&sides->lock);
  g_cond_clear (&sides->changed);
}

void
cuv_pairs_release (CuvPairs *pairs, gboolean were_read)
{
  for (int i = 0; i < CUV_MAX_SIDES; i++)
    gst_clear_buffer (&pairs->frames[i].buffer);
  pairs->were_read = were_read;
}

gboolean
cuv_sides_wait (CuvSides *sides, gint64 *deadline)
{
  if (!deadline || *deadline == G_MAXINT64) {
    g_cond_wait (&sides->changed, &sides->lock);
  } else if (!g_cond_wait_until (&sides->changed, &sides->lock, *deadline)) {
    *deadline = G_MAXINT64;
    return FALSE;
  }
  return TRUE;
}
