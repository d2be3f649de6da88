/* Three launches: count the levels of each tile, turn the counts into tables, and blend those.
 *
 * Bytes are counted in shared memory, with a copy of the counters for each bank, so that lanes
 * never collide. To blend, a block packs the four tables around each cell that it touches into one
 * table of words, so a pixel takes one lookup. Both passes over the frame are bound by memory and
 * instructions about equally. */
#include "kernels/color/equalize.h"
#include "kernels/core/border.h"
#include "kernels/core/bytes.cuh"
#include "kernels/core/each.cuh"

#include <cub/block/block_scan.cuh>

namespace {

constexpr int BYTE_VALUES = 256;
constexpr int COUNT_THREADS = 512, COUNT_BLOCKS_PER_MULTIPROCESSOR = 2,
              COUNTERS = BYTE_VALUES * WARP;
constexpr int WORD = sizeof (uint4), WORDS_IN_FLIGHT = 4;
constexpr int TABLE_THREADS = 1024;

/* A thread blends RUN × RUN_ROWS pixels. */
constexpr int RUN = 8, RUN_ROWS = 8, BLEND_WARPS = BYTE_VALUES / WARP;
constexpr int BLEND_WIDTH = WARP * RUN, BLEND_HEIGHT = BLEND_WARPS * RUN_ROWS, MOST_CELLS = 48;

/* The rows of a tile that one block counts. The grid is strips × tiles × tiles. */
struct Strip {
  int left, right, top, rows;
  int *counts; /* the tile's */

  __device__ Strip (const CuvEqualizeJob &job, int *all_counts)
  {
    const int first = job.tile_height * blockIdx.x / gridDim.x;

    left = blockIdx.y * job.tile_width;
    right = left + job.tile_width;
    top = blockIdx.z * job.tile_height + first;
    rows = job.tile_height * (blockIdx.x + 1) / gridDim.x - first;
    counts = all_counts + (blockIdx.z * job.tiles + blockIdx.y) * job.levels;
  }

  __device__ const uint8_t *row (const CuvPlane &plane, int y) const
  {
    return cuv_plane_row (&plane, cuv_border_index (CUV_BORDER_REFLECT101, top + y, plane.height));
  }

  /* Calls @count for each code value from column @from to the right edge. */
  template <class Count>
  __device__ void for_each (const CuvPlane &plane, int from, Count count) const
  {
    const int width = right - from;

    for (int i = threadIdx.x; i < width * rows; i += COUNT_THREADS)
      count (cuv_sample_get_integer (plane.type, row (plane, i / width),
          cuv_border_index (CUV_BORDER_REFLECT101, from + i % width, plane.width)));
  }
};

__device__ void
clear (int (&counters)[COUNTERS])
{
  for (int i = threadIdx.x; i < COUNTERS; i += COUNT_THREADS)
    counters[i] = 0;
  __syncthreads ();
}

/* Counts the bytes of @word from @first to before @end. */
__device__ void
count_word (int *counters, uint4 word, int first, int end)
{
  const uint32_t parts[] = { word.x, word.y, word.z, word.w };
  const uint32_t wanted = (1u << min (end, WORD)) - (1u << max (first, 0));

#pragma unroll
  for (int i = 0; i < WORD; i++)
    if (wanted >> i & 1)
      atomicAdd (counters + byte_of (parts[i / 4], i % 4) * WARP, 1);
}

__global__ void
__launch_bounds__ (COUNT_THREADS)
    count_bytes (const __grid_constant__ CuvEqualizeJob job, int *counts)
{
  await_earlier_kernels ();

  __shared__ int counters[COUNTERS];
  int *mine = counters + threadIdx.x % WARP;
  const Strip strip (job, counts);
  const int inside = cuv_clamp (job.src.width, strip.left, strip.right),
            first_word = strip.left / WORD,
            words = inside > strip.left ? cuv_ceil_div (inside, WORD) - first_word : 0;

  clear (counters);
  for (int start = threadIdx.x; start < words * strip.rows;
       start += WORDS_IN_FLIGHT * COUNT_THREADS) {
    uint4 loaded[WORDS_IN_FLIGHT];
    int x[WORDS_IN_FLIGHT];

#pragma unroll
    for (int n = 0; n < WORDS_IN_FLIGHT; n++) {
      const int i = start + n * COUNT_THREADS, y = (unsigned) i / words;

      x[n] = y < strip.rows ? (first_word + i - y * words) * WORD : -1;
      if (x[n] >= 0)
        loaded[n] = *(const uint4 *) (strip.row (job.src, y) + x[n]);
    }
#pragma unroll
    for (int n = 0; n < WORDS_IN_FLIGHT; n++)
      if (x[n] >= 0)
        count_word (mine, loaded[n], strip.left - x[n], inside - x[n]);
  }
  strip.for_each (job.src, inside, [&] (int code) { atomicAdd (mine + code * WARP, 1); });
  __syncthreads ();

  if (const int code = threadIdx.x; code < BYTE_VALUES) {
    int count = 0;

#pragma unroll
    for (int copy = 0; copy < WARP; copy++)
      count += counters[code * WARP + (copy + code) % WARP];
    if (count)
      atomicAdd (&strip.counts[cuv_equalize_level (&job, code)], count);
  }
}

/* Levels past the shared counters go straight to memory, once for all lanes that have the same. */
__global__ void
__launch_bounds__ (COUNT_THREADS)
    count_deep (const __grid_constant__ CuvEqualizeJob job, int *counts)
{
  await_earlier_kernels ();

  __shared__ int counters[COUNTERS];
  const Strip strip (job, counts);

  clear (counters);
  strip.for_each (job.src, strip.left, [&] (int code) {
    const int level = cuv_equalize_level (&job, code);

    if (level < COUNTERS)
      atomicAdd (&counters[level], 1);
    else if (const unsigned alike = __match_any_sync (__activemask (), level);
             threadIdx.x % WARP == __ffs (alike) - 1)
      atomicAdd (&strip.counts[level], __popc (alike));
  });
  __syncthreads ();

  for (int level = threadIdx.x; level < COUNTERS; level += COUNT_THREADS)
    if (counters[level])
      atomicAdd (&strip.counts[level], counters[level]);
}

/* A block takes a tile, and a thread a run of its levels. It leaves the counts at zero. */
__global__ void
__launch_bounds__ (TABLE_THREADS) tabulate (const __grid_constant__ CuvEqualizeJob job,
    int *all_counts, const __grid_constant__ Passengers passengers)
{
  await_earlier_kernels ();
  if (passengers.carry ())
    return;

  using Scan = cub::BlockScan<int, TABLE_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  __shared__ int darkest;
  const int run = cuv_ceil_div (job.levels, TABLE_THREADS), first = threadIdx.x * run,
            end = min (first + run, job.levels);
  int *counts = all_counts + blockIdx.x * job.levels;
  CuvTileTotals own = {}, totals;
  int kept;

  for (int level = first; level < end; level++) {
    own.darkest = own.darkest ? own.darkest : counts[level];
    own.kept += min (counts[level], job.limit);
  }
  Scan (storage).ExclusiveSum (own.kept, kept, totals.kept);
  if (kept == 0 && own.kept > 0)
    darkest = own.darkest;
  __syncthreads ();

  totals.darkest = darkest;
  for (int level = first; level < end; level++) {
    kept += min (counts[level], job.limit);
    counts[level] = 0;
    job.tables[blockIdx.x * job.levels + level] = cuv_equalize_entry (&job, totals, level, kept);
  }
}

/* The rounding is that of cuv_equalize_mix(), since bytes.cuh scales by powers of two. */
__device__ int
blend_corners (uint32_t corners, float left, float right, float down)
{
  auto across = [&] (int first) {
    return cuv_times (as_tiny (byte_of (corners, first)), left) +
        cuv_times (as_tiny (byte_of (corners, first + 1)), right);
  };

  return round_sum (cuv_equalize_mix (across (0), across (2), down));
}

__global__ void
__launch_bounds__ (BYTE_VALUES) blend_bytes (const __grid_constant__ CuvEqualizeJob job)
{
  await_earlier_kernels ();

  extern __shared__ uint32_t cells[];
  const int left = blockIdx.x * BLEND_WIDTH, top = blockIdx.y * BLEND_HEIGHT,
            x = left + threadIdx.x * RUN, first_y = top + threadIdx.y * RUN_ROWS,
            rows = x < job.src.width ? job.src.height - first_y : 0;
  auto column = [&] (int at) {
    return cuv_tile_place (min (at, job.src.width - 1), job.tiles_per_column);
  };
  auto row = [&] (int at) {
    return cuv_tile_place (min (at, job.src.height - 1), job.tiles_per_row);
  };
  uint2 loaded[RUN_ROWS];

#pragma unroll
  for (int r = 0; r < RUN_ROWS; r++)
    if (r < rows)
      loaded[r] = *(const uint2 *) (cuv_plane_row (&job.src, first_y + r) + x);

  const int cell_x = column (left).cell, across = column (left + BLEND_WIDTH - 1).cell - cell_x + 1,
            cell_y = row (top).cell, down = row (top + BLEND_HEIGHT - 1).cell - cell_y + 1,
            code = threadIdx.y * WARP + threadIdx.x, level = cuv_equalize_level (&job, code);
  for (int j = 0; j < down; j++) {
    for (int i = 0; i < across; i++) {
      auto entry = [&] (int corner) {
        return cuv_equalize_table (&job, cell_x + i, cell_y + j, corner)[level];
      };

      cells[(j * across + i) * BYTE_VALUES + code] =
          pack_bytes (entry (0), entry (1), entry (2), entry (3));
    }
  }

  int offsets[RUN];
  float left_weights[RUN], right_weights[RUN];
#pragma unroll
  for (int i = 0; i < RUN; i++) {
    const CuvTilePlace place = column (x + i);

    offsets[i] = (place.cell - cell_x) * BYTE_VALUES;
    left_weights[i] = (1 - place.weight) * WEIGHT_SCALE;
    right_weights[i] = place.weight * WEIGHT_SCALE;
  }
  __syncthreads ();

#pragma unroll
  for (int r = 0; r < RUN_ROWS; r++) {
    if (r >= rows)
      return;

    const CuvTilePlace place = row (first_y + r);
    const uint32_t *tables = cells + (place.cell - cell_y) * across * BYTE_VALUES;
    auto result = [&] (int i) {
      return blend_corners (tables[offsets[i] + byte_of (i < 4 ? loaded[r].x : loaded[r].y, i % 4)],
          left_weights[i], right_weights[i], place.weight);
    };

    *(uint2 *) (cuv_plane_row (&job.dst, first_y + r) +
        x) = { pack_bytes (result (0), result (1), result (2), result (3)),
      pack_bytes (result (4), result (5), result (6), result (7)) };
  }
}

__device__ void
blend_at (const CuvEqualizeJob *job, int x, int y)
{
  const CuvTilePlace across = cuv_tile_place (x, job->tiles_per_column),
                     down = cuv_tile_place (y, job->tiles_per_row);
  const int level = cuv_equalize_level (
      job, cuv_sample_get_integer (job->src.type, cuv_plane_row (&job->src, y), x));
  auto mix_from = [&] (int corner) {
    return cuv_equalize_mix (cuv_equalize_table (job, across.cell, down.cell, corner)[level],
        cuv_equalize_table (job, across.cell, down.cell, corner + 1)[level], across.weight);
  };

  store_sample (job->dst.type, cuv_plane_row (&job->dst, y), x,
      cuv_equalize_mix (mix_from (0), mix_from (2), down.weight));
}

template <class Pixels>
__device__ Pixels &
quad_of (const CuvPlane &plane, int quad, int y)
{
  return ((Pixels *) cuv_plane_row (&plane, y))[quad];
}

/* These two take four pixels of C interleaved bytes. */
template <int C>
__device__ void
take_luma_of_quad (const CuvRelighting *job, int quad, int y)
{
  const Quad<C> in = quad_of<Quad<C>> (job->src.planes[0], quad, y);
  int sums[4] = {};

#pragma unroll
  for (int i = 0; i < 4 * C; i++)
    sums[i / C] += cuv_luma_share (job->src.planes[0].channel[i % C]) * in.sample (i / C, i % C);
  quad_of<uint32_t> (job->luma, quad, y) = pack_bytes (cuv_luma_of_sum (sums[0]),
      cuv_luma_of_sum (sums[1]), cuv_luma_of_sum (sums[2]), cuv_luma_of_sum (sums[3]));
}

template <int C>
__device__ void
relight_quad (const CuvRelighting *job, int quad, int y)
{
  const Quad<C> in = quad_of<Quad<C>> (job->src.planes[0], quad, y);
  const uint32_t luma = quad_of<uint32_t> (job->luma, quad, y),
                 equalized = quad_of<uint32_t> (job->equalized, quad, y);
  auto result = [&] (int i) {
    const int change = (int) byte_of (equalized, i / C) - (int) byte_of (luma, i / C);

    return (int) in.sample (i / C, i % C) +
        (cuv_luma_share (job->src.planes[0].channel[i % C]) ? change : 0);
  };
  Quad<C> out;

#pragma unroll
  for (int i = 0; i < 4 * C; i += 4)
    out.word[i / 4] = pack_bytes (result (i), result (i + 1), result (i + 2), result (i + 3));
  quad_of<Quad<C>> (job->dst.planes[0], quad, y) = out;
}

/* The most cells that @pixels adjacent pixels can touch. */
int
cells_under (int pixels, int tile_side, int tiles)
{
  return cuv_min (cuv_ceil_div (pixels, tile_side), tiles) + 1;
}

} // namespace

void
cuv_equalize_gpu (CuvExecutor *executor, const CuvEqualizeJob *job)
{
  const bool bytes = job->src.type.depth == CUV_U8;
  const int tiles = job->tiles * job->tiles, width = job->src.width, height = job->src.height;
  const int strips = cuv_clamp (
      executor->multiprocessors * COUNT_BLOCKS_PER_MULTIPROCESSOR / tiles, 1, job->tile_height);
  const int cells = cells_under (BLEND_WIDTH, job->tile_width, job->tiles) *
      cells_under (BLEND_HEIGHT, job->tile_height, job->tiles);
  int *counts = (int *) cuv_tally (executor, sizeof (int) * tiles * job->levels);

  launch (executor,
      { "count the levels of tiles", dim3 (strips, job->tiles, job->tiles), COUNT_THREADS },
      bytes ? count_bytes : count_deep, *job, counts);
  launch_with_passengers (executor, { "make the tables of tiles", dim3 (tiles), TABLE_THREADS },
      tabulate, *job, counts);
  if (bytes && cells <= MOST_CELLS)
    launch (executor,
        { "equalise 8-bit samples", cover (width, height, dim3 (BLEND_WIDTH, BLEND_HEIGHT)),
            dim3 (WARP, BLEND_WARPS), sizeof (uint32_t) * BYTE_VALUES * cells },
        blend_bytes, *job);
  else
    launch_each<blend_at> (executor, generic (executor, "equalise samples"), *job, width, height);
}

void
cuv_take_luma_gpu (CuvExecutor *executor, const CuvRelighting *job)
{
  const CuvPlane &luma = job->luma;

  if (!cuv_interleaved_bytes (job))
    launch_each<cuv_take_luma_at> (
        executor, generic (executor, "take the luma of RGB"), *job, luma.width, luma.height);
  dispatch<3, 4> (cuv_interleaved_bytes (job), [&] (auto slots) {
    launch_each<take_luma_of_quad<decltype (slots)::value>> (
        executor, "take the luma of 8-bit RGB", *job, cuv_ceil_div (luma.width, 4), luma.height);
  });
}

void
cuv_relight_gpu (CuvExecutor *executor, const CuvRelighting *job)
{
  const CuvPlane &luma = job->luma;

  if (!cuv_interleaved_bytes (job))
    launch_each<cuv_relight_at> (
        executor, generic (executor, "change the luma of RGB"), *job, luma.width, luma.height);
  dispatch<3, 4> (cuv_interleaved_bytes (job), [&] (auto slots) {
    launch_each<relight_quad<decltype (slots)::value>> (
        executor, "change the luma of 8-bit RGB", *job, cuv_ceil_div (luma.width, 4), luma.height);
  });
}
