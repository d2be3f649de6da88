/* A colour as people type it, and its code values in a frame's format. */
#pragma once

#include "elements/core/format.h"

typedef struct {
  gboolean given;
  guint8 channel[4]; /* red, green, blue and alpha, in full range */
} CuvRgba;

/* Reads #rrggbb or #rrggbbaa. Errors name @property. */
gboolean cuv_rgba_parse (CuvRgba *rgba, const char *text, const char *property, GError **error);

/* Refuses a given colour for a matrix whose numbers are not grey, RGB or RGBA. */
gboolean cuv_rgba_check (
    const CuvRgba *rgba, const CuvFormat *format, const char *property, GError **error);

/* The colour's value for @channel of @format, by its matrix and range. It is not rounded. */
double cuv_rgba_code (const CuvRgba *rgba, const CuvFormat *format, int channel);
