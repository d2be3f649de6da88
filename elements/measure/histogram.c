#include "kernels/measure/histogram.h"
#include "elements/core/element.h"
#include "elements/measure/fields.h"
#include "kernels/core/sample.h"

typedef struct {
  int bins;
  CuvList range;
} Settings;

static const CuvProperty properties[] = {
  CUV_INT ("bins", bins, 256, 1, CUV_HISTOGRAM_MAX_BINS, "How many bins of equal width"),
  CUV_LIST ("range", range,
      "lower,upper, of which upper is left out (empty: all of an integer type, or 0,1 for f32)"),
  { 0 },
};

static gboolean
check (gconstpointer settings, GError **error)
{
  const CuvList *range = &((const Settings *) settings)->range;

  if (range->count != 0 && range->count != 2)
    return cuv_bad_property (
        error, "range", "expected the two numbers lower,upper, not %d", range->count);
  if (range->count &&
      !(range->values[0] < range->values[1] && range->values[1] - range->values[0] < G_MAXFLOAT))
    return cuv_bad_property (
        error, "range", "it is empty or too wide; expected lower below upper, by less than 3e38");
  return TRUE;
}

/* The sum of @n_channels histograms. */
static void
add_field (GstStructure *report, const char *name, const uint32_t *counts, int bins, int n_channels)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, bins);
  for (int bin = 0; bin < bins; bin++) {
    GValue value = G_VALUE_INIT;
    guint64 count = 0;

    for (int c = 0; c < n_channels; c++)
      count += counts[c * bins + bin];
    g_value_set_uint64 (g_value_init (&value, G_TYPE_UINT64), count);
    gst_value_array_append_and_take_value (&array, &value);
  }
  gst_structure_take_value (report, name, &array);
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  GstStructure *report = work->report;
  const Settings *self = settings;
  const CuvSampleType type = work->in.planes[0].type;
  const int bins = self->bins;
  uint32_t *counts = cuv_results (work->executor, sizeof (uint32_t) * work->in.channels * bins);
  CuvHistogramParams params = { bins, 0, 1 };

  if (!counts)
    return;
  if (self->range.count)
    params = (CuvHistogramParams){ bins, self->range.values[0], self->range.values[1] };
  else if (type.depth != CUV_F32)
    params =
        (CuvHistogramParams){ bins, cuv_sample_lowest (type), cuv_sample_highest (type) + 1.0 };
  cuv_histogram (work->executor, &params, &work->in, work->weights, counts);
  if (!cuv_executor_wait (work->executor))
    return;

  add_field (report, "histogram", counts, bins, cuv_overall_channels (work->in_format));
  for (int c = 0; c < cuv_named_channels (&work->in); c++)
    add_field (
        report, cuv_field_name ("histogram", work->in_format, c).text, counts + c * bins, bins, 1);
}

const CuvElement cuv_histogram_element = {
  .name = "cudahistogram",
  .title = "CUDA histogram",
  .category = "Filter/Analyzer/Video",
  .description = "Reports each frame's histogram",
  .example = { "bins=64", "Counts the values of each channel",
      .before = "cudacvtcolor format=RGB" },
  .flags = CUV_KEEPS_ROWS | CUV_MEASURES,
  .selection = CUV_SELECTION_WEIGHTS,
  .pads = { CUV_MASK_PAD },
  .settings_size = sizeof (Settings),
  .properties = properties,
  .check = check,
  .process = process,
};
