/* Reading a thread's patch, in any layout: see patch.cuh. */
#pragma once

#include "kernels/color/mosaic.h"
#include "kernels/color/patch_job.cuh"

namespace patch {

/* The code values of two deep samples. */
__device__ inline uint32_t
deep_codes (const Frame &src, uint32_t word)
{
  return word >> src.shift & src.highest * 0x10001u;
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

} // namespace patch
