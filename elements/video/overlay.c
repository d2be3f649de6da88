#include "elements/core/colorspace.h"
#include "elements/video/overlay_picture.h"
#include "elements/video/overlay_rectangles.h"

typedef struct {
  int x, y, shift_x, shift_y, width, height;
  double alpha;
} Settings;

typedef struct {
  CuvOverlayCache picture;
  CuvOverlayRectangles rectangles;
} State;

enum { FAR = 2 * CUV_MAX_SIZE };

static const CuvProperty properties[] = {
  CUV_INT ("x", x, 0, -FAR, FAR, "The gap to the left edge, or if negative to the right edge"),
  CUV_INT ("y", y, 0, -FAR, FAR, "The gap to the top edge, or if negative to the bottom edge"),
  CUV_INT ("shift-x", shift_x, 0, -FAR, FAR, "Moves the overlay right from there, or left"),
  CUV_INT ("shift-y", shift_y, 0, -FAR, FAR, "Moves the overlay down from there, or up"),
  CUV_INT ("width", width, 0, 0, CUV_MAX_SIZE, "The overlay's width (0: its own, or by its shape)"),
  CUV_INT (
      "height", height, 0, 0, CUV_MAX_SIZE, "The overlay's height (0: its own, or by its shape)"),
  CUV_DOUBLE ("alpha", alpha, 1, 0, 1, "The opacity of the picture on the overlay pad"),
  { 0 },
};

static int
whole_side (double side)
{
  return (int) CLAMP (rint (side), 1, G_MAXINT / 2);
}

static CuvRect
place_of (const Settings *self, const CuvFormat *overlay, const CuvFormat *frame)
{
  /* Its width over its height, in the frame's pixels. */
  const double shape = (double) overlay->width * overlay->aspect_n * frame->aspect_d /
      ((double) overlay->height * overlay->aspect_d * frame->aspect_n);
  const int width = self->width ? self->width :
      self->height              ? whole_side (self->height * shape) :
                                  overlay->width;
  const int height = self->height ? self->height :
      self->width                 ? whole_side (self->width / shape) :
                                    overlay->height;

  return (CuvRect){ self->x + self->shift_x + (self->x < 0 ? frame->width - width : 0),
    self->y + self->shift_y + (self->y < 0 ? frame->height - height : 0), width, height };
}

static gboolean
is_idle (gconstpointer settings, const CuvFormat *in, const CuvFormat *sides, const GArray *regions)
{
  const Settings *self = settings;

  return !sides->channels || !cuv_overlay_is_visible (place_of (self, sides, in), self->alpha, in);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvFormat *format = work->side_formats;
  State *state = work->state;

  if (!cuv_overlay_rectangles_draw (&state->rectangles, work) || !work->sides[0] ||
      is_idle (settings, work->in_format, format, NULL))
    return;
  if (!cuv_format_check_picture (format, work->error)) {
    g_prefix_error (work->error, "on the \"overlay\" pad, ");
    return;
  }

  const CuvImage image = cuv_image_as_picture (*work->sides[0]);
  const CuvOverlayPicture picture = { { image, cuv_format_color_model (format) },
    format->colorimetry, work->side_serials[0], place_of (self, format, work->in_format),
    (float) self->alpha };
  if (format->interlace && (picture.place.height != format->height || picture.place.y % 2))
    cuv_warn_once (work->warnings,
        "the overlay is interlaced, and its size or place mixes its two fields; insert "
        "cudadeinterlace before the \"overlay\" pad");
  cuv_overlay_draw (&picture, &state->picture, work);
}

static void
free_state (gpointer state, CuvExecutor *executor)
{
  State *self = state;

  cuv_overlay_cache_clear (&self->picture, executor);
  cuv_overlay_rectangles_clear (&self->rectangles, executor);
}

const CuvElement cuv_overlay_element = {
  .name = "cudaoverlay",
  .title = "CUDA overlay",
  .category = "Filter/Editor/Video/Overlay/Compositor",
  .description = "Blends a picture, a stream, text or subtitles onto the video",
  .example = { "x=-8 y=8 width=160 alpha=0.8", "Puts a small picture in the top right corner",
      .side = "cudaflip" },
  .flags = CUV_BLENDS_COMPOSITIONS | CUV_ONLY_CACHES,
  .pads = { { "overlay", CUV_READ_AS_IS, .may_start_late = TRUE } },
  .settings_size = sizeof (Settings),
  .state_size = sizeof (State),
  .properties = properties,
  .result = cuv_result_in_place,
  .is_idle = is_idle,
  .process = process,
  .free_state = free_state,
};
