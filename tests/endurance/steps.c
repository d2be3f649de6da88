#include "tests/endurance/steps.h"

void
step_clear (Step *step)
{
  g_clear_pointer (&step->line, g_free);
  g_clear_pointer (&step->mask, clip_free);
  g_clear_pointer (&step->side, clip_free);
}

static GstPadProbeReturn
collect (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  Clip *clip = data;

  clip_set_caps (clip, caps);
  g_ptr_array_add (clip->frames, info->data);
  return GST_PAD_PROBE_HANDLED;
}

/* Takes @pad. A clip is shorter than a side pad's queue, so this never blocks. */
static void
feed (GstPad *pad, const Clip *clip)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gboolean flows = gst_pad_send_event (pad, gst_event_new_stream_start ("clip")) &&
      gst_pad_send_event (pad, gst_event_new_caps (clip->caps)) &&
      gst_pad_send_event (pad, gst_event_new_segment (&segment));
  for (guint n = 0; flows && n < clip->frames->len; n++)
    flows = gst_pad_chain (pad, gst_buffer_ref (clip->frames->pdata[n])) == GST_FLOW_OK;
  if (flows)
    gst_pad_send_event (pad, gst_event_new_eos ());
  gst_object_unref (pad);
}

static GstElement *
step_element (Pipeline *pipeline, int index)
{
  g_autofree char *name = g_strdup_printf ("e%d", index);

  return child (pipeline, name);
}

static void
feed_all (Pipeline *pipeline, const Step *steps, int count, const Clip *input)
{
  for (int i = 0; i < count; i++) {
    GstElement *element = step_element (pipeline, i);

    if (steps[i].mask)
      feed (gst_element_request_pad_simple (element, "mask"), steps[i].mask);
    if (steps[i].side)
      feed (gst_element_request_pad_simple (element, input_pad (steps[i].element)), steps[i].side);
  }
  feed (gst_element_get_static_pad (step_element (pipeline, 0), "sink"), input);
}

Clip *
run_steps (const Step *steps, int count, const char *tail, const char *backend, const Clip *input,
    GError **error)
{
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (Clip) output = clip_new (NULL);
  GError *first = NULL;

  for (int i = 0; i < count; i++)
    g_string_append_printf (line, "%s name=e%d backend=%s ! ", steps[i].line, i, backend);

  g_autoptr (Pipeline) pipeline =
      pipeline_new ("%s%s ! fakesink name=sink async=false", line->str, tail);
  g_autoptr (GstPad) sink = gst_element_get_static_pad (child (pipeline, "sink"), "sink");
  gst_pad_add_probe (sink, GST_PAD_PROBE_TYPE_BUFFER, collect, output, NULL);
  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
    feed_all (pipeline, steps, count, input);

  for (GstMessage *message; (message = gst_bus_pop (pipeline->bus)); gst_message_unref (message)) {
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR && !first)
      gst_message_parse_error (message, &first, NULL);
    else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT)
      g_ptr_array_add (output->reports, gst_structure_copy (gst_message_get_structure (message)));
  }
  if (!first && !output->frames->len)
    first = g_error_new_literal (GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION, "no frame came out");
  if (!first)
    return g_steal_pointer (&output);
  g_propagate_error (error, first);
  return NULL;
}
