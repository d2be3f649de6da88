#include "elements/files/lut_file.h"

#include "elements/files/lut_3dl.h"
#include "elements/files/other_formats.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
  MAX_FILE_SIZE = 512 << 20, /* the largest lattice, with 32 bytes to a row */

  /* Panasonic's .vlt is a cube of whole numbers. */
  VLT_SIZE = 17,
  VLT_WHITE = 4095,

  /* Whole numbers that reach this are more likely to be code values than light above white. */
  LEAST_CODE_WHITE = 63,
};

typedef enum {
  SIZE_1D,
  SIZE_3D,
  RANGE_1D,
  RANGE_3D,
  DOMAIN_MIN,
  DOMAIN_MAX,
  VIDEO_IN,
  VIDEO_OUT,
  TITLE,
  N_KEYWORDS
} Keyword;

static const struct {
  const char *name;
  int numbers;
} keywords[N_KEYWORDS] = { { "LUT_1D_SIZE", 1 }, { "LUT_3D_SIZE", 1 }, { "LUT_1D_INPUT_RANGE", 2 },
  { "LUT_3D_INPUT_RANGE", 2 }, { "DOMAIN_MIN", 3 }, { "DOMAIN_MAX", 3 },
  { "LUT_IN_VIDEO_RANGE", 0 }, { "LUT_OUT_VIDEO_RANGE", 0 }, { "TITLE", 0 } };

typedef struct {
  CuvLutText text;
  gboolean is_cube;
  struct {
    int line; /* 0 if it is missing */
    double numbers[3];
  } header[N_KEYWORDS];
  GArray *values; /* of double for a table, and of float for a cube */
  int rows, columns, first_row_line, last_row_line;
} Parser;

static gboolean
read_keyword (Parser *parser, GError **error)
{
  Keyword key = parser->rows > 0 ? N_KEYWORDS : 0;

  while (key < N_KEYWORDS && !cuv_lut_text_take_word (&parser->text, keywords[key].name))
    key++;
  if (key == N_KEYWORDS)
    return cuv_lut_text_refuse_word (&parser->text,
        parser->rows ? "a finite number" : "a number, a size, a range, a domain or a title", error);

  const char *name = keywords[key].name;
  parser->is_cube = TRUE;
  if (key == TITLE)
    return TRUE;
  if (parser->header[key].line)
    return cuv_bad_line (error, parser->text.line, "%s was already given on line %d", name,
        parser->header[key].line);
  if (!cuv_lut_text_read_numbers (&parser->text, error))
    return FALSE;
  if ((int) parser->text.row->len != keywords[key].numbers)
    return cuv_bad_line (error, parser->text.line, "expected %s to have %d number%s, not %u", name,
        keywords[key].numbers, key <= SIZE_3D ? "" : "s", parser->text.row->len);

  parser->header[key].line = parser->text.line;
  for (guint i = 0; i < parser->text.row->len; i++)
    parser->header[key].numbers[i] = g_array_index (parser->text.row, double, i);

  const double size = parser->header[key].numbers[0];
  const int most = key == SIZE_1D ? CUV_LUT_MAX_ROWS : CUV_LUT_MAX_LATTICE;
  return key > SIZE_3D || (size >= 2 && size <= most && size == floor (size)) ||
      cuv_bad_line (
          error, parser->text.line, "expected a %s from 2 to %d, not %g", name, most, size);
}

static int
size_of (const Parser *parser, Keyword key)
{
  return (int) parser->header[key].numbers[0];
}

/* The rows that the header promises. */
static int
count_points (const Parser *parser)
{
  const int side = size_of (parser, SIZE_3D);

  return size_of (parser, SIZE_1D) + side * side * side;
}

static gboolean
add_row (Parser *parser, GError **error)
{
  const int count = (int) parser->text.row->len,
            most = parser->is_cube ? count_points (parser) : CUV_LUT_MAX_ROWS;
  const double *row = (const double *) parser->text.row->data;

  if (most == 0)
    return cuv_bad_line (
        error, parser->text.line, "expected LUT_1D_SIZE or LUT_3D_SIZE before the numbers");
  if (parser->rows == most)
    return cuv_bad_line (
        error, parser->text.line, "expected no more than %d rows of numbers", most);
  if (parser->is_cube && count != 3)
    return cuv_bad_line (error, parser->text.line, "expected 3 numbers, not %d", count);
  if (parser->rows == 0) {
    parser->first_row_line = parser->text.line;
    parser->columns = count;
    parser->values = g_array_new (FALSE, FALSE, parser->is_cube ? sizeof (float) : sizeof (double));
  }
  if (count != parser->columns)
    return cuv_bad_line (error, parser->text.line, "expected %d number%s, as on line %d, not %d",
        parser->columns, parser->columns > 1 ? "s" : "", parser->first_row_line, count);
  if (parser->rows > 0 && count > CUV_MAX_CHANNELS)
    return cuv_bad_line (
        error, parser->text.line, "expected at most %d columns, not %d", CUV_MAX_CHANNELS, count);

  if (parser->is_cube)
    g_array_append_vals (
        parser->values, (float[]){ (float) row[0], (float) row[1], (float) row[2] }, 3);
  else
    g_array_append_vals (parser->values, row, count);
  parser->rows++;
  parser->last_row_line = parser->text.line;
  return TRUE;
}

static gboolean
read_lines (Parser *parser, GError **error)
{
  while (cuv_lut_text_next_line (&parser->text))
    if (g_ascii_isalpha (*parser->text.at) ?
            !read_keyword (parser, error) :
            !cuv_lut_text_read_numbers (&parser->text, error) || !add_row (parser, error))
      return FALSE;
  if (parser->rows == 0)
    return cuv_bad_line (error, 0, "expected rows of numbers, but it has none");
  return !parser->is_cube || parser->rows == count_points (parser) ||
      cuv_bad_line (error, parser->last_row_line, "it ends after %d of its %d rows of numbers",
          parser->rows, count_points (parser));
}

/* Resolve's video range is that of 10 bits. */
static float
from_video_range (float value)
{
  return (float) CLAMP ((value * 1023.0 - 64) / (940 - 64), -FLT_MAX, FLT_MAX);
}

/* Adobe's domain and Resolve's range say the same, but the domain is of the @first stage alone. */
static gboolean
bound_stage (
    const Parser *parser, Keyword range, gboolean first, CuvCubeStage *stage, GError **error)
{
  int line = parser->header[range].line;

  for (int c = 0; c < 3; c++) {
    float *ends[] = { &stage->low[c], &stage->high[c] };

    for (int end = 0; end < 2; end++) {
      const int domain_line = first ? parser->header[DOMAIN_MIN + end].line : 0;
      const float domain = (float) parser->header[DOMAIN_MIN + end].numbers[c];

      *ends[end] = parser->header[range].line ? (float) parser->header[range].numbers[end] :
          domain_line                         ? domain :
                                                (float) end;
      line = MAX (line, domain_line);
      if (domain_line && domain != *ends[end])
        return cuv_bad_line (error, line, "%s and %s disagree", keywords[DOMAIN_MIN + end].name,
            keywords[range].name);
    }
    if (first && parser->header[VIDEO_IN].line) {
      stage->low[c] = from_video_range (stage->low[c]);
      stage->high[c] = from_video_range (stage->high[c]);
    }
    if (!(stage->low[c] < stage->high[c]) || !isnormal (stage->high[c] - stage->low[c]))
      return cuv_bad_line (
          error, line, "expected a range of inputs, not %g to %g", stage->low[c], stage->high[c]);
  }
  return TRUE;
}

/* The largest of a cube's numbers if all are whole, and otherwise 0. */
static float
largest_whole_number (const float *points, int count)
{
  float largest = 0;

  for (int i = 0; i < count; i++) {
    if (points[i] != floorf (points[i]))
      return 0;
    largest = MAX (largest, points[i]);
  }
  return largest;
}

/* A .vlt says what it is in a comment. Without that, it is known by its size and its 12 bits. */
static void
scale_code_values (const Parser *parser, const char *text, CuvLutFile *file)
{
  const int count = 3 * parser->rows;
  const float largest = largest_whole_number (file->points, count);
  g_autofree char *start = g_ascii_strdown (text, (gssize) strnlen (text, 256));
  const gboolean is_vlt = strstr (start, "panasonic") && strstr (start, "vlt") ?
      largest > 1 :
      size_of (parser, SIZE_3D) == VLT_SIZE && !size_of (parser, SIZE_1D) &&
          largest > VLT_WHITE / 2.0;

  if (is_vlt && largest <= VLT_WHITE)
    for (int i = 0; i < count; i++)
      file->points[i] /= VLT_WHITE;
  else if (largest >= LEAST_CODE_WHITE)
    file->warning = g_strdup_printf ("its numbers are whole and reach %g, but white is 1 in a "
                                     "cube; divide them if they are code values",
        largest);
}

static void
warn_of_unused_range (const Parser *parser, CuvLutFile *file)
{
  for (int stage = 0; stage < 2 && !file->warning; stage++) {
    const Keyword size = SIZE_1D + stage, range = RANGE_1D + stage;
    const double *ends = parser->header[range].numbers;

    if (parser->header[range].line && !size_of (parser, size) && (ends[0] != 0 || ends[1] != 1))
      file->warning = g_strdup_printf ("line %d: %s is not applied, as there is no %s",
          parser->header[range].line, keywords[range].name, keywords[size].name);
  }
}

static gboolean
finish_cube (Parser *parser, const char *text, CuvLutFile *file, GError **error)
{
  CuvCube *cube = &file->cube;

  file->is_cube = TRUE;
  file->points = g_array_steal (parser->values, NULL);
  cube->curves = (CuvCubeStage){ size_of (parser, SIZE_1D), .points = file->points };
  cube->lattice =
      (CuvCubeStage){ size_of (parser, SIZE_3D), .points = file->points + 3 * cube->curves.size };
  scale_code_values (parser, text, file);
  warn_of_unused_range (parser, file);

  const int last_stage_at = cube->lattice.size ? 3 * cube->curves.size : 0;
  for (int i = last_stage_at; parser->header[VIDEO_OUT].line && i < 3 * parser->rows; i++)
    file->points[i] = from_video_range (file->points[i]);
  return bound_stage (parser, RANGE_1D, cube->curves.size > 0, &cube->curves, error) &&
      bound_stage (parser, RANGE_3D, cube->curves.size == 0, &cube->lattice, error);
}

static void
lut_file_free (gpointer data)
{
  CuvLutFile *file = data;

  cuv_list_clear (&file->table);
  g_free (file->points);
  g_free (file->warning);
  g_free (file);
}

static gboolean
read_table_or_cube (CuvLutText text, CuvLutFile *file, GError **error)
{
  Parser parser = { text };
  const gboolean read = read_lines (&parser, error) &&
      (!parser.is_cube || finish_cube (&parser, text.at, file, error));

  if (read && !parser.is_cube)
    file->table = (CuvList){ parser.rows, parser.columns, parser.rows * parser.columns,
      g_array_steal (parser.values, NULL), cuv_serial_new () };
  g_clear_pointer (&parser.values, g_array_unref);
  return read;
}

static void
find_extremes (CuvCube *cube)
{
  const int side = cube->lattice.size;

  cube->lowest = FLT_MAX;
  cube->highest = -FLT_MAX;
  for (int i = 0; i < 3 * side * side * side; i++) {
    cube->lowest = MIN (cube->lowest, cube->lattice.points[i]);
    cube->highest = MAX (cube->highest, cube->lattice.points[i]);
  }
}

static gboolean
read_file (GBytes *bytes, CuvLutFile *file, GError **error)
{
  gsize size;
  const char *data = g_bytes_get_data (bytes, &size);

  if (size > 0 && strlen (data) != size)
    return cuv_bad_line (error, 0, "it is binary or UTF-16; expected text in ASCII or UTF-8");

  g_autoptr (GArray) row = g_array_new (FALSE, FALSE, sizeof (double));
  const CuvLutText text = { cuv_text_start (bytes), .row = row };
  return (cuv_is_3dl (text) ? cuv_3dl_read : read_table_or_cube) (text, file, error);
}

static gpointer
lut_file_parse (GBytes *bytes, GError **error)
{
  CuvLutFile *file = g_new0 (CuvLutFile, 1);

  if (!read_file (bytes, file, error)) {
    lut_file_free (file);
    cuv_name_other_lut (bytes, error);
    return NULL;
  }
  find_extremes (&file->cube);
  return file;
}

const CuvFileType cuv_lut_file_type = { MAX_FILE_SIZE, lut_file_parse, lut_file_free };
