/* The first frame after a seek. A decoder drops the frames that end before the position, and cuts
 * the times of the next one to begin there. That falls short of exact in two ways:
 *
 * - The frame no longer says when it begins. We learn that from the decoder's input.
 * - Containers round times, so the frame before may reach just past the position, and be kept. Such
 *   a sliver is held back until the next frame shows which of the two is wanted. */
#include "python/native/landing.h"

#include <gst/video/video.h>

#define LONGEST_SLIVER (2 * GST_MSECOND) /* Matroska and FLV count in milliseconds */

static GstStaticCaps uncut_caps = GST_STATIC_CAPS ("timestamp/x-cudavision-uncut");

typedef struct {
  GMutex lock; /* some decoders have a thread for their output */
  gboolean awaited;
  GstClockTime target, begin; /* the segment's start, and the last input time up to that */
  GstBuffer *sliver;
} Landing;

static void
landing_free (gpointer data)
{
  Landing *landing = data;

  gst_clear_buffer (&landing->sliver);
  g_mutex_clear (&landing->lock);
  g_free (landing);
}

static GstPadProbeReturn
watch_input (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Landing *landing = data;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&landing->lock);
  const GstSegment *segment;

  if (GST_IS_BUFFER (info->data)) {
    const GstClockTime time = GST_BUFFER_PTS (info->data);

    if (GST_CLOCK_TIME_IS_VALID (time) && time <= landing->target &&
        (!GST_CLOCK_TIME_IS_VALID (landing->begin) || time > landing->begin))
      landing->begin = time;
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_FLUSH_STOP) {
    landing->awaited = TRUE;
    landing->target = landing->begin = GST_CLOCK_TIME_NONE;
    gst_clear_buffer (&landing->sliver);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_SEGMENT &&
      !GST_CLOCK_TIME_IS_VALID (landing->begin)) {
    gst_event_parse_segment (info->data, &segment);
    landing->awaited &= segment->format == GST_FORMAT_TIME;
    landing->target = segment->start;
  }
  return GST_PAD_PROBE_OK;
}

static GstBuffer *
note_begin (GstBuffer *frame, const Landing *landing)
{
  g_autoptr (GstCaps) uncut = gst_static_caps_get (&uncut_caps);

  if (GST_BUFFER_PTS (frame) != landing->target || landing->begin >= landing->target)
    return frame;
  frame = gst_buffer_make_writable (frame);
  gst_buffer_add_reference_timestamp_meta (
      frame, uncut, landing->begin, landing->target - landing->begin);
  return frame;
}

/* Returns a sliver that has turned out to be the wanted frame. Sets @info's data to NULL if it
 * keeps that. */
static GstBuffer *
choose_first (Landing *landing, GstPadProbeInfo *info)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&landing->lock);
  const gboolean is_frame = GST_IS_BUFFER (info->data);

  if (!landing->awaited || (!is_frame && GST_EVENT_TYPE (info->data) != GST_EVENT_EOS))
    return NULL;
  if (is_frame && GST_BUFFER_PTS (info->data) <= landing->target) {
    gst_clear_buffer (&landing->sliver);
    if (GST_BUFFER_DURATION (info->data) <= LONGEST_SLIVER) {
      landing->sliver = g_steal_pointer (&info->data);
      return NULL;
    }
    info->data = note_begin (info->data, landing);
  }
  landing->awaited = FALSE;
  return landing->sliver ? note_begin (g_steal_pointer (&landing->sliver), landing) : NULL;
}

static GstPadProbeReturn
watch_output (GstPad *pad, GstPadProbeInfo *info, gpointer landing)
{
  g_autoptr (GstBuffer) first = choose_first (landing, info);
  g_autoptr (GstPad) peer = first ? gst_pad_get_peer (pad) : NULL;

  /* The pad itself takes no frame once it has the end of the stream. If the peer refuses this
   * frame, it will tell the decoder so at the next. */
  if (peer)
    gst_pad_chain (peer, g_steal_pointer (&first));
  return info->data ? GST_PAD_PROBE_OK : GST_PAD_PROBE_HANDLED;
}

void
cuv_watch_landings (GstElement *decoder)
{
  static const char key[] = "cudavision-landing";
  const GstPadProbeType flow = GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM;

  if (g_object_get_data (G_OBJECT (decoder), key))
    return;

  Landing *landing = g_new0 (Landing, 1);
  g_mutex_init (&landing->lock);
  g_object_set_data_full (G_OBJECT (decoder), key, landing, landing_free);
  gst_pad_add_probe (GST_VIDEO_DECODER_SINK_PAD (decoder), flow | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
      watch_input, landing, NULL);
  gst_pad_add_probe (GST_VIDEO_DECODER_SRC_PAD (decoder), flow, watch_output, landing, NULL);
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
