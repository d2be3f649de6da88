#include "elements/run/settings.h"

#include "elements/run/properties.h"

static gboolean
read_file (
    const CuvProperty *property, const char *path, CuvFile *loaded, CuvFile **file, GError **error)
{
  if (!path || !*path)
    return TRUE;
  *file = loaded && g_str_equal (loaded->path, path) ?
      cuv_file_ref (loaded) :
      cuv_file_load (property->file_type, path, property->name, error);
  return *file != NULL;
}

static gboolean
is_blank (const GValue *value)
{
  const char *text = g_value_get_string (value);

  return !text || !text[strspn (text, " \t\r\n")];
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
  case CUV_PROPERTY_FLAGS:
    *(guint *) field = g_value_get_flags (value);
    return TRUE;
  case CUV_PROPERTY_TIME:
    *(GstClockTime *) field = g_value_get_uint64 (value);
    return TRUE;
  case CUV_PROPERTY_TEXT:
    *(char **) field =
        g_strcmp0 (g_value_get_string (value), "") ? g_value_dup_string (value) : NULL;
    return TRUE;
  case CUV_PROPERTY_COLOR:
    return is_blank (value) ||
        cuv_rgba_parse (field, g_value_get_string (value), property->name, error);
  default:
    return is_blank (value) ||
        cuv_list_parse (field, g_value_get_string (value), property->name, error);
  }
}

static gboolean
check_on_timeout (const CuvElement *element, CuvOnTimeout on_timeout, GError **error)
{
  return on_timeout != CUV_LATE_SELECT_ALL ||
      (cuv_element_mask_side (element) >= 0 && element->selection != CUV_SELECTION_RAW) ||
      cuv_bad_property (
          error, "on-timeout", "expected hold or drop, as no mask pad selects what to process");
}

CuvSettings *
cuv_settings_new (const CuvElement *element, const GValue *values, const char *tag,
    const CuvSettings *previous, guint64 touched, GError **error)
{
  const CuvProperty *properties = cuv_element_properties (element);
  CuvSettings *settings = g_atomic_rc_box_alloc0 (sizeof (CuvSettings) + element->settings_size);
  gboolean good = TRUE;

  settings->properties = properties;
  for (int i = 0; good && properties[i].name; i++) {
    const CuvProperty *property = &properties[i];
    gpointer field = G_STRUCT_MEMBER_P (settings, property->offset);

    if (property->kind == CUV_PROPERTY_FILE)
      good = read_file (property, g_value_get_string (&values[i]),
          previous && !(touched >> i & 1) ?
              G_STRUCT_MEMBER (CuvFile *, previous, property->offset) :
              NULL,
          field, error);
    else
      good = read_value (property, &values[i], field, error);
  }
  settings->follows_tag = element->tag && element->tag->follow (settings->own, tag);
  if (good && cuv_roi_check (&settings->selection.roi, error) &&
      check_on_timeout (element, settings->sides.on_timeout, error) &&
      (!element->check || element->check (settings->own, error)))
    return settings;

  cuv_settings_unref (settings);
  return NULL;
}

static char *
describe_values (const GParamSpec *spec)
{
  GString *text = g_string_new (NULL);

  if (G_IS_PARAM_SPEC_INT (spec))
    g_string_printf (text, "a whole number from %d to %d", G_PARAM_SPEC_INT (spec)->minimum,
        G_PARAM_SPEC_INT (spec)->maximum);
  else if (G_IS_PARAM_SPEC_DOUBLE (spec))
    g_string_printf (text, "a number from %g to %g", G_PARAM_SPEC_DOUBLE (spec)->minimum,
        G_PARAM_SPEC_DOUBLE (spec)->maximum);
  else if (G_IS_PARAM_SPEC_ENUM (spec))
    for (const GEnumValue *one = G_PARAM_SPEC_ENUM (spec)->enum_class->values; one->value_nick;
         one++)
      g_string_append_printf (text, "%s%s", text->len ? ", " : "one of ", one->value_nick);
  else if (G_IS_PARAM_SPEC_FLAGS (spec))
    for (const GFlagsValue *one = G_PARAM_SPEC_FLAGS (spec)->flags_class->values; one->value_nick;
         one++)
      g_string_append_printf (text, "%s%s", text->len ? ", " : "some of ", one->value_nick);
  else
    g_string_append (text, G_IS_PARAM_SPEC_BOOLEAN (spec) ? "true or false" : "nanoseconds");
  return g_string_free (text, FALSE);
}

/* A string is taken as it is. */
static gboolean
assign (
    const CuvElement *element, GArray *values, const char *name, const char *text, GError **error)
{
  const CuvProperty *properties = cuv_element_properties (element);
  guint index = 0;

  while (index < values->len && !g_str_equal (properties[index].name, name))
    index++;
  if (index == values->len)
    return cuv_bad_property (error, name, "%s has no such property", element->name);

  g_autoptr (GParamSpec) spec = g_param_spec_ref_sink (cuv_property_spec_new (&properties[index]));
  GValue *value = &g_array_index (values, GValue, index);
  if (G_VALUE_HOLDS_STRING (value)) {
    g_value_set_string (value, text);
    return TRUE;
  }
  if (gst_value_deserialize (value, text) && !g_param_value_validate (spec, value))
    return TRUE;

  g_autofree char *allowed = describe_values (spec);
  return cuv_bad_property (error, name, "expected %s, not \"%s\"", allowed, text);
}

CuvSettings *
cuv_settings_from_words (const CuvElement *element, const char *const *words, GError **error)
{
  g_autoptr (GArray) values = cuv_values_new (cuv_element_properties (element));

  for (const char *const *word = words; word && *word; word++) {
    g_auto (GStrv) parts = g_strsplit (*word, "=", 2);

    if (!assign (
            element, values, parts[0] ? parts[0] : "", parts[0] && parts[1] ? parts[1] : "", error))
      return NULL;
  }
  return cuv_settings_new (element, (const GValue *) values->data, NULL, NULL, 0, error);
}

CuvSettings *
cuv_settings_parse (const CuvElement *element, const char *text, GError **error)
{
  g_auto (GStrv) words = NULL;

  if (*text && !g_shell_parse_argv (text, NULL, &words, error))
    return NULL;
  return cuv_settings_from_words (element, (const char *const *) words, error);
}

static void
settings_clear (gpointer data)
{
  CuvSettings *settings = data;

  for (const CuvProperty *property = settings->properties; property->name; property++) {
    if (property->kind == CUV_PROPERTY_LIST)
      cuv_list_clear (G_STRUCT_MEMBER_P (settings, property->offset));
    else if (property->kind == CUV_PROPERTY_TEXT)
      g_free (G_STRUCT_MEMBER (char *, settings, property->offset));
    else if (property->kind == CUV_PROPERTY_FILE)
      g_clear_pointer (&G_STRUCT_MEMBER (CuvFile *, settings, property->offset), cuv_file_unref);
  }
}

CuvSettings *
cuv_settings_ref (CuvSettings *settings)
{
  return g_atomic_rc_box_acquire (settings);
}

void
cuv_settings_unref (CuvSettings *settings)
{
  if (settings)
    g_atomic_rc_box_release_full (settings, settings_clear);
}
