/* Two planes' means and variances under a separable window, on the tensor cores.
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

/* The left operand of a product, as each lane holds it. */
struct Matrix {
  uint4 lanes[WARP];

  /* @weight takes an output's and an input's index, and gives a number that a half holds. */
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

  /* The weight of an @input of the product across, in the output that is centred on @column. */
  double across (int part, int input, int column) const
  {
    return at (input % 8 / 2 * 8 + 4 * part + input / 8 * 2 + input % 2 - HALO - column);
  }

  /* The same down. Part 0 is the step at which an output's tile begins, and part 1 the next. */
  double down (int part, int input, int row) const { return at (TILE * part + input - HALO - row); }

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

  void fill (const Taps &taps)
  {
    for (int part = 0; part < 2; part++) {
      across[part].fill ([&] (int column, int input) { return taps.across (part, input, column); });
      down[part].fill ([&] (int row, int input) { return taps.down (part, input, row); });
    }
    norm = taps.norm ();
  }
};

__device__ inline uint32_t
bits_of (__half2 halves)
{
  return *(const uint32_t *) &halves;
}

__device__ inline __half2
halves_of (uint32_t bits)
{
  return *(const __half2 *) &bits;
}

/* Two values, each the sum of its parts. */
struct Pair {
  __half2 high, low;

  static __device__ Pair of (float first, float second)
  {
    const __half2 high = __floats2half2_rn (first, second);

    return { high, __floats2half2_rn (first - __low2float (high), second - __high2float (high)) };
  }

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

/* The tensor cores truncate as they add, so the low parts go first. */
template <bool HAS_LOW, class PairAt>
__device__ void
filter_across (float (&sums)[2][4], const uint4 (&matrices)[2], PairAt pair_at)
{
#pragma unroll
  for (int half = 0; half < 2; half++) {
    const Pair pairs[] = { pair_at (half, 0), pair_at (half, 1), pair_at (half, 2),
      pair_at (half, 3) };

#pragma unroll
    for (int part = 0; HAS_LOW && part < 2; part++)
      band::multiply_add (sums[half], matrices[part], bits_of (pairs[2 * part].low),
          bits_of (pairs[2 * part + 1].low));
#pragma unroll
    for (int part = 0; part < 2; part++)
      band::multiply_add (sums[half], matrices[part], bits_of (pairs[2 * part].high),
          bits_of (pairs[2 * part + 1].high));
  }
}

/* The left (0) or the right (1) eight columns of a tile that has been filtered across. */
struct Columns {
  Pair upper, lower;

  __device__ Columns (const float (&sums)[2][4], int side)
      : upper (Pair::of (sums[0][2 * side], sums[0][2 * side + 1])),
        lower (Pair::of (sums[1][2 * side], sums[1][2 * side + 1]))
  {
  }

  __device__ void filter_down (float (&sums)[4], const uint4 &matrix) const
  {
    band::multiply_add (sums, matrix, bits_of (upper.low), bits_of (lower.low));
    band::multiply_add (sums, matrix, bits_of (upper.high), bits_of (lower.high));
  }
};

struct Moments {
  int x, y;       /* the window's centre */
  float means[2]; /* less the strip's pivot */
  float variances[2];
  float variance_of_difference;
};

/* The planes have one slot, and the same size and type. They are mirrored at their edges, which are
 * repeated. Call advance() once to begin, and then once for each tile. */
template <class Sample> class Strip {
public:
  static constexpr bool IS_DEEP = sizeof (Sample) > 1;
  static constexpr int WINDOWS = TILE * TILE / WARP; /* of a tile, in each lane */

  float pivot;
  Pair samples[2][2][4]; /* of the last step and less the pivot: by plane, row and pair */

  __device__ Strip (const CuvPlane (&planes)[2], const Window *window, int left, int top, int tiles)
      : planes (planes), across{ window->across[0].mine (), window->across[1].mine () },
        down{ window->down[0].mine (), window->down[1].mine () }, norm (window->norm), left (left),
        next_top (top), last_top (top + TILE * tiles),
        spare_bits (16 - planes[0].type.bits - planes[0].type.shift),
        low_mask ((0xffff << (16 - planes[0].type.bits) & LOW_BITS) * TWICE)
  {
    const Sample *row =
        (const Sample *) cuv_plane_row (planes, min (top + HALO * tiles, planes[0].height - 1));
    const uint32_t sample = row[min (left + HALO, planes[0].width - 1)];

    load ();
    raised_pivot = raise_high (sample * (IS_DEEP ? TWICE : 0x101), 0);
    pivot = __low2float (raised_pivot) - (IS_DEEP ? 128 - HALF_OF_LOW : 512);
  }

  /* Takes in the next 16 rows, which completes the tile that ends 8 rows above their last. */
  __device__ void advance ()
  {
#pragma unroll
    for (int i = 0; i < 16; i++)
      samples[i / 8][i / 4 % 2][i % 4] = convert (loaded[i / 8][i / 4 % 2], i % 4);
    next_top += TILE;
    if (next_top <= last_top)
      load ();

#pragma unroll
    for (int p = 0; p < 2; p++) {
      filter<IS_DEEP> (p, [&] (int half, int i) { return samples[p][half][i]; });
      filter<true> (2 + p,
          [&] (int half, int i) { return samples[p][half][i].template squared<IS_DEEP> (); });
    }
    filter<true> (4, [&] (int half, int i) {
      return (samples[0][half][i] - samples[1][half][i]).template squared<IS_DEEP> ();
    });
  }

  /* One of this lane's WINDOWS of the completed tile. It may reach outside the planes. */
  __device__ Moments window (int index) const
  {
    const int lane = threadIdx.x % WARP, side = index / 4, i = index % 4;
    const float x = completed[0][side][i] * norm, y = completed[1][side][i] * norm;
    auto variance = [&] (int moment, float mean) {
      return fmaf (completed[moment][side][i], norm, -(mean * mean));
    };

    return { left + 8 * side + lane % 4 * 2 + i % 2, next_top - 2 * TILE + lane / 4 + i / 2 * 8,
      { x, y }, { variance (2, x), variance (3, y) }, variance (4, x - y) };
  }

private:
  static constexpr int MOMENTS = 5; /* x, y, x², y² and (x - y)² */
  static constexpr uint32_t TWICE = 0x10001, LOW_BITS = 0x3f;
  static constexpr float HALF_OF_LOW = 1.f / 16; /* centres the low parts on 0 */

  struct alignas (8 * sizeof (Sample)) Run {
    uint32_t words[2 * sizeof (Sample)];
  };

  static __device__ int mirror (int i, int size)
  {
    return max (min (max (i, -1 - i), 2 * size - 1 - i), 0);
  }

  __device__ void load ()
  {
    const int lane = threadIdx.x % WARP, x = left - HALO + lane % 4 * 8, width = planes[0].width;
    const Sample *rows[2][2];

#pragma unroll
    for (int i = 0; i < 4; i++)
      rows[i / 2][i % 2] = (const Sample *) cuv_plane_row (
          &planes[i / 2], mirror (next_top - HALO + lane / 4 + i % 2 * 8, planes[0].height));
    if (x >= 0 && x + 8 <= width) {
#pragma unroll
      for (int i = 0; i < 4; i++)
        loaded[i / 2][i % 2] = *(const Run *) (rows[i / 2][i % 2] + x);
      return;
    }

#pragma unroll
    for (int i = 0; i < 4; i++) {
      constexpr int PER_WORD = 4 / sizeof (Sample);
      Run run = {};

#pragma unroll
      for (int n = 0; n < 8; n++)
        run.words[n / PER_WORD] |= (uint32_t) rows[i / 2][i % 2][mirror (x + n, width)]
            << n % PER_WORD * (32 / PER_WORD);
      loaded[i / 2][i % 2] = run;
    }
  }

  /* Bits become a half's mantissa with no conversion. The exponent adds 512 to a byte's value, and
   * 128 to that of a deeper sample's high 10 bits. */
  __device__ __half2 raise_high (uint32_t word, int pair) const
  {
    if constexpr (IS_DEEP)
      return halves_of ((word << spare_bits >> 6 & 0x3ff * TWICE) | 0x5800 * TWICE);
    else
      return halves_of (__byte_perm (word, 0x60, pair % 2 ? 0x4342 : 0x4140));
  }

  __device__ Pair convert (const Run &run, int pair) const
  {
    const uint32_t word = run.words[IS_DEEP ? pair : pair / 2];
    const __half2 raised_low = halves_of ((word << spare_bits & low_mask) | 0x4000 * TWICE);

    return { raise_high (word, pair) - raised_pivot,
      IS_DEEP ? raised_low - __float2half2_rn (2 + HALF_OF_LOW) : __half2{} };
  }

  template <bool HAS_LOW, class PairAt> __device__ void filter (int moment, PairAt pair_at)
  {
    float sums[2][4] = {};

    filter_across<HAS_LOW> (sums, across, pair_at);
#pragma unroll
    for (int side = 0; side < 2; side++) {
      const Columns columns (sums, side);

#pragma unroll
      for (int i = 0; i < 4; i++) {
        completed[moment][side][i] = begun[moment][side][i];
        begun[moment][side][i] = 0;
      }
      columns.filter_down (completed[moment][side], down[1]);
      columns.filter_down (begun[moment][side], down[0]);
    }
  }

  const CuvPlane (&planes)[2];
  const uint4 across[2], down[2];
  const float norm;
  const int left;
  int next_top; /* of the tile that the loaded rows begin */
  const int last_top, spare_bits;
  const uint32_t low_mask;
  __half2 raised_pivot;
  Run loaded[2][2];
  float begun[MOMENTS][2][4] = {}, completed[MOMENTS][2][4];
};

} // namespace moments
