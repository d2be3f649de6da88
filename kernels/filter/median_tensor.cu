/* Medians of 8-bit samples in windows of 7 rows or more, on the tensor cores.
 *
 * The median is at least t where over half of the window is. A warp turns one slot of a 16×16
 * tile's input into bit planes, compares them with a group of 8 thresholds, and takes running box
 * sums of the resulting bits as products of 1-bit matrices. It tries only the groups that the
 * tile's medians span, outwards from the tile's mean. So the cost depends on the picture: from 1 to
 * 32 groups for a tile.
 *
 * Lane 4g + q compares every fourth row, from row q, with threshold g. It gets the counts of the
 * columns 2g and 2g + 1 for the thresholds 2q and 2q + 1. */
#include "kernels/core/launch.cuh"
#include "kernels/filter/median.h"

namespace {

constexpr int TILE = 16;

/* Tiles start this far left of a multiple of their width, so that their input is aligned. */
constexpr int LEAD = 8;

#if __CUDA_ARCH__ >= 800
constexpr int GROUP = 8, LAST_GROUP = 31;

/* These add to @sums how many ones each of 16 @columns masks has in common with each of 8 @rows. */
__device__ int4
count_common (uint2 columns, uint32_t rows, int4 sums)
{
  asm("mma.sync.aligned.m16n8k128.row.col.s32.b1.b1.s32.and.popc "
      "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+r"(sums.x), "+r"(sums.y), "+r"(sums.z), "+r"(sums.w)
      : "r"(columns.x), "r"(columns.y), "r"(rows));
  return sums;
}

__device__ int4
count_common (uint2 columns, uint32_t rows, uint2 more_columns, uint32_t more_rows, int4 sums)
{
  asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums.x), "+r"(sums.y), "+r"(sums.z), "+r"(sums.w)
      : "r"(columns.x), "r"(columns.y), "r"(more_columns.x), "r"(more_columns.y), "r"(rows),
      "r"(more_rows));
  return sums;
}

/* 0xffff in the low half if @a is negative, and in the high half if @b is. */
__device__ uint32_t
signs_of (int a, int b)
{
  asm("prmt.b32 %0, %0, %1, 0xffbb;" : "+r"(a) : "r"(b));
  return a;
}

/* Adds on the multipliers, which would otherwise be idle. The compiler must not know @one. */
__device__ uint32_t
add_aside (uint32_t a, uint32_t b, uint32_t one)
{
  asm("mad.lo.u32 %0, %0, %1, %2;" : "+r"(a) : "r"(one), "r"(b));
  return a;
}

template <int TRUTH_TABLE>
__device__ uint32_t
logic (uint32_t a, uint32_t b, uint32_t c)
{
  asm("lop3.b32 %0, %0, %1, %2, %3;" : "+r"(a) : "r"(b), "r"(c), "n"(TRUTH_TABLE));
  return a;
}

/* The bits of @a where @mask is set, and elsewhere those of @b. */
__device__ uint32_t
choose (uint32_t a, uint32_t b, uint32_t mask)
{
  return logic<0xe4> (a, b, mask);
}

/* One step, from the lowest bit up, of comparing 32 samples with @threshold. */
__device__ uint32_t
at_least (uint32_t so_far, uint32_t plane, int threshold, int bit)
{
  return logic<0xd4> (so_far, plane, threshold << (31 - bit) >> 31);
}

/* The first @count columns of a word of a bit plane, in which column 4i + j is bit 8j + i. */
__device__ uint32_t
first_columns (int count)
{
  constexpr uint32_t ONES = 0x01010101;

  count = cuv_clamp (count, 0, 32);
  return (((ONES & ((1 << count % 4 * 8) - 1)) + ONES) << count / 4) - ONES;
}

/* Gathers @slot of 32 adjacent pixels of C bytes. */
template <int C>
__device__ void
load_slot (const uint8_t *pixels, int slot, uint32_t (&samples)[8])
{
  alignas (uint4) uint32_t words[8 * C];

#pragma unroll
  for (int i = 0; i < 2 * C; i++)
    ((uint4 *) words)[i] = __ldg ((const uint4 *) pixels + i);
#pragma unroll
  for (int i = 0; i < 8; i++) {
    if constexpr (C == 1) {
      samples[i] = words[i];
    } else {
      const uint32_t *quad = words + i * C, first = slot * 0x11 + C * 0x10;

      samples[i] = __byte_perm (__byte_perm (quad[0], quad[1], first),
          __byte_perm (quad[C - 2], quad[C - 1], first + (8 - 2 * C) * 0x11), 0x5410);
    }
  }
}

template <bool INTERLEAVED>
__device__ void
load_samples (const CuvPlane &src, int x, int y, int slot, uint32_t (&samples)[8])
{
  const uint8_t *row = cuv_plane_row (&src, cuv_clamp (y, 0, src.height - 1));
  const int slots = INTERLEAVED ? src.slots : 1;

  if (x < 0 || x + 32 > src.width) {
#pragma unroll
    for (int i = 0; i < 32; i++)
      samples[i / 4] = (i % 4 ? samples[i / 4] : 0) |
          row[cuv_clamp (x + i, 0, src.width - 1) * slots + slot] << i % 4 * 8;
  } else if (!INTERLEAVED) {
    load_slot<1> (row + x, slot, samples);
  } else if (slots == 2) {
    load_slot<2> (row + 2 * x, slot, samples);
  } else if (slots == 3) {
    load_slot<3> (row + 3 * x, slot, samples);
  } else {
    load_slot<4> (row + 4 * x, slot, samples);
  }
}

/* Turns 32 samples into their 8 bit planes, by transposing 8×8 bits four times over. */
__device__ void
slice (uint32_t (&words)[8])
{
#pragma unroll
  for (int span = 4; span > 0; span /= 2) {
#pragma unroll
    for (int i = 0; i < 8; i++) {
      const uint32_t low = ~0u / ((1 << span) + 1), first = words[i];

      if (i & span)
        continue;
      words[i] = choose (first, words[i | span] << span, low);
      words[i | span] = choose (first >> span, words[i | span], low);
    }
  }
}

/* A lane's part in the search, for windows of LIMIT - 14 to LIMIT rows.
 *
 * Rows go in fours: the FOURS that hold the first window, and then the four fours that enter as the
 * window moves down. An item is a word of a row. */
template <int LIMIT> struct Search {
  static constexpr int WORDS = (LIMIT + 46) / 32, HALO = 16 * WORDS - LEAD, FOURS = (LIMIT + 1) / 4,
                       ITEMS = (LIMIT + TILE + 1) * WORDS;

  struct Shared {
    uint4 planes[2][ITEMS];
    uint2 coarse[ITEMS]; /* where the five high bits reach the group, and where they pass it */
  };

  Shared &shared;
  const int width, height;
  const uint32_t one;
  const int g = threadIdx.x / 4, q = threadIdx.x % 4;

  uint2 columns[WORDS];            /* those in the windows of the lane's two columns */
  uint32_t fine[FOURS + 4][WORDS]; /* where the three low bits reach g */
  uint32_t above[TILE] = {};       /* for each row, the signs_of() of all the counts, added up */
  uint32_t any_below_first, all_below_last; /* medians, against the lane's two thresholds */

  __device__ int item_of (int four, int w) const
  {
    return ((four < FOURS ? 4 * four : 4 * (four - FOURS) + height) + q) * WORDS + w;
  }

  __device__ void begin ()
  {
#pragma unroll
    for (int w = 0; w < WORDS; w++) {
      const int from = HALO + 2 * g - width / 2 - 32 * w;

      columns[w] = { first_columns (from + width) ^ first_columns (from),
        first_columns (from + width + 1) ^ first_columns (from + 1) };
#pragma unroll
      for (int four = 0; four < FOURS + 4; four++) {
        const uint4 bits = shared.planes[0][item_of (four, w)];

        fine[four][w] =
            at_least (at_least (at_least (~0u, bits.x, g, 0), bits.y, g, 1), bits.z, g, 2);
      }
    }
  }

  __device__ void compare_high_bits (int group)
  {
    __syncwarp ();
#pragma unroll
    for (int first = 0; first < ITEMS; first += WARP) {
      const int item = min (first + threadIdx.x, ITEMS - 1);
      const uint4 high = shared.planes[1][item];
      const uint32_t planes[] = { shared.planes[0][item].w, high.x, high.y, high.z, high.w };
      uint2 result = { ~0u, 0 };

#pragma unroll
      for (int bit = 0; bit < 5; bit++)
        result = { at_least (result.x, planes[bit], group, bit),
          at_least (result.y, planes[bit], group, bit) };
      if (first + WARP <= ITEMS || first + threadIdx.x < ITEMS)
        shared.coarse[item] = result;
    }
    __syncwarp ();
  }

  /* Where the samples reach the lane's threshold. */
  __device__ uint32_t reaching (int four, int w) const
  {
    const uint2 coarse = shared.coarse[item_of (four, w)];

    return (coarse.x & fine[four][w]) | coarse.y;
  }

  __device__ uint32_t reaching_in_first_window (int four, int w) const
  {
    return 4 * four + 3 < LIMIT - 14 || 4 * four + q < height ? reaching (four, w) : 0;
  }

  /* Finds which thresholds of @group lie above each median. Their counts come out negative. */
  __device__ __forceinline__ void try_group (int group)
  {
    const int needed = width * height / 2 + 1;
    /* The rows from 4 to height - 1, which the windows of four rows share. */
    int4 core = { -needed, -needed, -needed, -needed };

    compare_high_bits (group);
#pragma unroll
    for (int w = 0; w < WORDS; w++) {
      core = count_common (columns[w], reaching_in_first_window (1, w), core);
#pragma unroll
      for (int four = 2; four < FOURS; four += 2)
        core = count_common (columns[w], reaching_in_first_window (four, w), columns[w],
            reaching_in_first_window (four + 1, w), core);
    }
    any_below_first = 0;
    all_below_last = ~0u;
#pragma unroll
    for (int y = 0; y < TILE; y++) {
      const int four = y / 4;
      auto rest = [&] (int w) {
        const uint32_t entering = reaching (FOURS + four, w), leaving = reaching (four, w);

        return q < y % 4 ? entering : leaving;
      };
      int4 counts = core;

      if constexpr (WORDS > 1)
        counts = count_common (columns[0], rest (0), columns[1], rest (1), counts);
      if constexpr (WORDS != 2)
        counts = count_common (columns[WORDS - 1], rest (WORDS - 1), counts);

      const uint32_t first = signs_of (counts.x, counts.z), last = signs_of (counts.y, counts.w);
      above[y] = add_aside (first, add_aside (last, above[y], one), one);
      any_below_first |= first;
      all_below_last &= last;
      if (y % 4 < 3 || y == TILE - 1)
        continue;

        /* Four rows are taken out by adding their complement, and taking out their size. */
#pragma unroll
      for (int w = 0; w < WORDS; w++)
        core = count_common (
            columns[w], ~reaching (four + 1, w), columns[w], reaching (FOURS + four, w), core);
      core = { core.x - 4 * width, core.y - 4 * width, core.z - 4 * width, core.w - 4 * width };
    }
  }

  /* Goes up from @first, and then down, as far as any median lies. Returns the highest group.
   *
   * A copy of try_group() for each way leaves out the other way's test. That pays for low windows,
   * but tall ones would then run out of registers. */
  __device__ int try_groups (int first)
  {
    int low = first, high = first;
    auto some_lie_lower = [&] { return __any_sync (ALL_LANES, q == 0 && any_below_first); };
    auto some_lie_higher = [&] {
      return high < LAST_GROUP && __any_sync (ALL_LANES, q == 3 && ~all_below_last);
    };
    bool downwards = false;

    if constexpr (WORDS == 1) {
      try_group (first);
      downwards = some_lie_lower ();
      while (some_lie_higher ())
        try_group (++high);
      for (; downwards; downwards = some_lie_lower ())
        try_group (--low);
    } else {
#pragma unroll 1
      for (int group = first; group >= 0;) {
        try_group (group);
        if (group == low)
          downwards = some_lie_lower ();
        group = group == high && some_lie_higher () ? ++high : downwards ? --low : -1;
      }
    }
    return high;
  }

  /* Returns the medians of the lane's columns in the rows 4q to 4q + 3. A word has two rows: the
   * upper in its even bytes, and the lower in its odd ones. */
  __device__ uint2 run (int first_group)
  {
    begin ();

    const int high = try_groups (first_group);
#pragma unroll
    for (int i = 0; i < TILE / 2; i++)
      above[i] = above[2 * i] + above[2 * i + 1] * 256;
#pragma unroll
    for (int span = 2; span > 0; span /= 2)
#pragma unroll
      for (int i = 0; i < 2 * span; i++)
        above[i] = (q & span ? above[i + 2 * span] : above[i]) +
            __shfl_xor_sync (ALL_LANES, q & span ? above[i] : above[i + 2 * span], span);

    /* Times 0x10001, each 0xffff of signs_of() is a -1 in its half. */
    const uint32_t highest = (GROUP * high + GROUP - 1) * 0x01010101u;
    return { highest + above[0] * 0x10001, highest + above[1] * 0x10001 };
  }
};
#endif

template <int LIMIT, bool INTERLEAVED>
__global__ void
__launch_bounds__ (WARP,
    LIMIT < 16 && !INTERLEAVED ? 24 :
        LIMIT < 48             ? 16 :
                                 12)
    count_thresholds (const __grid_constant__ CuvMedianJob job, uint32_t one, int first_row)
{
  await_earlier_kernels ();

#if __CUDA_ARCH__ >= 800
  using S = Search<LIMIT>;
  __shared__ typename S::Shared shared;
  const int slots = INTERLEAVED ? job.src.slots : 1, slot = blockIdx.x % slots;
  const int left = blockIdx.x / slots * TILE - LEAD, top = (first_row + blockIdx.y) * TILE;
  const int x = left + threadIdx.x / 4 * 2, y = top + threadIdx.x % 4 * 4;
  const bool kept = INTERLEAVED && slot == job.kept_slot;
  uint2 medians = {};

  if (!kept) {
    const int items = (job.height + TILE - 1) * S::WORDS;
    uint32_t sum = 0; /* of 8 samples from each item */

#pragma unroll 1
    for (int item = threadIdx.x; item < items; item += WARP) {
      uint32_t words[8];

      load_samples<INTERLEAVED> (job.src, left - S::HALO + item % S::WORDS * 32,
          top - job.height / 2 + item / S::WORDS, slot, words);
      sum = __dp4a (words[2], 0x01010101u, __dp4a (words[5], 0x01010101u, sum));
      slice (words);
      shared.planes[0][item] = { words[0], words[1], words[2], words[3] };
      shared.planes[1][item] = { words[4], words[5], words[6], words[7] };
    }
    __syncwarp ();
    medians = S{ shared, job.width, job.height, one }.run (
        __fdividef (__reduce_add_sync (ALL_LANES, sum), items * 8 * GROUP));
  }

#pragma unroll
  for (int i = 0; i < 4; i++) {
    const uint32_t pair = __byte_perm (i < 2 ? medians.x : medians.y, 0, i % 2 ? 0x31 : 0x20);
    uint8_t *to = cuv_plane_row (&job.dst, y + i) + x * slots + slot;

    if (x < 0 || x >= job.src.width || y + i >= job.src.height)
      continue;
    if constexpr (INTERLEAVED) {
      const uint8_t *from = cuv_plane_row (&job.src, y + i) + x * slots + slot;

      to[0] = kept ? from[0] : pair;
      to[slots] = kept ? from[slots] : pair >> 8;
    } else {
      *(uint16_t *) to = pair;
    }
  }
#else
  __trap ();
#endif
}

} // namespace

bool
cuv_median_tensor_gpu (CuvExecutor *executor, const CuvMedianJob *job)
{
  constexpr double WORST_SAMPLE_WORK = 400;
  const CuvPlane &src = job->src;
  dim3 grid = cover (src.width + LEAD, src.height, { TILE, TILE });

  if (!executor->tensor_cores)
    return false;
  grid.x *= src.slots;
  dispatch<15, 31, 47, 63> (job->height | 15, [&] (auto limit) {
    launch_in_pieces (executor, { "find medians on the tensor cores", grid, WARP },
        WORST_SAMPLE_WORK * src.width * src.slots * src.height,
        src.slots > 1 ? count_thresholds<limit, true> : count_thresholds<limit, false>, *job, 1u);
  });
  return true;
}
