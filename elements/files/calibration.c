#include "elements/files/calibration.h"

#include "elements/files/distortion.h"
#include "elements/files/other_formats.h"
#include "elements/files/xml_file.h"

#include <string.h>

/* How far a lens's centre may be from the middle of its frames, as a part of their side, before
 * their size is in doubt. */
#define USUAL_OFFSET 0.15

/* For the entries of a rotation that was written with few digits. */
#define ROTATION_TOLERANCE 0.01
#define IDENTITY_TOLERANCE 1e-6

enum {
  MAX_FILE_BYTES = 4 << 20, /* OpenCV may add every corner of every view */
  MAX_CALIBRATED_SIDE = 1 << 16,
};

/* A camera whose numbers each have a key. The second names are those of VINS's fisheyes. */
static gboolean
read_named_matrix (const CuvCameraKeys *camera, CuvLens *lens, GError **error)
{
  static const char *const names[][2] = { { "fx", "mu" }, { "fy", "mv" }, { "cx", "u0" },
    { "cy", "v0" } };
  double *values[] = { &lens->fx, &lens->fy, &lens->cx, &lens->cy };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    *values[i] = NAN;
    for (int n = 0; n < 2 && isnan (*values[i]); n++)
      if (!cuv_camera_read_number (camera, names[i][n], values[i], error))
        return FALSE;
  }
  if (!(lens->fx > 0 && lens->fy > 0) || isnan (lens->cx) || isnan (lens->cy))
    return cuv_bad_line (error, 0, "expected fx, fy, cx and cy, with fx and fy above 0");
  return cuv_camera_read_number (camera, "skew", &lens->skew, error);
}

static gboolean
read_matrix (const CuvCameraKeys *camera, CuvLens *lens, GError **error)
{
  CuvYamlEntry entry;
  CuvYamlNumbers numbers;
  const double *m = numbers.values;

  if (!cuv_yaml_find (camera->yaml, camera->mapping, "camera_matrix", &entry, error) ||
      (!entry.value &&
          !cuv_yaml_find (camera->yaml, camera->mapping, CUV_OTHER_MATRIX_KEYS, &entry, error)))
    return FALSE;
  if (!entry.value)
    return read_named_matrix (camera, lens, error);
  if (!cuv_yaml_numbers (camera->yaml, &entry, &numbers, error))
    return FALSE;

  /* Kalibr's and EuRoC's. */
  if (numbers.count == 4 && cuv_yaml_is_one_of (entry.key, "intrinsics"))
    numbers = (CuvYamlNumbers){ 9, { m[0], 0, m[2], 0, m[1], m[3], 0, 0, 1 } };
  if (numbers.count != 9 || m[0] <= 0 || m[4] <= 0 || m[3] != 0 || m[6] != 0 || m[7] != 0 ||
      m[8] != 1)
    return cuv_bad_line (error, entry.line,
        "expected %s to be fx,skew,cx, 0,fy,cy, 0,0,1, with fx and fy above 0%s", entry.key,
        numbers.count == 9 && m[0] == 0 ? "; zeros mean that the camera was not calibrated" : "");
  *lens = (CuvLens){ .fx = m[0], .skew = m[1], .cx = m[2], .fy = m[4], .cy = m[5] };
  return TRUE;
}

static double
offset_of_centre (const CuvLens *lens, double width, double height)
{
  return MAX (fabs (lens->cx / width - 0.5), fabs (lens->cy / height - 0.5));
}

gboolean
cuv_calibration_suits (const CuvLens *lens, int width, int height)
{
  return offset_of_centre (lens, width, height) <= USUAL_OFFSET;
}

/* NumPy's shapes have the height first, and some scripts save them as they are. */
static gboolean
looks_swapped (const CuvLens *lens, double first, double second)
{
  const double offset = offset_of_centre (lens, first, second);

  return offset > USUAL_OFFSET / 2 && offset_of_centre (lens, second, first) < offset / 2;
}

static gboolean
is_side (double value)
{
  return value >= 1 && value <= MAX_CALIBRATED_SIDE && value == floor (value);
}

static gboolean
take_side (const CuvCameraField *field, int index, int count, int *side, GError **error)
{
  if (field->numbers.count != count || !is_side (field->numbers.values[index]))
    return cuv_bad_line (error, field->entry.line,
        "expected image_width and image_height, as integers from 1 to %d", MAX_CALIBRATED_SIDE);
  *side = (int) field->numbers.values[index];
  return TRUE;
}

/* Takes a size from keys that may also mean something else, such as the squares of a chessboard,
 * if the lens's centre lies within it. */
static gboolean
offer_size (CuvLens *lens, double width, double height)
{
  if (!is_side (width) || !is_side (height) || offset_of_centre (lens, width, height) >= 0.5)
    return FALSE;
  lens->width = (int) width;
  lens->height = (int) height;
  return TRUE;
}

static void
read_size_of_other_keys (const CuvCameraKeys *camera, CuvLens *lens)
{
  static const char *const pairs[] = { "resolution", "image_resolution", "camera_res", "img_size",
    "frame_size", "dim" };
  static const char *const sides[][2] = { { "width", "height" }, { "frame_width", "frame_height" },
    { "img_width", "img_height" } };

  for (gsize i = 0; i < G_N_ELEMENTS (pairs); i++) {
    CuvCameraField pair;
    const double *size = pair.numbers.values;

    if (cuv_camera_read (camera, pairs[i], &pair, NULL) && pair.numbers.count == 2 &&
        !looks_swapped (lens, size[0], size[1]) && offer_size (lens, size[0], size[1]))
      return;
  }

  /* The sides may be one level down, as in "resolution: {width: 640, height: 480}". */
  CuvCameraKeys keys = *camera;
  CuvYamlEntry outer;
  if (cuv_camera_find (camera, "resolution", &outer, NULL) &&
      cuv_yaml_peek (camera->yaml, outer.value, "width"))
    keys.mapping = outer.value;
  for (gsize i = 0; i < G_N_ELEMENTS (sides); i++) {
    double width = 0, height = 0;

    if (cuv_camera_read_number (&keys, sides[i][0], &width, NULL) &&
        cuv_camera_read_number (&keys, sides[i][1], &height, NULL) &&
        offer_size (lens, width, height))
      return;
  }
}

static gboolean
read_size (const CuvCameraKeys *camera, CuvLens *lens, GError **error)
{
  CuvCameraField width, height, pair;

  if (!cuv_camera_read (camera, "image_width", &width, error) ||
      !cuv_camera_read (camera, "image_height", &height, error) ||
      !cuv_camera_find (camera, "camera_resolution image_size", &pair.entry, error))
    return FALSE;

  if (!width.entry.value && !height.entry.value &&
      cuv_yaml_peek (camera->yaml, pair.entry.value, "width")) {
    const CuvCameraKeys inner = { camera->yaml, pair.entry.value };

    if (!cuv_camera_read (&inner, "width", &width, error) ||
        !cuv_camera_read (&inner, "height", &height, error))
      return FALSE;
  }
  if (width.entry.value || height.entry.value)
    return take_side (&width, 0, 1, &lens->width, error) &&
        take_side (&height, 0, 1, &lens->height, error);
  if (!pair.entry.value) {
    read_size_of_other_keys (camera, lens);
    return TRUE;
  }
  if (!cuv_yaml_numbers (camera->yaml, &pair.entry, &pair.numbers, error) ||
      !take_side (&pair, 0, 2, &lens->width, error) ||
      !take_side (&pair, 1, 2, &lens->height, error))
    return FALSE;
  return !looks_swapped (lens, lens->width, lens->height) ||
      cuv_bad_line (error, pair.entry.line,
          "%s seems to have the height first, going by the camera's centre; give image_width and "
          "image_height",
          pair.entry.key);
}

static gboolean
is_rotation (const double *r)
{
  for (int a = 0; a < 9; a += 3)
    for (int b = 0; b < 9; b += 3)
      if (!(fabs (r[a] * r[b] + r[a + 1] * r[b + 1] + r[a + 2] * r[b + 2] - (a == b)) <=
              ROTATION_TOLERANCE))
        return FALSE;
  return TRUE;
}

/* The transpose would do only if the file had the rotation to many digits. */
static void
invert (const double *m, double inverse[3][3])
{
  for (int y = 0; y < 3; y++)
    for (int x = 0; x < 3; x++) {
      const int a = (x + 1) % 3 * 3, b = (x + 2) % 3 * 3, c = (y + 1) % 3, d = (y + 2) % 3;

      inverse[y][x] = m[a + c] * m[b + d] - m[a + d] * m[b + c];
    }

  const double determinant = m[0] * inverse[0][0] + m[1] * inverse[1][0] + m[2] * inverse[2][0];
  for (int i = 0; i < 9; i++)
    inverse[i / 3][i % 3] /= determinant;
}

/* Faults in R and P are no error here, since they matter only to those who rectify. */
static void
read_rectification (const CuvCameraKeys *camera, CuvCalibration *calibration)
{
  CuvCameraField rotation, projection;
  const double *r = rotation.numbers.values, *p = projection.numbers.values;

  if (!cuv_camera_read (camera, "rectification_matrix r", &rotation, NULL) ||
      rotation.numbers.count != 9 || !is_rotation (r))
    return;

  const gboolean projects = cuv_camera_read (camera, "projection_matrix p", &projection, NULL) &&
      projection.numbers.count == 12 && p[0] > 0 && p[5] > 0 && p[4] == 0 && p[8] == 0 &&
      p[9] == 0 && p[10] == 1;
  if (!projects && cuv_yaml_is_one_of (rotation.entry.key, "r"))
    return; /* then R is likely to be the camera's pose */
  for (int i = 0; i < 9; i++)
    calibration->is_turned |= fabs (r[i] - (i % 4 == 0)) > IDENTITY_TOLERANCE;
  if (projects) {
    calibration->rectified =
        (CuvLensView){ .fx = p[0], .skew = p[1], .cx = p[2], .fy = p[5], .cy = p[6] };
    invert (r, calibration->rectified.to_lens);
  }
}

/* A ROS message describes the whole sensor, and says which window of it the frames show. */
static gboolean
read_window (const CuvCameraKeys *camera, CuvCalibration *calibration, GError **error)
{
  const CuvCameraKeys roi = { camera->yaml, cuv_yaml_peek (camera->yaml, camera->mapping, "roi") };
  double x = 0, y = 0, width = 0, height = 0;

  if (!cuv_yaml_peek (roi.yaml, roi.mapping, "x_offset"))
    return TRUE;
  if (!cuv_camera_read_number (&roi, "x_offset", &x, error) ||
      !cuv_camera_read_number (&roi, "y_offset", &y, error) ||
      !cuv_camera_read_number (&roi, "width", &width, error) ||
      !cuv_camera_read_number (&roi, "height", &height, error))
    return FALSE;
  if (width == 0 && height == 0)
    return TRUE;
  if (!is_side (x + 1) || !is_side (y + 1) || !is_side (width) || !is_side (height))
    return cuv_bad_line (error, cuv_yaml_line (roi.mapping),
        "expected the offsets and size of roi as integers up to %d", MAX_CALIBRATED_SIDE);
  calibration->lens.width = (int) width;
  calibration->lens.height = (int) height;
  calibration->lens.cx -= x;
  calibration->lens.cy -= y;
  if (calibration->rectified.fx > 0) {
    calibration->rectified.cx -= x;
    calibration->rectified.cy -= y;
  }
  return TRUE;
}

static gboolean
read_calibration (CuvYaml *yaml, CuvCalibration *calibration, GError **error)
{
  CuvLens *lens = &calibration->lens;
  CuvCameraKeys camera;

  if (!cuv_camera_locate (yaml, &camera, error) || !cuv_distortion_check_kind (&camera, error) ||
      !read_matrix (&camera, lens, error) || !read_size (&camera, lens, error) ||
      !cuv_distortion_read (&camera, lens, error))
    return FALSE;
  read_rectification (&camera, calibration);
  return read_window (&camera, calibration, error);
}

/* A recording of a ROS topic has a document for each message, all of which must be of one camera.
 */
static gboolean
read_document (CuvYaml *yaml, gpointer data, GError **error)
{
  CuvCalibration *first = data, later = { 0 };

  if (first->lens.fx == 0)
    return read_calibration (yaml, first, error);
  return !read_calibration (yaml, &later, NULL) ||
      (later.lens.fx == first->lens.fx && later.lens.fy == first->lens.fy) ||
      cuv_bad_line (error, (int) yaml->start_mark.line + 1,
          "it has several cameras, since this message differs from the first; keep one");
}

static gpointer
parse (GBytes *bytes, GError **error)
{
  CuvCalibration calibration = { 0 };

  if ((cuv_is_xml (bytes) ? cuv_xml_read : cuv_yaml_read) (
          bytes, read_document, &calibration, error))
    return g_memdup2 (&calibration, sizeof calibration);
  cuv_name_other_calibration (bytes, error);
  return NULL;
}

const CuvFileType cuv_calibration_file = { MAX_FILE_BYTES, parse, g_free };
