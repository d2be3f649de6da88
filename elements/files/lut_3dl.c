#include "elements/files/lut_3dl.h"

#include <math.h>

enum {
  MAX_MESH_BITS = 7, /* the mesh has 2^bits + 1 points a side */
  LEAST_OUTPUT_BITS = 8,
  MAX_OUTPUT_BITS = 16,

  /* Inputs are rounded, and the last is one short: 0, 64, ... 960, 1023. */
  INPUT_TOLERANCE = 2,
};

typedef struct {
  CuvLutText text;
  int side;        /* 0 until the Mesh line or the inputs give it */
  int output_bits; /* 0 without a Mesh line */
  gboolean has_inputs;
  GArray *points; /* of float, in the file's order */
  double largest;
  int last_row_line;
} Parser;

static gboolean
rises_from_zero (const GArray *row)
{
  for (guint i = 1; i < row->len; i++)
    if (g_array_index (row, double, i) <= g_array_index (row, double, i - 1))
      return FALSE;
  return row->len >= 2 && g_array_index (row, double, 0) == 0;
}

gboolean
cuv_is_3dl (CuvLutText text)
{
  if (!cuv_lut_text_next_line (&text))
    return FALSE;
  if (cuv_lut_text_take_word (&text, "3DMESH") || cuv_lut_text_take_word (&text, "Mesh"))
    return TRUE;
  return cuv_lut_text_read_numbers (&text, NULL) && text.row->len != 3 &&
      rises_from_zero (text.row) && cuv_lut_text_next_line (&text) &&
      cuv_lut_text_read_numbers (&text, NULL) && text.row->len == 3;
}

static gboolean
is_whole_within (double value, int least, int most)
{
  return value >= least && value <= most && value == floor (value);
}

static gboolean
read_mesh (Parser *parser, GError **error)
{
  if (!cuv_lut_text_read_numbers (&parser->text, error))
    return FALSE;

  const double *bits = (const double *) parser->text.row->data;
  if (parser->output_bits || parser->points->len || parser->text.row->len != 2 ||
      !is_whole_within (bits[0], 0, MAX_MESH_BITS) ||
      !is_whole_within (bits[1], LEAST_OUTPUT_BITS, MAX_OUTPUT_BITS))
    return cuv_bad_line (error, parser->text.line,
        "expected one line such as \"Mesh 4 12\" before the rows, with 0 to %d bits and then %d to "
        "%d",
        MAX_MESH_BITS, LEAST_OUTPUT_BITS, MAX_OUTPUT_BITS);
  if (!parser->has_inputs)
    parser->side = (1 << (int) bits[0]) + 1;
  parser->output_bits = (int) bits[1];
  return TRUE;
}

static gboolean
take_inputs (Parser *parser, GError **error)
{
  const double *inputs = (const double *) parser->text.row->data;
  const int count = (int) parser->text.row->len;

  if (count < 2 || count > CUV_LUT_MAX_LATTICE)
    return cuv_bad_line (error, parser->text.line, "expected a mesh of 2 to %d inputs, not %d",
        CUV_LUT_MAX_LATTICE, count);

  const double white = exp2 (MAX (round (log2 (fabs (inputs[count - 1]))), LEAST_OUTPUT_BITS)) - 1;
  for (int i = 0; i < count; i++)
    if (!(fabs (inputs[i] - white * i / (count - 1)) < INPUT_TOLERANCE))
      return cuv_bad_line (error, parser->text.line,
          "expected the inputs of a .3dl in even steps from 0 to white, as in 0 64 ... 1023; "
          "convert any other to a .cube");
  parser->side = count;
  parser->has_inputs = TRUE;
  return TRUE;
}

static int
count_points (const Parser *parser)
{
  return parser->side * parser->side * parser->side;
}

static gboolean
read_row (Parser *parser, GError **error)
{
  if (!cuv_lut_text_read_numbers (&parser->text, error))
    return FALSE;

  const double *row = (const double *) parser->text.row->data;
  const int count = (int) parser->text.row->len, line = parser->text.line;

  /* The inputs of a mesh of three look like any other row. */
  if (!parser->has_inputs && !parser->points->len &&
      (count != 3 || (parser->side <= 3 && rises_from_zero (parser->text.row))))
    return take_inputs (parser, error);
  if (count != 3)
    return cuv_bad_line (error, line, "expected 3 numbers, not %d", count);
  if (parser->side == 0)
    return cuv_bad_line (error, line, "expected a Mesh line or the mesh's inputs before the rows");
  if ((int) parser->points->len == 3 * count_points (parser))
    return cuv_bad_line (
        error, line, "expected no more than %d rows of numbers", count_points (parser));
  for (int c = 0; c < 3; c++) {
    const float value = (float) row[c];

    if (row[c] != floor (row[c]))
      return cuv_bad_line (error, line, "expected whole numbers in a .3dl, not %g", row[c]);
    parser->largest = MAX (parser->largest, row[c]);
    g_array_append_val (parser->points, value);
  }
  parser->last_row_line = line;
  return TRUE;
}

/* Lustre ends its files with "LUT8" and "gamma 1.0". */
static gboolean
read_line (Parser *parser, GError **error)
{
  CuvLutText *text = &parser->text;

  if (cuv_lut_text_take_word (text, "3DMESH") || cuv_lut_text_take_word (text, "LUT8"))
    return TRUE;
  if (cuv_lut_text_take_word (text, "Mesh"))
    return read_mesh (parser, error);
  if (!cuv_lut_text_take_word (text, "gamma"))
    return read_row (parser, error);
  return cuv_lut_text_read_numbers (text, error) &&
      ((text->row->len == 1 && g_array_index (text->row, double, 0) == 1) ||
          cuv_bad_line (error, text->line, "expected gamma 1.0, since no other is applied"));
}

/* Most files do not state their depth. It is plain if the largest number is in the upper half of a
 * usual one. Returns 0 with an error otherwise. */
static int
find_white (const Parser *parser, GError **error)
{
  static const int usual_bits[] = { 10, 12, 16 };

  if (parser->output_bits) {
    /* A little above white is a grade's overshoot. */
    if (parser->largest < 2 << parser->output_bits)
      return (1 << parser->output_bits) - 1;
    return cuv_bad_line (error, 0, "its numbers reach %g, but its Mesh line says %d bits",
        parser->largest, parser->output_bits);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (usual_bits); i++)
    if (parser->largest >= 1 << (usual_bits[i] - 1) && parser->largest <= 1 << usual_bits[i])
      return (1 << usual_bits[i]) - 1;
  return cuv_bad_line (error, 0,
      "its numbers reach %g, which leaves their depth open; start it with \"Mesh 4 12\" for 12 "
      "bits",
      parser->largest);
}

gboolean
cuv_3dl_read (CuvLutText text, CuvLutFile *file, GError **error)
{
  g_autoptr (GArray) points = g_array_new (FALSE, FALSE, sizeof (float));
  Parser parser = { text, .points = points };

  while (cuv_lut_text_next_line (&parser.text))
    if (!read_line (&parser, error))
      return FALSE;
  if (points->len == 0)
    return cuv_bad_line (error, 0, "expected rows of numbers, but it has none");
  if ((int) points->len != 3 * count_points (&parser))
    return cuv_bad_line (error, parser.last_row_line, "it ends after %u of its %d rows of numbers",
        points->len / 3, count_points (&parser));

  const int white = find_white (&parser, error), side = parser.side;
  if (!white)
    return FALSE;

  /* Swapping red's index with blue's makes red change fastest, as in a cube. */
  float (*rows)[3] = (float (*)[3]) points->data;
  for (int i = 0; i < count_points (&parser); i++) {
    const int swapped = (i % side * side + i / side % side) * side + i / (side * side);

    for (int c = 0; c < 3 && i <= swapped; c++) {
      const float value = rows[i][c] / (float) white;

      rows[i][c] = rows[swapped][c] / (float) white;
      rows[swapped][c] = value;
    }
  }
  file->is_cube = TRUE;
  file->points = g_array_steal (points, NULL);
  file->cube.curves = (CuvCubeStage){ .high = { 1, 1, 1 }, .points = file->points };
  file->cube.lattice = (CuvCubeStage){ side, .high = { 1, 1, 1 }, .points = file->points };
  return TRUE;
}
