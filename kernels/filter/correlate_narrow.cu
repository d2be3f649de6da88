/* Correlation from bytes to bytes on the tensor cores, for windows that reach at most 4 bytes to
 * either side: up to 7×7 of one channel, and 3×3 of four.
 *
 * A warp makes 128 bytes of a few rows. It cuts each row into 16 segments of 8 bytes, which with
 * their margins are the rows of a 16×16 matrix. One product with a band applies a row of the
 * window to them all, whatever the slots. The input is loaded once, before any of it is used, and
 * memory bounds the kernel. */
#include "kernels/core/passengers.cuh"
#include "kernels/filter/band_product.cuh"
#include "kernels/filter/half_weights.cuh"

#include <algorithm>

using namespace band;

namespace {

constexpr int MARGIN = 4, SEGMENT = 8, WARP_BYTES = TILE * SEGMENT;
constexpr int MAX_RADIUS = CUV_SMALL_WINDOW / 2;
constexpr int WARPS_ACROSS = 2, WARPS_DOWN = 2, BLOCK_THREADS = WARP * WARPS_ACROSS * WARPS_DOWN;

/* Registers hold too little input to keep memory busy, so each warp also starts rows on their way
 * into the L2 cache that lie this many bytes further down. */
constexpr int PREFETCH_BYTES = 3 << 20;

constexpr __host__ __device__ int
warp_rows (int radius)
{
  return radius < MAX_RADIUS ? 8 : 12;
}

constexpr __host__ __device__ int
resident_blocks (int radius, int parts)
{
  return parts > 1 ? 4 : radius == 1 ? 8 : 6;
}

struct Scaling {
  float scale, offset;
};

struct Job {
  Planes planes;
  int slots, row_bytes;
  const uint2 *bands;  /* [row][part][lane] */
  Scaling scalings[4]; /* for each byte of a word */
  int prefetch_rows;
};

/* The word at @byte of @row, of which any part may lie outside the frame. A constant border's rows
 * are null. */
__device__ uint32_t
gather_word (const Job &job, const uint8_t *row, int byte)
{
  const Planes &planes = job.planes;
  uint32_t bytes[4];

#pragma unroll
  for (int i = 0; i < 4; i++) {
    const unsigned shifted = byte + i + MARGIN * job.slots, slot = shifted % job.slots;
    const int x = (int) (shifted / job.slots) - MARGIN;

    bytes[i] = planes.constant_border && !(row && planes.x.holds (x)) ?
        byte_of (planes.border_pixel, slot) :
        row[planes.x (x) * job.slots + slot];
  }
  return quad_of<1> (bytes).word[0];
}

/* Loads this lane's two columns of words, for a warp that meets the border. At most three words of
 * a line cross the frame's sides. Lane j gathers those of line j, and hands them round. */
template <int LINES>
__device__ void
load_at_border (const Job &job, int left, int column, int top, uint32_t (&words)[2][LINES])
{
  static_assert (LINES <= WARP);
  const Planes &planes = job.planes;
  const int lane = threadIdx.x % WARP, columns[2] = { column, column + WARP_BYTES / 2 };
  const uint32_t start = (uint32_t) planes.y (top + lane) * planes.src_stride;

#pragma unroll
  for (int j = 0; j < LINES; j++) {
    const uint8_t *row = planes.src + __shfl_sync (ALL_LANES, start, j);

#pragma unroll
    for (int half = 0; half < 2; half++)
      words[half][j] =
          ((const uint32_t *) row)[cuv_clamp (columns[half], 0, job.row_bytes - 1) / 4];
  }

#pragma unroll 1
  for (int n = 0; n < 3; n++) {
    const int byte = n == 0 ? -MARGIN : (job.row_bytes / 4 + n - 1) * 4;

    if (byte < left - MARGIN || byte > left + WARP_BYTES || byte >= job.row_bytes + MARGIN)
      continue;

    const uint32_t own = gather_word (job, planes.src + start, byte);
#pragma unroll
    for (int j = 0; j < LINES; j++) {
      const uint32_t word = __shfl_sync (ALL_LANES, own, j);

#pragma unroll
      for (int half = 0; half < 2; half++)
        words[half][j] = columns[half] == byte ? word : words[half][j];
    }
  }

  if (planes.constant_border) {
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const uint32_t outside = gather_word (job, nullptr, columns[half]);

#pragma unroll
      for (int j = 0; j < LINES; j++)
        words[half][j] = planes.y.holds (top + j) ? words[half][j] : outside;
    }
  }
}

template <int RADIUS, int PARTS, bool ABSOLUTE>
__global__ void
__launch_bounds__ (BLOCK_THREADS, resident_blocks (RADIUS, PARTS)) correlate_segments (
    const __grid_constant__ Job job, const __grid_constant__ Passengers passengers)
{
  await_earlier_kernels ();
  if (passengers.carry ())
    return;

  constexpr int SIZE = 2 * RADIUS + 1, ROWS = warp_rows (RADIUS), LINES = ROWS + 2 * RADIUS;
  const Planes &planes = job.planes;
  const int lane = threadIdx.x % WARP, quarter = lane % 4, top = thread_y () * ROWS;
  const int left = thread_x () / WARP * WARP_BYTES, first = left + lane / 4 * SEGMENT;
  uint32_t words[2][LINES];
  uint2 bands[SIZE * PARTS];

  if (left >= job.row_bytes || top >= planes.y.size)
    return;

  const int column = first - MARGIN + 4 * quarter;

  if (left > 0 && left + WARP_BYTES + MARGIN <= job.row_bytes && top >= RADIUS &&
      top + ROWS + RADIUS <= planes.y.size) {
    const uint8_t *from = planes.src + (ptrdiff_t) (top - RADIUS) * planes.src_stride + column;

#pragma unroll
    for (int n = 0; n < 2 * LINES; n++)
      words[n % 2][n / 2] = *(const uint32_t *) (from + (ptrdiff_t) (n / 2) * planes.src_stride +
          n % 2 * WARP_BYTES / 2);
  } else {
    load_at_border (job, left, column, top - RADIUS, words);
  }
#pragma unroll
  for (int n = 0; n < SIZE * PARTS; n++)
    bands[n] = job.bands[(n / PARTS * MOST_PARTS + n % PARTS) * WARP + lane];

  if (const int y = top + job.prefetch_rows + lane; lane < ROWS && y < planes.y.size)
    asm volatile(
        "prefetch.global.L2 [%0];" ::"l"(planes.src + (ptrdiff_t) y * planes.src_stride + left));

  /* A lane gets two bytes of two segments. It trades with its neighbour for four bytes of one. */
  const int odd = lane % 2, byte = first + odd * WARP_BYTES / 2 + quarter / 2 * 4;
  const int rows = byte < job.row_bytes ? planes.y.size - top : 0;
  const Scaling scalings[2] = { job.scalings[2 * odd], job.scalings[2 * odd + 1] };
  uint8_t *to = planes.dst + (ptrdiff_t) top * planes.dst_stride + byte;

#pragma unroll
  for (int j = 0; j < ROWS; j++) {
    float sums[4] = {};

#pragma unroll
    for (int n = 0; n < SIZE * PARTS; n++) {
      const Quad<1> low = { words[0][j + n / PARTS] }, high = { words[1][j + n / PARTS] };

      multiply_add (sums,
          { halves_of (low, 0, 0), halves_of (high, 0, 0), halves_of (low, 0, 1),
              halves_of (high, 0, 1) },
          bands[n].x, bands[n].y);
    }

    auto code = [&] (int i) {
      const float value = sums[i] * scalings[i % 2].scale + scalings[i % 2].offset;

      /* Scaling into the subnormals rounds: see bytes.cuh. */
      return __float_as_int ((ABSOLUTE ? fabsf (value) : value) * 0x1p-149f);
    };
    const uint32_t own = pack_bytes (code (0), code (1), code (2), code (3));
    const uint32_t word =
        __byte_perm (own, __shfl_xor_sync (ALL_LANES, own, 1), odd ? 0x3276 : 0x5410);

    if (j < rows)
      *(uint32_t *) (to + (ptrdiff_t) j * planes.dst_stride) = word;
  }
}

/* The window in a centred square, scaled for halves. It has no padding, so its bytes compare. */
struct Key {
  int slots, kept_slot;
  int64_t radius;
  double weights[CUV_SMALL_WINDOW][CUV_SMALL_WINDOW];
};

/* The band of a kept slot has a single 1. */
double
weight_at (const Key &key, int row, int input, int output)
{
  const int distance = input - MARGIN - output;

  if (output % key.slots == key.kept_slot)
    return row == key.radius && distance == 0;
  if (distance % key.slots != 0 || abs (distance) > key.radius * key.slots)
    return 0;
  return key.weights[row][key.radius + distance / key.slots];
}

void
fill_bands (const void *key_bytes, void *table)
{
  constexpr int HALVES = TILE * SEGMENT;
  const Key &key = *(const Key *) key_bytes;

  for (int row = 0; row <= 2 * key.radius; row++) {
    __half *high = (__half *) table + row * MOST_PARTS * HALVES, *low = high + HALVES;

    for (int at = 0; at < HALVES; at++) {
      const double weight = weight_at (key, row, at % TILE, at / TILE);

      high[at] = __double2half (weight);
      low[at] = __double2half (weight - __half2float (high[at]));
    }
  }
}

} // namespace

bool
cuv_correlate_narrow_gpu (CuvExecutor *executor, const CuvCorrelation *plan)
{
  const CuvWindow &window = plan->window;
  const CuvTerm &term = plan->terms[0];
  const CuvSumTarget &target = plan->target;
  const int slots = term.src.slots;
  const int radius = std::max ({ 1, window.anchor_x, window.width - 1 - window.anchor_x,
      window.anchor_y, window.height - 1 - window.anchor_y });

  if (radius > MAX_RADIUS || radius * slots > MARGIN || target.dst.type.depth != CUV_U8 ||
      (target.kept_slot >= 0 && (slots != 4 || target.original.data != term.src.data)))
    return false;

  const int parts = parts_for (executor, plan, window.height);
  if (parts == 0)
    return false;

  const double scale = weight_scale (term.weights, window.width * window.height);
  Key key = { slots, target.kept_slot, radius };

  for (int y = 0; y < window.height; y++)
    for (int x = 0; x < window.width; x++)
      key.weights[radius - window.anchor_y + y][radius - window.anchor_x + x] =
          term.weights[y * window.width + x] * scale;

  Job job = { Planes::of (term.src, target.dst, term.border), slots, term.src.width * slots,
    (const uint2 *) cuv_table (executor, fill_bands, &key, sizeof key,
        (2 * radius + 1) * MOST_PARTS * WARP * sizeof (uint2)) };

  for (int i = 0; i < 4; i++)
    job.scalings[i] = i == target.kept_slot ?
        Scaling{ 1 / LEAST_HALF, 0 } :
        Scaling{ (float) (target.scaling.scale / scale / LEAST_HALF),
          (float) target.scaling.offset };
  job.prefetch_rows = PREFETCH_BYTES / job.row_bytes;

  dispatch<1, 2, MAX_RADIUS> (radius, [&] (auto known) {
    constexpr int RADIUS = decltype (known)::value;

    dispatch<false, true> (target.scaling.absolute, [&] (auto absolute) {
      constexpr bool ABSOLUTE = decltype (absolute)::value;

      launch_with_passengers (executor,
          { "correlate segments on the tensor cores",
              cover (job.row_bytes, term.src.height,
                  { WARPS_ACROSS * WARP_BYTES, WARPS_DOWN * warp_rows (RADIUS) }),
              { WARPS_ACROSS * WARP, WARPS_DOWN } },
          parts == 1 ? correlate_segments<RADIUS, 1, ABSOLUTE> :
                       correlate_segments<RADIUS, MOST_PARTS, ABSOLUTE>,
          job);
    });
  });
  return true;
}
