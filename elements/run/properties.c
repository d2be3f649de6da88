#include "elements/run/properties.h"

#include "elements/run/settings.h"

enum { MOST_PENDING = 4096 };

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

#define MAX_PENDING(initial) \
  CUV_INT ("max-pending", sides.max_pending, initial, 1, MOST_PENDING, \
      "How many frames a side pad queues before it blocks")

static const CuvProperty box_properties[] = {
  CUV_ROI_PROPERTY (selection.roi),
  CUV_ROI_TYPE_PROPERTY (selection.roi_type),
  CUV_ENUM ("roi-shape", selection.shape, CUV_ROI_RECT, &roi_shape_enum, "What a box selects"),
  CUV_ROI_MARGIN_PROPERTY (selection.margin),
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
static const CuvProperty matched_side_properties[] = {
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

static CuvProperty *
list_properties (const CuvElement *element)
{
  GArray *all = g_array_new (TRUE, TRUE, sizeof (CuvProperty));

  append_properties (all, element->properties, offsetof (CuvSettings, own));
  if (element->selection)
    append_properties (all, box_properties, 0);
  if (cuv_element_mask_side (element) >= 0)
    append_properties (all, mask_properties, 0);
  if (element->selection && element->selection != CUV_SELECTION_RAW)
    append_properties (all, selection_properties, 0);
  if (element->pads[0].name)
    append_properties (
        all, element->pads[0].matched ? matched_side_properties : side_properties, 0);
  if (element->flags & CUV_REPORTS)
    append_properties (all, report_properties, 0);
  return (CuvProperty *) g_array_free (all, FALSE);
}

const CuvProperty *
cuv_element_properties (const CuvElement *element)
{
  static GMutex lock;
  static GHashTable *tables;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (!tables)
    tables = g_hash_table_new (NULL, NULL);
  if (!g_hash_table_contains (tables, element))
    g_hash_table_insert (tables, (gpointer) element, list_properties (element));
  return g_hash_table_lookup (tables, element);
}

guint
cuv_properties_count (const CuvProperty *properties)
{
  guint count = 0;

  while (properties[count].name)
    count++;
  return count;
}

static GType
enum_type (const CuvEnum *choices)
{
  static GMutex lock;

  if (choices->get_type)
    return choices->get_type ();

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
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
    return g_param_spec_string (name, name, blurb, property->initial_text, live);
  }
}

GArray *
cuv_values_new (const CuvProperty *properties)
{
  GArray *values = g_array_new (FALSE, TRUE, sizeof (GValue));

  g_array_set_clear_func (values, (GDestroyNotify) g_value_unset);
  g_array_set_size (values, cuv_properties_count (properties));
  for (guint i = 0; i < values->len; i++) {
    g_autoptr (GParamSpec) spec = g_param_spec_ref_sink (cuv_property_spec_new (&properties[i]));

    g_param_value_set_default (
        spec, g_value_init (&g_array_index (values, GValue, i), spec->value_type));
  }
  return values;
}
