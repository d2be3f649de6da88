/* The `dither` property. */
#pragma once

#include "elements/core/property.h"

typedef enum { CUV_DITHER_NONE, CUV_DITHER_ORDERED } CuvDither;

extern const CuvEnum cuv_dither_enum;

/* For a Settings struct with a CuvDither called `dither`. */
#define CUV_DITHER_PROPERTY(initial) \
  CUV_ENUM ("dither", dither, initial, &cuv_dither_enum, "How to round where bits are lost")
