/* A warp finds the best of a cell, and if that is above the threshold looks for a better one within
 * reach. Reading the scores bounds it. One block then picks the greatest of the peaks. */
#include "kernels/objects/largest.cuh"
#include "kernels/objects/peaks.h"

namespace {

constexpr int BLOCK_WARPS = 8, COMB_WIDTH = 16;

struct Tally {
  unsigned long long best;
  int peaks;
};

__device__ CuvPeakKey
best_in (const CuvPlane &scores, CuvRect area)
{
  const int lane = threadIdx.x;
  CuvPeakKey best = cuv_peaks_best_in (
      &scores, area, { lane % COMB_WIDTH, lane / COMB_WIDTH, COMB_WIDTH, WARP / COMB_WIDTH });

#pragma unroll
  for (int span = WARP / 2; span > 0; span /= 2)
    best = max (best, __shfl_xor_sync (ALL_LANES, best, span));
  return best;
}

__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS)
    search_cells (const __grid_constant__ CuvPeaksJob job, Tally *tally)
{
  await_earlier_kernels ();

  const int column = blockIdx.x * BLOCK_WARPS + threadIdx.y;
  if (column >= job.across)
    return;

  const CuvPeakKey key = best_in (job.scores, cuv_peaks_cell (&job, column, blockIdx.y));
  const CuvPeak peak = cuv_peak_of (key);
  const bool is_peak = peak.score > job.params.threshold &&
      best_in (job.scores, cuv_peaks_reach (&job, peak)) == key;

  if (threadIdx.x == 0 && is_peak)
    job.keys[atomicAdd (&tally->peaks, 1)] = key;
  if (threadIdx.x == 0 && key > __ldcg (&tally->best))
    atomicMax (&tally->best, key);
}

__global__ void
__launch_bounds__ (LargestKeys::THREADS)
    list_greatest (const __grid_constant__ CuvPeaksJob job, Tally *tally)
{
  await_earlier_kernels ();

  __shared__ LargestKeys largest;
  const int peaks = tally->peaks, count = min (peaks, job.params.limit);

  largest.pick (job.keys, peaks, CUV_PEAK_KEY_BITS, job.params.limit, job.result->keys);
  if (threadIdx.x == 0) {
    job.result->best = tally->best;
    job.result->count = count;
    job.result->omitted = peaks - count;
    tally->best = 0;
    tally->peaks = 0;
  }
}

} // namespace

void
cuv_peaks_gpu (CuvExecutor *executor, const CuvPeaksJob *job)
{
  Tally *tally = (Tally *) cuv_tally (executor, sizeof (Tally));

  launch (executor,
      { "find peaks", cover (job->across, job->down, BLOCK_WARPS), { WARP, BLOCK_WARPS } },
      search_cells, *job, tally);
  launch (
      executor, { "list the highest peaks", 1, LargestKeys::THREADS }, list_greatest, *job, tally);
}
