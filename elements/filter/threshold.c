#include "elements/core/colorspace.h"
#include "elements/core/depth.h"
#include "kernels/filter/box_sum.h"
#include "kernels/threshold/adaptive.h"
#include "kernels/threshold/otsu.h"
#include "kernels/threshold/range.h"

typedef enum { METHOD_FIXED, METHOD_OTSU, METHOD_MEAN, METHOD_GAUSSIAN, METHOD_RANGE } Method;

typedef struct {
  Method method;
  double threshold, offset;
  int kernel_size;
  CuvList lower, upper;
  gboolean invert;
} Settings;

static const CuvEnum method_enum = {
  "GstCudaVisionThresholdMethod",
  (const GEnumValue[]){
      { METHOD_FIXED, "Above the threshold", "fixed" },
      { METHOD_OTSU, "Above the level that best parts the frame's histogram", "otsu" },
      { METHOD_MEAN, "Above the mean of a window, less the offset", "mean" },
      { METHOD_GAUSSIAN, "Above the Gaussian mean of a window, less the offset", "gaussian" },
      { METHOD_RANGE, "From lower to upper in every channel", "range" },
      { 0 },
  },
};

static const CuvProperty properties[] = {
  CUV_ENUM ("method", method, METHOD_FIXED, &method_enum, "Which pixels become 255"),
  CUV_DOUBLE ("threshold", threshold, 127, -G_MAXDOUBLE, G_MAXDOUBLE,
      "The level of the fixed method, in code values"),
  CUV_INT ("kernel-size", kernel_size, 11, 3, CUV_BOX_MAX_SIZE,
      "The odd side of the window, for mean and gaussian"),
  CUV_DOUBLE ("offset", offset, 2, -G_MAXDOUBLE, G_MAXDOUBLE,
      "What is taken from the window's mean, in code values"),
  CUV_LIST (
      "lower", lower, "The least of a range, one value or one for each channel (empty: none)"),
  CUV_LIST ("upper", upper, "The most of a range, one value or one for each channel (empty: none)"),
  CUV_BOOLEAN ("invert", invert, FALSE, "Swap 0 and 255"),
  { 0 },
};

static gboolean
is_adaptive (const Settings *self)
{
  return self->method == METHOD_MEAN || self->method == METHOD_GAUSSIAN;
}

static gboolean
check (gconstpointer settings, GError **error)
{
  return cuv_check_odd_size (((const Settings *) settings)->kernel_size, "kernel-size", error);
}

/* A list may leave alpha out. */
static gboolean
check_bounds (const CuvList *list, const CuvFormat *in, const char *property, GError **error)
{
  return (cuv_format_has_alpha (in) && list->count == CUV_ALPHA) ||
      cuv_list_check_channels (list, in->channels, property, error);
}

static gboolean
has_luma (const CuvFormat *format)
{
  return format->channels == 1 || cuv_format_is_yuv (format) ||
      (cuv_format_family (format) == CUV_FAMILY_RGB && cuv_format_check_picture (format, NULL));
}

static gboolean
result (gconstpointer settings, const CuvFormat *in, CuvResult *out, GError **error)
{
  const Settings *self = settings;

  cuv_result_of_one_channel (out, in, CUV_U8);
  out->fields = is_adaptive (self) ? CUV_MIXES_FIELDS : CUV_IGNORES_FIELDS;
  if (self->method == METHOD_RANGE) {
    out->luma_only = FALSE;
    if (cuv_format_is_subsampled (in))
      out->fields = CUV_SPLITS_FIELDS;
    return check_bounds (&self->lower, in, "lower", error) &&
        check_bounds (&self->upper, in, "upper", error);
  }

  g_autofree char *given = cuv_format_describe (in);
  if (!has_luma (in))
    return cuv_bad_property (error, "method",
        "expected \"range\", or else one channel, RGB or YUV, not %s; pick a channel with "
        "cudachannels",
        given);
  if (self->method == METHOD_OTSU && in->depth != CUV_U8 && in->depth != CUV_U16)
    return cuv_bad_property (
        error, "method", "expected u8 or u16 for \"otsu\", not %s; insert cudaconvertto", given);
  return TRUE;
}

static double
bound (const CuvList *list, int channel, double none)
{
  return list->count > 1 && channel >= list->count ? none :
                                                     cuv_list_for_channel (list, channel, none);
}

static void
mark_range (const Settings *self, const CuvWork *work)
{
  CuvRangeParams params = { .invert = self->invert };

  for (int c = 0; c < work->in.channels; c++) {
    params.lower[c] = bound (&self->lower, c, -INFINITY);
    params.upper[c] = bound (&self->upper, c, INFINITY);
  }
  cuv_mark_range (work->executor, &params, &work->in, work->out.planes);
}

static void
mark_luma (const Settings *self, const CuvWork *work, const CuvImage *luma)
{
  if (is_adaptive (self)) {
    const int radius = self->kernel_size / 2;
    const CuvAdaptiveParams params = { self->kernel_size,
      self->method == METHOD_GAUSSIAN ? 0.3 * (radius - 1) + 0.8 : 0, self->offset, self->invert };

    cuv_mark_adaptive (work->executor, &params, luma->planes, work->out.planes);
    return;
  }

  CuvRangeParams params = { { -INFINITY }, { INFINITY }, .invert = self->invert };
  if (self->method == METHOD_OTSU)
    params.found_lower = cuv_otsu (work->executor, luma->planes);
  else
    params.lower[0] = nextafter (self->threshold, INFINITY);
  cuv_mark_range (work->executor, &params, luma, work->out.planes);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  const Settings *self = settings;
  const CuvPlane *first = work->in.planes;

  if (self->method == METHOD_RANGE) {
    mark_range (self, work);
  } else if (work->in.channels == 1) {
    mark_luma (self, work, &work->in);
  } else {
    const CuvConvertParams to_gray = { cuv_format_color_model (work->in_format),
      { CUV_FAMILY_GRAY } };
    CuvImage luma = { 1, 1,
      .planes = { cuv_plane_shape (first->width, first->height, 1, first->type.depth) } };

    luma.planes[0].type = first->type;
    if (!cuv_scratch_image (work->executor, &luma))
      return;
    cuv_convert (work->executor, &to_gray, &work->in, &luma);
    mark_luma (self, work, &luma);
  }
}

const CuvElement cuv_threshold_element = {
  .name = "cudathreshold",
  .title = "CUDA threshold",
  .category = "Filter/Effect/Video",
  .description =
      "Makes a mask of the pixels that are above a fixed, found or local level, or within "
      "a range of colours",
  .example = { "method=mean kernel-size=51 offset=10", "Finds what is dark, whatever the light",
      .clip = "BOARD" },
  .flags = CUV_REARRANGES,
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .changes = cuv_changes_type,
  .result = result,
  .process = process,
};
