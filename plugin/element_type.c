#include "plugin/element_type.h"

#include "elements/run/properties.h"
#include "plugin/negotiation/caps.h"
#include "plugin/tap.h"
#include "plugin/transform.h"

typedef struct {
  GstBaseTransformClass parent;
  const CuvElement *element;
} ElementClass;

/* A property's id is one more than its place in cuv_element_properties(). */
static void
element_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  cuv_control_set (&((CuvTransform *) object)->control, id - 1, value);
}

static void
element_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  cuv_control_get (&((CuvTransform *) object)->control, id - 1, value);
}

static void
element_reset (CuvTransform *self)
{
  g_atomic_int_set (&self->reset_wanted, TRUE);
}

static void
add_pad_template (GstElementClass *klass, const char *name, GstPadDirection direction,
    GstPadPresence presence, gboolean cuda)
{
  const CuvElement *element = ((ElementClass *) klass)->element;
  g_autoptr (GstCaps) caps =
      cuv_caps_template (cuda, direction == GST_PAD_SINK && (element->takes & CUV_TAKES_BAYER));

  if ((element->flags & CUV_BLENDS_COMPOSITIONS) && g_str_equal (name, "sink"))
    caps = cuv_caps_add_compositions (caps);
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new (name, direction, presence, caps));
  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
}

static void
element_class_init (gpointer class_pointer, gpointer descriptor)
{
  ElementClass *klass = class_pointer;
  const CuvElement *element = descriptor;
  const CuvProperty *properties = cuv_element_properties (element);

  klass->element = element;
  gst_element_class_set_static_metadata (class_pointer, element->title, element->category,
      element->description, "The gst-cudavision authors");
  add_pad_template (class_pointer, "sink", GST_PAD_SINK, GST_PAD_ALWAYS, TRUE);
  add_pad_template (
      class_pointer, "src", GST_PAD_SRC, GST_PAD_ALWAYS, !(element->flags & CUV_SYSTEM_OUTPUT));
  for (int i = 0; i < CUV_MAX_PAD_NAMES && element->pads[i].name; i++)
    add_pad_template (class_pointer, element->pads[i].name, GST_PAD_SINK, GST_PAD_REQUEST, TRUE);
  if (element->state_size)
    g_signal_new_class_handler ("reset", G_TYPE_FROM_CLASS (klass),
        G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (element_reset), NULL, NULL, NULL,
        G_TYPE_NONE, 0);
  if (element->flags & CUV_TAPS)
    cuv_tap_add_signals (G_TYPE_FROM_CLASS (klass));

  G_OBJECT_CLASS (klass)->set_property = element_set_property;
  G_OBJECT_CLASS (klass)->get_property = element_get_property;
  for (guint i = 0; properties[i].name; i++)
    g_object_class_install_property (class_pointer, i + 1, cuv_property_spec_new (&properties[i]));
}

static void
element_init (GTypeInstance *instance, gpointer class_pointer)
{
  const ElementClass *klass = class_pointer;
  CuvTransform *self = (CuvTransform *) instance;

  self->element = klass->element;
  cuv_sides_init (&self->sides, GST_ELEMENT (self), klass->element, self->parent.sinkpad);
  cuv_control_init (&self->control, &self->parent, klass->element, &self->sides);
}

gboolean
cuv_element_register (GstPlugin *plugin, const CuvElement *element, const char *name)
{
  const GTypeInfo info = {
    .class_size = sizeof (ElementClass),
    .class_init = element_class_init,
    .class_data = element,
    .instance_size = sizeof (CuvTransform),
    .instance_init = element_init,
  };
  const char *stem = name + strlen (g_str_has_prefix (name, "cudavision") ? "cudavision" : "cuda");
  g_autofree char *type_name = g_strdup_printf ("GstCudaVision%s%c%s",
      g_str_equal (name, element->name) ? "" : "Short", g_ascii_toupper (stem[0]), stem + 1);
  const GType type =
      g_type_register_static (gst_cuda_vision_transform_get_type (), type_name, &info, 0);

  if (element->flags & CUV_REPORTS)
    cuv_reporter_register (element);
  if (element->interface)
    g_type_add_interface_static (
        type, element->interface (), &(GInterfaceInfo){ element->interface_init });
  return gst_element_register (plugin, name, GST_RANK_NONE, type);
}
