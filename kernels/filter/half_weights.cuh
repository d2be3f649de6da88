/* The weights of a correlation on the tensor cores. A weight is one half if that is close enough,
 * and else the sum of two, which makes 22 bits. */
#pragma once

#include "kernels/filter/correlate.h"

#include <cuda_fp16.h>

constexpr int MOST_PARTS = 2; /* of a weight */

/* What a product keeps of a sum, given that it truncates and that samples are subnormal. */
constexpr int DIGITS = 20;

/* In code values, what weights of one part may add to the error of the worst frame. */
constexpr double ONE_PART_TOLERANCE = 0.1;

constexpr double LEAST_HALF = 0x1p-24;

/* The power of two that brings the weights near the top of a half's range. */
inline double
weight_scale (const double *weights, int count)
{
  constexpr int TOP_EXPONENT = 14;

  return ldexp (1, TOP_EXPONENT - ilogb (cuv_gain_of (weights, count).gain));
}

inline bool
one_part_suffices (const CuvCorrelation *plan, const CuvTerm &term, bool whole)
{
  const double *weights = term.weights;
  const int count = plan->window.width * plan->window.height;
  const double scale = weight_scale (weights, count);
  double lost = 0;

  for (int i = 0; i < count; i++)
    lost += fabs (weights[i] - __half2float (__double2half (weights[i] * scale)) / scale);
  if (whole || cuv_depth_is_float (plan->target.dst.type.depth))
    return lost == 0;
  return lost * cuv_sample_highest (term.src.type) * fabs (plan->target.scaling.scale) <=
      ONE_PART_TOLERANCE;
}

/* How many halves each weight of a @term needs, or 0 if the tensor cores cannot do the job. A sum
 * is rounded once for each of its @products, however many taps that has. */
inline int
parts_for (
    const CuvExecutor *executor, const CuvCorrelation *plan, const CuvTerm &term, int products)
{
  CuvGain gain = cuv_gain_of (term.weights, plan->window.width * plan->window.height);

  gain.taps = cuv_min (gain.taps, products);
  if (!executor->tensor_cores || !plan->in_floats ||
      !cuv_digits_suffice (DIGITS, gain, &plan->target))
    return 0;
  return one_part_suffices (plan, term, gain.whole) ? 1 : MOST_PARTS;
}
