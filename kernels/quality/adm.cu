/* One launch for each scale. A warp walks down a strip of the bands, with the wavelets, the parts
 * and the masking in registers, and stores only the low band. The strips of a block lie one below
 * another, and tell each other how their first and last rows mask. A block's outer row and two
 * columns on each side only feed their neighbours. The fine scales are bound by instructions, and
 * the coarse ones by latency.
 *
 * Warps add their rows' counts to a tally of integers, so their order does not matter. The last
 * launch also adds up the tallies. */
#include "kernels/measure/reduce.cuh"
#include "kernels/quality/adm_scale.h"

namespace {

constexpr int WARPS = 8, THREADS = WARPS * WARP, HALO = 2;
constexpr int MOST_BLOCK_ROWS = 128; /* whose counts fit 64 bits */
constexpr int LAST = CUV_ADM_SCALES - 1;

using Count = unsigned long long;

/* The finest scale's rows are not rounded, so it has a row of counts for each row of blocks. */
struct Tally {
  Count *counts;
  int rows;
  CuvAdmUnits units;
};

struct Strips {
  int left, rows;
  Count *counts;
};

struct Ending {
  Tally tallies[CUV_ADM_SCALES];
  unsigned *arrived;
  CuvAdmSums *sums; /* NULL in all launches but the last */
};

template <class Sample> constexpr bool IS_FINEST = std::is_unsigned_v<Sample>;

/* Of the bands, for each lane. */
template <class Sample> constexpr int COLUMNS = IS_FINEST<Sample> ? 2 : 1;
template <class Sample> constexpr int STRIP_WIDTH = WARP *COLUMNS<Sample> - 2 * HALO;

/* With unsigned factors, this is one instruction. */
template <class Item>
__device__ Item *
place_of (const CuvPlane &plane, unsigned x, unsigned y)
{
  return (Item *) (plane.data + x * sizeof (Item) + (uint64_t) y * (unsigned) plane.stride);
}

/* A lane's samples of one row. */
template <class Sample> struct alignas (2 * COLUMNS<Sample> * sizeof (Sample)) Run {
  static constexpr int LENGTH = 2 * COLUMNS<Sample>, PER_WORD = 4 / sizeof (Sample),
                       BITS = 8 * sizeof (Sample);
  uint32_t words[LENGTH / PER_WORD];

  __device__ int32_t operator[] (int i) const
  {
    return (Sample) (words[i / PER_WORD] >> i % PER_WORD * BITS);
  }

  __device__ static Run gather (const CuvPlane &plane, int x, int y)
  {
    Run run = {};

    for (int i = 0; i < LENGTH; i++)
      run.words[i / PER_WORD] |= (uint32_t) *place_of<std::make_unsigned_t<Sample>> (
                                     plane, cuv_adm_mirror (x + i, plane.width), y)
          << i % PER_WORD * BITS;
    return run;
  }
};

/* What a row of the bands reads that the row above did not: two rows of each picture. */
template <class Sample> struct Fetch {
  Run<Sample> runs[2][2];

  __device__ Fetch (const CuvPlane *in, int x, int y)
  {
    const int rows[] = { cuv_adm_mirror (2 * y + 1, in->height),
      cuv_adm_mirror (2 * y + 2, in->height) };

    if (x >= 0 && 2 * x + Run<Sample>::LENGTH <= in->width) {
      for (int i = 0; i < 4; i++)
        runs[i / 2][i % 2] = *place_of<Run<Sample>> (in[i / 2], x / COLUMNS<Sample>, rows[i % 2]);
    } else {
      for (int i = 0; i < 4; i++)
        runs[i / 2][i % 2] = Run<Sample>::gather (in[i / 2], 2 * x, rows[i % 2]);
    }
  }
};

/* Two rows of one picture, ready for the filter down the columns. */
template <class Sample> struct RowPair {
  static constexpr CuvDepth DEPTH = IS_FINEST<Sample> ? CUV_U16 :
      sizeof (Sample) == 2                            ? CUV_S16 :
                                                        CUV_S32;
  int32_t samples[2][Run<Sample>::LENGTH];

  __device__ void unpack (const CuvAdmScale &scale, const Run<Sample> *runs)
  {
    for (int r = 0; r < 2; r++)
      for (int i = 0; i < Run<Sample>::LENGTH; i++)
        samples[r][i] = runs[r][i] & (IS_FINEST<Sample> ? scale.code_mask : ~0u);
  }

  __device__ int32_t filter (
      const CuvAdmScale &scale, const RowPair &below, bool is_high, int i) const
  {
    return cuv_adm_down (&scale, DEPTH, is_high, samples[0][i], samples[1][i], below.samples[0][i],
        below.samples[1][i]);
  }
};

/* The bytes of a column lie side by side, so that one instruction applies two taps. */
template <> struct RowPair<uint8_t> {
  uint32_t words[2];

  __device__ void unpack (const CuvAdmScale &, const Run<uint8_t> *runs)
  {
    words[0] = __byte_perm (runs[0].words[0], runs[1].words[0], 0x5140);
    words[1] = __byte_perm (runs[0].words[0], runs[1].words[0], 0x7362);
  }

  __device__ int32_t add_products (bool is_high, int first_tap, int i, int32_t sum) const
  {
    const uint32_t taps = (uint16_t) cuv_adm_tap (is_high, first_tap) |
        (uint32_t) cuv_adm_tap (is_high, first_tap + 1) << 16;

    if (i % 2)
      asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(taps), "r"(words[i / 2]));
    else
      asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(taps), "r"(words[i / 2]));
    return sum;
  }

  __device__ int32_t filter (
      const CuvAdmScale &scale, const RowPair &below, bool is_high, int i) const
  {
    const int32_t start = is_high ? scale.high_start : scale.low_start;

    return below.add_products (is_high, 2, i, add_products (is_high, 0, i, start)) >> 8;
  }
};

struct Bands {
  int32_t low, details[CUV_ADM_DETAILS];
};

template <class Sample>
__device__ void
transform (const CuvAdmScale &scale, const RowPair<Sample> &above, const RowPair<Sample> &below,
    Bands *bands)
{
  constexpr int LENGTH = Run<Sample>::LENGTH;

#pragma unroll
  for (int high = 0; high < 2; high++) {
    int32_t line[LENGTH + 2];

    for (int i = 0; i < LENGTH; i++)
      line[1 + i] = above.filter (scale, below, high, i);
    line[0] = __shfl_up_sync (ALL_LANES, line[LENGTH], 1);
    line[LENGTH + 1] = __shfl_down_sync (ALL_LANES, line[1], 1);
    for (int c = 0; c < COLUMNS<Sample>; c++) {
      const int32_t *s = line + 2 * c;

      (high ? bands[c].details[1] : bands[c].low) =
          cuv_adm_across (&scale, IS_FINEST<Sample>, false, s[0], s[1], s[2], s[3]);
      bands[c].details[2 * high] =
          cuv_adm_across (&scale, IS_FINEST<Sample>, true, s[0], s[1], s[2], s[3]);
    }
  }
}

__device__ __noinline__ bool
is_just_aligned (int32_t x, int32_t y, int32_t other_x, int32_t other_y)
{
  return cuv_adm_is_aligned (x, y, other_x, other_y);
}

/* Floats settle all but the few angles that are very near the limit, of which one can move the
 * score of a small frame. */
__device__ bool
is_aligned (const int32_t *a, const int32_t *b)
{
  constexpr float TANGENT = 0.01745487f, DOUBT = 0.0006f;
  const float dot = (float) a[0] * (float) b[0] + (float) a[1] * (float) b[1];
  const float margin =
      TANGENT * dot - fabsf ((float) a[0] * (float) b[1] - (float) a[1] * (float) b[0]);

  if (fabsf (margin) < TANGENT * DOUBT * dot)
    return is_just_aligned (a[0], a[1], b[0], b[1]);
  return margin >= 0;
}

/* Gives lane i the warp's sum of values[i]. */
template <int STEP = 1, int N>
__device__ float
sum_into_lanes (const float (&values)[N])
{
  if constexpr (STEP == WARP) {
    return values[0];
  } else {
    const bool is_odd = threadIdx.x & STEP;
    float merged[(N + 1) / 2];

#pragma unroll
    for (int i = 0; i < N; i += 2) {
      const float even = values[i], odd = values[i + 1 < N ? i + 1 : i];

      merged[i / 2] =
          (is_odd ? odd : even) + __shfl_xor_sync (ALL_LANES, is_odd ? even : odd, STEP);
    }
    return sum_into_lanes<2 * STEP> (merged);
  }
}

template <class Sample, bool IMPAIRMENT> struct Walk {
  static constexpr bool FINEST = IS_FINEST<Sample>;
  static constexpr int C = COLUMNS<Sample>, PARTS = 1 + IMPAIRMENT;

  /* By how much each of a lane's parts is masked. */
  struct Masks {
    float of[PARTS][C];

    __device__ void add (const Masks &other, float times = 1)
    {
      for (int i = 0; i < PARTS * C; i++)
        of[i / C][i % C] += times * other.of[i / C][i % C];
    }
  };

  /* What is kept of a row until the rows around it have added to its thresholds. */
  struct Row {
    float size[PARTS][C][CUV_ADM_DETAILS], reference_cubes[CUV_ADM_DETAILS];
    Masks thresholds;
  };

  const CuvAdmScale &scale;
  Count *const counts;
  const int lane, x;
  float cubes[(PARTS + 1) * CUV_ADM_DETAILS] = {}; /* those of the reference come last */

  __device__ bool owns (const CuvRect &rect, int c) const
  {
    return ((unsigned) (lane - HALO / C) < WARP - 2 * HALO / C) &
        ((unsigned) (x + c - rect.x) < (unsigned) rect.width);
  }

  __device__ void store_low (int y, const Bands (*bands)[C]) const
  {
    for (int p = 0; p < 2; p++)
      *place_of<int32_t> (scale.low[p], (unsigned) x / C, y) =
          FINEST ? __byte_perm (bands[p][0].low, bands[p][C - 1].low, 0x5410) : bands[p][0].low;
  }

  /* Gives @row the masking within it, and returns that of the rows above and below. The finest
   * scale is never scored up to an edge, where the others mirror. */
  __device__ Masks spread (int y, const CuvAdmPart (*parts)[CUV_ADM_PARTS], Row &row) const
  {
    const int left_lane = !FINEST && x == 0 ? lane + 1 : lane - 1,
              right_lane = !FINEST && x == scale.low->width - 1 ? lane : lane + 1;
    const bool is_outside = !FINEST && (unsigned) y >= (unsigned) scale.low->height;
    Masks outward;

#pragma unroll
    for (int p = 0; p < PARTS; p++) {
      float line[C + 2];

      for (int c = 0; c < C; c++)
        line[1 + c] = parts[c][!p].around;
      line[0] = __shfl_sync (ALL_LANES, line[C], left_lane);
      line[C + 1] = __shfl_sync (ALL_LANES, line[1], right_lane);
      for (int c = 0; c < C; c++) {
        const float sides = line[c] + line[c + 2];

        row.thresholds.of[p][c] = owns (scale.scored, c) ? sides + parts[c][!p].centre : INFINITY;
        outward.of[p][c] = is_outside ? 0 : sides + line[c + 1];
      }
    }
    if (!FINEST && y == scale.low->height - 1)
      row.thresholds.add (outward);
    return outward;
  }

  __device__ Masks split (int y, const Bands (*bands)[C], Row &row) const
  {
    CuvAdmPart parts[C][CUV_ADM_PARTS];

#pragma unroll
    for (int c = 0; c < C; c++) {
      float details[2][CUV_ADM_DETAILS];

      for (int p = 0; p < 2; p++)
        for (int i = 0; i < CUV_ADM_DETAILS; i++)
          details[p][i] = bands[p][c].details[i];
      cuv_adm_split (&scale, FINEST, is_aligned (bands[0][c].details, bands[1][c].details),
          details[0], details[1], parts[c]);
      for (int i = 0; i < CUV_ADM_DETAILS; i++) {
        if (owns (scale.scored, c))
          row.reference_cubes[i] += cuv_adm_reference_cube (&scale, FINEST, details[0][i]);
        for (int p = 0; p < PARTS; p++)
          row.size[p][c][i] = parts[c][p].size[i];
      }
    }
    return spread (y, parts, row);
  }

  __device__ void hand_in (int row)
  {
    const float total = sum_into_lanes (cubes);
    const int sum = IMPAIRMENT || lane < CUV_ADM_DETAILS ? lane : lane + CUV_ADM_DETAILS;

    if (sum < CUV_ADM_SUMS)
      atomicAdd (&counts[row * CUV_ADM_SUMS + sum], cuv_adm_count (&scale, sum, total));
  }

  __device__ void score (int y, const Row &row)
  {
    if ((unsigned) (y - scale.scored.y) >= (unsigned) scale.scored.height)
      return;
    if (!FINEST)
      for (float &cube : cubes)
        cube = -0.f; /* which needs no addition */
    for (int i = 0; i < CUV_ADM_DETAILS; i++) {
      for (int p = 0; p < PARTS; p++)
        for (int c = 0; c < C; c++)
          cubes[p * CUV_ADM_DETAILS + i] +=
              cuv_adm_masked_cube (&scale, i, row.size[p][c][i], row.thresholds.of[p][c]);
      cubes[PARTS * CUV_ADM_DETAILS + i] += row.reference_cubes[i];
    }
    if (!FINEST)
      hand_in (y - scale.scored.y);
  }

  /* The row below the first is also its mirror image. */
  __device__ static float times_from_below (int y)
  {
    return !FINEST && y == 0 ? 2 : 1;
  }

  /* The block has the rows from @top to before @bottom, and makes one more on each side. */
  __device__ void run (int top, int bottom, int strip_rows, int warp)
  {
    __shared__ Masks upward[WARPS][WARP], downward[WARPS][WARP];
    __shared__ Row first_rows[WARPS][WARP]; /* which saves registers */
    const int first = top - 1 + warp * strip_rows, last = min (first + strip_rows - 1, bottom);
    const bool stores = scale.low->data && (owns (scale.work, 0) || owns (scale.work, C - 1));
    const Fetch<Sample> lead (scale.in, x, first - 1);
    Fetch<Sample> next (scale.in, x, first);
    RowPair<Sample> above[2], below[2];
    Row last_row = {};
    Masks from_above = {};

    for (int p = 0; p < 2; p++)
      below[p].unpack (scale, lead.runs[p]);
#pragma unroll 1
    for (int y = first; y <= last; y++) {
      Bands bands[2][C];
      Row row = {};

      for (int p = 0; p < 2; p++) {
        above[p] = below[p];
        below[p].unpack (scale, next.runs[p]);
      }
      if (y < last)
        next = Fetch<Sample> (scale.in, x, y + 1);
#pragma unroll
      for (int p = 0; p < 2; p++)
        transform (scale, above[p], below[p], bands[p]);
      if (stores & (y >= top) & (y < bottom))
        store_low (y, bands);

      const Masks outward = split (y, bands, row);
      row.thresholds.add (from_above);
      last_row.thresholds.add (outward, times_from_below (y - 1));
      if (y == first)
        upward[warp][lane] = outward;
      if (y == first + 1)
        first_rows[warp][lane] = last_row;
      if (y > first + 1)
        score (y - 1, last_row);
      last_row = row;
      from_above = outward;
    }
    downward[warp][lane] = from_above;
    __syncthreads ();

    if (first >= top && first < last) {
      Row first_row = first_rows[warp][lane];

      first_row.thresholds.add (downward[warp - 1][lane]);
      score (first, first_row);
    }
    if (last >= top && last < bottom) {
      if (first == last)
        last_row.thresholds.add (downward[warp - 1][lane]);
      last_row.thresholds.add (upward[warp + 1][lane], times_from_below (last));
      score (last, last_row);
    }
    if (FINEST)
      hand_in (blockIdx.y);
  }
};

/* Gives a scale its sums, and leaves zeros in its tally. */
__device__ void
add_up (const Ending &ending, int level)
{
  constexpr int USED = THREADS / CUV_ADM_SUMS * CUV_ADM_SUMS;
  __shared__ double totals[THREADS];
  const Tally &tally = ending.tallies[level];
  const int t = threadIdx.x, count = tally.rows * CUV_ADM_SUMS;
  double total = 0;

#pragma unroll 8
  for (int i = t < USED ? t : count; i < count; i += USED)
    total += cuv_adm_row_worth (&tally.units, t % CUV_ADM_SUMS, __ldcg (&tally.counts[i]));
  totals[t] = total;
  __syncthreads ();
  if (t < CUV_ADM_SUMS) {
    for (int i = t + CUV_ADM_SUMS; i < USED; i += CUV_ADM_SUMS)
      total += totals[i];
    ending.sums->cubes[level][t / CUV_ADM_DETAILS][t % CUV_ADM_DETAILS] = total;
  }
  for (int i = t; i < count; i += THREADS)
    tally.counts[i] = 0;
}

CUV_INLINE int
block_rows (int strip_rows)
{
  return WARPS * strip_rows - 2;
}

/* The last launch begins with a row of blocks for each earlier scale, whose first adds that up. */
template <class Sample, bool IMPAIRMENT>
__global__ void
__launch_bounds__ (THREADS) measure_scale (const __grid_constant__ CuvAdmScale scale,
    const Strips strips, const __grid_constant__ Ending ending)
{
  await_earlier_kernels ();

  const bool is_last = sizeof (Sample) == 4 && ending.sums;
  const int row = blockIdx.y - (is_last ? LAST : 0);

  if (is_last && row < 0) {
    if (blockIdx.x == 0)
      add_up (ending, blockIdx.y);
    return;
  }

  /* The shuffle tells the compiler that the whole warp takes the same way. */
  const int lane = threadIdx.x % WARP, warp = __shfl_sync (ALL_LANES, threadIdx.x / WARP, 0);
  const int x = strips.left + blockIdx.x * STRIP_WIDTH<Sample> - HALO + lane * COLUMNS<Sample>;
  const int top = scale.work.y + row * block_rows (strips.rows),
            bottom = min (top + block_rows (strips.rows), scale.work.y + scale.work.height);

  Walk<Sample, IMPAIRMENT>{ scale, strips.counts, lane, x }.run (top, bottom, strips.rows, warp);
  if (is_last && is_last_block (ending.arrived, gridDim.x * (gridDim.y - LAST)))
    add_up (ending, LAST);
}

/* Chooses the strips that the busiest multiprocessor is done with soonest. A row takes as long as
 * for 8 more warps than that has, and a strip's ends as long as half a row. */
Strips
cut_strips (const CuvExecutor *executor, const CuvRect &work, bool is_finest, dim3 *grid)
{
  const int width = is_finest ? STRIP_WIDTH<uint8_t> : STRIP_WIDTH<int32_t>;
  Strips best = { work.x / 2 * 2 };
  int least_time = INT_MAX;

  for (int rows = 1; rows <= MOST_BLOCK_ROWS / WARPS; rows++) {
    const dim3 blocks =
        cover (work.x + work.width - best.left, work.height, dim3 (width, block_rows (rows)));
    const int warps = WARPS * cuv_ceil_div (blocks.x * blocks.y, executor->multiprocessors);
    const int time = (warps + 8) * (2 * rows + 1);

    if (time < least_time) {
      least_time = time;
      best.rows = rows;
      *grid = blocks;
    }
  }
  return best;
}

template <bool IMPAIRMENT>
auto
kernel_for (CuvDepth depth)
{
  return depth == CUV_U8 ? measure_scale<uint8_t, IMPAIRMENT> :
      depth == CUV_U16   ? measure_scale<uint16_t, IMPAIRMENT> :
      depth == CUV_S16   ? measure_scale<int16_t, IMPAIRMENT> :
                           measure_scale<int32_t, IMPAIRMENT>;
}

} // namespace

void
cuv_adm_gpu (CuvExecutor *executor, const CuvAdmScale *scales, CuvAdmSums *sums)
{
  Strips strips[CUV_ADM_SCALES];
  Ending ending = {};
  dim3 grids[CUV_ADM_SCALES];
  int rows = 0;

  if (cuv_executor_failure (executor))
    return;
  for (int level = 0; level < CUV_ADM_SCALES; level++) {
    const CuvAdmScale &scale = scales[level];

    strips[level] = cut_strips (executor, scale.work, level == 0, &grids[level]);
    ending.tallies[level] = { nullptr, level == 0 ? (int) grids[0].y : scale.scored.height,
      scale.units };
    rows += ending.tallies[level].rows;
  }

  Count *counts = (Count *) cuv_tally (executor, sizeof (Count) * (1 + rows * CUV_ADM_SUMS));
  if (!counts)
    return;
  ending.arrived = (unsigned *) counts++;
  grids[LAST].y += LAST;
  for (int level = 0; level < CUV_ADM_SCALES; level++) {
    const CuvAdmScale &scale = scales[level];
    const CuvDepth depth = scale.in->type.depth;

    strips[level].counts = ending.tallies[level].counts = counts;
    counts += ending.tallies[level].rows * CUV_ADM_SUMS;
    ending.sums = level == LAST ? sums : nullptr;
    launch (executor, { "measure a scale of ADM", grids[level], THREADS },
        scale.impairment ? kernel_for<true> (depth) : kernel_for<false> (depth), scale,
        strips[level], ending);
  }
}
