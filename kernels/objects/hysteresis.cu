/* The union-find of forest.cuh, in which each piece with a strong pixel starts out joined to
 * GROUND. Once the seams are joined, a run stays if that is its root. */
#include "kernels/objects/forest.cuh"
#include "kernels/objects/hysteresis.h"

namespace {

constexpr int STRONG_ROOT = PLAIN_ROOT - 1;

struct Job {
  CuvPlane plane;
  Forest forest;
  uint32_t *strong; /* laid out as the forest's bits */
};

__global__ void
__launch_bounds__ (TILE_WORDS, RESIDENT_TILES) ground_pieces (const __grid_constant__ Job job)
{
  await_earlier_kernels ();
  admit_next_kernel ();

  __shared__ TileForest tile;
  const Forest &forest = job.forest;
  const WordSamples samples (job.plane);
  const uint32_t own = samples.above (0), strong = samples.above (CUV_WEAK);

  if (forest.own_column () == 0 && forest.own_row () == 0)
    forest.parents[GROUND] = PLAIN_ROOT;
  job.strong[forest.own_word ()] = strong;
  if (!tile.load (forest, own))
    return;

  const uint32_t roots = tile.join (own, true);
  for_each_run (own, [&] (int index, uint32_t run) {
    if (run & strong)
      tile.parents[find_root (tile.parents, tile.node (index)).node] = STRONG_ROOT;
  });
  __syncthreads ();
  for (int run = 0; run < count_runs (own); run++) {
    const int mark = tile.publish (forest, run);

    if (roots >> run & 1)
      forest.parents[forest.own_node (run)] = mark == STRONG_ROOT ? GROUND : PLAIN_ROOT;
  }
}

/* A byte of CUV_STRONG for each of the low four @bits. */
__device__ uint32_t
spread (uint32_t bits)
{
  return ((bits & 15) * 0x204081 & 0x01010101) * CUV_STRONG;
}

/* Only words with a weak pixel are written. */
__global__ void
settle_runs (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const Forest &forest = job.forest;
  const int column = forest.own_column (), y = forest.own_row ();
  const uint32_t own = forest.bits[forest.own_word ()], strong = job.strong[forest.own_word ()];
  uint32_t kept = 0;

  if (own == strong)
    return;
  for_each_run (own, [&] (int index, uint32_t run) {
    if (run & strong ||
        find_root (forest.parents, forest.piece_of (column, y, index)).node == GROUND)
      kept |= run;
  });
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
