#include "kernels/filter/median.h"
#include "elements/core/depth.h"

typedef struct {
  int kernel_size;
  gboolean process_alpha;
} Settings;

static const CuvProperty properties[] = {
  CUV_INT ("kernel-size", kernel_size, 3, 1, 2 * CUV_MEDIAN_MAX_RADIUS + 1,
      "The side of the window, an odd number of pixels"),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  return cuv_check_odd_size (((const Settings *) settings)->kernel_size, "kernel-size", error);
}

/* The radius of chroma is rounded up. */
static int
reach (gconstpointer settings)
{
  return GST_ROUND_UP_2 (((const Settings *) settings)->kernel_size / 2);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvMedianParams params = { self->kernel_size / 2, !self->process_alpha };

  cuv_median (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_median_element = {
  .name = "cudamedian",
  .title = "CUDA median filter",
  .category = "Filter/Effect/Video",
  .description = "Replaces each sample by the median of those around it, which removes specks",
  .example = { "kernel-size=15", "Wipes out what is small, and keeps the edges of the rest" },
  .selection = CUV_SELECTION_MIXED,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .process = process,
  .reach = reach,
};
