/* The stream, the next element and the side pads change between two frames. */
#include "plugin/memory/compat.h"
#include "tests/elements/life/subject.h"
#include "tests/elements/suites.h"

#define VIDEO "video/x-raw,format="
#define MATRIX "video/x-mat,channels=1,layout=interleaved,depth="
#define SYSTEM_PEER "video/x-raw; video/x-mat"
#define CUDA_PEER CUDA_VIDEO "; video/x-mat(memory:CUDAMemory); " SYSTEM_PEER

/* A stream that is refused gets the same error as from a fresh element, and the next one works. */
static void
format_changes (const Setup *setup)
{
  static const Stream streams[] = {
    { VIDEO "RGB", 48, 32 },
    { VIDEO "RGB", 32, 48, .cuda = TRUE },
    { VIDEO "Y444,colorimetry=bt601", 32, 48, .cuda = TRUE },
    { VIDEO "Y444,colorimetry=1:3:5:1", 32, 48, .cuda = TRUE },
    { VIDEO "NV12,chroma-site=jpeg", 32, 48 },
    { VIDEO "NV12,chroma-site=mpeg2", 32, 48 },
    { VIDEO "GRAY16_LE,pixel-aspect-ratio=2/1", 16, 24 },
    { MATRIX "s16", 16, 24, .cuda = TRUE },
    { VIDEO "RGB", 32, 24 },
    { MATRIX "f16", 32, 24 },
    { VIDEO "RGB", 32, 24 },
  };
  g_autoptr (Subject) subject = subject_new (setup, PLAIN_STREAM);
  gboolean taken = FALSE;
  int n = 0;

  g_free (subject_play (subject, n++));
  for (gsize i = 0; i < G_N_ELEMENTS (streams); i++) {
    /* Such a request is what often makes a source change. */
    if (i % 2 == 0)
      gst_harness_push_upstream_event (subject->bed, gst_event_new_reconfigure ());
    subject_set_stream (subject, streams[i]);
    if (cuv_element_defers_outputs (setup->element))
      for (GstBuffer *last; (last = gst_harness_try_pull (subject->bed));)
        gst_buffer_unref (last);

    g_autoptr (Subject) twin = subject_twin (subject);
    assert_like_twin (subject, twin, n++, streams[i].type);
    taken = assert_like_twin (subject, twin, n++, streams[i].type);
  }
  g_assert_true (taken);
}

static gboolean
output_is_cuda (const Subject *subject)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (subject->bed->sinkpad);

  return gst_caps_features_contains (
      gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY);
}

/* What an element remembers of earlier frames outlasts this. */
static void
memory_changes (const Setup *setup)
{
  static const struct {
    gboolean in, out;
  } steps[] = { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 }, { 1, 0 }, { 0, 0 }, { 1, 1 }, { 0, 0 } };
  const gboolean can_give_cuda = backend_is_cuda () && !(setup->element->flags & CUV_SYSTEM_OUTPUT);
  Stream stream = PLAIN_STREAM;
  g_autoptr (Subject) subject = subject_new (setup, stream), twin = subject_twin (subject);

  for (int n = 0; n < (int) G_N_ELEMENTS (steps); n++) {
    if (n > 0 && steps[n].out != steps[n - 1].out)
      gst_harness_set_sink_caps_str (subject->bed, steps[n].out ? CUDA_PEER : SYSTEM_PEER);
    if (stream.cuda != steps[n].in) {
      stream.cuda = steps[n].in;
      subject_set_stream (subject, stream);
    }
    g_assert_true (assert_like_twin (subject, twin, n, "in other memory"));
    g_assert_cmpint (output_is_cuda (subject), ==, steps[n].out && can_give_cuda);
  }
}

static void
assert_like_fresh (Subject *subject, int n, const char *occasion)
{
  g_autoptr (Subject) twin = subject_twin (subject);

  if (setup_remembers (subject->setup))
    subject_flush (subject);
  g_assert_true (assert_like_twin (subject, twin, n, occasion));
}

static void
side_pads_come_and_go (const Setup *setup)
{
  const CuvElement *element = setup->element;
  const int needed = input_need (element, setup->line, NULL) == CUV_PAD_NEEDED;
  g_autoptr (Subject) subject = subject_new (setup, PLAIN_STREAM);
  int n = 0;

  g_free (subject_play (subject, n++));
  for (int kept = setup->n_pads - 1; kept >= 0; kept--) {
    subject_release_last_pad (subject);
    if (kept >= needed)
      assert_like_fresh (subject, n++, "after a release");
  }
  for (int i = 0; i < setup->n_pads; i++) {
    subject_request_pad (subject, setup->pads[i]);
    assert_like_fresh (subject, n++, "after a request");
  }
}

static GstPadActivateModeFunction activate;
static GThread *early_source;

static gpointer
play_first_frame (gpointer subject)
{
  return subject_play (subject, 0);
}

static gboolean
activate_slowly (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  if (active) {
    early_source = g_thread_new ("source", play_first_frame, pad->activatemodedata);
    g_usleep (5000);
  }
  return activate (pad, parent, mode, active);
}

/* A pad lets data in before its element has started, which an application meets if it links an
 * element into a running stream. */
static void
frame_arrives_during_start (const Setup *setup)
{
  if (setup->n_pads > 0)
    return;

  g_autoptr (Subject) subject = subject_new (setup, PLAIN_STREAM), twin = subject_twin (subject);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (subject->element, "sink");

  gst_element_set_state (subject->element, GST_STATE_READY);
  activate = GST_PAD_ACTIVATEMODEFUNC (pad);
  gst_pad_set_activatemode_function_full (pad, activate_slowly, subject, NULL);
  gst_element_set_state (subject->element, GST_STATE_PLAYING);

  g_autofree char *actual = g_thread_join (early_source), *expected = subject_play (twin, 0);
  assert_same (actual, expected, "while it starts");
}

void
add_life_change_tests (void)
{
  add_for_each_setup ("format-changes", format_changes);
  add_for_each_setup ("memory-changes", memory_changes);
  add_for_each_setup ("side-pads-come-and-go", side_pads_come_and_go);
  add_for_each_setup ("frame-arrives-during-start", frame_arrives_during_start);
}
