#include "elements/core/depth.h"
#include "kernels/morphology/morphology.h"

enum { CENTRE = -1, DEFAULT_SIZE = 3, MAX_KERNEL = 63, MAX_ITERATIONS = 255 };

typedef struct {
  CuvMorphOperation operation;
  CuvShape shape;
  int kernel_size, kernel_height;
  CuvList kernel;
  int anchor_x, anchor_y;
  int iterations;
  gboolean process_alpha;
} Settings;

static const CuvEnum operation_enum = {
  "GstCudaVisionMorphOperation",
  (const GEnumValue[]){
      { CUV_MORPH_DILATE, "The largest value under the kernel", "dilate" },
      { CUV_MORPH_ERODE, "The smallest value under the kernel", "erode" },
      { CUV_MORPH_OPEN, "Erode, then dilate", "open" },
      { CUV_MORPH_CLOSE, "Dilate, then erode", "close" },
      { CUV_MORPH_GRADIENT, "The dilation minus the erosion", "gradient" },
      { CUV_MORPH_TOPHAT, "The input minus its opening", "tophat" },
      { CUV_MORPH_BLACKHAT, "The closing minus the input", "blackhat" },
      { 0 },
  },
};

static const CuvEnum shape_enum = {
  "GstCudaVisionShape",
  (const GEnumValue[]){
      { CUV_SHAPE_RECT, "A rectangle", "rect" },
      { CUV_SHAPE_ELLIPSE, "The ellipse within it, as OpenCV draws it", "ellipse" },
      { CUV_SHAPE_CROSS, "The anchor's row and column", "cross" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("operation", operation, CUV_MORPH_DILATE, &operation_enum, "What to compute"),
  CUV_ENUM ("shape", shape, CUV_SHAPE_RECT, &shape_enum, "The kernel's shape"),
  CUV_INT ("kernel-size", kernel_size, DEFAULT_SIZE, 1, CUV_MORPH_MAX_SIZE, "The shape's width"),
  CUV_INT ("kernel-height", kernel_height, 0, 0, CUV_MORPH_MAX_SIZE,
      "The shape's height (0: as kernel-size)"),
  CUV_LIST ("kernel", kernel, "Rows of 0 and 1, up to 63x63, instead of a shape and size"),
  CUV_INT ("anchor-x", anchor_x, CENTRE, CENTRE, CUV_MORPH_MAX_SIZE - 1,
      "The kernel's column that lies on the pixel (-1: half its width, rounded down)"),
  CUV_INT ("anchor-y", anchor_y, CENTRE, CENTRE, CUV_MORPH_MAX_SIZE - 1,
      "The kernel's row that lies on the pixel (-1: half its height, rounded down)"),
  CUV_INT ("iterations", iterations, 1, 1, MAX_ITERATIONS,
      "How often each dilation and erosion is repeated"),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static CuvMorphParams
params_of (const Settings *self)
{
  const gboolean drawn = self->kernel.count > 0;
  const int width = drawn ? self->kernel.columns : self->kernel_size;
  const int height = drawn ? self->kernel.rows : self->kernel_height ? self->kernel_height : width;

  return (CuvMorphParams){
    .operation = self->operation,
    .shape = self->shape,
    .cells = drawn ? self->kernel.values : NULL,
    .width = width,
    .height = height,
    .anchor_x = self->anchor_x == CENTRE ? width / 2 : self->anchor_x,
    .anchor_y = self->anchor_y == CENTRE ? height / 2 : self->anchor_y,
    .iterations = self->iterations,
    .keep_alpha = !self->process_alpha,
  };
}

static gboolean
check_kernel (const Settings *self, GError **error)
{
  const CuvList *kernel = &self->kernel;
  int ones = 0;

  if (self->shape != CUV_SHAPE_RECT || self->kernel_size != DEFAULT_SIZE || self->kernel_height)
    return cuv_bad_property (
        error, "kernel", "expected either this, or shape, kernel-size and kernel-height");
  if (kernel->rows > MAX_KERNEL || kernel->columns > MAX_KERNEL)
    return cuv_bad_property (error, "kernel", "expected at most %dx%d, not %dx%d", MAX_KERNEL,
        MAX_KERNEL, kernel->columns, kernel->rows);
  for (int i = 0; i < kernel->count; i++) {
    if (kernel->values[i] != 0 && kernel->values[i] != 1)
      return cuv_bad_property (
          error, "kernel", "expected only 0 and 1 in row %d", i / kernel->columns + 1);
    ones += kernel->values[i] == 1;
  }
  return ones > 0 || cuv_bad_property (error, "kernel", "expected at least one 1");
}

static gboolean
check (gconstpointer settings, GError **error)
{
  const CuvMorphParams params = params_of (settings);

  if (params.anchor_x >= params.width)
    return cuv_bad_property (
        error, "anchor-x", "expected less than the kernel's width, %d", params.width);
  if (params.anchor_y >= params.height)
    return cuv_bad_property (
        error, "anchor-y", "expected less than the kernel's height, %d", params.height);
  return !params.cells || check_kernel (settings, error);
}

static CuvChanges
changes (gconstpointer settings)
{
  const Settings *self = settings;

  return cuv_morph_is_difference (self->operation) ? CUV_CHANGES_TYPE : 0;
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  cuv_result_of_filter (
      out, in, CUV_SAME_DEPTH, changes (settings) ? CUV_YUV_LUMA_ALONE : CUV_YUV_KEEP_CHROMA);
  return TRUE;
}

/* An opening or closing goes over the frame twice. */
static int
reach (gconstpointer settings)
{
  const CuvMorphParams params = params_of (settings);

  return 2 * params.iterations *
      MAX (MAX (params.anchor_x, params.width - 1 - params.anchor_x),
          MAX (params.anchor_y, params.height - 1 - params.anchor_y));
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const CuvMorphParams params = params_of (settings);

  cuv_morph (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_morph_element = {
  .name = "cudamorph",
  .title = "CUDA morphology",
  .category = "Filter/Effect/Video",
  .description =
      "Dilates, erodes, or combines the two. Of YUV it filters luma, and a difference is grey",
  .example = { "operation=dilate shape=ellipse kernel-size=13", "Spreads what is light",
      .clip = "BOARD" },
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
