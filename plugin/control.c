#include "plugin/control.h"

#include "elements/run/properties.h"
#include "elements/run/selection.h"
#include "plugin/log.h"
#include "plugin/messages.h"
#include "plugin/negotiation/caps.h"
#include "plugin/negotiation/choice.h"
#include "plugin/negotiation/delay.h"
#include "plugin/side/pads.h"

static void
set_changes (CuvControl *control, CuvChanges changes)
{
  GST_OBJECT_LOCK (control->base);
  control->changes = changes;
  GST_OBJECT_UNLOCK (control->base);
}

static void
allow_any_changes (CuvControl *control)
{
  const CuvChanges fields = control->element->flags & CUV_RETIMES ? CUV_CHANGES_FIELDS : 0;

  set_changes (
      control, control->element->changes ? CUV_CHANGES_SIZE | CUV_CHANGES_TYPE | fields : 0);
}

static gboolean
has_new_values (CuvControl *control)
{
  GST_OBJECT_LOCK (control->base);
  const gboolean touched = control->touched != 0;
  GST_OBJECT_UNLOCK (control->base);
  return touched;
}

void
cuv_control_init (
    CuvControl *control, GstBaseTransform *base, const CuvElement *element, CuvSides *sides)
{
  *control = (CuvControl){ .base = base,
    .element = element,
    .sides = sides,
    .values = cuv_values_new (cuv_element_properties (element)) };
  allow_any_changes (control);
}

void
cuv_control_finalize (CuvControl *control)
{
  g_array_unref (control->values);
}

void
cuv_control_set (CuvControl *control, guint index, const GValue *value)
{
  GST_OBJECT_LOCK (control->base);
  g_value_copy (value, &g_array_index (control->values, GValue, index));
  control->touched |= G_GUINT64_CONSTANT (1) << index;
  GST_OBJECT_UNLOCK (control->base);
}

void
cuv_control_get (CuvControl *control, guint index, GValue *value)
{
  GST_OBJECT_LOCK (control->base);
  g_value_copy (&g_array_index (control->values, GValue, index), value);
  GST_OBJECT_UNLOCK (control->base);
}

CuvChanges
cuv_control_changes (CuvControl *control)
{
  GST_OBJECT_LOCK (control->base);
  const CuvChanges changes = control->changes;
  GST_OBJECT_UNLOCK (control->base);
  return changes;
}

gboolean
cuv_control_allow_for_new_values (CuvControl *control)
{
  if (!has_new_values (control))
    return FALSE;
  allow_any_changes (control);
  return TRUE;
}

void
cuv_control_retry (CuvControl *control)
{
  GST_OBJECT_LOCK (control->base);
  control->touched |= control->refused;
  GST_OBJECT_UNLOCK (control->base);
}

static gboolean
prepare (const CuvControl *control, CuvFormats *formats, const CuvSettings *settings,
    const GstCaps *in_caps, GError **error)
{
  return cuv_caps_parse (in_caps, &formats->in, error) &&
      cuv_formats_ask (formats, control->element, settings->own, NULL, &formats->wanted, error);
}

static GstCaps *
choose (const CuvControl *control, CuvFormats *formats, const CuvSettings *settings,
    const GstCaps *in_caps, GError **error)
{
  return cuv_choose_output (formats, control->element, settings->own, in_caps,
      control->base->srcpad, control->on_gpu && !(control->element->flags & CUV_SYSTEM_OUTPUT),
      error);
}

GstCaps *
cuv_control_choose_output (CuvControl *control, const GstCaps *in_caps, GError **error)
{
  const CuvSettings *settings = control->operation->settings;

  return prepare (control, &control->formats, settings, in_caps, error) ?
      choose (control, &control->formats, settings, in_caps, error) :
      NULL;
}

void
cuv_control_note_negotiated (CuvControl *control)
{
  control->negotiated = TRUE;
}

gboolean
cuv_control_has_caps (const CuvControl *control)
{
  return control->negotiated || control->held_events.length > 0;
}

gboolean
cuv_control_is_steady (CuvControl *control)
{
  return control->negotiated && !control->held_events.length && !has_new_values (control);
}

/* Whether an output that was chosen for @b serves for @a. Never if downstream may pick the size,
 * since what it gets then depends on the settings. */
static gboolean
results_agree (const CuvResult *a, const CuvResult *b)
{
  return cuv_format_equal (&a->format, &b->format) && a->shortcut == b->shortcut &&
      a->fields == b->fields && a->rate == b->rate && a->luma_only == b->luma_only &&
      a->only_scales == b->only_scales && a->any_video_format == b->any_video_format &&
      a->any_aspect == b->any_aspect && !a->any_size && !b->any_size;
}

/* Whether @settings can work on the stream of @in_caps. Asks for new caps if they need them. */
static gboolean
try_settings (
    CuvControl *control, const CuvSettings *settings, const GstCaps *in_caps, GError **error)
{
  CuvFormats formats = control->formats;
  const int mask = cuv_element_mask_side (control->element);

  if (!prepare (control, &formats, settings, in_caps, error) ||
      (mask >= 0 && formats.sides[mask].channels &&
          !cuv_selection_check_mask (&settings->selection, &formats.sides[mask], error)))
    return FALSE;
  if (results_agree (&formats.wanted, &control->formats.wanted))
    return TRUE;

  g_autoptr (GstCaps) caps = choose (control, &formats, settings, in_caps, error),
                      in_use = gst_pad_get_current_caps (control->base->srcpad);
  if (!caps)
    return FALSE;

  /* Negotiating makes a new pool, and a controller may bring us here for every frame. */
  if (in_use && gst_caps_is_equal (caps, in_use))
    control->formats = formats;
  else
    gst_base_transform_reconfigure_src (control->base);
  return TRUE;
}

/* The values are copied first, since reading a file takes too long for the lock. */
static CuvSettings *
read_settings (CuvControl *control, GError **error)
{
  const guint count = control->values->len;
  g_autoptr (GArray) values = g_array_sized_new (FALSE, TRUE, sizeof (GValue), count);

  g_array_set_clear_func (values, (GDestroyNotify) g_value_unset);
  g_array_set_size (values, count);
  GST_OBJECT_LOCK (control->base);
  control->refused |= control->touched;
  control->touched = 0;
  for (guint i = 0; i < count; i++) {
    const GValue *value = &g_array_index (control->values, GValue, i);

    g_value_copy (value, g_value_init (&g_array_index (values, GValue, i), G_VALUE_TYPE (value)));
  }
  GST_OBJECT_UNLOCK (control->base);

  return cuv_settings_new (control->element, (const GValue *) values->data, control->tag,
      control->operation ? control->operation->settings : NULL, control->refused, error);
}

/* Puts the values in force as a whole, if they are good for @in_caps, where given. */
static gboolean
take_settings (CuvControl *control, const GstCaps *in_caps, GError **error)
{
  const CuvElement *element = control->element;
  CuvSettings *settings = read_settings (control, error);
  const gboolean good = settings && (!in_caps || try_settings (control, settings, in_caps, error));

  if (good) {
    GST_DEBUG_OBJECT (control->base, "new settings are in force");
    if (control->operation)
      cuv_operation_configure (control->operation, settings);
    else
      control->operation = cuv_operation_new (element, settings);
    GST_OBJECT_LOCK (control->base);
    control->refused = 0;
    GST_OBJECT_UNLOCK (control->base);
    cuv_sides_configure (control->sides, &settings->sides);
  } else {
    cuv_settings_unref (settings);
  }
  if (control->operation && element->changes)
    set_changes (control, element->changes (control->operation->settings->own));
  return good;
}

/* Puts new values in force, and with @new_caps tries refused ones again. Bad ones are an error only
 * until frames can flow. */
static gboolean
update (CuvControl *control, GstCaps *new_caps)
{
  const gboolean changed = has_new_values (control);
  g_autoptr (GError) error = NULL;

  if (!changed && !(new_caps && control->refused))
    return TRUE;

  g_autoptr (GstCaps) caps =
      new_caps ? gst_caps_ref (new_caps) : gst_pad_get_current_caps (control->base->sinkpad);
  if (take_settings (control, caps, &error) || !changed)
    return TRUE;
  if (!control->negotiated)
    return cuv_post_error (control->base, &error);
  cuv_post_warning (control->base, "%s; the last good settings stay in force", error->message);
  return TRUE;
}

gboolean
cuv_control_start (CuvControl *control, gboolean on_gpu, GError **error)
{
  control->on_gpu = on_gpu;
  return take_settings (control, NULL, error);
}

CuvOperation *
cuv_control_stop (CuvControl *control)
{
  cuv_delay_drop (&control->held_events, GST_EVENT_UNKNOWN);
  g_clear_pointer (&control->tag, g_free);
  allow_any_changes (control);
  control->negotiated = FALSE;
  control->formats = (CuvFormats){ 0 };
  return g_steal_pointer (&control->operation);
}

static gboolean
forward (CuvControl *control, GstEvent *event)
{
  const GstBaseTransformClass *base_class = g_type_class_peek_static (GST_TYPE_BASE_TRANSFORM);
  GstCaps *caps;

  /* New settings wait while an output is still due, since it needs those that its frames had. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS && !cuv_operation_owes_output (control->operation)) {
    gst_event_parse_caps (event, &caps);
    if (!update (control, caps)) {
      gst_event_unref (event);
      return FALSE;
    }
  }
  return base_class->sink_event (control->base, event);
}

/* If the caps among them fail, the events stay held. */
static gboolean
release_events (CuvControl *control)
{
  for (GstEvent *event; (event = g_queue_peek_head (&control->held_events));) {
    /* Upstream has been told that the caps are taken, and will not send them again. */
    if (!forward (control, gst_event_ref (event)) && GST_EVENT_TYPE (event) == GST_EVENT_CAPS)
      return FALSE;
    gst_event_unref (g_queue_pop_head (&control->held_events));
  }
  return TRUE;
}

/* Whether caps alone do not settle the output. */
static gboolean
needs_more_than_caps (CuvControl *control)
{
  const CuvSettings *settings = control->operation->settings;
  gboolean more = settings->follows_tag && !control->negotiated;

  for (int side = 0; side < control->sides->count; side++)
    more |= cuv_element_pad (control->element, side)->shapes_result &&
        (cuv_sides_expect (control->sides, side) ||
            cuv_element_pad_need (control->element, side, settings->own, &control->arriving) ==
                CUV_PAD_NEEDED);
  return more;
}

static void
set_tag (CuvControl *control, const char *value)
{
  if (g_strcmp0 (value, control->tag) == 0)
    return;
  g_free (control->tag);
  control->tag = g_strdup (value);
  GST_OBJECT_LOCK (control->base);
  control->touched = G_MAXUINT64;
  GST_OBJECT_UNLOCK (control->base);
}

/* A stream that is announced again need not repeat its tags. */
static void
note_stream (CuvControl *control, GstEvent *event)
{
  g_autofree char *previous = gst_pad_get_stream_id (control->base->sinkpad);
  const char *id;

  gst_event_parse_stream_start (event, &id);
  if (g_strcmp0 (id, previous) != 0)
    set_tag (control, NULL);
}

/* Takes @event, and returns what to send on. */
static GstEvent *
note_tags (CuvControl *control, GstEvent *event)
{
  const CuvTagRule *rule = control->element->tag;
  const char *value;
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  if (!rule || !gst_tag_list_peek_string_index (tags, rule->name, 0, &value))
    return event;
  set_tag (control, value);
  update (control, NULL);
  if (!control->operation->settings->follows_tag)
    return event;

  tags = gst_tag_list_copy (tags);
  gst_tag_list_add (tags, GST_TAG_MERGE_REPLACE, rule->name, rule->used_up, NULL);
  gst_event_unref (event);
  return gst_event_new_tag (tags);
}

gboolean
cuv_control_event (CuvControl *control, GstEvent *event, const CuvFormat *format)
{
  gboolean hold = FALSE;

  switch (GST_EVENT_TYPE (event)) {
  case GST_EVENT_CAPS:
    control->arriving = *format;
    if (!cuv_control_has_caps (control) && !update (control, NULL)) {
      gst_event_unref (event);
      return FALSE;
    }
    hold = needs_more_than_caps (control);
    break;
  case GST_EVENT_STREAM_START:
    note_stream (control, event);
    break;
  case GST_EVENT_TAG:
    event = note_tags (control, event);
    break;
  case GST_EVENT_GAP:
    /* The tags have come by now, but side frames may not have. */
    if (!cuv_element_combines (control->element))
      release_events (control);
    break;
  default:
    break;
  }
  return cuv_delay_hold (&control->held_events, event, hold) || forward (control, event);
}

void
cuv_control_drop_held_gaps (CuvControl *control)
{
  cuv_delay_drop (&control->held_events, GST_EVENT_GAP);
}

void
cuv_control_before_pairing (CuvControl *control, GstBuffer *buffer)
{
  const GstSegment *segment = &control->base->segment;
  const GstClockTime time = segment->format == GST_FORMAT_TIME ?
      gst_segment_to_stream_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer)) :
      GST_CLOCK_TIME_NONE;

  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (control->base), time);
  if (!control->held_events.length && !cuv_element_combines (control->element))
    update (control, NULL);
}

/* Returns whether any side's format has changed, and asks for new caps if that shapes the result.
 */
static gboolean
follow_sides (CuvControl *control, const CuvPairs *pairs)
{
  gboolean changed = FALSE;

  for (int side = 0; side < control->sides->count; side++) {
    const CuvSideFrame *frame = &pairs->frames[side];
    CuvFormat *known = &control->formats.sides[side];

    if (frame->buffer ? cuv_format_equal (known, &frame->format) : known->channels == 0)
      continue;
    *known = frame->buffer ? frame->format : (CuvFormat){ 0 };
    changed = TRUE;
    if (cuv_element_pad (control->element, side)->shapes_result)
      gst_base_transform_reconfigure_src (control->base);
  }
  return changed;
}

gboolean
cuv_control_after_pairing (CuvControl *control, const CuvPairs *pairs)
{
  /* Values that were refused for the last side frames may suit those of another format. */
  g_autoptr (GstCaps) retry_caps = follow_sides (control, pairs) && control->refused ?
      gst_pad_get_current_caps (control->base->sinkpad) :
      NULL;

  if (!control->held_events.length && (retry_caps || cuv_element_combines (control->element)))
    update (control, retry_caps);
  return release_events (control);
}
