#include "kernels/geometry/flip.h"
#include "elements/core/element.h"

typedef struct {
  GstVideoOrientationMethod direction;
} Settings;

static const CuvEnum direction_enum = { "GstVideoOrientationMethod" };

static const CuvProperty properties[] = {
  CUV_ENUM ("video-direction", direction, GST_VIDEO_ORIENTATION_IDENTITY, &direction_enum,
      "How to turn or mirror the picture (auto: as the stream's tag says)"),
  { 0 },
};

static CuvFlip
flip_of (const Settings *self)
{
  static const CuvFlip flips[] = {
    [GST_VIDEO_ORIENTATION_IDENTITY] = { 0 },
    [GST_VIDEO_ORIENTATION_90R] = { .reverse_y = true, .transpose = true },
    [GST_VIDEO_ORIENTATION_180] = { .reverse_x = true, .reverse_y = true },
    [GST_VIDEO_ORIENTATION_90L] = { .reverse_x = true, .transpose = true },
    [GST_VIDEO_ORIENTATION_HORIZ] = { .reverse_x = true },
    [GST_VIDEO_ORIENTATION_VERT] = { .reverse_y = true },
    [GST_VIDEO_ORIENTATION_UL_LR] = { .transpose = true },
    [GST_VIDEO_ORIENTATION_UR_LL] = { .reverse_x = true, .reverse_y = true, .transpose = true },
  };

  return flips[self->direction];
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const Settings *self = settings;

  return self->direction != GST_VIDEO_ORIENTATION_CUSTOM ||
      cuv_bad_property (error, "video-direction",
          "expected one of the eight orientations or auto, not custom; cudawarp has other angles");
}

static CuvChanges
changes (gconstpointer settings)
{
  return flip_of (settings).transpose ? CUV_CHANGES_AXES : 0;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  if (flip_of (settings).transpose) {
    out->format.width = in->height;
    out->format.height = in->width;
    out->format.aspect_n = in->aspect_d;
    out->format.aspect_d = in->aspect_n;
  }
  return TRUE;
}

static void
process (gconstpointer settings, const CuvJob *job)
{
  cuv_flip (job->executor, flip_of (settings), &job->in, &job->out);
}

static void
move_boxes (gconstpointer settings, const CuvJob *job, CuvRect *boxes, int count)
{
  const CuvFlip flip = flip_of (settings);

  for (CuvRect *box = boxes; box < boxes + count; box++) {
    if (flip.reverse_x)
      box->x = job->in_format->width - box->width - box->x;
    if (flip.reverse_y)
      box->y = job->in_format->height - box->height - box->y;
    if (flip.transpose)
      *box = (CuvRect){ box->y, box->x, box->height, box->width };
  }
}

const CuvElement cuv_flip_element = {
  .name = "cudaflip",
  .title = "CUDA flip",
  .category = "Filter/Effect/Video",
  .description = "Mirrors the picture, or turns it by quarters",
  .flags = CUV_MOVES_PIXELS | CUV_ORIENTS,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .process = process,
  .move_boxes = move_boxes,
};
