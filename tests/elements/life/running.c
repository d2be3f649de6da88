/* Whole pipelines, with a source for each pad: seeks, a live source that stalls, and the element
 * going in and out of the chain. */
#include "tests/elements/life/subject.h"
#include "tests/elements/suites.h"

#define CAPS "video/x-raw,format=RGB,width=64,height=48,framerate=25/1"
#define BALL "videotestsrc pattern=ball ! " CAPS

enum { FRAMES = 18, FRAME_SIZE = 64 * 48 * 3 };

/* The element as "it", and the sources of its side pads. */
static char *
describe (const Setup *setup, const char *after)
{
  GString *line = g_string_new (setup->line);

  g_string_append_printf (line, " name=it %s", after);
  for (int i = 0; i < setup->n_pads; i++) {
    const char *pad = setup->pads[i];

    g_string_append_printf (line, " videotestsrc pattern=ball flip=true ! " CAPS " ! %s it.%s",
        g_str_equal (pad, "map") ? "cudachannels order=0,1 ! cudaconvertto depth=f32 scale=0.1 ! " :
            g_str_equal (pad, "sink_0") ? "cudachannels order=0 ! " :
                                          "",
        pad);
  }
  return g_string_free (line, FALSE);
}

/* The checksum of each frame that has reached "sink" since the last flush, by its time. */
typedef struct {
  Pipeline *pipeline;
  char frames[FRAMES][40];
} Run;

static void
run_free (Run *run)
{
  pipeline_free (run->pipeline);
  g_free (run);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Run, run_free)

static GstPadProbeReturn
record (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Run *run = data;

  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
    const guint64 n = GST_BUFFER_PTS (info->data) / FRAME_TIME;
    g_autoptr (GBytes) bytes = buffer_bytes (info->data);
    g_autofree char *checksum = g_compute_checksum_for_bytes (G_CHECKSUM_MD5, bytes);

    if (n < FRAMES)
      g_strlcpy (run->frames[n], checksum, sizeof run->frames[n]);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_FLUSH_STOP) {
    memset (run->frames, 0, sizeof run->frames);
  }
  return GST_PAD_PROBE_OK;
}

static void
watch (Run *run, const char *name, GstPadProbeType type, GstPadProbeCallback probe, gpointer data)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (child (run->pipeline, name), "sink");

  gst_pad_add_probe (pad, type, probe, data, NULL);
}

static Run *
run_new (const char *before, const char *rest)
{
  Run *run = g_new0 (Run, 1);

  run->pipeline = pipeline_new ("%s ! %s", before, rest);
  watch (run, "sink", GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_FLUSH, record, run);
  return run;
}

static void
await (Run *run, GstMessageType type)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      run->pipeline->bus, GST_CLOCK_TIME_NONE, type | GST_MESSAGE_ERROR);

  assert_same (GST_MESSAGE_TYPE_NAME (message), gst_message_type_get_name (type), "on the bus");
}

/* Plays from frame @start up to @stop, or back. */
static void
play_span (Run *run, double rate, GstSeekFlags flags, int start, int stop)
{
  g_assert_true (gst_element_seek (run->pipeline, rate, GST_FORMAT_TIME, flags, GST_SEEK_TYPE_SET,
      start * FRAME_TIME, GST_SEEK_TYPE_SET, stop * FRAME_TIME));
  gst_element_set_state (run->pipeline, GST_STATE_PLAYING);
  await (run, flags & GST_SEEK_FLAG_SEGMENT ? GST_MESSAGE_SEGMENT_DONE : GST_MESSAGE_EOS);
}

static void
assert_span (const Run *run, const Run *expected, int start, int stop, const char *occasion)
{
  g_assert_cmpstr (expected->frames[stop - 1], !=, "");
  for (int n = start; n < stop; n++)
    assert_same (run->frames[n], expected->frames[n], occasion);
}

static GstPadProbeReturn
drop_before (GstPad *pad, GstPadProbeInfo *info, gpointer first)
{
  return GST_BUFFER_PTS (info->data) < GPOINTER_TO_INT (first) * FRAME_TIME ? GST_PAD_PROBE_DROP :
                                                                              GST_PAD_PROBE_OK;
}

/* An undisturbed run, in which the element sees frames from @first on. */
static Run *
run_from (const char *before, const char *rest, int first)
{
  g_autofree char *source = g_strdup_printf ("videotestsrc pattern=ball num-buffers=%d ! " CAPS
                                             " ! identity name=gate %s",
      FRAMES, before);
  Run *run = run_new (source, rest);

  watch (run, "gate", GST_PAD_PROBE_TYPE_BUFFER, drop_before, GINT_TO_POINTER (first));
  pipeline_run (run->pipeline);
  return run;
}

static void
seeks (const Setup *setup)
{
  g_autofree char *line = describe (setup, "! fakesink name=sink");
  g_autoptr (Run) run = run_new (BALL, line), straight = run_from ("", line, 4);

  gst_element_set_state (run->pipeline, GST_STATE_PAUSED);
  gst_element_get_state (run->pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
  play_span (run, 1, GST_SEEK_FLAG_FLUSH, 4, 10);
  assert_span (run, straight, 4, 10, "after a seek");

  play_span (run, -2, GST_SEEK_FLAG_FLUSH, 6, 12);
  if (!setup_remembers (setup))
    assert_span (run, straight, 6, 12, "backwards");

  play_span (run, 1, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT, 4, 8);
  play_span (run, 1, GST_SEEK_FLAG_SEGMENT, 8, 12);
  play_span (run, 1, GST_SEEK_FLAG_NONE, 12, 16);
  assert_span (run, straight, 4, 16, "in segments");
}

/* Such a seek waits for each source's thread. Where the sides are by then is left to chance. */
static void
seek_without_flush (const Setup *setup)
{
  g_autofree char *line = describe (setup, "! fakesink name=sink");
  g_autoptr (Run) run = run_new (BALL, line);

  gst_element_set_state (run->pipeline, GST_STATE_PLAYING);
  gst_element_get_state (run->pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
  play_span (run, 1, GST_SEEK_FLAG_NONE, FRAMES - 2, FRAMES);
  g_assert_cmpstr (run->frames[FRAMES - 1], !=, "");
}

static void
push_frame (Run *run, int n)
{
  g_autoptr (GstBuffer) buffer = buffer_random (FRAME_SIZE, n);
  GstFlowReturn flow;

  GST_BUFFER_PTS (buffer) = n * FRAME_TIME;
  GST_BUFFER_DURATION (buffer) = FRAME_TIME;
  g_signal_emit_by_name (child (run->pipeline, "source"), "push-buffer", buffer, &flow);
}

/* No frame waits for the next one, the sides catch up with the time that was lost, and the
 * pipeline stops while its source is silent and the sides are blocked. */
static void
live_source_stalls (const Setup *setup)
{
  static const int frames[] = { 0, 1, FRAMES - 2, FRAMES - 1 };
  g_autofree char *line = describe (setup,
      setup->n_pads ? "side-timeout=3600000000000 max-pending=2 ! appsink name=sink sync=false" :
                      "! appsink name=sink sync=false");
  g_autoptr (Run) live = run_new ("appsrc name=source is-live=true format=time caps=" CAPS, line),
                  prompt = run_new ("appsrc name=source format=time caps=" CAPS, line);
  GstFlowReturn flow;

  g_object_set (child (prompt->pipeline, "sink"), "wait-on-eos", FALSE, NULL);
  gst_element_set_state (live->pipeline, GST_STATE_PLAYING);
  gst_element_set_state (prompt->pipeline, GST_STATE_PLAYING);
  for (gsize i = 0; i < G_N_ELEMENTS (frames); i++) {
    g_autoptr (GstSample) sample = NULL;

    push_frame (prompt, frames[i]);
    push_frame (live, frames[i]);
    if (i % 2 || !cuv_element_defers_outputs (setup->element))
      g_signal_emit_by_name (child (live->pipeline, "sink"), "pull-sample", &sample);
  }
  g_signal_emit_by_name (child (prompt->pipeline, "source"), "end-of-stream", &flow);
  await (prompt, GST_MESSAGE_EOS);
  assert_no_message (live->pipeline);
  gst_element_set_state (live->pipeline, GST_STATE_NULL);
  assert_span (
      live, prompt, 0, cuv_element_defers_outputs (setup->element) ? 2 : FRAMES, "with stalls");
}

typedef struct {
  GstElement *pipeline, *before, *guest, *after;
} Chain;

enum { STAY = 4 };

static GstPadProbeReturn
come_or_go (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  const Chain *chain = data;
  const guint64 n = GST_BUFFER_PTS (info->data) / FRAME_TIME;

  if (n % (2 * STAY) == STAY) {
    gst_element_unlink (chain->before, chain->after);
    gst_bin_add (GST_BIN (chain->pipeline), chain->guest);
    g_assert_true (gst_element_link_many (chain->before, chain->guest, chain->after, NULL));
    g_assert_true (gst_element_sync_state_with_parent (chain->guest));
  } else if (n > 0 && n % STAY == 0) {
    gst_element_set_state (chain->guest, GST_STATE_NULL);
    gst_bin_remove (GST_BIN (chain->pipeline), chain->guest);
    g_assert_true (gst_element_link (chain->before, chain->after));
  }
  return GST_PAD_PROBE_OK;
}

/* One instance goes in and out twice, between neighbours that are on the GPU if it is. */
static void
added_and_removed (const Setup *setup)
{
#define BEFORE "! cudagaussian name=before"
#define AFTER "cudagaussian name=after ! fakesink name=sink async=false"
  g_autofree char *alone = describe (setup, ""), *within = describe (setup, "! " AFTER);
  g_autofree char *source =
      g_strdup_printf ("videotestsrc pattern=ball num-buffers=%d ! " CAPS " " BEFORE, FRAMES);
  g_autoptr (GstElement) guest =
      gst_object_ref_sink (gst_parse_bin_from_description (alone, TRUE, NULL));
  g_autoptr (Run) run = run_new (source, AFTER), without = run_from (BEFORE, AFTER, 0);
  Chain chain = { run->pipeline, child (run->pipeline, "before"), guest,
    child (run->pipeline, "after") };

  watch (run, "before", GST_PAD_PROBE_TYPE_BUFFER, come_or_go, &chain);
  pipeline_run (run->pipeline);
  for (int n = 0; n < FRAMES; n += STAY) {
    g_autoptr (Run) with = n % (2 * STAY) ? run_from (BEFORE, within, n) : NULL;

    assert_span (run, with ? with : without, n, MIN (n + STAY, FRAMES), with ? "added" : "removed");
  }
}

void
add_life_running_tests (void)
{
  add_for_each_setup ("seeks", seeks);
  add_for_each_setup ("seek-without-flush", seek_without_flush);
  add_for_each_setup ("live-source-stalls", live_source_stalls);
  add_for_each_setup ("added-and-removed", added_and_removed);
}
