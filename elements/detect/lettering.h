/* Text as letters for cuv_draw(). Pango shapes each text once and renders each glyph once. */
#pragma once

#include "elements/core/warnings.h"
#include "kernels/video/draw.h"

/* A line of text. Its letters are placed from the left end of its baseline. */
typedef struct {
  int width, ascent, descent; /* in pixels. The last two are at least those of the font. */
  int n_letters;
  CuvLetter letters[];
} CuvText;

/* A character of a number. Numbers change with every frame, so they are put together from these. */
typedef struct {
  CuvLetter letter;
  int width;
  int shows; /* 1, or 0 if there is no letter, as for a space */
} CuvFigure;

typedef struct CuvLettering CuvLettering;

/* Refuses a Pango font description, which may be NULL, that cannot be drawn with. Errors name the
 * property "font". */
gboolean cuv_lettering_check_font (const char *font, GError **error);

/* @font has passed that check. If it states no size, the size is @pixels. Texts that are wider than
 * @widest pixels are shortened. Warnings go to @warnings, which must outlive the lettering. */
CuvLettering *cuv_lettering_new (const char *font, int pixels, int widest, CuvWarnings *warnings);

void cuv_lettering_free (CuvLettering *lettering, CuvExecutor *executor);

/* The font's size in pixels. */
int cuv_lettering_size (const CuvLettering *lettering);

/* A label may be any bytes, and is never markup. The text lasts until cuv_lettering_forget(). With
 * no font installed, texts and figures have a width of 0. */
const CuvText *cuv_lettering_label (CuvLettering *lettering, GQuark label);

/* A table by ASCII codes, which lasts as long. It has the space, "#", and all that "%g" prints. */
const CuvFigure *cuv_lettering_figures (CuvLettering *lettering);

/* The glyphs of all texts so far, where @executor computes. Only new ones are uploaded. */
const uint8_t *cuv_lettering_atlas (CuvLettering *lettering, CuvExecutor *executor);

/* Once a lettering is full, draw what has been set with it, and then make it forget all. */
gboolean cuv_lettering_is_full (const CuvLettering *lettering);
void cuv_lettering_forget (CuvLettering *lettering);
