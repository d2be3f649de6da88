/* A statistic of each sample over the frames of a stream. */
#pragma once

#include "kernels/core/executor.h"
#include "kernels/point/cell.h"

CUV_BEGIN_DECLS

/* The state that is kept between frames: a cell (see cell.h) for each sample. Initialise the struct
 * with zeros. */
typedef struct {
  int frames;                      /* added since the last restart */
  unsigned words;                  /* a bit for each word of a cell that is stored */
  CuvBlock blocks[CUV_CELL_WORDS]; /* each holds that word of all cells */
} CuvAccumulator;

/* Starts afresh, but keeps the memory. */
void cuv_accumulator_restart (CuvAccumulator *accumulator);
void cuv_accumulator_clear (CuvExecutor *executor, CuvAccumulator *accumulator);

typedef struct {
  CuvStatistic statistic;      /* must not change until the next restart */
  double weight;               /* the new frame's share in a weighted mean, from 0 to 1 */
  const CuvWeights *selection; /* NULL selects all. A sample of weight 0 is not added. */
  bool keep_alpha;             /* show the input's alpha instead of its statistic */
} CuvAccumulateParams;

/* Adds the frame @src, which must have the shape of the earlier frames. There may be fewer than
 * 2^31 frames. If @dst is not NULL, the statistic is written to it. @dst has the planes and slots
 * of @src, and any depth but f16. A sample that was never added gives 0. */
void cuv_accumulate (CuvExecutor *executor, CuvAccumulator *accumulator,
    const CuvAccumulateParams *params, const CuvImage *src, const CuvImage *dst);

/* Writes the statistic to @dst without adding a frame. @src supplies only the shape and alpha. */
void cuv_accumulator_show (CuvExecutor *executor, CuvAccumulator *accumulator,
    const CuvAccumulateParams *params, const CuvImage *src, const CuvImage *dst);

/* Private to the operation. */

/* Each 32-bit word of the cells has a plane of its own, so that words which are not needed, or not
 * needed yet, cost nothing. */
typedef struct {
  CuvCellRule rule;
  CuvPlane src, dst, selection; /* the last two may have no data */
  CuvPlane words[CUV_CELL_WORDS];
  unsigned read, written; /* a bit for each word. With none written, nothing is added. */
  uint32_t frames;        /* every cell's count, if that word is not read */
  int kept_slot;          /* the slot that shows the input instead, or -1 */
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
  if (job->kept_slot < 0 || i % job->src.slots != job->kept_slot)
    job->rule.whole ? cuv_cell_show_whole (&job->rule, &cell, &shown) :
                      cuv_cell_show_real (&job->rule, &cell, &shown);
  cuv_sample_set (job->dst.type, cuv_plane_row (&job->dst, y), i, shown);
}

void cuv_accumulate_gpu (CuvExecutor *executor, const CuvAccumulateJob *job);

/* Returns false unless the samples are f32, and so is the result if there is one. */
bool cuv_accumulate_floats_gpu (CuvExecutor *executor, const CuvAccumulateJob *job);

CUV_END_DECLS
