/* The 8-bit blur on the tensor cores: see band_product.cuh.
 *
 * Up to a radius of 32, a warp walks down a strip and keeps the tiles that it has blurred across in
 * registers. Memory latency bounds that, so the grid, which serves both planes of NV12, is sized to
 * be resident all at once. Larger kernels take two launches, with the tiles in scratch memory, and
 * the products bound them. So does a weighted blur, which carries the weights as one more slot and
 * divides by it at the end.
 *
 * The strips also take P010, whose samples are subnormal halves just as bytes are. */
#include "kernels/filter/band_product.cuh"
#include "kernels/filter/correlate.h"
#include "kernels/filter/gaussian.h"

#include <vector>

using namespace band;

namespace {

constexpr int BLOCK_WARPS = 4, BLOCK_THREADS = WARP * BLOCK_WARPS;
constexpr int MAX_FUSED_STEPS = 5;
constexpr int MAX_WINDOW = 5;

/* Ten bits leave less room for error. So samples are measured from the middle of their range, which
 * halves the rounding between the passes to 1/8 of a code value, and results are divided by the sum
 * of the rounded taps. Rounding the taps then costs under 0.19 along an axis, and 0.3 in all. */
constexpr float TEN_BIT_MIDDLE = 511.5f;

struct alignas (8) Centring {
  float start; /* of a sum across */
  float gain;
};

struct Job {
  Planes planes, weights;
  const uint4 *across, *down;
  const Centring *centring;
  int steps_x, steps_y;
  int strip_rows, blocks_across, blocks;
  uint4 *fragments; /* [row of tiles][tile][slot][lane] */
  int tiles_x, tiles_y;
};

constexpr __host__ __device__ int
strip_tiles (int slots, int steps)
{
  return slots <= 2 || steps == 3 ? 2 : 1;
}

/* The chroma of NV12 has half the radius. */
constexpr __host__ __device__ int
halved (int steps)
{
  return steps == MAX_FUSED_STEPS ? 3 : 2;
}

constexpr __host__ __device__ int
resident_blocks (int slots, int steps)
{
  return slots == 1 ? (steps == 2 ? 6 : 4) : steps == 2 ? 4 : slots == 2 && steps == 3 ? 3 : 2;
}

template <int C>
__device__ void
store_ten_bits (const Sums<C> &sums, float gain, const Planes &planes, int left, int top)
{
  /* Once this is added, bits 6 to 15 of the float are the rounded sum. */
  constexpr float START = (1 << (23 - TEN_BIT_SHIFT)) + TEN_BIT_MIDDLE + 0.5f;

#pragma unroll
  for (int half = 0; half < 2; half++) {
    const int x = left + threadIdx.x % 4 * 4, y = top + threadIdx.x / 4 + 8 * half;
    auto bits = [&] (int i) {
      return __float_as_uint (sums.sum[i % C][i / C / 2][2 * half + i / C % 2] * gain + START);
    };
    Quad<2 * C> quad;

#pragma unroll
    for (int w = 0; w < 2 * C; w++)
      quad.word[w] = __byte_perm (bits (2 * w), bits (2 * w + 1), 0x5410) & 0xffc0ffc0;
    if (x < planes.x.size && y < planes.y.size)
      *(Quad<2 * C> *) (planes.dst + (ptrdiff_t) y * planes.dst_stride + x * 2 * C) = quad;
  }
}

/* A sample has BYTES bytes. */
template <int C, int STEPS, int TILES, int BYTES = 1>
__device__ void
blur_strip (const Job &job, unsigned block)
{
  constexpr int HALO = halo_of (STEPS);
  const int left = (block % job.blocks_across * BLOCK_WARPS + threadIdx.y) * TILES * TILE;
  const int top = block / job.blocks_across * job.strip_rows,
            bottom = min (top + job.strip_rows, job.planes.y.size);
  uint4 across[STEPS], down[STEPS], window[STEPS][TILES][C] = {};
  Quad<C * BYTES> input[TILES + STEPS - 1][2];
  const Centring centring = BYTES == 2 ? *job.centring : Centring{};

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
    if (C * BYTES > 2 && y + TILE < bottom)
      prefetch_tiles<C * BYTES, TILES> (job.planes, left, y + TILE + HALO);
#pragma unroll
    for (int n = 0; n < TILES * C; n++) {
      const int tile = n / C, slot = n % C;
      const float start = centring.start;
      float sums[2][4] = { { start, start, start, start }, { start, start, start, start } };

#pragma unroll
      for (int s = 0; s < STEPS; s++) {
#pragma unroll
        for (int half = 0; half < 2; half++) {
          const auto &quad = input[tile + s][half];

          if constexpr (BYTES == 1)
            add_across (sums[half], across[s], quad, slot);
          else
            multiply_add (sums[half], across[s], ten_bit_halves<C> (quad, slot, 0),
                ten_bit_halves<C> (quad, slot, 1));
        }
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

      if constexpr (BYTES == 1)
        output.add_rounding ();
#pragma unroll
      for (int n = 0; n < STEPS * C; n++)
        output.add_down (down[n / C], window[n / C][tile][n % C], n % C);
      if constexpr (BYTES == 1)
        output.store (job.planes, left + tile * TILE, y);
      else
        store_ten_bits (output, centring.gain, job.planes, left + tile * TILE, y);
    }
  }
}

template <int C, int STEPS>
__global__ void
__launch_bounds__ (BLOCK_THREADS, resident_blocks (C, STEPS))
    blur_strips (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  blur_strip<C, STEPS, strip_tiles (C, STEPS)> (job, blockIdx.x);
}

/* Strips of chroma are one tile wide, so that they take no more registers than those of luma. */
template <int STEPS, int BYTES>
__global__ void
__launch_bounds__ (BLOCK_THREADS, resident_blocks (BYTES, STEPS))
    blur_nv12_strips (const __grid_constant__ Job luma, const __grid_constant__ Job chroma)
{
  await_earlier_kernels ();

  if (blockIdx.x < luma.blocks)
    blur_strip<1, STEPS, strip_tiles (1, STEPS), BYTES> (luma, blockIdx.x);
  else
    blur_strip<2, halved (STEPS), 1, BYTES> (chroma, blockIdx.x - luma.blocks);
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
__launch_bounds__ (BLOCK_THREADS) blur_across (const __grid_constant__ Job job, int first_row)
{
  await_earlier_kernels ();

  constexpr int SLOTS = C + WEIGHTED, TILES = pass_tiles (SLOTS);
  const int first = (blockIdx.x * BLOCK_WARPS + threadIdx.y) * TILES;
  const int tile_y = first_row + blockIdx.y, top = tile_y * TILE - halo_of (job.steps_y);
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
      fragment_at<SLOTS> (job, first + n / SLOTS, tile_y, n % SLOTS) =
          to_fragment (sums[n / SLOTS][n % SLOTS]);
}

template <int C, bool WEIGHTED>
__global__ void
__launch_bounds__ (BLOCK_THREADS) blur_down (const __grid_constant__ Job job, int first_row)
{
  await_earlier_kernels ();

  constexpr int SLOTS = C + WEIGHTED, TILES = pass_tiles (SLOTS);
  const int tile_x = blockIdx.x * BLOCK_WARPS + threadIdx.y,
            first = (first_row + blockIdx.y) * TILES;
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

struct TableKey {
  CuvGaussianKey taps;
  int steps[2];
};

void
fill_table (const void *key_bytes, void *table)
{
  const auto &[key, steps] = *(const TableKey *) key_bytes;
  double totals[2] = {};

  for (int axis = 0; axis < 2; axis++) {
    std::vector<double> taps (2 * key.axes[axis].radius + 1);

    cuv_gaussian_weights (&key.axes[axis], taps.data ());
    fill_matrices ((__half *) table + axis * steps[0] * TILE * TILE, taps.data (),
        key.axes[axis].radius, steps[axis], axis == 0);
    for (const double tap : taps)
      totals[axis] += __half2float (__double2half (tap * (axis == 0 ? ACROSS_SCALE : DOWN_SCALE)));
  }

  constexpr double UNIT = 1 / (ACROSS_SCALE * DOWN_SCALE);
  *(Centring *) ((uint4 *) table + (steps[0] + steps[1]) * WARP) = {
    (float) (-TEN_BIT_MIDDLE * UNIT * totals[0]), (float) (1 / (UNIT * totals[0] * totals[1]))
  };
}

Job
job_for (CuvExecutor *executor, const CuvGaussianJob &plan, int steps_x, int steps_y)
{
  const TableKey key = { cuv_gaussian_key (&plan), { steps_x, steps_y } };
  Job job = { Planes::of (plan.src, plan.dst, plan.border) };

  job.weights = job.planes;
  job.weights.src = plan.weights.data;
  job.weights.src_stride = plan.weights.stride;
  job.weights.border_pixel = UINT8_MAX;
  job.steps_x = steps_x;
  job.steps_y = steps_y;
  job.tiles_x = cuv_ceil_div (plan.src.width, TILE);
  job.across = (const uint4 *) cuv_table (executor, fill_table, &key, sizeof key,
      (steps_x + steps_y) * WARP * sizeof (uint4) + sizeof (Centring));
  if (job.across) {
    job.down = job.across + steps_x * WARP;
    job.centring = (const Centring *) (job.down + steps_y * WARP);
  }
  return job;
}

/* Cuts a plane into strips @tiles wide, for at most @blocks where its width allows. */
Job
job_in_strips (CuvExecutor *executor, const CuvGaussianJob &plan, int steps, int tiles, int blocks)
{
  Job job = job_for (executor, plan, steps, steps);

  job.blocks_across = cuv_ceil_div (job.tiles_x, BLOCK_WARPS * tiles);
  job.strip_rows =
      cuv_round_up (cuv_ceil_div (plan.src.height, cuv_max (blocks / job.blocks_across, 1)), TILE);
  job.blocks = job.blocks_across * cuv_ceil_div (plan.src.height, job.strip_rows);
  return job;
}

Launch
over_strips (unsigned blocks)
{
  return { "blur on the tensor cores", blocks, { WARP, BLOCK_WARPS } };
}

/* The fused kernels come in 2, 3 and 5 steps, the same both ways. Returns false for more. */
template <class Body>
bool
dispatch_fused (const CuvGaussianJob &plan, Body body)
{
  const int steps = steps_for (cuv_max (plan.x.radius, plan.y.radius));

  if (plan.weights.data || steps > MAX_FUSED_STEPS)
    return false;
  dispatch<2, 3, MAX_FUSED_STEPS> (steps > 3 ? MAX_FUSED_STEPS : cuv_max (steps, 2), body);
  return true;
}

template <int C>
bool
blur_fused (CuvExecutor *executor, const CuvGaussianJob &plan)
{
  return dispatch_fused (plan, [&] (auto steps) {
    constexpr int STEPS = decltype (steps)::value;
    const Job job = job_in_strips (executor, plan, STEPS, strip_tiles (C, STEPS),
        executor->multiprocessors * resident_blocks (C, STEPS));

    launch (executor, over_strips (job.blocks), blur_strips<C, STEPS>, job);
  });
}

/* Returns false, having done nothing, unless the planes are laid out as those of NV12. */
template <int BYTES>
bool
blur_nv12_fused (CuvExecutor *executor, const CuvGaussianJob *plans, int n_plans)
{
  if (n_plans != 2 || plans[1].src.slots != 2 || plans[1].src.grid_y == CUV_GRID_FULL)
    return false;

  return dispatch_fused (plans[0], [&] (auto steps) {
    constexpr int STEPS = decltype (steps)::value;
    const int third = executor->multiprocessors * resident_blocks (BYTES, STEPS) / 3;
    const Job luma = job_in_strips (executor, plans[0], STEPS, strip_tiles (1, STEPS), 2 * third),
              chroma = job_in_strips (executor, plans[1], halved (STEPS), 1, third);

    launch (executor, over_strips (luma.blocks + chroma.blocks), blur_nv12_strips<STEPS, BYTES>,
        luma, chroma);
  });
}

/* A few taps on pixels of 1 or 3 bytes are faster as one window, whose kernel reads and writes
 * whole cache lines. */
bool
blur_as_window (CuvExecutor *executor, const CuvGaussianJob &plan)
{
  const int width = 2 * plan.x.radius + 1, height = 2 * plan.y.radius + 1;
  double across[MAX_WINDOW], down[MAX_WINDOW], weights[MAX_WINDOW * MAX_WINDOW];

  if (cuv_max (width, height) > MAX_WINDOW || plan.src.slots % 2 == 0)
    return false;

  cuv_gaussian_weights (&plan.x, across);
  cuv_gaussian_weights (&plan.y, down);
  for (int i = 0; i < width * height; i++)
    weights[i] = down[i / width] * across[i % width];

  const CuvCorrelation job = { { width, height, plan.x.radius, plan.y.radius }, 1,
    { { plan.src, plan.border, weights } }, false, true, { plan.dst, { 1 }, -1, plan.src } };
  return cuv_correlate_narrow_gpu (executor, &job);
}

template <int C, bool WEIGHTED>
void
blur_in_two_passes (CuvExecutor *executor, const CuvGaussianJob &plan)
{
  constexpr int SLOTS = C + WEIGHTED;
  const int mark = cuv_scratch_mark (executor);
  Job job = job_for (executor, plan, steps_for (plan.x.radius), steps_for (plan.y.radius));
  const dim3 block (WARP, BLOCK_WARPS);
  const int output_tiles = cuv_ceil_div (job.planes.y.size, TILE);

  job.tiles_y = output_tiles + job.steps_y - 1;
  job.fragments =
      (uint4 *) cuv_scratch (executor, sizeof (uint4) * WARP * SLOTS * job.tiles_x * job.tiles_y);

  const double work_per_step =
      TENSOR_TAP_WORK * TILE * TILE * TILE * SLOTS * job.tiles_x * job.tiles_y;
  launch_in_pieces (executor,
      { "blur rows on the tensor cores",
          cover (job.tiles_x, job.tiles_y, BLOCK_WARPS * pass_tiles (SLOTS)), block },
      work_per_step * job.steps_x, blur_across<C, WEIGHTED>, job);
  launch_in_pieces (executor,
      { "blur columns on the tensor cores",
          cover (job.tiles_x, output_tiles, { BLOCK_WARPS, pass_tiles (SLOTS) }), block },
      work_per_step * job.steps_y, blur_down<C, WEIGHTED>, job);
  cuv_scratch_rewind (executor, mark);
}

} // namespace

void
cuv_gaussian_tensor_gpu (CuvExecutor *executor, const CuvGaussianJob *jobs, int n_jobs)
{
  if (blur_nv12_fused<1> (executor, jobs, n_jobs))
    return;

  for (const CuvGaussianJob *job = jobs; job < jobs + n_jobs; job++) {
    dispatch<1, 2, 3, 4> (job->src.slots, [&] (auto slots) {
      constexpr int C = decltype (slots)::value;

      if (job->weights.data)
        blur_in_two_passes<C, true> (executor, *job);
      else if (!blur_as_window (executor, *job) && !blur_fused<C> (executor, *job))
        blur_in_two_passes<C, false> (executor, *job);
    });
  }
}

bool
cuv_gaussian_p010_gpu (CuvExecutor *executor, const CuvGaussianJob *jobs, int n_jobs)
{
  return jobs->src.type.shift == TEN_BIT_SHIFT && blur_nv12_fused<2> (executor, jobs, n_jobs);
}
