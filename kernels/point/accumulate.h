/* A statistic of each sample over the frames of a stream. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/point/cell.h"

CUV_BEGIN_DECLS

/* Starts out as zeros. */
typedef struct {
  int frames;
  unsigned words;                  /* a bit for each word of a cell that is stored */
  CuvBlock blocks[CUV_CELL_WORDS]; /* each holds that word of all cells */
} CuvAccumulator;

/* Starts afresh, but keeps the memory. */
void cuv_accumulator_restart (CuvAccumulator *accumulator);
void cuv_accumulator_clear (CuvExecutor *executor, CuvAccumulator *accumulator);

typedef struct {
  CuvStatistic statistic;      /* the same since the start */
  double weight;               /* of the new frame, from 0 to 1 */
  const CuvWeights *selection; /* may be NULL. A sample with no weight is not added. */
  bool keep_alpha;
} CuvAccumulateParams;

/* Adds @src, which has the shape of the frames before it, and of which there are under 2^31. With
 * @dst, which has the planes and slots of @src and any depth but f16, shows the statistic there. A
 * sample that was never added shows 0. */
void cuv_accumulate (CuvExecutor *executor, CuvAccumulator *accumulator,
    const CuvAccumulateParams *params, const CuvImage *src, const CuvImage *dst);

/* Shows it without adding anything. @src gives the shape, and alpha. */
void cuv_accumulator_show (CuvExecutor *executor, CuvAccumulator *accumulator,
    const CuvAccumulateParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

/* Each word of the cells has a plane, so that those which are not needed, or not yet, cost
 * nothing. */
typedef struct {
  CuvCellRule rule;
  CuvPlane src, dst, selection; /* the last two may have no data */
  CuvPlane words[CUV_CELL_WORDS];
  unsigned read, written; /* a bit for each word. With none written, nothing is added. */
  uint32_t frames;        /* every cell's count, if that word is not read */
  int kept_slot;          /* shows the input, or is -1 */
} CuvAccumulateJob;

CUV_INLINE bool
cuv_accumulate_selects (const CuvAccumulateJob *job, int i, int y)
{
  return job->written &&
      (!job->selection.data || cuv_plane_row (&job->selection, y)[i / job->src.slots]);
}

CUV_INLINE void
cuv_accumulate_at (const CuvAccumulateJob *job, int i, int y)
{
  const double sample = cuv_sample_get (job->src.type, cuv_plane_row (&job->src, y), i);
  uint32_t words[CUV_CELL_WORDS] = { 0, 0, 0, 0, job->frames };

  for (int w = 0; w < CUV_CELL_WORDS; w++)
    if (job->read >> w & 1)
      words[w] = ((const uint32_t *) cuv_plane_row (&job->words[w], y))[i];

  CuvCell cell = cuv_cell_of (words);
  if (cuv_accumulate_selects (job, i, y) && job->rule.whole)
    cuv_cell_add_whole (&job->rule, &cell, (uint32_t) sample);
  else if (cuv_accumulate_selects (job, i, y))
    cuv_cell_add_real (&job->rule, &cell, sample);

  for (int w = 0; w < CUV_CELL_WORDS; w++)
    if (job->written >> w & 1)
      ((uint32_t *) cuv_plane_row (&job->words[w], y))[i] = cuv_cell_word (&cell, w);
  if (!job->dst.data)
    return;

  double shown = sample;
  if (job->kept_slot < 0 || i % CUV_MAX_INTERLEAVED != job->kept_slot)
    job->rule.whole ? cuv_cell_show_whole (&job->rule, &cell, &shown) :
                      cuv_cell_show_real (&job->rule, &cell, &shown);
  cuv_sample_set (job->dst.type, cuv_plane_row (&job->dst, y), i, shown);
}

void cuv_accumulate_gpu (CuvExecutor *executor, const CuvAccumulateJob *job);

CUV_END_DECLS
