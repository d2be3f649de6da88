/* Files that people are likely to offer and that are not read. An error says what such a file is
 * and how to convert it, which helps more than the place where a parser gave up. */
#pragma once

#include <glib.h>

/* For @bytes that a parser has refused: each replaces @error if it knows their format. */
void cuv_name_other_lut (GBytes *bytes, GError **error);
void cuv_name_other_calibration (GBytes *bytes, GError **error);
