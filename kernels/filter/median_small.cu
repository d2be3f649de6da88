/* Medians of 8-bit and 16-bit samples in windows of up to 5×5, by merging networks.
 *
 * A register holds two samples, each in the high byte of a half, whatever the low byte holds. So
 * the medians of the odd bytes are also those of 16-bit samples. A thread goes down a few columns
 * of bytes. It sorts each row of a window once, and windows that lie above one another share the
 * merges of their common rows. The networks are written whole, and the compiler drops what the
 * median does not need. The rate of comparisons bounds it. */
#include "kernels/core/launch.cuh"
#include "kernels/filter/median.h"

namespace {

constexpr int BLOCK_WARPS = 4;

template <int N> struct Sorted {
  uint32_t at[N ? N : 1];
};

__device__ __forceinline__ uint32_t
multiply_add (uint32_t a, uint32_t b, uint32_t c)
{
  asm("mad.lo.u32 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  return a;
}

struct Compared {
  __device__ Sorted<2> operator() (uint32_t a, uint32_t b) const
  {
    return { __vminu2 (a, b), __vmaxu2 (a, b) };
  }
};

/* Finds the greater as a + b - the lesser, on the multipliers, which would otherwise be idle. The
 * compiler would not use them if it knew that `one` is 1. */
struct Summed {
  uint32_t one;

  __device__ Sorted<2> operator() (uint32_t a, uint32_t b) const
  {
    const uint32_t lesser = __vminu2 (a, b);

    return { lesser, multiply_add (lesser, -one, multiply_add (a, one, b)) };
  }
};

template <int FIRST, int N>
__device__ __forceinline__ auto
every_other (Sorted<N> all)
{
  Sorted<(N + 1 - FIRST) / 2> some = {};

#pragma unroll
  for (int i = FIRST; i < N; i += 2)
    some.at[i / 2] = all.at[i];
  return some;
}

/* Batcher's odd-even merge. */
template <int A, int B, class Order>
__device__ __forceinline__ Sorted<A + B>
merge (Sorted<A> a, Sorted<B> b, Order order)
{
  if constexpr (A == 0) {
    return b;
  } else if constexpr (B == 0) {
    return a;
  } else if constexpr (A + B == 2) {
    return order (a.at[0], b.at[0]);
  } else {
    constexpr int ODD = A / 2 + B / 2, EVEN = A + B - ODD;
    const auto even = merge (every_other<0> (a), every_other<0> (b), order);
    const auto odd = merge (every_other<1> (a), every_other<1> (b), order);
    Sorted<A + B> both;

    both.at[0] = even.at[0];
    both.at[A + B - 1] = EVEN > ODD ? even.at[EVEN - 1] : odd.at[ODD - 1];
#pragma unroll
    for (int i = 0; i < ODD && i + 1 < EVEN; i++) {
      const Sorted<2> pair = order (odd.at[i], even.at[i + 1]);

      both.at[2 * i + 1] = pair.at[0];
      both.at[2 * i + 2] = pair.at[1];
    }
    return both;
  }
}

template <int COUNT, int N>
__device__ __forceinline__ Sorted<COUNT * N>
merge_all (const Sorted<N> *lists, Summed order)
{
  if constexpr (COUNT == 1)
    return *lists;
  else
    return merge (merge_all<COUNT / 2> (lists, order),
        merge_all<COUNT - COUNT / 2> (lists + COUNT / 2, order), order);
}

/* The median of two lists together, of which the second is the shorter. */
template <int A, int B>
__device__ __forceinline__ uint32_t
median_of (Sorted<A> a, Sorted<B> b)
{
  uint32_t median = a.at[(A + B) / 2];

#pragma unroll
  for (int i = 0; i < B; i++)
    median = __vminu2 (median, __vmaxu2 (a.at[(A + B) / 2 - 1 - i], b.at[i]));
  return median;
}

/* The medians of @rows 0 to H - 1, and of 1 to H. */
template <int H, int W>
__device__ __forceinline__ uint2
two_medians (const Sorted<W> *rows, Summed order)
{
  if constexpr (H == 3) {
    /* It is the median of the greatest low, the median of the middles and the least high. */
    const uint32_t low = __vmaxu2 (rows[1].at[0], rows[2].at[0]),
                   high = __vminu2 (rows[1].at[2], rows[2].at[2]);
    const Sorted<2> middles = order (rows[1].at[1], rows[2].at[1]);
    auto with = [&] (Sorted<W> row) {
      return median_of (Compared () (__vmaxu2 (low, row.at[0]), __vminu2 (high, row.at[2])),
          Sorted<1>{ median_of (middles, Sorted<1>{ row.at[1] }) });
    };

    return { with (rows[0]), with (rows[H]) };
  } else {
    const auto common = merge (merge_all<H / 2> (rows + 1, order),
        merge_all<H / 2> (rows + 1 + H / 2, order), Compared ());

    return { median_of (common, rows[0]), median_of (common, rows[H]) };
  }
}

/* What a thread does for pixels of C bytes and a window of W×H. */
template <int C, int W, int H> struct Strip {
  static constexpr int WORDS = H == 3 ? 2 : 1, ROWS = H == 5 && C == 1 ? 16 : 8;
  static constexpr int HALO = (W / 2 * C + 3) / 4, IN_WORDS = WORDS + 2 * HALO,
                       IN_ROWS = ROWS + H - 1;

  struct alignas (4 * WORDS) Vector {
    uint32_t word[WORDS];
  };

  uint32_t input[IN_ROWS][IN_WORDS];

  __device__ static const uint8_t *row_of (const CuvPlane &src, int top, int row)
  {
    return src.data +
        (uint64_t) (uint32_t) cuv_clamp (top + row - H / 2, 0, src.height - 1) *
        (uint32_t) src.stride;
  }

  __device__ void load_inside (const CuvPlane &src, int left, int top)
  {
#pragma unroll
    for (int row = 0; row < IN_ROWS; row++) {
      const uint32_t *from = (const uint32_t *) (row_of (src, top, row) + left) - HALO;
      const Vector own = *(const Vector *) (from + HALO);

#pragma unroll
      for (int w = 0; w < IN_WORDS; w++)
        input[row][w] = w >= HALO && w < HALO + WORDS ? own.word[w - HALO] : from[w];
    }
  }

  /* The bytes that stand in for a word lie in one word of the row, or for C of 3 in two. */
  __device__ void load_at_edge (const CuvPlane &src, int left, int top)
  {
#pragma unroll
    for (int w = 0; w < IN_WORDS; w++) {
      int bytes[4], first = INT32_MAX, last = 0, selector = 0;

#pragma unroll
      for (int i = 0; i < 4; i++) {
        const unsigned shifted = left + 4 * (w - HALO) + i + 4 * HALO * C;

        bytes[i] = cuv_clamp (shifted / C - 4 * HALO, 0, src.width - 1) * C + shifted % C;
        first = min (first, bytes[i] / 4);
        last = max (last, bytes[i] / 4);
      }
#pragma unroll
      for (int i = 0; i < 4; i++)
        selector |= (bytes[i] - 4 * first) << 4 * i;
#pragma unroll
      for (int row = 0; row < IN_ROWS; row++) {
        const uint32_t *from = (const uint32_t *) row_of (src, top, row);

        input[row][w] = __byte_perm (from[first], C == 3 ? from[last] : 0, selector);
      }
    }
  }

  /* The register whose samples are the bytes @offset and @offset + 2 of the thread's own. */
  __device__ Sorted<1> pair_at (int row, int offset) const
  {
    const int at = 4 * HALO + offset;

    return { at % 4 == 0 ? input[row][at / 4] << 8 :
          at % 4 == 1    ? input[row][at / 4] :
                           __funnelshift_r (
                               input[row][at / 4], input[row][at / 4 + 1], 8 * (at % 4 - 1)) };
  }

  /* Sorts a row of the windows of the even bytes of word @w, and of the odd bytes. */
  __device__ void sort_row (int row, int w, Summed order, Sorted<W> &even, Sorted<W> &odd) const
  {
    Sorted<1> evens[W], odds[W];

#pragma unroll
    for (int i = 0; i < W; i++) {
      evens[i] = pair_at (row, 4 * w + (i - W / 2) * C);
      odds[i] = pair_at (row, 4 * w + (i - W / 2) * C + 1);
    }
    if constexpr (C == 1) {
      const auto common = merge_all<W - 1> (odds, order);

      even = merge (common, evens[0], order);
      odd = merge (common, odds[W - 1], order);
    } else {
      even = merge_all<W> (evens, order);
      odd = merge_all<W> (odds, order);
    }
  }
};

template <int C, int W, int H, bool DEEP>
__global__ void
__launch_bounds__ (WARP *BLOCK_WARPS)
    merge_windows (const __grid_constant__ CuvMedianJob job, Summed order)
{
  await_earlier_kernels ();

  using S = Strip<C, W, H>;
  const int left = thread_x () * 4 * S::WORDS, top = thread_y () * S::ROWS,
            bytes = job.src.width * C;
  const uint32_t keeper = job.kept_slot < 0 ? 0x3210 : 0x3210 + (4 << 4 * job.kept_slot);
  Sorted<W> even[S::WORDS][S::IN_ROWS], odd[S::WORDS][S::IN_ROWS];
  S strip;

  if (left >= bytes || top >= job.src.height)
    return;
  if (blockIdx.x > 0 && 4 * ((blockIdx.x + 1) * WARP * S::WORDS + S::HALO) <= bytes)
    strip.load_inside (job.src, left, top);
  else
    strip.load_at_edge (job.src, left, top);

  uint8_t *to = cuv_plane_row (&job.dst, top) + left;
#pragma unroll
  for (int row = 0; row < S::IN_ROWS; row++) {
    const int y = row - H; /* the upper of the two rows that are now complete */
    typename S::Vector results[2];

#pragma unroll
    for (int w = 0; w < S::WORDS; w++)
      strip.sort_row (row, w, order, even[w][row], odd[w][row]);
    if (y < 0 || y % 2)
      continue;
#pragma unroll
    for (int w = 0; w < S::WORDS; w++) {
      const uint2 evens = two_medians<H> (even[w] + y, order),
                  odds = two_medians<H> (odd[w] + y, order);

      results[0].word[w] = DEEP ? odds.x : __byte_perm (evens.x, odds.x, 0x7351);
      results[1].word[w] = DEEP ? odds.y : __byte_perm (evens.y, odds.y, 0x7351);
#pragma unroll
      for (int i = 0; C == 4 && !DEEP && i < 2; i++)
        results[i].word[w] =
            __byte_perm (results[i].word[w], strip.input[y + i + H / 2][S::HALO + w], keeper);
    }
#pragma unroll
    for (int i = 0; i < 2; i++, to += job.dst.stride)
      if (top + y + i < job.src.height)
        *(typename S::Vector *) to = results[i];
  }
}

template <int C, int W, int H, bool DEEP>
void
launch_network (CuvExecutor *executor, const CuvMedianJob &job)
{
  using S = Strip<C, W, H>;

  launch (executor,
      { "find medians by networks",
          cover (job.src.width * C, job.src.height, { WARP * 4 * S::WORDS, BLOCK_WARPS * S::ROWS }),
          { WARP, BLOCK_WARPS } },
      merge_windows<C, W, H, DEEP>, job, Summed{ 1 });
}

/* Only the chroma of 4:2:2 has a window that is not square. */
template <int C, bool DEEP>
void
launch_for_window (CuvExecutor *executor, const CuvMedianJob &job)
{
  if constexpr (C <= 2 || DEEP)
    if (job.width < job.height)
      return launch_network<C, 3, 5, DEEP> (executor, job);
  (job.width == 3 ? launch_network<C, 3, 3, DEEP> : launch_network<C, 5, 5, DEEP>) (executor, job);
}

} // namespace

bool
cuv_median_small_gpu (CuvExecutor *executor, const CuvMedianJob *job)
{
  const CuvPlane &src = job->src;

  if (job->height > CUV_MEDIAN_SMALL_SIDE)
    return false;
  if (src.type.depth == CUV_U8)
    dispatch<1, 2, 3, 4> (
        src.slots, [&] (auto c) { launch_for_window<c, false> (executor, *job); });
  else if (src.type.depth == CUV_U16 && src.slots <= 2)
    dispatch<2, 4> (src.step, [&] (auto c) { launch_for_window<c, true> (executor, *job); });
  else
    return false;
  return true;
}
