/* One block scores every split of the histogram, with a run of bins for each thread. Latency bounds
 * it. */
#include "kernels/core/launch.cuh"
#include "kernels/threshold/otsu.h"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace {

/* The bins of 8 bits, which divide those of any depth. */
constexpr int THREADS = 256;

struct Split {
  double score;
  int least_bright;
};

__device__ CuvOtsuClass
join (CuvOtsuClass a, CuvOtsuClass b)
{
  return { a.count + b.count, a.sum + b.sum };
}

__device__ Split
better (Split a, Split b)
{
  return b.score > a.score || (b.score == a.score && b.least_bright < a.least_bright) ? b : a;
}

__global__ void
__launch_bounds__ (THREADS) find_split (const uint32_t *counts, int each, int32_t *least_bright)
{
  await_earlier_kernels ();

  using Scan = cub::BlockScan<CuvOtsuClass, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  using Reduce = cub::BlockReduce<Split, THREADS>;
  __shared__ Scan::TempStorage scan_storage;
  __shared__ Reduce::TempStorage reduce_storage;
  const int first = threadIdx.x * each;
  auto bin = [&] (int value) {
    return CuvOtsuClass{ counts[value], (uint64_t) value * counts[value] };
  };
  CuvOtsuClass own = {}, dark, all;
  Split best = { 0, 1 };

  for (int value = first; value < first + each; value++)
    own = join (own, bin (value));
  Scan (scan_storage)
      .ExclusiveScan (
          own, dark, CuvOtsuClass{}, [] (auto a, auto b) { return join (a, b); }, all);
  for (int value = first; value < first + each; value++) {
    dark = join (dark, bin (value));
    best = better (best, { cuv_otsu_score (dark, all), value + 1 });
  }
  best = Reduce (reduce_storage).Reduce (best, [] (auto a, auto b) { return better (a, b); });
  if (threadIdx.x == 0)
    *least_bright = best.least_bright;
}

} // namespace

void
cuv_otsu_gpu (CuvExecutor *executor, const uint32_t *counts, int bins, int32_t *least_bright)
{
  launch (executor, { "find Otsu's level", 1, THREADS }, find_split, counts, bins / THREADS,
      least_bright);
}
