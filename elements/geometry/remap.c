#include "kernels/geometry/remap.h"
#include "elements/core/border.h"
#include "elements/core/element.h"
#include "elements/files/calibration.h"
#include "elements/files/npy.h"
#include "elements/geometry/method.h"
#include "kernels/core/copy.h"

typedef struct {
  CuvFile *map, *calibration;
  double zoom;
  CuvMethod method;
  CuvBorderSettings border;
} Settings;

typedef struct {
  CuvPlane map; /* of the latest frame */

  /* What it was made of. */
  gsize file_serial;
  double zoom;
} State;

static const CuvProperty properties[] = {
  CUV_FILE ("map-location", map, &cuv_npy_map_file,
      "A .npy file of HxWx2 floats, the x and y of each pixel's source, instead of the map pad"),
  CUV_FILE ("calibration-location", calibration, &cuv_calibration_file,
      "An OpenCV or ROS camera YAML file whose distortion to undo, instead of a map"),
  CUV_DOUBLE ("zoom", zoom, 1, 1e-4, 1e4, "A factor for the calibration's focal length"),
  CUV_METHOD_PROPERTY (&cuv_method_enum),
  CUV_BORDER_PROPERTIES (CUV_BORDER_CONSTANT),
  { 0 },
};

static gboolean
refuse_sources (const Settings *self, GError **error)
{
  return cuv_bad_property (error, self->calibration ? "calibration-location" : "map-location",
      "expected exactly one of the map pad, map-location and calibration-location");
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  if (self->map && self->calibration)
    return refuse_sources (self, error);
  return self->zoom == 1 || self->calibration ||
      cuv_bad_property (error, "zoom", "expected 1, as there is no calibration-location");
}

static CuvChanges
changes (gconstpointer settings)
{
  return ((const Settings *) settings)->calibration ? 0 : CUV_CHANGES_SIZE;
}

static gboolean
needs_input (gconstpointer settings, const CuvFormat *in)
{
  const Settings *self = settings;

  return !self->map && !self->calibration;
}

static gboolean
combine (
    gconstpointer settings, const CuvFormat *formats, int count, CuvResult *out, GError **error)
{
  const Settings *self = settings;
  const CuvFormat *pad = count > 1 ? &formats[1] : NULL;
  const CuvPlane *file = self->map ? self->map->content : NULL;

  if (needs_input (self, formats) != (pad != NULL))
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
  return cuv_border_check (&self->border, formats, error);
}

static void
update_map (const Settings *self, const CuvJob *job, State *state)
{
  const CuvFile *file = self->map ? self->map : self->calibration;
  const CuvPlane shape =
      cuv_plane_shape (job->out_format->width, job->out_format->height, 2, CUV_F32);

  if (file && state->file_serial == file->serial && state->zoom == self->zoom)
    return;
  *state = (State){ shape, file ? file->serial : 0, self->zoom };
  if (!file && job->inputs->n_planes == 1)
    state->map = job->inputs->planes[0];
  else if (self->map && !job->executor->on_gpu)
    state->map = *(const CuvPlane *) file->content;
  else if (!cuv_kept_plane (job->executor, 0, &state->map))
    return;
  else if (self->map)
    cuv_remap_upload (job->executor, file->content, &state->map);
  else if (self->calibration)
    cuv_lens_map (job->executor, file->content, self->zoom, &state->map);
  else
    cuv_copy (job->executor, job->inputs, &(CuvImage){ 1, 2, .planes = { state->map } });
}

static void
process (gconstpointer settings, const CuvJob *job)
{
  const Settings *self = settings;
  State *state = job->state;

  update_map (self, job, state);
  const CuvRemapParams params = { state->map, self->method,
    cuv_border_resolve (&self->border, job->in_format, job->in.planes[0].type) };
  if (state->map.data)
    cuv_remap (job->executor, &params, &job->in, &job->out);
}

static void
move_boxes (gconstpointer settings, const CuvJob *job, CuvRect *boxes, int count)
{
  cuv_remap_bounds (job->executor, &((const State *) job->state)->map, boxes, count);
}

const CuvElement cuv_remap_element = {
  .name = "cudaremap",
  .title = "CUDA remap",
  .category = "Filter/Effect/Video",
  .description = "Takes each pixel from where a map says, or undoes a lens's distortion",
  .flags = CUV_MOVES_PIXELS,
  .input = CUV_INPUT_MAP,
  .settings_size = sizeof (Settings),
  .state_size = sizeof (State),
  .properties = properties,
  .check = check,
  .changes = changes,
  .needs_input = needs_input,
  .combine = combine,
  .process = process,
  .move_boxes = move_boxes,
};
