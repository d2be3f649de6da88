#include "kernels/geometry/flip.h"
#include "elements/core/element.h"

#define UPRIGHT "rotate-0"

typedef struct {
  GstVideoOrientationMethod direction; /* never auto, once the tag has been followed */
  gboolean follows_tag;
} Settings;

static const CuvEnum direction_enum = { .get_type = gst_video_orientation_method_get_type };

static const CuvProperty properties[] = {
  CUV_ENUM ("video-direction", direction, GST_VIDEO_ORIENTATION_IDENTITY, &direction_enum,
      "How to turn or mirror the picture (auto: as the stream's tag says)"),
  { 0 },
};

static gboolean
follow_tag (gpointer settings, const char *value)
{
  Settings *self = settings;

  self->follows_tag = self->direction == GST_VIDEO_ORIENTATION_AUTO;
  if (self->follows_tag) {
    g_autoptr (GstTagList) tags =
        gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, value ? value : UPRIGHT, NULL);

    if (!gst_video_orientation_from_tag (tags, &self->direction))
      self->direction = GST_VIDEO_ORIENTATION_IDENTITY;
  }
  return self->follows_tag;
}

static const CuvTagRule orientation_tag = { GST_TAG_IMAGE_ORIENTATION, UPRIGHT, follow_tag };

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
  const Settings *self = settings;

  return (flip_of (self).transpose        ? CUV_CHANGES_AXES :
                 flip_of (self).reverse_y ? CUV_CHANGES_FIELD_ORDER :
                                            0) |
      (self->follows_tag ? CUV_CHANGES_SIZE : 0);
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const CuvFlip flip = flip_of (settings);

  /* Upside down, the last row becomes the first, and is of the bottom field if the height is even.
   */
  out->fields = flip.reverse_y && in->height % 2 == 0 ? CUV_SWAPS_FIELDS : CUV_SPLITS_FIELDS;
  if (flip.transpose) {
    out->fields = CUV_MIXES_FIELDS;
    out->format.width = in->height;
    out->format.height = in->width;
    out->format.aspect_n = in->aspect_d;
    out->format.aspect_d = in->aspect_n;
  }
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  cuv_flip (work->executor, flip_of (settings), &work->in, &work->out);
}

static void
move_boxes (gconstpointer settings, const CuvWork *work, CuvRect *boxes, int count)
{
  const CuvFlip flip = flip_of (settings);

  for (CuvRect *box = boxes; box < boxes + count; box++) {
    if (flip.reverse_x)
      box->x = work->in_format->width - box->width - box->x;
    if (flip.reverse_y)
      box->y = work->in_format->height - box->height - box->y;
    if (flip.transpose)
      *box = (CuvRect){ box->y, box->x, box->height, box->width };
  }
}

const CuvElement cuv_flip_element = {
  .name = "cudaflip",
  .title = "CUDA flip",
  .category = "Filter/Effect/Video",
  .description = "Mirrors the picture, or turns it by quarters",
  .example = { "video-direction=horiz", "Mirrors" },
  .flags = CUV_MOVES_PIXELS,
  .tag = &orientation_tag,
  .interface = gst_video_direction_get_type,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .process = process,
  .move_boxes = move_boxes,
};
