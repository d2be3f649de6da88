/* Accumulates f32 in pairs of floats. A thread takes a group of frame.cuh, and the state's traffic
 * bounds it.
 *
 * Cells hold the bits of doubles, which are taken apart and put together as integers. So a group
 * with values that are too large or too small for floats can be left to cuv_accumulate_at(). */
#include "kernels/core/twofold.cuh"
#include "kernels/point/accumulate.cuh"
#include "kernels/point/frame.cuh"

using namespace point;

namespace {

constexpr uint32_t SIGN = 1u << 31, FLOAT_EXPONENT = 0xff << 23;
constexpr int EXTRA_BITS = 29;              /* of a double's fraction, over a float's */
constexpr uint32_t EXTRA_BIAS = 1023 - 127; /* of its exponent */
constexpr uint32_t EXACT_COUNTS = 1 << 24;

/* A double that is beyond the normal floats becomes NaN. */
__device__ Twofold
unpack (uint64_t bits)
{
  const uint32_t upper = bits >> 32, exponent = (upper & ~SIGN) >> 20;
  const uint32_t high =
      ((uint32_t) (bits >> EXTRA_BITS) - (EXTRA_BIAS << 23) & ~SIGN) | (upper & SIGN);
  const float unit = __uint_as_float (high & (SIGN | FLOAT_EXPONENT)) * 0x1p-52f;

  if (exponent - (EXTRA_BIAS + 1) >= 254)
    return bits << 1 ? NAN : __uint_as_float (upper);
  return { __uint_as_float (high), unit * ((uint32_t) bits % (1 << EXTRA_BITS)) };
}

/* @value is moderate. Its high part is rounded towards 0, so the rest adds to the fraction. */
__device__ uint64_t
pack (Twofold value)
{
  const float high = __fadd_rz (value.high, value.low), rest = value.high - high + value.low;
  const uint32_t bits = __float_as_uint (high);
  const float per_unit = __uint_as_float (((2 * 127 + 52u) << 23) - (bits & FLOAT_EXPONENT));
  const uint64_t size = ((uint64_t) (bits & ~SIGN) << EXTRA_BITS) + ((uint64_t) EXTRA_BIAS << 52) +
      __float2uint_rn (fabsf (rest) * per_unit);

  return (high == 0 ? 0 : size) | (uint64_t) (bits & SIGN) << 32;
}

/* A CuvCell, with the steps of cuv_cell_add_real() and cuv_cell_show_real(). */
template <CuvStatistic STATISTIC> struct Cell {
  static constexpr bool IS_SPREAD = STATISTIC == CUV_STATISTIC_VARIANCE;
  Twofold first, second;
  uint32_t count;

  __device__ bool fits () const
  {
    return is_moderate (first.high) && is_moderate (second.high) && count < EXACT_COUNTS;
  }

  __device__ void add (float sample, Twofold weight, bool takes_least)
  {
    const Twofold step = Twofold (sample) - first;

    count++;
    if (STATISTIC == CUV_STATISTIC_SUM_SQUARES) {
      first += Twofold (sample) * sample;
    } else if (STATISTIC == CUV_STATISTIC_SUM) {
      first += sample;
    } else if (count == 1) {
      first = sample;
    } else if (STATISTIC == CUV_STATISTIC_WEIGHTED) {
      first += step * weight;
    } else if (IS_SPREAD) {
      first += step / count;
      second += step * (Twofold (sample) - first);
    } else {
      first = takes_least ? fminf (first.high, sample) : fmaxf (first.high, sample);
    }
  }

  __device__ float show (CuvStatistic statistic) const
  {
    const Twofold total = IS_SPREAD ? second : first;
    const Twofold shown =
        IS_SPREAD || statistic == CUV_STATISTIC_MEAN ? total / max (count, 1) : total;

    return IS_SPREAD && statistic == CUV_STATISTIC_STDDEV ? sqrtf (shown.high + shown.low) :
                                                            shown.high + shown.low;
  }
};

__device__ __noinline__ void
accumulate_in_double (const CuvAccumulateJob &job, int group, int y)
{
#pragma unroll 1
  for (int i = group * GROUP; i < min ((group + 1) * GROUP, job.src.width * job.src.slots); i++)
    cuv_accumulate_at (&job, i, y);
}

/* The sum stands for the mean too, the variance for the deviation, and the maximum for the minimum.
 */
template <CuvStatistic STATISTIC>
__global__ void
__launch_bounds__ (THREADS)
    accumulate_floats (const __grid_constant__ CuvAccumulateJob job, Twofold weight)
{
  await_earlier_kernels ();

  const int group = thread_x (), y = top_row (job, 1);
  const int remaining = job.src.width * job.src.slots - group * GROUP;
  auto has = [] (unsigned words, int w) {
    return (Cell<STATISTIC>::IS_SPREAD || w < CUV_SECOND_LOW || w == CUV_COUNT) && (words >> w & 1);
  };
  auto group_of = [&] (const CuvPlane &plane) {
    return (Group<4> *) cuv_plane_row (&plane, y) + group;
  };
  Group<4> words[CUV_CELL_WORDS] = {}, shown;
  bool fits = true;

  if (remaining <= 0)
    return;

  const Group<4> samples = *group_of (job.src);
#pragma unroll
  for (int w = 0; w < CUV_CELL_WORDS; w++)
    if (has (job.read, w))
      words[w] = *group_of (job.words[w]);

#pragma unroll
  for (int i = 0; i < GROUP; i++) {
    const float sample = __uint_as_float (samples.word[i]);
    const uint32_t own[] = { words[0].word[i], words[1].word[i], words[2].word[i], words[3].word[i],
      has (job.read, CUV_COUNT) ? words[CUV_COUNT].word[i] : job.frames };
    const CuvCell before = cuv_cell_of (own);
    Cell<STATISTIC> cell = { unpack (before.first), unpack (before.second), before.count };
    const bool fitted = cell.fits () && is_moderate (sample);

    if (i < remaining && cuv_accumulate_selects (&job, group * GROUP + i, y))
      cell.add (sample, weight, job.rule.statistic == CUV_STATISTIC_MIN);
    fits &= i >= remaining || (fitted && cell.fits ());

    const CuvCell after = { pack (cell.first), pack (cell.second), cell.count };
#pragma unroll
    for (int w = 0; w < CUV_CELL_WORDS; w++)
      words[w].word[i] = cuv_cell_word (&after, w);
    /* Alpha is one of four slots, or a plane of its own. */
    shown.word[i] = __float_as_uint (
        (job.src.slots == 1 ? 0 : i) == job.kept_slot ? sample : cell.show (job.rule.statistic));
  }

  if (!fits) {
    accumulate_in_double (job, group, y);
    return;
  }
#pragma unroll
  for (int w = 0; w < CUV_CELL_WORDS; w++)
    if (has (job.written, w))
      *group_of (job.words[w]) = words[w];
  if (job.dst.data)
    *group_of (job.dst) = shown;
}

} // namespace

bool
cuv_accumulate_floats_gpu (CuvExecutor *executor, const CuvAccumulateJob *job)
{
  const CuvStatistic statistic = job->rule.statistic;

  if (job->src.type.depth != CUV_F32 || (job->dst.data && job->dst.type.depth != CUV_F32) ||
      !is_moderate (job->rule.weight))
    return false;
  launch (executor, over_groups ("accumulate floats", job->src, 1),
      statistic <= CUV_STATISTIC_SUM             ? accumulate_floats<CUV_STATISTIC_SUM> :
          statistic == CUV_STATISTIC_SUM_SQUARES ? accumulate_floats<CUV_STATISTIC_SUM_SQUARES> :
          statistic == CUV_STATISTIC_WEIGHTED    ? accumulate_floats<CUV_STATISTIC_WEIGHTED> :
          cuv_statistic_is_spread (statistic)    ? accumulate_floats<CUV_STATISTIC_VARIANCE> :
                                                   accumulate_floats<CUV_STATISTIC_MAX>,
      *job, Twofold::nearest (job->rule.weight));
  return true;
}
