/* Rows are taken as flat bytes, 16 to a thread, whatever the channel count. A shifted tap is two
 * aligned loads and a funnel shift, so the first-level cache bounds a pass with many taps and
 * memory bandwidth one with few. Boxes take their shifts from a tile in shared memory instead, and
 * its bandwidth and the comparisons bound them about equally.
 *
 * The GPU compares pairs of 16-bit numbers but not bytes. The upper byte of a 16-bit extremum is
 * right whatever the lower bytes hold, so odd and even bytes each take one such comparison. */
#include "kernels/core/launch.cuh"
#include "kernels/morphology/extremum.h"

namespace {

constexpr int WORDS = 4;
constexpr int CHUNK = CUV_CHUNK;
constexpr int BLOCK_ROWS = 8;
constexpr int SQUARE_ROWS = 4; /* that a thread of the 3×3 kernel makes */
constexpr int SQUARE_WARPS = 4, SQUARE_THREADS = WARP * SQUARE_WARPS;
constexpr int TILE_SHARE = 4; /* chunks of a tile that a thread holds */
constexpr int TILE_THREADS = CUV_TILE_CHUNKS / TILE_SHARE;
constexpr double TAP_WORK_PER_BYTE = 0.5, STEP_WORK_PER_BYTE = 0.25; /* for launch_in_pieces() */

struct alignas (CHUNK) Chunk {
  uint32_t word[WORDS];
};

struct Job {
  const uint8_t *src, *original;
  uint8_t *dst;
  int src_stride, original_stride, dst_stride;
  int src_bytes, src_rows, dst_bytes, dst_rows;
  uint32_t neutral;
  uint32_t alpha[2]; /* its bits in even and odd words */
  bool accumulate;
};

struct Taps {
  int count;
  int2 offset[CUV_EXTREMUM_MAX_TAPS]; /* bytes and rows */
};

template <CuvDepth DEPTH, bool SMALLEST>
__device__ uint32_t
pick (uint32_t a, uint32_t b)
{
  if constexpr (DEPTH == CUV_F32)
    return __float_as_uint (SMALLEST ? fminf (__uint_as_float (a), __uint_as_float (b)) :
                                       fmaxf (__uint_as_float (a), __uint_as_float (b)));
  else if constexpr (DEPTH == CUV_S32)
    return SMALLEST ? min ((int) a, (int) b) : max ((int) a, (int) b);
  else if constexpr (DEPTH == CUV_S16)
    return SMALLEST ? __vmins2 (a, b) : __vmaxs2 (a, b);
  else
    return SMALLEST ? __vminu2 (a, b) : __vmaxu2 (a, b);
}

/* Puts the upper bytes of two extrema back in order. */
__device__ uint32_t
interleave (uint32_t even, uint32_t odd)
{
  return __byte_perm (even, odd, 0x7351);
}

__device__ uint32_t
select_bits (uint32_t mask, uint32_t set, uint32_t clear)
{
  return (set & mask) | (clear & ~mask);
}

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

__device__ void
store_chunk (const Job &job, int byte, int y, Chunk chunk)
{
  if (job.original) {
    const Chunk original =
        *(const Chunk *) (job.original + (ptrdiff_t) y * job.original_stride + byte);

#pragma unroll
    for (int w = 0; w < WORDS; w++)
      chunk.word[w] = select_bits (job.alpha[w % 2], original.word[w], chunk.word[w]);
  }
  *(Chunk *) (job.dst + (ptrdiff_t) y * job.dst_stride + byte) = chunk;
}

template <CuvDepth DEPTH, bool SMALLEST>
__global__ void
extremum_of_taps (const __grid_constant__ Job job, const __grid_constant__ Taps taps, int first_row)
{
  await_earlier_kernels ();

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
__launch_bounds__ (TILE_THREADS, 2) extremum_of_tiles (
    const __grid_constant__ Job job, const __grid_constant__ CuvTilePlan plan, int first_row)
{
  await_earlier_kernels ();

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

/* All of a thread's loads are issued before the first is used. A row past the edge repeats the
 * edge, which changes no extremum. */
template <int C, bool SMALLEST>
__global__ void
__launch_bounds__ (SQUARE_THREADS) extremum_of_square (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const int byte = CHUNK * thread_x (), top = SQUARE_ROWS * thread_y ();
  uint32_t rows[SQUARE_ROWS + 2][WORDS + 2];
  auto best_of = [] (uint32_t a, uint32_t b, uint32_t c) {
    return pick<CUV_U8, SMALLEST> (pick<CUV_U8, SMALLEST> (a, b), c);
  };

  if (byte >= job.dst_bytes || top >= job.dst_rows)
    return;

#pragma unroll
  for (int j = 0; j < SQUARE_ROWS + 2; j++) {
    const uint8_t *at =
        job.src + (ptrdiff_t) cuv_clamp (top + j - 1, 0, job.src_rows - 1) * job.src_stride + byte;
    const Chunk chunk = *(const Chunk *) at;

#pragma unroll
    for (int w = 0; w < WORDS; w++)
      rows[j][w + 1] = chunk.word[w];
    rows[j][0] = byte > 0 ? ((const uint32_t *) at)[-1] : job.neutral;
    rows[j][WORDS + 1] =
        byte + CHUNK < job.src_bytes ? ((const uint32_t *) at)[WORDS] : job.neutral;
  }

#pragma unroll
  for (int j = 0; j < SQUARE_ROWS; j++) {
    uint32_t column[WORDS + 2];
    Chunk result;

#pragma unroll
    for (int w = 0; w < WORDS + 2; w++)
      column[w] = interleave (best_of (rows[j][w] << 8, rows[j + 1][w] << 8, rows[j + 2][w] << 8),
          best_of (rows[j][w], rows[j + 1][w], rows[j + 2][w]));
    if (byte + CHUNK + C > job.src_bytes) {
#pragma unroll
      for (int w = 1; w < WORDS + 2; w++)
        column[w] = trim (job, column[w], byte + 4 * (w - 1));
    }

#pragma unroll
    for (int w = 1; w <= WORDS; w++) {
      const uint32_t left = __funnelshift_lc (column[w - 1], column[w], 8 * C);
      const uint32_t right = __funnelshift_rc (column[w], column[w + 1], 8 * C);

      result.word[w - 1] = interleave (
          best_of (left << 8, column[w] << 8, right << 8), best_of (left, column[w], right));
    }
    if (top + j < job.dst_rows)
      store_chunk (job, byte, top + j, result);
  }
}

Job
job_of (const CuvExtremumPass *pass)
{
  const CuvPlane &src = pass->src, &dst = pass->dst;
  const int size = cuv_depth_size (src.type.depth);
  Job job = { src.data, nullptr, dst.data, (int) src.stride, 0, (int) dst.stride,
    cuv_plane_row_bytes (&src), src.height, cuv_plane_row_bytes (&dst), dst.height };

  job.accumulate = pass->accumulate;
  cuv_extremum_fill_neutral (src.type, pass->smallest, (uint8_t *) &job.neutral, 4 / size);
  if (pass->alpha_slot >= 0) {
    job.original = pass->original.data;
    job.original_stride = pass->original.stride;
    for (int byte = 0; byte < 8; byte++)
      if (byte / size % src.slots == pass->alpha_slot)
        job.alpha[byte / 4] |= 0xffu << byte % 4 * 8;
  }
  return job;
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

    launch_in_pieces (executor, shape, TAP_WORK_PER_BYTE * job.dst_bytes * job.dst_rows * n_taps,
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

    launch_in_pieces (executor, shape, work_per_block * shape.grid.x * shape.grid.y,
        pass->smallest ? extremum_of_tiles<DEPTH, true> : extremum_of_tiles<DEPTH, false>, job,
        *plan);
  });
}

void
cuv_extremum_3x3_gpu (CuvExecutor *executor, const CuvExtremumPass *pass)
{
  const Job job = job_of (pass);
  const Launch shape = { "find 3x3 extrema",
    cover (job.dst_bytes, job.dst_rows, { WARP * CHUNK, SQUARE_WARPS * SQUARE_ROWS }),
    { WARP, SQUARE_WARPS } };

  dispatch<1, 2, 3, 4> (pass->src.slots, [&] (auto slots) {
    constexpr int C = decltype (slots)::value;

    launch (executor, shape,
        pass->smallest ? extremum_of_square<C, true> : extremum_of_square<C, false>, job);
  });
}
