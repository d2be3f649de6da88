#include "elements/files/libsvm_text.h"

#include "elements/core/file.h"

#include <math.h>

/* Moves *@at past a finite number, and past the spaces after it. */
static gboolean
take_number (const char **at, double *number)
{
  char *end;

  *number = g_ascii_strtod (*at, &end);
  if (end == *at || !isfinite (*number))
    return FALSE;
  *at = end + strspn (end, " ");
  return TRUE;
}

static gboolean
read_setting (const char *row, const char *start, double *number)
{
  const char *at = g_str_has_prefix (row, start) ? row + strlen (start) : NULL;

  return at && take_number (&at, number) && !*at;
}

/* A weight, and then INDEX:VALUE for each input that is not 0, counted from 1. */
static gboolean
read_vector (const char *at, CuvVmafModel *model)
{
  CuvSupportVector vector = { 0 };

  if (!take_number (&at, &vector.weight))
    return FALSE;
  for (double index; *at;)
    if (!take_number (&at, &index) || index < 1 || index > model->n_inputs || *at++ != ':' ||
        !take_number (&at, &vector.place[(int) index - 1]))
      return FALSE;
  g_array_append_val (model->vectors, vector);
  return TRUE;
}

gboolean
cuv_libsvm_read (const char *text, int line, CuvVmafModel *model, GError **error)
{
  g_auto (GStrv) rows = g_strsplit_set (text, "\r\n", -1);
  gboolean is_regression = FALSE, is_gaussian = FALSE, has_gamma = FALSE, has_rho = FALSE;
  char **row = rows;
  double total = 0;

  for (; *row && !g_str_equal (g_strstrip (*row), "SV"); row++) {
    is_regression |= g_pattern_match_simple ("svm_type *_svr", *row);
    is_gaussian |= g_str_equal (*row, "kernel_type rbf");
    has_gamma |= read_setting (*row, "gamma ", &model->gamma) && model->gamma > 0;
    has_rho |= read_setting (*row, "rho ", &model->rho);
    read_setting (*row, "total_sv ", &total);
  }
  if (!*row || !is_regression || !is_gaussian || !has_gamma || !has_rho)
    return cuv_bad_line (
        error, line, "expected a regression of LIBSVM with kernel_type rbf, gamma, rho and SV");

  for (row++; *row; row++)
    if (*g_strstrip (*row) && !read_vector (*row, model))
      return cuv_bad_line (error, line,
          "expected a weight and at most %d values in support vector %u", model->n_inputs,
          model->vectors->len + 1);
  return model->vectors->len == total ||
      cuv_bad_line (error, line, "expected the %g support vectors that total_sv states, not %u",
          total, model->vectors->len);
}
