/* The `method` property. */
#pragma once

#include "elements/core/property.h"
#include "kernels/geometry/interpolate.h"

extern const CuvEnum cuv_method_enum;        /* bilinear, nearest and bicubic */
extern const CuvEnum cuv_resize_method_enum; /* also area and lanczos */

/* For a Settings struct with a CuvMethod called `method`. */
#define CUV_METHOD_PROPERTY(choices) \
  CUV_ENUM ("method", method, CUV_METHOD_BILINEAR, choices, "How to interpolate")
