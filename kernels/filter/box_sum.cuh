/* The box sum on the GPU, in one kernel with the operation that uses it.
 *
 * A block walks down a strip. Each thread keeps the sums down a group of adjacent columns in
 * registers, by adding the row that enters the window and taking out the row that leaves. For each
 * row the block scans those sums into shared memory, where a window's sum is then a difference of
 * two entries. Instructions and shared memory bound it about equally.
 *
 * Before its first row a strip must add up a whole window. For a small window, each warp has a
 * strip of its own, and a block's strips lie below one another, so that their windows meet in the
 * L1 cache. For a tall one, the sums down to each strip are prepared in scratch memory. The borders
 * to the left and right are copied out to there too, so that every thread loads alike.
 *
 * An operation is a struct that derives from box::Terms, and adds:
 *
 *   Group load (const uint8_t *first_pixel) const;
 *     Loads PIXELS pixels, in any form.
 *   Sum add (Sum sum, const Group &group, int pixel, int term, int sign) const;
 *     Returns sum + sign × that term of that pixel, where the sign is 1 or -1.
 *   template <class SumAt> void finish (int x, int y, const Extra &extra, SumAt sum_at) const;
 *     Makes the results of PIXELS pixels from sum_at (pixel, term). Only the first of those pixels
 *     is sure to lie in the result.
 *
 * Each layer of the grid makes sums of its own, which an operation can use for the slots of a
 * plane.
 */
#pragma once

#include "kernels/core/bytes.cuh"
#include "kernels/core/launch.cuh"
#include "kernels/filter/box_sum.h"
#include "kernels/filter/fold.cuh"

#include <cmath>

namespace box {

constexpr int MAX_PIXELS = 16, SHARED_BYTES = 48 << 10;

template <class SumType, int GROUP_PIXELS, int COUNT> struct Terms {
  using Sum = SumType;
  static constexpr int PIXELS = GROUP_PIXELS, TERMS = COUNT;

  /* An operation may replace all that follows. */

  static constexpr int WIDEST_WINDOW = CUV_BOX_MAX_SIZE;
  /* What the grid aims at for each multiprocessor, which limits a thread's registers. More threads
   * make shorter strips, and each strip has a cost for starting. */
  static constexpr int THREADS = 512;
  /* How many rows a thread loads at once while it starts. */
  static constexpr int BATCH = 4;
  static constexpr bool TERMS_ARE_BYTES = false; /* as in ByteTerms */

  /* Runs once on each thread's own copy of the operation. */
  __device__ void start () {}

  /* Loads what finish() needs besides the sums. It is called a row early, to hide the latency. */
  struct Extra {};
  __device__ Extra load_extra (int, int) const { return {}; }
};

/* Bytes that are loaded or stored at once. */
template <int BYTES> struct alignas (BYTES % 16 == 0 ? 16 : BYTES % 8 == 0 ? 8 : 4) Bytes {
  uint32_t word[BYTES / 4];

  __device__ uint32_t operator[] (int i) const { return byte_of (word[i / 4], i % 4); }

  /* sum + sign × byte @i, in one instruction. */
  __device__ uint32_t add_to (uint32_t sum, int i, int sign) const
  {
    asm("dp4a.u32.s32 %0, %1, %2, %0;"
        : "+r"(sum)
        : "r"(word[i / 4]), "r"((sign & 0xffu) << i % 4 * 8));
    return sum;
  }
};

/* The start of an operation whose terms are the C bytes of a pixel. */
template <int C, int PIXELS> struct ByteTerms : Terms<uint32_t, PIXELS, C> {
  static constexpr int THREADS = PIXELS > 4 ? 512 : 768, BATCH = 8;
  static constexpr bool TERMS_ARE_BYTES = true;
  using Group = Bytes<PIXELS * C>;

  __device__ Group load (const uint8_t *at) const { return *(const Group *) at; }

  __device__ uint32_t add (uint32_t sum, const Group &group, int pixel, int slot, int sign) const
  {
    return group.add_to (sum, pixel * C + slot, sign);
  }
};

/* The stored bits of one slot of adjacent pixels, of a type that is known only at run time. */
template <int PIXELS> struct Samples {
  int32_t value[PIXELS];

  __device__ static Samples load (const CuvPlane &plane, const uint8_t *first_pixel, int slot)
  {
    Samples samples;

#pragma unroll
    for (int i = 0; i < PIXELS; i++)
      samples.value[i] = cuv_sample_get_integer (plane.type, first_pixel, i * plane.slots + slot);
    return samples;
  }
};

template <class Sum>
__device__ Sum
add_signed (Sum sum, Sum term, int sign)
{
  return sign > 0 ? sum + term : sum - term;
}

/* cuv_box_mean() for bytes. */
struct ByteMean {
  /* One multiplication of floats rounds rightly, as in bytes.cuh: the inverse is exact, or no mean
   * is near enough to a tie for its error to matter. */
  bool quick;
  float inverse;
  /* Otherwise the division is a multiplication of integers and a shift. */
  uint32_t count, factor, shift;
  uint32_t tie; /* the remainder of a tie, or an impossible one if the count is odd */

  static ByteMean of (const CuvBoxWindow &window)
  {
    const uint32_t count = window.width * window.height, shift = std::ilogb (count);

    if (count == 1u << shift || (count % 2 && count < 1 << 14))
      return { count <= 1 << 16, 1.f / count, count, 1u << 31, shift - 1 };
    return { false, 0, count, (uint32_t) ((1ull << (32 + shift)) / count + 1), shift,
      count % 2 ? count : 0 };
  }

  template <int COUNT, class SumAt> __device__ void take (int (&means)[COUNT], SumAt sum_at) const
  {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      means[i] = sum_at (i);
    if (quick) {
#pragma unroll
      for (int &mean : means)
        mean = __float_as_int (as_tiny (mean) * inverse);
    } else {
#pragma unroll
      for (int &mean : means) {
        const uint32_t raised = mean + count / 2, up = __umulhi (raised, factor) >> shift;

        mean = raised - up * count == tie ? up & ~1 : up;
      }
    }
  }
};

/* What the tiling needs to know of an operation. */
struct Shape {
  int pixels, terms, sum_bytes, most_threads, resident_threads, layers;
};

/* Groups are counted from the first one in the left border, and rows from the first window's top.
 */
struct Tiling {
  const uint8_t *src;
  /* The groups that are not wholly in the plane, or NULL. One more row holds the constant border.
   */
  const uint8_t *margins;
  unsigned src_stride, margin_stride;
  int group_bytes;
  int left_groups, whole_groups, groups;
  Fold rows;
  bool constant_border;
  int top, window_height;

  int result_groups, result_rows;
  int strip_groups, strip_rows; /* of results */
  int strips_across, strips_down;
  int threads, stacked; /* of a strip, and the strips in a block: one, unless a warp makes each */
  /* The bytes from a thread's own entries in shared memory to those at the ends of each window. */
  int first[MAX_PIXELS], end[MAX_PIXELS];

  /* The whole strips in a window's height that are taken from `above`, or 0. */
  int spanned_strips;
  /* The sums down to each strip, as [strip][layer][term][pixel][group]. */
  void *above;
  int above_pitch;
};

/* Both are in box_sum.cu. The first takes scratch memory, and launches the copy of the borders. */
Tiling prepare (CuvExecutor *executor, const CuvBoxSum &sum, const Shape &shape);
void accumulate_strips (CuvExecutor *executor, const Tiling &tiling, const Shape &shape);

/* A thread's entries in shared memory. An odd number keeps the lanes in different banks. */
constexpr __host__ __device__ int
entries_of (int pixels, int terms)
{
  return pixels * terms | 1;
}

template <class Op>
constexpr int WARP_BYTES = (WARP * entries_of (Op::PIXELS, Op::TERMS) + Op::TERMS) *
    sizeof (typename Op::Sum);

template <class Op>
constexpr int MOST_THREADS =
    SHARED_BYTES / WARP_BYTES<Op> *WARP < Op::THREADS ? SHARED_BYTES / WARP_BYTES<Op> *WARP :
                                                        Op::THREADS;

/* Adds the @sum of the lane @distance before this one, if there is one. */
__device__ inline void
add_earlier_lane (uint32_t &sum, int distance)
{
  asm volatile("{ .reg .pred found; .reg .b32 earlier;"
               "shfl.sync.up.b32 earlier|found, %0, %1, 0, -1;"
               "@found add.u32 %0, %0, earlier; }"
               : "+r"(sum)
               : "r"(distance));
}

__device__ inline void
add_earlier_lane (uint64_t &sum, int distance)
{
  if (const uint64_t earlier = __shfl_up_sync (ALL_LANES, sum, distance);
      (int) threadIdx.x % WARP >= distance)
    sum += earlier;
}

/* Adds the last lane's @sums of each earlier warp of the block. */
template <class Sum, int COUNT>
__device__ void
add_earlier_warps (Sum (&sums)[COUNT], Sum *totals)
{
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;

#pragma unroll
  for (int i = 0; i < COUNT; i++)
    if (lane == WARP - 1)
      totals[warp * COUNT + i] = sums[i];
  __syncthreads ();

#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof (Sum) == sizeof (uint32_t)) {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      sums[i] += __reduce_add_sync (ALL_LANES, lane < warp ? totals[lane * COUNT + i] : 0);
  } else
#endif
  {
#pragma unroll 1
    for (int earlier = 0; earlier < warp; earlier += 2) {
#pragma unroll
      for (int i = 0; i < 2 * COUNT; i++)
        if (earlier + i / COUNT < warp)
          sums[i % COUNT] += totals[earlier * COUNT + i];
    }
  }
}

/* A thread's group of columns, and their sums. */
template <class Op> struct Columns {
  using Sum = typename Op::Sum;
  using Group = decltype (std::declval<Op> ().load (nullptr));

  const Op &op;
  const Tiling &tiling;
  int group;
  const uint8_t *first_row;
  unsigned stride;
  Sum sums[Op::TERMS][Op::PIXELS] = {};

  __device__ Columns (const Op &op, const Tiling &tiling, int wanted)
      : op (op), tiling (tiling), group (min (wanted, tiling.groups - 1))
  {
    const int in_plane = group - tiling.left_groups;

    if ((unsigned) in_plane < (unsigned) tiling.whole_groups) {
      first_row = tiling.src + in_plane * tiling.group_bytes;
      stride = tiling.src_stride;
    } else {
      first_row = tiling.margins +
          (in_plane < 0 ? group : group - tiling.whole_groups) * tiling.group_bytes;
      stride = tiling.margin_stride;
    }
  }

  __device__ Group load (int row) const
  {
    const int y = row - tiling.top;
    const uint8_t *at = first_row + (size_t) (unsigned) y * stride;

    if (__builtin_expect (!tiling.rows.holds (y), false))
      at = tiling.constant_border ?
          tiling.margins + (size_t) tiling.rows.size * tiling.margin_stride :
          first_row + (size_t) (unsigned) tiling.rows (y) * stride;
    return op.load (at);
  }

  __device__ void add (const Group &pixels, int sign)
  {
#pragma unroll
    for (int i = 0; i < Op::TERMS * Op::PIXELS; i++) {
      Sum &sum = sums[i % Op::TERMS][i / Op::TERMS];

      sum = op.add (sum, pixels, i / Op::TERMS, i % Op::TERMS, sign);
    }
  }

  /* Calls @use (batch, count) for the rows from @row to @end. The rest of a batch is zeros. */
  template <class Use> __device__ void for_batches (int row, int end, Use use) const
  {
#pragma unroll 1
    for (; row < end; row += Op::BATCH) {
      const int y = row - tiling.top, count = end - row;
      Group batch[Op::BATCH] = {};

      if (y >= 0 && y + Op::BATCH <= tiling.rows.size) {
#pragma unroll
        for (int i = 0; i < Op::BATCH; i++)
          if (i < count)
            batch[i] = op.load (first_row + (size_t) (unsigned) (y + i) * stride);
      } else {
#pragma unroll
        for (int i = 0; i < Op::BATCH; i++)
          if (i < count)
            batch[i] = load (row + i);
      }
      use (batch, count);
    }
  }

  /* Adds whole words, and their odd bytes in two halves. The even bytes are the difference. That
   * takes half the instructions, for as many rows as the halves can hold. */
  __device__ void add_rows_of_bytes (int row, int end)
  {
    constexpr int WORDS = Op::TERMS * Op::PIXELS / 4;
    uint32_t whole[WORDS] = {}, odd[WORDS] = {};

    for_batches (row, end, [&] (const Group (&batch)[Op::BATCH], int) {
#pragma unroll
      for (int i = 0; i < Op::BATCH * WORDS; i++) {
        whole[i % WORDS] += batch[i / WORDS].word[i % WORDS];
        odd[i % WORDS] += __byte_perm (batch[i / WORDS].word[i % WORDS], 0, 0x4341);
      }
    });
#pragma unroll
    for (int i = 0; i < 4 * WORDS; i++) {
      const uint32_t halves = i % 2 ? odd[i / 4] : whole[i / 4] - (odd[i / 4] << 8);

      sums[i % Op::TERMS][i / Op::TERMS] += i % 4 < 2 ? halves & 0xffff : halves >> 16;
    }
  }

  __device__ void add_rows (int row, int end)
  {
    if constexpr (Op::TERMS_ARE_BYTES) {
      constexpr int ROWS_IN_HALF = 256;

#pragma unroll 1
      for (; row < end; row += ROWS_IN_HALF)
        add_rows_of_bytes (row, min (row + ROWS_IN_HALF, end));
    } else {
      for_batches (row, end, [&] (const Group (&batch)[Op::BATCH], int count) {
#pragma unroll
        for (int i = 0; i < Op::BATCH; i++)
          if (i < count)
            add (batch[i], 1);
      });
    }
  }

  __device__ Sum &above (int strip, int term, int pixel) const
  {
    Sum *own = (Sum *) tiling.above + (size_t) strip * tiling.above_pitch + group;

    return own[((blockIdx.z * Op::TERMS + term) * Op::PIXELS + pixel) * tiling.groups];
  }

  /* Sums the window of the first row of @strip. */
  __device__ void start (int strip)
  {
    if (tiling.spanned_strips > 0) {
#pragma unroll
      for (int i = 0; i < Op::TERMS * Op::PIXELS; i++) {
        const int term = i / Op::PIXELS, pixel = i % Op::PIXELS;

        sums[term][pixel] =
            above (strip + tiling.spanned_strips, term, pixel) - above (strip, term, pixel);
      }
    }
    add_rows ((strip + tiling.spanned_strips) * tiling.strip_rows,
        strip * tiling.strip_rows + tiling.window_height);
  }

  /* Writes the sum of all the strip's columns before each of this thread's to @entries. */
  __device__ void scan (Sum *entries, Sum *warp_totals) const
  {
    const bool alone = tiling.threads == WARP;
    Sum own[Op::TERMS] = {}, running[Op::TERMS];

#pragma unroll
    for (int term = 0; term < Op::TERMS; term++) {
#pragma unroll
      for (int pixel = 0; pixel < Op::PIXELS; pixel++)
        own[term] += sums[term][pixel];
      running[term] = own[term];
    }
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
#pragma unroll
      for (Sum &sum : running)
        add_earlier_lane (sum, distance);
    }
    if (alone)
      __syncwarp ();
    else
      add_earlier_warps (running, warp_totals);

#pragma unroll
    for (int term = 0; term < Op::TERMS; term++) {
      Sum before = running[term] - own[term];

#pragma unroll
      for (int pixel = 0; pixel < Op::PIXELS; before += sums[term][pixel++])
        entries[term * Op::PIXELS + pixel] = before;
    }
    if (alone)
      __syncwarp ();
    else
      __syncthreads ();
  }
};

constexpr int STRIP_SUM_THREADS = 128;

template <class Op>
__global__ void
__launch_bounds__ (STRIP_SUM_THREADS)
    sum_strips (const __grid_constant__ Tiling tiling, const __grid_constant__ Op given)
{
  await_earlier_kernels ();

  if (thread_x () >= tiling.groups)
    return;

  Op op = given;
  op.start ();

  Columns<Op> columns (op, tiling, thread_x ());
  columns.add_rows (blockIdx.y * tiling.strip_rows, (blockIdx.y + 1) * tiling.strip_rows);
#pragma unroll
  for (int i = 0; i < Op::TERMS * Op::PIXELS; i++)
    columns.above (blockIdx.y, i / Op::PIXELS, i % Op::PIXELS) =
        columns.sums[i / Op::PIXELS][i % Op::PIXELS];
}

template <class Op>
__global__ void
__launch_bounds__ (Op::THREADS, 1)
    slide_window (const __grid_constant__ Tiling tiling, const __grid_constant__ Op given)
{
  await_earlier_kernels ();

  using Sum = typename Op::Sum;
  constexpr int ENTRIES = entries_of (Op::PIXELS, Op::TERMS);
  extern __shared__ uint64_t shared_sums[];
  Sum *entries = (Sum *) shared_sums + (threadIdx.y * WARP + threadIdx.x) * ENTRIES,
      *warp_totals = (Sum *) shared_sums + blockDim.x * ENTRIES;
  const int group = blockIdx.x * tiling.strip_groups + threadIdx.x, x = group * Op::PIXELS;
  const int strip = thread_y (), top = strip * tiling.strip_rows,
            bottom = min (top + tiling.strip_rows, tiling.result_rows);
  const bool has_results = (int) threadIdx.x < tiling.strip_groups && group < tiling.result_groups;
  Op op = given;

  if (strip >= tiling.strips_down)
    return;
  op.start ();

  Columns<Op> columns (op, tiling, group);
  auto extra = op.load_extra (has_results ? x : 0, top);

  columns.start (strip);
#pragma unroll 1
  for (int y = top; y < bottom; y++) {
    const auto entering = columns.load (y + tiling.window_height), leaving = columns.load (y);
    const auto next_extra = op.load_extra (has_results ? x : 0, min (y + 1, bottom - 1));

    columns.scan (entries, warp_totals);
    if (has_results)
      op.finish (x, y, extra, [&] (int pixel, int term) {
        const uint8_t *of_term = (const uint8_t *) (entries + term * Op::PIXELS);

        return *(const Sum *) (of_term + tiling.end[pixel]) -
            *(const Sum *) (of_term + tiling.first[pixel]);
      });
    columns.add (entering, 1);
    columns.add (leaving, -1);
    extra = next_extra;
  }
}

/* Runs @op on @sum. @name completes "could not ...". */
template <class Op>
void
run (CuvExecutor *executor, const char *name, const CuvBoxSum &sum, const Op &op, int layers = 1)
{
  static_assert (MOST_THREADS<Op> > Op::WIDEST_WINDOW / Op::PIXELS + 2,
      "a block must hold the widest window, and a group of results");

  const int mark = cuv_scratch_mark (executor);
  const Shape shape = { Op::PIXELS, Op::TERMS, sizeof (typename Op::Sum), MOST_THREADS<Op>,
    Op::THREADS, layers };
  const Tiling tiling = prepare (executor, sum, shape);

  if (tiling.spanned_strips > 0) {
    launch (executor,
        { "sum strips of rows",
            cover (tiling.groups, tiling.strips_down + tiling.spanned_strips, STRIP_SUM_THREADS,
                layers),
            STRIP_SUM_THREADS },
        sum_strips<Op>, tiling, op);
    accumulate_strips (executor, tiling, shape);
  }
  launch (executor,
      { name,
          dim3 (tiling.strips_across, cuv_ceil_div (tiling.strips_down, tiling.stacked), layers),
          dim3 (tiling.threads, tiling.stacked),
          (size_t) tiling.threads / WARP * tiling.stacked * WARP_BYTES<Op> },
      slide_window<Op>, tiling, op);
  cuv_scratch_rewind (executor, mark);
}

} // namespace box
