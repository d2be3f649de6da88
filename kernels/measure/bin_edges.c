/* Each edge is found by a binary search over all floats, so it follows the formula's rounding. */
#include "kernels/measure/bin_edges.h"

#include <string.h>

/* A float's rank is its place in the order of values, from 0 for minus infinity. */
static const int64_t ZERO_RANK = 0x7f800000;

/* CuvHistogramParams has padding, which a table's key must not have. */
typedef struct {
  double bins, lower, upper;
} Key;

static float
float_of_rank (int64_t rank)
{
  const uint32_t bits = rank < ZERO_RANK ? 0x80000000 | (ZERO_RANK - rank) : rank - ZERO_RANK;
  float value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

/* The least float that is in @bin, in a later bin, or above the range. */
static float
find_edge (const CuvHistogramParams *params, int bin)
{
  int64_t before = 0, reached = 2 * ZERO_RANK;

  while (reached - before > 1) {
    const int64_t middle = (before + reached) / 2;
    const float value = float_of_rank (middle);

    if (value >= params->upper || cuv_histogram_bin (params, value) >= bin)
      reached = middle;
    else
      before = middle;
  }
  return float_of_rank (reached);
}

static void
fill_edges (const void *data, void *table)
{
  const Key *key = data;
  const CuvHistogramParams params = { (int) key->bins, key->lower, key->upper };
  float *edges = table;

  for (int bin = 0; bin <= params.bins; bin++)
    edges[bin] = find_edge (&params, bin);
}

const float *
cuv_bin_edges (CuvExecutor *executor, const CuvHistogramParams *params)
{
  const Key key = { params->bins, params->lower, params->upper };

  return cuv_table (executor, fill_edges, &key, sizeof key, sizeof (float) * (params->bins + 1));
}
