#include "kernels/measure/integral.h"
#include "elements/core/depth.h"

typedef struct {
  int depth;
  gboolean squared, zero_border, process_alpha;
} Settings;

static const CuvEnum depth_enum = {
  "GstCudaVisionIntegralDepth",
  (const GEnumValue[]){
      { CUV_F32, "32-bit float", "f32" },
      { CUV_S32, "Signed 32-bit, which wraps", "s32" },
      { CUV_F64, "64-bit float", "f64" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_DEPTH_PROPERTY (CUV_F32, &depth_enum),
  CUV_BOOLEAN ("squared", squared, FALSE, "Sum the squares of the samples"),
  CUV_BOOLEAN (
      "zero-border", zero_border, FALSE, "Start with a row and a column of zeros, as OpenCV does"),
  CUV_ALPHA_PROPERTY,
  { 0 },
};

static CuvChanges
changes (gconstpointer settings)
{
  const Settings *self = settings;

  return CUV_CHANGES_TYPE | (self->zero_border ? CUV_CHANGES_SIZE : 0);
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  if (in->depth == CUV_F32 && self->depth == CUV_S32)
    return cuv_bad_property (error, "depth", "expected f32 or f64 for an input of floats");
  if (self->zero_border && MAX (in->width, in->height) == CUV_MAX_SIZE)
    return cuv_bad_property (
        error, "zero-border", "expected an input of less than %d pixels a side", CUV_MAX_SIZE);

  cuv_result_of_filter (out, in, self->depth, CUV_YUV_LUMA_ALONE);
  if (self->zero_border) {
    out->format.width++;
    out->format.height++;
  }
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvIntegralParams params = { self->squared, self->zero_border, !self->process_alpha };

  cuv_integral (work->executor, &params, &work->in, &work->out);
}

const CuvElement cuv_integral_element = {
  .name = "cudaintegral",
  .title = "CUDA integral image",
  .category = "Filter/Analyzer/Video",
  .description = "Makes the summed-area table of each channel, as a matrix. Of YUV it sums luma",
  .example = { "", "Sums all that lies above and to the left. The table is then scaled to be seen",
      .clip = "BOARD", .after = "cudaconvertto normalize=minmax depth=u8" },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .changes = changes,
  .result = result,
  .process = process,
};
