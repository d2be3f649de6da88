/* A cell is what an accumulator keeps of one sample's history. These functions add a sample to a
 * cell, and compute the statistic from a cell.
 *
 * Unsigned samples are summed exactly, in 64 bits. The others are summed in double, and their
 * variance is found by Welford's method. */
#pragma once

#include "kernels/core/real.h"
#include "kernels/core/sample.h"

#include <string.h>

typedef enum {
  CUV_STATISTIC_MEAN,
  CUV_STATISTIC_SUM,
  CUV_STATISTIC_SUM_SQUARES,
  CUV_STATISTIC_WEIGHTED, /* starts at the first sample */
  CUV_STATISTIC_VARIANCE, /* of the population */
  CUV_STATISTIC_STDDEV,
  CUV_STATISTIC_MIN,
  CUV_STATISTIC_MAX,
} CuvStatistic;

/* The bits after the point, in the weighted mean of unsigned samples and in its weight. */
enum { CUV_CELL_FRACTION = 44, CUV_WEIGHT_FRACTION = 62 };

typedef struct {
  CuvStatistic statistic;
  bool whole;  /* the samples are unsigned */
  bool rounds; /* the result is an integer */
  double weight;
  int64_t fixed_weight; /* the weight, with CUV_WEIGHT_FRACTION bits after the point */
} CuvCellRule;

/* `first` is the running sum, mean or extreme. `second` is used only for the variance. Both are
 * integers if the rule is `whole`, and otherwise hold the bits of a double. */
typedef struct {
  uint64_t first, second;
  uint32_t count;
} CuvCell;

typedef enum {
  CUV_FIRST_LOW,
  CUV_FIRST_HIGH,
  CUV_SECOND_LOW,
  CUV_SECOND_HIGH,
  CUV_COUNT,
  CUV_CELL_WORDS
} CuvCellWord;

CUV_INLINE CuvCell
cuv_cell_of (const uint32_t words[CUV_CELL_WORDS])
{
  const CuvCell cell = { (uint64_t) words[CUV_FIRST_HIGH] << 32 | words[CUV_FIRST_LOW],
    (uint64_t) words[CUV_SECOND_HIGH] << 32 | words[CUV_SECOND_LOW], words[CUV_COUNT] };

  return cell;
}

CUV_INLINE uint32_t
cuv_cell_word (const CuvCell *cell, int word)
{
  return word == CUV_COUNT ?
      cell->count :
      (uint32_t) ((word < CUV_SECOND_LOW ? cell->first : cell->second) >> word % 2 * 32);
}

CUV_INLINE bool
cuv_statistic_is_spread (CuvStatistic statistic)
{
  return statistic == CUV_STATISTIC_VARIANCE || statistic == CUV_STATISTIC_STDDEV;
}

/* @value × the weight, rounded down. */
CUV_INLINE int64_t
cuv_cell_weigh (const CuvCellRule *rule, int64_t value)
{
#ifdef __CUDA_ARCH__
  return __mul64hi (value * (1 << (64 - CUV_WEIGHT_FRACTION)), rule->fixed_weight);
#else
  return (int64_t) ((__int128) value * rule->fixed_weight >> CUV_WEIGHT_FRACTION);
#endif
}

CUV_INLINE void
cuv_cell_add_whole (const CuvCellRule *rule, CuvCell *cell, uint32_t sample)
{
  const uint32_t square = sample * sample, extreme = (uint32_t) cell->first;
  const int64_t step = (int64_t) (((uint64_t) sample << CUV_CELL_FRACTION) - cell->first);

  if (rule->statistic == CUV_STATISTIC_WEIGHTED)
    cell->first += cell->count ? cuv_cell_weigh (rule, step) : step;
  else if (rule->statistic == CUV_STATISTIC_MIN)
    cell->first = cell->count && extreme < sample ? extreme : sample;
  else if (rule->statistic == CUV_STATISTIC_MAX)
    cell->first = extreme > sample ? extreme : sample;
  else
    cell->first += rule->statistic == CUV_STATISTIC_SUM_SQUARES ? square : sample;
  cell->second += square;
  cell->count++;
}

CUV_FORMULA void
cuv_cell_show_whole (const CuvCellRule *rule, const CuvCell *cell, Real *shown)
{
  if (rule->statistic != CUV_STATISTIC_MEAN && !cuv_statistic_is_spread (rule->statistic)) {
    *shown = (Real) cell->first *
        (rule->statistic == CUV_STATISTIC_WEIGHTED ? (Real) 1 / (1LL << CUV_CELL_FRACTION) : 1);
    return;
  }

  /* The mean, rounded half to even, from an estimate that is at most one off. What is left of the
   * sum is small, so the low words give it. */
  const uint32_t count = cell->count ? cell->count : 1;
  const Real share = cuv_reciprocal ((Real) count);
  uint32_t mean = (uint32_t) rint ((Real) cell->first * share);
  int32_t rest = (int32_t) ((uint32_t) cell->first - mean * count);
  const bool off = 2 * (uint32_t) (rest < 0 ? -rest : rest) + (mean & 1) > count;
  const int step = !off ? 0 : rest < 0 ? -1 : 1;

  mean += step;
  rest -= step * (int32_t) count;
  if (rule->statistic == CUV_STATISTIC_MEAN) {
    *shown = (Real) mean + (rule->rounds ? 0 : (Real) rest * share);
    return;
  }

  /* The sum of squares about that rounded mean is exact. The correction for the rounding is at most
   * half of that sum, so subtracting it loses little precision. */
  const uint64_t squares = cell->second - mean * (2 * cell->first - (uint64_t) mean * count);
  const Real variance = ((Real) squares - (Real) rest * (Real) rest / (Real) count) / (Real) count;
  *shown = rule->statistic == CUV_STATISTIC_STDDEV ? sqrt (variance) : variance;
}

CUV_INLINE double
cuv_cell_real (uint64_t bits)
{
  double value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

CUV_INLINE void
cuv_cell_add_real (const CuvCellRule *rule, CuvCell *cell, double sample)
{
  double first = cuv_cell_real (cell->first), second = cuv_cell_real (cell->second);
  const double step = sample - first;

  cell->count++;
  if (rule->statistic == CUV_STATISTIC_SUM_SQUARES) {
    first += sample * sample;
  } else if (rule->statistic <= CUV_STATISTIC_SUM || cell->count == 1) {
    first += sample;
  } else if (rule->statistic == CUV_STATISTIC_WEIGHTED) {
    first += step * rule->weight;
  } else if (cuv_statistic_is_spread (rule->statistic)) {
    first += step / cell->count;
    second += step * (sample - first);
  } else {
    first = rule->statistic == CUV_STATISTIC_MIN ? fmin (first, sample) : fmax (first, sample);
  }
  memcpy (&cell->first, &first, sizeof first);
  memcpy (&cell->second, &second, sizeof second);
}

CUV_INLINE void
cuv_cell_show_real (const CuvCellRule *rule, const CuvCell *cell, double *shown)
{
  const bool spread = cuv_statistic_is_spread (rule->statistic);

  *shown = cuv_cell_real (spread ? cell->second : cell->first);
  if (cell->count && (spread || rule->statistic == CUV_STATISTIC_MEAN))
    *shown /= cell->count;
  if (rule->statistic == CUV_STATISTIC_STDDEV)
    *shown = sqrt (*shown);
}
