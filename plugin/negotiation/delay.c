#include "plugin/negotiation/delay.h"

void
cuv_delay_drop (GQueue *held, GstEventType type)
{
  for (GList *link = held->head, *next; link; link = next) {
    next = link->next;
    if (type == GST_EVENT_UNKNOWN || GST_EVENT_TYPE (link->data) == type) {
      gst_event_unref (link->data);
      g_queue_delete_link (held, link);
    }
  }
}

gboolean
cuv_delay_hold (GQueue *held, GstEvent *event, gboolean start)
{
  const GstEventType type = GST_EVENT_TYPE (event);

  if (!GST_EVENT_IS_SERIALIZED (event) || (!held->length && !start))
    return FALSE;

  switch (type) {
  case GST_EVENT_FLUSH_STOP:
    cuv_delay_drop (held, GST_EVENT_SEGMENT);
    cuv_delay_drop (held, GST_EVENT_GAP);
    return FALSE;
  case GST_EVENT_STREAM_START:
  case GST_EVENT_EOS:
  case GST_EVENT_SEGMENT_DONE:
    return FALSE;
  case GST_EVENT_CAPS:
    cuv_delay_drop (held, type);
    g_queue_push_head (held, event);
    return TRUE;
  case GST_EVENT_GAP:
    cuv_delay_drop (held, type);
    break;
  default:
    break;
  }
  g_queue_push_tail (held, event);
  return TRUE;
}
