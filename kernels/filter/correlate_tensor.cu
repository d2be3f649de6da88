/* Correlation of 8-bit samples, or of the luma of P010, with any window, on the tensor cores. Each
 * row of the window is a banded matrix, by which a warp multiplies the tiles of band_product.cuh
 * that start at that row. The tiles come from the first-level cache once for each row, and that
 * bounds it about as much as the products do. */
#include "kernels/core/passengers.cuh"
#include "kernels/filter/band_product.cuh"
#include "kernels/filter/half_weights.cuh"
#include "kernels/filter/outlet.cuh"

using namespace band;

namespace {

constexpr int BLOCK_WARPS = 4, BLOCK_THREADS = WARP * BLOCK_WARPS, RESIDENT_BLOCKS = 4;
constexpr int STEPS = 2; /* tiles along the window that are taken at once */

struct Job {
  Planes planes;
  Outlet outlet;
  const uint4 *matrices; /* [row][step][part][lane] */
  int rows, steps;
  int halo_x, halo_y;
};

constexpr __host__ __device__ int
warp_tiles (int slots)
{
  return slots > 2 ? 2 : 4;
}

/* The ten bits of P010 are a subnormal half too. Only its pixels have more BYTES than slots. */
template <int C, int BYTES>
__device__ uint32_t
samples_of (const Quad<BYTES> &quad, int slot, int pair)
{
  if constexpr (BYTES == C)
    return halves_of (quad, slot, pair);
  else
    return ten_bit_halves<C> (quad, slot, pair);
}

template <int PARTS, int C, int BYTES, int TILES>
__device__ void
add_products (Sums<C> (&output)[TILES], const Quad<BYTES> (&input)[TILES + STEPS - 1][2],
    const uint4 (&matrices)[STEPS * PARTS])
{
#pragma unroll
  for (int n = 0; n < (TILES + STEPS - 1) * C; n++) {
    const int i = n / C, slot = n % C;
    auto pair = [&] (int half, int index) { return samples_of<C> (input[i][half], slot, index); };
    const uint4 tile = { pair (0, 0), pair (1, 0), pair (0, 1), pair (1, 1) };

#pragma unroll
    for (int m = 0; m < STEPS * PARTS; m++) {
      if (const int to = i - m / PARTS; to >= 0 && to < TILES) {
        multiply_add (output[to].sum[slot][0], tile, matrices[m].x, matrices[m].y);
        multiply_add (output[to].sum[slot][1], tile, matrices[m].z, matrices[m].w);
      }
    }
  }
}

template <int C, int PARTS, int BYTES = C>
__global__ void
__launch_bounds__ (BLOCK_THREADS, RESIDENT_BLOCKS) correlate_rows (
    const __grid_constant__ Job job, const __grid_constant__ Passengers passengers, int first_row)
{
  await_earlier_kernels ();
  if (passengers.carry (first_row))
    return;

  constexpr int TILES = warp_tiles (C);
  const int left = blockIdx.x * TILES * TILE, top = (first_row * BLOCK_WARPS + thread_y ()) * TILE;
  Sums<C> output[TILES];

  if (top >= job.planes.y.size)
    return;

    /* The last row and then the first bring in the input of all that lie between. */
#pragma unroll 1
  for (int turn = 0; turn < job.rows; turn++) {
    const int row = (turn ? turn : job.rows) - 1;

#pragma unroll 1
    for (int step = 0; step < job.steps; step += STEPS) {
      Quad<BYTES> input[TILES + STEPS - 1][2];
      uint4 matrices[STEPS * PARTS];

      load_tiles (job.planes, left - job.halo_x + step * TILE, top - job.halo_y + row, input);
#pragma unroll
      for (int m = 0; m < STEPS * PARTS; m++)
        matrices[m] =
            job.matrices[((row * job.steps + step + m / PARTS) * MOST_PARTS + m % PARTS) * WARP +
                threadIdx.x];
      add_products<PARTS> (output, input, matrices);
    }
  }

#pragma unroll
  for (int n = 0; n < 2 * TILES; n++) {
    const int tile = n / 2, half = n % 2;
    const int x = left + tile * TILE + threadIdx.x % 4 * 4, y = top + threadIdx.x / 4 + 8 * half;

    if (x < job.planes.x.size && y < job.planes.y.size)
      job.outlet.store<C, 4 * C> (
          x, y, [&] (int i) { return output[tile].sum[i % C][i / C / 2][2 * half + i / C % 2]; });
  }
}

/* Tiles are loaded in fours of pixels. */
int
halo_before (const CuvWindow &window)
{
  return cuv_round_up (window.anchor_x, 4);
}

int
steps_across (const CuvWindow &window)
{
  const int pixels = halo_before (window) + TILE + window.width - 1 - window.anchor_x;

  return cuv_round_up (cuv_ceil_div (pixels, TILE), STEPS);
}

void
fill_table (const void *key_bytes, void *table)
{
  const CuvCorrelationKey &key = *(const CuvCorrelationKey *) key_bytes;
  const CuvWindow &window = key.window;
  const double scale = weight_scale (key.weights, window.width * window.height);
  const int steps = steps_across (window);

  for (int n = 0; n < window.height * steps; n++) {
    const double *weights = key.weights + n / steps * window.width;
    const int start = n % steps * TILE - halo_before (window) + window.anchor_x;
    __half *high = (__half *) table + n * MOST_PARTS * TILE * TILE, *low = high + TILE * TILE;

    for (int at = 0; at < TILE * TILE; at++) {
      const int lane = at / 8, i = at % 8;
      const int input = lane % 4 * 4 + i % 4, output = lane / 8 * 4 + i / 4 * 2 + lane / 4 % 2;
      const int column = start + input - output;
      const double weight = column >= 0 && column < window.width ? weights[column] * scale : 0;

      high[at] = __double2half (weight);
      low[at] = __double2half (weight - __half2float (high[at]));
    }
  }
}

} // namespace

bool
cuv_correlate_tensor_gpu (CuvExecutor *executor, const CuvCorrelation *plan)
{
  const CuvWindow &window = plan->window;
  const CuvTerm &term = plan->terms[0];
  const int count = window.width * window.height, steps = steps_across (window);
  const int parts = parts_for (executor, plan, term, window.height * steps);
  const bool is_p010 = term.src.type.shift == TEN_BIT_SHIFT && term.src.slots == 1;

  if (parts == 0 || plan->n_terms > 1 || (term.src.type.depth != CUV_U8 && !is_p010))
    return false;

  CuvCorrelationKey key;
  const size_t key_size = cuv_correlation_key (plan, &key);
  const Job job = { Planes::of (term.src, plan->target.dst, term.border),
    Outlet::of (plan->target, weight_scale (term.weights, count) * LEAST_HALF),
    (const uint4 *) cuv_table (executor, fill_table, &key, key_size,
        window.height * steps * MOST_PARTS * WARP * sizeof (uint4)),
    window.height, steps, halo_before (window), window.anchor_y };
  const double work = TENSOR_TAP_WORK * term.src.width * term.src.height * term.src.slots *
      window.height * steps * TILE;

  dispatch<1, 2, 3, 4> (term.src.slots, [&] (auto slots) {
    constexpr int C = decltype (slots)::value;

    launch_pieces_with_passengers (executor,
        { "correlate on the tensor cores",
            cover (term.src.width, term.src.height, { warp_tiles (C) * TILE, BLOCK_WARPS * TILE }),
            { WARP, BLOCK_WARPS } },
        work,
        is_p010        ? correlate_rows<1, MOST_PARTS, 2> :
            parts == 1 ? correlate_rows<C, 1> :
                         correlate_rows<C, MOST_PARTS>,
        job);
  });
  return true;
}
