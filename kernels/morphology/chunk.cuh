/* What the kernels for extrema share. They take rows as flat bytes, in chunks of 16.
 *
 * The GPU compares pairs of 16-bit numbers but not bytes. The upper byte of a 16-bit extremum is
 * right whatever the lower bytes hold, so odd and even bytes each take one such comparison. */
#pragma once

#include "kernels/core/launch.cuh"
#include "kernels/morphology/extremum.h"

namespace chunk {

constexpr int WORDS = 4;
constexpr int CHUNK = CUV_CHUNK;

struct alignas (CHUNK) Chunk {
  uint32_t word[WORDS];
};

struct Job {
  const uint8_t *src, *original;
  uint8_t *dst;
  int src_stride, original_stride, dst_stride;
  int src_bytes, src_rows, dst_bytes, dst_rows;
  uint32_t neutral;
  uint32_t alpha[2]; /* its bits in even and odd words */
  bool accumulate;
};

template <CuvDepth DEPTH, bool SMALLEST>
__device__ uint32_t
pick (uint32_t a, uint32_t b)
{
  if constexpr (DEPTH == CUV_F32)
    return __float_as_uint (SMALLEST ? fminf (__uint_as_float (a), __uint_as_float (b)) :
                                       fmaxf (__uint_as_float (a), __uint_as_float (b)));
  else if constexpr (DEPTH == CUV_S32)
    return SMALLEST ? min ((int) a, (int) b) : max ((int) a, (int) b);
  else if constexpr (DEPTH == CUV_S16)
    return SMALLEST ? __vmins2 (a, b) : __vmaxs2 (a, b);
  else
    return SMALLEST ? __vminu2 (a, b) : __vmaxu2 (a, b);
}

/* Puts the upper bytes of two extrema back in order. */
__device__ inline uint32_t
interleave (uint32_t even, uint32_t odd)
{
  return __byte_perm (even, odd, 0x7351);
}

__device__ inline uint32_t
select_bits (uint32_t mask, uint32_t set, uint32_t clear)
{
  return (set & mask) | (clear & ~mask);
}

__device__ inline void
store_chunk (const Job &job, int byte, int y, Chunk chunk)
{
  if (job.original) {
    const Chunk original =
        *(const Chunk *) (job.original + (ptrdiff_t) y * job.original_stride + byte);

#pragma unroll
    for (int w = 0; w < WORDS; w++)
      chunk.word[w] = select_bits (job.alpha[w % 2], original.word[w], chunk.word[w]);
  }
  *(Chunk *) (job.dst + (ptrdiff_t) y * job.dst_stride + byte) = chunk;
}

inline Job
job_of (const CuvExtremumPass *pass)
{
  const CuvPlane &src = pass->src, &dst = pass->dst;
  const int size = cuv_depth_size (src.type.depth);
  Job job = { src.data, nullptr, dst.data, (int) src.stride, 0, (int) dst.stride,
    cuv_plane_row_bytes (&src), src.height, cuv_plane_row_bytes (&dst), dst.height };

  job.accumulate = pass->accumulate;
  cuv_extremum_fill_neutral (src.type, pass->smallest, (uint8_t *) &job.neutral, 4 / size);
  if (pass->alpha_slot >= 0) {
    job.original = pass->original.data;
    job.original_stride = pass->original.stride;
    for (int byte = 0; byte < 8; byte++)
      if (byte / size % src.slots == pass->alpha_slot)
        job.alpha[byte / 4] |= 0xffu << byte % 4 * 8;
  }
  return job;
}

} // namespace chunk
