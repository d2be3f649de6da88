#include "kernels/geometry/warp.h"
#include "elements/core/alpha.h"
#include "elements/core/border.h"
#include "elements/core/element.h"
#include "elements/geometry/method.h"

enum { MAX_POINTS = 4 };

typedef struct {
  CuvList matrix, src_points, dst_points;
  gboolean inverse;
  double angle, zoom;
  int width, height;
  CuvMethod method;
  CuvBorderSettings border;
  gboolean alpha_weighted;
} Settings;

static const CuvProperty properties[] = {
  CUV_LIST ("matrix", matrix, "6 or 9 numbers that map source to destination"),
  CUV_BOOLEAN ("inverse", inverse, FALSE, "Apply the map the other way round"),
  CUV_LIST ("src-points", src_points, "3 or 4 rows of x,y in the input, instead of a matrix"),
  CUV_LIST ("dst-points", dst_points,
      "Where src-points go (empty: the output's corner pixels, clockwise from top left)"),
  CUV_DOUBLE ("angle", angle, 0, -1e6, 1e6,
      "Degrees anticlockwise about the input's centre, instead of a matrix or points"),
  CUV_DOUBLE ("zoom", zoom, 1, 1e-4, 1e4, "Magnification about the input's centre"),
  CUV_INT ("width", width, 0, 0, CUV_MAX_SIZE, "The output's width (0: the input's)"),
  CUV_INT ("height", height, 0, 0, CUV_MAX_SIZE, "The output's height (0: the input's)"),
  CUV_METHOD_PROPERTY (&cuv_method_enum),
  CUV_BORDER_PROPERTIES (CUV_BORDER_CONSTANT),
  CUV_ALPHA_WEIGHTED_PROPERTY,
  { 0 },
};

static CuvHomography
read_matrix (const CuvList *list)
{
  CuvHomography matrix = { .m[2][2] = 1 };

  memcpy (matrix.m, list->values, list->count * sizeof (double));
  return matrix;
}

static gboolean
check_points (const CuvList *list, const char *property, GError **error)
{
  if (list->count == 0)
    return TRUE;
  if (!cuv_list_has_shape (list, 3, 2) && !cuv_list_has_shape (list, MAX_POINTS, 2))
    return cuv_bad_property (error, property, "expected 3 or 4 rows of x,y, not %d of %d numbers",
        list->rows, list->columns);
  if (cuv_points_are_collinear ((const CuvPoint *) list->values, list->count / 2))
    return cuv_bad_property (
        error, property, "three points are collinear; expected no three on a line");
  return TRUE;
}

static gboolean
check_matrix (const CuvList *list, GError **error)
{
  if (!cuv_list_has_shape (list, 2, 3) && !cuv_list_has_shape (list, 3, 3))
    return cuv_bad_property (error, "matrix",
        "expected 6 or 9 numbers, in one row or rows of 3, not %d of %d", list->rows,
        list->columns);

  CuvHomography matrix = read_matrix (list), inverse;
  return cuv_homography_invert (&matrix, &inverse) ||
      cuv_bad_property (error, "matrix", "it is singular; expected one with an inverse");
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  if ((self->matrix.count > 0) + (self->src_points.count > 0) +
          (self->angle != 0 || self->zoom != 1) >
      1)
    return cuv_bad_property (error, self->matrix.count ? "matrix" : "src-points",
        "expected only one of matrix, src-points, and angle with zoom");
  if (self->dst_points.count > 0 && self->dst_points.count != self->src_points.count)
    return cuv_bad_property (error, "dst-points", "expected as many as src-points");
  return (self->matrix.count == 0 || check_matrix (&self->matrix, error)) &&
      check_points (&self->src_points, "src-points", error) &&
      check_points (&self->dst_points, "dst-points", error);
}

/* False if the points give no map. */
static gboolean
find_to_source (
    const Settings *self, const CuvFormat *in, const CuvFormat *out, CuvHomography *to_source)
{
  const CuvPoint centre = { (in->width - 1) / 2.0, (in->height - 1) / 2.0 };
  const CuvPoint corners[MAX_POINTS] = { { 0, 0 }, { out->width - 1, 0 },
    { out->width - 1, out->height - 1 }, { 0, out->height - 1 } };
  const CuvPoint *targets =
      self->dst_points.count ? (const CuvPoint *) self->dst_points.values : corners;
  CuvHomography given;

  if (self->matrix.count > 0)
    given = read_matrix (&self->matrix);
  else if (self->src_points.count > 0)
    given = cuv_homography_between (
        (const CuvPoint *) self->src_points.values, targets, self->src_points.count / 2);
  else
    given = cuv_homography_rotation (centre, self->angle, self->zoom);

  const gboolean regular = cuv_homography_invert (&given, to_source);
  if (self->inverse)
    *to_source = given;
  return regular;
}

static CuvChanges
changes (gconstpointer settings)
{
  const Settings *self = settings;

  return self->width || self->height ? CUV_CHANGES_SIZE : 0;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  CuvHomography to_source;

  out->format.width = self->width ? self->width : in->width;
  out->format.height = self->height ? self->height : in->height;
  if (!find_to_source (self, in, &out->format, &to_source))
    return cuv_bad_property (
        error, "dst-points", "they are collinear; with none, expected an output of at least 2x2");
  return cuv_border_check (&self->border, in, error);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  CuvWarpParams params = {
    .method = self->method,
    .border = cuv_border_resolve (&self->border, work->in_format, work->in.planes[0].type),
  };
  CuvAlphaPass pass;

  find_to_source (self, work->in_format, work->out_format, &params.to_source);
  cuv_alpha_begin (&pass, work, self->alpha_weighted, &params.border);
  cuv_warp (work->executor, &params, pass.in, pass.out);
  cuv_alpha_end (&pass, work);
}

static void
move_boxes (gconstpointer settings, const CuvWork *work, CuvRect *boxes, int count)
{
  CuvHomography to_source, forward;

  find_to_source (settings, work->in_format, work->out_format, &to_source);
  cuv_homography_invert (&to_source, &forward);
  for (int i = 0; i < count; i++)
    boxes[i] = cuv_homography_bounds (&forward, boxes[i]);
}

const CuvElement cuv_warp_element = {
  .name = "cudawarp",
  .title = "CUDA warp",
  .category = "Filter/Effect/Video",
  .description = "Rotates, zooms, or applies an affine or perspective map",
  .example = { "angle=15 zoom=0.8 border=replicate",
      "Turns and shrinks, and fills the corners from the edge" },
  .flags = CUV_MOVES_PIXELS,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .process = process,
  .move_boxes = move_boxes,
};
