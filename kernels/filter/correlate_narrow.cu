/* Correlation from bytes to bytes or to s16 on the tensor cores, for windows that reach at most 4
 * bytes to either side: up to 7×7 of one channel, and 3×3 of four.
 *
 * A warp makes 128 bytes of a few rows. It cuts each row into 16 segments of 8 bytes, which with
 * their margins are the rows of a 16×16 matrix. One product with a band applies a row of the
 * window to them all, whatever the slots. The input is loaded once, before any of it is used, and
 * memory bounds the kernel. */
#include "kernels/core/passengers.cuh"
#include "kernels/filter/band_product.cuh"
#include "kernels/filter/half_weights.cuh"
#include "kernels/filter/outlet.cuh"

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
  return (radius == 1 ? 8 : 6) - 2 * (parts - 1);
}

/* What becomes of the sums. A magnitude has two terms, in the place of a weight's two parts. */
enum Ending { BYTES, ABSOLUTE_BYTES, SHORTS, MAGNITUDE_BYTES };

struct Scaling {
  float scale, offset;
};

/* A word of a row that lies partly or wholly beside the frame. */
struct EdgeWord {
  int byte;
  int from[4];      /* the bytes of the row that stand in for its own */
  uint32_t outside; /* its bits that a constant border fills instead */
};

struct Job {
  Planes planes;
  int row_bytes;
  EdgeWord edges[3];
  uint32_t fills[3];   /* a constant border, in the words from the one before a row on, in turn */
  const uint2 *bands;  /* [row][part][lane] */
  Scaling scalings[4]; /* for each byte of a word */
  int prefetch_rows;
  uint32_t kept_bits; /* of a scaled sum: all, or all but the sign */
};

__device__ uint32_t
fill_at (const Job &job, int byte)
{
  return job.fills[(unsigned) (byte + MARGIN) / 4 % 3];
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
  for (const EdgeWord &edge : job.edges) {
    const int byte = edge.byte;
    const uint8_t *row = planes.src + start;

    if (byte < left - MARGIN || byte > left + WARP_BYTES || byte >= job.row_bytes + MARGIN)
      continue;

    const uint32_t read =
        quad_of<1> ({ row[edge.from[0]], row[edge.from[1]], row[edge.from[2]], row[edge.from[3]] })
            .word[0];
    const uint32_t own = (read & ~edge.outside) | (fill_at (job, byte) & edge.outside);
#pragma unroll
    for (int j = 0; j < LINES; j++) {
      const uint32_t word = __shfl_sync (ALL_LANES, own, j);

#pragma unroll
      for (int half = 0; half < 2; half++)
        words[half][j] = columns[half] == byte ? word : words[half][j];
    }
  }

  if (planes.constant_border && (top < 0 || top + LINES > planes.y.size)) {
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const uint32_t outside = fill_at (job, columns[half]);

#pragma unroll
      for (int j = 0; j < LINES; j++)
        words[half][j] = planes.y.holds (top + j) ? words[half][j] : outside;
    }
  }
}

/* A branch around a store would keep the products of the next row waiting. */
__device__ void
store_if (bool condition, uint8_t *to, uint32_t word)
{
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.b32 [%1], %2; }" ::"r"((int) condition),
      "l"(to), "r"(word));
}

/* Stores a lane's results, row after row. It has two samples of two segments, half a warp's bytes
 * apart. For bytes it trades with its neighbour, for four of one segment. */
template <Ending ENDING> struct Writer {
  const Job &job;
  uint8_t *to;
  int rows[2]; /* for each word that the lane stores, the rows down to the frame's end */

  __device__ Writer (const Job &job, int x, int top) : job (job)
  {
    if (ENDING != SHORTS)
      x += threadIdx.x % 2 * (WARP_BYTES / 2 - 2);
    to = job.planes.dst + (ptrdiff_t) top * job.planes.dst_stride + (ENDING == SHORTS ? 2 : 1) * x;
    rows[0] = x < job.row_bytes ? job.planes.y.size - top : 0;
    rows[1] = x + WARP_BYTES / 2 < job.row_bytes ? rows[0] : 0;
  }

  __device__ void write (int j, const float (&values)[4])
  {
    auto kept = [&] (float value) {
      return ENDING == BYTES       ? value :
          ENDING == ABSOLUTE_BYTES ? fabsf (value) :
                                     __uint_as_float (__float_as_uint (value) & job.kept_bits);
    };
    auto whole = [&] (int i) { return __float2int_rn (kept (values[i])); };
    /* Scaling into the subnormals rounds: see bytes.cuh. */
    auto code = [&] (int i) { return __float_as_int (kept (values[i]) * 0x1p-149f); };

    if constexpr (ENDING == SHORTS) {
      store_if (j < rows[0], to, pack_shorts (whole (0), whole (1)));
      store_if (j < rows[1], to + WARP_BYTES, pack_shorts (whole (2), whole (3)));
    } else {
      const uint32_t own = pack_bytes (code (0), code (1), code (2), code (3));

      store_if (j < rows[0], to,
          __byte_perm (
              own, __shfl_xor_sync (ALL_LANES, own, 1), threadIdx.x % 2 ? 0x3276 : 0x5410));
    }
    to += job.planes.dst_stride;
  }
};

template <int RADIUS, int PARTS, Ending ENDING>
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
    prefetch (planes.src + (ptrdiff_t) y * planes.src_stride + left);

  const Scaling scalings[2] = { job.scalings[lane % 2 * 2], job.scalings[lane % 2 * 2 + 1] };
  Writer<ENDING> writer (job, first + 2 * quarter, top);

#pragma unroll
  for (int j = 0; j < ROWS; j++) {
    float sums[2][4] = {}, values[4];

#pragma unroll
    for (int n = 0; n < SIZE * PARTS; n++) {
      const Quad<1> low = { words[0][j + n / PARTS] }, high = { words[1][j + n / PARTS] };

      multiply_add (sums[ENDING == MAGNITUDE_BYTES ? n % PARTS : 0],
          { halves_of (low, 0, 0), halves_of (high, 0, 0), halves_of (low, 0, 1),
              halves_of (high, 0, 1) },
          bands[n].x, bands[n].y);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float sum = ENDING == MAGNITUDE_BYTES ? length_of (sums[0][i], sums[1][i]) : sums[0][i];

      values[i] = sum * scalings[i % 2].scale + scalings[i % 2].offset;
    }
    writer.write (j, values);
  }
}

/* Each term's window in a centred square, scaled for halves. It has no padding, so its bytes
 * compare. */
struct Key {
  int slots, kept_slot, radius, n_terms;
  double weights[CUV_MAX_TERMS][CUV_SMALL_WINDOW][CUV_SMALL_WINDOW];
};

/* The bands of a kept slot have a single 1. */
double
weight_at (const Key &key, int term, int row, int input, int output)
{
  const int distance = input - MARGIN - output;

  if (output % key.slots == key.kept_slot)
    return term == 0 && row == key.radius && distance == 0;
  if (distance % key.slots != 0 || abs (distance) > key.radius * key.slots)
    return 0;
  return key.weights[term][row][key.radius + distance / key.slots];
}

void
fill_bands (const void *key_bytes, void *table)
{
  constexpr int HALVES = TILE * SEGMENT;
  const Key &key = *(const Key *) key_bytes;

  for (int row = 0; row <= 2 * key.radius; row++) {
    __half *first = (__half *) table + row * MOST_PARTS * HALVES, *second = first + HALVES;

    for (int at = 0; at < HALVES; at++) {
      auto weight = [&] (int term) { return weight_at (key, term, row, at % TILE, at / TILE); };

      first[at] = __double2half (weight (0));
      second[at] =
          __double2half (key.n_terms > 1 ? weight (1) : weight (0) - __half2float (first[at]));
    }
  }
}

void
plan_border (Job &job, const CuvTerm &term)
{
  const int slots = term.src.slots;

  for (int n = 0; n < 3; n++) {
    EdgeWord &edge = job.edges[n];

    edge.byte = n == 0 ? -MARGIN : (job.row_bytes / 4 + n - 1) * 4;
    for (int i = 0; i < 4; i++) {
      const int shifted = edge.byte + i + MARGIN * slots;
      const int x = cuv_border_index (term.border.mode, shifted / slots - MARGIN, term.src.width);
      const int slot = (4 * n + i + MARGIN * (slots - 1)) % slots;

      edge.from[i] = cuv_max (x, 0) * slots + shifted % slots;
      edge.outside |= x < 0 ? 0xffu << 8 * i : 0;
      job.fills[n] |= (job.planes.border_pixel >> 8 * slot & 0xff) << 8 * i;
    }
  }
}

using Kernel = void (*) (Job, Passengers);

/* Returns null if no kernel covers @plan. */
template <int RADIUS>
Kernel
kernel_for (const CuvExecutor *executor, const CuvCorrelation *plan)
{
  const CuvDepth depth = plan->target.dst.type.depth;
  const bool absolute = plan->target.scaling.absolute;
  const int parts = parts_for (executor, plan, plan->terms[0], plan->window.height);

  if (plan->n_terms > 1) {
    const bool suits = plan->magnitude && plan->terms[1].src.data == plan->terms[0].src.data &&
        parts == 1 && parts_for (executor, plan, plan->terms[1], plan->window.height) == 1;

    return suits && depth == CUV_U8 ? correlate_segments<RADIUS, 2, MAGNITUDE_BYTES> : nullptr;
  }
  if (depth == CUV_S16 && parts == 1)
    return correlate_segments<RADIUS, 1, SHORTS>;
  if (depth != CUV_U8 || parts == 0)
    return nullptr;
  if (parts == 1)
    return absolute ? correlate_segments<RADIUS, 1, ABSOLUTE_BYTES> :
                      correlate_segments<RADIUS, 1, BYTES>;
  return absolute ? correlate_segments<RADIUS, MOST_PARTS, ABSOLUTE_BYTES> :
                    correlate_segments<RADIUS, MOST_PARTS, BYTES>;
}

} // namespace

bool
cuv_correlate_narrow_gpu (CuvExecutor *executor, const CuvCorrelation *plan)
{
  const CuvWindow &window = plan->window;
  const CuvTerm &term = plan->terms[0];
  const CuvSumTarget &target = plan->target;
  const int slots = term.src.slots;
  const int radius = cuv_max (cuv_window_reach (window), 1);
  Kernel kernel = nullptr;

  if (term.src.type.depth != CUV_U8 || radius * slots > MARGIN ||
      (target.kept_slot >= 0 && (slots != 4 || target.original.data != term.src.data)))
    return false;
  dispatch<1, 2, MAX_RADIUS> (
      radius, [&] (auto known) { kernel = kernel_for<decltype (known)::value> (executor, plan); });
  if (!kernel)
    return false;

  /* The terms of a magnitude have the same gain. */
  const double scale = weight_scale (term.weights, window.width * window.height);
  Key key = { slots, target.kept_slot, radius, plan->n_terms };

  for (int t = 0; t < plan->n_terms; t++)
    for (int y = 0; y < window.height; y++)
      for (int x = 0; x < window.width; x++)
        key.weights[t][radius - window.anchor_y + y][radius - window.anchor_x + x] =
            plan->terms[t].weights[y * window.width + x] * scale;

  Job job = { Planes::of (term.src, target.dst, term.border), term.src.width * slots };

  plan_border (job, term);
  job.bands = (const uint2 *) cuv_table (executor, fill_bands, &key, sizeof key,
      (2 * radius + 1) * MOST_PARTS * WARP * sizeof (uint2));
  for (int i = 0; i < 4; i++)
    job.scalings[i] = i == target.kept_slot ?
        Scaling{ 1 / LEAST_HALF, 0 } :
        Scaling{ (float) (target.scaling.scale / scale / LEAST_HALF),
          (float) target.scaling.offset };
  job.prefetch_rows = PREFETCH_BYTES / job.row_bytes;
  job.kept_bits = target.scaling.absolute ? INT32_MAX : UINT32_MAX;

  launch_with_passengers (executor,
      { "correlate segments on the tensor cores",
          cover (job.row_bytes, term.src.height,
              { WARPS_ACROSS * WARP_BYTES, (unsigned) (WARPS_DOWN * warp_rows (radius)) }),
          { WARPS_ACROSS * WARP, WARPS_DOWN } },
      kernel, job);
  return true;
}
