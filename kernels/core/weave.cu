/* Unpacking and packing formats whose channels take turns in fours of samples, as in YUY2, Y210 and
 * AYUV. A thread takes 16 woven bytes of a few rows. It splits them into the even and the odd
 * samples, and splits those again unless they are one channel. Memory bandwidth bounds it. */
#include "kernels/core/copy.h"
#include "kernels/core/launch.cuh"

namespace {

constexpr int TURNS = 4, ROWS = 4, THREADS = 128, CHUNK = sizeof (uint4);

struct Job {
  /* A run is one channel, and is stored at the index of its first turn. The other entries are
   * zeros. A run that takes every second turn, as the luma of YUY2 does, is `wide`. */
  CuvCopyRun runs[TURNS];
  bool wide[2];
  uint8_t *woven;
  ptrdiff_t stride;
  int rows, whole_chunks;
  uint32_t split[2], zip[2]; /* selectors for __byte_perm() */
};

__device__ void
unpack (const Job &job, int x, int y, uint4 chunk)
{
#pragma unroll
  for (int odd = 0; odd < 2; odd++) {
    const uint2 half = { __byte_perm (chunk.x, chunk.y, job.split[odd]),
      __byte_perm (chunk.z, chunk.w, job.split[odd]) };

#pragma unroll
    for (int later = 0; later < 2; later++) {
      const CuvCopyRun &run = job.runs[odd + 2 * later];
      uint8_t *row = run.dst + y * run.dst_stride;

      if (later == 0 && job.wide[odd])
        ((uint2 *) row)[x] = half;
      else if (run.rows)
        ((uint32_t *) row)[x] = __byte_perm (half.x, half.y, job.split[later]);
    }
  }
}

__device__ uint4
pack (const Job &job, int x, int y)
{
  auto row = [&] (int turn) { return job.runs[turn].src + y * job.runs[turn].src_stride; };
  auto zip = [&] (uint32_t a, uint32_t b) {
    return uint2{ __byte_perm (a, b, job.zip[0]), __byte_perm (a, b, job.zip[1]) };
  };
  auto half = [&] (int odd) {
    return job.wide[odd] ?
        ((const uint2 *) row (odd))[x] :
        zip (((const uint32_t *) row (odd))[x], ((const uint32_t *) row (odd + 2))[x]);
  };
  const uint2 even = half (0), odd = half (1);
  const uint2 first = zip (even.x, odd.x), second = zip (even.y, odd.y);

  return { first.x, first.y, second.x, second.y };
}

template <bool PACKS>
__global__ void
__launch_bounds__ (THREADS) weave (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const int x = thread_x (), top = blockIdx.y * ROWS;
  auto y = [&] (int r) { return min (top + r, job.rows - 1); };
  auto woven = [&] (int r) -> uint4 & { return ((uint4 *) (job.woven + y (r) * job.stride))[x]; };

  if (x < job.whole_chunks) {
    uint4 chunks[ROWS];

#pragma unroll
    for (int r = 0; r < ROWS; r++)
      chunks[r] = PACKS ? pack (job, x, y (r)) : woven (r);
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      if (PACKS)
        woven (r) = chunks[r];
      else
        unpack (job, x, y (r), chunks[r]);
    }
    return;
  }

  /* The threads past the whole chunks copy the rest of each row, a sample each. */
  for (const CuvCopyRun &run : job.runs) {
    const int item =
        x - job.whole_chunks + job.whole_chunks * CHUNK / max (max (run.src_step, run.dst_step), 1);

    for (int row = top; item < run.count && row < min (top + ROWS, run.rows); row++)
      cuv_copy_item (&run, item, row);
  }
}

/* The source or the destination of a run. */
struct Side {
  uintptr_t address;
  ptrdiff_t stride;
  int step;

  Side (const CuvCopyRun &run, bool is_dst)
      : address ((uintptr_t) (is_dst ? run.dst : run.src)),
        stride (is_dst ? run.dst_stride : run.src_stride),
        step (is_dst ? run.dst_step : run.src_step)
  {
  }
};

} // namespace

bool
cuv_weave_gpu (CuvExecutor *executor, const CuvCopyRun *runs, int n_runs)
{
  const int size = runs[0].item_bytes;
  const bool packs = runs[0].src_step == size;
  const Side first (runs[0], packs);
  const uintptr_t base = first.address / CHUNK * CHUNK;
  Job job = { {}, {}, (uint8_t *) base, first.stride, runs[0].rows, INT32_MAX };
  int taken = 0, most_items = 0;

  if (size > 2 || first.stride % CHUNK != 0)
    return false;
  for (const CuvCopyRun *run = runs; run < runs + n_runs; run++) {
    const Side woven (*run, packs), loose (*run, !packs);
    const uintptr_t offset = woven.address - base;

    if (run->item_bytes != size || run->byte_flip || run->rows != job.rows || loose.step != size ||
        (loose.address | loose.stride) % sizeof (uint2) != 0 || woven.stride != job.stride ||
        (woven.step != 2 * size && woven.step != TURNS * size) ||
        offset >= (uintptr_t) woven.step || offset % size != 0)
      return false;
    job.runs[offset / size] = *run;
    if (woven.step == 2 * size)
      job.wide[offset / size] = true;
    job.whole_chunks = cuv_min (job.whole_chunks, run->count * woven.step / CHUNK);
    taken += TURNS * size / woven.step;
  }
  if (packs && taken < TURNS)
    return false;

  for (const CuvCopyRun *run = runs; run < runs + n_runs; run++)
    most_items =
        cuv_max (most_items, run->count - job.whole_chunks * CHUNK / Side (*run, packs).step);
  for (int i = 0; i < 2; i++) {
    job.split[i] = size == 1 ? 0x6420 + 0x1111 * i : 0x5410 + 0x2222 * i;
    job.zip[i] = (size == 1 ? 0x5140 : 0x5410) + 0x2222 * i;
  }
  launch (executor,
      { packs ? "weave samples" : "unweave samples",
          cover (job.whole_chunks + most_items, job.rows, { THREADS, ROWS }), THREADS },
      packs ? weave<true> : weave<false>, job);
  return true;
}
