#include "kernels/geometry/remap.h"
#include "elements/core/alpha.h"
#include "elements/core/border.h"
#include "elements/core/element.h"
#include "elements/files/calibration.h"
#include "elements/files/npy.h"
#include "elements/geometry/method.h"
#include "kernels/core/copy.h"

typedef struct {
  CuvFile *map, *calibration;
  double zoom;
  gboolean rectify;
  CuvMethod method;
  CuvBorderSettings border;
  gboolean alpha_weighted;
} Settings;

typedef struct {
  CuvPlane map;   /* of the latest frame */
  CuvBlock block; /* holds it, unless it can be used where it is */

  /* What it was made of. */
  gsize file_serial;
  double zoom;
  gboolean rectify;
} State;

static const CuvProperty properties[] = {
  CUV_FILE ("map-location", map, &cuv_npy_map_file,
      "A .npy file of HxWx2 floats, the x and y of each pixel's source, instead of the map pad"),
  CUV_FILE ("calibration-location", calibration, &cuv_calibration_file,
      "A camera file of OpenCV, ROS or Kalibr whose distortion to undo, instead of a map"),
  CUV_DOUBLE ("zoom", zoom, 1, 1e-4, 1e4, "A factor for the calibration's focal length"),
  CUV_BOOLEAN ("rectify", rectify, FALSE,
      "Whether to apply the calibration's rectification and projection matrices, as ROS does"),
  CUV_METHOD_PROPERTY (&cuv_method_enum),
  CUV_BORDER_PROPERTIES (CUV_BORDER_CONSTANT),
  CUV_ALPHA_WEIGHTED_PROPERTY,
  { 0 },
};

static gboolean
refuse_sources (const Settings *self, GError **error)
{
  return cuv_bad_property (error, self->calibration ? "calibration-location" : "map-location",
      "expected exactly one of the map pad, map-location and calibration-location");
}

static gboolean
check_rectify (const Settings *self, GError **error)
{
  if (!self->calibration)
    return cuv_bad_property (
        error, "rectify", "expected false, as there is no calibration-location");
  if (((const CuvCalibration *) self->calibration->content)->rectified.fx > 0)
    return TRUE;

  g_autofree char *name = g_filename_display_name (self->calibration->path);
  return cuv_bad_property (error, "rectify",
      "file \"%s\": expected a rectification_matrix (R) that is a rotation, and a "
      "projection_matrix (P) of 3x4 with fx and fy above 0",
      name);
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  if (self->map && self->calibration)
    return refuse_sources (self, error);
  if (self->rectify && !check_rectify (self, error))
    return FALSE;
  return self->zoom == 1 || self->calibration ||
      cuv_bad_property (error, "zoom", "expected 1, as there is no calibration-location");
}

static CuvChanges
changes (gconstpointer settings)
{
  return ((const Settings *) settings)->calibration ? 0 : CUV_CHANGES_SIZE;
}

static CuvPadNeed
map_need (gconstpointer settings, const CuvFormat *in)
{
  const Settings *self = settings;

  return self->map || self->calibration ? CUV_PAD_OPTIONAL : CUV_PAD_NEEDED;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const CuvFormat *pad = cuv_side_format (in, 0);
  const CuvPlane *file = self->map ? self->map->content : NULL;

  if ((map_need (self, in) == CUV_PAD_NEEDED) != (pad != NULL))
    return refuse_sources (self, error);
  if (pad && (pad->depth != CUV_F32 || pad->channels != 2)) {
    g_autofree char *given = cuv_format_describe (pad);

    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "expected a matrix of 2 f32 on the \"map\" pad, not %s", given);
    return FALSE;
  }
  if (pad || file) {
    out->format.width = pad ? pad->width : file->width;
    out->format.height = pad ? pad->height : file->height;
  }
  return cuv_border_check (&self->border, in, error);
}

static void
map_lens (const Settings *self, const CuvWork *work, const CuvPlane *map)
{
  const CuvCalibration *calibration = self->calibration->content;
  CuvLens lens = calibration->lens;

  if (self->rectify)
    lens.view = calibration->rectified;
  else if (calibration->is_turned)
    cuv_warn_once (work->warnings,
        "the calibration's rectification matrix is not applied; set rectify=true to line the "
        "picture up with the other camera's");
  if (lens.width == 0 && !cuv_calibration_suits (&lens, map->width, map->height))
    cuv_warn_once (work->warnings,
        "the calibration gives no size, and its centre %g,%g is far from the middle of these "
        "%dx%d frames; add image_width and image_height to it",
        lens.cx, lens.cy, map->width, map->height);
  cuv_lens_map (work->executor, &lens, self->zoom, map);
}

static void
update_map (const Settings *self, const CuvWork *work, State *state)
{
  const CuvFile *file = self->map ? self->map : self->calibration;
  const CuvPlane shape =
      cuv_plane_shape (work->out_format->width, work->out_format->height, 2, CUV_F32);

  if (file && state->file_serial == file->serial && state->zoom == self->zoom &&
      state->rectify == self->rectify)
    return;
  *state = (State){ shape, state->block, file ? file->serial : 0, self->zoom, self->rectify };
  if (!file && work->sides[0]->n_planes == 1)
    state->map = work->sides[0]->planes[0];
  else if (self->map && !work->executor->on_gpu)
    state->map = *(const CuvPlane *) file->content;
  else if (!cuv_block_plane (work->executor, &state->block, &state->map))
    return;
  else if (self->map)
    cuv_remap_upload (work->executor, file->content, &state->map);
  else if (self->calibration)
    map_lens (self, work, &state->map);
  else
    cuv_copy (work->executor, work->sides[0], &(CuvImage){ 1, 2, .planes = { state->map } });
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  State *state = work->state;

  update_map (self, work, state);
  if (!state->map.data)
    return;

  CuvRemapParams params = { state->map, self->method,
    cuv_border_resolve (&self->border, work->in_format, work->in.planes[0].type) };
  CuvAlphaPass pass;
  cuv_alpha_begin (&pass, work, self->alpha_weighted, &params.border);
  cuv_remap (work->executor, &params, pass.in, pass.out);
  cuv_alpha_end (&pass, work);
}

static void
move_boxes (gconstpointer settings, const CuvWork *work, CuvRect *boxes, int count)
{
  cuv_remap_bounds (work->executor, &((const State *) work->state)->map, boxes, count);
}

static void
free_state (gpointer state, CuvExecutor *executor)
{
  cuv_blocks_clear (executor, &((State *) state)->block, 1);
}

const CuvElement cuv_remap_element = {
  .name = "cudaremap",
  .title = "CUDA remap",
  .category = "Filter/Effect/Video",
  .description = "Takes each pixel from where a map says, or undoes a lens's distortion",
  .example = { "calibration-location=media/left_intrinsics.yml zoom=0.85 border=replicate",
      "Undoes a lens's distortion, so that straight lines are straight", .clip = "BOARD" },
  .flags = CUV_MOVES_PIXELS | CUV_ONLY_CACHES,
  .pads = { { "map", CUV_READ_AS_IS, .shapes_result = TRUE, .need = map_need } },
  .settings_size = sizeof (Settings),
  .state_size = sizeof (State),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .process = process,
  .free_state = free_state,
  .move_boxes = move_boxes,
};
