/* The union-find of forest.cuh, in which each piece with a strong pixel starts out joined to
 * GROUND. Once the seams are joined, a run stays if that is its root.
 *
 * Most weak pixels lie near a strong one. So a tile first lets strength spread for a few steps,
 * with whole words at a time. A pixel that has passed its strength to all its neighbours is spent,
 * and stays out of the forest. */
#include "kernels/objects/forest.cuh"
#include "kernels/objects/hysteresis.h"

namespace {

constexpr int STRONG_ROOT = PLAIN_ROOT - 1;
constexpr int SPREADING_STEPS = 3;

struct Job {
  CuvPlane plane;
  Forest forest;
  uint32_t *strong; /* what each tile alone has found to stay, laid out as the forest's bits */
};

/* The calling thread's pixels that are @strong, or touch such a pixel of the tile. */
__device__ uint32_t
dilate (TileForest &tile, uint32_t strong)
{
  auto column = [&] (int dx) {
    return tile.word_at (dx, -1) | tile.word_at (dx, 0) | tile.word_at (dx, 1);
  };

  tile.bits[threadIdx.x] = strong;
  __syncthreads ();

  const uint32_t middle = column (0);
  const uint32_t near =
      middle | __funnelshift_l (column (-1), middle, 1) | __funnelshift_r (middle, column (1), 1);
  __syncthreads ();
  return near;
}

/* The calling thread's pixels that have a neighbour outside the tile. */
__device__ uint32_t
on_tile_edge ()
{
  const int column = threadIdx.x % TILE_COLUMNS, row = threadIdx.x / TILE_COLUMNS;

  return row == 0 || row == TILE_ROWS - 1 ?
      ~0u :
      (column == 0) | (uint32_t) (column == TILE_COLUMNS - 1) << (WORD_BITS - 1);
}

__global__ void
__launch_bounds__ (TILE_WORDS, RESIDENT_TILES) ground_pieces (const __grid_constant__ Job job)
{
  await_earlier_kernels ();
  admit_next_kernel ();

  __shared__ TileForest tile;
  const Forest &forest = job.forest;
  const WordSamples samples (job.plane);
  const uint32_t all = samples.above (0);
  uint32_t strong = samples.above (CUV_WEAK), spent = 0;

  if (forest.own_column () == 0 && forest.own_row () == 0)
    forest.parents[GROUND] = PLAIN_ROOT;
  for (int step = 0; step < SPREADING_STEPS; step++) {
    spent = strong & ~on_tile_edge ();
    strong = all & dilate (tile, strong);
  }

  const uint32_t own = all & ~spent;
  if (tile.load (forest, own)) {
    const uint32_t roots = tile.join (own, true);

    for (uint32_t rest = run_starts (own & strong); rest; rest &= rest - 1)
      tile.parents[find_root (tile.parents, tile.node (run_at (own, __ffs (rest) - 1))).node] =
          STRONG_ROOT;
    __syncthreads ();
    for_each_run (own, [&] (int index, uint32_t run) {
      const bool grounded = tile.publish (forest, index) == STRONG_ROOT;

      strong |= grounded ? run : 0;
      if (roots >> index & 1)
        forest.parents[forest.own_node (index)] = grounded ? GROUND : PLAIN_ROOT;
    });
  }
  job.strong[forest.own_word ()] = strong;
}

/* A byte of CUV_STRONG for each of the low four @bits. */
__device__ uint32_t
spread (uint32_t bits)
{
  return ((bits & 15) * 0x204081 & 0x01010101) * CUV_STRONG;
}

__global__ void
settle_runs (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const Forest &forest = job.forest;
  const int column = forest.own_column (), y = forest.own_row ();
  const uint32_t own = forest.bits[forest.own_word ()];
  uint32_t kept = job.strong[forest.own_word ()];

  if (!(own | kept))
    return;
  for (uint32_t rest = own & ~kept; rest; rest ^= first_run (rest)) {
    const int piece = forest.piece_of (column, y, run_at (own, __ffs (rest) - 1));

    if (find_root (forest.parents, piece).node == GROUND)
      kept |= first_run (rest);
  }
  for (int x = column * WORD_BITS; x < min ((column + 1) * WORD_BITS, job.plane.width);
       x += sizeof (uint4), kept >>= sizeof (uint4))
    *(uint4 *) (cuv_plane_row (&job.plane, y) + x) = { spread (kept), spread (kept >> 4),
      spread (kept >> 8), spread (kept >> 12) };
}

} // namespace

void
cuv_hysteresis_gpu (CuvExecutor *executor, const CuvPlane *plane)
{
  const Forest forest = cuv_forest_new (executor, *plane, true);
  const Job job = { *plane, forest,
    (uint32_t *) cuv_scratch (executor, sizeof (uint32_t) * forest.n_words) };

  launch (executor, { "join edges within tiles", forest.tiles, TILE_WORDS }, ground_pieces, job);
  cuv_forest_join_seams (executor, forest);
  launch (executor, { "keep the strong edges", forest.tiles, TILE_WORDS }, settle_runs, job);
}
