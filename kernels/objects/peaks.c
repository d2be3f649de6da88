#include "kernels/objects/peaks.h"

#include "kernels/core/bands.h"

#include <stdlib.h>

static const CuvRect EVERY_PIXEL = { 0, 0, 1, 1 };

/* Gives each cell its best key if that is a peak, and otherwise 0. Scratch memory has the best of
 * all. */
static void
search_band (const void *data, const CuvBand *band)
{
  const CuvPeaksJob *job = data;
  CuvPeakKey *best = band->scratch;

  for (int row = band->first; row < band->end; row++) {
    for (int column = 0; column < job->across; column++) {
      const CuvPeakKey key =
          cuv_peaks_best_in (&job->scores, cuv_peaks_cell (job, column, row), EVERY_PIXEL);
      const CuvPeak peak = cuv_peak_of (key);
      const bool is_peak = peak.score > job->params.threshold &&
          cuv_peaks_best_in (&job->scores, cuv_peaks_reach (job, peak), EVERY_PIXEL) == key;

      job->keys[row * job->across + column] = is_peak ? key : 0;
      *best = key > *best ? key : *best;
    }
  }
}

static void
forget_best (const void *data, void *scratch)
{
  *(CuvPeakKey *) scratch = 0;
}

static void
collect_best (const void *data, const void *scratch)
{
  CuvPeaks *result = ((const CuvPeaksJob *) data)->result;
  const CuvPeakKey best = *(const CuvPeakKey *) scratch;

  result->best = best > result->best ? best : result->best;
}

static int
compare_keys (const void *a, const void *b)
{
  const CuvPeakKey first = *(const CuvPeakKey *) a, second = *(const CuvPeakKey *) b;

  return (first < second) - (first > second);
}

/* Whenever twice the limit has gathered, the lesser half is dropped. So no sort is long. */
static void
search_cpu (CuvExecutor *executor, const CuvPeaksJob *job)
{
  const int limit = job->params.limit;
  CuvPeakKey *keys = job->keys, beaten = 0;
  int found = 0, kept = 0;

  job->result->best = 0;
  if (!cuv_bands_run (executor,
          &(CuvBands){ search_band, job, job->down,
              (double) CUV_WORK_OF_DOUBLE * job->scores.width * (job->params.reach_y + 1),
              sizeof (CuvPeakKey), .prepare = forget_best, .collect = collect_best }))
    return;
  for (int i = 0; i < job->across * job->down; i++) {
    found += keys[i] != 0;
    if (keys[i] > beaten)
      keys[kept++] = keys[i];
    if (kept == 2 * limit) {
      qsort (keys, kept, sizeof *keys, compare_keys);
      kept = limit;
      beaten = keys[limit];
    }
  }
  qsort (keys, kept, sizeof *keys, compare_keys);
  job->result->count = cuv_min (found, limit);
  job->result->omitted = found - job->result->count;
  memcpy (job->result->keys, keys, job->result->count * sizeof *keys);
}

const CuvPeaks *
cuv_peaks (CuvExecutor *executor, const CuvPeaksParams *params, const CuvPlane *scores)
{
  const int mark = cuv_scratch_mark (executor);
  CuvPeaksJob job = { *params, *scores, cuv_ceil_div (scores->width, params->reach_x + 1),
    cuv_ceil_div (scores->height, params->reach_y + 1) };

  job.keys = cuv_scratch (executor, sizeof (CuvPeakKey) * job.across * job.down);
  job.result = cuv_results (executor, sizeof (CuvPeaks) + sizeof (CuvPeakKey) * params->limit);
  if (job.keys && job.result)
    (executor->on_gpu ? cuv_peaks_gpu : search_cpu) (executor, &job);
  cuv_scratch_rewind (executor, mark);
  if (!job.result || !cuv_executor_wait (executor) || cuv_executor_is_interrupted (executor))
    return NULL;
  if (executor->on_gpu)
    qsort (job.result->keys, job.result->count, sizeof (CuvPeakKey), compare_keys);
  return job.result;
}
