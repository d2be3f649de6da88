/* The conversion of 8-bit video, and of "deep" YUV of 10 or 12 bits. A thread reads a patch of 4×4
 * pixels into registers, with chroma interpolated in integers, and writes it in the other layout.
 * Four pixels are one 16-byte access of RGBA, so a warp's accesses are contiguous. Memory bandwidth
 * bounds it.
 *
 * Channels are taken in the order of their bytes, and the matrix is permuted to suit. Each
 * convert_*.cu builds some of the instances. */
#pragma once

#include "kernels/color/dither.h"
#include "kernels/color/patch_read.cuh"
#include "kernels/color/patch_write.cuh"

namespace patch {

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
