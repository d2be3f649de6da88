/* Prints the element reference, docs/elements.md, from the elements as GStreamer sees them. */
#include "elements/core/element.h"

#include <stdio.h>

static void
print_choices (const GParamSpec *spec)
{
  const GEnumClass *choices = G_PARAM_SPEC_ENUM (spec)->enum_class;

  for (guint i = 0; i < choices->n_values; i++)
    printf ("%s`%s`", i ? ", " : "", choices->values[i].value_nick);
}

static void
print_flags (const GParamSpec *spec)
{
  const GFlagsClass *flags = G_PARAM_SPEC_FLAGS (spec)->flags_class;

  for (guint i = 0; i < flags->n_values; i++)
    printf ("%s`%s`", i ? ", " : "any of ", flags->values[i].value_nick);
}

static void
print_values (const GParamSpec *spec)
{
  if (G_IS_PARAM_SPEC_ENUM (spec))
    print_choices (spec);
  else if (G_IS_PARAM_SPEC_FLAGS (spec))
    print_flags (spec);
  else if (G_IS_PARAM_SPEC_UINT64 (spec))
    printf ("0 or more");
  else if (G_IS_PARAM_SPEC_INT (spec))
    printf ("%d to %d", G_PARAM_SPEC_INT (spec)->minimum, G_PARAM_SPEC_INT (spec)->maximum);
  else if (G_IS_PARAM_SPEC_DOUBLE (spec))
    printf ("%g to %g", G_PARAM_SPEC_DOUBLE (spec)->minimum, G_PARAM_SPEC_DOUBLE (spec)->maximum);
  else
    printf ("%s", G_IS_PARAM_SPEC_BOOLEAN (spec) ? "`true`, `false`" : "text");
}

/* gst_value_serialize() would give their descriptions. */
static char *
nicks_of (const GFlagsClass *flags, guint set)
{
  GString *nicks = g_string_new (NULL);

  for (guint i = 0; i < flags->n_values; i++)
    if (set & flags->values[i].value)
      g_string_append_printf (nicks, "%s%s", nicks->len ? "+" : "", flags->values[i].value_nick);
  return g_string_free (nicks, FALSE);
}

static char *
default_of (GParamSpec *spec)
{
  const GValue *value = g_param_spec_get_default_value (spec);

  if (G_VALUE_HOLDS_STRING (value))
    return g_strdup (g_value_get_string (value) ? g_value_get_string (value) : "");
  if (G_VALUE_HOLDS_DOUBLE (value))
    return g_strdup_printf ("%g", g_value_get_double (value));
  if (G_VALUE_HOLDS_FLAGS (value))
    return nicks_of (G_PARAM_SPEC_FLAGS (spec)->flags_class, g_value_get_flags (value));
  return gst_value_serialize (value);
}

/* Those that @type itself installs. */
static void
print_properties (GType type)
{
  guint count;
  g_autofree GParamSpec **specs = g_object_class_list_properties (g_type_class_ref (type), &count);
  const char *header = "\n| Property | Values | Default | Meaning |\n|---|---|---|---|\n";

  for (guint i = 0; i < count; i++) {
    if (specs[i]->owner_type != type)
      continue;

    g_autofree char *initial = default_of (specs[i]);
    printf ("%s| `%s` | ", header, specs[i]->name);
    print_values (specs[i]);
    printf (" | %s | %s |\n", specs[i]->flags & G_PARAM_WRITABLE ? initial : "read-only",
        g_param_spec_get_blurb (specs[i]));
    header = "";
  }
}

static void
print_pads (const CuvElement *element)
{
  for (int i = 0; i < CUV_MAX_PAD_NAMES && element->pads[i].name; i++)
    printf ("%s `%s`", i ? "," : "\n[Request pads](masks.md):", element->pads[i].name);
  if (element->pads[0].name)
    printf (".\n");
}

/* tests/oracles/test_every_element.py reads these sentences. */
static void
print_example (const CuvElement *element)
{
  const CuvExample *example = &element->example;

  if (element->flags & CUV_PASSES_FRAMES)
    printf ("\nFrames pass untouched, and the results go into [reports](measuring.md).\n");
  if (element->history || element->state_size)
    printf ("\nIt may keep data from one frame to the next.\n");
  printf ("\n[Example](gallery.md#%s): `%s%s%s`", element->name, element->name,
      *example->settings ? " " : "", example->settings);
  if (example->side)
    printf (", with a stream on `%s`", cuv_element_pad_name (element, 0));
  printf (". %s.\n", example->effect);
}

static GType
type_of (const CuvElement *element)
{
  g_autoptr (GstElement) instance = gst_element_factory_make (element->name, NULL);

  if (!instance)
    g_error ("The plugin is not on GST_PLUGIN_PATH");
  return G_OBJECT_TYPE (instance);
}

int
main (void)
{
  gst_init (NULL, NULL);
  printf (
      "# Elements\n\n"
      "This page is generated from the elements' descriptors. [Rules for every element](rules.md)\n"
      "has the formats, lists, borders and errors that they share.\n\n"
      "## Every element\n");
  print_properties (g_type_parent (type_of (cuv_elements[0])));
  for (const CuvElement *const *element = cuv_elements; *element; element++) {
    printf ("\n## %s\n\n%s.\n", (*element)->name, (*element)->description);
    print_example (*element);
    print_pads (*element);
    print_properties (type_of (*element));
  }
  return 0;
}
