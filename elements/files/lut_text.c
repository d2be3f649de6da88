#include "elements/files/lut_text.h"

#include "elements/core/file.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define SEPARATORS " \t,;\""
#define LINE_ENDS "\r\n#"

gboolean
cuv_lut_text_next_line (CuvLutText *text)
{
  do {
    if (text->line++ > 0) {
      text->at += strcspn (text->at, "\r\n");
      text->at += text->at[0] == '\r' && text->at[1] == '\n' ? 2 : text->at[0] != '\0';
    }
    text->at += strspn (text->at, SEPARATORS);
  } while (*text->at && strchr (LINE_ENDS, *text->at));
  return *text->at != '\0';
}

gboolean
cuv_lut_text_take_word (CuvLutText *text, const char *word)
{
  const gsize length = strlen (word);

  if (g_ascii_strncasecmp (text->at, word, length) != 0 ||
      !strchr (SEPARATORS LINE_ENDS, text->at[length]))
    return FALSE;
  text->at += length;
  return TRUE;
}

gboolean
cuv_lut_text_refuse_word (const CuvLutText *text, const char *expected, GError **error)
{
  g_autofree char *word = cuv_excerpt (text->at, strcspn (text->at, SEPARATORS LINE_ENDS));

  return cuv_bad_line (error, text->line, "expected %s, not \"%s\"", expected, word);
}

gboolean
cuv_lut_text_read_numbers (CuvLutText *text, GError **error)
{
  gboolean commas = FALSE, other_separators = FALSE;

  g_array_set_size (text->row, 0);
  text->at += strspn (text->at, SEPARATORS);
  while (!strchr (LINE_ENDS, *text->at)) {
    char *end;
    const double number = g_ascii_strtod (text->at, &end);
    const gsize gap = strspn (end, SEPARATORS);

    if (end != text->at + strcspn (text->at, SEPARATORS LINE_ENDS) || !(fabs (number) <= FLT_MAX))
      return cuv_lut_text_refuse_word (text, "a finite number", error);
    if (text->row->len == CUV_LUT_MAX_ROWS)
      return cuv_bad_line (error, text->line, "expected at most %d numbers", CUV_LUT_MAX_ROWS);
    g_array_append_val (text->row, number);
    text->at = end + gap;
    if (!strchr (LINE_ENDS, *text->at))
      *(memchr (end, ',', gap) ? &commas : &other_separators) = TRUE;
  }
  return !(commas && other_separators) ||
      cuv_bad_line (error, text->line,
          "commas part only some of the numbers; expected decimal points, as in 0.5");
}
