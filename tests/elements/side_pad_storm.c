/* Two threads feed an element while a third flushes, seeks, ends, renegotiates, releases and
 * restarts, all at random. Masks are black, so any blurred frame went out unmasked.
 *
 * In a second storm both threads send the same wild times, and each frame must meet its own mask.
 */
#include "tests/elements/bed.h"
#include "tests/elements/suites.h"

#include <unistd.h>

enum { ROUNDS = 12, DISTURBANCES = 120, FRAME_TIME = 40 * GST_MSECOND, HANG_SECONDS = 120 };

typedef struct Storm Storm;

typedef struct {
  Storm *storm;
  GstPad *pad;
  gboolean is_mask, refuses_seeks;
  GRand *random;
  GThread *thread;

  /* Under the pad's stream lock. */
  gboolean needs_start, needs_segment;
  GstClockTime time;
  int width;
} Input;

struct Storm {
  GstElement *element;
  GstPad *output, *mask;
  Input inputs[2];
  int running, frames, buffers_alive;
  int mask_is_optional; /* it has been given up after use */
};

static void
buffer_gone (gpointer storm, GstMiniObject *buffer)
{
  g_atomic_int_add (&((Storm *) storm)->buffers_alive, -1);
}

static void
send_frame (Input *input, GstClockTime duration)
{
  GstBuffer *buffer = buffer_filled (input->width, 0);

  gst_buffer_memset (buffer, 0, input->is_mask ? 0 : 255, 1);
  GST_BUFFER_PTS (buffer) =
      g_rand_int_range (input->random, 0, 30) ? input->time : GST_CLOCK_TIME_NONE;
  GST_BUFFER_DURATION (buffer) =
      g_rand_int_range (input->random, 0, 10) ? duration : GST_CLOCK_TIME_NONE;
  g_atomic_int_inc (&input->storm->buffers_alive);
  gst_mini_object_weak_ref (GST_MINI_OBJECT (buffer), buffer_gone, input->storm);
  if (gst_pad_push (input->pad, buffer) != GST_FLOW_OK)
    g_usleep (100);
}

static void
send_something (Input *input)
{
  const int dice = g_rand_int_range (input->random, 0, 100);
  const GstClockTime duration =
      (GstClockTime) FRAME_TIME * (input->is_mask ? g_rand_int_range (input->random, 1, 8) : 2) / 2;
  GstSegment segment;

  if (input->needs_start)
    gst_pad_push_event (input->pad, gst_event_new_stream_start ("storm"));
  if (input->needs_start || dice < 3) {
    input->width = 4 * g_rand_int_range (input->random, 1, 4);
    g_autoptr (GstCaps) caps = gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, "GRAY8",
        "width", G_TYPE_INT, input->width, "height", G_TYPE_INT, 1, NULL);
    gst_pad_push_event (input->pad, gst_event_new_caps (caps));
  }
  if (input->needs_start || input->needs_segment) {
    gst_segment_init (&segment, GST_FORMAT_TIME);
    gst_pad_push_event (input->pad, gst_event_new_segment (&segment));
    input->time = 0;
  }
  input->needs_start = input->needs_segment = FALSE;

  if (dice == 99)
    gst_pad_push_event (input->pad, gst_event_new_eos ());
  else if (dice >= 90)
    gst_pad_push_event (input->pad, gst_event_new_gap (input->time, duration));
  else
    send_frame (input, duration);
  input->time += duration;
}

static gpointer
feed (gpointer data)
{
  Input *input = data;

  while (g_atomic_int_get (&input->storm->running)) {
    GST_PAD_STREAM_LOCK (input->pad);
    send_something (input);
    GST_PAD_STREAM_UNLOCK (input->pad);
    g_usleep (20);
  }
  return NULL;
}

static void
flush (Input *input)
{
  gst_pad_push_event (input->pad, gst_event_new_flush_start ());
  GST_PAD_STREAM_LOCK (input->pad);
  gst_pad_push_event (input->pad, gst_event_new_flush_stop (TRUE));
  input->needs_segment = TRUE;
  GST_PAD_STREAM_UNLOCK (input->pad);
}

static gboolean
answer_seek (GstPad *pad, GstObject *parent, GstEvent *event)
{
  Input *input = gst_pad_get_element_private (pad);
  const gboolean seeks = GST_EVENT_TYPE (event) == GST_EVENT_SEEK && !input->refuses_seeks;

  gst_event_unref (event);
  if (seeks)
    flush (input);
  return seeks;
}

static GstFlowReturn
check_frame (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  Storm *storm = gst_pad_get_element_private (pad);

  if (!g_atomic_int_get (&storm->mask_is_optional))
    assert_buffer_is (buffer, 0, 1, 255);
  g_atomic_int_inc (&storm->frames);
  gst_buffer_unref (buffer);
  return GST_FLOW_OK;
}

static gboolean
drop_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  gst_event_unref (event);
  return TRUE;
}

/* Links between two pushes. GStreamer would count a sticky event that is still on its way back from
 * the old pad as received by the new one. */
static void
link_mask (Storm *storm)
{
  GstPad *source = storm->inputs[1].pad;

  storm->mask = gst_element_request_pad_simple (storm->element, "mask");
  GST_PAD_STREAM_LOCK (source);
  g_assert_cmpint (gst_pad_link (source, storm->mask), ==, GST_PAD_LINK_OK);
  GST_PAD_STREAM_UNLOCK (source);
}

static void
release_mask (Storm *storm)
{
  gst_element_release_request_pad (storm->element, storm->mask);
  gst_clear_object (&storm->mask);
}

/* Once the main thread has let go of its frame, every later one needs the new mask. */
static void
replace_mask (Storm *storm)
{
  g_atomic_int_set (&storm->mask_is_optional, TRUE);
  release_mask (storm);
  g_usleep (200);
  link_mask (storm);
  flush (&storm->inputs[0]);
  g_atomic_int_set (&storm->mask_is_optional, FALSE);
}

static void
restart (Storm *storm, GstState through)
{
  g_assert_cmpint (gst_element_set_state (storm->element, through), ==, GST_STATE_CHANGE_SUCCESS);
  for (Input *input = storm->inputs; input < storm->inputs + 2; input++) {
    gst_pad_set_active (input->pad, FALSE);
    GST_PAD_STREAM_LOCK (input->pad);
  }
  g_assert_cmpint (
      gst_element_set_state (storm->element, GST_STATE_PLAYING), ==, GST_STATE_CHANGE_SUCCESS);
  gst_pad_set_active (storm->output, FALSE);
  gst_pad_set_active (storm->output, TRUE);
  for (Input *input = storm->inputs; input < storm->inputs + 2; input++) {
    gst_pad_set_active (input->pad, TRUE);
    input->needs_start = TRUE;
    GST_PAD_STREAM_UNLOCK (input->pad);
  }
}

static void
disturb (Storm *storm, GRand *random)
{
  const int dice = g_rand_int_range (random, 0, 12);

  if (dice < 4) {
    flush (&storm->inputs[dice % 2]);
  } else if (dice < 8) {
    storm->inputs[1].refuses_seeks = dice == 4;
    gst_pad_push_event (storm->output,
        gst_event_new_seek (
            1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_NONE, 0));
  } else if (dice == 8) {
    replace_mask (storm);
  } else if (dice == 9) {
    g_object_set (storm->element, "max-pending", g_rand_int_range (random, 1, 9), NULL);
  } else {
    restart (storm, dice == 10 ? GST_STATE_READY : GST_STATE_NULL);
  }
  g_usleep (g_rand_int_range (random, 0, 2000));
}

static int
run_round (guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  Storm storm = { gst_object_ref_sink (gst_element_factory_make ("cudagaussian", NULL)),
    gst_pad_new ("sink", GST_PAD_SINK), .running = TRUE };

  note_case ("seed %u", seed);
  gst_pad_set_element_private (storm.output, &storm);
  gst_pad_set_chain_function (storm.output, check_frame);
  gst_pad_set_event_function (storm.output, drop_event);
  GST_PAD_SET_ACCEPT_TEMPLATE (storm.output);
  for (int i = 0; i < 2; i++) {
    storm.inputs[i] = (Input){ &storm, gst_pad_new ("src", GST_PAD_SRC), i,
      .random = g_rand_new_with_seed (g_rand_int (random)) };
    gst_pad_set_element_private (storm.inputs[i].pad, &storm.inputs[i]);
    gst_pad_set_event_function (storm.inputs[i].pad, answer_seek);
  }
  g_assert_cmpint (
      gst_pad_link (storm.inputs[0].pad, storm.element->sinkpads->data), ==, GST_PAD_LINK_OK);
  g_assert_cmpint (gst_pad_link (storm.element->srcpads->data, storm.output), ==, GST_PAD_LINK_OK);
  link_mask (&storm);
  restart (&storm, GST_STATE_NULL);

  for (int i = 0; i < 2; i++)
    storm.inputs[i].thread = g_thread_new ("feed", feed, &storm.inputs[i]);
  for (int i = 0; i < DISTURBANCES; i++)
    disturb (&storm, random);

  g_atomic_int_set (&storm.running, FALSE);
  gst_element_set_state (storm.element, GST_STATE_NULL);
  for (int i = 0; i < 2; i++) {
    g_thread_join (storm.inputs[i].thread);
    g_rand_free (storm.inputs[i].random);
    gst_object_unref (storm.inputs[i].pad);
  }
  g_assert_cmpint (storm.buffers_alive, ==, 0);
  release_mask (&storm);
  g_assert_cmpint (GST_OBJECT_REFCOUNT_VALUE (storm.element), ==, 1);
  gst_object_unref (storm.element);
  gst_object_unref (storm.output);
  return storm.frames;
}

static void
survives_a_storm (void)
{
  int frames = 0;

  alarm (HANG_SECONDS);
  for (guint32 seed = 0; seed < ROUNDS; seed++)
    frames += run_round (seed);
  alarm (0);
  g_assert_cmpint (frames, >, ROUNDS);
}

enum { TWIN_ROUNDS = 24, TWINS = 96 };

typedef struct {
  GstHarness *input;
  guint32 seed;
  gboolean slower;
} Branch;

/* Frame n has n + 1 pixels set. Both branches draw the same times from the seed. */
static gpointer
feed_twins (gpointer data)
{
  const Branch *branch = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (branch->seed);
  const gboolean has_durations = g_rand_int_range (random, 0, 4) != 0;
  gint64 time = 100 * GST_SECOND;

  for (int n = 0; n < TWINS; n++) {
    const gint64 steps[] = { FRAME_TIME, GST_SECOND / 60,
      g_rand_int_range (random, 1, 2 * FRAME_TIME), 0,
      -g_rand_int_range (random, 1, 5 * FRAME_TIME), 3 * GST_SECOND };
    const int pause = g_rand_int_range (random, 0, 300);
    GstBuffer *buffer = buffer_filled (TWINS, 0);

    gst_buffer_memset (buffer, 0, 1, n + 1);
    time += steps[g_rand_int_range (random, 0, 2 + (int) (branch->seed / 2 % 5))];
    GST_BUFFER_PTS (buffer) = time;
    GST_BUFFER_DURATION (buffer) = has_durations ? FRAME_TIME : GST_CLOCK_TIME_NONE;
    if (branch->slower)
      g_usleep (pause);
    g_assert_cmpint (gst_harness_push (branch->input, buffer), ==, GST_FLOW_OK);
  }
  return NULL;
}

static void
each_frame_meets_its_own_mask (void)
{
  static const char caps[] = "video/x-raw,format=GRAY8,width=96,height=1,framerate=25/1";

  for (guint32 seed = 0; seed < TWIN_ROUNDS; seed++) {
    g_autofree char *chain = g_strdup_printf ("cudastats max-pending=%u", 1 + seed % 7);
    g_autoptr (Bed) bed = bed_new (chain, caps, NULL);
    GstHarness *mask = gst_harness_new_with_element (child (bed->element, "it"), "mask", NULL);

    note_case ("seed %u: %s", seed, chain);
    gst_harness_set_src_caps_str (mask, caps);
    gst_harness_set_live (bed, FALSE);
    gst_harness_set_live (mask, FALSE);
    GThread *thread = g_thread_new ("mask", feed_twins, &(Branch){ mask, seed, seed % 2 == 1 });
    feed_twins (&(Branch){ bed, seed, seed % 2 == 0 });
    g_thread_join (thread);

    for (guint64 n = 0, pixels; n < TWINS; n++) {
      g_autoptr (GstBuffer) out = gst_harness_pull (bed);

      gst_structure_get_uint64 (
          gst_custom_meta_get_structure (gst_buffer_get_custom_meta (out, "cudastats")), "pixels",
          &pixels);
      if (pixels != n + 1)
        g_error ("seed %u: frame %d met mask %d", seed, (int) n, (int) pixels - 1);
    }
    gst_element_set_state (bed->element, GST_STATE_NULL);
    gst_harness_teardown (mask);
  }
}

void
add_side_pad_storm_tests (void)
{
  add_on_both ("side-pads/storm", survives_a_storm);
  add_on_both ("side-pads/storm-of-times", each_frame_meets_its_own_mask);
}
