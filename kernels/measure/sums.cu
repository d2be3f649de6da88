/* Sums of the pixels that are too large for sums_words.cu. A layer of the grid takes one channel,
 * whose samples are read one by one, and latency bounds that. Those of 16 bits are added as
 * integers. */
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

/* Stored is uint16_t, uint32_t or double, by the size of a sample. */
template <class Stored> using ValueOf = std::conditional_t<sizeof (Stored) == 2, int, double>;
template <class Stored> using SumOf = std::conditional_t<sizeof (Stored) == 2, int64_t, double>;

template <class Stored>
__device__ ValueOf<Stored>
decode (Stored bits, CuvSampleType type)
{
  if constexpr (sizeof (Stored) == 2)
    return (type.depth == CUV_S16 ? (int16_t) bits : bits) >> type.shift;
  else if constexpr (sizeof (Stored) == 4)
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
measure (const CuvSumsJob &job, const CuvStats *)
{
  using Value = ValueOf<Stored>;
  using Sum = SumOf<Stored>;
  constexpr bool WHOLE = std::is_integral_v<Value>;
  const Value pivot = cuv_pivot (&job.a, &job.weights, 0);
  int count = 0, nonzero = 0, min_at = INT32_MAX, max_at = INT32_MAX;
  Sum absolute = 0, sum = 0, squares = 0;
  Value least = INT32_MAX, most = INT32_MIN;

  for_each_sample<Stored, false> (job, [&] (Value value, Value, int at) {
    if (!WHOLE && job.finite_only && !isfinite ((double) value))
      return;
    count++;
    nonzero += value != 0;
    absolute += abs (value);
    sum += value - pivot;
    squares += (Sum) (value - pivot) * (value - pivot);
    if (value < least || (!WHOLE && min_at == INT32_MAX && value == value))
      least = value, min_at = at;
    if (value > most || (!WHOLE && max_at == INT32_MAX && value == value))
      most = value, max_at = at;
  });

  CuvStats part = { (double) count, (double) nonzero, (double) absolute,
    { (double) pivot, (double) sum, (double) squares }, INFINITY, -INFINITY, INT32_MAX, INT32_MAX };
  if (min_at != INT32_MAX)
    cuv_stats_take_extremes (&part, least, min_at, most, max_at);
  return part;
}

template <class Stored>
__device__ CuvPairSums
measure (const CuvSumsJob &job, const CuvPairSums *)
{
  using Value = ValueOf<Stored>;
  using Sum = SumOf<Stored>;
  const Value pivot_a = cuv_pivot (&job.a, &job.weights, 0),
              pivot_b = cuv_pivot (&job.b, &job.weights, 0);
  Sum sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0, absolute = 0, squared = 0;
  Value worst = 0;
  int count = 0;

  for_each_sample<Stored, true> (job, [&] (Value first, Value second, int) {
    const Value a = first - pivot_a, b = second - pivot_b, gap = abs (first - second);

    count++;
    sum_a += a;
    sum_b += b;
    aa += (Sum) a * a;
    bb += (Sum) b * b;
    ab += (Sum) a * b;
    absolute += gap;
    squared += (Sum) gap * gap;
    worst = gap > worst ? gap : worst;
  });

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
        bytes == 2     ? sum_channels<uint16_t, Result> :
            bytes == 4 ? sum_channels<uint32_t, Result> :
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
