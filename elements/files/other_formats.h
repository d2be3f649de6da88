/* Files that people are likely to offer and that are not read. An error says what such a file is
 * and how to convert it, which helps more than the place where a parser gave up. */
#pragma once

#include <glib.h>

/* Call these after a parser has refused @bytes. If they recognise the format, they replace @error
 * with a message that names it. */
void cuv_name_other_lut (GBytes *bytes, GError **error);
void cuv_name_other_calibration (GBytes *bytes, GError **error);
