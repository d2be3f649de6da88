/* GStreamer's values as Python's. */
#include "python/native/module.h"

PyObject *
cuv_wrap_text (const char *text)
{
  return text ? PyUnicode_DecodeUTF8 (text, (Py_ssize_t) strlen (text), "backslashreplace") :
                Py_NewRef (Py_None);
}

gboolean
cuv_append (PyObject *list, PyObject *item)
{
  g_autoptr (PyObject) owned = item;

  return owned && PyList_Append (list, owned) == 0;
}

/* gst_value_serialize() would do, but only once GStreamer has been started. */
static PyObject *
wrap_enum (const GValue *value)
{
  const GEnumValue *choice =
      g_enum_get_value (g_type_class_peek (G_VALUE_TYPE (value)), g_value_get_enum (value));

  return choice ? cuv_wrap_text (choice->value_nick) : PyLong_FromLong (g_value_get_enum (value));
}

/* As "psnr+ssim". gst_value_serialize() would give the flags' descriptions. */
static PyObject *
wrap_flags (const GValue *value)
{
  GFlagsClass *flags = g_type_class_peek (G_VALUE_TYPE (value));
  g_autoptr (GString) nicks = g_string_new (NULL);
  guint left = g_value_get_flags (value);

  for (const GFlagsValue *flag; left && (flag = g_flags_get_first_value (flags, left));
       left &= ~flag->value)
    g_string_append_printf (nicks, "%s%s", nicks->len ? "+" : "", flag->value_nick);
  return cuv_wrap_text (nicks->len ? nicks->str : "0");
}

static PyObject *
wrap_single (const GValue *value)
{
  g_auto (GValue) wide = G_VALUE_INIT;

  switch (G_TYPE_FUNDAMENTAL (G_VALUE_TYPE (value))) {
  case G_TYPE_BOOLEAN:
    return PyBool_FromLong (g_value_get_boolean (value));
  case G_TYPE_INT:
  case G_TYPE_UINT:
  case G_TYPE_LONG:
  case G_TYPE_INT64:
    g_value_transform (value, g_value_init (&wide, G_TYPE_INT64));
    return PyLong_FromLongLong (g_value_get_int64 (&wide));
  case G_TYPE_ULONG:
  case G_TYPE_UINT64:
    g_value_transform (value, g_value_init (&wide, G_TYPE_UINT64));
    return PyLong_FromUnsignedLongLong (g_value_get_uint64 (&wide));
  case G_TYPE_FLOAT:
  case G_TYPE_DOUBLE:
    g_value_transform (value, g_value_init (&wide, G_TYPE_DOUBLE));
    return PyFloat_FromDouble (g_value_get_double (&wide));
  case G_TYPE_ENUM:
    return wrap_enum (value);
  case G_TYPE_FLAGS:
    return wrap_flags (value);
  case G_TYPE_STRING:
    return g_value_get_string (value) ? PyUnicode_DecodeFSDefault (g_value_get_string (value)) :
                                        Py_NewRef (Py_None);
  default:
    break;
  }
  if (g_value_fits_pointer (value) && !g_value_peek_pointer (value))
    Py_RETURN_NONE;

  g_autofree char *text = gst_value_serialize (value);
  return cuv_wrap_text (text);
}

PyObject *
cuv_wrap_value (const GValue *value)
{
  if (!GST_VALUE_HOLDS_ARRAY (value))
    return wrap_single (value);

  const guint size = gst_value_array_get_size (value);
  g_autoptr (PyObject) list = PyList_New (size);
  for (guint i = 0; list && i < size; i++) {
    PyObject *item = wrap_single (gst_value_array_get_value (value, i));

    if (!item || PyList_SetItem (list, i, item) < 0)
      return NULL;
  }
  return g_steal_pointer (&list);
}

PyObject *
cuv_wrap_structure (const GstStructure *structure)
{
  g_autoptr (PyObject) fields = PyDict_New ();

  for (int f = 0; fields && f < gst_structure_n_fields (structure); f++) {
    const char *name = gst_structure_nth_field_name (structure, f);
    g_autoptr (PyObject) value = cuv_wrap_value (gst_structure_get_value (structure, name));

    if (!value || PyDict_SetItemString (fields, name, value) < 0)
      return NULL;
  }
  return g_steal_pointer (&fields);
}
