#include "tests/elements/life/subject.h"

#include "plugin/memory/compat.h"

#define MAP_TYPE "video/x-mat,depth=f32,channels=2,layout=interleaved"

static GstCaps *
stream_caps (Stream stream)
{
  GstCaps *caps = gst_caps_from_string (stream.type);

  gst_caps_set_simple (caps, "width", G_TYPE_INT, stream.width, "height", G_TYPE_INT, stream.height,
      "framerate", GST_TYPE_FRACTION, 25, 1, NULL);
  if (stream.cuda)
    gst_caps_set_features_simple (
        caps, gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  return caps;
}

gboolean
stream_video_info (Stream stream, GstVideoInfo *info)
{
  g_autoptr (GstCaps) caps = stream_caps (stream);

  return g_str_has_prefix (stream.type, "video/x-raw") && gst_video_info_from_caps (info, caps);
}

/* The matrices here have one channel of 16 bits, bar the map. */
static gsize
stream_frame_size (Stream stream)
{
  GstVideoInfo info;

  if (stream_video_info (stream, &info))
    return info.size;
  return (g_str_equal (stream.type, MAP_TYPE) ? 2 * sizeof (float) : 2) * stream.width *
      stream.height;
}

static void
send_segment (const Input *input)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (input->harness, gst_event_new_segment (&segment));
}

/* Whether the pad called @name must have the main input's kind of frames. */
static gboolean
is_like_main (const CuvElement *element, const char *name)
{
  for (int side = 0; side < cuv_element_count_sides (element); side++) {
    const CuvPadReading reading = cuv_element_pad (element, side)->reading;

    if (g_str_equal (cuv_element_pad_name (element, side), name))
      return reading != CUV_READ_AS_IS && reading != CUV_READ_AS_MASK;
  }
  return TRUE;
}

static void
input_set_stream (const Subject *subject, Input *input, Stream main)
{
  const gboolean is_first = !input->stream.type;

  input->stream = main;
  if (g_str_equal (input->pad, "map"))
    input->stream.type = MAP_TYPE;
  else if (!is_like_main (subject->setup->element, input->pad))
    input->stream.type = "video/x-raw,format=GRAY8";

  g_autoptr (GstCaps) caps = stream_caps (input->stream);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  gst_harness_push_event (input->harness, gst_event_new_caps (caps));
  gst_pad_peer_query (input->harness->srcpad, query);
  if (is_first)
    send_segment (input);
}

void
subject_set_stream (Subject *subject, Stream stream)
{
  for (int i = 0; i < subject->n_inputs; i++)
    input_set_stream (subject, &subject->inputs[i], stream);
}

void
subject_request_pad (Subject *subject, const char *name)
{
  Input *side = &subject->inputs[subject->n_inputs++];

  if (!subject->keeper)
    subject->keeper = gst_harness_new_with_element (subject->element, NULL, NULL);
  *side = (Input){ gst_harness_new_with_element (subject->element, name, NULL), name };
  gst_harness_set_live (side->harness, FALSE);
  if (subject->inputs[0].stream.type)
    input_set_stream (subject, side, subject->inputs[0].stream);
}

void
subject_release_last_pad (Subject *subject)
{
  gst_harness_teardown (subject->inputs[--subject->n_inputs].harness);
}

Subject *
subject_new (const Setup *setup, Stream stream)
{
  Subject *subject = g_new0 (Subject, 1);
  Bed *bed = bed_new (setup->line, NULL, NULL);

  *subject = (Subject){ setup, bed, .element = child (bed->element, "it"),
    .inputs = { { bed, "sink" } }, .n_inputs = 1 };
  gst_harness_set_live (bed, FALSE);
  for (int i = 0; i < setup->n_pads; i++)
    subject_request_pad (subject, setup->pads[i]);
  if (stream.type)
    subject_set_stream (subject, stream);
  return subject;
}

void
subject_free (Subject *subject)
{
  while (subject->n_inputs > 1)
    subject_release_last_pad (subject);
  g_clear_pointer (&subject->keeper, gst_harness_teardown);
  bed_free (subject->bed);
  g_clear_pointer (&subject->uploader, bed_free);
  g_clear_pointer (&subject->downloader, bed_free);
  g_free (subject);
}

Subject *
subject_twin (const Subject *subject)
{
  Subject *twin =
      subject_new (&(Setup){ subject->setup->element, subject->setup->line }, (Stream){ 0 });
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (subject->element), NULL);
  Stream stream = subject->inputs[0].stream;

  twin->setup = subject->setup;
  for (GParamSpec **spec = specs; *spec; spec++) {
    g_auto (GValue) value = G_VALUE_INIT;

    if (!((*spec)->flags & GST_PARAM_MUTABLE_PLAYING))
      continue;
    g_object_get_property (G_OBJECT (subject->element), (*spec)->name, &value);
    g_object_set_property (G_OBJECT (twin->element), (*spec)->name, &value);
  }
  for (int i = 1; i < subject->n_inputs; i++)
    subject_request_pad (twin, subject->inputs[i].pad);
  stream.cuda = FALSE;
  subject_set_stream (twin, stream);
  return twin;
}

void
subject_flush (Subject *subject)
{
  for (const Input *input = subject->inputs; input < subject->inputs + subject->n_inputs; input++) {
    gst_harness_push_event (input->harness, gst_event_new_flush_start ());
    gst_harness_push_event (input->harness, gst_event_new_flush_stop (TRUE));
    send_segment (input);
  }
}

GstBuffer *
subject_place (Subject *subject, GstBuffer *buffer, Stream stream)
{
  if (!stream.cuda || !backend_is_cuda ())
    return buffer;
  if (!subject->uploader)
    subject->uploader =
        bed_new ("cudavisionupload", NULL, CUDA_VIDEO "; video/x-mat(memory:CUDAMemory)");
  stream.cuda = FALSE;
  gst_harness_set_src_caps (subject->uploader, stream_caps (stream));
  buffer = bed_process (subject->uploader, buffer);
  g_assert_true (gst_is_cuda_memory (gst_buffer_peek_memory (buffer, 0)));
  return buffer;
}

GstBuffer *
subject_frame (Subject *subject, const Input *input, int n)
{
  GstBuffer *buffer =
      buffer_random (stream_frame_size (input->stream), g_str_hash (input->pad) + n);
  const gboolean selects = g_str_equal (input->pad, "mask") || g_str_equal (input->pad, "seeds");
  GstMapInfo map;

  g_assert_true (gst_buffer_map (buffer, &map, GST_MAP_READWRITE));
  for (gsize i = 0; selects && i < map.size; i++)
    map.data[i] = (guint8[]){ 0, 100, 255 }[map.data[i] % 3];
  for (gsize i = 0; g_str_equal (input->pad, "map") && i < map.size / sizeof (float); i++)
    ((float *) map.data)[i] = (float) map.data[i * sizeof (float)] / 8 - 2;
  gst_buffer_unmap (buffer, &map);
  GST_BUFFER_PTS (buffer) = n * FRAME_TIME;
  GST_BUFFER_DURATION (buffer) = FRAME_TIME;
  return subject_place (subject, buffer, input->stream);
}

static void
tell_error (Subject *subject, GString *outcome)
{
  g_autoptr (GError) first = NULL;

  for (GstMessage *message; (message = gst_bus_pop (subject->bed->element->bus));
       gst_message_unref (message)) {
    subject->warnings += GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING;
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR && !first)
      gst_message_parse_error (message, &first, NULL);
  }
  g_string_append_printf (outcome, " (%s)", first ? first->message : "");
}

/* Equal caps may have their fields in any order. */
static void
tell_fields (const GstStructure *structure, const char *but, GString *outcome)
{
  g_autoptr (GList) names = NULL;

  for (int f = 0; f < gst_structure_n_fields (structure); f++)
    names = g_list_insert_sorted (
        names, (gpointer) gst_structure_nth_field_name (structure, f), (GCompareFunc) strcmp);
  for (const GList *name = names; name; name = name->next) {
    g_autofree char *value = gst_value_serialize (gst_structure_get_value (structure, name->data));

    if (g_strcmp0 (name->data, but) != 0)
      g_string_append_printf (outcome, "%s=%s ", (const char *) name->data, value);
  }
}

/* Takes @buffer. */
static void
tell_frame (Subject *subject, GstBuffer *buffer, GString *outcome)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (subject->bed->sinkpad);
  GstCustomMeta *report = gst_buffer_get_custom_meta (buffer, subject->setup->element->name);

  g_string_append_printf (outcome, " at %" G_GUINT64_FORMAT ": ", GST_BUFFER_PTS (buffer));
  tell_fields (gst_caps_get_structure (caps, 0), NULL, outcome);
  if (report)
    tell_fields (gst_custom_meta_get_structure (report), "frame", outcome);
  if (gst_is_cuda_memory (gst_buffer_peek_memory (buffer, 0))) {
    if (!subject->downloader)
      subject->downloader = bed_new ("cudavisiondownload", NULL, NULL);
    gst_harness_set_src_caps (subject->downloader, gst_caps_ref (caps));
    buffer = bed_process (subject->downloader, buffer);
  }

  g_autoptr (GBytes) bytes = buffer_bytes (buffer);
  g_autofree char *checksum = g_compute_checksum_for_bytes (G_CHECKSUM_MD5, bytes);
  g_string_append (outcome, checksum);
  gst_buffer_unref (buffer);
}

void
input_push (const Input *side, GstBuffer *buffer)
{
  g_assert_cmpint (gst_harness_push (side->harness, buffer), ==, GST_FLOW_OK);
}

char *
subject_push (Subject *subject, GstBuffer *buffer)
{
  GString *outcome = g_string_new (gst_flow_get_name (gst_harness_push (subject->bed, buffer)));

  tell_error (subject, outcome);
  while ((buffer = gst_harness_try_pull (subject->bed)))
    tell_frame (subject, buffer, outcome);
  return g_string_free (outcome, FALSE);
}

char *
subject_play (Subject *subject, int n)
{
  for (const Input *side = subject->inputs + 1; side < subject->inputs + subject->n_inputs; side++)
    input_push (side, subject_frame (subject, side, n));
  return subject_push (subject, subject_frame (subject, subject->inputs, n));
}

gboolean
outcome_is_good (const char *outcome)
{
  return g_str_has_prefix (outcome, "ok ()");
}

gboolean
assert_like_twin (Subject *subject, Subject *twin, int n, const char *occasion)
{
  g_autofree char *actual = subject_play (subject, n), *expected = subject_play (twin, n);

  assert_same (actual, expected, occasion);
  return outcome_is_good (actual);
}
