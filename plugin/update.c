/* Puts an element's properties in force, between frames. */
#include "plugin/transform.h"

#include "plugin/messages.h"
#include "plugin/select/selection.h"

/* Whether an output that was chosen for @b serves for @a. A free size follows the settings. */
static gboolean
results_agree (const CuvResult *a, const CuvResult *b)
{
  return cuv_format_equal (&a->format, &b->format) && a->luma_only == b->luma_only &&
      a->any_video_format == b->any_video_format && a->any_aspect == b->any_aspect &&
      a->only_scales == b->only_scales && !a->any_size && !b->any_size;
}

/* Whether @settings can work on the stream of @in_caps. Asks for new caps if they need them. */
static gboolean
try_settings (
    CuvTransform *self, const CuvSettings *settings, const GstCaps *in_caps, GError **error)
{
  CuvFormats formats = self->formats;

  if (!cuv_formats_prepare (&formats, self->element, settings->own, in_caps, error) ||
      (self->mask.channels && !cuv_selection_check_mask (&settings->selection, &self->mask, error)))
    return FALSE;
  if (results_agree (&formats.wanted, &self->formats.wanted))
    return TRUE;

  g_autoptr (GstCaps) caps =
      cuv_transform_choose_output (self, &formats, settings->own, in_caps, error),
                      in_use = gst_pad_get_current_caps (self->parent.srcpad);
  if (!caps)
    return FALSE;

  /* Negotiating makes a new pool, and a controller may bring us here for every frame. */
  if (in_use && gst_caps_is_equal (caps, in_use))
    self->formats = formats;
  else
    gst_base_transform_reconfigure_src (&self->parent);
  return TRUE;
}

/* The values are copied first, since reading a file takes too long for the lock. */
static CuvSettings *
read_settings (CuvTransform *self, GError **error)
{
  g_autoptr (GArray) values = g_array_sized_new (FALSE, TRUE, sizeof (GValue), self->n_properties);

  g_array_set_clear_func (values, (GDestroyNotify) g_value_unset);
  g_array_set_size (values, self->n_properties);
  GST_OBJECT_LOCK (self);
  self->not_in_force |= self->touched;
  self->touched = 0;
  self->follows_tag = FALSE;
  for (guint i = 0; i < self->n_properties; i++) {
    GValue *value = &g_array_index (values, GValue, i);

    g_value_copy (&self->values[i], g_value_init (value, G_VALUE_TYPE (&self->values[i])));
    if (G_VALUE_HOLDS (value, GST_TYPE_VIDEO_ORIENTATION_METHOD) &&
        g_value_get_enum (value) == GST_VIDEO_ORIENTATION_AUTO) {
      g_value_set_enum (value, (int) self->tagged_direction);
      self->follows_tag = TRUE;
    }
  }
  GST_OBJECT_UNLOCK (self);

  return cuv_settings_new (self->element, self->properties, (const GValue *) values->data,
      self->settings, self->not_in_force, error);
}

static void
set_changes (CuvTransform *self, CuvChanges changes)
{
  GST_OBJECT_LOCK (self);
  self->changes = changes;
  GST_OBJECT_UNLOCK (self);
}

void
cuv_transform_allow_any_changes (CuvTransform *self)
{
  set_changes (self, self->element->changes ? CUV_CHANGES_SIZE | CUV_CHANGES_TYPE : 0);
}

gboolean
cuv_transform_take_settings (CuvTransform *self, const GstCaps *in_caps, GError **error)
{
  const CuvElement *element = self->element;
  CuvSettings *settings = read_settings (self, error);

  const gboolean good = settings && (!in_caps || try_settings (self, settings, in_caps, error));
  cuv_settings_free (good ? self->settings : settings);
  if (good) {
    self->settings = settings;
    GST_OBJECT_LOCK (self);
    self->not_in_force = 0;
    GST_OBJECT_UNLOCK (self);
    /* These may have another result, or none. */
    gst_clear_buffer (&self->swallowed);
    cuv_sides_configure (&self->sides, &settings->sides);
  }
  if (self->settings)
    set_changes (self,
        (element->changes ? element->changes (self->settings->own) : 0) |
            (self->follows_tag ? CUV_CHANGES_SIZE : 0));
  return good;
}

gboolean
cuv_transform_has_new_values (CuvTransform *self)
{
  GST_OBJECT_LOCK (self);
  const gboolean touched = self->touched != 0;
  GST_OBJECT_UNLOCK (self);
  return touched;
}

gboolean
cuv_transform_update_settings (CuvTransform *self, GstCaps *new_caps)
{
  const gboolean changed = cuv_transform_has_new_values (self);
  g_autoptr (GError) error = NULL;

  if (!changed && !(new_caps && self->not_in_force))
    return TRUE;

  g_autoptr (GstCaps) caps =
      new_caps ? gst_caps_ref (new_caps) : gst_pad_get_current_caps (self->parent.sinkpad);
  if (cuv_transform_take_settings (self, caps, &error) || !changed)
    return TRUE;
  if (!self->negotiated)
    return cuv_post_error (self, &error);
  cuv_post_warning (self, "%s; the last good settings stay in force", error->message);
  return TRUE;
}
