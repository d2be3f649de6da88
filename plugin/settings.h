/* From a descriptor's properties to GObject's, and from their values to its settings struct. */
#pragma once

#include "elements/core/element.h"

guint cuv_properties_count (const CuvProperty *properties);

GParamSpec *cuv_property_spec_new (const CuvProperty *property);

/* Parses and checks @values, one for each of the element's properties, as a whole. */
gpointer cuv_settings_new (const CuvElement *element, const GValue *values, GError **error);
void cuv_settings_free (const CuvElement *element, gpointer settings);
