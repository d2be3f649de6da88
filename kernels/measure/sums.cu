/* Sums of any type. A layer of the grid takes one slot and a block every so many rows, a sample a
 * thread at a time, so the latency of loads bounds it. Threads add 16-bit samples as integers.
 * sums_bytes.cu has the tuned 8-bit path. */
#include "kernels/measure/pivot.h"
#include "kernels/measure/reduce.cuh"
#include "kernels/measure/sums.h"

namespace {

constexpr int THREADS = 256;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 6;
constexpr int BATCH = 4;

template <class Value> using SumOf = std::conditional_t<std::is_integral_v<Value>, int64_t, double>;

template <class Value>
__device__ Value
load (const CuvPlane &plane, int x, int y)
{
  if constexpr (std::is_integral_v<Value>)
    return cuv_sample_get_integer (
        plane.type, cuv_plane_row (&plane, y), x * plane.slots + blockIdx.z);
  else
    return cuv_sample_get (plane.type, cuv_plane_row (&plane, y), x * plane.slots + blockIdx.z);
}

/* Calls @visit with each selected sample of this thread, in raster order. */
template <class Value, bool PAIRED, class Visit>
__device__ void
for_each_sample (const CuvSumsJob &job, Visit visit)
{
  for (int y = blockIdx.x; y < job.a.height; y += gridDim.x) {
    for (int first = threadIdx.x; first < job.a.width; first += BATCH * THREADS) {
      Value a[BATCH], b[BATCH];
      bool selected[BATCH];

#pragma unroll
      for (int i = 0; i < BATCH; i++) {
        const int x = min (first + i * THREADS, job.a.width - 1);

        selected[i] =
            x == first + i * THREADS && (!job.weights.data || cuv_plane_row (&job.weights, y)[x]);
        a[i] = load<Value> (job.a, x, y);
        b[i] = PAIRED ? load<Value> (job.b, x, y) : 0;
      }
#pragma unroll
      for (int i = 0; i < BATCH; i++)
        if (selected[i])
          visit (a[i], b[i], y * job.a.width + first + i * THREADS);
    }
  }
}

template <class Value>
__global__ void
__launch_bounds__ (THREADS) stats_any (
    const __grid_constant__ CuvSumsJob job, const GridParts<CuvStats> memory, CuvStats *results)
{
  await_earlier_kernels ();

  using Sum = SumOf<Value>;
  const int channel = job.a.channel[blockIdx.z];

  if (channel == CUV_PADDING)
    return;

  const Value pivot = cuv_pivot (&job.a, &job.weights, blockIdx.z);
  int count = 0, nonzero = 0, min_at = INT32_MAX, max_at = INT32_MAX;
  Sum absolute = 0, sum = 0, squares = 0;
  Value least = 0, most = 0;

  for_each_sample<Value, false> (job, [&] (Value value, Value, int at) {
    count++;
    nonzero += value != 0;
    absolute += abs (value);
    sum += value - pivot;
    squares += (Sum) (value - pivot) * (value - pivot);
    if (value < least || (min_at == INT32_MAX && value == value))
      least = value, min_at = at;
    if (value > most || (max_at == INT32_MAX && value == value))
      most = value, max_at = at;
  });

  CuvStats part = { (double) count, (double) nonzero, (double) absolute,
    { (double) pivot, (double) sum, (double) squares }, INFINITY, -INFINITY, INT32_MAX, INT32_MAX };
  if (min_at != INT32_MAX)
    cuv_stats_take_extremes (&part, least, min_at, most, max_at);
  reduce_grid<THREADS> (
      memory, part, [] (CuvStats a, const CuvStats &b) { return cuv_stats_merge (&a, &b), a; },
      results + channel);
}

template <class Value>
__global__ void
__launch_bounds__ (THREADS) pair_sums_any (const __grid_constant__ CuvSumsJob job,
    const GridParts<CuvPairSums> memory, CuvPairSums *results)
{
  await_earlier_kernels ();

  using Sum = SumOf<Value>;
  const int channel = job.a.channel[blockIdx.z];

  if (channel == CUV_PADDING)
    return;

  const Value pivot_a = cuv_pivot (&job.a, &job.weights, blockIdx.z),
              pivot_b = cuv_pivot (&job.b, &job.weights, blockIdx.z);
  Sum sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0, absolute = 0, squared = 0;
  Value worst = 0;
  int count = 0;

  for_each_sample<Value, true> (job, [&] (Value first, Value second, int) {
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

  const CuvPairSums part = { (double) count, { (double) pivot_a, (double) sum_a, (double) aa },
    { (double) pivot_b, (double) sum_b, (double) bb }, (double) ab, (double) absolute,
    (double) squared, (double) worst };
  reduce_grid<THREADS> (
      memory, part,
      [] (CuvPairSums a, const CuvPairSums &b) { return cuv_pair_sums_merge (&a, &b), a; },
      results + channel);
}

dim3
grid_for (const CuvExecutor *executor, const CuvPlane &plane)
{
  return dim3 (
      cuv_min (plane.height,
          cuv_ceil_div (executor->multiprocessors * BLOCKS_PER_MULTIPROCESSOR, plane.slots)),
      1, plane.slots);
}

} // namespace

void
cuv_stats_gpu (CuvExecutor *executor, const CuvSumsJob *job, CuvStats *results)
{
  const dim3 grid = grid_for (executor, job->a);

  launch (executor, { "take statistics", grid, THREADS },
      job->a.type.depth <= CUV_S16 ? stats_any<int> : stats_any<double>, *job,
      GridParts<CuvStats> (executor, grid), results);
}

void
cuv_pair_sums_gpu (CuvExecutor *executor, const CuvSumsJob *job, CuvPairSums *results)
{
  const dim3 grid = grid_for (executor, job->a);

  launch (executor, { "compare samples", grid, THREADS },
      job->a.type.depth <= CUV_S16 ? pair_sums_any<int> : pair_sums_any<double>, *job,
      GridParts<CuvPairSums> (executor, grid), results);
}
