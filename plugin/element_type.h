/* Makes a GType of a descriptor. */
#pragma once

#include "elements/core/element.h"

/* Registers a new type for @element as @name. */
gboolean cuv_element_register (GstPlugin *plugin, const CuvElement *element, const char *name);
