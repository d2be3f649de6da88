/* A block joins a tile to the tiles above it and beside it. It has a thread for each run that the
 * top row may have, and one for the ends of each word on the top, left and right edges. */
#include "kernels/objects/forest.cuh"

namespace {

constexpr int RUN_THREADS = TILE_COLUMNS * WORD_RUNS, SIDE_THREADS = 2 * TILE_ROWS;
constexpr int THREADS = RUN_THREADS + SIDE_THREADS + TILE_COLUMNS - 2;

/* The calling thread's word within the tile. */
__device__ int2
place_on_edge ()
{
  const int index = threadIdx.x - RUN_THREADS;

  if (index < 0)
    return make_int2 (threadIdx.x / WORD_RUNS, 0);
  if (index < SIDE_THREADS)
    return make_int2 (index / TILE_ROWS * (TILE_COLUMNS - 1), index % TILE_ROWS);
  return make_int2 (index - SIDE_THREADS + 1, 0);
}

__device__ void
join_pieces (const Forest &forest, int a, int b)
{
  /* Two pieces often touch in many places, and one lane is enough to join them. */
  const unsigned alike = __match_any_sync (__activemask (), (uint64_t) a << 32 | b);
  const int lost = __ffs (alike) - 1 == threadIdx.x % WARP ? unite (forest.parents, a, b) : -1;

  if (lost >= 0 && forest.root_bits) {
    atomicAnd (forest.root_bits + lost / WORD_BITS, ~(1u << lost % WORD_BITS));
    atomicSub (forest.row_roots + forest.row_of (lost), 1);
  }
}

__global__ void
join_seams (const __grid_constant__ Forest forest)
{
  await_earlier_kernels ();
  admit_next_kernel ();

  const int2 place = place_on_edge ();
  const int column = blockIdx.x * TILE_COLUMNS + place.x, y = blockIdx.y * TILE_ROWS + place.y;
  auto word_at = [&] (int dx, int dy) {
    return column + dx >= 0 && column + dx < forest.columns && y + dy >= 0 ?
        forest.bits[forest.word (column + dx, y + dy)] :
        0;
  };
  auto join = [&] (int run, int dx, int dy, int other) {
    if (place.x + dx < 0 || place.x + dx == TILE_COLUMNS || place.y + dy < 0)
      join_pieces (
          forest, forest.piece_of (column, y, run), forest.piece_of (column + dx, y + dy, other));
  };

  if (threadIdx.x >= RUN_THREADS) {
    for_each_end_contact (word_at, forest.diagonals, join);
    return;
  }

  const int run = threadIdx.x % WORD_RUNS;
  const uint32_t above = word_at (0, -1);
  uint32_t own = word_at (0, 0);

  for (int skipped = 0; skipped < run && own; skipped++)
    own ^= first_run (own);
  for (uint32_t rest = contacts_above (first_run (own), above, forest.diagonals); rest;
       rest &= rest - 1)
    join (run, 0, -1, run_at (above, __ffs (rest) - 1));
}

} // namespace

Forest
cuv_forest_new (CuvExecutor *executor, const CuvPlane &plane, bool diagonals)
{
  const dim3 tiles = cover (plane.width, plane.height, dim3 (TILE_COLUMNS * WORD_BITS, TILE_ROWS));
  const int columns = tiles.x * TILE_COLUMNS, n_words = columns * (tiles.y * TILE_ROWS + 1);

  return { tiles, columns, n_words, diagonals,
    (uint32_t *) cuv_scratch (executor, sizeof (uint32_t) * n_words),
    (uint16_t *) cuv_scratch (executor, sizeof (uint16_t) * n_words * WORD_RUNS),
    (int *) cuv_scratch (executor, sizeof (int) * n_words * WORD_RUNS) };
}

void
cuv_forest_join_seams (CuvExecutor *executor, const Forest &forest)
{
  launch (executor, { "join the tiles of a mask", forest.tiles, THREADS }, join_seams, forest);
}
