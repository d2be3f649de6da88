#include "elements/core/element.h"
#include "elements/measure/fields.h"
#include "kernels/measure/sums.h"

static void
add_fields (
    GstStructure *report, const CuvWork *work, int channel, const CuvStats *stats, double pixels)
{
  const CuvFormat *format = work->in_format;
  const int width = cuv_image_channel (&work->in, MAX (channel, 0)).width;
  const gboolean found = stats->min_at != INT32_MAX;
  const double n = stats->count, sum = cuv_moments_sum (&stats->moments, n);

#define FIELD(stem) cuv_field_name (stem, format, channel).text
  /* clang-format off */
  gst_structure_set (report,
      FIELD ("pixels"), G_TYPE_UINT64, (guint64) pixels,
      FIELD ("nonzero"), G_TYPE_UINT64, (guint64) stats->nonzero,
      FIELD ("sum"), G_TYPE_DOUBLE, sum,
      FIELD ("mean"), G_TYPE_DOUBLE, sum / n,
      FIELD ("stddev"), G_TYPE_DOUBLE, sqrt (cuv_moments_variance (&stats->moments, n)),
      FIELD ("min"), G_TYPE_DOUBLE, found ? stats->min : NAN,
      FIELD ("max"), G_TYPE_DOUBLE, found ? stats->max : NAN,
      FIELD ("min-col"), G_TYPE_INT, found ? stats->min_at % width : -1,
      FIELD ("min-row"), G_TYPE_INT, found ? stats->min_at / width : -1,
      FIELD ("max-col"), G_TYPE_INT, found ? stats->max_at % width : -1,
      FIELD ("max-row"), G_TYPE_INT, found ? stats->max_at / width : -1,
      FIELD ("norm-l1"), G_TYPE_DOUBLE, stats->absolute,
      FIELD ("norm-l2"), G_TYPE_DOUBLE, sqrt (cuv_moments_sum_of_squares (&stats->moments, n)),
      FIELD ("norm-inf"), G_TYPE_DOUBLE, found ? fmax (fabs (stats->min), fabs (stats->max)) : 0.0,
      NULL);
  /* clang-format on */
#undef FIELD
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  GstStructure *report = work->report;
  CuvStats *stats = cuv_results (work->executor, work->in.channels * sizeof (CuvStats));

  if (!stats)
    return;
  cuv_stats (work->executor, &work->in, work->weights, stats);
  if (!cuv_executor_wait (work->executor))
    return;

  CuvStats overall = stats[0];
  for (int c = 1; c < cuv_overall_channels (work->in_format); c++)
    cuv_stats_merge (&overall, &stats[c]);
  add_fields (report, work, CUV_OVERALL, &overall, stats[0].count);
  for (int c = 0; c < cuv_named_channels (&work->in); c++)
    add_fields (report, work, c, &stats[c], stats[c].count);
}

const CuvElement cuv_stats_element = {
  .name = "cudastats",
  .title = "CUDA statistics",
  .category = "Filter/Analyzer/Video",
  .description = "Reports each frame's sum, mean, deviation, extremes and norms",
  .example = { "", "Logs each frame's mean colour, among other things", .clip = "BIRD",
      .before = "cudacvtcolor format=RGB" },
  .flags = CUV_KEEPS_ROWS | CUV_MEASURES,
  .takes = CUV_TAKES_F64,
  .selection = CUV_SELECTION_WEIGHTS,
  .pads = { CUV_MASK_PAD },
  .process = process,
};
