#include "elements/core/border.h"
#include "elements/core/depth.h"
#include "kernels/filter/correlate.h"

enum { CENTRE = -1 };

typedef struct {
  CuvList kernel;
  int anchor_x, anchor_y;
  double scale, offset;
  gboolean absolute;
  int depth;
  CuvBorderSettings border;
  gboolean process_alpha;
} Settings;

static const CuvProperty properties[] = {
  CUV_LIST ("kernel", kernel, "Rows of weights, up to 63x63 (empty: the identity)"),
  CUV_INT ("anchor-x", anchor_x, CENTRE, CENTRE, CUV_WINDOW_MAX_SIZE - 1,
      "The kernel's column that lies on the pixel (-1: half its width, rounded down)"),
  CUV_INT ("anchor-y", anchor_y, CENTRE, CENTRE, CUV_WINDOW_MAX_SIZE - 1,
      "The kernel's row that lies on the pixel (-1: half its height, rounded down)"),
  CUV_DOUBLE ("scale", scale, 1, -G_MAXDOUBLE, G_MAXDOUBLE, "Multiplies the sum"),
  CUV_DOUBLE ("offset", offset, 0, -G_MAXDOUBLE, G_MAXDOUBLE, "Is added to the scaled sum"),
  CUV_BOOLEAN ("absolute", absolute, FALSE, "Take the absolute value, after scale and offset"),
  CUV_DEPTH_PROPERTY (CUV_SAME_DEPTH, &cuv_depth_enum),
  CUV_BORDER_PROPERTIES (CUV_BORDER_REPLICATE),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static CuvWindow
window_of (const Settings *self)
{
  const int width = MAX (self->kernel.columns, 1), height = MAX (self->kernel.rows, 1);

  return (CuvWindow){ width, height, self->anchor_x == CENTRE ? width / 2 : self->anchor_x,
    self->anchor_y == CENTRE ? height / 2 : self->anchor_y };
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const CuvWindow window = window_of (settings);

  if (MAX (window.width, window.height) > CUV_WINDOW_MAX_SIZE)
    return cuv_bad_property (error, "kernel", "expected at most %dx%d, not %dx%d",
        CUV_WINDOW_MAX_SIZE, CUV_WINDOW_MAX_SIZE, window.width, window.height);
  if (window.anchor_x >= window.width)
    return cuv_bad_property (
        error, "anchor-x", "expected less than the kernel's width, %d", window.width);
  if (window.anchor_y >= window.height)
    return cuv_bad_property (
        error, "anchor-y", "expected less than the kernel's height, %d", window.height);
  return TRUE;
}

static CuvChanges
changes (gconstpointer settings)
{
  const Settings *self = settings;

  return self->depth == CUV_SAME_DEPTH ? 0 : CUV_CHANGES_TYPE;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  cuv_result_of_filter (out, in, self->depth, CUV_YUV_KEEP_CHROMA);
  return cuv_border_check (&self->border, in, error);
}

static int
reach (gconstpointer settings)
{
  const Settings *self = settings;

  return self->border.mode == CUV_BORDER_WRAP ? CUV_MAX_SIZE : cuv_window_reach (window_of (self));
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  static const double identity = 1;
  const Settings *self = settings;
  const CuvLinearParams params = {
    .scaling = { self->scale, self->offset, self->absolute },
    .border = cuv_border_resolve (&self->border, work->in_format, work->in.planes[0].type),
    .keep_alpha = !self->process_alpha,
  };

  cuv_correlate (work->executor, &params, window_of (self),
      self->kernel.count ? self->kernel.values : &identity, &work->in, &work->out);
}

const CuvElement cuv_filter2d_element = {
  .name = "cudafilter2d",
  .title = "CUDA linear filter",
  .category = "Filter/Effect/Video",
  .description = "Correlates each channel with a kernel. Of YUV it filters luma",
  .example = { "kernel='-2,-1,0;-1,0,1;0,1,2' offset=128", "Embosses" },
  .selection = CUV_SELECTION_MIXED,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = changes,
  .result = result,
  .process = process,
  .reach = reach,
};
