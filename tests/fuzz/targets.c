#include "tests/fuzz/targets.h"

#include "elements/files/calibration.h"
#include "elements/files/lut_file.h"
#include "elements/files/npy.h"
#include "elements/files/vmaf_file.h"
#include "elements/measure/vmaf_model.h"

#include <string.h>

enum { LONGEST_MESSAGE = 400 };

/* An error comes with every refusal and with nothing else, and is one short line of text. */
static gboolean
check_outcome (gboolean accepted, const GError *error)
{
  g_assert_true (accepted == (error == NULL));
  if (error) {
    g_assert_cmpuint (strlen (error->message), <=, LONGEST_MESSAGE);
    for (const char *at = error->message; *at; at++)
      g_assert_true (g_ascii_isprint (*at));
  }
  return accepted;
}

static gpointer
parse (const CuvFileType *type, GBytes *input)
{
  g_autoptr (GError) error = NULL;
  gpointer content = type->parse (input, &error);

  check_outcome (content != NULL, error);
  return content;
}

/* Also spells @list out, which must give it again. */
static void
check_list (const CuvList *list)
{
  g_autoptr (GString) text = g_string_new (NULL);
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  CuvList again;

  g_assert_cmpint (list->count, ==, list->rows * list->columns);
  for (int i = 0; i < list->count; i++) {
    g_string_append (text, g_ascii_dtostr (number, sizeof number, list->values[i]));
    g_string_append_c (text, (i + 1) % list->columns ? ',' : ';');
  }
  g_assert_true (cuv_list_parse (&again, text->str, "again", NULL));
  g_assert_cmpint (again.rows, ==, list->rows);
  g_assert_cmpmem (
      again.values, again.count * sizeof (double), list->values, list->count * sizeof (double));
  cuv_list_clear (&again);
}

gboolean
fuzz_list (GBytes *input)
{
  g_autoptr (GError) error = NULL;
  CuvList list;
  const gboolean accepted = cuv_list_parse (&list, g_bytes_get_data (input, NULL), "list", &error);

  if (!check_outcome (accepted, error))
    return FALSE;
  check_list (&list);
  cuv_list_clear (&list);
  return TRUE;
}

static void
check_stage (const CuvCubeStage *stage, int points, float lowest, float highest)
{
  g_assert_true (stage->size == 0 || stage->size >= 2);
  for (int c = 0; c < 3; c++)
    g_assert_true (stage->low[c] < stage->high[c] && isnormal (stage->high[c] - stage->low[c]));
  for (int i = 0; i < 3 * points; i++)
    g_assert_true (stage->points[i] >= lowest && stage->points[i] <= highest);
}

gboolean
fuzz_lut (GBytes *input)
{
  CuvLutFile *file = parse (&cuv_lut_file_type, input);

  if (!file)
    return FALSE;
  if (file->is_cube) {
    const CuvCube *cube = &file->cube;
    const int side = cube->lattice.size;

    g_assert_true (cube->curves.size || side);
    check_stage (&cube->curves, cube->curves.size, -G_MAXFLOAT, G_MAXFLOAT);
    check_stage (&cube->lattice, side * side * side, cube->lowest, cube->highest);
  } else {
    g_assert_true (file->table.rows == 1 || file->table.columns <= CUV_MAX_CHANNELS);
    g_assert_cmpint (file->table.count, >, 0);
    check_list (&file->table);
  }
  cuv_lut_file_type.free (file);
  return TRUE;
}

gboolean
fuzz_npy (GBytes *input)
{
  CuvPlane *map = parse (&cuv_npy_map_file, input);

  if (!map)
    return FALSE;
  g_assert_true (map->width > 0 && map->height > 0 && cuv_plane_is_plain (map, FALSE));
  g_assert_cmpuint (map->stride * map->height, <, g_bytes_get_size (input));
  cuv_npy_map_file.free (map);
  return TRUE;
}

gboolean
fuzz_calibration (GBytes *input)
{
  CuvCalibration *calibration = parse (&cuv_calibration_file, input);

  if (!calibration)
    return FALSE;

  const CuvLens *lens = &calibration->lens;
  g_assert_true (lens->fx > 0 && lens->fy > 0 && isfinite (lens->fx) && isfinite (lens->fy));
  g_assert_true (isfinite (lens->skew) && isfinite (lens->cx) && isfinite (lens->cy));
  g_assert_true (lens->width > 0 ? lens->height > 0 : lens->width == 0 && lens->height == 0);
  for (int i = 0; i < CUV_LENS_COEFFICIENTS; i++)
    g_assert_true (isfinite (lens->k[i]));
  for (int i = 0; i < 9; i++)
    g_assert_true (isfinite (calibration->rectified.to_lens[i / 3][i % 3]));
  cuv_calibration_file.free (calibration);
  return TRUE;
}

gboolean
fuzz_vmaf (GBytes *input)
{
  CuvVmafModel *model = parse (&cuv_vmaf_model_file, input);

  if (!model)
    return FALSE;
  g_assert_true (model->n_inputs > 0 && model->n_inputs <= CUV_N_FEATURES);
  g_assert_true (model->motion.step == 1 || model->motion.step == 2);
  cuv_vmaf_predict (model, (double[CUV_N_FEATURES]){ 0 });
  cuv_vmaf_model_file.free (model);
  return TRUE;
}
