#include "plugin/settings.h"

guint
cuv_properties_count (const CuvProperty *properties)
{
  guint count = 0;

  while (properties && properties[count].name)
    count++;
  return count;
}

/* Class initialisation holds a global lock, so two cannot register one type. */
static GType
enum_type (const CuvEnum *choices)
{
  const GType type = g_type_from_name (choices->type_name);

  return type ? type : g_enum_register_static (choices->type_name, choices->values);
}

GParamSpec *
cuv_property_spec_new (const CuvProperty *property)
{
  const GParamFlags live = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;
  const GParamFlags numeric = live | GST_PARAM_CONTROLLABLE;
  const char *name = property->name, *blurb = property->blurb;

  switch (property->kind) {
  case CUV_PROPERTY_BOOLEAN:
    return g_param_spec_boolean (name, name, blurb, property->initial != 0, numeric);
  case CUV_PROPERTY_INT:
    return g_param_spec_int (name, name, blurb, (int) property->minimum, (int) property->maximum,
        (int) property->initial, numeric);
  case CUV_PROPERTY_DOUBLE:
    return g_param_spec_double (
        name, name, blurb, property->minimum, property->maximum, property->initial, numeric);
  case CUV_PROPERTY_ENUM:
    return g_param_spec_enum (
        name, name, blurb, enum_type (property->choices), (int) property->initial, numeric);
  default:
    return g_param_spec_string (name, name, blurb, NULL, live);
  }
}

static gboolean
read_value (const CuvProperty *property, const GValue *value, gpointer field, GError **error)
{
  switch (property->kind) {
  case CUV_PROPERTY_BOOLEAN:
    *(gboolean *) field = g_value_get_boolean (value);
    return TRUE;
  case CUV_PROPERTY_INT:
    *(int *) field = g_value_get_int (value);
    return TRUE;
  case CUV_PROPERTY_DOUBLE:
    *(double *) field = g_value_get_double (value);
    return TRUE;
  case CUV_PROPERTY_ENUM:
    *(int *) field = g_value_get_enum (value);
    return TRUE;
  default:
    return cuv_list_parse (field, g_value_get_string (value), property->name, error);
  }
}

gpointer
cuv_settings_new (const CuvElement *element, const GValue *values, GError **error)
{
  gpointer settings = g_malloc0 (MAX (element->settings_size, 1));
  gboolean good = TRUE;

  for (const CuvProperty *property = element->properties; good && property && property->name;
       property++)
    good = read_value (property, values++, G_STRUCT_MEMBER_P (settings, property->offset), error);
  if (good && (!element->check || element->check (settings, error)))
    return settings;

  cuv_settings_free (element, settings);
  return NULL;
}

void
cuv_settings_free (const CuvElement *element, gpointer settings)
{
  for (const CuvProperty *property = element->properties; settings && property && property->name;
       property++)
    if (property->kind == CUV_PROPERTY_LIST)
      cuv_list_clear (G_STRUCT_MEMBER_P (settings, property->offset));
  g_free (settings);
}
