/* Two planes' first and second moments under a separable window, on the tensor cores.
 *
 * A warp walks down a strip of 16 columns, 16 rows at a step, and reads 8 more samples on every
 * side. Lane 4g + t loads the samples 8t to 8t + 7 of the rows g and g + 8. As in band_product.cuh,
 * both passes are products with banded matrices, and nothing goes through shared memory.
 *
 * A half cannot hold a moment, so each value enters as a high and a low part. Samples are taken
 * less a pivot from the middle of the strip, so that a variance is seldom the small difference of
 * large sums. Values are in 128ths of the samples' range, where a half holds every square. */
#pragma once

#include "kernels/filter/band_product.cuh"

#include <vector>

namespace moments {

using band::TILE;
constexpr int HALO = TILE / 2; /* the largest radius */
constexpr int RANGE = 128;     /* the value of a sample that is 1 above the highest */

/* The windows' moments are the weighted sums of these. */
enum { X, Y, X_SQUARED, Y_SQUARED, DIFFERENCE_SQUARED, MOMENTS };

/* For MS-SSIM both planes take the first one's pivot. For SSIM each has its own, so that a
 * difference in brightness costs no precision, though differences then span twice the range. SSIM
 * also needs only the sum of the squares, which is in X_SQUARED, and Y_SQUARED is 0. */
enum class Use { MS_SSIM, SSIM };

/* The column of a strip that is an @input of one @part of the product across. */
inline int
column_of (int part, int input)
{
  return input % 8 / 2 * 8 + 4 * part + input / 8 * 2 + input % 2 - HALO;
}

/* The same down. Part 0 is the step at which an output's tile begins, and part 1 is the next. */
inline int
row_of (int part, int input)
{
  return TILE * part + input - HALO;
}

/* The left operand of a product, as each lane holds it. */
struct Matrix {
  uint4 lanes[WARP];

  /* @weight takes an output's and an input's index. */
  template <class Weight> void fill (Weight weight)
  {
    for (int i = 0; i < 8 * WARP; i++)
      ((__half *) lanes)[i] =
          __double2half (weight (i / 32 + i / 2 % 2 * 8, i / 8 % 4 * 2 + i % 2 + i / 4 % 2 * 8));
  }

  __device__ uint4 mine () const { return __ldg (&lanes[threadIdx.x % WARP]); }
};

/* A filter in halves. Its gain is the one from 1 to 2 at which rounding changes its shape least. */
class Taps {
public:
  Taps (const double *exact, int radius) : radius (radius)
  {
    constexpr int GAINS = 1024;
    double least_error = INFINITY;

    for (int gain = GAINS; gain < 2 * GAINS; gain++) {
      std::vector<double> tried (2 * radius + 1);
      double total = 0, error = 0;

      for (int t = 0; t <= 2 * radius; t++)
        total += tried[t] = __half2float (__double2half (exact[t] * gain / GAINS));
      for (int t = 0; t <= 2 * radius; t++)
        error += pow (tried[t] / total - exact[t], 2);
      if (error < least_error)
        least_error = error, taps = tried, sum = total;
    }
  }

  double at (int distance) const { return abs (distance) > radius ? 0 : taps[radius + distance]; }

  /* What undoes the gain of both passes. */
  float norm () const { return 1 / (sum * sum); }

private:
  std::vector<double> taps;
  int radius;
  double sum = 0;
};

/* What a Strip needs in the GPU's memory, as from cuv_table(). */
struct Window {
  Matrix across[2], down[2];
  float norm;

  void fill (const Taps &taps, Use use = Use::MS_SSIM)
  {
    const double headroom = use == Use::SSIM ? 4 : 1;

    for (int part = 0; part < 2; part++) {
      across[part].fill ([&] (int column, int input) {
        return taps.at (column_of (part, input) - column) / headroom;
      });
      down[part].fill ([&] (int row, int input) { return taps.at (row_of (part, input) - row); });
    }
    norm = taps.norm () * headroom;
  }
};

/* Two values, each the sum of its parts. */
struct Pair {
  __half2 high, low;

  /* Exact for samples. */
  __device__ Pair operator- (const Pair &other) const
  {
    return { high - other.high, low - other.low };
  }

  template <bool HAS_LOW> __device__ Pair squared () const
  {
    const __half2 rounded = __hmul2_rn (high, high), rest = __hfma2 (high, high, -rounded);

    return { rounded, HAS_LOW ? __hfma2 (high + high, low, __hfma2 (low, low, rest)) : rest };
  }
};

/* Takes the halves that to_halves() made of @sums away from them. A product's results lie where its
 * left operand does, so one product with minus the identity does the work of eight instructions. */
__device__ inline void
subtract_halves (float (&sums)[4], uint32_t first, uint32_t second)
{
  constexpr uint32_t MINUS_ONE = 0xbc00;
  const unsigned lane = threadIdx.x % WARP;
  const uint32_t diagonal = lane / 8 == lane % 4 ? MINUS_ONE << lane / 4 % 2 * 16 : 0;

  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(first), "r"(second), "r"(diagonal));
}

/* A tile that has been filtered across, by its upper and lower rows and its left and right side. */
class Filtered {
public:
  /* Filters the sum of some terms. Each @pair_at takes the indices of a row and a pair, as
   * Strip::samples does. The tensor cores truncate as they add, so the low parts go first. */
  template <bool HAS_LOW, class... PairAt>
  static __device__ Filtered across (const uint4 (&matrices)[2], PairAt... pair_at)
  {
    Filtered tile;

#pragma unroll
    for (int half = 0; half < 2; half++) {
      constexpr int PARTS = 2 * sizeof...(PairAt);
      const Pair pairs[][4] = { { pair_at (half, 0), pair_at (half, 1), pair_at (half, 2),
          pair_at (half, 3) }... };
      float sums[4] = {};

#pragma unroll
      for (int i = 0; HAS_LOW && i < PARTS; i++)
        multiply_add (sums, matrices[i % 2], as_bits (pairs[i / 2][i % 2 * 2].low),
            as_bits (pairs[i / 2][i % 2 * 2 + 1].low));
#pragma unroll
      for (int i = 0; i < PARTS; i++)
        multiply_add (sums, matrices[i % 2], as_bits (pairs[i / 2][i % 2 * 2].high),
            as_bits (pairs[i / 2][i % 2 * 2 + 1].high));

      tile.high[half] = { to_halves (sums[0], sums[1]), to_halves (sums[2], sums[3]) };
      subtract_halves (sums, tile.high[half].x, tile.high[half].y);
      tile.low[half] = { to_halves (sums[0], sums[1]), to_halves (sums[2], sums[3]) };
    }
    return tile;
  }

  __device__ void add_down (float (&sums)[4], const uint4 &matrix, int side) const
  {
    multiply_add (sums, matrix, side ? low[0].y : low[0].x, side ? low[1].y : low[1].x);
    multiply_add (sums, matrix, side ? high[0].y : high[0].x, side ? high[1].y : high[1].x);
  }

private:
  uint2 high[2], low[2];
};

constexpr int WINDOWS = TILE * TILE / WARP; /* of a tile, in each lane */

/* The centre of one of this lane's WINDOWS, in the tile at @left and @top. */
__device__ inline int2
centre_of (int index, int left, int top)
{
  const int lane = threadIdx.x % WARP;

  return { left + index / 4 * 8 + lane % 4 * 2 + index % 2, top + lane / 4 + index / 2 % 2 * 8 };
}

struct Moments {
  int x, y;            /* the window's centre */
  float sums[MOMENTS]; /* of samples less the pivot; times Window::norm, they are means */
};

/* The planes have one or two SLOTS, and the same size and type. Rows beyond them are mirrored, with
 * the edge repeated, and columns beyond them hold any samples. Call advance() once to begin, and
 * then once for each tile. */
template <class Sample, int SLOTS = 1, Use USE = Use::MS_SSIM> class Strip {
public:
  static constexpr bool IS_DEEP = sizeof (Sample) > 1;

  float pivots[2];
  Pair samples[2][2][4]; /* of the last step and less the pivot: by plane, row and pair */

  __device__ Strip (
      const CuvPlane (&planes)[2], const Window *window, int left, int top, int tiles, int slot = 0)
      : planes (planes), across{ window->across[0].mine (), window->across[1].mine () },
        down{ window->down[0].mine (), window->down[1].mine () }, left (left),
        run_start (cuv_clamp (left - HALO + threadIdx.x % 4 * 8, 0, (planes[0].width - 1) / 8 * 8)),
        next_top (top), spare_bits (16 - planes[0].type.bits - planes[0].type.shift),
        low_mask ((0xffff << (16 - planes[0].type.bits) & LOW_BITS) * TWICE), slot (slot)
  {
    const int x = min (left + HALO, planes[0].width - 1),
              y = min (top + HALO * tiles, planes[0].height - 1);
    auto middle = [&] (int p) {
      return ((const Sample *) cuv_plane_row (&planes[p], y))[x * SLOTS + slot];
    };
    const uint32_t middles[] = { middle (0), middle (USE == Use::SSIM) };

    load ();
#pragma unroll
    for (int p = 0; p < 2; p++) {
      raised_pivots[p] = raise_high (middles[p] * (IS_DEEP ? TWICE : 0x1010101), 0);
      pivots[p] = __low2float (raised_pivots[p]) - (IS_DEEP ? 128 - HALF_OF_LOW : 512);
    }
  }

  /* Takes in the next 16 rows, which completes the tile that ends 8 rows above their last. */
  __device__ void advance ()
  {
#pragma unroll
    for (int i = 0; i < 16; i++)
      samples[i / 8][i / 4 % 2][i % 4] =
          convert (loaded[i / 8][i / 4 % 2], i % 4, raised_pivots[i / 8]);
    next_top += TILE;
    load ();

    auto squares = [&] (int p) {
      return
          [this, p] (int half, int i) { return samples[p][half][i].template squared<IS_DEEP> (); };
    };
#pragma unroll
    for (int p = 0; p < 2; p++) {
      filter<IS_DEEP> (X + p, [&] (int half, int i) { return samples[p][half][i]; });
      if constexpr (USE == Use::MS_SSIM)
        filter<true> (X_SQUARED + p, squares (p));
    }
    if constexpr (USE == Use::SSIM)
      filter<true> (X_SQUARED, squares (0), squares (1));
    filter<true> (DIFFERENCE_SQUARED, [&] (int half, int i) {
      return (samples[0][half][i] - samples[1][half][i]).template squared<IS_DEEP> ();
    });
  }

  /* One of this lane's WINDOWS of the completed tile. It may reach outside the planes. */
  __device__ Moments window (int index) const
  {
    const int2 centre = centre_of (index, left, next_top - 2 * TILE);
    Moments window = { centre.x, centre.y };

#pragma unroll
    for (int m = 0; m < MOMENTS; m++)
      window.sums[m] = completed[m][index / 4][index % 4];
    return window;
  }

private:
  static constexpr uint32_t TWICE = 0x10001, LOW_BITS = 0x3f;
  static constexpr float HALF_OF_LOW = 1.f / 16; /* centres the low parts on 0 */

  static constexpr int STEP = SLOTS * sizeof (Sample);

  /* Eight pixels. */
  struct alignas (STEP == 1 ? 8 : 16) Run {
    uint32_t words[2 * STEP];
  };

  /* A row's padding may end half way through a run of the largest pixels. */
  __device__ Run load_run (const uint8_t *start) const
  {
    if constexpr (sizeof (Run) <= CUV_ROW_ALIGNMENT) {
      return *(const Run *) start;
    } else {
      const uint4 *chunks = (const uint4 *) start;
      [[maybe_unused]] const uint4 first = chunks[0],
                                   second = chunks[run_start + 4 < planes[0].width];

      return { { first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w } };
    }
  }

  __device__ void load ()
  {
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const int y = next_top - HALO + threadIdx.x % WARP / 4 + 8 * half;
      const unsigned mirrored = max (min (max (y, -1 - y), 2 * planes[0].height - 1 - y), 0);

#pragma unroll
      for (int p = 0; p < 2; p++)
        loaded[p][half] = load_run (planes[p].data + run_start * (size_t) STEP +
            (size_t) mirrored * (unsigned) planes[p].stride);
    }
  }

  /* Bits become a half's mantissa with no conversion. The exponent adds 512 to a byte's value, and
   * 128 to that of a deeper sample's high 10 bits. */
  __device__ __half2 raise_high (uint32_t word, int pair) const
  {
    if constexpr (IS_DEEP)
      return as_halves ((word << spare_bits >> 6 & 0x3ff * TWICE) | 0x5800 * TWICE);
    else if constexpr (SLOTS == 2)
      return as_halves (__byte_perm (word, 0x60, slot ? 0x4341 : 0x4240));
    else
      return as_halves (__byte_perm (word, 0x60, pair % 2 ? 0x4342 : 0x4140));
  }

  __device__ Pair convert (const Run &run, int pair, __half2 raised_pivot) const
  {
    const uint32_t *words = run.words + pair * STEP / 2;
    const uint32_t word =
        STEP == 4 ? __byte_perm (words[0], words[STEP / 4], slot ? 0x7632 : 0x5410) : words[0];
    const __half2 raised_low = as_halves ((word << spare_bits & low_mask) | 0x4000 * TWICE);

    return { raise_high (word, pair) - raised_pivot,
      IS_DEEP ? raised_low - __float2half2_rn (2 + HALF_OF_LOW) : __half2{} };
  }

  template <bool HAS_LOW, class... PairAt> __device__ void filter (int moment, PairAt... pair_at)
  {
    const Filtered tile = Filtered::across<HAS_LOW> (across, pair_at...);

#pragma unroll
    for (int side = 0; side < 2; side++) {
#pragma unroll
      for (int i = 0; i < 4; i++) {
        completed[moment][side][i] = begun[moment][side][i];
        begun[moment][side][i] = 0;
      }
      tile.add_down (completed[moment][side], down[1], side);
      tile.add_down (begun[moment][side], down[0], side);
    }
  }

  const CuvPlane (&planes)[2];
  const uint4 across[2], down[2];
  const int left, run_start;
  int next_top; /* of the tile that the loaded rows begin */
  const int spare_bits;
  const uint32_t low_mask;
  const int slot;
  __half2 raised_pivots[2];
  Run loaded[2][2];
  float begun[MOMENTS][2][4] = {}, completed[MOMENTS][2][4] = {};
};

} // namespace moments
