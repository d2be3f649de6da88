/* Medians of any type and size, found a bit at a time from the top.
 *
 * A block turns one slot of its tile's input into bit planes. Each thread keeps a mask of the
 * samples in its window that agree with the median so far, and counts those whose next bit is 0.
 * Bits that are the same all over the tile, such as the unused ones of P010, are skipped. The
 * population counts bound it: one or two for each row of the window and each bit. */
#include "kernels/core/launch.cuh"
#include "kernels/filter/median.h"

namespace {

constexpr int TILE_ROWS = 16, BLOCK_WARPS = 8, KEY_BITS = 32;

/* The work of one row of a window and one bit, in taps. */
constexpr double ROW_WORK = 4;

/* Transposes the 32×32 bits that a warp holds. */
__device__ uint32_t
transpose_bits (uint32_t word)
{
#pragma unroll
  for (int span = WARP / 2; span > 0; span /= 2) {
    const uint32_t low = ~0u / ((1u << span) + 1), other = __shfl_xor_sync (ALL_LANES, word, span);

    word = threadIdx.x & span ? (word & ~low) | (other >> span & low) :
                                (word & low) | (other << span & ~low);
  }
  return word;
}

/* For windows of up to LIMIT×LIMIT. */
template <int LIMIT>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS)
    select_by_bits (const __grid_constant__ CuvMedianJob job, int first_row)
{
  await_earlier_kernels ();

  constexpr int MASKS = LIMIT / WARP + 1, WORDS = MASKS + 1;
  __shared__ uint32_t planes[TILE_ROWS + LIMIT - 1][KEY_BITS][WORDS];
  __shared__ uint32_t varying;
  const CuvPlane &src = job.src;
  const int slot = blockIdx.x % src.slots, x = blockIdx.x / src.slots * WARP + threadIdx.x,
            top = (first_row + blockIdx.y) * TILE_ROWS;
  const uint32_t some_key = cuv_median_key_near (&src, x - threadIdx.x, top, slot);

  if (threadIdx.x == 0 && threadIdx.y == 0)
    varying = 0;
  __syncthreads ();

  /* The planes hold where a key differs from some_key. Lane b makes those of bit b. */
  uint32_t differences = 0;
  for (int row = threadIdx.y; row < TILE_ROWS + job.height - 1; row += BLOCK_WARPS) {
#pragma unroll
    for (int w = 0; w < WORDS; w++)
      differences |= planes[row][threadIdx.x][w] = transpose_bits (some_key ^
          cuv_median_key_near (
              &src, x - job.width / 2 + w * WARP, top - job.height / 2 + row, slot));
  }
  differences = __ballot_sync (ALL_LANES, differences);
  if (threadIdx.x == 0)
    atomicOr (&varying, differences);
  __syncthreads ();

  for (int y = threadIdx.y; y < TILE_ROWS && top + y < src.height && x < src.width;
       y += BLOCK_WARPS) {
    uint32_t alive[LIMIT][MASKS], median = some_key;
    int lesser = job.width * job.height / 2; /* how many of those alive come before the median */

#pragma unroll
    for (int i = 0; i < LIMIT * MASKS; i++)
      alive[i / MASKS][i % MASKS] = i / MASKS < job.height ?
          __funnelshift_lc (~0u, 0, max (job.width - i % MASKS * WARP, 0)) :
          0;
    for (uint32_t rest = slot == job.kept_slot ? 0 : varying; rest;) {
      const int bit = KEY_BITS - 1 - __clz (rest);
      const uint32_t flip = -(some_key >> bit & 1);
      auto ones_in = [&] (int i) {
        const uint32_t *words = &planes[y + i / MASKS][bit][i % MASKS];

        return __funnelshift_r (words[0], words[1], threadIdx.x) ^ flip;
      };
      int zeros = 0;

#pragma unroll
      for (int i = 0; i < LIMIT * MASKS; i++)
        zeros += __popc (alive[i / MASKS][i % MASKS] & ~ones_in (i));

      const bool is_set = zeros <= lesser;
      /* A tall window's words are read again, since they would not fit in registers. */
      if (MASKS > 1)
        asm volatile("" ::: "memory");
#pragma unroll
      for (int i = 0; i < LIMIT * MASKS; i++)
        alive[i / MASKS][i % MASKS] &= ones_in (i) ^ (is_set ? 0 : ~0u);
      lesser -= is_set ? zeros : 0;
      median = (median & ~(1u << bit)) | (uint32_t) is_set << bit;
      rest ^= 1u << bit;
    }
    cuv_median_put (src.type.depth, cuv_plane_row (&job.dst, top + y), x * src.slots + slot,
        slot == job.kept_slot ? cuv_median_key_near (&src, x, top + y, slot) : median);
  }
}

} // namespace

void
cuv_median_gpu (CuvExecutor *executor, const CuvMedianJob *job)
{
  const CuvPlane &src = job->src;

  if (cuv_median_small_gpu (executor, job) ||
      (src.type.depth == CUV_U8 && cuv_median_tensor_gpu (executor, job)))
    return;

  const auto kernel = job->height <= 3 ? select_by_bits<3> :
      job->height <= 5                 ? select_by_bits<5> :
      job->height <= 9                 ? select_by_bits<9> :
      job->height <= 15                ? select_by_bits<15> :
      job->height <= 31                ? select_by_bits<31> :
                                         select_by_bits<2 * CUV_MEDIAN_MAX_RADIUS + 1>;
  dim3 grid = cover (src.width, src.height, { WARP, TILE_ROWS });

  grid.x *= src.slots;
  launch_in_pieces (executor,
      { generic (executor, "find medians bit by bit"), grid, { WARP, BLOCK_WARPS } },
      ROW_WORK * job->height * src.type.bits * src.width * src.slots * src.height, kernel, *job);
}
