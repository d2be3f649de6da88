/* Applying the matrix to a thread's patch, and writing it in any layout: see patch.cuh. */
#pragma once

#include "kernels/color/patch_job.cuh"

namespace patch {

/* Saturates two integers into deep samples, the first lowest. */
__device__ inline uint32_t
pack_deep (const Frame &dst, int a, int b)
{
  return __byte_perm (cuv_clamp (a, 0, dst.highest), cuv_clamp (b, 0, dst.highest), 0x5410)
      << dst.shift;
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

} // namespace patch
