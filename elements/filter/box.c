#include "kernels/filter/box.h"
#include "elements/core/alpha.h"
#include "elements/core/border.h"
#include "elements/core/element.h"

typedef struct {
  int kernel_size, kernel_height;
  CuvBorderSettings border;
  gboolean alpha_weighted;
} Settings;

static const CuvProperty properties[] = {
  CUV_INT ("kernel-size", kernel_size, 3, 1, CUV_BOX_MAX_SIZE, "The width of the box, in pixels"),
  CUV_INT ("kernel-height", kernel_height, 0, 0, CUV_BOX_MAX_SIZE,
      "The height of the box (0: kernel-size)"),
  CUV_BORDER_PROPERTIES (CUV_BORDER_REFLECT101),
  CUV_ALPHA_WEIGHTED_PROPERTY,
  { 0 },
};

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  return cuv_border_check (&((const Settings *) settings)->border, in, error);
}

static int
reach (gconstpointer settings)
{
  const Settings *self = settings;

  return self->border.mode == CUV_BORDER_WRAP ? CUV_MAX_SIZE :
                                                MAX (self->kernel_size, self->kernel_height) / 2;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  CuvBoxParams params = {
    self->kernel_size,
    self->kernel_height ? self->kernel_height : self->kernel_size,
    cuv_border_resolve (&self->border, work->in_format, work->in.planes[0].type),
  };
  CuvAlphaPass pass;

  cuv_alpha_begin (&pass, work, self->alpha_weighted, &params.border);
  cuv_box (work->executor, &params, pass.in, pass.out);
  cuv_alpha_end (&pass, work);
}

const CuvElement cuv_box_element = {
  .name = "cudabox",
  .title = "CUDA box filter",
  .category = "Filter/Effect/Video",
  .description = "Replaces each sample by the mean of a rectangle around it, at a cost that does "
                 "not grow with the rectangle",
  .example = { "kernel-size=41 kernel-height=3", "Smears sideways, as a fast pan does" },
  .selection = CUV_SELECTION_MIXED,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .result = result,
  .process = process,
  .reach = reach,
};
