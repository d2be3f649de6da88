/* The lines, words and numbers of the text that tables, cubes and .3dl files are written in. */
#pragma once

#include <glib.h>

enum {
  CUV_LUT_MAX_ROWS = 65536, /* of a table, or of a cube's curves */
  CUV_LUT_MAX_LATTICE = 256,
};

/* A place in a string. A copy can read ahead without moving the original. */
typedef struct {
  const char *at;
  int line;    /* the line's number, or 0 before the first line */
  GArray *row; /* of double: the numbers that were read last */
} CuvLutText;

/* Goes to the first word of the next line that is not blank or a comment. FALSE at the end. */
gboolean cuv_lut_text_next_line (CuvLutText *text);

/* Steps over @word, in any letter case, if it comes next. */
gboolean cuv_lut_text_take_word (CuvLutText *text, const char *word);

/* Reads the numbers on the rest of the line into the `row` of @text. */
gboolean cuv_lut_text_read_numbers (CuvLutText *text, GError **error);

/* Sets @error to say that the next word is not what was @expected. Returns FALSE. */
gboolean cuv_lut_text_refuse_word (const CuvLutText *text, const char *expected, GError **error);
