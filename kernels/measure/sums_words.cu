/* Sums of 8- and 16-bit planes whose pixel fits a word. A thread takes a few groups of 16 pixels,
 * and sums a word of one slot's samples with each instruction. Warps, blocks and the grid then add
 * up as integers, whose order does not matter. Memory bounds the walk, and the latency of the last
 * block's finish adds to it. */
#include "kernels/core/sample.h"
#include "kernels/measure/reduce.cuh"
#include "kernels/measure/sums.h"
#include "kernels/measure/words.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

namespace {

constexpr int THREADS = 512;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr int MOST_GROUPS = 128; /* of a thread, so that a warp's squares of bytes fit 32 bits */

/* A plane's totals so far. */
struct Tally {
  Wide value[WARP];
  unsigned arrived;
};

/* The first SUMS numbers of each slot are sums, and the others maxima. */
template <class Sum, int C, int SUMS, int MAXIMA> struct Totals {
  static constexpr int EACH = SUMS + MAXIMA, COUNT = C * EACH;
  static_assert (COUNT <= WARP);

  Sum of[C][EACH] = {};

  /* The totals of the plane, in its last block, and NULL in the others. */
  __device__ const Wide *finish (const PlaneJob<CuvSumsJob> &own, Tally *tallies) const
  {
    Tally *tally = tallies + own.plane;
    __shared__ Sum by_warp[COUNT][THREADS / WARP];
    __shared__ Wide final[COUNT];
    const auto warp = cg::tiled_partition<WARP> (cg::this_thread_block ());
    const int n = threadIdx.x;

#pragma unroll
    for (int i = 0; i < COUNT; i++) {
      const Sum mine = of[i / EACH][i % EACH];
      const Sum ours = i % EACH < SUMS ? cg::reduce (warp, mine, cg::plus<Sum> ()) :
                                         cg::reduce (warp, mine, cg::greater<Sum> ());

      if (warp.thread_rank () == 0)
        by_warp[i][warp.meta_group_rank ()] = ours;
    }
    __syncthreads ();

    if (n < COUNT) {
      Wide sum = 0, most = 0;

      for (const Sum part : by_warp[n])
        sum += part, most = max (most, (Wide) part);
      if (n % EACH < SUMS)
        atomicAdd (&tally->value[n], sum);
      else
        atomicMax (&tally->value[n], most);
    }
    if (!is_last_block (&tally->arrived, own.blocks))
      return nullptr;
    if (n < COUNT)
      final[n] = atomicExch (&tally->value[n], 0);
    __syncthreads ();
    return final;
  }
};

__device__ uint32_t
count_pixels (const uint32_t (&selected)[GROUP_WORDS])
{
  constexpr uint32_t ONES = Words<1>::ONES;

  return __dp4a (
      (selected[0] & ONES) + (selected[1] & ONES) + (selected[2] & ONES) + (selected[3] & ONES),
      ONES, 0u);
}

/* Doubles hold any sums of bytes. Those of 16 bits are first moved to a pivot near the mean, where
 * they are small unless the variance is large. */
struct Centred {
  Wide count, sum, pivot;

  template <int BYTES> __device__ static Centred of (Wide count, Wide sum)
  {
    return { count, sum, BYTES == 2 && count ? (sum + count / 2) / count : 0 };
  }

  __device__ int64_t rest () const { return sum - count * pivot; }

  __device__ double products (const Centred &other, Wide total) const
  {
    return (int64_t) (total - pivot * other.sum - other.pivot * rest ());
  }

  __device__ CuvMoments moments (Wide squares, double bias) const
  {
    return { pivot - bias, (double) rest (), products (*this, squares) };
  }
};

/* An extreme is kept as its value above the complement of its group's index, so that the first
 * group wins. A minimum is the maximum of the complements. */
enum { PIXELS, NONZERO, SUM, SQUARES, MAGNITUDES, MINIMUM, MAXIMUM };
constexpr uint32_t INDEX_BITS = 24, INDEX_MASK = (1 << INDEX_BITS) - 1;

/* The lanes of a warp look at a pixel each of the winning group. */
__device__ int
locate (const CuvSumsJob &job, int slot, uint32_t key, double value)
{
  const int index = ~key & INDEX_MASK, y = index / groups_in_row (job.a),
            left = index % groups_in_row (job.a) * GROUP_PIXELS;
  const int x = left + threadIdx.x % GROUP_PIXELS;
  const bool found = x < job.a.width &&
      cuv_sample_get (job.a.type, cuv_plane_row (&job.a, y), x * job.a.slots + slot) == value &&
      (!job.weights.data || cuv_plane_row (&job.weights, y)[x]);

  return y * job.a.width + left + __ffs (__ballot_sync (ALL_LANES, found)) - 1;
}

template <int BYTES, int C>
__device__ void
measure (const PlaneJob<CuvSumsJob> &own, Tally *tallies, CuvStats *results)
{
  using Samples = Words<BYTES>;
  const CuvSumsJob &job = own.job;
  const uint32_t bias = Samples::bias (job.a.type);
  Totals<typename Samples::Sum, C, MINIMUM, 2> totals;

  for_each_group<BYTES * C, false> (own, job.a, job.a,
      [&] (const auto &group, const auto &, const uint32_t (&selected)[GROUP_WORDS], int index) {
        const uint32_t pixels = count_pixels (selected), place = ~index & INDEX_MASK;
        const Samples mask = Samples::mask (selected);
        const Samples zeros =
            Samples::each ([&] (int w) { return mask.at[w] & bias * Samples::ONES; });

#pragma unroll
        for (int slot = 0; slot < C; slot++) {
          auto &mine = totals.of[slot];
          const Samples samples = Samples::of (group, slot, job.a.type, mask);
          const Samples magnitudes = BYTES == 1 ? samples : samples.gaps_to (zeros);
          const Samples complements =
              Samples::each ([&] (int w) { return samples.at[w] ^ mask.at[w]; });

          mine[PIXELS] += pixels;
          magnitudes.nonzero ().add_to (mine[NONZERO]);
          samples.add_to (mine[SUM]);
          samples.add_products_to (mine[SQUARES], samples);
          if (BYTES == 2)
            magnitudes.add_to (mine[MAGNITUDES]);
          if (pixels) {
            mine[MINIMUM] = max (mine[MINIMUM], complements.largest () << INDEX_BITS | place);
            mine[MAXIMUM] = max (mine[MAXIMUM], samples.largest () << INDEX_BITS | place);
          }
        }
      });

  const Wide *final = totals.finish (own, tallies);
  const int slot = threadIdx.x / WARP;
  if (!final || slot >= C || job.a.channel[slot] == CUV_PADDING)
    return;

  final += slot * totals.EACH;
  const double least = (int) (Samples::HIGHEST - (final[MINIMUM] >> INDEX_BITS) - bias),
               most = (int) ((final[MAXIMUM] >> INDEX_BITS) - bias);
  CuvStats stats = cuv_stats_empty (0);
  if (final[PIXELS])
    stats = { (double) final[PIXELS], (double) (final[NONZERO] >> (8 * BYTES - 1)),
      (double) final[BYTES == 1 ? SUM : MAGNITUDES],
      Centred::of<BYTES> (final[PIXELS], final[SUM]).moments (final[SQUARES], bias), least, most,
      locate (job, slot, final[MINIMUM], least), locate (job, slot, final[MAXIMUM], most) };
  if (threadIdx.x % WARP == 0)
    results[job.a.channel[slot]] = stats;
}

enum { PAIRS, SUM_A, SUM_B, SQUARES_A, SQUARES_B, PRODUCTS, ABSOLUTE, WORST };

template <int BYTES, int C>
__device__ void
measure (const PlaneJob<CuvSumsJob> &own, Tally *tallies, CuvPairSums *results)
{
  using Samples = Words<BYTES>;
  const CuvSumsJob &job = own.job;
  Totals<typename Samples::Sum, C, WORST, 1> totals;

  for_each_group<BYTES * C, true> (own, job.a, job.b,
      [&] (const auto &first, const auto &second, const uint32_t (&selected)[GROUP_WORDS], int) {
        const Samples mask = Samples::mask (selected);

#pragma unroll
        for (int slot = 0; slot < C; slot++) {
          auto &mine = totals.of[slot];
          const Samples a = Samples::of (first, slot, job.a.type, mask),
                        b = Samples::of (second, slot, job.b.type, mask), gaps = a.gaps_to (b);

          mine[PAIRS] += count_pixels (selected);
          a.add_to (mine[SUM_A]);
          b.add_to (mine[SUM_B]);
          a.add_products_to (mine[SQUARES_A], a);
          b.add_products_to (mine[SQUARES_B], b);
          a.add_products_to (mine[PRODUCTS], b);
          gaps.add_to (mine[ABSOLUTE]);
          mine[WORST] = max (mine[WORST], gaps.largest ());
        }
      });

  const Wide *final = totals.finish (own, tallies);
  const int slot = threadIdx.x;
  if (!final || slot >= C || job.a.channel[slot] == CUV_PADDING)
    return;

  final += slot * totals.EACH;
  const uint32_t bias = Samples::bias (job.a.type);
  const Centred a = Centred::of<BYTES> (final[PAIRS], final[SUM_A]),
                b = Centred::of<BYTES> (final[PAIRS], final[SUM_B]);
  results[job.a.channel[slot]] = { (double) final[PAIRS], a.moments (final[SQUARES_A], bias),
    b.moments (final[SQUARES_B], bias), a.products (b, final[PRODUCTS]), (double) final[ABSOLUTE],
    (double) (final[SQUARES_A] + final[SQUARES_B] - 2 * final[PRODUCTS]), (double) final[WORST] };
}

/* The totals of larger pixels leave registers for only one block. */
template <int BYTES, int C, class Result>
constexpr int RESIDENT_BLOCKS =
    BYTES == 2 || (C > 2 && std::is_same_v<Result, CuvPairSums>) ? 1 : BLOCKS_PER_MULTIPROCESSOR;

template <int BYTES, int C, class Result>
__global__ void
__launch_bounds__ (THREADS, RESIDENT_BLOCKS<BYTES, C, Result>) sum_words (
    const __grid_constant__ PlaneJobs<CuvSumsJob> all_jobs, Tally *tallies, Result *results)
{
  await_earlier_kernels ();

  const PlaneJob<CuvSumsJob> own = all_jobs.of_this_block<C> ();

  with_slots<C> (own.job.a.slots,
      [&] (auto slots) { measure<BYTES, decltype (slots)::value> (own, tallies, results); });
}

template <int BYTES, int C, class Result>
void
launch_planes (CuvExecutor *executor, const char *name, const CuvImage *a, const CuvImage *b,
    const CuvWeights *weights, Result *results)
{
  const int blocks = executor->multiprocessors * RESIDENT_BLOCKS<BYTES, C, Result>;
  Tally *tallies = (Tally *) cuv_tally (executor, PLANES_PER_LAUNCH * sizeof (Tally));

  launch_planes<CuvSumsJob> (
      a,
      [&] (PlaneJobs<CuvSumsJob> &all_jobs, int p) {
        const CuvPlane &plane = a->planes[p];
        const int most = cuv_ceil_div (groups_in_row (plane) * plane.height, THREADS);

        all_jobs.add ({ plane, b->planes[p], cuv_weights_for (weights, &plane) },
            cuv_max (cuv_min (most, fair_share (blocks, a, p)), cuv_ceil_div (most, MOST_GROUPS)));
      },
      [&] (const PlaneJobs<CuvSumsJob> &all_jobs) {
        launch (executor, { name, all_jobs.grid, THREADS }, sum_words<BYTES, C, Result>, all_jobs,
            tallies, results);
      });
}

template <class Result>
bool
launch_sums (CuvExecutor *executor, const char *name, const CuvImage *a, const CuvImage *b,
    const CuvWeights *weights, Result *results)
{
  const int bytes = cuv_depth_size (a->planes[0].type.depth), slots = most_slots (a);

  if (bytes == 1)
    dispatch<1, 2, 3, 4> (slots, [&] (auto c) {
      launch_planes<1, decltype (c)::value> (executor, name, a, b, weights, results);
    });
  else if (bytes == 2 && slots <= 2)
    dispatch<1, 2> (slots, [&] (auto c) {
      launch_planes<2, decltype (c)::value> (executor, name, a, b, weights, results);
    });
  else
    return false;
  return true;
}

} // namespace

bool
cuv_stats_words_gpu (
    CuvExecutor *executor, const CuvImage *image, const CuvWeights *weights, CuvStats *results)
{
  return launch_sums (executor, "take statistics of words", image, image, weights, results);
}

bool
cuv_pair_sums_words_gpu (CuvExecutor *executor, const CuvImage *a, const CuvImage *b,
    const CuvWeights *weights, CuvPairSums *results)
{
  return launch_sums (executor, "compare words", a, b, weights, results);
}
