/* Sums of the pixels that are too large for sums_words.cu. A layer of the grid takes one channel,
 * whose samples are read one by one, and latency bounds that. Those of 16 bits are added as
 * integers, and f32 as pairs of floats. A thread that meets extreme f32 starts again in double. */
#include "kernels/core/twofold.cuh"
#include "kernels/measure/pivot.h"
#include "kernels/measure/reduce.cuh"
#include "kernels/measure/sums.h"

namespace {

constexpr int THREADS = 256;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 3;
constexpr int BATCH = 8, LAYERS = 4;

struct Channels {
  CuvSumsJob job[LAYERS];
};

/* Stored is uint16_t, uint32_t or double, by the size of a sample. It is float for f32 that is
 * summed without double. */
template <class Stored, class Whole, class Single>
using Choose = std::conditional_t<sizeof (Stored) == 2, Whole,
    std::conditional_t<std::is_same_v<Stored, float>, Single, double>>;
template <class Stored> using ValueOf = Choose<Stored, int, float>;
template <class Stored> using SumOf = Choose<Stored, int64_t, Twofold>;

template <class Value>
__device__ auto
difference (Value a, Value b)
{
  if constexpr (std::is_same_v<Value, float>)
    return Twofold::sum (a, -b);
  else
    return a - b;
}

template <class Number>
__device__ Number
magnitude (Number value)
{
  if constexpr (std::is_same_v<Number, Twofold>)
    return value.high < 0 ? -value : value;
  else
    return abs (value);
}

template <class Stored>
__device__ ValueOf<Stored>
decode (Stored bits, CuvSampleType type)
{
  if constexpr (sizeof (Stored) == 2)
    return (type.depth == CUV_S16 ? (int16_t) bits : bits) >> type.shift;
  else if constexpr (std::is_same_v<Stored, uint32_t>)
    return type.depth == CUV_S32 ? (double) (int32_t) bits : (double) __uint_as_float (bits);
  else
    return bits;
}

/* Calls @visit with each selected sample of this thread, in raster order. */
template <class Stored, bool PAIRED, class Visit>
__device__ void
for_each_sample (const CuvSumsJob &job, Visit visit)
{
  for (int y = blockIdx.x; y < job.a.height; y += gridDim.x) {
    const uint8_t *row_a = cuv_plane_row (&job.a, y), *row_b = cuv_plane_row (&job.b, y);

    for (int first = threadIdx.x; first < job.a.width; first += BATCH * THREADS) {
      Stored a[BATCH], b[BATCH];
      bool selected[BATCH];

#pragma unroll
      for (int i = 0; i < BATCH; i++) {
        const int x = min (first + i * THREADS, job.a.width - 1);

        selected[i] =
            x == first + i * THREADS && (!job.weights.data || cuv_plane_row (&job.weights, y)[x]);
        a[i] = __ldg ((const Stored *) (row_a + (unsigned) (x * job.a.step)));
        b[i] = PAIRED ? __ldg ((const Stored *) (row_b + (unsigned) (x * job.a.step))) : 0;
      }
#pragma unroll
      for (int i = 0; i < BATCH; i++)
        if (selected[i])
          visit (decode (a[i], job.a.type), decode (b[i], job.b.type),
              y * job.a.width + first + i * THREADS);
    }
  }
}

template <class Stored>
__device__ CuvStats
measure (const CuvSumsJob &job, const CuvStats *kind)
{
  using Value = ValueOf<Stored>;
  using Sum = SumOf<Stored>;
  constexpr bool WHOLE = std::is_integral_v<Value>;
  const Value pivot = cuv_pivot (&job.a, &job.weights, 0);
  int count = 0, nonzero = 0, min_at = INT32_MAX, max_at = INT32_MAX;
  Sum absolute = 0, sum = 0, squares = 0;
  Value least = INT32_MAX, most = INT32_MIN;

  for_each_sample<Stored, false> (job, [&] (Value value, Value, int at) {
    const auto offset = difference (value, pivot);

    if constexpr (!WHOLE)
      if (job.finite_only && !isfinite (value))
        return;
    count++;
    nonzero += value != 0;
    absolute += abs (value);
    sum += offset;
    squares += (Sum) offset * offset;
    if (value < least || (!WHOLE && min_at == INT32_MAX && value == value))
      least = value, min_at = at;
    if (value > most || (!WHOLE && max_at == INT32_MAX && value == value))
      most = value, max_at = at;
  });

  if constexpr (std::is_same_v<Stored, float>)
    if (!is_moderate (absolute.high) || !is_moderate (pivot))
      return measure<uint32_t> (job, kind);

  CuvStats part = { (double) count, (double) nonzero, (double) absolute,
    { (double) pivot, (double) sum, (double) squares }, INFINITY, -INFINITY, INT32_MAX, INT32_MAX };
  if (min_at != INT32_MAX)
    cuv_stats_take_extremes (&part, least, min_at, most, max_at);
  return part;
}

template <class Stored>
__device__ CuvPairSums
measure (const CuvSumsJob &job, const CuvPairSums *kind)
{
  using Value = ValueOf<Stored>;
  using Sum = SumOf<Stored>;
  const Value pivot_a = cuv_pivot (&job.a, &job.weights, 0),
              pivot_b = cuv_pivot (&job.b, &job.weights, 0);
  Sum sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0, absolute = 0, squared = 0;
  decltype (difference (pivot_a, pivot_b)) worst = 0;
  float size_a = 0, size_b = 0;
  int count = 0;

  for_each_sample<Stored, true> (job, [&] (Value first, Value second, int) {
    const auto a = difference (first, pivot_a), b = difference (second, pivot_b),
               gap = magnitude (difference (first, second));

    count++;
    sum_a += a;
    sum_b += b;
    aa += (Sum) a * a;
    bb += (Sum) b * b;
    ab += (Sum) a * b;
    absolute += gap;
    squared += (Sum) gap * gap;
    worst = gap > worst ? gap : worst;
    size_a += fabsf (first);
    size_b += fabsf (second);
  });

  if constexpr (std::is_same_v<Stored, float>)
    if (!is_moderate (size_a) || !is_moderate (size_b) || !is_moderate (worst.high) ||
        !is_moderate (pivot_a) || !is_moderate (pivot_b))
      return measure<uint32_t> (job, kind);

  return { (double) count, { (double) pivot_a, (double) sum_a, (double) aa },
    { (double) pivot_b, (double) sum_b, (double) bb }, (double) ab, (double) absolute,
    (double) squared, (double) worst };
}

struct Merge {
  __device__ CuvStats operator() (CuvStats a, const CuvStats &b) const
  {
    return cuv_stats_merge (&a, &b), a;
  }

  __device__ CuvPairSums operator() (CuvPairSums a, const CuvPairSums &b) const
  {
    return cuv_pair_sums_merge (&a, &b), a;
  }
};

template <class Stored, class Result>
__global__ void
__launch_bounds__ (THREADS, BLOCKS_PER_MULTIPROCESSOR) sum_channels (
    const __grid_constant__ Channels channels, const GridParts<Result> memory, Result *results)
{
  await_earlier_kernels ();

  reduce_grid<THREADS> (
      memory, measure<Stored> (channels.job[blockIdx.z], results), Merge (), results + blockIdx.z);
}

template <class Result>
void
launch_sums (CuvExecutor *executor, const char *name, const CuvImage *a, const CuvImage *b,
    const CuvWeights *weights, bool finite_only, Result *results)
{
  const CuvPlane &top = a->planes[0];
  const int bytes = cuv_depth_size (top.type.depth);

  for (int first = 0; first < a->channels; first += LAYERS) {
    const int layers = cuv_min (a->channels - first, LAYERS);
    Channels channels = {};
    double load = 0;

    for (int i = 0; i < layers; i++) {
      const CuvPlane view = cuv_image_channel (a, first + i);

      channels.job[i] = { view, cuv_image_channel (b, first + i), cuv_weights_for (weights, &view),
        finite_only };
      load += (double) view.width * view.height / top.width / top.height;
    }

    const int due = ceil (executor->multiprocessors * BLOCKS_PER_MULTIPROCESSOR / load);
    const dim3 grid (cuv_min (top.height, due), 1, layers);
    launch (executor, { name, grid, THREADS },
        bytes == 2                    ? sum_channels<uint16_t, Result> :
            top.type.depth == CUV_F32 ? sum_channels<float, Result> :
            bytes == 4                ? sum_channels<uint32_t, Result> :
                                        sum_channels<double, Result>,
        channels, GridParts<Result> (executor, grid), results + first);
  }
}

} // namespace

void
cuv_stats_gpu (CuvExecutor *executor, const CuvImage *image, const CuvWeights *weights,
    bool finite_only, CuvStats *results)
{
  launch_sums (
      executor, generic (executor, "take statistics"), image, image, weights, finite_only, results);
}

void
cuv_pair_sums_gpu (CuvExecutor *executor, const CuvImage *a, const CuvImage *b,
    const CuvWeights *weights, CuvPairSums *results)
{
  launch_sums (executor, generic (executor, "compare samples"), a, b, weights, false, results);
}
