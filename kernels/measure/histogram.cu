/* Blocks count in shared memory, add their counts to the grid's, and the last hands those over.
 *
 * For 8-bit planes a block counts values rather than bins, in as many copies as there are banks, so
 * that lanes never collide, whether the frame is noise or flat. Shared atomics and memory bound it
 * about equally. */
#include "kernels/core/sample.h"
#include "kernels/measure/groups.cuh"
#include "kernels/measure/histogram.h"
#include "kernels/measure/reduce.cuh"

namespace {

constexpr int THREADS = 1024;
constexpr int VALUES = 256;
constexpr int COUNTERS = VALUES * WARP;

/* The grid's counts, for each slot, after the count of blocks that are done. */
struct Tally {
  unsigned *arrived, *counts;
};

__device__ void
clear (unsigned (&counters)[COUNTERS])
{
  for (int i = threadIdx.x; i < COUNTERS; i += THREADS)
    counters[i] = 0;
  __syncthreads ();
}

__device__ void
add_to_grid (const CuvHistogramJob &job, const Tally &tally, int slot, int bin, unsigned count)
{
  if (count && bin >= 0)
    atomicAdd (&tally.counts[slot * job.params.bins + bin], count);
}

__device__ void
hand_over (const CuvHistogramJob &job, const Tally &tally)
{
  const int bins = job.params.bins;

  if (!is_last_block (tally.arrived, gridDim.x * gridDim.z))
    return;
  for (int i = threadIdx.x; i < job.plane.slots * bins; i += THREADS) {
    const unsigned count = atomicExch (&tally.counts[i], 0);

    if (const int channel = job.plane.channel[i / bins]; channel != CUV_PADDING)
      job.counts[channel * bins + i % bins] = count;
  }
}

template <int C>
__global__ void
__launch_bounds__ (THREADS)
    count_bytes (const __grid_constant__ CuvHistogramJob job, const Tally tally)
{
  await_earlier_kernels ();

  constexpr int COPIES = WARP / (C == 3 ? 4 : C);
  __shared__ unsigned counters[COUNTERS]; /* [value][slot][copy] */
  unsigned *mine = counters + threadIdx.x % COPIES;

  clear (counters);
  for_each_group<C, false> (job.plane, job.plane, job.weights,
      [&] (const Group<C> &group, const Group<C> &, const uint32_t (&selected)[GROUP_WORDS], int) {
        auto count = [&] (int i) {
          atomicAdd (mine + byte_of (group.raw[i / 4], i % 4) * WARP + i % C * COPIES, 1);
        };

        if ((selected[0] & selected[1] & selected[2] & selected[3]) == ~0u) {
#pragma unroll
          for (int i = 0; i < GROUP_PIXELS * C; i++)
            count (i);
        } else {
#pragma unroll
          for (int i = 0; i < GROUP_PIXELS * C; i++)
            if (byte_of (selected[i / C / 4], i / C % 4))
              count (i);
        }
      });
  __syncthreads ();

  if (const int value = threadIdx.x % VALUES, slot = threadIdx.x / VALUES; slot < C) {
    unsigned count = 0;

#pragma unroll
    for (int copy = 0; copy < COPIES; copy++)
      count += counters[value * WARP + slot * COPIES + (copy + value) % COPIES];
    add_to_grid (job, tally, slot, cuv_histogram_bin (&job.params, value), count);
  }
  hand_over (job, tally);
}

/* A layer of the grid takes one slot. Small integers are counted by value, which needs no double.
 */
__global__ void
__launch_bounds__ (THREADS)
    count_any (const __grid_constant__ CuvHistogramJob job, const Tally tally)
{
  await_earlier_kernels ();

  __shared__ unsigned counters[COUNTERS];
  const CuvPlane &plane = job.plane;
  const bool by_value = plane.type.depth == CUV_U16 && (1 << plane.type.bits) <= COUNTERS;
  const int slot = blockIdx.z;

  clear (counters);
  for (int y = blockIdx.x; y < plane.height; y += gridDim.x) {
    const uint8_t *row = cuv_plane_row (&plane, y);

    for (int x = threadIdx.x; x < plane.width; x += THREADS) {
      const int i = x * plane.slots + slot;
      const int key = by_value ?
          cuv_sample_get_integer (plane.type, row, i) :
          cuv_histogram_bin (&job.params, cuv_sample_get (plane.type, row, i));

      if (key < 0 || (job.weights.data && !cuv_plane_row (&job.weights, y)[x]))
        continue;
      if (key < COUNTERS)
        atomicAdd (&counters[key], 1);
      else
        add_to_grid (job, tally, slot, by_value ? cuv_histogram_bin (&job.params, key) : key, 1);
    }
  }
  __syncthreads ();

  for (int key = threadIdx.x; key < COUNTERS; key += THREADS)
    if (counters[key])
      add_to_grid (
          job, tally, slot, by_value ? cuv_histogram_bin (&job.params, key) : key, counters[key]);
  hand_over (job, tally);
}

} // namespace

void
cuv_histogram_gpu (CuvExecutor *executor, const CuvHistogramJob *job)
{
  const CuvPlane &plane = job->plane;
  unsigned *memory =
      (unsigned *) cuv_tally (executor, sizeof (unsigned) * (1 + plane.slots * job->params.bins));

  if (!memory)
    return;

  const Tally tally = { memory, memory + 1 };
  const unsigned blocks = cuv_min (executor->multiprocessors, plane.height);
  if (plane.type.depth == CUV_U8)
    dispatch<1, 2, 3, 4> (plane.slots, [&] (auto slots) {
      launch (executor, { "count 8-bit samples", blocks, THREADS },
          count_bytes<decltype (slots)::value>, *job, tally);
    });
  else
    launch (executor, { "count samples", dim3 (blocks, 1, plane.slots), THREADS }, count_any, *job,
        tally);
}
