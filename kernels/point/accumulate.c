#include "kernels/point/accumulate.h"

#include "kernels/core/bands.h"
#include "kernels/core/row.h"

static bool
is_whole (CuvSampleType type)
{
  return type.depth <= CUV_U16;
}

/* The words that may be other than 0 after @frames, bar the count. */
static unsigned
words_needed (CuvStatistic statistic, CuvSampleType type, int frames)
{
  const bool spread = cuv_statistic_is_spread (statistic);
  const double sample = is_whole (type) ? cuv_sample_highest (type) : INFINITY,
               sum = sample * frames;
  const double first = statistic == CUV_STATISTIC_WEIGHTED ? INFINITY :
      statistic == CUV_STATISTIC_SUM_SQUARES               ? sum * sample :
      statistic >= CUV_STATISTIC_MIN                       ? sample :
                                                             sum;

  return 1 << CUV_FIRST_LOW | (first > UINT32_MAX) << CUV_FIRST_HIGH | spread << CUV_SECOND_LOW |
      (spread && sum * sample > UINT32_MAX) << CUV_SECOND_HIGH;
}

/* One row's cells. Words that are not stored lie in scratch memory. */
typedef struct {
  uint32_t *words[CUV_CELL_WORDS];
  double *samples;
  uint8_t *selected;
  int count;
} Row;

CUV_INLINE CuvCell
cell_in (const Row *row, int i)
{
  return cuv_cell_of ((uint32_t[]){
      row->words[0][i], row->words[1][i], row->words[2][i], row->words[3][i], row->words[4][i] });
}

/* The words are named one by one, so that they are known not to overlap. */
CUV_INLINE void
add_row (CuvCellRule rule, const double *restrict samples, const uint8_t *restrict selected,
    uint32_t *restrict low, uint32_t *restrict high, uint32_t *restrict second_low,
    uint32_t *restrict second_high, uint32_t *restrict counts, int count)
{
  const bool spread = cuv_statistic_is_spread (rule.statistic);

  for (int i = 0; i < count; i++) {
    const uint32_t words[] = { low[i], high[i], spread ? second_low[i] : 0,
      spread ? second_high[i] : 0, counts[i] };
    CuvCell cell = cuv_cell_of (words);

    if (selected && !selected[i])
      continue;
    if (rule.whole)
      cuv_cell_add_whole (&rule, &cell, (uint32_t) (int) samples[i]);
    else
      cuv_cell_add_real (&rule, &cell, samples[i]);
    low[i] = cuv_cell_word (&cell, CUV_FIRST_LOW);
    high[i] = cuv_cell_word (&cell, CUV_FIRST_HIGH);
    counts[i] = cell.count;
    if (spread) {
      second_low[i] = cuv_cell_word (&cell, CUV_SECOND_LOW);
      second_high[i] = cuv_cell_word (&cell, CUV_SECOND_HIGH);
    }
  }
}

/* Inlined with a constant statistic and kind of sample, the loops are free of branches on them. */
CUV_INLINE void
add_and_show_as (CuvCellRule rule, Row row, bool adds, bool shows)
{
  uint32_t *const *w = row.words;

  if (adds && row.selected)
    add_row (rule, row.samples, row.selected, w[0], w[1], w[2], w[3], w[4], row.count);
  else if (adds)
    add_row (rule, row.samples, NULL, w[0], w[1], w[2], w[3], w[4], row.count);
  for (int i = 0; shows && i < row.count; i++) {
    const CuvCell cell = cell_in (&row, i);

    if (rule.whole)
      cuv_cell_show_whole (&rule, &cell, &row.samples[i]);
    else
      cuv_cell_show_real (&rule, &cell, &row.samples[i]);
  }
}

CUV_VECTORIZED static void
add_and_show (const CuvAccumulateJob *job, Row row)
{
  CuvCellRule rule = job->rule;

  if (!rule.whole) {
    add_and_show_as (rule, row, job->written, job->dst.data);
    return;
  }
#pragma GCC unroll 8
  for (int statistic = 0; statistic <= CUV_STATISTIC_MAX; statistic++) {
    rule.statistic = statistic;
    if (statistic == (int) job->rule.statistic)
      add_and_show_as (rule, row, job->written, job->dst.data);
  }
}

/* Bytes that only go into a sum of one word, as in a long exposure. */
static bool
only_sums_bytes (const CuvAccumulateJob *job)
{
  return job->src.type.depth == CUV_U8 && job->rule.statistic <= CUV_STATISTIC_SUM_SQUARES &&
      job->read == 1 << CUV_FIRST_LOW && job->written == job->read && !job->dst.data;
}

CUV_VECTORIZED static void
sum_bytes_band (const void *data, const CuvBand *band)
{
  const CuvAccumulateJob *job = data;
  const bool squares = job->rule.statistic == CUV_STATISTIC_SUM_SQUARES;
  const int count = job->src.width * job->src.slots;

  for (int y = band->first; y < band->end; y++) {
    const uint8_t *restrict samples = cuv_plane_row (&job->src, y);
    uint32_t *restrict sums = (uint32_t *) cuv_plane_row (&job->words[CUV_FIRST_LOW], y);

    for (int i = 0; i < count; i++)
      sums[i] += samples[i] * (squares ? samples[i] : 1);
  }
}

/* Scratch memory holds a row of samples, one of each word, and one of the selection. */
CUV_VECTORIZED static void
accumulate_band (const void *data, const CuvBand *band)
{
  const CuvAccumulateJob *job = data;
  const int count = job->src.width * job->src.slots;
  Row row = { .samples = band->scratch, .count = count };
  uint32_t *spare = (uint32_t *) (row.samples + count);

  if (job->selection.data)
    row.selected = (uint8_t *) (spare + CUV_CELL_WORDS * count);
  for (int y = band->first; y < band->end; y++) {
    for (int w = 0; w < CUV_CELL_WORDS; w++) {
      uint32_t *words = row.words[w] =
          job->words[w].data ? (uint32_t *) cuv_plane_row (&job->words[w], y) : spare + w * count;
      const uint32_t start = w == CUV_COUNT ? job->frames : 0;

      if (job->read >> w & 1)
        continue;
      for (int i = 0; i < count; i++)
        words[i] = start;
    }
    for (int i = 0; row.selected && i < count; i++)
      row.selected[i] = cuv_accumulate_selects (job, i, y);
    cuv_row_read (&job->src, y, row.samples);
    add_and_show (job, row);
    if (!job->dst.data)
      continue;
    for (int i = job->kept_slot; i >= 0 && i < count; i += job->src.slots)
      row.samples[i] = cuv_sample_get (job->src.type, cuv_plane_row (&job->src, y), i);
    cuv_row_write (&job->dst, y, row.samples);
  }
}

static void
accumulate_cpu (CuvExecutor *executor, const CuvAccumulateJob *job)
{
  const int count = job->src.width * job->src.slots;

  if (only_sums_bytes (job))
    cuv_bands_run (executor, &(CuvBands){ sum_bytes_band, job, job->src.height, count });
  else
    cuv_bands_run (executor,
        &(CuvBands){ accumulate_band, job, job->src.height, count * CUV_WORK_OF_SCALAR,
            .scratch_size = count * (sizeof (double) + sizeof (uint32_t[CUV_CELL_WORDS]) + 1) });
}

static void
run (CuvExecutor *executor, const CuvAccumulator *before, CuvBlock *blocks, unsigned written,
    const CuvAccumulateParams *params, const CuvImage *src, const CuvImage *dst)
{
  const int mark = cuv_scratch_mark (executor);
  CuvImage words[CUV_CELL_WORDS];

  for (int w = 0; w < CUV_CELL_WORDS; w++) {
    words[w] = *src;
    for (CuvPlane *plane = words[w].planes; plane < words[w].planes + src->n_planes; plane++)
      *plane = cuv_plane_shape (plane->width, plane->height, plane->slots, CUV_S32);
    if ((before->words | written) >> w & 1 && !cuv_block_image (executor, &blocks[w], &words[w]))
      return;
  }

  for (int p = 0; p < src->n_planes; p++) {
    const CuvPlane *plane = &src->planes[p];
    CuvAccumulateJob job = {
      .rule = { params->statistic, is_whole (plane->type),
          dst && !cuv_depth_is_float (dst->planes[p].type.depth), params->weight,
          llrint (ldexp (params->weight, CUV_WEIGHT_FRACTION)) },
      .src = *plane,
      .dst = dst ? dst->planes[p] : (CuvPlane){ 0 },
      .selection = cuv_weights_for (params->selection, plane),
      .read = before->words,
      .written = written,
      .frames = before->frames,
      .kept_slot = params->keep_alpha ? cuv_image_alpha_slot (src, plane) : -1,
    };

    for (int w = 0; w < CUV_CELL_WORDS; w++)
      job.words[w] = words[w].planes[p];
    if (executor->on_gpu)
      cuv_accumulate_gpu (executor, &job);
    else
      accumulate_cpu (executor, &job);
    cuv_scratch_rewind (executor, mark);
  }
}

void
cuv_accumulate (CuvExecutor *executor, CuvAccumulator *accumulator,
    const CuvAccumulateParams *params, const CuvImage *src, const CuvImage *dst)
{
  const CuvAccumulator before = *accumulator;

  accumulator->frames++;
  accumulator->words |= words_needed (params->statistic, src->planes[0].type, accumulator->frames) |
      (params->selection != NULL) << CUV_COUNT;
  run (executor, &before, accumulator->blocks, accumulator->words, params, src, dst);
}

void
cuv_accumulator_show (CuvExecutor *executor, CuvAccumulator *accumulator,
    const CuvAccumulateParams *params, const CuvImage *src, const CuvImage *dst)
{
  run (executor, accumulator, accumulator->blocks, 0, params, src, dst);
}

void
cuv_accumulator_restart (CuvAccumulator *accumulator)
{
  accumulator->frames = 0;
  accumulator->words = 0;
}

void
cuv_accumulator_clear (CuvExecutor *executor, CuvAccumulator *accumulator)
{
  cuv_accumulator_restart (accumulator);
  cuv_blocks_clear (executor, accumulator->blocks, CUV_CELL_WORDS);
}
