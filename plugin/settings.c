#include "plugin/settings.h"

enum { BOX_NUMBERS = 4, MOST_PENDING = 4096, WIDEST_MARGIN = 100 };

typedef CuvSettings Settings;

static const CuvEnum mask_channel_enum = {
  "GstCudaVisionMaskChannel",
  (const GEnumValue[]){
      { CUV_MASK_GRAY, "Its brightness", "gray" },
      { CUV_MASK_ALPHA, "Its alpha", "alpha" },
      { 0 },
  },
};

static const CuvEnum mask_mode_enum = {
  "GstCudaVisionMaskMode",
  (const GEnumValue[]){
      { CUV_MASK_BINARY, "All but zero selects", "binary" },
      { CUV_MASK_BLEND, "The mask mixes result and input", "blend" },
      { 0 },
  },
};

static const CuvEnum pairing_enum = {
  "GstCudaVisionPairing",
  (const GEnumValue[]){
      { CUV_PAIR_BY_TIME, "By running time", "timestamp" },
      { CUV_PAIR_IN_ORDER, "The first with the first, and so on", "order" },
      { 0 },
  },
};

static const CuvEnum on_timeout_enum = {
  "GstCudaVisionOnTimeout",
  (const GEnumValue[]){
      { CUV_LATE_HOLD, "The side's last frame", "hold" },
      { CUV_LATE_DROP, "No output but a gap", "drop" },
      { CUV_LATE_SELECT_ALL, "A mask that selects everything, whatever mask-invert says",
          "select-all" },
      { 0 },
  },
};

static const CuvEnum roi_shape_enum = {
  "GstCudaVisionRoiShape",
  (const GEnumValue[]){
      { CUV_ROI_RECT, "The whole box", "rect" },
      { CUV_ROI_ELLIPSE, "The ellipse that touches its four sides", "ellipse" },
      { 0 },
  },
};

static const CuvEnum operand_source_enum = {
  "GstCudaVisionOperandSource",
  (const GEnumValue[]){
      { CUV_OPERAND_AUTO, "The operand pad if there is one, and else the value", "auto" },
      { CUV_OPERAND_PREVIOUS, "The frame before", "previous" },
      { CUV_OPERAND_FIRST, "The first frame", "first" },
      { 0 },
  },
};

#define MAX_PENDING(initial) \
  CUV_INT ("max-pending", sides.max_pending, initial, 1, MOST_PENDING, \
      "How many frames a side pad queues before it blocks")

static const CuvProperty operand_properties[] = {
  CUV_ENUM ("operand-source", sides.operand_source, CUV_OPERAND_AUTO, &operand_source_enum,
      "What the second operand is"),
  { 0 },
};

static const CuvProperty box_properties[] = {
  CUV_LIST ("roi", selection.roi, "Boxes to select, as x,y,w,h;... ([]: none)"),
  CUV_TEXT ("roi-type", selection.roi_type,
      "The types of region metas to select, parted by commas (*: any)"),
  CUV_ENUM ("roi-shape", selection.shape, CUV_ROI_RECT, &roi_shape_enum, "What a box selects"),
  CUV_DOUBLE ("roi-margin", selection.margin, 0, 0, WIDEST_MARGIN,
      "Grows each box on every side by this fraction of its size"),
  { 0 },
};

static const CuvProperty mask_properties[] = {
  CUV_ENUM ("mask-channel", selection.channel, CUV_MASK_GRAY, &mask_channel_enum,
      "What to read from the mask"),
  { 0 },
};

static const CuvProperty selection_properties[] = {
  CUV_ENUM (
      "mask-mode", selection.mode, CUV_MASK_BINARY, &mask_mode_enum, "What the mask's values mean"),
  CUV_BOOLEAN ("mask-invert", selection.invert, FALSE, "Select all that the mask and boxes do not"),
  { 0 },
};

#define SIDE_TIMEOUT \
  CUV_TIME ("side-timeout", sides.timeout, 200 * GST_MSECOND, \
      "Nanoseconds that a live pipeline waits for a stalled side pad"), \
      CUV_ENUM ("on-timeout", sides.on_timeout, CUV_LATE_HOLD, &on_timeout_enum, \
          "What a frame gets whose side frame is late or missing")

static const CuvProperty side_properties[] = { SIDE_TIMEOUT, MAX_PENDING (8), { 0 } };

/* A reference runs ahead by an encoder's delay. */
static const CuvProperty reference_properties[] = {
  SIDE_TIMEOUT,
  MAX_PENDING (128),
  CUV_ENUM ("pairing", sides.pairing, CUV_PAIR_BY_TIME, &pairing_enum,
      "Which reference frame goes with a frame"),
  { 0 },
};

static const CuvProperty report_properties[] = {
  CUV_BOOLEAN ("post-messages", report.post_messages, TRUE, "Post reports on the bus"),
  CUV_TIME ("interval", report.interval, 0,
      "Nanoseconds of running time between such messages (0: each frame)"),
  { "location", "A CSV file to write every report to", CUV_PROPERTY_TEXT,
      offsetof (Settings, report.location), .read_at_start = TRUE },
  { 0 },
};

static void
append_properties (GArray *all, const CuvProperty *properties, gsize offset)
{
  for (; properties && properties->name; properties++) {
    CuvProperty moved = *properties;

    moved.offset += offset;
    g_array_append_val (all, moved);
  }
}

CuvProperty *
cuv_properties_new (const CuvElement *element, guint *count)
{
  const gboolean selects = (element->flags & CUV_SELECTS) != 0;
  GArray *all = g_array_new (TRUE, TRUE, sizeof (CuvProperty));

  append_properties (all, element->properties, offsetof (CuvSettings, own));
  if (element->flags & CUV_LOOKS_BACK)
    append_properties (all, operand_properties, 0);
  if (selects || (element->flags & CUV_TAKES_BOXES))
    append_properties (all, box_properties, 0);
  if (selects || element->input == CUV_INPUT_SEEDS)
    append_properties (all, mask_properties, 0);
  if (selects)
    append_properties (all, selection_properties, 0);
  if (selects || element->input)
    append_properties (
        all, element->input == CUV_INPUT_REFERENCE ? reference_properties : side_properties, 0);
  if (cuv_element_reports (element))
    append_properties (all, report_properties, 0);
  *count = all->len;
  return (CuvProperty *) g_array_free (all, FALSE);
}

/* Class initialisation holds a global lock, so two cannot register one type. */
static GType
enum_type (const CuvEnum *choices)
{
  const GType type = g_type_from_name (choices->type_name);

  if (type)
    return type;
  return choices->flags ? g_flags_register_static (choices->type_name, choices->flags) :
                          g_enum_register_static (choices->type_name, choices->values);
}

GParamSpec *
cuv_property_spec_new (const CuvProperty *property)
{
  const GParamFlags live = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
      (property->read_at_start ? GST_PARAM_MUTABLE_READY : GST_PARAM_MUTABLE_PLAYING);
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
  case CUV_PROPERTY_FLAGS:
    return g_param_spec_flags (
        name, name, blurb, enum_type (property->choices), (guint) property->initial, numeric);
  case CUV_PROPERTY_TIME:
    return g_param_spec_uint64 (
        name, name, blurb, 0, G_MAXINT64, (guint64) property->initial, numeric);
  default:
    return g_param_spec_string (name, name, blurb, NULL, live);
  }
}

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
check_roi (const CuvList *roi, GError **error)
{
  if (roi->count && roi->columns != BOX_NUMBERS)
    return cuv_bad_property (
        error, "roi", "expected rows of x,y,w,h, not of %d numbers", roi->columns);
  for (int i = 0; i < roi->count; i += BOX_NUMBERS)
    if (roi->values[i + 2] < 0 || roi->values[i + 3] < 0)
      return cuv_bad_property (
          error, "roi", "box %d has a negative size; expected x,y,w,h", i / BOX_NUMBERS + 1);
  return TRUE;
}

static gboolean
check_on_timeout (const CuvElement *element, CuvOnTimeout on_timeout, GError **error)
{
  return on_timeout != CUV_LATE_SELECT_ALL || (element->flags & CUV_SELECTS) ||
      cuv_bad_property (error, "on-timeout", "expected hold or drop, as there is no mask pad");
}

CuvSettings *
cuv_settings_new (const CuvElement *element, const CuvProperty *properties, const GValue *values,
    const CuvSettings *previous, guint64 touched, GError **error)
{
  CuvSettings *settings = g_malloc0 (sizeof (CuvSettings) + element->settings_size);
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
  if (good && check_roi (&settings->selection.roi, error) &&
      check_on_timeout (element, settings->sides.on_timeout, error) &&
      (!element->check || element->check (settings->own, error)))
    return settings;

  cuv_settings_free (settings);
  return NULL;
}

void
cuv_settings_free (CuvSettings *settings)
{
  if (!settings)
    return;
  for (const CuvProperty *property = settings->properties; property->name; property++) {
    if (property->kind == CUV_PROPERTY_LIST)
      cuv_list_clear (G_STRUCT_MEMBER_P (settings, property->offset));
    else if (property->kind == CUV_PROPERTY_TEXT)
      g_free (G_STRUCT_MEMBER (char *, settings, property->offset));
    else if (property->kind == CUV_PROPERTY_FILE)
      g_clear_pointer (&G_STRUCT_MEMBER (CuvFile *, settings, property->offset), cuv_file_unref);
  }
  g_free (settings);
}
