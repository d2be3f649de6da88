#include "elements/measure/summary.h"

#include <math.h>

typedef struct {
  const char *name;
  gboolean lower_is_worse;
  guint64 count;
  double sum, sum_of_inverses;
  double worst;
  gint64 worst_frame;
  GArray *sample; /* of double: the first score of every `stride` */
  guint64 stride;
} Series;

static void
series_clear (gpointer series)
{
  g_array_unref (((Series *) series)->sample);
}

static Series *
find_series (CuvSummary *summary, const char *name, gboolean lower_is_worse)
{
  if (!summary->series) {
    summary->series = g_array_new (FALSE, FALSE, sizeof (Series));
    g_array_set_clear_func (summary->series, series_clear);
  }

  guint index = 0;
  while (index < summary->series->len &&
      !g_str_equal (g_array_index (summary->series, Series, index).name, name))
    index++;
  if (index == summary->series->len)
    g_array_append_val (summary->series,
        ((Series){ name, lower_is_worse, .worst = NAN, .worst_frame = -1,
            .sample = g_array_new (FALSE, FALSE, sizeof (double)), .stride = 1 }));
  return &g_array_index (summary->series, Series, index);
}

static void
add_to_sample (Series *series, double score)
{
  GArray *sample = series->sample;

  if (series->count % series->stride != 0)
    return;
  if (sample->len == CUV_SUMMARY_EXACT_FRAMES) {
    for (gsize i = 0; i < sample->len / 2; i++)
      g_array_index (sample, double, i) = g_array_index (sample, double, 2 * i);
    g_array_set_size (sample, sample->len / 2);
    series->stride *= 2;
  }
  g_array_append_val (sample, score);
}

void
cuv_summary_add (
    CuvSummary *summary, const char *name, gboolean lower_is_worse, double score, guint64 frame)
{
  Series *series = find_series (summary, name, lower_is_worse);

  if (isnan (score))
    return;
  if (series->count == 0 || (lower_is_worse ? score < series->worst : score > series->worst)) {
    series->worst = score;
    series->worst_frame = (gint64) frame;
  }
  add_to_sample (series, score);
  series->count++;
  series->sum += score;
  series->sum_of_inverses += 1 / (score + 1);
}

static int
compare_scores (gconstpointer a, gconstpointer b)
{
  const double first = *(const double *) a, second = *(const double *) b;

  return (first > second) - (first < second);
}

/* Interpolates between the two nearest scores, as NumPy does. */
static double
percentile (const GArray *sorted, int percent)
{
  if (sorted->len == 0)
    return NAN;

  const double place = (sorted->len - 1.0) * percent / 100, part = place - floor (place);
  const double *below = &g_array_index (sorted, double, (guint) place);
  return part == 0 || below[0] == below[1] ? below[0] : below[0] + part * (below[1] - below[0]);
}

static void
set_field (GstStructure *message, const Series *series, const char *suffix, double value)
{
  g_autofree char *name = g_strconcat (series->name, suffix, NULL);

  gst_structure_set (message, name, G_TYPE_DOUBLE, value, NULL);
}

void
cuv_summary_write (const CuvSummary *summary, GstStructure *message)
{
  for (guint i = 0; summary->series && i < summary->series->len; i++) {
    const Series *series = &g_array_index (summary->series, Series, i);
    const gboolean low = series->lower_is_worse;
    const double count = (double) series->count;
    g_autofree char *worst_frame = g_strconcat (series->name, "-worst-frame", NULL);
    g_autoptr (GArray) sorted = g_array_copy (series->sample);

    g_array_sort (sorted, compare_scores);
    set_field (message, series, "-mean", series->sum / count);
    /* As in libvmaf, scores are raised by 1 for it, so that a score of 0 does not make it 0. */
    set_field (message, series, "-harmonic-mean", count / series->sum_of_inverses - 1);
    set_field (message, series, low ? "-p1" : "-p99", percentile (sorted, low ? 1 : 99));
    set_field (message, series, low ? "-p5" : "-p95", percentile (sorted, low ? 5 : 95));
    set_field (message, series, "-worst", series->worst);
    gst_structure_set (message, worst_frame, G_TYPE_INT64, series->worst_frame, NULL);
  }
}

void
cuv_summary_clear (CuvSummary *summary)
{
  g_clear_pointer (&summary->series, g_array_unref);
}
