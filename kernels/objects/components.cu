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

constexpr int ROWS_NUMBERED = 8;                   /* by a block */
constexpr int NEAR_KEYS = 4096, NEAR_PICKS = 1024; /* so many fit in shared memory */
constexpr int MOST_PICKERS = 64;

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
  uint64_t *finalists, *picks;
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

/* How many blocks share @roots. Each picks its own largest, and the last picks among those. */
__host__ __device__ int
count_pickers (int roots, int limit)
{
  return roots <= 2 * NEAR_KEYS ?
      1 :
      cuv_clamp ((int) sqrtf ((float) (roots / limit)), 1, MOST_PICKERS);
}

/* Two threads write a blob, so that a warp's stores cross the bus in one piece. */
__device__ void
write_list (const Job &job, const Listing &listing, const uint64_t *picks, int large)
{
  const int count = min (large, listing.limit);
  static_assert (sizeof (CuvBlob) == 2 * sizeof (uint4) && sizeof (CuvBlobList) == sizeof (uint4));

  if (threadIdx.x == 0) {
    listing.list->count = count;
    listing.list->omitted = large - count;
  }
#pragma unroll 2
  for (int i = threadIdx.x; i < 2 * count; i += blockDim.x) {
    const int node = ~picks[i / 2] & ((1 << listing.node_bits) - 1);
    const BlobSums sums = job.sums[~__ldg (job.forest.parents + node)];
    const CuvBlob blob = { sums.x, sums.y, sums.area,
      job.numbers ? __ldg (job.numbers + node) : node, (uint16_t) sums.left,
      (uint16_t) job.forest.row_of (node), (uint16_t) sums.right, (uint16_t) sums.bottom };
    uint4 halves[2];

    memcpy (halves, &blob, sizeof blob);
    ((uint4 *) listing.list->blobs)[i] = i % 2 ? halves[1] : halves[0];
  }
}

__global__ void
__launch_bounds__ (LargestKeys::THREADS)
    list_largest (const __grid_constant__ Job job, const __grid_constant__ Listing listing)
{
  await_earlier_kernels ();

  __shared__ LargestKeys largest;
  __shared__ uint64_t near_keys[NEAR_KEYS], near_picks[NEAR_PICKS];
  const int roots = job.counters->roots, limit = listing.limit;
  const int pickers = count_pickers (roots, limit), share = cuv_ceil_div (roots, pickers);
  if (blockIdx.x >= pickers)
    return;

  const int count = min (share, roots - (int) blockIdx.x * share);
  uint64_t *own = job.roots + blockIdx.x * share, *keys = count <= NEAR_KEYS ? near_keys : own;
  uint64_t *picks = limit <= NEAR_PICKS ? near_picks : listing.picks;

  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    const int area = job.sums[own[i] >> 32].area;

    keys[i] = area < listing.min_area ?
        0 :
        ((uint64_t) (min (area, listing.area_cap) + 1) << listing.node_bits) - 1 -
            (uint32_t) own[i];
  }
  if (pickers == 1) {
    write_list (job, listing, picks, largest.pick (keys, count, listing.key_bits, limit, picks));
    return;
  }

  uint64_t *finalists = listing.finalists + blockIdx.x * limit;
  const int large = largest.pick (keys, count, listing.key_bits, limit, finalists);
  for (int i = large + threadIdx.x; i < limit; i += blockDim.x)
    finalists[i] = 0;
  if (threadIdx.x == 0)
    atomicAdd (&job.counters->large, large);
  if (!is_last_block (listing.arrived, pickers))
    return;
  largest.pick (listing.finalists, pickers * limit, listing.key_bits, limit, picks);
  write_list (job, listing, picks, __ldcg (&job.counters->large));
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
  launch (executor, { "list the largest blobs", dim3 (pickers), LargestKeys::THREADS },
      list_largest, job, listing);
}
