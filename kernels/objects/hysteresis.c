#include "kernels/objects/hysteresis.h"

#include "kernels/core/bands.h"
#include "kernels/objects/runs.h"

#include <string.h>

enum { WORK_OF_PIXEL = 4 };

typedef struct {
  const CuvPlane *plane;
  CuvRuns runs;
  uint8_t *strongest; /* for each blob, the OR of its samples */
} Job;

static void
weigh_blobs (const void *data, const CuvBand *band)
{
  const Job *job = data;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *row = cuv_plane_row (job->plane, y);

    for (int i = job->runs.row_starts[y]; i < job->runs.row_starts[y + 1]; i++) {
      const CuvRun run = job->runs.all[i];
      uint8_t strongest = job->strongest[run.blob];

      for (int x = run.first; x < run.end && strongest != CUV_STRONG; x++)
        strongest |= row[x];
      job->strongest[run.blob] = strongest;
    }
  }
}

static void
settle_runs (const void *data, const CuvBand *band)
{
  const Job *job = data;

  for (int y = band->first; y < band->end; y++) {
    uint8_t *row = cuv_plane_row (job->plane, y);

    for (int i = job->runs.row_starts[y]; i < job->runs.row_starts[y + 1]; i++) {
      const CuvRun run = job->runs.all[i];

      memset (row + run.first, job->strongest[run.blob] == CUV_STRONG ? CUV_STRONG : 0,
          run.end - run.first);
    }
  }
}

static void
hysteresis_cpu (CuvExecutor *executor, const CuvPlane *plane)
{
  const double work = plane->width * WORK_OF_PIXEL;
  Job job = { plane };

  if (!cuv_runs_find (executor, &(CuvByteMask){ *plane }, true, &job.runs))
    return;
  job.strongest = cuv_scratch_with_room (executor, job.runs.n_blobs, 1);
  if (!job.strongest)
    return;
  memset (job.strongest, 0, job.runs.n_blobs);
  cuv_bands_run (executor, &(CuvBands){ weigh_blobs, &job, plane->height, work, .serial = true });
  cuv_bands_run (executor, &(CuvBands){ settle_runs, &job, plane->height, work });
}

void
cuv_hysteresis (CuvExecutor *executor, const CuvPlane *plane)
{
  const int mark = cuv_scratch_mark (executor);

  (executor->on_gpu ? cuv_hysteresis_gpu : hysteresis_cpu) (executor, plane);
  cuv_scratch_rewind (executor, mark);
}
