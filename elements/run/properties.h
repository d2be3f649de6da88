/* All properties of an element: its own, and those that follow from its pads, selection and report.
 */
#pragma once

#include "elements/core/element.h"

/* The offsets are into a CuvSettings. The table ends with an entry that has no name, and lives as
 * long as the process. */
const CuvProperty *cuv_element_properties (const CuvElement *element);

guint cuv_properties_count (const CuvProperty *properties);

GParamSpec *cuv_property_spec_new (const CuvProperty *property);

/* An array with the default GValue of each of @properties. */
GArray *cuv_values_new (const CuvProperty *properties);
