/* The first frame after a seek is the last one that begins no later than the position. A decoder
 * would choose by durations instead, which containers round or leave out, and so be a frame off.
 * We hide the segment's start from the decoder, and hold each of its frames back until the next one
 * shows whether it is wanted. */
#include "python/native/landing.h"

#include <gst/video/video.h>

#define TRUE_SEGMENT "cudavision-true-segment"

static GstStaticCaps uncut_caps = GST_STATIC_CAPS ("timestamp/x-cudavision-uncut");

/* Used only under the stream lock of the decoder's output. */
typedef struct {
  gboolean is_awaited;
  GstSegment segment;
  GstBuffer *held;
} Landing;

static void
landing_free (gpointer data)
{
  Landing *landing = data;

  gst_clear_buffer (&landing->held);
  g_free (landing);
}

/* The new event carries the true one through the decoder. Running times stay as they are. */
static GstPadProbeReturn
hide_start (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GstSegment segment;

  if (GST_EVENT_TYPE (info->data) != GST_EVENT_SEGMENT)
    return GST_PAD_PROBE_OK;
  gst_event_copy_segment (info->data, &segment);
  if (segment.format != GST_FORMAT_TIME || segment.rate < 0)
    return GST_PAD_PROBE_OK;

  g_autoptr (GstEvent) original = info->data;
  segment.offset += segment.start;
  segment.time -= MIN (segment.time, segment.start);
  segment.start = 0;
  info->data = gst_event_new_segment (&segment);
  gst_event_set_seqnum (info->data, gst_event_get_seqnum (original));
  gst_structure_set (
      gst_event_writable_structure (info->data), TRUE_SEGMENT, GST_TYPE_EVENT, original, NULL);
  return GST_PAD_PROBE_OK;
}

/* Cuts the held frame to begin with the segment, as elements expect, and notes its true beginning.
 * It lasts until @next if its own duration does not reach the segment. */
static void
send_held (GstPad *pad, Landing *landing, GstClockTime next)
{
  g_autoptr (GstBuffer) frame = g_steal_pointer (&landing->held);
  g_autoptr (GstCaps) uncut = gst_static_caps_get (&uncut_caps);
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);
  const GstClockTime start = landing->segment.start;

  if (!frame || !peer || start == landing->segment.stop)
    return;

  const GstClockTime begin = GST_BUFFER_PTS (frame), duration = GST_BUFFER_DURATION (frame);
  const GstClockTime end =
      GST_CLOCK_TIME_IS_VALID (duration) && begin + duration > start ? begin + duration : next;
  if (!GST_CLOCK_TIME_IS_VALID (end))
    return;
  frame = gst_buffer_make_writable (frame);
  GST_BUFFER_PTS (frame) = start;
  GST_BUFFER_DURATION (frame) = end - start;
  GST_BUFFER_FLAG_SET (frame, GST_BUFFER_FLAG_DISCONT);
  gst_buffer_add_reference_timestamp_meta (frame, uncut, begin, start - begin);

  /* The pad itself takes no frame once it has the end of the stream. If the peer refuses this
   * frame, it will tell the decoder so at the next. */
  gst_pad_chain (peer, g_steal_pointer (&frame));
}

static GstPadProbeReturn
choose_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Landing *landing = data;
  const GstClockTime time = GST_BUFFER_PTS (info->data);

  if (!landing->is_awaited)
    return GST_PAD_PROBE_OK;
  if (time <= landing->segment.start)
    gst_clear_buffer (&landing->held);
  if (time < landing->segment.start) {
    landing->held = info->data;
    return GST_PAD_PROBE_HANDLED;
  }
  landing->is_awaited = FALSE;
  send_held (pad, landing, time);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
follow_events (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  const GstEventType type = GST_EVENT_TYPE (info->data);
  Landing *landing = data;
  GstEvent *original;

  if (type == GST_EVENT_FLUSH_STOP)
    gst_clear_buffer (&landing->held);
  if (type == GST_EVENT_EOS || type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT)
    send_held (pad, landing, GST_CLOCK_TIME_NONE);
  if (type != GST_EVENT_SEGMENT)
    return GST_PAD_PROBE_OK;

  landing->is_awaited = gst_structure_get (
      gst_event_get_structure (info->data), TRUE_SEGMENT, GST_TYPE_EVENT, &original, NULL);
  if (landing->is_awaited) {
    gst_event_copy_segment (original, &landing->segment);
    gst_event_unref (info->data);
    info->data = original;
  }
  return GST_PAD_PROBE_OK;
}

void
cuv_watch_landings (GstElement *decoder)
{
  static const char key[] = "cudavision-landing";
  GstPad *input = GST_VIDEO_DECODER_SINK_PAD (decoder),
         *output = GST_VIDEO_DECODER_SRC_PAD (decoder);

  if (g_object_get_data (G_OBJECT (decoder), key))
    return;

  Landing *landing = g_new0 (Landing, 1);
  g_object_set_data_full (G_OBJECT (decoder), key, landing, landing_free);
  gst_pad_add_probe (output, GST_PAD_PROBE_TYPE_BUFFER, choose_frame, landing, NULL);
  gst_pad_add_probe (output, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
      follow_events, landing, NULL);
  gst_pad_add_probe (input, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, hide_start, NULL, NULL);
}

CuvFrameTimes
cuv_frame_times (GstBuffer *buffer, const GstSegment *segment)
{
  g_autoptr (GstCaps) uncut = gst_static_caps_get (&uncut_caps);
  const GstReferenceTimestampMeta *cut = gst_buffer_get_reference_timestamp_meta (buffer, uncut);
  CuvFrameTimes times = { GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer),
    GST_BUFFER_PTS (buffer) };

  /* An element that repeats a frame copies the meta to frames of other times. */
  if (cut && cut->timestamp + cut->duration == times.timestamp) {
    times.timestamp = cut->timestamp;
    if (GST_CLOCK_TIME_IS_VALID (times.duration))
      times.duration += cut->duration;
  }
  /* An edit list may start the stream within a frame. */
  if (segment->format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID (times.timestamp) &&
      gst_segment_to_stream_time_full (segment, GST_FORMAT_TIME, times.timestamp, &times.position) <
          0)
    times.position = 0;
  return times;
}
