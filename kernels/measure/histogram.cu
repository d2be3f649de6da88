/* Blocks count in shared memory, add their counts to the grid's, and the last hands those over.
 *
 * For planes of 8 or 10 bits a block counts values rather than bins, in as many copies as fit. With
 * 8 bits that is one for each bank, so that lanes never collide, whether the frame is noise or
 * flat. Samples of 10 or 16 bits count as 8 if the bins allow it. Shared atomics and memory bound
 * it about equally.
 *
 * Other samples are counted by bin, which is found among cuv_bin_edges() if a float holds them. */
#include "kernels/core/sample.h"
#include "kernels/measure/bin_edges.h"
#include "kernels/measure/groups.cuh"
#include "kernels/measure/histogram.h"
#include "kernels/measure/reduce.cuh"

namespace {

constexpr int THREADS = 1024;
constexpr int COUNTERS = 256 * WARP, IN_FLIGHT = 4;

struct Job : CuvHistogramJob {
  unsigned *arrived, *tally; /* the blocks that are done, and their counts for each slot */
  const float *edges;        /* from cuv_bin_edges(), or NULL */
  float bins_per_unit;
};

__device__ void
clear (unsigned (&counters)[COUNTERS])
{
  for (int i = threadIdx.x; i < COUNTERS; i += THREADS)
    counters[i] = 0;
  __syncthreads ();
}

__device__ void
add_to_grid (const Job &job, int slot, int bin, unsigned count)
{
  if (count && bin >= 0)
    atomicAdd (&job.tally[slot * job.params.bins + bin], count);
}

/* Counts a sample that has more bits than its format says. */
__device__ __noinline__ void
add_stray (const Job &job, int slot, uint32_t value)
{
  add_to_grid (job, slot, cuv_histogram_bin (&job.params, value), 1);
}

__device__ void
hand_over (const PlaneJob<Job> &own)
{
  const Job &job = own.job;
  const int bins = job.params.bins;

  if (!is_last_block (job.arrived, own.blocks))
    return;
  for (int i = threadIdx.x; i < job.plane.slots * bins; i += THREADS) {
    const unsigned count = atomicExch (&job.tally[i], 0);

    if (const int channel = job.plane.channel[i / bins]; channel != CUV_PADDING)
      job.counts[channel * bins + i % bins] = count;
  }
}

/* Samples have BITS, of which the lowest DROPPED have no bearing on the bin. */
template <int BITS, int DROPPED, int C>
__device__ void
count_groups (const PlaneJob<Job> &own, unsigned (&counters)[COUNTERS])
{
  constexpr int VALUES = 1 << (BITS - DROPPED), BYTES = (BITS + 7) / 8 * C,
                EACH = COUNTERS / VALUES;
  constexpr int COPIES = EACH / (C == 3 ? 4 : C); /* the counters are [value][slot][copy] */
  const Job &job = own.job;
  unsigned *mine = counters + threadIdx.x % COPIES;
  auto value_of = [&] (const Group<BYTES> &group, int i) {
    return BITS == 8 ? byte_of (group.raw[i / 4], i % 4) :
                       group.half (i) >> (job.plane.type.shift + DROPPED);
  };
  auto has_strays = [&] (const Group<BYTES> &group) {
    uint32_t all = 0;

#pragma unroll
    for (const uint32_t word : group.raw)
      all |= word;
    return BITS > 8 && (uint16_t) (all | all >> 16) >> (job.plane.type.shift + BITS);
  };

  for_each_group<BYTES, false> (own, job.plane, job.plane,
      [&] (const Group<BYTES> &group, const Group<BYTES> &, const uint32_t (&selected)[GROUP_WORDS],
          int) {
        auto count = [&] (int i) {
          atomicAdd (mine + value_of (group, i) * EACH + i % C * COPIES, 1);
        };

        if ((selected[0] & selected[1] & selected[2] & selected[3]) == ~0u && !has_strays (group)) {
#pragma unroll
          for (int i = 0; i < GROUP_PIXELS * C; i++)
            count (i);
        } else {
#pragma unroll
          for (int i = 0; i < GROUP_PIXELS * C; i++) {
            if (!byte_of (selected[i / C / 4], i / C % 4))
              continue;
            if (BITS == 8 || value_of (group, i) < VALUES)
              count (i);
            else
              add_stray (job, i % C, value_of (group, i) << DROPPED);
          }
        }
      });
  __syncthreads ();

  for (int n = threadIdx.x; n < VALUES * C; n += THREADS) {
    const int value = n % VALUES, slot = n / VALUES;
    unsigned count = 0;

#pragma unroll
    for (int copy = 0; copy < COPIES; copy++)
      count += counters[value * EACH + slot * COPIES + (copy + value) % COPIES];
    add_to_grid (job, slot, cuv_histogram_bin (&job.params, value << DROPPED), count);
  }
}

template <int BITS, int DROPPED, int C>
__global__ void
__launch_bounds__ (THREADS) count_values (const __grid_constant__ PlaneJobs<Job> all_jobs)
{
  await_earlier_kernels ();

  __shared__ unsigned counters[COUNTERS];
  const PlaneJob<Job> own = all_jobs.of_this_block<C> ();

  clear (counters);
  with_slots<C> (own.job.plane.slots,
      [&] (auto slots) { count_groups<BITS, DROPPED, decltype (slots)::value> (own, counters); });
  hand_over (own);
}

/* cuv_histogram_bin() without doubles. The guess is nearly always right, or a search follows. */
__device__ int
bin_of_float (const Job &job, float value)
{
  const float *edges = job.edges;
  int low = 0, high = job.params.bins;

  if (!(value >= edges[low] && value < edges[high]))
    return -1;

  const int guess = cuv_clamp ((int) ((value - edges[0]) * job.bins_per_unit), 0, high - 1);
  if (value >= edges[guess] && value < edges[guess + 1])
    return guess;
  while (high - low > 1) {
    const int middle = (low + high) / 2;

    low = value >= edges[middle] ? middle : low;
    high = value >= edges[middle] ? high : middle;
  }
  return low;
}

/* A block takes one slot of every so many rows. */
template <class Real>
__global__ void
__launch_bounds__ (THREADS) count_any (const __grid_constant__ PlaneJobs<Job> all_jobs)
{
  await_earlier_kernels ();

  __shared__ unsigned counters[COUNTERS];
  const PlaneJob<Job> own = all_jobs.of_this_block<1> ();
  const Job &job = own.job;
  const CuvPlane &plane = job.plane;
  const int slot = own.block % plane.slots;

  clear (counters);
  for (int y = own.block / plane.slots; y < plane.height; y += own.blocks / plane.slots) {
    const uint8_t *row = cuv_plane_row (&plane, y);

    auto count = [&] (int x, int bin) {
      if (x >= plane.width || bin < 0 || (job.weights.data && !cuv_plane_row (&job.weights, y)[x]))
        return;
      if (bin < COUNTERS)
        atomicAdd (&counters[bin], 1);
      else
        add_to_grid (job, slot, bin, 1);
    };

    for (int x = threadIdx.x; x < plane.width; x += IN_FLIGHT * THREADS) {
      Real values[IN_FLIGHT];

#pragma unroll
      for (int i = 0; i < IN_FLIGHT; i++)
        values[i] = load_sample<Real> (
            plane.type, row, min (x + i * THREADS, plane.width - 1) * plane.slots + slot);
#pragma unroll
      for (int i = 0; i < IN_FLIGHT; i++)
        count (x + i * THREADS,
            sizeof (Real) == sizeof (float) ? bin_of_float (job, values[i]) :
                                              cuv_histogram_bin (&job.params, values[i]));
    }
  }
  __syncthreads ();

  for (int bin = threadIdx.x; bin < COUNTERS; bin += THREADS)
    add_to_grid (job, slot, bin, counters[bin]);
  hand_over (own);
}

} // namespace

void
cuv_histogram_gpu (CuvExecutor *executor, const CuvHistogramParams *params, const CuvImage *image,
    const CuvWeights *weights, uint32_t *counts)
{
  const CuvDepth depth = image->planes[0].type.depth;
  const int bits = image->planes[0].type.bits;
  const bool top_byte_decides =
      params->lower == 0 && fmod (params->upper, ldexp (params->bins, bits - 8)) == 0;
  const bool by_value = bits == 8 ||
      (depth == CUV_U16 && most_slots (image) <= 2 &&
          (bits == 10 || (bits == 16 && top_byte_decides)));
  const bool in_floats = !by_value && depth != CUV_S32 && depth != CUV_F64;
  const float *edges = in_floats ? cuv_bin_edges (executor, params) : nullptr;
  const int each = 1 + most_slots (image) * params->bins;
  unsigned *memory =
      (unsigned *) cuv_tally (executor, sizeof (unsigned) * PLANES_PER_LAUNCH * each);

  if (!memory)
    return;
  launch_planes<Job> (
      image,
      [&] (PlaneJobs<Job> &all_jobs, int p) {
        const CuvPlane &plane = image->planes[p];
        const int due = cuv_min (fair_share (executor->multiprocessors, image, p), plane.height);
        unsigned *own = memory + all_jobs.planes * each;

        all_jobs.add ({ { *params, plane, cuv_weights_for (weights, &plane), counts }, own, own + 1,
                          edges, (float) (params->bins / (params->upper - params->lower)) },
            by_value ? due : cuv_max (due / plane.slots, 1) * plane.slots);
      },
      [&] (const PlaneJobs<Job> &all_jobs) {
        const Launch shape = { by_value ? "count values" : "count samples", all_jobs.grid,
          THREADS };

        if (!by_value)
          launch (executor, shape, in_floats ? count_any<float> : count_any<double>, all_jobs);
        else if (bits == 16)
          launch (executor, shape, count_values<16, 8, 2>, all_jobs);
        else if (bits == 10)
          launch (executor, shape,
              top_byte_decides ? count_values<10, 2, 2> : count_values<10, 0, 2>, all_jobs);
        else
          dispatch<1, 2, 3, 4> (most_slots (image), [&] (auto slots) {
            launch (executor, shape, count_values<8, 0, decltype (slots)::value>, all_jobs);
          });
      });
}
