/* The colours of cudadraw, as code values of one format. */
#pragma once

#include "elements/core/rgba.h"
#include "kernels/video/draw.h"

typedef struct {
  CuvPaint paint;
  CuvPaint ink; /* black or white, whichever is easier to read on the paint */
} CuvSwatch;

enum { CUV_PALETTE_SIZE = 18 };

typedef struct {
  CuvSwatch swatches[CUV_PALETTE_SIZE];
} CuvPalette;

/* If @color is given, every swatch has it. Colours are sRGB, and are brought into the gamut and the
 * transfer of @format as an overlay's are. */
CuvPalette cuv_palette_for (const CuvRgba *color, const CuvFormat *format);

/* The swatch of @label, which depends on nothing but its text. */
const CuvSwatch *cuv_palette_pick (const CuvPalette *palette, GQuark label);
