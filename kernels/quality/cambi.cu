/* One launch marks the flat areas, and five make the scales. The next counts the banding of all
 * scales in a histogram for each, and the last sums the worst pixels of each histogram. */
#include "kernels/core/each.cuh"
#include "kernels/quality/cambi_job.h"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace {

constexpr int FLAT_SIDE = 2 * CUV_CAMBI_FLAT_RADIUS + 1;
/* Beyond the 7×7, undithering and the test for evenness each look one pixel further. */
constexpr int MARK_MARGIN = FLAT_SIDE - 1 + 2;
constexpr int MARK_COLUMNS = WARP - MARK_MARGIN, MARK_ROWS = 16, MARK_WARPS = 4;

/* A warp walks down a strip with a lane for each column, and gets its neighbours by shuffles and
 * votes. Beyond the picture the last pixel repeats, which makes the edge even as libvmaf has it. */
template <class Sample>
__global__ void
__launch_bounds__ (WARP *MARK_WARPS) mark (const __grid_constant__ CuvCambiJob job)
{
  await_earlier_kernels ();

  constexpr int READ_ROWS = MARK_ROWS + MARK_MARGIN;
  const int lane = threadIdx.x, width = job.marked.width, height = job.marked.height;
  const int x = (blockIdx.x * MARK_WARPS + threadIdx.y) * MARK_COLUMNS + lane -
      CUV_CAMBI_FLAT_RADIUS,
            top = blockIdx.y * MARK_ROWS - CUV_CAMBI_FLAT_RADIUS;
  const int column = job.columns[cuv_clamp (x, 0, width - 1)],
            own_row = job.rows[cuv_clamp (top + lane, 0, height - 1)];
  const CuvSampleType type = sizeof (Sample) == 1 ? CuvSampleType{ CUV_U8, 8 } : job.luma.type;
  int values[READ_ROWS];

#pragma unroll
  for (int i = 0; i < READ_ROWS; i++)
    values[i] = cuv_cambi_value (type,
        ((const Sample *) cuv_plane_row (&job.luma, __shfl_sync (ALL_LANES, own_row, i)))[column]);
  if (job.undithers) {
#pragma unroll
    for (int i = 0; i < READ_ROWS - 1; i++) {
      const unsigned down = values[i] + values[i + 1];

      values[i] = (down + __shfl_down_sync (ALL_LANES, down, 1)) / 4;
    }
  }

  const int place = lane - CUV_CAMBI_FLAT_RADIUS;
  const bool is_inside = x >= 0 && x < width,
             writes = is_inside && place >= 0 && place < MARK_COLUMNS;
  const unsigned around = writes ? ((1 << FLAT_SIDE) - 1) << place : 0;
  int across[READ_ROWS - 2], even = 0;

#pragma unroll
  for (int i = 0; i < READ_ROWS - 2; i++) {
    const int next = __shfl_down_sync (ALL_LANES, values[i], 1);
    const bool is_even = is_inside & ((unsigned) (top + i) < (unsigned) height) &
        (values[i] == next) & (values[i] == values[i + 1]);

    across[i] = __popc (__ballot_sync (ALL_LANES, is_even) & around);
    even += across[i];
    if (i < FLAT_SIDE - 1)
      continue;

    const int middle = i - CUV_CAMBI_FLAT_RADIUS;
    if (writes && top + middle < height)
      cuv_cambi_row (&job.marked, top + middle)[x] =
          values[middle] | (even > job.most_even ? 0 : CUV_CAMBI_TEXTURED);
    even -= across[i - (FLAT_SIDE - 1)];
  }
}

constexpr int MOST_WARPS = 6, MOST_SHARED_BYTES = 48 << 10;
/* The values that are counted in a pass. The number also spreads a warp's words over the banks. */
constexpr int PASS_VALUES = 69, MEASURED_VALUES = PASS_VALUES - 2 * CUV_CAMBI_STEPS;
/* A block has bins of its own, of 32 bits, which limits its pixels. */
constexpr int BLOCK_COUNT_BITS = 13, MOST_BLOCK_PIXELS = 1 << (BLOCK_COUNT_BITS - 1);
constexpr unsigned ONE_OF_EACH_BYTE = 0x01010101;

static_assert (MOST_BLOCK_PIXELS << CUV_CAMBI_REMAINDER_BITS <= 1 << (32 - BLOCK_COUNT_BITS));

/* For each column that a warp's windows cover, how many of the windows' rows have each value of a
 * pass. The counts are bytes, and a word has those of four adjacent columns for one value. */
struct ColumnCounts {
  unsigned *words;
  const CuvPlane &plane;
  int radius, tile_x;
  int first_value;

  /* The margin on each side is even, since pixels are read in pairs. */
  static __host__ __device__ int margin (int radius) { return cuv_round_up (radius, 2); }
  static __host__ __device__ int columns (int radius) { return WARP + 2 * margin (radius); }
  static __host__ __device__ int quads (int radius)
  {
    return cuv_ceil_div (columns (radius) / 4 * PASS_VALUES, 4);
  }

  __device__ unsigned read_pair (int column, int y) const
  {
    const int x = tile_x - margin (radius) + column;

    if ((unsigned) x >= (unsigned) plane.width || (unsigned) y >= (unsigned) plane.height)
      return ~0u;
    return __ldg ((const unsigned *) (cuv_cambi_row (&plane, y) + x)) |
        (x + 1 < plane.width ? 0 : 0xffff0000);
  }

  __device__ void count_pair (int column, unsigned pair, unsigned change) const
  {
    for (int i = 0; i < 2; i++)
      if (const unsigned index = (pair >> 16 * i & 0xffff) - first_value; index < PASS_VALUES)
        atomicAdd (&words[column / 4u * PASS_VALUES + index], change << 8 * (column % 4u + i));
  }

  /* Counts the rows of the windows around row @y. */
  __device__ void start (int y) const
  {
    constexpr int ROWS_IN_FLIGHT = 9;

    for (int i = threadIdx.x; i < quads (radius); i += WARP)
      ((uint4 *) words)[i] = {};
    __syncwarp ();
    for (int column = 2 * threadIdx.x; column < columns (radius); column += 2 * WARP) {
      for (int row = y - radius; row <= y + radius; row += ROWS_IN_FLIGHT) {
        unsigned pairs[ROWS_IN_FLIGHT];

        for (int i = 0; i < ROWS_IN_FLIGHT; i++)
          pairs[i] = read_pair (column, row + i <= y + radius ? row + i : -1);
        for (const unsigned pair : pairs)
          count_pair (column, pair, 1);
      }
    }
  }

  /* Moves the windows from the row above to row @y. */
  __device__ void slide (int y) const
  {
    for (int column = 2 * threadIdx.x; column < columns (radius); column += 2 * WARP) {
      const unsigned leaving = read_pair (column, y - radius - 1),
                     entering = read_pair (column, y + radius);

      if (leaving != entering) {
        count_pair (column, leaving, ~0u);
        count_pair (column, entering, 1);
      }
    }
  }

  /* Adds up the columns of this lane's window, for the values near @value. */
  __device__ void sum_window (int value, int (&counts)[CUV_CAMBI_NEAR_VALUES]) const
  {
    const unsigned first = threadIdx.x + margin (radius) - radius, last = first + 2 * radius;
    const unsigned *near = words + first / 4 * PASS_VALUES + value - CUV_CAMBI_STEPS - first_value;
    unsigned inside = ONE_OF_EACH_BYTE << 8 * (first % 4);
    const auto add = [&] (unsigned bytes) {
      for (int v = 0; v < CUV_CAMBI_NEAR_VALUES; v++)
        counts[v] = __dp4a (near[v], bytes, (unsigned) counts[v]);
    };

#pragma unroll 2
    for (unsigned word = first / 4; word < last / 4; word++, near += PASS_VALUES) {
      add (inside);
      inside = ONE_OF_EACH_BYTE;
    }
    add (inside & ONE_OF_EACH_BYTE >> 8 * (3 - last % 4));
  }
};

/* This lane's column of a warp's tile. */
struct TileColumn {
  const CuvPlane &plane;
  int x, top;

  __device__ int value_at (int row) const
  {
    return x < plane.width && top + row < plane.height ?
        __ldg (cuv_cambi_row (&plane, top + row) + x) :
        CUV_CAMBI_TEXTURED;
  }
};

/* The values of a tile that one pass measures, and a bit for each row that has any. */
struct Pass {
  int darkest, brightest;
  unsigned rows;
};

/* The pass that begins at the tile's darkest value from @from on. After the last it has no rows. */
template <int TILE_ROWS>
__device__ Pass
find_pass (const TileColumn &tile, int from, int brightest)
{
  int values[TILE_ROWS];
  Pass pass = { CUV_CAMBI_TEXTURED };

  for (int row = 0; row < TILE_ROWS; row++) {
    values[row] = tile.value_at (row);
    values[row] = values[row] >= from ? values[row] : CUV_CAMBI_TEXTURED;
    pass.darkest = min (pass.darkest, values[row]);
  }
  for (int distance = 1; distance < WARP; distance *= 2)
    pass.darkest = min (pass.darkest, __shfl_xor_sync (ALL_LANES, pass.darkest, distance));
  pass.brightest = min (pass.darkest + MEASURED_VALUES - 1, brightest);
  for (int row = 0; row < TILE_ROWS; row++)
    pass.rows |= (__any_sync (ALL_LANES, values[row] <= pass.brightest) ? 1u : 0) << row;
  return pass;
}

__device__ void
measure_pass (const CuvCambiJob &job, const CuvCambiVisibility &visibility, const TileColumn &tile,
    const Pass &pass, unsigned *words, unsigned *bins)
{
  const ColumnCounts columns = { words, tile.plane, job.radius, (int) blockIdx.x * WARP,
    pass.darkest - CUV_CAMBI_STEPS };
  const int first = __ffs (pass.rows) - 1, end = 32 - __clz (pass.rows);

  columns.start (tile.top + first);
  for (int row = first; row < end; row++) {
    const int value = tile.value_at (row);

    if (row > first)
      columns.slide (tile.top + row);
    __syncwarp ();
    if (value >= pass.darkest && value <= pass.brightest) {
      int counts[CUV_CAMBI_NEAR_VALUES] = {};
      float weights[CUV_CAMBI_STEPS];

      columns.sum_window (value, counts);
      cuv_cambi_weigh (&visibility, value, weights);
      if (const int banding = cuv_cambi_banding (counts, weights, job.unit); banding > 0)
        atomicAdd (&bins[banding >> CUV_CAMBI_REMAINDER_BITS],
            (unsigned) cuv_cambi_bin_entry (banding, BLOCK_COUNT_BITS));
    }
    __syncwarp ();
  }
}

/* A warp slides its windows down a tile, with a lane for each column. A smooth tile has few values
 * and takes one pass, a textured one takes none, and no tile takes more than ten. Each pixel reads
 * nine words of shared memory for every four columns of its window. The grid's rows go through the
 * scales from the coarsest, whose tiles take the most passes. */
template <int TILE_ROWS>
__global__ void
__launch_bounds__ (WARP *MOST_WARPS)
    measure (const __grid_constant__ CuvCambiJob job, unsigned long long *all_bins, int first_row)
{
  await_earlier_kernels ();

  extern __shared__ uint4 shared[];
  const int block_rows = blockDim.y * TILE_ROWS;
  int scale = CUV_CAMBI_SCALES - 1, top = (first_row + blockIdx.y) * block_rows;

  while (top >= job.scales[scale].plane.height)
    top -= cuv_round_up (job.scales[scale--].plane.height, block_rows);

  const CuvPlane plane = job.scales[scale].plane;
  if (blockIdx.x * WARP >= plane.width)
    return;

  const CuvCambiVisibility visibility = *job.visibility;
  const int brightest = visibility.brightest[CUV_CAMBI_STEPS - 1];
  const TileColumn tile = { plane, thread_x (), top + (int) threadIdx.y * TILE_ROWS };
  const int thread = threadIdx.y * WARP + threadIdx.x, threads = blockDim.y * WARP;
  unsigned *bins = (unsigned *) shared;
  unsigned *words = bins + CUV_CAMBI_BINS + threadIdx.y * 4 * ColumnCounts::quads (job.radius);
  Pass pass = find_pass<TILE_ROWS> (tile, visibility.darkest[CUV_CAMBI_STEPS - 1], brightest);

  for (int i = thread; i < CUV_CAMBI_BINS / 4; i += threads)
    shared[i] = {};
  if (!__syncthreads_or (pass.rows))
    return;
  for (; pass.rows; pass = find_pass<TILE_ROWS> (tile, pass.brightest + 1, brightest))
    measure_pass (job, visibility, tile, pass, words, bins);
  __syncthreads ();

  for (int i = thread; i < CUV_CAMBI_BINS; i += threads)
    if (const unsigned long long bin = bins[i])
      atomicAdd (&all_bins[scale * CUV_CAMBI_BINS + i],
          bin >> BLOCK_COUNT_BITS << CUV_CAMBI_COUNT_BITS | bin % (1 << BLOCK_COUNT_BITS));
}

constexpr int POOL_THREADS = 1024, POOL_BINS = CUV_CAMBI_BINS / POOL_THREADS;

/* A block for each scale sums its worst pixels, from the highest bin down, and clears the bins. */
__global__ void
__launch_bounds__ (POOL_THREADS)
    pool (const __grid_constant__ CuvCambiJob job, unsigned long long *all_bins, CuvCambiSums *sums)
{
  await_earlier_kernels ();

  using Scan = cub::BlockScan<int, POOL_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  using Reduce = cub::BlockReduce<uint64_t, POOL_THREADS>;
  __shared__ Scan::TempStorage scan_storage;
  __shared__ Reduce::TempStorage reduce_storage;
  const CuvCambiScale &scale = job.scales[blockIdx.x];
  const int highest = CUV_CAMBI_BINS - 1 - threadIdx.x * POOL_BINS;
  unsigned long long *own = all_bins + blockIdx.x * CUV_CAMBI_BINS + highest;
  uint64_t bins[POOL_BINS], sum = 0;
  int above[POOL_BINS];

  for (int i = 0; i < POOL_BINS; i++) {
    bins[i] = own[-i];
    own[-i] = 0;
    above[i] = cuv_cambi_bin_count (bins[i]);
  }
  Scan (scan_storage).ExclusiveSum (above, above);
  for (int i = 0; i < POOL_BINS; i++)
    sum += cuv_cambi_bin_sum (bins[i], highest - i, scale.worst - above[i]);
  sum = Reduce (reduce_storage).Sum (sum);
  if (threadIdx.x == 0)
    sums->means[blockIdx.x] = cuv_cambi_mean (&scale, sum);
}

/* Low tiles have few values and spread the work. But each pass first counts a window's rows. */
int
tile_rows (int radius)
{
  return radius <= 16 ? 8 : radius <= 48 ? 16 : 32;
}

template <int TILE_ROWS>
void
launch_measure (CuvExecutor *executor, const CuvCambiJob &job, unsigned long long *bins)
{
  /* A tap for each word that a pixel reads, in each of the most passes. */
  constexpr double WORK_PER_COLUMN = 10 * CUV_CAMBI_NEAR_VALUES / 4.0;
  const int bin_bytes = sizeof (unsigned) * CUV_CAMBI_BINS,
            warp_bytes = sizeof (uint4) * ColumnCounts::quads (job.radius);
  const int warps = cuv_min ((MOST_SHARED_BYTES - bin_bytes) / warp_bytes,
      cuv_min (MOST_WARPS, MOST_BLOCK_PIXELS / (WARP * TILE_ROWS)));
  dim3 grid (cuv_ceil_div (job.scales[0].plane.width, WARP), 0);
  double pixels = 0;

  for (const CuvCambiScale &scale : job.scales) {
    grid.y += cuv_ceil_div (scale.plane.height, warps * TILE_ROWS);
    pixels += scale.plane.width * scale.plane.height;
  }
  launch_in_pieces (executor,
      { "measure banding", grid, dim3 (WARP, warps), (size_t) (bin_bytes + warps * warp_bytes) },
      pixels * (2 * job.radius + 1) * WORK_PER_COLUMN, measure<TILE_ROWS>, job, bins);
}

} // namespace

void
cuv_cambi_gpu (CuvExecutor *executor, const CuvCambiJob *job, CuvCambiSums *sums)
{
  auto *bins = (unsigned long long *) cuv_tally (
      executor, sizeof (uint64_t) * CUV_CAMBI_SCALES * CUV_CAMBI_BINS);

  launch (executor,
      { "find the flat areas",
          cover (job->marked.width, job->marked.height, { MARK_COLUMNS * MARK_WARPS, MARK_ROWS }),
          dim3 (WARP, MARK_WARPS) },
      job->luma.type.depth == CUV_U8 ? mark<uint8_t> : mark<uint16_t>, *job);
  for (const CuvCambiScale &scale : job->scales)
    launch_each<cuv_cambi_scale_at> (
        executor, "make a scale for banding", scale, scale.plane.width, scale.plane.height);
  dispatch<8, 16, 32> (
      tile_rows (job->radius), [&] (auto rows) { launch_measure<rows> (executor, *job, bins); });
  launch (executor, { "pool banding", CUV_CAMBI_SCALES, POOL_THREADS }, pool, *job, bins, sums);
}
