/* The `border`, `border-value` and `border-color` properties. */
#pragma once

#include "elements/core/format.h"
#include "elements/core/property.h"
#include "kernels/core/border.h"

typedef struct {
  CuvBorderMode mode;
  CuvList value;
  CuvRgba color;
} CuvBorderSettings;

extern const CuvEnum cuv_border_enum;

/* For a Settings struct with a CuvBorderSettings called `border`. */
#define CUV_BORDER_COLOR_PROPERTY \
  CUV_COLOR ("border-color", border.color, "#rrggbb or #rrggbbaa, instead of border-value")
#define CUV_BORDER_PROPERTIES(initial) \
  CUV_ENUM ("border", border.mode, initial, &cuv_border_enum, "What lies outside the frame"), \
      CUV_LIST ("border-value", border.value, \
          "The constant border, one value or one for each channel (empty: transparent black)"), \
      CUV_BORDER_COLOR_PROPERTY

gboolean cuv_border_check (
    const CuvBorderSettings *settings, const CuvFormat *format, GError **error);

/* Values are rounded and saturated to the format's type. */
CuvBorder cuv_border_resolve (
    const CuvBorderSettings *settings, const CuvFormat *format, CuvSampleType type);
