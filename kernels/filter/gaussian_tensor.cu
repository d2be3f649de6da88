/* The 8-bit blur on the tensor cores: see band_product.cuh.
 *
 * Up to a radius of 32, a warp walks down a strip and keeps the tiles that it has blurred across in
 * registers. Memory latency bounds that, so the grid is sized to be resident all at once. Larger
 * kernels take two launches, with the tiles in scratch memory, and the products bound them. So does
 * a weighted blur, which carries the weights as one more slot and divides by it at the end. */
#include "kernels/filter/band_product.cuh"
#include "kernels/filter/gaussian.h"

#include <vector>

using namespace band;

namespace {

constexpr int BLOCK_WARPS = 4;
constexpr int MAX_FUSED_STEPS = 5;

struct Job {
  Planes planes, weights;
  const uint4 *across, *down;
  int steps_x, steps_y;
  int strip_rows;
  uint4 *fragments; /* [row of tiles][tile][slot][lane] */
  int tiles_x, tiles_y;
};

constexpr __host__ __device__ int
strip_tiles (int slots, int steps)
{
  return slots <= 2 || steps == 3 ? 2 : 1;
}

constexpr __host__ __device__ int
resident_blocks (int slots, int steps)
{
  return slots == 1 ? (steps == 2 ? 6 : 4) : steps == 2 ? 4 : slots == 2 && steps == 3 ? 3 : 2;
}

template <int C, int STEPS>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS, resident_blocks (C, STEPS))
    blur_strips (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  constexpr int TILES = strip_tiles (C, STEPS), HALO = halo_of (STEPS);
  const int left = (blockIdx.x * BLOCK_WARPS + threadIdx.y) * TILES * TILE;
  const int top = blockIdx.y * job.strip_rows,
            bottom = min (top + job.strip_rows, job.planes.y.size);
  uint4 across[STEPS], down[STEPS], window[STEPS][TILES][C] = {};
  Quad<C> input[TILES + STEPS - 1][2];

  if (left >= job.planes.x.size)
    return;

  load_tiles (job.planes, left - HALO, top - HALO, input);
#pragma unroll
  for (int s = 0; s < STEPS; s++) {
    across[s] = job.across[s * WARP + threadIdx.x];
    down[s] = job.down[s * WARP + threadIdx.x];
  }

  for (int y = top - 2 * HALO; y < bottom; y += TILE) {
    /* The next tiles cannot load until these are used up. Narrow pixels gain nothing by this. */
    if (C > 2 && y + TILE < bottom)
      prefetch_tiles<C, TILES> (job.planes, left, y + TILE + HALO);
#pragma unroll
    for (int n = 0; n < TILES * C; n++) {
      const int tile = n / C, slot = n % C;
      float sums[2][4] = {};

#pragma unroll
      for (int s = 0; s < STEPS; s++) {
        add_across (sums[0], across[s], input[tile + s][0], slot);
        add_across (sums[1], across[s], input[tile + s][1], slot);
        window[s][tile][slot] = s + 1 < STEPS ? window[s + 1][tile][slot] : to_fragment (sums);
      }
    }
    if (y + TILE < bottom)
      load_tiles (job.planes, left - HALO, y + TILE + HALO, input);
    if (y < top)
      continue;

#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
      Sums<C> output;

      output.add_rounding ();
#pragma unroll
      for (int n = 0; n < STEPS * C; n++)
        output.add_down (down[n / C], window[n / C][tile][n % C], n % C);
      output.store (job.planes, left + tile * TILE, y);
    }
  }
}

/* In the two passes, a warp makes this many tiles along the axis, which share their input. */
constexpr __host__ __device__ int
pass_tiles (int slots)
{
  return slots > 2 ? 2 : 4;
}

/* Moves on to the matrices that input tile @step meets in each output tile. */
template <int TILES>
__device__ void
advance (uint4 (&matrices)[TILES], const uint4 *table, int step, int steps)
{
#pragma unroll
  for (int i = TILES - 1; i > 0; i--)
    matrices[i] = matrices[i - 1];
  matrices[0] = step < steps ? table[step * WARP + threadIdx.x] : uint4{};
}

template <int C>
__device__ uint4 &
fragment_at (const Job &job, int tile_x, int tile_y, int slot)
{
  return job.fragments[(((size_t) tile_y * job.tiles_x + tile_x) * C + slot) * WARP + threadIdx.x];
}

template <int C, bool WEIGHTED>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS) blur_across (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  constexpr int SLOTS = C + WEIGHTED, TILES = pass_tiles (SLOTS);
  const int first = (blockIdx.x * BLOCK_WARPS + threadIdx.y) * TILES;
  const int top = blockIdx.y * TILE - halo_of (job.steps_y);
  uint4 matrices[TILES] = {};
  float sums[TILES][SLOTS][2][4] = {};

  if (first >= job.tiles_x)
    return;

  for (int step = 0; step < job.steps_x + TILES - 1; step += 2) {
    const int left = (first + step) * TILE - halo_of (job.steps_x);
    Quad<C> input[2][2];
    [[maybe_unused]] Quad<1> weights[2][2];

    load_tiles (job.planes, left, top, input);
    if constexpr (WEIGHTED)
      load_tiles (job.weights, left, top, weights);
#pragma unroll
    for (int i = 0; i < 2; i++) {
      advance (matrices, job.across, step + i, job.steps_x);
#pragma unroll
      for (int n = 0; n < TILES * SLOTS * 2; n++) {
        const int tile = n / 2 / SLOTS, slot = n / 2 % SLOTS, half = n % 2;

        if constexpr (WEIGHTED)
          add_across (
              sums[tile][slot][half], matrices[tile], input[i][half], weights[i][half], slot);
        else
          add_across (sums[tile][slot][half], matrices[tile], input[i][half], slot);
      }
    }
  }

#pragma unroll
  for (int n = 0; n < TILES * SLOTS; n++)
    if (first + n / SLOTS < job.tiles_x)
      fragment_at<SLOTS> (job, first + n / SLOTS, blockIdx.y, n % SLOTS) =
          to_fragment (sums[n / SLOTS][n % SLOTS]);
}

template <int C, bool WEIGHTED>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS) blur_down (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  constexpr int SLOTS = C + WEIGHTED, TILES = pass_tiles (SLOTS);
  const int tile_x = blockIdx.x * BLOCK_WARPS + threadIdx.y, first = blockIdx.y * TILES;
  const int steps = min (job.steps_y + TILES - 1, job.tiles_y - first);
  uint4 matrices[TILES] = {};
  Sums<C> output[TILES];
  Sums<1> white[TILES];

  if (tile_x >= job.tiles_x)
    return;

#pragma unroll TILES
  for (int step = 0; step < steps; step++) {
    advance (matrices, job.down, step, job.steps_y);
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
      const uint4 fragment = fragment_at<SLOTS> (job, tile_x, first + step, slot);

#pragma unroll
      for (int i = 0; i < TILES; i++) {
        if (slot < C)
          output[i].add_down (matrices[i], fragment, slot);
        else
          white[i].add_down (matrices[i], fragment, 0);
      }
    }
  }

#pragma unroll
  for (int i = 0; i < TILES; i++) {
    if constexpr (WEIGHTED)
      output[i].divide_by (white[i]);
    output[i].add_rounding ();
    output[i].store (job.planes, tile_x * TILE, (first + i) * TILE);
  }
}

/* The fused kernel comes in 2, 3 and 5 steps, the same both ways. */
int
steps_along (const CuvGaussianKey &key, int axis)
{
  const int most = steps_for (cuv_max (key.radius[0], key.radius[1]));

  return most > MAX_FUSED_STEPS ? steps_for (key.radius[axis]) :
      most > 3                  ? MAX_FUSED_STEPS :
                                  cuv_max (most, 2);
}

void
fill_table (const void *key_bytes, void *table)
{
  const CuvGaussianKey &key = *(const CuvGaussianKey *) key_bytes;

  for (int axis = 0; axis < 2; axis++) {
    std::vector<double> taps (2 * key.radius[axis] + 1);

    cuv_gaussian_taps (key.sigma[axis], key.radius[axis], taps.data ());
    fill_matrices ((__half *) table + axis * steps_along (key, 0) * TILE * TILE, taps.data (),
        key.radius[axis], steps_along (key, axis), axis == 0);
  }
}

template <int C, int STEPS>
void
blur_fused (CuvExecutor *executor, Job &job)
{
  const int columns = cuv_ceil_div (job.tiles_x, BLOCK_WARPS * strip_tiles (C, STEPS));
  const int strips = cuv_max (executor->multiprocessors * resident_blocks (C, STEPS) / columns, 1);

  job.strip_rows = cuv_round_up (cuv_ceil_div (job.planes.y.size, strips), TILE);
  launch (executor,
      { "blur on the tensor cores",
          dim3 (columns, cuv_ceil_div (job.planes.y.size, job.strip_rows)), { WARP, BLOCK_WARPS } },
      blur_strips<C, STEPS>, job);
}

template <int C, bool WEIGHTED>
void
blur_in_two_passes (CuvExecutor *executor, Job &job)
{
  constexpr int SLOTS = C + WEIGHTED;
  const dim3 block (WARP, BLOCK_WARPS);
  const int output_tiles = cuv_ceil_div (job.planes.y.size, TILE);

  job.tiles_y = output_tiles + job.steps_y - 1;
  job.fragments =
      (uint4 *) cuv_scratch (executor, sizeof (uint4) * WARP * SLOTS * job.tiles_x * job.tiles_y);
  launch (executor,
      { "blur rows on the tensor cores",
          cover (job.tiles_x, job.tiles_y, BLOCK_WARPS * pass_tiles (SLOTS)), block },
      blur_across<C, WEIGHTED>, job);
  launch (executor,
      { "blur columns on the tensor cores",
          cover (job.tiles_x, output_tiles, { BLOCK_WARPS, pass_tiles (SLOTS) }), block },
      blur_down<C, WEIGHTED>, job);
}

} // namespace

void
cuv_gaussian_tensor_gpu (CuvExecutor *executor, const CuvGaussianJob *plan)
{
  const CuvPlane &src = plan->src;
  const CuvGaussianKey key = cuv_gaussian_key (plan);
  Job job = { Planes::of (src, plan->dst, plan->border) };

  job.weights = job.planes;
  job.weights.src = plan->weights.data;
  job.weights.src_stride = plan->weights.stride;
  job.weights.border_pixel = UINT8_MAX;
  job.steps_x = steps_along (key, 0);
  job.steps_y = steps_along (key, 1);
  job.tiles_x = cuv_ceil_div (src.width, TILE);
  job.across = (const uint4 *) cuv_table (
      executor, fill_table, &key, sizeof key, (job.steps_x + job.steps_y) * WARP * sizeof (uint4));
  if (!job.across)
    return;
  job.down = job.across + job.steps_x * WARP;

  dispatch<1, 2, 3, 4> (src.slots, [&] (auto slots) {
    constexpr int C = decltype (slots)::value;

    if (plan->weights.data)
      blur_in_two_passes<C, true> (executor, job);
    else if (cuv_max (job.steps_x, job.steps_y) > MAX_FUSED_STEPS)
      blur_in_two_passes<C, false> (executor, job);
    else
      dispatch<2, 3, MAX_FUSED_STEPS> (job.steps_x,
          [&] (auto steps) { blur_fused<C, decltype (steps)::value> (executor, job); });
  });
}
