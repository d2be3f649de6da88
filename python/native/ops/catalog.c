/* The descriptors as Python's data, from which cudavision.ops makes its functions. */
#include "python/native/module.h"

#include "elements/run/properties.h"
#include "elements/run/settings.h"

static const char *const kind_names[] = {
  [CUV_PROPERTY_BOOLEAN] = "boolean",
  [CUV_PROPERTY_INT] = "int",
  [CUV_PROPERTY_DOUBLE] = "double",
  [CUV_PROPERTY_ENUM] = "enum",
  [CUV_PROPERTY_FLAGS] = "flags",
  [CUV_PROPERTY_TIME] = "int",
  [CUV_PROPERTY_LIST] = "list",
  [CUV_PROPERTY_COLOR] = "text",
  [CUV_PROPERTY_TEXT] = "text",
  [CUV_PROPERTY_FILE] = "file",
};

static PyObject *
list_choices (const GParamSpec *spec)
{
  const GEnumClass *choices =
      G_IS_PARAM_SPEC_ENUM (spec) ? G_PARAM_SPEC_ENUM (spec)->enum_class : NULL;
  const GFlagsClass *flags =
      G_IS_PARAM_SPEC_FLAGS (spec) ? G_PARAM_SPEC_FLAGS (spec)->flags_class : NULL;
  const guint count = choices ? choices->n_values : flags ? flags->n_values : 0;
  g_autoptr (PyObject) nicks = PyList_New (0);

  for (guint i = 0; nicks && i < count; i++)
    if (!cuv_append (nicks,
            cuv_wrap_text (choices ? choices->values[i].value_nick : flags->values[i].value_nick)))
      return NULL;
  return g_steal_pointer (&nicks);
}

static PyObject *
describe_property (const CuvProperty *property)
{
  g_autoptr (GParamSpec) spec = g_param_spec_ref_sink (cuv_property_spec_new (property));

  return Py_BuildValue ("ssNsN", property->name, kind_names[property->kind],
      cuv_wrap_value (g_param_spec_get_default_value (spec)), property->blurb, list_choices (spec));
}

/* Pairing and sending reports mean nothing without a pipeline. */
static gboolean
needs_a_pipeline (const CuvProperty *property)
{
  return property->offset - offsetof (CuvSettings, sides) < sizeof (CuvSideSettings) ||
      property->offset - offsetof (CuvSettings, report) < sizeof (CuvReportSettings);
}

static PyObject *
describe_element (const CuvElement *element)
{
  g_autoptr (PyObject) properties = PyList_New (0), pads = PyList_New (0);
  gboolean good = properties && pads;

  for (const CuvProperty *property = cuv_element_properties (element); good && property->name;
       property++)
    good = needs_a_pipeline (property) || cuv_append (properties, describe_property (property));
  for (int side = 0; good && side < cuv_element_count_sides (element); side++)
    good = cuv_append (pads, cuv_wrap_text (cuv_element_pad_name (element, side)));
  if (!good)
    return NULL;
  return Py_BuildValue ("{ss ss ss sO sO}", "name", element->name, "description",
      element->description, "gives",
      element->flags & CUV_PASSES_FRAMES ? "report" :
          element->flags & CUV_RETIMES   ? "frames" :
                                           "frame",
      "properties", properties, "pads", pads);
}

static PyObject *
list_elements (PyObject *module, PyObject *unused)
{
  g_autoptr (PyObject) all = PyList_New (0);

  for (const CuvElement *const *element = cuv_elements; all && *element; element++)
    if ((*element)->process && !cuv_append (all, describe_element (*element)))
      return NULL;
  return g_steal_pointer (&all);
}

PyMethodDef cuv_catalog_functions[] = { { "list_elements", list_elements, METH_NOARGS }, { 0 } };
