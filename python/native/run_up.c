/* In an open group of pictures, as x265 makes by default, the frames that show just before a key
 * frame are stored after it, and need the group before. A demuxer that is asked for one of them may
 * start at that key frame, and the frame is then lost or garbled. So we ask for an earlier time. */
#include "python/native/run_up.h"

#include <gst/video/video.h>

/* The most B-frames in a row that the common encoders make. */
enum { REORDERED_FRAMES = 16 };

/* A demuxer may also round a position up to the next key frame. */
#define ROUNDING GST_MSECOND

static GstStaticCaps reordering_codecs =
    GST_STATIC_CAPS ("video/x-h264; video/x-h265; video/x-h266; video/mpeg");

typedef struct {
  guint32 number; /* of the seek */
  GstClockTime position, run_up;
} Plan;

GstClockTime
cuv_run_up_of (GstElement *decoder)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (GST_VIDEO_DECODER_SINK_PAD (decoder)),
                      reordering = gst_static_caps_get (&reordering_codecs);
  int frames = 0, seconds = 1;

  if (!caps || !gst_caps_can_intersect (caps, reordering))
    return ROUNDING;
  gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate", &frames, &seconds);
  return frames > 0 ? gst_util_uint64_scale_int (REORDERED_FRAMES * GST_SECOND, seconds, frames) :
                      GST_SECOND;
}

static GstEvent *
earlier_seek (GstEvent *seek, const Plan *plan)
{
  GstSeekFlags flags;

  gst_event_parse_seek (seek, NULL, NULL, &flags, NULL, NULL, NULL, NULL);
  return gst_event_new_seek (1, GST_FORMAT_TIME, flags, GST_SEEK_TYPE_SET,
      (gint64) (plan->position - MIN (plan->position, plan->run_up)), GST_SEEK_TYPE_SET, -1);
}

static GstEvent *
later_segment (GstPad *pad, GstEvent *event, const Plan *plan)
{
  GstSegment segment;

  gst_event_copy_segment (event, &segment);
  if (segment.format != GST_FORMAT_TIME)
    return NULL;
  /* Its stream time is the timestamp, except that a seek to before the first frame shifts it. */
  if (g_str_equal (G_OBJECT_TYPE_NAME (GST_PAD_PARENT (pad)), "GstTSDemux"))
    segment.time = segment.start;
  if (segment.time < plan->position) {
    const GstClockTime skipped = MIN (plan->position - segment.time, segment.stop - segment.start);

    segment.time += skipped;
    segment.position = segment.start += skipped;
    segment.base = 0;
  }
  return gst_event_new_segment (&segment);
}

static GstPadProbeReturn
replace_event (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  const Plan *plan = data;
  GstEvent *event = info->data, *replacement = NULL;

  if (gst_event_get_seqnum (event) != plan->number)
    return GST_PAD_PROBE_OK;
  if (GST_EVENT_TYPE (event) == GST_EVENT_SEEK)
    replacement = earlier_seek (event, plan);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT)
    replacement = later_segment (pad, event, plan);
  if (replacement) {
    gst_event_set_seqnum (replacement, plan->number);
    gst_event_unref (event);
    info->data = replacement;
  }
  return GST_PAD_PROBE_OK;
}

/* Each seek has a probe of its own, which takes the place of the last one's. */
static gboolean
give_plan (GstElement *demuxer, GstPad *pad, gpointer plan)
{
  static const char key[] = "cudavision-run-up";
  const gulong last = GPOINTER_TO_SIZE (g_object_get_data (G_OBJECT (pad), key));

  if (last)
    gst_pad_remove_probe (pad, last);

  const gulong probe = gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_EVENT_BOTH, replace_event, g_memdup2 (plan, sizeof (Plan)), g_free);
  g_object_set_data (G_OBJECT (pad), key, GSIZE_TO_POINTER (probe));
  return TRUE;
}

void
cuv_plan_run_up (GstElement *demuxer, GstEvent *seek, GstClockTime run_up)
{
  gint64 position;

  gst_event_parse_seek (seek, NULL, NULL, NULL, NULL, &position, NULL, NULL);
  gst_element_foreach_src_pad (
      demuxer, give_plan, &(Plan){ gst_event_get_seqnum (seek), position, run_up });
}
