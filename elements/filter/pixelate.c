#include "kernels/filter/pixelate.h"
#include "elements/core/element.h"

typedef struct {
  int block_size;
} Settings;

static const CuvProperty properties[] = {
  CUV_INT (
      "block-size", block_size, 16, 1, CUV_PIXELATE_MAX_SIZE, "The side of a block, in pixels"),
  { 0 },
};

static int
reach (gconstpointer settings)
{
  return ((const Settings *) settings)->block_size;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvPixelateParams params = { self->block_size, work->left, work->top };

  cuv_pixelate (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_pixelate_element = {
  .name = "cudapixelate",
  .title = "CUDA pixelation",
  .category = "Filter/Effect/Video",
  .description = "Replaces each block of the frame's grid by its mean",
  .example = { "block-size=12", "Makes a mosaic" },
  .selection = CUV_SELECTION_MIXED,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .process = process,
  .reach = reach,
};
