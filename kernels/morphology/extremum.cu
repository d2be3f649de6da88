/* Rows are taken as flat bytes, 16 to a thread, whatever the channel count. A shifted tap is two
 * aligned loads and a funnel shift, so the first-level cache bounds a pass with many taps and
 * memory bandwidth one with few. Boxes take their shifts from a tile in shared memory instead, and
 * its bandwidth and the comparisons bound them about equally. */
#include "kernels/core/passengers.cuh"
#include "kernels/morphology/chunk.cuh"

using namespace chunk;

namespace {

constexpr int BLOCK_ROWS = 8;
constexpr int TILE_SHARE = 4; /* chunks of a tile that a thread holds */
constexpr int TILE_THREADS = CUV_TILE_CHUNKS / TILE_SHARE;
constexpr double TAP_WORK_PER_BYTE = 0.5, STEP_WORK_PER_BYTE = 0.25; /* for launch_in_pieces() */

struct Taps {
  int count;
  int2 offset[CUV_EXTREMUM_MAX_TAPS]; /* bytes and rows */
};

/* Makes neutral what lies past the row's end in the word at @byte. */
__device__ uint32_t
trim (const Job &job, uint32_t word, int byte)
{
  return select_bits (
      __funnelshift_lc (~0u, 0, 8 * max (job.src_bytes - byte, 0)), word, job.neutral);
}

__device__ Chunk
load_chunk (const Job &job, const uint8_t *row, int byte)
{
  if ((unsigned) byte >= (unsigned) job.src_bytes)
    return { { job.neutral, job.neutral, job.neutral, job.neutral } };

  Chunk chunk = *(const Chunk *) (row + byte);
  if (byte + CHUNK > job.src_bytes) {
#pragma unroll
    for (int w = 0; w < WORDS; w++)
      chunk.word[w] = trim (job, chunk.word[w], byte + 4 * w);
  }
  return chunk;
}

/* Calls @body with a function that gives the 16 bytes from @skip on of two chunks. The words that
 * it picks are then known when it is compiled. */
template <class Body>
__device__ void
with_skip (int skip, Body body)
{
  auto from_word = [&] (int first) {
    body ([&] (const Chunk &low, const Chunk &high) {
      auto word = [&] (int w) { return w < WORDS ? low.word[w] : high.word[w - WORDS]; };
      Chunk chunk;

#pragma unroll
      for (int w = 0; w < WORDS; w++)
        chunk.word[w] = __funnelshift_r (word (first + w), word (first + w + 1), 8 * skip);
      return chunk;
    });
  };

  if (skip < 4)
    from_word (0);
  else if (skip < 8)
    from_word (1);
  else if (skip < 12)
    from_word (2);
  else
    from_word (3);
}

/* The 16 bytes from @byte on. Its place within a chunk is the same for the whole warp. */
__device__ Chunk
load_shifted (const Job &job, const uint8_t *row, int byte)
{
  const int skip = byte & (CHUNK - 1);
  Chunk chunk = load_chunk (job, row, byte - skip);

  if (skip > 0) {
    const Chunk next = load_chunk (job, row, byte - skip + CHUNK);

    with_skip (skip, [&] (auto join) { chunk = join (chunk, next); });
  }
  return chunk;
}

template <CuvDepth DEPTH, bool SMALLEST>
__global__ void
extremum_of_taps (const __grid_constant__ Job job, const __grid_constant__ Taps taps,
    const __grid_constant__ Passengers passengers, int first_row)
{
  await_earlier_kernels ();
  if (passengers.carry (first_row))
    return;

  const int byte = CHUNK * thread_x (), y = first_row * BLOCK_ROWS + thread_y ();
  Chunk best = { { job.neutral, job.neutral, job.neutral, job.neutral } }, even = best;

  if (byte >= job.dst_bytes || y >= job.dst_rows)
    return;

  auto merge = [&] (const Chunk &chunk) {
#pragma unroll
    for (int w = 0; w < WORDS; w++) {
      best.word[w] = pick<DEPTH, SMALLEST> (best.word[w], chunk.word[w]);
      if constexpr (DEPTH == CUV_U8)
        even.word[w] = pick<DEPTH, SMALLEST> (even.word[w], chunk.word[w] << 8);
    }
  };

  if (job.accumulate)
    merge (*(const Chunk *) (job.dst + (ptrdiff_t) y * job.dst_stride + byte));
  for (int t = 0; t < taps.count; t++)
    if (const int row = y + taps.offset[t].y; (unsigned) row < (unsigned) job.src_rows)
      merge (
          load_shifted (job, job.src + (ptrdiff_t) row * job.src_stride, byte + taps.offset[t].x));

  if constexpr (DEPTH == CUV_U8) {
#pragma unroll
    for (int w = 0; w < WORDS; w++)
      best.word[w] = interleave (even.word[w], best.word[w]);
  }
  store_chunk (job, byte, y, best);
}

template <CuvDepth DEPTH, bool SMALLEST>
__device__ void
merge_chunk (Chunk &best, const Chunk &other)
{
#pragma unroll
  for (int w = 0; w < WORDS; w++) {
    const uint32_t a = best.word[w], b = other.word[w], picked = pick<DEPTH, SMALLEST> (a, b);

    best.word[w] =
        DEPTH == CUV_U8 ? interleave (pick<DEPTH, SMALLEST> (a << 8, b << 8), picked) : picked;
  }
}

using Share = Chunk[TILE_SHARE];

/* A warp holds one stretch of the tile, so it can skip a step as a whole. */
__device__ int
place_in_tile (int k)
{
  return threadIdx.x / WARP * WARP * TILE_SHARE + k * WARP + threadIdx.x % WARP;
}

/* All loads are issued before the first is trimmed. */
__device__ void
load_share (const Job &job, const CuvTilePlan &plan, int top, Share &share)
{
  int bytes[TILE_SHARE];

#pragma unroll
  for (int k = 0; k < TILE_SHARE; k++) {
    const unsigned place = place_in_tile (k), row = place / plan.pitch;
    const int y = top + plan.top + row;

    bytes[k] = CHUNK * (blockIdx.x * plan.width + plan.left + place - row * plan.pitch);
    share[k] = { { job.neutral, job.neutral, job.neutral, job.neutral } };
    if ((unsigned) y < job.src_rows && (unsigned) bytes[k] < job.src_bytes)
      share[k] = *(const Chunk *) (job.src + (ptrdiff_t) y * job.src_stride + bytes[k]);
  }
#pragma unroll
  for (int k = 0; k < TILE_SHARE; k++) {
    if (bytes[k] < job.src_bytes && bytes[k] + CHUNK > job.src_bytes) {
#pragma unroll
      for (int w = 0; w < WORDS; w++)
        share[k].word[w] = trim (job, share[k].word[w], bytes[k] + 4 * w);
    }
  }
}

/* Merges the tile, shifted, into a thread's share of the first @count chunks. */
template <CuvDepth DEPTH, bool SMALLEST>
__device__ void
merge_shifted (Share &share, const Chunk *tile, int shift, int count)
{
  const Chunk *first = tile + shift / CHUNK + place_in_tile (0);
  auto merge_all = [&] (auto join) {
#pragma unroll
    for (int k = 0; k < TILE_SHARE; k++)
      merge_chunk<DEPTH, SMALLEST> (share[k], join (first[k * WARP], first[k * WARP + 1]));
  };

  if (place_in_tile (0) >= count)
    return;
  if (shift % CHUNK == 0)
    merge_all ([] (const Chunk &low, const Chunk &) { return low; });
  else
    with_skip (shift % CHUNK, merge_all);
}

template <CuvDepth DEPTH, bool SMALLEST>
__global__ void
__launch_bounds__ (TILE_THREADS, 2)
    extremum_of_tiles (const __grid_constant__ Job job, const __grid_constant__ CuvTilePlan plan,
        const __grid_constant__ Passengers passengers, int first_row)
{
  await_earlier_kernels ();
  if (passengers.carry (first_row))
    return;

  /* A thread whose first chunk counts reads all of its own. */
  __shared__ Chunk tile[CUV_TILE_CHUNKS + WARP * TILE_SHARE];
  const int top = (first_row + blockIdx.y) * plan.height;
  Share level, best;
  bool changed = true;

  load_share (job, plan, top, level);
#pragma unroll
  for (int k = 0; k < TILE_SHARE; k++)
    best[k] = { { job.neutral, job.neutral, job.neutral, job.neutral } };

#pragma unroll 1
  for (int s = 0; s < plan.n_steps; s++) {
    const CuvTileStep step = plan.steps[s];

    if (changed) {
      __syncthreads ();
#pragma unroll
      for (int k = 0; k < TILE_SHARE; k++)
        tile[place_in_tile (k)] = level[k];
      __syncthreads ();
    }
    if (step.take)
      merge_shifted<DEPTH, SMALLEST> (
          best, tile, step.shift, (plan.height - 1) * plan.pitch + plan.width);
    else
      merge_shifted<DEPTH, SMALLEST> (
          level, tile, step.shift, plan.rows * plan.pitch - step.shift / CHUNK);
    changed = !step.take;
  }

#pragma unroll
  for (int k = 0; k < TILE_SHARE; k++) {
    const unsigned place = place_in_tile (k), row = place / plan.pitch;
    const int column = place - row * plan.pitch;
    const int byte = CHUNK * (blockIdx.x * plan.width + column), y = top + row;

    if (column >= plan.width || row >= plan.height || byte >= job.dst_bytes || y >= job.dst_rows)
      continue;
    if (job.accumulate)
      merge_chunk<DEPTH, SMALLEST> (
          best[k], *(const Chunk *) (job.dst + (ptrdiff_t) y * job.dst_stride + byte));
    store_chunk (job, byte, y, best[k]);
  }
}

} // namespace

void
cuv_extremum_of_taps_gpu (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvOffset *offsets, int n_taps)
{
  const Job job = job_of (pass);
  const Launch shape = { generic (executor, "find extrema"),
    cover (job.dst_bytes, job.dst_rows, { WARP * CHUNK, BLOCK_ROWS }), { WARP, BLOCK_ROWS } };
  Taps taps = { n_taps };

  for (int t = 0; t < taps.count; t++)
    taps.offset[t] = { offsets[t].x * pass->src.step, offsets[t].y };
  dispatch<CUV_U8, CUV_U16, CUV_S16, CUV_S32, CUV_F32> (pass->src.type.depth, [&] (auto depth) {
    constexpr CuvDepth DEPTH = decltype (depth)::value;

    launch_pieces_with_passengers (executor, shape,
        TAP_WORK_PER_BYTE * job.dst_bytes * job.dst_rows * n_taps,
        pass->smallest ? extremum_of_taps<DEPTH, true> : extremum_of_taps<DEPTH, false>, job, taps);
  });
}

void
cuv_extremum_of_tiles_gpu (
    CuvExecutor *executor, const CuvExtremumPass *pass, const CuvTilePlan *plan)
{
  const Job job = job_of (pass);
  const Launch shape = { "find extrema in tiles",
    cover (job.dst_bytes, job.dst_rows, dim3 (CHUNK * plan->width, plan->height)),
    WARP * cuv_ceil_div (plan->rows * plan->pitch, WARP * TILE_SHARE) };
  const double work_per_block =
      STEP_WORK_PER_BYTE * CHUNK * plan->rows * plan->pitch * plan->n_steps;

  dispatch<CUV_U8, CUV_U16, CUV_S16, CUV_S32, CUV_F32> (pass->src.type.depth, [&] (auto depth) {
    constexpr CuvDepth DEPTH = decltype (depth)::value;

    launch_pieces_with_passengers (executor, shape, work_per_block * shape.grid.x * shape.grid.y,
        pass->smallest ? extremum_of_tiles<DEPTH, true> : extremum_of_tiles<DEPTH, false>, job,
        *plan);
  });
}
