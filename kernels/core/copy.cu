/* A block takes 512 bytes of each of a few rows of one run, in the widest unit that the run's
 * alignment allows. Memory bandwidth bounds aligned runs, and the count of accesses the others. */
#include "kernels/core/copy.h"
#include "kernels/core/launch.cuh"

namespace {

constexpr int RUNS_PER_LAUNCH = 4;
constexpr int BLOCK_ROWS = 8;
constexpr int BLOCK_BYTES = WARP * sizeof (uint4);

struct Runs {
  CuvCopyRun run[RUNS_PER_LAUNCH];
};

template <class Unit>
__device__ void
copy_bytes (const uint8_t *__restrict__ from, uint8_t *__restrict__ to, int bytes)
{
  constexpr int UNIT = sizeof (Unit);

#pragma unroll
  for (int i = 0; i < BLOCK_BYTES; i += WARP * UNIT) {
    const int at = blockIdx.x * BLOCK_BYTES + i + threadIdx.x * UNIT;

    if (at + UNIT <= bytes)
      *(Unit *) (to + at) = *(const Unit *) (from + at);
    else
      for (int tail = at; tail < bytes; tail++)
        to[tail] = from[tail];
  }
}

__global__ void
copy_runs (const __grid_constant__ Runs runs)
{
  await_earlier_kernels ();

  const CuvCopyRun &run = runs.run[blockIdx.z];
  const int y = thread_y ();

  if (y >= run.rows)
    return;

  if (!cuv_copy_run_is_solid (&run)) {
    for (int x = thread_x (); x < run.count; x += gridDim.x * WARP)
      cuv_copy_item (&run, x, y);
    return;
  }

  const uint8_t *from = run.src + y * run.src_stride;
  uint8_t *to = run.dst + y * run.dst_stride;
  const uintptr_t addresses = (uintptr_t) from | (uintptr_t) to;
  const int bytes = run.count * run.item_bytes;

  if (addresses % sizeof (uint4) == 0)
    copy_bytes<uint4> (from, to, bytes);
  else if (addresses % sizeof (uint32_t) == 0)
    copy_bytes<uint32_t> (from, to, bytes);
  else
    copy_bytes<uint8_t> (from, to, bytes);
}

} // namespace

void
cuv_copy_gpu (CuvExecutor *executor, const CuvCopyRun *runs, int n_runs)
{
  if (n_runs > 0 && cuv_weave_gpu (executor, runs, n_runs))
    return;
  for (int first = 0; first < n_runs; first += RUNS_PER_LAUNCH) {
    const int count = cuv_min (n_runs - first, RUNS_PER_LAUNCH);
    Runs batch = {};
    int bytes = 0, rows = 0;

    for (int i = 0; i < count; i++) {
      batch.run[i] = runs[first + i];
      bytes = cuv_max (bytes, batch.run[i].count * batch.run[i].item_bytes);
      rows = cuv_max (rows, batch.run[i].rows);
    }
    launch (executor,
        { "copy planes", cover (bytes, rows, { BLOCK_BYTES, BLOCK_ROWS }, count),
            { WARP, BLOCK_ROWS } },
        copy_runs, batch);
  }
}
