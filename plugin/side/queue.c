#include "plugin/side/queue.h"

static gboolean
is_known (GstClockTime time)
{
  return GST_CLOCK_TIME_IS_VALID (time);
}

CuvSpan
cuv_span_of (
    const GstSegment *segment, GstClockTime time, GstClockTime duration, const GstCaps *caps)
{
  int rate_n = 0, rate_d = 1;
  guint64 from, to;

  if (segment->format != GST_FORMAT_TIME || !is_known (time))
    return (CuvSpan){ GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE };
  if (!is_known (duration) && caps &&
      gst_structure_get_fraction (
          gst_caps_get_structure (caps, 0), "framerate", &rate_n, &rate_d) &&
      rate_n > 0)
    duration = gst_util_uint64_scale_int (GST_SECOND, rate_d, rate_n);

  if (duration == 0)
    duration = GST_CLOCK_TIME_NONE;

  const GstClockTime end = is_known (duration) ? time + duration : time;
  if (gst_segment_to_running_time_full (segment, GST_FORMAT_TIME, time, &from) < 0)
    from = 0;
  if (gst_segment_to_running_time_full (segment, GST_FORMAT_TIME, end, &to) < 0)
    to = 0;
  return (CuvSpan){ MIN (from, to),
    is_known (duration) ? MAX (from, to) - MIN (from, to) : GST_CLOCK_TIME_NONE,
    GST_CLOCK_TIME_NONE };
}

GstClockTime
cuv_gap_end (GstEvent *event, const GstSegment *segment, const GstCaps *caps)
{
  GstClockTime time, duration;

  gst_event_parse_gap (event, &time, &duration);
  const CuvSpan gap = cuv_span_of (segment, time, duration, caps);
  return is_known (gap.start) ? gap.start + (is_known (gap.duration) ? gap.duration : 0) : 0;
}

static CuvSpan
spaced (CuvSpan span, GstClockTime last_start)
{
  if (is_known (span.start) && last_start < span.start)
    span.spacing = span.start - last_start;
  return span;
}

/* Durations are often just the frame rate's, which may be wrong. */
static GstClockTime
length_of (CuvSpan span)
{
  return is_known (span.duration) ? MIN (span.duration, span.spacing) : GST_CLOCK_TIME_NONE;
}

/* -1, 0 or 1 for a @time of the frame @side. Times within half the shorter frame count as equal. */
static int
compare (GstClockTime time, CuvSpan side, CuvSpan main)
{
  const GstClockTime shorter = MIN (length_of (side), length_of (main)),
                     distance = MAX (time, main.start) - MIN (time, main.start);

  if (distance == 0 || (is_known (shorter) && distance < shorter / 2))
    return 0;
  return time < main.start ? -1 : 1;
}

/* It lay wholly before its segment. */
static gboolean
has_passed (CuvSpan span)
{
  return span.start == 0 && span.duration == 0;
}

static gboolean
are_timed (CuvSpan side, CuvSpan main)
{
  return is_known (side.start) && is_known (main.start) && !has_passed (side);
}

/* Whether the main frame starts within @side. */
static gboolean
covers (CuvSpan side, CuvSpan main)
{
  const int order = compare (side.start, side, main);

  return are_timed (side, main) &&
      (order == 0 ||
          (order < 0 && is_known (side.duration) &&
              compare (side.start + side.duration, side, main) > 0));
}

/* Whether a frame that follows @side is too late for the main frame. A quarter of the main frame is
 * allowed for rounding, and less than half leaves room for jitter. */
static gboolean
outlasts (CuvSpan side, CuvSpan main)
{
  const GstClockTime length = length_of (main);

  return are_timed (side, main) &&
      (compare (side.start, side, main) >= 0 ||
          (covers (side, main) &&
              (!is_known (length) ||
                  side.start + side.duration >= main.start + length - length / 4)));
}

/* Whether @next starts earlier within @side than jitter would explain. */
static gboolean
cuts_short (CuvSpan next, CuvSpan side, CuvSpan main)
{
  return are_timed (side, next) && is_known (side.duration) &&
      next.start + MIN (main.duration, side.duration / 2) < side.start + side.duration;
}

static gboolean
is_twin (CuvSpan side, CuvSpan main)
{
  return are_timed (side, main) && compare (side.start, side, main) == 0 &&
      (!is_known (side.duration) || !is_known (main.duration) ||
          side.duration <= main.duration + main.duration / 8);
}

static gboolean
holds_a_frame (const CuvSideQueue *queue, CuvSideRule rule)
{
  return rule == CUV_HOLD && queue->current.buffer && !queue->stale;
}

static gboolean
pairs_in_order (CuvSideRule rule, CuvSpan side, CuvSpan main)
{
  return rule == CUV_MATCH_IN_ORDER || !is_known (main.start) || !is_known (side.start);
}

static gboolean
are_laid_out_alike (GstBuffer *a, GstBuffer *b)
{
  const GstVideoMeta *first = gst_buffer_get_video_meta (a),
                     *second = gst_buffer_get_video_meta (b);

  if (gst_buffer_get_video_crop_meta (a) || gst_buffer_get_video_crop_meta (b))
    return FALSE;
  if (!first || !second)
    return first == second;
  return first->n_planes == second->n_planes &&
      memcmp (first->offset, second->offset, first->n_planes * sizeof (gsize)) == 0 &&
      memcmp (first->stride, second->stride, first->n_planes * sizeof (int)) == 0;
}

/* Nobody can have written to the memory of @held while we held it. */
static gboolean
repeats (const CuvSideFrame *frame, const CuvSideFrame *held)
{
  const guint count = gst_buffer_n_memory (frame->buffer);
  gboolean same = held->buffer && gst_buffer_n_memory (held->buffer) == count;

  for (guint i = 0; same && i < count; i++)
    same = gst_buffer_peek_memory (frame->buffer, i) == gst_buffer_peek_memory (held->buffer, i);
  return same && cuv_format_equal (&frame->format, &held->format) &&
      are_laid_out_alike (frame->buffer, held->buffer);
}

void
cuv_side_queue_push (CuvSideQueue *queue, const CuvSideFrame *frame)
{
  CuvSideFrame *copy = g_memdup2 (frame, sizeof *frame);
  const CuvSideFrame *last = queue->pending.tail ? queue->pending.tail->data : &queue->current;

  if (repeats (frame, last))
    copy->serial = last->serial;
  copy->span = spaced (frame->span, queue->last_start);
  g_queue_push_tail (&queue->pending, copy);
  queue->last_start = frame->span.start;
  queue->delivered = TRUE;
  queue->gap_end = 0;
}

static void
take_next (CuvSideQueue *queue)
{
  g_autofree CuvSideFrame *next = g_queue_pop_head (&queue->pending);

  gst_clear_buffer (&queue->current.buffer);
  queue->current = *next;
  queue->stale = queue->twin = FALSE;
}

static void
pass_next (CuvSideQueue *queue, CuvSideRule rule)
{
  take_next (queue);
  if (rule != CUV_HOLD)
    gst_clear_buffer (&queue->current.buffer);
}

/* -1 if @next is for an earlier main frame, 0 if it is for this one, and else 1. */
static int
order_of (CuvSideQueue *queue, CuvSideRule rule, CuvSpan next, CuvSpan main)
{
  const CuvSpan held = queue->current.span;

  if (pairs_in_order (rule, next, main)) {
    const gboolean overdue = queue->owed > 0;

    queue->owed -= overdue;
    return overdue ? -1 : 0;
  }
  queue->owed = 0;
  if (has_passed (next))
    return -1;

  const int order = compare (next.start, next, main);
  if (order > 0 || !holds_a_frame (queue, rule) || queue->twin)
    return order;

  /* Had @next been slower, we would not have waited for it, and the result must be the same. */
  queue->overlaps |= cuts_short (next, held, main);
  return outlasts (held, main) && !queue->overlaps ? 1 : order;
}

CuvPairingState
cuv_side_queue_advance (CuvSideQueue *queue, CuvSideRule rule, CuvSpan main)
{
  main = spaced (main, queue->last_main_start);
  for (const CuvSideFrame *next; (next = g_queue_peek_head (&queue->pending));) {
    const int order = order_of (queue, rule, next->span, main);

    if (order < 0) {
      pass_next (queue, rule);
      continue;
    }
    /* A mask that starts late serves early, rather than let a frame go unmasked. */
    if (order == 0 || (rule == CUV_HOLD && !holds_a_frame (queue, rule)))
      take_next (queue);
    queue->fresh = order == 0;
    return CUV_PAIRING_SETTLED;
  }

  if (queue->ended ||
      (rule != CUV_MATCH_IN_ORDER && is_known (main.start) && queue->gap_end > main.start &&
          compare (queue->gap_end, main, main) > 0))
    return CUV_PAIRING_SETTLED;
  if (!holds_a_frame (queue, rule) || !outlasts (queue->current.span, main))
    return CUV_PAIRING_OPEN;
  return (queue->twin || queue->overlaps) && !queue->trusts_durations ? CUV_PAIRING_LIKELY :
                                                                        CUV_PAIRING_SETTLED;
}

gboolean
cuv_side_queue_is_near (const CuvSideQueue *queue, CuvSideRule rule, CuvSpan main, GstClockTime lag)
{
  const CuvSpan side = queue->current.span;
  const GstClockTime reached = MAX (side.start, queue->gap_end);

  if (pairs_in_order (rule, side, main))
    return queue->owed == 0 ||
        (is_known (main.duration) && (queue->owed + 1) * main.duration < lag);
  return reached + lag > main.start || reached >= queue->last_main_start;
}

CuvSideFrame
cuv_side_queue_use (CuvSideQueue *queue, CuvSideRule rule, CuvSpan main, gboolean late)
{
  CuvSideFrame frame = queue->current;
  const gboolean held = holds_a_frame (queue, rule) && !late;

  main = spaced (main, queue->last_main_start);
  frame.missed = !queue->fresh && !(held && covers (frame.span, main));
  queue->twin |= held && is_twin (frame.span, main);
  queue->owed += late && pairs_in_order (rule, frame.span, main);
  queue->last_main_start = main.start;
  queue->fresh = FALSE;

  if (rule != CUV_HOLD)
    queue->current.buffer = NULL;
  else if (frame.buffer)
    gst_buffer_ref (frame.buffer);
  return frame;
}

void
cuv_side_queue_skip (CuvSideQueue *queue, CuvSideRule rule, GstClockTime time)
{
  for (const CuvSideFrame *next; (next = g_queue_peek_head (&queue->pending));) {
    const CuvSpan side = next->span;

    if (is_known (time) &&
        (rule == CUV_MATCH_IN_ORDER || !is_known (side.start) ||
            compare (side.start, side, (CuvSpan){ time, side.duration, side.spacing }) >= 0))
      break;
    pass_next (queue, rule);
  }
}

void
cuv_side_queue_forget_main (CuvSideQueue *queue)
{
  queue->twin = FALSE;
  queue->owed = 0;
  queue->last_main_start = GST_CLOCK_TIME_NONE;
}

void
cuv_side_queue_flush (CuvSideQueue *queue, CuvSideRule rule)
{
  cuv_side_queue_skip (queue, rule, GST_CLOCK_TIME_NONE);
  queue->stale = TRUE;
  queue->gap_end = 0;
  queue->last_start = GST_CLOCK_TIME_NONE;
  queue->owed = 0;
  queue->ended = FALSE;
}

void
cuv_side_queue_clear (CuvSideQueue *queue)
{
  cuv_side_queue_skip (queue, CUV_HOLD, GST_CLOCK_TIME_NONE);
  gst_clear_buffer (&queue->current.buffer);
  *queue =
      (CuvSideQueue){ .last_start = GST_CLOCK_TIME_NONE, .last_main_start = GST_CLOCK_TIME_NONE };
}
