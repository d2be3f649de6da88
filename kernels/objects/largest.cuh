/* Picks the largest of many keys with one block, by radix selection: each pass counts the next ten
 * bits of the keys that are still in doubt. */
#pragma once

#include "kernels/core/launch.cuh"

#include <cub/block/block_scan.cuh>

/* In shared memory. All threads of a block of THREADS call pick(). */
class LargestKeys {
public:
  static constexpr int DIGIT_BITS = 10, THREADS = 1 << DIGIT_BITS;

  /* Copies the largest @wanted of @count @keys to @picked, in any order. Keys have so many @bits,
   * and no two are equal, except that 0 stands for no key. Returns how many are not 0. */
  __device__ int pick (const uint64_t *keys, int count, int bits, int wanted, uint64_t *picked)
  {
    int present;

    if (threadIdx.x == 0)
      n_picked = 0;

    const uint64_t beaten = find_beaten (keys, count, bits, wanted, &present);
    for (int i = threadIdx.x; i < count; i += THREADS)
      if (const uint64_t key = keys[i]; key > beaten)
        picked[atomicAdd (&n_picked, 1)] = key;
    __syncthreads ();
    return present;
  }

private:
  using Scan = cub::BlockScan<int, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

  /* Returns a number that just the keys to be picked exceed. The keys in doubt are those that
   * differ from `low` in the low @bits alone. Bins start with the largest digit. */
  __device__ uint64_t find_beaten (
      const uint64_t *keys, int count, int bits, int wanted, int *present)
  {
    for (uint64_t low = 0, pass = 0;; pass++) {
      const int shift = max (bits - DIGIT_BITS, 0);
      int larger, total;

      bins[threadIdx.x] = 0;
      __syncthreads ();
#pragma unroll 4
      for (int i = threadIdx.x; i < count; i += THREADS)
        if (const uint64_t key = keys[i]; key && (key ^ low) >> bits == 0)
          atomicAdd (&bins[THREADS - 1 - ((key ^ low) >> shift)], 1);
      __syncthreads ();

      const int own = bins[threadIdx.x];
      Scan (scan).ExclusiveSum (own, larger, total);
      if (pass == 0)
        *present = total;
      if (total <= wanted)
        return 0;
      if (larger <= wanted && wanted < larger + own)
        split = { THREADS - 1 - (int) threadIdx.x, wanted - larger };
      __syncthreads ();

      low |= (uint64_t) split.digit << shift;
      wanted = split.wanted;
      bits = shift;
      if (wanted == 0)
        return low | ((1ull << shift) - 1);
    }
  }

  Scan::TempStorage scan;
  int bins[THREADS], n_picked;

  /* The bin of the largest key that is not picked, and how many of its keys are. */
  struct {
    int digit, wanted;
  } split;
};
