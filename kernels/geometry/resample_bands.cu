/* Resampling in one launch, in floats: of 16 bits, for which halves are too coarse, and of bytes
 * where there are no tensor cores.
 *
 * Outputs come in groups of four, whose windows mostly overlap, so a sample is read once for four
 * sums. A block makes a band in shared memory, with a thread for 8 bytes of each group of rows.
 * Then it takes each group of columns, with a lane for each row. So adjacent lanes always share
 * their weights. Instructions and the L1 cache bound it. */
#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"
#include "kernels/geometry/resample.h"

#include <numeric>
#include <vector>

namespace {

constexpr int GROUP = 4, THREADS = 256;

/* Pixels of several samples need a wide band, or it is mostly margin. */
constexpr int
band_rows (int size, int slots)
{
  return slots > 2 ? 8 : 16 * size;
}

/* Of a row. Each thread makes 8 bytes of a group of rows. */
constexpr int
band_samples (int size, int slots)
{
  return THREADS * GROUP / band_rows (size, slots) * sizeof (uint2) / size;
}

/* For pixels of C samples of SIZE bytes. */
template <int SIZE, int C> struct Band {
  static constexpr int ROWS = band_rows (SIZE, C), SAMPLES = band_samples (SIZE, C);
  static constexpr int OWN = sizeof (uint2) / SIZE, COLUMNS = SAMPLES / OWN; /* of threads */

  /* The extra element spreads a column over the banks. */
  using Row = float4[SAMPLES / 4 + 1];
};

/* Past these, two passes are faster. */
constexpr double MAX_SCALE = 8;
constexpr int MIN_GROUPS = 2;

/* A block makes no more groups of columns than its band has samples, over this. */
constexpr int SAMPLES_PER_GROUP = 4;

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
  int word_pixels;  /* the fewest that fill whole words of 8 bytes */
};

__device__ void
add_to_group (float (&sums)[GROUP], float4 weights, float sample)
{
  sums[0] += weights.x * sample;
  sums[1] += weights.y * sample;
  sums[2] += weights.z * sample;
  sums[3] += weights.w * sample;
}

/* Makes this thread's part of the @rows of @group. The band starts at the source's byte @left. */
template <int SIZE, int C>
__device__ void
filter_down (const Job &job, int group, int left, typename Band<SIZE, C>::Row *rows)
{
  constexpr int OWN = Band<SIZE, C>::OWN;
  const CuvPlane &src = job.src;
  const int last_byte = src.width * src.step - 1, top = __ldg (job.y.first + group);
  const uint8_t *column = src.data + min (left + 8 * (int) threadIdx.x, last_byte & -8);
  const float4 *weights = job.y.weights + group * job.y.span;
  const uint32_t used = 0xffff >> src.type.shift << src.type.shift;
  const unsigned stride = src.stride;
  float sums[OWN][GROUP] = {};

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
      for (int i = 0; i < OWN; i++) {
        const uint32_t word = i < OWN / 2 ? words[t].x : words[t].y;

        add_to_group (sums[i], weight,
            as_tiny (SIZE == 1 ? byte_of (word, i % 4) : word >> i % 2 * 16 & used));
      }
    }
  }
#pragma unroll
  for (int j = 0; j < GROUP; j++)
#pragma unroll
    for (int i = 0; i < OWN; i += 4)
      rows[j][(threadIdx.x * OWN + i) / 4] = { sums[i][j], sums[i + 1][j], sums[i + 2][j],
        sums[i + 3][j] };
}

/* Returns the pixels of @group, whose inputs start at @samples. */
template <int SIZE, int C>
__device__ Quad<SIZE * C>
filter_across (const Job &job, int group, const float4 *samples)
{
  constexpr int IN_FLIGHT = C == 1 ? 2 : 1;
  const float4 *weights = job.x.weights + group * job.x.span;
  const CuvSampleType type = job.dst.type;
  float sums[C][GROUP] = {};
  Quad<SIZE * C> quad;

#pragma unroll IN_FLIGHT
  for (int pixel = 0; pixel < job.x.span; pixel += 4, samples += C) {
#pragma unroll
    for (int n = 0; n < C; n++) {
      const float4 four = samples[n];
      const float sample[] = { four.x, four.y, four.z, four.w };

#pragma unroll
      for (int i = 4 * n; i < 4 * n + 4; i++)
        add_to_group (sums[i % C], __ldg (weights + pixel + i / C), sample[i % 4]);
    }
  }

  auto whole = [&] (int i) { return round_sum (sums[i % C][i / C]); };
  auto code = [&] (int i) { return cuv_clamp (whole (i), 0, (1 << type.bits) - 1); };
#pragma unroll
  for (int w = 0; w < SIZE * C; w++) {
    if constexpr (SIZE == 1)
      quad.word[w] =
          pack_bytes (whole (4 * w), whole (4 * w + 1), whole (4 * w + 2), whole (4 * w + 3));
    else
      quad.word[w] = __byte_perm (code (2 * w), code (2 * w + 1), 0x5410) << type.shift;
  }
  return quad;
}

template <int SIZE, int C>
__global__ void
__launch_bounds__ (THREADS) resample_band (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  constexpr int ROWS = Band<SIZE, C>::ROWS;
  __shared__ typename Band<SIZE, C>::Row band[ROWS];
  const int first = blockIdx.x * job.block_groups,
            end = min (first + job.block_groups, job.x.count);
  const int left = __ldg (job.x.first + first) & -job.word_pixels;
  const int thread = threadIdx.y * Band<SIZE, C>::COLUMNS + threadIdx.x, row = thread % ROWS;
  const int y = blockIdx.y * ROWS + row;

  if (thread_y () < job.y.count)
    filter_down<SIZE, C> (job, thread_y (), left * SIZE * C, band + GROUP * threadIdx.y);
  __syncthreads ();
  if (y >= job.dst.height)
    return;
#pragma unroll 1
  for (int group = first + thread / ROWS; group < end; group += THREADS / ROWS)
    ((Quad<SIZE * C> *) cuv_plane_row (&job.dst, y))[group] = filter_across<SIZE, C> (
        job, group, band[row] + (__ldg (job.x.first + group) - left) * C / 4);
}

/* A group's inputs start at a multiple of four samples. */
Grouping
columns_of (const CuvResampleJob &job)
{
  return { job.x, job.src.slots == 4 ? 1 : 4, 1 };
}

int
word_pixels (const CuvPlane &plane)
{
  return sizeof (uint2) / std::gcd ((int) sizeof (uint2), plane.step);
}

/* How many groups of columns a band has the inputs for. */
int
groups_in_band (const CuvResampleJob &job)
{
  const int samples = band_samples (cuv_depth_size (job.src.type.depth), job.src.slots);
  const Grouping columns = columns_of (job);
  const int spare = samples / job.src.slots / 4 * 4 - columns.span () - 1 -
      cuv_max (word_pixels (job.src) - columns.alignment, 0);

  return (int) fmin (1 + spare / (GROUP * job.x.scale), samples / SAMPLES_PER_GROUP);
}

bool
suits (const CuvResampleJob &job)
{
  const CuvDepth depth = job.src.type.depth;

  return (depth == CUV_U8 || (depth == CUV_U16 && job.src.slots <= 2)) &&
      job.y.scale <= MAX_SCALE && groups_in_band (job) >= MIN_GROUPS &&
      cuv_resample_misalignment (&job.src) == 0 && cuv_resample_misalignment (&job.dst) == 0;
}

template <int SIZE, int C>
void
launch_bands (CuvExecutor *executor, const CuvResampleJob &from)
{
  const dim3 block (Band<SIZE, C>::COLUMNS, Band<SIZE, C>::ROWS / GROUP);
  const Job job = { from.src, from.dst, groups_of (executor, columns_of (from)),
    groups_of (executor, { from.y, 1, WEIGHT_SCALE / (1 << from.src.type.shift) }),
    groups_in_band (from), word_pixels (from.src) };

  launch (executor,
      { "resample in bands", cover (job.x.count, job.y.count, dim3 (job.block_groups, block.y)),
          block },
      resample_band<SIZE, C>, job);
}

} // namespace

bool
cuv_resample_in_bands (CuvExecutor *executor, const CuvResampleJob *jobs, int n_jobs)
{
  for (int p = 0; p < n_jobs; p++)
    if (!suits (jobs[p]))
      return false;

  for (const CuvResampleJob *job = jobs; job < jobs + n_jobs; job++) {
    if (job->src.type.depth == CUV_U8)
      dispatch<1, 2, 3, 4> (job->src.slots, [&] (auto c) { launch_bands<1, c> (executor, *job); });
    else
      dispatch<1, 2> (job->src.slots, [&] (auto c) { launch_bands<2, c> (executor, *job); });
  }
  return true;
}
