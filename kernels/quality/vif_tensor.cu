/* VIF's two largest scales, as products with banded matrices on the tensor cores.
 *
 * A warp slides along a strip of 16 rows. At each step it loads a patch of 16 columns and 32 rows,
 * and filters it down. The results are already in the registers from which the filter across reads
 * them, and two patches give a tile of 16×16 scores. Nothing goes through shared memory. The
 * arithmetic between the products bounds it.
 *
 * The columns' means and the next scale are products of bytes, and so are exact. The rest are
 * products of halves, into which each value enters as two parts, and give variances that are right
 * to about 0.003. Two things keep them so:
 *  - Samples are centred on mid-grey, which makes their squares four times smaller.
 *  - The fifth moment is (x - y)², not xy, whose error would swamp a nearly lossless picture's. */
#include "kernels/filter/band_product.cuh"
#include "kernels/quality/vif.cuh"

namespace vif {
namespace {

using band::TILE;

constexpr int HALO = CUV_VIF_MOST_RADIUS, WARPS = 4, BLOCKS_PER_MULTIPROCESSOR = 2;

/* The taps of later scales lose too much as halves. In a small picture, one pixel that falls on the
 * other side of the variance of 2 would show in the score. */
constexpr int SCALES = 2, LEAST_PIXELS = 1 << 16;

constexpr int DIFFERENCE = CUV_VIF_XY;

/* A lane's share of a scale's matrices, each of which makes 16 results of 32 inputs. One of halves
 * is in two pieces. One of bytes has the taps' high or their low bytes. */
struct Matrices {
  uint4 taps[2];      /* rounded to halves, they still sum to 1 */
  uint4 residues[2];  /* what that rounding left */
  uint4 fine_taps[2]; /* the rounded taps / 256, for low digits */
  uint4 high_bytes, low_bytes;
  uint4 halving; /* makes 8 results of the next scale's high bytes, and then 8 of its low bytes */
};

uint32_t
tap_between (int scale, int input, int output)
{
  const int distance = abs (input - HALO - output);

  return distance > cuv_vif_radius (scale) ? 0 : cuv_vif_tap (scale, distance);
}

/* A piece's inputs are in the order 0, 2 ... 14, 1, 3 ... 15, so a lane has four adjacent ones. */
void
fill_lane (Matrices &matrices, int scale, int lane)
{
  for (int i = 0; i < 16; i++) {
    const int input = i / 8 * TILE + lane % 4 * 4 + i % 2 * 2 + i / 4 % 2;
    const double tap = tap_between (scale, input, lane / 4 + i / 2 % 2 * 8) * 0x1p-16;
    const double rounded = __half2float (__double2half (tap));

    ((__half *) matrices.taps)[i] = __double2half (rounded);
    ((__half *) matrices.residues)[i] = __double2half (tap - rounded);
    ((__half *) matrices.fine_taps)[i] = __double2half (rounded / 256);
  }
  for (int i = 0; i < 16; i++) {
    const int input = i / 8 * TILE + lane % 4 * 4 + i % 4, is_lower = i / 4 % 2;
    const uint32_t tap = tap_between (scale, input, lane / 4 + 8 * is_lower);

    ((uint8_t *) &matrices.high_bytes)[i] = tap >> 8;
    ((uint8_t *) &matrices.low_bytes)[i] = tap;
    ((uint8_t *) &matrices.halving)[i] =
        tap_between (scale + 1, input, lane / 4 * 2) >> (is_lower ? 0 : 8);
  }
}

void
fill_matrices (const void *key, void *table)
{
  for (int i = 0; i < *(const int *) key * WARP; i++)
    fill_lane (((Matrices *) table)[i], i / WARP, i % WARP);
}

/* A lane's share of 16×8 sums. */
struct Integers {
  uint32_t at[4];
};

__device__ inline Integers
multiply_bytes (const uint4 &left, const uint2 &right, Integers sums = {})
{
  multiply_add (sums.at, left, right.x, right.y);
  return sums;
}

/* Half of a 16-bit sample's step is added to each mean, so that its second and third bytes are the
 * rounded mean. Its first byte is the remainder, and its fourth is zero. */
constexpr uint32_t ROUNDING = 128;

/* The means of samples and taps that each have two bytes. The @right ones may have only one. */
template <bool HAS_LOW>
__device__ Integers
exact_means (
    const uint4 &left_high, const uint4 &left_low, const uint2 &right_high, const uint2 &right_low)
{
  const Integers high = multiply_bytes (left_high, right_high);
  Integers means =
      multiply_bytes (left_low, right_high, { ROUNDING, ROUNDING, ROUNDING, ROUNDING });
  Integers low = {};

  if constexpr (HAS_LOW) {
    means = multiply_bytes (left_high, right_low, means);
    low = multiply_bytes (left_low, right_low);
  }
#pragma unroll
  for (int i = 0; i < 4; i++)
    means.at[i] += (high.at[i] << 8) + (low.at[i] >> 8);
  return means;
}

/* Lane 4g + t has the columns 2g and 2g + 1 of a patch, in its rows 4t to 4t + 3 and in the four
 * that are 16 below those. Each word has both columns of a row. */
constexpr int LANE_ROWS = 8;

struct Patch {
  uint32_t words[CUV_VIF_PICTURES][LANE_ROWS];
};

template <class Value>
__device__ uint32_t
load_at (const uint8_t *column, int row, int stride)
{
  return __ldg ((const Value *) rows_below (column, row, stride));
}

template <int BITS>
__device__ Patch
load_patch (const CuvVifJob &job, const int (&rows)[LANE_ROWS], int left)
{
  using Sample = std::conditional_t<BITS == 8, uint8_t, uint16_t>;
  using Pair = std::conditional_t<BITS == 8, uint16_t, uint32_t>;
  const int x = left + threadIdx.x % WARP / 4 * 2, width = job.pictures->width;
  auto load = [&] (auto value, int i, int column) {
    const CuvPlane &plane = job.pictures[i / LANE_ROWS];

    return load_at<decltype (value)> (
        plane.data + column * sizeof (Sample), rows[i % LANE_ROWS], plane.stride);
  };
  Patch patch;

  if (left >= 0 && left + TILE <= width) {
#pragma unroll
    for (int i = 0; i < CUV_VIF_PICTURES * LANE_ROWS; i++)
      patch.words[i / LANE_ROWS][i % LANE_ROWS] = load (Pair (), i, x);
  } else {
#pragma unroll
    for (int i = 0; i < CUV_VIF_PICTURES * LANE_ROWS; i++)
      patch.words[i / LANE_ROWS][i % LANE_ROWS] = load (Sample (), i, cuv_mirror_once (x, width)) |
          load (Sample (), i, cuv_mirror_once (x + 1, width)) << 8 * sizeof (Sample);
  }
  return patch;
}

/* A lane's even or odd column of one picture. Each word has two rows, in the matrices' order. Deep
 * samples have been widened. A word of bytes still has both columns. */
struct Column {
  uint32_t pairs[LANE_ROWS / 2];

  /* The first or the second byte of each row, from the top down. */
  __device__ uint2 bytes (int which) const
  {
    const uint32_t order = which ? 0x7351 : 0x6240;

    return { __byte_perm (pairs[0], pairs[1], order), __byte_perm (pairs[2], pairs[3], order) };
  }
};

struct PairedPatch {
  Column columns[CUV_VIF_PICTURES][2];
};

template <int BITS>
__device__ PairedPatch
pair_rows (const Patch &patch, CuvSampleType type)
{
  PairedPatch paired;

#pragma unroll
  for (int i = 0; i < CUV_VIF_PICTURES * LANE_ROWS; i++) {
    const int p = i / LANE_ROWS, odd = i / 4 % 2, pair = i % 4;
    const uint32_t *upper = &patch.words[p][pair / 2 * 4 + pair % 2];

    paired.columns[p][odd].pairs[pair] = BITS == 8 ?
        __byte_perm (upper[0], upper[2], 0x5410) :
        cuv_widen_pair (type, __byte_perm (upper[0], upper[2], odd ? 0x7632 : 0x5410));
  }
  return paired;
}

/* A Column as (sample - 128) / 2, in 8-bit code values, so that no square is too large for a half.
 * @fine has the bits after the first 10. */
struct Centred {
  __half2 coarse[LANE_ROWS / 2], fine[LANE_ROWS / 2];

  __device__ Centred operator- (const Centred &other) const
  {
    Centred difference;

#pragma unroll
    for (int i = 0; i < LANE_ROWS / 2; i++) {
      difference.coarse[i] = coarse[i] - other.coarse[i];
      difference.fine[i] = fine[i] - other.fine[i];
    }
    return difference;
  }
};

/* The bits become the low ones of the halves 512, 128 or 2, which are then taken away. */
template <int BITS>
__device__ Centred
centre (const Column &column, int odd)
{
  Centred centred = {};

#pragma unroll
  for (int i = 0; i < LANE_ROWS / 2; i++) {
    const uint32_t pair = column.pairs[i];

    centred.coarse[i] = BITS == 8 ?
        as_halves (__byte_perm (pair, 0x60, odd ? 0x4341 : 0x4240)) - __float2half2_rn (512 + 64) :
        as_halves ((pair >> 6 & 0x03ff03ff) | 0x58005800) - __float2half2_rn (128 + 64);
    if constexpr (BITS > 10)
      centred.fine[i] = as_halves ((pair & 0x003f003f) | 0x40004000) - __float2half2_rn (2);
  }
  return centred;
}

__device__ inline void
add_product (float (&sums)[4], const uint4 (&matrix)[2], const uint2 &first, const uint2 &second)
{
  multiply_add (sums, matrix[0], first.x, first.y);
  multiply_add (sums, matrix[1], second.x, second.y);
}

/* The tensor cores truncate as they add, so here and across, the small parts come first. */
template <int BITS, bool EXACT_TAPS>
__device__ void
add_squares (float (&sums)[4], const Matrices &matrices, const Centred &values)
{
  uint32_t high[LANE_ROWS / 2], low[LANE_ROWS / 2];

#pragma unroll
  for (int i = 0; i < LANE_ROWS / 2; i++) {
    const __half2 coarse = values.coarse[i], fine = values.fine[i];
    const __half2 square = __hmul2_rn (coarse, coarse), rest = __hfma2 (coarse, coarse, -square);

    high[i] = as_bits (square);
    low[i] = as_bits (
        BITS > 10 ? __hfma2 (fine, __hfma2 (coarse, __float2half2_rn (2), fine), rest) : rest);
  }
  add_product (sums, matrices.taps, { low[0], low[1] }, { low[2], low[3] });
  if constexpr (EXACT_TAPS)
    add_product (sums, matrices.residues, { high[0], high[1] }, { high[2], high[3] });
  add_product (sums, matrices.taps, { high[0], high[1] }, { high[2], high[3] });
}

/* Two values, each as two halves. The halves with the bits 0 to 2048 are evenly spaced, so an
 * integer up to 2^19 needs no conversion: its low digit is its low byte, and its high digit the
 * rest. */
struct Digits {
  uint32_t high, low;
};

/* A patch that has been filtered down. */
struct Filtered {
  /* Each moment of the upper and the lower rows, and of the even and the odd columns. */
  Digits moments[CUV_VIF_MOMENTS][2][2];
  uint32_t halved_high[CUV_VIF_PICTURES], halved_low[CUV_VIF_PICTURES]; /* bytes of four columns */
};

/* Squares are counted in 32nds of a code value squared. After the filter across, a code value and
 * its square have become these. */
constexpr float SQUARE_STEPS = 32, MEAN_UNIT = 0x1p-24f, SQUARE_UNIT = SQUARE_STEPS * 0x1p-32f;

/* A picture's mean and mean square.
 *
 * Rounding a mean by e moves libvmaf's variance by -2e × mean. With centred samples, that would be
 * 256e less, so the mean's remainder is added to the square. It brings ROUNDING with it. */
template <int BITS>
__device__ void
filter_picture_down (
    const Matrices &matrices, const Column &column, int p, int odd, Filtered &filtered)
{
  const Integers means = exact_means<(BITS > 8)> (
      matrices.high_bytes, matrices.low_bytes, column.bytes (BITS > 8 || odd), column.bytes (0));
  float squares[4] = {};

  add_squares<BITS, true> (squares, matrices, centre<BITS> (column, odd));
#pragma unroll
  for (int lower = 0; lower < 2; lower++) {
    constexpr float TO_INTEGER_BITS = 4 * SQUARE_STEPS * 0x1p-149f;
    const uint32_t *mean = means.at + 2 * lower;
    const uint32_t first = __float_as_uint (squares[2 * lower] * TO_INTEGER_BITS);
    const uint32_t second = __float_as_uint (squares[2 * lower + 1] * TO_INTEGER_BITS);

    filtered.moments[CUV_VIF_X + p][lower][odd] = {
      as_bits (as_halves (__byte_perm (mean[0], mean[1], 0x7632)) - as_halves (128 * 0x10001)),
      __byte_perm (mean[0], mean[1], 0x7531),
    };
    filtered.moments[CUV_VIF_XX + p][lower][odd] = {
      __byte_perm (first, second, 0x6521),
      as_bits (__hfma2 (as_halves (__byte_perm (mean[0], mean[1], 0x7430)),
          __float2half2_rn (SQUARE_STEPS / 256), as_halves (__byte_perm (first, second, 0x7430)))),
    };
  }
}

/* This moment may be tiny, so its parts are a rounded half and what that leaves. */
template <int BITS>
__device__ void
filter_difference_down (
    const Matrices &matrices, const PairedPatch &patch, int odd, Filtered &filtered)
{
  float squares[4] = {};

  add_squares<BITS, false> (squares, matrices,
      centre<BITS> (patch.columns[0][odd], odd) - centre<BITS> (patch.columns[1][odd], odd));
#pragma unroll
  for (int lower = 0; lower < 2; lower++) {
    const float *square = squares + 2 * lower;
    const __half2 high = __floats2half2_rn (square[0], square[1]);

    filtered.moments[DIFFERENCE][lower][odd] = { as_bits (high),
      to_halves (square[0] - __low2float (high), square[1] - __high2float (high)) };
  }
}

template <int BITS>
__device__ void
halve_down (const Matrices &matrices, const Column (&columns)[2], int p, Filtered &filtered)
{
  uint32_t means[4];

#pragma unroll
  for (int odd = 0; odd < 2; odd++) {
    const Integers high = multiply_bytes (matrices.halving, columns[odd].bytes (BITS > 8 || odd));
    const Integers low =
        BITS > 8 ? multiply_bytes (matrices.halving, columns[odd].bytes (0)) : Integers{};

#pragma unroll
    for (int i = 0; i < 2; i++)
      means[2 * i + odd] =
          (high.at[i] << 8) + high.at[2 + i] + low.at[i] + (low.at[2 + i] >> 8) + ROUNDING;
  }

  const uint32_t left = __byte_perm (means[0], means[1], 0x6251);
  const uint32_t right = __byte_perm (means[2], means[3], 0x6251);
  filtered.halved_low[p] = __byte_perm (left, right, 0x5410);
  filtered.halved_high[p] = __byte_perm (left, right, 0x7632);
}

template <int BITS>
__device__ Filtered
filter_down (const Matrices &matrices, const PairedPatch &patch)
{
  Filtered filtered;

#pragma unroll
  for (int odd = 0; odd < 2; odd++) {
#pragma unroll
    for (int p = 0; p < CUV_VIF_PICTURES; p++)
      filter_picture_down<BITS> (matrices, patch.columns[p][odd], p, odd, filtered);
    filter_difference_down<BITS> (matrices, patch, odd, filtered);
  }
#pragma unroll
  for (int p = 0; p < CUV_VIF_PICTURES; p++)
    halve_down<BITS> (matrices, patch.columns[p], p, filtered);
  return filtered;
}

/* Here the samples are the left operand, with 8 rows of each picture. */
__device__ inline void
halve_across (const CuvVifJob &job, const Matrices &matrices, const Filtered &before,
    const Filtered &after, int left, int top)
{
  const int x = left / 2 + threadIdx.x % 4 * 2, y = top / 2 + threadIdx.x % WARP / 4;
  const Integers means = exact_means<true> (
      { before.halved_high[0], before.halved_high[1], after.halved_high[0], after.halved_high[1] },
      { before.halved_low[0], before.halved_low[1], after.halved_low[0], after.halved_low[1] },
      { matrices.halving.x, matrices.halving.z }, { matrices.halving.y, matrices.halving.w });

#pragma unroll
  for (int p = 0; p < CUV_VIF_PICTURES; p++)
    if (x < job.halved->width && y < job.halved->height)
      ((uint32_t *) cuv_plane_row (&job.halved[p], y))[x / 2] =
          __byte_perm (means.at[2 * p], means.at[2 * p + 1], 0x6521);
}

/* The moments of a tile's upper or lower 8 rows. Lane 4g + t gets the rows 2t and 2t + 1 of column
 * g, and then those of column g + 8. */
template <int BITS>
__device__ void
filter_across (const Matrices &matrices, const Filtered &before, const Filtered &after, int lower,
    float (&moments)[CUV_VIF_MOMENTS][4])
{
  /* A deep mean's remainder has lost its own fraction, which is a half on average. */
  constexpr float EXCESS = (ROUNDING - (BITS > 8 ? 0.5f : 0)) / 256 * SQUARE_UNIT;

#pragma unroll
  for (int m = 0; m < CUV_VIF_MOMENTS; m++) {
    const Digits *first = before.moments[m][lower], *second = after.moments[m][lower];

#pragma unroll
    for (int i = 0; i < 4; i++)
      moments[m][i] = m == CUV_VIF_XX || m == CUV_VIF_YY ? -EXCESS : 0;
    add_product (moments[m], m == DIFFERENCE ? matrices.taps : matrices.fine_taps,
        { first[0].low, first[1].low }, { second[0].low, second[1].low });
    add_product (moments[m], matrices.taps, { first[0].high, first[1].high },
        { second[0].high, second[1].high });
  }
}

__device__ inline CuvVifSpread
spread_of (const float (&moments)[CUV_VIF_MOMENTS][4], int i)
{
  constexpr float TO_SQUARE = SQUARE_UNIT / MEAN_UNIT / MEAN_UNIT, FLAT_ERROR = SQUARE_UNIT / 128;
  const float x = moments[CUV_VIF_X][i], y = moments[CUV_VIF_Y][i];
  const float xx = fmaf (-TO_SQUARE * x, x, moments[CUV_VIF_XX][i]);
  const float yy = fmaf (-TO_SQUARE * y, y, moments[CUV_VIF_YY][i]);

  /* Half the variance of x - y, whose square was of halved values. */
  const float apart =
      fmaf (-TO_SQUARE / 2 * (x - y), x - y, 2 * SQUARE_UNIT * moments[DIFFERENCE][i]);
  return { xx, yy, fmaf (xx + yy, 0.5f, -apart), SQUARE_UNIT, FLAT_ERROR };
}

/* Only a tile that IS_CUT by the picture's edge looks at where its pixels are. */
template <bool IS_CUT>
__device__ Bits
score_tile (const CuvVifJob &job, const float (&moments)[2][CUV_VIF_MOMENTS][4], int left, int top)
{
  Product product;

#pragma unroll
  for (int i = 0; i < 8; i++) {
    const int x = left + threadIdx.x % WARP / 4 + i / 2 % 2 * 8;
    const int y = top + threadIdx.x % 4 * 2 + i % 2 + i / 4 * 8;

    if (!IS_CUT || (x < job.pictures->width && y < job.pictures->height))
      product.include (cuv_vif_terms (spread_of (moments[i / 4], i % 4), job.gain_limit));
  }
  return product.bits ();
}

template <int BITS>
__device__ Bits
score_strip (const CuvVifJob &job, const Matrices &matrices, int left, int right, int top)
{
  const CuvPlane &shape = job.pictures[0];
  const int own_row = cuv_mirror_once (top - HALO + threadIdx.x % WARP, shape.height);
  int rows[LANE_ROWS];

#pragma unroll
  for (int i = 0; i < LANE_ROWS; i++)
    rows[i] = __shfl_sync (ALL_LANES, own_row, i / 4 * TILE + threadIdx.x % 4 * 4 + i % 4);

  const Patch first = load_patch<BITS> (job, rows, left - HALO);
  Patch next = load_patch<BITS> (job, rows, left + HALO);
  Filtered before = filter_down<BITS> (matrices, pair_rows<BITS> (first, shape.type));
  Bits bits = {};

#pragma unroll 1
  for (int x = left; x < right; x += TILE) {
    const PairedPatch patch = pair_rows<BITS> (next, shape.type);
    float moments[2][CUV_VIF_MOMENTS][4];

    if (x + TILE < right)
      next = load_patch<BITS> (job, rows, x + TILE + HALO);

    const Filtered after = filter_down<BITS> (matrices, patch);
    filter_across<BITS> (matrices, before, after, 0, moments[0]);
    filter_across<BITS> (matrices, before, after, 1, moments[1]);
    halve_across (job, matrices, before, after, x, top);
    before = after;
    bits = bits +
        (x + TILE > shape.width || top + TILE > shape.height ?
                score_tile<true> (job, moments, x, top) :
                score_tile<false> (job, moments, x, top));
  }
  return bits;
}

/* A warp takes @share tiles in reading order, which may be in several strips. BITS is 8, 10 or 16:
 * the most that a sample has. */
template <int BITS>
__global__ void
__launch_bounds__ (WARPS *WARP, BLOCKS_PER_MULTIPROCESSOR) score_tiles (
    const __grid_constant__ CuvVifJob job, const Matrices *matrices, int share, Tally *tally)
{
  await_earlier_kernels ();

  const int across = cuv_ceil_div (job.pictures->width, TILE);
  const int first = (blockIdx.x * WARPS + __shfl_sync (ALL_LANES, threadIdx.x / WARP, 0)) * share;
  const Matrices own = matrices[threadIdx.x % WARP];
  Bits bits = {};

  for (int top = first / across * TILE, column = first % across;
       share > 0 && top < job.pictures->height; top += TILE, column = 0) {
    const int steps = min (share, across - column);

    bits = bits + score_strip<BITS> (job, own, column * TILE, (column + steps) * TILE, top);
    share -= steps;
  }
  add_to_tally<WARPS * WARP> (tally, job.scale, bits);
}

} // namespace

bool
suits_tensor_cores (const CuvExecutor *executor, const CuvVifJob &job)
{
  return executor->tensor_cores && job.scale < SCALES &&
      job.pictures->width * job.pictures->height >= LEAST_PIXELS;
}

/* A strip filters one patch more than it has tiles, so there are only as many warps as can run at
 * once. */
void
score_on_tensor_cores (CuvExecutor *executor, const CuvVifJob &job, Tally *tally)
{
  const CuvPlane &shape = job.pictures[0];
  const int tiles = cuv_ceil_div (shape.width, TILE) * cuv_ceil_div (shape.height, TILE);
  const int share =
      cuv_ceil_div (tiles, executor->multiprocessors * BLOCKS_PER_MULTIPROCESSOR * WARPS);
  const auto *matrices = (const Matrices *) cuv_table (
      executor, fill_matrices, &SCALES, sizeof SCALES, sizeof (Matrices) * SCALES * WARP);

  if (matrices)
    launch (executor,
        { "measure VIF on tensor cores", dim3 (cuv_ceil_div (tiles, share * WARPS)), WARPS * WARP },
        shape.type.depth == CUV_U8 ? score_tiles<8> :
            shape.type.bits <= 10  ? score_tiles<10> :
                                     score_tiles<16>,
        job, matrices + job.scale * WARP, share, tally);
}

} // namespace vif
