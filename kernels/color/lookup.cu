/* A thread takes a group of samples in each of a few rows: see frame.cuh. The tables of 8-bit input
 * lie in shared memory, where a table of bytes has only two words in a bank, and memory bounds the
 * kernel. Those of 16-bit input are left to the cache. */
#include "kernels/color/lookup.h"
#include "kernels/core/passengers.cuh"
#include "kernels/point/frame.cuh"

using namespace point;

namespace {

constexpr int BYTE_VALUES = 256;

template <int BYTES, class Entry, int ROWS>
__global__ void
__launch_bounds__ (THREADS) look_up (
    const __grid_constant__ CuvLookupJob job, const __grid_constant__ Passengers passengers)
{
  await_earlier_kernels ();
  if (passengers.carry ())
    return;

  constexpr int SIZE = sizeof (Entry), WORDS = BYTE_VALUES * SIZE / 4;
  const int p = blockIdx.z, group = thread_x (), top = blockIdx.y * ROWS;
  const int rows = group * GROUP < job.samples ? job.height - top : 0;
  const Entry *table = (const Entry *) job.table + p * job.slots * job.entries;
  const uint8_t *src = job.src[p] + (ptrdiff_t) top * job.src_stride[p];
  uint8_t *dst = job.dst[p] + (ptrdiff_t) top * job.dst_stride[p];
  Group<BYTES> in[ROWS];

#pragma unroll
  for (int r = 0; r < ROWS; r++)
    in[r] =
        r < rows ? ((const Group<BYTES> *) (src + r * job.src_stride[p]))[group] : Group<BYTES>{};

  if constexpr (BYTES == 1) {
    __shared__ uint32_t near[CUV_MAX_INTERLEAVED * WORDS];

#pragma unroll 1
    for (int i = threadIdx.x; i < job.slots * WORDS; i += THREADS)
      near[i] = ((const uint32_t *) table)[i];
    __syncthreads ();
    table = (const Entry *) near;
  }

  const Entry *tables[GROUP];
#pragma unroll
  for (int i = 0; i < GROUP; i++)
    tables[i] = table + slot_of (group, i, job.slots) * job.entries;

#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    Group<SIZE> out = {};

#pragma unroll
    for (int i = 0; i < GROUP; i++) {
      const uint32_t word = in[r].word[i * BYTES / 4];
      const int index = BYTES == 1 ? byte_of (word, i) :
                                     cuv_lookup_index (&job, i % 2 ? word >> 16 : word & 0xffff);

      out.word[i * SIZE / 4] += (uint32_t) tables[i][index] << i * SIZE % 4 * 8;
    }
    if (r < rows)
      ((Group<SIZE> *) (dst + r * job.dst_stride[p]))[group] = out;
  }
}

} // namespace

void
cuv_lookup_gpu (CuvExecutor *executor, const CuvLookupJob *job)
{
  const CuvPlane samples = cuv_plane_shape (job->samples, job->height, 1, CUV_U8);

  dispatch<1, 2> (job->src_bytes, [&] (auto bytes) {
    constexpr int BYTES = decltype (bytes)::value, ROWS = 8 / BYTES;

    launch_with_passengers (executor, over_groups ("look samples up", samples, ROWS, job->n_planes),
        job->dst_bytes == 1     ? look_up<BYTES, uint8_t, ROWS> :
            job->dst_bytes == 2 ? look_up<BYTES, uint16_t, ROWS> :
                                  look_up<BYTES, uint32_t, ROWS>,
        *job);
  });
}
