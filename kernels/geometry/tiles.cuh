/* One launch for all planes of a video frame, with a block for each tile of the output.
 *
 * A row of the grid is a band of the picture: two rows of tiles of each plane, or one of a plane of
 * half the height. So no block is idle, and what the planes share is still in the cache. */
#pragma once

#include "kernels/core/launch.cuh"
#include "kernels/geometry/interpolate.h"

constexpr int BLOCK_ROWS = 4, BLOCK_THREADS = WARP * BLOCK_ROWS;

/* Blocks on a multiprocessor: as many as sm_75 holds, which leaves a thread 64 registers. */
constexpr int RESIDENT_BLOCKS = 8;

/* The work of one pixel by a generic kernel, for launch_each(). */
inline double
interpolation_work (const CuvSampler &src)
{
  const int taps = cuv_method_taps (src.method);

  return (src.plane.type.depth == CUV_S32 ? DOUBLE_TAP_WORK : 1) * taps * taps * src.plane.slots;
}

struct Tiling {
  const char *name; /* as in a Launch */
  int width, height;
  size_t shared_bytes = 0;
};

template <class Job> struct TiledPlaneJobs {
  int tile_width, tile_height;
  int across[PLANES_PER_LAUNCH], in_band[PLANES_PER_LAUNCH];
  Job job[PLANES_PER_LAUNCH];
};

template <class Job> using MakeTile = void (*) (const Job &job, int left, int top);

template <class Job, MakeTile<Job> MAKE, MakeTile<Job> MAKE_LUMA>
__global__ void
__launch_bounds__ (BLOCK_THREADS, RESIDENT_BLOCKS)
    make_tiles (const __grid_constant__ TiledPlaneJobs<Job> planes)
{
  await_earlier_kernels ();

  int p = 0, index = blockIdx.x;

#pragma unroll
  for (int i = 0; i < PLANES_PER_LAUNCH - 1; i++)
    if (p == i && index >= planes.in_band[i])
      index -= planes.in_band[i], p++;

  const Job &job = planes.job[p];
  const int across = planes.across[p], lower = index >= across;
  const int row = planes.in_band[p] > across ? 2 * blockIdx.y + lower : blockIdx.y;
  const int left = (index - lower * across) * planes.tile_width, top = row * planes.tile_height;

  if (top >= job.dst.height)
    return;
  if (!std::is_same_v<std::integral_constant<MakeTile<Job>, MAKE>,
          std::integral_constant<MakeTile<Job>, MAKE_LUMA>> &&
      job.dst.slots == 1)
    MAKE_LUMA (job, left, top);
  else
    MAKE (job, left, top);
}

/* A Job has the plane `dst`. Blocks are WARP × BLOCK_ROWS, and call MAKE_LUMA for planes of one
 * slot and MAKE for others. */
template <auto MAKE, auto MAKE_LUMA = MAKE, class Job>
void
launch_tiles (CuvExecutor *executor, const Tiling &tiling, const Job *jobs, int n_jobs)
{
  for (int first = 0; first < n_jobs; first += PLANES_PER_LAUNCH) {
    TiledPlaneJobs<Job> planes = { tiling.width, tiling.height };
    int blocks = 0, bands = 0;

    for (int p = 0; p < cuv_min (n_jobs - first, PLANES_PER_LAUNCH); p++) {
      const CuvPlane &dst = jobs[first + p].dst;
      const int rows = 2 / cuv_grid_span (dst.grid_y);

      planes.job[p] = jobs[first + p];
      planes.across[p] = cuv_ceil_div (dst.width, tiling.width);
      planes.in_band[p] = rows * planes.across[p];
      blocks += planes.in_band[p];
      bands = cuv_max (bands, cuv_ceil_div (dst.height, rows * tiling.height));
    }
    launch (executor,
        { tiling.name, dim3 (blocks, bands), { WARP, BLOCK_ROWS }, tiling.shared_bytes },
        make_tiles<Job, MAKE, MAKE_LUMA>, planes);
  }
}

/* A thread makes a few pixels at a time, so that their loads overlap. They lie a block's width and
 * height apart, in COLUMNS columns. */
constexpr int COLUMNS = 2, TILE_WIDTH = COLUMNS * WARP;

__device__ inline int
across_of (int pixel)
{
  return pixel % COLUMNS * WARP;
}

__device__ inline int
down_of (int pixel)
{
  return pixel / COLUMNS * BLOCK_ROWS;
}

/* Stores those of such @pixels that lie in @dst. The first is at (@x, @y). */
template <class Pixel, int COUNT>
__device__ void
store_pixels (const CuvPlane &dst, int x, int y, const uint32_t (&pixels)[COUNT])
{
  uint8_t *first = cuv_plane_row (&dst, y) + x * Pixel::BYTES;

#pragma unroll
  for (int i = 0; i < COUNT; i++)
    if (x + across_of (i) < dst.width && y + down_of (i) < dst.height)
      Pixel::store (first + down_of (i) * dst.stride + across_of (i) * Pixel::BYTES, pixels[i]);
}
