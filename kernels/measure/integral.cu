/* The table in two launches, over bands of a few rows. The first finds the sum of each column above
 * each band. In the second a block takes one band: a thread runs its four columns on down the band,
 * and one scan across the block serves all the band's rows. Writing the table bounds it. */
#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"
#include "kernels/core/sample.h"
#include "kernels/measure/integral.h"

#include <cub/block/block_scan.cuh>

namespace {

constexpr int QUAD = 4;
constexpr int BAND_THREADS = 256;
constexpr int STRIP_QUADS = 8, STRIP_PARTS = 64; /* a block of the first launch */
constexpr int STRIP_THREADS = STRIP_QUADS * STRIP_PARTS;

static_assert ((uint64_t) UINT8_MAX * CUV_MAX_SIZE * QUAD * BAND_THREADS <= UINT32_MAX);

/* Stands for samples of a type that is looked up at run time. */
struct Any;

template <class T, int N> struct alignas (sizeof (T) * N % 16 ? 4 : 16) Vector {
  T at[N];

  __device__ Vector operator+ (Vector other) const
  {
#pragma unroll
    for (int i = 0; i < N; i++)
      other.at[i] += at[i];
    return other;
  }
};

template <class Sum> struct Job : CuvIntegralJob {
  /* A part is `share` adjacent bands. For each column, `above_band` has the sum above each band
   * within that band's part, and `above_part` the sum above each part. */
  Sum *above_band, *above_part;
  int above_stride, bands, share;
};

/* The terms that 4 × C samples add, from sample @first on. Those of Any type lie @spacing apart. */
template <class T, int C, class Sum, class Squared>
__device__ Vector<Sum, QUAD * C>
load_terms (const Job<Sum> &job, Squared, int first, int spacing, int y)
{
  const CuvPlane &src = job.src;
  const int count = src.width * src.slots;
  const uint8_t *row = cuv_plane_row (&src, min (y, src.height - 1));
  Vector<Sum, QUAD * C> terms;

  /* What lies past the frame reaches no sum within it, so any sample will do. */
  if constexpr (std::is_same_v<T, uint8_t>) {
    const Quad<C> quad = *(const Quad<C> *) (row + (first < count ? first : 0));

#pragma unroll
    for (int i = 0; i < QUAD * C; i++)
      terms.at[i] = quad.sample (i / C, i % C);
  } else if constexpr (std::is_same_v<T, uint16_t>) {
    const uint2 pairs = *(const uint2 *) (row + 2 * (first < count ? first : 0));

#pragma unroll
    for (int i = 0; i < QUAD; i++)
      terms.at[i] = (uint16_t) ((i < 2 ? pairs.x : pairs.y) >> i % 2 * 16) >> src.type.shift;
  } else {
#pragma unroll
    for (int i = 0; i < QUAD; i++) {
      const int at = min (first + i * spacing, count - 1);

      if constexpr (std::is_same_v<Sum, double>)
        terms.at[i] = ((const float *) row)[at];
      else
        terms.at[i] = cuv_sample_get_integer (src.type, row, at);
    }
  }
#pragma unroll
  for (int i = 0; i < QUAD * C; i++)
    terms.at[i] *= Squared::value ? terms.at[i] : 1;
  return terms;
}

/* Calls @body with whether terms are squared, as a constant. A choice for each term would double
 * the instructions. */
template <class Body>
__device__ void
with_squaring (const CuvIntegralJob &job, Body body)
{
  if (job.squared)
    body (std::true_type ());
  else
    body (std::false_type ());
}

/* A block takes a narrow strip of the whole height, and a thread a few bands of that. */
template <class T, class Sum, int BAND>
__global__ void
__launch_bounds__ (STRIP_THREADS, 1) sum_columns (const __grid_constant__ Job<Sum> job)
{
  await_earlier_kernels ();

  constexpr int IN_FLIGHT = std::is_same_v<T, Any> ? 2 : 4; /* bands */
  using Sums = Vector<Sum, QUAD>;
  __shared__ Sums totals[STRIP_PARTS][STRIP_QUADS];
  const int first = QUAD * thread_x (), begin = threadIdx.y * job.share;
  const int end = first < job.above_stride ? min (begin + job.share, job.bands) : 0;
  Sums sums = {};

#pragma unroll 1
  for (int band = begin; band < end; band += IN_FLIGHT) {
    Sums own[IN_FLIGHT] = {};

    with_squaring (job, [&] (auto squared) {
#pragma unroll
      for (int j = 0; j < IN_FLIGHT * BAND; j++)
        own[j / BAND] = own[j / BAND] + load_terms<T, 1> (job, squared, first, 1, band * BAND + j);
    });
#pragma unroll
    for (int i = 0; i < IN_FLIGHT && band + i < end; i++) {
      *(Sums *) (job.above_band + (size_t) (band + i) * job.above_stride + first) = sums;
      sums = sums + own[i];
    }
  }
  totals[threadIdx.y][threadIdx.x] = sums;
  __syncthreads ();

  /* A thread for each of the strip's columns adds up the parts. */
  const int thread = threadIdx.y * STRIP_QUADS + threadIdx.x,
            column = blockIdx.x * STRIP_QUADS * QUAD + thread;
  Sum sum = 0;

  if (thread >= STRIP_QUADS * QUAD || column >= job.above_stride)
    return;
#pragma unroll 8
  for (int part = 0; part < STRIP_PARTS; part++) {
    job.above_part[part * job.above_stride + column] = sum;
    sum += totals[part][thread / QUAD].at[thread % QUAD];
  }
}

template <class Out, class Sum>
__device__ Out
to_result (Sum sum)
{
  if constexpr (std::is_same_v<Sum, uint64_t>)
    return (Out) (int64_t) sum;
  else
    return (Out) sum;
}

template <class T, class Out, class Sum, int N>
__device__ void
store_as (const CuvPlane &dst, int x, int slot, int y, const Vector<Sum, N> &sums)
{
  Out *row = (Out *) cuv_plane_row (&dst, y);
  Vector<Out, N> results;

#pragma unroll
  for (int i = 0; i < N; i++)
    results.at[i] = to_result<Out> (sums.at[i]);
  if constexpr (std::is_same_v<T, Any>) {
    if (dst.slots > 1) {
#pragma unroll
      for (int i = 0; i < N; i++)
        row[(x + i) * dst.slots + slot] = results.at[i];
      return;
    }
  }
  *(Vector<Out, N> *) (row + x * dst.slots) = results;
}

template <class T, class Sum, int N>
__device__ void
store_sums (const CuvPlane &dst, int x, int slot, int y, const Vector<Sum, N> &sums)
{
  if (x >= dst.width || y >= dst.height)
    return;
  if (dst.type.depth == CUV_F32)
    store_as<T, float> (dst, x, slot, y, sums);
  else if (dst.type.depth == CUV_F64)
    store_as<T, double> (dst, x, slot, y, sums);
  else
    store_as<T, uint32_t> (dst, x, slot, y, sums);
}

/* Only frames of unsigned samples have alpha. */
template <class Sum>
__device__ Sum
kept_sample (const Job<Sum> &job, int x, int y)
{
  const CuvPlane &src = job.src;

  if (x < 0 || x >= src.width || y >= src.height)
    return 0;
  return cuv_sample_get_integer ({ src.type.depth == CUV_U8 ? CUV_U8 : CUV_U16 },
      cuv_plane_row (&src, y), x * src.slots + job.kept_slot);
}

__device__ void
prefetch_near (const void *address)
{
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

/* A block makes all C slots of a band, or one slot if the type is Any. A Sum has to hold only the
 * columns that the block takes in one turn. */
template <class T, int C, class Sum, class Total, int BAND>
__global__ void
__launch_bounds__ (BAND_THREADS, 2) sum_bands (const __grid_constant__ Job<Sum> job)
{
  await_earlier_kernels ();

  constexpr bool ANY = std::is_same_v<T, Any>;
  using Columns = Vector<Sum, QUAD * C>;
  using Rows = Vector<Sum, BAND * C>;
  using Scan = cub::BlockScan<Rows, BAND_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  const int slots = ANY ? job.src.slots : C, slot = blockIdx.x, top = blockIdx.y * BAND;
  const Sum *above_band = job.above_band + (size_t) blockIdx.y * job.above_stride,
            *above_part = job.above_part + blockIdx.y / job.share * job.above_stride;
  Total earlier[BAND * C] = {};

  for (int left = 0; left < job.dst.width; left += QUAD * BAND_THREADS) {
    const int x = left + QUAD * threadIdx.x, first = (x < job.src.width ? x : 0) * slots + slot;
    Columns columns[BAND];
    Rows own = {}, before, all;

    if constexpr (ANY) {
#pragma unroll
      for (int i = 0; i < QUAD; i++)
        columns[0].at[i] = above_band[first + i * slots] + above_part[first + i * slots];
    } else {
      columns[0] =
          *(const Columns *) (above_band + first) + *(const Columns *) (above_part + first);
    }
    with_squaring (job, [&] (auto squared) {
#pragma unroll
      for (int j = 0; j < BAND; j++)
        columns[j] =
            columns[max (j - 1, 0)] + load_terms<T, C> (job, squared, first, slots, top + j);
    });
#pragma unroll
    for (int i = 0; i < BAND * QUAD * C; i++)
      own.at[i / (QUAD * C) * C + i % C] += columns[i / (QUAD * C)].at[i % (QUAD * C)];
    if (const int next = x + QUAD * BAND_THREADS; !ANY && next < job.src.width) {
      prefetch_near (above_band + next * C);
      prefetch_near (above_part + next * C);
      /* A few adjacent threads read from the same line of each row. */
      for (int j = threadIdx.x % 4; j < BAND; j += 4)
        prefetch_near (
            cuv_plane_row (&job.src, min (top + j, job.src.height - 1)) + next * job.src.step);
    }
    __syncthreads ();
    Scan (storage).ExclusiveScan (
        own, before, Rows{}, [] (const Rows &a, const Rows &b) { return a + b; }, all);

    if (job.margin && top == 0)
      store_sums<T> (job.dst, x, slot, 0, Columns{});
#pragma unroll
    for (int j = 0; j < BAND; j++) {
      Vector<Total, QUAD * C> sums;

#pragma unroll
      for (int c = 0; c < C; c++) {
        Total run = earlier[j * C + c] + before.at[j * C + c];

#pragma unroll
        for (int i = c; i < QUAD * C; i += C) {
          const Total without = run;

          run += columns[j].at[i];
          sums.at[i] = job.margin ? without : run;
        }
        earlier[j * C + c] += all.at[j * C + c];
      }
      if (slots == CUV_MAX_INTERLEAVED && job.kept_slot >= 0) {
#pragma unroll
        for (int i = 0; i < QUAD * C; i++)
          if (slot + i % C == job.kept_slot)
            sums.at[i] = kept_sample (job, x + i / C - job.margin, top + j);
      }
      store_sums<T> (job.dst, x, slot, top + j + job.margin, sums);
    }
  }
}

/* A band is as high as the registers allow. Nine rows divide the usual heights. */
template <class T, int C, class Sum, class Total = Sum, int BAND = C * sizeof (Sum) == 4 ? 9 : 4>
void
integrate (CuvExecutor *executor, const CuvIntegralJob *plan)
{
  constexpr bool ANY = std::is_same_v<T, Any>;
  Job<Sum> job = { *plan };

  job.bands = cuv_ceil_div (job.src.height, BAND);
  job.above_stride = cuv_round_up (job.src.width, QUAD) * job.src.slots;
  job.share = cuv_ceil_div (job.bands, STRIP_PARTS);
  job.above_band = (Sum *) cuv_scratch (executor, sizeof (Sum) * job.bands * job.above_stride);
  job.above_part = (Sum *) cuv_scratch (executor, sizeof (Sum) * STRIP_PARTS * job.above_stride);
  launch (executor,
      { "sum columns", cover (job.above_stride, 1, QUAD * STRIP_QUADS),
          { STRIP_QUADS, STRIP_PARTS } },
      sum_columns<T, Sum, BAND>, job);
  launch (executor,
      { ANY ? generic (executor, "sum bands of any type") : "sum bands",
          dim3 (ANY ? job.src.slots : 1, job.bands), BAND_THREADS },
      sum_bands<T, C, Sum, Total, BAND>, job);
}

} // namespace

void
cuv_integral_gpu (CuvExecutor *executor, const CuvIntegralJob *job)
{
  const CuvDepth depth = job->src.type.depth;
  const bool grey = job->src.slots == 1;

  if (job->sum_type == CUV_SUM_DOUBLE)
    integrate<Any, 1, double> (executor, job);
  else if (job->sum_type == CUV_SUM_128)
    integrate<Any, 1, __int128_t> (executor, job);
  else if (job->sum_type == CUV_SUM_32 && depth == CUV_U8)
    dispatch<1, 2, 3, 4> (job->src.slots, [&] (auto slots) {
      integrate<uint8_t, decltype (slots)::value, uint32_t> (executor, job);
    });
  else if (depth == CUV_U8 && grey && !job->squared)
    integrate<uint8_t, 1, uint32_t, uint64_t> (executor, job);
  else if (depth == CUV_U8 && grey)
    integrate<uint8_t, 1, uint64_t> (executor, job);
  else if (depth == CUV_U16 && grey && job->sum_type == CUV_SUM_32)
    integrate<uint16_t, 1, uint32_t> (executor, job);
  else if (depth == CUV_U16 && grey)
    integrate<uint16_t, 1, uint64_t> (executor, job);
  else
    integrate<Any, 1, uint64_t> (executor, job);
}
