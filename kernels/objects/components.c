#include "kernels/objects/components.h"

#include "kernels/core/bands.h"
#include "kernels/objects/runs.h"

#include <stdlib.h>
#include <string.h>

enum { WORK_OF_PIXEL = 4 };

/* What the serial passes carry from band to band. */
typedef struct {
  int measured;   /* blobs whose first run has been seen */
  int large;      /* blobs of at least the least area */
  int contenders; /* the blobs that may yet be listed, which are moved to the front */
  int to_beat;    /* the area of the last blob that would be listed so far */
} Progress;

typedef struct {
  const CuvComponentsParams *params;
  const CuvPlane *labels;
  CuvRuns runs;
  CuvBlob *blobs;
  Progress *progress;
} Job;

static int
compare_blobs (const void *first, const void *second)
{
  const CuvBlob *a = first, *b = second;

  return a->area != b->area ? b->area - a->area : a->order - b->order;
}

void
cuv_blobs_sort (CuvBlob *blobs, size_t count)
{
  qsort (blobs, count, sizeof (CuvBlob), compare_blobs);
}

static void
measure_band (const void *data, const CuvBand *band)
{
  const Job *job = data;

  for (int y = band->first; y < band->end; y++) {
    for (int i = job->runs.row_starts[y]; i < job->runs.row_starts[y + 1]; i++) {
      const CuvRun run = job->runs.all[i];
      const int length = run.end - run.first;
      CuvBlob *blob = &job->blobs[run.blob];

      if (run.blob == job->progress->measured)
        *blob = (CuvBlob){ .order = ++job->progress->measured, .left = run.first, .top = y };
      blob->sum_x += length * (run.first + run.end - 1) / 2;
      blob->sum_y += length * y;
      blob->area += length;
      blob->left = cuv_min (blob->left, run.first);
      blob->right = cuv_max (blob->right, run.end - 1);
      blob->bottom = y;
    }
  }
}

static void
drop_losers (const Job *job)
{
  cuv_blobs_sort (job->blobs, job->progress->contenders);
  job->progress->contenders = job->params->limit;
  job->progress->to_beat = job->blobs[job->params->limit - 1].area;
}

/* A "row" is a blob. They come in raster order, so a later one loses a tie. */
static void
choose_band (const void *data, const CuvBand *band)
{
  const Job *job = data;
  Progress *progress = job->progress;

  for (const CuvBlob *blob = job->blobs + band->first; blob < job->blobs + band->end; blob++) {
    if (blob->area < job->params->min_area)
      continue;
    progress->large++;
    if (blob->area > progress->to_beat)
      job->blobs[progress->contenders++] = *blob;
    if (progress->contenders == 2 * job->params->limit)
      drop_losers (job);
  }
}

static void
label_band (const void *data, const CuvBand *band)
{
  const Job *job = data;

  for (int y = band->first; y < band->end; y++) {
    int32_t *row = (int32_t *) cuv_plane_row (job->labels, y);

    memset (row, 0, sizeof *row * job->labels->width);
    for (int i = job->runs.row_starts[y]; i < job->runs.row_starts[y + 1]; i++) {
      const CuvRun run = job->runs.all[i];

      for (int x = run.first; x < run.end; x++)
        row[x] = run.blob + 1;
    }
  }
}

static void
components_cpu (CuvExecutor *executor, const CuvComponentsParams *params, const CuvByteMask *mask,
    const CuvPlane *labels, CuvBlobList *list)
{
  const int height = mask->plane.height;
  const double work = mask->plane.width * WORK_OF_PIXEL;
  Progress progress = { 0 };
  Job job = { params, labels, .progress = &progress };

  list->count = list->omitted = 0;
  if (!cuv_runs_find (executor, mask, params->diagonals, &job.runs))
    return;
  if (labels)
    cuv_bands_run (executor, &(CuvBands){ label_band, &job, height, work });
  job.blobs = cuv_scratch_with_room (executor, job.runs.n_blobs, sizeof (CuvBlob));
  if (!cuv_bands_run (executor, &(CuvBands){ measure_band, &job, height, work, .serial = true }) ||
      !cuv_bands_run (executor,
          &(CuvBands){ choose_band, &job, job.runs.n_blobs, CUV_WORK_OF_SCALAR, .serial = true }))
    return;

  if (progress.contenders > params->limit)
    drop_losers (&job);
  list->count = progress.contenders;
  list->omitted = progress.large - progress.contenders;
  memcpy (list->blobs, job.blobs, list->count * sizeof (CuvBlob));
}

void
cuv_components (CuvExecutor *executor, const CuvComponentsParams *params, const CuvByteMask *mask,
    const CuvPlane *labels, CuvBlobList *list)
{
  const int mark = cuv_scratch_mark (executor);

  if (!cuv_executor_failure (executor))
    (executor->on_gpu ? cuv_components_gpu : components_cpu) (executor, params, mask, labels, list);
  cuv_scratch_rewind (executor, mark);
}
