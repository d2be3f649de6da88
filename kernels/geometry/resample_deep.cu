/* Resampling of up to 16 bits in one launch, in floats, since halves are too coarse for them.
 *
 * Outputs come in groups of four, whose windows mostly overlap, so a sample is read once for four
 * sums. A block makes a band of 32 rows × 128 samples in shared memory, with a warp for each group
 * of rows. Then a warp takes each group of columns, with a lane for each row. So a warp's lanes
 * always share their weights. Instructions and the L1 cache bound it. */
#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"
#include "kernels/geometry/resample.h"

#include <vector>

namespace {

constexpr int GROUP = 4, WARPS = WARP / GROUP, BAND_SAMPLES = 4 * WARP;

/* Past these, two passes are faster. */
constexpr double MAX_SCALE = 8;
constexpr int MIN_GROUPS = 2;

/* The most groups of columns that a block makes. */
constexpr int MAX_GROUPS = 32;

/* What the table of an axis depends on. The struct has no padding. */
struct Grouping {
  CuvWindowAxis windows;
  int alignment; /* of a group's first input */
  float gain;

  int groups () const { return cuv_ceil_div (windows.outputs, GROUP); }
  int span () const
  {
    return cuv_round_up (
        (int) ceil ((GROUP - 1) * windows.scale) + windows.taps + alignment - 1, 4);
  }
};

/* Each group reads `span` inputs from its first, and each input has a weight for every output. */
struct Groups {
  const float4 *weights;
  const int *first;
  int count, span;
};

void
fill_groups (const void *key, void *table)
{
  const Grouping &grouping = *(const Grouping *) key;
  const int each = GROUP * grouping.span ();
  float *weights = (float *) table;
  int *first = (int *) (weights + grouping.groups () * each);
  std::vector<double> exact (grouping.windows.taps);

  memset (weights, 0, sizeof (float) * grouping.groups () * each);
  for (int i = 0; i < grouping.windows.outputs; i++) {
    const CuvWindow window = cuv_window_weigh (&grouping.windows, i, exact.data ());
    const int group = i / GROUP;

    if (i % GROUP == 0)
      first[group] = window.first & -grouping.alignment;
    for (int t = 0; t < window.count; t++)
      weights[group * each + (window.first + t - first[group]) * GROUP + i % GROUP] =
          exact[t] * grouping.gain;
  }
}

Groups
groups_of (CuvExecutor *executor, const Grouping &grouping)
{
  const int count = grouping.groups (), span = grouping.span ();
  const float4 *weights = (const float4 *) cuv_table (executor, fill_groups, &grouping,
      sizeof grouping, count * (span * sizeof (float4) + sizeof (int)));

  return { weights, weights ? (const int *) (weights + count * span) : nullptr, count, span };
}

struct Job {
  CuvPlane src, dst;
  Groups x, y;
  int block_groups; /* of columns */
};

__device__ void
add_to_group (float (&sums)[GROUP], float4 weights, float sample)
{
  sums[0] += weights.x * sample;
  sums[1] += weights.y * sample;
  sums[2] += weights.z * sample;
  sums[3] += weights.w * sample;
}

/* The extra element spreads a column over the banks. */
using BandRow = float4[BAND_SAMPLES / 4 + 1];

/* Makes the @rows of @group, from the source's byte @left on. */
__device__ void
filter_down (const Job &job, int group, int left, BandRow *rows)
{
  const CuvPlane &src = job.src;
  const int last_byte = src.width * src.step - 1, top = __ldg (job.y.first + group);
  const uint8_t *column = src.data + min (left + 8 * (int) threadIdx.x, last_byte & -8);
  const float4 *weights = job.y.weights + group * job.y.span;
  const uint32_t used = 0xffff >> src.type.shift << src.type.shift;
  const unsigned stride = src.stride;
  float sums[4][GROUP] = {};

#pragma unroll 1
  for (int first = 0; first < job.y.span; first += 4) {
    uint2 words[4];

#pragma unroll
    for (int t = 0; t < 4; t++)
      words[t] = __ldg ((const uint2 *) (column +
          (size_t) stride * (unsigned) min (top + first + t, src.height - 1)));
#pragma unroll
    for (int t = 0; t < 4; t++) {
      const float4 weight = __ldg (weights + first + t);

#pragma unroll
      for (int i = 0; i < 4; i++)
        add_to_group (
            sums[i], weight, as_tiny ((i < 2 ? words[t].x : words[t].y) >> i % 2 * 16 & used));
    }
  }
#pragma unroll
  for (int j = 0; j < GROUP; j++)
    rows[j][threadIdx.x] = { sums[0][j], sums[1][j], sums[2][j], sums[3][j] };
}

/* Returns the pixels of @group, whose inputs start at @samples. */
template <int C>
__device__ Quad<2 * C>
filter_across (const Job &job, int group, const float4 *samples)
{
  const float4 *weights = job.x.weights + group * job.x.span;
  const CuvSampleType type = job.dst.type;
  float sums[C][GROUP] = {};
  Quad<2 * C> quad;

#pragma unroll 2
  for (int n = 0; n < job.x.span * C / 4; n++) {
    const float4 four = samples[n];
    const float sample[] = { four.x, four.y, four.z, four.w };

#pragma unroll
    for (int i = 0; i < 4; i++)
      add_to_group (sums[i % C], __ldg (weights + 4 / C * n + i / C), sample[i]);
  }

  auto code = [&] (int i) {
    return cuv_clamp (round_sum (sums[i % C][i / C]), 0, (1 << type.bits) - 1);
  };
#pragma unroll
  for (int w = 0; w < 2 * C; w++)
    quad.word[w] = __byte_perm (code (2 * w), code (2 * w + 1), 0x5410) << type.shift;
  return quad;
}

template <int C>
__global__ void
__launch_bounds__ (WARPS *WARP) resample_band (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  __shared__ BandRow band[WARP];
  const int first = blockIdx.x * job.block_groups,
            end = min (first + job.block_groups, job.x.count);
  const int left = __ldg (job.x.first + first), y = blockIdx.y * WARP + threadIdx.x;

  if (thread_y () < job.y.count)
    filter_down (job, thread_y (), left * 2 * C, band + GROUP * threadIdx.y);
  __syncthreads ();
  if (y >= job.dst.height)
    return;
#pragma unroll 1
  for (int group = first + threadIdx.y; group < end; group += WARPS)
    ((Quad<2 * C> *) cuv_plane_row (&job.dst, y))[group] = filter_across<C> (
        job, group, band[threadIdx.x] + (__ldg (job.x.first + group) - left) * C / 4);
}

Grouping
columns_of (const CuvResampleJob &job)
{
  return { job.x, 4, 1 };
}

/* How many groups of columns a band has the inputs for. */
int
groups_in_band (const CuvResampleJob &job)
{
  const int spare = BAND_SAMPLES / job.src.slots - columns_of (job).span () - 1;

  return (int) fmin (1 + spare / (GROUP * job.x.scale), MAX_GROUPS);
}

bool
suits (const CuvResampleJob &job)
{
  return job.src.type.depth == CUV_U16 && job.src.slots <= 2 && job.y.scale <= MAX_SCALE &&
      groups_in_band (job) >= MIN_GROUPS && cuv_resample_misalignment (&job.src) == 0 &&
      cuv_resample_misalignment (&job.dst) == 0;
}

} // namespace

bool
cuv_resample_deep (CuvExecutor *executor, const CuvResampleJob *jobs, int n_jobs)
{
  for (int p = 0; p < n_jobs; p++)
    if (!suits (jobs[p]))
      return false;

  for (const CuvResampleJob *it = jobs; it < jobs + n_jobs; it++) {
    const Job job = { it->src, it->dst, groups_of (executor, columns_of (*it)),
      groups_of (executor, { it->y, 1, WEIGHT_SCALE / (1 << it->src.type.shift) }),
      groups_in_band (*it) };

    launch (executor,
        { "resample 16 bits", cover (job.x.count, job.y.count, dim3 (job.block_groups, WARPS)),
            dim3 (WARP, WARPS) },
        it->src.slots == 1 ? resample_band<1> : resample_band<2>, job);
  }
  return true;
}
