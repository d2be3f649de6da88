/* The conversion of 8-bit video, and of "deep" YUV of 10 or 12 bits. A thread reads a patch of 4×4
 * pixels into registers, with chroma interpolated in integers, and writes it in the other layout.
 * Four pixels are one 16-byte access of RGBA, so a warp's accesses are contiguous. Memory bandwidth
 * bounds it.
 *
 * Channels are taken in the order of their bytes, and the matrix is permuted to suit. Each
 * convert_*.cu builds some of the instances. */
#pragma once

#include "kernels/color/codes.cuh"
#include "kernels/color/convert.h"
#include "kernels/color/dither.h"
#include "kernels/color/mosaic.h"
#include "kernels/color/spaces.h"
#include "kernels/core/launch.cuh"

namespace patch {

constexpr int PATCH = 4;
constexpr int BLOCK_WARPS = 4, BLOCK_THREADS = WARP * BLOCK_WARPS;
constexpr int CHROMA_UNIT = 16;       /* upsampled chroma is in sixteenths */
constexpr int SUBSAMPLE_UNIT = 8;     /* quarters across, halves down */
constexpr int DECODED_UNIT = 1 << 16; /* the white of a curved family's RGB */
constexpr int MOST_DEEP_BITS = 12;    /* so that upsampled chroma fits 16 bits */

enum class Layout {
  GRAY,
  PACKED3,
  PACKED4,
  PLANAR,
  CHROMA_PAIRS,
  CHROMA_PLANES,
  MOSAIC8,
  MOSAIC16,
  DEEP_PLANAR,
  DEEP_PAIRS,
  DEEP_PLANES
};
enum class Result { GRAY, FULL, SUBSAMPLED, DEEP_FULL, DEEP_SUBSAMPLED };

/* Stands for any family that is not curved, and so needs only the matrix. */
constexpr CuvColorFamily STRAIGHT = CUV_FAMILY_RGB;

constexpr __host__ __device__ bool
is_mosaic (Layout layout)
{
  return layout == Layout::MOSAIC8 || layout == Layout::MOSAIC16;
}

constexpr __host__ __device__ bool
is_subsampled (Layout layout)
{
  return layout == Layout::CHROMA_PAIRS || layout == Layout::CHROMA_PLANES ||
      layout == Layout::DEEP_PAIRS || layout == Layout::DEEP_PLANES;
}

constexpr __host__ __device__ bool
is_deep (Layout layout)
{
  return layout >= Layout::DEEP_PLANAR;
}

/* Whether a conversion from @layout can lose bits. Its kernels always add the dither, which may be
 * zero. */
constexpr __host__ __device__ bool
dithers (Layout layout)
{
  return is_deep (layout) || layout == Layout::MOSAIC16;
}

struct Frame {
  uint8_t *data[3];
  int stride[3];
  Layout layout;
  bool half_height;
  uint32_t rotation;  /* the bits to rotate by, to put the alpha of ARGB and ABGR last */
  int shift, highest; /* of deep samples */

  __device__ uint8_t *at (int plane, int byte, int y) const
  {
    return data[plane] + (ptrdiff_t) y * stride[plane] + byte;
  }
};

struct Job {
  Frame src, dst;
  int width, height;
  float weight[3][3], offset[3];
  uint32_t opaque;                /* ORed into alpha */
  int far_across[2], far_down[2]; /* cuv_upsample_quarters() of even and odd pixels */
  int from_left, from_right;      /* cuv_subsample_quarters() */
  CuvMosaic mosaic;
  float dither; /* OFFSET_SCALE, or 0 for none */
};

struct Pixel {
  uint32_t sample[3], alpha;
  float dither; /* scaled as the offsets are */
};

/* The code values of two deep samples. */
__device__ inline uint32_t
deep_codes (const Frame &src, uint32_t word)
{
  return word >> src.shift & src.highest * 0x10001u;
}

/* Saturates two integers into deep samples, the first lowest. */
__device__ inline uint32_t
pack_deep (const Frame &dst, int a, int b)
{
  return __byte_perm (cuv_clamp (a, 0, dst.highest), cuv_clamp (b, 0, dst.highest), 0x5410)
      << dst.shift;
}

/* Six samples of a row of a mosaic, from x - 1 on, as tiny floats. */
template <class Sample>
__device__ void
read_mosaic_row (const Job &job, int x, int y, float (&row)[PATCH + 2])
{
  constexpr int BYTES = sizeof (Sample);
  const Sample *samples = (const Sample *) job.src.at (0, 0, cuv_mosaic_index (y, job.height));
  const Quad<BYTES> quad = *(const Quad<BYTES> *) (samples + x);

  row[0] = as_tiny (samples[cuv_mosaic_index (x - 1, job.width)]);
  row[PATCH + 1] = as_tiny (samples[cuv_mosaic_index (x + PATCH, job.width)]);
#pragma unroll
  for (int i = 0; i < PATCH; i++) {
    const uint32_t word = quad.word[i * BYTES / 4];

    row[i + 1] = as_tiny (BYTES == 1 ? byte_of (word, i) : i % 2 ? word >> 16 : word & 0xffff);
    if (i > 0 && x + i == job.width)
      row[i + 1] = row[i - 1];
  }
}

/* @parity is that of @y, which the caller knows at compile time. */
template <Layout L, int ROWS>
__device__ void
read_mosaic (const Job &job, int x, int y, int parity, Pixel (*rows)[PATCH])
{
  using Sample = std::conditional_t<L == Layout::MOSAIC8, uint8_t, uint16_t>;
  float raw[ROWS + 2][PATCH + 2];

#pragma unroll
  for (int j = 0; j < ROWS + 2; j++)
    read_mosaic_row<Sample> (job, x, y + j - 1, raw[j]);

#pragma unroll
  for (int j = 0; j < ROWS; j++) {
#pragma unroll
    for (int i = 0; i < PATCH; i++) {
      auto down = [&] (int column) { return raw[j][column] + raw[j + 2][column]; };
      const CuvColor rgb = cuv_demosaic (cuv_mosaic_is_green (job.mosaic, i, parity + j),
          cuv_mosaic_row_has_red (job.mosaic, parity + j), raw[j + 1][i + 1],
          raw[j + 1][i] + raw[j + 1][i + 2], down (i + 1), down (i) + down (i + 2));

      rows[j][i] = { { __float_as_uint (rgb.c[0]), __float_as_uint (rgb.c[1]),
                         __float_as_uint (rgb.c[2]) },
        UINT8_MAX };
    }
  }
}

template <CuvColorFamily FROM>
__device__ void
decode (Pixel &pixel)
{
  auto code = [&] (int k) { return as_code (pixel.sample[k]); };
  const CuvColor rgb = cuv_space_decode (FROM, true, { { code (0), code (1), code (2) } });

#pragma unroll
  for (int k = 0; k < 3; k++)
    pixel.sample[k] = __float_as_uint (cuv_saturate (rgb.c[k]) * (DECODED_UNIT * 0x1p-149f));
}

template <int PLANES>
__device__ void
read_deep_row (const Job &job, int x, int y, Pixel (&row)[PATCH])
{
#pragma unroll
  for (int p = 0; p < PLANES; p++) {
    const Quad<2> quad = *(const Quad<2> *) job.src.at (p, 2 * x, y);

#pragma unroll
    for (int i = 0; i < PATCH; i++) {
      const uint32_t codes = deep_codes (job.src, quad.word[i / 2]);

      row[i].sample[p] = i % 2 ? codes >> 16 : codes & 0xffff;
      row[i].alpha = UINT8_MAX;
    }
  }
}

template <Layout L, CuvColorFamily FROM>
__device__ void
read_byte_row (const Job &job, int x, int y, Pixel (&row)[PATCH])
{
  constexpr int C = L == Layout::PACKED4 ? 4 : L == Layout::PACKED3 ? 3 : 1;
  constexpr int PLANES = L == Layout::PLANAR ? 3 : 1;

#pragma unroll
  for (int p = 0; p < PLANES; p++) {
    Quad<C> quad = *(const Quad<C> *) job.src.at (p, x * C, y);

#pragma unroll
    for (int i = 0; i < PATCH; i++) {
      if constexpr (C == 4)
        quad.word[i] = __funnelshift_r (quad.word[i], quad.word[i], job.src.rotation);
#pragma unroll
      for (int slot = 0; slot < cuv_min (C, 3); slot++)
        row[i].sample[p + slot] = quad.sample (i, slot);
      row[i].alpha = C == 4 ? quad.sample (i, C - 1) | job.opaque : UINT8_MAX;
      if constexpr (FROM != STRAIGHT)
        decode<FROM> (row[i]);
    }
  }
}

/* Reads the first plane of any layout but a mosaic, and all three of a planar one. */
template <Layout L, CuvColorFamily FROM>
__device__ void
read_row (const Job &job, int x, int y, Pixel (&row)[PATCH])
{
  if constexpr (is_deep (L))
    read_deep_row<is_subsampled (L) ? 1 : 3> (job, x, y, row);
  else
    read_byte_row<L, FROM> (job, x, y, row);
}

template <Layout L>
__device__ uint32_t
read_chroma (const Frame &src, int x, int y)
{
  if constexpr (L == Layout::CHROMA_PAIRS)
    return *(const uint16_t *) src.at (1, 2 * x, y);
  else if constexpr (L == Layout::DEEP_PAIRS)
    return *(const uint32_t *) src.at (1, 4 * x, y);
  else if constexpr (L == Layout::DEEP_PLANES)
    return __byte_perm (
        *(const uint16_t *) src.at (1, 2 * x, y), *(const uint16_t *) src.at (2, 2 * x, y), 0x5410);
  else
    return *src.at (1, x, y) | *src.at (2, x, y) << 8;
}

/* The two pairs of a row of chroma that lie in the patch, and the one on each side. All rows are
 * read before any is used, so that a thread waits for memory once. */
struct ChromaRow {
  uint32_t left, both, right;
  uint32_t second; /* a deep pair fills a word, so `both` has only the first */
};

template <Layout L>
__device__ ChromaRow
read_chroma_row (const Job &job, int x, int y)
{
  const int first = x / 2, last = (job.width - 1) / 2;
  ChromaRow row = {};

  if constexpr (L == Layout::CHROMA_PAIRS) {
    row.both = *(const uint32_t *) job.src.at (1, x, y);
  } else if constexpr (L == Layout::DEEP_PAIRS) {
    const uint2 pairs = *(const uint2 *) job.src.at (1, 2 * x, y);

    row.both = pairs.x;
    row.second = pairs.y;
  } else if constexpr (L == Layout::DEEP_PLANES) {
    const uint32_t u = *(const uint32_t *) job.src.at (1, x, y),
                   v = *(const uint32_t *) job.src.at (2, x, y);

    row.both = __byte_perm (u, v, 0x5410);
    row.second = __byte_perm (u, v, 0x7632);
  } else {
    row.both = __byte_perm (*(const uint16_t *) job.src.at (1, first, y),
        *(const uint16_t *) job.src.at (2, first, y), 0x5140);
  }
  if (job.far_across[0])
    row.left = read_chroma<L> (job.src, max (first - 1, 0), y);
  if (job.far_across[1])
    row.right = read_chroma<L> (job.src, min (first + 2, last), y);
  return row;
}

/* Upsamples a row of chroma to the patch's columns, in quarters. The two samples of a pair share a
 * word, with 16 bits each, so one multiplication serves both. */
template <Layout L>
__device__ void
upsample_across (const Job &job, int x, ChromaRow from, uint32_t (&row)[PATCH])
{
  auto spread = [&] (uint32_t pairs, bool second) {
    if (is_deep (L))
      return deep_codes (job.src, second ? from.second : pairs);
    return __byte_perm (pairs, 0, second ? 0x4342 : 0x4140);
  };
  const uint32_t a = spread (from.both, false), b = spread (from.both, x + 2 < job.width);
  const int even = job.far_across[0], odd = job.far_across[1];

  row[0] = (4 - even) * a + even * spread (from.left, false);
  row[1] = (4 - odd) * a + odd * b;
  row[2] = (4 - even) * b + even * a;
  row[3] = (4 - odd) * b + odd * spread (from.right, false);
}

template <Layout L, CuvColorFamily FROM>
__device__ void
read_patch (const Job &job, int x, int y, Pixel (&patch)[PATCH][PATCH])
{
  if constexpr (is_mosaic (L)) {
    read_mosaic<L, PATCH> (job, x, y, 0, patch);
  } else {
#pragma unroll
    for (int j = 0; j < PATCH; j++)
      read_row<L, FROM> (job, x, min (y + j, job.height - 1), patch[j]);
  }

  if constexpr (is_subsampled (L)) {
    const bool halved = job.src.half_height;
    const int top = halved ? y / 2 - 1 : y, bottom = halved ? (job.height - 1) / 2 : job.height - 1;
    ChromaRow stored[PATCH] = {};
    uint32_t rows[PATCH][PATCH];

#pragma unroll
    for (int j = 0; j < PATCH; j++)
      if (j == 1 || j == 2 || !halved || job.far_down[j % 2])
        stored[j] = read_chroma_row<L> (job, x, cuv_clamp (top + j, 0, bottom));
#pragma unroll
    for (int j = 0; j < PATCH; j++)
      upsample_across<L> (job, x, stored[j], rows[j]);

#pragma unroll
    for (int j = 0; j < PATCH; j++) {
      const int near = 1 + j / 2, far = j % 2 ? near + 1 : near - 1;
      /* Without vertical subsampling, row j is the one that counts, be it called near or far. */
      const int from_far = halved ? job.far_down[j % 2] : far == j ? 4 : 0;

#pragma unroll
      for (int i = 0; i < PATCH; i++) {
        const uint32_t chroma = (4 - from_far) * rows[near][i] + from_far * rows[far][i];

        patch[j][i].sample[1] = chroma & 0xffff;
        patch[j][i].sample[2] = chroma >> 16;
      }
    }
  }
}

template <Layout L>
__device__ float
weigh (const Job &job, int channel, const Pixel &pixel)
{
  float sum = dithers (L) ? job.offset[channel] + pixel.dither : job.offset[channel];

#pragma unroll
  for (int k = 0; k < (L == Layout::GRAY ? 1 : 3); k++)
    sum = fmaf (job.weight[channel][k], as_tiny (pixel.sample[k]), sum);
  return sum;
}

template <Layout L>
__device__ int
transform (const Job &job, int channel, const Pixel &pixel)
{
  return round_sum (weigh<L> (job, channel, pixel));
}

template <Layout L, CuvColorFamily TO>
__device__ uint32_t
pack_pixel (const Job &job, const Pixel &pixel)
{
  if constexpr (TO == STRAIGHT) {
    return pack_bytes (transform<L> (job, 0, pixel), transform<L> (job, 1, pixel),
        transform<L> (job, 2, pixel), pixel.alpha);
  } else {
    auto signal = [&] (int c) { return weigh<L> (job, c, pixel) * (1 / OFFSET_SCALE); };
    const CuvColor color = cuv_space_encode (TO, true, { { signal (0), signal (1), signal (2) } });

    return pack_bytes (
        round_code (color.c[0]), round_code (color.c[1]), round_code (color.c[2]), 0);
  }
}

template <Layout L>
__device__ void
write_channel (const Job &job, int channel, int x, int y, const Pixel (&row)[PATCH])
{
  *(uint32_t *) job.dst.at (channel, x, y) =
      pack_bytes (transform<L> (job, channel, row[0]), transform<L> (job, channel, row[1]),
          transform<L> (job, channel, row[2]), transform<L> (job, channel, row[3]));
}

template <Layout L>
__device__ void
write_deep_channel (const Job &job, int channel, int x, int y, const Pixel (&row)[PATCH])
{
  auto pair = [&] (int i) {
    return pack_deep (
        job.dst, transform<L> (job, channel, row[i]), transform<L> (job, channel, row[i + 1]));
  };

  *(uint2 *) job.dst.at (channel, 2 * x, y) = { pair (0), pair (2) };
}

/* Writes the low three bytes of each word. Twelve bytes a lane would write each sector in pieces,
 * so the warp regroups them, and every lane must call this. */
__device__ inline void
write_triples (const Job &job, int y, const uint32_t (&word)[PATCH])
{
  __shared__ uint32_t staged[BLOCK_WARPS][3 * WARP];
  uint32_t *words = staged[threadIdx.y];
  const int lane = threadIdx.x, byte = 3 * PATCH * WARP * blockIdx.x + sizeof (uint4) * lane;

  words[3 * lane] = __byte_perm (word[0], word[1], 0x4210);
  words[3 * lane + 1] = __byte_perm (word[1], word[2], 0x5421);
  words[3 * lane + 2] = __byte_perm (word[2], word[3], 0x6542);
  __syncwarp ();
  if (4 * lane < 3 * WARP && byte < 3 * job.width)
    *(uint4 *) job.dst.at (0, byte, y) = { words[4 * lane], words[4 * lane + 1],
      words[4 * lane + 2], words[4 * lane + 3] };
  __syncwarp ();
}

/* Every lane of the warp must call this, since the lanes store three-byte pixels together. */
template <Layout L, CuvColorFamily TO>
__device__ void
write_full (const Job &job, int x, int y, const Pixel (&row)[PATCH])
{
  uint32_t word[PATCH];

#pragma unroll
  for (int i = 0; i < PATCH; i++)
    word[i] = pack_pixel<L, TO> (job, row[i]);

  if (TO != STRAIGHT || job.dst.layout == Layout::PACKED3) {
    write_triples (job, y, word);
  } else if (x >= job.width) {
    return;
  } else if (job.dst.layout == Layout::PACKED4) {
    Quad<4> quad;

#pragma unroll
    for (int i = 0; i < PATCH; i++)
      quad.word[i] = __funnelshift_l (word[i], word[i], job.dst.rotation);
    *(Quad<4> *) job.dst.at (0, 4 * x, y) = quad;
  } else {
#pragma unroll
    for (int p = 0; p < 3; p++) {
      const uint32_t pick = 0x40 + 0x11 * p;

      *(uint32_t *) job.dst.at (p, x, y) = __byte_perm (
          __byte_perm (word[0], word[1], pick), __byte_perm (word[2], word[3], pick), 0x5410);
    }
  }
}

/* The two chroma sites of row @j of the patch at @y, as sums of the input in quarters. */
template <Layout L, CuvColorFamily FROM>
__device__ void
gather_sites (const Job &job, int x, int y, int j, const Pixel (&row)[PATCH], Pixel (&sites)[2])
{
  Pixel before[PATCH] = {};

  if (is_subsampled (L) || !job.from_left || x == 0)
    before[PATCH - 1] = row[0];
  else if constexpr (is_mosaic (L))
    read_mosaic<L, 1> (job, x - PATCH, y + j, j, &before);
  else
    read_row<L, FROM> (job, x - PATCH, min (y + j, job.height - 1), before);

#pragma unroll
  for (int i = 0; i < 2; i++) {
#pragma unroll
    for (int k = 0; k < 3; k++) {
      const uint32_t left = (i ? row[1] : before[PATCH - 1]).sample[k], here = row[2 * i].sample[k];
      const uint32_t right = x + 2 * i + 1 < job.width ? row[2 * i + 1].sample[k] : here;

      sites[i].sample[k] = job.from_left * left + 2 * here + job.from_right * right;
    }
  }
}

template <Layout L>
__device__ void
write_byte_sites (const Job &job, int x, int y, const Pixel (&site)[2])
{
  const uint32_t pairs = pack_bytes (transform<L> (job, 1, site[0]), transform<L> (job, 2, site[0]),
      transform<L> (job, 1, site[1]), transform<L> (job, 2, site[1]));
  if (job.dst.layout == Layout::CHROMA_PAIRS) {
    *(uint32_t *) job.dst.at (1, x, y) = pairs;
  } else {
    *(uint16_t *) job.dst.at (1, x / 2, y) = __byte_perm (pairs, 0, 0x20);
    *(uint16_t *) job.dst.at (2, x / 2, y) = __byte_perm (pairs, 0, 0x31);
  }
}

template <Layout L>
__device__ void
write_deep_sites (const Job &job, int x, int y, const Pixel (&site)[2])
{
  auto pair = [&] (int i) {
    return pack_deep (job.dst, transform<L> (job, 1, site[i]), transform<L> (job, 2, site[i]));
  };
  const uint32_t first = pair (0), second = pair (1);

  if (job.dst.layout == Layout::DEEP_PAIRS) {
    *(uint2 *) job.dst.at (1, 2 * x, y) = { first, second };
  } else {
    *(uint32_t *) job.dst.at (1, x, y) = __byte_perm (first, second, 0x5410);
    *(uint32_t *) job.dst.at (2, x, y) = __byte_perm (first, second, 0x7632);
  }
}

template <Layout L, Result R>
__device__ void
write_chroma (const Job &job, int x, int y, const Pixel (&upper)[2], const Pixel (&lower)[2])
{
  Pixel site[2];

#pragma unroll
  for (int i = 0; i < 2; i++) {
    site[i].dither = job.dither * cuv_dither_offset (x / 2 + i, y);
#pragma unroll
    for (int k = 0; k < 3; k++)
      site[i].sample[k] = upper[i].sample[k] + lower[i].sample[k];
  }
  if constexpr (R == Result::DEEP_SUBSAMPLED)
    write_deep_sites<L> (job, x, y, site);
  else
    write_byte_sites<L> (job, x, y, site);
}

/* A patch starts at multiples of its size. So the pattern in it is that of the first patch, plus
 * one number. */
__device__ inline void
spread_dither (const Job &job, int x, int y, Pixel (&patch)[PATCH][PATCH])
{
  const float corner = job.dither * (cuv_dither_offset (x, y) - cuv_dither_offset (0, 0));

#pragma unroll
  for (int j = 0; j < PATCH; j++)
#pragma unroll
    for (int i = 0; i < PATCH; i++)
      patch[j][i].dither = fmaf (job.dither, cuv_dither_offset (i, j), corner);
}

template <Layout L, Result R, CuvColorFamily FROM = STRAIGHT, CuvColorFamily TO = STRAIGHT>
__global__ void
__launch_bounds__ (BLOCK_THREADS) convert_patches (const __grid_constant__ Job job)
{
  await_earlier_kernels ();

  const int x = PATCH * thread_x (), y = PATCH * thread_y ();
  Pixel patch[PATCH][PATCH] = {};

  if (y >= job.height || (R != Result::FULL && x >= job.width))
    return;
  read_patch<L, FROM> (job, x < job.width ? x : 0, y, patch);
  if constexpr (dithers (L))
    spread_dither (job, x, y, patch);

  if constexpr (R == Result::SUBSAMPLED || R == Result::DEEP_SUBSAMPLED) {
    Pixel sites[PATCH][2];

#pragma unroll
    for (int j = 0; j < PATCH; j++)
      gather_sites<L, FROM> (job, x, y, j, patch[j], sites[j]);
#pragma unroll
    for (int j = 0; j < PATCH; j++) {
      /* Below the frame, other layouts have read its last row again. */
      if (is_mosaic (L) && y + j + 1 == job.height)
        for (int i = 0; i < 2; i++)
          sites[j | 1][i] = sites[j][i];
      if (y + j < job.height && !job.dst.half_height)
        write_chroma<L, R> (job, x, y + j, sites[j], sites[j]);
      else if (y + j < job.height && j % 2 == 0)
        write_chroma<L, R> (job, x, (y + j) / 2, sites[j], sites[j | 1]);
    }
  }

#pragma unroll
  for (int j = 0; j < PATCH; j++) {
    if (y + j >= job.height)
      break;
    if constexpr (R == Result::FULL)
      write_full<L, TO> (job, x, y + j, patch[j]);
    else if constexpr (R == Result::DEEP_FULL || R == Result::DEEP_SUBSAMPLED)
      write_deep_channel<L> (job, 0, x, y + j, patch[j]);
    else
      write_channel<L> (job, 0, x, y + j, patch[j]);
    if constexpr (R == Result::DEEP_FULL) {
      write_deep_channel<L> (job, 1, x, y + j, patch[j]);
      write_deep_channel<L> (job, 2, x, y + j, patch[j]);
    }
  }
}

/* Fills in @frame, and @order with the colour channels in the order of their bytes. */
inline void
describe (const CuvImage *image, Frame &frame, int (&order)[3])
{
  const CuvPlane &first = image->planes[0], &chroma = *cuv_image_chroma (image);
  const bool deep = first.type.depth != CUV_U8;
  int found = 0;

  for (int p = 0; p < image->n_planes; p++) {
    frame.data[p] = image->planes[p].data;
    frame.stride[p] = image->planes[p].stride;
    for (int slot = 0; slot < image->planes[p].slots; slot++)
      if (cuv_color_row (&image->planes[p], slot) != CUV_ALPHA)
        order[found++] = image->planes[p].channel[slot];
  }

  frame.half_height = chroma.grid_y != CUV_GRID_FULL;
  frame.rotation = cuv_color_row (&first, 0) == CUV_ALPHA ? 8 : 0;
  frame.shift = first.type.shift;
  frame.highest = (1 << first.type.bits) - 1;
  if (chroma.slots == 2)
    frame.layout = deep ? Layout::DEEP_PAIRS : Layout::CHROMA_PAIRS;
  else if (chroma.grid_x != CUV_GRID_FULL)
    frame.layout = deep ? Layout::DEEP_PLANES : Layout::CHROMA_PLANES;
  else if (image->n_planes == 3)
    frame.layout = deep ? Layout::DEEP_PLANAR : Layout::PLANAR;
  else
    frame.layout = first.slots == 4 ? Layout::PACKED4 :
        first.slots == 3            ? Layout::PACKED3 :
                                      Layout::GRAY;
}

/* There is no layout for a plane of alpha, nor for pairs of chroma at full size. */
inline bool
has_layout (const CuvImage *image)
{
  const CuvPlane &chroma = *cuv_image_chroma (image);

  return image->n_planes <= PLANES_PER_LAUNCH &&
      (chroma.slots != 2 || chroma.grid_x != CUV_GRID_FULL) &&
      (chroma.type.depth == CUV_U8 || (image->n_planes > 1 && chroma.type.bits <= MOST_DEEP_BITS));
}

inline bool
is_covered (const CuvConversion *conversion, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane &from = *cuv_image_chroma (src), &to = *cuv_image_chroma (dst);
  const float *luma = conversion->matrix.weight[0];

  if (!(conversion->mosaic ? from.type.depth <= CUV_U16 : has_layout (src)) || !has_layout (dst))
    return false;
  if (to.grid_y != from.grid_y && to.grid_y != CUV_GRID_FULL &&
      (to.grid_y == CUV_GRID_COSITED || from.grid_y != CUV_GRID_FULL))
    return false;
  if (from.grid_x == CUV_GRID_FULL || to.grid_x == CUV_GRID_FULL)
    return true;

  /* Chroma that keeps its grid is repeated and then averaged. That is right only if luma does not
   * depend on it. */
  return from.grid_x == to.grid_x && luma[1] == 0 && luma[2] == 0;
}

inline Job
plan (const CuvConversion *conversion, const CuvImage *src, const CuvImage *dst)
{
  const CuvPlane &from = *cuv_image_chroma (src), &to = *cuv_image_chroma (dst);
  int src_order[3] = { 0, 1, 2 }, dst_order[3] = { 0, 1, 2 };
  Job job = {};

  describe (src, job.src, src_order);
  describe (dst, job.dst, dst_order);
  job.width = dst->planes[0].width;
  job.height = dst->planes[0].height;
  job.opaque = src->has_alpha && dst->has_alpha ? 0 : UINT8_MAX;
  job.dither = conversion->dither ? OFFSET_SCALE : 0;
  job.mosaic = conversion->mosaic;
  if (job.mosaic)
    job.src.layout = from.type.depth == CUV_U8 ? Layout::MOSAIC8 : Layout::MOSAIC16;

  const bool same_across = from.grid_x == to.grid_x, same_down = from.grid_y == to.grid_y;
  for (int odd = 0; odd < 2; odd++) {
    job.far_across[odd] =
        cuv_upsample_quarters (from.grid_x, odd, conversion->nearest_chroma || same_across);
    job.far_down[odd] =
        cuv_upsample_quarters (from.grid_y, odd, conversion->nearest_chroma || same_down);
  }
  job.from_left = cuv_subsample_quarters (same_across ? CUV_GRID_CENTRED : to.grid_x, -1);
  job.from_right = 2 - job.from_left;

  for (int c = 0; c < 3; c++) {
    job.offset[c] = conversion->matrix.offset[dst_order[c]] * OFFSET_SCALE;
    for (int k = 0; k < 3; k++) {
      const int unit = (k > 0 && is_subsampled (job.src.layout) ? CHROMA_UNIT : 1) *
          (c > 0 && is_subsampled (job.dst.layout) ? SUBSAMPLE_UNIT : 1) *
          (cuv_family_is_curved (conversion->from) ? DECODED_UNIT : 1);

      job.weight[c][k] =
          conversion->matrix.weight[dst_order[c]][src_order[k]] * WEIGHT_SCALE / unit;
    }
  }
  return job;
}

inline Result
result_of (const Job &job)
{
  if (is_deep (job.dst.layout))
    return is_subsampled (job.dst.layout) ? Result::DEEP_SUBSAMPLED : Result::DEEP_FULL;
  return is_subsampled (job.dst.layout) ? Result::SUBSAMPLED :
      job.dst.layout == Layout::GRAY    ? Result::GRAY :
                                          Result::FULL;
}

using Kernel = void (*) (Job);

/* Returns false, with nothing done, if there is no @kernel. */
inline bool
launch_patches (CuvExecutor *executor, Kernel kernel, const Job &job)
{
  const bool deep = is_deep (job.src.layout) || is_deep (job.dst.layout);

  if (kernel)
    launch (executor,
        { deep ? "convert deep colours" : "convert 8-bit colours",
            cover (job.width, job.height, { PATCH * WARP, PATCH * BLOCK_WARPS }),
            { WARP, BLOCK_WARPS } },
        kernel, job);
  return kernel != nullptr;
}

} // namespace patch
