#include "elements/core/element.h"
#include "elements/measure/fields.h"
#include "kernels/measure/sums.h"

enum { FIELDS_OF_A_CHANNEL = 14 };

typedef struct {
  const char *stem;
  GType type;
  double value;
} Field;

static void
list_fields (const CuvStats *stats, int width, double pixels, Field *fields)
{
  const gboolean found = stats->min_at != INT32_MAX;
  const double n = stats->count, sum = cuv_moments_sum (&stats->moments, n);
  const div_t none = { -1, -1 }, min_at = found ? div (stats->min_at, width) : none,
              max_at = found ? div (stats->max_at, width) : none;
  const Field list[FIELDS_OF_A_CHANNEL] = {
    { "pixels", G_TYPE_UINT64, pixels },
    { "nonzero", G_TYPE_UINT64, stats->nonzero },
    { "sum", G_TYPE_DOUBLE, sum },
    { "mean", G_TYPE_DOUBLE, sum / n },
    { "stddev", G_TYPE_DOUBLE, sqrt (cuv_moments_variance (&stats->moments, n)) },
    { "min", G_TYPE_DOUBLE, found ? stats->min : NAN },
    { "max", G_TYPE_DOUBLE, found ? stats->max : NAN },
    { "min-col", G_TYPE_INT, min_at.rem },
    { "min-row", G_TYPE_INT, min_at.quot },
    { "max-col", G_TYPE_INT, max_at.rem },
    { "max-row", G_TYPE_INT, max_at.quot },
    { "norm-l1", G_TYPE_DOUBLE, stats->absolute },
    { "norm-l2", G_TYPE_DOUBLE, sqrt (cuv_moments_sum_of_squares (&stats->moments, n)) },
    { "norm-inf", G_TYPE_DOUBLE, found ? fmax (fabs (stats->min), fabs (stats->max)) : 0.0 },
  };

  memcpy (fields, list, sizeof list);
}

/* Naming the fields takes about as long as the kernel, so it is done while that runs. */
static void
add_empty_fields (const CuvWork *work)
{
  const CuvStats nothing = cuv_stats_empty (0);
  Field fields[FIELDS_OF_A_CHANNEL];

  list_fields (&nothing, 1, 0, fields);
  for (int c = CUV_OVERALL; c < cuv_named_channels (&work->in); c++)
    for (const Field *field = fields; field < fields + FIELDS_OF_A_CHANNEL; field++)
      gst_structure_take_value (work->report, cuv_field_name (field->stem, work->in_format, c).text,
          g_value_init (&(GValue){ 0 }, field->type));
}

typedef struct {
  int to_skip; /* the fields that every report starts with */
  const Field *next;
} Cursor;

#if GST_CHECK_VERSION(1, 26, 0)
#define map_in_place gst_structure_map_in_place_id_str
typedef const GstIdStr *FieldId;
#else
#define map_in_place gst_structure_map_in_place
typedef GQuark FieldId;
#endif

static gboolean
fill_field (FieldId id, GValue *value, gpointer data)
{
  Cursor *cursor = data;

  if (cursor->to_skip-- > 0)
    return TRUE;

  const Field *field = cursor->next++;
  if (field->type == G_TYPE_DOUBLE)
    g_value_set_double (value, field->value);
  else if (field->type == G_TYPE_INT)
    g_value_set_int (value, (int) field->value);
  else
    g_value_set_uint64 (value, (guint64) field->value);
  return TRUE;
}

static void
process (gconstpointer settings, const CuvWork *work)
{
  CuvStats *stats = cuv_results (work->executor, work->in.channels * sizeof (CuvStats));
  Field fields[(1 + CUV_MAX_CHANNELS) * FIELDS_OF_A_CHANNEL];
  Cursor cursor = { gst_structure_n_fields (work->report), fields };

  if (!stats)
    return;
  cuv_stats (work->executor, &work->in, work->weights, stats);
  add_empty_fields (work);
  if (!cuv_executor_wait (work->executor))
    return;

  CuvStats overall = stats[0];
  for (int c = 1; c < cuv_overall_channels (work->in_format); c++)
    cuv_stats_merge (&overall, &stats[c]);
  list_fields (&overall, cuv_image_channel (&work->in, 0).width, stats[0].count, fields);
  for (int c = 0; c < cuv_named_channels (&work->in); c++)
    list_fields (&stats[c], cuv_image_channel (&work->in, c).width, stats[c].count,
        fields + (1 + c) * FIELDS_OF_A_CHANNEL);
  map_in_place (work->report, fill_field, &cursor);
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
