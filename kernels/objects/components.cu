/* The union-find of forest.cuh, with sums that are taken once for each piece. The host waits for
 * none of the steps:
 *
 *   measure_pieces  joins each tile, and gives each piece a slot with its sums
 *   (the seams are joined)
 *   number_roots    ranks the roots in raster order, if there are labels
 *   merge_pieces    adds each piece's sums to those of its root, and writes the labels
 *   list_largest    picks the blobs that go to the host
 *
 * The mark of a root is the complement of its slot. All sums are of integers, so their order does
 * not matter. Latency bounds every step, except that memory bounds the writing of labels. */
#include "kernels/measure/reduce.cuh"
#include "kernels/objects/components.h"
#include "kernels/objects/forest.cuh"
#include "kernels/objects/largest.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

namespace {

constexpr int ROWS_NUMBERED = 8; /* by a block */
constexpr int FEW_ROOTS = 4096;  /* so many are ranked by comparing each with all others */
constexpr int LISTING_BLOCKS = FEW_ROOTS / WARP;

/* The top row is that of the root. */
template <class Sum> struct alignas (2 * sizeof (Sum)) Sums {
  Sum x, y;
  int area, left, right, bottom;
};
using TileSums = Sums<unsigned>;
using BlobSums = Sums<unsigned long long>;

struct Counters {
  int roots;
  int large; /* roots of at least the least area, where several blocks count them */
};

struct Job {
  CuvByteMask mask;
  CuvPlane labels; /* with no data if there are none */
  Forest forest;
  int tile_slots; /* the most pieces that a tile can have */
  int *tile_pieces;
  BlobSums *sums; /* by slot */
  int *nodes;     /* by slot */
  int *numbers;   /* by node, for roots */
  Counters *counters;
  uint64_t *roots; /* each with its slot in the upper half, and its node in the lower */
};

/* A root's key is its area, and below that the complement of its node. */
struct Listing {
  int min_area, limit;
  int area_cap; /* fewer than `limit` blobs can be so large, so keys need not tell those apart */
  int node_bits, key_bits;
  uint64_t *finalists, *winners;
  unsigned *arrived;
  CuvBlobList *list;
};

__device__ int
own_tile ()
{
  return blockIdx.y * gridDim.x + blockIdx.x;
}

__device__ TileSums
no_sums ()
{
  return { 0, 0, 0, CUV_MAX_SIZE, 0, 0 };
}

template <class Sum>
__device__ void
add_atomically (Sums<Sum> &total, const TileSums &part)
{
  atomicAdd (&total.x, (Sum) part.x);
  atomicAdd (&total.y, (Sum) part.y);
  atomicAdd (&total.area, part.area);
  atomicMin (&total.left, part.left);
  atomicMax (&total.right, part.right);
  atomicMax (&total.bottom, part.bottom);
}

/* The atomics of a large blob would queue, so lanes with the same @index pool their parts first. */
template <class Sum>
__device__ void
add_together (Sums<Sum> *totals, int index, TileSums part)
{
  const cg::coalesced_group alike = cg::labeled_partition (cg::coalesced_threads (), index);

  if (alike.size () > 1)
    part = { cg::reduce (alike, part.x, cg::plus<unsigned> ()),
      cg::reduce (alike, part.y, cg::plus<unsigned> ()),
      cg::reduce (alike, part.area, cg::plus<int> ()),
      cg::reduce (alike, part.left, cg::less<int> ()),
      cg::reduce (alike, part.right, cg::greater<int> ()),
      cg::reduce (alike, part.bottom, cg::greater<int> ()) };
  if (alike.thread_rank () == 0)
    add_atomically (totals[index], part);
}

/* Adds the calling thread's runs to @totals, which are of the tile's pieces from @first on. */
__device__ void
measure_runs (const Forest &forest, TileForest &tile, uint32_t own, int first, TileSums *totals)
{
  const int x = forest.own_column () * WORD_BITS, y = forest.own_row ();
  TileSums part = no_sums ();
  unsigned held = TILE_WORDS;

  for_each_run (own, [&] (int index, uint32_t run) {
    const unsigned piece = ~tile.publish (forest, index) - first;
    const int length = __popc (run), left = x + __ffs (run) - 1, right = left + length - 1;

    if (piece != held) {
      if (held < TILE_WORDS)
        add_atomically (totals[held], part);
      part = no_sums ();
    }
    part = { part.x + length * (left + right) / 2, part.y + length * y, part.area + length,
      min (part.left, left), right, y };
    held = piece;
  });
  __syncwarp ();
  if (held < TILE_WORDS)
    add_together (totals, held, part);
}

__global__ void
__launch_bounds__ (TILE_WORDS, RESIDENT_TILES) measure_pieces (const __grid_constant__ Job job)
{
  await_earlier_kernels ();
  admit_next_kernel ();

  __shared__ TileForest tile;
  __shared__ TileSums totals[TILE_WORDS];
  __shared__ int count;
  const Forest &forest = job.forest;
  const int first_slot = own_tile () * job.tile_slots;
  const uint32_t own = WordSamples (job.mask.plane).above (job.mask.black);

  if (threadIdx.x == 0)
    count = 0;
  if (threadIdx.x == 0 && own_tile () == 0)
    *job.counters = {};

  const uint32_t roots = tile.load (forest, own) ? tile.join (own, forest.diagonals) : 0;
  for (uint32_t rest = roots; rest; rest &= rest - 1) {
    const int run = __ffs (rest) - 1, piece = atomicAdd (&count, 1);

    tile.parents[tile.node (run)] = ~piece;
    forest.parents[forest.own_node (run)] = ~(first_slot + piece);
    job.nodes[first_slot + piece] = forest.own_node (run);
  }
  if (forest.root_bits)
    ((uint16_t *) forest.root_bits)[forest.own_word ()] = roots;
  if (forest.root_bits && roots)
    atomicAdd (forest.row_roots + forest.own_row (), __popc (roots));
  totals[threadIdx.x] = no_sums ();
  __syncthreads ();

  if (threadIdx.x == 0)
    job.tile_pieces[own_tile ()] = count;
  for (int first = 0; first < count; first += TILE_WORDS) {
    measure_runs (forest, tile, own, first, totals);
    __syncthreads ();

    const TileSums sums = totals[threadIdx.x];
    if (first + threadIdx.x < count)
      job.sums[first_slot + first + threadIdx.x] = { sums.x, sums.y, sums.area, sums.left,
        sums.right, sums.bottom };
    totals[threadIdx.x] = no_sums ();
    __syncthreads ();
  }
}

/* A warp takes a row, and a lane the bits of 64 nodes at a time. */
__global__ void
number_roots (const __grid_constant__ Job job)
{
  await_earlier_kernels ();
  admit_next_kernel ();

  const auto warp = cg::tiled_partition<WARP> (cg::this_thread_block ());
  const Forest &forest = job.forest;
  const int lane = threadIdx.x, y = blockIdx.x * ROWS_NUMBERED + threadIdx.y;
  const int end = forest.word (0, y + 1) * WORD_RUNS;
  int before = lane < y % 4 ? forest.row_roots[y / 4 * 4 + lane] : 0;

#pragma unroll 8
  for (int i = lane; i < y / 4; i += WARP) {
    const int4 four = ((const int4 *) forest.row_roots)[i];

    before += four.x + four.y + four.z + four.w;
  }
  before = cg::reduce (warp, before, cg::plus<int> ());

  for (int start = forest.word (0, y) * WORD_RUNS; start < end; start += 64 * WARP) {
    const int node = start + 64 * lane;
    uint64_t roots = node < end ? ((const uint64_t *) forest.root_bits)[node / 64] : 0;
    int number = before + cg::exclusive_scan (warp, __popcll (roots));

    for (; roots; roots &= roots - 1)
      job.numbers[node + __ffsll (roots) - 1] = ++number;
    before = warp.shfl (number, WARP - 1);
  }
}

/* Calls @visit (node, root) for each piece of the tile, once that has been merged. */
template <class Visit>
__device__ void
merge_tile (const Job &job, Visit visit)
{
  for (int piece = threadIdx.x; piece < job.tile_pieces[own_tile ()]; piece += TILE_WORDS) {
    const int slot = own_tile () * job.tile_slots + piece, node = job.nodes[slot];
    const Root root = find_root (job.forest.parents, node);

    if (root.node == node) {
      job.roots[atomicAdd (&job.counters->roots, 1)] = (uint64_t) slot << 32 | node;
    } else {
      const BlobSums own = job.sums[slot];

      add_together (job.sums, ~root.mark,
          { (unsigned) own.x, (unsigned) own.y, own.area, own.left, own.right, own.bottom });
    }
    visit (node, root.node);
  }
}

__global__ void
merge_pieces (const __grid_constant__ Job job)
{
  await_earlier_kernels ();
  admit_next_kernel ();

  merge_tile (job, [] (int, int) {});
}

/* A thread writes four pixels at a time, which hold two runs at most. */
__global__ void
__launch_bounds__ (TILE_WORDS, RESIDENT_TILES)
    merge_and_label_pieces (const __grid_constant__ Job job)
{
  await_earlier_kernels ();
  admit_next_kernel ();

  constexpr int WORD_THREADS = WORD_BITS / 4, ROW_THREADS = TILE_COLUMNS * WORD_THREADS;
  __shared__ int numbers[TILE_WORDS * WORD_RUNS];
  __shared__ uint16_t pieces[WORD_RUNS][TILE_WORDS + 2];
  __shared__ uint32_t bits[TILE_WORDS];
  const Forest &forest = job.forest;
  const uint32_t own = bits[threadIdx.x] = forest.bits[forest.own_word ()];

  if (forest.own_column () == 0)
    forest.row_roots[forest.own_row ()] = 0;
  merge_tile (
      job, [&] (int node, int root) { numbers[forest.place_in_tile (node)] = job.numbers[root]; });
  for (int run = 0; run < count_runs (own); run++)
    pieces[run][threadIdx.x] = forest.own_piece (run);
  __syncthreads ();

  const int x = (blockIdx.x * ROW_THREADS + threadIdx.x % ROW_THREADS) * 4, bit = x % WORD_BITS;
  for (int word = threadIdx.x / WORD_THREADS; word < TILE_WORDS;
       word += TILE_WORDS / WORD_THREADS) {
    const int y = blockIdx.y * TILE_ROWS + word / TILE_COLUMNS;
    const uint32_t all = bits[word], four = all >> bit & 15;
    int4 labels = {};

    if (four) {
      const int first = numbers[pieces[run_at (all, bit + __ffs (four) - 1)][word]],
                last = numbers[pieces[run_at (all, bit + 3)][word]];

      labels = { four & 1 ? first : 0, four & 2 ? first : 0,
        four & 4 ? (four & 2 ? first : last) : 0, four & 8 ? last : 0 };
    }
    if (x < job.labels.width && y < job.labels.height)
      __stcs ((int4 *) cuv_plane_row (&job.labels, y) + x / 4, labels);
  }
}

/* 0 for a root whose blob is too small. */
__device__ uint64_t
key_of (const Job &job, const Listing &listing, uint64_t root)
{
  const int area = job.sums[root >> 32].area;
  const uint64_t next_area = (uint64_t) (min (area, listing.area_cap) + 1) << listing.node_bits;

  return area < listing.min_area ? 0 : next_area - 1 - (uint32_t) root;
}

/* Two threads write a blob, a half each, so that it crosses the bus in one piece. */
__device__ uint4
half_of_blob (const Job &job, int node, int slot)
{
  static_assert (sizeof (CuvBlob) == 2 * sizeof (uint4) && sizeof (CuvBlobList) == sizeof (uint4));
  const BlobSums sums = job.sums[slot];
  const CuvBlob blob = { sums.x, sums.y, sums.area, job.numbers ? job.numbers[node] : node,
    (uint16_t) sums.left, (uint16_t) job.forest.row_of (node), (uint16_t) sums.right,
    (uint16_t) sums.bottom };
  uint4 halves[2];

  memcpy (halves, &blob, sizeof blob);
  return threadIdx.x % 2 ? halves[1] : halves[0];
}

__device__ void
write_counts (const Listing &listing, int large)
{
  listing.list->count = min (large, listing.limit);
  listing.list->omitted = max (large - listing.limit, 0);
}

/* A block ranks 32 roots, one in each lane. Each warp compares them with a part of all roots. */
__device__ void
list_by_ranks (const Job &job, const Listing &listing, int roots)
{
  constexpr int THREADS = LargestKeys::THREADS;
  __shared__ ulonglong2 pairs[FEW_ROOTS / 2];
  __shared__ int ranks[WARP];
  unsigned long long *keys = &pairs[0].x;
  const int first = blockIdx.x * WARP, lane = threadIdx.x % WARP, written = first + threadIdx.x / 2;
  const bool writes = threadIdx.x < 2 * WARP && written < roots;
  uint64_t loaded[FEW_ROOTS / THREADS];
  uint4 half = {};
  int large = 0, rank = 0;

  if (threadIdx.x < WARP)
    ranks[threadIdx.x] = 0;
#pragma unroll
  for (int i = 0; i < FEW_ROOTS / THREADS; i++)
    loaded[i] = key_of (job, listing, job.roots[min (i * THREADS + (int) threadIdx.x, roots - 1)]);
  if (writes)
    half = half_of_blob (job, (uint32_t) job.roots[written], job.roots[written] >> 32);
#pragma unroll
  for (int i = 0; i < FEW_ROOTS / THREADS; i++) {
    const int index = i * THREADS + threadIdx.x;
    const uint64_t key = keys[index] = index < roots ? loaded[i] : 0;

    large += __syncthreads_count (key != 0);
  }

  const uint64_t own = keys[first + lane];
#pragma unroll 4
  for (int i = threadIdx.x / WARP; 2 * i < roots; i += THREADS / WARP)
    rank += (pairs[i].x > own) + (pairs[i].y > own);
  atomicAdd (&ranks[lane], rank);
  __syncthreads ();

  if (writes && keys[written] && ranks[written - first] < listing.limit)
    ((uint4 *) (listing.list->blobs + ranks[written - first]))[threadIdx.x % 2] = half;
  if (blockIdx.x == 0 && threadIdx.x == 0)
    write_counts (listing, large);
}

/* How many blocks share @roots. Each picks its own largest, and the last picks among those. */
__host__ __device__ int
count_pickers (int roots, int limit)
{
  return cuv_clamp ((int) sqrtf ((float) (roots / cuv_max (limit, FEW_ROOTS))), 1, LISTING_BLOCKS);
}

__device__ void
list_by_picking (const Job &job, const Listing &listing, int roots)
{
  __shared__ LargestKeys largest;
  const int limit = listing.limit, pickers = count_pickers (roots, limit);
  if (blockIdx.x >= pickers)
    return;

  const int share = cuv_ceil_div (roots, pickers),
            count = min (share, roots - (int) blockIdx.x * share);
  uint64_t *keys = job.roots + blockIdx.x * share, *picks = listing.finalists + blockIdx.x * limit;
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    keys[i] = key_of (job, listing, keys[i]);

  int large = largest.pick (keys, count, listing.key_bits, limit, picks);
  if (pickers > 1) {
    for (int i = large + threadIdx.x; i < limit; i += blockDim.x)
      picks[i] = 0;
    if (threadIdx.x == 0)
      atomicAdd (&job.counters->large, large);
    if (!is_last_block (listing.arrived, pickers))
      return;
    picks = listing.winners;
    largest.pick (listing.finalists, pickers * limit, listing.key_bits, limit, picks);
    large = __ldcg (&job.counters->large);
  }

  for (int i = threadIdx.x; i < 2 * min (large, limit); i += blockDim.x) {
    const int node = ~picks[i / 2] & ((1 << listing.node_bits) - 1);

    ((uint4 *) listing.list->blobs)[i] = half_of_blob (job, node, ~job.forest.parents[node]);
  }
  if (threadIdx.x == 0)
    write_counts (listing, large);
}

__global__ void
__launch_bounds__ (LargestKeys::THREADS)
    list_largest (const __grid_constant__ Job job, const __grid_constant__ Listing listing)
{
  await_earlier_kernels ();

  const int roots = job.counters->roots;

  if (roots > FEW_ROOTS)
    list_by_picking (job, listing, roots);
  else if (blockIdx.x * WARP < roots)
    list_by_ranks (job, listing, roots);
  else if (blockIdx.x == 0 && threadIdx.x == 0)
    write_counts (listing, 0);
}

template <class Item>
Item *
scratch_array (CuvExecutor *executor, size_t count)
{
  return (Item *) cuv_scratch (executor, sizeof (Item) * count);
}

int
bits_of (int number)
{
  return 32 - __builtin_clz (number);
}

} // namespace

void
cuv_components_gpu (CuvExecutor *executor, const CuvComponentsParams *params,
    const CuvByteMask *mask, const CuvPlane *labels, CuvBlobList *list)
{
  Forest forest = cuv_forest_new (executor, mask->plane, params->diagonals);
  const int tiles = forest.tiles.x * forest.tiles.y, rows = forest.tiles.y * TILE_ROWS;
  const int tile_slots = TILE_WORDS * WORD_RUNS / (params->diagonals ? 2 : 1);
  const int slots = tiles * tile_slots, nodes = forest.n_words * WORD_RUNS;
  int *tally = (int *) cuv_tally (executor, sizeof (int) * (rows + 1));

  if (!tally)
    return;
  if (labels) {
    forest.root_bits = scratch_array<uint32_t> (executor, nodes / WORD_BITS);
    forest.row_roots = tally;
  }

  const Job job = { *mask, labels ? *labels : CuvPlane{}, forest, tile_slots,
    scratch_array<int> (executor, tiles), scratch_array<BlobSums> (executor, slots),
    scratch_array<int> (executor, slots), labels ? scratch_array<int> (executor, nodes) : nullptr,
    scratch_array<Counters> (executor, 1), scratch_array<uint64_t> (executor, slots) };
  const int area_cap = mask->plane.width * mask->plane.height / params->limit + 1;
  const int pickers = count_pickers (slots, params->limit);
  const Listing listing = { params->min_area, params->limit, area_cap, bits_of (nodes),
    bits_of (area_cap) + bits_of (nodes),
    scratch_array<uint64_t> (executor, pickers * params->limit),
    scratch_array<uint64_t> (executor, params->limit), (unsigned *) tally + rows, list };

  launch (
      executor, { "measure blobs within tiles", forest.tiles, TILE_WORDS }, measure_pieces, job);
  cuv_forest_join_seams (executor, forest);
  if (labels)
    launch (executor, { "number blobs", dim3 (rows / ROWS_NUMBERED), dim3 (WARP, ROWS_NUMBERED) },
        number_roots, job);
  launch (executor, { "merge the pieces of blobs", forest.tiles, TILE_WORDS },
      labels ? merge_and_label_pieces : merge_pieces, job);
  launch (executor, { "list the largest blobs", dim3 (LISTING_BLOCKS), LargestKeys::THREADS },
      list_largest, job, listing);
}
