/* Each call to CUDA fails in turn, and then the GPU's memory runs out for real. */
#include "tests/endurance/lines.h"
#include "tests/endurance/seam.h"
#include "tests/endurance/suites.h"

#define SOURCE MOVING_SOURCE " num-buffers=%d ! video/x-raw,format=%s,width=64,height=48"
#define SINK "fakesink name=sink async=false"

typedef struct {
  GPtrArray *frames, *reports; /* as text */
  GPtrArray *errors;           /* messages, in their order */
} Outcome;

static void
outcome_clear (Outcome *outcome)
{
  g_ptr_array_unref (outcome->frames);
  g_ptr_array_unref (outcome->reports);
  g_ptr_array_unref (outcome->errors);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Outcome, outcome_clear)

/* A source sends EOS after an error too. So that it arrives in any state, the sink gets nothing
 * that it would wait with. */
static GstPadProbeReturn
receive (GstPad *pad, GstPadProbeInfo *info, gpointer frames)
{
  GstMapInfo map;

  if (GST_IS_EVENT (info->data) && GST_EVENT_TYPE (info->data) != GST_EVENT_EOS &&
      GST_EVENT_IS_STICKY (info->data))
    return GST_PAD_PROBE_OK;
  if (GST_IS_BUFFER (info->data) && gst_buffer_map (info->data, &map, GST_MAP_READ)) {
    g_ptr_array_add (frames, g_compute_checksum_for_data (G_CHECKSUM_MD5, map.data, map.size));
    gst_buffer_unmap (info->data, &map);
  } else if (GST_IS_EVENT (info->data) && GST_EVENT_TYPE (info->data) == GST_EVENT_EOS) {
    seam_disarm ();
    gst_element_post_message (
        GST_PAD_PARENT (pad), gst_message_new_application (NULL, gst_structure_new_empty ("end")));
  }
  gst_mini_object_unref (info->data);
  return GST_PAD_PROBE_HANDLED;
}

static void
note_message (Outcome *outcome, GstMessage *message)
{
  const GstStructure *fields = gst_message_get_structure (message);

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
    g_ptr_array_add (outcome->errors, gst_message_ref (message));
  } else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT &&
      gst_structure_has_field (fields, "frame")) {
    g_autoptr (GstStructure) report = gst_structure_copy (fields);

    gst_structure_remove_field (report, "element");
    g_ptr_array_add (outcome->reports, gst_structure_to_string (report));
  }
}

/* Plays @line to its end, and takes it to NULL. */
static Outcome
play (const char *line)
{
  g_autoptr (Pipeline) pipeline = pipeline_new ("%s", line);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (child (pipeline, "sink"), "sink");
  Outcome outcome = { g_ptr_array_new_with_free_func (g_free),
    g_ptr_array_new_with_free_func (g_free),
    g_ptr_array_new_with_free_func ((GDestroyNotify) gst_message_unref) };

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, receive, outcome.frames, NULL);
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (pipeline), FALSE);
  for (gboolean flows = gst_element_set_state (pipeline, GST_STATE_PLAYING); flows;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop (pipeline->bus, 30 * GST_SECOND);

    if (!message)
      g_error ("%s hangs after a failure of %s", line, seam_reset ());
    note_message (&outcome, message);
    flows = GST_MESSAGE_TYPE (message) != GST_MESSAGE_APPLICATION;
  }
  seam_disarm ();
  g_assert_cmpint (gst_element_set_state (pipeline, GST_STATE_NULL), ==, GST_STATE_CHANGE_SUCCESS);
  for (GstMessage *message; (message = gst_bus_pop (pipeline->bus)); gst_message_unref (message))
    note_message (&outcome, message);
  return outcome;
}

static gboolean
starts (const GPtrArray *whole, const GPtrArray *part)
{
  for (guint i = 0; i < part->len; i++)
    if (i >= whole->len || !g_str_equal (whole->pdata[i], part->pdata[i]))
      return FALSE;
  return TRUE;
}

/* The first error is ours. After it GStreamer's sources add theirs, which says only that the stream
 * stopped, and a fault that lasts is reported by each element that comes across it. */
static char *
judge_errors (const GPtrArray *errors, const char *cause, Fault fault)
{
  g_autoptr (GPtrArray) heard = g_ptr_array_new ();

  for (guint i = 0; i < errors->len; i++) {
    GstObject *source = GST_MESSAGE_SRC (errors->pdata[i]);
    g_autoptr (GError) error = NULL;

    gst_message_parse_error (errors->pdata[i], &error, NULL);
    if (i > 0 && !g_str_has_prefix (G_OBJECT_TYPE_NAME (source), "GstCudaVision"))
      continue;
    if (!strstr (error->message, cause))
      return g_strdup_printf ("\"%s\" does not say \"%s\"", error->message, cause);
    if (fault == FAULT_ONCE ? i > 0 : g_ptr_array_find (heard, source, NULL))
      return g_strdup_printf ("\"%s\" is a second error", error->message);
    g_ptr_array_add (heard, source);
  }
  return NULL;
}

/* Returns what is wrong with the outcome of a failed @call, or NULL. */
static char *
judge (const Outcome *outcome, const Outcome *clean, const char *call, Fault fault)
{
  /* Upstream can do without the pinned memory and the pool that it is offered. */
  static const char *const optional[] = { "cudaHostAlloc", "cudaEventCreateWithFlags",
    "cuv_cuda_memory_new", NULL };

  if (!starts (clean->frames, outcome->frames) || !starts (clean->reports, outcome->reports))
    return g_strdup ("a frame or a report is wrong");
  if (outcome->errors->len)
    return judge_errors (outcome->errors, seam_cause (), fault);
  if (fault == FAULT_FOR_GOOD || !g_strv_contains (optional, call))
    return g_strdup ("there is no error");
  if (outcome->frames->len < clean->frames->len || outcome->reports->len < clean->reports->len)
    return g_strdup ("frames are lost with no error");
  return NULL;
}

/* Every pool, memory and stream holds a reference to the context. */
static gboolean
holds_nothing (Context *context)
{
  const Ledger held = seam_ledger ();

  return !held.gpu_bytes && !held.pinned_bytes && !held.handles && !held.pushed_contexts &&
      (!context || GST_OBJECT_REFCOUNT_VALUE (context) == 1);
}

/* Returns whether the pipeline got as far as the call after @calls others. */
static gboolean
fail_call (const char *line, const Outcome *clean, Fault fault, int calls)
{
  seam_arm (fault, calls);
  g_auto (Outcome) outcome = play (line);
  const char *call = seam_reset ();
  g_autofree char *problem = call ? judge (&outcome, clean, call, fault) : NULL;

  if (problem)
    g_error ("%s\ncall %d, %s, fails %s: %s", line, calls, call,
        fault == FAULT_ONCE ? "once" : "for good", problem);
  return call != NULL;
}

static int
fail_each_call (const char *format, int frames, const char *chain, Fault fault)
{
  g_autoptr (Context) context = default_context ();
  g_autofree char *line = g_strdup_printf (SOURCE " ! %s ! " SINK, frames, format, chain);
  int calls = 0;

  if (fault == FAULT_FOR_GOOD && !context)
    return 0;

  g_auto (Outcome) clean = play (line);
  g_assert_cmpuint (clean.errors->len, ==, 0);
  g_assert_cmpuint (clean.frames->len, >, 0);
  for (; fail_call (line, &clean, fault, calls); calls++)
    if (!holds_nothing (context))
      g_error ("%s\ncall %d fails, and something leaks", line, calls);
  return calls;
}

static int
fail_in_both_ways (const char *format, int frames, const char *chain)
{
  return fail_each_call (format, frames, chain, FAULT_ONCE) +
      fail_each_call (format, frames, chain, FAULT_FOR_GOOD);
}

static void
note_faults (int faults)
{
  g_assert_cmpint (faults, >, 0);
  g_test_message ("%d faults", faults);
}

static void
check_each_element (gboolean resident)
{
  int faults = 0;

  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    g_autofree char *own = busy_line (*element, resident, 0);
    g_autofree char *chain =
        g_strdup_printf (resident ? "cudavisionupload ! %s ! cudavisiondownload" : "%s", own);

    g_test_message ("%s", (*element)->name);
    faults += g_test_thorough () ? fail_in_both_ways ("RGBA", 3, chain) :
                                   fail_each_call ("RGBA", 1, chain, FAULT_ONCE);
  }
  note_faults (faults);
}

static void
each_element_in_system_memory (void)
{
  check_each_element (FALSE);
}

static void
each_element_selecting_in_cuda_memory (void)
{
  check_each_element (TRUE);
}

/* The frames outlast the lanes' blocks, and reach the first wait for a milestone. */
static void
in_steady_state (void)
{
  note_faults (fail_in_both_ways ("NV12", 9, "cudacvtcolor format=RGBA ! cudagaussian"));
}

static void
with_frames_that_are_held (void)
{
  note_faults (fail_in_both_ways ("YUY2", 3, "cudaarith operand-source=previous") +
      fail_in_both_ways ("YUY2", 3, "cudaaccumulate emit=last"));
}

static void
with_a_mask_from_its_own_source (void)
{
  note_faults (fail_in_both_ways ("NV12", 2,
      "s. videotestsrc num-buffers=1 pattern=circular ! video/x-raw,format=GRAY8,width=20,"
      "height=20 ! s.mask cudagaussian name=s mask-mode=blend"));
}

static void
while_the_host_waits_for_a_cut (void)
{
  note_faults (fail_in_both_ways ("RGBA", 1, "cudagraphcut iterations=1 downscale=4"));
}

/* Takes all of the GPU's memory but @spare bytes. */
static GPtrArray *
fill_gpu (gsize spare)
{
  GPtrArray *blocks = g_ptr_array_new ();
  void *kept = NULL, *block;

  if (spare)
    assert_cuda (cudaMalloc (&kept, spare));
  for (gsize size = (gsize) 1 << 36; size >= 512; size /= 2)
    while (cudaMalloc (&block, size) == cudaSuccess)
      g_ptr_array_add (blocks, block);
  assert_cuda (cudaFree (kept));
  return blocks;
}

static void
out_of_memory (void)
{
  enum { MIB = 1 << 20 };
  const char *line =
      MOVING_SOURCE " num-buffers=3 ! video/x-raw,format=NV12,width=1920,height=1080 "
                    "! cudacvtcolor format=RGBA ! cudagaussian sigma=40 ! cudastats "
                    "! cudamorph operation=close kernel-size=99 ! " SINK;
  g_autoptr (Context) context = default_context ();
  g_auto (Outcome) clean = play (line);
  int failures = 0;

  for (gsize spare = 0; spare <= 64 * MIB; spare += 8 * MIB) {
    g_autoptr (GPtrArray) blocks = fill_gpu (spare);
    g_auto (Outcome) outcome = play (line);

    for (guint i = 0; i < blocks->len; i++)
      assert_cuda (cudaFree (blocks->pdata[i]));
    g_assert_cmpstr (judge_errors (outcome.errors, "out of memory", FAULT_FOR_GOOD), ==, NULL);
    g_assert_true (starts (clean.frames, outcome.frames));
    g_assert_true (starts (clean.reports, outcome.reports));
    g_assert_true (outcome.errors->len || outcome.frames->len == clean.frames->len);
    failures += outcome.errors->len > 0;
  }
  g_assert_cmpint (failures, >, 1);
  g_assert_true (holds_nothing (context));

  /* This thread has the runtime's last error to its name, which must not fail a later launch. */
  g_autoptr (Bed) bed = bed_new ("cudagaussian", "video/x-raw,format=GRAY8,width=8,height=8", NULL);
  g_assert_cmpint (cudaPeekAtLastError (), ==, cudaErrorMemoryAllocation);
  g_autoptr (GstBuffer) flat = bed_process (bed, buffer_filled (64, 77));
  assert_buffer_is (flat, 0, 64, 77);

  g_auto (Outcome) after = play (line);
  g_assert_cmpuint (after.errors->len, ==, 0);
  assert_same_frames (after.frames, clean.frames, "a new pipeline");
}

void
add_fault_tests (void)
{
  add_on_both ("faults/each-element-in-system-memory", each_element_in_system_memory);
  add_on_both (
      "faults/each-element-selecting-in-cuda-memory", each_element_selecting_in_cuda_memory);
  add_on_both ("faults/in-steady-state", in_steady_state);
  add_on_both ("faults/with-frames-that-are-held", with_frames_that_are_held);
  add_on_both ("faults/with-a-mask-from-its-own-source", with_a_mask_from_its_own_source);
  add_on_both ("faults/while-the-host-waits-for-a-cut", while_the_host_waits_for_a_cut);
  add_on_gpu ("whole-card/out-of-memory", out_of_memory);
}
