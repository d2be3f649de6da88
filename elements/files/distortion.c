#include "elements/files/distortion.h"

#include "elements/core/file.h"

#include <string.h>

#define RATIONAL_MODELS "plumb_bob rational_polynomial radtan radial-tangential brown_conrady"
#define FISHEYE_MODELS \
  "equidistant equi fisheye opencv_fisheye kannala_brandt kannala_brandt4 kannala_brandt8"
#define OMNIDIRECTIONAL_MODELS "omni omnidirectional mei ucm eucm ds double_sphere scaramuzza"

enum { FEWEST_COEFFICIENTS = 4 };

/* From the plainest names to those most likely to mean something else. The first row that a file
 * has a key of is used. */
static const char *const coefficient_keys[] = {
  "distortion_coefficients dist_coeffs",
  "dist_coeff dist_coef dist_coefs dist_coefficients distortion_coeff distortion_coeffs",
  "distortion_coefficient distortion_parameters distortion_matrix",
  "distortion dist d",
};

/* Beside distortion_model. They may hold anything, such as the name of a product. */
static const char *const kind_keys[] = { "camera_model", "model_type", "model", "camera.type",
  "distortion_type" };

static gboolean
says (const CuvYamlEntry *entry, const char *words)
{
  return entry->value && cuv_yaml_is_one_of (cuv_yaml_text (entry->value), words);
}

/* Finds an entry that calls the camera one of @models. */
static gboolean
is_of_kind (const CuvCameraKeys *camera, const char *models, CuvYamlEntry *entry)
{
  for (gsize i = 0; i < G_N_ELEMENTS (kind_keys); i++)
    if (cuv_camera_find (camera, kind_keys[i], entry, NULL) && says (entry, models))
      return TRUE;
  return FALSE;
}

gboolean
cuv_distortion_check_kind (const CuvCameraKeys *camera, GError **error)
{
  CuvYamlEntry entry;

  /* OpenCV's omnidir module writes an ordinary matrix, and xi beside it. */
  if (!is_of_kind (camera, OMNIDIRECTIONAL_MODELS, &entry))
    cuv_camera_find (camera, "xi", &entry, NULL);
  return !entry.value ||
      cuv_bad_line (
          error, entry.line, "omnidirectional models are not supported; save a map instead");
}

/* ROS names the model, and OpenCV's calibration tutorial writes a flag. Sets @stated if either. */
static gboolean
read_model (const CuvCameraKeys *camera, CuvLens *lens, gboolean *stated, GError **error)
{
  CuvYamlEntry name, flag;

  if (!cuv_camera_find (camera, "distortion_model", &name, error) ||
      !cuv_camera_find (camera, "fisheye_model", &flag, error))
    return FALSE;

  /* These say nothing of any coefficients. */
  if (name.value && name.value->type == YAML_SCALAR_NODE &&
      (says (&name, "none") || !*cuv_yaml_text (name.value)))
    name.value = NULL;
  *stated = name.value || flag.value;
  if (name.value) {
    const char *text = cuv_yaml_text (name.value);
    g_autofree char *word = cuv_excerpt (text, strlen (text));

    lens->model = says (&name, FISHEYE_MODELS) ? CUV_LENS_EQUIDISTANT : CUV_LENS_RATIONAL;
    return says (&name, FISHEYE_MODELS " " RATIONAL_MODELS) ||
        cuv_bad_line (error, name.line,
            "expected %s to be plumb_bob, rational_polynomial or equidistant, not \"%s\"; save a "
            "map instead",
            name.key, word);
  }

  /* OpenCV 5 writes a word where 4 wrote a number. */
  CuvYamlNumbers number = { .values = { says (&flag, "true") } };
  if (!says (&flag, "true false") && !cuv_yaml_numbers (camera->yaml, &flag, &number, error))
    return FALSE;
  lens->model = number.values[0] != 0 ? CUV_LENS_EQUIDISTANT : CUV_LENS_RATIONAL;
  return TRUE;
}

/* Coefficients that each have a key, as in the files of ORB-SLAM and VINS. Puts them in OpenCV's
 * order, and finds none if there is no k2. */
static gboolean
read_named (const CuvCameraKeys *keys, CuvYamlNumbers *numbers, GError **error)
{
  enum { K1, K2, P1, P2, K3, K4, K5, K6, S1, S2, S3, S4, COUNT };
  static const char *const names[COUNT] = { "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1",
    "s2", "s3", "s4" };
  double k[COUNT];

  for (int i = 0; i < COUNT; i++) {
    k[i] = NAN; /* no file can hold that */
    if (!cuv_camera_read_number (keys, names[i], &k[i], error))
      return FALSE;
  }
  *numbers = (CuvYamlNumbers){ 0 };
  if (isnan (k[K2]))
    return TRUE;

  /* A fisheye's four. VINS counts them from k2. */
  const int first = isnan (k[K1]) ? K2 : K1;
  if (isnan (k[P1]) && isnan (k[P2]) && isnan (k[K6]) && !isnan (k[K3] + k[K4]) &&
      !isnan (k[K5]) == (first == K2)) {
    *numbers = first == K1 ? (CuvYamlNumbers){ 4, { k[K1], k[K2], k[K3], k[K4] } } :
                             (CuvYamlNumbers){ 4, { k[K2], k[K3], k[K4], k[K5] } };
    return TRUE;
  }

  /* Without k5 and k6, programs disagree on whether k4 multiplies or divides. */
  if (isnan (k[K1]) || (fabs (k[K4]) > 0 && isnan (k[K5] + k[K6])))
    return cuv_bad_line (
        error, 0, "expected the coefficients k1, k2, p1, p2 and k3, or those and all of k4 to k6");
  numbers->count = COUNT;
  for (int i = 0; i < COUNT; i++)
    numbers->values[i] = isnan (k[i]) ? 0 : k[i];
  return TRUE;
}

static gboolean
read_coefficients (const CuvCameraKeys *camera, CuvCameraField *k, gboolean *named, GError **error)
{
  k->entry.value = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (coefficient_keys) && !k->entry.value; i++)
    if (!cuv_camera_find (camera, coefficient_keys[i], &k->entry, error))
      return FALSE;

  const yaml_node_t *value = k->entry.value;
  *named = !value ||
      (cuv_yaml_peek (camera->yaml, value, "k2") && !cuv_yaml_peek (camera->yaml, value, "data"));
  if (!*named)
    return cuv_yaml_numbers (camera->yaml, &k->entry, &k->numbers, error);

  k->entry.key = "the coefficients";
  return read_named (&(CuvCameraKeys){ camera->yaml, value ? value : camera->mapping }, &k->numbers,
             error) &&
      (k->numbers.count > 0 ||
          cuv_bad_line (
              error, 0, "expected distortion_coefficients, D, or k1 and k2 among its keys"));
}

gboolean
cuv_distortion_read (const CuvCameraKeys *camera, CuvLens *lens, GError **error)
{
  gboolean stated, named;
  CuvCameraField k;
  CuvYamlEntry kind;

  if (!read_model (camera, lens, &stated, error) || !read_coefficients (camera, &k, &named, error))
    return FALSE;

  const int count = k.numbers.count, line = k.entry.line;
  if (!stated && (count == FEWEST_COEFFICIENTS || named)) {
    const gboolean fisheye = is_of_kind (camera, FISHEYE_MODELS, &kind);

    stated = fisheye || is_of_kind (camera, RATIONAL_MODELS, &kind);
    lens->model = fisheye ? CUV_LENS_EQUIDISTANT : CUV_LENS_RATIONAL;
  }

  const gboolean fisheye = lens->model == CUV_LENS_EQUIDISTANT;
  if (named && (stated || count != FEWEST_COEFFICIENTS) &&
      fisheye != (count == FEWEST_COEFFICIENTS))
    return cuv_bad_line (
        error, line, "expected k1 to k4 alone for a fisheye, and p1 and p2 for any other lens");
  if (count == 0 && !fisheye) /* ROS and Kalibr write [] for a picture with no distortion */
    return TRUE;
  if (count != 4 && count != 5 && count != 8 && count != 12 && count != 14)
    return cuv_bad_line (
        error, line, "expected 4, 5, 8, 12 or 14 numbers in %s, not %d", k.entry.key, count);
  if (count == FEWEST_COEFFICIENTS && !stated)
    return cuv_bad_line (error, line,
        "4 coefficients may be a fisheye's or not; add \"distortion_model: equidistant\" or "
        "\"distortion_model: plumb_bob\"");

  const int most = fisheye ? FEWEST_COEFFICIENTS : CUV_LENS_COEFFICIENTS;
  for (int i = most; i < count; i++)
    if (k.numbers.values[i] != 0)
      return cuv_bad_line (error, line, "expected zeros after the first %d of %s: %s", most,
          k.entry.key, fisheye ? "a fisheye has no more" : "thin prism and tilt are not supported");
  memcpy (lens->k, k.numbers.values, sizeof lens->k);
  return TRUE;
}
